"""Files through a system, a chunk at a time if it allows that, and out again in line with what went in."""

import warnings
from collections.abc import Iterator
from itertools import zip_longest
from time import perf_counter
from typing import Any

import numpy as np

from adaflow.cli.report import Outline
from adaflow.cli.systems import is_receiver
from adaflow.describe.data import Array
from adaflow.errors import AdaflowWarning, DataError, WiringError
from adaflow.files.signals import Signal

CHUNK = 2**16
MOST_DRIFTS = 4096


class OutOfReachError(Exception):
    """The echo has proved to lie out of a canceller's reach, so the files must go through the `better` one."""

    def __init__(self, better: Any) -> None:
        self.better = better


class FileStream:
    """length, rate: of what comes out. seconds: spent in the filter itself.

    last: the result of the latest chunk.
    outlines: of the input, the error, and the signal that the error is judged against, `baseline`.

    A system that `looks_ahead` learns more from whole signals than a stream can, so it gets them as one chunk.
    """

    def __init__(self, system: Any, signals: dict[str, Signal], options: dict[str, Any]) -> None:
        source = signals["input"]
        self._signals, self._is_receiver = signals, is_receiver(type(system))
        self._step = system.samples_per_symbol if self._is_receiver and len(source.channels) == 1 else 1
        self.length, extra = divmod(source.length, self._step)
        self.rate = source.rate and source.rate / self._step
        if extra:
            raise DataError(f"{source.path} has {source.length} samples, at {self._step} a symbol. Give whole symbols.")
        if "desired" in signals and signals["desired"].length > self.length:
            raise DataError(f"{signals['desired'].path} has more symbols than the {self.length} received. Trim it.")
        self.baseline = "output" if self._is_receiver else list(signals)[-1]
        self.outlines = {name: Outline(self.length) for name in ("input", self.baseline, "error")}
        self.seconds = 0.0
        self._system, self._options = system, options
        self._is_whole = system.looks_ahead
        self._lag = 0 if self._is_whole else system.latency
        self.last: Any = None
        self._waiting: list[Array] = []  # what went in, and has not come out yet
        self._excerpt: tuple[Array, ...] = ()
        self._best_score = -1.0
        self._drifts: list[Array] = []

    def __iter__(self) -> Iterator[dict[str, Array]]:
        """Each chunk of "error", "output" and "cleaned", which is whichever of the two the job is done for."""
        stream = None if self._is_whole else self._system.stream(progress=False, **self._options)
        size = CHUNK if stream else self.length
        sizes = (size * self._step, size)
        chunks = (signal.chunks(size) for signal, size in zip(self._signals.values(), sizes, strict=False))
        for parts in zip_longest(*chunks):
            self.outlines["input"].add(parts[0].reshape(len(parts[0]) // self._step, -1))
            if self.baseline == "desired":
                self.outlines["desired"].add(parts[1])
            if stream and self.last is None:
                stream(*(part[:0] for part in parts))  # compiles, which is no part of the filter's speed
            began = perf_counter()
            self.last = (stream or self._run)(*parts)
            self.seconds += perf_counter() - began
            if hasattr(type(self.last), "drift"):  # of the class, so that the property is not computed
                self._follow_echo(self.last)
            waiting = zip(self._waiting, parts, strict=False) if not self._is_receiver else ()
            self._waiting = [np.concatenate(pair) for pair in waiting] or list(parts)
            yield self._aligned(self.last)
        if stream and len((tail := stream.flush()).error):
            yield self._aligned(tail)
        if self._drifts and self.last.is_in_doubt:
            openings = (next(signal.chunks(self._system.samples_to_search)) for signal in self._signals.values())
            if better := self.last.better_canceller(*openings):
                raise OutOfReachError(better)

    def _run(self, *signals: Array) -> Any:
        with warnings.catch_warnings(action="ignore", category=AdaflowWarning):  # the command prints them itself
            return self._system.run(*signals, progress=False, **self._options)

    @property
    def weights(self) -> Array | None:
        """None for a system that has no one array of them."""
        try:
            weights = self.last.weights
        except WiringError:
            return None
        return weights if isinstance(weights, np.ndarray) else None

    @property
    def problems(self) -> list[Any]:
        """A stream is judged on the loudest chunk of the second half."""
        if self._is_whole:
            return list(self.last.problems)
        error, x, d = (*self._excerpt, None)[:3]
        return list(self.last.problems_given(x, d, error))

    @property
    def echo_path(self) -> dict[str, float]:
        """An echo canceller's last delay, and its median drift in the second half. Other systems give nothing."""
        if not self._drifts:
            return {}
        delay = self.last.delay
        drift = np.nan if np.isnan(delay) else float(np.median(np.concatenate(self._drifts)))
        return {"delay_samples": delay, "drift_ppm": drift}

    def _follow_echo(self, result: Any) -> None:
        """It keeps evenly spaced values of the drift in the second half."""
        if result.needs_lead:
            raise OutOfReachError(self._system.with_lead())
        start = self.length // 2 - (self.outlines["input"].seen - result.samples)
        step = self.length // MOST_DRIFTS + 1
        self._drifts.append(result["drift"][max(start, start % step) :: step].copy())

    def _keep_excerpt(self, error: Array) -> None:
        if self._is_receiver:
            if len(error) > self._best_score:
                self._excerpt, self._best_score = (error, *self._waiting), len(error)
            return
        start = max(self.length // 2 - self.outlines["error"].seen, 0)
        parts = [part[start : len(error)] for part in (error, *self._waiting)]
        self._waiting = [part[len(error) :] for part in self._waiting]
        if len(parts[0]) and (energy := np.nansum(np.abs(np.diff(parts[-1], axis=0)) ** 2)) > self._best_score:
            self._excerpt, self._best_score = tuple(parts), energy

    def _aligned(self, result: Any) -> dict[str, Array]:
        early = min(self._lag, len(result.error))
        self._lag -= early
        cleaned = result.output if self._is_receiver else result.cleaned
        out = {"error": result.error[early:], "output": result.output[early:], "cleaned": cleaned[early:]}
        self._keep_excerpt(out["error"])
        for name in out.keys() & self.outlines.keys():
            self.outlines[name].add(out[name])
        return out

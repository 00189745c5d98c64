"""What the systems that identify a plant share: an adaptive pass, and a batch fit that finishes the model.

Real records have offsets, drift, clicks and idle time, and begin with the plant in motion.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from adaflow.kit import Array, Breadboard, Criterion, Problem, Stream, System, as_numbers, as_samples, option

from ..adaptors.least_squares.rls import RLSAdaptor
from ..adaptors.least_squares.start import RestartingRLSAdaptor
from ..criteria.click_proof import ClickProofCriterion
from ..criteria.l2 import L2Criterion
from .batch_fit import Fit, Record
from .boards import GuardedResult, filter_board, learning_after
from .drift import allowing_for_drift
from .excerpt import Excerpt, Tape, joins_in
from .experiment import Rest, ends_at_once, explains_most, is_bare_step, lost_rows, refutes, resting_level
from .mending import Mended, mended

LONE_TAP_RATIO = 3.0  # of the first tap to the largest other; an offset in d would all go to that tap
OF_THE_ERROR, OF_THE_LAGS = ("louder", "nothing learned"), ("beyond the taps", "desired leads")  # kinds of problem


class Refinement(NamedTuple):
    """values: those that replace the adaptive pass's, by address. rest: None if the plant began in motion.

    refuted: the kinds of problem that the adaptive pass or a flaw may suggest, though the batch fit has done the job.
    """

    values: dict[str, Any]
    rest: Rest | None = None
    is_bare_step: bool = False
    refuted: tuple[str, ...] = ()


class PlantResult(GuardedResult):
    """An identified plant. The batch fit is made when the model is first needed."""

    system: "PlantModel[Any]"
    tape: Tape | None = None  # a stream's

    @cached_property
    def excerpt(self) -> Excerpt | None:
        """What it keeps of the record for the batch fit, if it has any samples."""
        if self.tape:
            return self.tape.until(min(self.start + self.samples, self.tape.end))
        x, d = self.setup.inputs.get("input"), self.setup.inputs.get("desired")
        if x is None or d is None or not self.system.refines or not self.samples:
            return None
        return Excerpt(self.system.piece_length).then(x[: self.samples], d[: self.samples])

    @cached_property
    def refinement(self) -> Refinement:
        excerpt = self.excerpt
        if not excerpt or self.diverged or not self.plan.request.adapt or not np.all(self.final["adaptor.enabled"]):
            return Refinement({})
        return self.system.refined(self, *excerpt.joined())

    def finished(self, address: str) -> Any:
        """A learned value of the model. `final` has that of the adaptive pass."""
        values, adaptive = self.refinement.values, self.final[address]
        if address not in values:
            return adaptive
        return np.reshape(values[address], np.shape(adaptive)).astype(np.asarray(adaptive).dtype)

    @property
    def weights(self) -> Any:
        """The weights of the finished model."""
        return self.finished("synapse.weights")

    @cached_property
    def board(self) -> Any:
        """A copy of the board that holds the model."""
        board = self.setup.board.copy()
        for address in self.learned:
            board[address] = self.finished(address)
        return board

    @cached_property
    def problems(self) -> list[Problem]:
        return self._of_the_model(super().problems)

    def problems_given(self, x: Array, d: Array | None, error: Array) -> list[Problem]:
        return self._of_the_model(super().problems_given(x, d, error))

    def _of_the_model(self, problems: list[Problem]) -> list[Problem]:
        doubtful = OF_THE_ERROR + OF_THE_LAGS  # only these are worth a batch fit that nobody has asked for
        return [each for each in problems if each.kind not in doubtful or each.kind not in self.refinement.refuted]

    @property
    def starts_at_zero(self) -> bool:
        """Whether the model is the adaptive pass's, and that took x and d for zero before the record."""
        return self.began_at_rest and not self.refinement.values

    @property
    def began_at_rest(self) -> bool:
        """Whether the experiment was over once the delay lines were full, so that it counts as one from rest."""
        system, excerpt = self.system, self.excerpt
        if system.decides_later:
            return not np.any(self.final["adaptor.in_motion"])
        if system.prewindowed is not None or not excerpt:
            return False
        return ends_at_once(excerpt.joined()[1], system.reach)


Outcome = TypeVar("Outcome", bound=PlantResult)


def _as_array(chunk: Any) -> Array:
    """A chunk that a simulation has accepted. Only a masked one needs more than NumPy's quick conversion."""
    return as_numbers(chunk, "chunk") if isinstance(chunk, np.ndarray) else np.asarray(chunk)


class PlantStream(Stream[Outcome]):
    """A stream that keeps an excerpt of its signals, so that its model is finished as a run's is."""

    system: "PlantModel[Outcome]"
    _tape: Tape | None = None

    def __call__(self, x: Any, d: Any = None) -> Outcome:
        # One sample a call is common, so the usual path makes as few calls as it can.
        if x is None or d is None:
            return super().__call__(x, d)  # which refuses them
        fed, tape = self.simulation.feed(input=x, desired=d), self._tape
        start, end = fed.start, fed.start + fed.samples
        if type(x) is not np.ndarray or type(d) is not np.ndarray:
            x, d = _as_array(x), _as_array(d)
        if tape and tape.end == start and end < tape.limit and x.dtype == tape.x_type and d.dtype == tape.d_type:
            tape.x += x.tobytes()
            tape.d += d.tobytes()
            tape.end = end
        else:
            tape = self._tape = self._next_tape(start, np.atleast_1d(x), np.atleast_1d(d))
        fed.tape = tape  # type: ignore[attr-defined]
        return self.system.as_result(fed)

    def flush(self) -> Outcome:
        result = super().flush()
        result.tape = self._tape_up_to(result.start)
        return result

    def _tape_up_to(self, sample: int) -> Tape | None:
        """None if the simulation has since been reset, or fed directly."""
        return self._tape if self._tape and self._tape.end == sample else None

    def _next_tape(self, start: int, x: Array, d: Array) -> Tape | None:
        tape = self._tape_up_to(start)
        if not len(x):
            return tape
        before = tape.until(start) if tape else Excerpt(self.system.piece_length, start)
        types = [np.dtype(float) if signal.dtype.hasobject else signal.dtype for signal in (x, d)]
        return Tape(before.then(as_numbers(x, "x"), as_numbers(d, "d")), *types)


class PlantModel(System[Outcome]):
    """A subclass declares `adaptor` and `criterion`, each None by default. A named adaptor gives the textbook's."""

    bias: bool | None = option(default=None, choices=(False, True), kw_only=True)
    prewindowed: bool | None = option(default=None, choices=(False, True), kw_only=True)
    refine: bool | None = option(default=None, choices=(False, True), kw_only=True)

    @property
    def piece_length(self) -> int:
        """That of the `Excerpt`."""
        raise NotImplementedError

    @property
    def refines(self) -> bool:
        return (
            self.values["adaptor"] is None and self.values["criterion"] is None if self.refine is None else self.refine
        )

    @property
    def reach(self) -> int:
        """How many samples the delay lines reach back."""
        raise NotImplementedError

    @property
    def has_bias(self) -> bool:
        return self.values["adaptor"] is None if self.bias is None else self.bias

    @property
    def waits(self) -> bool:
        return self.values["adaptor"] is None if self.prewindowed is None else not self.prewindowed

    @property
    def decides_later(self) -> bool:
        """Whether its adaptor finds out by itself how the record began."""
        return self.values["adaptor"] is None and self.prewindowed is None

    def run(self, x: Any = None, d: Any = None, **options: Any) -> Outcome:
        """Filter whole signals. By default, an experiment that is over once the delay lines are full starts at rest."""
        if self.prewindowed is None and self.waits and x is not None and self._is_over_at_once(x):
            return self.replace(prewindowed=True, bias=bool(self.bias)).run(x, d, **options)
        result = super().run(x, d, **options)
        _ = result.excerpt  # now, before the caller can change x and d
        return result

    def stream(self, like: Any = None, **options: Any) -> Stream[Outcome]:
        stream = super().stream(like, **options)
        return PlantStream(self, stream.simulation) if self.refines else stream

    def record(self, x: Array, d: Array) -> Record:
        """The batch form of this system's job, for one output of a plant in motion."""
        raise NotImplementedError

    def refined(self, result: Outcome, times: Array, x: Array, d: Array) -> Refinement:
        """Fit each output to the samples at `times`."""
        lost = lost_rows(x, d) & self.has_bias & (self.values["criterion"] is None)
        times, x, d = times[~lost], x[~lost], d[~lost]
        joins = joins_in(times)
        records = [replace(self.record(x, column), joins=joins).without(np.isnan(column)) for column in d.T]
        is_resized = np.size(result.final["synapse.weights"]) != len(records) * records[0].size
        if is_resized or any(np.count_nonzero(record.weights) <= record.size + 1 for record in records):
            return Refinement({})
        is_from_rest = times[0] == 0 and (not self.waits or result.began_at_rest)
        goes_on = not is_from_rest or (self.waits and np.any(x[self.reach + 1 :] != x[-1]))
        rest, readings = None, []
        if goes_on and all(np.count_nonzero(record.counts) > 2 * record.size + 2 for record in records):
            readings = self._fitted(records, level := self.operating_point(result, x))
        if is_from_rest:
            resting = [replace(record, in_motion=False) for record in records]
            start = resting_level(resting[0]) if self.waits else Rest(0 * x[0])
            from_rest = self._fitted(resting, start.level)
            if not any(refutes(*later[:2], first.fit) for later, first in zip(readings, from_rest, strict=False)):
                rest, level, readings = start, start.level, from_rest
        if not readings:
            return Refinement({})
        readings = [reading._replace(clicks=reading.clicks + int(lost.sum())) for reading in readings]
        values = self.values_from(result, readings, level, is_whole=len(times) == times[-1] + 1)
        refuted: tuple[str, ...] = ()
        if values and all(explains_most(*reading[:2]) for reading in readings):
            refuted = OF_THE_ERROR + OF_THE_LAGS * any(reading.is_flawed for reading in readings)
        return Refinement(values, rest, is_bare_step(readings[0].record), refuted)

    def operating_point(self, result: Outcome, x: Array) -> Array:
        """The level from which the batch fit measures x."""
        return np.asarray(np.median(x.real, axis=0) * self.has_bias)

    def values_from(self, result: Outcome, readings: list[Mended], level: Array, is_whole: bool) -> dict[str, Any]:
        """The learned values to replace, given the fit to each output with x measured from `level`."""
        raise NotImplementedError

    def _fitted(self, records: list[Record], level: Array) -> list[Mended]:
        centered = (replace(record, x=record.x - level) for record in records)
        if self.values["criterion"] is None:
            return list(map(mended, centered))
        return [Mended(*allowing_for_drift(record)) for record in centered]

    def start_problems(self, result: Outcome, response: Array) -> list[Problem]:
        """response: the model's impulse response, with a row for each path."""
        if not (rest := result.refinement.rest) or self.prewindowed or not self.has_bias:
            return []
        sizes = np.abs(response).sum(axis=0)
        is_lone = len(sizes) > 1 and sizes[0] > LONE_TAP_RATIO * sizes[1:].max()
        if rest.is_in_doubt:
            message = (
                "x changes its level just after the first sample, so the record does not show which level it rested "
                "at. The model takes it for the later one."
            )
        elif is_lone and result.refinement.is_bare_step:
            message = (
                "x is a step at the first sample, so an offset in d cannot be told from a direct path. The model "
                "takes d for zero before the record."
            )
        else:
            return []
        return [
            Problem(
                "unknown start",
                "synapse.weights",
                f"{message} If that is wrong, subtract their resting levels from x and d.",
            )
        ]

    def _is_over_at_once(self, x: Any) -> bool:
        """Whether waiting would leave too little to learn from, as with an impulse or a step at sample 0."""
        later = as_samples(x, "input")[self.reach :]
        if len(later) <= self.reach + 1:
            return True
        return not (self.decides_later or self.refines) and bool(
            np.all(later[1] == later[0]) and np.all(later == later[0])
        )

    @property
    def default_criterion(self) -> Criterion:
        """Least squares would long remember a click."""
        return L2Criterion() if self.values["adaptor"] else ClickProofCriterion(self.reach + 1, needs_proof=True)

    def _filter_board(self, taps: int, forgetting: float, channels: int | None) -> Breadboard:
        """forgetting: that of the default least squares."""
        restarting = RestartingRLSAdaptor(forgetting, reach=self.reach, skips_clicks=self.values["criterion"] is None)
        default = restarting if self.decides_later else RLSAdaptor(forgetting)
        adaptor, criterion = self.values["adaptor"] or default, self.values["criterion"] or self.default_criterion
        board = filter_board(taps, adaptor, criterion, channels, self.has_bias)
        if self.decides_later:
            return board.connect("input", "adaptor.excitation")
        return learning_after(board, self.reach if self.waits else 0)


def with_bias(fits: list[Fit], level: Array) -> dict[str, Any]:
    """The values of a `LinearSynapse` that sees x as it is, from fits that measured it from `level`."""
    return {
        "synapse.weights": [np.concatenate([fit.b.ravel(), -fit.a[1:]]) for fit in fits],
        "synapse.bias": [fit.level - fit.b.sum(axis=1) @ level for fit in fits],
    }

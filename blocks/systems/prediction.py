"""Filters that follow a signal from its own past."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from adaflow.kit import Adaptor, Array, Block, Breadboard, Criterion, Problem, System, SystemResult, option, size

from ..adaptors.least_squares.rls import RLSAdaptor
from ..adaptors.nlms import NLMSAdaptor
from ..criteria.l2 import L2Criterion
from ..memories.click_blanker import ClickBlanker
from ..memories.click_finder import ClickFinder
from ..memories.decorrelation import DecorrelationDelay
from ..memories.delay import Delay
from ..operators.difference import Difference
from ..operators.sum import Sum
from ..operators.switch import Switch
from ..sources.constant import Constant
from ..sources.ports import Output
from .boards import filter_board, insert, learning_after, supervised

SHORTEST_BASELINE_MEMORY, BASELINE_MEMORY_PER_TAP = 512, 8  # samples
LEAST_LONGEST_DELAY = 64  # samples
LEARNED_SHARE = 0.9  # of the signal's typical size, below which an error shows that something was learned


def from_own_past(board: Breadboard, lag: Block) -> Breadboard:
    """Have a filter's board take its input as the desired signal, and see it late, through `lag`."""
    board.replace("input", board["desired"]).remove("desired").connect("input", "criterion.desired")
    return insert(board, "input", "lag", lag, "delay")


def pause_learning(board: Breadboard, spoiled: str) -> None:
    """Switch the adaptor off while that signal is not zero, so that clicks do not reach its estimates of level."""
    board.add("off", Constant(0)).add("gate", Switch()).connect("off", "gate.a").connect(spoiled, "gate.control")
    if "full" in board.parts:
        board.disconnect("adaptor.enabled").connect("full", "gate.b")
    else:
        board.add("on", Constant(1)).connect("on", "gate.b")
    board.connect("gate", "adaptor.enabled")


def take_output_from(board: Breadboard, source: str) -> Breadboard:
    """Make that signal the `output`, and the rest of the input the `error`."""
    board.disconnect("synapse", "output").disconnect("criterion.error", "error").add("rest", Difference())
    return board.connect(source, "output").connect("input", "rest.a", "error").connect(source, "rest.b")


class ClickProofResult(SystemResult):
    """Clicks cannot be predicted. Where they are too many to be left out of the judging, the typical sample decides."""

    def _problems_of_job(
        self, blocks: Any, x: Array, d: Array | None, error: Array, times: slice | Array
    ) -> Iterator[Problem]:
        for problem in super()._problems_of_job(blocks, x, d, error, times):
            if problem.kind != "nothing learned" or not _is_typically_smaller(error, x[times]):
                yield problem


def _is_typically_smaller(error: Array, x: Array) -> bool:
    return bool(np.nanmedian(np.abs(error)) < LEARNED_SHARE * np.nanmedian(np.abs(x - np.nanmedian(x, axis=0))))


class Prediction(ClickProofResult):
    """What a `Predictor` gives."""

    @property
    def forecast(self) -> Array:
        """forecast[n] estimates x[n + horizon], so the last `horizon` values lie beyond the data."""
        return self["forecast"]

    @property
    def bias(self) -> Any:
        """The constant that is added to the weighted samples, or 0 if none is learned."""
        return self.final.get("synapse.bias", 0.0) + self.final.get("clicks.shift", 0.0)


class Predictor(System[Prediction]):
    """Linear prediction: output(n) = w^T [x(n - horizon), ..., x(n - horizon - taps + 1)] + bias estimates x(n).

    `error` is x - output, and `forecast` applies the same weights to the newest samples.
    Makhoul, "Linear prediction: a tutorial review", 1975.

    taps: the past values of each channel.
    adaptor, criterion: by default `RLSAdaptor(0.999)`, whose cost a sample grows as the square of the weights. It
        leaves out the samples that a click spoils, and predicts past it. Name either to use every sample as it is.
    horizon: how many samples ahead it predicts.
    bias: whether it learns a constant too, so that no weights are spent on a mean that is not zero. By default it
        does, unless an adaptor is named.
    channels: those of x; by default, as many as it has. Each is predicted from the past of all.
    prewindowed: True learns from sample 0, as if x had been zero before. By default it waits until the delay line
        is full, since least squares would long remember that false jump.

    >>> print(f"{Predictor(taps=2).run(np.arange(100)).forecast[-1]:.1f}")
    100.0
    """

    result_type = Prediction
    taps: int = size()
    adaptor: Adaptor | None = option(default=None, kind=Adaptor)
    criterion: Criterion | None = supervised(default=None)
    horizon: int = size(default=1, kw_only=True)
    bias: bool | None = option(default=None, choices=(False, True), kw_only=True)
    channels: int | None = size(default=None, kw_only=True)
    prewindowed: bool = option(default=False, choices=(False, True), kw_only=True)

    @property
    def lags(self) -> range:
        return range(self.horizon, self.horizon + self.taps)

    @property
    def _is_biased(self) -> bool:
        return self.adaptor is None if self.bias is None else self.bias

    def build(self) -> Breadboard:
        criterion = self.criterion or L2Criterion()
        board = filter_board(self.taps, self.adaptor or RLSAdaptor(0.999), criterion, self.channels, self._is_biased)
        learning_after(board, 0 if self.prewindowed else self.lags[-1]).add("forecast", Output())
        if self.adaptor is None and self.criterion is None:
            board.add("clicks", ClickFinder(self.taps, self.horizon))
            board.connect("input", "clicks").connect("synapse", "clicks.estimate")
            self._add_copy(board, "clicks", "expected").connect("expected", "clicks.expected")
            pause_learning(board, "clicks.spoiled")
            take_output_from(board.connect("clicks.believed", "clicks.repaired"), "clicks.guarded")
            self._add_copy(board, "clicks.newest", "ahead").add("shifted", Sum())
            board.connect("ahead", "shifted.a", "forecast").connect("clicks.shift", "shifted.b")
        else:
            self._add_copy(board.add("newest", board["delay"]).connect("input", "newest"), "newest", "ahead")
            board.connect("ahead", "forecast")
        return from_own_past(board, Delay(self.horizon))

    def _add_copy(self, board: Breadboard, line: str, synapse: str) -> Breadboard:
        """Apply the same weights to another delay line."""
        board.add(synapse, board["synapse"])
        board.connect(line, synapse).connect("synapse.weights", f"{synapse}.weights")
        return board.connect("synapse.bias", f"{synapse}.bias") if self._is_biased else board


class Enhanced(ClickProofResult):
    """What a `LineEnhancer` gives."""

    @property
    def cleaned(self) -> Array:
        """The tones without the noise, which is `output`."""
        return self.output


class LineEnhancer(System[Enhanced]):
    """Splits x into its tones, `output`, and its broadband rest, `error`. Only tones can be predicted.

    It costs two products a tap. Zeidler and others, "Adaptive enhancement of multiple sinusoids in uncorrelated
    noise", 1978.

    taps: it resolves tones about 1 / taps cycles a sample apart.
    adaptor, criterion: by default `NLMSAdaptor(0.02)`, a small step since the error never gets small. An offset
        then goes straight to `output`, even if it jumps, and a click straight to `error`. With an adaptor named, the
        filter sees x as it is, as in the textbook.
    delay: the samples after which the noise is unlike itself; 1 for white noise. By default it is measured, up to
        `taps` or 64, whichever is more. With an adaptor named, it is 1.
    channels: those of x; by default, as many as it has. Each is predicted from the past of all.

    >>> tone = np.sin(0.5 * np.arange(3000))
    >>> out = LineEnhancer().run(tone + 0.5 * np.random.default_rng(0).standard_normal(3000))
    >>> bool(np.std((out.output - tone)[2000:]) < 0.15)
    True
    """

    result_type = Enhanced
    taps: int = size(default=64)
    adaptor: Adaptor | None = option(default=None, kind=Adaptor)
    criterion: Criterion = supervised()
    delay: int | None = size(default=None, kw_only=True)
    channels: int | None = size(default=None, kw_only=True)

    @property
    def lags(self) -> range:
        delay = self.delay or (1 if self.adaptor else self._longest_delay)
        return range(delay, delay + self.taps)

    @property
    def _longest_delay(self) -> int:
        return max(self.taps, LEAST_LONGEST_DELAY)

    def build(self) -> Breadboard:
        board = filter_board(self.taps, self.adaptor or NLMSAdaptor(0.02), self.criterion, self.channels)
        if self.adaptor:
            return from_own_past(board, Delay(self.delay or 1))
        from_own_past(board, Delay(self.delay) if self.delay else DecorrelationDelay(self._longest_delay))
        memory = max(SHORTEST_BASELINE_MEMORY, BASELINE_MEMORY_PER_TAP * self.taps)
        insert(board, "input", "varying", ClickBlanker(memory, self.taps + (self.delay or 1)), "lag")
        pause_learning(board.connect("lag", "varying.late"), "varying.spoiled")
        board.disconnect("criterion.desired").connect("varying", "criterion.desired")
        board.add("level", Sum()).connect("synapse", "level.a").connect("varying.baseline", "level.b")
        return take_output_from(board, "level")

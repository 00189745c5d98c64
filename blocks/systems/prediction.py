"""Filters that follow a signal from its own past."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from adaflow.kit import Adaptor, Array, Breadboard, Criterion, Problem, System, SystemResult, option, size

from ..adaptors.least_squares.rls import RLSAdaptor
from ..adaptors.nlms import NLMSAdaptor
from ..criteria.l2 import L2Criterion
from ..memories.clicks import WILD_RATIO, ClickBlanker, ClickFinder
from ..memories.delay import Delay
from ..operators.difference import Difference
from ..operators.sum import Sum
from ..operators.switch import Switch
from ..sources.constant import Constant
from ..sources.ports import Output
from .boards import filter_board, insert, learning_after, supervised

SHORTEST_BASELINE_MEMORY, BASELINE_MEMORY_PER_TAP = 512, 8  # samples
MOST_WILD_SHARE = 0.25  # of the errors. More are not those of clicks.


def from_own_past(board: Breadboard, lag: int) -> Breadboard:
    """Have a filter's board take its input as the desired signal, and see it `lag` samples late."""
    board.replace("input", board["desired"]).remove("desired").connect("input", "criterion.desired")
    return insert(board, "input", "lag", Delay(lag), "delay")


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
    """Clicks cannot be predicted, so an error that they dominate does not show that nothing was learned."""

    def _problems_of_job(
        self, blocks: Any, x: Array, d: Array | None, error: Array, times: slice | Array
    ) -> Iterator[Problem]:
        found = list(super()._problems_of_job(blocks, x, d, error, times))
        if found and any(isinstance(block, ClickFinder | ClickBlanker) for block in blocks.values()):
            power = np.nan_to_num(np.abs(error) ** 2)
            is_wild = power > WILD_RATIO * np.median(power, axis=0)
            is_wild &= np.mean(is_wild, axis=0) < MOST_WILD_SHARE
            calm = super()._problems_of_job(blocks, x, d, np.where(is_wild, np.nan, error), times)
            kinds = {problem.kind for problem in calm}
            found = [problem for problem in found if problem.kind in kinds or problem.kind != "nothing learned"]
        yield from found


class Prediction(ClickProofResult):
    """What a `Predictor` gives."""

    @property
    def forecast(self) -> Array:
        """forecast[n] estimates x[n + horizon], so the last `horizon` values lie beyond the data."""
        return self["forecast"]

    @property
    def bias(self) -> Any:
        """The constant that is added to the weighted samples, or 0 if none is learned."""
        return self.final.get("synapse.bias", 0.0)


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
        learning_after(board, 0 if self.prewindowed else self.lags[-1])
        if self.adaptor is None and self.criterion is None:
            board.add("clicks", ClickFinder(self.taps, self.horizon))
            board.connect("input", "clicks").connect("synapse", "clicks.estimate")
            self._add_copy(board, "clicks", "expected").connect("expected", "clicks.expected")
            pause_learning(board, "clicks.spoiled")
            take_output_from(board.connect("clicks.believed", "clicks.repaired"), "clicks.guarded")
            self._add_copy(board, "clicks.newest", "ahead")
        else:
            self._add_copy(board.add("newest", board["delay"]).connect("input", "newest"), "newest", "ahead")
        board.add("forecast", Output()).connect("ahead", "forecast")
        return from_own_past(board, self.horizon)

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
    delay: the samples after which the noise is unlike itself; 1 for white noise.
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
    delay: int = size(default=1, kw_only=True)
    channels: int | None = size(default=None, kw_only=True)

    @property
    def lags(self) -> range:
        return range(self.delay, self.delay + self.taps)

    def build(self) -> Breadboard:
        board = filter_board(self.taps, self.adaptor or NLMSAdaptor(0.02), self.criterion, self.channels)
        from_own_past(board, self.delay)
        if self.adaptor:
            return board
        memory = max(SHORTEST_BASELINE_MEMORY, BASELINE_MEMORY_PER_TAP * self.taps)
        insert(board, "input", "varying", ClickBlanker(memory, self.lags[-1] + 1), "lag")
        pause_learning(board, "varying.spoiled")
        board.disconnect("criterion.desired").connect("varying", "criterion.desired")
        board.add("level", Sum()).connect("synapse", "level.a").connect("varying.baseline", "level.b")
        return take_output_from(board, "level")

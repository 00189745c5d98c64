from typing import Any

import numpy as np

from adaflow.kit import Adaptor, Breadboard, Criterion, Result, System, option, size

from ..adaptors.kalman_step import KalmanStepAdaptor
from ..adaptors.least_squares.rls import RLSAdaptor
from ..adaptors.nlms import NLMSAdaptor
from ..criteria.l2 import L2Criterion
from ..memories.band_guard import BandGuard
from ..memories.covariance_whitener import CovarianceWhitener
from ..memories.delay import Delay
from ..memories.drift_detector import DriftDetector
from ..memories.knocks import KnockDetector
from ..memories.offsets import OffsetRemover
from ..memories.pops import PopBlocker, SurgeDetector
from ..memories.selector import EstimateSelector
from ..memories.spectrum_whitener import SpectrumWhitener
from ..memories.tap_delay import TapDelay
from ..operators.difference import Difference
from ..operators.sum import Sum
from ..operators.switch import Switch
from ..sources.ports import Input, Output
from ..synapses.linear import LinearSynapse
from .boards import GuardedResult, filter_board, insert, supervised, whiten

MOST_COVARIANCE_TAPS = 128
MEMORY_PER_TAP = 128  # samples, so that the weights' own noise is 24 dB below the wanted signal
SHORTEST_MEMORY = 4096
KNOCK_MEMORY_PER_TAP, SHORTEST_KNOCK_MEMORY = 16, 512  # samples of knocks
PROOF_PER_TAP, SHORTEST_PROOF = 4, 256  # likewise, and more than one step of an offset lasts


class NoiseCanceller(System[GuardedResult]):
    """Removes from d whatever the references x can explain. `error` is the cleaned signal; `output` is the noise.

    x has a column for each reference. They should hear the noise, and not the wanted signal. By default it needs no
    tuning for any level, offset or spectrum, subtracts its estimate only as far as that helps, and keeps the mean of d.
    Widrow and others, "Adaptive noise cancelling: principles and applications", 1975.

    taps: for each reference. The default's cost grows as the square of the weights up to 128 taps, and linearly beyond.
    adaptor, criterion: name either for the textbook canceller. The other is then `RLSAdaptor(0.999)` or squared error.
    delay: how many samples the noise may reach d before it reaches x. It is also the latency.
    channels: those of d; by default, as many as it has.

    >>> noise = np.random.default_rng(0).standard_normal(2000)
    >>> cleaned = NoiseCanceller().run(noise, 10 + 5 * noise).cleaned[1000:]
    >>> print(f"{cleaned.mean():.0f} +- {cleaned.std():.0f}")
    10 +- 0
    """

    result_type = GuardedResult
    taps: int = size(default=8)
    adaptor: Adaptor | None = option(default=None, kind=Adaptor)
    criterion: Criterion | None = supervised(default=None)
    delay: int = size(default=0, at_least=0, kw_only=True)
    channels: int | None = size(default=None, kw_only=True)

    @property
    def latency(self) -> int:
        return self.delay

    @property
    def lags(self) -> range:
        return range(-self.delay, self.taps - self.delay)

    def build(self) -> Breadboard:
        if self.adaptor or self.criterion:
            adaptor, criterion = self.adaptor or RLSAdaptor(0.999), self.criterion or L2Criterion()
            board = filter_board(self.taps, adaptor, criterion, self.channels)
            return insert(board, "desired", "lag", Delay(self.delay), "criterion.desired") if self.delay else board
        board = Breadboard(input=Input(), desired=Input(width=self.channels), output=Output(), error=Output())
        recording = "desired"
        if self.delay:
            board.add(recording := "lag", Delay(self.delay)).connect("desired", "lag")
        self._add_learner(board, recording)
        self._add_guard(board)
        self._add_knock_filter(board, recording)
        self._add_selector(board)
        board.add("criterion", L2Criterion()).connect(recording, "criterion.desired")
        return board.connect("selector", "output").connect("selector", "criterion.error", "error")

    def weights_in(self, result: Result) -> Any:
        """Those of the knock filter, for each channel in which it has proved to be the better one."""
        weights = super().weights_in(result)
        if "selector" not in self.parts:
            return weights
        proven = np.reshape(result.final["selector.proven"], (*weights.shape[:-1], 1))
        return np.where(proven, result.final["knock_synapse.weights"], weights)

    def _add_learner(self, board: Breadboard, recording: str) -> None:
        """Learn from both signals through the same high-pass filter, which leaves the path between them as it is."""
        memory = max(SHORTEST_MEMORY, MEMORY_PER_TAP * self.taps)
        board.add("x_varying", PopBlocker()).add("d_varying", PopBlocker()).add("miss", Difference())
        board.add("delay", TapDelay(self.taps)).add("synapse", LinearSynapse(self.channels or "auto"))
        board.add("adaptor", KalmanStepAdaptor(1 / memory))
        board.connect("input", "x_varying", "delay", "synapse", "miss.b", "adaptor", "synapse.weights")
        board.connect(recording, "d_varying", "miss.a").connect("d_varying", "adaptor.desired")
        board.add("surge", SurgeDetector()).connect("miss", "surge", "d_varying.alarm")
        board.connect("surge.count", "x_varying.alarm")
        # A long filter can shut out a drift by itself, and a high corner would only hide its wrong weights.
        board.add("drift", DriftDetector(shortest=max(16, self.taps / 8)))
        board.connect("miss", "drift").connect("d_varying", "drift.desired")
        board.connect("drift", "x_varying.speedup").connect("drift", "d_varying.speedup")
        board.add("slowness", Sum()).connect("x_varying.slowness", "slowness.a", "drift.slowness")
        board.connect("d_varying.slowness", "slowness.b")
        if self.taps <= MOST_COVARIANCE_TAPS:
            whiten(board, CovarianceWhitener(memory), "delay", window="delay")
        else:
            whiten(board, SpectrumWhitener(self.taps), "x_varying", window="delay")

    def _add_guard(self, board: Breadboard) -> None:
        """Apply the same weights to the references with their slow parts, and subtract as much of that as helps."""
        board.add("line", TapDelay(self.taps)).add("wide", board["synapse"]).add("guard", BandGuard())
        board.connect("x_varying.centered", "line", "wide", "guard.wide")
        board.connect("synapse.weights", "wide.weights").connect("synapse", "guard")
        board.connect("d_varying", "guard.desired").connect("d_varying.centered", "guard.wide_desired")

    def _add_knock_filter(self, board: Breadboard, recording: str) -> None:
        """The learner discounts loud moments, which may be faults. This plain filter learns from them alone."""
        memory = max(SHORTEST_KNOCK_MEMORY, KNOCK_MEMORY_PER_TAP * self.taps)
        rule = RLSAdaptor(1 - 1 / memory) if self.taps <= MOST_COVARIANCE_TAPS else NLMSAdaptor(0.5)
        board.add("knock", KnockDetector(self.taps)).add("knock_adaptor", rule)
        board.connect("x_varying", "knock", "knock_adaptor.enabled")
        # A PopBlocker may take a thump for a pop, so these signals lose only their steady offsets.
        board.add("x_plain", OffsetRemover()).add("d_plain", OffsetRemover()).add("knock_line", TapDelay(self.taps))
        # A criterion would call it divergence when weights from a faint lead-in meet the first loud sample.
        board.add("knock_synapse", board["synapse"]).add("knock_miss", Difference())
        board.connect("input", "x_plain", "knock_line", "knock_synapse", "knock_miss.b", "knock_adaptor")
        board.connect(recording, "d_plain", "knock_miss.a").connect("knock_adaptor", "knock_synapse.weights")
        board.connect("knock_miss", "knock_adaptor.error").connect("d_plain", "knock_adaptor.desired")

    def _add_selector(self, board: Breadboard) -> None:
        """Use the knock filter only once it has done better on knocks than the guarded learner."""
        board.add("selector", EstimateSelector(max(SHORTEST_PROOF, PROOF_PER_TAP * self.taps)))
        board.add("rest", Difference()).add("estimate", Switch())
        board.connect("d_varying.centered", "rest.a", "selector.error").connect("guard", "rest.b")
        board.connect("guard", "selector").connect("knock", "selector.trial")
        board.connect("knock_synapse", "selector.rival").connect("knock_miss", "selector.rival_error")
        board.connect("knock_synapse", "estimate.a").connect("wide", "estimate.b")
        board.connect("selector.proven", "estimate.control")

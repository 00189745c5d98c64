from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from adaflow.kit import Array, Breadboard, ParameterError, Problem, System, SystemResult, option, parameter, size

from ..adaptors.lms import LMSAdaptor
from ..criteria.l2 import L2Criterion
from ..memories.buzz import BuzzTracker
from ..memories.hum_gate import HumGate
from ..memories.mains_tracker import REACH, MainsTracker
from ..memories.offsets import StartingLevel
from ..operators.difference import Difference
from ..operators.gain import Gain
from ..operators.sum import Sum
from ..sources.comb_tones import CombTones
from ..sources.constant import Constant
from ..sources.ports import Input, Output
from ..synapses.linear import LinearSynapse

MAINS = (50.0, 60.0)
FIRST_BANDWIDTH, SETTLED_BANDWIDTH = 1.0, 0.35  # hertz
NOTCHES, MOST_HARMONICS = 5, 1000
JUDGED_SECONDS = 8
MOST_JUDGED = 2**19  # samples
HUM_RATIO = 10.0  # of a spectral line's power to that of the spectrum around it
BUZZ_SECONDS, BUZZ_AFTER_SECONDS = 2, 6
FEWEST_BUZZ_LINES, MOST_JUDGED_HARMONICS = 6, 64
LEAST_BUZZ_SHARE = 1e-3  # of the input's power


def hum_power(x: Array, rate: float, *frequencies: float) -> Iterator[tuple[Array, Array]]:
    """For each frequency and channel, the peak power within 1 Hz of it, and the peak power 2 to 8 Hz away from it."""
    excerpt = x[-min(round(JUDGED_SECONDS * rate), MOST_JUDGED) :]
    rows = np.nan_to_num(excerpt.reshape(len(excerpt), -1).T - np.nanmedian(excerpt.real, axis=0).reshape(-1, 1))
    power = np.abs(np.fft.fft(rows * np.hanning(len(excerpt)))) ** 2
    for frequency in frequencies:
        distance = np.abs(np.fft.fftfreq(len(excerpt), 1 / rate) - frequency)
        near, around = distance <= 1, (distance >= 2) & (distance <= 8)
        yield power[:, near].max(axis=1, initial=0), power[:, around].max(axis=1, initial=0)


def strongest_buzz(cleaned: Array, x: Array, rate: float) -> float | None:
    """The mains frequency of which `cleaned` ends with many clear harmonics, little weaker than those of x, or None."""
    length = min(round(BUZZ_SECONDS * rate), MOST_JUDGED)
    fundamentals = np.outer(MAINS, 1 + np.linspace(-REACH, REACH, 241)).ravel()
    orders = np.arange(1, min(int(rate / 2 / fundamentals.min()), MOST_JUDGED_HARMONICS) + 1)
    bins = np.rint(np.outer(fundamentals, orders) * length / rate).astype(int)
    aside = max(round(8 * length / rate), 3) * np.array([-2, -1, 1, 2])  # by 8 and 16 Hz
    for channel in range(cleaned[0].size):
        ends = np.nan_to_num([signal[-length:].reshape(length, -1)[:, channel] for signal in (cleaned, x)])
        after, before = np.abs(np.fft.fft((ends - ends.mean(axis=1, keepdims=True)) * np.hanning(length))) ** 2
        around = after[(bins[..., np.newaxis] + aside) % length].max(axis=-1)
        lines = np.minimum(after, before)[bins % length] * (bins < length // 2)
        is_left = (lines > HUM_RATIO * around) & (lines > before[bins % length] / 2)
        best = is_left.sum(axis=1).argmax()
        is_loud = lines[best] @ is_left[best] > LEAST_BUZZ_SHARE * before.sum()
        if is_left[best].sum() >= FEWEST_BUZZ_LINES and is_loud:
            return float(fundamentals[best])
    return None


class Dehummed(SystemResult):
    """What `HumCanceller` gives."""

    system: "HumCanceller"

    @property
    def frequency(self) -> float:
        """The mains frequency at the end, in hertz, or NaN if it was tracking and found no hum there.

        `result["hertz"]` is where the first notch was over time, and `result["found"]` is 1 while that was on hum.
        """
        return float(self["hertz"][-1]) if self["found"][-1] or not self.system.track else np.nan


class HumCanceller(System[Dehummed]):
    """Removes mains hum from x, with no reference. `error` is the cleaned signal; `output` is the hum.

    LMS weights a sine and a cosine at each harmonic, which makes a notch there whatever the level of x.
    A `MainsTracker` keeps the notches on the hum, and a `HumGate` keeps offsets, clicks and steps from ringing them.
    Glover, "Adaptive noise canceling applied to sinusoidal interferences", 1977.

    rate: in hertz.
    frequency: the nominal one, in hertz. By default it finds 50 or 60.
    harmonics: how many get a notch, counting the fundamental, up to 1,000. Those from half the sample rate on are left
        out. By default five do, and a `BuzzTracker` removes whichever higher ones are there.
    bandwidth: each notch's, in hertz between its half-power points, below `frequency`. The hum fades by a
        factor e in 1 / (pi * bandwidth) seconds. By default it is 1, and narrows to 0.35 while the mains are steady.
        Giving it makes the textbook comb, which is linear: it has no gate and no `BuzzTracker`, and starts as if x had
        always been at the median of its first samples.
    channels: those of x; by default, as many as it has. They share one mains frequency.
    track: False holds the notches at `frequency`, or at 50 Hz.

    >>> hum = np.sin(2 * np.pi * 50 * np.arange(2000) / 500)
    >>> print(f"{HumCanceller(rate=500).run(3 + hum).error[-1]:.3f}")
    3.000
    """

    result_type = Dehummed
    cancels = False  # its notches never add energy, so a louder error could only be rounding beside an offset
    parameter_ports: ClassVar[dict[str, str]] = {"frequency": "mains.frequency", "bandwidth": "width.gain"}
    derived_ports: ClassVar[dict[str, str]] = {"rate": "clock.value"}
    rate: float = parameter(above=0)
    frequency: float | None = parameter(default=None, above=0)
    harmonics: int | None = size(default=None, at_most=MOST_HARMONICS)
    bandwidth: float | None = parameter(default=None, above=0)
    channels: int | None = size(default=None, kw_only=True)
    track: bool = option(default=True, choices=(False, True), kw_only=True)

    def check(self) -> None:
        super().check()
        for name in self.parameter_ports:
            if np.ndim(self.values[name]):
                raise ParameterError(f"HumCanceller.{name} must be one number, not {self.values[name]}.")
        bandwidth, frequency = self.bandwidth or FIRST_BANDWIDTH, self.frequency or MAINS[0]
        if not bandwidth < frequency < self.rate / 2:
            raise ParameterError(
                f"HumCanceller needs bandwidth < frequency < rate / 2, and has {bandwidth:g}, "
                f"{frequency:g} and {self.rate:g} / 2. Give all three in hertz."
            )

    def problems_in(self, result: Dehummed, x: Array | None, d: Array | None) -> Iterator[Problem]:
        found = list(self._other_mains(x))
        yield from found or self._buzz_left(result, x)

    def _buzz_left(self, result: Dehummed, x: Array | None) -> Iterator[Problem]:
        if x is None or len(x) < BUZZ_AFTER_SECONDS * self.rate or len(result.error) != len(x):
            return
        if self.frequency and min(abs(mains - self.frequency) for mains in MAINS) > 1:
            return
        if (buzz := strongest_buzz(result.error, x, self.rate)) is None:
            return
        if self.harmonics or self.bandwidth or not self.track:
            cure = "Leave harmonics, bandwidth and track at their defaults."
        else:
            cure = "Its first three harmonics are too weak to follow it by. Use NoiseCanceller with a reference."
        yield Problem("buzz left", "tones", f"A buzz of {buzz:.1f} Hz and its harmonics is still there. {cure}")

    def _other_mains(self, x: Array | None) -> Iterator[Problem]:
        if self.frequency is None and self.track:
            return
        given = self.frequency or MAINS[0]
        other = max(MAINS, key=lambda mains: abs(mains - given))
        is_mains = min(abs(mains - given) for mains in MAINS) <= 1
        if x is None or not is_mains or len(x) < self.rate or other >= self.rate / 2:
            return
        (own, _), (line, around) = hum_power(x, self.rate, given, other)
        if (line > HUM_RATIO * np.maximum(own, around)).any():
            yield Problem(
                "other mains",
                "mains.frequency",
                f"The hum is at {other:g} Hz, and HumCanceller is set to {given:g} Hz, so it is still there. "
                f"Give it frequency={other:g}.",
            )

    def build(self) -> Breadboard:
        lowest = (self.frequency or MAINS[0]) / self.rate
        sampled = int(np.sum(np.arange(1, MOST_HARMONICS + 1) * lowest < 0.5))
        narrowing = 0.0 if self.bandwidth else 1 - SETTLED_BANDWIDTH / FIRST_BANDWIDTH
        board = Breadboard(
            input=Input(width=self.channels),
            start=StartingLevel() if self.bandwidth else HumGate(lowest),
            change=Difference(),
            mains=MainsTracker(self.rate, self.frequency, enabled=self.track),
            period=Constant(1 / self.rate),
            width=Gain(self.bandwidth or FIRST_BANDWIDTH),
            tones=CombTones(lowest, min(self.harmonics or NOTCHES, sampled), narrowing=narrowing),
            synapse=LinearSynapse(self.channels or "auto"),
            criterion=L2Criterion(),
            adaptor=LMSAdaptor(),
            level=Gain(),
            hum=Difference(),
            rest=Difference(),
            output=Output(),
            error=Output(),
            hertz=Output(),
            found=Output(),
        )
        board.connect("mains", "tones.frequency").connect("mains.settled", "tones.settled")
        board.connect("period", "width", "tones.bandwidth")
        board.connect("mains.hertz", "hertz").connect("mains.found", "found")
        board.connect("tones.step_size", "adaptor.step_size").connect("tones.gain", "level.gain")
        board.connect("tones", "synapse", "criterion", "adaptor", "synapse.weights")
        board.connect("tones.regressor", "adaptor.regressor")
        board.connect("input", "change.a", "criterion.desired").connect("start", "change.b")
        board.connect("criterion.error", "level", "hum.b").connect("change", "hum.a", "output")
        board.connect("input", "rest.a", "error").connect("hum", "rest.b")
        if self.bandwidth:
            return board.connect("input", "start").connect("input", "mains")
        board.add("unexplained", Difference()).connect("input", "unexplained.a", "start")
        board.connect("synapse", "unexplained.b").connect("mains", "start.frequency")
        # The tracker has a gate of its own, or it would hear the notches' estimate and take that for hum.
        board.add("sudden", HumGate(lowest, starts_open=True)).add("steady", Difference())
        board.connect("input", "sudden", "steady.b")
        board.connect("input", "steady.a", "mains", "sudden.frequency")
        if self.harmonics is None and sampled > NOTCHES:
            self._add_buzz(board, BuzzTracker(lowest, NOTCHES + 1, sampled))
        return board

    @staticmethod
    def _add_buzz(board: Breadboard, buzz: BuzzTracker) -> None:
        """Take the higher harmonics away before the notches see the signal."""
        board.add("buzz", buzz).connect("mains", "buzz.frequency").connect("start.varying", "buzz")
        board.add("low", Difference()).connect("input", "low.a").connect("buzz", "low.b")
        for port in "change.a", "unexplained.a":
            board.disconnect("input", port).connect("low", port)
        board.disconnect("hum", "output").disconnect("hum", "rest.b").add("whole", Sum())
        board.connect("hum", "whole.a", "output").connect("buzz", "whole.b").connect("whole", "rest.b")

    def make_drivable(self, board: Breadboard, name: str) -> None:
        board["tones.harmonics"] = self.harmonics or NOTCHES  # any of them may fit at another rate
        board.add("clock", Constant(self.rate)).connect("clock", "mains.rate").connect("mains.period", "period.value")

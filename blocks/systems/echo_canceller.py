from collections.abc import Iterator
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from adaflow.kit import (
    Array,
    Breadboard,
    DataError,
    Problem,
    Result,
    System,
    SystemResult,
    WiringError,
    as_samples,
    check_finite,
    option,
    parameter,
    size,
)

from ..filters.echo.delay_finder import DelayFinder
from ..filters.echo.delay_tracker import GREATEST_DRIFT, DelayTracker
from ..filters.echo.search import REACH, STRETCH, Echo, echo_outside
from ..filters.echo.suppressor import EchoSuppressor
from ..filters.frequency.short_time_kalman import ShortTimeKalman
from ..filters.frequency.short_time_response import response_of
from ..filters.frequency.two_path import TwoPathKalman
from ..memories.audio_dc_blocker import AudioDCBlocker
from ..memories.buffers import Unbuffer
from ..memories.click_limiter import ClickLimiter
from ..memories.delay import Delay
from ..memories.iir import IIRFilter
from ..memories.short_time import InverseShortTimeFFT, ShortTimeFFT
from ..memories.silence import SilenceMask
from ..operators.difference import Difference
from ..operators.high_pass_design import HighPassDesign, fill_denominator, fill_numerator
from ..sources.ports import Input, Output
from .boards import board_around, insert

USUAL_RATE = 16_000  # without a rate, lengths in samples are those of this one
HOP, TAIL, USUAL_DELAY, LONGEST_DELAY, LONGEST_LEAD = 0.008, 0.128, 0.5, 2.0, 0.1  # seconds
RUMBLE = (36.0, 75.0)  # hertz; the gain rises from 0 to 1 between these
OVERLAP = 4  # hops in a frame; the latency has one more, in which the filter sees ahead
SHORTEST_HOP = 16
MARGIN = 2  # hops of the filter that lie before the strongest echo, which may stray by as much again
SUPPORTED = 0.5  # of the sound; a delay that has stood out for less may not be the echo's
STANDS_OUT = 8.0  # a peak over the correlation's RMS; chance gives about 5 among a million lags
_LONGEST = size(default=None, at_least=0, at_most=2**62)


class EchoResult(SystemResult):
    """It also has the delay and the drift. `result["delay"]` and `result["drift"]` give them over time."""

    system: "EchoCanceller"

    @property
    def delay(self) -> float:
        """The last lag of the strongest echo, in samples: negative if the microphone leads, NaN if none was found."""
        return float(self.final["finder.lag"]) if self.final["finder.found"] else np.nan

    @property
    def drift(self) -> float:
        """The clock drift in parts per million, positive if the delay grows: its median over the second half.

        It is NaN if no echo was found.
        """
        if np.isnan(self.delay):
            return np.nan
        course = self["drift"][len(self["drift"]) // 2 :]
        return float(np.median(course) if len(course) else self.final["tracker.drift"])

    @property
    def first_lag(self) -> int:
        """The lag of `weights[0]`: the canceller's `delay`, unless the echo came before that."""
        return self.system.lags_of_weights(self).start

    @property
    def needs_lead(self) -> bool:
        """Whether the microphone came earlier than the canceller could wait for, but no earlier than it can find."""
        system = self.system
        earliest = min(self["delay"].min(initial=0), self.final["finder.lag"])
        return bool(earliest < system.earliest and system.lead < system.samples_in(LONGEST_LEAD))

    @property
    def is_in_doubt(self) -> bool:
        """Whether the echo may lie outside the search: no lag has matched for long, or one near its start has."""
        return self.plan.request.adapt and bool(self.final["finder.support"] < SUPPORTED or self.delay < 0)

    def missed_echo(self, x: Array | None, d: Array | None) -> Echo | None:
        """An echo in these signals that lies outside the search."""
        if x is None or d is None or not self.is_in_doubt:
            return None
        return self._own_missed_echo if x is self.setup.inputs.get("input") else self.system.echo_outside(x, d)

    @cached_property
    def _own_missed_echo(self) -> Echo | None:
        return self.system.echo_outside(self.setup.inputs["input"], self.setup.inputs["desired"])

    def better_canceller(self, x: Array | None = None, d: Array | None = None) -> "EchoCanceller | None":
        """One to start again with, if the echo was out of reach. A stream keeps no data, so give it x and d."""
        if x is None:
            x, d = self.setup.inputs.get("input"), self.setup.inputs.get("desired")
        if (echo := self.missed_echo(x, d)) is None:
            return self.system.with_lead() if self.needs_lead else None
        return None if echo.lag < 0 and echo.is_reversed else self.system.reaching(echo.lag)

    def warn(self) -> Self:
        return self if self.better_canceller() else super().warn()  # `run` is about to try again

    def predict(self, x: Any, d: Any = None, *, output: str | None = None) -> Array:
        """The echo that the far end x would cause along the learned path. With d, what the canceller takes out of d."""
        if d is not None or output is not None:
            return super().predict(x, d, output=output)
        from scipy.signal import oaconvolve

        early = self.system.wait + self.system.length  # the path reaches that far before lag 0
        far, paths = as_samples(x, "x"), self.system.paths_in(self, -early)
        check_finite(far, "x")
        played = far.reshape(len(far), -1).T
        if len(played) != paths.shape[1]:
            raise DataError(f"x has {len(played)} channel(s), and the canceller learned from {paths.shape[1]}.")
        echo = oaconvolve(played[np.newaxis], paths, axes=-1).sum(axis=1)[:, early : early + len(far)]
        return np.asarray(echo[0] if len(echo) == 1 else echo.T)


class EchoCanceller(System[EchoResult]):
    """Takes a loudspeaker's echo out of a microphone: `run(far, mic).cleaned` is the result, also named `error`.

    It finds the delay, follows clock drift and changes of the room, keeps working while both ends talk, and depends on
    neither signal's level. A stream finds a delay of up to 2 s, and `run` one of up to a minute either way. `output`
    is what it took out, `weights` the echo path, and `delay` and `drift` what it found. Columns of `far` are
    loudspeakers, and columns of `mic` are microphones.

    taps: the samples of echo to cancel after the delay; by default 128 ms.
    frame: the latency of a stream, in samples; by default at most 40 ms. Less cancels less, and costs more.
    rate: in hertz. Without it, lengths in samples are those for 16 kHz. It fixes sizes, so it takes no wire.
    suppress: whether to turn down the echo that the linear filter leaves.
    delay: samples by which the far end is held back until the echo has been found. Given one, it expects an echo.
    lead: samples by which a stream's microphone may come first, which add to its latency. `run` finds it by itself.
    cutoff: of a high-pass filter on both signals, in cycles a sample; 0 for none. By default it removes offsets
        and, if it has the `rate`, rumble below about 60 Hz.

    >>> far = np.random.default_rng(0).standard_normal(16000)
    >>> out = EchoCanceller(rate=8000).run(far, np.r_[np.zeros(3000), 0.5 * far[:-3000]])
    >>> out.delay, bool(out.cleaned[12000:].std() < 0.01)
    (3000.0, True)
    """

    result_type: ClassVar[type[SystemResult]] = EchoResult
    derived_ports: ClassVar[dict[str, str]] = {"cutoff": "design.cutoff"}
    taps: int | None = size(default=None)
    frame: int | None = size(default=None)
    rate: float | None = parameter(default=None, at_least=1000, at_most=384_000, kw_only=True)
    suppress: bool = option(default=True, choices=(True, False), kw_only=True)
    delay: int | None = size(default=None, at_least=0, kw_only=True)
    lead: int = size(default=0, at_least=0, kw_only=True)
    cutoff: Any = parameter(default=None, at_least=0, below=0.5, kw_only=True)

    def samples_in(self, seconds: float) -> int:
        return int(seconds * (self.rate or USUAL_RATE))

    @property
    def hop(self) -> int:
        """The samples between the filter's frames. A short echo gets short frames, which learn it sooner."""
        most = min(self.samples_in(HOP), max(self.tail // OVERLAP, SHORTEST_HOP))
        return _fast_length(min(most, self.frame // (OVERLAP + 1)) if self.frame else most)

    @property
    def length(self) -> int:
        """The samples in each of the filter's frames."""
        return min(OVERLAP * self.hop, self.latency)

    @property
    def latency(self) -> int:
        return (self.frame or (OVERLAP + 1) * self.hop) + self.lead

    @property
    def wait(self) -> int:
        """The samples by which the microphone is held back before the filter."""
        return self.latency - self.length

    @property
    def earliest(self) -> int:
        """The least lag of an echo that it can cancel."""
        return -(self.wait - self.hop // 2)

    @property
    def tail(self) -> int:
        return self.taps or self.samples_in(TAIL)

    @property
    def longest(self) -> int:
        """The longest delay that it looks for. It grows in steps, so that an ordinary `delay` never recompiles."""
        least, needed = self.samples_in(LONGEST_DELAY), (self.delay or 0) + self.samples_in(USUAL_DELAY)
        return least << (needed // least).bit_length()

    @property
    def searched(self) -> range:
        """The lags at which it looks for the echo as it runs."""
        return range(-max(self.lead, self.samples_in(LONGEST_LEAD)), self.longest + 1)

    @property
    def search_hop(self) -> int:
        """The search needs only half as many frames as the filter."""
        return 2 * _fast_length(self.samples_in(HOP))

    @property
    def samples_to_search(self) -> int:
        """As many of each signal as `echo_outside` needs to reach every lag that it can."""
        return (STRETCH + REACH) * self.search_hop

    @property
    def lags(self) -> None:
        """The usual check of the lags takes two voices' chance match for an echo, so `problems_in` has its own."""
        return None

    def echo_outside(self, x: Array, d: Array) -> Echo | None:
        return echo_outside(x, d, self.searched, self.search_hop)

    def cure_for_lag(self, lag: int) -> str:
        cure = f"lead={-lag}" if lag < 0 else f"delay={lag}"
        return f"give it {cure}." if self.rate else f"give it the sample rate as rate=, or else {cure}."

    def problems_in(self, result: EchoResult, x: Array | None, d: Array | None) -> Iterator[Problem]:
        echo = result.missed_echo(x, d)
        lag = echo.lag if echo else result.delay
        if echo and lag > 0:
            yield Problem(
                "beyond the taps",
                "finder",
                f"The microphone follows the far end by {lag} samples, and EchoCanceller looks back only "
                f"{self.longest}. To reach it, {self.cure_for_lag(echo.lag)}",
            )
        elif lag < min(self.earliest, 0):
            yield Problem(
                "desired leads",
                "finder",
                f"The microphone leads the far end by {-lag:.0f} samples, which is more than EchoCanceller "
                f"waits for. If they were swapped, swap them back. Otherwise, {self.cure_for_lag(int(lag))}",
            )
        elif abs(result.drift) > 0.99 * GREATEST_DRIFT:
            yield Problem(
                "too much drift",
                "tracker",
                f"The two clocks differ by {GREATEST_DRIFT:.0f} ppm or more, which is all that EchoCanceller can "
                "follow. Check both sample rates, and resample one signal to the other's.",
            )

    def build(self) -> Breadboard:
        length, hop, wait, step = self.length, self.hop, self.wait, self.search_hop
        first_delay = max((self.delay or 0) + wait - hop, 0)
        lead, span = -self.searched.start, self.samples_in(LONGEST_LEAD + USUAL_DELAY)
        guess, expected = self.delay or min(span // 2 - lead, 0), float(self.delay is not None)
        board = Breadboard(
            input=Input(),
            desired=Input(),
            limiter=ClickLimiter(),
            far_search=ShortTimeFFT(2 * step, step),
            mic_search=ShortTimeFFT(2 * step, step),
            finder=DelayFinder(2 * step, step, self.longest, lead, span=span, expected=expected, lag=guess),
            tracker=DelayTracker(length, hop, MARGIN * hop - wait, delay=first_delay),
            far_spectrum=ShortTimeFFT(length, hop, longest=self.longest + wait + step),
            mic_spectrum=ShortTimeFFT(length, hop, delay=wait, longest=wait),
            heard=SilenceMask(length, hop, wait, shortest=max(min(self.samples_in(HOP), wait), SHORTEST_HOP)),
            filter=ShortTimeKalman(length, hop, frames=-(-self.tail // hop) + 2 * MARGIN),
            frames=InverseShortTimeFFT(length, hop, self._rumble_gains()),
            samples=Unbuffer(hop),
            late_mic=Delay(self.latency),
            removed=Difference(),
            output=Output(),
            error=Output(),
            delay=Output(),
            drift=Output(),
        )
        far, mic = (self._add_high_pass(board, port) for port in ("input", "desired"))
        board.connect(far, "limiter", "far_search", "finder", "tracker.lag")
        board.connect(mic, "mic_search", "finder.desired")
        board.connect("finder.found", "tracker.found").connect("finder.trust", "filter.trust")
        board.connect("finder.tonal", "filter.tonal")
        board.connect("limiter", "far_spectrum", "filter", "tracker", "far_spectrum.delay")
        board.connect(mic, "mic_spectrum", "filter.desired").connect("desired", "heard", "filter.heard")
        board.connect("filter.error", "tracker.error").connect("tracker.shift", "filter.shift")
        board.connect("filter.restarts", "finder.restarts")
        if self.suppress:
            board.add("suppressor", EchoSuppressor(length // 2 + 1))
            board.connect("filter.error", "suppressor").connect("filter", "suppressor.echo")
            board.connect("filter.residual", "suppressor.residual").connect("finder.found", "suppressor.trust")
        board.connect("suppressor" if self.suppress else "filter.posterior_error", "frames", "samples", "error")
        board.connect(mic, "late_mic", "removed.a", "output").connect("samples", "removed.b")
        return board.connect("finder", "delay").connect("tracker.drift", "drift")

    def make_drivable(self, board: Breadboard, name: str) -> None:
        if not self.cutoff:
            raise WiringError(
                "EchoCanceller has no high-pass filter to drive. Give it a cutoff= above 0 to start from."
            )
        board.add("design", HighPassDesign(self.cutoff))
        for notch in ("input_notch", "desired_notch"):
            board.connect("design.b", f"{notch}.b").connect("design.a", f"{notch}.a")

    def _rumble_gains(self) -> Any:
        """Only a known rate tells rumble from a voice, and only bins that lie close together can part them."""
        if self.rate is None or self.cutoff is not None or self.rate / self.length > RUMBLE[0]:
            return 1.0
        return np.interp(np.fft.rfftfreq(self.length, 1 / self.rate), RUMBLE, [0, 1])

    def _add_high_pass(self, board: Breadboard, port: str) -> str:
        """Returns the name of the filtered signal."""
        if self.cutoff == 0:
            return port
        name = f"{port}_notch"
        board.add(name, high_pass(self.cutoff) if self.cutoff else AudioDCBlocker(self.samples_in(TAIL))).connect(
            port, name
        )
        return name

    def run(self, x: Any = None, d: Any = None, **options: Any) -> EchoResult:
        """Clean whole signals: x is the far end, and d the microphone. It starts again if the echo is out of reach."""
        result = super().run(x, d, **options)
        return better.run(x, d, **options) if (better := result.better_canceller()) else result

    def reaching(self, lag: int) -> Self:
        """The canceller for an echo at this lag. A lead fixes sizes, so it is rounded up."""
        if lag >= 0:
            return self.replace(delay=max(lag - self.hop, 0))
        step = self.samples_in(LONGEST_LEAD)
        return self.replace(lead=(1 - lag // step) * step, delay=None)

    def with_lead(self) -> Self:
        """The canceller to start again with, when a result `needs_lead`."""
        return self.replace(lead=self.samples_in(LONGEST_LEAD))

    def weights_in(self, result: Result) -> Any:
        """The echo path at `lags_of_weights`, for each loudspeaker in turn."""
        lags = self.lags_of_weights(result)
        paths = self.paths_in(result, lags.start)[..., : len(lags)]
        return paths.reshape(-1) if len(paths) == 1 else paths.reshape(len(paths), -1)

    def lags_of_weights(self, result: Result) -> range:
        """From `delay` to the end of the echo. Given `taps` that hold the strongest echo, there are just that many."""
        start = self.delay or 0
        lag = int(result.final["finder.lag"]) if result.final["finder.found"] else start
        if self.taps and start <= lag < start + self.taps:
            return range(start, start + self.taps)
        return range(start if lag >= start else lag - self.hop, lag + self.tail)

    def paths_in(self, result: Result, start: int) -> Array:
        """The whole learned response from the lag `start` on, by microphone and loudspeaker."""
        weights, frames = result.final["filter.weights"], self.board["filter.frames"]
        weights = weights.reshape(-1, weights.shape[-2] // frames, frames, weights.shape[-1])
        delay = float(result.final["tracker.delay"]) - self.wait - start
        taps = max(int(delay), 0) + frames * self.hop + self.latency
        return np.array([[response_of(one, self.length, self.hop, delay, taps) for one in mic] for mic in weights])

    def board_in_version_1(self) -> Breadboard:
        """What these arguments built in file format 1. A checkpoint of that format goes on with it."""
        assert self.taps is not None
        frame, usual_cutoff = (128, 0.0175) if self.taps <= 512 else (256, 0.0005)
        cutoff = usual_cutoff if self.cutoff is None else self.cutoff
        canceller = TwoPathKalman(self.taps, self.frame or frame, constrained="in turn")
        board = board_around(canceller, **({"notch": high_pass(cutoff)} if cutoff else {}))
        first = "input_notch" if cutoff else "filter"
        return insert(board, "input", "delay", Delay(self.delay), first) if self.delay else board

    @staticmethod
    def bulk_delay(far: Any, mic: Any, *, longest: int | None = None, margin: int = 32) -> int:
        """The lag of the strongest echo in whole recordings, less `margin` samples for what comes just before it.

        It is the peak of the whitened cross-correlation (Knapp and Carter, 1976), at lags up to `longest`.
        """
        from scipy.fft import fft, ifft, next_fast_len

        longest, margin = _LONGEST.accept(longest, "longest"), _LONGEST.accept(margin, "margin") or 0
        played, heard = _columns(far, "far"), _columns(mic, "mic")
        length = next_fast_len(len(played) + len(heard))
        strength = np.zeros(length)
        for source in fft(played, length, axis=0).T:
            cross = fft(heard, length, axis=0) * source.conj()[:, np.newaxis]
            level = np.abs(cross)
            whitened = cross / (level + 0.01 * level.mean() + np.finfo(float).tiny)  # empty bands stay empty
            strength += (np.abs(ifft(whitened, axis=0)) ** 2).sum(axis=1)
        lags = strength[: len(heard) if longest is None else min(longest + 1, len(heard))]
        if not lags.max() > max(STANDS_OUT**2 * strength.mean(), strength.max() / 2):
            raise DataError(
                "mic holds no clear echo of far at these lags. Check that far comes first and leads mic, "
                "or give a longer stretch in which the far end talks."
            )
        return max(int(lags.argmax()) - margin, 0)


def _fast_length(most: int) -> int:
    """The greatest length up to `most` with no prime factor above 5, or else 1."""
    return next((length for length in range(most, 1, -1) if pow(30, 16, length) == 0), 1)


def high_pass(cutoff: float) -> IIRFilter:
    """Butterworth's, of second order. SciPy's design takes longer to import than a recording takes to clean."""
    b, a = np.empty((2, 3))
    fill_numerator(b, cutoff)
    fill_denominator(a, cutoff)
    return IIRFilter(b, a)


def _columns(signal: Any, name: str) -> Array:
    samples = as_samples(signal, name)
    check_finite(samples, name)
    return np.asarray((samples - samples.mean(axis=0)).reshape(len(samples), -1))

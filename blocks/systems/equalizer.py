"""Receivers that undo a channel. Their boards run at the symbol rate."""

from typing import Any, ClassVar, Self

import numpy as np

from adaflow.kit import (
    Adaptor,
    Array,
    Breadboard,
    Criterion,
    DataError,
    ParameterError,
    System,
    as_samples,
    check_finite,
    option,
    size,
)

from ..adaptors.least_squares.rls import RLSAdaptor
from ..adaptors.nlms import NLMSAdaptor
from ..backpropagation.backward import BackSlope
from ..criteria.constant_modulus import ConstantModulusCriterion
from ..criteria.l2 import L2Criterion
from ..memories.automatic_gain import AutomaticGain
from ..memories.delay import Delay, UnitDelay
from ..memories.eye_monitor import EyeMonitor
from ..memories.tap_delay import TapDelay
from ..operators.difference import Difference
from ..operators.gain import Gain
from ..operators.product import Product
from ..operators.select import Select
from ..operators.slicer import Slicer
from ..operators.stack import Stack
from ..operators.sum import Sum
from ..operators.switch import Switch
from ..receivers.carrier_loop import CarrierLoop
from ..receivers.decorrelator import Decorrelator
from ..receivers.gain_loop import GainLoop
from ..receivers.lock_detector import LockDetector
from ..receivers.running_mean import RunningMean
from ..receivers.squelch import Squelch
from ..sources.constant import Constant
from ..sources.constellations import MOST_POINTS, as_points, nearest_indices, spacing_of, symbols_of
from ..sources.ports import Input, Output
from ..synapses.linear import LinearSynapse
from .boards import filter_board, insert, supervised
from .preamble import Search, Sought, muted, schedule
from .received import Received
from .receiver_streams import SymbolStream, TrainingStream

OPEN_EYE = 0.75  # of the squared error that a closed eye gives
MOST_BIAS = 0.25  # of the symbols' rms; four standard errors of their running mean
BIAS_MEMORY, CLOSED_BIAS_MEMORY = 128.0, 2048.0  # symbols; wrong decisions feed a bias back to itself
MOST_CHANNELS = 64
DENSE = 64  # points; more need half the blind step


class Receiver(System[Received]):
    """What the equalizers share: an alphabet, a squelch, and a delay line that takes a symbol's samples at once."""

    result_type = Received
    cancels = False
    is_blind: ClassVar[bool] = False
    stream_type: ClassVar[type[SymbolStream]] = SymbolStream
    taps: int = size()
    modulation: str = option(default="pam", choices=("pam", "psk", "qam"), kw_only=True)
    order: int = size(default=2, at_least=2, at_most=MOST_POINTS, kw_only=True)
    constellation: Any = option(default=None, convert=as_points, kw_only=True)
    samples_per_symbol: int = size(default=1, at_most=1024, kw_only=True)
    channels: int | None = size(default=None, at_most=MOST_CHANNELS, kw_only=True)
    streams: int | None = size(default=None, at_most=MOST_CHANNELS, kw_only=True)

    def check(self) -> None:
        super().check()
        symbols_of(self)

    @property
    def points(self) -> Array:
        """The symbols: those that were listed, or the named ones at unit mean power."""
        return symbols_of(self)

    @property
    def spacing(self) -> float:
        """The distance between neighbouring symbols."""
        return spacing_of(self.points)

    @property
    def span(self) -> int:
        """The symbols that the taps reach over."""
        return -(-self.taps // self.samples_per_symbol)

    @property
    def expected_lags(self) -> list[int]:
        """The lag of the decisions behind the symbols, where it is known."""
        return []

    def stream(self, like: Any = None, **options: Any) -> Any:
        fitted = self if like is None else self._fitted_to(*(like if isinstance(like, tuple) else (like,)))
        return self.stream_type(fitted, System.stream(fitted, like, **options).simulation)

    def as_symbols(self, values: Any, name: str) -> Array:
        """The constellation's points that `values` stand for, to a few digits."""
        given = as_samples(values, name, allow_empty=True)
        check_finite(given, name)
        symbols: Array = self.points[nearest_indices(given, self.points)]
        if len(strays := np.argwhere(np.abs(given - symbols) >= self.spacing / 20)):
            raise DataError(
                f"{name}{strays[0].tolist()} is {given[tuple(strays[0])]:.4g}, which is no symbol of {self._title}. "
                "Set the equalizer's modulation= and order=, whose symbols have unit mean power, "
                "or list the points as constellation=."
            )
        return symbols

    @property
    def _title(self) -> str:
        return "the constellation" if self.constellation else f"{self.order}-{self.modulation.upper()}"

    @property
    def _blur(self) -> float:
        """The squared error that decisions have when the output falls anywhere between the symbols."""
        return (2 if np.iscomplexobj(self.points) else 1) * self.spacing**2 / 12

    @property
    def _alphabet(self) -> dict[str, Any]:
        return {name: self.values[name] for name in ("modulation", "order", "constellation")}

    def _fitted_to(self, x: Any, d: Any = None) -> Self:
        """The same system, with the numbers of channels and streams that the data have."""
        if x is None:
            return self
        width, streams = (
            1 if values is None else int(np.prod(as_samples(values, name, allow_empty=True).shape[1:]))
            for values, name in ((x, "x"), (d, "d"))
        )
        if width > MOST_CHANNELS and width != self.samples_per_symbol:
            raise DataError(
                f"x has {width:,} channels, and at most {MOST_CHANNELS} are taken. Put time first, with x.T."
            )
        has_symbol_rows = width == self.samples_per_symbol and streams == 1
        found = {"channels": 1 if has_symbol_rows else width, "streams": streams}
        changes = {name: count for name, count in found.items() if count > 1 and self.values[name] is None}
        return self.replace(**changes) if changes else self

    def by_symbol(self, x: Any) -> Array:
        """x with a row for each whole symbol."""
        if x is None:
            raise DataError(f"{type(self).__name__} needs the received signal. Give it as x.")
        samples, rate, channels = as_samples(x, "x", allow_empty=True), self.samples_per_symbol, self.channels or 1
        width = int(np.prod(samples.shape[1:]))
        if width == rate * channels:
            return samples.reshape(len(samples), width)
        if width != channels:
            raise DataError(f"x has {width} channel(s), and the equalizer has {channels}. Give it channels={width}.")
        return samples[: len(samples) // rate * rate].reshape(-1, rate * channels)

    def _board(self, adaptor: Adaptor, criterion: Criterion, streams: int, **squelch: Any) -> tuple[Breadboard, str]:
        """A filter, with a slicer and a loop that are not yet wired; and the block whose output the synapse weights."""
        rate, channels = self.samples_per_symbol, self.channels or 1
        board = filter_board(self.span, adaptor, L2Criterion(), streams)
        is_complex = np.iscomplexobj(self.points) or None
        board.replace("input", Input(rate * channels, is_complex)).replace("desired", Input(streams, is_complex))
        board.add("slicer", Slicer(**self._alphabet)).add("decisions", Output()).connect("slicer", "decisions")
        if "desired" not in criterion.input_ports:
            board.remove("desired")
        board.replace("criterion", criterion).add("turn", CarrierLoop(**self._alphabet)).add("mixer", Product())
        board.add("lock", LockDetector(**self._alphabet, absolute=not self.is_blind)).add("locked", Output())
        board.connect("turn", "mixer.b").connect("slicer", "lock.decision", "locked")
        insert(board, "input", "squelch", Squelch(self.span, blur=self._blur, **squelch), "delay")
        for learner in ("turn", "lock", *["adaptor"] * bool(np.all(adaptor.number("enabled")))):
            board.connect("squelch.open", f"{learner}.enabled")
        if rate == 1:
            return board, "delay"
        newest_first = [
            ((rate - 1 - tap % rate) * channels + channel) * self.span + tap // rate
            for channel in range(channels)
            for tap in range(self.taps)
        ]
        return insert(board, "delay", "in_order", Select(newest_first), "synapse"), "in_order"

    def _follow_fades(self, board: Breadboard, output: str, target: str) -> Breadboard:
        """Have a `GainLoop` drive the block `correction`."""
        board.add("fade", GainLoop(float(np.mean(np.abs(self.points) ** 2)))).connect("squelch.clear", "fade.enabled")
        board.connect(output, "fade", "correction.b").connect(target, "fade.target")
        return board.connect("fade", "squelch.boost")


class Equalizer(Receiver):
    """Learns from known symbols, and then from its own decisions. `output` is the cleaned signal.

    In `run(x, d)`, x is what was received and d holds known symbols, which it finds in x. It follows the carrier and
    steps of gain, and holds still through gaps and clicks. output[n] and decisions[n] estimate symbol n - delay.
    It costs what its adaptor does.
    On a board, `decide` is 0 while `desired` holds a known symbol. Qureshi, "Adaptive equalization", 1985.

    taps: received samples that it weights on each channel, newest first.
    adaptor, criterion: by default RLS, which trains in about twice as many symbols as it has weights. It then also
        fits an offset and follows fades. A named adaptor has those left to it.
    modulation, order: "pam", "psk" or square "qam", and the number of symbols, which have unit mean power.
    constellation: in their place, a list of any points, at any scale.
    samples_per_symbol: above 1, it is fractionally spaced. On a board, `input` holds a symbol's samples, oldest first.
    channels, streams: the columns of x and of d; by default as many as they have. The streams share one carrier.
    feedback_taps: past decisions that it weights too, after the taps, for decision feedback.
    delay: in symbols, with the channel's own. By default half the taps' span; with feedback, three fifths of it.
    carrier: False holds the `CarrierLoop` still, so that the adaptor alone sets the phase.

    >>> sent = np.random.default_rng(0).choice([-1, 1], 500)
    >>> Equalizer(taps=11).run(np.convolve(sent, [0.6, 1, 0.3])[:500], sent[:100]).symbol_error_rate(sent, skip=100)
    0.0
    """

    stream_type = TrainingStream
    adaptor: Adaptor | None = option(default=None, kind=Adaptor)
    criterion: Criterion = supervised()
    feedback_taps: int = size(default=0, at_least=0, kw_only=True)
    delay: int | None = size(default=None, at_least=0, kw_only=True)
    carrier: bool = option(default=True, choices=(False, True), kw_only=True)

    @property
    def decision_delay(self) -> int:
        """`delay`, or what its default comes to."""
        if self.delay is not None:
            return self.delay
        return self._usual_delay

    @property
    def _usual_delay(self) -> int:
        """Feedback needs few taps behind the main one, but a clock that drifts needs some."""
        return 3 * self.span // 5 if self.feedback_taps else self.span // 2

    @property
    def expected_lags(self) -> list[int]:
        return [self.decision_delay]

    def run(self, x: Any = None, d: Any = None, **options: Any) -> Received:
        if x is None:
            return super().run(x, d, **options)
        if d is None or not np.size(d):
            raise DataError("Equalizer needs known symbols to train on. Give them as d, or use BlindEqualizer.")
        fitted = self._fitted_to(x, d)
        result = System.run(fitted, x, Sought(d), **options)
        result.known = fitted.known_rows(d)
        return result

    def training_starts(self, search: Search) -> list[int]:
        """Symbols that come within the delay's reach count as starting with x, so the decisions lag by just that."""
        starts = search.starts or [0]
        reach = (self._usual_delay + 1) // 2 if self.delay is None else self.delay
        early = starts[0] if starts[0] <= reach else max(self.decision_delay - self._usual_delay, 0)
        return [start - early for start in starts]

    def known_rows(self, d: Any) -> Array:
        """d with a row for each symbol."""
        known, streams = self.as_symbols([] if d is None else d, "d"), self.streams or 1
        if known.size != len(known) * streams:
            raise DataError(f"d has shape {known.shape}, and the equalizer has {streams} stream(s). Set streams=.")
        return known.reshape(len(known), streams)

    def signals(self, x: Any, d: Any) -> dict[str, Array]:
        received, known = self.by_symbol(x), self.known_rows(d.symbols if isinstance(d, Sought) else d)
        if len(known) > len(received):
            raise DataError(f"d has {len(known)} symbols, and x has only {len(received)}. Trim d.")
        search = Search(known).extend(received) if isinstance(d, Sought) else None
        starts, spoilt = (self.training_starts(search), search.spoilt) if search else ([0], 0)
        return muted({"input": received, **schedule(known, starts, len(received), waits=True)}, spoilt)

    def signals_to_recall(self, x: Any, d: Any) -> dict[str, Array]:
        """Known symbols that only may be in x are `Sought`."""
        if not isinstance(d, Sought):
            return self.signals(x, Sought(d) if d is not None and np.size(d) else None)
        received = self.by_symbol(x)
        if not (search := Search(d.symbols).extend(received)).starts:
            return self.signals(x, None)
        return {"input": received, **schedule(d.symbols, self.training_starts(search), len(received), waits=False)}

    def build(self) -> Breadboard:
        is_textbook = self.adaptor is not None
        board, window = self._board(
            self.adaptor or RLSAdaptor(0.999),
            self.criterion,
            self.streams or 1,
            lag=self.decision_delay,
            wary=not is_textbook,
        )
        board.connect("synapse", "squelch.equalized").connect("criterion.error", "squelch.miss")
        board.add("decide", Input(width=1, complex=False)).add("target", Switch())
        board.disconnect("criterion.desired").connect("synapse", "slicer", "target.a", "criterion.desired")
        board.connect("desired", "target.b").connect("decide", "target.control").connect("synapse", "lock")
        board.connect("desired", "squelch.desired").connect("decide", "squelch.decide")
        # Turning the whole window keeps the equalizer's delay out of the carrier's loop.
        board.disconnect(window, "synapse").connect(window, "mixer.a", "synapse")
        first = "[0]" if (self.streams or 1) > 1 else ""
        board.connect(f"synapse.output{first}", "turn").connect(f"target.output{first}", "turn.target")
        if not self.carrier:
            board.disconnect("turn.enabled")["turn.enabled"] = False
        if self.decision_delay:
            insert(board, "desired", "lag", Delay(self.decision_delay), "target.b")
            insert(board, "decide", "decide_lag", Delay(self.decision_delay), "target.control")
        board.connect("target", "lock.target").connect("decide_lag" if self.decision_delay else "decide", "lock.decide")
        if self.feedback_taps:
            insert(board, "mixer", "both", Stack(), "synapse")
            board.add("heard", Product()).add("previous", UnitDelay()).add("past", TapDelay(self.feedback_taps))
            board.connect("target", "heard.a", "previous", "past", "both.b").connect("squelch.present", "heard.b")
        return board if is_textbook else self._follow_levels(board, window, first)

    def _follow_levels(self, board: Breadboard, window: str, first: str) -> Breadboard:
        """Fit a bias, by centering all that the adaptor sees, and follow a fade faster than its memory could."""
        # With no limit, one symbol over and over would be a perfect fit to its own decisions.
        limit = abs(self.points.mean()) + MOST_BIAS * self.points.std()
        board.add("bias_memory", Switch()).connect("squelch.clear", "bias_memory.control")
        board.add("short", Constant(BIAS_MEMORY)).connect("short", "bias_memory.a")
        board.add("long", Constant(CLOSED_BIAS_MEMORY)).connect("long", "bias_memory.b")
        centered = [("target", "target_mean", "criterion.desired"), (window, "window_mean", "mixer.a")]
        for source, name, reader in centered + [("past", "past_mean", "both.b")] * bool(self.feedback_taps):
            insert(board, source, name, RunningMean(limit=limit if source == "target" else None), reader)
            board.connect("squelch.open", f"{name}.enabled").connect("target_mean.strays", f"{name}.skip")
            board.connect("bias_memory", f"{name}.memory")
            if source != window:
                board.connect("turn", f"{name}.turn")
        board.disconnect("adaptor.enabled").connect(f"target_mean.ready{first}", "adaptor.enabled")
        board.add("equalized", Sum()).connect("synapse", "equalized.a").connect("target_mean.offset", "equalized.b")
        for reader in ("output", "slicer", "lock", "squelch.equalized"):
            board.disconnect("synapse", reader).connect("equalized", reader)
        board.disconnect("turn.input").connect(f"equalized.output{first}", "turn")
        insert(board, "turn", "correction", Product(), "mixer.b")
        return self._follow_fades(board, f"equalized.output{first}", f"target.output{first}")


class BlindEqualizer(Receiver):
    """Opens a channel with no known symbols, by the constant-modulus algorithm. `output` is the cleaned signal.

    It brings x to zero mean and unit power, and starts from one tap in the middle. A `CarrierLoop` then locks the
    carrier, and `error` is decisions - output. The delay stays unknown, and so does any turn that maps the
    constellation onto itself; `symbol_error_rate` finds both. It costs three products a tap. Godard, "Self-recovering
    equalization and carrier tracking in two-dimensional data communication systems", 1980.

    taps: received samples that it weights on each channel, newest first.
    adaptor: by default NLMS. Where the symbols differ in magnitude, a gradient adaptor learns from the decisions
        while `EyeMonitor` finds the eye open.
    modulation, order: "pam", "psk" or square "qam", and the number of symbols; by default QPSK.
    samples_per_symbol: above 1, it is fractionally spaced. On a board, `input` holds a symbol's samples, oldest first.
    constellation: in place of modulation and order, a list of any points, at any scale.
    channels, streams: the columns of x, and the sources to separate, in any order. By default there is one for each.

    >>> sent = np.exp(0.25j * np.pi * np.random.default_rng(0).choice([1, 3, 5, 7], 2000))
    >>> BlindEqualizer(taps=11).run(np.convolve(sent, [1, 0.5j, 0.3])[:2000]).symbol_error_rate(sent, skip=1500)
    0.0
    """

    adaptor: Adaptor | None = option(default=None, kind=Adaptor)
    modulation: str = option(default="psk", choices=("pam", "psk", "qam"), kw_only=True)
    order: int = size(default=4, at_least=2, at_most=MOST_POINTS, kw_only=True)
    is_blind = True

    def check(self) -> None:
        super().check()
        if self.channels and (self.streams or 1) > self.channels:
            raise ParameterError(
                f"BlindEqualizer cannot separate {self.streams} streams from {self.channels} channel(s)."
            )

    def run(self, x: Any = None, d: Any = None, **options: Any) -> Received:
        return System.run(self._fitted_to(x), x, d, **options)

    def signals(self, x: Any, d: Any) -> dict[str, Array]:
        received = self.by_symbol(x)
        if len(received) and np.iscomplexobj(self.points) and not np.iscomplexobj(received):
            raise DataError(
                f"x is real, and {self._title} is complex. "
                'Give it complex baseband, or set modulation="pam" and its order=.'
            )
        return super().signals(received, d)

    def build(self) -> Breadboard:
        channels = self.channels or 1
        streams, scale = self.streams or channels, float(np.sqrt(np.mean(np.abs(self.points) ** 2)))
        unit: dict[str, Any] = self._alphabet | ({"constellation": self.points / scale} if self.constellation else {})
        adaptor = self.adaptor or NLMSAdaptor(0.02 if len(self.points) <= DENSE else 0.01)
        board, window = self._board(adaptor, ConstantModulusCriterion(**unit), streams, wary=True)
        insert(board, "squelch", "level", AutomaticGain(), "delay").connect("squelch.open", "level.listen")
        if abs(self.points.mean()) < self.spacing / 20:  # or the signal has a mean of its own
            board.disconnect("squelch", "level").connect("squelch.centered", "level")
        spikes = np.arange(channels * self.taps) == self.taps // 2 + self.taps * np.arange(streams)[:, np.newaxis]
        board.replace("synapse", LinearSynapse(weights=spikes if streams > 1 else spikes[0]))
        board.disconnect("output").disconnect("error").connect("synapse", "mixer.a").add("miss", Difference())
        if self.constellation:  # the filter works at unit power, which the blind criterion's step suits
            insert(board, "synapse", "scale", Gain(scale), "mixer.a")
        for reader in ("output", "slicer", "miss.b", "lock", "turn"):
            board.connect("mixer", reader)
        board.connect("slicer", "miss.a", "error").connect("slicer", "turn.target").connect("lock", "turn.locked")
        board.connect("synapse", "squelch.equalized").connect("miss", "squelch.miss")
        board.disconnect(window, "synapse").add("correction", Product()).connect(window, "correction.a", "synapse")
        first = "[0]" if streams > 1 else ""
        self._follow_fades(board, f"mixer.output{first}", f"slicer.output{first}")
        needs_error = "error" in adaptor.input_ports and not adaptor.declarations["error"].optional
        if needs_error or adaptor.needs_quadratic:
            return board
        blind = "criterion"
        if streams > 1:
            insert(board, "criterion", blind := "apart", Decorrelator(self.span), "adaptor")
            board.add("outputs", TapDelay(self.span)).connect("synapse", "outputs", "apart.window")
        return board if np.allclose(np.abs(self.points), scale) else self._hand_over(board, blind, scale)

    def _hand_over(self, board: Breadboard, blind: str, scale: float) -> Breadboard:
        """Learn from decisions while the eye is open. On several rings the blind cost keeps the weights shaking."""
        board.add("eye", EyeMonitor(OPEN_EYE * self._blur)).add("turn_back", BackSlope())
        board.connect("miss", "eye").connect("miss", "turn_back.feedback").connect("turn", "turn_back.slope")
        if self.constellation:
            insert(board, "miss", "scale_back", Gain(1 / scale), "turn_back.feedback")
        board.disconnect(blind, "adaptor").add("adaptor_mode", Switch()).connect("eye", "adaptor_mode.control")
        return board.connect("turn_back", "adaptor_mode.a", "adaptor").connect(blind, "adaptor_mode.b")

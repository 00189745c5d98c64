"""Adaptive filters with poles."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any, ClassVar, NamedTuple

import numpy as np

from adaflow.kit import (
    Adaptor,
    Array,
    Breadboard,
    Criterion,
    DataError,
    ParameterError,
    Problem,
    as_samples,
    check_finite,
    option,
    parameter,
    size,
)

from ..adaptors.kalman_step import LEVEL_PERIOD, KalmanStepAdaptor
from ..criteria.l2 import L2Criterion
from ..memories.covariance_whitener import CovarianceWhitener
from ..memories.delay import Delay, UnitDelay
from ..memories.guard import EstimateGuard
from ..memories.offsets import OffsetRemover
from ..memories.tap_delay import TapDelay
from ..operators.difference import Difference
from ..operators.gain import Gain
from ..operators.stack import Stack
from ..operators.sum import Sum
from ..sources.ports import Input
from ..synapses.recursive import MOST_POLES, RecursiveSynapse
from .batch_fit import Fit, OutputErrorRecord, Record, energy, simulate
from .boards import insert, supervised, whiten
from .excerpt import joins_in
from .experiment import active_samples, explains_most, preferring_no_offset
from .mending import Mended, without_flaws
from .model_check import ModelCheck, check_model, paired
from .plant_model import PlantModel, PlantResult, with_bias

GRADIENT_MEMORY = 1000  # samples; the gradient changes as the poles move
FORGETTING = 0.999
PIECE_LENGTH = 1024  # samples
LATEST, MOST_COMPARED = 512, 8192  # samples: that show the present plant, and that `choose_orders` fits
FIRST_RESPONSE = 64  # samples
MOST_REFINED_WEIGHTS = 64
MOST_CANDIDATES = 10_000


class TransferFunction(PlantResult):
    """An identified plant, as `IIRFilter` and `scipy.signal.lfilter` take it."""

    system: "AdaptiveIIR"

    @property
    def coefficients(self) -> Array:
        """The model, laid out as `weights` are."""
        return np.asarray(self.weights)

    @property
    def b(self) -> Array:
        """The numerator, after a zero for each sample of `delay`; a row for each channel where x has several."""
        rows = self.coefficients[: -self.system.poles].reshape(-1, self.system.zeros + 1)
        padded: Array = np.pad(rows, [(0, 0), (self.system.delay, 0)])
        return padded if len(padded) > 1 else padded[0]

    @property
    def a(self) -> Array:
        """The denominator, which starts with 1."""
        return denominator(self.coefficients, self.system.poles)

    def validate(self, x: Any, d: Any) -> ModelCheck:
        """Simulate a new record from x alone, starting in the state that suits d best."""
        x, d = paired(x, d, 2 * self.system.reach)
        return check_model(x, d, self.predict(x), self.a, self.system.reach)


class Regression(TransferFunction):
    """What `EquationErrorIIR` gives."""

    def predict(self, x: Any, d: Any = None, *, output: str | None = None) -> Array:
        """Simulate the plant from x alone, starting at the record's mean levels. Given d too, predict one step."""
        if d is not None or output is not None:
            return super().predict(x, d, output=output)
        x, b = as_samples(x, "x"), np.atleast_2d(self.b)
        check_finite(x, "x")
        if x.size != len(x) * len(b):
            raise DataError(f"x has shape {x.shape}, and the model has {len(b)} input(s). Give it a column for each.")
        constant = self.finished("synapse.bias") if self.system.has_bias else 0
        x_level, d_level = self._levels(constant, gains := b.sum(axis=1))
        constant = constant + np.sum(gains * x_level) - self.a.sum() * d_level
        simulated: Array = d_level + simulate(b, self.a, x - np.squeeze(x_level), constant)
        return simulated

    def _levels(self, constant: Any, gains: Array) -> tuple[Any, Any]:
        """Those of x and d at which a simulation starts."""
        x, d = self.setup.inputs.get("input"), self.setup.inputs.get("desired")
        if self.excerpt:
            x, d = self.excerpt.joined()[1:]
        if self.system.has_bias and (rest := self.refinement.rest) and self.a.sum():
            return rest.level, (constant + gains @ rest.level) / self.a.sum()
        if x is None or d is None or self.starts_at_zero or not self.system.has_bias:
            return 0, 0
        return x.mean(axis=0), np.nanmean(d)


class Orders(NamedTuple):
    """The chosen system, and the held-out fit in percent of each (zeros, poles, delay)."""

    system: "AdaptiveIIR"
    fits: dict[tuple[int, int, int], float]


def denominator(weights: Array, poles: int) -> Array:
    return np.concatenate([[1], -weights[-poles:]])


def _largest_pole(a: Array) -> float:
    return float(np.abs(np.roots(a)).max())


def _has_changed(record: Record, fit: Fit, adaptive: Fit, active: Array) -> bool:
    """Whether the plant has changed, and the adaptive pass has followed it better than a fit to the whole can."""
    times = np.flatnonzero(active * record.counts)
    late = times[3 * len(times) // 4 :]
    return len(late) > 8 * record.size and bool(2 * np.var(adaptive.residual[late]) < np.var(fit.residual[late]))


def _simulates_better(record: Record, fit: Fit, other: Fit) -> bool:
    """Idle samples count here too, since a level that x holds shows the plant's gain."""
    return fit.is_stable and (not other.is_stable or record.simulated(fit)[1].cost < record.simulated(other)[1].cost)


def _has_forgotten(record: Record, fit: Fit, adaptive: Fit, active: Array) -> bool:
    """Whether x has left most of the band, as a sweep does, while one model still suits the whole record."""
    times = np.flatnonzero(active * record.counts)
    if len(times) < 4 * LATEST or not active[-LATEST:].all() or not explains_most(record, fit):
        return False
    if not adaptive.is_stable:
        return True
    whole, recent = (record.simulated(each)[1].residual[times] for each in (fit, adaptive))
    has_changed = np.var(whole[-LATEST:]) > 2 * max(np.var(recent[-LATEST:]), np.var(whole) / 4)
    return 2 * energy(whole) < energy(recent) and not has_changed


class AdaptiveIIR(PlantModel[TransferFunction]):
    """The weights are b, without its leading zeros, and then -a[1:]."""

    record_type: ClassVar[type[Record]] = Record
    zeros: int = size(at_least=0)
    poles: int = size(at_most=MOST_POLES)
    adaptor: Adaptor | None = option(default=None, kind=Adaptor)
    criterion: Criterion | None = supervised(default=None)
    delay: int = size(default=0, at_least=0, kw_only=True)

    @property
    def reach(self) -> int:
        return max(self.delay + self.zeros, self.poles)

    @property
    def lags(self) -> range:
        """The poles make the response last, but it must begin within about this many samples."""
        return range(self.delay + self.zeros + self.poles + 1)

    def cure_for_lag(self, lag: int) -> str | None:
        return f"give it delay={lag}." if lag > 0 else None

    @classmethod
    def choose_orders(
        cls,
        x: Any,
        d: Any,
        zeros: Iterable[int] = range(3),
        poles: Iterable[int] = range(1, 5),
        delay: Iterable[int] = range(6),
        held_out: float = 0.3,
    ) -> Orders:
        """Sweep the orders and the delay: fit each to the start of the record, and simulate the `held_out` share.

        It chooses by the Bayesian information criterion, so that a weight must explain more than chance would.
        """
        values = [list(np.atleast_1d(np.array(given, dtype=object))) for given in (zeros, poles, delay)]
        if not 0 < held_out < 1 or not 0 < np.prod([len(given) for given in values]) <= MOST_CANDIDATES:
            raise ParameterError(f"choose_orders needs 0 < held_out < 1, and from 1 to {MOST_CANDIDATES:,} candidates.")
        systems = [cls(zeros, poles, delay=delay) for zeros, poles, delay in product(*values)]
        x, d = paired(x, d, int(4 * max(system.reach + 1 for system in systems) / min(held_out, 1 - held_out)))
        if d.ndim > 1:
            raise DataError(f"d has shape {d.shape}, and {cls.__name__} has one output. Give it one channel.")
        split = round((1 - held_out) * len(d))
        widest = EquationErrorIIR(max(each.delay + each.zeros for each in systems), max(values[1]))
        x, d = without_flaws(widest.record(x, d))
        x, d = x - x[:split].mean(axis=0), d - d[:split].mean()
        fitted, fits = slice(max(split - MOST_COMPARED, 0), split), {}
        for system in systems:
            fit = system.fit_to(system.record(x[fitted], d[fitted]))
            with np.errstate(all="ignore"):
                output = system.simulation_of(fit, x[split:])
            check = check_model(x[split:], d[split:], output, fit.a, system.reach)
            fits[system.zeros, system.poles, system.delay] = float(check)

        def criterion(system: AdaptiveIIR) -> float:
            left, count = max(100 - fits[system.zeros, system.poles, system.delay], 1e-6), len(d) - split
            return float(2 * count * np.log(left) + (system.zeros + system.poles) * np.log(count))

        return Orders(min(systems, key=criterion), fits)

    @property
    def piece_length(self) -> int:
        return max(PIECE_LENGTH, 2 * self.reach)

    def record(self, x: Array, d: Array) -> Record:
        lags, radius = range(self.delay, self.delay + self.zeros + 1), self.values.get("radius", 1.0)
        x = x.reshape(len(x), -1)
        return self.record_type(x, d, lags, self.poles, True, self.has_bias, np.ones(len(d)), radius)

    def problems_in(self, result: TransferFunction, x: Array | None, d: Array | None) -> Iterator[Problem]:
        if result.began_at_rest:
            pulse = np.eye(FIRST_RESPONSE, 1)
            with np.errstate(all="ignore"):
                responses = [simulate(row[np.newaxis], result.a, pulse) for row in np.atleast_2d(result.b)]
            yield from self.start_problems(result, np.array(responses))

    def _adaptive_fit(self, result: TransferFunction, record: Record) -> Fit:
        weights = result.final["synapse.weights"]
        return record.judged(denominator(weights, self.poles), weights[: -self.poles].reshape(-1, self.zeros + 1))

    def fit_to(self, record: Record) -> Fit:
        return record.fit()

    def simulation_of(self, fit: Fit, x: Array) -> Array:
        raise NotImplementedError

    def build(self) -> Breadboard:
        board = self._filter_board(self.zeros + 1, FORGETTING, channels=1)
        return insert(board, "input", "lag", Delay(self.delay), "delay") if self.delay else board


class EquationErrorIIR(AdaptiveIIR):
    """An ARX model: output(n) = sum of b[k] x(n-k) - sum over k >= 1 of a[k] d(n-k). The result has `b` and `a`.

    It feeds back d, so its cost has one minimum and it cannot blow up. But noise in d biases the poles, and they
    need not be stable. It costs what its adaptor does. Shynk, "Adaptive IIR filtering", 1989.

    zeros, poles: the orders of the numerator, from 0, and of the denominator, from 1 to 256.
    adaptor, criterion: by default `RLSAdaptor(0.999)`, which leaves out the samples that a click spoils.
    delay: the plant's dead time, in samples.
    bias, prewindowed, refine: as for `SystemIdentifier`. By default it allows for offsets, drift and idle time, and
        for a plant already in motion.

    >>> x = np.random.default_rng(0).standard_normal(300)
    >>> EquationErrorIIR(zeros=0, poles=1).run(x, np.convolve(x, 0.5 ** np.arange(40))[:300]).a.round(2)
    array([ 1. , -0.5])
    """

    result_type = Regression

    def values_from(
        self, result: TransferFunction, readings: list[Mended], level: Array, is_whole: bool
    ) -> dict[str, Any]:
        """A flawless record keeps the adaptive pass's model. The batch fit forgets as that does, but not while idle."""
        active = active_samples(whole := readings[0].record)
        if _has_forgotten(whole, readings[0].fit, self._adaptive_fit(result, whole), active):
            return with_bias([preferring_no_offset(whole, readings[0].fit)], level)
        may_stand = whole.in_motion and not result.began_at_rest and not whole.spacing
        if may_stand and active.all() and not readings[0].clicks:
            return {}
        counted = active * whole.weights
        weights = counted * FORGETTING ** ((counted.sum() - counted.cumsum()) / 2)
        record = replace(whole, weights=weights)
        fit, adaptive = record.fit(), self._adaptive_fit(result, record)
        if _has_changed(record, fit, adaptive, active) or (may_stand and _simulates_better(whole, adaptive, fit)):
            return {}
        return with_bias([preferring_no_offset(record, fit)], level)

    def simulation_of(self, fit: Fit, x: Array) -> Array:
        return simulate(fit.b, fit.a, x, fit.level, self.delay)

    def problems_in(self, result: TransferFunction, x: Array | None, d: Array | None) -> Iterator[Problem]:
        yield from super().problems_in(result, x, d)
        if (radius := _largest_pole(result.a)) >= 1:
            yield Problem(
                "unstable model",
                "synapse.weights",
                f"The model has a pole at radius {radius:.6g}, so simulating it would blow up. If the plant is stable, "
                "check the orders and the delay, or use OutputErrorIIR, which keeps its poles inside the unit circle.",
            )

    def build(self) -> Breadboard:
        board = insert(super().build(), "delay", "both", Stack(), "synapse")
        board.add("previous", UnitDelay()).add("past", TapDelay(self.poles))
        return board.connect("desired", "previous", "past", "both.b")


class OutputErrorIIR(AdaptiveIIR):
    """A true IIR model: output(n) = sum of b[k] x(n-k) - sum over k >= 1 of a[k] output(n-k).

    The result has `b` and `a`. Noise in d does not bias them, and the poles never leave `radius`; but the cost can
    have local minima, above all when the orders are too low. It costs what its adaptor and a `RecursiveSynapse` do.
    Ljung and Soderstrom, "Theory and Practice of Recursive Identification", 1983.

    zeros, poles: the orders of the numerator, from 0, and of the denominator, from 1 to 256. x has one channel.
    adaptor, criterion: by default Gauss-Newton steps from a `KalmanStepAdaptor`, with an `EstimateGuard` on the output.
        `RLSAdaptor(0.999)` gives the textbook's recursive Gauss-Newton method, and serves any other criterion.
    delay: the plant's dead time, in samples.
    bias, prewindowed: as for `SystemIdentifier`. By default it allows for offsets, and for a plant already in motion.
    radius: above 0 and at most 1.
    refine: whether a batch fit finishes the model, since one pass is too few for a lightly damped plant or a single
        step. By default it does, up to 64 weights, unless an adaptor or a criterion other than L2 is named.

    >>> x = np.random.default_rng(0).standard_normal(2000)
    >>> OutputErrorIIR(zeros=0, poles=1).run(x, np.convolve(x, 0.5 ** np.arange(40))[:2000]).a.round(2)
    array([ 1. , -0.5])
    """

    parameter_ports: ClassVar[dict[str, str]] = {"radius": "synapse.radius"}
    radius: float = parameter(default=1.0, above=0, at_most=1, kw_only=True)
    result_type, record_type = TransferFunction, OutputErrorRecord

    @property
    def default_criterion(self) -> Criterion:
        return L2Criterion()

    @property
    def decides_later(self) -> bool:
        return False

    @property
    def _is_default(self) -> bool:
        return self.adaptor is None and (self.criterion is None or self.criterion.quadratic)

    @property
    def refines(self) -> bool:
        if self.refine is not None:
            return self.refine
        return self._is_default and self.zeros + self.poles < MOST_REFINED_WEIGHTS

    def fit_to(self, record: Record) -> Fit:
        assert isinstance(record, OutputErrorRecord)
        if record.x.shape[1] > 1:
            raise DataError(f"x has shape {record.x.shape}, and OutputErrorIIR has one input. Give it one channel.")
        return record.with_proven_state(record.fit(), record.weights)

    def problems_in(self, result: TransferFunction, x: Array | None, d: Array | None) -> Iterator[Problem]:
        yield from super().problems_in(result, x, d)
        if self._is_held_by_radius(result):
            yield Problem(
                "at the radius",
                "synapse.radius",
                f"A pole is held at radius={self.radius:g}, and the plant is slower than that. Give it radius=1.",
            )

    def _is_held_by_radius(self, result: TransferFunction) -> bool:
        """Whether free poles would halve the cost."""
        if self.radius == 1 or result.diverged or not (excerpt := result.excerpt):
            return False
        if not result.refinement.values or _largest_pole(result.a) < self.radius * (1 - 1e-4):
            return False
        times, x, d = excerpt.joined()
        record = replace(self.record(x - x[0], d[:, 0]), joins=joins_in(times)).without(np.isnan(d[:, 0]))
        held = record.judged(result.a, np.atleast_2d(result.b)[:, self.delay :])
        return 2 * replace(record, radius=1.0).fit(held).cost < held.cost

    def operating_point(self, result: TransferFunction, x: Array) -> Array:
        return np.reshape(result.final["x_centered.offset"] if self.has_bias else 0, 1)

    def values_from(
        self, result: TransferFunction, readings: list[Mended], level: Array, is_whole: bool
    ) -> dict[str, Any]:
        ((record, fit, _),) = readings
        assert isinstance(record, OutputErrorRecord)
        adaptive, active = self._adaptive_fit(result, record), active_samples(record)
        fit = min(fit, record.fit(adaptive), key=lambda fit: fit.cost)
        if _has_changed(record, fit, adaptive, active):
            return {}
        fit = preferring_no_offset(record, record.with_proven_state(fit, active))
        offsets = {"x_centered.offset": level, "d_centered.offset": fit.level}
        return {"synapse.weights": np.concatenate([fit.b[0], -fit.a[1:]])} | offsets

    def simulation_of(self, fit: Fit, x: Array) -> Array:
        return simulate(fit.b, fit.a, x, delay=self.delay) + fit.level

    def build(self) -> Breadboard:
        board = super().build().remove("delay").replace("input", Input(width=1)).disconnect("output")
        board.replace("synapse", RecursiveSynapse(self.zeros, self.poles, radius=self.radius))
        source, target, judged = "lag" if self.delay else "input", "desired", "synapse"
        if self.has_bias:
            # A constant among the weights would pass through the poles, so the offsets are learned beside them.
            if self.delay:  # before the delay, whose first zeros would otherwise pass for a step
                insert(board, "input", "x_centered", OffsetRemover(), "lag")
            else:
                board.add(source := "x_centered", OffsetRemover()).connect("input", "x_centered")
            insert(board, "desired", "d_centered", OffsetRemover(), "criterion.desired")
            target = "d_centered"
        board.connect(source, "synapse")
        if self._is_default:
            self._learn_with_guard(board, source, target)
            board.add("estimate", Sum() if self.has_bias else Gain()).connect("synapse", "estimate")
            if self.has_bias:
                board.connect("d_centered.offset", "estimate.b")
            judged = "guard"
        if self.has_bias:
            board.add("with_level", Sum()).connect(judged, "with_level.a").connect("d_centered.offset", "with_level.b")
        return board.connect("with_level" if self.has_bias else judged, "output")

    @staticmethod
    def _learn_with_guard(board: Breadboard, source: str, target: str) -> None:
        """Take Gauss-Newton steps of a size that follows the noise. The poles may still ring while they are wrong."""
        board.disconnect("criterion", "adaptor").replace("adaptor", KalmanStepAdaptor()).add("miss", Difference())
        board.connect(target, "miss.a", "adaptor").connect("synapse", "miss.b").connect(target, "adaptor.desired")
        board.add("recent", TapDelay(LEVEL_PERIOD)).connect(source, "recent", "adaptor.excitation")
        whiten(board, CovarianceWhitener(GRADIENT_MEMORY), "synapse.gradient", window="synapse.gradient")
        insert(board, "synapse", "guard", EstimateGuard(), "criterion").connect(target, "guard.desired")

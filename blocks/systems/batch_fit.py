"""Fit a transfer function to a whole record, together with the state that the plant began in.

The model is A y = B x + a few free values at the first samples, which stand for any initial state. A baseline is
added to y. Steiglitz and McBride, "A technique for the identification of linear systems", 1965.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from adaflow.kit import Array

from .baseline import Baseline

PREFILTERINGS = 20
MOST_STEPS = 40
CLEAR_GAIN, CERTAIN_GAIN = 4.0, 100.0  # the factor by which a free state lowers the cost
LEAST_GAIN = 1e-5  # of the cost, below which a step ends the search
LONGEST_RESPONSE, NEGLIGIBLE_TAIL = 1024, 1e-4  # samples, and a share of the response's start
ONE = np.ones(1)


class Fit(NamedTuple):
    """`b` has a row for each input. `cost` is the weighted energy of `residual`, which `baseline` is no part of.

    level: the baseline that is to be expected after the record.
    """

    a: Array
    b: Array
    baseline: Array
    residual: Array
    cost: float
    level: complex

    @property
    def is_stable(self) -> bool:
        return bool(np.all(np.abs(np.roots(self.a)) < 1))


def energy(values: Array) -> float:
    return float(np.vdot(values, values).real)


def lagged(signal: Array, lags: range) -> Array:
    """A column for each channel and lag, with zeros before the record."""
    padded = np.pad(signal.reshape(len(signal), -1).T, [(0, 0), (lags.stop, 0)])
    rows = [channel[lags.stop - lag :][: len(signal)] for channel in padded for lag in lags]
    return np.array(rows).T if rows else padded.T[lags.stop :, :0]


def solve(columns: Array, target: Array, sizes: Array | None = None) -> Array:
    """Least squares, in which the columns' units do not decide what counts as rounding.

    sizes: the norms that the columns had, if something has been subtracted from them.
    """
    sizes = np.linalg.norm(columns, axis=0) if sizes is None else sizes
    sizes = np.where(sizes > 0, sizes, 1)
    triangle = np.asarray(np.linalg.qr(np.column_stack([columns / sizes, target]), mode="r"))
    left, values, right = np.linalg.svd(triangle[:, :-1], full_matrices=False)
    kept = values > 1e-12
    solution: Array = right[kept].conj().T @ (left[:, kept].conj().T @ triangle[:, -1] / values[kept]) / sizes
    return solution


def through_poles(a: Array, signals: Array) -> Array:
    if len(a) == 1:
        return signals
    from scipy.signal import lfilter

    filtered: Array = lfilter([1], a, signals, axis=0)
    return filtered


def simulate(b: Array, a: Array, x: Array, constant: complex = 0, delay: int = 0) -> Array:
    """The y of A y = B x + constant, from rest. `b` has a row for each channel of x."""
    columns = zip(np.pad(b, [(0, 0), (delay, 0)]), x.reshape(len(x), -1).T, strict=True)
    return through_poles(a, np.sum([np.convolve(column, row)[: len(x)] for row, column in columns], axis=0) + constant)


def starting_pulses(samples: int, count: int) -> Array:
    """Through the poles, these columns span the free responses."""
    return np.eye(samples, count)


@dataclass(frozen=True, eq=False)
class Record:
    """A record to be fitted by equation error: the residual is A d - B x - baseline. Without poles, that is an FIR fit.

    x: a column for each input. lags: those of x. in_motion: whether the state before the record is unknown.
    weights: the factor on each sample's residual, which is 0 where d is unknown.
    joins: the samples that do not follow the one before. spacing: that of the `Baseline`.
    persistence: the share of the baseline's last distance from its mean that outlasts the record.
    """

    x: Array
    d: Array
    lags: range
    poles: int
    in_motion: bool
    bias: bool
    weights: Array
    radius: float = 1.0
    joins: tuple[int, ...] = ()
    spacing: float | None = None
    persistence: float = 1.0

    @property
    def reach(self) -> int:
        return max(self.lags[-1], self.poles)

    @property
    def size(self) -> int:
        """How many weights the model has."""
        return len(self.x.T) * len(self.lags) + self.poles

    def fit(self, near: Fit | None = None) -> Fit:
        """near: a fit to nearly the same record, which saves a search."""
        if self.poles and self.bias and not self.in_motion:
            # Before the record, d was at its offset and not at zero. So only the later samples can give the poles.
            later = replace(self, in_motion=True).fit()
            if later.is_stable:
                fit = OutputErrorRecord(**self.fields).with_poles(later.a)
                return self._fit(fit.a, fit.b, fit.a.sum() * fit.baseline, self.residual_of(fit.residual, fit))
        solution = self._solve(self.slopes(near), self.d)
        return self.judged(np.concatenate([ONE, solution[: self.poles]]), self._numerators(solution[self.poles :]))

    def judged(self, a: Array, b: Array) -> Fit:
        """The fit of a given model, with the baseline and the state that suit it best."""
        return self._leveled(a, b, np.convolve(self.d, a)[: len(self.d)] - self._inputs @ b.ravel())

    def simulated(self, fit: Fit) -> tuple["Record", Fit]:
        """The same record and model under output error, if the model is stable."""
        if not self.poles or not fit.is_stable:
            return self, fit
        record = OutputErrorRecord(**self.fields)
        return record, record.judged(fit.a, fit.b)

    def slopes(self, fit: Fit | None) -> Array:
        """A column for each of a[1:] and b, with what it takes from the residual."""
        return np.column_stack([-lagged(self.d, range(1, self.poles + 1)), self._inputs])

    def left_by(self, columns: Array, target: Array) -> float:
        """The cost that a fit of `columns` and the baseline leaves."""
        return self._leveled(ONE, ONE, target - columns @ self._solve(columns, target)).cost

    def response(self, fit: Fit) -> Array:
        """What a pulse in each input takes from the residual."""
        return np.pad(fit.b, [(0, 0), (self.lags.start, 0)])

    def residual_of(self, d: Array, fit: Fit) -> Array:
        """What a signal in d adds to the residual."""
        return np.convolve(d, fit.a)[: len(d)]

    def offset_of(self, fit: Fit) -> complex:
        """That of d at the start."""
        return fit.baseline[0] / fit.a.sum()  # type: ignore[no-any-return]

    def without(self, samples: Array) -> Self:
        """The record in which d is unknown at these samples too."""
        if not samples.any() or samples.all():
            return replace(self, weights=self.weights * ~samples)
        d, times = self.d.copy(), np.arange(len(self.d))
        d[samples] = np.interp(times[samples], times[~samples], d[~samples])
        return replace(self, d=d, weights=self.weights * ~self._spoiled_by(samples))

    def _spoiled_by(self, samples: Array) -> Array:
        return np.convolve(samples, np.ones(self.poles + 1))[: len(samples)] > 0

    @cached_property
    def counts(self) -> Array:
        """`weights`, but 0 where the delay lines hold samples that were never measured."""
        weights = self.weights.copy()
        weights[self._unknown_state] = 0
        return weights

    @cached_property
    def baseline(self) -> Baseline:
        return Baseline(self.counts, self.spacing, self.joins)

    @property
    def fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @property
    def _unknown_state(self) -> Array:
        starts = np.array([0] * self.in_motion + list(self.joins), int)
        samples = np.add.outer(starts, np.arange(self.reach)).ravel()
        return np.asarray(samples[samples < len(self.d)])

    @cached_property
    def _inputs(self) -> Array:
        return lagged(self.x, self.lags)

    def _numerators(self, solution: Array) -> Array:
        return solution[: self.size - self.poles].reshape(-1, len(self.lags))

    def _solve(self, columns: Array, target: Array) -> Array:
        """Weighted least squares, with the baseline left free."""
        weights = self.counts[:, np.newaxis]
        sizes = np.linalg.norm(weights * columns, axis=0)
        if self.bias:
            columns, target = columns - self.baseline.of(columns), target - self.baseline.of(target)
        return solve(weights * columns, self.counts * target, sizes)

    def _leveled(self, a: Array, b: Array, left: Array) -> Fit:
        baseline = self.baseline.of(left) if self.bias else np.zeros(len(left))
        return self._fit(a, b, baseline, left - baseline)

    def _fit(self, a: Array, b: Array, baseline: Array, residual: Array) -> Fit:
        level = baseline[-1 - np.argmax(self.counts[::-1] > 0)]
        if self.persistence < 1:
            level += (1 - self.persistence) * (np.average(baseline, weights=self.counts**2) - level)
        return Fit(a, b, baseline, residual, energy(self.counts * residual), level)


class OutputErrorRecord(Record):
    """A record to be fitted by output error: the residual is d - y - baseline."""

    def fit(self, near: Fit | None = None) -> Fit:
        return self._best_minimum(None) if near is None else self._descend(self._prefiltered(near.a))

    def judged(self, a: Array, b: Array) -> Fit:
        left, free = self.d - through_poles(a, self._inputs @ b.ravel()), through_poles(a, self._pulses)
        return self._leveled(a, b, left - free @ self._solve(free, left))

    def simulated(self, fit: Fit) -> tuple[Record, Fit]:
        return self, fit

    def slopes(self, fit: Fit | None) -> Array:
        assert fit is not None
        past = -lagged(self.d - fit.residual - fit.baseline, range(1, self.poles + 1))
        return through_poles(fit.a, np.column_stack([past, self._driven]))

    def response(self, fit: Fit) -> Array:
        radius = np.clip(np.abs(np.roots(fit.a)).max(), 0.1, 0.999)
        tail = min(int(np.log(NEGLIGIBLE_TAIL) / np.log(radius)) + self.poles, LONGEST_RESPONSE)
        return through_poles(fit.a, np.pad(super().response(fit), [(0, 0), (0, tail)]).T).T

    def residual_of(self, d: Array, fit: Fit) -> Array:
        return d

    def offset_of(self, fit: Fit) -> complex:
        return fit.baseline[0]  # type: ignore[no-any-return]

    def with_poles(self, a: Array) -> Fit:
        """All else enters the output linearly."""
        columns = through_poles(a, self._driven)
        solution = self._solve(columns, self.d)
        return self._leveled(a, self._numerators(solution), self.d - columns @ solution)

    def with_proven_state(self, fit: Fit, active: Array) -> Fit:
        """A free state can also fit slow disturbances, with poles that the plant lacks. So it must prove itself."""
        if not self.in_motion or self.joins or not len(times := np.flatnonzero(active * self.weights)):
            return fit
        plain, late = replace(self, in_motion=False)._best_minimum(fit.a), times[len(times) // 2 :]
        left = self.d - fit.baseline - through_poles(fit.a, self._inputs @ fit.b.ravel())
        # Simulated from rest, a true model is right again once the state has died away.
        tolerated = self.d - self.baseline.of(self.d) if CLEAR_GAIN * fit.cost < plain.cost else plain.residual
        recovers = energy(left[late]) <= energy(tolerated[late])
        return fit if recovers or CERTAIN_GAIN * fit.cost < plain.cost else plain

    def _spoiled_by(self, samples: Array) -> Array:
        return samples

    @cached_property
    def counts(self) -> Array:
        return self.weights

    @cached_property
    def _pulses(self) -> Array:
        return 1.0 * np.equal.outer(np.arange(len(self.d)), self._unknown_state)

    @cached_property
    def _driven(self) -> Array:
        return np.column_stack([self._inputs, self._pulses])

    def _best_minimum(self, guess: Array | None) -> Fit:
        """The best of the minima that Gauss-Newton steps reach from several starting denominators."""
        starts = [self._prefiltered(ONE), *self._from_more_poles()]
        starts += [] if guess is None else [self._prefiltered(guess)]
        return min(map(self._descend, starts), key=lambda fit: fit.cost)

    def _next_poles(self, last: Fit | None) -> Array:
        """Those of an equation-error fit to the signals through the last poles. The last model fills in unknown d."""
        a, d = (ONE, self.d) if last is None else (last.a, self.d - last.baseline - (self.weights == 0) * last.residual)
        d, offset = through_poles(a, d), np.ones((len(d), int(self.bias and not self.in_motion)))
        driven = through_poles(a, np.column_stack([self._driven, offset]))
        solution = self._solve(np.column_stack([-lagged(d, range(1, self.poles + 1)), driven]), d)
        return np.concatenate([ONE, solution[: self.poles]])

    def _prefiltered(self, a: Array) -> Fit:
        """Steiglitz and McBride's iteration, which need not lower the cost at every step."""
        fits = [self.with_poles(self._stable(a))] if len(a) > 1 else []
        for _ in range(PREFILTERINGS):
            fits.append(self.with_poles(self._stable(self._next_poles(fits[-1] if fits else None))))
            if len(fits) > 1 and abs(fits[-1].cost - fits[-2].cost) <= 100 * LEAST_GAIN * fits[-1].cost:
                break
        return min(fits, key=lambda fit: fit.cost)

    def _from_more_poles(self) -> Iterator[Fit]:
        """Spare poles find resonances that noise hides. Those that explain the least are then dropped."""
        spare = 4
        larger = replace(self, lags=range(self.lags.start, self.lags.stop + spare), poles=self.poles + spare)
        if len(self.d) < 8 * larger.size:
            return
        roots, is_real = np.roots(larger._prefiltered(ONE).a), np.isrealobj(self.x) and np.isrealobj(self.d)
        modes = [[root, root.conjugate()] if is_real and root.imag else [root] for root in roots]
        modes = [mode for mode in modes if not (is_real and mode[0].imag < 0)]
        while sum(map(len, modes)) > self.poles:
            choices = [modes[:index] + modes[index + 1 :] for index in range(len(modes))]
            modes = min(choices, key=lambda kept: larger.with_poles(_polynomial(kept)).cost)
        a = _polynomial(modes)
        yield self._prefiltered(np.pad(a, (0, self.poles + 1 - len(a))))

    def _descend(self, fit: Fit) -> Fit:
        for _ in range(MOST_STEPS):
            step = np.concatenate([[0], self._solve(self.slopes(fit), fit.residual)])
            trials = (self.with_poles(self._stable(fit.a + step[: self.poles + 1] / 4**k)) for k in range(6))
            better = next((trial for trial in trials if trial.cost < fit.cost), fit)
            if better.cost >= (1 - LEAST_GAIN) * fit.cost:
                return better
            fit = better
        return fit

    def _stable(self, a: Array) -> Array:
        """A pole outside the unit circle is reflected, and any beyond the radius is drawn in."""
        roots = np.roots(a)
        sizes, limit = np.abs(roots), self.radius * (1 - 1e-5)
        if (sizes <= limit).all():
            return a
        beyond = sizes > limit
        roots[beyond] *= np.minimum(1 / sizes[beyond], limit) / sizes[beyond]
        return np.poly(roots)


def _polynomial(modes: list[list[complex]]) -> Array:
    return np.atleast_1d(np.poly([root for mode in modes for root in mode]))

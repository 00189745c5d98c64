from typing import Any

import numpy as np

from adaflow.kit import (
    In,
    Scalar,
    State,
    StateGroup,
    Vector,
    abs2,
    copy,
    dot,
    emit,
    fill,
    parameter,
    sign,
    size,
    update,
)

from ...memories.examples import Examples, cell_of, keep, take_out
from ...memories.power import reciprocal
from ...operators.expansions.gaussian import gaussians
from .base import KernelAlgorithm, in_use, learned
from .evidence import Trial, gather, improve
from .krls import absorb, project
from .outliers import BELIEVED, SETTLING, Targets, excess, review, support_for
from .schedule import Schedule, hasten, is_due

FAR = 100.0  # a squared distance in widths, at which a kernel is nothing
REACH = 1.5  # of the desired signal's peak: the largest output
SLIGHT = 0.01  # of that peak: an error that is never a click
THRESHOLD = 1e-2  # the default one, unless the noise is less
FINENESS = 4.0  # of the cells of examples
UNKNOWN = 0.25  # of the prior variance, where the examples say little about the output


class Former(StateGroup):
    """The centers before a refit, and the outputs there."""

    centers = State(("capacity", "n"), scratch=True)
    outputs = State("capacity", scratch=True)


class TrackingKRLS(KernelAlgorithm):
    """`KRLS` that chooses its widths, for any signal level and a changing plant. It is `KernelFilter`'s default.

    The kernel's width along each input is width * sqrt(n) * `spread` for n inputs, where `spread` has a value for each
    channel of the delay line. The kernels are added to `baseline`. `KernelFilter` wires a `Standardizer` to each.
    It keeps up to 1,024 examples from all over the input's range, and refits to them when either of those changes, so
    they should seldom change. The output stays within 1.5 times the desired signal's peak about the baseline. A sample
    whose error is far beyond the usual is left out as a click, until two more at nearby inputs bear it out.

    width: > 0; 1 is about the distance between two inputs taken at random. By default it chooses one for each input,
        and a regularization, by the likelihood of its examples. It does so ever more seldom, and after a rise in the
        error. `fitted_widths` has them, times `spread`.
    threshold: as for `KRLS`. By default it is 0.01, or down to 0.0001 for examples with less noise than that.
    drift: >= 0, the variance that each weight gains in a sample, over that of the noise. More tracks faster.
    capacity: as for `KRLS`.

    >>> x = np.random.default_rng(0).uniform(-3, 3, 300)
    >>> out = KernelFilter(1, TrackingKRLS(capacity=64)).run(5000 + 1000 * x, 100 + np.sin(3 * x))
    >>> print(abs(out.error[200:]).max() < 0.05)
    True
    """

    width: Any = parameter(default=None, above=0, log=True)
    threshold: Any = parameter(default=None, above=0, below=1, log=True)
    drift: Any = parameter(default=1e-4, at_least=0, log=True)
    capacity: int = size(default=500, kw_only=True)
    basis: Any = learned("capacity", "capacity", real=True)
    covariance: Any = learned("capacity", "capacity", real=True)
    chosen_widths: Any = learned("n", real=True)
    chosen_from: Any = learned(at_least=0)  # examples
    noise: Any = learned(at_least=0)  # its variance, over that of the kernels' sum
    fitted_widths: Any = learned("n", real=True)
    fitted_baseline: Any = learned()
    peak: Any = learned(at_least=0)
    spread = In("inputs", real=True)
    baseline = In(broadcast=True)
    _examples = Examples()
    _targets = Targets()
    _spread = State("inputs", real=True)  # at which the examples were sorted
    _schedule = Schedule()
    _trial = Trial()
    _former = Former()
    _gains = State("n", real=True, scratch=True)
    _point = State("n", scratch=True)
    _projection = State("capacity", real=True, scratch=True)
    _gain = State("capacity", real=True, scratch=True)

    @emit
    def _estimate(
        input: Vector, fitted_widths: Vector, centers: Vector, weights: Vector, count: Vector, _kernels: Vector
    ) -> Scalar:
        return predict(input, fitted_widths, centers, weights, count, _kernels)

    @emit
    def output(_estimate: Scalar, fitted_baseline: Vector, peak: Vector) -> Scalar:
        return fitted_baseline[0] + limited(_estimate, REACH * peak[0])

    @update(learns=True)
    def learn(
        input: Vector,
        desired: Scalar,
        error: Scalar,
        spread: Vector,
        baseline: Scalar,
        width: Scalar,
        threshold: Scalar,
        drift: Scalar,
        sample: int,
        chosen_widths: Vector,
        chosen_from: Vector,
        noise: Vector,
        fitted_widths: Vector,
        fitted_baseline: Vector,
        peak: Vector,
        centers: Vector,
        weights: Vector,
        count: Vector,
        basis: Vector,
        covariance: Vector,
        _estimate: Scalar,
        _examples: Examples,
        _targets: Targets,
        _spread: Vector,
        _schedule: Schedule,
        _trial: Trial,
        _former: Former,
        _gains: Vector,
        _point: Vector,
        _kernels: Vector,
        _projection: Vector,
        _gain: Vector,
    ) -> None:
        n, estimate, is_stale = len(input), _estimate, baseline != fitted_baseline[0]
        for j in range(n):
            _gains[j] = np.sqrt(reciprocal(n * spread[j * len(spread) // n] ** 2))
        if differ(_spread, spread):
            copy(_spread, spread)
            sort_again(_examples, _targets, input, _gains, _point)
            hasten(_schedule)
            chosen_from[0] = min(chosen_from[0], _examples.count) if sample > 0 else chosen_from[0]
        support, surprise = BELIEVED, excess(_targets, error, SLIGHT * peak[0])
        if surprise > 1:  # unless the model knows that it is unsure here
            novelty, doubt = project(in_use(count, weights), basis, covariance, _kernels, _projection, _gain)
            if surprise * surprise > doubt + novelty / (noise[0] if noise[0] > 0 else THRESHOLD):
                support = support_for(_examples, _targets, input, desired, error, _gains, -1)
        if support == BELIEVED and is_due(_schedule, abs2(error)):
            is_stale |= review(_examples, _targets, _gains, baseline)
            if width is None and 2 * _examples.count >= chosen_from[0]:
                is_stale |= choose(_trial, _examples, _targets, _gains, baseline, chosen_widths, chosen_from, noise)
        for j in range(n):
            is_stale |= fitted_widths[j] != width_of(j, width, chosen_widths, spread)
        least = threshold_for(threshold, noise[0])
        if is_stale:
            known = in_use(count, weights)
            for i in range(known):
                for j in range(n):
                    _former.centers[i, j] = centers[j, i]
                old = predict(_former.centers[i], fitted_widths, centers, weights, count, _kernels)
                _former.outputs[i] = fitted_baseline[0] + limited(old, REACH * peak[0])
            count[0], peak[0], fitted_baseline[0] = 0, 0, baseline
            for j in range(n):
                fitted_widths[j] = width_of(j, width, chosen_widths, spread)
            # The old output stands in for examples that are gone, unless it is out of reach and would crowd others out.
            for i in range(_examples.count + known):
                is_former = i >= _examples.count
                if not is_former and _targets.support[i] < BELIEVED:
                    continue
                point = _former.centers[i - _examples.count] if is_former else _examples.inputs[i]
                target = (_former.outputs[i - _examples.count] if is_former else _targets.values[i]) - baseline
                miss = target - predict(point, fitted_widths, centers, weights, count, _kernels)
                if is_former:
                    novelty, doubt = project(in_use(count, weights), basis, covariance, _kernels, _projection, _gain)
                    if novelty + noise[0] * (doubt - 1) < UNKNOWN:
                        continue
                    if 2 * known > len(weights) and is_far(point, input, _gains):
                        continue
                peak[0] = max(peak[0], abs(target))
                absorb(
                    point,
                    miss,
                    least,
                    noise[0],
                    centers,
                    weights,
                    count,
                    basis,
                    covariance,
                    _kernels,
                    _projection,
                    _gain,
                )
            estimate = predict(input, fitted_widths, centers, weights, count, _kernels)
        if support == BELIEVED:
            peak[0], miss = max(peak[0], abs(desired - baseline)), (desired - baseline) - estimate
            absorb(
                input, miss, least, noise[0], centers, weights, count, basis, covariance, _kernels, _projection, _gain
            )
        for i in range(in_use(count, weights)):
            covariance[i, i] += drift
        row = store(_examples, input, _gains, _point)
        _targets.values[row], _targets.support[row] = desired, support


def limited(value: Scalar, limit: Scalar) -> Scalar:
    return limit * sign(value) if abs(value) > limit else value


def differ(a: Vector, b: Vector) -> bool:
    found = False
    for k in range(len(a)):
        found |= a[k] != b[k]
    return found


def width_of(j: int, width: Scalar, chosen: Vector, spread: Vector) -> Scalar:
    unit = spread[j * len(spread) // len(chosen)]
    if width is not None:
        return width * unit
    return chosen[j] * unit if chosen[j] > 0 else unit


def threshold_for(threshold: Scalar, noise: Scalar) -> Scalar:
    """What the dictionary leaves out should be less than the noise."""
    if threshold is not None:
        return threshold
    return min(noise, THRESHOLD) if noise > 0 else THRESHOLD


def choose(
    trial: Trial,
    examples: Examples,
    targets: Targets,
    gains: Vector,
    baseline: Scalar,
    widths: Vector,
    chosen_from: Vector,
    noise: Vector,
) -> bool:
    """Look for better widths and noise, and tell whether they have changed."""
    n, rows = len(widths), gather(trial, examples, targets, gains, baseline)
    if rows < min(SETTLING, len(trial.targets)):
        return False
    for j in range(n):
        trial.best[j] = widths[j] if widths[j] > 0 else 1.0
    trial.best[n], chosen_from[0] = noise[0] if noise[0] > 0 else THRESHOLD, rows
    if not improve(trial, rows) and noise[0] > 0:
        return False
    copy(widths, trial.best[:n])
    noise[0] = trial.best[n]
    return True


def store(examples: Examples, point: Vector, gains: Vector, scaled: Vector) -> Any:
    for j in range(len(point)):
        scaled[j] = point[j] * gains[j]
    return keep(examples, point, cell_of(examples, scaled, FINENESS * np.sqrt(len(point))))


def sort_again(examples: Examples, targets: Targets, input: Vector, gains: Vector, scaled: Vector) -> None:
    """Put the examples in the cells of a new spread, and drop those that are now out of reach."""
    for old in range(take_out(examples)):
        if not is_far(examples.inputs[old], input, gains):
            row = store(examples, examples.inputs[old], gains, scaled)
            targets.values[row], targets.support[row] = targets.values[old], targets.support[old]


def is_far(a: Vector, b: Vector, gains: Vector) -> bool:
    squared = 0.0
    for j in range(len(a)):
        squared += abs2((a[j] - b[j]) * gains[j])
    return squared > FAR


def distances(centers: Vector, point: Vector, widths: Vector, out: Vector) -> None:
    """Squared, and in widths. Along an input that has no width yet, any difference is far."""
    fill(out, 0)
    for j in range(len(point)):
        weight, row, value = reciprocal(len(point) * widths[j] ** 2), centers[j], point[j]
        if weight > 0:
            for i in range(len(out)):
                out[i] += min(weight * abs2(row[i] - value), FAR)
        else:
            for i in range(len(out)):
                out[i] += FAR * (row[i] != value)


def predict(point: Vector, widths: Vector, centers: Vector, weights: Vector, count: Vector, kernels: Vector) -> Scalar:
    """The kernels' sum at a point. It fills `kernels`."""
    used = in_use(count, weights)
    distances(centers, point, widths, kernels[:used])
    gaussians(kernels, 1.0, used, kernels)
    return dot(weights[:used], kernels[:used])

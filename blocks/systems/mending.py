"""Fit a record that may hold clicks. Only a model can tell a click from a hammer blow, so it tries both readings."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from adaflow.kit import Array

from .batch_fit import Fit, Record
from .drift import allowing_for_drift

SHORT_SPAN, LONG_SPAN, SCALE_SPAN = 7, 65, 129  # samples: of two running medians, and of the scale about them
SPIKE_RATIO = 5.0  # of the local upper quartile, which is 5.75 deviations of Gaussian noise
COMMON_SHARE = 0.3  # of the distance that one sample in twenty reaches; the pulses of a binary signal are no spikes
MISFIT_SHARE = 0.3  # of the model's output nearby. A residual below it may be the model's own fault.
OUTSIZED_RATIO = 3.0  # of the median spike
TAIL_QUANTILES = 0.8, 0.95
HEAVY_GROWTH = 1.7  # from one of those to the other; it is 1.53 for Gaussian noise
TAIL_ODDS = 20.0  # a spike is beyond the tail of x if only one record in so many would reach it
HEARD_DEVIATIONS = 2.0
MOST_SUSPECTS = 256
ROUNDS = 4
TAIL_POWER = 9.0  # of the residual's usual power, beyond which its cost grows only as a logarithm


class Mended(NamedTuple):
    """clicks: how many samples of x and d were found to be clicks."""

    record: Record
    fit: Fit
    clicks: int = 0

    @property
    def is_flawed(self) -> bool:
        return bool(self.clicks or self.record.spacing)


def mended(record: Record) -> Mended:
    """The best of the fits that begin with and without the spikes of each signal."""
    smooth, excess = map(np.column_stack, zip(*map(_spikes, record.x.T), strict=True))
    in_d = (_spikes(record.d)[1] > 0) & (record.weights > 0)
    in_tail = (excess > 0) & (np.abs(record.x - smooth) < _tail_ends(record.x - smooth))
    starts = product(_sets_of_suspects(excess, in_tail), [in_d & False, in_d][: 1 + bool(in_d.any())])
    readings = [_settled(record, smooth, in_tail, *start) for start in starts]
    if len(readings) == 1:
        return readings[0]
    # Equation error would favor a model that whitens the noise, so the models are compared by simulating them.
    residuals = (_residual(record, *each.record.simulated(each.fit)) for each in readings)
    powers = [np.abs(residual[record.counts > 0]) ** 2 for residual in residuals]
    usual = TAIL_POWER * max(min(np.quantile(power, 0.75) for power in powers), _rounding(record))
    costs = [np.log1p(power / usual).sum() + reading.clicks for power, reading in zip(powers, readings, strict=True)]
    return readings[np.argmin(costs)]


def without_flaws(measured: Record) -> tuple[Array, Array]:
    """x and d as a model finds that they should have been, for fits that do not look for flaws themselves."""
    record, fit, _ = mended(measured)
    if record.spacing:
        record = replace(record, x=record.x - record.baseline.of(record.x))
    record, fit = record.simulated(record.judged(fit.a, fit.b))
    d = record.d - fit.residual * (record.weights == 0) - fit.baseline * bool(record.spacing)
    return record.x if record.x.shape[1] > 1 else record.x[:, 0], d


def _rounding(record: Record) -> float:
    """A power that counts as none, even in single precision."""
    return max(1e-12 * float(np.quantile(np.abs(record.d), 0.99)) ** 2, 1e-30 * np.abs(record.d).max() ** 2, 1e-300)


def _spikes(signal: Array) -> tuple[Array, Array]:
    """A running median of the signal, and its distance from that where it stands out from its neighbors, or else 0."""
    from scipy.ndimage import median_filter, percentile_filter

    def about_median(span: int) -> tuple[Array, Array, Array]:
        median = median_filter(signal.real, span, mode="mirror")
        if np.iscomplexobj(signal):
            median = median + 1j * median_filter(signal.imag, span, mode="mirror")
        distance = np.abs(signal - median)
        scale = percentile_filter(distance, 75, SCALE_SPAN, mode="mirror")
        return median, distance, np.maximum(scale, COMMON_SHARE * np.quantile(distance, 0.95))

    if len(signal) <= SCALE_SPAN // 2:
        signal = np.pad(signal, (0, SCALE_SPAN), "symmetric")[: 2 * SCALE_SPAN]
        return tuple(part[: len(signal) - SCALE_SPAN] for part in _spikes(signal))  # type: ignore[return-value]
    (near, step, roughness), (far, distance, swing) = map(about_median, (SHORT_SPAN, LONG_SPAN))
    is_burst = distance > SPIKE_RATIO * swing
    is_spike = step > np.maximum(2 * SPIKE_RATIO * roughness, swing)  # a smooth signal shows smaller ones
    return np.where(is_burst, far, near), np.where(is_burst, distance, step * is_spike)


def _sets_of_suspects(excess: Array, in_tail: Array) -> Iterator[Array]:
    """None of the spikes in x, the largest of them, and those that are outsized among a train of blows."""
    yield excess < 0
    if len(sizes := np.sort(excess[excess > 0])[-MOST_SUSPECTS:]):
        yield excess >= sizes[0]
        if (outsized := (excess > OUTSIZED_RATIO * np.median(sizes)) & ~in_tail).any():
            yield outsized


def _settled(measured: Record, smooth: Array, in_tail: Array, in_x: Array, in_d: Array) -> Mended:
    """Start without the suspects. Then let the model judge them, and all of d, until it finds the same clicks again.

    in_tail: the spikes that may be x's own, since its other samples have so heavy a tail.
    """
    suspects = in_x
    record, fit = allowing_for_drift(replace(measured, x=np.where(in_x, smooth, measured.x)).without(in_d))
    for turn in range(ROUNDS):
        x, unheard = record.x, in_x
        if suspects.any():
            x, unheard = _as_heard(measured.x, smooth, suspects, in_tail, record, fit)
            record = replace(record, x=x)
            fit = record.judged(fit.a, fit.b)
        clicks = _clicks(measured, *record.simulated(fit)) & (measured.counts > 0)
        is_same = np.array_equal(clicks, in_d) and np.array_equal(unheard, in_x)
        if is_same and (turn or not in_x.any()):
            break
        in_x, in_d = unheard, clicks
        record, fit = allowing_for_drift(replace(measured, x=x).without(in_d), fit)
    return Mended(record, fit, int(in_x.sum() + in_d.sum()))


def _residual(measured: Record, record: Record, fit: Fit) -> Array:
    """The fit's residual if d had not been mended."""
    return np.asarray(fit.residual + record.residual_of(measured.d - record.d, fit))


def _clicks(measured: Record, record: Record, fit: Fit) -> Array:
    """Where the residual spikes, by more than the model's own misfit could."""
    from scipy.ndimage import maximum_filter1d

    residual = _residual(measured, record, fit)
    excess = _spikes(residual)[1]
    if not excess.any():
        return excess > 0
    output = record.residual_of(record.d, fit) - fit.residual - fit.baseline
    nearby = maximum_filter1d(np.abs(output - np.median(output.real)), LONG_SPAN)
    sizes = np.minimum(excess, np.abs(residual))
    # A leap in x may saturate the plant, and then all of the model's output can be misfit.
    leaps = np.any([_own_leaps(x) for x in record.x.T], axis=0)
    misfit = nearby * np.where(maximum_filter1d(leaps, LONG_SPAN), 1, MISFIT_SHARE)
    return np.asarray((sizes > _rounding(record) ** 0.5) & (maximum_filter1d(sizes, SHORT_SPAN) > misfit))


def _own_leaps(x: Array) -> Array:
    """Where a mended x leaps. If its tail is light, a small leap is more likely a click that was missed."""
    steps = np.diff(x, prepend=x[0])
    lower, upper = np.quantile(np.abs(steps), TAIL_QUANTILES)
    return np.asarray(_spikes(steps)[1] > (0 if upper > HEAVY_GROWTH * lower else _tail_ends(steps)))


def _tail_ends(swings: Array) -> Array:
    """For each column, the size that its own samples may reach, if their tail falls as a power of the size."""
    lower, upper = np.quantile(np.abs(swings), TAIL_QUANTILES, axis=0)
    growth = np.minimum(upper / np.maximum(lower, 1e-200), 4)  # as the share falls to a quarter; 4 is Cauchy's
    return np.asarray(upper * growth ** (np.log((1 - TAIL_QUANTILES[1]) * len(swings) * TAIL_ODDS) / np.log(4)))


def _as_heard(
    measured: Array, smooth: Array, suspects: Array, in_tail: Array, record: Record, fit: Fit
) -> tuple[Array, Array]:
    """x as the plant heard it, going by the residual, and the suspects that it did not hear."""
    from scipy.sparse import csr_array

    (times, channels), responses = np.nonzero(suspects), record.response(fit)
    samples = np.add.outer(times, np.arange(responses.shape[1]))
    reached = np.minimum(samples, len(measured) - 1)
    values = responses[channels] * record.counts[reached] * (samples == reached)
    starts = np.arange(len(times) + 1) * responses.shape[1]
    effects = csr_array((values.ravel(), reached.ravel(), starts), shape=(len(times), len(measured)))
    left = record.counts * fit.residual + effects.T @ (record.x - smooth)[suspects]
    gram = (effects.conj() @ effects.T).toarray()
    # The prior is that a suspect differs from its neighbors as any sample does.
    spreads = np.mean(np.abs(np.where(suspects, 0, measured - smooth)) ** 2, axis=0)[channels]
    noise = max(np.quantile(np.abs(fit.residual) ** 2, 0.68), _rounding(record))
    prior = noise / np.maximum(spreads, 1e-200) + 1e-9 * gram.diagonal().real
    rises = np.linalg.solve(gram + np.diag(prior), effects.conj() @ left)
    unheard, x = suspects.copy(), measured.copy()
    spikes = (measured - smooth)[suspects]
    is_click = np.abs(rises) < np.abs(rises - spikes)
    # A plant that saturates hears a little of every large sample. Under clicks, x is of usual size and either sign.
    doubtful = is_click & in_tail[suspects]
    scores = (rises * np.sign(spikes).conj()).real[doubtful] / np.sqrt(spreads[doubtful])
    if scores.sum() > HEARD_DEVIATIONS * np.sqrt(len(scores)):
        is_click &= ~doubtful
    unheard[suspects] = is_click
    x[unheard] = smooth[unheard] + (rises if np.iscomplexobj(x) else rises.real)[unheard[suspects]]
    return x, unheard

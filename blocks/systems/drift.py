"""Fit a record whose sensors may drift. Drift in x or in d adds a slow signal to the residual, so it is a baseline."""

from dataclasses import replace

import numpy as np

from adaflow.kit import Array

from .baseline import Baseline
from .batch_fit import Fit, Record, energy

SHORTEST_SPACING, MOST_INTERVALS = 64, 64  # samples between knots, and in a record
SPACING_PER_TAP, SPACING_PER_TIME_SCALE = 4, 8  # a baseline must be too slow to stand in for the plant
KNOT_COST = 8.0  # how many times more a knot must explain than it would by chance
ROUNDING = 1e-20  # of the energy of d


def allowing_for_drift(record: Record, near: Fit | None = None) -> tuple[Record, Fit]:
    """The record with the simplest baseline that the data call for, and its fit."""
    record, length = replace(record, spacing=None), len(record.d)
    plain = record.fit(near)
    finest = max(SHORTEST_SPACING, length / MOST_INTERVALS, SPACING_PER_TAP * len(record.lags))
    if not record.bias or np.count_nonzero(record.counts) < max(2 * finest, 4 * record.size):
        return record, plain
    fine = replace(record, spacing=finest).fit(near)
    if (finest := max(finest, _shortest_spacing(fine.a))) > 2 * length:
        return record, plain
    slow, spacings = fine.residual + fine.baseline, finest * 2.0 ** np.arange(max(np.log2(length / finest), 0) + 1)
    baselines = [Baseline(record.counts, spacing, record.joins) for spacing in spacings]
    price = KNOT_COST * _chance_gain(record, slow, baselines[0], min(finest, length)) + ROUNDING * energy(record.d)
    costs = [energy(record.counts * (slow - each.of(slow))) + price * each.freedom for each in baselines]
    if min(costs) >= plain.cost + price + price * record.size:
        return record, plain
    drifting = replace(record, spacing=spacings[np.argmin(costs)])
    fit = drifting.fit(fine)
    is_better = fit.cost + price * drifting.baseline.freedom < plain.cost + price
    return (
        (drifting, fit) if is_better and 2 * spacings[np.argmin(costs)] > _shortest_spacing(fit.a) else (record, plain)
    )


def _shortest_spacing(a: Array) -> float:
    return SPACING_PER_TIME_SCALE / max(np.abs(1 - np.roots(a)).min(initial=2), 1e-12)


def _chance_gain(record: Record, slow: Array, baseline: Baseline, spacing: float) -> float:
    """What a knot explains in the octave above the baseline's, where the residual is noise and misfit.

    It is averaged with itself as the weight, since the misfit to a step or a blow lies in one place.
    """
    gains = (
        np.abs(record.counts * (Baseline(record.counts, spacing / 2, record.joins).of(slow) - baseline.of(slow))) ** 2
    )
    gains = np.add.reduceat(gains, np.arange(0, len(gains), int(spacing)))
    typical = float(gains @ (gains / gains.sum())) / 2 if gains.any() else 0.0
    return max(typical, energy(record.counts * np.diff(slow, prepend=slow[0])) / len(slow) / 8)

"""When the experiment in a record took place: whether it began from rest, and where the plant stood idle."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from adaflow.kit import Array

from ..adaptors.least_squares.start import QUIET_SHARE
from .batch_fit import Fit, Record, energy

BLOCK = 32  # samples
STILL_SHARE = 1e-2  # of the power of x in its loudest block
NOISE_RATIO = 2.5  # of the median power of d in the blocks where x is still
SHORTEST_IDLE = 256  # samples
LEVEL_COST = 16.0  # samples' worth of the residual, by which a less likely resting level must prove better
HEARD_SHARE = 0.1  # of the residual
OFFSET_RATIO = 2.0  # of the power of x's last level to that of its swing


class Rest(NamedTuple):
    """level: that of x before the record. is_in_doubt: whether another likely level fits as well."""

    level: Array
    is_in_doubt: bool = False


def ends_at_once(x: Array, reach: int) -> bool:
    """Whether x holds still once the delay lines are full, so that only a start from rest can tell of the plant."""
    later, swing = x[reach + 1 :], np.abs(x[: reach + 1] - x[0]).max()
    return bool(x.any() and np.all(np.abs(later - later[:1]) <= QUIET_SHARE**0.5 * swing))


def lost_rows(x: Array, d: Array) -> Array:
    """Where a logger wrote zeros for every signal, though each stays far from zero otherwise and x keeps moving."""
    rows = np.column_stack([x, d])
    is_zero = ~rows.any(axis=1)
    others = rows[~is_zero & ~np.isnan(rows).any(axis=1)]
    if not is_zero.any() or len(others) < BLOCK:
        return np.zeros(len(rows), bool)
    is_far = np.all(np.quantile(np.abs(others), 0.01, axis=0) > others.std(axis=0))
    return np.asarray(is_zero & is_far & (np.count_nonzero(np.diff(others[:, 0])) > BLOCK))


def resting_level(record: Record) -> Rest:
    """For a record from rest: the likeliest of zero and x's first and last levels, unless the data prefer another."""
    x, zero = record.x, 0 * record.x[0]
    first, last, swing = x[0], np.median(x.real, axis=0) + 1j * np.median(x.imag, axis=0), np.abs(x - x[0]).max()
    last = last if np.iscomplexobj(x) else last.real
    if not record.bias or not swing or np.abs(last).max() <= QUIET_SHARE**0.5 * swing:
        return Rest(zero)
    is_offset = energy(last) > OFFSET_RATIO * swing**2
    begins_level = np.abs(x[1] - first).max() <= QUIET_SHARE**0.5 * swing
    levels = [first, last] if begins_level else [last, first]
    levels = [*levels, zero] if is_offset else [zero, *levels]
    levels = [
        level
        for i, level in enumerate(levels)
        if all(np.abs(level - other).max() > QUIET_SHARE**0.5 * swing for other in levels[:i])
    ]
    costs = np.array([replace(record, x=x - level).fit().cost for level in levels])
    good = np.flatnonzero(costs <= costs.min() * (1 + LEVEL_COST / len(x)) + 1e-20 * energy(record.d))
    return Rest(levels[good[0]], is_offset and not begins_level and len(good) > 1)


def refutes(record: Record, fit: Fit, from_rest: Fit) -> bool:
    """Whether the later samples show a plant that the fit from rest has missed, since it took a click for a blow."""
    record, fit = record.simulated(fit)
    deaf = record.judged(fit.a, 0 * fit.b).cost
    missed = not from_rest.is_stable or record.judged(from_rest.a, from_rest.b).cost > (1 + HEARD_SHARE) * fit.cost
    return missed and fit.cost < (1 - HEARD_SHARE) * deaf - LEVEL_COST * record.size * deaf / len(record.d)


def is_bare_step(record: Record) -> bool:
    """Whether x only stepped at sample 0, and the model could take an offset in d for a direct path."""
    is_free = record.bias and record.lags.start == 0 and len(record.lags) > record.poles
    return is_free and not record.in_motion and bool(record.x.any() and np.all(record.x == record.x[0]))


def preferring_no_offset(record: Record, fit: Fit) -> Fit:
    """After a bare step, the fit that gives the same output by a direct path. Any other fit stays as it is."""
    if not is_bare_step(record):
        return fit
    step, offset = record.x[0], record.offset_of(fit)
    direct = np.outer(step.conj() * (offset / energy(step)), np.pad(fit.a, (0, len(record.lags) - len(fit.a))))
    return fit._replace(b=fit.b + direct, baseline=0 * fit.baseline)


def active_samples(record: Record) -> Array:
    """False where x is still and d is only noise, if that lasts."""
    length, everywhere = len(record.d), np.ones(len(record.d), bool)
    starts = np.arange(0, max(length - BLOCK // 2, 1), BLOCK)
    lengths = np.diff(starts, append=length)

    def powers(signal: Array) -> Array:
        swings = signal - np.repeat(np.add.reduceat(signal, starts) / lengths[:, np.newaxis], lengths, axis=0)
        return np.asarray(np.add.reduceat(np.abs(swings) ** 2, starts).sum(axis=1) / lengths)

    before = np.concatenate([record.x[:1] * record.in_motion, record.x[:-1]])  # a step may lie between two blocks
    moves = np.maximum(powers(record.x), powers(before))
    still, heard = moves <= STILL_SHARE * moves.max(), powers(record.d[:, np.newaxis])
    if still.all() or not still.any():
        return everywhere
    busy = np.repeat(~still | (heard > NOISE_RATIO * np.median(heard[still])), lengths)
    busy = np.convolve(busy, np.ones(record.reach + 1))[:length] > 0
    if length - busy.sum() < SHORTEST_IDLE:
        return everywhere
    # A faint x may still be an experiment, if d is as faint and follows it.
    idle = replace(Record(**record.fields), weights=record.weights * ~busy, in_motion=True)
    return everywhere if 2 * idle.fit().cost < replace(idle, x=0 * idle.x).fit().cost else busy


def explains_most(record: Record, fit: Fit) -> bool:
    """Whether the model, simulated, leaves less than a quarter of d's swing while the plant is active."""
    if not fit.is_stable:
        return False
    simulated = record.simulated(fit)[1]
    weights = record.counts * active_samples(record)
    return 4 * energy(weights * simulated.residual) < energy(weights * (record.d - simulated.baseline))

"""Fit a record whose sensors may drift. Drift in x or in d adds a slow signal to the residual, so it is a baseline."""

from dataclasses import replace

import numpy as np

from adaflow.kit import Array

from .baseline import Baseline
from .batch_fit import Fit, Record, energy, through_poles

SHORTEST_SPACING = 64  # samples between knots
SPACING_PER_TAP, SPACING_PER_TIME_SCALE = 4, 8  # a baseline must be too slow to stand in for the plant
KNOT_COST = 8.0  # how many times more a knot must explain than it would by chance
HIDDEN_SHARE = 0.2  # of the energy of the model's output
TAIL_TIMES = 16 * 3.0 ** np.arange(5)  # time constants, in samples
FORECASTS = 32  # the parts of a record, of which the earlier ones forecast the later
CLEAR_SKILL = 0.5  # of those forecasts. With less, a baseline counts only if it refutes the plain model.
BEND_POWERS = (2, 3)
STATE_RATIO = 4.0  # of the energy that a tail's first state may add to that of its response
MOST_JUMPS, JUMP_SPAN = 3, 16  # and the samples on each side that show one
JUMP_RATIO = 5.0  # of the upper quartile of such changes
HELD_SHARE = 0.02  # of the swing of x, below which its usual step lies
JUMP_PROOF = 16.0  # of the cost without x to that with it; a step in x is the experiment, and no jump
ROUNDING = 1e-20  # of the energy of d


def allowing_for_drift(record: Record, near: Fit | None = None) -> tuple[Record, Fit]:
    """The record with the simplest baseline that the data call for, and its fit."""
    record, fit = _with_smooth_baseline(record, near)
    for _ in range(MOST_JUMPS if record.bias else 0):
        if not (jumped := _with_jump(record, fit)):
            break
        record, fit = jumped
    return record, fit


def _with_jump(record: Record, fit: Fit) -> tuple[Record, Fit] | None:
    """The baseline may jump where a signal does, if that halves the cost and x still explains the rest."""
    length, known = len(record.d), np.flatnonzero(record.counts)
    if len(known) < max(4 * SHORTEST_SPACING, 8 * record.size) or fit.cost <= ROUNDING * energy(record.d):
        return None
    steps = np.abs(np.diff(record.x, axis=0)).sum(axis=1)
    if np.quantile(steps, 0.9) <= HELD_SHARE * np.abs(record.x - record.x.mean(axis=0)).mean():
        return None  # x holds its levels, so its steps are the experiment
    simulated = record.simulated(fit)[1]
    found = (_jump_in(signal[known]) for signal in (*record.x.T, record.d, simulated.residual + simulated.baseline))
    for time in dict.fromkeys(int(known[index]) for index in found if index):
        nearby = np.abs(np.arange(length) - time) <= JUMP_SPAN + record.reach  # the plant's response blurs the time
        if nearby[list(record.joins)].any():
            continue
        joins, weights = tuple(sorted([*record.joins, time])), record.weights * ~nearby
        jumping = replace(record, joins=joins, weights=weights, spacing=length, persistence=1.0)
        if 2 * (jumped := jumping.fit()).cost < fit.cost:
            simulating, simulated = jumping.simulated(jumped)
            if JUMP_PROOF * simulated.cost < simulating.judged(jumped.a, 0 * jumped.b).cost:
                return jumping, jumped
    return None


def _jump_in(signal: Array) -> int | None:
    """Where the signal's level changes most, if that stands out."""
    sums = np.convolve(signal, np.ones(JUMP_SPAN), "valid")
    changes = np.abs(sums[JUMP_SPAN:] - sums[:-JUMP_SPAN])
    return int(np.argmax(changes)) + JUMP_SPAN if changes.max() > JUMP_RATIO * np.quantile(changes, 0.75) else None


def _with_smooth_baseline(record: Record, near: Fit | None) -> tuple[Record, Fit]:
    record, length = replace(record, spacing=None, persistence=1.0), len(record.d)
    plain = record.fit(near)
    finest: float = max(SHORTEST_SPACING, SPACING_PER_TAP * len(record.lags))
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
    cost = fit.cost + price * (drifting.baseline.freedom - 1)
    skill = _forecast_skill((fit.residual + fit.baseline)[record.counts > 0])
    excess = drifting.judged(plain.a, plain.b).cost - fit.cost
    is_refuted, is_spoiled = excess > 2 * price, excess > fit.cost
    is_drift = (
        cost < plain.cost
        and 2 * spacings[np.argmin(costs)] > _shortest_spacing(fit.a)
        and (is_refuted or (skill > CLEAR_SKILL and _hides_little(drifting, fit)))
        and not _is_distortion(drifting, fit, cost, price)
        and (_is_unheard(drifting, fit) or not _is_slow_response(record, fit, cost, price, is_spoiled))
    )
    if not is_drift:
        return record, plain
    drifting = replace(drifting, persistence=float(np.clip(skill / CLEAR_SKILL, 0, 1)))
    return drifting, drifting.judged(fit.a, fit.b)


def _forecast_skill(slow: Array) -> float:
    """The share of the squared error that the latest level saves over the mean so far, in forecasting what follows.

    A drift stays where it has gone. Colored noise comes back, as does a response that the model lacks.
    """
    levels = np.array([part.mean() for part in np.array_split(slow, FORECASTS)])
    origins = range(FORECASTS // 4, FORECASTS)
    past, latest, coming = np.array(
        [(levels[:n].mean(), levels[n - 1], levels[n : 3 * n // 2].mean()) for n in origins]
    ).T
    return 1 - energy(coming - latest) / (energy(coming - past) or 1)


def _hides_little(drifting: Record, fit: Fit) -> bool:
    """A baseline that hides much of the experiment adds noise to the model."""
    record, simulated = drifting.simulated(fit)
    output = record.d - simulated.baseline - simulated.residual
    seen, whole = (energy(record.counts * (output - slow)) for slow in (record.baseline.of(output), output.mean()))
    return seen > (1 - HIDDEN_SHARE) * whole


def _is_slow_response(record: Record, fit: Fit, cost: float, price: float, is_spoiled: bool) -> bool:
    """Whether a tail of the plant's response, which the model lacks, explains the baseline for less than `cost`.

    Unless the plain model `is_spoiled`, it is enough that the tail explains most of what a smooth trend leaves.
    """
    poles = 1 - 1 / TAIL_TIMES[len(record.d) > TAIL_TIMES]
    swings = record.x - record.x[: int(TAIL_TIMES[0])].mean(axis=0)
    tails = np.column_stack([through_poles(np.array([1, -pole]), (1 - pole) * swings) for pole in poles])
    slopes, slow = record.slopes(fit), fit.residual + fit.baseline
    states = poles ** np.arange(len(record.d))[:, np.newaxis]  # alone, these are a sensor that warms up
    by_both, by_tails, by_states = (
        record.left_by(np.column_stack([*parts, slopes]), slow) for parts in ([tails, states], [tails], [states])
    )
    if not is_spoiled and 2 * by_both < by_states:
        return True
    return by_both + price * tails.shape[1] <= min(cost, by_states) and by_tails <= STATE_RATIO * by_states


def _is_distortion(drifting: Record, fit: Fit, cost: float, price: float) -> bool:
    """Whether a plant that is not quite linear explains the baseline for less than `cost`, as when x holds levels."""
    record, simulated = drifting.simulated(fit)
    output = record.d - simulated.baseline - simulated.residual
    swings = output - output.mean()
    swings = swings / (np.abs(swings).max() or 1)
    bends = [drifting.residual_of(swings**power, fit) for power in BEND_POWERS]
    columns, slow = np.column_stack([*bends, drifting.slopes(fit)]), fit.residual + fit.baseline
    return replace(drifting, spacing=None).left_by(columns, slow) + price * len(bends) <= cost


def _is_unheard(drifting: Record, fit: Fit) -> bool:
    """Whether d lacks the slow part that the model makes of x. A tail could take that back, but x drifts."""
    record, fit = drifting.simulated(fit)
    slow = record.baseline.of(np.column_stack([record.d, record.d - fit.baseline - fit.residual]))
    measured, modeled = np.var(slow[record.counts > 0], axis=0)
    return bool(4 * measured < modeled)


def _shortest_spacing(a: Array) -> float:
    return SPACING_PER_TIME_SCALE / max(np.abs(1 - np.roots(a)).min(initial=2), 1e-12)


def _chance_gain(record: Record, slow: Array, baseline: Baseline, spacing: float) -> float:
    """What a knot explains in the octave above the baseline's, where the residual is noise and misfit.

    It is averaged with itself as the weight, since the misfit to a step or a blow lies in one place.
    """
    finer, counts = Baseline(record.counts, spacing / 2, record.joins), record.counts
    gains = np.abs(counts * (finer.of(slow) - baseline.of(slow))) ** 2
    gains = np.add.reduceat(gains, np.arange(0, len(gains), int(spacing)))
    typical = float(gains @ (gains / gains.sum())) / 2 if gains.any() else 0.0
    # A few knots may gain little by luck, so the residual's power sets a floor.
    return max(typical, energy(counts * (slow - finer.of(slow))) / energy(counts) / 4)

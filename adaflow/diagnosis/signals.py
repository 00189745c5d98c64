"""Problems that show in a filter's signals. Each check reads a bounded part of them, however long the run was."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from adaflow.describe.data import Array
from adaflow.diagnosis.excerpt import click_limits, excerpt, power
from adaflow.diagnosis.fixed_filters import NEGLIGIBLE_SHARE, Fits, removable_share, wiener_fits
from adaflow.diagnosis.lags import lag_out_of_reach
from adaflow.diagnosis.problem import Problem

MOST_JUDGED = 4096  # samples of the error, spread over the second half of the run
FEWEST_JUDGED = 32  # fewer would show problems by chance
LOUDER_RATIO = 10 ** (1 / 10)  # 1 dB
GOOD_RATIO = 10 ** (-6 / 10)  # a filter that lowers the power by 6 dB has found its signal
CLEAR_SHARE = 0.5
OFFSET_RATIO = 0.5  # of a mean to the standard deviation
LARGE_OFFSET_RATIO = 10.0  # of a mean's power to the variance
FINE_RATIO = 10 ** (-20 / 10)  # of the error's power to that variance
FAR_BETTER_RATIO = 10 ** (-10 / 10)  # what a cure must promise a filter that has found its signal
BETTER_RATIO = 0.5  # of the error's power; a cure must promise 3 dB


class Signals(NamedTuple):
    """What one filter was given and what it left.

    address: the block that learns.
    error, desired: the same samples from the run's second half.
    lags: the delays of x that the filter can weight, or None where that is not known.
    data: gives x and d as whole signals, and whether x is made from d, as in prediction. It is called only if the
        error has fallen little.
    may_learn: gives False where a setting holds the weights on purpose.
    sees_offsets: gives whether it is a plain FIR filter, with no bias and nothing before it.
    cure_for_lag: gives the filter's own advice on a delay outside `lags`, if it has any.
    """

    address: str
    error: Array
    desired: Array
    lags: range | None
    data: Callable[[], tuple[Array, Array, bool]]
    may_learn: Callable[[], bool]
    has_step_size: bool
    sees_offsets: Callable[[], bool]
    cure_for_lag: Callable[[int], str | None] = lambda lag: None


def judged_samples(samples: int) -> slice:
    """Evenly spaced samples of a run's second half. An odd step is less likely to follow a periodic signal."""
    return slice(samples // 2, samples, (samples // 2 // MOST_JUDGED) | 1)


def problems_in(signals: Signals) -> Iterator[Problem]:
    if (powers := _powers_to_judge(signals.error, signals.desired)) is None:
        yield from _held_back_by_offset(signals)
        return
    before, after, is_louder = powers
    cause = _cause(signals, after / before, is_louder)
    if is_louder:
        cure = "" if cause else " Make it adapt more slowly, and check that it has the right input."
        yield Problem(
            "louder",
            signals.address,
            f"{signals.address} does harm: in the second half of the run, the error is "
            f"{10 * np.log10(after / before):.1f} dB louder than the desired signal.{cure}",
        )
    if cause:
        yield cause


def _held_back_by_offset(signals: Signals) -> Iterator[Problem]:
    """A large offset, as in a converter's counts, may let a filter remove some of d with the wrong weights."""
    error, desired = signals.error, signals.desired
    if signals.lags is None or len(error) < FEWEST_JUDGED or error.shape != desired.shape:
        return
    offset = power(desired.sum(axis=0) / len(desired))
    swing = power(desired) - offset
    if not (offset > LARGE_OFFSET_RATIO * swing > 0 and power(error) > FINE_RATIO * swing and signals.sees_offsets()):
        return
    fits = wiener_fits(*excerpt(*signals.data()[:2]), signals.lags)
    if fits and fits.left * swing < FAR_BETTER_RATIO * power(error - error.mean(axis=0)) and signals.may_learn():
        yield _defeated_by_offset(signals.address, 1 - fits.left)


def _cause(signals: Signals, left: float, is_louder: bool) -> Problem | None:
    """Why the filter has left this share of the desired signal, if it could have done clearly better."""
    if (lags := signals.lags) is None:
        return None
    whole_x, whole_d, is_prediction = signals.data()
    x, d = excerpt(whole_x, whole_d)
    fits = wiener_fits(x, d, lags)
    has_offset = signals.sees_offsets() and _has_offset(whole_x, whole_d)
    # More taps would also make up for an offset that jumps, but they are not its cure.
    if not is_prediction and (problem := _unreached(signals, lags, x, d, left, None if has_offset else fits)):
        return problem
    if signals.error.shape != signals.desired.shape or not signals.may_learn() or _ends_well(signals):
        return None
    if has_offset:
        share = 1 - min(fits.left, fits.left_by_longer) if fits else removable_share(x, d, lags)
        if share > NEGLIGIBLE_SHARE and 1 - share < BETTER_RATIO * left:
            return _defeated_by_offset(signals.address, share)
    if is_louder or 1 - left >= NEGLIGIBLE_SHARE:
        return None
    return _little_learned(signals, left, removable_share(x, d, lags))


def _unreached(signals: Signals, lags: range, x: Array, d: Array, left: float, fits: Fits | None) -> Problem | None:
    """The problem of a path from x to d that lies outside the lags, or goes on beyond them."""
    lag = lag_out_of_reach(x, d, lags)
    has_own_cure = signals.cure_for_lag(lags.stop) is not None  # as with poles, which reach beyond the lags
    if fits and not has_own_cure and fits.left_by_longer < BETTER_RATIO * min(left, fits.left):
        is_one_delay = lag is not None and not lags.start <= lag < lags.start + fits.taps - 1
        if not is_one_delay:
            return _too_few_taps(signals.address, fits)
    if lag is None or (lag < 0 and 1 - left > NEGLIGIBLE_SHARE and _is_own_future(x, d, -lag)):
        return None
    return _out_of_reach(signals.address, lag, lags, signals.cure_for_lag(lag))


def _powers_to_judge(error: Array, desired: Array) -> tuple[float, float, bool] | None:
    """The powers before and after filtering, and whether it did harm. None for a filter that has clearly done well."""
    if len(error) < FEWEST_JUDGED:
        return None
    before, after = power(desired), power(error)
    if np.isnan(before + after):  # the desired signal has gaps
        known = ~np.isnan(np.column_stack([error, desired])).any(axis=1)
        return _powers_to_judge(error[known], desired[known]) if not known.all() else None
    offset = desired.sum(axis=0) / len(desired)
    if not before or after < GOOD_RATIO * (before - power(offset)):
        return None
    if not (is_usual := _is_usual(desired)).all():  # no filter removes a click in d, so it would hide all else
        error, desired = error[is_usual], desired[is_usual]
        before, after, offset = power(desired), power(error), desired.mean(axis=0)
    if error.ndim > 1 and error.shape == desired.shape and (sizes := np.abs(desired - desired[0]).max(axis=0)).all():
        error, desired, offset = error / sizes, desired / sizes, offset / sizes  # so that the channels count alike
        before, after = power(desired), power(error)
    # An offset would hide all else, whether the filter keeps it, as a canceller does, or removes nothing but that.
    swing = power(desired - offset)
    if error.shape == desired.shape and power(error.mean(axis=0) - offset) < NEGLIGIBLE_SHARE * power(offset):
        before, after = swing, power(error - offset)
    if after > LOUDER_RATIO * before > 0:
        return before, after, True
    before = swing if after < GOOD_RATIO * before else before
    return (before, after, False) if after >= GOOD_RATIO * before > 0 else None


def _is_usual(signal: Array) -> Array:
    """Whether each sample is free of clicks. In a signal that is nearly always at rest, none counts as one."""
    sizes = np.abs(signal - np.median(signal, axis=0)).reshape(len(signal), -1).T
    limits = click_limits(sizes)
    return np.asarray(((sizes <= limits) | (limits == 0)).all(axis=0))


def _ends_well(signals: Signals) -> bool:
    """Whether the error is quiet at the end, as it is when a filter has recovered from a change."""
    error, desired = (rows[-len(rows) // 4 :] for rows in (signals.error, signals.desired))
    return power(error) < GOOD_RATIO * power(desired - desired.mean(axis=0))


def _has_offset(*signals: Array) -> bool:
    """Whether a channel's mean is about as large as its swing, or larger."""
    rows = (signal[judged_samples(len(signal))] for signal in signals)
    rows = (row[~np.isnan(row.reshape(len(row), -1)).any(axis=1)] for row in rows)
    return any(len(row) and np.any(np.abs(row.mean(axis=0)) > OFFSET_RATIO * row.std(axis=0)) for row in rows)


def _is_own_future(x: Array, d: Array, lead: int) -> bool:
    """Whether d is a later sample of x, as it is for a predictor."""
    return x.shape == d.shape and abs(np.corrcoef(x[0, lead:], d[0, :-lead])[0, 1]) > 1 - 1e-9


def _too_few_taps(address: str, fits: Fits) -> Problem:
    return Problem(
        "beyond the taps",
        address,
        f"The path from the input to the desired signal is longer than the taps of {address}. With {fits.taps} taps, "
        f"a fixed filter would leave {-10 * np.log10(fits.left_by_longer / fits.left):.0f} dB less. Give it that many.",
    )


def _defeated_by_offset(address: str, share: float) -> Problem:
    return Problem(
        "offset",
        address,
        f"The signals have an offset, and {address} has no bias to allow for it. Without the offset, a fixed filter "
        f"would remove at least {int(100 * share)}% of the desired signal. "
        "Subtract each signal's mean, or use NoiseCanceller or SystemIdentifier.",
    )


def _little_learned(signals: Signals, left: float, share: float) -> Problem | None:
    """The problem of a filter that removes next to nothing of the `share` that a fixed one could."""
    error, output = np.nan_to_num(signals.error), np.nan_to_num(signals.desired - signals.error)
    # Where little can be removed, a filter's own noise may cancel its gain, though it has learned.
    is_moving = share < CLEAR_SHARE and left * power(output) > share * power(error) / 4
    if not share or 1 - left >= NEGLIGIBLE_SHARE * share or is_moving:
        return None
    if signals.has_step_size:
        cure = "Raise the step size, or run for longer."
    else:
        cure = "Look for a click or a burst in the input, which least squares is slow to forget, and cut it out."
    return Problem(
        "nothing learned",
        signals.address,
        f"{signals.address} has learned almost nothing: the error is about as loud as the desired signal, though a "
        f"fixed filter would remove at least {100 * share:.0f}% of it. {cure}",
    )


def _out_of_reach(address: str, lag: int, lags: range, cure: str | None) -> Problem:
    if lag < lags.start:
        cure = cure or f"delay the desired signal by at least {-lag} samples, as NoiseCanceller does with delay={-lag}."
        return Problem(
            "desired leads",
            address,
            f"The desired signal leads the input by {-lag} samples, and {address} cannot see the future. "
            f"If the two were swapped, swap them back. Otherwise, {cure}",
        )
    cure = cure or f"give it more than {lag - lags.start} taps, or delay the input."
    return Problem(
        "beyond the taps",
        address,
        f"The desired signal follows the input by {lag} samples, which is beyond the taps of {address}: they reach "
        f"back {lags[-1]} samples. {cure[0].upper()}{cure[1:]}",
    )

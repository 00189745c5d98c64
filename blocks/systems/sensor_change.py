"""Find a sensor of an array whose gain changed during a record, if that changed what the beam gives."""

from typing import NamedTuple

import numpy as np

from adaflow.kit import Array

PIECES, SHORTEST_PIECE, PIECE_PER_SENSOR, LONGEST_PIECE = 16, 256, 32, 2048
LEAST_DIVERGENCE = 2.0  # between two covariances. Chance gives under sensors / PIECE_PER_SENSOR.
UNEXPLAINED_SHARE = 0.1  # of that divergence, which the one gain may leave
HARM_SHARE = 0.4  # of the output's size
LEAST_RATIO = 1.1  # between its sizes
RIDGE = 1e-10  # of the mean power


class SensorChange(NamedTuple):
    column: int
    first: int  # it changed between these two samples
    last: int
    factor: complex  # that undoes it


def harmful_change(x: Array, output: Array) -> SensorChange | None:
    """The first lasting change that one sensor's gain explains, and that harmed the output."""
    samples, sensors = x.shape
    step = max(samples // PIECES, SHORTEST_PIECE, PIECE_PER_SENSOR * sensors)
    # With two sensors, a jammer that moves looks the same.
    if sensors < 3 or samples < 5 * step or not np.isfinite(peak := np.abs(x).max()) or peak == 0:
        return None
    length = min(step, max(LONGEST_PIECE, PIECE_PER_SENSOR * sensors))
    pieces = [slice(end - length, end) for end in range(step, samples + 1, step)]
    covariances = [covariance(x[piece] / peak) for piece in pieces]
    for k in range(len(pieces) - 4):
        # The next piece may hold the change, and the beam has two more in which to recover.
        before, after, later = covariances[k], covariances[k + 2], covariances[k + 4]
        column, factor = best_mend(before, later)
        gains = np.where(np.arange(sensors) == column, factor, 1)
        if not all(explains(gains, before, each) for each in (after, later)):
            continue
        early, late = pieces[k], pieces[k + 4]
        if is_harmed(x[early] / peak, output[early] / peak, x[late] / peak * gains, output[late] / peak):
            return SensorChange(column, pieces[k].start, pieces[k + 2].stop, factor)
    return None


def is_harmed(early: Array, early_output: Array, mended: Array, output: Array) -> bool:
    """Whether the output is far from what the early weights give for the mended columns, and has changed in size."""
    expected = mended @ np.linalg.lstsq(early, early_output)[0]
    # With three sensors, a jammer's move can pass for a gain. A sound beam then keeps its level.
    low, high = sorted([np.linalg.norm(early_output), np.linalg.norm(output)])
    return bool(np.linalg.norm(output - expected) > HARM_SHARE * np.linalg.norm(expected) and high > LEAST_RATIO * low)


def covariance(x: Array) -> Array:
    sums = x.conj().T.astype(np.result_type(x, float)) @ x
    loaded: Array = sums + (RIDGE * sums.diagonal().real.mean() + np.finfo(np.float32).tiny) * np.eye(len(sums))
    return loaded


def divergence(before: Array, after: Array) -> float:
    """Kullback and Leibler's, between Gaussian signals with these covariances."""
    ratio = np.linalg.solve(before, after)
    return float(np.trace(ratio).real - np.linalg.slogdet(ratio)[1] - len(ratio))


def explains(gains: Array, before: Array, after: Array) -> bool:
    found = divergence(before, after)
    left = divergence(before, after * np.outer(gains.conj(), gains))
    return found > LEAST_DIVERGENCE and left < min(UNEXPLAINED_SHARE * found, len(gains))


def best_mend(before: Array, after: Array) -> tuple[int, complex]:
    """The column, and the factor c for it, that lower the divergence most. It is a |c|^2 + 2 Re(b c) - 2 log |c|."""
    terms = np.linalg.inv(before) * after.T
    a = terms.diagonal().real
    b = terms.sum(axis=1) - a
    size = (np.abs(b) + np.sqrt(np.abs(b) ** 2 + 4 * a)) / (2 * a)
    fall = a + 2 * b.real - (a * size**2 - 2 * np.abs(b) * size - 2 * np.log(size))
    column = int(fall.argmax())
    return column, complex(size[column] * np.exp(-1j * np.angle(-b[column])))

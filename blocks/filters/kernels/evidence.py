"""Choose a Gaussian kernel's widths, and the noise's share, by how likely they make some examples.

The likelihood is that of a Gaussian process: Rasmussen and Williams, "Gaussian processes for machine learning", 2006.
"""

from typing import Any

import numpy as np

from adaflow.kit import Scalar, State, StateGroup, Vector, abs2, copy, dot, exp, fill, norm2, sign

from ...memories.examples import Examples
from .outliers import BELIEVED, Targets

MOST_ROWS = 256  # that are judged. The cost grows with the cube.
MOST_SEPARATE = 32  # inputs, that each get a width of their own
MOST_ROUNDS = 8
FACTORS = (1 / 24, 1 / 8, 1 / 3, 2 / 3, 3 / 2, 4.0)  # no slope leads from a smooth fit to a fine one, so it jumps
NARROWEST, WIDEST = 1 / 256, 32.0
LEAST_NOISE, MOST_NOISE = 1e-4, 16.0
SMALL_GAIN, CLEAR_GAIN = 0.5, 3.0  # in log likelihood
NARROWING = 1.0  # the log likelihood that it costs to narrow one width by a factor of e
OUTLIER = 4.0  # of the targets' RMS


def _rows(sizes: Any) -> int:
    return int(min(MOST_ROWS, sizes.capacity))


class Trial(StateGroup):
    """Working space. A setting has a factor on the width of each input, and last the noise's share."""

    points = State(("n", _rows), scratch=True)  # in units of the usual width
    targets = State(_rows, scratch=True)
    whitened = State(_rows, scratch=True)
    factor = State((_rows, _rows), real=True, scratch=True)
    best = State(lambda sizes: sizes.n + 1, real=True, scratch=True)
    tried = State(lambda sizes: sizes.n + 1, real=True, scratch=True)


def gather(trial: Trial, examples: Examples, targets: Targets, gains: Vector, baseline: Scalar) -> int:
    """Take believed examples from all over the store, and give their number. A rare peak counts as a smaller one."""
    rows, most = 0, min(examples.count, len(trial.targets))
    # More examples than are judged support finer detail. With several inputs, that would take too many centers.
    finer = (most / max(examples.count, 1)) ** (0.4 / len(gains) ** 2)
    for i in range(most):
        row = i * examples.count // most
        if targets.support[row] == BELIEVED:
            trial.targets[rows] = targets.values[row] - baseline
            for j in range(len(gains)):
                trial.points[j, rows] = (examples.inputs[row, j] - examples.inputs[0, j]) * gains[j] * finer
            rows += 1
    level = np.sqrt(norm2(trial.targets[:rows]) / max(rows, 1))
    if level == 0:
        return 0
    for i in range(rows):
        trial.targets[i] = sign(trial.targets[i]) * min(abs(trial.targets[i]) / level, OUTLIER)
    return rows


def surprise(trial: Trial, setting: Vector, rows: int) -> Scalar:
    """The negative log likelihood of the targets, at the amplitude that suits them best."""
    noise, logs = setting[len(setting) - 1], 0.0
    for j in range(len(trial.points)):  # or noise could pass for a plant that differs at every point
        logs += 2 * NARROWING * max(-np.log(setting[j]), 0.0)
    for i in range(rows):  # a row of the kernel matrix, which becomes that of its Cholesky factor
        row = trial.factor[i, : i + 1]
        fill(row, 0)
        for j in range(len(trial.points)):
            weight, values = -0.5 / setting[j] ** 2, trial.points[j]
            value = values[i]
            for k in range(i):
                row[k] += weight * abs2(values[k] - value)
        for k in range(i):
            row[k] = exp(max(row[k], -15.0))  # products of smaller ones would underflow, which is slow
        rest = trial.targets[i]
        for k in range(i):
            row[k] = (row[k] - dot(row[:k], trial.factor[k, :k])) * trial.factor[k, k]
            rest -= row[k] * trial.whitened[k]
        variance = max(1 - norm2(row[:i]), 0.0) + noise
        row[i] = 1 / np.sqrt(variance)
        trial.whitened[i] = rest * row[i]
        logs += np.log(variance)
    return (rows * np.log(norm2(trial.whitened[:rows]) / rows) + logs) / 2


def improve(trial: Trial, rows: int) -> bool:
    """Move `trial.best` downhill, and tell whether it became clearly better."""
    n = len(trial.points)
    first = least = surprise(trial, trial.best, rows)
    for _ in range(MOST_ROUNDS):
        before = least
        for part in range(-2, n if 1 < n <= MOST_SEPARATE else 0):  # the noise, all the widths, and then each
            for factor in FACTORS:
                if move(trial.tried, trial.best, part, factor):
                    found = surprise(trial, trial.tried, rows)
                    if found < least - SMALL_GAIN:
                        least = found
                        copy(trial.best, trial.tried)
        if least > before - CLEAR_GAIN:
            break
    return least < first - CLEAR_GAIN  # type: ignore[no-any-return]


def move(tried: Vector, best: Vector, part: int, factor: Scalar) -> bool:
    """Change one part of a setting, within its bounds, and tell whether that left anything to try."""
    n, differs, narrowest = len(best) - 1, False, WIDEST
    copy(tried, best)
    if part == -2:
        tried[n] = min(max(best[n] * factor * factor, LEAST_NOISE), MOST_NOISE)
        return tried[n] != best[n]  # type: ignore[no-any-return]
    for j in range(n):
        if part == -1 or part == j:
            start = min(best[j], 1.0) if factor < 1 / 4 else best[j]  # an input that did not matter may do so now
            tried[j] = min(max(start * factor, NARROWEST), WIDEST)
        differs |= tried[j] != best[j]
        narrowest = min(narrowest, tried[j])
    return differs and narrowest <= 1  # a kernel that is wide along every input would be slow to follow a change

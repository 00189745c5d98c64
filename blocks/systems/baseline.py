"""The part of an output that no input explains and that changes slowly: an offset, or a drift."""

from itertools import pairwise
from typing import Any

import numpy as np

from adaflow.kit import Array

RIDGE = 1e-12
SPLINE = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6  # a row for each power of time


class Baseline:
    """A constant, or with a `spacing`, a cubic spline whose knots are about so many samples apart.

    weights: the factor on each sample's residual. joins: the samples at which a spline may jump.
    """

    def __init__(self, weights: Array, spacing: float | None, joins: tuple[int, ...]) -> None:
        self._powers = weights[:, np.newaxis] ** 2
        self._basis = None if spacing is None else _splines([0, *joins, len(weights)], spacing)
        self.freedom = 1
        if self._basis is not None:
            from scipy.linalg import cholesky_banded

            gram = self._basis.T @ self._basis.multiply(self._powers)
            bands = np.array([np.pad(gram.diagonal(k), (k, 0)) for k in (3, 2, 1, 0)])
            self.freedom = int(np.count_nonzero(bands[-1]))
            bands[-1] += RIDGE * bands[-1] + (bands[-1] == 0)  # gaps leave some splines with few samples, or none
            self._factor = cholesky_banded(bands)

    def of(self, signals: Array) -> Array:
        """The baseline that is nearest to a signal, or to each column."""
        columns = signals if signals.ndim > 1 else signals[:, np.newaxis]
        slow = np.broadcast_to(self._powers.T @ columns / (self._powers.sum() or 1), columns.shape)
        if self._basis is not None:
            from scipy.linalg import cho_solve_banded

            sums = self._basis.T @ (self._powers * (columns - slow))
            slow = slow + self._basis @ cho_solve_banded((self._factor, False), sums, check_finite=False)
        return slow.reshape(signals.shape)


def _splines(edges: list[int], spacing: float) -> Any:
    from scipy.sparse import csr_array

    values, columns, count = [], [], 0
    for start, stop in pairwise(edges):
        intervals = max(round((stop - start) / spacing), 1)
        interval, time = np.divmod(np.arange(stop - start) * (intervals / (stop - start)), 1)
        values.append(np.vander(time, 4, increasing=True) @ SPLINE)
        columns.append(count + interval.astype(int)[:, np.newaxis] + np.arange(4))
        count += intervals + 3
    entries = np.concatenate(values).ravel(), np.concatenate(columns).ravel(), 4 * np.arange(edges[-1] + 1)
    return csr_array(entries, shape=(edges[-1], count))

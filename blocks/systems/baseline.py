"""The part of an output that no input explains and that changes slowly: an offset, or a drift."""

from itertools import pairwise
from typing import Any

import numpy as np

from adaflow.kit import Array

SPLINE = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6  # a row for each power of time


class Baseline:
    """A constant, or with a `spacing`, a cubic spline whose knots are about so many samples apart.

    weights: the factor on each sample's residual. joins: the samples at which a spline may jump.
    """

    def __init__(self, weights: Array, spacing: float | None, joins: tuple[int, ...]) -> None:
        self._powers = weights[:, np.newaxis] ** 2
        if spacing is None:
            self._basis: Any = np.ones((len(weights), 1))
            gram = self._powers.sum(keepdims=True)
        else:
            self._basis = _splines([0, *joins, len(weights)], spacing)
            gram = (self._basis.T @ self._basis.multiply(self._powers)).toarray()
        values, vectors = np.linalg.eigh(gram)
        known = values > 1e-9 * values[-1]  # gaps leave some splines without samples
        self._inverse = vectors[:, known] / values[known] @ vectors[:, known].T
        self.freedom = int(known.sum())

    def of(self, signals: Array) -> Array:
        """The baseline that is nearest to a signal, or to each column."""
        sums = self._basis.T @ (self._powers * signals.reshape(len(signals), -1))
        return np.reshape(self._basis @ (self._inverse @ sums), signals.shape)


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

"""What a fixed filter could do with an excerpt. Each is fitted to the first half, and judged on the second."""

from typing import NamedTuple

import numpy as np

from adaflow.describe.data import Array
from adaflow.diagnosis.excerpt import power, transforms

NEGLIGIBLE_SHARE = 0.1
MOST_WEIGHTS = 256
SAMPLES_PER_WEIGHT = 8
LOADING = 1e-6  # of the input's power, so that a tone or an empty channel leaves the fit solvable
NEAR_BEST = 1.1  # of the least error


class Fits(NamedTuple):
    """The shares of d that two Wiener filters leave: one with the given taps, and one with as many as help."""

    left: float
    left_by_longer: float
    taps: int


def removable_share(x: Array, d: Array, lags: range) -> float:
    """The share of d that one step of steepest descent removes, however many the taps; 0 if that is chance."""
    half = x.shape[1] // 2
    if half < 4:
        return 0.0
    early_x, late_x, early_d, late_d = _halves(x, d)
    correlation = _correlation(early_d, early_x)
    taps = np.arange(max(lags.start, 1 - half), min(lags.stop, half))
    output = _filtered(correlation[..., taps], taps, late_x)
    likeness = max(float(np.vdot(output, late_d).real), 0) / output.size
    share = likeness**2 / (power(output) * power(late_d)) if likeness else 0.0
    return float(share) if share > min(max(NEGLIGIBLE_SHARE, 16 / half), 0.8) else 0.0


def wiener_fits(x: Array, d: Array, lags: range) -> Fits | None:
    """None if the taps are too many to solve for."""
    channels, half = len(x), x.shape[1] // 2
    most = min(MOST_WEIGHTS, half // SAMPLES_PER_WEIGHT) // channels
    if len(lags) > most or abs(lags.start) + most > half:
        return None
    early_x, late_x, early_d, late_d = _halves(x, d)
    if not power(early_x) or not power(late_d):
        return None
    taps = np.arange(most)
    # With the weights ordered by lag, one Cholesky factor gives the error at every length.
    matrix = _correlation(early_x, early_x)[..., taps[:, np.newaxis] - taps].transpose(2, 1, 3, 0)
    matrix = matrix.reshape(most * channels, -1) + LOADING * half * power(early_x) * np.eye(most * channels)
    cross = _correlation(early_d, early_x)[..., lags.start + taps].T.reshape(most * channels, -1)
    parts = np.linalg.solve(np.linalg.cholesky(matrix), cross)
    errors = early_d.size * power(early_d) - np.cumsum((np.abs(parts) ** 2).reshape(most, -1).sum(axis=1))
    errors = np.abs(errors) * (1 + 2 * channels * taps / half)  # what they would be on new data, after Akaike
    enough = int(np.argmax(errors <= NEAR_BEST * errors.min())) + 1

    def left_by(length: int) -> float:
        count = length * channels
        weights = np.linalg.solve(matrix[:count, :count], cross[:count])
        output = _filtered(weights.reshape(length, channels, -1).T, lags.start + taps[:length], late_x)
        return power(late_d - output) / power(late_d)

    left = left_by(len(lags))
    gain_on_first_half = errors[enough - 1] / (errors[len(lags) - 1] or 1)
    return Fits(left, max(left_by(enough), left * gain_on_first_half), enough)  # more taps must help on both halves


def _halves(*signals: Array) -> list[Array]:
    """The first and second half of each signal, with zero means."""
    half = signals[0].shape[1] // 2
    return [part - part.mean(axis=1, keepdims=True) for rows in signals for part in (rows[:, :half], rows[:, -half:])]


def _correlation(later: Array, earlier: Array) -> Array:
    """Its axes are the channels of each, and the lag. Negative lags count from the end."""
    forward, back = transforms(later, earlier)
    return back(forward(later)[:, np.newaxis] * forward(earlier).conj())


def _filtered(weights: Array, lags: Array, x: Array) -> Array:
    """`weights` has the axes of a correlation, at these lags."""
    forward, back = transforms(x, weights)
    spectra = forward(x)
    responses = np.zeros((*weights.shape[:2], back(spectra[0]).size), weights.dtype)
    responses[..., lags] = weights
    return back((forward(responses) * spectra).sum(axis=1))[:, : x.shape[1]]

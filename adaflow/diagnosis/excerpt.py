"""The bounded part of two signals that the checks examine, and the arithmetic that they share."""

from collections.abc import Callable

import numpy as np

from adaflow.describe.data import Array

LONGEST_EXCERPT = 2**15
MOST_CHANNELS = 4
CLICK_RATIO = 4.0  # of a sample's size to the 99th percentile


def power(values: Array) -> float:
    wide = np.asarray(values, np.result_type(values, float))  # squares may not fit single precision
    return float(np.vdot(wide, wide).real) / max(wide.size, 1)


def click_limits(sizes: Array) -> Array:
    """For each row, the size beyond which a sample is a click."""
    return np.asarray(CLICK_RATIO * np.quantile(sizes[:, :: len(sizes[0]) // 1024 | 1], 0.99, axis=1, keepdims=True))


def excerpt(x: Array, d: Array) -> tuple[Array, Array]:
    """The stretch in which x is typically loudest, with a row for each channel, zero means and values up to 1."""
    length = min(len(x), len(d))
    starts = np.linspace(0, max(length - LONGEST_EXCERPT, 0), min(length // LONGEST_EXCERPT + 1, 32), dtype=int)
    stretches = [slice(start, min(start + LONGEST_EXCERPT, length)) for start in starts]
    loudest = max(stretches, key=lambda stretch: float(np.var(x[stretch][::31]))) if starts[-1] else stretches[0]

    def rows(signal: Array) -> Array:
        channels = signal[loudest].reshape(loudest.stop - loudest.start, -1).T[:MOST_CHANNELS]
        known = ~np.isnan(channels)
        means = channels.sum(axis=1, dtype=np.result_type(channels, float), where=known) / known.sum(axis=1).clip(1)
        centered = np.where(known, channels - means[:, np.newaxis], 0)
        sizes = np.abs(centered)
        limits = np.maximum(sizes, click_limits(sizes))  # a click is cut down, or it would decide every correlation
        return np.asarray(centered / np.where(limits, limits, 1))

    return rows(x), rows(d)


def transforms(*signals: Array) -> tuple[Callable[[Array], Array], Callable[[Array], Array]]:
    """An FFT and its inverse, long enough that no lag wraps around."""
    size = 1 << (2 * signals[0].shape[1] - 1).bit_length()
    if any(map(np.iscomplexobj, signals)):
        return lambda rows: np.fft.fft(rows, size), np.fft.ifft
    return lambda rows: np.fft.rfft(rows, size), lambda spectra: np.fft.irfft(spectra, size)

"""The search of whole recordings for an echo, at lags far beyond those that a `DelayFinder` has room for."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from adaflow.kit import Array

from ...memories.short_time import analysis_window
from .delay_finder import BAND, LEAKAGE, QUIET

PIECE = 96  # frames, which are too few for the clocks to drift apart
FEWEST_PIECES, MOST_PIECES = 3, 8
STRETCH = 2048  # frames of the far end from which the pieces come
REACH = 3750  # frames each way; a minute, with a hop of 16 ms
MOST_CHANNELS = 4
FAINT = 0.1  # of a piece's greatest overlap with sound at the microphone; it has no vote where there is less
MEDIAN_DEVIATION = 0.6745  # of a normal distribution, in standard deviations
LEAST_SPREAD = 0.02  # steady signals match all but equally at every lag
STANDS_OUT = 7.0  # a score; unrelated voices give up to about 5
STRONGER = 1.25  # over the best score within reach, which a far end that repeats itself would equal
TAIL = slice(2, 7)  # frames from the strongest echo, in which a room's reverberation shows
LOPSIDED, TAIL_SHOWS = 1.5, 4.0  # the scores there on one side over those on the other, and their least sum


class Echo(NamedTuple):
    """lag: in samples. is_reversed: it reverberates before its peak, so the far end holds an echo of the microphone."""

    lag: int
    is_reversed: bool


def echo_outside(far: Array, mic: Array, lags: range, hop: int) -> Echo | None:
    """An echo that is clearly stronger than any at `lags`. It reads a bounded part of the signals."""
    start = _loudest_stretch(far, STRETCH * hop)
    first = max(start - REACH * hop, 0)
    far, mic = far[start : start + STRETCH * hop], mic[first : start + (STRETCH + REACH) * hop]
    piece = min(PIECE, len(far) // hop // FEWEST_PIECES, len(mic) // hop)
    if piece < TAIL.stop:
        return None
    played, heard = _whitened(far, hop), _whitened(mic, hop)
    scores = _scores(played, heard, piece)
    shifts, best = np.arange(len(scores)) - played.shape[-1], int(scores.argmax())
    places = shifts * hop + first - start
    reachable = scores[(places >= lags.start) & (places < lags.stop)].max(initial=0)
    if scores[best] <= max(STANDS_OUT, STRONGER * reachable):
        return None
    lag = int(places[best]) + _lag_within_frame(played, heard, int(shifts[best]), piece, hop)
    after, before = scores[best:][TAIL].sum(), scores[best::-1][TAIL].sum()
    return None if lag in lags else Echo(lag, bool(before > max(LOPSIDED * after, TAIL_SHOWS)))


def _scores(played: Array, heard: Array, piece: int) -> Array:
    """The coherence at each shift of whole frames from -len(played) on, in standard deviations of chance.

    The loudest pieces of the far end are each compared with the microphone, as `DelayFinder` does it. Two voices can
    match by chance for a syllable, so each shift leaves out the piece that matches best there.
    """
    from scipy.fft import fft, ifft, next_fast_len

    frames, length = played.shape[-1], next_fast_len(heard.shape[-1])
    loudness, heard_loudness = (_power(rows).sum(axis=(0, 1)) for rows in (played, heard))
    starts = sorted(range(0, frames - piece + 1, piece), key=lambda at: -loudness[at : at + piece].sum())[:MOST_PIECES]
    spectra, votes = fft(heard, length), np.full((len(starts), frames + heard.shape[-1]), np.nan)
    for vote, at in zip(votes, starts, strict=True):
        chance = np.correlate(heard_loudness, loudness[at : at + piece], "valid")
        if len(loud := np.flatnonzero(chance > FAINT * chance.max())):
            parts = fft(played[..., at : at + piece], length).conj()
            energy = np.sum([_power(ifft(spectra * part)).sum(axis=(0, 1)) for part in parts], axis=0)
            coherence = np.log(energy[loud] / chance[loud] + np.finfo(energy.dtype).tiny)
            vote[frames - at + loud] = coherence - np.median(coherence)
    others, scores = np.isfinite(votes).sum(axis=0) - 1, np.zeros(votes.shape[1])
    if (judged := others > 0).any():
        sums = (np.nansum(votes[:, judged], axis=0) - np.nanmax(votes[:, judged], axis=0)) / np.sqrt(others[judged])
        sums -= np.median(sums)
        scores[judged] = sums / max(np.median(np.abs(sums)) / MEDIAN_DEVIATION, LEAST_SPREAD)
    return scores


def _lag_within_frame(played: Array, heard: Array, shift: int, piece: int, hop: int) -> int:
    played, heard = played[..., max(-shift, 0) :], heard[..., max(shift, 0) :]
    frames = min(played.shape[-1], heard.shape[-1])
    products = heard[:, np.newaxis, :, :frames] * played[..., :frames].conj()
    correlations = np.fft.irfft(np.add.reduceat(products, range(0, frames, piece), axis=-1), 2 * hop, axis=2)
    return (int((correlations**2).sum(axis=(0, 1, 3)).argmax()) + hop) % (2 * hop) - hop


def _power(values: Array) -> Array:
    return np.asarray(values.real**2 + values.imag**2)


def _loudest_stretch(signal: Array, length: int) -> int:
    starts = np.linspace(0, max(len(signal) - length, 0), min(len(signal) // length + 1, 32), dtype=int)
    return int(max(starts, key=lambda start: np.nan_to_num(signal[start : start + length : 31]).var(axis=0).sum()))


def _whitened(signal: Array, hop: int) -> Array:
    """Spectra by channel, bin and frame."""
    from scipy.fft import rfft

    rows = np.nan_to_num(signal.reshape(len(signal), -1).T[:MOST_CHANNELS].astype(float))
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.abs(rows).max(axis=1, keepdims=True) + np.finfo(float).tiny
    frames = sliding_window_view(np.pad(rows.astype(np.float32), [(0, 0), (hop, hop)]), 2 * hop, axis=1)[:, ::hop]
    spectra = rfft(frames * analysis_window(2 * hop).astype(np.float32))[..., :BAND]
    power = _power(spectra)
    floor = QUIET * np.median(power, axis=1, keepdims=True) + LEAKAGE * power.mean(axis=2, keepdims=True)
    return np.ascontiguousarray((spectra / np.sqrt(power + floor + np.finfo(np.float32).tiny)).swapaxes(1, 2))

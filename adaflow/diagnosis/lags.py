"""Whether the desired signal is most like the input at a delay that the filter cannot reach."""

import numpy as np

from adaflow.describe.data import Array
from adaflow.diagnosis.excerpt import power, transforms

SHORTEST_EXCERPT = 64  # fewer samples would show a lag by chance
PEAK_OVER_RMS = 8.0  # of a correlation; chance gives about 5 among 100,000 lags
PEAK_OVER_REACHABLE = 3.0
CLEAR_PEAK = 0.5  # of the whitened correlation
ONE_SAMPLE_SHARE = 0.25  # of a correlation's peak; a true lag shows in many samples


def lag_out_of_reach(x: Array, d: Array, lags: range) -> int | None:
    """The lag at which d is clearly most like x, if the filter has no tap there. Whitening sharpens the peak."""
    length = x.shape[1]
    if length < SHORTEST_EXCERPT:
        return None
    forward, back = transforms(x, d)
    fade = np.clip(np.minimum(np.arange(length), np.arange(length)[::-1]) * 16 / length, 0, 1)  # edges would correlate
    cross = forward(d * fade)[:, np.newaxis] * forward(x * fade).conj()
    strength = np.abs(back(_whitened(cross))).max(axis=(0, 1))
    reachable = strength[max(lags.start, 0) : max(min(lags.stop, length), 0)].max(initial=0)
    reachable = strength[len(strength) + max(lags.start, -length) :].max(initial=reachable)
    best = int(strength.argmax())
    if strength[best] <= max(PEAK_OVER_RMS * np.sqrt(2 * power(strength)), PEAK_OVER_REACHABLE * reachable):
        return None
    if strength[best] < CLEAR_PEAK and _rests_on_one_sample(x * fade, d * fade, best):
        return None
    return best if best < len(strength) // 2 else best - len(strength)


def _rests_on_one_sample(x: Array, d: Array, lag: int) -> bool:
    """Whitening makes a click of a step, and that matches whichever sample of the other signal is loudest."""
    forward, back = transforms(x, d)
    white_x, white_d = (back(_whitened(forward(rows))) for rows in (x, d))
    terms = np.roll(white_d, -lag, axis=1)[:, np.newaxis] * white_x.conj()
    sums = np.abs(terms.sum(axis=-1))
    strongest = np.unravel_index(sums.argmax(), sums.shape)
    return bool(np.abs(terms[strongest]).max() > ONE_SAMPLE_SHARE * sums[strongest])


def _whitened(spectra: Array) -> Array:
    """Bands that are nearly empty stay so."""
    level = np.abs(spectra)
    return np.asarray(spectra / (level + 0.01 * level.mean(axis=-1, keepdims=True) + np.finfo(float).tiny))

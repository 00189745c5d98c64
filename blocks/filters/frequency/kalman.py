from typing import Any

import numpy as np

from adaflow.kit import Scalar, State, Vector, abs2, conj, copy, fill, norm2, parameter, scale, total, update

from ...adaptors.levels import LEVEL_SHARE, SHORTEST_BLOCK, Levels, input_level, measure_frame, normalized
from .balance import Balance, balance_frame
from .overlap_save import (
    OverlapSave,
    bins,
    constrain,
    ends_frame,
    error_spectrum,
    row_of,
    sections,
    start_again,
    with_leakage,
)

MEMORY = 0.85  # of the energies that judge a filter, from frame to frame
NOISE_MEMORY = 0.8
STALE_RATIO = 100.0  # of a frame's error, as the most noise that is remembered
PEAK_MEMORY = 0.99
PRIOR_VARIANCE_RATIO = 2.0  # the starting variance of the weights, over the largest power gain that the levels allow
LAST_SHARE = 0.06  # of the first partition's starting variance, for one beyond the last
LEARNED_SHARE = 0.35  # of a step's share of the variance; under the textbook's 0.5, since frames are not independent
SHARE_OF_MEAN = 0.02  # of the predicted error power over all bins, which leaks into each
NEW_LEVEL = 2.0
DRIFT, FULL_DRIFT_FRAME = 1e-3, 32  # less time passes in a shorter frame
WORKING_RATIO, HARMFUL_RATIO, RESTART_RATIO = 0.25, 1.3, 4.0  # the error's energy over the desired signal's

# What `_levels` holds.
INPUT_PEAK, DESIRED_PEAK, KNOWN_INPUT, KNOWN_GAIN, DESIRED, ERROR, LOCKED = range(7)


def starting_shares(sizes: Any) -> Any:
    """Responses die away, so later partitions start with less of the variance."""
    shares = np.tile(LAST_SHARE ** (np.arange(sizes.partitions) / sizes.partitions), sizes.inputs)
    return shares / shares.sum() * sizes.inputs


class FrequencyDomainKalman(OverlapSave):
    """A Kalman filter in each bin: W += P conj(X) E / (sum of P |X|^2 + the error's own power).

    P is the weights' variance. The step falls by itself as the filter converges, and in any bin where
    something else is heard. P starts from the ratio of the signals' levels, so neither level matters.
    A frame with an output beyond twice the largest desired value so far is withheld, and one with a click in
    the desired signal is not learned from.
    It costs little more than `FrequencyDomainLMS`. Enzner and Vary, "Frequency-domain adaptive Kalman
    filter for acoustic echo control in hands-free telephones", 2006.

    drift: from 0 to 1, the share of the response's energy that may change in a frame. More tracks faster.
        By default it is 0.001, and less in proportion for a frame of under 32 samples, or while the input is
        below a tenth of its level.
    taps, frame, constrained, spectra: as for `FrequencyDomainLMS`.

    >>> x = np.random.default_rng(0).standard_normal(2000)
    >>> board = Breadboard(x=DataSource(x), plant=FIRFilter([1, 2]), kalman=FrequencyDomainKalman(taps=2, frame=8))
    >>> board = board.connect("x", "kalman").connect("x", "plant", "kalman.desired")
    >>> board.run(record=["kalman.weights"])["kalman.weights"][-1].round(6)
    array([1., 2.])
    """

    drift: Any = parameter(default=None, at_least=0, at_most=1, log=True)
    _variance = State((sections, bins), real=True)
    _shares = State(sections, real=True, initial=starting_shares)
    _noise = State(bins, real=True)
    _levels = State(7, real=True)
    _signals = Levels()
    _balance = Balance()
    _wild_frames = State(integer=True)  # in a row
    _weighting = State(bins, real=True, scratch=True)

    @update(learns=True)
    def judge(
        spectra: Vector,
        hop: int,
        partitions: int,
        position: int,
        _window: Vector,
        _wanted: Vector,
        _output: Vector,
        _error: Vector,
        _variance: Vector,
        _shares: Vector,
        _levels: Vector,
        _signals: Levels,
        _wild_frames: Vector,
        _past: Vector,
        _past_power: Vector,
        _signal: Vector,
        _spectrum: Vector,
        _balance: Balance,
    ) -> None:
        if ends_frame(position, hop):
            balance_frame(_balance, spectra, _past, _past_power, _window, _error, position // hop, _spectrum, _signal)
            played = newest_energy(_window, _balance.channels.boost)
            measure_frame(_signals, played, _wanted, _output, _error, (partitions + 1) * hop)
            if _signals.now.click:
                return
            if _signals.sums.count == 0 and _signals.peak_energy < _signals.earlier_peak_energy:
                fill(_levels, 0)  # the weights have proved wrong for a weaker input, so the old levels are no guide
            is_wild = _signals.now.withheld != 0
            _wild_frames[0] = _wild_frames[0] + 1 if is_wild else 0
            # A click or two on the input say nothing of levels or weights, whether or not they are heard.
            is_heard = _signals.credit > 0 and norm2(_wanted) > STALE_RATIO * hop * _signals.peak_response
            if not (is_heard or 0 < _wild_frames[0] <= 2 * max(partitions + 1, SHORTEST_BLOCK // hop)):
                follow_levels(_levels, _variance, _shares, played, _wanted, _error)
            if _levels[ERROR] > RESTART_RATIO * _levels[DESIRED]:
                start_again(spectra, _wanted, _output, _error)
                _levels[ERROR] = _levels[DESIRED]
            if is_wild:
                fill(_output, 0)
                copy(_error, _wanted)

    @update(learns=True)
    def learn(
        spectra: Vector,
        drift: float,
        taps: int,
        hop: int,
        partitions: int,
        constraints: int,
        position: int,
        _past: Vector,
        _past_power: Vector,
        _error: Vector,
        _signal: Vector,
        _spectrum: Vector,
        _variance: Vector,
        _shares: Vector,
        _noise: Vector,
        _weighting: Vector,
        _window: Vector,
        _signals: Levels,
        _balance: Balance,
    ) -> None:
        if ends_frame(position, hop) and not _signals.now.click:
            level, boosts = input_level(_signals, (partitions + 1) * hop), _balance.channels.boost
            turn, change = position // hop, drift_for(drift, hop, newest_energy(_window, boosts), level)
            error_spectrum(_spectrum, _error, _signal)
            scale(_noise, min(1.0, normalized(STALE_RATIO * norm2(_error), total(_noise) / len(_noise))))
            weigh(_weighting, _noise, _spectrum, _variance, _past_power, turn, partitions)
            step(spectra, _variance, _shares, _weighting, _spectrum, _past, _past_power, turn, boosts, change)
            constrain(spectra, taps, turn, partitions, constraints, _signal)


def drift_for(drift: Scalar, hop: int, energy: Scalar, level: Scalar) -> Scalar:
    """The default fades with the input, or the variance would grow until the weights fitted the noise."""
    if drift is None:
        return DRIFT * min(1.0, hop / FULL_DRIFT_FRAME) * min(1.0, normalized(energy, LEVEL_SHARE * level))
    return drift


def newest_energy(window: Vector, boosts: Vector) -> Scalar:
    """The energy of the frame that has just been transformed, in all channels as they are boosted."""
    energy = 0.0
    for channel in range(len(window)):
        energy += boosts[channel] * norm2(window[channel, : window.shape[1] // 2])
    return energy


def follow_levels(
    levels: Vector, variance: Vector, shares: Vector, played: Scalar, wanted: Vector, error: Vector
) -> None:
    """Until the filter works, and once it does harm, each new level of the signals starts the variance afresh."""
    heard = norm2(wanted)
    levels[DESIRED] = MEMORY * levels[DESIRED] + heard
    levels[ERROR] = MEMORY * levels[ERROR] + norm2(error)
    levels[INPUT_PEAK] = max(PEAK_MEMORY * levels[INPUT_PEAK], played)
    levels[DESIRED_PEAK] = max(PEAK_MEMORY * levels[DESIRED_PEAK], heard)
    if levels[ERROR] > HARMFUL_RATIO * levels[DESIRED]:
        levels[LOCKED] = levels[KNOWN_INPUT] = 0
    gain = normalized(levels[DESIRED_PEAK], levels[INPUT_PEAK])
    is_new = differs(levels[INPUT_PEAK], levels[KNOWN_INPUT]) or differs(gain, levels[KNOWN_GAIN])
    if is_new and not levels[LOCKED]:
        levels[KNOWN_INPUT], levels[KNOWN_GAIN] = levels[INPUT_PEAK], gain
        for section in range(len(variance)):
            fill(variance[section], PRIOR_VARIANCE_RATIO * gain * shares[section])
    if levels[ERROR] < WORKING_RATIO * levels[DESIRED]:
        levels[LOCKED] = 1


def differs(a: Scalar, b: Scalar) -> Any:
    return max(a, b) > NEW_LEVEL * min(a, b)


def weigh(
    weighting: Vector, noise: Vector, error: Vector, variance: Vector, past_power: Vector, turn: int, partitions: int
) -> None:
    """One over the error power to expect in each bin: from the weights' variance, and from all else that is heard."""
    fill(weighting, 0)
    for section in range(len(variance)):
        variances, power = variance[section], past_power[row_of(section, turn, partitions)]
        for k in range(len(weighting)):
            weighting[k] += variances[k] * with_leakage(power, k)
    floor = SHARE_OF_MEAN * total(weighting) / len(weighting)
    for k in range(len(weighting)):
        noise[k] = NOISE_MEMORY * noise[k] + (1 - NOISE_MEMORY) * abs2(error[k])
        weighting[k] = normalized(1.0, weighting[k] + noise[k] + floor)


def step(
    spectra: Vector,
    variance: Vector,
    shares: Vector,
    weighting: Vector,
    error: Vector,
    past: Vector,
    past_power: Vector,
    turn: int,
    boosts: Vector,
    drift: Scalar,
) -> None:
    """Correct the weights, then let their variance drift: where the response is, and wherever it may move to.

    The variance is that of the weights over the root of their channel's boost, which suit the boosted `past_power`.
    """
    energy, partitions = 0.0, len(spectra) // len(boosts)
    for section in range(len(spectra)):
        energy += norm2(spectra[section]) / len(error) / boosts[section // partitions]
    for section in range(len(spectra)):
        row, elsewhere = row_of(section, turn, partitions), energy * shares[section]
        boost, inverse = boosts[section // partitions], 1 / boosts[section // partitions]
        weights, variances, inputs, power = spectra[section], variance[section], past[row], past_power[row]
        for k in range(len(error)):
            gain = variances[k] * weighting[k]
            weights[k] += boost * gain * conj(inputs[k]) * error[k]
            left = variances[k] * (1 - LEARNED_SHARE * gain * power[k])
            variances[k] = left + drift * (inverse * abs2(weights[k]) + elsewhere - left)

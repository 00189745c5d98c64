from typing import Any

import numpy as np

from adaflow.kit import Scalar, State, Vector, add_scaled, copy, fill, norm2, parameter, scale, update, vdot

from ...adaptors.levels import normalized
from .balance import Balance, balance_frame
from .kalman import (
    DESIRED,
    ERROR,
    HARMFUL_RATIO,
    LOCKED,
    MEMORY,
    RESTART_RATIO,
    FrequencyDomainKalman,
    follow_levels,
    newest_energy,
    step,
    weigh,
)
from .overlap_save import bins, constrain, convolve, ends_frame, error_spectrum, sections, start_again, subtract

# Sums over recent frames of the background's error e, and of g, by which its output exceeds the foreground's:
# |e|^2, |g|^2 and <e, g>. Each decision has a row, with its own memory.
BLEND, SWAP, TREND = range(3)
MEMORIES = (0.5, MEMORY, 0.9)
OWN, GAP, CROSS = range(3)

# How far a difference must stand out, over |e| |g|, to be more than chance.
BLEND_MARGIN, SWAP_MARGIN, TREND_MARGIN = 0.2, 0.5, 0.1
UNPROVEN = 1.5  # times as far until an echo has been found, since there may be none
TREND_DRIFT = 0.1  # the extra drift while the error keeps pointing the way that the background has moved
AVERAGING = 0.05  # the share of the background that the foreground takes in a quiet frame
HELPFUL = 0.9  # the share of the energy that a foreground must get below, to be worth refining
QUIET, FORGET_QUIET = 2.0, 1.01  # a frame is quiet near the best cancellation of late


class TwoPathKalman(FrequencyDomainKalman):
    """Two filters, for echo. A background one learns as `FrequencyDomainKalman` does, and a foreground one is heard.

    The foreground copies the background when that is clearly better, and averages it while little else is
    heard, so what a near talker does to the background never gets through. A background that is clearly worse
    is put back. It costs one more convolution. Ochiai, Araseki and Ogihara, "Echo canceler with two echo path
    models", 1977.

    drift: as for `FrequencyDomainKalman`, but only the least: it rises while the response is seen to move.
    taps, frame, constrained: as for `FrequencyDomainLMS`.
    spectra: where the foreground starts.

    >>> x = np.random.default_rng(0).standard_normal(4000)
    >>> board = Breadboard(x=DataSource(x), room=FIRFilter([1, 2]), canceller=TwoPathKalman(taps=2, frame=8))
    >>> board = board.connect("x", "canceller").connect("x", "room", "canceller.desired")
    >>> board.run(record=["canceller.weights"])["canceller.weights"][-1].round(6)
    array([1., 2.])
    """

    drift: Any = parameter(default=2e-4, at_least=0, at_most=1, log=True)
    _background = State((sections, bins), complex=True)
    _background_error = State("hop", scratch=True)
    _gap = State("hop", scratch=True)
    _sums = State((3, 3), real=True)
    _best = State(real=True, initial=1.0)

    @update(learns=True)
    def judge(
        spectra: Vector,
        hop: int,
        partitions: int,
        position: int,
        _window: Vector,
        _past: Vector,
        _wanted: Vector,
        _output: Vector,
        _error: Vector,
        _signal: Vector,
        _spectrum: Vector,
        _variance: Vector,
        _shares: Vector,
        _levels: Vector,
        _background: Vector,
        _background_error: Vector,
        _gap: Vector,
        _sums: Vector,
        _best: Vector,
        _balance: Balance,
    ) -> None:
        if not ends_frame(position, hop):
            return
        follow_levels(_levels, _variance, _shares, newest_energy(_window, _balance.channels.boost), _wanted, _error)
        if _levels[ERROR] > HARMFUL_RATIO * _levels[DESIRED]:
            start_again(spectra, _wanted, _output, _error)
            _levels[ERROR] = _levels[DESIRED]
        convolve(_gap, _background, _past, position // hop, partitions, _spectrum, _signal)
        subtract(_background_error, _wanted, _gap)
        add_scaled(_gap, -1, _output)
        add_frame(_sums, _background_error, _gap)
        caution = 1.0 if _levels[LOCKED] else UNPROVEN
        share = background_share(_sums[BLEND], caution)
        add_scaled(_output, share, _gap)
        add_scaled(_error, -share, _gap)

        own, front = _sums[SWAP, OWN], _levels[ERROR]
        margin = caution * SWAP_MARGIN * np.sqrt(_sums[SWAP, GAP]) * np.sqrt(min(own, front))
        left = normalized(front, _levels[DESIRED])
        if front - own > margin:
            copy(spectra, _background)
            _levels[ERROR], _sums[SWAP, GAP] = own, 0
        elif own - front > margin and (_levels[LOCKED] or own > RESTART_RATIO * _levels[DESIRED]):
            copy(_background, spectra)
            add_scaled(_background_error, 1, _gap)
            _sums[SWAP, OWN], _sums[SWAP, GAP] = front, 0
            fill(_sums[TREND], 0)
        elif _best[0] < HELPFUL:
            taken = AVERAGING * min(1.0, normalized(QUIET * _best[0], left)) ** 2
            scale(spectra, 1 - taken)
            add_scaled(spectra, taken, _background)
        if left > 0:
            _best[0] = min(FORGET_QUIET * _best[0], left)

    @update(learns=True)
    def learn(
        drift: float,
        taps: int,
        hop: int,
        partitions: int,
        constraints: int,
        position: int,
        _past: Vector,
        _past_power: Vector,
        _signal: Vector,
        _spectrum: Vector,
        _variance: Vector,
        _shares: Vector,
        _noise: Vector,
        _weighting: Vector,
        _background: Vector,
        _background_error: Vector,
        _sums: Vector,
        _window: Vector,
        _balance: Balance,
    ) -> None:
        if ends_frame(position, hop):
            turn, sums = position // hop, _sums[TREND]
            trend = normalized(sums[CROSS], np.sqrt(sums[OWN]) * np.sqrt(sums[GAP]))
            moving = max(drift, TREND_DRIFT * (trend - TREND_MARGIN))
            balance_frame(
                _balance, _background, _past, _past_power, _window, _background_error, turn, _spectrum, _signal
            )
            boosts = _balance.channels.boost
            error_spectrum(_spectrum, _background_error, _signal)
            weigh(_weighting, _noise, _spectrum, _variance, _past_power, turn, partitions)
            step(_background, _variance, _shares, _weighting, _spectrum, _past, _past_power, turn, boosts, moving)
            constrain(_background, taps, turn, partitions, constraints, _signal)


def add_frame(sums: Vector, error: Vector, gap: Vector) -> None:
    fresh = norm2(error), norm2(gap), vdot(error, gap).real
    for row in range(len(sums)):
        for column in range(len(fresh)):
            sums[row, column] = MEMORIES[row] * sums[row, column] + fresh[column]


def background_share(sums: Vector, caution: float) -> Scalar:
    """The blend of the two outputs with the least error, less what chance could explain."""
    chance = caution * BLEND_MARGIN * np.sqrt(sums[OWN]) * np.sqrt(sums[GAP])
    return min(max(normalized(sums[CROSS] + sums[GAP] - chance, sums[GAP]), 0.0), 1.0)

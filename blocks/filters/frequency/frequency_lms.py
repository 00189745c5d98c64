from typing import Any

import numpy as np

from adaflow.kit import State, StateGroup, Vector, add_scaled, copy, fill, norm2, parameter, scale, total, update

from ...adaptors.levels import Levels, input_level, measure_frame, normalized
from ...adaptors.safeguard import weights_kept
from .balance import Balance, balance_frame
from .overlap_save import OverlapSave, bins, constrain, correlate, ends_frame, error_spectrum, with_leakage

DIVERGENCE_RATIO = 1e6  # an error this far beyond every signal so far has diverged, as it has for a criterion
POWER_FORGETTING = 0.9  # of a bin's power as it falls; it rises at once
STALE_RATIO = 2.0  # of the input's level, as the most that the mean bin may remember
FLOOR_SHARE = 0.02  # of the input's level and of this frame's mean power, as the regularization


class BinPowers(StateGroup):
    """The input's power in each bin."""

    smoothed = State(bins, real=True)
    fresh = State(bins, real=True, scratch=True)


class FrequencyDomainLMS(OverlapSave):
    """Block LMS through FFTs: W += step_size * conj(X) E / frame, once a frame.

    Constrained, it equals `LMSAdaptor(step_size, every=frame)`. It costs 3 FFTs a frame, and 2 for each
    constrained partition. Ferrara, "Fast implementations of LMS adaptive filters", 1980.

    taps: for each channel of `input`.
    frame: the samples between updates, and the latency; by default `taps`. Less splits the taps into partitions.
    step_size: >= 0, as for LMS, so it depends on the input's level.
    constrained: True keeps the convolution linear; False saves those FFTs; "in turn" does one partition a frame.
    spectra: where the transformed weights start; zeros by default. The output `weights` gives them as taps.

    >>> board = Breadboard(x=DataSource([1, 1, 1, 1]), lms=FrequencyDomainLMS(taps=1, frame=2, step_size=0.5))
    >>> board.connect("x", "lms").connect("x", "lms.desired").run(record=["lms.error"])["lms.error"]
    array([0., 0., 1., 1.])
    """

    step_size: Any = parameter(default=0.01, at_least=0, log=True)
    _largest = State(real=True)

    def advice(self) -> str:
        return "Lower its step_size, or use a normalized or Kalman gain, which does not depend on the input's level."

    @update(learns=True)
    def learn(
        spectra: Vector,
        step_size: float,
        taps: int,
        hop: int,
        partitions: int,
        constraints: int,
        position: int,
        _past: Vector,
        _error: Vector,
        _signal: Vector,
        _spectrum: Vector,
    ) -> None:
        if ends_frame(position, hop):
            error_spectrum(_spectrum, _error, _signal)
            scale(_spectrum, step_size / hop)
            correlate(spectra, _past, position // hop, partitions, _spectrum, None)
            constrain(spectra, taps, position // hop, partitions, constraints, _signal)

    @update(learns=True)
    def watch(
        spectra: Vector,
        hop: int,
        position: int,
        _window: Vector,
        _wanted: Vector,
        _output: Vector,
        _error: Vector,
        _largest: Vector,
    ) -> None:
        """Report a divergence by making the signals NaN, which stops the run."""
        if ends_frame(position, hop):
            for channel in range(len(_window)):
                _largest[0] = max(_largest[0], norm2(_window[channel]), norm2(_wanted))
            if norm2(_error) > DIVERGENCE_RATIO**2 * _largest[0]:
                fill(spectra, np.nan)
                fill(_output, np.nan)
                fill(_error, np.nan)


class FrequencyDomainNLMS(OverlapSave):
    """Each bin has its own normalized step: W += step_size * conj(X) E / (the input's power in that bin).

    It converges about as fast on coloured input as on white, and does not depend on the input's level. It has the
    safeguards of `NLMSAdaptor`, a frame at a time, and costs what `FrequencyDomainLMS` does.
    Soo and Pang, "Multidelay block frequency domain adaptive filter", 1990.

    step_size: from 0 to 1. 1 is fastest, and less is steadier.
    taps, frame, constrained, spectra: as for `FrequencyDomainLMS`.

    >>> x = np.random.default_rng(0).standard_normal(1000)
    >>> board = Breadboard(x=DataSource(x), plant=FIRFilter([1, 2]), nlms=FrequencyDomainNLMS(taps=2))
    >>> board = board.connect("x", "nlms").connect("x", "plant", "nlms.desired")
    >>> board.run(record=["nlms.weights"])["nlms.weights"][-1].round(6)
    array([1., 2.])
    """

    step_size: Any = parameter(default=0.5, at_least=0, at_most=1, log=True)
    _powers = BinPowers()
    _levels = Levels()
    _balance = Balance()

    @update(learns=True)
    def learn(
        spectra: Vector,
        step_size: float,
        taps: int,
        hop: int,
        partitions: int,
        constraints: int,
        position: int,
        _past: Vector,
        _past_power: Vector,
        _wanted: Vector,
        _output: Vector,
        _error: Vector,
        _signal: Vector,
        _spectrum: Vector,
        _powers: BinPowers,
        _levels: Levels,
        _window: Vector,
        _balance: Balance,
    ) -> None:
        if not ends_frame(position, hop):
            return
        balance_frame(_balance, spectra, _past, _past_power, _window, _error, position // hop, _spectrum, _signal)
        fresh, power = _powers.fresh, _powers.smoothed
        fill(fresh, 0)
        for row in range(len(_past_power)):
            add_scaled(fresh, 1, _past_power[row])
        energy, span = total(fresh) / len(fresh), (partitions + 1) * hop  # a sample stays in the spectra for this long
        measure_frame(_levels, energy, _wanted, _output, _error, span)
        keep = weights_kept(_levels, hop, step_size)
        if _levels.now.withheld or keep != 1:
            scale(spectra, keep)
            fill(_output, 0)
            copy(_error, _wanted)
            return
        if _levels.now.click:
            return
        error_spectrum(_spectrum, _error, _signal)
        level = input_level(_levels, span)
        floor = FLOOR_SHARE * (level + energy)
        kept = POWER_FORGETTING * min(1.0, normalized(STALE_RATIO * level, total(power) / len(power)))
        for k in range(len(power)):
            power[k] = max(fresh[k], kept * power[k] + (1 - POWER_FORGETTING) * fresh[k])
        for k in range(len(power)):
            _spectrum[k] *= normalized(2 * step_size, with_leakage(power, k) + floor)
        correlate(spectra, _past, position // hop, partitions, _spectrum, _balance.channels.boost)
        constrain(spectra, taps, position // hop, partitions, constraints, _signal)

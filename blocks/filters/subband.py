from typing import Any

import numpy as np

from adaflow.kit import (
    In,
    Scalar,
    State,
    Vector,
    abs2,
    add_scaled_conj,
    anywhere,
    dot,
    emit,
    norm2,
    parameter,
    peak,
    push,
    scale,
    select,
    size,
    update,
)

from ..adaptors.channels import Channels, add_part, rebalance
from ..adaptors.levels import LEVEL_SHARE, Levels, input_level, measure, normalized
from ..adaptors.safeguard import SafeguardedFilter, observe, weights_kept

TAPS_A_BAND = 8  # the length of the analysis filters, over the number of bands
EMPTY_BAND_SHARE = 0.01  # of the mean band's energy, as the least regularization, so that an empty band fits no noise


def analysis_filters(sizes: Any) -> Any:
    """A cosine-modulated bank on a Kaiser-windowed low-pass filter, with a row for each band."""
    time = np.arange(sizes.span) - (sizes.span - 1) / 2
    low_pass = np.sinc(0.6 * time / sizes.bands) * np.kaiser(sizes.span, 6)
    band = np.arange(sizes.bands)[:, np.newaxis]
    return low_pass / low_pass.sum() * 2 * np.cos(np.pi * (band + 0.5) * time / sizes.bands + (-1) ** band * np.pi / 4)


class SubbandNLMS(SafeguardedFilter):
    """One FIR filter that learns from each band of its signals: w += step_size * e_i conj(u_i) / |u_i|^2.

    Every `bands` samples it takes that step for each band i in turn. Normalizing each band by its own energy
    speeds up coloured input. The output never passes through the filter bank, so there is no latency or aliasing.
    It does not depend on the input's level, and has the safeguards of `NLMSAdaptor`. A sample costs 4 products for
    each weight, and 8 bands^2 for each input. Lee, Gan and Kuo,
    "Subband Adaptive Filtering: Theory and Implementation".

    taps: for each channel of `input`. Each channel of `desired` gets a filter of its own.
    bands: from 2 to 64.
    step_size: from 0 to below 2. 1 is fastest, and less is steadier.
    weights: where they start, channel by channel, newest tap first; zeros by default.

    >>> x = np.random.default_rng(0).standard_normal(500)
    >>> board = Breadboard(x=DataSource(x), plant=FIRFilter([1, 2]), subband=SubbandNLMS(taps=2, bands=2))
    >>> board.connect("x", "subband").connect("x", "plant", "subband.desired").run().final["subband.weights"].round(6)
    array([1., 2.])
    """

    taps: int = size()
    bands: int = size(default=4, at_least=2, at_most=64)
    step_size: Any = parameter(default=0.5, at_least=0, below=2, log=True)
    weights: Any = parameter(
        default=None, shape=lambda sizes: sizes.inputs * sizes.taps, stands_for={None: 0.0}, learned=True, kw_only=True
    )
    input = In("inputs")
    _bank = State(("bands", "span"), real=True, shared=True, initial=analysis_filters)
    _recent = State(("inputs", "span"), memory=True)
    _wanted = State("span", memory=True)
    # Rings stored twice over, so that a window is contiguous: one for each band, and last the whole signal's.
    _lines = State((lambda sizes: sizes.bands + 1, "inputs", lambda sizes: 2 * sizes.taps), memory=True)
    _energy = State("bands", real=True, scratch=True)
    _total_energy = State("bands", real=True)  # since the start, to share out the regularization
    _channels = Channels()

    @property
    def span(self) -> int:
        return TAPS_A_BAND * self.bands

    @emit
    def _estimate(input: Vector, weights: Vector, taps: int, bands: int, position: int, _lines: Vector) -> Scalar:
        start = -position % taps  # where this sample will go
        total = weights[0] * input[0]
        for channel in range(len(input)):
            first = channel * taps
            if channel:
                total += weights[first] * input[channel]
            total += dot(weights[first + 1 : first + taps], _lines[bands, channel, start + 1 : start + taps])
        return total

    @update
    def split(input: Vector, taps: int, position: int, _bank: Vector, _recent: Vector, _lines: Vector) -> None:
        start, bands = -position % taps, len(_bank)
        for channel in range(len(input)):
            push(_recent[channel], input[channel])
            for band in range(bands + 1):
                newest = dot(_bank[band], _recent[channel]) if band < bands else input[channel]
                _lines[band, channel, start] = _lines[band, channel, start + taps] = newest

    @update
    def remember(desired: Scalar, _wanted: Vector) -> None:
        push(_wanted, desired)

    @update(learns=True)
    def learn(
        input: Vector,
        desired: Scalar,
        _estimate: Scalar,
        _limit: Scalar,
        weights: Vector,
        step_size: Scalar,
        taps: int,
        position: int,
        _bank: Vector,
        _wanted: Vector,
        _lines: Vector,
        _levels: Levels,
        _energy: Vector,
        _total_energy: Vector,
        _channels: Channels,
    ) -> None:
        bands, start, boost = len(_bank), -position % taps, _channels.boost
        power = 0 * boost[0]
        for channel in range(len(input)):
            power += boost[channel] * abs2(input[channel])
        observe(_levels, desired, _estimate, _limit)
        measure(_levels, taps * power, taps)
        if len(input) > 1:
            watch(_channels, desired - _estimate, weights, _lines[bands], start, _levels.sums.count == 0)
        _wanted[0] = select(_levels.now.click != 0, _estimate, _wanted[0])
        keep = weights_kept(_levels, 1, step_size)
        if anywhere(keep != 1):
            scale(weights, keep)
        if position % bands != bands - 1:
            return
        now = total = 0 * keep
        for band in range(bands):
            _energy[band] = 0
            for channel in range(len(input)):
                _energy[band] += boost[channel] * norm2(_lines[band, channel, start : start + taps])
            _total_energy[band] += _energy[band]
            now, total = now + _energy[band], total + _total_energy[band]
        level = input_level(_levels, taps)
        for band in range(bands):
            miss = dot(_bank[band], _wanted)
            for channel in range(len(input)):
                miss -= dot(weights[channel * taps : (channel + 1) * taps], _lines[band, channel, start : start + taps])
            floor = LEVEL_SHARE * level * normalized(_total_energy[band], total) + EMPTY_BAND_SHARE / bands * (
                level + now
            )
            gain = miss * normalized((1 - _levels.now.withheld) * step_size, _energy[band] + floor)
            for channel in range(len(input)):
                window = _lines[band, channel, start : start + taps]
                add_scaled_conj(weights[channel * taps : (channel + 1) * taps], boost[channel] * gain, window)


def watch(channels: Channels, error: Scalar, weights: Vector, lines: Vector, start: int, ends_block: bool) -> None:
    """Measure the channels, so that a quiet one can take larger steps."""
    taps = len(weights) // len(lines)
    for c in range(len(lines)):
        channels.energy[c] += abs2(lines[c, start])
    if anywhere(peak(channels.starved) != 0):
        channels.error += abs2(error)
        for c in range(len(lines)):
            add_part(channels, c, error, dot(weights[c * taps : (c + 1) * taps], lines[c, start : start + taps]))
    if ends_block:
        for c in range(len(lines)):
            channels.gain[c] = norm2(weights[c * taps : (c + 1) * taps])
        rebalance(channels)

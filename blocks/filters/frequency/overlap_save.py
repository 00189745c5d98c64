"""Partitioned overlap-save filtering, which every frequency-domain rule shares.

A section is one partition of one input channel. Sections lie channel by channel, earliest taps first.
"""

from typing import Any

import numpy as np

from adaflow.kit import (
    Array,
    In,
    Scalar,
    SelfAdaptingFilter,
    State,
    Vector,
    abs2,
    conj,
    copy,
    emit,
    fft,
    fill,
    ifft,
    option,
    parameter,
    size,
    update,
)

CONSTRAINTS = (True, False, "in turn")
NEIGHBOUR_SHARE = 0.25


def bins(sizes: Any) -> int:
    return int(2 * sizes.hop if sizes.complex else sizes.hop + 1)


def sections(sizes: Any) -> int:
    return int(sizes.inputs * sizes.partitions)


def two_frames(sizes: Any) -> int:
    return int(2 * sizes.hop)


class OverlapSave(SelfAdaptingFilter):
    """Filters each frame as its last sample arrives, and plays it out during the next. A subclass learns.

    `input` may have several channels, which are summed. Each channel of `desired` gets a filter of its own.
    """

    lanes = False
    main_output = "output"
    taps: int = size()
    frame: int | None = size(default=None)
    constrained: bool | str = option(default=True, choices=CONSTRAINTS, kw_only=True)
    spectra: Any = parameter(
        default=None, shape=(sections, bins), stands_for={None: 0.0}, learned=True, complex=True, kw_only=True
    )
    input = In("inputs")
    _window = State(("inputs", two_frames), memory=True)
    _wanted = State("hop", memory=True)
    _output = State("hop", memory=True)
    _error = State("hop", memory=True)
    _past = State((sections, bins), complex=True, memory=True)  # a ring of input spectra for each channel
    _past_power = State((sections, bins), real=True, memory=True)
    _signal = State(two_frames, scratch=True)
    _spectrum = State(bins, complex=True, scratch=True)

    @property
    def hop(self) -> int:
        """The samples in a frame."""
        return self.frame or self.taps

    @property
    def latency(self) -> int:
        return self.hop

    @property
    def partitions(self) -> int:
        return -(-self.taps // self.hop)

    @property
    def constraints(self) -> int:
        """How many partitions are constrained in each frame."""
        return 1 if self.constrained == "in turn" else self.partitions if self.constrained else 0

    def weights_of(self, spectra: Array, is_complex: bool) -> Array:
        """The taps that a value of `spectra` stands for, laid out as a `LinearSynapse`'s are."""
        rows = spectra.reshape(-1, *spectra.shape[-2:])
        signal = np.empty(2 * self.hop, spectra.dtype if is_complex else spectra.real.dtype)
        weights = np.empty((len(rows), rows.shape[1] // self.partitions * self.taps), signal.dtype)
        for out, row in zip(weights, rows, strict=True):
            to_taps(out, row, self.taps, self.partitions, signal)
        return weights.reshape(*spectra.shape[:-2], -1)

    @emit
    def output(_output: Vector, position: int) -> Scalar:
        return _output[position % len(_output)]

    @emit
    def error(_error: Vector, position: int) -> Scalar:
        return _error[position % len(_error)]

    @emit(shape=lambda sizes: sizes.inputs * sizes.taps)
    def weights(
        spectra: Vector, taps: int, hop: int, partitions: int, position: int, _signal: Vector, out: Vector
    ) -> None:
        if position % hop == 0:
            to_taps(out, spectra, taps, partitions, _signal)

    @update
    def gather(input: Vector, desired: Scalar, hop: int, position: int, _window: Vector, _wanted: Vector) -> None:
        for channel in range(len(input)):
            _window[channel, hop + position % hop] = input[channel]
        _wanted[position % hop] = desired

    @update
    def transform(
        hop: int, partitions: int, position: int, _window: Vector, _past: Vector, _past_power: Vector
    ) -> None:
        if ends_frame(position, hop):
            for channel in range(len(_window)):
                row = row_of(channel * partitions, position // hop, partitions)
                fft(_past[row], _window[channel])
                for k in range(_past.shape[1]):
                    _past_power[row, k] = abs2(_past[row, k])
                copy(_window[channel, :hop], _window[channel, hop:])

    @update
    def filter(
        spectra: Vector,
        hop: int,
        partitions: int,
        position: int,
        _past: Vector,
        _wanted: Vector,
        _output: Vector,
        _error: Vector,
        _signal: Vector,
        _spectrum: Vector,
    ) -> None:
        if ends_frame(position, hop):
            convolve(_output, spectra, _past, position // hop, partitions, _spectrum, _signal)
            subtract(_error, _wanted, _output)


def ends_frame(position: int, hop: int) -> bool:
    return position % hop == hop - 1


def row_of(section: int, turn: int, partitions: int) -> int:
    """Where the ring holds the input spectrum that meets `section` in frame number `turn`."""
    return section - section % partitions + (turn - section) % partitions


def subtract(target: Vector, a: Vector, b: Vector) -> None:
    for i in range(len(target)):
        target[i] = a[i] - b[i]


def convolve(
    out: Vector, spectra: Vector, past: Vector, turn: int, partitions: int, spectrum: Vector, signal: Vector
) -> None:
    """One frame of output. The first half of a circular convolution wraps round, and is dropped."""
    fill(spectrum, 0)
    for section in range(len(spectra)):
        weights, inputs = spectra[section], past[row_of(section, turn, partitions)]
        for k in range(len(spectrum)):
            spectrum[k] += weights[k] * inputs[k]
    ifft(signal, spectrum)
    copy(out, signal[len(out) :])


def error_spectrum(spectrum: Vector, error: Vector, signal: Vector) -> None:
    fill(signal[: len(error)], 0)
    copy(signal[len(error) :], error)
    fft(spectrum, signal)


def with_leakage(power: Vector, k: int) -> Scalar:
    """The power to divide a bin's step by. The error leaks in from the next bins, so a strong one counts there too."""
    return max(power[k], NEIGHBOUR_SHARE * (power[max(k - 1, 0)] + power[min(k + 1, len(power) - 1)]))


def correlate(spectra: Vector, past: Vector, turn: int, partitions: int, step: Vector, boosts: Vector) -> None:
    """W += conj(X) * step, for each section, times its channel's boost unless those are None."""
    for section in range(len(spectra)):
        weights, inputs = spectra[section], past[row_of(section, turn, partitions)]
        boost = 1.0 if boosts is None else boosts[section // partitions]
        for k in range(len(step)):
            weights[k] += boost * conj(inputs[k]) * step[k]


def constrain(spectra: Vector, taps: int, turn: int, partitions: int, constraints: int, signal: Vector) -> None:
    """Zero what lies beyond a partition's taps, in as many partitions as `constraints` says."""
    hop = len(signal) // 2
    for section in range(len(spectra)):
        if (section - turn) % partitions < constraints:
            ifft(signal, spectra[section])
            fill(signal[min(hop, taps - section % partitions * hop) :], 0)
            fft(spectra[section], signal)


def to_taps(out: Vector, spectra: Vector, taps: int, partitions: int, signal: Vector) -> None:
    hop = len(signal) // 2
    for section in range(len(spectra)):
        first = section % partitions * hop
        start, count = section // partitions * taps + first, min(hop, taps - first)
        ifft(signal, spectra[section])
        copy(out[start : start + count], signal[:count])


def start_again(spectra: Vector, wanted: Vector, output: Vector, error: Vector) -> None:
    """Empty the filter, and take back this frame's output."""
    fill(spectra, 0)
    fill(output, 0)
    copy(error, wanted)

from typing import Any

import numpy as np

from adaflow.kit import (
    Block,
    In,
    Scalar,
    State,
    StateGroup,
    Vector,
    abs2,
    anywhere,
    divide,
    emit,
    norm2,
    parameter,
    select,
    update,
    vdot,
)

from .power import next_peak, reciprocal

LOUDEST_RATIO = 2.0  # of the power that would arrive to the noise's peak
FIRST_SHARE = 0.03  # of the loudest drive's power, which a new peak allows at once
SETTLING = 128.0  # samples
RATIO_STEP = 1 + 1 / 256
PEAK_KEPT = 1 - 1 / 65536
LEAST_GAIN = 0.1
COPY_SAMPLES, COPY_LIKENESS = 8, 0.7  # the memory of a correlation coefficient, and what counts as a copy


class Headroom(StateGroup):
    peak = State(real=True)  # of the noise's power
    settled = State(real=True)  # that peak, once it has lasted
    ratio = State(real=True)  # the median of |drive|^2 / |arrival|^2, or the ratio of their peaks if that is more
    drive_peak = State(real=True)
    arrival_peak = State(real=True)
    next_sample = State(integer=True, initial=-1)


class DriveGuard(Block):
    """Withholds any sample of a speaker's drive that would arrive 3 dB above the peak of the noise so far.

    It judges by earlier samples alone, so it can sit inside the acoustic loop. `desired` is the noise, and `arrival`
    is what the unguarded drive would add to it. With learning off it passes everything.

    path_gain: > 0, the rms gain from drive to arrival, until it has measured that.
    settling: at least 1. A new peak takes about twice so many samples to count in full. Until then the drive is
        clipped lower. So a path that is louder than its model shows itself before it can do harm.

    >>> board = Breadboard(y=DataSource([1, 1, 90]), d=DataSource([1, 1, 1]), guard=DriveGuard())
    >>> _ = board.connect("y", "guard").connect("y", "guard.arrival").connect("d", "guard.desired")
    >>> board.run(record=["guard"])["guard"].round(2)
    array([1.  , 0.25, 0.  ])
    """

    path_gain: float = parameter(default=1.0, above=0, log=True)
    settling: float = parameter(default=SETTLING, at_least=1, log=True)
    input = In()
    desired = In(broadcast=True)
    arrival = In(broadcast=True)
    _room = Headroom()

    @emit
    def output(input: Scalar, sample: int, _room: Headroom) -> Scalar:
        if sample != _room.next_sample:
            return input
        power, allowed = abs2(input), LOUDEST_RATIO * _room.ratio
        limit = allowed * _room.settled
        if anywhere(power > limit):
            kept = select(power > limit, np.sqrt(divide(limit, power)), 1.0)
            return input * select(power > allowed * _room.peak, 0.0, kept)
        return input

    @update(learns=True)
    def _measure(
        input: Scalar,
        desired: Scalar,
        arrival: Scalar,
        path_gain: Scalar,
        settling: Scalar,
        sample: int,
        _room: Headroom,
    ) -> None:
        ratio = select(_room.ratio > 0, _room.ratio, 1 / abs2(path_gain))
        _room.drive_peak = next_peak(_room.drive_peak, input)
        _room.arrival_peak = next_peak(_room.arrival_peak, arrival)
        # The median sample of a knock is the pause after it, and the peaks of a tone may be a click's.
        is_low = (abs2(input) > ratio * abs2(arrival)) | (_room.drive_peak > ratio * _room.arrival_peak)
        is_heard = reciprocal(min(_room.drive_peak, _room.arrival_peak)) > 0
        _room.ratio = ratio * select(is_heard, select(is_low, RATIO_STEP, 1 / RATIO_STEP), 1.0)
        _room.peak = max(PEAK_KEPT * _room.peak, abs2(desired))
        # It grows at a fixed rate, or a peak that the drive itself has raised would hurry it.
        _room.settled = min((1 + 2 / settling) * max(_room.settled, FIRST_SHARE * _room.peak), _room.peak)
        _room.next_sample = sample + 1


class Echoes(StateGroup):
    """Short-term means over the microphones."""

    noise_power = State(real=True, memory=True)
    sound_power = State(real=True, memory=True)
    correlation = State(real=True, memory=True)
    peak = State(real=True)  # of the noise's power


class DriveTrim(Block):
    """Turns a speaker's drive down if its path proves louder than the model: `output` is a `gain` for the drive.

    `noise` is the error plus `sound`, which is what the model expects of the drive before this gain. Under a model
    that is too quiet, `noise` holds an inverted copy of `sound`, and the two grow together. Whenever such a copy
    sets a new peak, the gain falls by as much as the peak rose.

    gain: from 0.1 to 1, where it starts.

    >>> board = Breadboard(noise=DataSource([1, -4, 0]), sound=DataSource([0, 2, 0]), trim=DriveTrim())
    >>> board.connect("noise", "trim.noise").connect("sound", "trim.sound").run(record=["trim"])["trim"]
    array([1.  , 1.  , 0.25])
    """

    gain: Any = parameter(default=1.0, at_least=LEAST_GAIN, at_most=1, learned=True)
    noise = In("n")
    sound = In("n")
    _echoes = Echoes()

    @emit(real=True)
    def output(gain: Vector) -> Scalar:
        return gain[0]

    @update(learns=True)
    def _trim(noise: Vector, sound: Vector, gain: Vector, _echoes: Echoes) -> None:
        power = norm2(noise)
        _echoes.noise_power += (power - _echoes.noise_power) * (1 / COPY_SAMPLES)
        _echoes.sound_power += (norm2(sound) - _echoes.sound_power) * (1 / COPY_SAMPLES)
        _echoes.correlation += (vdot(sound, noise).real - _echoes.correlation) * (1 / COPY_SAMPLES)
        is_copy = -_echoes.correlation > COPY_LIKENESS * np.sqrt(_echoes.noise_power) * np.sqrt(_echoes.sound_power)
        is_own = is_copy & (_echoes.sound_power > LEAST_GAIN * LEAST_GAIN * _echoes.noise_power)
        kept = select(is_own & (power > _echoes.peak), np.sqrt(divide(_echoes.peak, power)), 1.0)
        gain[0] = max(gain[0] * kept, LEAST_GAIN)
        _echoes.peak = max(PEAK_KEPT * _echoes.peak, power)

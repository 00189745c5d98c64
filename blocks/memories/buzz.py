"""Follow the many harmonics of a buzz, at a cost that does not grow with their number."""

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
    conj,
    divide,
    emit,
    fft,
    from_parts,
    ifft,
    parameter,
    size,
    switch,
    update,
)

POINTS_PER_PERIOD = 8  # of the highest harmonic, at least
HOP_CYCLES = 4  # a frame is a triangle of two hops, so it is deaf to tones that would seem steady from hop to hop
SLOW_KEEP, FAST_KEEP = 15 / 16, 1 / 2  # of a mean's weight, at each hop
SLOW_PROOF, FAST_PROOF = 6.0, 4.0  # of a mean's power to its variance, below which it is chance
NEIGHBORS = 4  # to each side, that tell of the noise at a harmonic
MOST_TRUST = 1e4  # of a mean over a new frame, so that a silence is not remembered for ever
FIRST_FRAMES = 4
USUAL_SLIP = 0.02  # radians of the fundamental
SLIP_GAIN, DRIFT_GAIN, DRIFT_KEEP = 0.35, 0.1, 0.95


class Mean(StateGroup):
    """For each bin, a mean of the frames in which each counts inversely to its noise."""

    value = State("length", complex=True)
    variance = State("length", real=True)


class Tables(StateGroup):
    """One cycle each, by phase."""

    rising = State("length", complex=True, memory=True)  # the input, under the first half of the next frame
    falling = State("length", complex=True, memory=True)  # and under this frame
    frames = State(real=True)


class Timing(StateGroup):
    """A loop that keeps the table in step, since high harmonics show a slip that the fundamental does not."""

    lead = State(real=True)  # in radians of the fundamental, times `certainty`
    certainty = State(real=True)
    drift = State(real=True)  # radians a hop
    trim = State(real=True)  # as a share of the frequency


class Bins(StateGroup):
    played = State("length", complex=True)
    earlier = State("length", complex=True)  # what was played in the hop before
    heard = State("length", complex=True)  # in the last frame
    scatter = State("length", real=True)  # the recent power of its changes
    change = State("length", real=True, scratch=True)
    left = State("length", complex=True, scratch=True)


class BuzzTracker(Block):
    """y = the harmonics of a buzz that are there. Its input is what is left of the signal after y is taken away.

    It sums its input by the phase of the fundamental, transforms that sum every four cycles, and plays one cycle from a
    table. A harmonic is played only as far as it stands out from the noise beside it, so the signal is left as it is
    at the others. A quick mean corrects the slow one where the harmonic clearly moves. Quiet frames count most, so a
    buzz that is learned in the pauses of speech is removed during it.

    frequency: the fundamental, in cycles a sample.
    lowest, highest: the harmonics that it follows. Those from half the sample rate on are left out.

    >>> board = Breadboard(x=Sine(0.3), rest=Difference(), buzz=BuzzTracker(0.1, highest=4))
    >>> _ = board.connect("x", "rest.a", "buzz", "rest.b")
    >>> bool(board.run(samples=2000, record="rest")["rest"][-100:].std() < 0.02)
    True
    """

    lanes = False
    frequency: Any = parameter(default=0.1, at_least=0, at_most=0.5)
    lowest: int = size(default=1)
    highest: int = size(default=10, at_most=1000)
    enabled: Any = switch(default=True, kw_only=True)
    input = In()
    _played = State(lambda sizes: sizes.length + 1)  # of the input's own type
    _cycles = State(real=True)  # since the hop began
    _tables = Tables()
    _bins = Bins()
    _slow = Mean()
    _fast = Mean()
    _timing = Timing()

    @property
    def length(self) -> int:
        """The points of a table."""
        return 1 << (POINTS_PER_PERIOD * self.highest - 1).bit_length()

    @emit(real=True)
    def _place(length: int, _cycles: Vector) -> Scalar:
        return (_cycles[0] - int(_cycles[0])) * length

    @emit(real=True)
    def _step(frequency: Scalar, _timing: Timing) -> Scalar:
        return frequency * (1 + _timing.trim)

    @emit
    def output(_place: Scalar, _played: Vector) -> Scalar:
        i = int(_place)
        return _played[i] + (_place - i) * (_played[i + 1] - _played[i])

    @update(learns=True)
    def _learn(
        input: Scalar,
        frequency: Scalar,
        lowest: int,
        highest: int,
        length: int,
        _place: Scalar,
        _step: Scalar,
        _cycles: Vector,
        _played: Vector,
        _tables: Tables,
        _bins: Bins,
        _slow: Mean,
        _fast: Mean,
        _timing: Timing,
    ) -> None:
        i, late = int(_place), input * (_cycles[0] / HOP_CYCLES)
        following, share = (i + 1) % length, _place - i
        _tables.rising[i] += (1 - share) * late
        _tables.rising[following] += share * late
        _tables.falling[i] += (1 - share) * (input - late)
        _tables.falling[following] += share * (input - late)
        if _cycles[0] + _step >= HOP_CYCLES:
            top = min(highest, int(0.5 / frequency - 1 / (2 * HOP_CYCLES)))
            fft(_bins.left, _tables.falling)
            _tables.frames = min(_tables.frames + 1, FIRST_FRAMES)
            _timing.lead = _timing.certainty = 0
            for side in range(2):
                revise(_bins, _slow, _fast, _timing, lowest, top, 1 - 2 * side, frequency / HOP_CYCLES, _tables.frames)
            slip = _timing.lead / (_timing.certainty + 1 / (USUAL_SLIP * USUAL_SLIP))
            _timing.drift = DRIFT_KEEP * _timing.drift + DRIFT_GAIN * slip
            _timing.trim = (_timing.drift + SLIP_GAIN * slip) / (2 * np.pi * HOP_CYCLES)
            ifft(_tables.falling, _bins.played)
            for j in range(length):
                point = length * _tables.falling[j]
                _played[j] = from_parts(input, point.real, point.imag)
                _tables.falling[j], _tables.rising[j] = _tables.rising[j], 0
            _played[length] = _played[0]

    @update
    def _turn(_step: Scalar, _cycles: Vector) -> None:
        _cycles[0] += _step
        if _cycles[0] >= HOP_CYCLES:
            _cycles[0] -= HOP_CYCLES


def revise(
    bins: Bins, slow: Mean, fast: Mean, timing: Timing, lowest: int, top: int, side: int, scale: Scalar, frames: Scalar
) -> None:
    """Take in a frame's harmonics of one sign, and choose how much of each to play."""
    length = len(bins.played)
    for k in range(lowest, top + 1):
        at = (length + side * k) % length
        heard = (bins.played[at] + bins.earlier[at]) / 2 + scale * bins.left[at]
        bins.change[k] = abs2(heard - bins.heard[at]) / 2
        bins.heard[at], bins.earlier[at] = heard, bins.played[at]
        bins.scatter[at] += (bins.change[k] - bins.scatter[at]) / frames
    for k in range(lowest, length // 2):
        at = (length + side * k) % length
        bins.played[at] = 0
        if k <= top:
            below = mean_of(bins.change, max(k - NEIGHBORS, lowest), k)
            above = mean_of(bins.change, k, min(k + NEIGHBORS, top))
            noise = max(min(below, above), bins.scatter[at], bins.change[k])  # a tone on one side is no noise here
            recent, weight = proven(fast.value[at], SLOW_PROOF * fast.variance[at]), divide(2 * k, noise)
            timing.lead += side * weight * (bins.heard[at] * conj(recent)).imag
            timing.certainty += k * weight * abs2(recent)
            add_frame(slow, at, bins.heard[at], noise, SLOW_KEEP)
            add_frame(fast, at, bins.heard[at], noise, FAST_KEEP)
            if frames >= FIRST_FRAMES:
                steady = proven(slow.value[at], SLOW_PROOF * slow.variance[at])
                proof = FAST_PROOF if abs2(steady) > 0 else 2 * FAST_PROOF
                bins.played[at] = steady + proven(fast.value[at] - steady, proof * fast.variance[at])


def mean_of(values: Vector, first: int, last: int) -> Scalar:
    mean = 0 * values[0]
    for j in range(first, last + 1):
        mean += values[j]
    return mean / (last + 1 - first)


def add_frame(mean: Mean, at: int, heard: Scalar, noise: Scalar, keep: float) -> None:
    variance = max(mean.variance[at] / keep, noise / MOST_TRUST)
    gain = variance / (variance + noise) if mean.variance[at] > 0 else 1 + 0 * noise
    mean.value[at] += gain * (heard - mean.value[at])
    mean.variance[at] = gain * noise


def proven(value: Scalar, chance: Scalar) -> Scalar:
    """Nothing of a value whose power is within chance, and nearly all of one that is well beyond."""
    return value * (1 - abs2(divide(chance, abs2(value)))) if abs2(value) > chance else 0 * value

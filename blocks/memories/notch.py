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
    conj,
    divide,
    emit,
    option,
    parameter,
    select,
    switch,
    update,
)

from .offsets import RunningMean, beyond_chance, follow

EDGE = 1e-4  # at 0 and at 0.5 the lattice would lose sight of its input, and stay there
SCOUTS = 5
LOWEST_RATE, RATE_RATIO = 1 / 64, 5.0  # of the later scouts' filters: corners at 0.0025, 0.013, 0.08, a difference
OFFSET_MEMORY, OFFSET_THRESHOLD = 4096, 0.15  # samples, and standard deviations
JUDGING_MEMORY = 256  # samples
RESOLUTION = 5e-4  # cycles a sample; nothing slower can prove steady within that memory
STEADY_SHARE = 0.1  # of a frequency; one that wanders less is as steady as any
LEAST_STEADINESS = 3.0  # out of 100, for a slow tone whose half cycles have not yet proved it
NOISE_MARGIN = 1.5  # times the share of white noise that a notch removes
SURE_STEADINESS = 50.0
SURE_RATIO = 1e6  # by which a find that is that steady, and well above the noise, counts more
MOST_IRREGULARITY = 0.02  # of a slow tone's half cycles
SHORTEST_SWING = 20  # samples; a quicker tone can prove steady, and may only ride on what the first scout has found
REGULAR_SHARE = 0.7  # of the recent half cycles: two in a row
LOYALTY = 1.5  # the factor by which another find must beat the one that is followed
SAME_FIND = 0.01  # cycles a sample


class Swings(StateGroup):
    """The half cycles of what the first two filters take away. Those of a tone are alike, however slow it is."""

    side = State(real=True, memory=True)  # 1 above zero, and 0 below
    samples = State(3, real=True, memory=True)  # of this one and the last two
    energy = State(3, real=True, memory=True)
    regularity = State(real=True, memory=True)  # from 0 to 1


class Scouts(StateGroup):
    """Notches that only search. Each but the first hears the input of the one before it through a high-pass filter."""

    frequency = State(SCOUTS, real=True, memory=True)
    slow = State(SCOUTS, memory=True)  # what its filter takes away
    inner = State(SCOUTS, memory=True)
    outer = State(SCOUTS, memory=True)
    power = State(SCOUTS, real=True, memory=True)
    removed = State(SCOUTS, real=True, memory=True)  # the power that it removes, beyond a share of white noise
    rest = State(SCOUTS, real=True, memory=True)  # that share
    centre = State(SCOUTS, real=True, memory=True)  # the mean and variance of its frequency
    wander = State(SCOUTS, real=True, memory=True)
    swings = Swings()
    reported = State(real=True, memory=True, initial=-1)  # the frequency that they last gave


class AdaptiveNotch(Block):
    """A second-order notch that finds and follows one tone: `output` is x without it, and `tone` is the rest.

    y = (x + allpass(x)) / 2. The all-pass is a lattice of rotations, so it is stable however its frequency moves.
    That moves by y times the lattice's inner state, over their power: white noise does not bias it, and the
    input's level does not matter. It costs a sine, a cosine and about 25 products. Chain one for each tone.
    Regalia, "An improved lattice-based adaptive IIR notch filter", 1991.

    frequency: where it starts, in cycles a sample, from 0 to 0.5. Record it to see the track.
        On a complex signal it notches both signs of that frequency.
    bandwidth: between the half-power points, in cycles a sample, above 0 and at most 0.25. By default 0.03.
        Keep it below the tone's distance from 0 and from 0.5.
    step_size: from 0 to 1, as a share of the fastest tracking that this bandwidth allows. By default 0.5.
    ignores_rumble: the textbook notch goes to the strongest peak, which may be an offset or rumble. With this, five
        more notches search behind high-pass filters, and it follows the strongest find that is steady, at six
        times the cost. By default it does so, unless `bandwidth` or `step_size` is given.

    >>> board = Breadboard(x=Sine(0.1), notch=AdaptiveNotch()).connect("x", "notch")
    >>> print(f"{board.run(samples=2000).final['notch.frequency']:.4f}")
    0.1000
    """

    frequency: Any = parameter(default=0.25, at_least=0, at_most=0.5, learned=True)
    bandwidth: Any = parameter(default=None, stands_for={None: 0.03}, above=0, at_most=0.25, log=True)
    step_size: Any = parameter(default=None, stands_for={None: 0.5}, at_least=0, at_most=1, log=True)
    ignores_rumble: bool | None = option(default=None, choices=(False, True), kw_only=True)
    enabled: Any = switch(default=True, kw_only=True)
    input = In()
    _inner = State(memory=True)
    _outer = State(memory=True)
    _power = State(real=True, memory=True)
    _weight = State(real=True, memory=True)  # of all the samples in `_power`
    _mean = RunningMean()
    _variance = State(real=True)
    _scouts = Scouts()

    @property
    def _searches(self) -> bool:
        if self.ignores_rumble is None:
            return self.bandwidth is None and self.step_size is None
        return self.ignores_rumble

    @emit(real=True)
    def _width(bandwidth: Scalar) -> Scalar:
        return np.sin(np.pi * bandwidth) / np.cos(np.pi * bandwidth)

    @emit
    def _varying(input: Scalar, position: int, _searches: bool, _mean: RunningMean, _variance: Vector) -> Scalar:
        """A lattice that moves would turn an offset into noise."""
        if _searches:
            return input - select(position == 0, input, beyond_chance(_mean, _variance[0], OFFSET_THRESHOLD))
        return input

    @emit
    def tone(_varying: Scalar, _width: Scalar, _outer: Vector) -> Scalar:
        return band_of(_varying, _width, _outer[0])

    @emit
    def output(input: Scalar, tone: Scalar) -> Scalar:
        return input - tone

    @emit(real=True)
    def _angle(frequency: Vector) -> Scalar:
        return 2 * np.pi * frequency[0]

    @update(learns=True)
    def _track(
        _varying: Scalar,
        output: Scalar,
        step_size: Scalar,
        position: int,
        _searches: bool,
        _width: Scalar,
        frequency: Vector,
        _inner: Vector,
        _power: Vector,
        _weight: Vector,
        _scouts: Scouts,
    ) -> None:
        _weight[0] += _width / (1 + _width) * (1 - _weight[0])
        if _searches:
            search(_scouts, _varying, frequency[0], _width, step_size * _weight[0], position)
            frequency[0] = best_of(_scouts)
        else:
            _power[0] = next_power(_power[0], _inner[0], output, _width)
            frequency[0] = next_frequency(frequency[0], _power[0], _inner[0], output, _width, step_size * _weight[0])

    @update
    def _rotate(_varying: Scalar, _width: Scalar, _angle: Scalar, _inner: Vector, _outer: Vector) -> None:
        rotate(_inner, _outer, 0, _varying, _width, _angle)

    @update
    def _follow(input: Scalar, position: int, _searches: bool, _mean: RunningMean, _variance: Vector) -> None:
        if _searches:
            deviation = follow(_mean, input, OFFSET_MEMORY, position == 0)
            _variance[0] += (abs2(deviation) - _variance[0]) / _mean.count


def band_of(sample: Scalar, width: Scalar, outer: Scalar) -> Scalar:
    return (width * sample - np.sqrt(width) * outer) * (1 / (1 + width))


def rotate(inner: Vector, outer: Vector, k: int, sample: Scalar, width: Scalar, angle: Scalar) -> None:
    """Advance lattice k by one sample."""
    passed = (2 * np.sqrt(width) * sample - (1 - width) * outer[k]) * (1 / (1 + width))
    sine, cosine = np.sin(angle), np.cos(angle)
    outer[k] = sine * inner[k] - cosine * passed
    inner[k] = sine * passed + cosine * inner[k]


def next_power(power: Scalar, inner: Scalar, left: Scalar, width: Scalar) -> Scalar:
    return power + width / (1 + width) * (abs2(inner) + width * abs2(left) - power)


def next_frequency(
    frequency: Scalar, power: Scalar, inner: Scalar, left: Scalar, width: Scalar, step: Scalar
) -> Scalar:
    offset = np.sqrt(width) * divide((left * conj(inner)).real, power)
    return min(max(frequency - step * width / (1 + width) * offset / (2 * np.pi), EDGE), 0.5 - EDGE)


def search(scouts: Scouts, sample: Scalar, frequency: Scalar, width: Scalar, step: Scalar, position: int) -> None:
    """Move every scout by one sample. They start from `frequency`, and do so again if that is set from outside."""
    is_set, rate, share = frequency != scouts.reported, 0.0, 1 / min(position + 1.0, JUDGING_MEMORY)
    whole = sample
    for k in range(SCOUTS):
        sample = sample - scouts.slow[k]
        scouts.slow[k] += rate * sample
        sample = sample * (1 - rate / 2)  # for a gain of 1 far above the corner
        now, band = select(is_set, frequency, scouts.frequency[k]), band_of(sample, width, scouts.outer[k])
        scouts.power[k] = next_power(scouts.power[k], scouts.inner[k], sample - band, width)
        scouts.frequency[k] = next_frequency(now, scouts.power[k], scouts.inner[k], sample - band, width, step)
        rotate(scouts.inner, scouts.outer, k, sample, width, 2 * np.pi * now)

        if k == 2:
            follow_swings(scouts.swings, (whole - sample).real)
        rest = NOISE_MARGIN * width * abs2(sample - band)
        scouts.removed[k] += share * (abs2(band) - rest - scouts.removed[k])
        scouts.rest[k] += share * (rest - scouts.rest[k])
        scouts.centre[k] += 4 * min(share, 0.25) * (now - scouts.centre[k])
        scouts.wander[k] += share * (abs2(now - scouts.centre[k]) - scouts.wander[k])
        rate = min(max(rate * RATE_RATIO, LOWEST_RATE), 1.0)


def follow_swings(swings: Swings, sample: Scalar) -> None:
    """A half cycle ends when the sample is well across zero, and is compared with the last on the same side."""
    ends = ((2 * swings.side - 1) * sample < 0) & (4 * abs2(sample) * swings.samples[0] >= swings.energy[0])
    if anywhere(ends):
        unlike = mismatch(swings.samples[0], swings.samples[2]) + mismatch(swings.energy[0], swings.energy[2])
        verdict = select((unlike < MOST_IRREGULARITY) & (swings.samples[0] >= SHORTEST_SWING), 1.0, 0.0)
        swings.regularity += select(ends, verdict - swings.regularity, 0.0) / 2
        swings.side = select(ends, 1 - swings.side, swings.side)
        for i in range(2, -1, -1):
            swings.samples[i] = select(ends, swings.samples[i - 1] if i else 0 * sample, swings.samples[i])
            swings.energy[i] = select(ends, swings.energy[i - 1] if i else 0 * sample, swings.energy[i])
    swings.samples[0] += 1
    swings.energy[0] += abs2(sample)


def mismatch(a: Scalar, b: Scalar) -> Scalar:
    return abs2(divide(a - b, a + b))


def best_of(scouts: Scouts) -> Scalar:
    """The frequency of the scout whose find is most like a tone. On rumble, a frequency wanders by its own size."""
    best, last = -1 + 0 * scouts.reported, scouts.reported
    for k in range(SCOUTS):
        square = abs2(scouts.centre[k])
        steadiness = square / (scouts.wander[k] + RESOLUTION * RESOLUTION + STEADY_SHARE * STEADY_SHARE * square)
        if k == 0:
            steadiness = select(scouts.swings.regularity > REGULAR_SHARE, 1 / (STEADY_SHARE * STEADY_SHARE), steadiness)
        score = max(scouts.removed[k], 0.0) * max(steadiness, LEAST_STEADINESS)
        is_sure = (steadiness > SURE_STEADINESS) & (scouts.removed[k] > scouts.rest[k])
        score *= select(is_sure, SURE_RATIO, 1.0)
        score *= select(abs(scouts.frequency[k] - last) < SAME_FIND, LOYALTY, 1.0)
        scouts.reported = select(score > best, scouts.frequency[k], scouts.reported)
        best = max(best, score)
    return scouts.reported

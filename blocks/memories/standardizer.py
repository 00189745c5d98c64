from typing import Any

import numpy as np

from adaflow.kit import Block, In, Scalar, State, Vector, abs2, emit, parameter, peak, sign, switch, tiny, update

from .offsets import OUTLIER_RATIO, RunningMean, follow
from .power import reciprocal

LIMIT = 16.0  # standard deviations
SETTLING = 16  # samples, after which a level is held
GROWN = 4.0  # the mean of |y|^2 at which it is given up
LEAP = 16.0  # of a sample's power to the variance, if the past is no guide to the new level
QUIET = 1 / 16  # of a sample's power to the held one
SHORTEST_QUIET = 1024  # samples
REACH = 1.5  # of the largest deviation
UNBOUNDED = 1e38  # near the top of single precision's range
PULSE = 8.0  # standard deviations
MOST_CLICKS, CLICK_MEMORY = 16, 1024  # more in about this many samples are part of the signal
WITNESS_MEMORY = 4096  # samples
GIVEN_WORTH = 256  # samples, that a given level counts as


class Spread(RunningMean):
    variance = State(real=True)
    largest = State(real=True)  # deviation
    last = State()
    heard = State(real=True)
    quiet = State(real=True)  # samples in a row


class Standardizer(Block):
    """y = (x - offset) / scale, within 16 of zero. It learns both from each channel's mean and standard deviation.

    What learns from y needs it to keep its meaning, so they are held after 16 samples. They change again only when
    the mean of |y|^2 passes 4, or when x has stayed close to its mean for the last third of its history and at least
    1,024 samples. A sample that repeats the last is not counted, and a click counts as a smaller one.
    `gain` is 1 / scale, or zero while x has never varied. `reach` is a bound for an estimate of x - offset: while
    the block learns, it is about 1.5 times the largest deviation so far, and otherwise there is none.
    `witness` takes the y of a related signal. While that shows no pulses, rare clicks in x are not counted at all.

    memory: at least 1. The history covers all samples so far, and later about this many.
    offset, scale: where they start. A scale of zero means that nothing is known.
    proof: > 0. A scale no longer falls once this many samples have shown it, each by a step of half of it or more.

    >>> board = Breadboard(x=DataSource([100, 300, 400]), level=Standardizer()).connect("x", "level")
    >>> board.run(record=["level"])["level"]
    array([0., 0., 2.])
    """

    lanes = False
    memory: Any = parameter(default=65536.0, at_least=1, log=True)
    offset: Any = parameter(default=0.0, learned=True, kw_only=True)
    scale: Any = parameter(default=0.0, at_least=0, learned=True, kw_only=True)
    proof: Any = parameter(default=None, above=0, kw_only=True)
    enabled: Any = switch(default=True, kw_only=True)
    input = In()
    witness = In("others", optional=True)
    _spread = Spread()
    _clicks = State(real=True)  # recent ones
    _witnessed = State(real=True)  # samples, for which they still pass for pulses
    _steps = State(real=True)  # large ones, at this scale
    _next_sample = State(integer=True, initial=-1)  # the one after the last that it learned from

    @emit(real=True)
    def gain(scale: Vector) -> Scalar:
        return scale[0] * reciprocal(scale[0] * scale[0])

    @emit
    def output(input: Scalar, offset: Vector, gain: Scalar) -> Scalar:
        value = gain * (input - offset[0])
        return LIMIT * sign(value) if abs2(value) > LIMIT * LIMIT else value

    @emit(real=True)
    def reach(offset: Vector, sample: int, _spread: Spread, _next_sample: Vector) -> Scalar:
        bound = REACH * _spread.largest + abs(_spread.first + _spread.rise - offset[0])
        return bound + tiny(_spread.largest) if sample == _next_sample[0] else UNBOUNDED

    @update(learns=True)
    def _learn(
        input: Scalar,
        witness: Vector,
        memory: Scalar,
        proof: Scalar,
        sample: int,
        offset: Vector,
        scale: Vector,
        _spread: Spread,
        _clicks: Vector,
        _witnessed: Vector,
        _steps: Vector,
        _next_sample: Vector,
    ) -> None:
        _next_sample[0], power = sample + 1, scale[0] * scale[0]
        if witness is not None and _spread.heard > SETTLING:
            _witnessed[0] = WITNESS_MEMORY if peak(witness) > PULSE else max(_witnessed[0] - 1, 0.0)
            _clicks[0] *= 1 - 1 / CLICK_MEMORY
            if abs2(input - offset[0]) > OUTLIER_RATIO * max(_spread.peak, power):
                _clicks[0] += 1
                if _clicks[0] < MOST_CLICKS and _witnessed[0] == 0:
                    return
        if _spread.heard == 0 and power > 0:
            _spread.first, _spread.variance, _spread.peak = offset[0], power, OUTLIER_RATIO * power
            _spread.heard = _spread.count = GIVEN_WORTH
            _spread.largest = np.sqrt(_spread.peak)
        elif _spread.heard > 0 and input == _spread.last:
            return
        if 4 * abs2(input - _spread.last) >= power:
            _steps[0] += 1
        if proof is not None and _steps[0] >= proof:
            _spread.quiet = 0
        hold_level(_spread, input, memory, offset, scale)
        if scale[0] * scale[0] > 2 * power or 2 * scale[0] * scale[0] < power:
            _steps[0] = 0


def hold_level(spread: Spread, sample: Scalar, memory: Scalar, offset: Vector, scale: Vector) -> Scalar:
    """Add a sample, and move the offset and the scale if they no longer suit. It gives the sample's deviation."""
    power = scale[0] * scale[0]
    deviation = add_sample(spread, sample, power, memory)
    mean = spread.first + spread.rise
    has_grown = spread.variance + abs2(mean - offset[0]) > GROWN * power
    if has_grown and abs2(deviation) > LEAP * spread.variance:
        spread.count = SETTLING / 4
    if has_grown or spread.count <= SETTLING:
        offset[0], scale[0] = mean, np.sqrt(spread.variance)
    return deviation


def add_sample(spread: Spread, sample: Scalar, held_power: Scalar, memory: Scalar) -> Scalar:
    """Update the mean and the variance, which start again after a long quiet. It gives the sample's deviation."""
    is_quiet = abs2((sample - spread.first) - spread.rise) < QUIET * held_power
    spread.quiet = spread.quiet + 1 if is_quiet else 0
    restarts = spread.heard == 0 or spread.quiet > max(SHORTEST_QUIET, spread.heard / 3)
    if restarts:
        spread.quiet = spread.largest = 0
    spread.last, spread.heard = sample, min(spread.heard + 1, memory)
    deviation = follow(spread, sample, memory, restarts)
    spread.largest = max(spread.largest, abs(deviation))
    spread.variance += (abs2(deviation) * (1 - 1 / spread.count) - spread.variance) / spread.count
    return deviation

"""A block that keeps clicks and jumps of the offset from a filter that looks for tones."""

from typing import Any

from adaflow.kit import (
    Block,
    In,
    Scalar,
    State,
    StateGroup,
    Vector,
    abs2,
    anywhere,
    emit,
    parameter,
    select,
    size,
    update,
)

from .clicks import (
    WILD_RATIO,
    Event,
    Usual,
    click_bound,
    follow_event,
    hear,
    wild_bound,
)
from .power import next_power

JUMP_SAMPLES = 16
AGREEMENT = 4.0  # of a step's power to the variance about the new level


class Baseline(StateGroup):
    first = State(memory=True)  # the mean is kept relative to this, or an offset would round its small steps away
    rise = State(memory=True)
    count = State(real=True, memory=True)


class Jump(StateGroup):
    """The samples in a row that were blanked."""

    count = State(real=True, memory=True)
    mean = State(memory=True)
    squares = State(real=True, memory=True)  # about that mean
    least = State(real=True, memory=True)  # power
    held = State(real=True, memory=True)  # samples until the delay line is full of what followed a long run


class ClickBlanker(Block):
    """y = x - baseline as for a `DCBlocker`, but zero for a sample that is five times the usual size.

    After 16 such samples in a row, the baseline starts again at their level if they agree on one. If they do not, the
    signal has become louder, and passes, as it does at once if it was that loud lately. So neither a click nor a step
    reaches the filter behind it.
    `spoiled` counts the channels that are blanked, or were for that long within the last `hold` samples. Wire what
    the filter sees to `late`, and it also counts those whose onset has not reached the filter yet.

    memory: at least 1. The baseline is the mean of about this many samples.
    hold: the filter's reach. Pulses that keep coming within this many samples of each other are part of the signal.

    >>> x = np.append(np.sin(np.arange(100)), [100] * 20)
    >>> board = Breadboard(x=DataSource(x), varying=ClickBlanker()).connect("x", "varying")
    >>> result = board.run(record=["varying", "varying.baseline"])
    >>> print(abs(result["varying"][100:]).max().round(), result["varying.baseline"][-1].round())
    0.0 100.0
    """

    memory: Any = parameter(default=512.0, at_least=1, log=True)
    hold: int = size(default=64)
    input = In()
    late = In(optional=True)
    _late_power = State(real=True, memory=True)
    _mean = Baseline()
    _usual = Usual()
    _event = Event()
    _jump = Jump()

    @emit
    def baseline(input: Scalar, _mean: Baseline) -> Scalar:
        return select(_mean.count == 0, input, _mean.first + _mean.rise)

    @emit(real=True)
    def _blanked(input: Scalar, baseline: Scalar, _usual: Usual) -> Scalar:
        return select(abs2(input - baseline) > click_bound(_usual), 1.0, 0.0)

    @emit
    def output(input: Scalar, baseline: Scalar, _blanked: Scalar) -> Scalar:
        return (input - baseline) * (1 - _blanked)

    @emit(real=True, total=True)
    def spoiled(output: Scalar, late: Scalar, hold: int, _blanked: Scalar, _jump: Jump, _late_power: Vector) -> Scalar:
        spoils = _blanked + _jump.held
        if late is not None:
            spoils += select(abs2(output) > WILD_RATIO * (hold * _late_power[0] + abs2(late)), 1.0, 0.0)
        return min(spoils, 1.0)

    @update
    def _hear_late(late: Scalar, _late_power: Vector) -> None:
        if late is not None:
            _late_power[0] = next_power(_late_power[0], late)

    @update
    def _follow(
        input: Scalar,
        baseline: Scalar,
        output: Scalar,
        memory: Scalar,
        hold: int,
        _blanked: Scalar,
        _mean: Baseline,
        _usual: Usual,
        _event: Event,
        _jump: Jump,
    ) -> None:
        deviation = input - baseline
        power = abs2(deviation)
        _mean.first = select(_mean.count == 0, input, _mean.first)
        _mean.count = min(_mean.count + 1 - _blanked, memory)
        _mean.rise += output * (1 / _mean.count)
        follow_event(_event, _usual, power, power > wild_bound(_usual), power < 0, hold)
        # Only the first of a run counts, or a step would pass for a louder signal before it was judged.
        hear(_usual, power, (_blanked == 0) | ((_jump.count == 0) & (_usual.power > 0)))
        _usual.peak = max(_usual.peak, _usual.power)  # so that a keyed tone is let in at once when it comes again
        _jump.count = _blanked * (_jump.count + 1)
        _jump.held = select(_jump.count >= JUMP_SAMPLES, hold + 0.0, max(_jump.held - 1, 0.0))
        if anywhere(_blanked > 0):
            follow_jump(_jump, _mean, _usual, deviation)


def follow_jump(jump: Jump, mean: Baseline, usual: Usual, deviation: Scalar) -> None:
    """Add a blanked sample to its run, and take a long run for a step or for a louder signal."""
    starts = jump.count <= 1
    change = select(starts, 0 * deviation, deviation - jump.mean)
    jump.mean = select(starts, deviation, jump.mean + change * (1 / max(jump.count, 1.0)))
    jump.squares = select(starts, 0.0, jump.squares + abs2(change) * (1 - 1 / max(jump.count, 1.0)))
    jump.least = select(starts, abs2(deviation), min(jump.least, abs2(deviation)))

    is_over, variance = jump.count >= JUMP_SAMPLES, jump.squares * (1 / JUMP_SAMPLES)
    is_step = is_over & (abs2(jump.mean) > AGREEMENT * variance)
    mean.first = select(is_step, mean.first + mean.rise + jump.mean, mean.first)
    mean.rise = select(is_step, 0 * mean.rise, mean.rise)
    mean.count = select(is_step, jump.count, mean.count)
    usual.power = select(is_over, max(usual.power, select(is_step, variance, jump.least)), usual.power)
    jump.count = select(is_over, 0.0, jump.count)

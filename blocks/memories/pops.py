"""A pop is a jump of a sensor's offset. A signal's own edges look the same, but recur and cause no error."""

from typing import Any

from adaflow.kit import Block, In, Scalar, State, StateGroup, Vector, abs2, emit, parameter, rarely, select, update

from .offsets import CHANCE, LONG_MEMORY, DCBlocker, RunningMean, beyond_chance, follow
from .power import POWER_SAMPLES, next_power, reciprocal
from .shifts import Shift, chance_of_mean, forget_level, has_settled, note_pop

BLOCKED_SAMPLES = 2048.0
SHORTEST_MEMORY = 16.0  # to which a speedup may cut that
SURGE_RATIO = 25.0  # of a power to its usual value
USUAL_SAMPLES = 1024
WILD_RATIO = 4.0  # of a sample's power to the recent peak
LEVEL_SHARE = 0.3  # of the short-term power. The level of a click or of a louder noise holds less than this.
ABRUPT_SHARE = 0.25  # of the level's power, by which a sample is still ahead of it after a jump, but not on a slow wave
STILL_SAMPLES = 256  # in a row that are equal
FAINT_SHARE = 1e-5  # of the variance
SLOW_WEIGHT = 4.0  # of slow swings in the variance, since they take longer to average out of a mean
FIRST_SAMPLES = 128  # in which nothing is usual yet, so that any lasting shift is a pop


class Level(StateGroup):
    """The short-term mean of a signal that has no offset."""

    mean = State(memory=True)
    usual = State(real=True, memory=True)  # its power


class UsualShare(StateGroup):
    """A long mean of shares, in which a loud moment counts no more than any other."""

    share = State(real=True)
    count = State(real=True)


class Run(StateGroup):
    """The latest samples that are equal."""

    value = State()
    length = State(real=True)


def next_usual(usual: Scalar, sample: Scalar, position: int) -> Scalar:
    """The running mean of the power, in which a surge counts as a smaller one, so that it hides no other."""
    heard = select((abs2(sample) > SURGE_RATIO * usual) & (usual > 0), SURGE_RATIO * usual, abs2(sample))
    return usual + (heard - usual) * (1 / min(position + 1.0, USUAL_SAMPLES))


def follow_level(level: Level, sample: Scalar, position: int) -> None:
    level.mean += (sample - level.mean) * (1 / POWER_SAMPLES)
    level.usual = next_usual(level.usual, level.mean, position)


def start_again(mean: RunningMean, sample: Scalar, starts: Any) -> None:
    mean.first, mean.count = select(starts, sample, mean.first), select(starts, 1.0, mean.count)
    mean.rise *= select(starts, 0.0, 1.0)


class SurgeDetector(Block):
    """Gives 1 while a sample, or the mean of about the last 32, is more than five times its usual size, and else 0.

    `count` is the sum over the channels.

    >>> board = Breadboard(x=DataSource([1, -1] * 50 + [9]), surge=SurgeDetector()).connect("x", "surge")
    >>> board.run(record=["surge"])["surge"][-2:]
    array([0., 1.])
    """

    input = In()
    _usual = State(real=True, memory=True)
    _level = Level()

    @emit(real=True)
    def output(input: Scalar, _usual: Vector, _level: Level) -> Scalar:
        has_shifted = abs2(_level.mean) > SURGE_RATIO * _level.usual
        return select((abs2(input) > SURGE_RATIO * _usual[0]) | has_shifted, 1.0, 0.0)

    @emit(real=True, total=True)
    def count(output: Scalar) -> Scalar:
        return output

    @update
    def _follow(input: Scalar, position: int, _usual: Vector, _level: Level) -> None:
        _usual[0] = next_usual(_usual[0], input, position)
        follow_level(_level, input, position)


class PopBlocker(DCBlocker):
    """A `DCBlocker` that starts again, as for a new record, about 12 samples after a lasting jump of the level.

    A shift no larger than an earlier one may be part of the signal, as a square wave's edges are, so it counts only
    while `alarm` is above zero. Wire that from a `SurgeDetector` on a filter's error. It also keeps wild samples out of
    the baseline. `centered` is x less a much longer mean, as from an `OffsetRemover`, which starts again too.
    So it does once the signal has settled elsewhere, unless it has been swinging to and fro as slowly as that.
    `slowness` is the usual power of the output's changes over more than 32 samples, over that of its faster ones.
    It is summed over the channels.
    With learning off, that mean holds still and nothing starts again.
    The baseline has a slope as well, so a steady drift leaves no offset. A still sensor soon gives exactly 0.

    memory: as for `DCBlocker`. `speedup`, from a `DriftDetector`, is added to its reciprocal.
    offset: the longer mean, until the first sample has been learned.

    >>> board = Breadboard(x=DataSource([1, -1] * 500 + [100] * 14), varying=PopBlocker(), alarm=Constant(1))
    >>> board.connect("x", "varying").connect("alarm", "varying.alarm").run(record=["varying"])["varying"][-3:].round()
    array([100.,   0.,   0.])
    """

    memory: Any = parameter(default=BLOCKED_SAMPLES, at_least=1, log=True)
    offset: Any = parameter(default=0.0, learned=True, kw_only=True)
    alarm = In(real=True, broadcast=True)
    speedup = In(real=True, broadcast=True, optional=True)
    _level = Level()
    _power = State(real=True, memory=True)
    _slope = State(memory=True)
    _long = RunningMean()  # its `peak` is the power of the largest pop so far
    _variance = State(real=True)
    _run = Run()
    _slow = UsualShare()
    _shift = Shift()
    _wild = State(real=True)
    _counted = State(scratch=True)

    @emit
    def centered(input: Scalar, offset: Vector) -> Scalar:
        return input - offset[0]

    @emit(real=True, total=True)
    def slowness(_slow: UsualShare) -> Scalar:
        return _slow.share / (1 - _slow.share + 1 / USUAL_SAMPLES)

    # Only learning reads the alarm, which joins the channels. Otherwise a gap in one channel would hold them all.
    @update(learns=True)
    def _follow(output: Scalar, alarm: Scalar, position: int, _mean: RunningMean, _wild: Vector) -> None:
        is_wild = (alarm > 0) & (position >= FIRST_SAMPLES) & (abs2(output) > WILD_RATIO * _mean.peak)
        _wild[0] = select(is_wild, 1.0, 0.0)

    @update
    def _average(
        input: Scalar,
        baseline: Scalar,
        _wild: Vector,
        memory: Scalar,
        speedup: Scalar,
        position: int,
        _mean: RunningMean,
        _level: Level,
        _power: Vector,
        _slope: Vector,
        _counted: Vector,
    ) -> None:
        span = memory if speedup is None else max(memory / (1 + memory * speedup), min(memory, SHORTEST_MEMORY))
        deviation = input - baseline
        follow_level(_level, deviation, position)
        _power[0] = next_power(_power[0], deviation)
        _counted[0] = follow(_mean, select(_wild[0] > 0, baseline, input), span, position == 0)
        _wild[0] = 0
        _mean.rise += _slope[0]
        _slope[0] += _counted[0] * (1 / (4 * span * span))  # critically damped

    @update(learns=True)
    def _learn(
        input: Scalar,
        baseline: Scalar,
        alarm: Scalar,
        position: int,
        offset: Vector,
        _mean: RunningMean,
        _level: Level,
        _power: Vector,
        _slope: Vector,
        _counted: Vector,
        _long: RunningMean,
        _variance: Vector,
        _run: Run,
        _slow: UsualShare,
        _shift: Shift,
    ) -> None:
        _long.count = min(_long.count + 1, LONG_MEMORY)
        gap, share = (baseline - _long.first) - _long.rise, 1 / _long.count
        _long.rise += (gap + _counted[0]) * share
        _variance[0] += (abs2(_counted[0]) + SLOW_WEIGHT * abs2(gap) - _variance[0]) * share
        shift = abs2(_level.mean)
        _slow.count = min(_slow.count + 1, LONG_MEMORY / 4)
        trust = min(_long.count / _slow.count, 1.0)  # what follows a pop is not usual
        _slow.share += (min(shift * reciprocal(_power[0]), 1.0) - _slow.share) * (trust / _slow.count)
        is_suspect = ((alarm > 0) | (shift > _long.peak)) & (shift > min(SURGE_RATIO * _level.usual, _mean.peak))
        is_abrupt = abs2(input - baseline - _level.mean) > ABRUPT_SHARE * shift
        has_popped = (is_suspect | (position < FIRST_SAMPLES)) & (shift > LEVEL_SHARE * _power[0]) & is_abrupt
        # Of a sensor that holds still, only the filter's own fading tail is left, which a learner would try to fit.
        _run.length, _run.value = select(input == _run.value, _run.length + 1, 0.0), input
        is_still = (_run.length > STILL_SAMPLES) & (_power[0] > 0)
        has_moved = has_settled(_shift, baseline - offset[0] + _counted[0], _long.count)
        if rarely(has_popped | has_moved | is_still | (_long.count == 1)):
            # At its mean it is silent, and shows its offset exactly. Elsewhere it may be heard, while the tail lasts.
            is_silent = is_still & (abs2(gap + _counted[0]) < CHANCE * CHANCE * _variance[0])
            is_still = is_still & (_power[0] < FAINT_SHARE * _variance[0])
            starts = has_popped | is_silent | (_long.count == 1)
            _long.peak = max(_long.peak, select(has_popped, abs2(input - baseline), 0.0))
            _variance[0] = select(starts | has_moved, 0.0, _variance[0])
            note_pop(_shift, input - baseline, has_popped)
            forget_level(_shift, starts | has_moved)
            start_again(_long, input, starts | has_moved)
            start_again(_mean, input, starts | is_still)
            keep = select(starts | is_still, 0.0, 1.0)
            _level.mean *= keep
            _power[0] *= keep
            _slope[0] *= keep
        offset[0] = beyond_chance(_long, min(CHANCE * CHANCE * _variance[0], chance_of_mean(_shift, _long.count)), 1.0)

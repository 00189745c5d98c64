"""Blocks that tell a signal's clicks from its own sudden events, by what follows them."""

from typing import Any

import numpy as np

from adaflow.kit import (
    Block,
    History,
    In,
    Scalar,
    State,
    StateGroup,
    Vector,
    abs2,
    anywhere,
    emit,
    parameter,
    push,
    select,
    size,
    switch,
    update,
)

from .offsets import OUTLIER_RATIO
from .power import POWER_SAMPLES, next_power

WILD_RATIO = 25.0  # of a sample's power to the usual power
SUSPECT_SHARE = 9 / WILD_RATIO
DOUBT = 0.05  # the least chance that a suspect is a click, or that it is none
ACQUITTAL = 12.0  # usual powers by which the repaired line has done worse
IMPULSE_RATIO = 3.0  # by which the repaired line must win where clicks are rare
LONGEST_BURST = 8  # samples, in which the raw line's luck is not held against the repaired one
RECORD_TRIALS = 16
FEW_SAMPLES = 16  # a usual power from about this many is uncertain, so the bound is wider
PEAK_MEMORY = 2048  # samples
LONGEST_CLICK = 32  # samples
PATIENCE = 4  # holds. Wild samples that keep coming for this long lie within the filter's reach of each other.
CLEAR_RATIO = 1.5  # between the errors' energies with the wild samples and without them
REACH = 4.0  # of the input's peak power, as for the adaptors' safeguard
JUMP_SAMPLES = 16
AGREEMENT = 4.0  # of a step's power to the variance about the new level


class Usual(StateGroup):
    """What a signal is like without its clicks."""

    power = State(real=True, memory=True)
    count = State(real=True, memory=True)
    peak = State(real=True, memory=True)  # of the wild samples that proved to be part of the signal


class Event(StateGroup):
    """Wild samples, each within a hold of the last."""

    left = State(real=True, memory=True)  # samples until it is over
    age = State(real=True, memory=True)
    run = State(real=True, memory=True)  # wild samples in a row
    peak = State(real=True, memory=True)


def wild_bound(usual: Usual) -> Scalar:
    return WILD_RATIO * abs2(1 + FEW_SAMPLES / max(usual.count, 1.0)) * usual.power


def click_bound(usual: Usual) -> Scalar:
    return max(wild_bound(usual), OUTLIER_RATIO * usual.peak)


def hear(usual: Usual, power: Scalar, counts: Any) -> None:
    """Follow the usual power. An outlier counts as a smaller one, and a short first memory leaves no tail."""
    heard = select(usual.power > 0, min(power, OUTLIER_RATIO * usual.power), power)
    usual.power += select(counts, heard - usual.power, 0.0) * (1 / min(1 + usual.count / 4, POWER_SAMPLES))
    usual.count = select(usual.power > 0, min(usual.count + 1, PEAK_MEMORY), 0.0)
    usual.peak *= 1 - 1 / PEAK_MEMORY


def follow_event(event: Event, usual: Usual, power: Scalar, is_wild: Any, is_explained: Any, hold: int) -> None:
    """An event that is explained or goes on and on raises the peak, but by one step, in case it was a click."""
    event.peak = select(event.age > 0, event.peak, 0.0)
    event.peak = select(is_wild, max(event.peak, power), event.peak)
    event.run = select(is_wild, event.run + 1, 0.0)
    event.left = select(is_wild, hold - 1.0, max(event.left - 1, 0.0))
    lasts = event.age >= PATIENCE * hold + LONGEST_CLICK
    if anywhere((event.peak > 0) & (lasts | (event.left == 0))):
        bound = click_bound(usual)
        proven = select(bound > 0, min(event.peak, bound), event.peak)
        usual.peak = select(lasts | (is_explained & (event.left == 0)), max(usual.peak, proven), usual.peak)
    event.age = select(lasts | (event.left == 0), 0.0, event.age + 1)


class Errors(StateGroup):
    """The energy of the errors since an event began."""

    kept = State(real=True, memory=True)  # with its wild samples in the delay line
    repaired = State(real=True, memory=True)  # and without


class Trial(StateGroup):
    """Whether the latest suspect sample was a click."""

    left = State(real=True, memory=True)  # samples until it has left the delay line
    lead = State(real=True, memory=True)  # of the repaired line, in energy of the errors; above 0 for a click
    record = State(real=True, memory=True)  # the recent share of suspects that were clicks


class ClickFinder(Block):
    """Finds the clicks in a signal that is predicted from its own past. `spoiled` counts the channels that have one.

    A sample is suspect if the error of its `estimate` is three times the usual size. `output` is the repaired delay
    line. Feed it to a copy of the predictor's synapse, and wire the result to `expected`, which takes a suspect's
    place. After a click the copy does better, since the signal goes on as if nothing had happened. After a real
    impulse it does worse. Until that shows, an error of five times the usual size is a click, unless such impulses
    have proved real, and a smaller one is whatever most suspects were.

    `believed` counts the channels whose repaired line is the likelier. Wire it to `repaired`, and `guarded` is then the
    better of the two estimates. `newest` is the likelier delay line from this sample back, for a forecast.

    taps, horizon: those of the predictor.

    >>> board = Breadboard(x=DataSource([1, -1] * 20 + [50, 1, -1]), clicks=ClickFinder(1), zero=Constant(0))
    >>> _ = board.connect("x", "clicks").connect("zero", "clicks.estimate").connect("zero", "clicks.expected")
    >>> board.run(record=["clicks.spoiled"])["clicks.spoiled"][-4:]
    array([0., 1., 1., 0.])
    """

    taps: int = size(default=1)
    horizon: int = size(default=1)
    repaired: Any = switch(default=False, kw_only=True)
    input = In()
    estimate = In()
    expected = In()
    _usual = Usual()
    _event = Event()
    _errors = Errors()
    _trial = Trial()
    _raw = History("input", "hold")
    _past = State(lambda sizes: sizes.taps + sizes.horizon - 1, memory=True)
    _loudest = State(real=True, memory=True)
    _held = State(real=True, memory=True)  # samples of the hold that are left

    @property
    def hold(self) -> int:
        """The samples that a click spoils."""
        return self.taps + self.horizon

    @emit(real=True)
    def _surprise(input: Scalar, estimate: Scalar, expected: Scalar, _event: Event, _trial: Trial) -> Scalar:
        # In a burst, the raw line may foretell a sample by chance.
        in_burst = (_trial.lead > 0) & (_event.run >= 2) & (_event.run < LONGEST_BURST)
        return select(in_burst, abs2(input - expected), min(abs2(input - estimate), abs2(input - expected)))

    @emit(real=True)
    def _suspect(_surprise: Scalar, _usual: Usual) -> Scalar:
        return select((_surprise > SUSPECT_SHARE * wild_bound(_usual)) & (_usual.power > 0), 1.0, 0.0)

    @emit(real=True)
    def _holding(_surprise: Scalar, _suspect: Scalar, hold: int, _usual: Usual, _held: Vector) -> Scalar:
        return select((_suspect > 0) & (_surprise > click_bound(_usual)), hold + 0.0, _held[0])

    @emit(real=True)
    def _lead(
        input: Scalar,
        estimate: Scalar,
        expected: Scalar,
        hold: int,
        _suspect: Scalar,
        _holding: Scalar,
        _usual: Usual,
        _event: Event,
        _trial: Trial,
        _held: Vector,
    ) -> Scalar:
        chance = min(max(select(_holding > 0, 1.0, _trial.record), DOUBT), 1 - DOUBT)
        # Impulses and bursts are not Gaussian, so the line that is less likely beforehand must win by a ratio too.
        burst = select(_event.age < LONGEST_BURST, 0.0, 1.0)
        ratio = select((_suspect > 0) & (chance > 0.5), burst, max(1.0, IMPULSE_RATIO * (1 - 2 * chance)))
        lead = select(_trial.left > 0, _trial.lead + abs2(input - estimate) - ratio * abs2(input - expected), 0.0)
        # Likely clicks in a row are tried together.
        opens = (_suspect > 0) & ((select(_holding == hold, _held[0], _trial.left) < hold - 1) | (chance < 0.5))
        if anywhere(opens):
            odds = 2 * _usual.power * np.log(chance / (1 - chance))
            lead = select(opens, select(odds > 0, max(lead, 0.0), min(lead, 0.0)) + odds, lead)
        return lead

    @emit(shape="taps")
    def output(out: Vector, horizon: int, _past: Vector) -> None:
        for i in range(len(out)):
            out[i] = _past[horizon - 1 + i]

    @emit(shape="taps")
    def newest(out: Vector, expected: Scalar, _suspect: Scalar, _lead: Scalar, _raw: Vector, _past: Vector) -> None:
        out[0] = select((_lead > 0) & (_suspect > 0), expected, _raw[0])
        for i in range(1, len(out)):
            out[i] = select(_lead > 0, _past[i - 1], _raw[i])

    @emit(real=True, total=True)
    def believed(_trial: Trial) -> Scalar:
        return select((_trial.left > 0) & (_trial.lead > 0), 1.0, 0.0)

    @emit
    def guarded(
        input: Scalar, estimate: Scalar, expected: Scalar, repaired: Scalar, _holding: Scalar, _loudest: Vector
    ) -> Scalar:
        # A paused adaptor has no safeguard, and nor has the copy.
        better = select(repaired != 0, expected, estimate)
        is_beyond = abs2(better) > REACH * max(_loudest[0], abs2(input))
        return better * select(((_holding > 0) | (repaired != 0)) & is_beyond, 0.0, 1.0)

    @emit(real=True, total=True)
    def spoiled(_holding: Scalar, _lead: Scalar) -> Scalar:
        return select((_holding > 0) | (_lead > 0), 1.0, 0.0)

    @update
    def _judge(
        input: Scalar,
        estimate: Scalar,
        expected: Scalar,
        hold: int,
        _surprise: Scalar,
        _holding: Scalar,
        _usual: Usual,
        _event: Event,
        _errors: Errors,
        _held: Vector,
        _loudest: Vector,
    ) -> None:
        _loudest[0] = max(_loudest[0], abs2(input))
        _held[0] = max(_holding - 1, 0.0)
        _errors.kept = select(_event.age > 0, _errors.kept, 0.0) + abs2(input - estimate)
        _errors.repaired = select(_event.age > 0, _errors.repaired, 0.0) + abs2(input - expected)
        is_wild = (_surprise > wild_bound(_usual)) & (_usual.power > 0)
        follow_event(_event, _usual, _surprise, is_wild, _errors.repaired > CLEAR_RATIO * _errors.kept, hold)
        # A clear click takes the peak down a step, so that a wrong verdict does not last.
        was_click = (_event.left == 0) & (_errors.kept > CLEAR_RATIO * _errors.repaired) & (_event.peak > 0)
        _usual.peak *= select(was_click, 1 / OUTLIER_RATIO, 1.0)
        _usual.power = select(_event.run >= LONGEST_CLICK, _surprise, _usual.power)
        hear(_usual, _surprise, _surprise >= 0)

    @update
    def _try(
        expected: Scalar,
        hold: int,
        _suspect: Scalar,
        _lead: Scalar,
        _usual: Usual,
        _event: Event,
        _trial: Trial,
        _raw: Vector,
        _past: Vector,
    ) -> None:
        push(_past, select(_suspect > 0, expected, _raw[0]))
        is_cleared = (_lead < -ACQUITTAL * _usual.power) & (_suspect == 0) & (_event.left == 0)
        ends = (_trial.left > 0) & (_suspect == 0) & ((_trial.left == 1) | is_cleared)
        _trial.record += select(ends, select(_lead > 0, 1.0, 0.0) - _trial.record, 0.0) * (1 / RECORD_TRIALS)
        _trial.left = select(_suspect > 0, hold - 1.0, select(ends, 0.0, max(_trial.left - 1, 0.0)))
        _trial.lead = _lead
        if anywhere(is_cleared):
            for i in range(len(_past)):
                _past[i] = select(is_cleared, _raw[i], _past[i])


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

"""Finds the jumps of an offset in a filter's signals, and tells them from a step that passes through the path."""

from typing import Any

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
    fill,
    parameter,
    peak,
    select,
    update,
)

BLOCK = 16  # samples
FIRST_BLOCKS = 24  # before which a slow signal has yet to show its range
LEAP_RATIO = 4.0  # of a power to its usual peak
PEAK_KEPT = 1 - 1 / 64  # in each block
STALE_RATIO, STALE_KEPT = 100.0, 0.8  # a peak this far above the signal falls faster, so that it hides no jump for long
PROOF_BLOCKS = 32.0  # that a shift must last, which is longer than half a period of audible sound
CLEAN_RATIO = 2.0  # of the earlier power. A block that varies less about a new level holds the old signal and a jump.
CLEAN_WORTH = 16.0  # blocks, that such a one counts as
EDGE_KEPT = 1 - 1 / 256  # in each block
JUMP_SHARE = 0.5  # of an edge, that a jump counts as. So two in a row are still jumps, but a square wave is not.
EXPLAINED_SHARE = 0.01  # of the desired signal's power. A smaller error refutes no step.


def watched(sizes: Any) -> int:
    """The channels of the input, of the desired signal and of the error, in that order."""
    return int(sizes.inputs + 2 * sizes.outputs)


class Shifts(StateGroup):
    """A shift begins when a block's mean leaps, and lasts while the later means keep its sign."""

    total = State(watched)  # over the present block
    energy = State(watched, real=True)  # likewise
    usual_level = State(watched, real=True)  # the peak of |a block's mean|^2
    usual_power = State(watched, real=True)  # the peak of a block's power
    level = State(watched)  # the last block's mean
    age = State(watched, real=True)  # in blocks, or 0 without a shift
    evidence = State(watched, real=True)  # in blocks
    size = State(watched, real=True)  # the largest |mean|^2 of the shift
    edge = State(watched, real=True)  # a shift of no larger size is the signal's own, since its like came before
    before = State(watched, real=True)  # the usual power when no channel had a shift
    since = State(watched, real=True)  # the largest power since then
    has_jumped = State(real=True)  # 1 or 0
    has_passed = State(real=True)  # likewise


class JumpDetector(Block):
    """Gives 1 for one sample once the offset of a filter's `input` or `desired` has jumped, and otherwise 0.

    A jump is a lasting shift in one of them, or in the filter's `error`. A large one is proved in about 64 samples, and
    a small one in about 500. It may instead be a step that passes through the path, which a filter should learn from.
    So it counts only once the filter has stopped working, or the other signal has stayed calm for `span` samples.
    `passed` is 1 from a step that the filter has explained until the next jump.

    span: >= 0. The samples within which a change of `input` reaches `desired`.

    >>> board = Breadboard(x=DataSource([1, -1] * 300), d=DataSource([1, -1] * 200 + [9, 7] * 100), jump=JumpDetector())
    >>> board = board.connect("x", "jump").connect("d", "jump.desired").connect("d", "jump.error")
    >>> board.run(record=["jump"])["jump"].nonzero()[0].tolist()
    [480]
    """

    span: Any = parameter(default=32.0, at_least=0)
    input = In("inputs")
    desired = In("outputs")
    error = In("outputs")
    _shifts = Shifts()
    _count = State(integer=True)  # of the samples in the present block
    _blocks = State(integer=True)

    @emit(real=True)
    def output(_shifts: Shifts) -> Scalar:
        return _shifts.has_jumped

    @emit(real=True)
    def passed(_shifts: Shifts) -> Scalar:
        return _shifts.has_passed

    @update(learns=True)
    def _watch(
        input: Vector,
        desired: Vector,
        error: Vector,
        span: Scalar,
        _shifts: Shifts,
        _count: Vector,
        _blocks: Vector,
    ) -> None:
        add_samples(_shifts, input, 0)
        add_samples(_shifts, desired, len(input))
        add_samples(_shifts, error, len(input) + len(desired))
        _count[0], _shifts.has_jumped = _count[0] + 1, 0
        if _count[0] == BLOCK:
            _count[0], _blocks[0] = 0, min(_blocks[0] + 1, FIRST_BLOCKS + 1)
            wait, known = 2 + span / BLOCK, 1.0 if _blocks[0] > FIRST_BLOCKS else 0.0
            follow_shifts(_shifts, known, 2 * wait + PROOF_BLOCKS)  # the error may lag by a span
            judge(_shifts, len(input), len(desired), wait)


def add_samples(shifts: Shifts, samples: Vector, first: int) -> None:
    for c in range(len(samples)):
        shifts.total[first + c] += samples[c]
        shifts.energy[first + c] += abs2(samples[c])


def next_usual(usual: Scalar, power: Scalar, kept: Scalar, known: Scalar) -> Scalar:
    """A peak that rises by steps. So a click leaves little trace, but edges that recur soon count as signal."""
    risen = select(known * usual > 0, min(power, LEAP_RATIO * usual), power)
    return max(risen, kept * usual)


def follow_shifts(shifts: Shifts, known: Scalar, oldest: Scalar) -> None:
    """Close a block. `known` is 0 while the usual peaks are first measured, and then 1."""
    is_calm = peak(shifts.age) == 0
    for c in range(len(shifts.age)):
        mean, power = shifts.total[c] * (1 / BLOCK), shifts.energy[c] * (1 / BLOCK)
        before = shifts.before[c] = select(is_calm, shifts.usual_power[c], shifts.before[c])
        shifts.since[c] = max(power, select(is_calm, 0.0, shifts.since[c]))
        lasts = (shifts.age[c] > 0) & (shifts.age[c] < oldest) & ((mean * conj(shifts.level[c])).real > 0)
        leaps = known * abs2(mean) > LEAP_RATIO * shifts.usual_level[c]
        variation = power - abs2(mean) + abs2(mean - shifts.level[c])
        is_clean = (abs2(mean) > LEAP_RATIO * before) & (variation <= CLEAN_RATIO * before)
        ends = select(lasts, 0.0, shifts.evidence[c]) >= PROOF_BLOCKS
        shifts.edge[c] = max(EDGE_KEPT * shifts.edge[c], select(ends, LEAP_RATIO * shifts.size[c], 0.0))
        shifts.size[c] = max(abs2(mean), select(lasts, shifts.size[c], 0.0))
        shifts.evidence[c] = select(lasts, shifts.evidence[c] + select(is_clean, CLEAN_WORTH, 1.0), 0.0)
        shifts.age[c] = select(lasts, shifts.age[c] + 1, select(leaps, 1.0, 0.0))
        shifts.level[c] = mean
        kept = select(shifts.usual_power[c] > STALE_RATIO * power, STALE_KEPT, PEAK_KEPT)
        shifts.usual_level[c] = next_usual(shifts.usual_level[c], abs2(mean), kept, known)
        shifts.usual_power[c] = next_usual(shifts.usual_power[c], power, kept, known)
    fill(shifts.total, 0)
    fill(shifts.energy, 0)


def judge(shifts: Shifts, inputs: int, outputs: int, wait: Scalar) -> None:
    """Decide whether the shifts are a jump, which ends them all, or a step that the filter explains."""
    before, since = shifts.before, shifts.since
    proven = age = input_leaps = desired_leaps = worked = fails = suffers = 0 * before[0]
    for c in range(len(before)):
        is_proven = (shifts.evidence[c] >= PROOF_BLOCKS) & (shifts.size[c] > shifts.edge[c])
        proven = select(is_proven, 1.0, proven)
        if c < inputs + outputs:  # a slow learner's error shifts too
            age = max(age, select(is_proven, shifts.age[c], 0.0))
    for c in range(inputs):
        input_leaps = select(since[c] > LEAP_RATIO * before[c], 1.0, input_leaps)
    for c in range(inputs, inputs + outputs):
        old_error, error = before[c + outputs], since[c + outputs]
        desired_leaps = select(since[c] > LEAP_RATIO * before[c], 1.0, desired_leaps)
        has_worked = LEAP_RATIO * old_error < before[c]
        share = max(divide(old_error, before[c]), EXPLAINED_SHARE)
        fails = select(has_worked & (error > max(share * since[c], before[c] / LEAP_RATIO)), 1.0, fails)
        suffers = select(has_worked & (error < LEAP_RATIO * old_error), suffers, 1.0)
        worked = select(has_worked, 1.0, worked)
    shared = input_leaps * desired_leaps
    has_jumped = (proven * fails != 0) | ((age > wait) & (suffers != 0) & (shared == 0))
    has_passed = (age > wait) & ((suffers == 0) | (shared * worked != 0))
    shifts.has_jumped = select(has_jumped, 1.0, 0.0)
    shifts.has_passed = select(has_jumped, 0.0, select(has_passed, 1.0, shifts.has_passed))
    for c in range(len(before)):
        shifts.edge[c] += select(has_jumped & (shifts.evidence[c] >= PROOF_BLOCKS), JUMP_SHARE * shifts.size[c], 0.0)
        shifts.age[c] *= 1 - shifts.has_jumped
        shifts.evidence[c] *= 1 - shifts.has_jumped

"""Finds the jumps of an offset in a filter's input, and tells them from a step that passes through the path."""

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
CALM_RATIO = 2.0  # likewise, for a signal that has not changed
PEAK_KEPT = 1 - 1 / 64  # in each block
STALE_RATIO, STALE_KEPT = 100.0, 0.8  # a peak this far above the signal falls faster, so that it hides no jump for long
PROOF_BLOCKS = 32.0  # that a shift must last, which is longer than half a period of audible sound
CLEAN_RATIO = 2.0  # of the earlier power. A block that varies less about a new level holds the old signal and a jump.
CLEAN_WORTH = 16.0  # blocks, that such a one counts as
EDGE_KEPT = 1 - 1 / 256  # in each block
JUMP_SHARE = 0.5  # of an edge, that a jump counts as. So two in a row are still jumps, but a square wave is not.
HUGE_RATIO = (
    100.0  # of a shift to the earlier power. A filter may hold still for such a one, so its error says nothing.
)
FAILED_SHARE = 0.5  # of the desired signal's power. A filter that leaves more has stopped working.
EXPLAINED_SHARE = 0.01  # of the desired signal's power. A smaller error refutes no step.


def watched(sizes: Any) -> int:
    """The channels of the input, of the desired signal and of the error, in that order."""
    return int(sizes.inputs + 2 * sizes.outputs)


class Powers(StateGroup):
    """A block's power is its mean for the input, and else its peak, since a filter may refit in a sample."""

    present = State(watched, real=True)
    usual = State(watched, real=True)  # its peak over the blocks
    before = State(watched, real=True)  # the usual power when the input had no shift
    since = State(watched, real=True)  # the largest power since then


class Shifts(StateGroup):
    """A shift of the input begins when a block's mean leaps, and lasts while the later means keep its sign."""

    mean = State("inputs")  # of the present block
    level = State("inputs")  # the last block's mean
    usual = State("inputs", real=True)  # the peak of |a block's mean|^2
    age = State("inputs", real=True)  # in blocks, or 0 without a shift
    evidence = State("inputs", real=True)  # in blocks
    size = State("inputs", real=True)  # the largest |mean|^2 of the shift
    edge = State("inputs", real=True)  # a shift of no larger size is the signal's own, since its like came before
    has_jumped = State(real=True)  # 1 or 0
    has_passed = State(real=True)  # likewise


class JumpDetector(Block):
    """Gives 1 for one sample once the offset of a filter's `input` has jumped, and otherwise 0.

    A jump is a lasting shift of `input` after which the filter stops working. A large one takes about 64 samples,
    and a small one about 500. If the filter was removing little, `desired` must stay calm for `span` samples.
    A shift that the filter explains is a step through the path. `passed` is 1 from then until `desired` leaps by itself
    or `input` jumps. A shift of `desired` alone is never a jump, since it may be the wanted signal.

    span: >= 0. The samples within which a change of `input` reaches `desired`.

    >>> board = Breadboard(x=DataSource([1, -1] * 200 + [9, 7] * 100), d=DataSource([1, -1] * 300), jump=JumpDetector())
    >>> board = board.add("error", Difference()).connect("d", "error.a", "jump.error").connect("x", "error.b")
    >>> board.connect("x", "jump").connect("d", "jump.desired").run(record=["jump"])["jump"].nonzero()[0].tolist()
    [448]
    """

    span: Any = parameter(default=32.0, at_least=0)
    input = In("inputs")
    desired = In("outputs")
    error = In("outputs")
    _powers = Powers()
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
        _powers: Powers,
        _shifts: Shifts,
        _count: Vector,
        _blocks: Vector,
    ) -> None:
        for c in range(len(input)):
            _shifts.mean[c] += input[c] * (1 / BLOCK)
            _powers.present[c] += abs2(input[c]) * (1 / BLOCK)
        add_peaks(_powers, desired, len(input))
        add_peaks(_powers, error, len(input) + len(desired))
        _count[0], _shifts.has_jumped = _count[0] + 1, 0
        if _count[0] == BLOCK:
            _count[0], _blocks[0] = 0, min(_blocks[0] + 1, FIRST_BLOCKS + 1)
            wait, known = 2 + span / BLOCK, 1.0 if _blocks[0] > FIRST_BLOCKS else 0.0
            is_calm = peak(_shifts.age) == 0
            follow_powers(_powers, is_calm, known)
            follow_shifts(_shifts, _powers, known, 2 * wait + PROOF_BLOCKS)  # the error may lag by a span
            judge(_shifts, _powers, len(desired), wait, is_calm & (peak(_shifts.age) == 0))
            fill(_shifts.mean, 0)
            fill(_powers.present, 0)


def add_peaks(powers: Powers, samples: Vector, first: int) -> None:
    for c in range(len(samples)):
        powers.present[first + c] = max(powers.present[first + c], abs2(samples[c]))


def next_usual(usual: Scalar, power: Scalar, is_stale: Any, known: Scalar) -> Scalar:
    """A peak that rises by steps. So a click leaves little trace, but edges that recur soon count as signal."""
    risen = select(known * usual > 0, min(power, LEAP_RATIO * usual), power)
    return max(risen, select(is_stale, STALE_KEPT, PEAK_KEPT) * usual)


def follow_powers(powers: Powers, is_calm: Any, known: Scalar) -> None:
    """Close a block. `known` is 0 while the usual peaks are first measured, and then 1."""
    for c in range(len(powers.present)):
        power, usual = powers.present[c], powers.usual[c]
        powers.before[c] = select(is_calm, usual, powers.before[c])
        powers.since[c] = max(power, select(is_calm, 0.0, powers.since[c]))
        powers.usual[c] = next_usual(usual, power, usual > STALE_RATIO * power, known)


def follow_shifts(shifts: Shifts, powers: Powers, known: Scalar, oldest: Scalar) -> None:
    for c in range(len(shifts.age)):
        mean, power, before = shifts.mean[c], powers.present[c], powers.before[c]
        lasts = (shifts.age[c] > 0) & (shifts.age[c] < oldest) & ((mean * conj(shifts.level[c])).real > 0)
        leaps = known * abs2(mean) > LEAP_RATIO * shifts.usual[c]
        variation = power - abs2(mean) + abs2(mean - shifts.level[c])
        is_clean = (abs2(mean) > LEAP_RATIO * before) & (variation <= CLEAN_RATIO * before)
        ends = select(lasts, 0.0, shifts.evidence[c]) >= PROOF_BLOCKS
        shifts.edge[c] = max(EDGE_KEPT * shifts.edge[c], select(ends, LEAP_RATIO * shifts.size[c], 0.0))
        shifts.size[c] = max(abs2(mean), select(lasts, shifts.size[c], 0.0))
        shifts.evidence[c] = select(lasts, shifts.evidence[c] + select(is_clean, CLEAN_WORTH, 1.0), 0.0)
        shifts.age[c] = select(lasts, shifts.age[c] + 1, select(leaps, 1.0, 0.0))
        shifts.level[c] = mean
        shifts.usual[c] = next_usual(shifts.usual[c], abs2(mean), powers.usual[c] > STALE_RATIO * power, known)


def judge(shifts: Shifts, powers: Powers, outputs: int, wait: Scalar, is_calm: Any) -> None:
    """Decide whether the shifts are a jump, which ends them all, or a step that the filter explains, or neither."""
    inputs = len(shifts.age)
    age = is_huge = leaps = stirs = fails = worsens = unexplained = 0 * shifts.age[0]
    for c in range(inputs):
        is_proven = (shifts.evidence[c] >= PROOF_BLOCKS) & (shifts.size[c] > shifts.edge[c])
        age = max(age, select(is_proven, shifts.age[c], 0.0))
        is_huge = select(is_proven & (shifts.size[c] > HUGE_RATIO * powers.before[c]), 1.0, is_huge)
    for c in range(inputs, inputs + outputs):
        old_desired, desired = powers.before[c], powers.since[c]
        old_error, error = powers.before[c + outputs], powers.since[c + outputs]
        has_worked, suffers = LEAP_RATIO * old_error < old_desired, error > LEAP_RATIO * old_error
        leaps = select(desired > LEAP_RATIO * old_desired, 1.0, leaps)
        stirs = select(desired > CALM_RATIO * old_desired, 1.0, stirs)
        fails = select(has_worked & suffers & (error > FAILED_SHARE * desired), 1.0, fails)
        worsens = select(suffers & (error > desired), 1.0, worsens)
        unexplained = select(suffers & (error > EXPLAINED_SHARE * desired), 1.0, select(has_worked, unexplained, 1.0))
    # A filter that has learned little says little. Then it takes a calm d, and a shift that is large enough to do harm.
    has_jumped = (age * fails > 0) | ((age > wait) & (stirs == 0) & (worsens + is_huge > 0))
    is_over = has_jumped | (is_calm & (leaps != 0))
    shifts.has_jumped = select(has_jumped, 1.0, 0.0)
    shifts.has_passed = select(is_over, 0.0, select((age > wait) & (unexplained == 0), 1.0, shifts.has_passed))
    for c in range(inputs):
        shifts.edge[c] += select(has_jumped & (shifts.evidence[c] >= PROOF_BLOCKS), JUMP_SHARE * shifts.size[c], 0.0)
        shifts.age[c] *= 1 - shifts.has_jumped
        shifts.evidence[c] *= 1 - shifts.has_jumped

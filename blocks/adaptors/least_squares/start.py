"""Least squares on a record whose start may be an experiment from rest, or a cut into a plant in motion."""

from adaflow.kit import (
    In,
    Scalar,
    State,
    StateGroup,
    Vector,
    abs2,
    add_scaled,
    add_scaled_conj,
    anywhere,
    copy,
    divide,
    dot,
    norm2,
    option,
    rule,
    scale,
    select,
    size,
    total,
)

from ..levels import Levels
from .base import Factors, prepare, weigh
from .floors import PRIOR_SHARE, forgetting_for
from .rls import RLSAdaptor, set_origin, update_inverse

QUIET_SHARE = 1e-3  # of the power of the opening's swing; a sensor's own noise stays below it
SPREAD_SHARE = 10 * PRIOR_SHARE  # two samples may show little of an input's spread, and rounding would steer the fit
CLICK_RATIO = 100.0  # of the desired signal's peak power, beyond what the excitation has gained
FIRST_JUDGED, LAST_JUDGED = 6, 1024  # samples; by then a criterion can tell a click by the model's error
SPIKE_RATIO, ANSWER_RATIO = 9.0, 4.0  # of the later peaks of the excitation's steps, and of the desired signal's
SHORTEST_WINDOW = 32  # samples


class Spikes(StateGroup):
    """Peak powers of the steps from one sample to the next: since the start, and in the present window."""

    last_excitation = State("m")
    last_desired = State()
    last_step = State(real=True)
    spike = State(real=True)  # of the excitation, there and back
    answer = State(real=True)  # of the desired signal
    later_step = State(real=True)
    later_answer = State(real=True)


class Peaks(StateGroup):
    """The largest powers so far, about the first samples."""

    first_excitation = State("m")
    first_desired = State()
    excitation = State(real=True)
    desired = State(real=True)


class Opening(StateGroup):
    """The means of the quiet samples after the delay lines have filled, and how far the record has come."""

    count = State(real=True)
    regressor = State("n")
    spread = State("n", real=True)  # the energy about that mean
    desired = State()
    in_turn = State(real=True)  # another channel moved first, so the opening is all that tells of its own
    age = State(real=True)  # samples since the start, or the restart


class RestartingRLSAdaptor(RLSAdaptor):
    """`RLSAdaptor` for a record whose past is unknown. It takes that for rest, until the excitation goes on.

    An impulse, a step or a burst that ends while the delay lines fill can be learned only as a start from rest. If
    `excitation` moves again, the later samples suffice, and the plant may have been moving before the record. So it
    starts afresh, once, and keeps only the mean of the quiet samples between. `in_motion` is 1 from then on.
    A step at sample 0 cannot be told from an offset, so it leaves the bias at zero. `swing` is the excitation's largest
    power about its first sample while the lines fill, and `held` is the power of its next sample.

    forgetting, regularization: as for `RLSAdaptor`.
    reach: how many samples the delay lines reach back. Above 0, wire their input to `excitation`.
    skips_clicks: whether it leaves out an early sample of the desired signal that leaps while the excitation does not.
        Without forgetting, it also starts afresh after an early spike of the excitation that had no effect.

    >>> board = AdaptiveFilter(2, RLSAdaptor()).board.replace("adaptor", RestartingRLSAdaptor(1, reach=1))
    >>> board = board.connect("input", "adaptor.excitation")
    >>> board.run(inputs={"input": [1, 0, 0, 0], "desired": [3, 2, 0, 0]}).final["synapse.weights"].round(2)
    array([3., 2.])
    """

    reach: int = size(default=0, at_least=0, kw_only=True)
    skips_clicks: bool = option(default=False, choices=(False, True), kw_only=True)
    excitation = In("m", adapted="input")
    in_motion = State(real=True)
    held = State(real=True)
    swing = State(real=True)
    _level = State("m")
    _swing = State("m", real=True)
    _opening = Opening()
    _peaks = Peaks()
    _spikes = Spikes()

    @rule(along="_direction", leaks=True)
    def learn(
        feedback: Scalar,
        error: Scalar,
        desired: Scalar,
        regressor: Vector,
        excitation: Vector,
        weights: Vector,
        biased: int,
        position: int,
        reach: int,
        skips_clicks: bool,
        forgetting: Scalar,
        regularization: Scalar,
        in_motion: Vector,
        held: Vector,
        swing: Vector,
        _level: Vector,
        _swing: Vector,
        _withheld: Scalar,
        _levels: Levels,
        _state: Factors,
        _opening: Opening,
        _peaks: Peaks,
        _spikes: Spikes,
        _origin: Vector,
        _centered: Vector,
        _direction: Vector,
    ) -> tuple[Scalar, Scalar]:
        last, restarts = len(regressor) - 1, 0 * in_motion[0]
        if position < reach and not anywhere(in_motion[0] == 0):  # a later epoch
            return 0 * feedback, 1 + restarts
        if biased and _state.begun == 0:
            set_origin(_origin, _state, regressor)
        counts = 1 + restarts
        if skips_clicks and position <= reach + LAST_JUDGED:
            counts = select(_is_click(_peaks, excitation, desired, swing[0], position, reach), 0.0, 1.0)
        if anywhere(in_motion[0] == 0):
            restarts = select(_goes_on(_opening, excitation, _level, _swing, position, reach), 1 - in_motion[0], 0.0)
            in_motion[0] += restarts
            held[0], swing[0] = norm2(_level), total(_swing)
            if position >= reach:
                _add_quiet(_opening, regressor, desired, counts * (1 - in_motion[0]))
        if skips_clicks and position <= reach + LAST_JUDGED:
            is_held = (abs2(feedback) == 0) & (abs2(error) > 0) & (_opening.age > 2 * reach)
            is_spoiled = _was_unheard(_spikes, excitation, desired, is_held, position, reach)
            spoiled = select(is_spoiled & (forgetting_for(forgetting, last + 1) == 1), 1.0, 0.0)
            _opening.count *= 1 - spoiled
            scale(_opening.spread, 1 - spoiled)
            restarts, in_motion[0] = max(restarts, spoiled), max(in_motion[0], spoiled)
        # A model that has only begun has large errors, which a criterion may take for clicks.
        _opening.age = (1 - restarts) * min(_opening.age + 1, 2.0 * reach + 2)
        as_before = select(_state.weight > 0, _state.weight, 1.0) * error
        feedback = select((_opening.age <= 2 * reach + 1) & (abs2(feedback) == 0), as_before, feedback)
        if anywhere(restarts > 0):
            weight = weigh(feedback, error, _state.weight)
            _restart(_state, _opening, regressor, biased, regularization, restarts, weight, _origin)
            fresh_error = desired - biased * _opening.desired
            feedback = select(restarts > 0, weight * fresh_error, feedback)
            error = select(restarts > 0, fresh_error, error)
            _levels.now.withheld *= 1 - restarts
        feedback = select((counts == 0) & (in_motion[0] > 0), 0 * feedback, feedback)
        copy(_centered, regressor)
        add_scaled(_centered, -1, _origin)
        feedback, keep = prepare(
            _state, _levels, feedback, error, _centered, norm2(_centered), forgetting, regularization, PRIOR_SHARE
        )
        gain = feedback * update_inverse(_state, _centered, _direction)
        keep *= 1 - restarts
        if biased:
            _direction[last] -= dot(_origin, _direction)
            is_step = (in_motion[0] == 0) & (swing[0] == 0) & (position >= reach) & (norm2(_origin) > 0)
            if anywhere(is_step | (restarts > 0)):
                scale(_direction, gain)
                gain = 1 + 0 * gain
                # Under a step, the first tap and the bias see the same constant, so this changes no output.
                moved = select(is_step, keep * weights[last] + _direction[last], 0 * gain)
                add_scaled_conj(_direction, moved * divide(1.0, norm2(_origin)), _origin)
                _direction[last] += restarts * _opening.desired - moved
        return gain, keep


def _goes_on(opening: Opening, excitation: Vector, level: Vector, swing: Vector, position: int, reach: int) -> Scalar:
    """Whether the opening proves not to be the whole experiment: what moved in it moves again, or nothing did."""
    if position == 0 or position == reach + 1:
        for j in range(len(excitation)):
            level[j] = excitation[j]
    quiet = QUIET_SHARE * total(swing)
    again = others = 0 * quiet
    for j in range(len(excitation)):
        distance = abs2(excitation[j] - level[j])
        if position <= reach:
            swing[j] = max(swing[j], distance)
        else:
            moves, had_moved = select(distance > quiet, 1.0, 0.0), (swing[j] > quiet) | (quiet == 0)
            again += select(had_moved, moves, 0.0)
            others += moves
    was_silent = (total(swing) == 0) & (norm2(excitation) == 0) & (position == reach)
    goes_on = (was_silent | (again > 0)) & (opening.in_turn == 0)
    opening.in_turn = select(others > 0, 1.0, opening.in_turn)
    return goes_on


def _is_click(peaks: Peaks, excitation: Vector, desired: Scalar, swing: Scalar, position: int, reach: int) -> Scalar:
    """Whether the desired signal leaps with no cause. A hammer blow shows in the excitation first."""
    if position == 0:
        copy(peaks.first_excitation, excitation)
        peaks.first_desired = desired
    distance, power = 0 * swing, abs2(desired - peaks.first_desired)
    for j in range(len(excitation)):
        distance += abs2(excitation[j] - peaks.first_excitation[j])
    peaks.excitation = max(peaks.excitation, distance)
    limit = CLICK_RATIO * peaks.desired
    is_click = (power * divide(swing, peaks.excitation) > limit) & (limit > 0) & (position >= max(reach, FIRST_JUDGED))
    peaks.desired = max(peaks.desired, select(is_click, limit, power))
    return is_click


def _was_unheard(
    spikes: Spikes, excitation: Vector, desired: Scalar, is_held: Scalar, position: int, reach: int
) -> Scalar:
    """Whether a window has ended that shows an earlier spike to be a click: a blow would have moved the plant."""
    if position == 0:
        copy(spikes.last_excitation, excitation)
        spikes.last_desired = desired
    step, answer = 0 * spikes.spike, abs2(desired - spikes.last_desired)
    for j in range(len(excitation)):
        step += abs2(excitation[j] - spikes.last_excitation[j])
    spike = step if position == 1 else min(step, spikes.last_step)
    copy(spikes.last_excitation, excitation)
    spikes.last_desired = desired
    spikes.last_step = select(is_held, 0.0, step)  # a click that a criterion leaves out does no harm
    spikes.spike = max(spikes.spike, spike)
    spikes.answer, phase = max(spikes.answer, answer), position % (2 * reach + SHORTEST_WINDOW)
    is_click = (spikes.spike > SPIKE_RATIO * spikes.later_step) & (spikes.answer < ANSWER_RATIO * spikes.later_answer)
    is_click = is_click & (spikes.later_step > 0) & (step <= SPIKE_RATIO * spikes.later_step) & (phase == 0)
    spikes.spike = select(is_click, 0.0, spikes.spike)
    spikes.later_step = step if phase == 0 else max(spikes.later_step, step)
    # The window's first samples may still hold the response to a blow just before it.
    spikes.later_answer = answer if phase <= reach + 1 else max(spikes.later_answer, answer)
    return is_click


def _add_quiet(opening: Opening, regressor: Vector, desired: Scalar, counts: Scalar) -> None:
    opening.count += counts
    share = divide(counts, opening.count)
    opening.desired += share * (desired - opening.desired)
    for j in range(len(regressor)):
        deviation = regressor[j] - opening.regressor[j]
        opening.regressor[j] += share * deviation
        opening.spread[j] += counts * (1 - share) * abs2(deviation)


def _restart(
    state: Factors,
    opening: Opening,
    regressor: Vector,
    biased: int,
    regularization: Scalar,
    restarts: Scalar,
    weight: Scalar,
    origin: Vector,
) -> None:
    """Forget all but the quiet samples. Measured from their mean, they tell of the bias alone.

    Each counts `weight` times, as this sample does.
    """
    keep, last = 1 - restarts, len(origin) - 1
    scale(state.factor, keep)
    scale(state.information, keep)
    scale(state.recent, keep)
    scale(state.peak, keep)
    state.waiting += restarts
    for j in range(len(origin)):
        if regularization is None:  # the next sample alone may lie near the mean by chance, and give too weak a prior
            state.information[j] += restarts * weight * SPREAD_SHARE * opening.spread[j]
        else:
            state.information[j] += restarts * regularization
    if biased:
        for j in range(last):
            origin[j] = select(restarts > 0, select(opening.count > 0, opening.regressor[j], regressor[j]), origin[j])
        state.peak[last] += restarts
        state.information[last] += restarts * weight * opening.count

from typing import Any

from adaflow.kit import (
    In,
    Scalar,
    State,
    StateGroup,
    Vector,
    abs2,
    add_scaled_conj,
    conj,
    dot,
    fill,
    norm2,
    parameter,
    rule,
    select,
)

from ..memories.power import next_power, reciprocal
from .balanced import BalancedAdaptor, balanced

UNTRIED_SHARE = 0.1  # until the starting variance has shrunk to this, it follows the signals' levels
USEFUL_SHARE, HARMFUL_SHARE = 0.4, 0.7  # the mean of |e|^2 / (|e|^2 + |d|^2), which is 0.5 with no filter
# A trial's score is the error that it explains, in samples' worth. By chance that is about 1 if the error is white.
LIKELY_SCORE = 32.0
CERTAIN_SCORE = 128.0
TREND_TRIALS = 8
CLICK_SAMPLES = 6.0
PAUSE_SHARE = 0.1  # of the held power, below which an error shows neither harm nor a good fit
FOREIGN_RATIO = 25.0  # of an error's power to the desired signal's
LEVEL_PERIOD = 16  # samples between looks at the input's energy
LEAP_RATIO = 100.0  # of that energy


class Uncertainty(StateGroup):
    variance = State(real=True)  # of the weights, such that variance * leverage is their share of the error's power
    untried = State(real=True, initial=1)  # the share that is left of the starting variance
    error_power = State(real=True)
    held_power = State(real=True)  # `hold` times the error's power over a frame
    desired_power = State(real=True)
    leverage = State(real=True)
    first_energy = State(real=True)  # of the input, when the weights last started
    proven = State(real=True)  # 1 once the weights have lowered the error


class Trial(StateGroup):
    """One frame finds a change of the weights, and the next tests it. Samples count inversely to the error's power."""

    change = State("n")
    clock = State(integer=True)
    correlation = State(real=True)  # of the change's output with the error
    energy = State(real=True)  # of the change's output
    error = State(real=True)
    leverage = State(real=True)
    harm = State(real=True)
    last_score = State(real=True)
    trend = State(real=True)  # the mean of the scores' signed roots
    trend_power = State(real=True)


class KalmanStepAdaptor(BalancedAdaptor):
    """NLMS whose step is a Kalman gain: w += v e conj(u) / (v |u|^2 + the error's short-term power).

    v is one variance for all the weights. It shrinks as they are learned, so the step falls by itself, and it falls
    further whenever something else is heard. It rises again when a change that was found on one frame proves to lower
    the error on the next. Weights that make the error louder than the desired signal start again, and so do those
    that a faint lead-in taught nothing useful. Neither signal's level matters. It costs two products a weight.

    To converge as fast on colored input as on white, wire a whitener's output to `regressor`, its `leverage` to
    `leverage`, and the synapse's input to `window`. The desired signal is the criterion's, unless it is wired.
    If the window grows as the weights learn, as a `RecursiveSynapse`'s gradient does, that would pass for the end of a
    lead-in. Then wire a delay line of the input to `excitation`.

    drift: >= 0, the share by which v grows at each sample. More tracks faster.
    hold: from 0 to 1. The error's short-term power stays above this share of its mean over some hundreds of samples,
        so that the faint pauses between knocks do not use up v. A click then slows the learning for longer.

    >>> x = np.random.default_rng(0).standard_normal(500)
    >>> AdaptiveFilter(2, KalmanStepAdaptor()).run(x, np.convolve(x, [1, 2])[:500]).weights.round(2)
    array([1., 2.])
    """

    needs_quadratic = True
    drift: Any = parameter(default=2e-4, at_least=0, log=True)
    hold: Any = parameter(default=0.0, at_least=0, at_most=1, kw_only=True)
    desired = In(beside="feedback")
    window = In("n", optional=True)
    excitation = In("m", optional=True)
    leverage = In(real=True, broadcast=True, optional=True)
    _balance = balanced(unless="window")
    _state = Uncertainty()
    _trial = Trial()

    @rule(leaks=True)
    def learn(
        feedback: Scalar,
        desired: Scalar,
        regressor: Vector,
        window: Vector,
        excitation: Vector,
        leverage: Scalar,
        drift: Scalar,
        hold: Scalar,
        weights: Vector,
        _state: Uncertainty,
        _trial: Trial,
    ) -> tuple[Scalar, Scalar]:
        energy = norm2(regressor) if leverage is None else leverage
        frame = frame_for(len(regressor))
        if _trial.clock == 0:
            trust_given_weights(_state, weights)
        step = kalman_step(_state, feedback, desired, energy, drift, hold, len(regressor))
        # A click counts as a few samples, and not at all if the desired signal shows that it was the input's own.
        is_foreign = abs2(feedback) > FOREIGN_RATIO * _state.desired_power
        weight = select(is_foreign, 0.0, reciprocal(max(_state.error_power, abs2(feedback) / CLICK_SAMPLES)))
        faint = PAUSE_SHARE * _state.held_power
        _trial.harm += abs2(feedback) * reciprocal(max(abs2(feedback) + abs2(desired), faint))
        _trial.clock += 1
        if _trial.clock <= frame:
            add_scaled_conj(_trial.change, weight * feedback, regressor)
        else:
            output = dot(_trial.change, regressor) if window is None else dot(_trial.change, window)
            _trial.correlation += weight * (feedback * conj(output)).real
            _trial.energy += weight * abs2(output)
            _trial.error += weight * max(abs2(feedback), faint)
            _trial.leverage += weight * energy
        keep = 1 + 0 * weight
        if _trial.clock == 2 * frame:
            keep = conclude(_trial, _state, frame)
        elif _trial.clock % LEVEL_PERIOD == 0:
            keep = heed_level(_state, input_energy(excitation, window, regressor))
        return keep * step * feedback, keep


def frame_for(weights: int) -> int:
    """Long enough to find a change of this many weights, and to outlast a click on its way through them."""
    return max(256, min(4 * weights, 512), weights // 2)


def kalman_step(
    state: Uncertainty, error: Scalar, desired: Scalar, leverage: Scalar, drift: Scalar, hold: Scalar, weights: int
) -> Scalar:
    """This sample's step size. The variance shrinks by what the step teaches."""
    share = 1 / frame_for(weights)
    state.held_power += share * (hold * abs2(error) - state.held_power)
    state.error_power = max(next_power(state.error_power, error), state.held_power)
    state.desired_power += share * (abs2(desired) - state.desired_power)
    state.leverage += share * (leverage - state.leverage)
    # At the start, all of the desired signal may come from the input.
    untried = select(state.untried > UNTRIED_SHARE, state.untried, 0.0)
    variance = max(state.variance, untried * state.desired_power * reciprocal(state.leverage))
    step = variance * reciprocal(variance * leverage + state.error_power)
    left = 1 - step * leverage * (1 / (weights + 1))
    state.untried = untried * left
    state.variance = variance * left * (1 + drift)
    return step


def trust_given_weights(state: Uncertainty, weights: Vector) -> None:
    """Weights that are there before any input was heard stay as they are, until a trial finds better ones."""
    given = (state.first_energy == 0) & (norm2(weights) > 0)
    state.proven = select(given, 1.0, state.proven)
    state.untried = select(given, 0.0, state.untried)


def restart_unless(keep: Scalar, state: Uncertainty) -> None:
    state.untried = max(state.untried, 1 - keep)
    state.variance *= keep
    state.error_power *= keep
    state.held_power *= keep
    state.proven *= keep


def input_energy(excitation: Vector, window: Vector, regressor: Vector) -> Scalar:
    """That of the first of them that is wired."""
    if excitation is not None:
        return norm2(excitation)
    return norm2(regressor) if window is None else norm2(window)


def heed_level(state: Uncertainty, energy: Scalar) -> Scalar:
    """0 if the input has leapt before the weights were of any use, since they then fit only noise; and else 1."""
    is_first = state.first_energy == 0
    keep = select((energy > LEAP_RATIO * state.first_energy) & (state.first_energy > 0) & (state.proven == 0), 0.0, 1.0)
    state.first_energy = select(is_first | (keep == 0), energy, state.first_energy)
    restart_unless(keep, state)
    return keep


def believed_score(trial: Trial, frame: int) -> Scalar:
    """The part of the recent scores that is not chance. A colored error scores high by chance, but not steadily."""
    error = max(trial.error, frame / 2)  # a few samples that outweigh the rest are not a frame's worth
    root = trial.correlation * (frame * reciprocal(trial.energy)) ** 0.5 * reciprocal(error) ** 0.5
    found = abs2(max(root, 0.0))
    score = select(found > CERTAIN_SCORE, found, min(found, trial.last_score))
    trial.last_score = found
    trial.trend += (root - trial.trend) / TREND_TRIALS
    trial.trend_power += (root * root - trial.trend_power) / TREND_TRIALS
    steady = abs2(max(trial.trend, 0.0))  # at half its power, the trend is almost three standard errors
    sudden = score * min(abs2(score / LIKELY_SCORE), 1.0)
    return max(sudden, select(2 * steady > trial.trend_power, min(steady, found), 0.0))


def conclude(trial: Trial, state: Uncertainty, frame: int) -> Scalar:
    """Bring the variance between what the trial explained and the whole error. It gives 0 to restart, and else 1."""
    whole = trial.error * reciprocal(trial.leverage)
    least, most = 2 * believed_score(trial, frame) / frame * whole, select(whole > 0, whole, state.variance)
    keep = select(trial.harm > HARMFUL_SHARE * 2 * frame, 0.0, 1.0)
    state.variance = min(max(state.variance, least), most)
    state.proven = select((trial.harm < USEFUL_SHARE * 2 * frame) & (trial.energy > 0), 1.0, state.proven)
    restart_unless(keep, state)
    trial.clock = 0
    trial.correlation = trial.energy = trial.error = trial.leverage = trial.harm = 0
    fill(trial.change, 0)
    return keep

"""What the normalized rules share: a regularization that follows the signals."""

from adaflow.kit import Scalar, divide, emit, epsilon, rarely, select

from .balanced import BalancedAdaptor, balanced
from .levels import LEVEL_SHARE, Levels, input_level, measure, quiet, scaled_feedback
from .safeguard import SafeguardedAdaptor, observe_criterion, weights_kept

SETTLING_SAMPLES = 8


class NormalizedAdaptor(SafeguardedAdaptor, BalancedAdaptor):
    """A rule that learns from `_feedback`, and calls `regularize` once a sample. It declares `regularization`."""

    _balance = balanced(unless="regularization")

    @emit
    def _feedback(
        feedback: Scalar,
        error: Scalar,
        desired: Scalar,
        regularization: Scalar,
        _estimate: Scalar,
        _reach: Scalar,
        _levels: Levels,
    ) -> Scalar:
        """By default it has the error's scale under any criterion, and is zero while the estimate is withheld."""
        if regularization is not None:
            return feedback
        observe_criterion(_levels, feedback, error, desired, _estimate, _reach)
        scaled = scaled_feedback(_levels, feedback, error, desired)
        return select(_levels.now.withheld != 0, 0.0, scaled) if rarely(_levels.now.withheld != 0) else scaled


def regularize(
    regularization: Scalar, levels: Levels, energy: Scalar, taps: int, step_size: Scalar
) -> tuple[Scalar, Scalar]:
    """The regularization to use, and the factor on the weights: 1, or 0 to restart. A given one is used as it is."""
    if regularization is not None:
        return regularization, 1.0
    floor = LEVEL_SHARE * input_level(levels, taps)  # up to the last sample, so the update need not wait for this one
    measure(levels, energy, taps)
    if rarely(levels.peak_energy == 0):
        floor = select(levels.peak_energy == 0, _first_floor(levels, energy), floor)
    if rarely(energy <= quiet(energy)):  # if it has underflowed, it would make the step too large
        floor = select((energy > quiet(energy)) | (floor > quiet(energy)), floor, 1 / quiet(energy))
    if rarely(levels.now.click != 0):
        floor = select(levels.now.click != 0, 1 / quiet(energy), floor)
    return floor, weights_kept(levels, 1, step_size)


def _first_floor(levels: Levels, energy: Scalar) -> Scalar:
    """The regularization in the first block. Given weights rest at first, or one tiny input could ruin them."""
    resting = (levels.credit > 0) & (levels.heard <= SETTLING_SAMPLES)
    return select(resting, energy / epsilon(energy), LEVEL_SHARE * divide(levels.sums.energy, levels.heard))

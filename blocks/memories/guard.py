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
    parameter,
    select,
    switch,
    update,
)

from .power import next_peak, next_power, reciprocal

LOUDEST_RATIO = 2.0  # of the remainder's power to the desired signal's recent peak
GAIN_MARGIN = 1.25  # on the best gain, so that chance alone does not scale a good estimate
WILD_MEMORY = 256  # samples in which a wild estimate loses its credit, since even a small gain would leave much of it
LEAST_ENERGY = 1e-4  # in samples, so that an estimate made of rounding errors does not set the gain


class Fit(StateGroup):
    """Running sums, in which each sample is weighed by the power around it."""

    correlation = State(real=True)
    energy = State(real=True)


def best_gain(fit: Fit) -> Scalar:
    shortfall = fit.energy - GAIN_MARGIN * fit.correlation
    return min(max(1 - shortfall / (fit.energy + LEAST_ENERGY), 0.0), 1.0)


def judge(fit: Fit, estimate: Scalar, desired: Scalar, power: Scalar, keep: Scalar, trusted: Scalar) -> None:
    """Add a sample. `keep` is the share that stays of the energy, and `trusted` that of the correlation."""
    weight = reciprocal(4 * power + abs2(estimate))  # a click counts only once
    fit.correlation = trusted * fit.correlation + weight * (desired * conj(estimate)).real
    fit.energy = keep * fit.energy + weight * abs2(estimate)


class EstimateGuard(Block):
    """Passes on an estimate of `desired` only as far as subtracting it helps: y = gain * input.

    `gain`, from 0 to 1, follows the factor that has lately left the least power in desired - y. It is exactly 1
    for a good estimate. At any sample where desired - y would be 3 dB above the recent peak of `desired`, y is zero.

    memory: at least 1. The gain is judged on about this many samples, which count alike whatever their level.

    >>> board = Breadboard(y=DataSource([1, 1, 90]), d=DataSource([1, 1, 1]), guard=EstimateGuard())
    >>> board.connect("y", "guard").connect("d", "guard.desired").run(record=["guard"])["guard"]
    array([1., 1., 0.])
    """

    memory: Any = parameter(default=512.0, at_least=1, log=True)
    enabled: Any = switch(default=True, kw_only=True)
    input = In()
    desired = In()
    _fit = Fit()
    _power = State(real=True)  # of the desired signal
    _peak = State(real=True, memory=True)

    @emit(real=True)
    def gain(_fit: Fit) -> Scalar:
        return best_gain(_fit)

    @emit(real=True)
    def _withheld(input: Scalar, desired: Scalar, gain: Scalar, _peak: Vector) -> Scalar:
        return select(abs2(desired - gain * input) > LOUDEST_RATIO * max(_peak[0], abs2(desired)), 1.0, 0.0)

    @emit
    def output(input: Scalar, gain: Scalar, _withheld: Scalar) -> Scalar:
        return gain * input * (1 - _withheld)

    @update
    def _follow_peak(desired: Scalar, position: int, _peak: Vector) -> None:
        if position > 0:  # the first sample may still hold an offset that is learned from it
            _peak[0] = next_peak(_peak[0], desired)

    @update(learns=True)
    def _judge(input: Scalar, desired: Scalar, memory: Scalar, _withheld: Scalar, _fit: Fit, _power: Vector) -> None:
        _power[0], keep = next_power(_power[0], desired), 1 - 1 / memory
        judge(_fit, input, desired, _power[0], keep, keep * (1 - _withheld * (1 / WILD_MEMORY)))

from adaflow.kit import In, Scalar, State, Vector, abs2, emit, select, update

from .guard import LOUDEST_RATIO, EstimateGuard, Fit, best_gain, judge
from .power import next_power

SLOW_SAMPLES = 4096
WILD_RATIO = 16.0  # of the power that the slow part would leave, to the short-term power of the desired signal


class BandGuard(EstimateGuard):
    """An `EstimateGuard` for a filter between two high-pass filters, which gives back what those took out.

    `wide` and `wide_desired` are the estimate and the desired signal with only their offsets removed. The output is the
    sum of `input` and the rest of `wide`, each with a gain of its own, since a reference's drift may be its own.
    So it equals `wide` for a good estimate.

    memory: at least 1. The gain of `input` is judged on about this many samples.

    >>> board = Breadboard(y=Constant(1), wide=Constant(3), guard=BandGuard())
    >>> _ = board.connect("y", "guard").connect("y", "guard.desired")
    >>> _ = board.connect("wide", "guard.wide").connect("wide", "guard.wide_desired")
    >>> board.run(samples=2, record=["guard"])["guard"]
    array([3., 3.])
    """

    wide = In()
    wide_desired = In()
    _slow_fit = Fit()
    _rest_power = State(real=True)  # of what the fast part leaves

    @emit
    def _fast(input: Scalar, gain: Scalar, _withheld: Scalar) -> Scalar:
        return gain * input * (1 - _withheld)

    @emit
    def output(
        input: Scalar, wide: Scalar, wide_desired: Scalar, _fast: Scalar, _power: Vector, _slow_fit: Fit
    ) -> Scalar:
        rest, slow = wide_desired - _fast, best_gain(_slow_fit) * (wide - input)
        return select(abs2(rest - slow) > LOUDEST_RATIO * abs2(rest) + WILD_RATIO * _power[0], _fast, _fast + slow)

    @update(learns=True)
    def _judge_slow_part(
        input: Scalar, wide: Scalar, wide_desired: Scalar, _fast: Scalar, _rest_power: Vector, _slow_fit: Fit
    ) -> None:
        rest, keep = wide_desired - _fast, 1 - 1 / SLOW_SAMPLES
        _rest_power[0] = next_power(_rest_power[0], rest)
        judge(_slow_fit, wide - input, rest, _rest_power[0], keep, keep)

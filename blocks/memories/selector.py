from typing import Any

from adaflow.kit import Block, In, Scalar, State, Vector, abs2, conj, divide, emit, parameter, select, update

from .guard import Fit
from .power import POWER_SAMPLES, next_power

PROOF_GAIN = 0.65  # the best step from the usual estimate toward its rival. At 0.5 the two are equally good.
WILD_RATIO = 4.0  # of the power between the two estimates to the usual error's. A wider gap counts no more than this.
BETWEEN_TRIALS = 1 / 16  # the weight of a sample there, which is enough for an old proof to lapse


class EstimateSelector(Block):
    """Passes on the estimate `input`, or `rival` where that has proved to be better and is now ahead.

    `error` and `rival_error` are what each estimate leaves. The rival is ahead while it has left less power over about
    the last 32 samples. The proof rests mainly on the samples at which `trial` is above zero, and more on loud ones.

    memory: at least 1. The proof needs this many such samples, and covers about as many.
    proven: 1 while the proof holds, and else 0.

    >>> board = Breadboard(y=Constant(3), y2=Constant(4), one=Constant(1), zero=Constant(0), pick=EstimateSelector(1))
    >>> _ = board.connect("y", "pick").connect("one", "pick.error").connect("one", "pick.trial")
    >>> _ = board.connect("y2", "pick.rival").connect("zero", "pick.rival_error")
    >>> board.run(samples=2, record=["pick"])["pick"]
    array([3., 4.])
    """

    memory: Any = parameter(default=256.0, at_least=1, log=True)
    proven: Any = parameter(default=0.0, at_least=0, at_most=1, learned=True, kw_only=True)
    input = In()
    error = In()
    rival = In()
    rival_error = In()
    trial = In(real=True, broadcast=True)
    _fit = Fit()
    _lead = State(real=True, memory=True)
    _power = State(real=True)
    _trials = State(real=True)

    @emit(real=True)
    def _next_lead(error: Scalar, rival_error: Scalar, _lead: Vector) -> Scalar:
        return (1 - 1 / POWER_SAMPLES) * _lead[0] + abs2(error) - abs2(rival_error)

    @emit
    def output(input: Scalar, rival: Scalar, proven: Vector, _next_lead: Scalar) -> Scalar:
        return select((_next_lead > 0) & (proven[0] > 0), rival, input)

    @update
    def _follow(_next_lead: Scalar, _lead: Vector) -> None:
        _lead[0] = _next_lead

    @update(learns=True)
    def _judge(
        error: Scalar,
        rival_error: Scalar,
        trial: Scalar,
        memory: Scalar,
        proven: Vector,
        _fit: Fit,
        _power: Vector,
        _trials: Vector,
    ) -> None:
        share, gap = select(trial > 0, 1.0, BETWEEN_TRIALS) / memory, error - rival_error
        _power[0] = next_power(_power[0], error)
        # A moment counts as its amplitude. Counted as its power, one step or one loud syllable would decide alone.
        power = max(_power[0], abs2(error))
        weight = divide(power**0.5, max(power, abs2(gap) / WILD_RATIO))
        _fit.correlation += share * (weight * (error * conj(gap)).real - _fit.correlation)
        _fit.energy += share * (weight * abs2(gap) - _fit.energy)
        _trials[0] = min(_trials[0] + select(trial > 0, 1.0, 0.0), memory)
        proven[0] = select((_fit.correlation > PROOF_GAIN * _fit.energy) & (_trials[0] >= memory), 1.0, 0.0)

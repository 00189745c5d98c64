"""Blocks that keep an idle stretch of the input from erasing a nonlinear model."""

from typing import Any

from adaflow.kit import Block, In, Scalar, State, Vector, abs2, copy, emit, parameter, switch, total, update

from .power import next_peak, next_power
from .standardizer import UNBOUNDED

STILL = 1 / 9  # the squared distance within which an input has not moved, in standard deviations
AWAKE = 1.0  # the same for an input that is idle, whose noise may sometimes pass the first
PATIENCE = 8.0  # usual stays
CONFIRMATION = 16  # samples
FEWEST_MOVES = 32  # at one scale. With fewer, that scale may be a click's, and the signal only seems still.
MOVES_REMEMBERED = 64
MARGIN = 2.0  # of a squared distance to its recent peak
WORSE = 1.15  # of the model's squared error to another's, at which it gives way


def _learned(*shape: str, **how: Any) -> Any:
    return parameter(default=None, shape=shape, stands_for={None: 0.0}, learned=True, kw_only=True, **how)


class IdleDetector(Block):
    """Tells when an input that used to move about stays in one place, so that a model can stop learning.

    It stays while every channel is within a third of its `scale` of its mean since the last move. Once that has lasted
    eight times as long as it usually does, `active` falls to 0, so an input that is always slow remains active.
    After 16 more samples, `idle` rises to 1, until a channel moves by its whole `scale`.
    `familiar` is `idle`, except that with learning off, the input must also be where it was when learning ended.

    >>> board = Breadboard(x=DataSource([1, -1] * 50 + [0] * 20), scale=Constant(1), pause=IdleDetector())
    >>> result = board.connect("x", "pause").connect("scale", "pause.scale").run(record=["pause.active", "pause"])
    >>> print(result["pause.active"].argmin(), result["pause"].argmax())
    102 118
    """

    main_output = "idle"
    lanes = False
    usual_stay: Any = _learned(at_least=0)
    moves: Any = _learned(at_least=0)
    level: Any = _learned(real=True)  # the sum of the scales at which the moves were counted
    place: Any = _learned("n")
    extent: Any = _learned("n", real=True)  # the peak squared distance from that place
    input = In("n")
    scale = In("n", real=True)
    _mean = State("n")
    _stay = State(real=True)  # samples in that mean
    _next_sample = State(integer=True, initial=-1)  # the one after the last that it learned from

    @emit(real=True)
    def _patience(usual_stay: Vector, moves: Vector) -> Scalar:
        return PATIENCE * usual_stay[0] if moves[0] >= FEWEST_MOVES else UNBOUNDED

    @emit(real=True)
    def _stayed(input: Vector, scale: Vector, _patience: Scalar, _mean: Vector, _stay: Vector) -> Scalar:
        stayed, limit = _stay[0], AWAKE if _stay[0] > _patience + CONFIRMATION else STILL
        for i in range(len(input)):
            if abs2(input[i] - _mean[i]) > limit * scale[i] * scale[i]:
                stayed = 0 * stayed
        return stayed

    @emit(real=True)
    def idle(_stayed: Scalar, _patience: Scalar) -> Scalar:
        return 1.0 if _stayed > _patience + CONFIRMATION else 0.0

    @emit(real=True)
    def active(_stayed: Scalar, _patience: Scalar) -> Scalar:
        return 1.0 if _stayed <= _patience else 0.0

    @emit(real=True)
    def familiar(
        input: Vector, idle: Scalar, sample: int, place: Vector, extent: Vector, _next_sample: Vector
    ) -> Scalar:
        if sample == _next_sample[0]:
            return idle
        found = idle
        for i in range(len(input)):
            if abs2(input[i] - place[i]) > MARGIN * extent[i]:
                found = 0 * found
        return found

    @update
    def _follow(input: Vector, _stayed: Scalar, _mean: Vector, _stay: Vector) -> None:
        _stay[0] = _stayed + 1
        if _stayed == 0:
            copy(_mean, input)
        else:
            for i in range(len(input)):
                _mean[i] += (input[i] - _mean[i]) * (1 / _stay[0])

    @update(learns=True)
    def _learn(
        input: Vector,
        scale: Vector,
        idle: Scalar,
        active: Scalar,
        _stayed: Scalar,
        _mean: Vector,
        usual_stay: Vector,
        moves: Vector,
        level: Vector,
        place: Vector,
        extent: Vector,
        sample: int,
        _next_sample: Vector,
    ) -> None:
        _next_sample[0] = sample + 1
        if total(scale) != level[0]:
            level[0], moves[0], usual_stay[0] = total(scale), 0, 0
        for i in range(len(input)):
            place[i], extent[i] = _mean[i], idle * next_peak(extent[i], input[i] - _mean[i])
        if _stayed == 0:
            moves[0] = min(moves[0] + 1, MOVES_REMEMBERED)
            usual_stay[0] -= (usual_stay[0] - 1 / PATIENCE) / moves[0]
        elif active > 0:
            usual_stay[0] += 1 / max(moves[0], 1)


class IdleSelector(Block):
    """y = `model`, except while `familiar` is 1. Then it is whichever estimate has lately been closest to `desired`.

    The other two are `stand_in`, from a model that learns only while the input is idle, and `mean`.
    Wire an `IdleDetector`'s `idle` to `enabled`, so that they are compared only then.

    >>> board = Breadboard(d=DataSource([5, 5]), on=Constant(1), model=Constant(2), y=IdleSelector())
    >>> _ = board.connect("d", "y.desired").connect("on", "y.familiar").connect("model", "y.model")
    >>> board.connect("d", "y.stand_in").connect("on", "y.mean").run(record=["y"])["y"]
    array([2., 5.])
    """

    lanes = False
    model_error: Any = _learned(at_least=0)  # mean squares
    stand_in_error: Any = _learned(at_least=0)
    mean_error: Any = _learned(at_least=0)
    enabled: Any = switch(default=True, kw_only=True)
    model = In()
    stand_in = In()
    mean = In()
    desired = In()
    familiar = In(real=True, broadcast=True)

    @emit
    def output(
        model: Scalar,
        stand_in: Scalar,
        mean: Scalar,
        familiar: Scalar,
        model_error: Vector,
        stand_in_error: Vector,
        mean_error: Vector,
    ) -> Scalar:
        if familiar == 0 or model_error[0] <= WORSE * min(stand_in_error[0], mean_error[0]):
            return model
        return stand_in if stand_in_error[0] < mean_error[0] else mean

    @update(learns=True)
    def _compare(
        model: Scalar,
        stand_in: Scalar,
        mean: Scalar,
        desired: Scalar,
        model_error: Vector,
        stand_in_error: Vector,
        mean_error: Vector,
    ) -> None:
        model_error[0] = next_power(model_error[0], desired - model)
        stand_in_error[0] = next_power(stand_in_error[0], desired - stand_in)
        mean_error[0] = next_power(mean_error[0], desired - mean)

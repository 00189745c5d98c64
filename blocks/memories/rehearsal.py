from typing import Any

from adaflow.kit import Block, In, Scalar, State, Vector, abs2, copy, emit, peak, switch, update

from .examples import MOST_EXAMPLES, Examples, cell_of, keep, row_of, take_out
from .offsets import OUTLIER_RATIO, without_click
from .power import next_power
from .standardizer import LIMIT, UNBOUNDED

RECENT = 64  # samples
TOLERANCE = 2.0  # of the recent RMS error
RANGE = LIMIT / 2  # standard deviations, within which an example is kept


class Rehearsal(Block):
    """Passes on examples for a network to learn from, and mixes in old ones while the input lingers in one region.

    A network that sees only one region forgets the others. So this block sorts standardized inputs into small cells,
    and keeps the latest example from each of up to 1,024. If the input's cell was visited within the last 64 samples,
    then on every other sample, `output` and `target` are a kept example. Otherwise they are `input` and `desired`.
    Wire the `offset` and `scale` of the input's `Standardizer` to it, so that the examples keep their meaning.
    An old example may be junk, so `tolerance` is a limit for its error: twice the recent RMS of `error`, if wired.
    A new one that is far from its cell's example may be a click, and has the same limit.

    >>> board = Breadboard(x=DataSource([0, -1] + [1] * 6), zero=Constant(0), one=Constant(1), old=Rehearsal())
    >>> _ = board.connect("x", "old").connect("x", "old.desired")
    >>> board.connect("zero", "old.offset").connect("one", "old.scale").run(record=["old"])["old"].ravel()
    array([ 0., -1.,  1.,  1.,  1.,  1.,  1., -1.])
    """

    lanes = False
    enabled: Any = switch(default=True, kw_only=True)
    input = In("n")
    desired = In("m")
    offset = In("inputs")
    scale = In("inputs", real=True)
    error = In("m", optional=True)
    _power = State("m", real=True)  # of the error
    _examples = Examples()
    _targets = State((MOST_EXAMPLES, "m"))
    _times = State(MOST_EXAMPLES, integer=True)
    _offset = State("inputs")
    _scale = State("inputs", real=True)
    _random = State(integer=True)

    @emit(real=True)
    def _cell(input: Vector, _examples: Examples) -> Scalar:
        return cell_of(_examples, input, 1.0)

    @emit(real=True)
    def _row(_cell: Scalar, sample: int, _examples: Examples, _times: Vector, _random: Vector) -> Scalar:
        """The example to rehearse, or -1."""
        row = row_of(_examples, int(_cell))
        lingers = row >= 0 and sample - _times[row] <= RECENT
        return _random[0] % _examples.count if lingers and sample % 2 == 1 else -1

    @emit(shape="n")
    def output(input: Vector, _row: Scalar, _examples: Examples, out: Vector) -> None:
        if _row < 0:
            copy(out, input)
        else:
            copy(out, _examples.inputs[int(_row)])

    @emit(shape="m")
    def target(desired: Vector, _row: Scalar, _targets: Vector, out: Vector) -> None:
        if _row < 0:
            copy(out, desired)
        else:
            copy(out, _targets[int(_row)])

    @emit(shape="m", real=True)
    def tolerance(
        desired: Vector, _cell: Scalar, _row: Scalar, _examples: Examples, _targets: Vector, _power: Vector, out: Vector
    ) -> None:
        row = row_of(_examples, int(_cell))
        for i in range(len(out)):
            is_doubted = _row >= 0 or (row >= 0 and abs2(desired[i] - _targets[row, i]) > OUTLIER_RATIO * _power[i])
            out[i] = TOLERANCE * _power[i] ** 0.5 if is_doubted and _power[i] > 0 else UNBOUNDED

    @update(learns=True)
    def _listen(error: Vector, _power: Vector) -> None:
        if error is not None:
            for i in range(len(_power)):
                _power[i] = next_power(_power[i], without_click(error[i], _power[i]))

    @update(learns=True)
    def _keep(
        input: Vector,
        desired: Vector,
        offset: Vector,
        scale: Vector,
        sample: int,
        _cell: Scalar,
        _examples: Examples,
        _targets: Vector,
        _times: Vector,
        _offset: Vector,
        _scale: Vector,
        _random: Vector,
    ) -> None:
        has_changed = False
        for k in range(len(scale)):
            has_changed |= offset[k] != _offset[k] or scale[k] != _scale[k]
        if has_changed:
            for old in range(take_out(_examples)):
                point = _examples.inputs[old]
                if restandardize(point, _offset, _scale, offset, scale):
                    row = keep(_examples, point, cell_of(_examples, point, 1.0))
                    _times[row] = _times[old]
                    copy(_targets[row], _targets[old])
            copy(_offset, offset)
            copy(_scale, scale)
        elif peak(input) <= RANGE:
            row = keep(_examples, input, int(_cell))
            _times[row] = sample
            copy(_targets[row], desired)
        _random[0] = (_random[0] * 171 + 11213) % 53125  # a congruential generator that fits 32 bits


def restandardize(point: Vector, old_offset: Vector, old_scale: Vector, offset: Vector, scale: Vector) -> bool:
    """Express a point at a new level, and tell whether it is in range there."""
    for j in range(len(point)):
        k = j * len(scale) // len(point)
        deviation = point[j] * old_scale[k] + (old_offset[k] - offset[k])
        if abs(deviation) > RANGE * scale[k]:
            return False
        point[j] = deviation / scale[k] if scale[k] > 0 else 0
    return True

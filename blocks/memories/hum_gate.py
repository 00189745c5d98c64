from typing import Any

from adaflow.kit import (
    Block,
    In,
    Scalar,
    State,
    Vector,
    abs2,
    anywhere,
    divide,
    emit,
    option,
    parameter,
    select,
    update,
)

from .clicks import FEW_SAMPLES, WILD_RATIO

CYCLES = 16  # whatever lasts for this many counts in full
WHOLE_CYCLE = 1.0007  # so that rounding does not decide where a cycle of a whole number of samples ends
FIRST_CYCLES = 3  # a step among them leaves at least one quiet
FADING_CYCLES = 1 / 6  # of the baseline, whose corner is then near the fundamental


class HumGate(Block):
    """y = the part of x that is too sudden to be hum: clicks, steps and short bursts. Subtract it to leave the rest.

    Hum comes again in every cycle, so a sample is loud if it is far beyond the peak of the quietest recent cycles,
    measured from a quick baseline. It then counts inversely to its power. The baseline moves on all the same, so a step
    of any size has passed within a few cycles. While nothing is loud, y holds still.
    `varying` is what counts of x about the baseline.

    frequency: the hum's fundamental, in cycles a sample.
    starts_open: whether the first three cycles, which set the scale, count in full. Otherwise they count as sudden.

    >>> x = np.sin(0.2 * np.pi * np.arange(200)) + 1000 * (np.arange(200) >= 150)
    >>> board = Breadboard(x=DataSource(x), sudden=HumGate(0.1)).connect("x", "sudden")
    >>> print(board.run(record=["sudden"])["sudden"][-1].round(-1))
    1000.0
    """

    frequency: Any = parameter(default=0.1, above=0, at_most=0.5)
    starts_open: bool = option(default=False, choices=(False, True), kw_only=True)
    input = In()
    _baseline = State(memory=True)
    _level = State(memory=True)  # the part of the baseline that loud samples made
    _envelope = State(real=True, memory=True)
    _cycles = State(real=True, memory=True)  # since this one began
    _peaks = State(CYCLES + 1, real=True, memory=True)  # of this cycle and the last ones
    _bound = State(real=True, memory=True)
    _begun = State(real=True, memory=True)

    @emit
    def _deviation(input: Scalar, position: int, _baseline: Vector) -> Scalar:
        return (input - _baseline[0]) * min(position, 1)

    @emit(real=True)
    def _power(_deviation: Scalar, _envelope: Vector) -> Scalar:
        return max(abs2(_deviation), _envelope[0])

    @emit
    def varying(_deviation: Scalar, _power: Scalar, starts_open: bool, _bound: Vector, _begun: Vector) -> Scalar:
        is_loud = _power > _bound[0]
        if starts_open:
            is_loud = is_loud & (_begun[0] >= FIRST_CYCLES)
        if anywhere(is_loud):
            return _deviation * select(is_loud, divide(_bound[0], _power), 1.0)
        return _deviation

    @emit
    def output(input: Scalar, varying: Scalar, position: int, _deviation: Scalar, _level: Vector) -> Scalar:
        return select(position == 0, input, _level[0] + (_deviation - varying))

    @update
    def _follow(
        input: Scalar,
        varying: Scalar,
        frequency: Scalar,
        position: int,
        _deviation: Scalar,
        _power: Scalar,
        _baseline: Vector,
        _level: Vector,
        _envelope: Vector,
    ) -> None:
        share = frequency / (frequency + FADING_CYCLES)
        _baseline[0] = select(position == 0, input, _baseline[0] + share * _deviation)
        _level[0] = select(position == 0, input, _level[0] + share * (_deviation - varying))
        _envelope[0] = (1 - share) * _power  # slower than the baseline's own tail, which so stays shut out

    @update
    def _measure(
        frequency: Scalar, _deviation: Scalar, _cycles: Vector, _peaks: Vector, _bound: Vector, _begun: Vector
    ) -> None:
        _peaks[0] = max(_peaks[0], abs2(_deviation))
        _cycles[0] += frequency
        ends = _cycles[0] >= WHOLE_CYCLE
        if anywhere(ends):
            least = _peaks[0]
            for i in range(CYCLES, 0, -1):
                _peaks[i] = select(ends, select(_begun[0] > 0, _peaks[i - 1], _peaks[0]), _peaks[i])
                least = min(least, _peaks[i])
            _begun[0] = select(ends, min(_begun[0] + 1, FIRST_CYCLES), _begun[0])
            ratio = WILD_RATIO * abs2(1 + FEW_SAMPLES * frequency)  # the peak of a few samples may be low by chance
            _bound[0] = select(ends & (_begun[0] >= FIRST_CYCLES), ratio * least, _bound[0])
            _peaks[0] = select(ends, 0.0, _peaks[0])
            _cycles[0] = select(ends, 0.0, _cycles[0])

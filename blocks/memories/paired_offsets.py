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
    divide,
    emit,
    parameter,
    rarely,
    select,
    switch,
    update,
)

from .offsets import RunningMean, follow

WINDOW = 2048  # samples in one test
# Of the squared sum to its mean squared distance from a straight line. Whatever the spectrum, chance passes the first
# once in a million windows, and the second once in twenty.
CERTAIN_RATIO, DOUBTFUL_RATIO = 1000.0, 50.0
POOLED_RATIO, POOLED_WINDOWS = 300.0, 16  # several windows together need less, and find a smaller offset
FEW_SAMPLES = 16.0  # fewer need more evidence
FIRST_SHARE = 1e-6  # sets a gentle fade going
REGROWTH = 1 / 16  # of the memory in each sample after a jump. It is slow, so that the mean keeps up with a decay.
DOUBTS = 2.0  # the windows in a row that end an offset, since one may hold a jump


class MeanTest(StateGroup):
    """Sums over a window of s(k), which is the sum of its first k samples, each less the first."""

    first = State()
    total = State()
    moment = State()  # of k s(k)
    energy = State(real=True)
    count = State(integer=True)
    windows = State(integer=True)
    pooled_sum = State()
    pooled_stray = State(real=True)
    belief = State(real=True)


class PairedOffsetRemover(Block):
    """y = x - offset, where `offset` is exactly zero until this signal or its partner proves to have one.

    Then it is the running mean. That is the same high-pass filter on both, so the path between them stays as it is.
    `found` counts the channels whose mean is beyond chance; wire the sum of both signals' counts to `wanted`.
    Wire `jumped` and `passed` from a `JumpDetector`. The first starts the mean again with a short memory, and the
    second makes the offset fade in gently. With learning off, the offset holds.

    memory: at least 1. The mean covers all samples so far, and later about this many.
    offset: its value until the first sample has been learned.

    >>> board = Breadboard(x=DataSource([1000, 1001, 999, 1001]), y=PairedOffsetRemover())
    >>> board.connect("x", "y").connect("y.found", "y.wanted").run(record=["y"])["y"].tolist()
    [1000.0, 1001.0, 999.0, 1.0]
    """

    memory: Any = parameter(default=512.0, at_least=1, log=True)
    offset: Any = parameter(default=0.0, learned=True, kw_only=True)
    enabled: Any = switch(default=True, kw_only=True)
    input = In()
    wanted = In(real=True, broadcast=True)
    jumped = In(real=True, broadcast=True, optional=True)
    passed = In(real=True, broadcast=True, optional=True)
    _mean = RunningMean()
    _test = MeanTest()
    _share = State(real=True)
    _shortfall = State(real=True)  # of the memory, after a jump

    @emit
    def output(input: Scalar, offset: Vector) -> Scalar:
        return input - offset[0]

    @emit(real=True, total=True)
    def found(_test: MeanTest) -> Scalar:
        return min(_test.belief, 1.0)

    @update(learns=True)
    def _learn(
        input: Scalar,
        wanted: Scalar,
        jumped: Scalar,
        passed: Scalar,
        memory: Scalar,
        offset: Vector,
        _mean: RunningMean,
        _test: MeanTest,
        _share: Vector,
        _shortfall: Vector,
    ) -> None:
        if _test.windows + _test.count == 0:
            _mean.first = input
        if jumped is not None and rarely(jumped > 0):
            start_again(_mean, _test, input, jumped > 0)
            _share[0] = select(jumped > 0, 1.0, _share[0])
            _shortfall[0] = select(jumped > 0, memory - 1, _shortfall[0])
        _shortfall[0] = max(_shortfall[0] - REGROWTH, 0.0)
        before = _mean.first + _mean.rise
        add_sample(_test, before + follow(_mean, input, memory - _shortfall[0], False))
        # It fades in over a third of the samples that the proof took, since a jump would not fit the path.
        change = 3 / _mean.count
        if passed is not None and rarely(passed * wanted > 0):
            change = select(passed * wanted > 0, gentle_change(_share[0], memory), change)
        _share[0] = min(max(_share[0] + select(wanted > 0, change, -change), 0.0), 1.0)
        offset[0] = _share[0] * (_mean.first + _mean.rise)


def gentle_change(share: Scalar, memory: Scalar) -> Scalar:
    """A ramp does not fit the path either. What is left of this one falls so smoothly that a filter can follow it."""
    return (1 - share) * (share + FIRST_SHARE) ** 0.5 / memory


def start_again(mean: RunningMean, test: MeanTest, sample: Scalar, starts: Any) -> None:
    """Forget the old level, and believe in an offset for now. The window that holds the jump will doubt it."""
    keep = select(starts, 0.0, 1.0)
    mean.first, mean.rise, mean.count = select(starts, sample, mean.first), keep * mean.rise, keep * mean.count
    test.pooled_sum, test.pooled_stray = keep * test.pooled_sum, keep * test.pooled_stray
    test.belief = select(starts, DOUBTS + 1, test.belief)


def add_sample(test: MeanTest, sample: Scalar) -> None:
    """The first window is judged at every sample, and the others at their ends."""
    if test.count == 0:
        test.first = sample
        test.total = test.moment = test.energy = 0
    test.count += 1
    test.total += sample - test.first
    test.moment += test.count * test.total
    test.energy += abs2(test.total)
    if test.windows == 0 or test.count == WINDOW:
        judge(test)
    if test.count == WINDOW:
        test.count, test.windows = 0, 1


def judge(test: MeanTest) -> None:
    """Compare the window's sum with how far its partial sums stray from a line. A constant gives no verdict."""
    n = test.count
    slope, squares = test.total / n, n * (n + 1.0) * (2 * n + 1) / 6
    stray = (test.energy - 2 * (slope * conj(test.moment)).real + abs2(slope) * squares) / n
    whole = n * test.first + test.total
    if n == WINDOW:
        keep = 1 - 1 / POOLED_WINDOWS
        test.pooled_sum, test.pooled_stray = keep * test.pooled_sum + whole, keep * keep * test.pooled_stray + stray
    alone = divide(abs2(whole), stray) / (1 + (FEW_SAMPLES / n) ** 2)
    pooled = divide(abs2(test.pooled_sum), test.pooled_stray) * test.windows
    is_doubtful = (max(alone, pooled) < DOUBTFUL_RATIO) & ((n == WINDOW) | (test.belief <= DOUBTS))  # see `start_again`
    doubted = select(is_doubtful, max(test.belief - 1, 0.0), test.belief)
    is_certain = (alone > CERTAIN_RATIO) | (pooled > POOLED_RATIO)
    test.belief = select(stray > 0, select(is_certain, DOUBTS, doubted), test.belief)

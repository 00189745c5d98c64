from typing import Any

from adaflow.kit import Block, In, Scalar, State, StateGroup, emit, parameter, select, update

from .power import next_power

KNOCK_RATIO = 8.0  # of the short-term power to its median
MEAN_SAMPLES = 4096
STARTING_SAMPLES = 32  # in which nothing is usual yet, and the median starts from the mean
MEDIAN_STEP = 1 + 1 / 256
FAINTEST_SHARE = 1e-4  # of the mean. A median of zero could never rise again.


class Loudness(StateGroup):
    power = State(real=True, memory=True)
    mean = State(real=True, memory=True)
    median = State(real=True, memory=True)
    held = State(real=True, memory=True)  # the samples for which the latest knock still counts


class KnockDetector(Block):
    """Counts the channels whose short-term power is above its mean, and over eight times its median.

    hold: >= 0. A knock counts for this many more samples, such as those that it spends in a delay line.

    >>> board = Breadboard(x=DataSource([1, -1] * 100 + [30]), knock=KnockDetector()).connect("x", "knock")
    >>> board.run(record=["knock"])["knock"][-2:]
    array([0., 1.])
    """

    hold: Any = parameter(default=0.0, at_least=0)
    input = In()
    _loudness = Loudness()

    @emit(real=True)
    def _held(input: Scalar, hold: Scalar, position: int, _loudness: Loudness) -> Scalar:
        is_loud = next_power(_loudness.power, input) > max(_loudness.mean, KNOCK_RATIO * _loudness.median)
        return select(is_loud & (position >= STARTING_SAMPLES), hold + 1, max(_loudness.held - 1, 0.0))

    @emit(real=True, total=True)
    def output(_held: Scalar) -> Scalar:
        return select(_held > 0, 1.0, 0.0)

    @update
    def _follow(input: Scalar, _held: Scalar, position: int, _loudness: Loudness) -> None:
        _loudness.held, _loudness.power = _held, next_power(_loudness.power, input)
        _loudness.mean += (_loudness.power - _loudness.mean) * (1 / min(position + 1.0, MEAN_SAMPLES))
        median = _loudness.median * select(_loudness.power > _loudness.median, MEDIAN_STEP, 1 / MEDIAN_STEP)
        _loudness.median = max(median, select(position < STARTING_SAMPLES, 1.0, FAINTEST_SHARE) * _loudness.mean)

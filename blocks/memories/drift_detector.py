from typing import Any

from adaflow.kit import Block, In, Scalar, State, StateGroup, abs2, emit, parameter, select, update

from .pops import BLOCKED_SAMPLES, SHORTEST_MEMORY, next_usual
from .power import POWER_SAMPLES, next_power, reciprocal

FIRST_MEMORY = 256.0  # short, since weights that once learn to ignore a drift leave no sign of it
LEARNING_SAMPLES = 64  # in which the error says only that the weights are new
GROWTH = 1 / 16  # of the memory at each sample. A blocker's slope would not settle if it grew much faster.
HARMFUL_RATIO = 1.25  # of the error's power to the desired signal's, just above the corner
LEVEL_SHARE = 0.0625  # of the desired signal's swing
UNUSUAL_RATIO = 10.0  # of the level's share to the usual one
STALE_SHARE, DROP_RATIO = 0.25, 256.0


class LowBand(StateGroup):
    level = State(memory=True)  # over the latest few samples
    slow = State(memory=True)  # over half the memory
    power = State(real=True)  # of `slow`


class Corner(StateGroup):
    error = LowBand()
    desired = LowBand()
    swing = State(real=True)  # the short-term power of the desired signal about its level
    usual_swing = State(real=True, memory=True)
    cut = State(real=True, memory=True)  # the samples by which the memory has been shortened


def follow_band(band: LowBand, sample: Scalar, share: Scalar) -> None:
    band.level += (sample - band.level) * (1 / POWER_SAMPLES)
    band.slow += 2 * share * (sample - band.slow)
    band.power += share * (abs2(band.slow) - band.power)


def lags_behind(corner: Corner, slowness: Scalar) -> Any:
    """Whether the error holds a level. If a signal is usually slow, that may be wanted, or a new path to learn."""
    return abs2(corner.error.level) > (LEVEL_SHARE + UNUSUAL_RATIO * slowness) * max(corner.swing, corner.usual_swing)


def is_stale(corner: Corner) -> Any:
    """Whether the signals have become so quiet that the baselines' own noise, from louder times, stands out."""
    return (abs2(corner.desired.slow) > STALE_SHARE * corner.swing) & (corner.usual_swing > DROP_RATIO * corner.swing)


class DriftDetector(Block):
    """Raises the corner of the high-pass filters before a learner, until they hide the drift that it cannot explain.

    `input` is the learner's error, and `desired` its desired signal. The filters' memory shrinks while the error is
    the louder of the two just above the corner, as it is if the reference drifts by itself. It falls at once if the
    signals become much quieter, or the error holds a level far beyond what `slowness` makes usual. Otherwise it grows.
    Wire `slowness` from the sum of those of both signals' `PopBlocker`s.
    The output, for their `speedup`, is what the shrinking adds to 1 / memory, on average over the channels.

    memory: at least 16. The filters' memory starts at 256, and grows to this while nothing drifts.
    shortest: at least 16. It shrinks no further than this.

    >>> board = Breadboard(error=Constant(3), d=DataSource([1, -1] * 200), usual=Constant(0), drift=DriftDetector())
    >>> _ = board.connect("error", "drift").connect("d", "drift.desired").connect("usual", "drift.slowness")
    >>> (1 / (board.run(record=["drift"])["drift"][[0, -1]] + 1 / 2048)).round()
    array([256.,  16.])
    """

    memory: Any = parameter(default=BLOCKED_SAMPLES, at_least=SHORTEST_MEMORY, log=True)
    shortest: Any = parameter(default=SHORTEST_MEMORY, at_least=SHORTEST_MEMORY, log=True)
    input = In()
    desired = In()
    slowness = In(real=True, broadcast=True)
    _corner = Corner()

    @emit(real=True)
    def _longest(memory: Scalar, shortest: Scalar, position: int) -> Scalar:
        """The same for every channel, so that they do not affect one another while nothing drifts."""
        return min(max(FIRST_MEMORY + GROWTH * position, shortest), memory)

    @emit(real=True)
    def _span(shortest: Scalar, _longest: Scalar, _corner: Corner) -> Scalar:
        return min(max(_longest - _corner.cut, shortest), _longest)

    @emit(real=True, total=True)
    def _channels(_span: Scalar) -> Scalar:
        return 1 + 0 * _span

    @emit(real=True, total=True)
    def output(memory: Scalar, _span: Scalar, _channels: Scalar) -> Scalar:
        return (1 / _span - 1 / memory) / _channels

    @update(learns=True)
    def _judge(
        input: Scalar,
        desired: Scalar,
        slowness: Scalar,
        memory: Scalar,
        position: int,
        _longest: Scalar,
        _span: Scalar,
        _corner: Corner,
    ) -> None:
        swing = desired - _corner.desired.level
        _corner.swing = next_power(_corner.swing, swing)
        _corner.usual_swing = next_usual(_corner.usual_swing, swing, position)
        if position >= LEARNING_SAMPLES:
            follow_band(_corner.error, input, 1 / _span)
            follow_band(_corner.desired, desired, 1 / _span)
        if position >= 2 * LEARNING_SAMPLES:
            # The first cut needs more than a white signal would have in the band, since new weights are noisy.
            chance = select(_corner.cut > 0, 0.0, max(_corner.swing, _corner.usual_swing) / _span)
            harm = _corner.error.power * reciprocal(HARMFUL_RATIO * (_corner.desired.power + chance))
            fastest = _span * (1 / POWER_SAMPLES)
            cut = select(lags_behind(_corner, slowness) | is_stale(_corner), fastest, min(GROWTH * (harm - 1), fastest))
            rise = select((_corner.cut > 0) & (_longest < memory), GROWTH, 0.0)  # of the longest, which is not earned
            _corner.cut = max(_longest - _span + cut + rise, 0.0)

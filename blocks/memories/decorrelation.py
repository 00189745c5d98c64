"""Choose a line enhancer's delay from the color of the noise."""

import numpy as np

from adaflow.kit import (
    Block,
    History,
    In,
    Scalar,
    State,
    StateGroup,
    Vector,
    abs2,
    emit,
    fft,
    norm2,
    size,
    tiny,
    update,
    vdot,
)

SHORTEST_FRAME = 128  # samples
LINE_BINS = 6  # that the window spreads a tone over; a low tone and its mirror image cover twice as many
FAINT_SHARE = 0.003  # of the mean power. A filter is too slow to learn the color of anything fainter.
FIRST_FRAMES, MOST_FRAMES = 4, 32  # of the spectrum's memory
LATER_SPACING = 2  # frames, once that memory is full
UNSTEADY_RATIO = 16.0  # between the powers at the two ends of a frame
CHANCE_AREA, LEAST_AREA = 1.5, 0.1  # by which white noise may seem colored: over the frames, and always
DELAY_SCALE = 32.0  # samples, for an area of 2
SEARCHED_DELAYS, STEP_MARGIN = 8, 0.1  # beyond the wanted delay, and by which a longer one must fit better


class Floor(StateGroup):
    """The spectrum between the tones."""

    level = State("length", real=True)  # the mean of its logarithm
    frames = State(real=True)
    wait = State(integer=True, memory=True)  # samples since the last frame
    frame = State("length", complex=True, scratch=True)
    spectrum = State("length", complex=True, scratch=True)
    power = State(lambda sizes: sizes.length + 2 * LINE_BINS, real=True, scratch=True)


class DecorrelationDelay(Block):
    """y(n) = x(n - delay), where `delay` is how long the noise in x takes to become unlike itself: 1 if it is white.

    The noise is the floor of the spectrum, with the narrow peaks cut out. The less flat that is, the larger is the area
    under its squared autocorrelation, and the delay grows with that. The delay changes only when it is far
    off, and then by whole periods of the tones if it can, since a filter behind it must otherwise learn again.

    longest: about the longest delay. A peak is narrow if it is narrower than about 6 / longest cycles a sample.

    >>> noise = np.random.default_rng(0).standard_normal(4000)
    >>> for x in noise, np.convolve(noise, np.ones(5)):
    ...     board = Breadboard(x=DataSource(x), lag=DecorrelationDelay()).connect("x", "lag")
    ...     print(board.run(record="lag").final["lag.delay"] >= 5)
    False
    True
    """

    lanes = False
    longest: int = size(default=64)
    input = In()
    delay = State(real=True, initial=1)
    _past = History("input", "length", past=True)
    _window = State("length", real=True, initial=lambda sizes: np.hanning(sizes.length) ** 2)
    _floor = Floor()

    @property
    def length(self) -> int:
        """The samples in a frame."""
        return max(1 << (2 * self.longest - 1).bit_length(), SHORTEST_FRAME)

    @emit
    def output(delay: Vector, _past: Vector) -> Scalar:
        return _past[int(delay[0]) - 1]

    @update(learns=True)
    def _choose(longest: int, length: int, delay: Vector, _past: Vector, _window: Vector, _floor: Floor) -> None:
        _floor.wait += 1
        if _floor.wait > length * (1 if _floor.frames < MOST_FRAMES else LATER_SPACING):
            _floor.wait = 0
            late, early = norm2(_past[: length // 8]), norm2(_past[length - length // 8 :])
            if max(late, early) > UNSTEADY_RATIO * min(late, early):  # a tone's start or end spreads like noise
                return
            for i in range(length):
                _floor.frame[i] = _window[i] * _past[i]
            fft(_floor.spectrum, _floor.frame)
            add_frame(_floor)
            if _floor.frames >= FIRST_FRAMES:
                excess, doubt = correlation_area(_floor.level) - 1, CHANCE_AREA / _floor.frames + LEAST_AREA
                least, likely = delay_for(excess - doubt, longest), delay_for(excess, longest)
                if least > 2 * delay[0]:
                    delay[0] = in_step(_past, int(delay[0]), likely)
                elif 3 * likely < delay[0]:
                    delay[0] = in_step(_past, int(delay[0]), least)


def delay_for(excess: Scalar, longest: int) -> int:
    """It errs on the long side, which costs a steady tone nothing."""
    return int(min(1 + DELAY_SCALE * np.sqrt(max(excess, 0.0)), longest))


def in_step(past: Vector, old: int, wanted: int) -> int:
    """The delay near the wanted one at which the tones have their old phases, so that the weights stay right."""
    half = len(past) // 2
    best, likeness = wanted, -norm2(past)
    for delay in range(wanted - wanted // 4, min(wanted + SEARCHED_DELAYS, half) + 1):
        shift = abs(delay - old)
        score = vdot(past[:half], past[shift : shift + half]).real
        if score > likeness + STEP_MARGIN * abs(likeness) and 2 * shift > abs(wanted - old):
            best, likeness = delay, score
    return best


def add_frame(floor: Floor) -> None:
    """A bin's floor is the least power near it. A silent frame tells nothing."""
    length, mean = len(floor.level), 0 * floor.frames
    for k in range(length + 2 * LINE_BINS):
        floor.power[k] = abs2(floor.spectrum[(k + length - LINE_BINS) % length])
    for k in range(length):
        mean += floor.power[k] / length
    if FAINT_SHARE * mean > tiny(mean):
        floor.frames = min(floor.frames + 1, MOST_FRAMES)
        for k in range(length):
            least = floor.power[k]
            for j in range(1, 2 * LINE_BINS + 1):
                least = min(least, floor.power[k + j])
            floor.level[k] += (np.log(least / mean + FAINT_SHARE) - floor.level[k]) / floor.frames


def correlation_area(level: Vector) -> Scalar:
    """The sum of the squared autocorrelation over all lags, from a log spectrum. It is 1 for white noise."""
    first = second = 0 * level[0]
    for k in range(len(level)):
        power = np.exp(level[k])
        first += power
        second += power * power
    return len(level) * second / (first * first)

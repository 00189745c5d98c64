from typing import Any

import numpy as np

from adaflow.kit import (
    Array,
    In,
    Scalar,
    State,
    StateGroup,
    Vector,
    abs2,
    anywhere,
    conj,
    emit,
    from_parts,
    parameter,
    select,
    switch,
    update,
)

from ..sources.constellations import Alphabet, symbols_of, symmetry_of

SHORTEST_MEMORY = 16.0  # symbols
SEARCH_MEMORY = 48.0  # for symbols of one magnitude
SEARCH_LEAK = 1 / 512  # keeps the frequency from wandering off while the eye is closed
WILD_MISS = 0.5  # beyond it an early phase counts less, since an equalizer that has just begun gives wild outputs
FIRST_MISS, MISS_SYMBOLS, START_SYMBOLS = 100.0, 4, 128
TREND_SYMBOLS = 32
TREND_RATIO = 10 / (2 * TREND_SYMBOLS - 1)  # of the trend's square to the error's power: 3.2 standard errors


class Loop(StateGroup):
    count = State(real=True)  # the symbols that it now averages over
    trend = State(real=True)  # the recent mean of the phase error
    power = State(real=True)
    age = State(real=True)
    miss = State(real=True, initial=FIRST_MISS)  # the recent mean of |input - target|^2, over the symbols' power
    steady = State(real=True)  # the mean frequency, at which it coasts


def _detector(sizes: Any) -> Array:
    """c, such that Im(c conj(y^symmetry)) is the phase error on average; or 0 where decisions serve better."""
    points = symbols_of(sizes)
    powers, has_rings = points ** symmetry_of(points), np.ptp(np.abs(points)) > 1e-6 * np.abs(points).max()
    if not has_rings or abs(powers.mean()) < 0.1 * np.sqrt(np.mean(np.abs(powers) ** 2)):
        return np.zeros(1, complex)
    return np.array([1 / (symmetry_of(points) * powers.mean().conjugate())], complex)


class CarrierLoop(Alphabet):
    """A second-order phase-locked loop. Multiply the signal by `output`, and wire the result back to `input`.

    `target` is the symbol that `input` should be: a known one, or a decision. The loop's gains are those of a
    least-squares line through the last phases. That memory grows while the phase error is only noise, and shrinks when
    it shows a trend, so the loop pulls in fast and then adds little jitter. On real signals it does nothing.
    While `locked` is wired and 0, it searches: it stays wide, and takes the phase of symbols on several rings from a
    power of the input, since decisions would lock at a false angle.

    modulation, order, constellation: the symbols, as for `Slicer`.
    memory: the longest, in symbols. The noise bandwidth is about 1.5 / memory of the symbol rate.
    gain, frequency: where `output` starts, and its turn in radians a symbol, which is minus the carrier's offset.
    enabled: while it is off, the phase coasts.

    >>> board = Breadboard(x=DataSource(np.exp(0.02j * np.arange(500))), one=Constant(1), mixer=Product())
    >>> _ = board.add("loop", CarrierLoop()).connect("x", "mixer.a", "loop", "mixer.b").connect("one", "loop.target")
    >>> print(f"{board.run(record='mixer').final['loop.frequency']:.3f}")
    -0.020
    """

    memory: Any = parameter(default=1024.0, at_least=SHORTEST_MEMORY, log=True)
    gain: Any = parameter(default=1.0, learned=True, kw_only=True)
    frequency: Any = parameter(default=0.0, at_least=-np.pi, at_most=np.pi, learned=True, kw_only=True)
    enabled: Any = switch(default=True, kw_only=True)
    input = In()
    target = In()
    locked = In(real=True, optional=True)
    _loop = Loop()
    _nudge = State(real=True)  # this symbol's correction of the phase
    _judged = State(integer=True)
    _weight = State(initial=_detector, complex=True, shared=True)

    @property
    def symmetry(self) -> int:
        return symmetry_of(symbols_of(self))

    @property
    def _symbol_power(self) -> float:
        return float(np.mean(np.abs(symbols_of(self)) ** 2))

    @property
    def _search_memory(self) -> float:
        """A power of the input is a noisy measure of its phase, and denser symbols bear less jitter."""
        return SEARCH_MEMORY * (len(symbols_of(self)) ** 0.5 if _detector(self).any() else 1)

    @emit
    def output(gain: Vector) -> Scalar:
        return gain[0]

    @update(learns=True)
    def _steer(
        input: Scalar,
        target: Scalar,
        locked: Scalar,
        memory: Scalar,
        symmetry: int,
        _symbol_power: float,
        _search_memory: float,
        _weight: Vector,
        frequency: Vector,
        _loop: Loop,
        _nudge: Vector,
        _judged: Vector,
    ) -> None:
        error, longest, keep = (target * conj(input)).imag / _symbol_power, memory, 1 + 0 * memory
        if locked is not None:
            power = input
            for _ in range(symmetry - 1):
                power = power * input
            error = select((locked == 0) & (abs2(_weight[0]) > 0), (_weight[0] * conj(power)).imag, error)
            longest = select(locked == 0, _search_memory, memory)
            keep = select(locked == 0, 1 - SEARCH_LEAK * abs2(SEARCH_MEMORY / _search_memory), 1.0)
            _loop.count = max(_loop.count, _search_memory)
        elif anywhere(_loop.age < START_SYMBOLS):
            _loop.age += 1
            _loop.miss += (min(abs2(input - target) / _symbol_power, FIRST_MISS) - _loop.miss) / MISS_SYMBOLS
            error = error / select(_loop.age <= START_SYMBOLS, max(_loop.miss / WILD_MISS, 1.0), 1.0)
        error = min(max(error, -2.0), 2.0)
        count = next_count(_loop, error, longest)
        _nudge[0] = error * (4 * count - 2) / (count * (count + 1))
        frequency[0] = min(max(keep * frequency[0] + error * 6 / (count * (count + 1)), -np.pi), np.pi)
        _loop.steady += (frequency[0] - _loop.steady) * 2 / count
        _judged[0] = 1

    @update
    def _turn(input: Scalar, gain: Vector, frequency: Vector, _loop: Loop, _nudge: Vector, _judged: Vector) -> None:
        # The last symbols before a gap are spoilt, so it coasts at a mean of the earlier frequencies.
        angle = select((_judged[0] == 0) & (_loop.count > 0), _loop.steady, frequency[0] + _nudge[0])
        size = 1 + (1 - abs2(gain[0])) / (64 * (1 + abs2(gain[0])))  # or rounding would let it drift from 1
        gain[0] = gain[0] * size * from_parts(input, np.cos(angle), np.sin(angle))
        _nudge[0] = 0
        _judged[0] = 0


def next_count(loop: Loop, error: Scalar, longest: Scalar) -> Scalar:
    loop.trend += (error - loop.trend) / TREND_SYMBOLS
    loop.power += (error * error - loop.power) / min(loop.count + 1, 8.0 * TREND_SYMBOLS)
    lags = loop.trend * loop.trend > TREND_RATIO * loop.power
    loop.count = min(max(select(lags, 0.95 * loop.count, loop.count + 1), SHORTEST_MEMORY), longest)
    return loop.count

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
    emit,
    parameter,
    select,
    switch,
    update,
)

from .carrier_loop import TREND_RATIO, TREND_SYMBOLS

LEAK = 1e-5  # towards 1, or this gain and the equalizer's could drift apart without end


class Trend(StateGroup):
    error = State(real=True)  # the recent mean of the relative error in size
    power = State(real=True, initial=1)  # its mean square


class GainLoop(Block):
    """Follows a fade. Multiply the signal by `output`, and wire the result back to `input`.

    `target` is the symbol that `input` should be. The gain moves only while their sizes differ by more than noise
    explains, so it adds almost no jitter.

    power: the mean of |target|^2.
    gain: where `output` starts.

    >>> board = Breadboard(x=DataSource(np.linspace(1, 0.5, 2000)), one=Constant(1), mixer=Product(), loop=GainLoop())
    >>> _ = board.connect("x", "mixer.a", "loop", "mixer.b").connect("one", "loop.target")
    >>> print(f"{board.run(record='mixer')['mixer'][-1]:.1f}")
    1.0
    """

    power: Any = parameter(default=1.0, above=0, log=True)
    gain: Any = parameter(default=1.0, above=0, learned=True, kw_only=True)
    enabled: Any = switch(default=True, kw_only=True)
    input = In()
    target = In()
    _trend = Trend()

    @emit(real=True)
    def output(gain: Vector) -> Scalar:
        return gain[0]

    @update(learns=True)
    def _steer(input: Scalar, target: Scalar, power: Scalar, gain: Vector, _trend: Trend) -> None:
        error = min(max(((target - input) * conj(input)).real / power, -1.0), 1.0)
        _trend.error += (error - _trend.error) / TREND_SYMBOLS
        _trend.power += (error * error - _trend.power) / (2 * TREND_SYMBOLS)
        lags = abs2(_trend.error) > TREND_RATIO * _trend.power
        gain[0] *= 1 + select(lags, _trend.error / TREND_SYMBOLS, 0.0) + LEAK * (1 - gain[0]) / (1 + gain[0])

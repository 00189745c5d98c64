import math
from typing import Any

from adaflow.kit import (
    Block,
    In,
    Scalar,
    State,
    StateGroup,
    Vector,
    abs2,
    copy,
    divide,
    emit,
    norm2,
    parameter,
    size,
    switch,
    update,
)

from .underrated import Agreement, Newest, raise_to_underrated, remember_agreement

LEAKAGE = 6e-3  # of the echo that was taken out of a bin, which stays behind
STEADY_LEAKAGE = 0.05  # of an echo that never pauses, which would otherwise pass for noise
DISTORTION = 2e-4  # of that echo's mean over all bins, which a loudspeaker spreads into each
TALKER_MEMORY = 0.995  # the weight of the last frame in the talker's power
ALONE = 3.0  # the extra suppression while no talker is heard
PRESENCE_MEMORY = 0.97
VOICE = (3, 128)  # the bins that a talker is listened for in: 100 Hz to 4 kHz in frames of 32 ms
ABOVE_NOISE = 4.0
FAST_MEMORY, SLOW_MEMORY = 0.5, 0.9
NOISE_SPAN = 400  # frames; the background is the least slow power in the last one or two spans
SETTLING, ECHO_SETTLING = 8, 32  # frames before a least power is kept; the canceller must learn the echo first


class Background(StateGroup):
    """The least power of late in each bin, which is what goes on through the pauses."""

    slow = State("bins", real=True)
    least = State("bins", real=True)
    earlier_least = State("bins", real=True)


class Levels(StateGroup):
    """Powers in each bin, up to the last frame."""

    fast = State("bins", real=True)
    talker = State("bins", real=True)
    noise = State("bins", real=True)
    presence = State(real=True)


class Frame(StateGroup):
    echo = State("bins", real=True, scratch=True)
    talker = State("bins", real=True, scratch=True)
    presence = State(real=True, scratch=True)
    agreement = Newest()


class EchoSuppressor(Block):
    """Turns down each bin of a canceller's error by a Wiener gain: the talker's power over that plus the echo's.

    The talker's power leans on the last frame's (Ephraim and Malah, 1984). It suppresses harder while no talker is
    heard, and stops at the least background noise. A bin with no echo passes unchanged. `echo` is the spectrum that
    the canceller took out, and `residual` the power that it expects to have missed, as `ShortTimeKalman` gives them.
    Error that is in phase with `echo` also counts as echo, which a gate or a changing gain has let through.

    bins: in each channel's spectrum.
    strength: >= 0, the share of `residual` to count as echo. More removes more echo, and more of the talker.
    trust: from 0 to 1, how sure it is that there is an echo. It scales what is counted for being in phase.

    >>> board = Breadboard(e=DataSource([[1, 1]]), y=DataSource([[0, 0]]), left=DataSource([[0, 9]]))
    >>> board = board.add("gain", EchoSuppressor(2)).connect("e", "gain").connect("y", "gain.echo")
    >>> board.connect("left", "gain.residual").run(record=["gain"])["gain"].real
    array([[1., 0.]])
    """

    lanes = False
    bins: int = size()
    strength: Any = parameter(default=0.7, at_least=0, log=True)
    trust: Any = parameter(default=1.0, at_least=0, at_most=1, kw_only=True)
    enabled: Any = switch(default=True, kw_only=True)
    input = In("bins")
    echo = In("bins")
    residual = In("bins", real=True)
    _levels = Levels()
    _frame = Frame()
    _agreement = Agreement()
    _of_input = Background()
    _of_echo = Background()
    _count = State(integer=True)

    @emit(shape="bins", complex=True)
    def output(
        input: Vector,
        echo: Vector,
        residual: Vector,
        strength: float,
        _levels: Levels,
        _agreement: Agreement,
        _frame: Frame,
        out: Vector,
    ) -> None:
        distortion = DISTORTION * norm2(echo) / len(out)
        for k in range(len(out)):
            _frame.echo[k] = strength * residual[k] + LEAKAGE * abs2(echo[k]) + distortion
        raise_to_underrated(_frame.echo, input, echo, _agreement, _frame.agreement)
        _frame.presence = max(presence(input, _frame.echo, _levels), PRESENCE_MEMORY * _levels.presence)
        excess = 1 + ALONE * (1 - _frame.presence) * (1 - _frame.presence)
        for k in range(len(out)):
            power, left = abs2(input[k]), excess * _frame.echo[k]
            talker = TALKER_MEMORY * _levels.talker[k] + (1 - TALKER_MEMORY) * max(power - left, 0.0)
            gain = divide(talker, talker + left)
            _frame.talker[k] = gain * gain * power
            noise = _levels.noise[k]
            out[k] = input[k] * max(gain, math.sqrt(divide(min(noise, power), power)))

    @update
    def remember(
        input: Vector, output: Vector, trust: float, _levels: Levels, _agreement: Agreement, _frame: Frame
    ) -> None:
        remember_agreement(_agreement, _frame.agreement, trust)
        _levels.presence = _frame.presence
        for k in range(len(output)):
            _levels.talker[k] = _frame.talker[k]
            _levels.fast[k] = FAST_MEMORY * _levels.fast[k] + (1 - FAST_MEMORY) * abs2(input[k])

    @update(learns=True)
    def follow_noise(
        input: Vector, echo: Vector, _levels: Levels, _of_input: Background, _of_echo: Background, _count: Vector
    ) -> None:
        """What a steady echo leaves behind is no noise, though it never pauses. Digital silence is none either."""
        if norm2(input) == 0:
            return
        _count[0] += 1
        follow(_of_input, input, _count[0], SETTLING)
        follow(_of_echo, echo, _count[0], ECHO_SETTLING)
        for k in range(len(input)):
            steady_echo = min(_of_echo.least[k], _of_echo.earlier_least[k])
            _levels.noise[k] = max(
                min(_of_input.least[k], _of_input.earlier_least[k]) - STEADY_LEAKAGE * steady_echo, 0.0
            )


def follow(background: Background, spectrum: Vector, count: int, settling: int) -> None:
    share = max(1 - SLOW_MEMORY, 1 / count)
    if count <= settling or count % NOISE_SPAN == 0:
        copy(background.earlier_least, background.least if count > settling else background.slow)
        copy(background.least, background.slow)
    for k in range(len(spectrum)):
        background.slow[k] += share * (abs2(spectrum[k]) - background.slow[k])
        background.least[k] = min(background.least[k], background.slow[k])


def presence(error: Vector, echo: Vector, levels: Levels) -> Scalar:
    """From 0 to 1: the power that neither echo nor noise explains, as a share of that and the echo."""
    unexplained = explained = 0.0
    for k in range(min(VOICE[0], len(error) - 1), min(VOICE[1], len(error))):
        power = FAST_MEMORY * levels.fast[k] + (1 - FAST_MEMORY) * abs2(error[k])
        unexplained += max(power - echo[k] - ABOVE_NOISE * levels.noise[k], 0.0)
        explained += echo[k]
    return divide(unexplained, unexplained + explained)

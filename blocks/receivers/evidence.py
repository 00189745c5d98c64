"""Signs that an equalizer's output holds symbols: an open eye, or the moments that symbols have at any phase."""

from typing import Any

from adaflow.kit import Scalar, State, StateGroup, abs2

FRAME = 256  # symbols
SYMBOL_KURTOSIS = 0.78  # of Gaussian noise's. Equalized symbols lie below it.
EYE_SYMBOLS = 32
WORSE = 2.0  # of the usual squared miss


class Frame(StateGroup):
    count = State(integer=True)
    second = State(real=True)  # moments of the equalized signal
    fourth = State(real=True)
    square = State()
    passes = State(integer=True)  # frames in a row that looked like symbols


class Eye(StateGroup):
    """How far the mean squared miss is below that of an output which falls anywhere: 0 for that, and 1 for none."""

    height = State(real=True)
    usual = State(real=True)


def add(frame: Frame, equalized: Scalar) -> None:
    frame.count += 1
    frame.second += abs2(equalized)
    frame.fourth += abs2(abs2(equalized))
    frame.square += equalized * equalized


def holds_symbols(frame: Frame) -> Any:
    """Gaussian noise has E|y|^4 = 2 (E|y|^2)^2 + |E y^2|^2, whether it is real or complex."""
    return frame.count * frame.fourth < SYMBOL_KURTOSIS * (2 * abs2(frame.second) + abs2(frame.square))


def restart(frame: Frame) -> None:
    frame.count = 0
    frame.second = frame.fourth = 0
    frame.square = 0


def follow_eye(eye: Eye, miss: Scalar, blur: Scalar) -> None:
    eye.height += (1 - min(abs2(miss) / blur, 4.0) - eye.height) / EYE_SYMBOLS
    eye.usual += (eye.height - eye.usual) / FRAME


def is_open(eye: Eye) -> Any:
    return eye.height > 0.5


def has_worsened(eye: Eye) -> Any:
    return 1 - eye.height > WORSE * (1 - eye.usual)

"""What the blocks that find clicks share: a signal's usual size, and its wild events."""

from typing import Any

from adaflow.kit import (
    Scalar,
    State,
    StateGroup,
    abs2,
    anywhere,
    select,
)

from .offsets import OUTLIER_RATIO
from .power import POWER_SAMPLES

WILD_RATIO = 25.0  # of a sample's power to the usual power
FEW_SAMPLES = 16  # a usual power from about this many is uncertain, so the bound is wider
PEAK_MEMORY = 2048  # samples
LONGEST_CLICK = 32  # samples
PATIENCE = 4  # holds. Wild samples that keep coming for this long lie within the filter's reach of each other.


class Usual(StateGroup):
    """What a signal is like without its clicks."""

    power = State(real=True, memory=True)
    count = State(real=True, memory=True)
    peak = State(real=True, memory=True)  # of the wild samples that proved to be part of the signal


class Event(StateGroup):
    """Wild samples, each within a hold of the last."""

    left = State(real=True, memory=True)  # samples until it is over
    age = State(real=True, memory=True)
    run = State(real=True, memory=True)  # wild samples in a row
    peak = State(real=True, memory=True)


def wild_bound(usual: Usual) -> Scalar:
    return WILD_RATIO * abs2(1 + FEW_SAMPLES / max(usual.count, 1.0)) * usual.power


def click_bound(usual: Usual) -> Scalar:
    return max(wild_bound(usual), OUTLIER_RATIO * usual.peak)


def hear(usual: Usual, power: Scalar, counts: Any) -> None:
    """Follow the usual power. An outlier counts as a smaller one, and a short first memory leaves no tail."""
    heard = select(usual.power > 0, min(power, OUTLIER_RATIO * usual.power), power)
    usual.power += select(counts, heard - usual.power, 0.0) * (1 / min(1 + usual.count / 4, POWER_SAMPLES))
    usual.count = select(usual.power > 0, min(usual.count + 1, PEAK_MEMORY), 0.0)
    usual.peak *= 1 - 1 / PEAK_MEMORY


def follow_event(event: Event, usual: Usual, power: Scalar, is_wild: Any, is_explained: Any, hold: int) -> None:
    """An event that is explained or goes on and on raises the peak, but by one step, in case it was a click."""
    event.peak = select(event.age > 0, event.peak, 0.0)
    event.peak = select(is_wild, max(event.peak, power), event.peak)
    event.run = select(is_wild, event.run + 1, 0.0)
    event.left = select(is_wild, hold - 1.0, max(event.left - 1, 0.0))
    lasts = event.age >= PATIENCE * hold + LONGEST_CLICK
    if anywhere((event.peak > 0) & (lasts | (event.left == 0))):
        bound = click_bound(usual)
        proven = select(bound > 0, min(event.peak, bound), event.peak)
        usual.peak = select(lasts | (is_explained & (event.left == 0)), max(usual.peak, proven), usual.peak)
    event.age = select(lasts | (event.left == 0), 0.0, event.age + 1)

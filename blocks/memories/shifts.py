"""Whether a signal has settled away from its long mean, as it does after a small step or a pop that decays."""

from typing import Any

from adaflow.kit import Scalar, State, StateGroup, abs2, conj, select

from .power import POWER_SAMPLES

SETTLING_SAMPLES = 1024
# Of the slow level's power to what chance would give it, if the signal were white below the quick level's band.
LIKELY_RATIO, CERTAIN_RATIO = 16.0, 50.0
PATIENCE = 3.0  # times the length of the last swing
KEPT_SHARE = 0.9  # of the patience at each turn, since the swings of a slow noise differ in length
RESTING_SAMPLES = 2560  # after which a swing ages only while it is away from the mean, or a calm would pass for one


class Shift(StateGroup):
    """Two running means of the distance from the long mean."""

    quick = State()
    slow = State()
    spread = State(real=True)  # the power of their difference
    long_power = State(real=True)  # of `quick`, over as long as the long mean
    direction = State()  # of the latest shift
    age = State(real=True)  # in samples
    patience = State(real=True)  # the age that it must reach


def has_settled(shift: Shift, distance: Scalar, count: Scalar) -> Any:
    """Add a sample, of `count` in the long mean. A shift that turns back is a swing, and the next must outlast it."""
    shift.quick += (distance - shift.quick) * (1 / POWER_SAMPLES)
    shift.slow += (distance - shift.slow) * (1 / SETTLING_SAMPLES)
    shift.spread += (abs2(shift.quick - shift.slow) - shift.spread) / min(count, 2.0 * SETTLING_SAMPLES)
    shift.long_power += (abs2(shift.quick) - shift.long_power) / count
    power, chance = abs2(shift.slow), shift.spread * (POWER_SAMPLES / SETTLING_SAMPLES)
    is_likely = (power > LIKELY_RATIO * chance) & (count > SETTLING_SAMPLES)
    turns = is_likely & ((shift.slow * conj(shift.direction)).real < 0)
    shift.patience = select(turns, max(PATIENCE * shift.age, KEPT_SHARE * shift.patience), shift.patience)
    age = shift.age + select(is_likely | (shift.age < RESTING_SAMPLES), 1.0, 0.0)
    shift.age = select(turns | (abs2(shift.direction) == 0), 0.0, age)
    shift.direction = select(is_likely, shift.slow, shift.direction)
    return is_likely & (power > CERTAIN_RATIO * chance) & (shift.age >= shift.patience)


def chance_of_mean(shift: Shift, count: Scalar) -> Scalar:
    """The power that chance all but never gives to the long mean."""
    return CERTAIN_RATIO * shift.long_power * (2 * POWER_SAMPLES) / count


def note_pop(shift: Shift, jump: Scalar, has_popped: Any) -> None:
    """A pop may be the first edge of a square wave, so it begins a swing."""
    shift.direction = select(has_popped, jump, shift.direction)
    shift.age, shift.patience = select(has_popped, 0.0, shift.age), select(has_popped, 0.0, shift.patience)


def forget_level(shift: Shift, starts: Any) -> None:
    keep = select(starts, 0.0, 1.0)
    shift.quick *= keep
    shift.slow *= keep

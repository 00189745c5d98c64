"""The RMS distance of vectors from their mean, which is held as a `Standardizer` holds its scale."""

from adaflow.kit import State, Vector, abs2, add_scaled, copy, scale

from ...memories.offsets import LONG_MEMORY
from ...memories.standardizer import Spread, hold_level


class Radius(Spread):
    mean = State("n")
    latest = State("n")


def follow_radius(radius: Radius, point: Vector, offset: Vector, held: Vector) -> None:
    """Add a point, and update `held`. One that repeats the last is not counted, and a click counts as a smaller one."""
    squared, moved = 0.0, 0.0
    for j in range(len(point)):
        squared += abs2(point[j] - radius.mean[j])
        moved += abs2(point[j] - radius.latest[j])
    if radius.heard > 0 and moved == 0:
        return
    copy(radius.latest, point)
    # With alternating signs, the distances make a signal whose standard deviation is their RMS.
    distance = (squared * radius.count / (radius.count + 1)) ** 0.5  # less the mean's own error
    signed = -distance if radius.last.real > 0 else distance
    whole = abs((signed - radius.first) - radius.rise)
    counted = abs(hold_level(radius, signed, LONG_MEMORY, offset, held))
    share = (counted / whole if 0 < counted < whole else 1.0) / radius.count
    scale(radius.mean, 1 - share)
    add_scaled(radius.mean, share, point)

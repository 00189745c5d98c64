"""When to repeat a costly search: ever more seldom, and soon after things have changed."""

from typing import Any

from adaflow.kit import Scalar, State, StateGroup

SHORTEST, SOON, LONGEST = 16, 1024, 65536  # samples between two searches
RECENT, USUAL = 64, 4096  # samples in the two means of the error's power
RISE = 4.0  # of the one to the other


class Schedule(StateGroup):
    waited = State(integer=True)
    interval = State(integer=True, initial=SHORTEST)
    heard = State(integer=True)  # samples in the means
    recent = State(real=True)
    usual = State(real=True)


def hasten(schedule: Schedule) -> None:
    if schedule.interval > SOON:
        schedule.waited, schedule.interval = 0, SOON


def is_due(schedule: Schedule, squared_error: Scalar) -> Any:
    """Count a sample, and tell whether it is time to search."""
    schedule.waited += 1
    schedule.heard = min(schedule.heard + 1, USUAL)
    schedule.recent += (squared_error - schedule.recent) / min(schedule.heard, RECENT)
    schedule.usual += (squared_error - schedule.usual) / schedule.heard
    if schedule.recent > RISE * schedule.usual:
        hasten(schedule)
    if schedule.waited < schedule.interval:
        return False
    schedule.interval = min(schedule.interval * (2 if 4 * schedule.interval < SOON else 4), LONGEST)
    schedule.waited = schedule.heard = 0
    return True

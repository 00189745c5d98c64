"""The mean and the power of a few rows, leaving out clicks."""

from adaflow.kit import Scalar, State, StateGroup, Vector, abs2, add_scaled, copy, fill, scale

SHORTEST_SURVEY = 16  # rows
MOST_CLICKS = 3
BULK = 8.0  # a click lies this many times further out, in power, than all but the furthest few rows


def _length(sizes: object) -> int:
    return max(SHORTEST_SURVEY, getattr(sizes, "span", 0))


class Survey(StateGroup):
    rows = State((_length, "n"))  # a ring
    newest = State(integer=True)
    filled = State(integer=True)
    distances = State(_length, real=True, scratch=True)  # squared, from `mean`, newest first
    mean = State("n")
    power = State(real=True)  # about `mean`
    count = State(real=True)  # of the rows in those two
    limit = State(real=True)  # the distance beyond which a row was left out


def distance(a: Vector, b: Vector) -> Scalar:
    total = abs2(a[0] - b[0])
    for i in range(1, len(a)):
        total += abs2(a[i] - b[i])
    return total


def remember(survey: Survey, row: Vector) -> None:
    survey.newest = survey.newest - 1 if survey.newest > 0 else len(survey.rows) - 1
    survey.filled = min(survey.filled + 1, len(survey.rows))
    copy(survey.rows[survey.newest], row)


def measure(survey: Survey, count: int) -> None:
    """Start afresh from the newest `count` rows."""
    fill(survey.distances, 0)
    survey.limit = 0
    for turn in range(2):
        _center(survey, count)
        survey.limit = _bulk(survey.distances, count) * (BULK if turn else 1.0)
    _center(survey, count)


def extend(survey: Survey, row: Vector) -> None:
    """Count one more row, by Welford's method."""
    survey.count += 1
    share = 1 / survey.count
    survey.power += share * ((1 - share) * distance(row, survey.mean) - survey.power)
    scale(survey.mean, 1 - share)
    add_scaled(survey.mean, share, row)


def holds_click(survey: Survey, count: int) -> bool:
    """Whether the last `measure` left out any of the newest `count` rows."""
    found = False
    for age in range(count):
        found = found or survey.distances[age] > survey.limit
    return found


def _center(survey: Survey, count: int) -> None:
    fill(survey.mean, 0)
    survey.count = survey.power = 0
    for age in range(count):
        if survey.distances[age] <= survey.limit:
            extend(survey, survey.rows[(survey.newest + age) % len(survey.rows)])
    for age in range(count):
        survey.distances[age] = distance(survey.rows[(survey.newest + age) % len(survey.rows)], survey.mean)


def _bulk(distances: Vector, count: int) -> Scalar:
    """The largest distance but for the few that may be clicks."""
    largest = 0 * distances[0]
    for age in range(count):
        if distances[age] > largest:
            as_far = 0
            for other in range(count):
                as_far += 1 if distances[other] >= distances[age] else 0
            if as_far > min(MOST_CLICKS, count // 3):
                largest = distances[age]
    return largest

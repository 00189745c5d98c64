"""Tell a click in the desired signal from a sharp feature or a change of plant, which recur at nearby inputs."""

from typing import Any

import numpy as np

from adaflow.kit import Scalar, State, StateGroup, Vector, abs2

from ...memories.examples import MOST_EXAMPLES, Examples

SETTLING = 16  # samples, before which too little is known to judge by
EARLY = 128  # samples, within which the examples are reviewed
MEMORY = 32  # samples, in the mean error
SURPRISE = 8.0  # of the mean error
GROSS = 4.0  # of the targets' mean deviation
AGREEMENT = 0.7  # of a sample's error: how close to it a neighbor must be
BELIEVED = 3  # samples that agree


class Targets(StateGroup):
    """The desired value of each example, and the number of samples that bear it out."""

    values = State(MOST_EXAMPLES)
    support = State(MOST_EXAMPLES, integer=True)
    error = State(real=True)  # the mean size of the recent ones
    heard = State(real=True)


def excess(targets: Targets, error: Scalar, least: Scalar) -> Scalar:
    """An error's size, over the largest that is no surprise. A run of surprises soon raises that."""
    limit = max(SURPRISE * targets.error, least)
    ratio = abs(error) / limit if limit > 0 and targets.heard >= SETTLING else 0.0
    targets.heard = min(targets.heard + 1, EARLY)
    targets.error += (abs(error) / max(ratio, 1.0) - targets.error) / min(targets.heard, MEMORY)
    return ratio


def support_for(
    examples: Examples, targets: Targets, point: Vector, value: Scalar, error: Scalar, gains: Vector, own_row: int
) -> Any:
    """Count a sample and those of the two nearest examples that agree. If that is enough, they are believed too."""
    first, second, first_row, second_row = np.inf, np.inf, -1, -1
    for row in range(examples.count):
        squared = 0.0
        for j in range(len(point)):
            squared += abs2((examples.inputs[row, j] - point[j]) * gains[j])
        if squared < second and row != own_row:
            second, second_row = squared, row if abs(targets.values[row] - value) < AGREEMENT * abs(error) else -1
            if second < first:
                first, second, first_row, second_row = second, first, second_row, first_row
    support = 1 + (targets.support[first_row] if first_row >= 0 else 0)
    support += targets.support[second_row] if second_row >= 0 else 0
    for k in range(2 if support >= BELIEVED else 0):
        row = second_row if k else first_row
        if row >= 0:
            targets.support[row] = BELIEVED
    return min(support, BELIEVED)


def review(examples: Examples, targets: Targets, gains: Vector, baseline: Scalar) -> bool:
    """Doubt the clicks that came before there was a model to judge by, and tell whether there were any."""
    total, believed, found = 0.0, 0, False
    for row in range(examples.count):
        if targets.support[row] == BELIEVED:
            total += abs(targets.values[row] - baseline)
            believed += 1
    for row in range(examples.count if believed >= SETTLING and targets.heard < EARLY else 0):
        value = targets.values[row]
        if targets.support[row] == BELIEVED and believed * abs(value - baseline) > GROSS * total:
            targets.support[row] = support_for(
                examples, targets, examples.inputs[row], value, value - baseline, gains, row
            )
            found |= targets.support[row] < BELIEVED
    return found

"""What the affine projection rules share: the last few samples, and the shortest move that changes their errors."""

from adaflow.kit import (
    Scalar,
    State,
    StateGroup,
    Vector,
    add_scaled,
    add_scaled_conj,
    conj,
    copy,
    dot,
    epsilon,
    fill,
    rarely,
    scale,
    select,
    vdot,
)

from ..levels import Levels, normalized
from ..normalized import NormalizedAdaptor


class Subspace(StateGroup):
    """The last `order` samples, in a ring."""

    newest = State(integer=True, memory=True)
    rows = State(("order", "n"), memory=True)
    targets = State("order", memory=True)
    gram = State(("order", "order"), memory=True)
    factor = State(("order", "order"), scratch=True)
    errors = State("order", scratch=True)


class SubspaceAdaptor(NormalizedAdaptor):
    """A rule that reuses its last samples. The subclass declares `order`."""

    _past = Subspace()
    _direction = State("n", scratch=True)


def remember(
    past: Subspace, feedback: Scalar, regressor: Vector, weights: Vector, levels: Levels, rescaled: Scalar
) -> None:
    """Store a sample in place of the oldest, or zeros if it must not teach. Under L2 its target is `desired`."""
    if rarely(rescaled != 0):  # the stored rows no longer go with the weights
        scale(past.rows, 1 - rescaled)
        scale(past.targets, 1 - rescaled)
        scale(past.gram, 1 - rescaled)
    slot = past.newest = past.newest + 1 if past.newest + 1 < len(past.rows) else 0
    row = past.rows[slot]
    fill(row, 0.0)
    teaches = (1 - levels.now.withheld) * (1 - levels.now.click)
    add_scaled(row, teaches, regressor)
    past.targets[slot] = dot(weights, row) + teaches * feedback
    for i in range(len(past.rows)):
        product = vdot(past.rows[i], row)
        past.gram[slot, i] = product
        past.gram[i, slot] = conj(product)


def find_errors(past: Subspace, weights: Vector) -> None:
    """The stored samples' errors at the present weights."""
    for i in range(len(past.rows)):
        past.errors[i] = past.targets[i] - dot(weights, past.rows[i])


def project(direction: Vector, past: Subspace, floor: Scalar) -> None:
    """direction = U^H (U U^H + floor I)^-1 errors, by elimination, which overwrites the errors."""
    rows, gram, factor, errors = past.rows, past.gram, past.factor, past.errors
    order = len(rows)
    copy(factor, gram)
    for i in range(order):
        pivot = factor[i, i].real + floor
        # A row that the earlier ones span, to rounding, is left out.
        inverse = select(pivot > 8 * order * epsilon(pivot) * gram[i, i].real, normalized(1.0, pivot), 0.0)
        for j in range(i + 1, order):
            multiple = conj(factor[i, j]) * inverse
            errors[j] -= multiple * errors[i]
            for k in range(j, order):
                factor[j, k] -= multiple * factor[i, k]
        factor[i, i] = inverse
    fill(direction, 0.0)
    for i in range(order - 1, -1, -1):
        for j in range(i + 1, order):
            errors[i] -= factor[i, j] * errors[j]
        errors[i] *= factor[i, i].real
        add_scaled_conj(direction, errors[i], rows[i])

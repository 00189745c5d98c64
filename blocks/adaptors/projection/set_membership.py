from typing import Any

import numpy as np

from adaflow.kit import Scalar, State, Vector, abs2, anywhere, fill, parameter, rule, select, size

from ...criteria.epsilon_insensitive import beyond
from ..balanced import Balanced
from ..levels import Levels, normalized
from ..normalized import NormalizedAdaptor, regularize
from .subspace import Subspace, SubspaceAdaptor, find_errors, project, remember

BOUND_MEMORY = 64  # samples
STALE_RATIO = 16.0  # of the latest errors' power, as the most that the default bound may remember


class SetMembershipAdaptor(NormalizedAdaptor):
    """A rule that moves the weights only when the error passes a bound."""

    bound: Any = parameter(default=None, at_least=0, log=True)
    regularization: Any = parameter(default=None, at_least=0, log=True)
    updated = State(real=True)
    _power = State(real=True)


def excess_of(feedback: Scalar, bound: Scalar, power: Vector, updated: Vector, levels: Levels) -> Scalar:
    """The part of the feedback beyond the bound, which by default is its own recent RMS."""
    feedback = (1 - levels.now.click) * feedback
    if bound is None:
        ceiling = STALE_RATIO * (levels.error_power + levels.sums.error * (1 / BOUND_MEMORY))
        power[0] = select(ceiling > 0, min(power[0], ceiling), power[0])
        excess = beyond(feedback, np.sqrt(power[0]))
        power[0] += (abs2(feedback) - power[0]) * (1 / BOUND_MEMORY)
    else:
        excess = beyond(feedback, bound)
    updated[0] = select(excess != 0, 1.0, 0.0)
    return excess


class SetMembershipNLMSAdaptor(SetMembershipAdaptor):
    """NLMS that moves only when |e| > bound, and only until |e| = bound: its step size is 1 - bound / |e|.

    e is the feedback. The state `updated` is 1 after a sample that moved the weights. It costs one product for each
    weight. Diniz, "Adaptive Filtering: Algorithms and Practical Implementation".

    bound: >= 0; the usual choice is sqrt(5) times the noise's RMS. By default it is the RMS of the last 64 or so
        errors.
    regularization: >= 0. By default it follows the input's level, as in NLMSAdaptor.

    >>> AdaptiveFilter(taps=1, adaptor=SetMembershipNLMSAdaptor(0.5, 0)).run([1, 1], [2, 1.75]).weights
    array([1.5])
    """

    @rule(leaks=True)
    def learn(
        _feedback: Scalar,
        energy: Scalar,
        n: int,
        bound: Scalar,
        regularization: Scalar,
        _levels: Levels,
        _power: Vector,
        updated: Vector,
    ) -> tuple[Scalar, Scalar]:
        floor, keep = regularize(regularization, _levels, energy, n, 1.0)
        return excess_of(_feedback, bound, _power, updated, _levels) * normalized(1.0, floor + energy), keep


class SetMembershipAffineProjectionAdaptor(SetMembershipAdaptor, SubspaceAdaptor):
    """Affine projection that moves only when |e| > bound: it brings |e| to the bound, and keeps the earlier errors.

    It costs `order` products for each weight, and as many again in a sample that moves them. Werner and Diniz,
    "Set-membership affine projection algorithm", 2001.

    bound, regularization: as in SetMembershipNLMSAdaptor.
    order: the samples that it reuses, from 1 to 256. 2 is the binormalized form, SM-BNLMS.
    residuals: the errors that a move leaves on those samples instead, newest first, each within the bound.

    >>> adaptor = SetMembershipAffineProjectionAdaptor(1, 0, order=2)
    >>> AdaptiveFilter(taps=2, adaptor=adaptor).run([1, 2], [3, 10]).weights
    array([2., 5.])
    """

    order: int = size(default=2, at_most=256)
    residuals: Any = parameter(default=None, shape="order")

    @rule(along="_direction", leaks=True)
    def learn(
        _feedback: Scalar,
        regressor: Vector,
        weights: Vector,
        energy: Scalar,
        bound: Scalar,
        residuals: Vector,
        regularization: Scalar,
        _levels: Levels,
        _power: Vector,
        updated: Vector,
        _balanced: Balanced,
        _past: Subspace,
        _direction: Vector,
    ) -> tuple[Scalar, Scalar]:
        floor, keep = regularize(regularization, _levels, energy, len(regressor), 1.0)
        excess = excess_of(_feedback, bound, _power, updated, _levels)
        remember(_past, _feedback, regressor, weights, _levels, _balanced.has_changed)
        if anywhere(excess != 0):
            if residuals is None:
                fill(_past.errors, 0.0)
                _past.errors[_past.newest] = excess
            else:
                find_errors(_past, weights)
                for age in range(len(residuals)):
                    _past.errors[(_past.newest - age) % len(residuals)] -= residuals[age]
            project(_direction, _past, floor)
        return keep * updated[0], keep

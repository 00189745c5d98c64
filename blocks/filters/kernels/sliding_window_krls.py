from typing import Any

from adaflow.kit import Scalar, State, Vector, copy, epsilon, norm2, parameter, size, update

from .base import IsotropicKernelAlgorithm, add_center, in_use, learned, measure
from .cholesky import append, drop_first, solve_back, solve_forward


class SlidingWindowKRLS(IsotropicKernelAlgorithm):
    """Kernel ridge regression on the latest samples: weights = (K + regularization I)^-1 targets.

    It forgets all that is older, so it tracks a plant that changes. It costs about 4 capacity^2 products.
    Van Vaerenbergh, Via and Santamaria, "A sliding-window kernel RLS algorithm and its application to
    nonlinear channel identification", 2006.

    width: > 0, in the input's units. By default it is the inputs' RMS distance from their mean.
    regularization: > 0; about the noise's share of the desired signal's power.
        After a change of either, the next update fits the whole window again, for about capacity^3 / 6 products.
    capacity: the samples in the window. The centers are their inputs, oldest first.

    >>> out = KernelFilter(1, SlidingWindowKRLS(capacity=2)).run([1, 2, 3], [1, 4, 9])
    >>> out.result.final["kernel.centers"]
    array([[2., 3.]])
    """

    regularization: Any = parameter(default=1e-2, above=0, log=True)
    capacity: int = size(default=100, kw_only=True)
    targets: Any = learned("capacity")
    factor: Any = learned("capacity", "capacity", real=True)
    fitted_regularization: Any = learned(at_least=0)
    _spare = State("capacity", real=True, scratch=True)

    @update(learns=True)
    def learn(
        input: Vector,
        desired: Scalar,
        output: Scalar,  # computing it fills _kernels
        _wanted_width: Scalar,
        regularization: Scalar,
        fitted_width: Vector,
        fitted_regularization: Vector,
        centers: Vector,
        weights: Vector,
        count: Vector,
        targets: Vector,
        factor: Vector,
        _kernels: Vector,
        _spare: Vector,
    ) -> None:
        used = in_use(count, weights)
        ridge = max(regularization, len(weights) * epsilon(regularization))  # less would be lost in rounding
        if fitted_width[0] != _wanted_width or fitted_regularization[0] != regularization:
            fitted_width[0], fitted_regularization[0] = _wanted_width, regularization
            for i in range(used):
                measure(centers, centers[:, i], _wanted_width, i, _spare)
                extend(factor, _spare[:i], ridge)
            measure(centers, input, _wanted_width, used, _kernels)
        kept = min(used, len(weights) - 1)
        if kept < used:
            drop_first(factor, _spare)
            for i in range(kept):
                targets[i] = targets[i + 1]
            for j in range(len(input)):
                for i in range(kept):
                    centers[j, i] = centers[j, i + 1]
            count[0] = kept
        copy(_spare[:kept], _kernels[used - kept : used])
        extend(factor, _spare[:kept], ridge)
        add_center(centers, weights, count, input)
        targets[kept] = desired
        solution = weights[: kept + 1]
        copy(solution, targets[: kept + 1])
        solve_forward(factor, solution)
        solve_back(factor, solution)


def extend(factor: Vector, kernels: Vector, ridge: Scalar) -> None:
    """Add a center to the factor, given its kernels with the earlier ones, which are overwritten."""
    solve_forward(factor, kernels)
    append(factor, kernels, max(1 + ridge - norm2(kernels), ridge))

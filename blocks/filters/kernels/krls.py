from typing import Any

import numpy as np

from adaflow.kit import Scalar, State, Vector, add_scaled, dot, epsilon, fill, norm2, parameter, scale, size, update

from .base import IsotropicKernelAlgorithm, add_center, in_use, learned, measure

NOISE_IN_EPSILONS = 100  # a novelty below this many rounding steps is noise


class KRLS(IsotropicKernelAlgorithm):
    """Kernel RLS: least squares over all samples so far, on a dictionary of the inputs that were novel.

    An input's novelty is 1 - k^T K^-1 k, the part of its Gaussian kernel that the centers cannot make. It
    costs about 3 m^2 products for m centers, and never forgets; to track, use `SlidingWindowKRLS`.
    Engel, Mannor and Meir, "The kernel recursive least-squares algorithm", 2004.

    width: > 0, in the input's units. By default it is the inputs' RMS distance from their mean. After a change,
        the next update starts afresh from the old output at each center, as one sample each, for about m^3 products.
    threshold: above 0 and below 1. An input with more novelty becomes a center, while there is room.
    capacity: the most centers. It takes two matrices of that side.

    >>> x = np.random.default_rng(0).uniform(-3, 3, 200)
    >>> out = KernelFilter(1, KRLS(width=1, threshold=1e-4)).run(x, np.sin(x))
    >>> print(abs(out.error[100:]).max() < 0.01, len(out.weights) < 20)
    True True
    """

    threshold: Any = parameter(default=1e-2, above=0, below=1, log=True)
    capacity: int = size(default=500, kw_only=True)
    basis: Any = learned("capacity", "capacity", real=True)
    covariance: Any = learned("capacity", "capacity", real=True)
    _projection = State("capacity", real=True, scratch=True)
    _gain = State("capacity", real=True, scratch=True)
    _targets = State("capacity", scratch=True)

    @update(learns=True)
    def learn(
        input: Vector,
        desired: Scalar,
        error: Scalar,
        _wanted_width: Scalar,
        threshold: Scalar,
        fitted_width: Vector,
        centers: Vector,
        weights: Vector,
        count: Vector,
        basis: Vector,
        covariance: Vector,
        _width: Scalar,
        _targets: Vector,
        _kernels: Vector,
        _projection: Vector,
        _gain: Vector,
    ) -> None:
        if fitted_width[0] != _wanted_width:
            # The samples are gone, so the old output at each center stands in for them.
            known = in_use(count, weights)
            for i in range(known):
                _targets[i] = predict(centers[:, i], _width, centers, weights, count, _kernels)
            count[0], fitted_width[0] = 0, _wanted_width
            for i in range(known):
                point = centers[:, i]
                miss = _targets[i] - predict(point, _wanted_width, centers, weights, count, _kernels)
                absorb(
                    point,
                    miss,
                    threshold,
                    0.0,
                    centers,
                    weights,
                    count,
                    basis,
                    covariance,
                    _kernels,
                    _projection,
                    _gain,
                )
            error = desired - predict(input, _wanted_width, centers, weights, count, _kernels)
        absorb(input, error, threshold, 0.0, centers, weights, count, basis, covariance, _kernels, _projection, _gain)


def predict(point: Vector, width: Scalar, centers: Vector, weights: Vector, count: Vector, kernels: Vector) -> Scalar:
    """The output for a point. It fills `kernels`."""
    used = in_use(count, weights)
    measure(centers, point, width, used, kernels)
    return dot(weights[:used], kernels[:used])


def absorb(
    input: Vector,
    error: Scalar,
    threshold: Scalar,
    noise: Scalar,
    centers: Vector,
    weights: Vector,
    count: Vector,
    basis: Vector,
    covariance: Vector,
    _kernels: Vector,
    _projection: Vector,
    _gain: Vector,
) -> None:
    """Learn from one sample, given its error and its kernels. `noise` is the regularization, and may be zero."""
    used = in_use(count, weights)
    projection, gain = _projection[:used], _gain[:used]
    novelty, spread = project(used, basis, covariance, _kernels, _projection, _gain)
    rest = 1.0  # the share of the error that is left to the old centers
    if used < len(weights) and novelty > max(threshold, NOISE_IN_EPSILONS * epsilon(novelty)):
        add_center(centers, weights, count, input)
        stretch, newest = 1 / np.sqrt(novelty), basis[used, : used + 1]
        whole = novelty + noise * spread
        share, rest = novelty / whole, noise * spread / whole
        fill(newest, 0)
        newest[used] = stretch
        for i in range(used):
            add_scaled(newest[: i + 1], -stretch * projection[i], basis[i, : i + 1])
            covariance[i, used] = covariance[used, i] = -share * stretch * gain[i]
        covariance[used, used] = spread / whole
        add_scaled(weights[: used + 1], share * stretch * error, newest)
    if rest > 0:
        shrink = np.sqrt(rest) / np.sqrt(spread)
        scale(gain, shrink)
        for i in range(used):
            add_scaled(covariance[i, :used], -gain[i], gain)  # equal products keep it exactly symmetric
            add_scaled(weights[: i + 1], shrink * error * gain[i], basis[i, : i + 1])


def project(
    used: int, basis: Vector, covariance: Vector, kernels: Vector, projection: Vector, gain: Vector
) -> tuple[Scalar, Scalar]:
    """An input's novelty, and its error's variance over that of the noise. It fills `projection` and `gain`."""
    # This is plain RLS on the input's coordinates in an orthonormal basis. Each row of `basis` makes one of
    # its vectors from the centers' kernels. K^-1 is basis^T basis, but to keep that would lose twice the digits.
    for i in range(used):
        projection[i] = dot(basis[i, : i + 1], kernels[: i + 1])
    for i in range(used):
        gain[i] = dot(covariance[i, :used], projection[:used])
    return 1 - norm2(projection[:used]), 1 + dot(gain[:used], projection[:used])

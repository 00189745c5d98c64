from typing import Any

import numpy as np

from adaflow.kit import Scalar, Vector, emit, parameter, update

from .base import IsotropicKernelAlgorithm, add_center, in_use

NEW_WIDTH = 1.5  # times the default width in use, or as many times less


class KLMS(IsotropicKernelAlgorithm):
    """Kernel LMS: each input becomes a center of the Gaussian kernel, with the weight step_size * error.

    Once the dictionary is full, that step goes to the nearest center, times the kernel between the two.
    It costs one distance and one exponential for each center.
    Liu, Pokharel and Principe, "The kernel least-mean-square algorithm", 2008.

    width: > 0, in the input's units. By default it is the inputs' RMS distance from their mean.
        The dictionary then starts again when that has clearly changed.
    step_size: from 0 to below 2.
    capacity: the most centers.

    >>> KernelFilter(1, KLMS(width=1, step_size=0.5)).run([3, 3, 3], [8, 8, 8]).output
    array([0., 4., 6.])
    """

    step_size: Any = parameter(default=0.5, at_least=0, below=2, log=True)

    @emit(real=True)
    def _width(width: Scalar, _wanted_width: Scalar, fitted_width: Vector) -> Scalar:
        """A given width acts at once, since there is nothing to refit."""
        return fitted_width[0] if width is None and fitted_width[0] > 0 else _wanted_width

    @emit(real=True)
    def _squared_radius() -> Scalar:
        """The squared distance within which an input joins a center: here, none."""
        return -1.0

    @update(learns=True)
    def learn(
        input: Vector,
        desired: Scalar,
        error: Scalar,
        step_size: Scalar,
        centers: Vector,
        weights: Vector,
        count: Vector,
        fitted_width: Vector,
        _width: Scalar,
        _wanted_width: Scalar,
        _squared_radius: Scalar,
        _distances: Vector,
        _kernels: Vector,
    ) -> None:
        fitted_width[0] = _width
        if max(_width, _wanted_width) > NEW_WIDTH * min(_width, _wanted_width):
            fitted_width[0], count[0], error = _wanted_width, 0, desired + 0 * error
        used = in_use(count, weights)
        full = used == len(weights)
        if full or (_squared_radius >= 0 and used > 0):
            nearest = np.argmin(_distances[:used])
            if _distances[nearest] <= _squared_radius:
                weights[nearest] += step_size * error
                return
            if full:
                weights[nearest] += step_size * error * _kernels[nearest]
                return
        add_center(centers, weights, count, input)
        weights[used] = step_size * error


class QuantizedKLMS(KLMS):
    """`KLMS` in which an input within `radius` of a center adds its step to that center's weight.

    So the dictionary stops growing once it covers the inputs.
    Chen, Zhao, Zhu and Principe, "Quantized kernel least mean square algorithm", 2012.

    width, step_size, capacity: as for `KLMS`.
    radius: >= 0, in the input's units; by default a quarter of the width.

    >>> out = KernelFilter(1, QuantizedKLMS(width=1, step_size=0.5, radius=0.1)).run([3, 3, 3], [8, 8, 8])
    >>> out.weights
    array([7.])
    """

    radius: Any = parameter(default=None, at_least=0)

    @emit(real=True)
    def _squared_radius(radius: Scalar, _width: Scalar) -> Scalar:
        return (_width / 4) ** 2 if radius is None else radius**2

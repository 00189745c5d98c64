"""What every kernel filter shares: a bounded dictionary, and the output that it gives."""

from typing import Any

from adaflow.kit import In, Scalar, SelfAdaptingFilter, State, Vector, dot, emit, norm2, parameter, size, update

from ...adaptors.levels import quiet
from ...operators.expansions.gaussian import gaussians, squared_distances
from .radius import Radius, follow_radius


def learned(*shape: str, **how: Any) -> Any:
    """Declare something that the filter learns from zero, and that `result.board` keeps."""
    filled_to = "count" if "capacity" in shape else None
    return parameter(
        default=None, shape=shape, stands_for={None: 0.0}, learned=True, filled_to=filled_to, kw_only=True, **how
    )


def in_use(count: Vector, weights: Vector) -> int:
    """The number of centers. `count` can be set by hand, and compiled code checks no index."""
    return int(min(count[0], len(weights)))


def add_center(centers: Vector, weights: Vector, count: Vector, input: Vector) -> None:
    """Make the input the last center, with a weight of zero."""
    place = in_use(count, weights)
    for j in range(len(input)):
        centers[j, place] = input[j]
    weights[place] = 0
    count[0] = place + 1


def measure(centers: Vector, point: Vector, width: Scalar, used: int, kernels: Vector) -> None:
    """The kernels between a point and the first `used` centers."""
    squared_distances(centers, point, used, kernels)
    gaussians(kernels, width, used, kernels)


class KernelAlgorithm(SelfAdaptingFilter):
    """y = sum of weights[i] * exp(-|input - centers[:, i]|^2 / (2 width^2)), over the first `count` centers.

    A subclass adds an `@update(learns=True)` that chooses centers and weights to make y follow `desired`.
    It finds `_distances` (squared) and `_kernels` filled for this input, provided that it reads `output` or `error`.
    Each channel of `desired` has a dictionary of its own.
    """

    main_output = "output"
    lanes = False  # the dictionary grows with the data
    width: Any = parameter(default=1.0, above=0, log=True)
    capacity: int = size(default=1000, kw_only=True)
    centers: Any = learned("n", "capacity")  # in columns, so that SIMD measures several distances at once
    weights: Any = learned("capacity")
    count: Any = learned(at_least=0)
    input = In("n")
    _distances = State("capacity", real=True, scratch=True)
    _kernels = State("capacity", real=True, scratch=True)

    @emit(real=True)
    def _width(width: Scalar) -> Scalar:
        return width

    @emit
    def output(
        input: Vector,
        _width: Scalar,
        centers: Vector,
        weights: Vector,
        count: Vector,
        _distances: Vector,
        _kernels: Vector,
    ) -> Scalar:
        used = in_use(count, weights)
        squared_distances(centers, input, used, _distances)
        gaussians(_distances, _width, used, _kernels)
        return dot(weights[:used], _kernels[:used])


class IsotropicKernelAlgorithm(KernelAlgorithm):
    """One with the same width along every input. The output uses `fitted_width` until an update refits the weights.

    The default width is the inputs' RMS distance from their mean. It measures that itself, unless each channel's
    standard deviation is wired to `spread`. Without that wire, a given dictionary keeps its fitted width, or else 1.
    """

    width: Any = parameter(default=None, above=0, log=True)
    fitted_width: Any = learned(at_least=0)
    spread = In("inputs", real=True, optional=True)
    _radius = Radius()
    _held_radius = State(real=True)
    _held_offset = State()

    @emit(real=True)
    def _wanted_width(
        input: Vector,
        width: Scalar,
        spread: Vector,
        fitted_width: Vector,
        count: Vector,
        _radius: Radius,
        _held_radius: Vector,
    ) -> Scalar:
        if width is not None:
            return width
        held = fitted_width[0] if fitted_width[0] > 0 else 1.0
        if spread is None and is_given(count, _radius):
            return held
        squared = _held_radius[0] ** 2 if spread is None else norm2(spread) * (len(input) / len(spread))
        if squared == 0:  # the input has not varied yet
            squared = norm2(input)
        return squared**0.5 if squared > quiet(squared) else held

    @emit(real=True)
    def _width(_wanted_width: Scalar, fitted_width: Vector) -> Scalar:
        return fitted_width[0] if fitted_width[0] > 0 else _wanted_width

    @update(learns=True)
    def _measure(
        input: Vector,
        width: Scalar,
        spread: Vector,
        count: Vector,
        _radius: Radius,
        _held_offset: Vector,
        _held_radius: Vector,
    ) -> None:
        if width is None and spread is None and not is_given(count, _radius):
            follow_radius(_radius, input, _held_offset, _held_radius)


def is_given(count: Vector, radius: Radius) -> Any:
    """Whether the dictionary was there before the first input."""
    return count[0] > 0 and radius.heard == 0

from typing import Any

from adaflow.kit import Block, In, Scalar, State, Vector, abs2, emit, parameter, update

from .offsets import OUTLIER_RATIO, without_click


class ClickLimiter(Block):
    """y = x, but no larger than `ratio` times the peak of y so far, which fades slowly.

    A single wild sample is cut down, and a lasting rise gets through within a few samples. Until the first sample
    that is not zero, there is no limit.

    ratio: > 1, how far a sample may pass the peak.
    memory: >= 1, the samples in which the peak fades by a factor of about e.

    >>> board = Breadboard(x=DataSource([1, 1000, 1]), y=ClickLimiter()).connect("x", "y")
    >>> board.run(record=["y"])["y"]
    array([1., 4., 1.])
    """

    ratio: Any = parameter(default=4.0, above=1, log=True)
    memory: Any = parameter(default=100_000, at_least=1, log=True)
    input = In()
    _peak = State(real=True, memory=True)

    @emit
    def output(input: Scalar, ratio: float, _peak: Vector) -> Scalar:
        return without_click(input, abs2(ratio * _peak[0]) * (1 / OUTLIER_RATIO))

    @update
    def follow(output: Scalar, memory: float, _peak: Vector) -> None:
        _peak[0] = max(abs(output), (1 - 1 / memory) * _peak[0])

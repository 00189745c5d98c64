from typing import Any

from adaflow.kit import Breadboard, DataError, Result, System, SystemResult, option

from ..filters.fast.base import FastAlgorithm
from .boards import allow_for_offsets, board_around


class FastFilter(System[SystemResult]):
    """An adaptive FIR filter that converges as fast on colored input as on white, at a cost linear in its taps.

    algorithm: `LeastSquaresLattice`, `GradientLattice` or `FastTransversalRLS`. With each, the result's `weights`
        are the impulse response, newest tap first.
    bias: whether it allows for offsets in x and d, once it finds one. `output` then has d's, and `error` none.
        By default it does, unless the algorithm has a given `regularization`.

    >>> x = np.random.default_rng(0).standard_normal(500).cumsum()
    >>> FastFilter(LeastSquaresLattice(taps=3)).run(x, np.convolve(x, [1, 2, 3])[:500]).weights.round(4)
    array([1., 2., 3.])
    """

    algorithm: FastAlgorithm = option(kind=FastAlgorithm)
    bias: bool | None = option(default=None, choices=(False, True), kw_only=True)

    @property
    def lags(self) -> range:
        return range(self.algorithm.taps)

    def build(self) -> Breadboard:
        board = board_around(self.algorithm)
        has_bias = self.algorithm.values.get("regularization") is None if self.bias is None else self.bias
        return allow_for_offsets(board, self.algorithm.taps) if has_bias else board

    def signals(self, x: Any, d: Any) -> dict[str, Any]:
        shape: tuple[int, ...] = getattr(x, "shape", ())
        if len(shape) == 2 and shape[1] > 1 and getattr(d, "shape", ()) in (shape[:1], (shape[0], 1)):
            raise DataError(
                f"x has shape {shape}, and FastFilter takes one input channel for each channel of d. "
                f"To combine several, use AdaptiveFilter({self.algorithm.taps}, RLSAdaptor()) or FrequencyDomainFilter."
            )
        return super().signals(x, d)

    def weights_in(self, result: Result) -> Any:
        return self.algorithm.impulse_response(lambda name: result.final[f"filter.{name}"])

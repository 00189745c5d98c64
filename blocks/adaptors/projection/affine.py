from typing import Any

from adaflow.kit import Scalar, Vector, parameter, rule, size

from ..balanced import Balanced
from ..levels import Levels
from ..normalized import regularize
from .subspace import Subspace, SubspaceAdaptor, find_errors, project, remember


class AffineProjectionAdaptor(SubspaceAdaptor):
    """Affine projection: w += step_size * U^H (U U^H + regularization I)^-1 e.

    U's rows are the last `order` regressors, and e holds their errors at the present weights. Under another
    criterion than L2, a sample's target is its output plus its feedback. It is much faster than NLMS on colored
    input, at 3 * order products for each weight and order^3 / 6 more. Ozeki and Umeda, "An adaptive filtering
    algorithm using an orthogonal projection to an affine subspace and its properties", 1984.

    step_size: from 0 to below 2. Each sample is used `order` times, so the default is 1 / (order + 1), which adds
        about half the noise's power to the error.
    regularization: >= 0. By default it follows the input's level, as in NLMSAdaptor.
    order: from 1, which is NLMS, to 256.

    >>> AdaptiveFilter(taps=2, adaptor=AffineProjectionAdaptor(1, 0, order=2)).run([1, 2], [3, 10]).weights
    array([3., 4.])
    """

    step_size: Any = parameter(default=None, at_least=0, below=2, log=True)
    regularization: Any = parameter(default=None, at_least=0, log=True)
    order: int = size(default=4, at_most=256)

    @rule(along="_direction", leaks=True)
    def learn(
        _feedback: Scalar,
        regressor: Vector,
        weights: Vector,
        energy: Scalar,
        step_size: Scalar,
        regularization: Scalar,
        _levels: Levels,
        _balanced: Balanced,
        _past: Subspace,
        _direction: Vector,
    ) -> tuple[Scalar, Scalar]:
        step = _step_for(step_size, len(_past.rows))
        floor, keep = regularize(regularization, _levels, energy, len(regressor), step)
        remember(_past, _feedback, regressor, weights, _levels, _balanced.has_changed)
        find_errors(_past, weights)
        project(_direction, _past, floor)
        return keep * step, keep


def _step_for(step_size: Scalar, order: int) -> Scalar:
    if step_size is None:
        return 1 / (order + 1)
    return step_size

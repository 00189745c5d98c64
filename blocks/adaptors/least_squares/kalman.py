from typing import Any

from adaflow.kit import (
    Safeguard,
    Scalar,
    State,
    Vector,
    abs2,
    add_scaled_conj,
    anywhere,
    conj,
    divide,
    dot,
    epsilon,
    norm2,
    parameter,
    rule,
    scale,
    select,
    vdot,
)

from ..balanced import BalancedAdaptor, balanced
from ..levels import LEVEL_SHARE, Levels, quiet, scaled_feedback
from ..normalized import regularize
from .base import WeightedAdaptor, weigh

NOISE_SHARE = 0.01  # of the input's power, as the default noise


class KalmanAdaptor(WeightedAdaptor, BalancedAdaptor):
    """A Kalman filter for weights that take a random walk. It costs 2 n^2 products.

    With h = conj(u): k = P h / (noise + h^H P h), w += k e, and P += drift * I - k h^H P.
    In silence P grows only linearly. Under another criterion than L2, noise is divided by |feedback / error|.
    Kalman, "A new approach to linear filtering and prediction problems", 1960.

    drift: >= 0, the variance of a weight's step. The memory is about sqrt(noise / (drift * input power)) samples.
    noise: > 0, the variance of the noise in the desired signal. By default it is 1% of the input's power, with
        the safeguards of NLMSAdaptor.
    uncertainty: > 0, the variance of a starting weight: P starts as uncertainty * I.

    >>> AdaptiveFilter(taps=1, adaptor=KalmanAdaptor(drift=0, noise=1)).run([1, 2], [3, 6]).weights
    array([2.5])
    """

    drift: Any = parameter(default=1e-6, at_least=0, log=True)
    noise: Any = parameter(default=None, above=0, log=True)
    uncertainty: Any = parameter(default=1.0, above=0, log=True)
    _estimate = Safeguard(limit="_reach", unless="noise")
    _balance = balanced(unless="noise")
    _covariance = State(("n", "n"))
    _weight = State(real=True, initial=1)

    @rule(along="_direction", leaks=True)
    def learn(
        feedback: Scalar,
        error: Scalar,
        desired: Scalar,
        regressor: Vector,
        energy: Scalar,
        biased: int,
        drift: Scalar,
        noise: Scalar,
        uncertainty: Scalar,
        _withheld: Scalar,
        _levels: Levels,
        _direction: Vector,
        _covariance: Vector,
        _weight: Vector,
    ) -> tuple[Scalar, Scalar]:
        n = len(regressor)
        if noise is None:
            feedback = (1 - _withheld) * scaled_feedback(_levels, feedback, error, desired)
        variance, keep = regularize(noise, _levels, norm2(regressor[: n - biased]), n, 1.0)
        if noise is None:
            variance *= NOISE_SHARE / (LEVEL_SHARE * (n - biased))
        weight = _weight[0] = weigh(feedback, error, _weight[0])
        for i in range(n):
            _direction[i] = vdot(regressor, _covariance[i])
        spread = dot(regressor, _direction).real
        lost = (spread < 0) | (_covariance[0, 0].real <= 0) | (keep == 0)  # rounding can make P indefinite
        if anywhere(lost):
            scale(_covariance, select(lost, 0.0, 1.0))
            for i in range(n):
                _covariance[i, i] += select(lost, uncertainty, 0.0)
                _direction[i] = select(lost, uncertainty * conj(regressor[i]), _direction[i])
            spread = select(lost, uncertainty * energy, spread)
        inverse = 1 / max(variance + weight * spread, quiet(spread))
        root = (weight * inverse) ** 0.5
        scale(_direction, root)  # equal factors keep P symmetric
        for i in range(n):
            margin = min(4 * epsilon(spread) * _covariance[i, i].real, abs2(_direction[i]))
            add_scaled_conj(_covariance[i], -_direction[i], _direction)
            _covariance[i, i] = _covariance[i, i].real + max(drift, margin)
        return divide(feedback * inverse, root), keep

    def advice(self) -> str:
        return "Give it less drift or more noise, and check its wires."

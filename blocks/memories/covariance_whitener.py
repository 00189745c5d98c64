from typing import Any

from adaflow.kit import (
    Block,
    In,
    Scalar,
    State,
    StateGroup,
    Vector,
    abs2,
    accumulate,
    combine_rows,
    conj,
    dot,
    emit,
    in_parallel,
    multiply_triangle,
    parameter,
    select,
    update,
    update_triangle,
)

from .power import reciprocal

# A pivot stays above these shares of its input's energy and present power, and of the highest energy so far.
WEAKEST_SHARE = 1e-4
QUIETEST_SHARE = 1e-12
NOVELTY_SAMPLES = 256
GROWTH_PER_NOVELTY = 4.0


class Covariance(StateGroup):
    """The inverse of R as U D U^H. Row j of `factor` is column j of U - I, and `pivots` is 1 / D."""

    factor = State(("n", "n"))
    pivots = State("n", real=True)
    energy = State("n", real=True)
    peak = State("n", real=True)
    novelty = State(real=True, initial=1)  # the recent mean of leverage / (1 + leverage)
    totals = State("n", real=True, scratch=True)
    corrections = State("n", scratch=True)
    sums = State("n", scratch=True)


class CovarianceWhitener(Block):
    """Gives R^-1 u, where R is the running sum of u u^H. As an adaptor's regressor, that makes a Newton step.

    This is the part of recursive least squares that depends only on the input, so any number of outputs can share it.
    A sample can at most double R along its own direction, and far less until unusual input has lasted for some
    tens of samples. So neither a click nor a pop blinds it. It costs 2 n^2 products.
    `leverage` is u^H R^-1 u, and `shrinkage` the mean share by which this sample lowers R^-1 in each direction.
    Bierman, "Factorization methods for discrete sequential estimation", 1977.

    memory: above 1. R covers about this many samples.

    >>> board = Breadboard(u=DataSource([2, 2]), newton=CovarianceWhitener()).connect("u", "newton")
    >>> board.run(record=["newton"])["newton"].ravel().round(2)
    array([0.5 , 0.33])
    """

    memory: Any = parameter(default=4096.0, above=1, log=True)
    input = In("n")
    _covariance = Covariance()

    @emit(shape="n")
    def _innovations(input: Vector, _covariance: Covariance, out: Vector) -> None:
        multiply_triangle(out, _covariance.factor, input)

    @emit(shape="n", real=True)
    def _scales(input: Vector, _covariance: Covariance, out: Vector) -> None:
        for j in in_parallel(input):
            pivot = _covariance.pivots[j]
            out[j] = reciprocal(max(pivot, select(pivot > 0, WEAKEST_SHARE, 1.0) * abs2(input[j])))

    @emit(shape="n")
    def _steps(_innovations: Vector, _scales: Vector, out: Vector) -> None:
        for j in in_parallel(out):
            out[j] = conj(_innovations[j]) * _scales[j]

    @emit(shape="n")
    def output(_steps: Vector, _covariance: Covariance, out: Vector) -> None:
        combine_rows(out, _covariance.factor, _steps)
        for j in in_parallel(out):
            out[j] = conj(out[j])

    @emit(real=True)
    def leverage(_innovations: Vector, _steps: Vector) -> Scalar:
        return dot(_innovations, _steps).real

    @emit(real=True)
    def _discount(leverage: Scalar, _covariance: Covariance) -> Scalar:
        """The sample counts as 1 / this of one."""
        return max(1 + leverage, leverage / (GROWTH_PER_NOVELTY * _covariance.novelty + 1 / NOVELTY_SAMPLES))

    @emit(real=True)
    def shrinkage(leverage: Scalar, _discount: Scalar, _scales: Vector) -> Scalar:
        return leverage / ((_discount + leverage) * (len(_scales) + 1))

    @update
    def _add(_discount: Scalar, _innovations: Vector, _scales: Vector, _steps: Vector, _covariance: Covariance) -> None:
        totals, corrections = _covariance.totals, _covariance.corrections
        for j in in_parallel(totals):
            totals[j] = abs2(_innovations[j]) * _scales[j]
        accumulate(totals, _discount, totals)
        for j in in_parallel(totals):
            share = 1 / totals[j]
            corrections[j] = -_innovations[j] * share
            _covariance.pivots[j] = reciprocal(_scales[j]) + share * abs2(_innovations[j])
        update_triangle(_covariance.sums, _covariance.factor, _steps, corrections)

    @update
    def _forget(input: Vector, memory: Scalar, leverage: Scalar, _discount: Scalar, _covariance: Covariance) -> None:
        pivots, energy, peak = _covariance.pivots, _covariance.energy, _covariance.peak
        _covariance.novelty += (leverage / (1 + leverage) - _covariance.novelty) * (1 / NOVELTY_SAMPLES)
        weight, keep = 1 / _discount, 1 - 1 / memory
        for j in in_parallel(input):
            energy[j] = keep * energy[j] + weight * abs2(input[j])
            peak[j] = max(peak[j], energy[j])
            pivots[j] = max(keep * pivots[j], max(WEAKEST_SHARE * energy[j], QUIETEST_SHARE * peak[j]))

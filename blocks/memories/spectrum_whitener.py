from typing import Any

import numpy as np

from adaflow.kit import (
    Block,
    History,
    In,
    ParameterError,
    Scalar,
    State,
    StateGroup,
    Vector,
    abs2,
    add_scaled_conj,
    conj,
    copy,
    dot,
    emit,
    fill,
    norm2,
    parameter,
    push,
    rarely,
    scale,
    select,
    size,
    update,
    vdot,
)

from .pops import SURGE_RATIO
from .power import reciprocal

NOISE_FLOOR = 1e-3  # of the input's power; weaker parts of its spectrum are lifted no further
REFIT_SAMPLES = 64
SURGE_SAMPLES, LASTING_SHARE = 64, 0.4  # a surge that fills this much of them is a new level


def coefficients(sizes: Any) -> int:
    return int(sizes.order + 1)


class Spectrum(StateGroup):
    """An autoregressive model. `filter` turns the input into white noise of the same power."""

    correlation = State(coefficients)
    count = State(real=True)
    heard = State(coefficients, memory=True)  # the latest samples, with any surge cut down
    surging = State(real=True, initial=1)  # the share of recent samples that were far above the model's power
    withheld = State(real=True, memory=True)  # the energy lately cut, which counts in the scale in case it lasts
    filter = State(coefficients)
    work = State(coefficients, scratch=True)


def hear(model: Spectrum, sample: Scalar) -> None:
    """Add a sample to the correlation. A brief surge counts as a smaller one, or its spectrum would be the model."""
    limit = SURGE_RATIO * model.correlation[0].real / model.count
    surges, share = abs2(sample) > limit, 1 + 0 * limit
    if rarely(surges):
        is_brief = surges & (limit > 0) & (model.surging < LASTING_SHARE)
        share = select(is_brief, np.sqrt(limit * reciprocal(abs2(sample))), 1.0)
    model.surging += (select(surges, 1.0, 0.0) - model.surging) * (1 / SURGE_SAMPLES)
    model.withheld = (1 - 1 / SURGE_SAMPLES) * model.withheld + (1 - share * share) * abs2(sample)
    push(model.heard, share * sample)
    add_scaled_conj(model.correlation, share * sample, model.heard)


def refit(model: Spectrum) -> None:
    """The Levinson-Durbin recursion. It skips any order that would predict the input to below the noise floor."""
    correlation, weights, power = model.correlation, model.filter, model.correlation[0].real
    left = power * (1 + NOISE_FLOOR)
    fill(weights, 0)
    weights[0] = 1
    for order in range(1, len(weights)):
        total = correlation[order]
        for k in range(1, order):
            total += weights[k] * correlation[order - k]
        reflection = -total * reciprocal(left)
        reflection = reflection * select(left * (1 - abs2(reflection)) > NOISE_FLOOR * power, 1.0, 0.0)
        copy(model.work, weights)
        for k in range(1, order + 1):
            weights[k] += reflection * conj(model.work[order - k])
        left *= 1 - abs2(reflection)
    scale(weights, np.sqrt(power * reciprocal(left)))


class SpectrumWhitener(Block):
    """A delay line u whose spectrum is flattened, which stands in for a `CovarianceWhitener` on long filters.

    It gives (A^H A u + u) / power, where A is the prediction-error filter of a running autoregressive model of x.
    The second term keeps tones, which A removes. Each channel has its own model. `leverage` is u^H times the output.
    It costs a few operations a tap. Farhang-Boroujeny, "Fast LMS/Newton algorithms based on autoregressive modeling
    and their application to acoustic echo cancellation", 1997.

    taps: the values for each channel, as for a `TapDelay`.
    order: of the model, below `taps`.
    memory: above 1. The model covers about this many samples.

    >>> board = Breadboard(x=DataSource([2]), newton=SpectrumWhitener(3, order=1)).connect("x", "newton")
    >>> board.run(record=["newton"])["newton"]
    array([[0.5, 0. , 0. ]])
    """

    taps: int = size(at_least=2)
    order: int = size(default=16, at_most=256)
    memory: Any = parameter(default=32768.0, above=1, log=True)
    input = In()
    _window = History("input", "taps")
    _recent = History("input", coefficients)
    _model = Spectrum()
    _flattened = State("taps", memory=True)  # A^H A u, as it was at the last sample

    def check(self) -> None:
        if self.order >= self.taps:
            raise ParameterError(f"SpectrumWhitener.order is {self.order}. Make it less than taps, {self.taps}.")

    @emit(real=True)
    def _scale(input: Scalar, _model: Spectrum) -> Scalar:
        return (_model.count + 1) * reciprocal(_model.correlation[0].real + _model.withheld + abs2(input))

    @emit(shape="taps")
    def output(
        _scale: Scalar, _window: Vector, _recent: Vector, _model: Spectrum, _flattened: Vector, out: Vector
    ) -> None:
        out[0] = _scale * _window[0]
        for k in range(len(out) - 1):
            out[k + 1] = _scale * (_window[k + 1] + _flattened[k])
        add_scaled_conj(out[: len(_recent)], _scale * dot(_model.filter, _recent), _model.filter)

    @emit(real=True, total=True)
    def leverage(output: Vector, _window: Vector, _scale: Scalar) -> Scalar:
        return max(vdot(output, _window).real, _scale * norm2(_window))

    @update
    def _follow(
        input: Scalar, memory: Scalar, sample: int, _recent: Vector, _model: Spectrum, _flattened: Vector
    ) -> None:
        push(_flattened, 0)
        add_scaled_conj(_flattened[: len(_recent)], dot(_model.filter, _recent), _model.filter)
        keep = 1 - 1 / memory
        _model.count = keep * _model.count + 1
        scale(_model.correlation, keep)
        hear(_model, input)
        if sample % REFIT_SAMPLES == REFIT_SAMPLES - 1:
            refit(_model)

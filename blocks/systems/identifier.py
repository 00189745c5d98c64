from collections.abc import Iterable
from typing import Any

import numpy as np

from adaflow.kit import Adaptor, Array, Breadboard, Criterion, Problem, as_samples, option, size

from .batch_fit import ONE, Fit, Record, energy
from .boards import real_numbers, supervised
from .experiment import preferring_no_offset
from .mending import Mended
from .model_check import ModelCheck, check_model, paired
from .plant_model import PlantModel, PlantResult, with_bias

SHORTEST_PIECE = 2048  # samples
PRIOR_MISFIT = 1e-10  # of the energy of d, which the adaptive pass's prior may leave
WEIGHT_COST = 4.0  # samples' worth of the residual; chance gives a fit to an excerpt about 1 for each weight


class Model(PlantResult):
    """An identified FIR plant."""

    system: "SystemIdentifier"

    @property
    def impulse_response(self) -> Array:
        """Shape (outputs, inputs, taps), without the axis of a single output or a single input."""
        weights, taps = self.weights, self.system.taps
        response: Array = weights if weights.shape[-1] == taps else weights.reshape(*weights.shape[:-1], -1, taps)
        return response

    def predict(self, x: Any, d: Any = None, *, output: str | None = None) -> Array:
        """Simulate the plant from x alone. An input that stayed far from zero starts at its mean, and others at 0."""
        simulated = super().predict(x, d, output=output)
        trained, system = self.setup.inputs.get("input"), self.system
        if output not in (None, "output") or not (system.has_bias and system.waits):
            return simulated
        if self.starts_at_zero:
            return simulated
        if rest := self.refinement.rest:
            levels = rest.level
        else:
            record = as_samples(x, "x") if trained is None else trained  # a stream keeps only part of its input
            columns = record.reshape(len(record), -1)
            means = columns.mean(axis=0)
            levels = np.where(np.abs(means) > np.abs(columns - means).max(axis=0), means, 0)
        by_tap = (levels @ self.weights.reshape(-1, len(levels), system.taps)).T
        # At sample n, the taps beyond n still hold the level.
        start = np.cumsum(by_tap[:0:-1], axis=0)[::-1][: len(simulated)]
        simulated = simulated.copy()
        simulated[: len(start)] += start.reshape(len(start), *simulated.shape[1:])
        return simulated

    def validate(self, x: Any, d: Any) -> ModelCheck:
        """Simulate a new record from x alone. The samples that fill the delay line are left out."""
        x, d = paired(x, d, self.system.taps)
        return check_model(x, d, self.predict(x), np.ones(1), self.system.reach)

    def frequency_response(self, frequencies: Any) -> Array:
        """The complex gain at `frequencies`, in cycles a sample, which take the place of the axis of taps."""
        turns = np.multiply.outer(np.arange(self.system.taps), real_numbers(frequencies, "frequencies"))
        return np.tensordot(self.impulse_response, np.exp(-2j * np.pi * turns), axes=1)


def _drawn_to(record: Record, fit: Fit, adaptive: Array) -> Fit:
    """The fit, but with the adaptive pass's weights in the directions that an excerpt does not excite."""
    columns = record.slopes(fit)
    columns = record.counts[:, np.newaxis] * (columns - record.bias * record.baseline.of(columns))
    gram, swing = columns.conj().T @ columns, energy(record.counts * (record.d - fit.baseline))
    # The prior is that one weight's error could explain all of d.
    share = max(fit.cost / (swing or 1) / len(columns), 1e-14)
    prior = share * np.where(gram.diagonal() == 0, 1, gram.diagonal().real)
    change = np.linalg.solve(gram + np.diag(prior), prior * (adaptive - fit.b).ravel())
    return record.judged(ONE, fit.b + change.reshape(fit.b.shape))


class SystemIdentifier(PlantModel[Model]):
    """Learns an FIR model of the plant that turned x into d. `output` is the model's, and `error` is d - output.

    The result has `impulse_response` and `frequency_response(frequencies)`.
    Ljung, "System Identification: Theory for the User", 1999.

    taps: for each channel of x.
    adaptor, criterion: by default least squares, whose cost a sample grows as the square of the weights. It leaves
        out the samples that a click in x or d spoils; name `L2Criterion()` to fit every one.
        For a long plant use `NLMSAdaptor()`, and for one that changes, `RLSAdaptor(0.999)`.
    channels: those of d; by default, as many as it has.
    bias: whether it learns a constant too, so that offsets in x and d leave the response as it is.
    prewindowed: whether it learns from sample 0, as if x had been zero before, or waits until the delay line is full.
        By default it has a bias, and keeps the first samples only if x holds still after them, as an impulse does.
        With an adaptor named, it is the textbook filter: it has no bias, and learns from sample 0.
    refine: whether a batch fit replaces the adaptive pass's model where clicks, drift or offsets have spoiled that.
        By default it does, unless an adaptor or a criterion is named.

    >>> x = np.random.default_rng(0).standard_normal(200)
    >>> SystemIdentifier(taps=3).run(x, np.convolve(x, [1, 2, 3])[:200]).impulse_response.round(2)
    array([1., 2., 3.])
    """

    result_type = Model
    taps: int = size()
    adaptor: Adaptor | None = option(default=None, kind=Adaptor)
    criterion: Criterion | None = supervised(default=None)
    channels: int | None = size(default=None, kw_only=True)

    @property
    def reach(self) -> int:
        return self.taps - 1

    @property
    def piece_length(self) -> int:
        return max(SHORTEST_PIECE, 2 * self.taps)

    def record(self, x: Array, d: Array) -> Record:
        return Record(x, d, range(self.taps), 0, True, self.has_bias, np.ones(len(d)))

    def values_from(self, result: Model, readings: list[Mended], level: Array, is_whole: bool) -> dict[str, Any]:
        """The adaptive pass is least squares on all samples, so it stands unless it proves to be spoiled."""
        rows = np.reshape(result.final["synapse.weights"], (len(readings), -1, self.taps))
        for (record, fit, clicks), b in zip(readings, rows, strict=True):
            excess = record.judged(ONE, b).cost - fit.cost
            chance = WEIGHT_COST * (record.size + 4) * fit.cost / np.count_nonzero(record.counts)
            is_worse = excess > chance + PRIOR_MISFIT * energy(record.d - fit.baseline)
            if is_worse or (is_whole and (clicks or record.spacing or (level.any() and not record.in_motion))):
                fits = [preferring_no_offset(*reading[:2]) for reading in readings]
                if not is_whole:
                    fits = list(map(_drawn_to, (reading.record for reading in readings), fits, rows))
                return with_bias(fits, level)
        return {}

    def problems_in(self, result: Model, x: Array | None, d: Array | None) -> Iterable[Problem]:
        if not self.decides_later or not result.began_at_rest:
            return ()
        return self.start_problems(result, result.weights.reshape(-1, self.taps))

    def build(self) -> Breadboard:
        return self._filter_board(self.taps, 1.0, self.channels)

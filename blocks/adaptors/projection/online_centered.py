from typing import Any

from adaflow.kit import (
    Scalar,
    State,
    StateGroup,
    Vector,
    abs2,
    add_scaled,
    add_scaled_conj,
    copy,
    dot,
    fill,
    norm2,
    parameter,
    rarely,
    rule,
    select,
    size,
)

from ..balanced import Balanced, watch
from ..levels import REACH, Levels, normalized
from ..normalized import NormalizedAdaptor, regularize


class Window(StateGroup):
    """The last `window` samples in rings, and their sums."""

    seen = State(integer=True, memory=True)
    regressors = State(("window", "n"), memory=True)
    regressor_sums = State((2, "n"), memory=True)
    targets = State(("window", 1), memory=True)
    target_sums = State((2, 1), memory=True)
    newest = State((1, 1), scratch=True)  # this sample's target, as a row of the ring
    centered = State("n", scratch=True)


class OnlineCenteredNLMSAdaptor(NormalizedAdaptor):
    """NLMS on u and d less their means over the last `window` samples, so that drifting offsets do not slow it.

    The synapse's bias is set to mean d - w^T mean u, which gives the output the offset of d. `AdaptiveFilter` adds
    that bias unless `regularization` is given. On a board of your own, give the synapse one: without it the weights
    are the same, but the offsets reach the error. It costs about ten passes over the weights. It was proposed in
    doi:10.14311/nnw.2021.31.019.

    step_size, regularization: as in NLMSAdaptor.
    window: >= 1, the earlier samples in the means; fewer at the start of an epoch.

    >>> x = 100 + np.random.default_rng(0).standard_normal(300)
    >>> AdaptiveFilter(taps=1, adaptor=OnlineCenteredNLMSAdaptor(0.5, 0.1)).run(x, 2 * x).weights.round(6)
    array([2.])
    """

    step_size: Any = parameter(default=0.5, at_least=0, below=2, log=True)
    regularization: Any = parameter(default=None, at_least=0, log=True)
    window: int = size(default=100)
    _balance = None  # offsets would pass for levels, so the rule balances its centered channels itself
    _window = Window()
    _direction = State("n", scratch=True)

    @rule(along="_direction", leaks=True)
    def learn(
        _feedback: Scalar,
        regressor: Vector,
        weights: Vector,
        step_size: Scalar,
        regularization: Scalar,
        inputs: int,
        biased: int,
        _balanced: Balanced,
        _scales: Vector,
        _levels: Levels,
        _window: Window,
        _direction: Vector,
    ) -> tuple[Scalar, Scalar]:
        window, last, centered = len(_window.targets), len(weights) - 1, _window.centered
        portion = 1 / max(1, min(_window.seen, window))
        output, withheld = dot(weights, regressor), _levels.now.withheld
        _window.newest[0, 0] = select(withheld != 0, _levels.now.error, _feedback) + output
        copy(centered, regressor)
        add_scaled(centered, -portion, _window.regressor_sums[0])
        if biased:
            centered[last] *= 0
        desired, estimate = _window.newest[0, 0] - portion * _window.target_sums[0, 0], dot(weights, centered)
        known = min(_window.seen, 1)  # nothing is known of the offsets at the first sample, so it must not teach
        if regularization is None and inputs - biased > 1:
            taps = len(weights) - biased
            watch(_balanced, _scales, desired - estimate, centered[:taps], weights[:taps], None, inputs - biased)
        _rescale(centered, _scales, _balanced)
        energy = known * norm2(centered)
        _levels.now.error, _levels.now.estimate = known * (desired - estimate), known * estimate
        # Without a bias the output has an offset of its own. It may be withheld for that, but no weight is wild.
        wild = _levels.now.withheld = select(abs2(estimate) > REACH * _levels.desired_peak, withheld, 0.0)
        click_length = len(regressor) + window
        floor, keep = regularize(regularization, _levels, energy, click_length, step_size)
        _window.newest[0, 0] = select(_levels.now.click != 0, output, _window.newest[0, 0])
        fill(_direction, 0.0)
        gain = known * (1 - wild) * normalized(step_size, floor + energy)
        add_scaled_conj(_direction, gain * (desired - estimate), centered)
        _rescale(_direction, _scales, _balanced)

        _slide(_window.regressors, _window.regressor_sums, regressor, _window.seen % window)
        _slide(_window.targets, _window.target_sums, _window.newest[0], _window.seen % window)
        _window.seen += 1
        if biased:
            outputs = keep * dot(weights, _window.regressor_sums[0]) + dot(_direction, _window.regressor_sums[0])
            _direction[last] = (_window.target_sums[0, 0] - outputs) * (1 / min(_window.seen, window))
        return 1.0, keep


def _rescale(values: Vector, scales: Vector, state: Balanced) -> None:
    if rarely(state.is_boosted != 0):
        for i in range(len(values)):
            values[i] *= scales[i]


def _slide(ring: Vector, sums: Vector, newest: Vector, slot: int) -> None:
    """Keep sums[0] the sum of the ring. sums[1] adds it up afresh on each lap, so rounding errors do not last."""
    add_scaled(sums[0], -1.0, ring[slot])
    copy(ring[slot], newest)
    add_scaled(sums[0], 1.0, newest)
    add_scaled(sums[1], 1.0, newest)
    if slot == len(ring) - 1:
        copy(sums[0], sums[1])
        fill(sums[1], 0.0)

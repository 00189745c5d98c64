"""How a rule that learns at every sample measures its channels, and turns their boosts into scales."""

from typing import Any

from adaflow.kit import (
    Adaptor,
    Scalar,
    State,
    StateGroup,
    Vector,
    abs2,
    balance,
    dot,
    norm2,
    peak,
    rarely,
    select,
)

from .channels import Channels, add_part, rebalance
from .levels import SHORTEST_BLOCK


class Balanced(StateGroup):
    """The channels, of which the bias is the last, and what lets most samples skip them."""

    channels = Channels()
    count = State(integer=True)  # of the samples in the present block
    is_starved = State(real=True)  # 1 if any channel is
    is_boosted = State(real=True)  # likewise
    has_changed = State(real=True)  # 1 at a sample whose scales differ from the last one's


class BalancedAdaptor(Adaptor):
    """An adaptor whose rule can see a quiet input channel scaled up. A subclass turns that on with `balanced`."""

    _balanced = Balanced()
    _scales = State("n", real=True, initial=1)


def balanced(*, unless: str) -> Any:
    """The declaration that balances the channels, unless the named parameter or input is given."""

    def choose_scales(
        feedback: Scalar,
        regressor: Vector,
        weights: Vector,
        bias: Scalar,
        inputs: int,
        biased: int,
        _balanced: Balanced,
        _scales: Vector,
    ) -> Scalar:
        watch(_balanced, _scales, feedback, regressor, weights, bias, inputs - biased)
        return _balanced.is_boosted

    return balance(scales="_scales", unless=unless)(choose_scales)


def watch(
    state: Balanced, scales: Vector, error: Scalar, regressor: Vector, weights: Vector, bias: Scalar, count: int
) -> None:
    """Add a sample, whose regressor and weights hold `count` channels one after another."""
    channels, taps = state.channels, len(regressor) // count
    tap = taps - 1 - state.count % taps  # one will do. It runs against a delay line, so that it meets new samples.
    for c in range(count):
        channels.energy[c] += abs2(regressor[c * taps + tap])
    if bias is not None:
        channels.energy[count] += 1
    if rarely(state.is_starved != 0):
        channels.error += abs2(error)
        for c in range(count):
            add_part(channels, c, error, dot(weights[c * taps : (c + 1) * taps], regressor[c * taps : (c + 1) * taps]))
        if bias is not None:
            add_part(channels, count, error, bias)
    state.count += 1
    state.has_changed = 0
    if rarely(state.count >= max(len(scales), SHORTEST_BLOCK)):
        for c in range(count):
            channels.gain[c] = norm2(weights[c * taps : (c + 1) * taps])
        if bias is not None:
            channels.gain[count] = abs2(bias)
        rebalance(channels)
        for i in range(len(scales)):
            scale = channels.boost[i // taps] ** 0.5
            state.has_changed = select(scale != scales[i], 1.0, state.has_changed)
            scales[i] = scale
        state.count, state.is_starved = 0, peak(channels.starved)
        state.is_boosted = select(peak(channels.boost) > 1, 1.0, 0.0)

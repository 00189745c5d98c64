"""Larger steps for an input channel that is too quiet to be learned beside the others.

A normalized rule shares its step among the channels by their energies. Giving each an equal share would fit the noise
with a channel that is merely idle. So a quiet channel is boosted only once the error proves to follow its output, and
only as far as it matters to the desired signal.
"""

from adaflow.kit import Scalar, State, StateGroup, abs2, conj, divide, peak, select

from .levels import CORRELATION_BLOCKS, normalized

STARVED_RATIO = 10.0  # of the loudest level to a channel's boosted level
LEVEL_KEPT = 0.99  # in each block, so that a level outlasts a pause in speech


class Channels(StateGroup):
    """What a rule knows of each of its `inputs`. The first four are sums over the present block."""

    energy = State("inputs", real=True)  # without the boost
    estimate = State("inputs", real=True)  # of the channel's part of the output
    cross = State("inputs", real=True)  # of the error and that part
    error = State(real=True)
    gain = State("inputs", real=True)  # the squared norm of the channel's weights, at the block's end
    last_energy = State("inputs", real=True)
    earlier_energy = State("inputs", real=True)
    level = State("inputs", real=True)  # the recent peak, among energies that outlasted a click
    correlation = State("inputs", real=True)
    correlation_power = State("inputs", real=True)  # its mean square
    starved = State("inputs", real=True)  # 1 if it gets little of the step; only then are its sums needed
    earned = State("inputs", real=True, initial=1)
    boost = State("inputs", real=True, initial=1)  # the factor on the channel's step, and on its energy


def add_part(channels: Channels, channel: int, error: Scalar, part: Scalar) -> None:
    """Add a sample of one channel's part of the output."""
    channels.estimate[channel] += channels.starved[channel] * abs2(part)
    channels.cross[channel] += channels.starved[channel] * (error * conj(part)).real


def rebalance(channels: Channels) -> None:
    """Update the boosts from the block's sums, and begin the next block."""
    for c in range(len(channels.level)):
        lasting = min(channels.energy[c], min(channels.last_energy[c], channels.earlier_energy[c]))
        channels.level[c] = max(lasting, LEVEL_KEPT * channels.level[c])
        channels.earlier_energy[c], channels.last_energy[c] = channels.last_energy[c], channels.energy[c]
    loudest, strongest = peak(channels.level), 0 * channels.error
    for c in range(len(channels.level)):
        strongest = max(strongest, channels.gain[c] * channels.level[c])
    for c in range(len(channels.level)):
        correlation = divide(channels.cross[c], channels.error**0.5 * channels.estimate[c] ** 0.5)
        channels.correlation[c] += (correlation - channels.correlation[c]) / CORRELATION_BLOCKS
        channels.correlation_power[c] += (abs2(correlation) - channels.correlation_power[c]) / CORRELATION_BLOCKS
        is_proven = 2 * abs2(channels.correlation[c]) > channels.correlation_power[c]  # over five standard errors
        fair = max(normalized(loudest, channels.level[c]), 1.0)
        unlearned = abs2(channels.correlation[c]) * channels.error
        share = divide(channels.gain[c] * channels.level[c] + unlearned, strongest + unlearned)
        earned = select(is_proven & (channels.starved[c] != 0), fair * STARVED_RATIO * share, 1.0)
        channels.earned[c] = min(max(channels.earned[c], earned), fair)
        channels.starved[c] = select(fair > STARVED_RATIO * channels.earned[c], 1.0, 0.0)
        # A channel that leaps must not take the whole step while its level is still in doubt.
        most = max(normalized(loudest, max(channels.energy[c], channels.level[c])), 1.0)
        channels.boost[c] = min(channels.earned[c], most)
        channels.energy[c] = channels.estimate[c] = channels.cross[c] = 0
    channels.error = 0

"""How a frequency-domain rule measures its input channels, so that a quiet one can take larger steps."""

from adaflow.kit import State, StateGroup, Vector, abs2, norm2, peak, vdot

from ...adaptors.channels import Channels, rebalance
from ...adaptors.levels import SHORTEST_BLOCK
from .overlap_save import convolve


class Balance(StateGroup):
    """The channels, which are judged in blocks of whole frames."""

    channels = Channels()
    count = State(integer=True)  # of the samples in the present block
    part = State("hop", scratch=True)  # one channel's share of the output


def balance_frame(
    state: Balance,
    spectra: Vector,
    past: Vector,
    past_power: Vector,
    window: Vector,
    error: Vector,
    turn: int,
    spectrum: Vector,
    signal: Vector,
) -> None:
    """Add a frame with the error of these weights, and multiply each channel's `past_power` by its boost."""
    channels, hop, partitions = state.channels, len(error), len(spectra) // len(window)
    if len(window) == 1:
        return
    channels.error += norm2(error)
    for c in range(len(window)):
        channels.energy[c] += norm2(window[c, :hop])
        if channels.starved[c] != 0:
            first, last = c * partitions, (c + 1) * partitions
            convolve(state.part, spectra[first:last], past[first:last], turn, partitions, spectrum, signal)
            channels.estimate[c] += norm2(state.part)
            channels.cross[c] += vdot(state.part, error).real
    state.count += hop
    was_boosted = peak(channels.boost) > 1
    if state.count >= max(partitions * hop, SHORTEST_BLOCK):
        for c in range(len(window)):
            channels.gain[c] = 0
            for section in range(c * partitions, (c + 1) * partitions):
                channels.gain[c] += norm2(spectra[section]) / len(spectrum)
        rebalance(channels)
        state.count = 0
    if was_boosted or peak(channels.boost) > 1:
        for row in range(len(past)):
            for k in range(len(spectrum)):
                past_power[row, k] = channels.boost[row // partitions] * abs2(past[row, k])

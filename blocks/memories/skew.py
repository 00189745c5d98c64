"""What leaving out spikes takes from a series' mean, where they are too many and too one-sided to be faults."""

from adaflow.kit import Scalar, State, StateGroup, abs2, divide, select

MEMORY = 2048  # samples
FEWEST_SPIKES = 12.0  # net of their signs; chance gives about 1
USUAL_SHARE = 0.015  # of the samples. From there to twice that, the spikes count more and more.
LEAP_RATIO = 4.0  # of an error's power to the last one's, so that a run of large errors is one spike


class Skew(StateGroup):
    """Running means over all samples, in which those that were learned from count as zero."""

    count = State(real=True, memory=True)
    error = State(memory=True)
    spike = State(memory=True)
    spike_power = State(real=True, memory=True)
    last_power = State(real=True, memory=True)
    shift = State(memory=True)  # what to add to an estimate


def follow_skew(skew: Skew, error: Scalar, was_left_out: Scalar) -> None:
    """Counts and rainfall consist of spikes, so a forecast without them would be too low."""
    skew.count = min(skew.count + 1, MEMORY)
    left_out = select(was_left_out > 0, error, 0.0)
    spike = select(abs2(error) > LEAP_RATIO * skew.last_power, left_out, 0.0)
    skew.last_power, portion = abs2(error), 1 / skew.count
    skew.error += portion * (left_out - skew.error)
    skew.spike += portion * (spike - skew.spike)
    skew.spike_power += portion * (abs2(spike) - skew.spike_power)
    share = divide(abs2(skew.spike), skew.spike_power)  # for equal spikes of one sign, that of the samples
    least = max(USUAL_SHARE, FEWEST_SPIKES * portion)
    skew.shift = skew.error * min(max(share / least - 1, 0.0), 1.0)

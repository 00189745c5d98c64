"""The lag of a tone's echo. A tone's phase matches at every lag, so only its starts and stops tell them apart."""

from typing import Any

from adaflow.kit import Scalar, State, StateGroup, Vector, abs2, conj, divide, fill, peak, push

MOST_BINS, FAINT = 12, 3e-3  # a spectrum holds only tones if all but that many bins are this far below its peak
LOWEST_BIN = 5  # in frames of 32 ms, hum and rumble lie below it, and both ends may have them
LOUDER = 2.0  # a bin's power over that of the bin that is followed, at which it takes its place
MEMORY = 0.985  # from frame to frame
EVIDENCE = 3.0  # frames in which the phase has agreed, times the likeness, at which a match begins
UNLIKE = 0.05  # the likeness at which it ends
LATER = 1.03  # a longer delay's likeness over a shorter one's, for it to win: a room draws an echo out
HOLDS = 0.8  # of the greatest likeness, above which the delay that is held stays


def delays(sizes: Any) -> int:
    return int(sizes.after + 1)


class ToneMatch(StateGroup):
    """Sums over recent frames in the loudest bin of the input, at each delay of whole frames."""

    bin = State(integer=True)
    past = State(delays, complex=True, memory=True)
    cross = State(delays, complex=True)
    chance = State(delays, real=True)
    input_energy = State(delays, real=True)
    desired_energy = State(real=True)
    is_heard = State(integer=True)
    held = State(integer=True)
    is_matched = State(integer=True)


def is_tonal(power: Vector) -> bool:
    least, count = FAINT * peak(power), 0
    for k in range(len(power)):
        if power[k] >= least:
            count += 1
    return count <= MOST_BINS and 4 * count <= len(power)


def tune(tone: ToneMatch, power: Vector) -> None:
    loudest = 0
    for k in range(len(power)):
        if power[k] > power[loudest]:
            loudest = k
    if power[loudest] > LOUDER * power[tone.bin]:
        tone.bin, tone.desired_energy = loudest, 0.0
        fill(tone.past, 0)
        fill(tone.cross, 0)
        fill(tone.chance, 0)
        fill(tone.input_energy, 0)


def match(tone: ToneMatch, input: Vector, desired: Vector, bins: int) -> None:
    heard = mixed(desired, tone.bin, bins)
    push(tone.past, mixed(input, tone.bin, bins))
    tone.desired_energy = MEMORY * tone.desired_energy + abs2(heard)
    best = 0
    for delay in range(len(tone.past)):
        product = heard * conj(tone.past[delay])
        tone.cross[delay] = MEMORY * tone.cross[delay] + product
        tone.chance[delay] = MEMORY * MEMORY * tone.chance[delay] + abs2(product)
        tone.input_energy[delay] = MEMORY * tone.input_energy[delay] + abs2(tone.past[delay])
        if likeness(tone, delay) > LATER * likeness(tone, best):
            best = delay
    most = likeness(tone, best)
    if likeness(tone, tone.held) < max(HOLDS * most, UNLIKE):
        tone.is_matched = 0
    if (
        tone.is_matched == 0
        and tone.is_heard
        and tone.bin >= LOWEST_BIN
        and most * abs2(tone.cross[best]) > EVIDENCE * tone.chance[best]
    ):
        tone.held, tone.is_matched = best, 1


def mixed(spectra: Vector, k: int, bins: int) -> Scalar:
    """One bin, summed over the channels."""
    value = 0j
    for start in range(0, len(spectra), bins):
        value += spectra[start + k]
    return value


def likeness(tone: ToneMatch, delay: int) -> Scalar:
    return divide(divide(abs2(tone.cross[delay]), tone.input_energy[delay]), tone.desired_energy)

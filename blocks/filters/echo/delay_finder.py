import math
from typing import Any

from adaflow.kit import (
    In,
    Scalar,
    State,
    StateGroup,
    Vector,
    WiringError,
    abs2,
    conj,
    copy,
    divide,
    emit,
    fill,
    ifft,
    norm2,
    parameter,
    peak,
    size,
    switch,
    total,
    update,
)

from ...memories.short_time import Framed
from .tone_match import ToneMatch, is_tonal, match, tune

BAND = 128  # the lowest bins, which in frames of 32 ms reach 4 kHz
MEMORY = 0.985  # of the cross-spectra, from frame to frame
AFTER_RESTART = 0.1  # the same, for the one frame in which `restarts` changes
POWER_MEMORY = 0.99
QUIET = 0.3  # of a bin's mean power; below it, whitening leaves a frame weak
LEAKAGE = 1e-3  # of a frame's mean power; a bin below it may hold only what the window spreads from a tone
STANDS_OUT = 3.0  # a lag's coherence, over chance and over the mean of all lags
TAKES_OVER = 2.0  # a distant lag's coherence, over that of the lag that is held
REFINE_EVERY = 8  # frames
NEARBY = 4  # frames, over which one echo spreads
BROAD = 1 / 16  # of the band, which a match must cover; two voices that hold one pitch match in a few bins by chance
UNUSUAL, UNUSUAL_BREADTH = 4.5, 1 / 8  # as STANDS_OUT and BROAD, for the many lags that are seldom right
PATIENCE = 30.0  # frames in which both signals are loud, over which an echo that was expected is given up
BRIEF = 8.0  # the same, for a syllable or two
HINT, HINT_BREADTH = 2.0, 3 / 8  # as STANDS_OUT and BROAD, for a match that earns trust while it lasts
LAST_HINT = 300.0  # as PATIENCE, after which such a match is more likely chance
TENTATIVE = 0.4  # `found` for a tone's echo; a filter starts afresh when its trust more than doubles
LEAST_TRUST = 0.01  # a filter then leaves a talker alone, and can still learn an echo at which no lag stands out


def band(sizes: Any) -> int:
    return int(min(sizes.bins, BAND))


def lags(sizes: Any) -> int:
    return int(sizes.before + sizes.after + 1)


def channels(sizes: Any) -> int:
    return int((sizes.inputs + sizes.desireds) // sizes.bins)


def pairs(sizes: Any) -> int:
    return int(sizes.inputs // sizes.bins * (sizes.desireds // sizes.bins))


class Whitened(StateGroup):
    """A ring of whitened spectra for each channel, those of `input` first."""

    spectra = State((lambda sizes: channels(sizes) * lags(sizes), band), complex=True, memory=True)
    power = State((channels, band), real=True)


class Search(StateGroup):
    cross = State((lambda sizes: lags(sizes) * pairs(sizes), band), complex=True)
    chance = State(lags, real=True)  # the energy that the cross-spectra of unrelated signals would have
    coherence = State(lags, real=True)
    start = State(integer=True)  # of the lags that are tried
    stop = State(integer=True)
    held = State(integer=True)
    fresh = State(real=True, scratch=True)  # from 0 to 1, how loud both signals are in this frame
    heard = State(real=True)  # its sum
    unmatched = State(real=True)  # its sum since the lag that is held last stood out
    waited = State(real=True)
    tonal = State(real=True)
    hinted = State(real=True)
    restarts = State(real=True)
    product = State(band, complex=True, scratch=True)
    spectrum = State("bins", complex=True, scratch=True)
    correlation = State("length", real=True, scratch=True)


class DelayFinder(Framed):
    """The lag in samples at which `desired` most resembles `input`, from their `ShortTimeFFT` spectra, as they run.

    It averages whitened cross-spectra at each whole number of frames, takes the most coherent, and refines that to a
    sample (Knapp and Carter, 1976). It holds its answer until another stands out. A match in only a few bins is put
    down to chance. All channels share one lag. `found` turns from 0 to 1 with the first answer. Before that, the echo
    of a tone gives a rough lag from when it starts and stops. While that lasts, `found` is 0.4.
    `tonal` is 1 while it has heard the echo of tones and of little else.
    `trust` follows `found`, and is 1 while a broad match hints at an answer. It is at least 0.01, which suits a
    `desired` that may hold only a talker. `support` is the share of the sound so far in which the answer stood out.

    length, hop: those of the spectra. A hop of half the length is enough.
    longest: the greatest lag to try.
    lead: the most samples by which `desired` may come first, which gives a negative lag.
    span: the width in samples of the lags that it always tries: the earliest, or else those around `lag`. It tries the
        others only while it has no match. By default it always tries all.
    restarts: whenever this changes, the echo is taken to have moved, and most of the average is forgotten.
    expected: from 0 to 1, a `trust` to start with, which fades while both signals are heard and nothing is found.
    lag, found, support: where they start.

    >>> x = DataSource(np.random.default_rng(0).standard_normal(2000))
    >>> board = Breadboard(x=x, late=Delay(75), a=ShortTimeFFT(32, 16), b=ShortTimeFFT(32, 16))
    >>> board = board.add("finder", DelayFinder(32, 16, longest=200)).connect("x", "a", "finder")
    >>> float(board.connect("x", "late", "b", "finder.desired").run(record=["finder"])["finder"][-1])
    75.0
    """

    longest: int = size(at_least=0)
    lead: int = size(default=0, at_least=0)
    span: int | None = size(default=None, kw_only=True)
    restarts: Any = parameter(default=0.0, at_least=0, kw_only=True)
    expected: Any = parameter(default=0.0, at_least=0, at_most=1, kw_only=True)
    lag: Any = parameter(default=0.0, real=True, learned=True, kw_only=True)
    found: Any = parameter(default=0.0, at_least=0, at_most=1, learned=True, kw_only=True)
    support: Any = parameter(default=0.0, at_least=0, at_most=1, learned=True, kw_only=True)
    enabled: Any = switch(default=True, kw_only=True)
    input = In("inputs")
    desired = In("desireds")
    _whitened = Whitened()
    _search = Search()
    _tone = ToneMatch()

    @property
    def before(self) -> int:
        return -(-self.lead // self.hop)

    @property
    def after(self) -> int:
        return -(-self.longest // self.hop)

    @property
    def usual(self) -> int:
        """How many lags of whole frames it always tries."""
        every = self.before + self.after + 1
        return every if self.span is None else min(-(-self.span // self.hop) + 2, every)

    def check_sizes(self, sizes: Any) -> None:
        if sizes.inputs % self.bins or sizes.desireds % self.bins:
            raise WiringError(f"DelayFinder needs {self.bins} bins for each channel of its input and of desired.")

    @emit(real=True)
    def output(lag: Vector) -> Scalar:
        return lag[0]

    @emit(real=True)
    def trust(found: Vector, expected: float, _search: Search) -> Scalar:
        return max(found[0], _search.hinted, LEAST_TRUST, expected * math.exp(-_search.waited / PATIENCE))

    @emit(real=True)
    def tonal(_search: Search) -> Scalar:
        return _search.tonal

    @update(learns=True)
    def measure(
        input: Vector,
        desired: Vector,
        lag: Vector,
        found: Vector,
        restarts: float,
        hop: int,
        bins: int,
        before: int,
        usual: int,
        position: int,
        _whitened: Whitened,
        _search: Search,
    ) -> None:
        whiten(input, desired, bins, position, _whitened, _search)
        if found[0] != 1:
            _search.held = min(max(before + math.floor(lag[0] / hop + 0.5), 0), len(_search.chance) - 1)
        focus(usual, _search)
        compare(input, restarts, bins, before, position, _whitened, _search)

    @update(learns=True)
    def decide(
        input: Vector,
        desired: Vector,
        lag: Vector,
        found: Vector,
        support: Vector,
        hop: int,
        bins: int,
        before: int,
        usual: int,
        position: int,
        _whitened: Whitened,
        _search: Search,
        _tone: ToneMatch,
    ) -> None:
        follow_tone(input, desired, lag, found, hop, bins, _whitened, _search, _tone)
        choose(lag, found, support, hop, before, usual, position, _search, _tone)


def whiten(input: Vector, desired: Vector, bins: int, position: int, whitened: Whitened, search: Search) -> None:
    slots, width = len(search.chance), len(search.product)
    for channel in range(len(whitened.power)):
        spectrum, power = whitened.spectra[channel * slots + position % slots], whitened.power[channel]
        start = channel * bins
        if start < len(input):
            copy(spectrum, input[start : start + width])
        else:
            copy(spectrum, desired[start - len(input) : start - len(input) + width])
        floor = LEAKAGE * norm2(spectrum) / width
        for k in range(width):
            power[k] = POWER_MEMORY * power[k] + (1 - POWER_MEMORY) * abs2(spectrum[k])
            spectrum[k] *= divide(1.0, math.sqrt(abs2(spectrum[k]) + QUIET * power[k] + floor))


def first_usual(search: Search, usual: int) -> int:
    """The usual lags are the earliest, unless the lag that is held lies at their end or beyond."""
    if search.held <= usual - NEARBY:
        return 0
    return int(min(max(search.held - usual // 2, 0), len(search.chance) - usual))


def focus(usual: int, search: Search) -> None:
    """Every lag is tried only while the usual ones give no match, since each costs time."""
    start, stop = 0, len(search.chance)
    if search.unmatched < BRIEF:
        start = first_usual(search, usual)
        stop = start + usual
    chance = peak(search.chance)  # a sum that began from nothing would be swayed by one syllable
    for index in range(len(search.chance)):
        if (start <= index < stop) != (search.start <= index < search.stop):
            forget(search, index, chance if start <= index < stop else 0.0)
    search.start, search.stop = start, stop


def compare(
    input: Vector, restarts: float, bins: int, before: int, position: int, whitened: Whitened, search: Search
) -> None:
    slots, sources, product = len(search.chance), len(input) // bins, search.product
    count = len(search.cross) // slots
    memory = MEMORY if restarts == search.restarts else AFTER_RESTART
    search.restarts, search.fresh = restarts, 0.0
    for index in range(search.start, search.stop):
        energy = fresh = 0.0
        for pair in range(count):
            x = whitened.spectra[pair % sources * slots + (position - max(index - before, 0)) % slots]
            d = whitened.spectra[(sources + pair // sources) * slots + (position - max(before - index, 0)) % slots]
            cross = search.cross[index * count + pair]
            for k in range(len(product)):
                product[k] = d[k] * conj(x[k])
                cross[k] = memory * cross[k] + product[k]
            energy += norm2(cross)
            fresh += norm2(product)
        search.chance[index] = memory * memory * search.chance[index] + fresh
        search.coherence[index] = divide(energy, search.chance[index])
        search.fresh = max(search.fresh, fresh / (count * len(product)))
        if index == search.held:
            search.waited += fresh / (count * len(product))


def follow_tone(
    input: Vector,
    desired: Vector,
    lag: Vector,
    found: Vector,
    hop: int,
    bins: int,
    whitened: Whitened,
    search: Search,
    tone: ToneMatch,
) -> None:
    """Tones can give no broad match, so they use up no patience. Their sums would hide the match that follows."""
    was_heard, tone.is_heard = tone.is_heard, int(is_tonal(whitened.power[0]))
    if found[0] == 1 and search.waited >= BRIEF:
        search.tonal = 0.0
        return
    if tone.is_heard:
        search.waited = 0.0
    elif was_heard and tone.is_matched:
        for index in range(search.start, search.stop):
            forget(search, index, 0.0)
    if tone.is_heard or not tone.is_matched:
        tune(tone, whitened.power[0])
    match(tone, input, desired, bins)
    is_tones = tone.is_matched and (tone.is_heard if found[0] == 1 else search.waited < PATIENCE)
    search.tonal = 1.0 if is_tones else 0.0
    if found[0] != 1:
        found[0] = TENTATIVE * search.tonal
        if is_tones:
            lag[0] = max(tone.held - 1, 0) * hop  # a filter can reach an echo that is late, but not one that is early


def choose(
    lag: Vector,
    found: Vector,
    support: Vector,
    hop: int,
    before: int,
    usual: int,
    position: int,
    search: Search,
    tone: ToneMatch,
) -> None:
    coherence, best = search.coherence, search.start
    for index in range(search.start, search.stop):
        if coherence[index] > coherence[best]:
            best = index
    first = first_usual(search, usual)
    chance = max(total(coherence[first : first + usual]) / usual, 1.0)
    is_matched = found[0] == 1 and coherence[search.held] > HINT * chance
    search.unmatched = 0.0 if is_matched else search.unmatched + search.fresh
    search.heard += search.fresh
    support[0] += divide(search.fresh, search.heard) * ((1.0 if is_matched else 0.0) - support[0])
    height, is_near = coherence[best] / chance, found[0] == 1 and abs(best - search.held) <= 1
    search.hinted = 0.0
    if height <= HINT or (is_near and position % REFINE_EVERY != 0):
        return
    breadth, is_usual = breadth_at(search, best), first <= best < first + usual
    if is_usual and breadth > HINT_BREADTH and search.waited < LAST_HINT:
        search.hinted = 1.0
    least_breadth = HINT_BREADTH if tone.is_heard else BROAD if is_usual else UNUSUAL_BREADTH
    if height <= (STANDS_OUT if is_usual else UNUSUAL) or breadth <= least_breadth:
        return
    rival = coherence[search.held] if found[0] == 1 and not is_near else 0.0
    if tone.is_heard and 0 < found[0] < 1:  # beeps match just as well a whole period later
        rival = peak(coherence[max(search.held - NEARBY, 0) : search.held + NEARBY])
    if coherence[best] > TAKES_OVER * rival:
        search.held, found[0] = best, 1
        lag[0] = (best - before) * hop + strongest_lag(search, best)


def forget(search: Search, index: int, chance: Scalar) -> None:
    count = len(search.cross) // len(search.chance)
    search.chance[index], search.coherence[index] = chance, 0.0
    for pair in range(count):
        fill(search.cross[index * count + pair], 0)


def breadth_at(search: Search, index: int) -> Scalar:
    """The share of the band that gives one lag its coherence. With n equal bins, energy^2 / squares is n."""
    count = len(search.cross) // len(search.chance)
    energy = squares = 0.0
    for pair in range(count):
        cross = search.cross[index * count + pair]
        for k in range(len(cross)):
            power = abs2(cross[k])
            energy += power
            squares += power * power
    return divide(energy * energy, squares * len(search.product))


def strongest_lag(search: Search, index: int) -> int:
    """The peak of the correlations at one whole number of frames, in samples from there."""
    count, length = len(search.cross) // len(search.chance), len(search.correlation)
    place, height = 0, 0.0
    for pair in range(count):
        fill(search.spectrum, 0)
        copy(search.spectrum[: len(search.product)], search.cross[index * count + pair])
        ifft(search.correlation, search.spectrum)
        for i in range(length):
            if abs(search.correlation[i]) > height:
                place, height = i, abs(search.correlation[i])
    return (place + length // 2) % length - length // 2

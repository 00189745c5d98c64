"""Streams that give what a receiver's run does, wherever the chunks are cut."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from adaflow.kit import Array, DataError, Simulation, as_samples, check_finite

from .preamble import BLOCK, MOST_SEARCHED, Search, muted, schedule
from .received import Received

if TYPE_CHECKING:
    from .equalizer import Equalizer, Receiver

HELD = 2 * MOST_SEARCHED  # symbols between checkpoints, and the least that can be run again
SEARCH_EVERY = 8  # symbols
MOST_KNOWN = 2**16  # More known symbols than this are no preamble, so they are not kept or sought again.
KEPT_STARTS = 64


class SymbolStream:
    """Call it with each chunk in turn. The samples of a symbol that is not yet whole wait for the next chunk."""

    def __init__(self, system: "Receiver", simulation: Simulation) -> None:
        self.system, self.simulation = system, simulation
        self._spare: Array = np.zeros(0)

    def __call__(self, x: Any, d: Any = None) -> Received:
        rows, spare = self._split(x)
        result = self._feed(rows, d)
        self._spare = spare
        return result

    def flush(self) -> Received:
        """An empty result, since nothing lags."""
        return self.system.as_result(self.simulation.coast(0))

    def _feed(self, rows: Array, d: Any) -> Received:
        return self.system.as_result(self.simulation.feed(**self.system.signals(rows, d)))

    def _split(self, x: Any) -> tuple[Array, Array]:
        rate = self.system.samples_per_symbol
        samples = None if x is None or rate == 1 else as_samples(x, "x", allow_empty=True)
        if samples is None or int(np.prod(samples.shape[1:])) != (self.system.channels or 1):
            return self.system.by_symbol(x), self._spare
        check_finite(samples, "x")
        if len(self._spare):
            samples = np.concatenate([self._spare, samples])
        whole = len(samples) // rate * rate
        return self.system.by_symbol(samples[:whole]), samples[whole:].copy()


class TrainingStream(SymbolStream):
    """It trains at once, as if d began with its chunk. If d turns up elsewhere, it goes back and runs that part again.

    While d keeps up with x, the d of each chunk continues that of the last. Times count from the start of d.
    """

    system: "Equalizer"

    def __init__(self, system: "Equalizer", simulation: Simulation) -> None:
        super().__init__(system, simulation)
        self._begin(system.known_rows(None))

    def _begin(self, known: Array) -> None:
        self._known, self._dropped = known, 0
        self._search = Search(known) if len(known) else None
        self._waits = self.simulation.sample == 0
        self._starts, self._now, self._spoilt = [0], 0, 0
        self._held: list[Array] = []  # the chunks since the first checkpoint
        self._unsearched: list[Array] = []
        self._untrained = self.simulation.snapshot()
        self._checkpoints = {0: self._untrained}

    def _feed(self, rows: Array, d: Any) -> Received:
        known = self.system.known_rows(d)
        check_finite(rows, "input")
        if len(known):
            self._take(known)
        if self._search and len(rows):
            rows = rows.copy()  # the caller may fill the same array again
            self._look(self._search, rows)
            self._hold(rows)
        result = self.system.as_result(self._run(rows, self._now))
        self._now += len(rows)
        result.known = self._known if self._search else None
        return result

    def _run(self, rows: Array, first: int) -> Any:
        starts = [start + self._dropped - first for start in self._starts]
        signals = {"input": rows, **schedule(self._known, starts, len(rows), self._waits)}
        return self.simulation.feed(**muted(signals, self._spoilt - first))

    def _take(self, known: Array) -> None:
        if self._search and (self._search.starts or len(known) >= BLOCK) and np.array_equal(known, self._known):
            self._search.awake_until = self._now + len(known)
        elif not len(self._known) or self._dropped + len(self._known) < self._now:
            self._begin(known)
        else:
            had, self._known = len(self._known), np.concatenate([self._known, known])
            if self._search and had < MOST_SEARCHED:
                self._search, self._unsearched = Search(self._known), self._held.copy()
            elif self._search and had < MOST_KNOWN:
                self._search.length = len(self._known)
            else:
                used = min(max(self._now - self._starts[-1] - self._dropped, 0), had)
                self._search, self._held, self._starts = None, [], self._starts[-1:]
                self._known, self._dropped = self._known[used:], self._dropped + used

    def _look(self, search: Search, rows: Array) -> None:
        self._unsearched.append(rows)
        if sum(map(len, self._unsearched)) < SEARCH_EVERY:
            return
        had_none = self._starts == [0] and not search.starts
        search.extend(np.concatenate(self._unsearched))
        self._unsearched = []
        before, self._starts = self._starts, self.system.training_starts(search)
        oldest = min(self._checkpoints)
        changed = [start for start in set(before) ^ set(self._starts) if start < self._now]
        if self._waits and search.spoilt != self._spoilt:
            self._spoilt = search.spoilt
            changed += [oldest] * (oldest < self._now)
        if recent := [start for start in changed if start >= oldest or had_none]:
            self._run_again(min(recent))
        search.forget_all_but(KEPT_STARTS)

    def _run_again(self, since: int) -> None:
        oldest = min(self._checkpoints)
        first = max((time for time in self._checkpoints if time <= since), default=oldest)
        snapshot = self._checkpoints[first]
        if since < oldest:  # all that it has learned is false, and what it has let go was only a lead-in
            snapshot = self._untrained_at(snapshot)
        try:
            self.simulation.rewind(snapshot)
        except DataError:  # the board has been resized since
            return
        self._checkpoints = {time: kept for time, kept in self._checkpoints.items() if time < first} | {first: snapshot}
        self._run(np.concatenate(self._held)[first - oldest :], first)

    def _untrained_at(self, later: Any) -> Any:
        fresh = self._untrained
        if fresh is None:  # a run has a snapshot only once it has begun, and silence teaches it nothing
            start = Simulation.resumed(self.simulation.setup, None)
            start.feed(input=0 * self._held[0][:1], **schedule(self._known, [1], 1, True))
            fresh = start.snapshot()
        assert fresh is not None
        return replace(fresh, values={**fresh.values, "[clock]": later.values["[clock]"]})

    def _hold(self, rows: Array) -> None:
        if self._now >= max(self._checkpoints) + HELD:
            self._checkpoints[self._now] = self.simulation.snapshot()
            times = sorted(self._checkpoints)
            first = max(
                (time for time in times if time <= self._now - HELD - self.system.decision_delay), default=times[0]
            )
            self._checkpoints = {time: self._checkpoints[time] for time in times if time >= first}
            self._held = [np.concatenate(self._held)[first - times[0] :]]
        self._held.append(rows)

"""Find known symbols in a capture, through an unknown channel, an offset and a turning carrier."""

from typing import Any, NamedTuple

import numpy as np

from adaflow.kit import Array

from ..receivers.survey import MOST_CLICKS

SEGMENT = 32  # symbols, over which the carrier turns too little to matter
MOST_SEARCHED = 16 * SEGMENT  # of the known symbols
BLOCK = 2 * SEGMENT  # symbols, over which a level is measured
PIECE = 8192  # starts that are tried at once
CHANCE, LATENESS = 10.0, 1.5  # start n passes by chance with a probability of e^-CHANCE / (1 + n)^LATENESS
REPEAT_SHARE = 0.6  # of the best score
LOUD = 6.0  # of the upper quartile of the later rows' powers


class Sought(NamedTuple):
    """Known symbols that may start anywhere in the capture."""

    symbols: Any


class Search:
    """Where the rows of `known` arrive most strongly, in rows that come a few at a time.

    Long after the last find, it looks only where the level changes, as it does when a new burst begins.
    """

    def __init__(self, known: Array) -> None:
        self.length, self._searched = len(known), min(len(known), MOST_SEARCHED)
        segments = np.array_split(known[:MOST_SEARCHED], -(-self._searched // SEGMENT))
        self._segments = [segment - segment.mean(axis=0) for segment in segments]
        self._entropy = np.log(len(np.unique(known[:MOST_SEARCHED], axis=0)))  # of a symbol, at most
        self._rows: Array | None = None  # from `_first` on
        self._first = self._settled = 0  # the starts before `_settled` have their final scores
        self._found: list[tuple[int, float]] = []
        self._latest: list[tuple[int, float]] = []  # the same, with the starts whose rows have not all come
        self.awake_until = 0
        self.spoilt = 0  # the rows up to the end of a burst of noise at the first start

    @property
    def starts(self) -> list[int]:
        best = max((score for _, score in self._latest), default=0)
        return [start for start, score in self._latest if score >= REPEAT_SHARE * best]

    def extend(self, rows: Array) -> "Search":
        for first in range(0, len(rows), PIECE):
            self._extend(np.nan_to_num(rows[first : first + PIECE], posinf=0, neginf=0))
        return self

    def forget_all_but(self, count: int) -> None:
        del self._found[:-count], self._latest[:-count]

    def _extend(self, new: Array) -> None:
        rows = new if self._rows is None else np.concatenate([self._rows, new])
        end = self._first + len(rows)
        settled = max(end - max(self._searched, 2 * BLOCK), self._settled)
        passed = self._passed(rows[self._settled - self._first :]) if self._is_worth_a_look(rows, end) else []
        self._add(self._found, [find for find in passed if find[0] < settled])
        self._latest = self._add(self._found.copy(), [find for find in passed if find[0] >= settled])
        if (starts := self.starts) and self._settled <= starts[0]:
            length = _burst_length(rows[starts[0] - self._first :][: 2 * BLOCK])
            self.spoilt = starts[0] + length if 0 < 2 * length <= self.length else 0
        first = max(settled - 2 * BLOCK, 0)
        self._rows, self._first, self._settled = rows[first - self._first :], first, settled

    def _is_worth_a_look(self, rows: Array, end: int) -> bool:
        if not self._found:
            return bool(self._searched * self._entropy > CHANCE)
        last = self._found[-1][0]
        if last + MOST_SEARCHED < self._settled and end <= last + self.length:
            return False
        return self._settled < max(last + self.length + PIECE, self.awake_until) or _changes_level(rows)

    def _add(self, found: list[tuple[int, float]], more: list[tuple[int, float]]) -> list[tuple[int, float]]:
        """Of starts that overlap, the best one stays."""
        for start, score in more:
            if not found or start >= found[-1][0] + self.length:
                found.append((start, score))
            elif score > found[-1][1] + 1e-6:
                found[-1] = start, score
        return found

    def _passed(self, rows: Array) -> list[tuple[int, float]]:
        """The starts that chance does not explain, each with the mean of its squared correlation coefficients."""
        from scipy.special import gammaincc

        # Under noise, the surprise of each coefficient has a gamma distribution. No match beats an exact one.
        freedom = 1.0 if np.iscomplexobj(self._segments[0]) else 0.5
        streams, spare = self._segments[0].shape[1], max(len(self._segments[-1]) - 2, 0)
        fits = _fits(rows, self._segments)
        shape, scores = freedom * streams * len(fits), fits.mean(axis=0)
        starts = np.flatnonzero(freedom * streams * spare * fits.sum(axis=0) > shape + CHANCE / 4)
        shares = np.minimum(-freedom * streams * np.log1p(-fits[:, starts].clip(max=1 - 1e-12)), self._entropy)
        chances = gammaincc(shape, spare * shares.sum(axis=0))
        starts = starts[chances < np.exp(-CHANCE) / (1.0 + self._settled + starts) ** LATENESS]
        return [(self._settled + int(start), float(scores[start])) for start in starts]


def _burst_length(rows: Array) -> int:
    """The first rows, through the last that is far louder than the later ones; or 0 if there are only clicks."""
    if len(rows) < 2 * BLOCK:
        return 0
    powers = (np.abs(rows - rows[BLOCK:].mean(axis=0)) ** 2).sum(axis=1)
    loud = np.flatnonzero(powers > LOUD * np.quantile(powers[BLOCK:], 0.75))
    return int(loud[-1]) + 1 if np.sum(loud < BLOCK) > MOST_CLICKS else 0


def _changes_level(rows: Array) -> bool:
    blocks = rows[len(rows) % BLOCK :].reshape(-1, BLOCK, rows.shape[1])
    powers = blocks.var(axis=1).sum(axis=1)
    return len(powers) > 1 and bool(powers.max() > 4 * powers.min())


def _fits(rows: Array, segments: list[Array]) -> Array:
    """For each segment and each start, the squared correlation coefficient."""
    padded = np.zeros((len(rows) + sum(map(len, segments)), rows.shape[1]), np.result_type(rows, float))
    padded[: len(rows)] = rows - rows.mean(axis=0)
    powers, energies = (np.abs(padded) ** 2).sum(axis=1), {}
    for length in set(map(len, segments)):
        total = np.convolve(powers, ones := np.ones(length), "valid")
        energy = total - sum(np.abs(np.convolve(x, ones, "valid")) ** 2 for x in padded.T) / length
        energies[length] = np.where(energy > 1e-9 * total, energy, np.inf)
    fits, offset = np.zeros((len(segments), len(rows))), 0
    for fit, segment in zip(fits, segments, strict=True):
        if (size := np.sum(np.abs(segment) ** 2)) > 0:
            part = padded[offset : offset + len(rows) + len(segment) - 1]
            match = sum(np.abs(np.correlate(x, d, "valid")) ** 2 for x in part.T for d in segment.T)
            fit[:] = match / (size * energies[len(segment)][offset : offset + len(rows)])
        offset += len(segment)
    return fits


def schedule(known: Array, starts: list[int], count: int, waits: bool) -> dict[str, Array]:
    """An equalizer's `desired` and `decide` for `count` symbols. If it `waits`, it decides nothing before a start."""
    desired, decide = np.zeros((count, known.shape[1]), known.dtype), np.ones(count, bool)
    if waits:
        decide[: max(starts[0], 0)] = False
    for start in starts:
        if (first := max(start, 0)) < (end := min(start + len(known), count)):
            desired[first:end], decide[first:end] = known[first - start : end - start], False
    return {"desired": desired, "decide": decide}


def muted(signals: dict[str, Array], count: int) -> dict[str, Array]:
    """Silence the first `count` rows. An untrained equalizer has no level by which to tell a burst from its signal."""
    if count <= 0:
        return signals
    is_kept = np.arange(len(signals["input"]))[:, np.newaxis] >= count
    return signals | {name: signals[name] * is_kept for name in ("input", "desired")}

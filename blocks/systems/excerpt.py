"""The part of a record that a batch fit needs. Its size is bounded, and it does not depend on how the record came."""

from typing import NamedTuple, Self

import numpy as np

from adaflow.kit import Array

MOST_PIECES = 8
NEIGHBOR_SHARE = 0.1  # of a piece's energy; those beside it hold the state before it and the response after it


class Piece(NamedTuple):
    """energy: that of x about its mean. worth: that, or a share of a neighbor's."""

    start: int
    x: Array
    d: Array
    energy: float = 0.0
    worth: float = 0.0


class Excerpt(NamedTuple):
    """The latest samples, and the earlier pieces in which x moved most for their age. So idle time displaces nothing.

    length: of a piece. end: the sample after the last. pieces: the full ones.
    chunks: the first `count_of_chunks` hold the samples from `begun` on. Later excerpts append to the same list.
    """

    length: int
    begun: int
    end: int
    pieces: tuple[Piece, ...]
    chunks: list[tuple[Array, Array]]
    count_of_chunks: int

    @classmethod
    def empty(cls, length: int, start: int = 0) -> Self:
        return cls(length, start, start, (), [], 0)

    def then(self, x: Array, d: Array) -> "Excerpt":
        """The excerpt after these further samples, which it copies."""
        length, begun, end, pieces, chunks, count = self
        if not len(x):
            return self
        chunks = chunks if len(chunks) == count else chunks[:count]
        if (end := end + len(x)) - begun < length:
            chunks.append((x.copy(), d.copy()))
            return Excerpt(length, begun, end, pieces, chunks, count + 1)
        if chunks:
            x, d = map(np.concatenate, zip(*chunks, (x, d), strict=True))
        full = len(x) // length * length
        for at in range(0, full, length):
            pieces = _with_piece(pieces, Piece(begun + at, x[at : at + length], d[at : at + length]))
        pieces = tuple(p if p.start < begun else p._replace(x=p.x.copy(), d=p.d.copy()) for p in pieces)
        return Excerpt(length, begun + full, end, pieces, [(x[full:].copy(), d[full:].copy())], 1)

    def joined(self) -> tuple[Array, Array, Array]:
        """The number of each sample that was kept, and x and d there, with a column for each channel."""
        latest = self.chunks[: self.count_of_chunks]
        times = [*(piece.start + np.arange(self.length) for piece in self.pieces), np.arange(self.begun, self.end)]
        x, d = map(np.concatenate, zip(*((piece.x, piece.d) for piece in self.pieces), *latest, strict=True))
        x, d = (signal.reshape(len(signal), -1).astype(np.result_type(signal, float)) for signal in (x, d))
        return np.concatenate(times), x, d


def _with_piece(pieces: tuple[Piece, ...], new: Piece) -> tuple[Piece, ...]:
    swings = new.x - (pieces[-1].x[-1] if pieces else new.x[0])
    total, length = swings.sum(axis=0), len(swings)
    energy = max(float(np.vdot(swings, swings).real - np.vdot(total, total).real / (length + 1)), 0.0)
    if not pieces:
        return (new._replace(energy=energy, worth=energy),)
    last = pieces[-1]
    kept = [*pieces[:-1], last._replace(worth=max(last.worth, NEIGHBOR_SHARE * energy))]
    if len(kept) == MOST_PIECES:
        # Of equals the earliest stays, since a step at sample 0 or a free decay shows no energy in x.
        del kept[min(reversed(range(len(kept))), key=lambda i: kept[i].worth / (new.start - kept[i].start))]
    return (*kept, new._replace(energy=energy, worth=max(energy, NEIGHBOR_SHARE * last.energy)))

"""The part of a record that a batch fit needs. Its size is bounded, and it does not depend on how the record came."""

from typing import Any, NamedTuple

import numpy as np

from adaflow.kit import Array

MOST_PIECES = 16
NEIGHBOR_SHARE = 0.1  # of a piece's energy; those beside it hold the state before it and the response after it


class Piece(NamedTuple):
    """energy: that of x about its mean. worth: that, or a share of a neighbor's."""

    start: int
    x: Array
    d: Array
    energy: float = 0.0
    worth: float = 0.0


class Excerpt(NamedTuple):
    """The latest samples, and pieces spread over the record where x moved. So a sweep keeps all its bands.

    length: of a piece. end: the sample after the last. pieces: the full ones. latest: the samples after those.
    """

    length: int
    end: int = 0
    pieces: tuple[Piece, ...] = ()
    latest: Piece | None = None

    def then(self, x: Array, d: Array) -> "Excerpt":
        """The excerpt after these further samples, which it copies."""
        length, end, pieces, latest = self
        if not len(x):
            return self
        x, d = x.reshape(len(x), -1), d.reshape(len(d), -1)
        begun, end = latest.start if latest else end, end + len(x)
        if latest:
            x, d = np.concatenate([latest.x, x]), np.concatenate([latest.d, d])
        full = len(x) // length * length
        for at in range(0, full, length):
            pieces = _with_piece(pieces, Piece(begun + at, x[at : at + length], d[at : at + length]))
        pieces = tuple(p if p.start < begun else p._replace(x=p.x.copy(), d=p.d.copy()) for p in pieces)
        return Excerpt(length, end, pieces, Piece(begun + full, x[full:].copy(), d[full:].copy()))

    def joined(self) -> tuple[Array, Array, Array]:
        """The number of each sample that was kept, and x and d there, with a column for each channel."""
        assert self.latest
        parts = [(piece.start + np.arange(len(piece.x)), piece.x, piece.d) for piece in (*self.pieces, self.latest)]
        times, x, d = map(np.concatenate, zip(*parts, strict=True))
        return times, x.astype(np.result_type(x, float)), d.astype(np.result_type(d, float))


class Tape:
    """The samples that follow an excerpt, as bytes, since a stream can append those cheaply. They have its types."""

    def __init__(self, before: Excerpt, x_type: np.dtype[Any], d_type: np.dtype[Any]) -> None:
        self.before, self.end, self.limit = before, before.end, before.end + before.length
        self.x, self.d, self.x_type, self.d_type = bytearray(), bytearray(), x_type, d_type

    def until(self, end: int) -> Excerpt:
        """The excerpt as it was before sample `end`."""
        if (count := end - self.before.end) <= 0:
            return self.before
        assert self.before.latest
        x, d = (
            np.frombuffer(bytes(kept), dtype, count * like.shape[1]).reshape(count, -1)
            for kept, dtype, like in [
                (self.x, self.x_type, self.before.latest.x),
                (self.d, self.d_type, self.before.latest.d),
            ]
        )
        return self.before.then(x, d)


def joins_in(times: Array) -> tuple[int, ...]:
    """The kept samples that do not follow the one before."""
    return tuple(int(gap) + 1 for gap in np.flatnonzero(np.diff(times) > 1))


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
        starts = [2 * kept[0].start - new.start, *(piece.start for piece in kept), new.start]
        del kept[min(reversed(range(len(kept))), key=lambda i: kept[i].worth * (starts[i + 2] - starts[i]) ** 2)]
    return (*kept, new._replace(energy=energy, worth=max(energy, NEIGHBOR_SHARE * last.energy)))

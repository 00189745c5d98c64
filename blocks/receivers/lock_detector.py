from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from adaflow.kit import (
    In,
    Scalar,
    State,
    StateGroup,
    Vector,
    WiringError,
    abs2,
    anywhere,
    conj,
    cos,
    emit,
    option,
    select,
    sign,
    switch,
    update,
)

from ..sources.constellations import Alphabet, spacing_of, symbols_of

MEMORY = 256.0  # symbols
LOCKS_AT, UNLOCKS_AT = 0.3, 0.15
TRAINING_MEMORY, LEAST_MATCH = 24.0, 0.35


class Clustering(StateGroup):
    """Means of the cosine of the miss, at one turn for each spacing, along and across the symbol's direction."""

    along = State(real=True)
    across = State(real=True)


class LockDetector(Alphabet):
    """1 while `input` clusters around the symbols, and else 0. `decision` is the symbol nearest to it.

    It judges about 256 symbols. Misses that are spread evenly between the symbols give a score of 0, as a spinning or
    a smeared constellation does, and exact symbols give 1. A run that ends out of lock has the problem "lost lock".
    With `target` and `decide` wired as on an `Equalizer`, so has one whose training never came near the known symbols.

    modulation, order, constellation: the symbols, as for `Slicer`.
    absolute: whether a lock that was lost and found again is a problem too, since the symbols may have turned.

    >>> board = Breadboard(y=DataSource(np.full(200, 0.9)), decide=Slicer(), lock=LockDetector())
    >>> board.connect("y", "lock").connect("y", "decide", "lock.decision").run(record="lock")["lock"][[0, -1]]
    array([0., 1.])
    """

    absolute: bool = option(default=False, choices=(False, True), kw_only=True)
    enabled: Any = switch(default=True, kw_only=True)
    input = In()
    decision = In()
    target = In(optional=True)
    decide = In(real=True, broadcast=True, optional=True)
    trained = State(real=True)  # the known symbols that it has judged
    match = State(real=True)  # over them, the recent mean of the cosine of the angle from input to target
    judged = State(real=True)  # symbols, up to twice the memory
    losses = State(real=True)
    locked = State(real=True)
    _scores = Clustering()

    @property
    def _radians(self) -> float:
        return 2 * np.pi / spacing_of(symbols_of(self))

    def problems(self, final: Callable[[str], Any]) -> Iterable[tuple[str, str]]:
        cure = "Check the symbols and the signal's quality; a long channel needs more taps and more symbols."
        try:
            is_lost, losses = (final("locked") == 0) & (final("judged") >= 2 * MEMORY), final("losses")
            is_untrained = (final("trained") >= TRAINING_MEMORY) & (final("match") < LEAST_MATCH)
        except WiringError:  # nothing read its output, so it never ran
            return
        if np.any(is_lost):
            yield "lost lock", f"found the receiver out of lock at the end, so its decisions are mostly wrong. {cure}"
        elif np.any(is_untrained):
            yield (
                "lost lock",
                "found that the training never matched the known symbols, so the decisions may be turned or shifted. "
                "Check that x holds them, and give more of them.",
            )
        elif self.absolute and np.any(losses):
            yield (
                "lost lock",
                "saw the receiver lose lock and find it again, so later decisions may be turned or shifted. "
                "Repeat the known symbols after each interruption, or run each burst alone.",
            )

    @emit(real=True)
    def output(locked: Vector) -> Scalar:
        return locked[0]

    @update(learns=True)
    def _judge(
        input: Scalar,
        decision: Scalar,
        _radians: float,
        judged: Vector,
        losses: Vector,
        locked: Vector,
        _scores: Clustering,
    ) -> None:
        miss = _radians * (input - decision) * select(abs(decision) > 0, conj(sign(decision)), 1.0)
        judged[0] = min(judged[0] + 1, 2 * MEMORY)
        _scores.along += (cos(miss.real) - _scores.along) / MEMORY
        _scores.across += (cos(miss.imag) - _scores.across) / MEMORY
        now = select(min(_scores.along, _scores.across) > select(locked[0] > 0, UNLOCKS_AT, LOCKS_AT), 1.0, 0.0)
        losses[0] += select(now < locked[0], 1.0, 0.0)
        locked[0] = now

    @update(learns=True)
    def _judge_training(input: Scalar, target: Scalar, decide: Scalar, trained: Vector, match: Vector) -> None:
        if target is not None and decide is not None:
            counts = select((decide == 0) & (abs2(target) > 0), 1.0, 0.0)
            if anywhere(counts > 0):
                trained[0] += counts
                cosine = sign(input * conj(target)).real
                match[0] += (cosine - match[0]) * counts / min(max(trained[0], 1.0), TRAINING_MEMORY)

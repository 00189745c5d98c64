"""A block that tells a predicted signal's clicks from its own sudden events, by what follows them."""

from typing import Any

import numpy as np

from adaflow.kit import (
    Block,
    History,
    In,
    Scalar,
    State,
    StateGroup,
    Vector,
    abs2,
    anywhere,
    emit,
    push,
    select,
    size,
    switch,
    update,
)

from .clicks import (
    LONGEST_CLICK,
    WILD_RATIO,
    Event,
    Usual,
    click_bound,
    follow_event,
    hear,
    wild_bound,
)
from .offsets import OUTLIER_RATIO
from .skew import Skew, follow_skew

SUSPECT_SHARE = 9 / WILD_RATIO
DOUBT = 0.05  # the least chance that a suspect is a click, or that it is none
ACQUITTAL = 12.0  # usual powers by which the repaired line has done worse
IMPULSE_RATIO = 3.0  # by which the repaired line must win where clicks are rare
LONGEST_BURST = 8  # samples, in which the raw line's luck is not held against the repaired one
RECORD_TRIALS = 16
CLEAR_RATIO = 1.5  # between the errors' energies with the wild samples and without them
REACH = 4.0  # of the input's peak power, as for the adaptors' safeguard


class Errors(StateGroup):
    """The energy of the errors since an event began."""

    kept = State(real=True, memory=True)  # with its wild samples in the delay line
    repaired = State(real=True, memory=True)  # and without


class Trial(StateGroup):
    """Whether the latest suspect sample was a click."""

    left = State(real=True, memory=True)  # samples until it has left the delay line
    lead = State(real=True, memory=True)  # of the repaired line, in energy of the errors; above 0 for a click
    record = State(real=True, memory=True)  # the recent share of suspects that were clicks


class ClickFinder(Block):
    """Finds the clicks in a signal that is predicted from its own past. `spoiled` counts the channels that have one.

    A sample is suspect if the error of its `estimate` is three times the usual size. `output` is the repaired delay
    line. Feed it to a copy of the predictor's synapse, and wire the result to `expected`, which takes a suspect's
    place. After a click the copy does better, since the signal goes on as if nothing had happened. After a real
    impulse it does worse. Until that shows, an error of five times the usual size is a click, unless such impulses
    have proved real, and a smaller one is whatever most suspects were.

    `believed` counts the channels whose repaired line is the likelier. Wire it to `repaired`, and `guarded` is then the
    better of the two estimates. `newest` is the likelier delay line from this sample back, for a forecast.

    Spikes of one sign in a few percent of the samples belong to the signal, as in counts. `shift` is then what they add
    to its mean, and `guarded` includes it.

    taps, horizon: those of the predictor.

    >>> board = Breadboard(x=DataSource([1, -1] * 20 + [50, 1, -1]), clicks=ClickFinder(1), zero=Constant(0))
    >>> _ = board.connect("x", "clicks").connect("zero", "clicks.estimate").connect("zero", "clicks.expected")
    >>> board.run(record=["clicks.spoiled"])["clicks.spoiled"][-4:]
    array([0., 1., 1., 0.])
    """

    taps: int = size(default=1)
    horizon: int = size(default=1)
    repaired: Any = switch(default=False, kw_only=True)
    input = In()
    estimate = In()
    expected = In()
    _usual = Usual()
    _event = Event()
    _errors = Errors()
    _trial = Trial()
    _skew = Skew()
    _raw = History("input", "hold")
    _past = State(lambda sizes: sizes.taps + sizes.horizon - 1, memory=True)
    _loudest = State(real=True, memory=True)
    _held = State(real=True, memory=True)  # samples of the hold that are left

    @property
    def hold(self) -> int:
        """The samples that a click spoils."""
        return self.taps + self.horizon

    @emit(real=True)
    def _surprise(input: Scalar, estimate: Scalar, expected: Scalar, _event: Event, _trial: Trial) -> Scalar:
        # In a burst, the raw line may foretell a sample by chance.
        in_burst = (_trial.lead > 0) & (_event.run >= 2) & (_event.run < LONGEST_BURST)
        return select(in_burst, abs2(input - expected), min(abs2(input - estimate), abs2(input - expected)))

    @emit(real=True)
    def _suspect(_surprise: Scalar, _usual: Usual) -> Scalar:
        return select((_surprise > SUSPECT_SHARE * wild_bound(_usual)) & (_usual.power > 0), 1.0, 0.0)

    @emit(real=True)
    def _holding(_surprise: Scalar, _suspect: Scalar, hold: int, _usual: Usual, _held: Vector) -> Scalar:
        return select((_suspect > 0) & (_surprise > click_bound(_usual)), hold + 0.0, _held[0])

    @emit(real=True)
    def _lead(
        input: Scalar,
        estimate: Scalar,
        expected: Scalar,
        hold: int,
        _suspect: Scalar,
        _holding: Scalar,
        _usual: Usual,
        _event: Event,
        _trial: Trial,
        _held: Vector,
    ) -> Scalar:
        chance = min(max(select(_holding > 0, 1.0, _trial.record), DOUBT), 1 - DOUBT)
        # Impulses and bursts are not Gaussian, so the line that is less likely beforehand must win by a ratio too.
        burst = select(_event.age < LONGEST_BURST, 0.0, 1.0)
        ratio = select((_suspect > 0) & (chance > 0.5), burst, max(1.0, IMPULSE_RATIO * (1 - 2 * chance)))
        lead = select(_trial.left > 0, _trial.lead + abs2(input - estimate) - ratio * abs2(input - expected), 0.0)
        # Likely clicks in a row are tried together.
        opens = (_suspect > 0) & ((select(_holding == hold, _held[0], _trial.left) < hold - 1) | (chance < 0.5))
        if anywhere(opens):
            odds = 2 * _usual.power * np.log(chance / (1 - chance))
            lead = select(opens, select(odds > 0, max(lead, 0.0), min(lead, 0.0)) + odds, lead)
        return lead

    @emit(shape="taps")
    def output(out: Vector, horizon: int, _past: Vector) -> None:
        for i in range(len(out)):
            out[i] = _past[horizon - 1 + i]

    @emit(shape="taps")
    def newest(out: Vector, expected: Scalar, _suspect: Scalar, _lead: Scalar, _raw: Vector, _past: Vector) -> None:
        out[0] = select((_lead > 0) & (_suspect > 0), expected, _raw[0])
        for i in range(1, len(out)):
            out[i] = select(_lead > 0, _past[i - 1], _raw[i])

    @emit(real=True, total=True)
    def believed(_trial: Trial) -> Scalar:
        return select((_trial.left > 0) & (_trial.lead > 0), 1.0, 0.0)

    @emit
    def shift(_skew: Skew) -> Scalar:
        return _skew.shift

    @emit
    def guarded(_unshifted: Scalar, shift: Scalar) -> Scalar:
        return _unshifted + shift

    @emit
    def _unshifted(
        input: Scalar, estimate: Scalar, expected: Scalar, repaired: Scalar, _holding: Scalar, _loudest: Vector
    ) -> Scalar:
        # A paused adaptor has no safeguard, and nor has the copy.
        better = select(repaired != 0, expected, estimate)
        is_beyond = abs2(better) > REACH * max(_loudest[0], abs2(input))
        return better * select(((_holding > 0) | (repaired != 0)) & is_beyond, 0.0, 1.0)

    @emit(real=True, total=True)
    def spoiled(_holding: Scalar, _lead: Scalar) -> Scalar:
        return select((_holding > 0) | (_lead > 0), 1.0, 0.0)

    @update
    def _judge(
        input: Scalar,
        estimate: Scalar,
        expected: Scalar,
        hold: int,
        _surprise: Scalar,
        _holding: Scalar,
        _usual: Usual,
        _event: Event,
        _errors: Errors,
        _held: Vector,
        _loudest: Vector,
    ) -> None:
        _loudest[0] = max(_loudest[0], abs2(input))
        _held[0] = max(_holding - 1, 0.0)
        _errors.kept = select(_event.age > 0, _errors.kept, 0.0) + abs2(input - estimate)
        _errors.repaired = select(_event.age > 0, _errors.repaired, 0.0) + abs2(input - expected)
        is_wild = (_surprise > wild_bound(_usual)) & (_usual.power > 0)
        follow_event(_event, _usual, _surprise, is_wild, _errors.repaired > CLEAR_RATIO * _errors.kept, hold)
        # A clear click takes the peak down a step, so that a wrong verdict does not last.
        was_click = (_event.left == 0) & (_errors.kept > CLEAR_RATIO * _errors.repaired) & (_event.peak > 0)
        _usual.peak *= select(was_click, 1 / OUTLIER_RATIO, 1.0)
        _usual.power = select(_event.run >= LONGEST_CLICK, _surprise, _usual.power)
        hear(_usual, _surprise, _surprise >= 0)

    @update
    def _follow_skew(input: Scalar, _unshifted: Scalar, _holding: Scalar, _lead: Scalar, _skew: Skew) -> None:
        follow_skew(_skew, input - _unshifted, max(_holding, _lead))

    @update
    def _try(
        expected: Scalar,
        hold: int,
        _suspect: Scalar,
        _lead: Scalar,
        _usual: Usual,
        _event: Event,
        _trial: Trial,
        _raw: Vector,
        _past: Vector,
    ) -> None:
        push(_past, select(_suspect > 0, expected, _raw[0]))
        is_cleared = (_lead < -ACQUITTAL * _usual.power) & (_suspect == 0) & (_event.left == 0)
        ends = (_trial.left > 0) & (_suspect == 0) & ((_trial.left == 1) | is_cleared)
        _trial.record += select(ends, select(_lead > 0, 1.0, 0.0) - _trial.record, 0.0) * (1 / RECORD_TRIALS)
        _trial.left = select(_suspect > 0, hold - 1.0, select(ends, 0.0, max(_trial.left - 1, 0.0)))
        _trial.lead = _lead
        if anywhere(is_cleared):
            for i in range(len(_past)):
                _past[i] = select(is_cleared, _raw[i], _past[i])

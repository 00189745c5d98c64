from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from adaflow.kit import (
    Block,
    In,
    Scalar,
    State,
    StateGroup,
    Vector,
    WiringError,
    abs2,
    copy,
    emit,
    epsilon,
    fill,
    norm2,
    option,
    parameter,
    size,
    update,
)

from .evidence import FRAME, Eye, Frame, add, follow_eye, has_worsened, holds_symbols, is_open, restart
from .survey import SHORTEST_SURVEY, Survey, distance, extend, holds_click, measure, remember

JUMP, STEP, HINT = 4.0, 2.0, 1.2  # of the power, up or down: with no, one or two signs of it in the eye
DRIFT = 0.06  # of the level: the square of a recent mean that shows a new offset, as the eye closes
CLICK = 16.0  # of the level
SPIKE = 2.0  # of the recent peak. Such a sample may be sound, so it passes, but nothing is learned from it.
FAST, SLOW, LEVEL_SYMBOLS, MEAN_SYMBOLS = 16, 64, 256, 16_384  # memories
SETTLED = 32  # symbols, before which the level is too rough to judge a jump by
PATIENCE = 32  # symbols
SURE, LIKELY = 9.0, 4.0  # of a mean's square to its variance
LONG_GAP = 4 * FRAME
WAITING, STEADY, OPENING, TRIAL, GAP = range(5)


class Watch(StateGroup):
    """Its powers are those of the output about its mean."""

    stage = State(integer=True)
    age = State(integer=True)  # symbols in this stage
    mean = State("n")  # of the input
    count = State(integer=True)  # of the symbols in `mean`
    drift = State("n")  # the recent mean of the input, less `mean`
    peak = State(real=True)
    fast = State(real=True)
    slow = State(real=True)
    level = State(real=True)
    lately = State(real=True)  # `level` at the last multiple of SLOW symbols
    before = State(real=True)  # and at the one before that, which a jump has not yet touched
    floor = State(real=True)  # the power of a gap
    away = State(integer=True)  # symbols since the power moved
    wait = State(integer=True)  # until what was spoilt has left the taps
    proven = State(integer=True)  # 1 once symbols have been heard
    trusted = State(integer=True)  # 1 if the level on trial is known to hold symbols


class Setting(StateGroup):
    """What a trial goes back to if it fails."""

    gain = State(real=True)
    shift = State("n")
    mean = State("n")
    doubt = State(real=True)  # its variance
    count = State(integer=True)


class Squelch(Block):
    """Holds a receiver's level, and tells it when to learn: `open` is 0 in a gap, and while a click passes the taps.

    output = gain * input + shift, with each click blanked. When the input's power about its mean jumps, those two
    bring the power and the mean back to what they were. That is a trial, which is undone if the input is far quieter
    and `equalized` looks like Gaussian noise. `centered` is `output` less its mean, and `present` is 0 once a gap has
    lasted 32 symbols. With `desired` and `decide` wired as on an `Equalizer`, it stays closed until the
    first known symbol.

    span, lag: the symbols that the equalizer's taps reach over, and by which the signal may follow `desired`.
    wary: whether it also stays closed at the start, while the taps may hold a click or the edge of an offset.
    blur: the mean of |miss|^2 when the eye is closed. With `miss` wired to decisions - output, it notices smaller
        jumps and ends a trial sooner, and `clear` is 1 while it is open and the decisions can be trusted.
    boost: a gain that comes after this block, and counts towards the level.

    >>> x = np.repeat([1, 0, 1], 200) * np.tile([1, -1], 300)
    >>> board = Breadboard(x=DataSource(x), squelch=Squelch()).connect("x", "squelch").connect("x", "squelch.equalized")
    >>> board.run(record="squelch.open")["squelch.open"][[150, 350, 550]]
    array([1., 0., 1.])
    """

    lanes = False
    main_output = "output"
    span: int = size(default=1)
    lag: int = size(default=0, at_least=0, kw_only=True)
    wary: bool = option(default=False, choices=(False, True), kw_only=True)
    blur: Any = parameter(default=1 / 3, above=0, kw_only=True)
    boost: Any = parameter(default=1.0, above=0, kw_only=True)
    gain: Any = parameter(default=1.0, above=0, learned=True, kw_only=True)
    shift: Any = parameter(default=0.0, shape="n", learned=True, kw_only=True)
    input = In("n")
    equalized = In("m")
    miss = In("m", optional=True)
    desired = In("k", optional=True)
    decide = In(real=True, optional=True)
    absent = State(real=True, memory=True)  # symbols since it last heard a signal
    _watch = Watch()
    _saved = Setting()
    _survey = Survey()
    _frame = Frame()
    _eye = Eye()
    _last_known = State()

    def problems(self, final: Callable[[str], Any]) -> Iterable[tuple[str, str]]:
        try:
            absent = int(final("absent"))
        except WiringError:  # nothing read its outputs, so it never ran
            return
        if absent > LONG_GAP:
            yield "lost lock", f"heard no signal in the last {absent:,} symbols, so ignore the decisions there."

    @emit(real=True)
    def _energy(input: Vector, gain: Vector, boost: Scalar, _watch: Watch) -> Scalar:
        return abs2(gain[0] * boost) * distance(input, _watch.mean)

    @emit(real=True)
    def _click(_energy: Scalar, _watch: Watch) -> Scalar:
        return 1.0 if _watch.level > 0 and _energy > CLICK * _watch.level else 0.0

    @emit(real=True)
    def _spike(wary: bool, _energy: Scalar, _click: Scalar, _watch: Watch) -> Scalar:
        return 1.0 if wary and _energy > SPIKE * _watch.peak else _click

    @emit(real=True)
    def _kept(_energy: Scalar, _click: Scalar, _watch: Watch) -> Scalar:
        # A click is blanked. What follows it may be a louder signal, so that is only limited.
        if _click == 0:
            return 1.0
        return np.sqrt(_watch.level / _energy) if _watch.wait > 0 else 0.0

    @emit(shape="n")
    def output(input: Vector, gain: Vector, shift: Vector, _kept: Scalar, _watch: Watch, out: Vector) -> None:
        for i in range(len(out)):
            out[i] = (
                gain[0] * (input[i] if _kept == 1 else _watch.mean[i] + _kept * (input[i] - _watch.mean[i])) + shift[i]
            )

    @emit(shape="n")
    def centered(input: Vector, gain: Vector, _kept: Scalar, _watch: Watch, out: Vector) -> None:
        for i in range(len(out)):
            out[i] = (gain[0] * _kept) * (input[i] - _watch.mean[i])

    @emit(real=True)
    def _known(desired: Vector, decide: Scalar) -> Scalar:
        if desired is None or decide is None:
            return 0.0
        return 1.0 if decide == 0 and norm2(desired) > 0 else 0.0

    @emit(real=True)
    def open(
        input: Vector,
        decide: Scalar,
        sample: int,
        wary: bool,
        _known: Scalar,
        _spike: Scalar,
        _watch: Watch,
        _survey: Survey,
    ) -> Scalar:
        if _watch.stage == WAITING:
            if decide is None:  # past the first sample, only a run that does not adapt is still here
                return 0.0 if wary and sample == 0 else 1.0
            return 0.0 if wary else _known
        if _watch.stage == OPENING:
            return 0.0 if wary and (_watch.wait > 0 or distance(input, _survey.mean) > _survey.limit) else 1.0
        return 0.0 if _watch.wait > 0 or _spike != 0 else 1.0

    @emit(real=True)
    def clear(open: Scalar, _watch: Watch, _eye: Eye) -> Scalar:
        return open if _watch.stage == STEADY and is_open(_eye) else 0.0

    @emit(real=True)
    def present(absent: Vector, _watch: Watch) -> Scalar:
        return 1.0 if absent[0] < PATIENCE or _watch.stage == TRIAL else 0.0

    @update(learns=True)
    def _listen(
        input: Vector,
        equalized: Vector,
        miss: Vector,
        desired: Vector,
        decide: Scalar,
        span: int,
        lag: int,
        blur: Scalar,
        boost: Scalar,
        _known: Scalar,
        _energy: Scalar,
        _click: Scalar,
        _spike: Scalar,
        gain: Vector,
        shift: Vector,
        absent: Vector,
        _watch: Watch,
        _saved: Setting,
        _survey: Survey,
        _frame: Frame,
        _eye: Eye,
        _last_known: Vector,
    ) -> None:
        if _survey.filled > 0 or norm2(input) > 0:
            remember(_survey, input)
        holds_a_click = _watch.stage == STEADY and _watch.wait > 0 and _watch.away == 0
        if miss is not None and not holds_a_click:
            follow_eye(_eye, miss[0], blur)
        if _watch.stage == WAITING:
            has_weights = abs2(equalized[0]) > 0  # given ones need no training
            if decide is not None and _known == 0 and not (decide != 0 and has_weights):
                return
            _watch.stage = OPENING
            _watch.proven = 1 if _known != 0 else 0
        if _watch.stage == OPENING:
            _watch.age += 1
            if desired is not None:
                if _known != 0 and desired[0] == _last_known[0]:  # one symbol over and over shows no level
                    _watch.age -= 1
                _last_known[0] = desired[0]
            begin(_watch, _survey, span, lag, abs2(gain[0] * boost))
            return
        _watch.age += 1
        _watch.fast += (min(_energy, CLICK * _watch.level) - _watch.fast) / FAST
        _watch.slow += (_energy - _watch.slow) * (1 - _click) / SLOW
        add(_frame, equalized[0])
        has_symbols = _frame.count >= FRAME and holds_symbols(_frame)
        if _frame.count >= FRAME:
            _frame.passes = _frame.passes + 1 if has_symbols else 0
            restart(_frame)
        if _watch.stage == STEADY:
            _watch.proven = 1 if has_symbols or is_open(_eye) else _watch.proven
            if _click == 0:
                follow_peak_and_drift(_watch, input, _energy)
            moved = has_moved(_watch, _eye, abs2(gain[0] * boost))
            if not moved and _click == 0:
                follow_level(_watch, input, _energy)
        elif _watch.stage == TRIAL:
            moved = is_off(_watch.fast, _watch.level, JUMP)
            if _click != 0 and gain[0] > STEP * _saved.gain:  # the old signal may be back
                give_up(_watch, _saved, _survey, gain, shift, boost)
                _watch.floor = 0
            elif not moved and _click == 0:
                extend(_survey, input)
                try_level(_watch, _saved, _survey, gain, shift, boost)
                may_be_burst = gain[0] < _saved.gain and absent[0] < PATIENCE
                is_slight = _watch.age >= SLOW and not is_off(abs2(gain[0]), abs2(_saved.gain), JUMP)
                if is_slight or (_known != 0 and not may_be_burst):
                    _watch.trusted = 1
                if _watch.age >= FRAME and _frame.passes == 0 and is_faint(_watch, _saved, gain[0]):
                    give_up(_watch, _saved, _survey, gain, shift, boost)
                elif _watch.age >= FRAME or (_watch.age >= SLOW and is_open(_eye)):
                    enter(_watch, STEADY)
        else:
            _watch.floor = min(_watch.floor, _watch.slow)
            moved = _watch.fast > JUMP * _watch.floor or _known != 0 or _frame.passes > 1
            if not is_off(_watch.fast, _watch.level, JUMP):
                enter(_watch, STEADY)
                moved = False
        _watch.away = _watch.away + 1 if moved else 0
        # A deep fall is slow to show, so the survey already lies after it.
        if _watch.away >= (1 if _watch.stage != GAP and JUMP * _watch.fast < _watch.level else SHORTEST_SURVEY):
            start_trial(_watch, _saved, _survey, gain, shift, boost)
            _watch.trusted = 1 if _watch.proven == 0 else 0
            _watch.wait = span + 1
            _eye.height = _frame.passes = 0
            restart(_frame)
        is_lost = moved or _watch.stage == GAP or (_watch.stage == TRIAL and _watch.trusted == 0)
        _watch.wait = span if is_lost or _spike != 0 else max(_watch.wait - 1, 0)
        absent[0] = absent[0] + 1 if is_lost else 0.0


def enter(watch: Watch, stage: int) -> None:
    watch.stage = stage
    watch.age = watch.away = 0
    watch.slow = watch.lately = watch.before = watch.level
    watch.peak = max(watch.peak, SPIKE * watch.level)
    fill(watch.drift, 0)


def begin(watch: Watch, survey: Survey, span: int, lag: int, scale: Scalar) -> None:
    """Until there is a level to judge by, the last rows are judged against each other."""
    if survey.filled == 0:
        watch.age = 0
        return
    measure(survey, survey.filled)
    has_edge = survey.filled < span and (survey.count - 1) * norm2(survey.mean) >= LIKELY * survey.power
    watch.wait = 1 if has_edge or holds_click(survey, min(span, survey.filled)) else 0
    copy(watch.mean, survey.mean)
    if watch.age >= lag + len(survey.rows) and watch.wait == 0 and survey.power > 0:
        watch.count = survey.filled
        watch.level = watch.fast = scale * survey.power
        enter(watch, STEADY)


def is_off(power: Scalar, level: Scalar, ratio: float) -> Any:
    return ratio * power < level or power > ratio * level


def has_moved(watch: Watch, eye: Eye, scale: Scalar) -> Any:
    if watch.count < SETTLED:
        return False
    if is_off(watch.fast, watch.level, JUMP):
        return True
    if watch.count < 2 * SLOW:
        return False
    signs = (0 if is_open(eye) else 1) + (1 if has_worsened(eye) else 0)
    if signs > 1 and scale * norm2(watch.drift) > DRIFT * watch.level:
        return True
    return signs > 0 and is_off(watch.slow, watch.before, HINT if signs > 1 else STEP)


def follow_peak_and_drift(watch: Watch, row: Vector, energy: Scalar) -> None:
    watch.peak = max(watch.peak * (1 - 1 / LEVEL_SYMBOLS), min(energy, SPIKE * watch.peak), watch.level)
    for i in range(len(row)):
        watch.drift[i] += (row[i] - watch.mean[i] - watch.drift[i]) / PATIENCE


def follow_level(watch: Watch, row: Vector, energy: Scalar) -> None:
    watch.count = min(watch.count + 1, 2**30)
    watch.level += (energy - watch.level) * (1 / min(watch.count, LEVEL_SYMBOLS))
    for i in range(len(row)):
        watch.mean[i] += (row[i] - watch.mean[i]) * (1 / min(watch.count, MEAN_SYMBOLS))
    if watch.age % SLOW == 0 or watch.count <= SLOW:
        watch.before = watch.lately
        watch.lately = watch.level


def start_trial(watch: Watch, saved: Setting, survey: Survey, gain: Vector, shift: Vector, boost: Scalar) -> None:
    is_first = watch.stage == STEADY
    if is_first:
        watch.level = watch.before
        saved.gain, saved.count = gain[0], watch.count
        copy(saved.shift, shift)
        copy(saved.mean, watch.mean)
        saved.doubt = watch.level / (min(watch.count, MEAN_SYMBOLS) * abs2(gain[0] * boost))
        if norm2(watch.mean) < SURE * saved.doubt:  # a higher gain would magnify what is only chance
            fill(saved.mean, 0)
            saved.doubt = 0
    measure(survey, SHORTEST_SURVEY)
    scale = abs2(saved.gain * boost)
    heard = scale * (survey.power + distance(survey.mean, saved.mean))
    if scale * survey.power <= epsilon(scale) * watch.level or (not is_first and not is_off(heard, watch.level, STEP)):
        give_up(watch, saved, survey, gain, shift, boost)  # it is silent, or the old level is back
    else:
        enter(watch, TRIAL)
        watch.fast = watch.level
        try_level(watch, saved, survey, gain, shift, boost)


def try_level(watch: Watch, saved: Setting, survey: Survey, gain: Vector, shift: Vector, boost: Scalar) -> None:
    moved = distance(survey.mean, saved.mean)
    doubt = survey.power / survey.count
    share = 1.0 if moved > SURE * doubt else saved.doubt / (saved.doubt + doubt)
    gain[0] = np.sqrt(watch.level / (survey.power + abs2(1 - share) * moved)) / boost
    watch.count = int(survey.count)
    for i in range(len(shift)):
        watch.mean[i] = saved.mean[i] + share * (survey.mean[i] - saved.mean[i])
        shift[i] = saved.shift[i] + saved.gain * saved.mean[i] - gain[0] * watch.mean[i]


def is_faint(watch: Watch, saved: Setting, gain: Scalar) -> Any:
    return watch.trusted == 0 and abs2(gain) > JUMP * abs2(saved.gain)


def give_up(watch: Watch, saved: Setting, survey: Survey, gain: Vector, shift: Vector, boost: Scalar) -> None:
    enter(watch, GAP)
    gain[0], watch.count = saved.gain, saved.count
    copy(shift, saved.shift)
    copy(watch.mean, saved.mean)
    heard = abs2(gain[0] * boost) * (survey.power + distance(survey.mean, saved.mean))
    watch.fast = watch.slow = watch.floor = min(heard, CLICK * watch.level)

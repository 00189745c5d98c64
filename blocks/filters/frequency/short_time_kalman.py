import math
from typing import Any

import numpy as np

from adaflow.kit import (
    Array,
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
    fft,
    fill,
    ifft,
    in_parallel,
    norm2,
    parameter,
    select,
    size,
    switch,
    total,
    update,
    vdot,
)

from ...adaptors.levels import normalized
from ...memories.short_time import Framed

LAST_SHARE = 0.01  # of the first frame's prior variance, for one beyond the last: responses die away
PRIOR_GAIN = 8.0  # the prior variance, over the power gain that would explain the error
LEVEL_MEMORY = 0.998  # of the sums that give that gain, from frame to frame
HALF_NOVELTY = 0.5  # a frame with a much smaller share of those sums hardly renews the prior
WEAK_BIN = 0.3  # of the mean power over all bins; a bin below it counts as that loud
NOISE_MEMORY = 0.75
SPREAD = 0.03  # of the process noise, which may turn up at any frame of the response
HARMFUL = 4.0  # the error's energy over the desired signal's, beyond which a frame's output is withheld
ENERGY_MEMORY = 0.9
WORKING = 0.1  # the same ratio over recent frames, below which the filter works
UNDOING = 0.4  # an error this correlated with minus the estimate shows a changed response, and not a talker
RETURNED = 0.3  # a lost response's error energy over the filter's, below which that response is back
KEEP_EVERY = 16  # frames between copies of weights that work


def rows(sizes: Any) -> int:
    return int(sizes.inputs // sizes.bins * sizes.frames)


def prior_shares(sizes: Any) -> Array:
    shares = LAST_SHARE ** (np.arange(sizes.frames) / sizes.frames)
    return np.asarray(shares / shares.sum())


class Past(StateGroup):
    """A ring of spectra for each channel of the input. Older ones follow `newest`."""

    spectra = State((rows, "bins"), complex=True, memory=True)
    newest = State(integer=True, memory=True)


class Belief(StateGroup):
    """How far the weights may be wrong, and the levels in each bin that bear on that."""

    variance = State((rows, "bins"), real=True)
    shares = State("frames", real=True, initial=prior_shares)
    noise = State("bins", real=True)
    energy = State("bins", real=True)  # of the weights
    input_by_input = State("bins", real=True)  # sums of products of powers, over recent frames
    error_by_input = State("bins", real=True)
    tone_by_tone = State(real=True)  # the same over all bins, for a tone and its echo
    desired_by_tone = State(real=True)


class Record(StateGroup):
    """How the filter has done of late."""

    error_energy = State(real=True)
    desired_energy = State(real=True)
    shared_energy = State(real=True)  # the inner product of the error and the desired signal
    has_worked = State(integer=True)
    restarts = State(real=True)
    trust = State(real=True, initial=1)


class Lost(StateGroup):
    """The last weights that worked. After a restart they are tried, until the filter works again."""

    weights = State((rows, "bins"), complex=True)
    is_tried = State(integer=True)
    energy = State(real=True)  # of their estimate, over recent frames
    shared_energy = State(real=True)  # the inner product of that and the desired signal
    estimate = State("bins", complex=True, scratch=True)


class Work(StateGroup):
    """What one frame's prediction leaves for its update, and that update's own terms."""

    input_power = State("bins", real=True, scratch=True)
    missed_power = State("bins", real=True, scratch=True)
    error = State("bins", complex=True, scratch=True)
    novelty = State("bins", real=True, scratch=True)
    kept = State("bins", real=True, scratch=True)
    prior = State("bins", real=True, scratch=True)
    weighting = State("bins", real=True, scratch=True)
    spread = State("bins", real=True, scratch=True)
    frame = State("length", real=True, scratch=True)
    heard = State(real=True, scratch=True)  # the share of the frame


class ShortTimeKalman(Framed):
    """A Kalman filter in each bin of a `ShortTimeFFT`: Y(t) = the sum over l of W(l) X(t - l).

    Each weight has a variance P, and moves by P conj(X) E / (the sum of P |X|^2 + the error's own power). So the step
    falls wherever something else is heard. P starts from the signals' levels, and does so again whenever the input is
    far louder than it has been, so neither level matters. The bins of `input`'s channels lie end to end, and each
    channel of `desired` gets a filter of its own. `residual` is the power that it expects to have missed in each bin.
    `posterior_error` is the error that the weights leave once they have taken this frame's step.
    A frame's output is withheld if it would make `error` far louder than `desired`. If the response
    changes under a filter that worked, its variance starts again, and `restarts` counts that. If the old
    response comes back, as it does after a mute, so do the old weights. Wire a `SilenceMask` to `heard`, and it leaves
    no error and learns nothing where `desired` is digitally silent.

    length, hop: those of the spectra. With a hop of a quarter of the length, it can match a response to about 40 dB.
    frames: the spectra that it weighs, for each channel of `input`.
    process_noise: from 0 to 1, the share of a weight's energy that may change in a frame. More tracks faster.
    trust: from 0 to 1, how likely it is that `desired` holds any of `input`. It scales the prior and `residual`.
    tonal: 1 while `input` holds only tones, and 0 otherwise. They teach it no single weight, so it keeps its prior.
    shift: whole frames by which `input` will be held back further from the next frame on. The weights move to match.
    weights: where they start; zeros by default. Rows lie channel by channel, newest frame first.

    >>> x = np.random.default_rng(0).standard_normal((200, 3))
    >>> board = Breadboard(x=DataSource(x), d=DataSource(2 * x), kalman=ShortTimeKalman(4, hop=1, frames=1))
    >>> board.connect("x", "kalman").connect("d", "kalman.desired").run().final["kalman.weights"].real.round(3)
    array([[2., 2., 2.]])
    """

    frames: int = size()
    process_noise: Any = parameter(default=0.003, at_least=0, at_most=1, log=True)
    trust: Any = parameter(default=1.0, at_least=0, at_most=1, kw_only=True)
    tonal: Any = parameter(default=0.0, at_least=0, at_most=1, kw_only=True)
    shift: Any = parameter(default=0.0, real=True, kw_only=True)
    weights: Any = parameter(
        default=None, shape=(rows, "bins"), stands_for={None: 0.0}, learned=True, complex=True, kw_only=True
    )
    enabled: Any = switch(default=True, kw_only=True)
    input = In("inputs")
    desired = In("bins")
    heard = In("length", real=True, optional=True)
    _past = Past()
    _belief = Belief()
    _record = Record()
    _lost = Lost()
    _work = Work()

    def check_sizes(self, sizes: Any) -> None:
        if sizes.inputs % self.bins:
            raise WiringError(f"ShortTimeKalman.input needs {self.bins} bins for each channel, and has {sizes.inputs}.")

    @emit(shape="bins", complex=True)
    def output(
        input: Vector,
        desired: Vector,
        heard: Vector | None,
        weights: Vector,
        _past: Past,
        _belief: Belief,
        _work: Work,
        out: Vector,
    ) -> None:
        bins, frames = len(out), len(_belief.shares)
        fill(out, 0)
        fill(_work.input_power, 0)
        fill(_work.missed_power, 0)
        for row in range(len(weights)):
            age = row % frames
            if age == 0:  # the ring takes this frame only in the update, so it passes through free working space
                copy(_work.error, input[row // frames * bins : (row // frames + 1) * bins])
            spectrum = _work.error[:] if age == 0 else _past.spectra[row - age + (_past.newest + age - 1) % frames]
            predict(out, _work, weights[row], _belief.variance[row], spectrum, _belief.shares[age])
        _work.heard = 1.0
        if heard is not None:
            keep_heard(out, desired, heard, _work)
        for k in range(bins):
            _work.error[k] = desired[k] - out[k]
        if norm2(_work.error) > HARMFUL * norm2(desired):
            fill(out, 0)

    @emit(shape="bins", complex=True)
    def error(desired: Vector, output: Vector, out: Vector) -> None:
        for k in range(len(out)):
            out[k] = desired[k] - output[k]

    @emit(shape="bins", complex=True)
    def posterior_error(error: Vector, _belief: Belief, _work: Work, out: Vector) -> None:
        for k in range(len(out)):
            noise = NOISE_MEMORY * _belief.noise[k] + (1 - NOISE_MEMORY) * abs2(error[k])
            out[k] = error[k] * (1 - divide(_work.missed_power[k], _work.missed_power[k] + noise))

    @emit(shape="bins", real=True)
    def residual(output: Vector, trust: float, _work: Work, out: Vector) -> None:
        for k in range(len(output)):
            out[k] = trust * _work.missed_power[k]

    @emit(real=True, total=True)
    def restarts(_record: Record) -> Scalar:
        return _record.restarts

    @update
    def remember(input: Vector, bins: int, frames: int, _past: Past) -> None:
        _past.newest = (_past.newest + frames - 1) % frames
        for channel in range(len(input) // bins):
            copy(_past.spectra[channel * frames + _past.newest], input[channel * bins : (channel + 1) * bins])

    @update(learns=True)
    def learn(
        output: Vector,
        desired: Vector,
        weights: Vector,
        process_noise: float,
        trust: float,
        tonal: float,
        _past: Past,
        _belief: Belief,
        _work: Work,
    ) -> None:
        frames = len(_belief.shares)
        weigh(_belief, _work, desired, trust, tone_gain(_belief, _work, desired, tonal))
        for row in range(len(weights)):
            age = row % frames
            spectrum = _past.spectra[row - age + (_past.newest + age) % frames]
            correct(
                weights[row], _belief.variance[row], _belief.energy, spectrum, _work, _belief.shares[age], process_noise
            )

    @update(learns=True)
    def review(
        desired: Vector,
        weights: Vector,
        trust: float,
        shift: float,
        frames: int,
        position: int,
        _past: Past,
        _belief: Belief,
        _record: Record,
        _lost: Lost,
        _work: Work,
    ) -> None:
        judge(desired, trust, _belief, _record, _lost, _work)
        keep(desired, weights, position, _record, _lost, _work)
        recall(desired, frames, weights, _past, _belief, _record, _lost)
        realign(shift, frames, weights, _past, _belief, _lost)


def judge(desired: Vector, trust: float, belief: Belief, record: Record, lost: Lost, work: Work) -> None:
    """The prior returns when the response changes, or when a response has become likely."""
    record.error_energy = ENERGY_MEMORY * record.error_energy + norm2(work.error)
    record.desired_energy = ENERGY_MEMORY * record.desired_energy + norm2(desired)
    record.shared_energy = ENERGY_MEMORY * record.shared_energy + vdot(work.error, desired).real
    undone = record.error_energy - record.shared_energy
    estimate_energy = max(record.desired_energy - record.shared_energy + undone, 0.0)
    if record.error_energy < WORKING * record.desired_energy:
        record.has_worked = 1
        lost.is_tried = 0
    elif record.has_worked and undone > UNDOING * math.sqrt(record.error_energy) * math.sqrt(estimate_energy):
        record.has_worked = 0
        record.restarts += 1
        lost.is_tried, lost.energy, lost.shared_energy = 1, estimate_energy, 0.0
        renew_prior(belief)
    if trust > 2 * record.trust:
        renew_prior(belief)
    record.trust = trust


def keep(desired: Vector, weights: Vector, position: int, record: Record, lost: Lost, work: Work) -> None:
    """By the time of a restart the weights are spoiled, so they are copied while they work."""
    if position % KEEP_EVERY == 0 and record.has_worked != 0 and norm2(work.error) < WORKING * norm2(desired):
        for row in range(len(weights)):
            copy(lost.weights[row], weights[row])


def recall(
    desired: Vector, frames: int, weights: Vector, past: Past, belief: Belief, record: Record, lost: Lost
) -> None:
    """A filter that has learned silence is sure of it, and would take the returning response for a talker."""
    if lost.is_tried == 0:
        return
    fill(lost.estimate, 0)
    for row in range(len(weights)):
        age = row % frames
        add_product(lost.estimate, lost.weights[row], past.spectra[row - age + (past.newest + age) % frames])
    lost.energy = ENERGY_MEMORY * lost.energy + norm2(lost.estimate)
    lost.shared_energy = ENERGY_MEMORY * lost.shared_energy + vdot(lost.estimate, desired).real
    gain = divide(max(lost.shared_energy, 0.0), lost.energy)  # the volume may have changed meanwhile
    left = record.desired_energy - gain * lost.shared_energy
    if left < RETURNED * min(record.error_energy, record.desired_energy):
        lost.is_tried, record.has_worked = 0, 1
        for row in range(len(weights)):
            for k in range(len(desired)):
                weights[row][k] = gain * lost.weights[row][k]
        renew_prior(belief)


def realign(shift: float, frames: int, weights: Vector, past: Past, belief: Belief, lost: Lost) -> None:
    """The response may have changed along with the delay, so the prior returns."""
    steps = int(shift)
    if steps == 0:
        return
    lost.is_tried = 0
    past.newest = (past.newest + steps) % frames
    for turn in range(len(weights)):
        row = turn if steps > 0 else len(weights) - 1 - turn
        age = row % frames
        if 0 <= age + steps < frames:
            copy(weights[row], weights[row + steps])
        else:
            fill(weights[row], 0)
            fill(past.spectra[row - age + (past.newest + age) % frames], 0)
    renew_prior(belief)


def renew_prior(belief: Belief) -> None:
    """With the levels forgotten, the next frame outweighs all before it."""
    fill(belief.input_by_input, 0)
    fill(belief.error_by_input, 0)


def add_product(estimate: Vector, weights: Vector, spectrum: Vector) -> None:
    for k in range(len(estimate)):
        estimate[k] += weights[k] * spectrum[k]


def predict(estimate: Vector, work: Work, weights: Vector, variance: Vector, spectrum: Vector, share: Scalar) -> None:
    """Add one past frame's part to the estimate, to the power that it may miss, and to the input's power."""
    missed_power, input_power = work.missed_power, work.input_power
    for k in in_parallel(estimate):
        x = spectrum[k]
        estimate[k] += weights[k] * x
        missed_power[k] += variance[k] * abs2(x)
        input_power[k] += share * abs2(x)


def keep_heard(estimate: Vector, desired: Vector, heard: Vector, work: Work) -> None:
    """Where nothing was heard, the estimate becomes the desired signal itself, and so leaves no error."""
    work.heard = total(heard) / len(heard)
    if work.heard < 1:
        for k in range(len(estimate)):
            work.error[k] = desired[k] - estimate[k]
        ifft(work.frame, work.error)
        for i in range(len(heard)):
            work.frame[i] *= heard[i]
        fft(work.error, work.frame)
        for k in range(len(estimate)):
            estimate[k] = desired[k] - work.error[k]


def tone_gain(belief: Belief, work: Work, desired: Vector, tonal: Scalar) -> Scalar:
    """The slope of the desired signal's power against the input's, since that became tonal; otherwise 0."""
    if tonal == 0:
        belief.tone_by_tone = belief.desired_by_tone = 0.0
        return 0.0
    belief.tone_by_tone = LEVEL_MEMORY * belief.tone_by_tone + norm2(work.input_power)
    belief.desired_by_tone *= LEVEL_MEMORY
    for k in range(len(desired)):
        belief.desired_by_tone += abs2(desired[k]) * work.input_power[k]
    return divide(belief.desired_by_tone, belief.tone_by_tone)


def weigh(belief: Belief, work: Work, desired: Vector, trust: Scalar, tone: Scalar) -> None:
    """For each bin: the prior, how far this frame renews it, and one over the error power to expect.

    The prior is the slope of the error's power against the input's. A frame that outweighs all before it in that fit
    shows that they taught little, as at the start or after a quiet lead-in. If the weights then do harm, they were
    fitted to noise, and are dropped. A `tone` above 0 takes the place of that slope, and renews the prior in full.
    """
    floor, heard = WEAK_BIN * total(work.input_power) / len(work.input_power), work.heard
    least_novelty = 1.0 if tone > 0 else 0.0
    for k in in_parallel(work.error):
        level = work.input_power[k] + floor
        belief.input_by_input[k] = LEVEL_MEMORY * belief.input_by_input[k] + level * level
        share = divide(level * level, belief.input_by_input[k])
        kept = select(abs2(work.error[k]) > HARMFUL * abs2(desired[k]), 1 - share, 1.0)
        work.error[k] = kept * work.error[k] + (1 - kept) * desired[k]
        error_power, missed = abs2(work.error[k]), kept * kept * work.missed_power[k]
        belief.error_by_input[k] = LEVEL_MEMORY * belief.error_by_input[k] + level * error_power
        work.kept[k], work.novelty[k] = kept, max(share * share / (share + HALF_NOVELTY), least_novelty)
        gain = trust * divide(belief.error_by_input[k], belief.input_by_input[k])
        work.prior[k] = PRIOR_GAIN * (tone + (1 - least_novelty) * gain)
        missed += work.novelty[k] * (work.prior[k] * work.input_power[k] - missed)
        belief.noise[k] = NOISE_MEMORY * belief.noise[k] + (1 - NOISE_MEMORY) * error_power
        work.weighting[k] = normalized(heard, missed + belief.noise[k])
        work.spread[k] = SPREAD * kept * kept * belief.energy[k]
    fill(belief.energy, 0)


def correct(
    weights: Vector,
    variance: Vector,
    energy: Vector,
    spectrum: Vector,
    work: Work,
    share: Scalar,
    process_noise: Scalar,
) -> None:
    """One past frame's weights take their step. Their variance shrinks by it, and grows by the process noise."""
    novelty, prior, weighting, error, spread = work.novelty, work.prior, work.weighting, work.error, work.spread
    for k in in_parallel(energy):
        x, kept = spectrum[k], work.kept[k]
        before = kept * kept * variance[k]
        before += novelty[k] * (share * prior[k] - before)
        gain = before * weighting[k]
        weight = kept * weights[k] + gain * (conj(x) * error[k])
        after = before * (1 - gain * abs2(x))
        weights[k] = weight
        energy[k] += abs2(weight)
        variance[k] = after + process_noise * (abs2(weight) + share * spread[k] - after)

"""The estimates of level and noise behind every rule's default settings.

Powers are averaged over blocks of samples, so a sample costs only a few additions. Every quantity is a ratio of like
powers or carries the input's units, so scaling the input or the desired signal changes nothing.
"""

from adaflow.kit import (
    Scalar,
    State,
    StateGroup,
    Vector,
    abs2,
    conj,
    divide,
    epsilon,
    norm2,
    peak,
    rarely,
    select,
    tiny,
    vdot,
)

LEVEL_SHARE = 0.1  # of the input's level: a weaker input is learned from more slowly
SHORTEST_BLOCK = 64  # samples; a longer filter's block is as long as the filter
REACH = 4.0  # of the desired signal's peak power. An output beyond that always makes the error larger.
CLICK_RATIO = 16.0  # of that power too. A desired value beyond it is a click, unless the input has risen as well.
RISE_RATIO = 2.0  # of the input's peak energy
NOISE_MARGIN = 50.0  # an input is trusted once its share of the output is this far above the error
STEADY_RATIO = 4.0  # an error power within this factor of the old one is the same noise
FADED_RATIO = 100.0  # an input this far below its level can explain little of what it did
DISTURBED_RATIO = 2.0  # of the error's power that the input could cause; the rest is another signal
CAUTION_KEPT = 0.95  # in each block of a steady error
HARM_RATIO = 2.0  # of the desired signal's power; noise in the weights stays below this
CORRELATION_BLOCKS = 16
SCALE_MEMORY = 16  # samples, of the feedback's scale
USEFUL_SHARE = 0.1  # of the desired signal's power, that working weights take away
MOST_CREDIT = 4.0  # blocks; a click passes through the taps in one


class Sums(StateGroup):
    """Sums over the present block."""

    count = State(integer=True)
    energy = State(real=True)
    error = State(real=True)
    estimate = State(real=True)
    cross = State(real=True)  # of the error and the estimate


class Sample(StateGroup):
    """What the first phase of a sample leaves for the second."""

    number = State(integer=True, scratch=True)
    error = State(scratch=True)  # desired - estimate, even while the estimate is withheld
    estimate = State(scratch=True)
    desired = State(real=True, scratch=True)  # its power
    withheld = State(real=True, scratch=True)  # 1 or 0
    click = State(real=True, scratch=True)  # 1 or 0; `measure` sets it
    feedback_scale = State(real=True, scratch=True)


class Disturbance(StateGroup):
    """What tells another signal in the error from weights that have yet to learn."""

    energy = State(real=True)  # the input's peak, among levels that outlasted a click
    error = State(real=True)  # its power when it last changed
    weight = State(real=True)  # 1 at that change, and less as the error stays steady


class Levels(StateGroup):
    """What a rule knows of its signals. Energies are those of the regressor, and the rest are powers."""

    now = Sample()
    sums = Sums()
    disturbance = Disturbance()
    next_sample = State(integer=True, initial=-1)  # the one after the last that it learned from
    heard = State(real=True)  # samples of input in the first block that had any
    desired_peak = State(real=True)  # of a single sample
    held_energy = State(real=True)  # it stays up while the input alone fades, and the error stays at `held_error`
    least_level = State(real=True)  # that, or more while the error is too loud to come from the input
    held_error = State(real=True)
    held_desired = State(real=True)  # when the input last reached `held_energy`
    working_energy = State(real=True)  # the level when the weights last had full credit, and earned more
    remembered_energy = State(real=True)  # the mean of the level over a least-squares rule's memory
    last_energy = State(real=True)  # in the last block
    earlier_energy = State(real=True)  # in the one before
    peak_energy = State(real=True)
    earlier_peak_energy = State(real=True)  # before the last block
    peak_response = State(real=True)  # of the desired signal or the error
    energy_per_power = State(real=True)  # the ratio of those two peaks
    error_power = State(real=True)  # in the last block that had an input
    correlation = State(real=True)  # of the error with the estimate, while learning is held back
    correlation_power = State(real=True)  # its mean square
    credit = State(real=True)  # in samples: earned by reducing the error, and spent by withheld estimates
    taught_energy = State(real=True)  # `peak_energy` when the weights last had credit, or started
    bursts = State(real=True)  # 1 if the last block's error leapt far above the desired signal
    calm_desired = State(real=True)  # its power in the last block with no such error
    feedback_scale = State(real=True)  # the typical |error / feedback|


def quiet(like: Scalar) -> Scalar:
    """An energy that counts as none, and whose reciprocal is still safe to use."""
    return tiny(like) / epsilon(like)


def larger(a: Scalar, b: Scalar) -> Scalar:
    """max(a, b) in one instruction, since it does not look for NaN."""
    return select(a > b, a, b)


def smaller(a: Scalar, b: Scalar) -> Scalar:
    """min(a, b), likewise."""
    return select(a < b, a, b)


def normalized(step_size: Scalar, energy: Scalar) -> Scalar:
    """step_size / energy, or zero for a silence in which that would overflow."""
    return select(energy > quiet(energy), step_size / energy, 0.0)


def scaled_feedback(levels: Levels, feedback: Scalar, error: Scalar, desired: Scalar) -> Scalar:
    """The feedback brought to the error's typical size, and never above the error. Squared error's is unchanged."""
    scale = levels.now.feedback_scale = levels.feedback_scale
    if error is None or desired is None:
        return feedback
    if rarely((feedback != error) | (scale != 1)):
        ratio = select(abs(feedback) > quiet(scale) * abs(error), divide(abs(error), abs(feedback)), scale)
        scale = select(scale > 0, scale, ratio)
        levels.now.feedback_scale = scale + (min(ratio, 2 * scale) - scale) / SCALE_MEMORY  # outliers count little
        return feedback * min(scale, ratio)
    return feedback


def measure(levels: Levels, energy: Scalar, taps: int) -> None:
    """Add the sample that was observed, whose regressor has this energy."""
    now, sums = levels.now, levels.sums
    levels.next_sample, levels.feedback_scale = now.number + 1, now.feedback_scale
    now.click = 0
    if rarely(now.desired > levels.desired_peak):
        now.click = raise_peak(levels, now.desired, energy, taps)
        now.error *= 1 - now.click
    if rarely(levels.peak_energy == 0):  # until a block has had an input
        given = (levels.heard == 0) & (now.estimate != 0)  # nothing is learned yet, so these weights are the user's
        levels.credit = select(given, max(taps, SHORTEST_BLOCK) + 0 * energy, levels.credit)
        levels.heard += select((levels.peak_energy == 0) & (energy > 0), 1.0, 0.0)
    sums.count += 1
    sums.energy += energy
    sums.error += abs2(now.error)
    sums.estimate += abs2(now.estimate)
    sums.cross += (now.error * conj(now.estimate)).real
    if rarely(sums.count >= max(taps, SHORTEST_BLOCK)):
        close_block(levels, taps)


def raise_peak(levels: Levels, power: Scalar, energy: Scalar, taps: int) -> Scalar:
    """Count a desired value towards the peak. It gives 1 for a click, which is not to be learned from, and else 0.

    A click raises the peak only to the bound that it broke, so a sound that lasts or returns soon counts as signal.
    """
    latest = larger((levels.sums.energy + energy) * (1 / max(taps, SHORTEST_BLOCK)), levels.peak_energy)
    bound = CLICK_RATIO * levels.desired_peak
    is_click = (power > bound) & (bound > 0) & (latest < RISE_RATIO * levels.earlier_peak_energy)
    levels.desired_peak = select(is_click, bound, larger(power, levels.desired_peak))
    return select(is_click, 1.0, 0.0)


def measure_frame(levels: Levels, energy: Scalar, desired: Vector, estimate: Vector, error: Vector, taps: int) -> None:
    """`observe` and `measure` for a whole frame, which is withheld if any of its estimates is out of reach."""
    sums, loudest = levels.sums, peak(desired) ** 2
    if loudest > levels.desired_peak:
        for i in range(len(desired)):
            raise_peak(levels, abs2(desired[i]), len(desired) * energy, taps)
    levels.now.click = select(loudest > RISE_RATIO * levels.desired_peak, 1.0, 0.0)
    levels.now.withheld = select(peak(estimate) ** 2 > REACH * levels.desired_peak, 1.0, 0.0)
    if levels.now.click != 0:
        return
    sums.count += len(desired)
    sums.energy += len(desired) * energy
    sums.error += norm2(error)
    sums.estimate += norm2(estimate)
    sums.cross += vdot(estimate, error).real
    if sums.count >= max(taps, SHORTEST_BLOCK):
        close_block(levels, taps)


def close_block(levels: Levels, taps: int) -> None:
    """Update the estimates from the block's sums, and begin the next block."""
    sums, length = levels.sums, levels.sums.count
    energy, error = sums.energy / length, sums.error / length
    desired = max((sums.error + sums.estimate + 2 * sums.cross) / length, epsilon(error) * error)
    levels.error_power = select(energy > 0, error, levels.error_power)
    earned = length * max(divide(desired - error, desired), -0.5)
    harms = error > HARM_RATIO * desired
    levels.calm_desired = select(harms, levels.calm_desired, desired)
    levels.bursts = select(harms & (error > HARM_RATIO * levels.calm_desired), 1.0, 0.0)  # and not a dropout of d
    share = _lasting_share(levels, energy)
    lasting = min(energy, min(levels.last_energy, levels.earlier_energy))
    levels.earlier_energy, levels.last_energy = levels.last_energy, energy
    levels.credit = min(max(levels.credit + earned, 0.0), MOST_CREDIT * length)
    works = (levels.credit == MOST_CREDIT * length) & (earned > USEFUL_SHARE * length)
    levels.working_energy = select(works, max(energy, levels.held_energy), levels.working_energy)
    energy, error, desired = share * energy, share * error, share * desired

    # Noise is not correlated with the estimate. If the error is, the weights are wrong, and the old levels are dropped.
    correlation = divide(sums.cross, sums.error**0.5 * sums.estimate**0.5)
    # Learning itself leaves noise in the weights. That explains a correlation up to the root of the step's share.
    stands_out = abs2(correlation) * LEVEL_SHARE * input_level(levels, taps) > 2 * energy
    correlation = select(stands_out, correlation, 0.0)
    levels.correlation += (correlation - levels.correlation) / CORRELATION_BLOCKS
    levels.correlation_power += (correlation * correlation - levels.correlation_power) / CORRELATION_BLOCKS
    keep = select(2 * abs2(levels.correlation) > levels.correlation_power, 0.0, 1.0)  # over five standard errors
    # They are also dropped if the input has lost only a part that the desired signal never heard, such as an offset.
    # That part may have spoiled the weights, so it is enough that they once worked at this level.
    has_worked = (STEADY_RATIO * energy > levels.working_energy) & (levels.working_energy > 0)
    is_explained = ((2 * error < desired) | has_worked) & (STEADY_RATIO * desired > levels.held_desired)
    keep = select(is_explained & (FADED_RATIO * energy < levels.held_energy), 0.0, keep)
    levels.correlation *= keep

    # If the input fades while the error stays as it was, that error is noise, and the level is held.
    fell, rose = STEADY_RATIO * error < levels.held_error, error > STEADY_RATIO * levels.held_error
    held = select(rose, 0.0, keep * levels.held_energy * select(fell, divide(error, levels.held_error), 1.0))
    levels.held_error = select(fell | (energy >= held), error, levels.held_error)
    levels.held_desired = select(energy >= held, desired, levels.held_desired)
    levels.held_energy = max(energy, held)
    levels.earlier_peak_energy = levels.peak_energy
    levels.peak_energy = max(energy, keep * levels.peak_energy)
    levels.peak_response = max(max(error, desired), keep * levels.peak_response)
    levels.energy_per_power = normalized(levels.peak_energy, levels.peak_response)
    levels.disturbance.energy = max(lasting, keep * levels.disturbance.energy)
    levels.least_level = max(levels.held_energy, _disturbed_level(levels, energy, error))
    sums.count = 0
    sums.energy = sums.error = sums.estimate = sums.cross = 0


def _disturbed_level(levels: Levels, energy: Scalar, error: Scalar) -> Scalar:
    """The level that keeps the weights still while the error is far more than this input could cause.

    Such an error is another signal, as in double talk. If both are predictable, as speech is, any sizable step fits
    one to the other with huge weights, which burst when the input returns. A steady error may instead mean that the
    input's past was louder than the weights need, so the caution wears off.
    """
    seen = levels.disturbance
    changed = (error > STEADY_RATIO * seen.error) | (STEADY_RATIO * error < seen.error)
    seen.error, seen.weight = select(changed, error, seen.error), select(changed, 1.0, CAUTION_KEPT * seen.weight)
    needed = error * normalized(min(seen.energy, levels.peak_energy), levels.peak_response)
    return seen.weight * NOISE_MARGIN * max(needed - DISTURBED_RATIO * energy, 0.0)


def _lasting_share(levels: Levels, energy: Scalar) -> Scalar:
    """How much of a block's powers counts towards the levels.

    A click on the input fills at most two blocks. So if the weights work at the old level, a leap must outlast that.
    """
    most = max(RISE_RATIO * levels.peak_energy, levels.earlier_energy)
    return select((energy > most) & (most > 0) & (levels.credit >= SHORTEST_BLOCK), divide(most, energy), 1.0)


def input_level(levels: Levels, taps: int) -> Scalar:
    """The energy beside which a regressor is too weak to learn from. It forgets a loud past only if the noise does."""
    return level_above(levels.least_level, levels, taps)


def level_above(least: Scalar, levels: Levels, taps: int) -> Scalar:
    """`least`, or more if the present block's input or noise calls for it."""
    portion = 1 / max(taps, SHORTEST_BLOCK)
    noise = levels.sums.error * (NOISE_MARGIN * portion) * levels.energy_per_power
    noise = smaller(noise, levels.peak_energy)
    return larger(larger(least, levels.sums.energy * portion), noise)

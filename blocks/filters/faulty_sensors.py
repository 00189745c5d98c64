"""Find the sensors that are dead, stuck or copies of another. Weight on them would silence a beam at no cost."""

from adaflow.kit import Scalar, State, StateGroup, Vector, abs2, copy

MEMORY = 16  # samples
QUIET = 0.1  # of the squared change at most of the other sensors
FAULTY = 0.6  # the share of the samples by which a sensor is idle more often than the best one
FEW = 4  # sensors, which cannot spare both a copy and its original
COPIED = 100  # samples in a row, which coarse rounding alone does not make two sensors share
LOUD = 1e3  # of the covariance's trace


class Sensors(StateGroup):
    last = State("n")  # sample
    idle = State("n", real=True)  # the recent share of the samples in which it told nothing of its own
    streak = State(FEW * FEW, real=True)  # for each pair among few sensors, the samples for which it has been the same
    change = State("n", real=True, scratch=True)  # squared
    covariance = State(("n", "n"), scratch=True)  # these two are without the faulty sensors
    wave = State("n", scratch=True)


def watch(sensors: Sensors, sample: Vector, wave: Vector) -> None:
    n, has_changed = len(sample), False
    for i in range(n):
        sensors.change[i] = abs2(sample[i] - sensors.last[i])
        has_changed = has_changed or sensors.change[i] > 0
    copy(sensors.last, sample)
    for i in range(n if has_changed else 0):
        louder = same = 0
        for j in range(n):
            louder += 1 if QUIET * sensors.change[j] > sensors.change[i] else 0
            same += 1 if sample[j] == sample[i] else 0
        is_idle = sensors.change[i] == 0 or 2 * louder > n or (same > 1 and n > FEW)
        sensors.idle[i] += ((1 if is_idle else 0) - sensors.idle[i]) / MEMORY
        for j in range(i if n <= FEW else 0):  # at broadside and with no noise, all are rightly the same
            is_copy = sample[j] == sample[i] and (same < n or wave[j] != wave[i])
            sensors.streak[FEW * i + j] = sensors.streak[FEW * i + j] + 1 if is_copy else 0


def screen(sensors: Sensors, covariance: Vector, wave: Vector) -> Scalar:
    """Count the faulty sensors. Each passes for loud noise of its own, so that the others take over its weight."""
    n, best, trace, count = len(wave), sensors.idle[0], 0 * sensors.idle[0], 0
    for i in range(n):
        best = min(best, sensors.idle[i])
        trace += covariance[i, i].real
        copy(sensors.covariance[i], covariance[i])
    copy(sensors.wave, wave)
    for i in range(n):
        if sensors.idle[i] > best + FAULTY:
            count += 1
            for j in range(n):
                sensors.covariance[i, j] = sensors.covariance[j, i] = 0
            sensors.covariance[i, i] = LOUD * trace
            sensors.wave[i] = 0
    for k in range(len(sensors.streak)):
        if sensors.streak[k] >= COPIED:  # the pair counts, but keeps its weight
            count = max(count, 2)
    return count

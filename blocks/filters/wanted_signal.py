"""Find the wanted signal in a covariance, and take it out, so that a beamformer gains nothing by cancelling it.

What the sensors really hear of it lies in the subspace that stands above the noise, whatever the errors of aim and gain
and its coherent reflections. So the nominal wave is projected onto that subspace, as in eigenspace beamformers.
"""

from math import erfc
from typing import Any

import numpy as np

from adaflow.kit import (
    Array,
    Scalar,
    State,
    StateGroup,
    Vector,
    abs2,
    add_scaled,
    add_scaled_conj,
    conj,
    copy,
    dot,
    fill,
    norm2,
    scale,
    vdot,
)

from .loading import factorize, solve_lower, solve_upper

NOISE_MARGIN = 2.0  # an eigenvalue this far above those of the noise is a signal's
STEEPNESS, DEGREE = 8.0, 64  # of the step that parts the two, and of its polynomial
LEAST_SHARE = 0.35  # what is left of the nominal wave's share beside an equally strong reflection
RIPPLE_WEIGHT = 5.0  # a reflection takes two or three times as much from that share as from the evenness of the sensors
CAUTION = 2.0  # the probe's loading, over the signal's power and the sine of its angle to the nominal wave
PROBE_STEPS = 4
SHORTEST_PERIOD, PERIOD_PER_SENSOR = 256, 16  # samples between searches
LEAST_KEPT = 0.95  # of the wanted amplitude that rival weights give
OUTDATED_RATIO, ENDED_RATIO = 1.5, 4.0  # of output powers
TURNED = 0.9  # of the wave's likeness to what it was, below which it searches at once


def _step_series(sizes: Any) -> Array:
    return np.polynomial.chebyshev.chebinterpolate(np.vectorize(lambda t: erfc(STEEPNESS * t) / 2), DEGREE)


class Wanted(StateGroup):
    found = State("n")  # what the sensors hear of it, conjugated, or zeros if there is none
    probe = State("n")  # weights that hear it alone
    loading = State(real=True)  # the probe's, for each sample
    wave = State("n")  # the nominal one, conjugated, at the last search
    noise = State(real=True)  # the power at a sensor
    count = State(real=True)  # of the samples in the covariance
    wait = State(real=True)  # until the next search
    series = State(DEGREE + 1, real=True, shared=True, initial=_step_series)
    others = State(("n", "n"), scratch=True)  # the covariance without the wanted signal
    work = State((4, "n"), scratch=True)


def search_period(sensors: int) -> int:
    return max(SHORTEST_PERIOD, PERIOD_PER_SENSOR * sensors)


def hear(wanted: Wanted, sample: Vector, weight: Scalar) -> None:
    if norm2(sample) > 0:
        wanted.count += weight
        wanted.wait -= 1


def leave_out(wanted: Wanted, covariance: Vector, factor: Vector, wave: Vector, least: Scalar, share: Scalar) -> None:
    """Fill `others` with the covariance of all that the probe's output does not explain. It spoils `factor`."""
    n, heard = len(wave), wanted.work[0]
    has_turned = abs2(dot(wanted.wave, wave)) < TURNED * norm2(wanted.wave) * norm2(wave)
    if wanted.count >= 2 * n and (wanted.wait <= 0 or has_turned):
        _search(wanted, covariance, factor, wave, least, share)
        wanted.wait = min(wanted.count / 2, search_period(n))
    _aim_probe(wanted, covariance, factor, least)  # afresh, or it would hear a jammer that has just begun
    energy = _energy(heard, covariance, wanted.probe)
    noise = wanted.noise * wanted.count * norm2(wanted.probe)  # that part stays
    scale(heard, np.sqrt(1 - noise / energy) / np.sqrt(energy) if energy > noise else 0 * energy)
    for i in range(n):
        copy(wanted.others[i], covariance[i])
        add_scaled_conj(wanted.others[i], -heard[i], heard)


def keeps_more(wanted: Wanted, covariance: Vector, rival: Vector, weights: Vector, share: Scalar) -> Scalar:
    """Whether `rival` keeps clearly more of the wanted signal than `weights` do."""
    found, spare = wanted.found, wanted.work[0]
    for i in range(len(spare)):
        spare[i] = conj(wanted.wave[i])
    if dot(found, spare).real <= share * norm2(spare) and not _fits_but_for_one(found, spare, share):
        return False  # it may be partly a jammer
    if _energy(spare, covariance, rival) < _energy(spare, covariance, weights):
        return False  # over few samples, a narrowband jammer is coherent with the signal and can cancel it
    return abs(vdot(found, weights)) < LEAST_KEPT * abs(vdot(found, rival))


def is_outdated(
    wanted: Wanted, covariance: Vector, lately: Wanted, recent: Vector, rival: Vector, weights: Vector
) -> Scalar:
    """Whether the weights let much through, for the sake of something loud that has ended and that `rival` ignores."""
    spare = lately.work[0]
    power = _energy(spare, recent, weights) / lately.count
    if OUTDATED_RATIO * _energy(spare, recent, rival) / lately.count > power:
        return False
    if abs(vdot(lately.found, rival)) < LEAST_KEPT * abs(vdot(lately.found, weights)):
        return False
    # A rival that only cancels the signal with a narrowband jammer is not much louder over the long time.
    return _energy(spare, covariance, rival) / wanted.count > ENDED_RATIO * power


def _energy(product: Vector, covariance: Vector, weights: Vector) -> Scalar:
    for i in range(len(weights)):
        product[i] = dot(covariance[i], weights)
    return vdot(weights, product).real


def _search(wanted: Wanted, covariance: Vector, factor: Vector, wave: Vector, least: Scalar, share: Scalar) -> None:
    n, found, spare = len(wave), wanted.found, wanted.work[0]
    for i in range(n):
        wanted.wave[i] = conj(wave[i])
    factorize(factor, covariance, least)
    wanted.noise = _unpredictable(factor) / (wanted.count - n)
    limit = NOISE_MARGIN * wanted.noise * abs2(np.sqrt(wanted.count) + np.sqrt(n))
    factorize(factor, covariance, least + limit)
    _project(found, wanted, factor, limit)
    size, overlap = norm2(found), vdot(wanted.wave, found).real
    is_faint = overlap < norm2(wave) * min(share, LEAST_SHARE)
    # A lone plane wave has no ripple, so it must be close to pass.
    is_close = overlap >= norm2(wave) * (share - RIPPLE_WEIGHT * _ripple(found, wave))
    if is_faint or not (is_close or _fits_but_for_one(found, wave, share)):
        fill(found, 0)
        return
    # That estimate of the noise is high by the share of the sensors that the signals fill. The wave's rest has none.
    rest = wanted.work[1]
    copy(rest, wanted.wave)
    add_scaled(rest, -1.0, found)
    if norm2(rest) > 0:
        wanted.noise = min(
            wanted.noise, (max(_energy(spare, covariance, rest), 0.0) / norm2(rest) + least) / wanted.count
        )
    # With no loading, the probe would take a weaker jammer for the signal. It starts from too high a power.
    sine = np.sqrt(max(1 - overlap / size * overlap / norm2(wave), 0.0))
    copy(wanted.probe, found)
    for _ in range(PROBE_STEPS):
        power = _energy(spare, covariance, wanted.probe) * (size / abs2(vdot(wanted.probe, found)))
        wanted.loading = CAUTION * sine * power / wanted.count
        _aim_probe(wanted, covariance, factor, least)


def _unpredictable(factor: Vector) -> Scalar:
    """What the other sensors cannot predict of one is noise. One may be unusually quiet, so the second least counts."""
    first = second = 0 * factor[0, 0].real
    for i in range(len(factor)):
        second = max(second, min(first, factor[i, i].real))
        first = max(first, factor[i, i].real)
    return 1 / abs2(second if len(factor) > 4 else first)


def _aim_probe(wanted: Wanted, covariance: Vector, factor: Vector, least: Scalar) -> None:
    copy(wanted.probe, wanted.found)
    if norm2(wanted.found) > 0:
        factorize(factor, covariance, least + wanted.loading * wanted.count)
        solve_lower(factor, wanted.probe)
        solve_upper(factor, wanted.probe)
        scale(wanted.probe, 1 / vdot(wanted.found, wanted.probe).real)


def _project(out: Vector, wanted: Wanted, factor: Vector, limit: Scalar) -> None:
    """The wave's part with eigenvalues above `limit`, by a Chebyshev series in 2 limit (R + limit I)^-1 - I."""
    older, last, term = wanted.work[1], wanted.work[2], wanted.work[3]
    fill(out, 0)
    fill(older, 0)
    copy(last, wanted.wave)
    for k in range(len(wanted.series)):
        add_scaled(out, wanted.series[k], last)
        copy(term, last)
        solve_lower(factor, term)
        solve_upper(factor, term)
        for i in range(len(out)):
            newest = (2 * limit * term[i] - last[i]) * min(k + 1, 2) - older[i]
            older[i] = last[i]
            last[i] = newest


def _fits_but_for_one(found: Vector, wave: Vector, share: Scalar) -> Scalar:
    """Whether the two match well without some one sensor, whose phase may have turned. Three must be left."""
    total, size, length, least = dot(found, wave), norm2(found), norm2(wave), (1 + share) / 2
    for i in range(len(wave) if len(wave) > 3 else 0):
        if abs2(total - found[i] * wave[i]) > least * (size - abs2(found[i])) * (length - abs2(wave[i])):
            return True
    return False


def _ripple(found: Vector, wave: Vector) -> Scalar:
    """0 if the sensors hear the two in the same proportions, as they do any two plane waves."""
    total = 0 * abs2(found[0])
    for i in range(len(wave)):
        total += abs(found[i] * wave[i])
    return 1 - abs2(total) / (norm2(found) * norm2(wave))

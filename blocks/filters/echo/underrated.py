"""Echo that is louder than the filter believes, as it is behind a gate, a limiter or a changing gain.

No fixed filter can take it out, but it keeps the phase of the filter's estimate, which a talker does not.
"""

import math
from typing import Any

from adaflow.kit import Scalar, State, StateGroup, Vector, abs2, divide, norm2, vdot

BAND = 32  # bins that share one correlation between the error and the estimate
MEMORY, LONG_MEMORY = 0.7, 0.98  # from frame to frame
CHANCE = 0.3  # a talker seldom gives a greater correlation
SETTLING = 128  # frames; a filter that has just begun follows a talker, and so shares that phase too
SHARE = 2.0  # of the error that counts as echo, for each unit of correlation beyond chance
LASTING = 4.0  # the same for what that has come to of late, which covers the frames in which the phase is lost


def bands(sizes: Any) -> int:
    return int(max(sizes.bins // BAND, 1))


class Agreement(StateGroup):
    """Sums over recent frames in each band: of the error's power, the estimate's, and their inner product."""

    error = State(bands, real=True)
    estimate = State(bands, real=True)
    shared = State(bands, real=True)
    long_underrated = State(bands, real=True)
    long_estimate = State(bands, real=True)
    trust = State(real=True)


class Newest(StateGroup):
    """The first three of those sums, with this frame."""

    error = State(bands, real=True, scratch=True)
    estimate = State(bands, real=True, scratch=True)
    shared = State(bands, real=True, scratch=True)


def raise_to_underrated(echo: Vector, error: Vector, estimate: Vector, agreement: Agreement, newest: Newest) -> None:
    """`echo` is the power of the echo that is thought to be left in each bin."""
    count = len(newest.shared)
    for band in range(count):
        start, stop = band * len(error) // count, (band + 1) * len(error) // count
        newest.error[band] = MEMORY * agreement.error[band] + norm2(error[start:stop])
        newest.estimate[band] = MEMORY * agreement.estimate[band] + norm2(estimate[start:stop])
        newest.shared[band] = MEMORY * agreement.shared[band] + vdot(error[start:stop], estimate[start:stop]).real
        share = agreement.trust * SHARE * beyond_chance(newest, band)
        gain = LASTING * divide(agreement.long_underrated[band], agreement.long_estimate[band])
        part, errors, estimates = echo[start:stop], error[start:stop], estimate[start:stop]
        for k in range(len(part)):
            part[k] = max(part[k], share * abs2(errors[k]) + gain * abs2(estimates[k]))


def remember_agreement(agreement: Agreement, newest: Newest, trust: Scalar) -> None:
    agreement.trust += (trust - agreement.trust) / SETTLING
    for band in range(len(newest.shared)):
        underrated = agreement.trust * beyond_chance(newest, band) * newest.error[band]
        agreement.long_underrated[band] = LONG_MEMORY * agreement.long_underrated[band] + underrated
        agreement.long_estimate[band] = LONG_MEMORY * agreement.long_estimate[band] + newest.estimate[band]
        agreement.error[band], agreement.estimate[band] = newest.error[band], newest.estimate[band]
        agreement.shared[band] = newest.shared[band]


def beyond_chance(newest: Newest, band: int) -> float:
    size = math.sqrt(newest.error[band]) * math.sqrt(newest.estimate[band])
    return float(max(divide(newest.shared[band], size) - CHANCE, 0.0))

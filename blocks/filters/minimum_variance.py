from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from adaflow.kit import (
    Array,
    Block,
    In,
    Scalar,
    State,
    Vector,
    WiringError,
    add_scaled,
    add_scaled_conj,
    conj,
    copy,
    dot,
    emit,
    epsilon,
    fill,
    norm2,
    parameter,
    scale,
    switch,
    tiny,
    update,
    vdot,
)

from ..adaptors.least_squares.base import weigh
from .faulty_sensors import Sensors, screen, watch
from .loading import (
    MOST_STEPS,
    PRIOR_KEPT,
    LoadedCovariance,
    factorize,
    fits,
    least_loading,
    next_loading,
    solve_lower,
    solve_upper,
)
from .wanted_signal import Wanted, hear, is_outdated, keeps_more, leave_out, search_period

OVERSHOOT = 1.05  # of the radius. Weights that a turn of the beam takes beyond it get a new loading at once.


def follows_input(sizes: Any) -> bool:
    """Under complex x, a run may go on from complex waves to real ones, as at broadside."""
    return bool(sizes.complex)


class MinimumVariance(Block):
    """y = w^T x, where w gives the least power with a gain of 1 for the first of `waves`, and of 0 for the others.

    It remembers only R, the covariance of x, and forms w at each sample. So `waves` may change at any time, and what
    it has learned still holds. It adds to R's diagonal just enough to keep w within `radius` of the fixed beam, which
    is the shortest w with those gains. Where two waves coincide, the run stops. It costs n^2 products for each wave,
    and about 1.5 n^2 more, or twice that with `likeness`.

    waves: a row for each, with what the sensors hear of it.
    radius: > 0. By default there is no bound.
    forgetting: above 0, up to 1.
    likeness: if given, the wanted signal is left out of R, with its coherent reflections, so it is not cancelled. A
        lone wave passes for that signal if its squared correlation with the first of `waves` reaches this.
        Sensors that are dead, stuck or copies of each other then get no weight. If that signal comes to be heard
        differently, as when a sensor's gain changes, R starts again from the last few hundred samples.
        So it does if a jammer passes because of something loud that has ended.
    factor: Cholesky's factor of the loaded R, with its diagonal inverted. It is learned, and 0 gives the fixed beam.
    feedback: optionally, that of a criterion whose error is y. Each sample then counts |feedback / y| times.

    >>> board = Breadboard(x=DataSource([[1, 3]] * 20), beam=MinimumVariance([[1, 1]])).connect("x", "beam")
    >>> board.run(record="beam.weights")["beam.weights"][[0, -1]].round(2)
    array([[ 0.5,  0.5],
           [ 1.5, -0.5]])
    """

    lanes = False
    waves: Any = parameter(shape=("constraints", "n"))
    radius: Any = parameter(default=None, above=0, log=True)
    forgetting: Any = parameter(default=0.9999, above=0, at_most=1)
    likeness: Any = parameter(default=None, above=0, at_most=1, kw_only=True)
    factor: Any = parameter(default=0.0, shape=("n", "n"), learned=True, kw_only=True)
    enabled: Any = switch(default=True, kw_only=True)
    input = In("n")
    feedback = In(optional=True)
    faulty = State(real=True)  # the share of the sensors
    _sums = LoadedCovariance()
    _wanted = Wanted()
    _recent = LoadedCovariance()  # these two are for the last few hundred samples alone
    _recent_wanted = Wanted()
    _sensors = Sensors()
    _weight = State(real=True, initial=1)  # of the last sample
    _whitened = State(("constraints", "n"), scratch=True)
    _free = State("n", scratch=True)

    def check_sizes(self, sizes: Any) -> None:
        if sizes.constraints >= sizes.n:
            raise WiringError(f"its waves leave nothing to adapt. Give it at most {sizes.n - 1}.")

    def problems(self, final: Callable[[str], Any]) -> Iterable[tuple[str, str]]:
        try:
            faulty = float(final("faulty"))
        except WiringError:  # nothing read its outputs, so it never ran
            return
        if faulty >= 0.5:
            yield (
                "faulty sensors",
                f"found {faulty:.0%} of the sensors dead, stuck or copies of each other, "
                "so the signal may be weakened and jammers may pass. Check the columns of x.",
            )

    def final_weights(self, value_of: Callable[[str], Any]) -> Array:
        """The weights after the last update, given each parameter's value by name."""
        factor, waves = np.asarray(value_of("factor")), np.atleast_2d(value_of("waves"))
        waves = waves.astype(np.result_type(factor, waves, float))
        basis, (fixed, free) = np.empty_like(waves), np.empty_like(waves, shape=(2, waves.shape[1]))
        span(basis, waves)
        fixed_beam(fixed, basis, waves)
        adaptive_part(free, factor, basis, np.empty_like(waves), fixed)
        return np.asarray(fixed + free)

    @emit(shape=("constraints", "n"), complex=follows_input)
    def _basis(waves: Vector, out: Vector) -> None:
        span(out, waves)

    @emit(shape="n", complex=follows_input)
    def _fixed(_basis: Vector, waves: Vector, out: Vector) -> None:
        fixed_beam(out, _basis, waves)

    @emit(shape="n")
    def weights(factor: Vector, _basis: Vector, _fixed: Vector, _whitened: Vector, out: Vector) -> None:
        adaptive_part(out, factor, _basis, _whitened, _fixed)
        add_scaled(out, 1.0, _fixed)

    @emit
    def output(input: Vector, weights: Vector) -> Scalar:
        return dot(weights, input)

    @update(learns=True)
    def _learn(
        input: Vector,
        feedback: Scalar,
        output: Scalar,
        weights: Vector,
        radius: Scalar,
        forgetting: Scalar,
        likeness: Scalar,
        waves: Vector,
        factor: Vector,
        _basis: Vector,
        _fixed: Vector,
        _sums: LoadedCovariance,
        _wanted: Wanted,
        _recent: LoadedCovariance,
        _recent_wanted: Wanted,
        _sensors: Sensors,
        faulty: Vector,
        _weight: Vector,
        _whitened: Vector,
        _free: Vector,
    ) -> None:
        if feedback is not None:
            _weight[0] = weigh(feedback, output, _weight[0])
        for i in range(len(input)):
            add_scaled(_sums.covariance[i], _weight[0] * conj(input[i]), input)
        if likeness is not None:
            hear(_wanted, input, _weight[0])
            hear(_recent_wanted, input, _weight[0])
            watch(_sensors, input, waves[0])
            for i in range(len(input)):
                add_scaled(_recent.covariance[i], _weight[0] * conj(input[i]), input)
        _sums.clock += 1
        if radius is not None and norm2(weights) - norm2(_fixed) > (OVERSHOOT * radius) ** 2:
            _sums.period = 0
        if _sums.clock >= _sums.period:
            least = least_loading(_sums.covariance, _sums.prior)
            if least > tiny(least):  # the factor stays as it is in silence
                _sums.prior *= PRIOR_KEPT
                if likeness is None:
                    load(_sums, _sums.covariance, least, radius, factor, _basis, _whitened, _fixed, _free)
                else:
                    if _recent_wanted.count >= search_period(len(input)):
                        screen(_sensors, _recent.covariance, waves[0])
                        floor = least_loading(_recent.covariance, _sums.prior)
                        leave_out(_recent_wanted, _sensors.covariance, factor, _sensors.wave, floor, likeness)
                        load(_recent, _recent_wanted.others, floor, radius, factor, _basis, _whitened, _fixed, _free)
                        adaptive_part(_free, factor, _basis, _whitened, _fixed)
                        add_scaled(_free, 1.0, _fixed)
                        if start_again(_sums, _wanted, _recent, _recent_wanted, weights, _free, likeness):
                            least = floor
                    share = screen(_sensors, _sums.covariance, waves[0]) / len(input)
                    if abs(share - faulty[0]) * len(input) > 0.5:
                        faulty[0], _wanted.wait = share, 0
                    leave_out(_wanted, _sensors.covariance, factor, _sensors.wave, least, likeness)
                    load(_sums, _wanted.others, least, radius, factor, _basis, _whitened, _fixed, _free)
            _wanted.count *= forgetting**_sums.clock
            for i in range(len(input)):
                scale(_sums.covariance[i], forgetting**_sums.clock)
            _sums.period = min(2 * _sums.clock, len(input))
            _sums.clock = 0


def start_again(
    sums: LoadedCovariance,
    wanted: Wanted,
    recent: LoadedCovariance,
    lately: Wanted,
    weights: Vector,
    rival: Vector,
    share: Scalar,
) -> Scalar:
    """Empty the recent sums. They first replace the long ones if their weights, `rival`, are clearly better."""
    is_stale = lately.count < wanted.count and (
        keeps_more(lately, recent.covariance, rival, weights, share)
        or is_outdated(wanted, sums.covariance, lately, recent.covariance, rival, weights)
    )
    if is_stale:
        wanted.count, wanted.wait, sums.loading = lately.count, 0, recent.loading
        for i in range(len(weights)):
            copy(sums.covariance[i], recent.covariance[i])
    for i in range(len(weights)):
        fill(recent.covariance[i], 0)
    lately.count = lately.wait = 0
    return is_stale


def load(
    sums: LoadedCovariance,
    covariance: Vector,
    least: Scalar,
    radius: Scalar,
    factor: Vector,
    basis: Vector,
    whitened: Vector,
    fixed: Vector,
    free: Vector,
) -> None:
    """Factorize R with the least loading that fits."""
    for _ in range(MOST_STEPS):
        factorize(factor, covariance, least + sums.loading)
        if radius is None:
            return
        adaptive_part(free, factor, basis, whitened, fixed)
        size = np.sqrt(norm2(free))
        if fits(size, radius, sums.loading):
            return
        solve_lower(factor, free)
        take_out(free, whitened, 0)
        sums.loading = next_loading(sums.loading, size, norm2(free), radius)


def take_out(values: Vector, rows: Vector, first: int) -> None:
    """Leave what is orthogonal to the orthonormal rows from `first` on."""
    for k in range(first, len(rows)):
        add_scaled(values, -vdot(rows[k], values), rows[k])


def span(basis: Vector, waves: Vector) -> None:
    """Orthonormal rows that span the weights which hear the waves. A wave that adds nothing new gets a row of zeros."""
    for k in range(len(waves) - 1, -1, -1):
        fill(basis[k], 0)
        add_scaled_conj(basis[k], 1.0, waves[k])
        take_out(basis[k], basis, k + 1)
        power = norm2(basis[k])
        scale(basis[k], 1 / np.sqrt(power) if power > epsilon(power) * norm2(waves[k]) else 0 * power)


def fixed_beam(out: Vector, basis: Vector, waves: Vector) -> None:
    """It is not finite if the wanted wave is among the nulls, which stops the run."""
    copy(out, basis[0])
    scale(out, 1 / dot(basis[0], waves[0]).real)


def adaptive_part(out: Vector, factor: Vector, basis: Vector, whitened: Vector, fixed: Vector) -> None:
    """What the best weights add to the fixed beam. Whitened by the factor, they are the shortest with those gains."""
    if factor[0, 0] == 0:
        fill(out, 0)
        return
    for k in range(len(basis) - 1, -1, -1):
        copy(whitened[k], basis[k])
        solve_lower(factor, whitened[k])
        take_out(whitened[k], whitened, k + 1)
        power = norm2(whitened[k])
        scale(whitened[k], 1 / np.sqrt(power) if power > 0 else power)
    copy(out, whitened[0])
    solve_upper(factor, out)
    scale(out, norm2(fixed) / vdot(fixed, out).real)
    take_out(out, basis, 0)  # so the gains are the fixed beam's, however ill-conditioned R is

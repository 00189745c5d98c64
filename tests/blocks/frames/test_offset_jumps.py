"""The long filters recover from a jump of an offset, and leave alone a step that passes through the path."""

import numpy as np
import pytest
from scipy.signal import lfilter

from adaflow import blocks as b

TAPS, SAMPLES, NOISE = 8, 20_000, 0.03
STRUCTURES = [
    b.FrequencyDomainFilter(TAPS),
    b.FrequencyDomainFilter(TAPS, gain="kalman"),
    b.SubbandFilter(TAPS),
    *(b.FastFilter(kind(TAPS)) for kind in (b.LeastSquaresLattice, b.GradientLattice, b.FastTransversalRLS)),
]
pytestmark = [pytest.mark.slow, pytest.mark.parametrize("system", STRUCTURES, ids=repr)]


def scenes(count=4):
    """An input of unit power, a path that keeps that power, the noise in d, and the samples since an event."""
    for seed in range(100, 100 + count):
        rng = np.random.default_rng(seed)
        x = lfilter([1], [1, -rng.uniform(-0.5, 0.8)], rng.standard_normal(SAMPLES))
        x, path = x / x.std(), rng.standard_normal(TAPS)
        since = np.arange(SAMPLES) - rng.integers(3000, 6000)
        yield x, path / lfilter(path, 1, x).std(), NOISE * rng.standard_normal(SAMPLES), since


def worst_rms(error):
    return np.sqrt(np.mean(error[: len(error) // 200 * 200].reshape(-1, 200) ** 2, axis=1)).max()


@pytest.mark.parametrize(("on_x", "on_d"), [(1, 0), (0, 1), (1, -0.7)])
def test_a_jump_is_soon_forgotten(system, on_x, on_d):
    for x, path, noise, since in scenes():
        for step in np.multiply.outer([10, -40, 1e4], since >= 0):
            if on_x and on_d and abs(path.sum() - on_d) < 1:
                continue  # the path would nearly explain it
            error = system.run(x + on_x * step, lfilter(path, 1, x) + noise + on_d * step).error
            assert worst_rms(error[since > 1500]) < 3 * NOISE, step[-1]


def test_a_decaying_pop_does_not_stop_the_learning(system):
    for x, path, noise, since in scenes():
        pop = 3000 * (since >= 0) * np.exp(-abs(since) / 500)
        assert worst_rms(system.run(x + pop, lfilter(path, 1, x) + noise).error[since > 9000]) < 3 * NOISE


def test_a_step_through_the_path_causes_no_later_burst(system):
    for x, path, noise, since in scenes():
        x = x + 40 * (since >= 0)
        out = system.run(x, lfilter(path, 1, x) + noise, record="jumps")
        assert not out["jumps"].any() and worst_rms(out.error[since > 200]) < 3 * NOISE


def test_a_signals_own_edges_are_no_jumps(system):
    for x, path, noise, since in scenes(2):
        held = np.repeat(np.sign(x), 100)[:SAMPLES]
        for signal in held, (since >= 0) * held + 0.01 * x, (since >= 0) + 0.001 * x, np.where(since >= 0, 100, 1) * x:
            assert not system.run(signal, lfilter(path, 1, signal) + noise, record="jumps")["jumps"].any()

"""The long filters recover from a jump of an offset, and leave alone a step that passes through the path."""

import numpy as np
import pytest
from scipy.signal import chirp, lfilter, square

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


@pytest.mark.parametrize(("on_x", "on_d", "samples"), [(1, 0, 1500), (1, -0.7, 1500), (0, 1, 8000)])
def test_a_jump_is_soon_forgotten(system, on_x, on_d, samples):
    """One in d alone may be an edge of the wanted signal, so it has to last before it is taken away."""
    for x, path, noise, since in scenes():
        for step in np.multiply.outer([10, -40, 1e4], since >= 0):
            if on_x and on_d and abs(path.sum() - on_d) < 1:
                continue  # the path would nearly explain it
            error = system.run(x + on_x * step, lfilter(path, 1, x) + noise + on_d * step).error
            assert worst_rms(error[since > samples]) < 3 * NOISE, step[-1]


def test_a_decaying_pop_does_not_stop_the_learning(system):
    for x, path, noise, since in scenes():
        pop = 3000 * (since >= 0) * np.exp(-abs(since) / 500)
        assert worst_rms(system.run(x + pop, lfilter(path, 1, x) + noise).error[since > 7500]) < 3 * NOISE


def test_a_step_through_the_path_causes_no_later_burst(system):
    for x, path, noise, since in scenes():
        x = x + 40 * (since >= 0)
        out = system.run(x, lfilter(path, 1, x) + noise, record="jumps")
        assert not out["jumps"].any() and worst_rms(out.error[since > 200]) < 3 * NOISE


@pytest.mark.filterwarnings("ignore:.* does harm")  # the wave is 20 dB above all that the filter could remove
def test_the_edges_of_a_wanted_square_wave_are_kept(system):
    for (x, path, noise, since), period in zip(scenes(), (500, 1000, 1500, 2000), strict=True):
        d = lfilter(path, 1, x) + noise + 10 * (since >= 0) * square(2 * np.pi * since / period)
        textbook = system.board.disconnect("x_centered", "filter.input").connect("input", "filter.input")
        textbook = textbook.disconnect("d_centered", "filter.desired").connect("desired", "filter.desired")
        expected = textbook.run(inputs={"input": x, "desired": d}, record=["error"])["error"][system.latency :]
        np.testing.assert_allclose(system.run(x, d).error[: len(expected)], expected, atol=1e-9)


def test_a_slow_chirp_is_no_jump(system):
    for (_, path, noise, _), lowest in zip(scenes(), (3e-5, 1e-4, 3e-4, 1e-3), strict=True):
        x = chirp(np.arange(SAMPLES), lowest, SAMPLES, 0.4, "logarithmic")
        assert not system.run(x, lfilter(path, 1, x) + noise, record="jumps")["jumps"].any()


def test_a_signals_own_edges_are_no_jumps(system):
    for x, path, noise, since in scenes(2):
        held = np.repeat(np.sign(x), 100)[:SAMPLES]
        for signal in held, (since >= 0) * held + 0.01 * x, (since >= 0) + 0.001 * x, np.where(since >= 0, 100, 1) * x:
            assert not system.run(signal, lfilter(path, 1, signal) + noise, record="jumps")["jumps"].any()

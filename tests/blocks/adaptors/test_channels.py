"""With default settings, the units of an input channel do not decide whether it is learned."""

import numpy as np
import pytest
from scipy.signal import lfilter

from adaflow import Simulation, sweep
from adaflow import blocks as b
from adaflow.blocks.adaptors.balanced import BalancedAdaptor
from adaflow.catalog import block_types
from adaflow.export import to_c
from tests.export.compiler import Library, needs_gcc
from tests.recordings import Scene, speech_under_speech

RULES = {name: kind for name, kind in block_types().items() if issubclass(kind, BalancedAdaptor)}
each_rule = pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
TAPS, NOISE = 4, 0.03


def mixture(seed, samples, channels=2, complex_=False):
    """Inputs of unit power, their paths, and the noise in d."""
    rng = np.random.default_rng(seed)

    def draw(*shape):
        return rng.standard_normal(shape) + (1j * rng.standard_normal(shape) if complex_ else 0)

    paths = draw(channels, TAPS)
    return draw(samples, channels), paths / np.linalg.norm(paths, axis=1, keepdims=True), NOISE * draw(samples)


def heard(x, paths):
    return sum(lfilter(path, 1, channel) for path, channel in zip(paths, x.T, strict=True))


def board_of(x, d, rule=b.NLMSAdaptor, bias=False):
    board = b.AdaptiveFilter(TAPS, rule()).board.replace("synapse", b.LinearSynapse(bias=bias))
    return board.replace("input", b.DataSource(x)).replace("desired", b.DataSource(d))


def test_a_quiet_channel_is_learned():
    x, paths, noise = mixture(0, 2500)
    units = np.array([1, 1e-3])
    weights = b.AdaptiveFilter(TAPS).run(x * units, heard(x, paths) + noise, engine="python").weights
    np.testing.assert_allclose(weights.reshape(2, -1) * units[:, None], paths, atol=3 * NOISE)


@pytest.mark.slow
@each_rule
def test_every_rule_learns_channels_in_any_units(rule):
    for seed, units in enumerate([[1, 1, 1], [1, 0.1, 0.01], [1e-4, 1, 1e4], [1e-8, 1e-8, 1]]):
        x, paths, noise = mixture(seed, 20_000, 3)
        error = b.AdaptiveFilter(TAPS, rule()).run(x * units, heard(x, paths) + noise).error
        assert error[-4000:].std() < 2 * NOISE, units


@pytest.mark.slow
@each_rule
def test_an_idle_channel_is_not_fitted_to_the_noise(rule):
    """Huge weights on its hiss would burst when it wakes, and again when it falls back."""
    for seed in range(10):
        x, paths, noise = mixture(seed, 30_000)
        x[:10_000, 1] *= 1e-5
        x[15_000:25_000, 1] *= 1e-5
        d = heard(x, paths) + noise
        error = b.AdaptiveFilter(TAPS, rule()).run(x, d).error
        assert abs(error[10_000:10_500]).max() < 1.5 * abs(d).max()
        if rule is not b.NormalizedSignDataAdaptor:  # by its definition, hiss moves a weight as a signal does
            assert error[25_000:25_200].std() < 4 * NOISE


@pytest.mark.slow
def test_talkers_who_take_turns_lose_nothing(data):
    """A talker's faint lead-in does reach d, but too weakly to be worth a boost."""

    class Unbalanced(b.NLMSAdaptor):
        _balance = None

    for seed in range(20):
        scene = Scene(np.random.default_rng(seed), 32, 60_000, data)
        x = np.column_stack([speech_under_speech(scene)[role] for role in (0, 2)])
        x = x * ((scene.time // 12_000 % 2)[:, None] == [0, 1]) + 1e-3 * scene.random.standard_normal(x.shape)
        noise = scene.noise(NOISE)
        d = scene.plant(x[:, 0]) + scene.plant(x[:, 1]) + noise
        errors = [b.AdaptiveFilter(32, rule()).run(x, d).error - noise for rule in (b.NLMSAdaptor, Unbalanced)]
        assert errors[0].std() < 1.2 * errors[1].std(), seed


@pytest.mark.slow
def test_a_boosted_channel_may_grow_loud():
    for seed in range(10):
        x, paths, noise = mixture(seed, 20_000)
        x[10_000:, 1] *= 1e3
        d = heard(x, paths) + noise
        error = b.AdaptiveFilter(TAPS).run(x * [1, 1e-3], d).error
        assert abs(error[10_000:]).max() < 3 * abs(d).max()
        assert error[-4000:].std() < 2 * NOISE


@pytest.mark.slow
@pytest.mark.parametrize("level", [1e-3, 1e4])
def test_a_bias_is_a_channel_too(level):
    x, paths, noise = mixture(0, 20_000, 1)
    result = board_of(level * x, heard(x, paths) + 2 + noise, bias=True).run(record="criterion.error")
    assert result["criterion.error"][-4000:].std() < 2 * NOISE
    assert result.final["synapse.bias"] == pytest.approx(2, abs=3 * NOISE)


@pytest.mark.slow
@pytest.mark.parametrize(("complex_", "dtype"), [(True, "float64"), (False, "float32")])
def test_complex_signals_and_single_precision(complex_, dtype):
    x, paths, noise = mixture(1, 10_000, complex_=complex_)
    error = b.AdaptiveFilter(TAPS).run(x * [1, 1e-5], heard(x, paths) + noise, dtype=dtype).error
    assert error[-2000:].std() < 2 * noise.std()


@pytest.mark.slow
def test_a_given_regularization_keeps_the_textbook_recursion():
    x, paths, noise = mixture(2, 3000)
    d, x = heard(x, paths) + noise, x * [1, 1e-3]
    weights, line = np.zeros((2, TAPS)), np.zeros((2, TAPS))
    for sample, desired in zip(x, d, strict=True):
        line = np.column_stack([sample, line[:, :-1]])
        weights += 0.5 * (desired - np.sum(weights * line)) * line / (0.01 + np.sum(line**2))
    found = b.AdaptiveFilter(TAPS, b.NLMSAdaptor(0.5, 0.01)).run(x, d).weights
    np.testing.assert_allclose(found, weights.ravel(), rtol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("rule", [b.NLMSAdaptor, b.AffineProjectionAdaptor])
def test_every_way_of_running_gives_the_same(rule, tmp_path):
    x, paths, noise = mixture(3, 2500)
    board = board_of(x * [1, 1e-3], heard(x, paths) + noise, lambda: rule(step_size=0.5))
    expected = board.run(record="criterion.error", engine="python")["criterion.error"]
    assert expected[-300:].std() < 2 * NOISE

    simulation = Simulation(board, record="criterion.error")
    first = simulation.run(samples=2000)["criterion.error"]
    simulation.save(tmp_path / "state.json")
    rest = Simulation.load(tmp_path / "state.json").run(samples=500)["criterion.error"]
    np.testing.assert_allclose(np.r_[first, rest], expected, atol=1e-9)
    lanes = sweep(board, {"adaptor.step_size": [0.2, 0.5]}, record="criterion.error")
    np.testing.assert_allclose(lanes["criterion.error"][1].ravel(), expected, atol=1e-9)


@pytest.mark.slow
@needs_gcc
def test_exported_c_gives_the_same(tmp_path):
    x, paths, noise = mixture(3, 2500)
    d, x = heard(x, paths) + noise, x * [1, 1e-3]
    board = board_of(x, d)
    found = Library(to_c(board, dtype="float64", outputs=["criterion.error"]), tmp_path)(d, x)
    expected = board.run(record="criterion.error")["criterion.error"]
    np.testing.assert_allclose(found["criterion_error"], expected, atol=1e-9)

import numpy as np
import pytest
from scipy.signal import freqz, lfilter

from adaflow.blocks import EquationErrorIIR, NLMSAdaptor, OutputErrorIIR, RLSAdaptor, SystemIdentifier

RNG = np.random.default_rng(0)
X, NOISE = RNG.standard_normal((2, 20_000))
B, A = [1, 0.5], [1, -1.2, 0.7]


def test_it_identifies_a_complex_plant_with_several_inputs_and_outputs():
    plant = RNG.standard_normal((3, 2, 4)) + 1j * RNG.standard_normal((3, 2, 4))
    x = X[:400].reshape(-1, 2)
    d = np.column_stack([sum(map(lfilter, paths, [1, 1], x.T)) for paths in plant])
    model = SystemIdentifier(4, RLSAdaptor(1, 1e-9), channels=3).run(x, d, engine="python")
    np.testing.assert_allclose(model.impulse_response, plant, atol=1e-6)
    expected = freqz(plant[2, 1], worN=[0.1, 0.3], fs=1)[1]
    np.testing.assert_allclose(model.frequency_response([0.1, 0.3])[2, 1], expected, atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("level", [1e-8, 1, 1e8])
def test_the_default_identifier_ends_at_least_squares(level):
    x = lfilter([1], [1, -0.9], X[:2000])
    d = lfilter([1, 2, 3], 1, x) + NOISE[:2000]
    expected = np.linalg.lstsq(np.column_stack([lfilter(row, 1, x) for row in np.eye(3)]), d)[0]
    np.testing.assert_allclose(SystemIdentifier(3).run(level * x, level * d).weights, expected, atol=5e-3)


def test_equation_error_gives_the_hair_dryer_figure(data):
    u, y = (column - column.mean() for column in np.loadtxt(data / "daisy/dryer.dat").T)
    model = EquationErrorIIR(1, 2, RLSAdaptor(1, 1e-3), delay=3).run(u, y, engine="python")
    np.testing.assert_allclose(model.a, [1, -1.28839652, 0.40637655], atol=1e-7)
    np.testing.assert_allclose(model.b, [0, 0, 0, 0.06555435, 0.0438447], atol=1e-7)


@pytest.mark.slow
def test_noise_biases_equation_error_and_not_output_error():
    d = lfilter(B, A, X) + NOISE
    assert np.abs(EquationErrorIIR(1, 2).run(X, d).a - A).max() > 0.2
    model = OutputErrorIIR(1, 2).run(X, d)
    np.testing.assert_allclose(model.a, A, atol=0.015)
    np.testing.assert_allclose(model.b, B, atol=0.06)


def test_output_error_learns_a_complex_plant_with_dead_time():
    b, a = [0, 0, 1j], [1, -0.5 - 0.6j]
    model = OutputErrorIIR(0, 1, NLMSAdaptor(0.2), delay=2).run(X[:800], lfilter(b, a, X[:800]), engine="python")
    np.testing.assert_allclose([*model.b, *model.a], [*b, *a], atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("adaptor", [RLSAdaptor(0.99), NLMSAdaptor(0.5)])
def test_the_poles_stay_in_though_the_plant_is_unstable(adaptor):
    d = lfilter([1], np.poly([1.002j, -1.002j]).real, X[:2000])
    out = OutputErrorIIR(0, 2, adaptor, radius=0.95).run(X[:2000], d, record="synapse.weights")
    largest = [np.abs(np.roots([1, *-row[1:]])).max() for row in out.result["synapse.weights"]]
    assert 0.94 < max(largest) < 0.95


def test_a_streamed_model_starts_an_input_with_an_offset_at_its_level():
    x = np.random.default_rng(0).standard_normal(200)
    d = np.convolve(x, [1, 2, 3])[:200] + 5
    model = SystemIdentifier(3).stream(engine="python")(x + 100, d)
    np.testing.assert_allclose(model.predict(x + 100)[:2], d[:2], atol=1)


@pytest.mark.parametrize("a", [[1, -0.97], [1, -1.72, 0.96]], ids=str)
def test_the_adaptive_pass_keeps_what_it_has_learned_as_its_poles_rise(a):
    system, left = OutputErrorIIR(1, len(a) - 1, refine=False), []
    for seed in range(10):
        x, noise = np.random.default_rng(seed).standard_normal((2, 10_000))
        d = lfilter([0, 1], a, x)
        noise *= 0.1 * d.std()
        left.append(np.var((system.run(x, d + noise).error - noise)[5000:]) / d.var())
    assert np.median(left) < 0.01

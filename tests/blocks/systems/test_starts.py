"""A stream cannot look ahead to see whether its record is an experiment from rest, or starts in motion."""

import numpy as np
import pytest
from scipy.signal import lfilter

from adaflow import AdaflowWarning
from adaflow.blocks import EquationErrorIIR, SystemIdentifier

TAPS, PAST = 8, 50
TIME = np.arange(-PAST, 400)
FROM_REST = {
    "impulse": lambda noise: TIME == 0,
    "last impulse": lambda noise: -1.0 * (TIME == TAPS - 1),
    "doublet": lambda noise: 1.0 * (TIME == 0) - (TIME == 1),
    "pulse": lambda noise: (TIME >= 0) & (TIME < 5),
    "burst": lambda noise: noise * ((TIME >= 0) & (TIME < TAPS)),
    "blow over a sensor's noise": lambda noise: np.sin(np.pi * np.clip(TIME / 4, 0, 1)) + 1e-4 * noise,
    "late step": lambda noise: TIME >= 2,
    "impulse train": lambda noise: (TIME >= 0) & (TIME % 70 == 0),
}
IN_MOTION = {
    "noise on an offset": lambda noise: noise + 1e3,
    "pause after the cut": lambda noise: noise * ((TIME < 3) | (TIME > 200)),
    "pause from the cut": lambda noise: noise * ((TIME < 0) | (TIME > 200)),
    "step from a level": lambda noise: 7.0 + (TIME > 100),
    "slow square wave": lambda noise: np.sign(np.sin(0.1 * TIME + 0.25)),
}


def record(kind, seed, level=1.0):
    random = np.random.default_rng(seed)
    plant, x = random.standard_normal(TAPS), level * (FROM_REST | IN_MOTION)[kind](random.standard_normal(len(TIME)))
    d = lfilter(plant, 1, x) + level * (4 + 1e-3 * random.standard_normal(len(x)))
    return plant, x[PAST:], d[PAST:]


@pytest.mark.parametrize("kind", FROM_REST | IN_MOTION)
def test_a_stream_finds_the_plant_however_the_record_starts(kind):
    for seed, level in enumerate([1e-6, 1, 1e6] * 3):
        plant, x, d = record(kind, seed, level)
        stream, cuts = SystemIdentifier(TAPS).stream(), [1, TAPS, 90]
        *_, last = map(stream, np.split(x, cuts), np.split(d, cuts))
        whole = SystemIdentifier(TAPS).run(x, d)
        np.testing.assert_allclose(last.weights, plant, atol=0.01)
        np.testing.assert_array_equal(last.weights, whole.weights)
        assert not last.problems


def test_a_later_epoch_does_not_learn_from_the_zeros_before_the_record():
    plant, x, d = record("noise on an offset", 0)
    np.testing.assert_allclose(SystemIdentifier(TAPS).run(x, d, epochs=3).weights, plant, atol=1e-3)


def test_a_step_at_the_first_sample_is_no_offset():
    x, plant = np.full(40, 2.0), [0.5, -1, 0.25, 2, 0, 0, 0, 0]
    model = SystemIdentifier(TAPS).stream()(x, d := lfilter(plant, 1, x))
    np.testing.assert_allclose(model.weights, plant, atol=1e-3)
    np.testing.assert_allclose(model.predict(x), d, atol=1e-3)


@pytest.mark.parametrize(("x", "x_level", "d_level"), [(TIME >= 1, 5, 0), (TIME >= 0, 0, 30)])
def test_resting_levels_that_cannot_be_known_are_reported(x, x_level, d_level):
    plant, x = [0.5, -1, 0.25, 2, 0, 0, 0, 0], 1.0 * x[PAST:]
    with pytest.warns(AdaflowWarning, match="subtract their resting levels"):
        SystemIdentifier(TAPS).run(x + x_level, lfilter(plant, 1, x) + d_level)
    np.testing.assert_allclose(SystemIdentifier(TAPS).run(x, lfilter(plant, 1, x)).weights, plant, atol=1e-3)


@pytest.mark.filterwarnings("ignore:x changes its level")
@pytest.mark.parametrize("x", [TIME == 0, TIME == 3, TIME >= 2], ids=["impulse", "later impulse", "step"])
def test_an_experiment_may_start_from_a_level(x):
    plant, x = [0.5, -1, 0.25, 2, 0, 0, 0, 0], 1.0 * x[PAST:]
    model = SystemIdentifier(TAPS).run(x + 5, d := lfilter(plant, 1, x) + 3)
    np.testing.assert_allclose(model.weights, plant, atol=1e-3)
    np.testing.assert_allclose(model.predict(x + 5), d, atol=1e-3)


@pytest.mark.parametrize("x", [TIME == 0, TIME >= 0, TIME == -5], ids=["impulse", "step", "free decay"])
def test_equation_error_decides_in_the_same_way(x):
    b, a = [1, 0.5], [1, -1.6, 0.9]
    model = EquationErrorIIR(1, 2).stream(engine="python")(1.0 * x[PAST:150], lfilter(b, a, x)[PAST:150])
    np.testing.assert_allclose(model.a, a, atol=1e-3)
    np.testing.assert_allclose(model.b, np.multiply(b, x[PAST]), atol=1e-3)


def test_inputs_that_are_struck_in_turn_are_all_learned():
    plant, x = np.random.default_rng(0).standard_normal((2, TAPS)), np.zeros((60, 2))
    x[0, 0] = x[30, 1] = 1
    d = sum(map(lfilter, plant, [1, 1], x.T))
    np.testing.assert_allclose(SystemIdentifier(TAPS).stream(engine="python")(x, d).impulse_response, plant, atol=1e-3)


@pytest.mark.parametrize("at", [0, 4, 7, 8, 9, 10, 12, 20, 30, 50])
def test_an_early_click_in_the_desired_signal_leaves_no_trace(at):
    for seed in range(10):
        plant, x, d = record("noise on an offset", seed)
        d[at] += 1000
        np.testing.assert_allclose(SystemIdentifier(TAPS).run(x, d).weights, plant, atol=0.01, err_msg=str(seed))


@pytest.mark.parametrize("at", [0, 1, 4, 7, 8, 9, 12, 20, 45, 46, 47])
def test_the_adaptive_pass_recovers_from_an_early_click_in_the_input(at):
    for seed in range(10):
        plant, x, d = record("noise on an offset", seed)
        x[at] += 30 * 3**seed
        model = SystemIdentifier(TAPS, refine=False).run(x, d)
        np.testing.assert_allclose(model.weights, plant, atol=0.01, err_msg=str(seed))
        assert model.error[150:].std() < 0.01

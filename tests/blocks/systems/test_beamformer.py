import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

from adaflow import Breadboard, DataError, DivergenceError, ParameterError
from adaflow.blocks import (
    AdaptiveFilter,
    Beamformer,
    DataSource,
    FrostAdaptor,
    HuberCriterion,
    LMSAdaptor,
    MinimumVariance,
)

RNG = np.random.default_rng(0)


def steering(degrees):
    return np.exp(1j * np.pi * np.sin(np.radians(degrees)) * np.arange(6))


def normal(*shape):
    return (RNG.standard_normal(shape) + 1j * RNG.standard_normal(shape)) / np.sqrt(2)


MIXING = np.array([steering(10), 10 * steering(-30), 10 * steering(45)])
X = normal(20_000, 3) @ MIXING + 0.5 * normal(20_000, 6)


@pytest.mark.slow
@pytest.mark.parametrize("level", [1e-6, 1e6])
def test_it_ends_at_the_minimum_variance_weights(level):
    towards = np.linalg.solve(MIXING.conj().T @ MIXING + 0.25 * np.eye(6), steering(10).conj())
    beam = Beamformer(6, 10).run(level * X)
    np.testing.assert_allclose(beam.weights, towards / (steering(10) @ towards), atol=0.04)
    assert beam.pattern(10) == pytest.approx(1) and np.abs(beam.pattern([-30, 45])).max() < 0.003
    assert beam.plot_pattern().lines[0].get_ydata()[1000] == pytest.approx(0, abs=1e-9)


def test_under_lms_it_is_frosts_beamformer():
    constraints = np.array([steering(10), steering(70)])
    beam = Beamformer(6, 10, LMSAdaptor(1e-4), nulls=[70]).run(X[:100], engine="python")
    x = np.vstack([np.zeros(6), X[:100]])  # a silent sample brings Frost's weights onto the constraints
    frost = AdaptiveFilter(1, FrostAdaptor(constraints, [1, 0], 1e-4)).run(x, np.zeros(101), engine="python")
    np.testing.assert_allclose(beam.cleaned, frost.output[1:], atol=1e-10)
    np.testing.assert_allclose(beam.weights, frost.weights, atol=1e-12)


@given(st.integers(3, 12), st.floats(-80, 80), st.sampled_from([None, "float32"]))
def test_a_signal_with_no_noise_is_not_cancelled_by_its_own_rounding(sensors, angle, dtype):
    array, wanted = Beamformer(sensors, angle), X[:10, 0]
    beam = array.run(np.outer(wanted, array.steering(angle)), engine="python", dtype=dtype)
    np.testing.assert_allclose(beam.output, wanted, rtol=1e-5)


def test_two_real_sensors_at_broadside_stay_real():
    wanted, noise = RNG.standard_normal((2, 500))
    beam = Beamformer(2).run(wanted[:, None] + np.outer(10 * noise, [1, -0.5]), engine="python")
    np.testing.assert_allclose(beam.weights, [1 / 3, 2 / 3], atol=0.02)
    assert np.isrealobj(beam.output)


def test_what_cannot_be_steered_is_refused():
    with pytest.raises(DataError, match="complex baseband"):
        Beamformer(6, 10).run(X.real)
    with pytest.raises(DataError, match="6 wide"):
        Beamformer(6).run(X[:, :5])
    with pytest.raises(ParameterError, match="apart"):
        Beamformer(6, 90, nulls=[-90])
    with pytest.raises(ParameterError, match="at most 1"):
        Beamformer(3, nulls=[20, 40])


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [None, "float32"])
def test_a_strong_signal_survives_errors_of_aim_and_gain(dtype):
    for seed in range(40):
        random = np.random.default_rng(seed)
        array = Beamformer(6, angle := random.uniform(-20, 20))
        angles = angle + np.array([random.uniform(-2, 2), -random.uniform(25, 50), random.uniform(25, 50)])
        gains = 1 + 0.03 * random.standard_normal((6, 2)) @ [1, 1j]
        mixing = 10 ** random.uniform(1, 2.5, (3, 1)) * array.steering(angles) * gains
        waves, hiss = np.split(random.standard_normal((3000, 9, 2)) @ [1, 1j], [3], axis=1)
        beam = array.run(10 ** random.uniform(-5, 5) * (waves @ mixing + hiss), dtype=dtype)
        wanted, *jammers = np.abs(mixing @ beam.weights) ** 2
        assert wanted > 0.4 * np.mean(np.abs(mixing[0]) ** 2), seed
        assert wanted > 10 * (sum(jammers) + np.sum(np.abs(beam.weights) ** 2)), seed


@pytest.mark.parametrize("radius", [0.01, 0.1, 100])
def test_the_diagonal_is_loaded_just_enough(radius):
    x, wave = X[:63, :4], np.ones(4)  # it solves at samples 1, 3, 7, 11 and so on

    def loaded(loading):
        weights = np.linalg.solve(x.conj().T @ x + loading * np.eye(4), wave)
        return weights / weights.sum()

    def distance(weights):
        return np.linalg.norm(weights - wave / 4)

    board = Breadboard(x=DataSource(X[:64, :4]), beam=MinimumVariance([wave], radius, 1)).connect("x", "beam")
    weights = board.run(record="beam.weights", engine="python")["beam.weights"][-1]
    assert distance(weights) == pytest.approx(min(radius, distance(loaded(0))), rel=0.01)
    loading = brentq(lambda loading: distance(loaded(loading)) - distance(weights), 0, 1e9) if radius < 100 else 0
    np.testing.assert_allclose(weights, loaded(loading), atol=1e-8)


def wired(array, x, bearings, **options):
    board = Breadboard(x=DataSource(x), bearing=DataSource(bearings), array=array)
    board.connect("x", "array").connect("bearing", "array.angle")
    return board.run(record="array.output", **options)["array.output"]


def set_on_a_stream(array, x, bearings, chunk=50):
    stream, pieces = array.stream(), []
    for start in range(0, len(x), chunk):
        stream.simulation["angle"] = bearings[start]
        pieces.append(stream(x[start : start + chunk]).output)
    return np.concatenate(pieces)


@pytest.mark.slow
@pytest.mark.parametrize("steer", [wired, set_on_a_stream])
@pytest.mark.parametrize("criterion", [{}, {"criterion": HuberCriterion()}], ids=["squares", "huber"])
def test_a_jammer_stays_out_while_the_beam_follows_a_source(steer, criterion):
    time = np.arange(4000) // 50 / 80
    for seed, bearings in enumerate([20 * time, 25 * np.sin(9 * time), 30 * (time > 0.6), 30 - 50 * time]):
        array = Beamformer(6, **criterion)
        waves = np.random.default_rng(seed).standard_normal((4000, 8, 2)) @ [1, 1j] / np.sqrt(2)
        wanted, jammer, hiss = waves[:, 0], 100 * waves[:, 1], 0.1 * waves[:, 2:]
        x = wanted[:, None] * array.steering(bearings) + np.outer(jammer, steering(-55)) + hiss
        # Weights at their bound give twice the fixed beam's hiss, which is -24.8 dB.
        assert np.mean(np.abs(steer(array, x, bearings) - wanted)[1000:] ** 2) < 10 ** (-22 / 10), seed


@pytest.mark.usefixtures("uncompiled")
@pytest.mark.parametrize("nulls", [None, [70, -60]])
def test_after_a_turn_it_has_the_best_weights_for_all_that_it_has_heard(nulls):
    x, stream = (
        0.2 * X[:65] + np.random.default_rng(1).standard_normal((65, 6)) * 3,
        Beamformer(6, nulls=nulls).stream(),
    )
    stream.simulation["beam.forgetting"] = 1
    stream(x[:61])  # it solves at samples 1, 3, 7, 13 and so on
    stream.simulation["angle"] = 20
    waves = np.array([steering(angle) for angle in [20, *(nulls or [])]])
    towards = np.linalg.solve(x[:61].conj().T @ x[:61], waves.conj().T)
    best, beam = towards @ np.linalg.inv(waves @ towards)[:, 0], stream(x[61:])
    np.testing.assert_allclose(beam.weights, best, atol=1e-2)
    np.testing.assert_allclose(beam.output, x[61:] @ beam.weights, atol=1e-12)


@pytest.mark.usefixtures("uncompiled")
def test_a_trained_beam_predicts_with_its_weights():
    beam = Beamformer(6, 10).run(X[:61])
    np.testing.assert_allclose(beam.predict(X[61:70]), X[61:70] @ beam.weights, atol=1e-12)
    fixed = Beamformer(6, 10).run(X[:20], adapt=False)
    np.testing.assert_allclose(fixed.output, X[:20] @ steering(10).conj() / 6, atol=1e-12)


@pytest.mark.parametrize("engine", ["python", pytest.param("compiled", marks=pytest.mark.slow)])
def test_a_beam_that_is_steered_into_its_null_stops_the_run(engine):
    with pytest.raises(DivergenceError):
        wired(Beamformer(6, nulls=[20]), X[:30], np.arange(30.0), engine=engine)


def scene(random, wanted, jammer, count=3000):
    waves = random.standard_normal((count, len(wanted) + 2, 2)) @ [1, 1j] / np.sqrt(2)
    return np.outer(waves[:, 0], wanted) + np.outer(waves[:, 1], jammer) + waves[:, 2:]


@pytest.mark.slow
@pytest.mark.parametrize("sensors", [6, 32])
@pytest.mark.parametrize(("off", "spread", "echo"), [(1.5, 0, 0), (0, 0.1, 0), (0, 0, 0.8), (1, 0.04, 0.5)])
def test_the_wanted_signal_passes_as_if_only_the_rest_were_heard(sensors, off, spread, echo):
    for seed in range(100, 112):
        random = np.random.default_rng(seed)
        array = Beamformer(sensors, angle := random.uniform(-15, 15))
        gains = 1 + spread * random.standard_normal((sensors, 2)) @ [1, 1j]
        direct, reflected, jammer = gains * array.steering(
            angle + np.array([off, *random.uniform(25, 50, 2) * [1, -1]])
        )
        wanted = 10 ** random.uniform(0, 1.5) * (direct + echo * np.exp(2j * np.pi * random.random()) * reflected)
        beam = array.run(10 ** random.uniform(-4, 4) * scene(random, wanted, 100 * jammer))
        best = np.linalg.solve(1e4 * np.outer(jammer.conj(), jammer) + np.eye(sensors), array.steering(angle).conj())
        assert beam.weights @ wanted == pytest.approx(best @ wanted / (best @ array.steering(angle)), rel=0.1), seed
        assert 100 * abs(beam.weights @ jammer) < 0.15 * abs(beam.weights @ wanted), seed
        assert beam.pattern(angle) == pytest.approx(1)


@pytest.mark.slow
@pytest.mark.parametrize(("sensors", "angle"), [(6, 9), (6, 14), (32, 2.5), (32, 5)])
def test_a_lone_jammer_beside_the_beam_is_not_taken_for_the_signal(sensors, angle):
    array = Beamformer(sensors)
    beam = array.run(scene(np.random.default_rng(0), np.zeros(sensors), 100 * array.steering(angle)))
    assert abs(beam.pattern(angle)) < 1e-3


@pytest.mark.slow
def test_a_jammer_that_begins_late_is_nulled_at_once():
    array, random = Beamformer(6), np.random.default_rng(0)
    x = scene(random, 10 * array.steering(1), np.zeros(6), 4500)
    jamming = np.outer(300 * random.standard_normal(4500) * (np.arange(4500) >= 4000), array.steering(-30))
    assert np.mean(np.abs(array.run(x + jamming).output - array.run(x).output)[4100:] ** 2) < (0.15 * 10) ** 2


@pytest.mark.slow
@pytest.mark.parametrize("sensors", [4, 6])
@pytest.mark.parametrize("since", [0, 1500])
@pytest.mark.parametrize("hiss", [0, 0.05])
def test_the_other_sensors_take_over_from_a_faulty_one(sensors, since, hiss):
    array, random = Beamformer(sensors, 7), np.random.default_rng(200)
    for sensor in range(sensors):
        for level in (0, 20):
            waves = random.standard_normal((2000, sensors + 3, 2)) @ [1, 1j] / np.sqrt(2)
            x = waves[:, :2] * [1, level] @ array.steering([7, -35]) + hiss * waves[:, 3:]
            faults = {"dead": 0, "stuck": 0.2, "unplugged": 0.05 * waves[since:, 2], "copy": x[since:, sensor - 1]}
            for name in list(faults)[: 4 if sensors > 4 else 3]:
                spoilt = x.copy()
                spoilt[since:, sensor] = faults[name]
                beam = array.run(spoilt)
                assert np.mean(np.abs(beam.output - waves[:, 0])[since + 100 :] ** 2) < 0.02, (name, sensor, level)
                assert not beam.problems


@pytest.mark.usefixtures("uncompiled")
@pytest.mark.filterwarnings("ignore::adaflow.AdaflowWarning")
def test_an_array_that_is_mostly_dead_is_a_problem():
    assert [each.kind for each in Beamformer(6, 10).run(X[:40] * [1, 0, 0, 0, 1, 0]).problems] == ["faulty sensors"]


@pytest.mark.slow
@pytest.mark.parametrize("sensors", [4, 6])
@pytest.mark.parametrize("change", [0.5, 2, np.exp(0.7j), 1j])
def test_after_a_sensor_changes_the_signal_passes_as_through_the_fixed_beam(sensors, change):
    array, random = Beamformer(sensors, 7), np.random.default_rng(300)
    for sensor in range(sensors):
        x, since = scene(random, 20 * array.steering(7), np.zeros(sensors)), random.integers(1500, 2000)
        x[since:, sensor] *= change
        beam, fixed = array.run(x), x @ array.steering(7).conj() / sensors
        assert np.mean(np.abs(beam.output - fixed)[since + 600 :] ** 2) < (0.05 * 20) ** 2, sensor
        assert not beam.problems


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::adaflow.AdaflowWarning")
@pytest.mark.parametrize(("sensors", "angle"), [(2, 7), (3, 7), (4, 7), (4, 0)])
def test_a_copy_among_few_sensors_is_a_problem(sensors, angle):
    array = Beamformer(sensors, angle)
    x = scene(np.random.default_rng(0), 10 * array.steering(angle), 30 * array.steering(-40), 600)
    assert not array.run(x).problems and not array.run(np.round(x / 4)).problems
    assert not array.run(np.outer(x[:, 0], array.steering(angle))).problems
    x[300:, 0] = x[300:, -1]
    assert [each.kind for each in array.run(x).problems] == ["faulty sensors"]


@pytest.mark.slow
def test_a_jammer_that_is_coherent_over_a_short_time_does_not_shorten_the_memory():
    array, tones = Beamformer(6, 7), np.exp(1j * np.outer(np.arange(6000), [0.1, 0.103]))
    x = tones * [10, 100] @ array.steering([7, -35]) + scene(np.random.default_rng(0), np.zeros(6), np.zeros(6), 6000)
    assert np.mean(np.abs(array.run(x).output - 10 * tones[:, 0])[4000:] ** 2) < (0.2 * 10) ** 2


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::adaflow.AdaflowWarning")
@pytest.mark.parametrize(("change", "harmful"), [(1j, [0, 1]), (-1, [0, 1, 2])])
def test_a_change_of_a_sensor_that_does_harm_is_a_problem_and_the_advice_undoes_it(change, harmful):
    array = Beamformer(3, 7)
    for sensor in harmful:
        x = scene(np.random.default_rng(sensor), 10 * array.steering(7), 40 * array.steering(-50), 6000)
        sound = array.run(x)
        x[2500:, sensor] *= change
        (problem,) = array.run(x).problems
        column, first, last, factor = re.search(
            r"column (.) .* (\S+) and (\S+), so .* by (\S+) from", problem.message
        ).groups()
        assert problem.kind == "sensor changed" and int(first.replace(",", "")) <= 2500 <= int(last.replace(",", ""))
        x[2500:, int(column)] *= complex(factor)
        mended = array.run(x)
        assert not sound.problems and not mended.problems
        assert np.std(mended.output - sound.output) < 0.1 * np.std(sound.output)


@pytest.mark.slow
def test_a_burst_in_one_of_few_sensors_is_forgotten():
    array = Beamformer(3, 7)
    for sensor in range(3):
        random = np.random.default_rng(sensor)
        x = scene(random, 3 * array.steering(7), 50 * array.steering(-50), 6000)
        sound = array.run(x).output
        x[2000:2300, sensor] += 300 * random.standard_normal(300)
        assert np.std((array.run(x).output - sound)[3000:]) < 0.2 * 3, sensor

"""Clicks, gaps, idle time, drift and unknown offsets must leave a model as good as a flawless record would."""

import pickle

import numpy as np
import pytest
from scipy.signal import chirp, lfilter

from adaflow.blocks import EquationErrorIIR, L2Criterion, OutputErrorIIR, SystemIdentifier
from adaflow.blocks.systems.excerpt import MOST_PIECES, Excerpt

pytestmark = pytest.mark.slow
SYSTEMS = [SystemIdentifier(8), EquationErrorIIR(1, 2), OutputErrorIIR(1, 2)]
each_system = pytest.mark.parametrize("system", SYSTEMS, ids=lambda system: type(system).__name__)
PAST, SAMPLES, NOISE = 200, 1500, 1e-3
TIME = np.arange(-PAST, SAMPLES)
PULSE = np.eye(1, 200)[0]


def pulse_at(at, size):
    return size * (TIME[PAST:] == at)


# What is added to x and to d after the plant.
FLAWS = {
    "click in d": (0, pulse_at(700, 1e4)),
    "click in x": (pulse_at(700, 1e3), 0),
    "small click in x": (pulse_at(1400, 12), 0),
    "first sample of x": (pulse_at(0, 1e3), 0),
    "early click in x": (pulse_at(17, -300), 0),
    "early click in d": (0, pulse_at(3, 1e3)),
    "knock in d": (0, 100 * np.cos(2 * TIME[PAST:]) * (abs(TIME[PAST:] - 900) < 8)),
    "gap": (0, np.where(TIME[PAST:] == 500, np.nan, 0)),
    "many gaps": (0, np.where((TIME[PAST:] % 17 == 0) | (abs(TIME[PAST:] - 600) < 150), np.nan, 0)),
    "x drifts": (100 + 1e-5 * TIME[PAST:] ** 2, 0),
    "d warms up": (0, 20 * np.exp(-TIME[PAST:] / 400)),
    "drift and clicks": (0.01 * TIME[PAST:] + pulse_at(300, 500), pulse_at(1000, 500) - 40),
}
EXPERIMENTS = {
    "impulse": TIME == 0,
    "late impulse": TIME == 77,
    "step": TIME >= 0,
    "late step": TIME >= 50,
    "blows": (TIME > 0) & (TIME % 130 == 0),
}


def record(system, x, seed=0):
    """The true impulse response, which has unit energy, and x and d from sample 0 on."""
    random = np.random.default_rng(seed)
    pole = random.uniform(0.7, 0.95) * np.exp(1j * random.uniform(0.3, 2))
    b, a = random.standard_normal(2), np.poly([pole, pole.conjugate()])
    response = lfilter(b, a, PULSE) * (np.arange(len(PULSE)) < system.values.get("taps", np.inf))
    response /= np.linalg.norm(response)
    d = lfilter(response, 1, x) + NOISE * random.standard_normal(len(x))
    return response, 1.0 * x[PAST:], d[PAST:]


def miss(model, response):
    b, a = (model.b, model.a) if hasattr(model, "a") else (model.impulse_response, 1)
    return np.linalg.norm(lfilter(b, a, PULSE) - response)


def noise(seed=0):
    return np.random.default_rng([1, seed]).standard_normal(len(TIME))


@each_system
@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flaw_leaves_the_model_as_it_is(system, flaw):
    response, x, d = record(system, noise(seed := len(flaw)), seed)
    model = system.run(x + FLAWS[flaw][0], d + FLAWS[flaw][1], missing="skip" if "gap" in flaw else "error")
    assert miss(model, response) < NOISE and not model.problems


@each_system
@pytest.mark.parametrize(("level", "sensor_noise"), [(0, 0), (2, 0), (0, 1e-3)])
def test_idle_time_erases_nothing(system, level, sensor_noise):
    idle = level + sensor_noise * np.random.default_rng(2).standard_normal(40_000)
    response, x, d = record(system, np.r_[noise(), idle])
    model = system.run(x, d)
    assert miss(model, response) < NOISE and not model.problems


@each_system
@pytest.mark.parametrize("kind", EXPERIMENTS)
def test_a_stream_learns_from_one_experiment_on_an_offset(system, kind):
    response, x, d = record(system, EXPERIMENTS[kind])
    offset = 0 if kind == "step" and "taps" in system.values else 7  # an FIR model could take that for its first tap
    *_, model = map(system.stream(), np.array_split(x, 7), np.array_split(d + offset, 7))
    assert miss(model, response) < 10 * NOISE and not model.problems
    np.testing.assert_allclose(model.predict(x)[-1000:], d[-1000:] + offset, atol=10 * NOISE)


@each_system
def test_a_click_is_told_from_the_blows_around_it(system):
    response, x, d = record(system, EXPERIMENTS["blows"])
    assert miss(system.run(x + pulse_at(333, 50), d + pulse_at(700, 1)), response) < 10 * NOISE


@each_system
def test_a_stream_ends_at_the_model_of_a_run(system):
    _, x, d = record(system, np.r_[np.tile(noise(), 8), np.zeros(9000)])
    x, stream = x + 1e-3 * np.arange(len(x)), system.stream()
    for chunk in np.split(np.c_[x, d], [1, 1, 700, 5000, 5001, 20_000]):
        stream = pickle.loads(pickle.dumps(stream))
        last = stream(*chunk.T)
        chunk[:] = 0  # a caller may reuse its buffer
    np.testing.assert_array_equal([last.weights, stream.flush().weights], [system.run(x, d).weights] * 2)


@pytest.mark.parametrize("system", SYSTEMS[1:], ids=repr)
@pytest.mark.parametrize("level", [1, 0.01])
def test_a_plant_that_has_changed_is_still_followed(system, level):
    _, x, d = record(system, np.tile(noise(), 2))
    response, new_x, new_d = record(system, np.random.default_rng(3).standard_normal(20_000), seed=5)
    assert miss(system.run(np.r_[x, level * new_x], np.r_[d, level * new_d]), response) < 0.01


def test_a_named_criterion_fits_every_sample():
    _, x, d = record(SYSTEMS[0], noise())
    d += FLAWS["click in d"][1]
    columns = np.column_stack([*(np.roll(x, lag) for lag in range(8)), np.ones(len(x))])
    expected = np.linalg.lstsq(columns[8:], d[8:])[0][:8]
    np.testing.assert_allclose(SystemIdentifier(8, criterion=L2Criterion()).run(x, d).weights, expected, atol=0.05)


def test_several_complex_channels_are_mended():
    random = np.random.default_rng(0)
    plant, x = (random.standard_normal((*shape, 2)) @ [1, 1j] for shape in [(3, 2, 4), (1000, 2)])
    d = np.column_stack([sum(map(lfilter, paths, [1, 1], x.T)) for paths in plant])
    x[5, 1], d[2, 0] = 1e3j, 1e3
    x[:, 0] += np.linspace(0, 9j, len(x))
    np.testing.assert_allclose(SystemIdentifier(4).run(x, d).impulse_response, plant, atol=1e-3)


def test_an_excerpt_is_bounded_and_keeps_the_experiment():
    x = 1e-3 * np.random.default_rng(0).standard_normal(100_000)
    x[3000] = 1
    times, kept, _ = Excerpt(100).then(x, x).joined()
    assert len(times) == 100 * MOST_PIECES and {2999, 3000, 3199, len(x) - 1} <= set(times)
    np.testing.assert_array_equal(kept[:, 0], x[times])


@pytest.mark.parametrize("flaw", ["click in d", "click in x", "x drifts", "d warms up"])
def test_a_flaw_does_not_change_the_orders_that_are_chosen(flaw):
    _, x, d = record(SYSTEMS[2], noise(), seed=1)
    x, d = x + FLAWS[flaw][0], d + FLAWS[flaw][1] + 0.05 * noise(1)[PAST:]
    assert OutputErrorIIR.choose_orders(x, d, poles=[1, 2, 3], delay=[0, 1]).system == SYSTEMS[2]


def test_a_stream_keeps_chunks_of_every_form():
    system, (_, x, d) = SYSTEMS[0], record(SYSTEMS[0], np.tile(noise(), 2))
    x, d = np.round(100 * x), np.round(100 * d) + 1e4 * (np.arange(len(d)) == 50)
    forms = [np.array, np.ndarray.tolist, np.float32, np.int32, np.ma.array, np.vstack, lambda row: row.astype(object)]
    stream = system.stream()
    *_, early = map(stream, x[:600].tolist(), d[:600].tolist())
    for at in range(600, len(x), 20):
        form = forms[at // 100 % len(forms)]
        last = stream(form(x[at : at + 20]), form(d[at : at + 20]))
    np.testing.assert_array_equal(last.weights, system.run(x, d).weights)
    np.testing.assert_array_equal(early.weights, system.run(x[:600], d[:600]).weights)


def resonance(x):
    return lfilter([0.2], [1, -1.4, 0.6], x)


def heavy_tailed(random):
    return random.standard_t(2, 2000)


def stairs(random):
    return np.repeat(random.standard_normal(10), 200)


# An input, a plant that the model cannot match, and the size of some colored noise in d.
MISFITS = {
    "output saturates": (heavy_tailed, lambda x: np.tanh(resonance(x)), 0),
    "input saturates": (heavy_tailed, lambda x: resonance(np.tanh(x / 2)), 0),
    "levels saturate": (stairs, lambda x: resonance(np.tanh(x / 2)), 0),
    "slow tail": (stairs, lambda x: resonance(x) + lfilter([0.005], [1, -0.99], x), 0),
    "colored noise": (lambda random: random.standard_normal(2000), resonance, 0.1),
}


@pytest.mark.parametrize("system", [SystemIdentifier(24), SYSTEMS[1]], ids=repr)
@pytest.mark.parametrize("kind", MISFITS)
def test_a_misfit_is_not_taken_for_a_flaw(system, kind):
    source, plant, size = MISFITS[kind]
    for random in map(np.random.default_rng, range(100, 103)):
        x, new_x = source(random), source(random)
        d = plant(x) + lfilter([size], [1, -0.97], random.standard_normal(len(x)))
        d += NOISE * random.standard_normal(len(x))
        fits = [system.replace(refine=refine).run(x, d).validate(new_x, plant(new_x)).fit for refine in (False, True)]
        assert fits[1] > fits[0] - 2


@each_system
def test_clicks_are_found_in_a_heavy_tailed_input(system):
    response, x, d = record(system, np.random.default_rng(0).standard_t(3, len(TIME)))
    assert miss(system.run(x + pulse_at(333, 30) + pulse_at(900, 1e4), d), response) < NOISE


@each_system
def test_predictions_go_on_from_where_a_drift_ended(system):
    _, x, d = record(system, noise())
    predicted = system.run(x, d + np.linspace(0, 5, len(d))).predict(x)
    np.testing.assert_allclose(predicted[-1000:], d[-1000:] + 5, atol=0.05)


@each_system
@pytest.mark.parametrize(("band", "drift"), [((0, 0.5), 0), ((0.5, 0), 0.5)])
def test_a_long_sweep_teaches_every_band(system, band, drift):
    time = np.arange(48_000)
    response, x, d = record(system, chirp(time, band[0], len(time), band[1]))
    assert miss(system.run(x, d + np.linspace(0, drift, len(d))), response) < 10 * NOISE


@each_system
@pytest.mark.parametrize(("in_x", "in_d"), [(3, 0), (20, 0), (0, 3), (0, 20)])
def test_an_offset_may_jump(system, in_x, in_d):
    response, x, d = record(system, noise())
    later = TIME[PAST:] >= 800
    assert miss(system.run(x + in_x * later, d + in_d * later), response) < NOISE


@each_system
@pytest.mark.parametrize("rows", [slice(30), slice(700, 800), slice(-200, None)], ids=str)
def test_rows_of_zeros_among_counts_are_left_out(system, rows):
    response, x, d = record(system, noise())
    x, d = x + 20, d + 19
    x[rows] = d[rows] = 0
    assert miss(system.run(x, d), response) < NOISE


@pytest.mark.filterwarnings("ignore::adaflow.AdaflowWarning")
@pytest.mark.parametrize(("radius", "kinds"), [(0.999, ["at the radius"]), (1, [])])
def test_a_pole_that_the_radius_holds_back_is_reported(radius, kinds):
    x = np.random.default_rng(0).standard_normal(10_000)
    model = OutputErrorIIR(1, 1, radius=radius).run(x, lfilter([0, 1], [1, -0.9995], x))
    assert [problem.kind for problem in model.problems] == kinds


@pytest.mark.parametrize("pole", [0.9992, 0.9999])
def test_a_very_slow_pole_is_found(pole):
    x, noise = np.random.default_rng(0).standard_normal((2, 10_000))
    model = OutputErrorIIR(1, 1).run(x, lfilter([0, 1], [1, -pole], x) + noise)
    assert 1 + model.a[1] == pytest.approx(1 - pole, rel=0.1) and model.b[1] == pytest.approx(1, abs=0.05)

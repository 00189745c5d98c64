"""The network and the kernel filter with default settings, at any level and offset, from the first sample on."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from adaflow import Breadboard, Stop
from adaflow.blocks import DataSource, HuberCriterion, KernelFilter, MultilayerNetwork, Sigmoid, Standardizer
from tests.recordings import BASIC, HELD_OUT, MISHAPS, REAL, WITH_OFFSETS, draw

KINDS = [kind for kind in BASIC | MISHAPS | HELD_OUT if kind != "dead_and_doubled_references"]
SYSTEMS = [MultilayerNetwork([1, 8, 1], taps=2), KernelFilter(2)]
XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])


def name_of(system):
    return type(system).__name__


each_system = pytest.mark.parametrize("system", SYSTEMS, ids=name_of)


def check(system, kind, seed, data=None, **options):
    """A model of d takes its offset too, which it cannot know in the first two samples."""
    case = draw(kind, seed, taps=system.taps, data=data)
    error = system.run(case.reference, case.recording, **options).error
    if kind in WITH_OFFSETS:
        error[:2] = 0
        assert case.peak(error + np.median(case.recording)) <= 3, (kind, seed)
        error = error + case.wanted[3 * len(error) // 4 :].mean()
    else:
        assert case.peak(error) <= 3, (kind, seed)
    fall = 3 if kind == "short_record" else 20  # a network takes longer than that record to settle
    assert case.left(error) < max(0, case.left(case.recording) - fall), (kind, seed)


def curved_plant(seed, samples):
    x = np.random.default_rng(seed).uniform(-1, 1, samples)
    return x, np.tanh(2 * x) * np.r_[0, x[:-1]] + x**2


@each_system
def test_a_draw_of_each_kind(system):
    for kind in BASIC:
        check(system, kind, 0)


@pytest.mark.slow
@each_system
def test_five_draws_of_each_kind(system):
    for kind in KINDS:
        for seed in range(100, 105):
            check(system, kind, seed)


@pytest.mark.slow
@each_system
def test_single_precision_and_real_signals(system, data):
    for kind in BASIC | REAL:
        check(system, kind, 105, data, dtype="float32")


@pytest.mark.slow
def test_a_wider_network():
    for kind in KINDS:
        check(MultilayerNetwork([1, 32, 1], taps=16), kind, 106)


@each_system
@pytest.mark.parametrize(("x_unit", "d_unit", "offset"), [(1, 1, 0), (1e-6, 3e4, 0), (2e4, 1e-5, 0), (50, 7, 300)])
def test_a_curved_plant_is_learned_and_predicted_in_any_units(system, x_unit, d_unit, offset):
    (x, d), (new_x, new_d) = curved_plant(0, 20_000), curved_plant(1, 200)
    out = system.run(x_unit * (x + offset), d_unit * (d - offset))
    predicted = out.predict(x_unit * (new_x + offset)) / d_unit + offset
    assert np.sqrt(np.mean((predicted - new_d)[1:] ** 2)) < 0.15 * d.std() and not out.problems


@each_system
def test_units_change_nothing_but_the_units(system):
    x, d = curved_plant(2, 2000)
    assert_allclose(system.run(2.0**20 * x, 2.0**-30 * d).error * 2.0**30, system.run(x, d).error, atol=1e-9)


@each_system
def test_the_trained_board_recalls_without_d_and_learns_on(system):
    x, d = curved_plant(3, 20_000)
    out = system.run(1000 * x, 500 + d)
    recalled = out.board.run(inputs={"input": 1000 * x[:50]}, adapt=False, record="output", engine="python")
    assert_allclose(recalled["output"], out.predict(1000 * x[:50]))
    again = out.board.run(inputs={"input": 1000 * x[:50], "desired": 500 + d[:50]}, record="error", engine="python")
    assert np.abs(again["error"][1:]).max() < 0.5 * d.std()


@pytest.mark.usefixtures("uncompiled")
@pytest.mark.filterwarnings("ignore::adaflow.AdaflowWarning")
def test_the_kernel_filter_keeps_every_row_of_a_small_table_in_mixed_units():
    x, d = XOR[0] * [1e4, 1e-3] + [5e5, 0], 70 + XOR[1]
    assert_allclose(KernelFilter(1).run(x, d).predict(x), d, atol=1e-6)


@pytest.mark.usefixtures("uncompiled")
@pytest.mark.parametrize("options", [{}, {"criterion": HuberCriterion(0.2)}, {"output_activation": Sigmoid()}], ids=str)
def test_the_network_learns_a_small_table_in_mixed_units(options):
    x = XOR[0] * [1e4, 1e-3] + [5e5, 0]
    assert_allclose(MultilayerNetwork([2, 8, 1], **options).run(x, XOR[1], epochs=400).predict(x), XOR[1], atol=0.25)


def scales(x):
    board = Breadboard(x=DataSource(x), level=Standardizer()).connect("x", "level")
    return board.run(record=["level.scale"], engine="python")["level.scale"].ravel()


def test_a_level_is_held_through_a_click_a_pause_and_silence():
    x = np.random.default_rng(0).standard_normal(6000)
    x[500], x[3000:4200], x[4500:] = 1e6, 1e-4 * x[3000:4200], 0
    assert_allclose(scales(x)[16:], x[:16].std())


@pytest.mark.parametrize(("factor", "wait"), [(1e6, 60), (1e-6, 1100)])
def test_a_lasting_level_is_followed(factor, wait):
    x = np.random.default_rng(1).standard_normal(3000)
    x[1000:] *= factor
    assert_allclose(np.log2(scales(x)[1000 + wait :] / factor), 0, atol=1)


def test_the_level_of_a_sorted_table_settles():
    assert np.ptp(scales(np.tile(np.linspace(5, 9, 500), 6))[1000:]) == 0


def test_a_network_takes_no_steps_on_the_rounding_of_saturated_units():
    """The first two samples of this seed are close, so the third one saturates the hidden layer."""
    random = np.random.default_rng(0)
    x = random.standard_normal((500, 3))[:12]
    d = x @ random.standard_normal((3, 7))
    double, single = (
        MultilayerNetwork([3, 9, 7]).run(x, d, dtype=dtype, engine="python").error for dtype in ("float64", "float32")
    )
    assert abs(double - single).max() < 5e-5


def left_of(estimate, truth):
    """In dB, without the first sample, for which a delay line is empty."""
    return 10 * np.log10(np.mean((estimate - truth)[1:] ** 2) / truth.var())


@pytest.mark.slow
@each_system
@pytest.mark.parametrize(
    ("place", "level", "is_on"), [(0, 0, 0), (0, 1e-3, 0), (0, 1e-3, 1), (0.8, 0.02, 1), (40, 0.01, 0)]
)
def test_an_idle_stretch_erases_nothing(system, place, level, is_on):
    random = np.random.default_rng(4)
    (x, d), (new_x, new_d) = curved_plant(4, 10_000), curved_plant(5, 300)
    idle_x = place + level * random.standard_normal(50_000)
    idle_d = is_on * (np.tanh(2 * idle_x) * np.r_[x[-1], idle_x[:-1]] + idle_x**2) + random.normal(0, 0.01, 50_000)
    bound = max(-35, left_of(system.run(x, d).predict(new_x), new_d) + 5)
    out = system.run(np.r_[x, idle_x], np.r_[d, idle_d])
    assert left_of(out.predict(new_x), new_d) < bound and not out.problems
    assert np.mean(out.error[-5000:] ** 2) < 1.2 * 0.01**2
    resumed = system.run(np.r_[x, idle_x, new_x], np.r_[d, idle_d, new_d])
    assert left_of(resumed.output[-298:], new_d[2:]) < bound


@pytest.mark.slow
@pytest.mark.parametrize("system", [MultilayerNetwork([2, 8, 1]), KernelFilter(1)], ids=name_of)
def test_one_channel_may_rest_while_another_goes_on(system):
    random = np.random.default_rng(10)
    x, new_x = random.uniform(-1, 1, (40_000, 2)), random.uniform(-1, 1, (300, 2))
    x[10_000:, 1] *= 1e-3
    d, new_d = (np.tanh(2 * rows[:, 0]) + rows[:, 1] ** 2 for rows in (x, new_x))
    assert left_of(system.run(x, d + random.normal(0, 0.01, len(d))).predict(new_x), new_d) < -20


@pytest.mark.slow
@each_system
def test_a_curved_plant_is_learned_after_x_gets_quieter_for_good(system):
    (x, d), (new_x, new_d) = curved_plant(6, 30_000), curved_plant(7, 2000)
    x[5000:] *= 1e-3
    assert left_of(system.run(x, d).predict(1e-3 * new_x)[100:], new_d[100:]) < -15


@pytest.mark.slow
@each_system
def test_a_slow_input_leaves_a_model_of_its_whole_range(system):
    x, new_x = 2 * np.sin(np.arange(40_000) / 700), np.linspace(-2, 2, 500)
    assert left_of(system.run(x, np.sin(2 * x)).predict(new_x)[1:], np.sin(2 * new_x)[1:]) < -20


@pytest.mark.slow
def test_a_sorted_table_is_fitted_as_well_as_a_shuffled_one():
    x = np.linspace(0, 50, 5000)
    d, order = np.sin(x / 8), np.random.default_rng(0).permutation(5000)
    network = MultilayerNetwork([1, 8, 1])
    out, mixed = (
        network.run(x, d, epochs=20, seed=0, record="input"),
        network.run(x[order], d[order], epochs=20, seed=0),
    )
    assert left_of(out.predict(x), d) < max(-30, left_of(mixed.predict(x), d) + 5) and not out.problems
    assert_allclose(out["input"].ravel(), np.tile(x, 20))
    assert_allclose(out.output + out.error, np.tile(d, 20), atol=1e-12)
    assert left_of(network.run(x, d, epochs=20, shuffle=False).predict(x), d) < -20


@pytest.mark.usefixtures("uncompiled")
def test_a_shuffled_run_repeats():
    first, again = (MultilayerNetwork([2, 4, 1]).run(*XOR, epochs=5).output for _ in range(2))
    assert_allclose(first, again, atol=0)


@pytest.mark.usefixtures("uncompiled")
@pytest.mark.parametrize("system", [MultilayerNetwork([2, 4, 1]), KernelFilter(1)], ids=name_of)
def test_a_stop_judges_the_systems_own_error(system):
    assert system.run(*XOR, epochs=5, stop=Stop(below=10)).stopped == "threshold"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("plant", "bound"),
    [
        (lambda x: np.sin(5 * x), -35),
        (lambda x: np.sin(12 * x), -35),
        (lambda x: np.sign(x) * np.maximum(abs(x) - 0.3, 0), -33),
        (lambda x: np.sin(3 * x) * np.cos(4 * np.r_[0, x[:-1]]), -28),
    ],
    ids=["sine", "fast sine", "dead zone", "product"],
)
def test_the_kernel_filter_finds_fine_detail(plant, bound):
    random = np.random.default_rng(8)
    x, new_x = random.standard_normal(5000), random.uniform(-2, 2, 1000)
    assert left_of(KernelFilter(2).run(x, plant(x) + random.normal(0, 0.02, 5000)).predict(new_x), plant(new_x)) < bound


@pytest.mark.slow
def test_the_kernel_filter_chooses_again_when_the_plant_changes():
    x = np.random.default_rng(9).standard_normal(36_000)
    d = np.r_[x[:30_000], np.sin(6 * x[29_999:-1])]
    assert np.mean(KernelFilter(2).run(x, d).error[-2000:] ** 2) < 1e-2


@pytest.mark.slow
@each_system
@pytest.mark.parametrize(("in_x", "in_d"), [(0, 3), (0, 100), (0, -1e4), (100, 0), (1e4, 0)])
def test_clicks_leave_the_model_as_it_is_without_them(system, in_x, in_d):
    (x, d), (new_x, new_d) = curved_plant(11, 6000), curved_plant(12, 500)
    d, clicks = d + np.random.default_rng(13).normal(0, 0.02, 6000), np.arange(6000) % 300 == 250
    clean, out = system.run(x, d), system.run(x + in_x * clicks, d + in_d * clicks)
    assert left_of(out.predict(new_x), new_d) < left_of(clean.predict(new_x), new_d) + 4 and not out.problems


@pytest.mark.slow
@pytest.mark.parametrize("place", [0, 5, 25])
def test_the_kernel_filter_drops_a_click_that_came_before_its_model(place):
    (x, d), (new_x, new_d) = curved_plant(14, 2000), curved_plant(15, 500)
    d[place] += 100
    assert left_of(KernelFilter(2).run(x, d).predict(new_x), new_d) < -30


@pytest.mark.slow
def test_a_rare_peak_that_recurs_at_one_input_is_no_click():
    random = np.random.default_rng(16)
    x = random.uniform(-1, 1, 6000)
    d = x + 10 * np.exp(-(((x - 0.3) / 0.01) ** 2))
    assert left_of(KernelFilter(1).run(x, d + random.normal(0, 0.02, 6000)).predict(x), d) < -15


@pytest.mark.slow
def test_a_change_at_one_level_of_a_discrete_input_is_no_click():
    random = np.random.default_rng(18)
    x = random.integers(0, 50, 6000).astype(float)
    d = x / 50 + 5 * (x == 7) * (np.arange(6000) > 1000) + random.normal(0, 0.01, 6000)
    assert_allclose(KernelFilter(1).run(x, d).predict([6.0, 7.0, 8.0]), [0.12, 5.14, 0.16], atol=0.25)


@pytest.mark.slow
def test_rare_pulses_in_both_signals_are_no_clicks():
    x = np.random.default_rng(17).uniform(-1, 1, 30_000) * np.where(np.arange(30_000) % 80 == 20, 1, 1e-3)
    d = np.tanh(2 * x) + x**2
    assert left_of(KernelFilter(1).run(x, d).output[-6000:], d[-6000:]) < -20

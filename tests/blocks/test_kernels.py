"""Kernel filters against naive recursions, closed forms and KAFBOX's published figures."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from adaflow import Breadboard, Simulation
from adaflow.blocks import KLMS, KRLS, DataSource, KernelFilter, QuantizedKLMS, SlidingWindowKRLS, TapDelay

KINDS = [KLMS, QuantizedKLMS, KRLS, SlidingWindowKRLS]


def gram(a, b, width=1.0):
    a, b = (np.hstack([np.real(points), np.imag(points)]) for points in (a, b))
    return np.exp(-cdist(a, b, "sqeuclidean") / (2 * width**2))


def problem(samples=60, seed=0, is_complex=False):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-2, 2, (samples, 2)) + (0.3j * rng.standard_normal((samples, 2)) if is_complex else 0)
    return x, np.sin(x[:, 0]) * x[:, 1] + 0.05 * rng.standard_normal(samples)


def run(kernel, x, d, **options):
    return KernelFilter(1, kernel).run(x, d, **{"engine": "python"} | options)


def run_bare(kernel, x, d, taps=1, **options):
    board = Breadboard(x=DataSource(x), d=DataSource(d), delay=TapDelay(taps), kernel=kernel)
    return board.connect("x", "delay", "kernel").connect("d", "kernel.desired").run(record=["kernel.error"], **options)


def centers_of(out):
    return out.result.final["kernel.centers"].T[: len(out.weights)]


@pytest.mark.parametrize("is_complex", [False, True])
def test_klms_errors_solve_their_triangular_system(is_complex):
    x, d = problem(is_complex=is_complex)
    errors = np.linalg.solve(np.eye(len(d)) + 0.4 * np.tril(gram(x, x, 0.8), -1), d)
    out = run(KLMS(0.8, 0.4), x, d)
    np.testing.assert_allclose(out.error, errors, atol=1e-12)
    np.testing.assert_allclose(out.weights, 0.4 * errors, atol=1e-12)


@given(st.integers(0, 1000), st.floats(0, 2))
def test_quantized_centers_are_apart_and_cover_the_inputs(seed, radius):
    x, d = problem(25, seed)
    out = run(QuantizedKLMS(1, 0.5, radius, capacity=25), x, d)
    centers = centers_of(out)
    assert (cdist(centers, centers) + 9 * np.eye(len(centers))).min() > radius
    assert cdist(x, centers).min(axis=1).max() <= radius
    assert out.weights.sum() == pytest.approx(0.5 * out.error.sum())


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("capacity", [8, 60])
def test_krls_is_least_squares_on_the_dictionary_of_each_moment(capacity, is_complex):
    x, d = problem(is_complex=is_complex)
    chosen, rows = [], np.zeros((len(d), capacity))
    for n in range(len(d)):
        k = gram(x[chosen], x[[n]])[:, 0]
        mix = np.linalg.solve(gram(x[chosen], x[chosen]), k)
        if 1 - k @ mix > 0.05 and len(chosen) < capacity:
            rows[n, len(chosen)] = 1
            chosen.append(n)
        else:
            rows[n, : len(chosen)] = mix
    weights = np.linalg.lstsq(rows[:, : len(chosen)] @ gram(x[chosen], x[chosen]), d)[0]
    out = run(KRLS(1, 0.05, capacity=capacity), x, d)
    np.testing.assert_array_equal(centers_of(out), x[chosen])
    np.testing.assert_allclose(out.weights, weights, atol=1e-9)


@pytest.mark.parametrize(("capacity", "is_complex"), [(1, False), (7, False), (7, True)])
def test_the_sliding_window_is_ridge_regression(capacity, is_complex):
    x, d = problem(40, is_complex=is_complex)
    out = run(SlidingWindowKRLS(1, 0.03, capacity=capacity), x, d)
    for n in range(len(d)):
        last = slice(max(n - capacity, 0), n)
        weights = np.linalg.solve(gram(x[last], x[last]) + 0.03 * np.eye(len(d[last])), d[last])
        assert out.output[n] == pytest.approx((gram(x[[n]], x[last]) @ weights)[0], abs=1e-11)


@pytest.mark.parametrize("kind", KINDS)
def test_the_trained_board_recalls_and_goes_on_learning(kind):
    x, d = problem()
    half, whole = run(kind(1, capacity=12), x[:30], d[:30]), run(kind(1, capacity=12), x, d)
    board = half.result.board
    recalled = board.run(inputs={"input": x}, adapt=False, record=["output"], engine="python")["output"]
    np.testing.assert_allclose(recalled, gram(x, centers_of(half)) @ half.weights, atol=1e-12)
    resumed = board.run(inputs={"input": x[30:], "desired": d[30:]}, record=["output"], engine="python")
    np.testing.assert_array_equal(resumed["output"], whole.output[30:])


@pytest.mark.parametrize("kind", KINDS)
def test_each_desired_channel_learns_alone(kind):
    x, d = problem(20)
    both = run(kind(capacity=8), x, np.c_[d, x[:, 0]])
    np.testing.assert_allclose(both.output[:, 1], run(kind(capacity=8), x, x[:, 0]).output, atol=1e-14)
    assert both.weights.shape == (2, 8)


def test_a_full_klms_learns_on_and_ignores_what_is_far_away():
    x = np.r_[0, np.zeros(40), np.full(40, 100)]
    out = run(KLMS(1, capacity=1), x, np.r_[1, np.full(40, 2), np.full(40, -50)])
    assert out.weights == pytest.approx([2])


@pytest.mark.parametrize("kind", KINDS)
def test_a_count_beyond_the_capacity_stays_inside_the_dictionary(kind):
    x, d = problem(10)
    kernel = run(kind(0.1, capacity=3), x, d).result.board["kernel"]
    np.testing.assert_array_equal(run(kernel.replace(count=1e30), x, d).output, run(kernel, x, d).output)


@pytest.mark.slow
def test_the_sliding_window_does_not_drift():
    x, d = problem(200_000)
    x[1000:50_000] = 1  # the kernel matrix is singular for a long while
    out = run(SlidingWindowKRLS(2, 1e-6, capacity=20), x, d, engine="compiled")
    exact = np.linalg.solve(gram(x[-20:], x[-20:], 2) + 1e-6 * np.eye(20), d[-20:])
    np.testing.assert_allclose(out.weights, exact, atol=1e-6 * abs(exact).max())


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("kernel", [KRLS(1, 1e-30), SlidingWindowKRLS(1, 1e-30)], ids=repr)
def test_a_setting_below_the_rounding_is_safe(kernel, dtype):
    x = np.random.default_rng(0).uniform(-2, 2, (5000, 2))
    error = run(kernel, x, np.sin(x[:, 0]) * x[:, 1], engine="compiled", dtype=dtype).error
    assert np.mean(error[1000:] ** 2) < 1e-3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "taps", "kernel", "published", "tolerance"),
    [
        ("lorenz.dat", 6, KRLS(32, 1e-4), -40.17, 0.5),
        ("lorenz.dat", 6, QuantizedKLMS(32, 0.6, 2), -10.73, 0.1),
        ("mg30.dat", 11, KRLS(0.6, 5e-3), -45.61, 0.1),
    ],
)
def test_the_figures_that_kafbox_publishes(data, file, taps, kernel, published, tolerance):
    series = np.loadtxt(data / "kafbox" / file)
    error = KernelFilter(taps, kernel).run(series[:-1], series[1:]).error
    assert 10 * np.log10(np.mean(error[1000:] ** 2)) == pytest.approx(published, abs=tolerance)


ENGINES = ["python", pytest.param("compiled", marks=pytest.mark.slow)]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("change", [{"width": 0.4}, {"width": 2.0}, {"regularization": 0.5}])
def test_the_sliding_window_refits_after_a_change(change, is_complex, engine):
    x, d = problem(is_complex=is_complex)
    stream = KernelFilter(1, SlidingWindowKRLS(1, capacity=20)).stream(engine=engine)
    stream(x[:40], d[:40])
    for name, value in change.items():
        stream.simulation[f"kernel.{name}"] = value
    fresh = run(SlidingWindowKRLS(capacity=20, **{"width": 1} | change), x, d)
    np.testing.assert_allclose(stream(x[40:], d[40:]).output[1:], fresh.output[41:], atol=1e-9)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("width", [0.4, 2.0])
def test_krls_at_a_new_width_starts_from_its_output_at_the_centers(width, is_complex, engine):
    x, d = problem(is_complex=is_complex)
    stream = KernelFilter(1, KRLS(1, capacity=40)).stream(engine=engine)
    before = stream(x[:40], d[:40])
    centers = centers_of(before)
    stream.simulation["kernel.width"] = width
    targets = gram(centers, centers) @ before.weights
    fresh = run(KRLS(width, capacity=40), np.r_[centers, x[40:]], np.r_[targets, d[40:]])
    np.testing.assert_allclose(stream(x[40:], d[40:]).output[1:], fresh.output[-19:], atol=1e-9)


@pytest.mark.parametrize("kind", [KRLS, SlidingWindowKRLS])
def test_recall_keeps_the_width_that_the_weights_were_fitted_to(kind):
    x, d = problem()
    out = run(kind(1, capacity=20), x, d)
    board = out.result.board.copy()
    board["kernel.width"] = 0.2
    recalled = Simulation(board, inputs={"input": x}, adapt=False, record="output", engine="python").run()
    np.testing.assert_allclose(recalled["output"], gram(x, centers_of(out)) @ out.weights, atol=1e-9)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_width_that_single_precision_rounds_is_no_change(engine):
    x, d = problem()
    kernel = KRLS(0.7, capacity=10)
    np.testing.assert_allclose(
        run(kernel, x, d, dtype="float32", engine=engine).error, run(kernel, x, d).error, atol=1e-3
    )


@pytest.mark.parametrize("kind", KINDS)
def test_the_default_width_follows_the_level(kind):
    x, d = problem(150)
    unit = run(kind(), x, d)
    assert unit.result.final["kernel.fitted_width"] == pytest.approx(np.sqrt(x.var(axis=0).sum()), rel=0.4)
    for level in 2.0**-30, 2.0**20:
        np.testing.assert_allclose(run(kind(), level * x, d / level).error * level, unit.error, atol=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("history", ["steady", "offset", "quiet lead-in", "silence", "drop", "click"])
def test_the_default_width_learns_a_curved_plant(kind, history):
    for seed in range(10, 15):
        rng, early = np.random.default_rng(seed), np.arange(8000) < 1500
        u = rng.standard_normal(len(early))
        x = u * np.where(early, {"quiet lead-in": 1e-4, "silence": 0, "drop": 100}.get(history, 1), 1)
        d = np.tanh(x - 0.5 * np.roll(x, 1)) + 0.3 * np.cos(x) + 0.02 * rng.standard_normal(len(x))
        x += {"offset": 500, "click": 1e4 * (np.arange(len(x)) == 700)}.get(history, 0)
        x *= 10 ** rng.uniform(-5, 5)
        for error in KernelFilter(2, kind()).run(x, d).error, run_bare(kind(), x, d, taps=2)["kernel.error"]:
            assert np.mean(error[-1000:] ** 2) < 0.05 * d[-1000:].var(), seed


@pytest.mark.parametrize("kind", KINDS)
def test_a_fitted_default_width_is_kept(kind, tmp_path):
    x, d = problem()
    x *= 1000
    out = run(kind(capacity=12), x, d)
    width = out.result.final["kernel.fitted_width"]
    expected = gram(x, centers_of(out), width) @ out.weights
    out.result.board.save(tmp_path / "board.json")
    for board in Breadboard.load(tmp_path / "board.json"), KernelFilter(1, out.result.board["kernel"]).board:
        recalled = board.run(inputs={"input": x}, adapt=False, record=["output"], engine="python")
        np.testing.assert_allclose(recalled["output"], expected, atol=1e-9)
        resumed = board.run(inputs={"input": x, "desired": d}, engine="python")
        assert resumed.final["kernel.fitted_width"] == pytest.approx(width)


@pytest.mark.parametrize("kind", KINDS)
def test_a_bare_kernel_measures_its_width(kind):
    x, d = problem(150)
    unit = run_bare(kind(), x, d, engine="python")
    assert unit.final["kernel.fitted_width"] == pytest.approx(np.sqrt(x.var(axis=0).sum()), rel=0.4)
    for level in 2.0**-30, 2.0**20:
        scaled = run_bare(kind(), level * x, d, engine="python")
        np.testing.assert_allclose(scaled["kernel.error"], unit["kernel.error"], atol=1e-9)


def test_given_centers_keep_a_width_of_one():
    x, d = problem(20)
    given = {"capacity": 2, "centers": 50 * np.eye(2), "weights": [1, 2], "count": 2}
    default, one = (run_bare(KLMS(width, **given), 50 * x, d, engine="python") for width in (None, 1))
    np.testing.assert_array_equal(default["kernel.error"], one["kernel.error"])

"""Each rule against its definition: normal equations solved afresh at each sample, or a naive loop."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adaflow import Breadboard, DataError, ParameterError, WiringError
from adaflow import blocks as b
from tests.blocks.adaptors.peers import identification, regressors
from tests.blocks.least_squares.peers import more_cases

pytestmark = pytest.mark.usefixtures("uncompiled")
both_kinds = pytest.mark.parametrize("complex_", [False, True], ids=["real", "complex"])
FACTORED = [b.RLSAdaptor, b.QRRLSAdaptor]
ADAPTORS = [*FACTORED, b.KalmanAdaptor, b.SlidingWindowRLSAdaptor]
FAST = [b.LeastSquaresLattice, b.FastTransversalRLS, b.GradientLattice]


def solved(rows, d, prior, forgetting=1.0, window=None, p=2, start=0):
    """The a-priori errors and final weights of weighted least squares. `prior` is the diagonal of R(0)."""
    prior = np.diag(prior * np.ones(rows.shape[1]))
    start = w = start * np.ones(rows.shape[1])
    errors = []
    for n in range(len(d)):
        errors.append(d[n] - rows[n] @ w)
        age = np.arange(n, -1, -1)
        shares = forgetting**age * np.abs(errors) ** (p - 2) * (age < (window or np.inf))
        weighted, left = rows[: n + 1].conj().T * shares, forgetting ** (n + 1) * prior
        w = np.linalg.solve(left + weighted @ rows[: n + 1], left @ start + weighted @ d[: n + 1])
    return np.array(errors), w


def assert_same(out, errors, weights):
    np.testing.assert_allclose(out.error, errors, rtol=0, atol=1e-9)
    np.testing.assert_allclose(out.weights, weights, rtol=0, atol=1e-9)


def regression(rows, d, adaptor, **synapse):
    board = Breadboard(
        x=b.DataSource(rows), d=b.DataSource(d), synapse=b.LinearSynapse(**synapse), cost=b.L2Criterion(), rule=adaptor
    )
    return board.connect("x", "synapse", "cost", "rule", "synapse.weights").connect("d", "cost.desired")


@both_kinds
@pytest.mark.parametrize("p", [2, 1.5, 4])
@pytest.mark.parametrize(
    ("adaptor", "memory"),
    [
        (b.RLSAdaptor(0.9, 0.1), {"forgetting": 0.9}),
        (b.QRRLSAdaptor(0.9, 0.1), {"forgetting": 0.9}),
        (b.SlidingWindowRLSAdaptor(25, 0.1), {"window": 25}),
        (b.KalmanAdaptor(0, 0.2, 2), {}),
    ],
    ids=repr,
)
def test_adaptors_solve_weighted_least_squares(adaptor, memory, p, complex_):
    x, d = identification(4, 90, complex_)
    out = b.AdaptiveFilter(4, adaptor, b.LpCriterion(p)).run(x, d)
    assert_same(out, *solved(regressors(x, 4), d, 0.1, p=p, **memory))


@settings(max_examples=10)
@given(st.integers(1, 11), st.floats(0.96, 1), st.floats(0.01, 10), st.booleans())
def test_the_exponential_forms_agree_with_the_normal_equations(taps, forgetting, regularization, complex_):
    x, d = identification(taps, 60, complex_)
    rows = regressors(x, taps)
    for kind in FACTORED:
        out = b.AdaptiveFilter(taps, kind(forgetting, regularization)).run(x, d)
        assert_same(out, *solved(rows, d, regularization, forgetting))
    for kind in FAST[:2]:
        out = b.FastFilter(kind(taps, forgetting, regularization)).run(x, d)
        assert_same(out, *solved(rows, d, regularization / forgetting ** np.arange(taps), forgetting))


@both_kinds
def test_kalman_follows_the_textbook(complex_):
    x, d = identification(5, 200, complex_)
    w, covariance, errors = np.zeros(5), 3 * np.eye(5), []
    for u, target in zip(regressors(x, 5), d, strict=True):
        errors.append(target - w @ u)
        gain = covariance @ u.conj() / (0.2 + u @ covariance @ u.conj())
        w = w + gain * errors[-1]
        covariance = covariance - np.outer(gain, u @ covariance) + 1e-3 * np.eye(5)
    assert_same(b.AdaptiveFilter(5, b.KalmanAdaptor(1e-3, 0.2, 3)).run(x, d), errors, w)


@pytest.mark.parametrize(
    "case", [case for case in more_cases(6) if case.peer and case.exact], ids=lambda case: case.name
)
def test_peers_give_the_same_output(case):
    pytest.importorskip(case.peer[0])
    x, d = identification(6, 200)
    ours = case.board(x, d, 6).run(record=[case.output])[case.output]
    np.testing.assert_allclose(ours, case.peer_run(x, d, 6)(), rtol=0, atol=1e-9)


@both_kinds
def test_the_gradient_lattice_follows_burg(complex_):
    x, d = identification(4, 200, complex_)
    ladder, old, energies = np.zeros((3, 4), x.dtype)
    errors, reflections, power, level = [], np.zeros(3), np.zeros(3), 0
    for sample, target in zip(x, d, strict=True):
        f, new = [sample], [sample]
        for m in range(3):
            new.append(old[m] - np.conj(reflections[m]) * f[m])
            f.append(f[m] - reflections[m] * old[m])
        errors.append(target - ladder @ new)
        leap, level = abs(sample) ** 2 - level, 0.99 * level + abs(sample) ** 2
        floor = max(leap, 1e-3 * level)
        aged = np.maximum(0.98 * power, max(floor, 4 * leap))
        cross = aged * reflections + 2 * old[:3].conj() * f[:3]
        power = aged + np.abs(f[:3]) ** 2 + np.abs(old[:3]) ** 2
        reflections, old = cross / power, np.array(new)
        energies = np.maximum(0.99 * energies, floor) + abs(old) ** 2
        direction = old.conj() / energies
        ladder = ladder + 0.3 * errors[-1] * direction / (direction @ old + 0.004)
    np.testing.assert_allclose(b.FastFilter(b.GradientLattice(4, 0.3, 0.98)).run(x, d).error, errors, atol=1e-9, rtol=0)


@both_kinds
@pytest.mark.parametrize("kind", FAST)
def test_a_frozen_fast_filter_is_the_fir_filter_of_its_weights(kind, complex_):
    x, d = identification(4, 100, complex_)
    board = Breadboard(x=b.DataSource(x), d=b.DataSource(d), lattice=kind(4))
    trained = board.connect("x", "lattice").connect("d", "lattice.desired").run().board
    output = trained.run(adapt=False, record=["lattice"])["lattice"]
    np.testing.assert_allclose(output, regressors(x, 4) @ b.FastFilter(kind(4)).run(x, d).weights)


@pytest.mark.parametrize("kind", ADAPTORS)
def test_several_outputs_and_a_bias(kind):
    rng = np.random.default_rng(0)
    rows, plant = rng.standard_normal((200, 3, 2)) @ [1, 1j], rng.standard_normal((2, 3))
    final = regression(rows, rows @ plant.T + [1, -2j], kind(), outputs=2, bias=True).run().final
    np.testing.assert_allclose(final["synapse.weights"], plant, atol=1e-3)
    np.testing.assert_allclose(final["synapse.bias"], [1, -2j], atol=1e-3)


def test_a_fast_filter_refuses_to_combine_channels():
    x, d = identification(3, 60)
    with pytest.raises(DataError, match="one input channel for each channel of d"):
        b.FastFilter(b.LeastSquaresLattice(3)).run(np.c_[x, x], d)


@pytest.mark.parametrize("kind", FAST)
def test_fast_filters_give_each_output_its_own_filter(kind):
    x, d = identification(3, 60)
    both = b.FastFilter(kind(3)).run(x, np.c_[d, 1j * x])
    for channel, target in enumerate([d, 1j * x]):
        assert_same(b.FastFilter(kind(3)).run(x, target), both.error[:, channel], both.weights[channel])


def test_the_window_starts_each_epoch_empty_and_keeps_the_weights():
    x, d = identification(3, 30)
    rows = regressors(x, 3)
    errors = regression(rows, d, b.SlidingWindowRLSAdaptor(12, 0.5)).run(epochs=2)["cost.error"]
    first, weights = solved(rows, d, 0.5, window=12)
    np.testing.assert_allclose(errors, np.r_[first, solved(rows, d, 0.5, window=12, start=weights)[0]], atol=1e-9)


def test_an_outlier_leaves_the_window_without_a_trace():
    x, d = identification(3, 70)
    x[32] = 1e6
    out = b.AdaptiveFilter(3, b.SlidingWindowRLSAdaptor(20, 2)).run(x, d)
    np.testing.assert_allclose(out.error[56:], solved(regressors(x, 3), d, 2, window=20)[0][56:], atol=1e-9)


@pytest.mark.parametrize("kind", FAST)
def test_fast_filters_learn_on_through_pauses_and_epochs(kind):
    x = np.random.default_rng(0).standard_normal(700)
    board = Breadboard(
        x=b.DataSource(x), plant=b.FIRFilter([1, -2, 3]), on=b.DataSource(np.arange(700) // 20 != 1), f=kind(3)
    )
    board.connect("x", "f").connect("x", "plant", "f.desired").connect("on", "f.enabled")
    name = "f.weights" if kind is b.FastTransversalRLS else "f.ladder"
    result = board.run(epochs=2, record=["f.error", name])
    assert (result[name][20:41] == result[name][20]).all()
    assert np.mean(result["f.error"][-50:] ** 2) < 1e-4 * 14  # 40 dB below the plant's output


@pytest.mark.parametrize("kind", FACTORED)
def test_small_cases(kind):
    x = np.r_[np.zeros(1100), 1]
    for regularization in (None, 1):
        assert b.AdaptiveFilter(1, kind(0.5, regularization)).run(x, 2 * x).weights == pytest.approx([2])
    assert regression([[1, 2]], [3], kind(1, 1)).run().final["synapse.weights"] == pytest.approx([0.5, 1])


@pytest.mark.parametrize("kind", ADAPTORS)
def test_feedback_without_its_error_is_refused(kind):
    board = regression([1, 2], [1, 2], kind()).disconnect("cost", "rule").add("gain", b.Gain(2))
    with pytest.raises(WiringError, match=r"rule\.error"):
        board.connect("cost", "gain", "rule").run()


def test_an_unstable_forgetting_is_refused():
    with pytest.raises(ParameterError, match=r"at least 0\.995 for 100 taps"):
        b.FastTransversalRLS(100, 0.99)


def test_a_window_must_hold_an_equation_for_each_weight():
    rows = np.random.default_rng(0).standard_normal((20, 2))
    d = rows @ [1, 2] + 3
    with pytest.raises(WiringError, match=r"window of 2 samples cannot determine 3 weights\. Raise window to 6"):
        regression(rows, d, b.SlidingWindowRLSAdaptor(2), bias=True).run()
    result = regression(rows, d, b.SlidingWindowRLSAdaptor(3, 1e-12), bias=True).run()
    np.testing.assert_allclose(result.final["synapse.weights"], [1, 2], rtol=1e-6)

"""A model is judged by how it simulates data that it has not seen."""

import numpy as np
import pytest
from scipy.io import loadmat
from scipy.optimize import least_squares
from scipy.signal import lfilter

from adaflow import DataError
from adaflow.blocks import EquationErrorIIR, OutputErrorIIR, SystemIdentifier

pytestmark = [pytest.mark.usefixtures("uncompiled"), pytest.mark.filterwarnings("ignore::adaflow.AdaflowWarning")]
X, NOISE = np.random.default_rng(5).standard_normal((2, 1000))
B, A = [0, 0, 1, 0.5], [1, -1.2, 0.7]
D = lfilter(B, A, X)


def fit_of(d, output):
    return 100 * (1 - np.linalg.norm(d - output) / np.linalg.norm(d - d.mean()))


def scipy_fit(x, d, b, a, delay=0):
    """Output-error least squares from rest, started at b and a."""

    def split(weights):
        return np.r_[np.zeros(delay), weights[: len(b)]], np.r_[1, weights[len(b) :]]

    def residual(weights):
        return np.nan_to_num(lfilter(*split(weights), x) - d, nan=1e9).clip(-1e9, 1e9)

    return split(least_squares(residual, np.r_[b, a[1:]], method="lm", max_nfev=600).x)


@pytest.mark.parametrize("seeds", [1, pytest.param(20, marks=pytest.mark.slow)])
@pytest.mark.parametrize("order", [2, 4, 6, 8])
def test_a_lightly_damped_plant_is_fitted_as_well_as_by_scipy_started_at_the_truth(order, seeds):
    for seed in range(seeds):
        random = np.random.default_rng([order, seed])
        poles = random.uniform(0.97, 0.997, order // 2) * np.exp(1j * random.uniform(0.1, 2.5, order // 2))
        b, a = random.standard_normal(order), np.poly([*poles, *poles.conj()])
        x, new, noise = random.standard_normal((3, 700))
        d = lfilter(b, a, x)
        d += 0.1 * d.std() * noise
        peer = fit_of(lfilter(b, a, new), lfilter(*scipy_fit(x, d, b, a), new))
        assert fit_of(lfilter(b, a, new), OutputErrorIIR(order - 1, order).run(x, d).predict(new)) > peer - 10, seed


@pytest.mark.parametrize(("name", "delay"), [("dryer", 3), ("ballbeam", 1)])
@pytest.mark.parametrize("order", [2, *(pytest.param(order, marks=pytest.mark.slow) for order in (3, 4, 6, 8))])
def test_real_plants_are_fitted_as_well_as_by_scipy(data, name, delay, order):
    record = np.loadtxt(data / "daisy/dryer.dat") if name == "dryer" else loadmat(data / "mat/ballbeam.mat")["ballbeam"]
    x, d = (record - record[:700].mean(axis=0)).T
    start = EquationErrorIIR(order - 1, order, delay=delay).run(x[:700], d[:700])
    peer = lfilter(*scipy_fit(x[:700], d[:700], start.b[delay:], start.a, delay), x)
    model = OutputErrorIIR(order - 1, order, delay=delay).run(*record[:700].T)
    assert model.validate(*record[700:].T).fit > fit_of(d[700:], peer[700:]) - 10
    simulated = model.predict(record[:, 0])
    assert fit_of(record[:700, 1], simulated[:700]) > fit_of(d[:700], peer[:700]) - 10


@pytest.mark.parametrize("system", [SystemIdentifier(50), EquationErrorIIR(3, 2), OutputErrorIIR(3, 2)], ids=repr)
def test_validation_allows_for_offsets_and_a_plant_in_motion(system):
    model = system.run(X[:500] + 20, D[:500] - 70)
    check = model.validate(X[600:] + 20, D[600:] - 70 + 0.2 * NOISE[600:])
    assert check.fit == pytest.approx(100 * (1 - 0.2 / D[600:].std()), abs=1)
    np.testing.assert_allclose(model.predict(NOISE + 20)[60:], lfilter(B, A, NOISE)[60:] - 70, atol=0.02)
    assert len(check.plot().axes) == 3
    with pytest.raises(DataError, match="as many of each"):
        model.validate(X, D[1:])


@pytest.mark.parametrize("unit", [1, 1 + 2j])
@pytest.mark.parametrize("outputs", [1, 2])
@pytest.mark.parametrize("levels", [[0], [500], [-500, 0]], ids=str)
def test_an_fir_model_starts_at_the_level_of_an_input_that_is_far_from_zero(levels, outputs, unit):
    random = np.random.default_rng(0)
    responses = unit * random.standard_normal((outputs, len(levels), 4))
    x, new = unit * random.standard_normal((2, 200, len(levels)))
    x -= x.mean(axis=0)

    def plant(swings):
        return 70 + np.squeeze([sum(map(lfilter, rows, [1] * len(rows), swings.T)) for rows in responses]).T

    model = SystemIdentifier(4).run(x + levels, plant(x))
    for count in (2, 200):
        np.testing.assert_allclose(model.predict(new[:count] + levels), plant(new)[:count], atol=0.01)


def test_a_gap_is_refused_with_advice_that_can_be_followed():
    gapped = np.where(np.arange(len(D)) == 50, np.nan, D)
    for judge in (SystemIdentifier(1).run(X[:50], D[:50]).validate, OutputErrorIIR.choose_orders):
        with pytest.raises(DataError, match=r"d has nan at index 50.*no gaps\.$"):
            judge(X, gapped)


def test_the_board_holds_the_refined_model():
    model = OutputErrorIIR(3, 2).run(X[:300], D[:300])
    np.testing.assert_array_equal(model.board["synapse.weights"], model.coefficients)
    np.testing.assert_allclose([*model.b, *model.a], [*B, *A], atol=1e-6)
    plain = OutputErrorIIR(3, 2, refine=False).run(X[:300], D[:300])
    np.testing.assert_array_equal(plain.weights, model.final["synapse.weights"])


@pytest.mark.parametrize(("kind", "noise"), [(OutputErrorIIR, 0.3), (EquationErrorIIR, 1e-4)])
def test_held_out_data_choose_the_true_orders_and_delay(kind, noise):
    system, fits = kind.choose_orders(X + 3, D + noise * NOISE, poles=[1, 2, 3], delay=[1, 2, 3])
    assert system == kind(1, 2, delay=2) and len(fits) == 27 and fits[0, 1, 3] < 50 < fits[1, 2, 2]

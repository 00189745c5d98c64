"""A run that cannot do its job says so, its advice works, and a good run says nothing."""

import pickle
import re
import warnings

import numpy as np
import pytest
from scipy.signal import lfilter

from adaflow import AdaflowWarning, Simulation
from adaflow.blocks import (
    AdaptiveFilter,
    Delay,
    LMSAdaptor,
    LpCriterion,
    NLMSAdaptor,
    RLSAdaptor,
)
from tests.boards import learner, noisy_identification, plant_signals

pytestmark = pytest.mark.filterwarnings("error::adaflow.AdaflowWarning")
X, D = plant_signals(3000)


def only_problem(run):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = run()
    (problem,), (warning,) = result.problems, caught
    assert warning.category is AdaflowWarning and warning.filename == __file__
    assert str(warning.message) == problem.message and problem.message in repr(result)
    return problem


def delayed(signal, samples):
    return np.r_[np.zeros(samples), signal[:-samples]]


def signal_of(kind):
    noise = np.random.default_rng(5).standard_normal((2, 3000))
    return {
        "white": noise[0],
        "coloured": lfilter([1], [1, -1.3, 0.6], noise[0]) * (0.1 + np.sin(np.arange(3000) / 200) ** 2),
        "complex": 1e-9 * (noise[0] + 1j * noise[1]),
    }[kind]


@pytest.mark.usefixtures("uncompiled")
class TestUncompiled:
    def test_an_error_louder_than_the_desired_signal(self):
        noise = np.random.default_rng(9).standard_normal(3000)
        problem = only_problem(lambda: AdaptiveFilter(16, NLMSAdaptor(1.5, 1e-6)).run(X, noise))
        assert (problem.kind, problem.address) == ("louder", "adaptor")
        assert not AdaptiveFilter(16, NLMSAdaptor(0.05, 1e-6)).run(X, noise).problems

    @pytest.mark.parametrize(
        "run",
        [
            lambda adaptor: AdaptiveFilter(8, adaptor).run(X, D),
            lambda adaptor: AdaptiveFilter(8, adaptor).run(X[:500], D[:500], epochs=3, record_every=7),
            lambda adaptor: learner(X, D, adaptor, 8).run(),
            lambda adaptor: learner(np.arange(12) / 6, np.arange(12) / 3 + 1, adaptor, bias=True).run(epochs=20),
            lambda adaptor: noisy_identification(4, adaptor).run(samples=1000, seed=0),
        ],
    )
    def test_nothing_learned(self, run):
        assert only_problem(lambda: run(LMSAdaptor(1e-7))).kind == "nothing learned"
        assert "every=5000" in only_problem(lambda: run(LMSAdaptor(0.02, every=5000))).message
        assert not run(LMSAdaptor(0.02)).problems
        assert not run(LMSAdaptor(0)).problems and not run(LMSAdaptor(1e-7, enabled=False)).problems

    @pytest.mark.parametrize("kind", ["white", "coloured", "complex"])
    def test_swapped_signals_and_an_echo_beyond_the_taps(self, kind):
        x, rule = signal_of(kind), NLMSAdaptor(0.02)
        problem = only_problem(lambda: AdaptiveFilter(16, rule).run(0.5 * delayed(x, 20), x))
        assert problem.kind == "desired leads" and "by 20 samples" in problem.message and "swap" in problem.message
        assert not AdaptiveFilter(16, rule).run(0.5 * delayed(x, 20), delayed(x, 20)).problems
        problem = only_problem(lambda: learner(x, delayed(x, 90), rule, 16).run())
        assert (problem.kind, problem.address) == ("beyond the taps", "lms") and "more than 90 taps" in problem.message
        assert not learner(x, delayed(x, 90), NLMSAdaptor(), 91).run().problems

    def test_an_adaptor_that_bypasses_its_criterion(self):
        board = learner(X, D, LMSAdaptor(0.01), 3, LpCriterion(1.5)).disconnect("lms").connect("criterion.error", "lms")
        assert only_problem(lambda: board.run(record=[])).kind == "criterion bypassed"
        assert not board.disconnect("lms").connect("criterion.feedback", "lms").run().problems

    @pytest.mark.parametrize(("of_x", "of_d"), [(300, 300), (100, 0), (0, 2), (0, 30)])
    def test_an_offset_that_defeats_the_textbook_filter(self, of_x, of_d):
        x, d = X + of_x, D + of_d
        assert Simulation(learner(x, d, NLMSAdaptor(), 8)).run().problems[-1].kind == "offset"
        with pytest.warns(AdaflowWarning, match="Subtract each signal's mean"):
            AdaptiveFilter(8).run(x, d)
        assert not AdaptiveFilter(8).run(x - x.mean(), d - d.mean()).problems

    def test_counts_of_a_converter_that_leave_the_weights_wrong(self):
        x, d = np.round(100 * X + 2048), np.round(lfilter([100, 50], [1, -0.6], X) + 1900)
        assert only_problem(lambda: AdaptiveFilter(16).run(x, d)).kind == "offset"
        assert not AdaptiveFilter(3, RLSAdaptor()).run(x, 2 * x + 30 * D[::-1]).problems

    def test_an_offset_that_does_no_harm(self):
        loud = np.random.default_rng(2).standard_normal(3000)
        assert not AdaptiveFilter(8, RLSAdaptor(0.999)).run(X, D + 2 * loud + 3).problems

    @pytest.mark.parametrize("kind", ["white", "coloured", "complex"])
    def test_a_path_that_is_longer_than_the_taps(self, kind):
        x = signal_of(kind)
        d = lfilter(np.random.default_rng(1).standard_normal(30), 1, x)
        problem = only_problem(lambda: AdaptiveFilter(4, NLMSAdaptor(0.05)).run(x, d))
        taps = int(re.search(r"With (\d+) taps", problem.message)[1])
        assert problem.kind == "beyond the taps" and 28 <= taps <= 32
        assert not AdaptiveFilter(taps).run(x, d).problems

    def test_a_click_in_d_hides_nothing(self):
        d = np.where(np.arange(3000) == 2000, 1e4, D)
        assert not AdaptiveFilter(4).run(X, d).problems
        assert only_problem(lambda: AdaptiveFilter(4, LMSAdaptor(1e-8)).run(X, d)).kind == "nothing learned"

    def test_a_click_that_defeats_least_squares(self):
        x, system = np.where(np.arange(3000) == 500, 1e4, X), AdaptiveFilter(4, RLSAdaptor(1, 1e-3))
        assert "cut it out" in only_problem(lambda: system.run(x, D)).message
        assert not system.run(x[510:], D[510:]).problems

    def test_a_filter_that_predicts_its_input_has_no_problem(self):
        x = lfilter([1], [1, -0.7], X)
        assert not AdaptiveFilter(4, NLMSAdaptor(0.05)).run(x[:-1], x[1:]).problems

    def test_a_filter_whose_own_noise_cancels_a_small_gain_has_still_learned(self):
        loud = np.random.default_rng(2).standard_normal(3000)
        assert not AdaptiveFilter(8, NLMSAdaptor(0.3, 1e-6)).run(X, 0.4 * D + loud).problems

    @pytest.mark.parametrize("seed", range(8))
    def test_a_step_in_x_that_meets_a_burst_in_d_is_no_lag(self, seed):
        noise, time = np.random.default_rng(seed).standard_normal((2, 3000)), np.arange(3000)
        x, d = 0.01 * noise[0] + (time >= 1000), noise[1] * np.where(abs(time - 2000) < 20, 1, 0.01)
        result = Simulation(learner(x, d, LMSAdaptor(1e-4), 4)).run()
        assert "beyond the taps" not in [problem.kind for problem in result.problems]

    def test_a_filter_that_has_recovered_from_a_step_has_learned(self):
        d = 2 * X + np.repeat([0, 100], 1500)
        assert not learner(X, d, LMSAdaptor(0.01), bias=True).run().problems

    def test_a_predictor_of_noise_has_no_problem(self):
        board = learner(Delay(3), X, LMSAdaptor(0.001), 4).connect("d", "x")
        assert not board.run().problems

    def test_a_stream_and_a_simulation_do_not_warn_but_can_be_asked(self):
        last = AdaptiveFilter(4, NLMSAdaptor(0.02)).stream()(delayed(X, 9), X)
        assert [problem.kind for problem in last.problems_given(delayed(X, 9), X, last.error)] == ["desired leads"]
        result = Simulation(learner(X, D, LMSAdaptor(1e-7), 4)).run()
        assert [problem.kind for problem in pickle.loads(pickle.dumps(result)).problems] == ["nothing learned"]

    def test_a_divergence_that_was_asked_for_is_listed_and_does_not_warn(self):
        result = learner(X, D, LMSAdaptor(9), 4).run(on_divergence="stop")
        assert [problem[:2] for problem in result.problems] == [("diverged", "lms")]

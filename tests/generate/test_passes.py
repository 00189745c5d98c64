"""Random boards: each optimizing pass, on or off, must leave the plain loop's results as they are."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from adaflow import Breadboard, Simulation
from adaflow.blocks import (
    DataSource,
    Delay,
    Downsample,
    FIRFilter,
    L2Criterion,
    LinearSynapse,
    LMSAdaptor,
    NLMSAdaptor,
    RLSAdaptor,
    TapDelay,
)
from adaflow.generate.passes import staging
from adaflow.generate.program import OPTIMIZATIONS

SAMPLES = 90
SUBSETS = [frozenset(names) for size in range(3) for names in combinations(sorted(OPTIMIZATIONS), size)]


def random_board(seed):
    """An adaptive filter in which every choice that a pass depends on is drawn, with the addresses to record."""
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def noise(channels):
        return rng.standard_normal((SAMPLES, channels)) + (
            1j * rng.standard_normal((SAMPLES, channels)) if is_complex else 0
        )

    is_complex, taps, outputs, is_fir = (
        pick(False, False, True),
        pick(1, 5, 33, 65, 70, 101),
        pick(1, 1, 2, 5),
        pick(False, False, True),
    )
    options = {"every": pick(1, 1, 1, 4), "leakage": pick(None, 0.1)}
    adaptor = pick(LMSAdaptor(0.002, **options), NLMSAdaptor(0.3, 1, **options), NLMSAdaptor(**options))
    adaptor = RLSAdaptor(1, 10) if taps < 9 and pick(False, True) else adaptor
    board = Breadboard(x=DataSource(noise(outputs if is_fir else pick(1, 1, 1, 2))), d=DataSource(noise(outputs)))
    board.add("criterion", L2Criterion()).add("adaptor", adaptor).connect("d", "criterion.desired")
    board.add("before", pick(Delay(1), Delay(70), Downsample(2), FIRFilter([1, 0.5]))).connect("x", "before")
    if is_fir:
        weights = "filter.coefficients"
        board.add("filter", FIRFilter(np.zeros(taps))).connect("before", "filter")
    else:
        weights = "filter.weights"
        board.add("filter", LinearSynapse(outputs, bias=pick(False, True))).add("line", TapDelay(taps))
        board.connect("before", "line", "filter")
    board.connect("filter", "criterion", "adaptor", weights)
    if pick(False, False, True):
        board.add("gate", DataSource(rng.integers(0, 2, SAMPLES))).connect("gate", "adaptor.enabled")
    extra = pick(
        weights, f"{weights}[0]", "adaptor.increment", "adaptor.gradient", "adaptor.regressor", "filter", "filter"
    )
    return board, ["criterion.error", extra], weights


def outcome(seed, without, engine):
    board, record, weights = random_board(seed)
    setup = Simulation(board, record=record, engine=engine).setup
    options = replace(setup.options, request=setup.options.request._replace(without=without))
    simulation = Simulation.from_setup(setup._replace(options=options))
    parts = [simulation.run(samples=count) for count in (1, 37, SAMPLES - 38, 75)]
    return [*(np.concatenate([part[address] for part in parts]) for address in record), parts[-1].final[weights]]


def check(seed, subsets, engine):
    plain = outcome(seed, OPTIMIZATIONS, "python")
    for without in subsets:
        for actual, expected in zip(outcome(seed, without, engine), plain, strict=True):
            assert_allclose(actual, expected, rtol=1e-9, atol=1e-9, err_msg=f"without {set(without)}")


@pytest.fixture
def short_stages(monkeypatch):
    monkeypatch.setattr(staging, "LONGEST_UNSTAGED", 0)
    monkeypatch.setattr(staging, "STAGE_LENGTH", 12)
    monkeypatch.setattr("adaflow.run.programs._programs", {})


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(4, 120))])
def test_every_choice_of_passes_agrees_with_the_plain_loop(seed, short_stages):
    check(seed, SUBSETS, "python")


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 30))])
def test_the_compiled_loop_agrees_with_the_plain_one(seed):
    check(seed, [frozenset()], "compiled")


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_the_compiled_loop_agrees_with_each_pass_off(seed, short_stages):
    check(seed, [frozenset([name]) for name in OPTIMIZATIONS], "compiled")


def test_the_random_boards_reach_every_optimization():
    sources = [Simulation(board, record=record).source for board, record, _ in map(random_board, range(12))]
    for sign in ("folded(", "folded_ahead(", "slide_energy(", "_head", "_position", "rows_at("):
        assert any(sign in source for source in sources), sign


def test_the_python_engine_runs_the_plain_loop():
    board = Breadboard(x=DataSource([1.0]), line=TapDelay(100), w=LinearSynapse(), c=L2Criterion(), lms=NLMSAdaptor())
    board.connect("x", "line", "w", "c", "lms", "w.weights").connect("x", "c.desired")
    source = Simulation(board, engine="python").source
    assert "add_scaled_conj(synapse_weights, adaptor_gain[0], delay_output)" in source
    assert "push(delay_output, source_output[0])" in source
    assert "folded(" in Simulation(board).source

"""The one interface of every system: results, channels, parameters, streams and predictions."""

import pickle

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy.signal import lfilter

from adaflow import Breadboard, DataError, Result, Simulation, WiringError
from adaflow.blocks import (
    AdaptiveFilter,
    Beamformer,
    Constant,
    DataSource,
    EquationErrorIIR,
    FrequencyDomainFilter,
    GaussianNoise,
    LMSAdaptor,
    NLMSAdaptor,
    NoiseCanceller,
    Predictor,
    SubbandFilter,
    SystemIdentifier,
)
from adaflow.catalog import block_types
from adaflow.describe.netlist import Composite
from adaflow.kit import System
from tests.boards import learner

RNG = np.random.default_rng(3)
X, NEW = RNG.standard_normal(400), RNG.standard_normal(50)
PLANT = [1.0, -0.5, 0.25]
D = lfilter(PLANT, 1, X)
LAGGING = [FrequencyDomainFilter(4, 8), NoiseCanceller(6, NLMSAdaptor(1, 1e-9), delay=2)]
each_lagging = pytest.mark.parametrize("system", LAGGING, ids=lambda system: type(system).__name__)
pytestmark = pytest.mark.usefixtures("uncompiled")


def test_every_ready_made_board_is_a_system():
    assert all(issubclass(kind, System) for kind in block_types().values() if issubclass(kind, Composite))


@each_lagging
def test_the_result_is_a_result_that_lines_up_with_the_data(system):
    out = system.run(X, D, record="desired")
    assert isinstance(out, Result) and out.result is out
    np.testing.assert_array_equal(out["desired"], D)
    np.testing.assert_allclose(out["output"] + out.error, D, atol=1e-12)
    np.testing.assert_array_equal(out.trace("error").values, out.cleaned)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(out)).error, out.error)


@each_lagging
@pytest.mark.parametrize("samples", [1, 9, 60])
def test_epochs_and_thinned_recordings_line_up_too(system, samples):
    x, d = X[:samples], D[:samples]
    twice = system.run(x, d, epochs=2)
    np.testing.assert_allclose(twice.output + twice.error, np.tile(d, 2), atol=1e-12)
    np.testing.assert_array_equal(twice.error[:samples], system.run(x, d).error)
    np.testing.assert_array_equal(system.run(x, d, epochs=2, record_every=7).error, twice.error[6::7])


@pytest.mark.parametrize("system", [AdaptiveFilter(3), SystemIdentifier(3), NoiseCanceller(3)], ids=repr)
def test_each_channel_of_d_gets_a_filter_of_its_own(system):
    both = np.c_[D, lfilter([0, 2], 1, X)]
    out = system.run(X, both)
    np.testing.assert_allclose(out.weights, [PLANT, [0, 2, 0]], atol=0.02)
    np.testing.assert_allclose(system.stream()(X, both).error, out.error, atol=1e-12)
    board = Breadboard(x=DataSource(X), d=DataSource(both), job=system).connect("x", "job").connect("d", "job.desired")
    np.testing.assert_allclose(board.run(record="job.error")["job.error"], out.error, atol=1e-12)


def test_a_parameter_can_be_wired():
    board = Breadboard(x=DataSource(X), d=DataSource(D), step=Constant(0.1), job=SubbandFilter(3))
    board.connect("x", "job").connect("d", "job.desired").connect("step", "job.step_size")
    expected = SubbandFilter(3, step_size=0.1).run(X, D).error
    np.testing.assert_allclose(board.run(record="job.error")["job.error"], expected, atol=1e-12)
    with pytest.raises(WiringError, match="You can set it"):
        board.connect("step", "job.taps")


def test_a_parameter_can_be_set_in_mid_run_and_the_state_stays():
    stream = SubbandFilter(3).stream()
    weights = stream(X[:40], D[:40]).weights
    stream.simulation["step_size"] = 0
    assert stream.simulation["step_size"] == 0 and weights.any()
    np.testing.assert_array_equal(stream(X[40:], -D[40:]).weights, weights)


def test_a_parameter_that_the_board_is_derived_from_can_be_set():
    array = Beamformer(4, angle=10)
    wave = np.outer(np.ones(5), array.steering(30))
    simulation = Simulation(Breadboard(x=DataSource(wave), array=array).connect("x", "array"), record="array")
    assert abs(simulation.step()["array"][0]) < 0.9
    simulation["array.angle"] = 30
    np.testing.assert_allclose(simulation.run()["array"], 1)


@pytest.mark.parametrize("cut", [0, 77])
@each_lagging
def test_a_stream_can_be_pickled(system, cut):
    stream = system.stream()
    stream(X[:cut], D[:cut])
    twin = pickle.loads(pickle.dumps(stream))
    np.testing.assert_array_equal(twin(X[cut:], D[cut:]).error, stream(X[cut:], D[cut:]).error)


def test_a_stream_is_compiled_before_its_first_chunk():
    wide = np.c_[X, X] * 1j
    for stream, x in (AdaptiveFilter(13).stream(), X), (AdaptiveFilter(13).stream(like=(wide, D)), wide):
        program = Simulation(AdaptiveFilter(13), record=["output", "error"], inputs={"input": x, "desired": D})
        assert program.stepper.machine.program.loops
        assert stream(x, D).samples == len(D)


@pytest.mark.parametrize("system", [AdaptiveFilter(3), SystemIdentifier(3), LAGGING[0]], ids=repr)
def test_predict_filters_new_input_with_the_final_weights(system):
    out = system.run(X, D)
    bias = out.final.get("synapse.bias", 0)
    np.testing.assert_allclose(out.predict(NEW), lfilter(out.weights, 1, NEW) + bias, atol=1e-9)
    with pytest.raises(DataError, match="1 wide"):
        out.predict(np.c_[NEW, NEW])


def test_predict_on_one_signal_and_on_a_model_that_feeds_back_d():
    assert Predictor(2, bias=False).run(np.arange(100)).predict([5, 7, 9])[-1] == pytest.approx(9, abs=0.05)
    model, new = EquationErrorIIR(0, 1).run(X, lfilter([1], [1, -0.5], X)), lfilter([1], [1, -0.5], NEW)
    np.testing.assert_allclose(model.predict(NEW, new), new, atol=0.01)


def test_predict_finds_the_source_and_the_output_of_a_board():
    board = learner(X, 2 * X, LMSAdaptor(0.1))
    np.testing.assert_allclose(board.run().predict([1, 2, 3]), [2, 4, 6])
    np.testing.assert_allclose(board.run().predict({"x": [1], "d": [5]}, output="criterion.error"), [3])
    with pytest.raises(DataError, match=r'predict\(\{"d": \.\.\., "x": \.\.\.\}\)'):
        board.run().predict([1], output="criterion.error")
    board.remove("d").replace("x", GaussianNoise()).connect("x", "criterion.desired")
    np.testing.assert_allclose(board.run(samples=400, seed=0).predict([3, 4]), [3, 4])


def test_predict_lines_up_with_the_data_under_a_delay_and_checks_the_columns():
    late = pd.DataFrame({"late": np.r_[0, 0, X[:-2]], "other": X[::-1]})
    out = NoiseCanceller(6, delay=2).run(late, D)
    assert np.std((D - out.predict(late))[10:-10]) < 0.05
    with pytest.raises(DataError, match="trained on"):
        out.predict(late[["other", "late"]])


@pytest.mark.parametrize("turn", [1, 1j])
@pytest.mark.parametrize("offset", [1e2, 1e4, 1e7])
def test_an_offset_of_any_size_leaves_least_squares_with_a_bias_as_it_is(offset, turn):
    np.testing.assert_allclose(SystemIdentifier(3).run(X + turn * offset, D - offset).weights, PLANT, atol=1e-5)
    tone = np.sin(0.3 * np.arange(400)) + 0.01 * X
    errors = [Predictor(4, bias=True).run(tone + level).error[200:].std() for level in (0, turn * offset)]
    assert errors[1] < 1.1 * errors[0]


def test_the_cleaned_signal_is_what_an_audio_file_gets(tmp_path):
    out = AdaptiveFilter(3).run(X, D)
    out.save(tmp_path / "clean.wav", rate=8000)
    np.testing.assert_allclose(soundfile.read(tmp_path / "clean.wav")[0], out.cleaned, atol=1e-6)
    assert list(out.to_pandas()) == ["output", "error"] and list(out.to_pandas(["cleaned"])) == ["cleaned"]


def test_references_in_rows_and_a_source_in_place_of_its_data_are_named():
    with pytest.raises(DataError, match="x looks transposed"):
        NoiseCanceller().run(np.c_[X, X].T, D)
    with pytest.raises(DataError, match=r"give its \.data"):
        NoiseCanceller().run(DataSource(X), D)

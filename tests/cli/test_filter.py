import os
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import lfilter

from adaflow.blocks import (
    AdaptiveFilter,
    DataSource,
    Equalizer,
    HumCanceller,
    LineEnhancer,
    LMSAdaptor,
    LpCriterion,
    NLMSAdaptor,
    NoiseCanceller,
    Predictor,
    RLSAdaptor,
)
from adaflow.cli import main, streaming
from adaflow.cli.report import Outline
from adaflow.cli.systems import is_receiver, systems
from adaflow.generate import engines
from adaflow.kit import Adaptor, Criterion
from adaflow.reference import kinds_of
from tests.blocks.bench import all_rows

X = np.random.default_rng(0).uniform(-0.5, 0.5, 301).astype("f4").astype(float)
D = (np.convolve(X, [0.5, -0.25])[:301] + 0.01 * X[::-1]).astype("f4").astype(float)
FILES = "filter --input far.wav --desired mic.wav"


@pytest.fixture(autouse=True)
def files(adaflow, monkeypatch):
    monkeypatch.setattr(streaming, "CHUNK", 37)
    soundfile.write("far.wav", X, 8000, "FLOAT")
    soundfile.write("mic.wav", D, 8000, "FLOAT")
    soundfile.write("fast.wav", D, 16000, "FLOAT")
    soundfile.write("short.wav", D[:200], 8000, "FLOAT")
    np.savetxt("table.csv", np.c_[X, D, 9 * D], delimiter=";", header="u;y;loud", comments="")


def test_it_writes_what_the_library_gives(adaflow):
    facts = adaflow.json(f"{FILES} --taps 4 -o clean.wav --estimate echo.npy --weights w.csv --plot report.png")
    out = NoiseCanceller(4).run(X, D)
    clean, rate = soundfile.read("clean.wav", dtype="float32")
    assert (clean.tolist(), rate) == (out.error.astype("f4").tolist(), 8000)
    assert np.array_equal(np.load("echo.npy"), out.output)
    assert facts["weights"] == DataSource.from_file("w.csv").data.tolist() == out.weights.tolist()
    for key, start in (("reduction_db", 0), ("second_half_reduction_db", 150)):
        assert facts[key] == pytest.approx(10 * np.log10(np.var(D[start:]) / np.var(out.error[start:])))
    assert Path("report.png").read_bytes().startswith(b"\x89PNG")


def test_choosing_columns_and_the_algorithm(adaflow):
    line = "filter --input table.csv --input-columns u --desired-columns 1 --taps 2 --adaptor lms --criterion lp"
    facts = adaflow.json(f"{line} --step-size 0.2 --set p=1.5 adaptor.every=2")
    assert facts["weights"] == AdaptiveFilter(2, LMSAdaptor(0.2, every=2), LpCriterion(1.5)).run(X, D).weights.tolist()
    assert "200 samples" in adaflow("filter --input far.wav --desired short.wav --taps 2 --trim")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{FILES} --adaptor nlms", "needs --taps"),
        (f"{FILES} --taps 0", "whole number"),
        (f"{FILES} --taps 2 --adaptor nlsm", "no adaptor"),
        (f"{FILES} --taps 2 --set stepsize=1", "adaptor.step_size"),
        (f"{FILES} --taps 2 --set every", "name"),
        (f"{FILES} --taps 2 --step-size __import__('os')", "must be a number"),
        (f"{FILES} --taps 2 --loud", "unrecognized"),
        (f"{FILES} --taps 2 -o ./mic.wav", "it is an input"),
        (f"{FILES} --taps 2 -o a.wav --estimate a.wav", "another output"),
        (f"{FILES} --taps 2 -o clean.doc", "suffix"),
        (f"{FILES} --taps 2 -o clean.wav --plot nowhere/a.png", "no folder"),
        (f"{FILES} --taps 2 -o clean.wav --adaptor lms --step-size 90", "diverged"),
        ("filter --input far.wav --taps 2", "--desired"),
        ("filter --input gone.wav --desired mic.wav --taps 2", "gone.wav"),
        ("filter --input far.wav --desired short.wav --taps 2", "--trim"),
        ("filter --input far.wav --desired fast.wav --taps 2", "16000 Hz"),
        ("filter --input table.csv --desired-columns y --taps 2", "--input-columns"),
        ("filter --input table.csv --input-columns u --desired-columns y --taps 2 -o a.wav", "--rate"),
        ("filter --input far.wav --desired table.csv --desired-columns loud --estimate a.flac", "--subtype FLOAT"),
    ],
)
def test_an_error_takes_one_line_and_writes_nothing(adaflow, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in adaflow.error(line)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_an_input_is_known_by_a_hard_link(adaflow):
    os.link("mic.wav", "hard.wav")
    assert "it is an input" in adaflow.error(f"{FILES} --taps 2 -o hard.wav")


def test_an_input_is_known_by_a_symbolic_link(adaflow, symlink):
    symlink("far.wav", "soft.wav")
    assert "it is an input" in adaflow.error(f"{FILES} --taps 2 -o soft.wav")


def test_help_offers_every_choice(capsys):
    with pytest.raises(SystemExit):
        main(["filter", "--help"])
    words = capsys.readouterr().out.replace(",", " ").split()
    assert {*kinds_of(Adaptor), *kinds_of(Criterion), *systems()} <= set(words)


def as_words(block, prefix=""):
    for name, value in block.values.items():
        if hasattr(value, "fields"):
            yield f"{prefix}{name}={type(value).__name__}"
            yield from as_words(value, f"{prefix}{name}.")
        else:
            yield f"'{prefix}{name}={np.asarray(value).tolist()}'"


SYSTEM_ROWS = [
    row for row in all_rows() if row.name in systems() and np.ndim(row.block.values.get("secondary_path")) < 3
]


@pytest.mark.parametrize("row", SYSTEM_ROWS, ids=lambda row: row.name)
def test_every_system_gives_what_its_run_does(adaflow, row):
    system, x, d = row.block, X[:100], D[:100]
    if is_receiver(type(system)):
        x, d = x if np.isrealobj(system.points) else x + 1j * d, np.resize(system.points, 50)
    elif row.name == "Beamformer":
        x = x[:, None] * np.exp(1j * np.arange(3))
    signals = {"input": x, "desired": d} if "desired" in system.parts else {"input": x}
    for name, signal in signals.items():
        np.save(name, signal)
    files = " ".join(f"--{name} {name}.npy" for name in signals)
    adaflow(f"filter {files} --system {row.name} --error e.npy --estimate y.npy --set {' '.join(as_words(system))}")
    out = system.run(*signals.values())
    np.testing.assert_allclose([np.load("e.npy"), np.load("y.npy")], [out.error, out.output], atol=1e-12)


def test_the_files_give_the_rate_and_the_channels(adaflow):
    soundfile.write("both.wav", np.c_[X, D], 8000, "FLOAT")
    adaflow("filter --input both.wav --system hum-canceller -o hum.npy --plot hum.png")
    assert np.array_equal(np.load("hum.npy"), HumCanceller(8000).run(np.c_[X, D]).error)
    adaflow("filter --input far.wav --system line-enhancer -o tones.npy")
    assert np.array_equal(np.load("tones.npy"), LineEnhancer().run(X).output)


def test_a_fractionally_spaced_equalizer_trains_on_a_short_file(adaflow):
    sent = np.sign(X[:150])
    np.save("sent.npy", sent[:60])
    np.save("received.npy", received := np.convolve(np.repeat(sent, 2), [1, 0.3])[:300])
    files = "--input received.npy --desired sent.npy -o out.npy --plot out.png"
    facts = adaflow.json(f"filter {files} --system equalizer --taps 6 --set samples_per_symbol=2")
    assert np.array_equal(np.load("out.npy"), Equalizer(6, samples_per_symbol=2).run(received, sent[:60]).output)
    assert facts["second_half_reduction_db"] > 30


RULE_ROWS = list(
    {row.name: row for row in all_rows() if isinstance(row.block, Adaptor | Criterion) and not row.wire}.values()
)


@pytest.mark.slow
@pytest.mark.parametrize("row", RULE_ROWS, ids=lambda row: row.name)
def test_every_adaptor_and_criterion_can_be_chosen(adaflow, row):
    role = "adaptor" if isinstance(row.block, Adaptor) else "criterion"
    words = " ".join(["taps=3", *as_words(row.block, f"{role}.")])
    if role == "criterion" and "desired" not in row.block.input_ports:
        assert "is blind" in adaflow.error(f"{FILES} --criterion {row.name} --set {words}")
        return
    facts = adaflow.json(f"{FILES} --samples 50 --{role} {row.name} --set {words}")
    assert facts["weights"] == AdaptiveFilter(3, **{role: row.block}).run(X[:50], D[:50]).weights.tolist()


@pytest.mark.parametrize("length", [1, 2, 7, 1999, 4001])
def test_an_outline_does_not_depend_on_its_chunks(length):
    signal, outline = np.random.default_rng(0).standard_normal(length), Outline(length)
    for chunk in np.array_split(signal, 9):
        outline.add(chunk)
    assert outline.high.tolist() == [part.max() for part in np.split(signal, outline.edges[1:-1])]
    assert outline.power(length // 2) == pytest.approx(np.mean(signal[length // 2 :] ** 2))
    assert outline.variance(length // 2) == pytest.approx(np.var(signal[length // 2 :]))


@pytest.mark.slow
def test_memory_does_not_grow_with_length(adaflow, monkeypatch):
    monkeypatch.setattr(streaming, "CHUNK", 2**14)
    peaks = []
    for repeats in (1, 1000, 5000):  # the last two are longer than the excerpt that problems are sought in
        soundfile.write("long.wav", np.tile(np.c_[X, D], (repeats, 1)), 8000)
        with monkeypatch.context() as compiled:
            compiled.setattr("adaflow.run.machine.loop_of", engines.loop_of)
            tracemalloc.start()
            adaflow("filter --input long.wav --input-columns left --desired-columns right --taps 4 -o clean.wav")
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    assert peaks[2] < 1.1 * peaks[1]


@pytest.mark.slow
def test_real_echo(adaflow, data, monkeypatch):
    monkeypatch.setattr("adaflow.run.machine.loop_of", engines.loop_of)
    files = f"--input {data}/aec/farend_singletalk_lpb.wav --desired {data}/aec/farend_singletalk_mic.wav"
    facts = adaflow.json(f"filter {files} --samples 163840 --taps 2048 --set regularization=0.1 --error error.npy")
    mic, error = soundfile.read(f"{data}/aec/farend_singletalk_mic.wav")[0][81920:163840], np.load("error.npy")[81920:]
    assert 10 * np.log10(np.mean(mic**2) / np.mean(error**2)) == pytest.approx(17.0523, abs=1e-4)  # as padasip gives
    assert facts["second_half_reduction_db"] == pytest.approx(10 * np.log10(mic.var() / error.var()), abs=1e-4)


@pytest.mark.parametrize(
    ("desired", "said"),
    [
        (np.full(40, 3.0), "nothing to remove in the second half, where the signal is constant"),
        (2 * (-1.0) ** np.arange(40), "complete in the second half, where the error is constant"),
    ],
)
def test_a_reduction_that_has_no_number_is_put_in_words(adaflow, desired, said):
    np.save("x.npy", (-1.0) ** np.arange(40))
    np.save("d.npy", desired)
    printed = adaflow("filter --input x.npy --desired d.npy --taps 1 --adaptor lms --step-size 1")
    assert said in printed and "inf" not in printed


def test_a_system_that_looks_ahead_gets_whole_signals(adaflow, monkeypatch):
    monkeypatch.setattr(Equalizer, "looks_ahead", True)
    sent = np.sign(X)
    np.save("known.npy", sent[100:200])
    np.save("received.npy", received := np.convolve(sent, [1, 0.3])[:301])
    adaflow("filter --input received.npy --desired known.npy --system equalizer --taps 6 -o out.npy --plot out.png")
    assert np.array_equal(np.load("out.npy"), Equalizer(6).run(received, sent[100:200]).output)


def test_it_gives_the_finished_model_of_a_plant(adaflow):
    np.save("d.npy", lfilter([1, 0.5], [1, -1.8, 0.97], X))
    line = "filter --input far.wav --desired d.npy --system output-error-iir --set zeros=1 poles=2 --weights w.npy"
    np.testing.assert_allclose([adaflow.json(line)["weights"], np.load("w.npy")], [[1, 0.5, 1.8, -0.97]] * 2, atol=1e-6)


@pytest.mark.parametrize(
    ("system", "setting", "adaptor"),
    [
        (LineEnhancer, "--step-size 0.1", NLMSAdaptor(0.1)),
        (Predictor, "--step-size 0.1", NLMSAdaptor(0.1)),
        (Predictor, "--set adaptor.forgetting=0.9", RLSAdaptor(0.9)),
    ],
)
def test_a_rules_argument_names_a_rule_that_takes_it(adaflow, system, setting, adaptor):
    facts = adaflow.json(f"filter --input table.csv --input-columns u --system {system.__name__} --taps 2 {setting}")
    np.testing.assert_allclose(facts["weights"], system(2, adaptor).run(X).weights, atol=1e-12)

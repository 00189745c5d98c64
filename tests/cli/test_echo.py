"""`adaflow filter --system echo-canceller`, against the library's `run` and the delay and drift that were put in."""

import numpy as np
import pytest
import soundfile

from adaflow.blocks import EchoCanceller
from adaflow.demos.echo_canceller import RATE, drifting
from tests.blocks.echo.calls import delayed, simulated
from tests.boards import decibels

pytestmark = pytest.mark.slow
COMMAND = "filter --system echo-canceller --input far.wav --desired mic.wav"


@pytest.fixture
def uncompiled():
    """Whole calls are too long for the Python engine."""


def call(delay, drift=0, volume=0.5):
    """Its last chunk is a few samples long."""
    far, _, noise, _ = simulated(0, 9)
    signals = {"far.wav": far, "mic.wav": drifting(delayed(volume * far, delay), drift) + noise}
    for name, signal in signals.items():
        soundfile.write(name, 0.05 * signal[: 2**17 + 5], RATE, "DOUBLE")
    return [soundfile.read(name)[0] for name in signals]


def test_it_prints_the_delay_and_the_drift(adaflow):
    out = EchoCanceller(rate=RATE).run(*call(2000, 120))
    assert out.delay == pytest.approx(2000 + 120e-6 * 2**17, abs=3)
    assert out.drift == pytest.approx(120, abs=3)
    lines = adaflow(f"{COMMAND} --plot report.svg").splitlines()
    assert f"Delay: {out.delay:,.0f} samples, {out.delay / 16:.1f} ms; drift: {out.drift:+.0f} ppm" in lines
    assert not adaflow.remarks
    facts = adaflow.json(COMMAND)
    assert facts["delay_samples"] == out.delay and facts["drift_ppm"] == pytest.approx(out.drift, abs=0.5)
    assert len(facts["reduction_over_time_db"]) == 10 and min(facts["reduction_over_time_db"][5:9]) > 30


def test_with_no_echo_it_makes_up_no_delay_or_drift(adaflow):
    call(0, volume=0)
    assert "No echo was found" in adaflow(COMMAND).splitlines()
    facts = adaflow.json(COMMAND)
    assert facts["delay_samples"] is None and facts["drift_ppm"] is None


@pytest.mark.parametrize("delay", [9000, 40_000, -3000])
def test_it_reaches_a_distant_echo(adaflow, delay):
    call(delay)
    facts = adaflow.json(COMMAND)
    assert facts["delay_samples"] == delay and not facts["problems"]
    assert min(facts["reduction_over_time_db"][6:9]) > 30


def test_it_names_the_setting_for_files_that_seem_swapped(adaflow):
    far, echo, noise, _ = simulated(0, 9)
    soundfile.write("mic.wav", 0.05 * far, RATE, "DOUBLE")
    soundfile.write("far.wav", 0.05 * (delayed(echo, 3000) + noise), RATE, "DOUBLE")
    adaflow(COMMAND)
    assert "swap" in adaflow.remarks and "--set lead=3" in adaflow.remarks


def test_it_starts_again_for_a_microphone_that_leads(adaflow, tmp_path):
    far, mic = call(-1600)
    assert "Delay: -1,600 samples, -100.0 ms; drift: " in adaflow(f"{COMMAND} --output clean.wav")
    assert "microphone leads" in adaflow.remarks and "warning" not in adaflow.remarks
    cleaned = soundfile.read("clean.wav")[0]
    np.testing.assert_allclose(cleaned, EchoCanceller(rate=RATE).run(far, mic).cleaned, atol=1e-6)
    assert decibels(mic[3 * RATE :], cleaned[3 * RATE : -RATE // 4]) > 35
    assert {path.name for path in tmp_path.iterdir()} == {"far.wav", "mic.wav", "clean.wav"}

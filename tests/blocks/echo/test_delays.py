"""The echo canceller finds an echo that is far away or made of tones, and none where there is none."""

import numpy as np
import pytest
from scipy.signal import fftconvolve

from adaflow import AdaflowWarning
from adaflow.blocks import EchoCanceller
from adaflow.demos.echo_canceller import RATE, drifting, room, speech
from tests.blocks.echo.calls import delayed, real_calls, simulated, talker_loss
from tests.boards import decibels

pytestmark = pytest.mark.slow
DEFAULT = EchoCanceller(rate=RATE)
TONES = {  # frequencies, and the seconds on and off
    "steady": ((1000,), (9, 0)),
    "ringing": ((440, 480), (2, 1)),
    "double ring": ((400, 450), (0.4, 0.2, 0.4, 1)),
    "busy": ((480, 620), (0.5, 0.5)),
    "beeps": ((1000,), (0.1, 0.1)),
}


def tones(name, seconds):
    (frequencies, cadence), time = TONES[name], np.arange(seconds * RATE) / RATE
    is_on = np.searchsorted(np.cumsum(cadence), time % sum(cadence), "right") % 2 == 0
    return is_on * sum(np.sin(2 * np.pi * hertz * time) for hertz in frequencies)


@pytest.mark.parametrize("delay", [8300, 12_000, 31_000])
def test_a_stream_cancels_an_echo_up_to_2_s_late(delay):
    far, _, noise, _ = simulated(12, 7)
    mic = delayed(0.5 * far, delay) + noise
    out = DEFAULT.stream()(far, mic)
    assert out.delay == delay and decibels(mic[5 * RATE :], out.cleaned[5 * RATE :]) > 35


def test_it_follows_a_jump_to_a_long_delay_and_back():
    far, echo, noise, _ = simulated(16, 18)
    mic = np.where(abs(np.arange(len(far)) / RATE - 9) < 3, delayed(echo, 20_000), echo) + noise
    cleaned = DEFAULT.run(far, mic).cleaned
    for stretch in slice(10 * RATE, 12 * RATE), slice(16 * RATE, None):
        assert decibels(mic[stretch], cleaned[stretch]) > 30


@pytest.mark.parametrize("delay", [-40_000, -2200, 33_000, 150_000])
def test_a_run_cancels_an_echo_outside_the_search(delay):
    far, echo, noise, _ = simulated(17, 25)
    mic = drifting(np.roll(echo, delay), 100)[: 15 * RATE] + noise[: 15 * RATE]
    out = DEFAULT.run(far[: len(mic)], mic)
    assert 0 < out.delay - delay < 500 and not out.problems
    assert decibels(mic[11 * RATE : 12 * RATE], out.cleaned[11 * RATE : 12 * RATE]) > 30


@pytest.mark.parametrize(
    ("delay", "kind", "name"), [(40_000, "beyond the taps", "delay"), (-3000, "desired leads", "lead")]
)
def test_a_stream_names_the_setting_that_reaches_its_echo(delay, kind, name):
    far, _, noise, _ = simulated(12, 8)
    mic = delayed(0.5 * far, delay) + noise
    out = DEFAULT.stream()(far, mic)
    (problem,) = out.problems_given(far, mic, delayed(out.error, -DEFAULT.latency))
    assert problem.kind == kind and f"{name}={abs(delay)}" in problem.message
    out = DEFAULT.replace(**{name: abs(delay)}).stream()(far, mic)
    assert out.delay == delay and decibels(mic[5 * RATE :], out.cleaned[5 * RATE :]) > 35


def test_a_talker_whom_the_far_end_echoes_back_is_kept():
    near, returned, noise, far = simulated(18, 10)
    with pytest.warns(AdaflowWarning, match="swap"):
        out = DEFAULT.run(far + delayed(returned, 5000), near + noise)
    assert talker_loss(near, out.cleaned) < 0.5


def test_voices_that_match_by_chance_are_no_problem():
    for seed in range(1000, 1040):
        far, _, noise, near = simulated(seed, 4)
        assert not DEFAULT.run(far, noise + near).problems


@pytest.mark.parametrize("delay", [12_000, 50_000, -5400])
def test_real_calls_are_cleaned_as_well_when_they_are_out_of_step(data, delay):
    early, late = (0, abs(delay)), (abs(delay), 0)
    for call in real_calls(data):
        usual, half = DEFAULT.run(call.far, call.mic), len(call.mic) // 2
        out = DEFAULT.run(*map(np.pad, (call.far, call.mic), (early, late) if delay > 0 else (late, early)))
        assert abs(out.delay - delay - usual.delay) < 200 and not out.problems
        assert decibels(out.cleaned[max(delay, 0) :][half : len(call.mic)], usual.cleaned[half:]) < 2


@pytest.mark.parametrize("name", TONES)
def test_the_echo_of_tones_is_cancelled_and_so_is_the_voice_that_follows(name):
    rng, reductions = np.random.default_rng(19), []
    for delay in 0, 2500, 5000, 7000:
        far, path = np.r_[tones(name, 5), speech(rng, 2 * RATE)], np.pad(room(rng), (delay, 0))
        mic = fftconvolve(far, path)[: len(far)] + 1e-3 * rng.standard_normal(len(far))
        out = DEFAULT.run(far, mic)
        assert abs(out.delay - abs(path).argmax()) < 200 and not out.problems
        reductions += [decibels(mic[part], out.cleaned[part]) for part in (slice(RATE, 5 * RATE), slice(-RATE, None))]
    assert min(reductions) > 20 and np.mean(reductions) > 40


@pytest.mark.parametrize("name", TONES)
@pytest.mark.parametrize(("volume", "most"), [(0, 0.3), (1, 2)])
def test_a_talker_is_heard_over_tones(name, volume, most):
    _, _, noise, near = simulated(20, 5)
    far = tones(name, 5)
    near[:RATE] = 0
    echo = volume * fftconvolve(far, np.pad(room(np.random.default_rng(21)), (2000, 0)))[: len(far)]
    assert talker_loss(near, DEFAULT.run(far, echo + noise + near).cleaned) < most

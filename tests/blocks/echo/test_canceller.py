"""The whole echo canceller. The quick tests share one compiled board, the default one at 16 kHz."""

import numpy as np
import pytest
from scipy.ndimage import uniform_filter
from scipy.signal import butter, fftconvolve, istft, stft

from adaflow import AdaflowWarning, DataError
from adaflow.blocks import EchoCanceller
from adaflow.blocks.systems.echo_canceller import high_pass
from adaflow.demos.echo_canceller import RATE, drifting, room, speech
from tests import recordings
from tests.blocks.echo.calls import delayed, headset_calls, linear, real_calls, removed, simulated, talker_loss
from tests.boards import decibels

DEFAULT = EchoCanceller(rate=RATE)
RATES = [8000, 11_025, 16_000, 22_050, 32_000, 44_100, 48_000]
slow = pytest.mark.slow


@pytest.mark.parametrize(("delay", "drift"), [(0, 0), (1000, -300), (7600, 300)])
def test_it_finds_the_delay_and_the_drift(delay, drift):
    far, _, noise, _ = simulated(delay, 6)
    mic = drifting(delayed(0.5 * far, delay + 40), drift) + noise
    out = DEFAULT.run(far, mic)
    assert out.delay == pytest.approx(delay + 40 + 1e-6 * drift * len(far), abs=10)
    assert out.drift == pytest.approx(drift, abs=3)
    assert decibels(mic[3 * RATE :], out.cleaned[3 * RATE :]) > 35
    assert not out.problems


def test_a_delay_is_a_value():
    assert EchoCanceller(rate=RATE, delay=5000).structure == DEFAULT.structure


def test_its_loop_is_short_enough_to_stay_in_one_piece():
    """Cut into stages, it takes a quarter longer."""
    assert "stage" not in DEFAULT.stream().simulation.source


def test_a_stream_gives_what_a_run_gives():
    far, echo, noise, near = simulated(1, 2)
    mic, stream = echo + noise + near, DEFAULT.stream()
    parts = [stream(far[start : start + 999], mic[start : start + 999]) for start in range(0, len(far), 999)]
    late = np.concatenate([part.cleaned for part in [*parts, stream.flush()]])
    np.testing.assert_array_equal(late[DEFAULT.latency :], DEFAULT.run(far, mic).cleaned)


@pytest.mark.parametrize("levels", [(1e-8, 1), (1, 1e-8), (32768, 32768), (1e-6, 1e6)])
def test_neither_level_matters(levels):
    far, echo, noise, near = simulated(2, 3)
    mic = echo + noise + near * (np.arange(len(far)) > 2 * RATE)
    scaled = DEFAULT.run(levels[0] * far, levels[1] * mic).cleaned / levels[1]
    np.testing.assert_allclose(scaled, DEFAULT.run(far, mic).cleaned, atol=1e-6)


@pytest.mark.parametrize("floors", [(0, 0), (0, 1e-4), (1e-4, 0), (1e-4, 1e-4), (1e-9, 1e-3), (1e-3, 1e-6)])
def test_a_long_quiet_opening_does_no_harm(floors):
    far, echo, noise, _ = simulated(3, 5)
    quiet, mic = np.random.default_rng(0).standard_normal((2, 20 * RATE)), echo + noise
    cleaned = DEFAULT.run(np.r_[floors[0] * quiet[0], far], np.r_[floors[1] * quiet[1], mic]).cleaned
    assert decibels(mic[-3 * RATE :], cleaned[-3 * RATE :]) > 35
    assert np.abs(cleaned).max() < 1.5 * np.abs(mic).max()


@pytest.mark.parametrize("kind", [*recordings.BASIC, *recordings.MISHAPS])
def test_it_does_no_harm_on_ordinary_recordings(kind):
    """It takes out the offset, and may turn down a steady near end, so what is left is judged against the recording."""
    for seed in range(3):
        case = recordings.draw(kind, seed, samples=5 * RATE)
        cleaned, last = DEFAULT.run(case.reference, case.recording).cleaned, slice(-len(case.wanted) // 4, None)
        assert case.peak(cleaned + np.median(case.recording)) <= 3
        if kind != "short_record":
            assert cleaned[last].var() < 1.1 * case.wanted[last].var() + 0.01 * case.recording[last].var()


def test_the_talker_comes_through_double_talk_and_an_echoless_call():
    far, echo, noise, near = simulated(4, 10)
    near[: 3 * RATE] = 0
    for mic, least in [(echo + noise + near, 10), (noise + near, 25)]:
        cleaned = DEFAULT.run(far, mic).cleaned
        assert decibels(near, cleaned - near) > least
        assert abs(decibels(near[3 * RATE :], cleaned[3 * RATE :])) < 1
    out = DEFAULT.run(far, noise + near)
    assert np.isnan(out.delay) and np.isnan(out.drift)


def test_without_an_echo_a_talker_who_starts_with_the_far_end_is_not_turned_down():
    for seed in range(30, 36):
        far, _, noise, near = simulated(seed, 1)
        assert talker_loss(near[: RATE // 4], DEFAULT.run(far, noise + near).cleaned[: RATE // 4]) < 0.5


def test_a_note_that_both_ends_hold_is_no_echo():
    far, _, noise, near = simulated(13, 6)
    time = np.arange(len(far)) / RATE
    note = np.sin(2 * np.pi * 220 * time)
    assert np.isnan(
        DEFAULT.run(far + note * (abs(time - 4) < 0.3), noise + near + note * (abs(time - 4.2) < 0.3)).delay
    )


def test_the_echo_of_a_ringing_tone_is_cancelled_at_once():
    rng, time = np.random.default_rng(14), np.arange(RATE // 2) / RATE
    far = np.sin(2 * np.pi * 440 * time) + np.sin(2 * np.pi * 480 * time)
    mic = delayed(fftconvolve(far, room(rng))[: len(far)], 500) + 1e-3 * rng.standard_normal(len(far))
    assert decibels(mic[4000:7000], DEFAULT.run(far, mic).cleaned[4000:7000]) > 35


@pytest.mark.parametrize(("floor", "volume"), [(0, 1), (1, 1), (1, 0.3), (1, 3)])
def test_the_echo_is_cancelled_again_soon_after_a_mute(floor, volume):
    """With no floor the microphone is muted, and otherwise the loudspeaker."""
    for seed in range(20, 23):
        far, echo, noise, _ = simulated(seed, 10)
        spans = [4 * RATE, 3 * RATE, 3 * RATE]
        mic = drifting(echo, 100) * np.repeat([1, 0, volume], spans) + noise * np.repeat([1, floor, 1], spans)
        assert decibels(mic[8 * RATE : 9 * RATE], DEFAULT.run(far, mic).cleaned[8 * RATE : 9 * RATE]) > 25


def test_a_silent_opening_does_not_make_it_gate_the_background():
    far, echo, noise, _ = simulated(11, 5)
    cleaned = DEFAULT.run(np.pad(far, (RATE, 0)), np.pad(echo + noise, (RATE, 0))).cleaned
    assert cleaned[3 * RATE :].reshape(-1, RATE // 4).std(axis=1).min() > 0.1 * noise.std()


@pytest.mark.parametrize("drift", [700, -700])
def test_a_drift_that_it_cannot_follow_is_a_problem(drift):
    far, _, noise, _ = simulated(12, 6)
    with pytest.warns(AdaflowWarning, match="sample rates"):
        out = DEFAULT.run(far, drifting(delayed(0.5 * far, 1000), drift) + noise)
    assert [problem.kind for problem in out.problems] == ["too much drift"]


def test_a_stream_can_say_that_its_microphone_leads():
    far, _, noise, _ = simulated(8, 3)
    (problem,) = DEFAULT.stream()(far, delayed(far, -700) + noise).problems
    assert problem.kind == "desired leads" and "lead=700" in problem.message


@pytest.mark.parametrize(("given", "first_lag"), [(None, 0), (1500, 1500), (4000, 1900 - 128)])
def test_the_weights_hold_the_whole_echo_wherever_it_lies(given, first_lag):
    far, path = np.random.default_rng(13).standard_normal(3 * RATE), np.zeros(1900 + 2048)
    path[[1900, 2500]] = 0.5, 0.2
    out = EchoCanceller(rate=RATE, delay=given).run(far, fftconvolve(far, path)[: len(far)])
    assert out.first_lag == first_lag
    np.testing.assert_allclose(out.weights, path[first_lag:], atol=0.01)


@pytest.mark.parametrize("offset", [0, 100])
def test_the_last_frame_is_cleaned_as_well_as_the_rest(offset):
    far, echo, noise, _ = simulated(5, 5)
    mic = echo + noise
    for end in range(3 * RATE, 5 * RATE, 6001):
        cleaned = DEFAULT.run(far[:end] + offset, mic[:end] - offset).cleaned
        assert len(cleaned) == end
        assert decibels(mic[:end], cleaned[-256:]) > 40


def test_lost_packets_and_a_muted_microphone_let_no_echo_through():
    far, echo, noise, _ = simulated(15, 7)
    heard = np.repeat(np.random.default_rng(0).random(350) > 0.05, 320)
    heard[3 * RATE : 5 * RATE] = False
    cleaned = DEFAULT.run(far, (echo + noise) * heard).cleaned
    assert decibels(echo[5 * RATE :], cleaned[5 * RATE :]) > 40


@slow
def test_the_echo_behind_a_gate_is_turned_down():
    """The gate works on each bin, as a device's own noise suppressor does."""
    reductions = []
    for seed in range(40, 44):
        far, echo, noise, _ = simulated(seed, 8)
        spectra = stft(echo + noise, nperseg=320)[2]
        power = uniform_filter(abs(spectra) ** 2, (9, 3))
        mic = istft(spectra * (power / (power + power.mean(axis=1, keepdims=True))) ** 1.5)[1]
        reductions.append(decibels(mic[4 * RATE :], DEFAULT.run(far, mic).cleaned[4 * RATE :]))
    assert np.mean(reductions) > 20


def test_the_weights_are_the_echo_path_and_predict_its_echo():
    rng = np.random.default_rng(6)
    far, new = rng.standard_normal((2, 3 * RATE))
    path = np.r_[np.zeros(3000), 0.5, -0.3, 0.1]
    out = DEFAULT.run(far, fftconvolve(far, path)[: len(far)])
    assert len(out.weights) == 3000 + 2048
    np.testing.assert_allclose(out.weights, np.pad(path, (0, 2045)), atol=0.005)
    echo = fftconvolve(new, path)[: len(new)]
    assert decibels(echo, out.predict(new) - echo) > 30
    with pytest.raises(DataError, match="learned from 1"):
        out.predict(np.c_[new, new])


@pytest.mark.parametrize(
    "rate", [rate if rate in (16_000, 48_000) else pytest.param(rate, marks=pytest.mark.slow) for rate in RATES]
)
def test_with_the_far_end_silent_the_talker_passes_from_100_hz_up(rate):
    time, canceller = np.arange(rate // 5) / rate, EchoCanceller(rate=rate)
    assert canceller.latency <= 0.04 * rate
    voice = np.sin(2 * np.pi * 100 * time)
    cleaned = canceller.run(0 * voice, voice, engine="python").cleaned
    assert abs(decibels(voice[rate // 20 : -rate // 20], cleaned[rate // 20 : -rate // 20])) < 0.5


@pytest.mark.parametrize("taps", [None, 64, 512])
def test_without_a_rate_it_takes_out_no_low_voice(taps):
    voice = np.sin(2 * np.pi * 100 * np.arange(4800) / 48_000)
    out = EchoCanceller(taps).run(0 * voice, voice, engine="python")
    assert abs(decibels(voice[2400:], out.cleaned[2400:])) < 0.1


def test_taps_frame_delay_and_cutoff_can_be_given():
    far = np.random.default_rng(0).standard_normal(4000)
    mic = np.convolve(far, np.r_[np.zeros(300), 0.5, -0.3, 0.1])[:4000]
    canceller = EchoCanceller(64, 128, delay=268, cutoff=0)
    out = canceller.run(far, mic, engine="python")
    assert canceller.latency == 128 and out.error[3000:].std() < 0.01 * mic.std()
    np.testing.assert_allclose(out.output + out.error, mic, atol=1e-12)
    np.testing.assert_allclose(out.weights, np.pad([0.5, -0.3, 0.1], (32, 29)), atol=0.01)


@slow
@pytest.mark.parametrize("seed", range(100, 103))
def test_drift_costs_the_linear_filter_under_5_db(seed):
    far, echo, noise, _ = simulated(seed, 8)
    undisturbed = removed(far, delayed(echo, 2000), noise, 4)
    assert undisturbed > 30
    for drift in (200, -300):
        assert removed(far, drifting(delayed(echo, 2000), drift), noise, 4) > undisturbed - 5


@slow
@pytest.mark.parametrize("delay", [0, 1960, 2160, 2500, 7500])
def test_3_s_after_a_jump_the_linear_filter_is_within_5_db_on_average(delay):
    """One room can lose more, where the talker reaches frequencies that have not sounded since the jump."""
    losses = []
    for seed in range(100, 106):
        far, echo, noise, _ = simulated(seed, 13)
        jumped = np.where(np.arange(len(far)) < 8 * RATE, delayed(echo, 2000), delayed(echo, delay))
        after = removed(far, jumped, noise, 11)
        assert after > 30
        losses.append(removed(far, delayed(echo, delay), noise, 11) - after)
    assert np.mean(losses) < 5


@slow
@pytest.mark.parametrize("gain", [0, 0.1, 10, -1])
def test_it_follows_a_change_of_volume(gain):
    far, echo, noise, _ = simulated(7, 14)
    assert removed(far, echo * np.repeat([gain, 1], 7 * RATE), noise, 12) > 25


@slow
def test_a_microphone_may_lead_by_100_ms():
    far, _, noise, _ = simulated(8, 5)
    mic = delayed(0.5 * far, -1600) + noise
    out, stream = DEFAULT.run(far, mic), EchoCanceller(rate=RATE, lead=1600).stream()
    assert out.delay == -1600 == out.first_lag + out.weights.argmax() and not out.problems
    assert decibels(mic, out.predict(far) - mic) > 20
    for cleaned in out.cleaned, stream(far, mic).cleaned:
        assert decibels(mic[2 * RATE :], cleaned[2 * RATE : -RATE // 5]) > 35


@slow
@pytest.mark.parametrize("rate", [8000, 44_100])
def test_other_rates(rate):
    far, echo, noise, _ = simulated(9, 7, rate)
    assert removed(far, drifting(delayed(echo, int(0.45 * rate)), 200), noise, 5, rate=rate) > 28


@slow
def test_two_loudspeakers_and_two_microphones():
    rng = np.random.default_rng(10)
    far = np.column_stack([speech(rng, 8 * RATE) for _ in range(2)])
    paths = [[np.pad(room(rng, 0.1), (4000, 0)) for _ in far.T] for _ in range(2)]
    mic = np.column_stack([sum(map(lambda x, h: fftconvolve(x, h)[: len(x)], far.T, row)) for row in paths]) * [1, 1e-3]
    out = linear(far, mic)
    for channel in range(2):
        assert decibels(mic[-2 * RATE :, channel], out.cleaned[-2 * RATE :, channel]) > 22
        assert decibels(mic[:, channel], (out.predict(far) - mic)[:, channel]) > 10


@slow
def test_real_calls_get_quieter_and_show_no_problem(data):
    reductions = []
    for call in real_calls(data):
        out, half = DEFAULT.run(call.far, call.mic), len(call.mic) // 2
        assert not out.problems and 0 < out.delay < 0.2 * RATE
        assert np.abs(out.cleaned).max() < 1.5 * np.abs(call.mic).max()
        if not call.both_talk:
            reductions.append(decibels(call.mic[half:], linear(call.far, call.mic).cleaned[half:]))
            assert decibels(call.mic[half:], out.cleaned[half:]) > 12
    assert np.mean(reductions) > 14


@slow
def test_no_echo_is_found_between_real_voices_that_have_none(data):
    for far, near in headset_calls(real_calls(data)):
        assert np.isnan(DEFAULT.run(far, near).delay)


def test_the_high_pass_filter_is_butterworths():
    np.testing.assert_allclose([high_pass(0.02).b, high_pass(0.02).a], butter(2, 0.04, "high"))


@pytest.mark.parametrize("lag", [0, 20, 9000])
def test_the_bulk_delay_is_found_while_both_talk(lag):
    rng = np.random.default_rng(4)
    far, path = speech(rng, 5 * RATE), np.r_[np.zeros(lag), -np.trim_zeros(room(rng))]
    mic = fftconvolve(far, path)[: 4 * RATE] + speech(rng, 4 * RATE)
    assert EchoCanceller.bulk_delay(1e-4 * far, mic, margin=0) == lag
    assert EchoCanceller.bulk_delay(far, np.c_[mic, mic]) == max(lag - 32, 0)


def test_no_delay_is_made_up():
    rng = np.random.default_rng(5)
    far = speech(rng, 4 * RATE)
    late = np.r_[np.zeros(500), far]
    for arguments, longest in [
        ((far, speech(rng, len(far))), None),
        ((far, 0 * far), None),
        ((late, far), None),
        ((far, late), 100),
    ]:
        with pytest.raises(DataError, match="no clear echo"):
            EchoCanceller.bulk_delay(*arguments, longest=longest)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import butter, iirnotch, lfilter

from adaflow import Breadboard, Simulation
from adaflow.blocks import AdaptiveNotch, DataSource

TIME = np.arange(12_000)
NOISE = np.random.default_rng(0).standard_normal(len(TIME))


def notched(x, notch, **options):
    board = Breadboard(x=DataSource(x), notch=notch).connect("x", "notch")
    return board.run(record=["notch", "notch.tone", "notch.frequency"], **options)


@given(st.floats(0.01, 0.49), st.floats(0.001, 0.25))
def test_held_still_it_is_the_textbook_notch(frequency, bandwidth):
    result = notched(NOISE[:80], AdaptiveNotch(frequency, bandwidth, enabled=False), engine="python")
    expected = lfilter(*iirnotch(frequency, frequency / bandwidth, fs=1), NOISE[:80])
    np.testing.assert_allclose(result["notch"], expected, atol=1e-10)
    np.testing.assert_allclose(result["notch"] + result["notch.tone"], NOISE[:80], atol=1e-12)


@pytest.mark.parametrize("start", [0, 0.25, 0.5])
@pytest.mark.parametrize("frequency", [0.03, 0.2, 0.45])
@pytest.mark.parametrize("level", [1e-9, 1e9])
def test_it_finds_a_tone_in_noise_without_bias_at_any_level(start, frequency, level):
    x = level * (np.sin(2 * np.pi * frequency * TIME) + 0.3 * NOISE)
    track = notched(x, AdaptiveNotch(start))["notch.frequency"]
    assert track[-3000:].mean() == pytest.approx(frequency, abs=1e-4)


def test_it_follows_a_glide_after_silence():
    frequency = np.linspace(0.1, 0.15, len(TIME))
    result = notched(np.sin(2 * np.pi * np.cumsum(frequency)) * (TIME > 2000), AdaptiveNotch())
    np.testing.assert_allclose(result["notch.frequency"][5000:], frequency[5000:], atol=1e-3)
    assert np.mean(result["notch"][5000:] ** 2) < 0.5 / 100


def test_it_never_adds_energy_however_fast_it_moves():
    output = notched(NOISE, AdaptiveNotch(bandwidth=0.25, step_size=1))["notch"]
    assert np.all(np.cumsum(output**2) <= np.cumsum(NOISE**2))


def test_it_follows_nine_hops_in_ten_at_zero_decibels():
    for seed in range(1, 21):
        random = np.random.default_rng(seed)
        hops = random.uniform(0.03, 0.47, 50)
        tone = np.sqrt(2) * np.sin(2 * np.pi * np.cumsum(np.repeat(hops, 1000)))
        track = notched(tone + random.standard_normal(len(tone)), AdaptiveNotch())["notch.frequency"].reshape(-1, 1000)
        assert np.mean(np.abs(track[:, -100:].T - hops).mean(axis=0) < 0.005) >= 0.9, seed


def rumble(kind, random):
    """A disturbance of power 1, or an offset."""
    noise = random.standard_normal(2 * len(TIME))
    shapes = {
        "walk": lambda: np.cumsum(noise),
        "one pole": lambda: lfilter([1], [1, -0.98], noise),
        "low-pass": lambda: lfilter(*butter(3, 0.01, fs=1), noise),
        "drift": lambda: np.arange(len(noise)),
    }
    if kind not in shapes:
        return np.full(len(TIME), kind)
    shaped = shapes[kind]()[len(TIME) :]
    return (shaped - shaped.mean()) / shaped.std()


@pytest.mark.parametrize("kind", [1.0, -1e6, "walk", "one pole", "low-pass", "drift"])
def test_it_removes_the_tone_and_passes_an_offset_or_rumble(kind):
    for seed in range(200, 220):
        random = np.random.default_rng(seed)
        frequency, rest = random.uniform(0.06, 0.47), rumble(kind, random) + 0.1 * random.standard_normal(len(TIME))
        result = notched(np.sqrt(2) * np.sin(2 * np.pi * frequency * TIME) + rest, AdaptiveNotch())
        assert np.median(result["notch.frequency"][2000:]) == pytest.approx(frequency, abs=0.002), seed
        assert np.mean((result["notch"] - rest)[2000:] ** 2) < 0.1, seed


@pytest.mark.parametrize("frequency", [0.0008, 0.0025, 0.007, 0.015])
@pytest.mark.parametrize("offset", [0, 50])
def test_a_low_tone_is_no_rumble(frequency, offset):
    rest = offset + 0.1 * NOISE + 0.1 * np.sin(0.9 * TIME)
    result = notched(np.sqrt(2) * np.sin(2 * np.pi * frequency * TIME + 1) + rest, AdaptiveNotch())
    assert np.mean((result["notch"] - rest)[4000:] ** 2) < 0.1


def test_a_given_step_size_gives_the_textbook_search():
    x = 3 + np.sin(TIME)
    assert notched(x, AdaptiveNotch(step_size=0.5)).final["notch.frequency"] < 0.01
    found = notched(x, AdaptiveNotch(step_size=0.5, ignores_rumble=True)).final["notch.frequency"]
    assert found == pytest.approx(1 / (2 * np.pi), abs=1e-4)


def test_the_search_goes_on_from_a_frequency_that_is_set():
    board = Breadboard(x=DataSource(np.sin(0.6 * TIME) + np.sin(2.5 * TIME)), notch=AdaptiveNotch(0.1))
    simulation = Simulation(board.connect("x", "notch"))
    assert simulation.run(samples=2000).final["notch.frequency"] == pytest.approx(0.6 / (2 * np.pi), abs=0.002)
    simulation["notch.frequency"] = 0.4
    simulation["notch.step_size"] = 0.2
    assert simulation.run(samples=2000).final["notch.frequency"] == pytest.approx(2.5 / (2 * np.pi), abs=0.002)


@pytest.mark.parametrize(("kind", "decibels"), [("walk", 20), ("low-pass", 30), ("drift", 40)])
def test_it_finds_a_tone_far_below_rumble(kind, decibels):
    for seed in range(300, 310):
        random = np.random.default_rng(seed)
        frequency = random.uniform(0.08, 0.47)
        rest = 10 ** (decibels / 20) * rumble(kind, random) + 0.1 * random.standard_normal(len(TIME))
        result = notched(np.sqrt(2) * np.sin(2 * np.pi * frequency * TIME) + rest, AdaptiveNotch())
        assert np.median(result["notch.frequency"][2000:]) == pytest.approx(frequency, abs=0.002), seed

"""Mains that are off frequency, wander, or were not named."""

import numpy as np
import pytest
from scipy.signal import iirnotch, lfilter, resample_poly

from adaflow import AdaflowWarning, Breadboard
from adaflow.blocks import Constant, DataSource, HumCanceller, StartingLevel
from tests.recordings import _ecg

RATE = 360
TIME = np.arange(30 * RATE) / RATE
LATE = TIME > 6
each_effort = pytest.mark.parametrize("seeds", [2, pytest.param(20, marks=pytest.mark.slow)])


def hum_at(hertz, random, sizes=(1, 0.2)):
    phase = 2 * np.pi * np.cumsum(np.broadcast_to(hertz, TIME.shape)) / RATE
    return sum(size * np.sin((k + 1) * phase + random.uniform(0, 7)) for k, size in enumerate(sizes))


def brainwaves(random):
    return 500 + lfilter([0.02], [1, -0.97], random.standard_normal(len(TIME)))


def rms(values):
    return np.sqrt(np.mean(values**2))


@each_effort
@pytest.mark.parametrize("mains", [50, 60])
@pytest.mark.parametrize("is_named", [False, True])
@pytest.mark.parametrize("wander", [0, 0.1])
def test_it_leaves_under_three_percent_of_the_hum(mains, is_named, wander, seeds):
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        hertz = mains + (1 - wander) * np.linspace(-1, 1, seeds)[seed] + wander * np.sin(2 * np.pi * TIME / 25)
        hum, wanted, unit = hum_at(hertz, random), brainwaves(random), 10 ** random.uniform(-6, 6)
        out = HumCanceller(RATE, mains if is_named else None).run(unit * (wanted + hum))
        assert rms((out.cleaned / unit - wanted)[LATE]) < 0.03 * rms(hum), seed
        assert out.frequency == pytest.approx(hertz[-1], abs=0.05)


@each_effort
@pytest.mark.parametrize("size", [0, 0.03, 1])
def test_it_disturbs_the_signal_less_than_a_notch_of_one_hertz(size, seeds):
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        wanted, hertz = brainwaves(random) - 500, 50 + random.uniform(-1, 1)
        cleaned = HumCanceller(RATE, harmonics=1).run(wanted + hum_at(hertz, random, [size])).cleaned
        assert rms((cleaned - wanted)[LATE]) < rms((lfilter(*iirnotch(hertz, hertz, RATE), wanted) - wanted)[LATE]), (
            seed
        )


@each_effort
def test_it_cleans_an_ecg(data, seeds):
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        microvolts, hertz = 5.0 * _ecg(data)[seed * len(TIME) :][: len(TIME)], 50 + random.uniform(-1, 1)
        hum, ecg = hum_at(hertz, random, [500, 0, 150]), microvolts - microvolts.mean()
        left = rms((HumCanceller(RATE).run(microvolts + hum).cleaned - microvolts)[LATE])
        notched = lfilter(*iirnotch(3 * hertz, 3 * hertz, RATE), lfilter(*iirnotch(hertz, hertz, RATE), ecg))
        assert left < 0.03 * rms(hum) and left < rms((notched - ecg)[LATE]), seed


@each_effort
@pytest.mark.parametrize("event", ["starts", "steps", "clicks", "harmonic alone"])
def test_it_keeps_up_with_events(event, seeds):
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        wanted, after = brainwaves(random), TIME > 12
        hum = hum_at(59.6 + 0.8 * after * (event == "steps"), random, [event != "harmonic alone", 0.5])
        hum *= after if event == "starts" else 1
        wanted[12 * RATE] += 1000 * (event == "clicks")
        assert rms((HumCanceller(RATE).run(wanted + hum).cleaned - wanted)[TIME > 20]) < 0.03 * rms(hum[after]), seed


def test_the_frequency_can_be_wired():
    x = hum_at(60.3, np.random.default_rng(0))[:300]
    board = Breadboard(x=DataSource(x), mains=Constant(60), hum=HumCanceller(RATE))
    result = board.connect("x", "hum").connect("mains", "hum.frequency").run(record="hum.error", engine="python")
    np.testing.assert_allclose(result["hum.error"], HumCanceller(RATE, 60).run(x, engine="python").error, atol=1e-9)


@each_effort
def test_it_gives_a_frequency_only_where_there_is_hum(seeds):
    for seed in range(seeds):
        random = np.random.default_rng([1, seed])
        hertz = random.choice([50, 60]) + random.uniform(-1, 1)
        for wanted in brainwaves(random), random.laplace(size=len(TIME)) * np.sin(TIME) ** 4, np.zeros(len(TIME)):
            out = HumCanceller(RATE).run(wanted)
            assert np.isnan(out.frequency) and not out["found"].any(), seed
        wanted, hum = brainwaves(random), hum_at(hertz, random, [0.05])
        assert HumCanceller(RATE).run((wanted + hum)[: 3 * RATE]).frequency == pytest.approx(hertz, abs=0.1), seed
        assert np.isnan(HumCanceller(RATE).run(wanted + hum * (TIME < 25)).frequency), seed


@each_effort
@pytest.mark.parametrize("event", ["click", "pop", "late offset", "step", "drift"])
def test_a_level_other_than_the_first_does_no_lasting_harm(event, seeds):
    for seed in range(seeds):
        random = np.random.default_rng([2, seed])
        count, wanted = np.arange(len(TIME)), brainwaves(random)
        shapes = {"click": count < 1, "pop": count < 5, "late offset": count > 99, "step": TIME > 2, "drift": TIME / 30}
        wanted += random.choice([-1000, 1000]) * shapes[event]
        hum = hum_at(random.choice([50, 60]) + random.uniform(-1, 1), random)
        assert rms((HumCanceller(RATE).run(wanted + hum).cleaned - wanted)[TIME > 9]) < 0.03 * rms(hum), seed


@each_effort
@pytest.mark.parametrize("at", [0, 1, 10, 50, 150])
def test_an_early_click_does_not_hide_the_hum(at, seeds):
    for seed in range(seeds):
        random = np.random.default_rng([3, seed])
        wanted, hum = brainwaves(random), hum_at(random.choice([50, 60]) + random.uniform(-1, 1), random)
        wanted[at] += random.choice([-1000, 1000])
        left = HumCanceller(RATE).run(wanted + hum).cleaned - wanted
        # By then a click in mid-record leaves up to a tenth, and a tracker that it had misled would leave most.
        assert rms(left[4 * RATE : 6 * RATE]) < 0.1 * rms(hum), seed


def test_a_click_at_sample_0_rings_no_more_than_one_at_sample_1():
    first, second = (HumCanceller(8000).run(7 + 1000.0 * (np.arange(99) == at), engine="python") for at in (0, 1))
    np.testing.assert_allclose(first.output, -second.output, atol=1e-9)


def test_an_offset_passes_notches_that_move_and_narrow():
    random, x = np.random.default_rng(0), 1000.0 * (np.arange(500) > 40)
    hertz, width = np.where(np.arange(500) < 400, [[50], [20]], random.uniform([[40], [1]], [[70], [20]], (2, 500)))
    board = Breadboard(x=DataSource(x), f=DataSource(hertz), b=DataSource(width), hum=HumCanceller(RATE, track=False))
    board.connect("x", "hum").connect("f", "hum.frequency").connect("b", "hum.bandwidth")
    np.testing.assert_allclose(board.run(record="hum.error", engine="python")["hum.error"][390:], 1000, atol=1e-6)


def test_the_starting_level_is_the_median_of_the_first_samples():
    x = np.random.default_rng(0).standard_normal((40, 2))
    board = Breadboard(x=DataSource(x), level=StartingLevel()).connect("x", "level")
    expected = [np.median(x[: min(n - n % 2, 30) + 1], axis=0) for n in range(40)]
    np.testing.assert_array_equal(board.run(record="level", engine="python")["level"], expected)


def steady_hum(rate, orders, random):
    """Twelve seconds of it, with harmonics that fall off as a sawtooth's do."""
    time = np.arange(12 * rate) / rate
    phase = 2 * np.pi * (random.choice([50, 60]) + random.uniform(-0.3, 0.3)) * time
    return time, sum(np.sin(k * phase + random.uniform(0, 7)) / k for k in orders)


@pytest.mark.slow
@pytest.mark.parametrize("rate", [RATE, 8000])
@pytest.mark.parametrize("event", ["click", "step", "burst", "crackle"])
def test_a_sudden_event_does_not_ring(event, rate):
    for seed in range(5):
        time, hum = steady_hum(rate, [1, 2], random := np.random.default_rng([4, seed]))
        noise, after = random.standard_normal(len(time)), time >= 8
        shapes = {
            "click": time == 8,
            "step": after,
            "burst": noise[::-1] * after * (time < 8.03),
            "crackle": random.random(len(time)) < 4 / rate,
        }
        wanted = 0.02 * noise + 1000 * shapes[event]
        assert rms((HumCanceller(rate).run(wanted + hum).cleaned - wanted)[after]) < 0.03 * rms(hum), seed


@pytest.mark.slow
def test_it_removes_a_buzz_and_leaves_the_harmonics_that_are_not_there():
    for seed in range(5):
        time, buzz = steady_hum(8000, range(1, 60, 1 + seed % 2), random := np.random.default_rng([5, seed]))
        wanted = 0.05 * random.standard_normal(len(time))
        out = HumCanceller(8000).run(wanted + buzz)
        assert rms((out.cleaned - wanted)[time > 6]) < 0.03 * rms(buzz) and not out.problems, seed
        # A notch of 0.35 Hz at every harmonic would take a tenth.
        assert rms((HumCanceller(8000).run(wanted).cleaned - wanted)[time > 6]) < 0.05 * rms(wanted), seed


@pytest.mark.slow
def test_the_higher_harmonics_cost_an_ecg_nothing(data):
    ecg = resample_poly(_ecg(data)[: len(TIME)] - 1000.0, 2000, RATE) + np.random.default_rng(0).normal(size=60_000)
    every, five = (rms(HumCanceller(2000, harmonics=count).run(ecg).output[12_000:]) for count in (None, 5))
    assert every < 1.02 * five


@pytest.mark.slow
def test_a_buzz_that_is_left_is_reported():
    time, buzz = steady_hum(8000, range(1, 40), random := np.random.default_rng(6))
    noise = 0.05 * random.standard_normal(len(time))
    with pytest.warns(AdaflowWarning, match="Leave harmonics"):
        assert HumCanceller(8000, harmonics=5).run(noise + buzz).problems[0].kind == "buzz left"
    with pytest.warns(AdaflowWarning, match="too weak"):
        HumCanceller(8000).run(noise + steady_hum(8000, range(7, 40), random)[1])

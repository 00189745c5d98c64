"""The systems of one signal learn past clicks and steps, and still model the signal's own impulses."""

import numpy as np
import pytest
from scipy.signal import butter, lfilter

from adaflow.blocks import L2Criterion, LineEnhancer, NLMSAdaptor, Predictor
from tests.recordings import _ecg, _speech

slow = pytest.mark.slow
each_effort = pytest.mark.parametrize("seeds", [1, pytest.param(10, marks=slow)])
TIME = np.arange(12_000)


def resonance(random, pulses=0):
    """An autoregressive series and its two true weights. Its innovations have unit size, but for the pulses."""
    radius, angle = random.uniform(0.8, 0.97), random.uniform(0.2, 2.8)
    weights = np.array([2 * radius * np.cos(angle), -(radius**2)])
    return lfilter([1], [1, *-weights], random.standard_normal(len(TIME)) + pulses), weights


def every(gap, random):
    return 1.0 * (TIME % gap == random.integers(20, gap))


def crackle(random):
    return (
        (random.random(len(TIME)) < 0.005) * random.choice([-1, 1], len(TIME)) * 10 ** random.uniform(1, 4, len(TIME))
    )


CLICKS = {
    "slight": lambda random: 5 * every(50, random),
    "small": lambda random: 12 * every(100, random),
    "rare": lambda random: 200 * every(4000, random),
    "huge": lambda random: 1e5 * every(200, random),
    "crackle": crackle,
    "bursts": lambda random: lfilter(random.standard_normal(6), 1, 300 * every(400, random)),
}


@each_effort
@pytest.mark.parametrize("kind", CLICKS)
def test_the_predictor_finds_the_true_weights_among_repeated_clicks(kind, seeds):
    for seed in range(seeds):
        series, weights = resonance(random := np.random.default_rng(seed))
        out = Predictor(2).run(10 ** random.uniform(-4, 4) * (series + CLICKS[kind](random)))
        np.testing.assert_allclose(out.weights, weights, atol=0.06, err_msg=f"seed {seed}")
        assert not out.problems, seed


@slow
@pytest.mark.parametrize("kind", ["small", "rare", "huge", "crackle", "bursts"])
def test_a_click_does_not_echo_in_the_error_or_the_forecast(kind):
    for seed in range(20, 25):
        series, weights = resonance(random := np.random.default_rng(seed))
        clicks, known = CLICKS[kind](random), series.copy()
        for n in np.flatnonzero(clicks):  # an oracle, which knows the weights and where the clicks are
            known[n] = weights @ known[[n - 1, n - 2]]
        least = (series - lfilter([0, *weights], 1, known))[2000:].std()
        out = Predictor(4).run(series + clicks)
        assert (out.error - clicks)[2000:].std() < 1.05 * least, seed
        assert (out.forecast[:-1] - series[1:])[2000:].std() < 1.05 * least, seed


@each_effort
@pytest.mark.parametrize("mean", [20, -1e5])
def test_a_mean_changes_neither_the_weights_nor_the_error(mean, seeds):
    for seed in range(seeds):
        series, weights = resonance(np.random.default_rng(seed))
        out = Predictor(2).run(series[:1000] + mean * series.std())
        np.testing.assert_allclose(out.weights, weights, atol=0.06)
        assert out.bias / (1 - out.weights.sum()) == pytest.approx(mean * series.std(), abs=series.std())
        assert out.error[200:].std() < 1.1


@slow
def test_clicks_in_one_channel_spoil_no_other():
    source, _ = resonance(random := np.random.default_rng(0))
    x = np.column_stack([source, np.roll(source, 1) + random.standard_normal(len(TIME))])
    clicked = x + np.outer(1000 * every(200, random), [1, 0])
    np.testing.assert_allclose(Predictor(2).run(clicked).weights, Predictor(2).run(x).weights, atol=0.03)


@each_effort
def test_the_predictor_finds_the_resonance_of_a_voice(seeds):
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        series, weights = resonance(random, 100 * every(80, random))
        np.testing.assert_allclose(Predictor(2).run(series).weights, weights, atol=0.03)


@slow
@pytest.mark.parametrize("taps", [2, 12])
def test_real_impulses_are_predicted_as_well_as_by_least_squares(taps, data):
    ecg, seasons = _ecg(data)[:20_000], 10 * (TIME % 7 == 3) + np.random.default_rng(0).standard_normal(len(TIME))
    for x in ecg - ecg.mean(), _speech(data, "pyaec_render")[:60_000], seasons[:500]:
        ours, plain = (Predictor(taps, criterion=c).run(x).error[len(x) // 4 :] for c in (None, L2Criterion()))
        assert ours.std() < 1.03 * plain.std()


MISHAPS = {
    "zeros_then_offset": lambda x, random: (x + 10 ** random.uniform(0, 5)) * (random.integers(2500) <= TIME),
    "step": lambda x, random: x + 10 ** random.uniform(0, 5) * (random.integers(2500) <= TIME),
    "dropout": lambda x, random: (x + 100) * (abs(TIME - 1500) > random.integers(1000)),
    "first_sample": lambda x, random: x + 1000 * (TIME == 0),
    "early_click": lambda x, random: x + 1000 * (random.integers(1, 64) == TIME),
    "repeated_clicks": lambda x, random: x + 1000 * every(200, random),
    "crackle": lambda x, random: x + crackle(random),
}


@each_effort
@pytest.mark.parametrize("kind", MISHAPS)
def test_the_enhancer_does_not_stall(kind, seeds):
    for seed in range(seeds):
        random = np.random.default_rng(seed)
        tone, level = np.sin(random.uniform(0.1, 3) * TIME), 10 ** random.uniform(-4, 4)
        x = level * MISHAPS[kind](tone + 0.3 * random.standard_normal(len(TIME)), random)
        out = LineEnhancer().run(x)
        assert (out.output / level - tone)[4000:8000].std() < 0.1 and not out.problems, seed
        np.testing.assert_allclose(out.output + out.error, x, atol=1e-9 * np.abs(x).max())


def test_the_enhancer_takes_a_buzz_for_tones():
    buzz = 10.0 * (TIME % 50 == 0)
    out = LineEnhancer().run(buzz + 0.1 * np.random.default_rng(0).standard_normal(len(TIME)))
    assert (out.output - buzz)[8000:].std() < 0.1 * buzz.std()


@slow
@pytest.mark.parametrize("length", [150, 500, 2000])
def test_the_enhancer_follows_a_keyed_tone_as_well_as_the_textbook(length):
    for seed in range(20, 25):
        random = np.random.default_rng(seed)
        tone = np.sin(random.uniform(0.3, 2.8) * TIME) * (TIME // length % 2)
        x = tone + 0.01 * random.standard_normal(len(TIME))
        ours, plain = ((LineEnhancer(adaptor=a).run(x).output - tone)[5000:].std() for a in (None, NLMSAdaptor(0.02)))
        assert ours < 1.15 * plain, seed


COLORS = {
    "white": ([1], [1]),
    "moving sum": ([1, 1, 1, 1], [1]),
    "red": ([1], [1, -0.85]),
    "blue": ([1], [1, 0.7]),
    "resonance": ([1], [1, 0.5, 0.75]),
    "band": butter(3, [0.5, 0.65], "band"),
}


@slow
@pytest.mark.parametrize("color", COLORS)
def test_the_enhancer_keeps_out_colored_noise_as_well_as_with_a_long_delay(color):
    for seed in range(20, 25):
        random = np.random.default_rng(seed)
        tone, noise = np.sin(random.uniform(0.3, 2.8) * TIME), lfilter(*COLORS[color], random.normal(size=len(TIME)))
        ours, long = (LineEnhancer(delay=delay).run(tone + 0.5 * noise / noise.std()) for delay in (None, 64))
        assert (ours.output - tone)[5000:].std() < 1.2 * (long.output - tone)[5000:].std() and not ours.problems, seed


@pytest.mark.slow
@pytest.mark.parametrize(
    "draw",
    [
        lambda random: random.poisson(0.07, 8000),
        lambda random: -5 * (random.random(8000) < 0.15) * random.exponential(1, 8000),
        lambda random: random.lognormal(0, 1, 8000),
    ],
    ids=["counts", "losses", "lognormal"],
)
def test_the_forecast_of_a_spiky_series_has_its_mean(draw):
    for seed in range(10, 15):
        series = draw(np.random.default_rng(seed))
        out = Predictor(3).run(series)
        assert out.forecast[3000:].mean() == pytest.approx(series.mean(), rel=0.15)
        np.testing.assert_allclose(out.forecast[:-1].mean(), out.output[1:].mean(), rtol=0.05)

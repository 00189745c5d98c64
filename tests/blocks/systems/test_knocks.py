"""The default noise canceller on noise that comes in knocks, with only hiss between them."""

import numpy as np
import pytest
from scipy.signal import lfilter

from adaflow.blocks import NoiseCanceller
from tests.recordings import KNOCKS, Scene, draw

# While such knocks last, the noise's path is not the best filter, and it is found again only slowly.
FOREIGN = {"knocks_on_the_reference_alone", "knocks_on_both_sensors"}


@pytest.mark.parametrize(("seeds", "taps"), [(2, 8), pytest.param(50, None, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", KNOCKS)
def test_knocks_are_cancelled(kind, seeds, taps):
    for seed in range(seeds):
        case = draw(kind, seed, taps=taps)
        out = NoiseCanceller(case.taps).run(case.reference, case.recording)
        most_left = -5 if kind in FOREIGN else max(-15, case.left(case.recording) - 30)
        assert case.peak(out.cleaned) <= 3 and case.left(out.cleaned) <= most_left and not out.problems, seed


@pytest.mark.slow
def test_a_long_canceller_cancels_knocks():
    for case in (draw("knocks", seed) for seed in range(6)):
        cleaned = NoiseCanceller(512).run(case.reference, case.recording).cleaned
        assert case.peak(cleaned) <= 3 and case.left(cleaned) <= case.left(case.recording) - 25


@pytest.mark.parametrize("gains", [1, pytest.param([1, -2], marks=pytest.mark.slow)])
def test_the_weights_and_the_prediction_are_those_of_the_path(gains):
    scene = Scene(np.random.default_rng(0), 8, 20_000, None)
    source, path = scene.knocks(), np.linspace(1, -0.4, 8)
    noise = np.multiply.outer(lfilter(path, 1, source), gains)
    out = NoiseCanceller().run(source + scene.noise(1e-3), noise + 1e-3 * scene.random.standard_normal(noise.shape))
    np.testing.assert_allclose(out.weights, np.multiply.outer(gains, path), atol=0.01)
    np.testing.assert_allclose(out.predict(source), noise, atol=0.002 * np.abs(noise).max())


@pytest.mark.parametrize("hiss", [0, 0.1])
def test_a_noise_that_starts_like_a_knock_leaves_no_stale_weights(hiss):
    scene = Scene(np.random.default_rng(0), 8, 20_000, None)
    x = scene.noise() * np.where(scene.time < 2000, 1e-3, 1)
    d = np.where(scene.time < 12_000, x, -0.5 * np.roll(x, 1)) + scene.noise(hiss)
    np.testing.assert_allclose(NoiseCanceller().run(x, d).weights, -0.5 * np.eye(8)[1], atol=0.02)

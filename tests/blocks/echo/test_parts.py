"""The blocks of the echo canceller, each against NumPy or theory."""

from itertools import groupby

import numpy as np
import pytest
from numpy.testing import assert_allclose

from adaflow import Breadboard, ParameterError, WiringError
from adaflow.blocks import (
    AudioDCBlocker,
    ClickLimiter,
    DataSource,
    DelayFinder,
    InverseShortTimeFFT,
    ShortTimeFFT,
    ShortTimeKalman,
    SilenceMask,
    Unbuffer,
)
from adaflow.blocks.filters.frequency.short_time_response import response_of
from tests.blocks.echo.calls import delayed
from tests.boards import decibels, through

X = np.random.default_rng(0).standard_normal(3000)


def test_a_spectrum_is_numpys_of_the_delayed_windowed_frame():
    window = np.hanning(33)[1::2]
    assert_allclose(through(X[:50], ShortTimeFFT(16, 4, 5, longest=9))[40], np.fft.rfft(window * X[19:35]), atol=1e-12)


def test_a_fraction_of_a_sample_delays_a_tone():
    def tone(delay):
        return np.sin(0.9 * (np.arange(300) - delay))

    expected = through(tone(7.3), ShortTimeFFT(128, 32))[-1]
    assert decibels(abs(expected), abs(through(tone(0), ShortTimeFFT(128, 32, 7.3, longest=9))[-1] - expected)) > 40


@pytest.mark.parametrize(("length", "hop"), [(1, 1), (8, 2), (8, 8), (9, 4)])
def test_frames_add_up_to_the_signal(length, hop):
    y = through(X[:60], ShortTimeFFT(length, hop), InverseShortTimeFFT(length, hop), Unbuffer(hop))
    assert_allclose(y, delayed(X[:60], length), atol=1e-10)


def test_sizes_that_do_not_fit_are_refused():
    with pytest.raises(ParameterError, match="hop must be at most"):
        ShortTimeFFT(4, 5)
    board = Breadboard(x=DataSource(np.ones((2, 4))), d=DataSource(np.ones((2, 3))), f=ShortTimeKalman(4, 1, 1))
    with pytest.raises(WiringError, match="3 bins for each channel"):
        board.connect("x", "f").connect("d", "f.desired").run(engine="python")


def test_the_filter_learns_a_response_after_a_fractional_delay():
    response = np.r_[np.zeros(60), X[:100] * 0.95 ** np.arange(100)]
    board = Breadboard(x=DataSource(X), d=DataSource(np.convolve(X, response)[:3000]))
    board.add("far", ShortTimeFFT(32, 8, 40.3, longest=50)).add("mic", ShortTimeFFT(32, 8))
    board.add("filter", ShortTimeKalman(32, 8, 16)).connect("x", "far", "filter").connect("d", "mic", "filter.desired")
    weights = board.run(engine="python").final["filter.weights"]
    assert decibels(response, response_of(weights, 32, 8, 40.3, 160) - response) > 30


@pytest.mark.parametrize("lag", [-37, 0, 190])
def test_the_finder_gives_the_lag_from_any_pair_of_channels(lag):
    far = np.c_[X[::-1], X]
    board = Breadboard(x=DataSource(far), d=DataSource(np.c_[0 * X, -delayed(X, lag)]))
    board.add("a", ShortTimeFFT(32, 16)).add("b", ShortTimeFFT(32, 16)).add("finder", DelayFinder(32, 16, 200, 40))
    board.connect("x", "a", "finder").connect("d", "b", "finder.desired")
    assert board.run(record=["finder"], engine="python")["finder"][-1] == lag


def test_a_gap_in_a_signal_with_an_offset_stays_silent():
    y = through(np.r_[X[:500] + 1000, np.zeros(50), X[500:600] + 1000], AudioDCBlocker())
    assert not y[500:550].any()
    assert_allclose(y[550:], X[500:600], atol=0.2)


@pytest.mark.parametrize("delay", [0, 2, 7])
def test_the_mask_marks_the_runs_of_equal_values_seen_so_far(delay):
    x = np.r_[X[:20], np.repeat(X[20:120], np.random.default_rng(1).integers(1, 6, 100))]
    masks = through(x, SilenceMask(8, 4, delay, shortest=3))
    for now in range(20, len(x), 4):
        runs = np.array([len(list(run)) for _, run in groupby(x[:now])])
        is_silent = np.repeat(runs >= 3, runs)
        assert_allclose(masks[now], ~is_silent[now - delay - 8 : now - delay])


def test_the_limiter_cuts_a_click_and_lets_a_rise_through():
    x = np.r_[np.ones(5), 1e4, np.ones(5), np.full(20, -1e6)]
    y = through(x, ClickLimiter())
    assert y[5] == 4
    assert_allclose(y[-10:], -1e6)

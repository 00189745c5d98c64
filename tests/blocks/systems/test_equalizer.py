import numpy as np
import pytest
from scipy.linalg import convolution_matrix
from scipy.signal import upfirdn

from adaflow import DataError
from adaflow.blocks import BlindEqualizer, Equalizer, LMSAdaptor, RLSAdaptor
from adaflow.blocks.sources.constellations import constellation

CHANNEL = np.array([0.3j, 1, -0.5 + 0.3j, 0.25]) * np.exp(0.7j)


def link(channel, count, modulation="pam", order=2, noise=0.03, rate=1, seed=0):
    rng = np.random.default_rng(seed)
    sent = rng.choice(constellation(modulation, order), count)
    clean = upfirdn(channel, np.append(sent, 0), rate)[: count * rate]
    hiss = rng.standard_normal(len(clean))
    if np.iscomplexobj(clean):
        hiss = (hiss + 1j * rng.standard_normal(len(clean))) / np.sqrt(2)
    return sent, clean + noise * hiss


@pytest.mark.slow
@pytest.mark.parametrize(("width", "least"), [(2.9, 0.001376), (3.5, 0.004156)])
def test_decisions_carry_haykins_equalizer_to_its_least_error(width, least):
    channel = np.append(0, (1 + np.cos(2 * np.pi * np.arange(-1, 2) / width)) / 2)
    sent, received = link(channel, 40_000, noise=np.sqrt(0.001))
    out = Equalizer(11, delay=7).run(received, sent[:100])
    assert np.mean((out.output[1007:] - sent[1000:-7]) ** 2) == pytest.approx(least, rel=0.03)
    assert out.symbol_error_rate(sent, skip=100) == 0


def test_decisions_follow_a_channel_that_turns_after_training():
    sent, received = link(CHANNEL, 1500, "qam", 4)
    received = received * np.exp(0.002j * np.arange(1500))
    out = Equalizer(9, LMSAdaptor(0.02), modulation="qam", order=4).run(received, sent[:300], engine="python")
    assert out.symbol_error_rate(sent, skip=300) == 0


def test_fractional_taps_are_the_least_squares_filter_in_order_of_age():
    sent, received = link([0.2, 0.7, 1, 0.6, -0.3, 0.2], 150, rate=3, noise=0.1)
    out = Equalizer(7, RLSAdaptor(1, 1e-8), samples_per_symbol=3, delay=1).run(received, sent, engine="python")
    windows = convolution_matrix(received, 7)[2 : len(received) : 3]
    np.testing.assert_allclose(out.weights, np.linalg.lstsq(windows, np.append(0, sent[:-1]))[0], atol=1e-5)


@pytest.mark.slow
def test_feedback_copes_with_a_spectral_null():
    sent, received = link([0.407, 0.815, 0.407], 20_000, noise=0.1)
    linear, feedback = (
        Equalizer(11, feedback_taps=past).run(received, sent[:500]).symbol_error_rate(sent, 500) for past in (0, 2)
    )
    assert feedback < 1e-3 and linear > 0.005


@pytest.mark.parametrize("level", [1e-6, 1, 1e6])
@pytest.mark.parametrize("seed", range(3))
def test_a_blind_equalizer_opens_a_complex_qpsk_channel(level, seed):
    sent, received = link(CHANNEL, 6000, "psk", 4, seed=seed)
    assert np.abs(CHANNEL).sum() > 2 * np.abs(CHANNEL).max()  # the eye starts closed
    out = BlindEqualizer(15).run(level * received)
    assert out.symbol_error_rate(sent, skip=4000) == 0
    assert np.mean(np.abs(out.error[4000:]) ** 2) < 0.02


@pytest.mark.slow
@pytest.mark.parametrize(("modulation", "order", "rate"), [("qam", 16, 1), ("psk", 8, 1), ("psk", 4, 2), ("pam", 4, 1)])
def test_it_opens_other_constellations_and_rates(modulation, order, rate):
    channel = np.repeat([0.2, 1, -0.4, 0.2] if modulation == "pam" else CHANNEL, rate)
    sent, received = link(channel, 40_000, modulation, order, noise=0.01, rate=rate)
    equalizer = BlindEqualizer(15 * rate, modulation=modulation, order=order, samples_per_symbol=rate)
    assert equalizer.run(received).symbol_error_rate(sent, skip=30_000) < 2e-3


@pytest.mark.slow
@pytest.mark.parametrize(("modulation", "order"), [("qam", 16), ("qam", 64), ("pam", 8)])
def test_dense_constellations_end_without_errors_and_recover_from_a_new_channel(modulation, order):
    channels = ([0.2, 1, -0.4, 0.2], [-0.3, 1, 0.3]) if modulation == "pam" else (CHANNEL, [-0.2, 1j, 0.4])
    stream = BlindEqualizer(21, modulation=modulation, order=order).stream(record="eye")
    for seed, channel in enumerate(channels):
        sent, received = link(channel, 60_000, modulation, order, noise=0.01, seed=seed)
        out = stream(received)
        assert out.symbol_error_rate(sent, skip=40_000) == 0
        assert not out.result["eye"][300] and out.result["eye"][40_000:].all()


@pytest.mark.slow
def test_it_opens_256_qam():
    for seed in range(4):
        sent, received = link([0.1j, 1, 0.3, -0.1j], 100_000, "qam", 256, noise=0.005, seed=seed)
        assert BlindEqualizer(11, modulation="qam", order=256).run(received).symbol_error_rate(sent, 80_000) < 1e-4


def test_a_least_squares_adaptor_stays_blind():
    sent, received = link([1, 0.2], 50, "qam", 16)
    equalizer = BlindEqualizer(3, RLSAdaptor(regularization=100), modulation="qam", order=16)
    assert "eye" not in equalizer.board
    assert equalizer.run(received, engine="python").cleaned.shape == sent.shape


@pytest.mark.parametrize("lag", [-2, 0, 3])
def test_the_error_rate_counts_errors_at_any_lag_and_turn(lag):
    sent, _ = link([1], 200, "psk", 4)
    received = 1j * np.roll(sent, lag)
    received[[50, 60, 70]] *= -1
    out = BlindEqualizer(1).run(received, engine="python")
    assert out.symbol_error_rate(sent, skip=20) == 3 / (180 + min(lag, 0))
    assert len(out.plot_constellation(last=50).lines[0].get_xdata()) == 50


@pytest.mark.parametrize(
    ("equalizer", "x", "d", "message"),
    [
        (Equalizer(3), [1, 1], [1, 3], r"d\[1\] is 3, which is no symbol of 2-PAM"),
        (Equalizer(3), [1, 1], [1j], "no symbol"),
        (Equalizer(3), [1], [1, 1], "Trim d"),
        (BlindEqualizer(3), [1, -1], None, "x is real"),
    ],
)
def test_signals_that_do_not_fit_are_refused(equalizer, x, d, message):
    with pytest.raises(DataError, match=message):
        equalizer.run(x, d)


@pytest.mark.usefixtures("uncompiled")
def test_a_run_drops_the_samples_of_an_unfinished_symbol():
    sent = np.random.default_rng(0).choice([-1, 1], 20)
    system, x = Equalizer(4, samples_per_symbol=2), np.repeat(sent, 2)
    np.testing.assert_array_equal(system.run(np.r_[x, 1], sent).output, system.run(x, sent).output)

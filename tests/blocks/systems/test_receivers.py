"""Receivers on captures as they come: off frequency, late, in bursts, and with two polarizations."""

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import erfc

from adaflow import Breadboard, ParameterError, sweep
from adaflow.blocks import BlindEqualizer, Equalizer, ErrorCounter, NoisyChannel, Symbols

pytestmark = pytest.mark.filterwarnings("ignore::adaflow.AdaflowWarning")  # the tests read `problems` instead
slow = pytest.mark.slow
each_effort = pytest.mark.parametrize("seeds", [2, pytest.param(20, marks=slow)])
QPSK, QAM = {"modulation": "psk", "order": 4}, {"modulation": "qam", "order": 16}
TRAINED, BLIND = Equalizer(11, **QPSK), BlindEqualizer(11)
TRAINED_QAM, BLIND_QAM, FEEDBACK = TRAINED.replace(**QAM), BLIND.replace(**QAM), TRAINED.replace(feedback_taps=3)
KNOWN = 200


def each(*systems):
    return pytest.mark.parametrize(
        "system", [pytest.param(one, marks=[] if one in (TRAINED, BLIND) else slow) for one in systems], ids=repr
    )


class Link:
    def __init__(self, system, seed):
        self.system, self.random = system, np.random.default_rng(seed)
        self.channel = np.array([0.1, 1, 0.35, 0.15]) * np.exp(2j * np.pi * self.random.random(4))

    def send(self, *shape):
        return self.random.choice(self.system.points, shape)

    def noise(self, shape, std=0.03):
        return std * (self.random.standard_normal(shape) + 1j * self.random.standard_normal(shape))

    def hear(self, sent, offset=0.0):
        turn = np.exp(1j * offset * np.arange(len(sent)))
        return (lfilter(self.channel, 1, sent, axis=0).T * turn).T + self.noise(sent.shape)

    def receive(self, x, sent):
        return self.system.run(x, None if self.system.is_blind else sent[:KNOWN])


@each_effort
@each(TRAINED, BLIND, TRAINED_QAM, BLIND_QAM, FEEDBACK)
def test_it_holds_a_carrier_offset(system, seeds):
    limit, count = (0.02, 20_000) if system == BLIND_QAM else (0.05, 6000)
    for seed in range(seeds):
        for offset in (limit, -limit, limit / 10):
            link = Link(system, seed)
            out = link.receive(link.hear(sent := link.send(count), offset), sent)
            assert out.symbol_error_rate(sent, count // 2 if system.is_blind else KNOWN) < 1e-3, (seed, offset)
            assert out.carrier_offset == pytest.approx(offset, abs=2e-4) and not out.problems


@each_effort
@each(TRAINED, TRAINED_QAM, FEEDBACK)
@pytest.mark.parametrize("lead", ["silence", "noise", "symbols"])
def test_it_finds_the_known_symbols(system, lead, seeds):
    for seed in range(seeds):
        link = Link(system, seed)
        for late in (2, 5, 9, 700, 8190, 9000):
            sent, before = link.send(2000), link.send(late) * (lead == "symbols")
            x = link.hear(np.r_[before, sent], 0.02)
            x[:late] *= lead != "silence"
            out = link.receive(x, sent)
            assert out.symbol_error_rate(sent, late + KNOWN) < 1e-3 and not out.problems, (seed, late)


@each_effort
@each(TRAINED, BLIND, TRAINED_QAM, BLIND_QAM, FEEDBACK)
@pytest.mark.parametrize(("gap", "noise"), [(300, 1), (10_000, 0), (10_000, 1)])
def test_it_locks_again_after_a_gap(system, gap, noise, seeds):
    burst = 12_000 if system == BLIND_QAM else 4000
    for seed in range(seeds):
        link = Link(system, seed)
        sent = link.send(2 * burst + gap)
        is_on = (np.arange(len(sent)) < burst) | (np.arange(len(sent)) >= burst + gap)
        out = link.receive(link.hear(sent * is_on, 0.002) * (is_on | noise), sent)
        assert out.symbol_error_rate(sent, burst + gap + 1000) < 1e-3 and not out.problems, seed


@each_effort
@each(TRAINED, TRAINED_QAM)
@pytest.mark.parametrize("level", [0.2, 1, 5])
def test_repeated_known_symbols_settle_the_phase_of_each_burst(system, level, seeds):
    for seed in range(seeds):
        link = Link(system, seed)
        first, second = link.send(2, 3000)
        second[:KNOWN] = first[:KNOWN]
        x = np.r_[link.hear(first), link.noise(9000), level * np.exp(1j * seed) * link.hear(second)]
        assert link.receive(x, first).symbol_error_rate(second, 12_500) < 1e-3, seed


@each(TRAINED, BLIND, TRAINED_QAM, BLIND_QAM)
@pytest.mark.parametrize("std", [0, 0.03, 0.7])
def test_lost_lock_is_a_problem(system, std):
    link = Link(system, 0)
    out = link.receive(np.r_[link.hear(sent := link.send(8000)), link.noise(3000, std)], sent)
    assert {problem.kind for problem in out.problems} == {"lost lock"}


@slow
@pytest.mark.parametrize("drift", [1e-4, -1e-4])
def test_feedback_leaves_a_margin_for_a_drifting_clock(drift):
    system = FEEDBACK.replace(taps=22, samples_per_symbol=2)
    for seed in range(20):
        link = Link(system, seed)
        sent, times = link.send(20_000), np.arange(40_000) / 2 * (1 + drift)
        near = np.rint(times).astype(int)[:, np.newaxis] + np.arange(-4, 5)
        pulses = np.sinc(times[:, np.newaxis] - near) * np.exp(-0.1 * (times[:, np.newaxis] - near) ** 2)
        x = np.sum(np.pad(lfilter(link.channel[1:], 1, sent), 10)[near + 10] * pulses, axis=1) + link.noise(40_000)
        assert link.receive(x, sent).symbol_error_rate(sent, KNOWN) < 1e-3, seed


@slow
@pytest.mark.parametrize("kind", [Equalizer, BlindEqualizer])
@pytest.mark.parametrize(
    "points",
    [1000 * np.array([1, 1j, -1, -1j, 2 + 2j, 2 - 2j, -2 + 2j, -2 - 2j]), 1e-3 * np.exp(2j * np.pi * np.arange(3) / 3)],
)
def test_any_points_serve_at_any_scale(kind, points):
    for seed in range(20):
        link = Link(kind(11, constellation=points), seed)
        sent = link.send(12_000)
        out = link.receive(link.hear(sent / points.std(), 0.001), sent)
        assert out.symbol_error_rate(sent, 8000) < 1e-3 and out.evm(8000) < 15 and not out.problems, seed


@slow
@each(TRAINED, BLIND)
def test_two_polarizations_are_separated_however_they_mix(system):
    for seed in range(20):
        link = Link(system, seed)
        sent, mixing = link.send(15_000, 2), np.linalg.qr(link.noise((2, 2)))[0]
        out = link.receive(link.hear(sent @ mixing, 0.01), sent)
        assert out.symbol_error_rate(sent, 10_000) == 0 and not out.problems, seed


def theory(order, snr):
    """The bit error rate of Gray-coded QPSK or 16-QAM at Es / N0 in decibels."""
    ratio = 10 ** (np.asarray(snr) / 10)
    if order == 4:
        return erfc(np.sqrt(ratio / 2)) / 2
    return sum(weight * erfc(k * np.sqrt(ratio / 10)) for weight, k in ((3, 1), (2, 3), (-1, 5))) / 8


@slow
@pytest.mark.parametrize(
    ("system", "snr"),
    [*((TRAINED, snr) for snr in (4, 7, 9.8, 11.4)), *((TRAINED_QAM, snr) for snr in (12, 14, 16.5, 18.2))],
)
def test_bit_error_rates_lie_within_half_a_decibel_of_theory(system, snr):
    rates = []
    for seed in range(20):
        link = Link(system, seed)
        sent = link.send(40_000)
        rates.append(
            link.receive(sent + link.noise(len(sent), 10 ** (-snr / 20) / 2**0.5), sent).bit_error_rate(sent, 2000)
        )
    assert theory(system.order, snr + 0.5) < np.mean(rates) < theory(system.order, snr - 0.5)


def test_one_sweep_draws_the_error_rate_against_snr():
    board = Breadboard(sent=Symbols("qam", 16), channel=NoisyChannel(), count=ErrorCounter("qam", 16))
    board.connect("sent", "channel", "count").connect("sent", "count.sent")
    runs = sweep(board, {"channel.snr": [1, 8, 14]}, samples=100_000, seed=0, record=["count.bit_error_rate"])
    ax = runs.plot("count.bit_error_rate", against="channel.snr")
    np.testing.assert_allclose(ax.lines[0].get_ydata(), theory(16, [1, 8, 14]), rtol=0.05)
    assert (ax.get_xscale(), ax.get_yscale()) == ("linear", "log")


def test_the_plot_shows_the_ideal_points_and_the_evm():
    link = Link(TRAINED, 0)
    out = link.receive((sent := link.send(3000)) + link.noise(3000, 0.1 / 2**0.5), sent)
    ax = out.plot_constellation()
    assert out.evm(2000) == pytest.approx(10, abs=0.5) and ax.texts[0].get_text() == f"EVM {out.evm(2000):.1f}%"
    np.testing.assert_allclose(ax.lines[1].get_xydata() @ [1, 1j], TRAINED.points)


@pytest.mark.parametrize("points", [[1], [1, 1, 2], "qam", [1, np.nan], [[1, 2], [3, 4]]])
def test_a_list_that_is_no_constellation_is_refused(points):
    with pytest.raises(ParameterError, match=r"Equalizer\.constellation"):
        Equalizer(3, constellation=points)

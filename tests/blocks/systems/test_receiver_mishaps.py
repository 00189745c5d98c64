"""Receivers under offsets, clicks and changes of level; and their streams and predictions."""

import pickle

import numpy as np
import pytest

from adaflow.blocks import BlindEqualizer, Equalizer
from tests.blocks.systems.test_receivers import BLIND, BLIND_QAM, FEEDBACK, KNOWN, TRAINED, TRAINED_QAM, Link

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::adaflow.AdaflowWarning")]
ALL = [TRAINED, TRAINED_QAM, FEEDBACK, BLIND, BLIND_QAM]
each_system = pytest.mark.parametrize("system", ALL, ids=repr)
each_trained = pytest.mark.parametrize("system", ALL[:3], ids=repr)


def captures(system, offset=0.002):
    """The link, what was sent and heard, and each symbol's time from a point at which the receiver has settled."""
    settled = 14_000 if system.is_blind else KNOWN + 10
    for seed in range(100, 108):
        sent = (link := Link(system, seed)).send(settled + 8000)
        yield link, sent, link.hear(sent, offset), np.arange(len(sent)) - settled


def errors(link, x, sent, time):
    out = link.receive(x, sent)
    assert not out.problems
    return round(out.symbol_error_rate(sent, int(-time[0])) * time[-1])


@each_system
@pytest.mark.parametrize("offset", [0.15, 0.5j, -2, 40 + 40j])
def test_an_offset_costs_nothing(system, offset):
    for link, sent, x, time in captures(system):
        assert errors(link, x + offset, sent, time) == 0
        assert link.receive(x + offset, sent).evm(-time[0]) < 1.05 * link.receive(x, sent).evm(-time[0])


@each_system
def test_unsigned_bytes_are_decoded(system):
    for link, sent, x, time in captures(system):
        pairs = np.rint(127.5 + 25 * np.c_[x.real, x.imag]).astype(np.uint8)
        assert errors(link, pairs @ [1, 1j], sent, time) == 0


def test_symbols_with_a_mean_of_their_own_keep_it():
    system = Equalizer(11, constellation=[0, 1, 2, 3])
    sent = (random := np.random.default_rng(0)).choice(system.points, 4000)
    out = system.run(np.convolve(sent, [1, 0.3])[:4000] + 9 + 0.03 * random.standard_normal(4000), sent[:KNOWN])
    assert out.symbol_error_rate(sent, KNOWN) == 0 and not out.problems


@each_trained
def test_a_long_run_of_one_symbol_is_no_offset(system):
    for link, sent, _, time in captures(system):
        sent[3000:3400] = system.points[0]
        assert errors(link, link.hear(sent), sent, time) == 0


@each_trained
@pytest.mark.parametrize("height", [8, 1e4])
def test_a_click_in_the_training_is_passed_over(system, height):
    for link, sent, x, time in captures(system):
        for at in (0, 3, 12, 30, 120, 190):
            assert errors(link, x + height * (np.arange(len(x)) == at), sent, time) == 0, at


@each_system
@pytest.mark.parametrize("decibels", [-30, -20, -10, -4, 4, 20])
@pytest.mark.parametrize("offset", [0, 5])
def test_a_step_of_gain_costs_a_few_symbols(system, decibels, offset):
    for link, sent, x, time in captures(system):
        assert errors(link, x * np.where(time > 2000, 10 ** (decibels / 20), 1) + offset, sent, time) < 80


@each_system
@pytest.mark.parametrize("symbols", [1500, 6000])
def test_a_fade_is_followed(system, symbols):
    for link, sent, x, time in captures(system):
        assert errors(link, x * 0.1 ** np.clip((time - 1000) / symbols, 0, 1), sent, time) == 0


@pytest.mark.parametrize("count", [24, 40])
def test_a_few_known_symbols_are_found(count):
    for seed in range(20):
        sent = (link := Link(TRAINED, seed)).send(1000)
        out = TRAINED.run(link.hear(np.r_[link.send(300), sent]) + 3, sent[:count])
        assert out.symbol_error_rate(sent, 400) == 0, seed


def test_known_symbols_that_were_never_sent_are_a_problem():
    for link, _, x, _ in captures(TRAINED):
        assert {problem.kind for problem in TRAINED.run(x, link.send(KNOWN)).problems} == {"lost lock"}


def streamed(system, x, known, size):
    stream, pieces = system.stream(), []
    simulation = stream.simulation
    for first in range(0, len(x), size):
        pieces.append(stream(x[first : first + size], known(first)).output)
        assert stream.simulation is simulation
        if first == 2 * size:
            simulation = (stream := pickle.loads(pickle.dumps(stream))).simulation
    return np.concatenate(pieces)


@pytest.mark.parametrize("size", [7, 333, 5000])
@pytest.mark.parametrize("late", [0, 40, 900, 6000])
@pytest.mark.parametrize("given", ["at once", "in pieces", "every time"])
def test_a_stream_finds_the_known_symbols(size, late, given):
    first, second = (link := Link(TRAINED, late)).send(2, 1500)
    second[:KNOWN] = known = first[:KNOWN]
    x = 2 + np.r_[link.noise(late), link.hear(first, 0.01), link.noise(700), 1j * link.hear(second, 0.01)]
    part = {
        "at once": lambda start: None if start else known,
        "in pieces": lambda start: known[start : start + size],
        "every time": lambda start: known,
    }
    outputs, whole = streamed(TRAINED, x, part[given], size), TRAINED.run(x, known)
    assert whole.symbol_error_rate(second, late + 2400) == 0
    for data in (slice(late + KNOWN, late + 1500), slice(late + 2400, None)):
        np.testing.assert_allclose(outputs[data], whole.output[data], atol=1e-9)


def test_a_stream_can_be_trained_for_ever():
    sent = (link := Link(TRAINED, 0)).send(100_000)
    x = link.hear(np.r_[np.zeros(30), sent])[: len(sent)]
    outputs = streamed(TRAINED, x, lambda start: sent[start : start + 3000], 3000)
    np.testing.assert_allclose(outputs, TRAINED.run(x, sent).output, atol=1e-9)


@pytest.mark.parametrize("size", [1, 101])
@pytest.mark.parametrize("system", [TRAINED, BLIND], ids=repr)
def test_a_chunk_may_end_within_a_symbol(system, size):
    system = system.replace(taps=22, samples_per_symbol=2)
    sent = (link := Link(system, 0)).send(600)
    x, known = link.hear(np.repeat(sent, 2)), None if system.is_blind else sent[:KNOWN]
    outputs = streamed(system, x, lambda start: None if start else known, size)
    np.testing.assert_allclose(outputs, system.run(x, known).output, atol=1e-9)


@each_trained
@pytest.mark.parametrize("offset", [0, 0.02])
def test_a_prediction_follows_the_carrier(system, offset):
    for link, sent, x, _ in captures(system, offset):
        out = link.receive((x := x + 3)[:2000], sent)
        for part, turn in ((slice(None), 1), (slice(2000, None), 1), (slice(None), np.exp(2j))):
            misses = (
                out.predict(turn * (x[part] - 3) + 3)[system.decision_delay :] - sent[part][: -system.decision_delay]
            )
            assert np.abs(misses[40:]).max() < system.spacing / 2


def test_a_blind_prediction_follows_the_carrier():
    for link, sent, x, _ in captures(BLIND, 0.02):
        outputs = link.receive(x + 3, sent).predict(x + 3)[100:]
        assert np.abs(outputs[:, None] - BLIND.points).min(axis=1).max() < BLIND.spacing / 2


def test_a_blind_equalizer_that_does_not_adapt_stays_linear():
    x = np.tile([1.0, -3, -1, 3], 200)
    outputs = BlindEqualizer(1, modulation="pam", order=4).run(x, adapt=False).output
    np.testing.assert_allclose(outputs[400:], x[400:] / 5**0.5, rtol=0.02)


@each_trained
@pytest.mark.parametrize(("start", "size"), [(0, 300), (8, 10), (17, 30)])
def test_a_burst_at_the_start_of_the_training_is_left_out(system, start, size):
    for link, sent, x, time in captures(system):
        x[start : start + 30] += link.noise(30, size)
        assert errors(link, x, sent, time) == 0
    outputs = streamed(system, x[:600], lambda first: None if first else sent[:KNOWN], 25)
    np.testing.assert_allclose(outputs[KNOWN:], link.receive(x[:600], sent).output[KNOWN:], atol=1e-9)

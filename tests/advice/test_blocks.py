"""The advice of the errors that blocks and systems raise."""

import numpy as np
import pytest
from scipy.signal import hilbert

from adaflow import Breadboard, analysis
from adaflow import blocks as b
from tests.advice.following import D, X, board, each_advice, follow, giving, through, trying
from tests.boards import learner

pytestmark = [pytest.mark.usefixtures("uncompiled"), pytest.mark.filterwarnings("ignore::adaflow.AdaflowWarning")]
TWO, FOUR = np.c_[X, D], np.c_[X, D, X[::-1], D[::-1]]
SENT = np.sign(X)
PATHS = np.arange(1.0, 9).reshape(2, 2, 2)


def network(first=None, between=None):
    """Two layers that nothing trains yet."""
    wired = Breadboard(x=b.DataSource(TWO), d=b.DataSource(D), criterion=b.L2Criterion())
    wired.add("first", first or b.LinearSynapse(weights=b.random_weights(2, 2))).add("between", between or b.Tanh())
    wired.add("last", b.LinearSynapse()).connect("x", "first", "between", "last", "criterion")
    return wired.connect("d", "criterion.desired")


def trained(wired, adaptor=None, **options):
    return b.backpropagate(wired, adaptor or b.LMSAdaptor(), **options).run()


def fed_back(signal):
    wired = Breadboard(d=b.DataSource(D), past=b.UnitDelay(), synapse=b.LinearSynapse(), criterion=b.L2Criterion())
    return trained(wired.connect(signal, "past", "synapse", "criterion").connect("d", "criterion.desired"))


def drawn(wired, probe, *wires):
    wired.add("probe", probe)
    for wire in wires:
        wired.connect(*wire)
    return wired.run(engine="python").plot("probe")


def classified(probe, d, x=TWO):
    return drawn(learner(x, d), probe, ("synapse", "probe"), ("d", "probe.desired"))


def with_driven_cutoff(cutoff):
    wired = Breadboard(job=b.EchoCanceller(cutoff=cutoff), knob=b.Constant(0.1))
    return wired.connect("knob", "job.cutoff")


def equalized(x=SENT, d=SENT[:20], **options):
    return b.Equalizer(3, **options).run(x, d)


CASES = {
    "Raise window to 8 or more": trying(lambda window: board(b.SlidingWindowRLSAdaptor(window), taps=4).run(), 2, 8),
    "Leave out the redundant ones": trying(
        lambda rows: b.FrostAdaptor(rows, [1] * len(rows)), [[1, 1, 0], [1, 1, 0]], [[1, 1, 0]]
    ),
    "which is above max_step": trying(lambda least: b.MathewsAdaptor(min_step=least, max_step=0.1), 0.2, 0.001),
    "Raise it, or use LeastSquaresLattice": (
        lambda: b.FastTransversalRLS(7, 0.5),
        lambda: b.FastTransversalRLS(7, 0.95),
        lambda: b.FastFilter(b.LeastSquaresLattice(7, 0.5)).run(X, D),
    ),
    "Make it less than taps": trying(lambda order: through(b.SpectrumWhitener(4, order=order), input=X), 4, 3),
    "Use fewer taps, a lower degree, or a RandomFourierExpansion": (
        lambda: through(b.VolterraExpansion(8), input=np.ones((300, 300))),
        lambda: through(b.VolterraExpansion(8), input=TWO[:2]),
        lambda: through(b.VolterraExpansion(1), input=np.ones((300, 300))[:2]),
    ),
    "Give it whole rows of 2": trying(
        lambda matrix: through(b.MatrixProduct(), input=TWO, matrix=matrix), FOUR[:, :3], FOUR
    ),
    "Give it at most 2": trying(
        lambda angles: Breadboard(beam=b.Steering(3, angles)).run(samples=1, record="beam"), [0, 20, 40], [0, 20]
    ),
    "Give it microphones * speakers * taps = 4": trying(
        lambda filtered: through(b.MultipleError(2, 2), feedback=X, filtered=filtered), FOUR[:, :3], FOUR
    ),
    "Give each symbol once": trying(lambda points: b.Slicer(constellation=points), [1, 1, -1], [1, -1]),
    "Give one row for each output": trying(lambda rows: b.LinearSynapse(2, np.ones((rows, 2))), 3, 2),
    "Give it zeros + 1 + poles = 4 values": trying(lambda count: b.RecursiveSynapse(1, 2, weights=[0] * count), 3, 4),
    "Start with every pole inside it": trying(lambda pole: b.RecursiveSynapse(0, 1, weights=[1, pole]), 2, 0.5),
    "Put between ahead of the synapses that learn, or name only later ones in train=": (
        lambda: trained(network(between=b.TapDelay(2))),
        lambda: trained(network(between=b.TapDelay(2)), train=["last"]),
    ),
    "leave its weights unwired": trying(trained, board(), board().remove("lms")),
    "Feed the delayed desired signal": trying(fed_back, "synapse", "d"),
    "such as LMSAdaptor, MomentumAdaptor or AdamAdaptor": trying(
        lambda adaptor: trained(network(), adaptor),
        b.RLSAdaptor(),
        b.LMSAdaptor(),
        b.MomentumAdaptor(),
        b.AdamAdaptor(),
    ),
    "LinearSynapse(weights=random_weights(outputs, inputs))": trying(
        lambda first: trained(network(first)), b.LinearSynapse(2), b.LinearSynapse(weights=b.random_weights(2, 2))
    ),
    "Give it class labels, such as -1 and 1. For a fit to real values, use FitPlot": (
        lambda: classified(b.ConfusionMatrix(), D),
        lambda: classified(b.ConfusionMatrix(), SENT),
        lambda: drawn(board(), b.FitPlot(), ("synapse", "probe")),
    ),
    "Use WeightTracks, or adaflow.analysis.performance_surface": (
        lambda: drawn(board(taps=3), b.ContourPlot(), ("synapse.weights", "probe")),
        lambda: drawn(board(taps=3), b.WeightTracks(), ("synapse.weights", "probe")),
        lambda: analysis.performance_surface(board(taps=3), {"synapse.weights[0]": [0, 1, 2]}, engine="python"),
    ),
    "For any other classifier, use ConfusionMatrix": (
        lambda: drawn(learner(FOUR, SENT), b.DecisionPlot(), ("synapse", "probe")),
        lambda: classified(b.ConfusionMatrix(), SENT, FOUR),
    ),
    "For 4 sensors give at most 2": trying(lambda nulls: b.Beamformer(4, nulls=nulls), [20, 40, 60], [20, 40]),
    "Move or drop a null": trying(lambda nulls: b.Beamformer(4, nulls=nulls), [0, 40], [20, 40], [40]),
    "scipy.signal.hilbert(x, axis=0)": trying(b.Beamformer(4, 20).run, FOUR, hilbert(FOUR, axis=0)),
    "Use BlindEqualizer": (
        lambda: b.AdaptiveFilter(3, criterion=b.ConstantModulusCriterion()),
        lambda: b.BlindEqualizer(3).run(X + 1j * D),
    ),
    "Give it a cutoff= above 0": trying(with_driven_cutoff, 0, 0.01),
    "or list the points as constellation=": giving(
        lambda **alphabet: equalized(d=1j * SENT[:20], x=1j * SENT, **alphabet),
        {"constellation": [1j, -1j]},
    ),
    "Put time first, with x.T": trying(
        lambda x: b.BlindEqualizer(3).run(x), 1j * np.tile(TWO.T, 2), 1j * np.tile(TWO.T, 2).T
    ),
    "Give it channels=2": trying(lambda channels: equalized(TWO, channels=channels), 3, 2),
    "Give them as d, or use BlindEqualizer": (
        lambda: equalized(d=None),
        equalized,
        lambda: b.BlindEqualizer(3, modulation="pam", order=2).run(SENT),
    ),
    "Set streams=": trying(
        lambda streams: b.Equalizer(3, channels=2, streams=streams).stream()(TWO, np.sign(TWO)), None, 2
    ),
    "Trim d": trying(lambda d: equalized(SENT[:20], d), SENT, SENT[:20]),
    'set modulation="pam" and its order=': giving(
        lambda **alphabet: b.BlindEqualizer(3, **alphabet).run(SENT), {"modulation": "pam", "order": 2}
    ),
    "Use symbol_error_rate": (
        lambda: equalized(constellation=[-1, 0, 1]).bit_error_rate(SENT),
        lambda: equalized(constellation=[-1, 0, 1]).symbol_error_rate(SENT),
    ),
    "Estimate every path": trying(lambda estimate: b.FilteredX(2, PATHS, estimate), PATHS[:1], PATHS),
    "Give it the path": trying(lambda estimate: b.FilteredX(2, [0, 1], estimate), [0, 0], [0, 1]),
    "(length,) or (microphones, speakers, length)": trying(lambda path: b.FilteredX(2, path), PATHS[0], [1, 2], PATHS),
    "with a Kalman gain. Leave it out": giving(
        lambda **step: b.FrequencyDomainFilter(4, gain="kalman", **step), {}, step_size=0.1
    ),
    "Give all three in hertz": trying(lambda rate: b.HumCanceller(rate, 50), 0.5, 500),
    "Give it a column for each": trying(lambda x: b.EquationErrorIIR(1, 1).run(TWO, D).validate(x, D), X, TWO),
    "Give it each output": trying(lambda d: b.SystemIdentifier(2).run(X, TWO).validate(X, d), D, TWO),
    "Give as many of each": trying(lambda d: b.SystemIdentifier(2).run(X, D).validate(X, d), D[:9], D),
    "such as [2, 8, 1]": trying(b.MultilayerNetwork, 8, [2, 8, 1]),
}


@each_advice(CASES)
def test_the_advice_works_when_followed(advice, mistake, cures):
    follow(advice, mistake, cures)

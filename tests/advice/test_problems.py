"""The advice in `result.problems` that offers a choice of cures. After each one, the run has no problem left."""

import numpy as np
import pytest

from adaflow import Breadboard
from adaflow import blocks as b
from tests.advice.following import each_advice
from tests.boards import plant_signals

pytestmark = [pytest.mark.usefixtures("uncompiled"), pytest.mark.filterwarnings("ignore::adaflow.AdaflowWarning")]
X, D = plant_signals(1000)
LATE = np.roll(X, 12)
GAPPED = np.where(np.arange(1000) % 3, D, np.nan)


def filtered(adaptor=None, x=X, d=D, taps=3, **options):
    return b.AdaptiveFilter(taps, adaptor or b.NLMSAdaptor()).run(x, d, **options)


def quantized(x, word):
    return Breadboard(x=b.DataSource(x), word=word).connect("x", "word").run(record="word")


CASES = {
    "Run for longer, or give it a smaller every=": (
        lambda: filtered(b.LMSAdaptor(0.5, every=1500)),
        lambda: filtered(b.LMSAdaptor(0.5, every=1500), epochs=8),
        lambda: filtered(b.LMSAdaptor(0.5, every=15)),
    ),
    "Raise the step size, or run for longer": (
        lambda: filtered(b.LMSAdaptor(2e-5)),
        lambda: filtered(b.LMSAdaptor(0.02)),
        lambda: filtered(b.LMSAdaptor(2e-5), epochs=8),
    ),
    "Subtract each signal's mean, or use NoiseCanceller or SystemIdentifier": (
        lambda: filtered(x=X + 300, d=D + 300, taps=8),
        lambda: filtered(x=X - X.mean(), d=D - D.mean()),
        lambda: b.NoiseCanceller(3).run(X + 300, D + 300),
        lambda: b.SystemIdentifier(3).run(X + 300, D + 300),
    ),
    "Give it more than 12 taps, or delay the input": (
        lambda: filtered(d=LATE),
        lambda: filtered(d=LATE, taps=13),
        lambda: filtered(x=np.roll(X, 11), d=LATE),
    ),
    "Otherwise, delay the desired signal by at least 12 samples, as NoiseCanceller does with delay=12": (
        lambda: filtered(x=LATE, d=X, taps=16),
        lambda: filtered(x=X, d=LATE, taps=16),
        lambda: filtered(x=LATE, d=np.roll(X, 12)),
        lambda: b.NoiseCanceller(3, delay=12).run(LATE, X),
    ),
    "Fill the gaps in, leave out an empty channel, or use fewer taps": (
        lambda: b.Predictor(3).run(np.sin(0.1 * np.arange(1000)) + 0 * GAPPED, missing="skip"),
        lambda: b.Predictor(3).run(np.sin(0.1 * np.arange(1000))),
        lambda: b.Predictor(1).run(np.sin(0.1 * np.arange(1000)) + 0 * GAPPED, missing="skip"),
    ),
    "Scale the signals down, or give the word more bits before the point": (
        lambda: quantized(X, b.Quantizer(16, 15)),
        lambda: quantized(X / 8, b.Quantizer(16, 15)),
        lambda: quantized(X, b.Quantizer(16, 12)),
    ),
}


@each_advice(CASES)
def test_the_advice_leaves_no_problem(advice, mistake, cures):
    assert any(advice in problem.message for problem in mistake().problems)
    assert [cure().problems for cure in cures] == [[]] * len(cures)

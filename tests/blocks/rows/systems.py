import numpy as np

from adaflow.blocks import (
    AdaptiveFilter,
    Beamformer,
    BlindEqualizer,
    BlockingMatrix,
    Equalizer,
    EquationErrorIIR,
    EyeMonitor,
    FilteredX,
    HighPassDesign,
    HumCanceller,
    LineEnhancer,
    MinimumVariance,
    MultipleError,
    NLMSAdaptor,
    NoiseCanceller,
    OutputErrorIIR,
    Predictor,
    Steering,
    Step,
    SystemIdentifier,
    TapDelay,
)
from tests.blocks.bench import Row


def sensors(board):
    board.add("line", TapDelay(3)).connect("x", "line", "block")


def link(board):
    board.add("trained", Step(at=40)).connect("x", "block").connect("d", "block.desired")
    board.connect("trained", "block.decide")


def microphones(board):
    board.add("line", TapDelay(4)).connect("d", "block").connect("x", "line", "block.filtered")


ROWS = [
    Row(BlockingMatrix([[0.6, -0.8, 0], [0, 0, 1]]), wide=False, wire=sensors),
    Row(Beamformer(3, 20), wide=False, wire=sensors),
    Row(Beamformer(3, 20, NLMSAdaptor(0.1)), wide=False, wire=sensors),
    Row(BlindEqualizer(5, modulation="qam"), wide=False),
    Row(BlindEqualizer(5, modulation="qam", order=16), wide=False),
    Row(Equalizer(3, feedback_taps=2), wide=False, wire=link),
    Row(EquationErrorIIR(1, 2), wide=False),
    Row(EyeMonitor(1.0)),
    Row(FilteredX(3, [0.2, 1]), wide=False),
    Row(FilteredX(3, np.arange(1, 5).reshape(1, 2, 2)), wide=False),
    Row(HighPassDesign(0.1), wide=False),
    Row(HumCanceller(500), wide=False),
    Row(LineEnhancer(8), wide=False),
    Row(MinimumVariance([[1, 1, 1], [1, 0, -0.5]], 0.6), wide=False, wire=sensors, single=0.03),
    Row(MultipleError(2, 2), wire=microphones),
    Row(NoiseCanceller(3, delay=1), wide=False),
    Row(OutputErrorIIR(1, 2), wide=False),
    Row(Predictor(3, NLMSAdaptor(), horizon=2, bias=True), wide=False),
    Row(Steering(4, [10, 40]), wide=False),
    Row(SystemIdentifier(3), wide=False),
    Row(AdaptiveFilter(4), wide=False),
    Row(AdaptiveFilter(70), wide=False),
]

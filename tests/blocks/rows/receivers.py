from adaflow.blocks import (
    CarrierLoop,
    Decorrelator,
    ErrorCounter,
    GainLoop,
    LockDetector,
    NoisyChannel,
    RunningMean,
    Squelch,
    TapDelay,
)
from tests.blocks.bench import Row


def pair(port):
    return lambda board: board.connect("x", "block").connect("d", f"block.{port}")


def windowed(board):
    board.add("line", TapDelay(2)).connect("d", "block").connect("x", "line", "block.window")


ROWS = [
    Row(CarrierLoop("qam", 16), wire=pair("target")),
    Row(Decorrelator(2), wire=windowed),
    Row(ErrorCounter("pam", 4, skip=3)),
    Row(GainLoop(), wire=pair("target")),
    Row(LockDetector(), wire=pair("decision")),
    Row(NoisyChannel(10)),
    Row(
        RunningMean(16, limit=0.2), wire=lambda board: board.connect("x", "block").connect("block.strays", "block.skip")
    ),
    Row(Squelch(3), wire=pair("equalized")),
]

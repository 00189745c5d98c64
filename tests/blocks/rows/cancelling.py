from adaflow.blocks import (
    BandGuard,
    CombTones,
    Constant,
    CovarianceWhitener,
    DCBlocker,
    DriftDetector,
    DriveGuard,
    DriveTrim,
    ErrorScanner,
    EstimateGuard,
    EstimateSelector,
    Gain,
    JumpDetector,
    KalmanStepAdaptor,
    KnockDetector,
    MainsTracker,
    MatrixProduct,
    NoiseCanceller,
    OffsetRemover,
    PairedOffsetRemover,
    PopBlocker,
    SpectrumWhitener,
    StartingLevel,
    Step,
    Sum,
    SurgeDetector,
    TapDelay,
)
from tests.blocks.bench import Row

ROWS = [
    Row(CovarianceWhitener(50)),
    Row(DCBlocker(20)),
    Row(EstimateGuard(20)),
    Row(StartingLevel()),
    Row(KalmanStepAdaptor()),
    Row(NoiseCanceller(130)),
    Row(OffsetRemover(20, 0.1)),
    Row(SpectrumWhitener(6, 3)),
    Row(SurgeDetector()),
]


def scanned(board):
    board.add("line", TapDelay(4)).connect("d", "block").connect("x", "line", "block.filtered")


def paired(board):
    board.add("on", Constant(1)).connect("x", "block").connect("on", "block.wanted")


def jumping(board):
    board.connect("x", "block").connect("d", "block.desired").connect("d", "block.error")


def popped(board):
    board.add("pop", Step(at=70, after=30)).add("sum", Sum()).connect("x", "sum.a", "block").connect("pop", "sum.b")
    board.connect("pop", "block.alarm")


def banded(board):
    board.add("wide", Sum()).connect("x", "wide.a", "block.wide").connect("d", "wide.b")
    board.connect("x", "block").connect("d", "block.desired").connect("d", "block.wide_desired")


def drifting(board):
    board.add("usual", Constant(0)).connect("x", "block").connect("d", "block.desired")
    board.connect("usual", "block.slowness")


def rivals(board):
    board.add("on", Constant(1)).add("half", Gain(0.5)).connect("on", "block.trial").connect("d", "block.rival")
    board.connect("x", "block").connect("x", "block.error").connect("x", "half", "block.rival_error")


def square(board):
    board.add("line", TapDelay(2)).add("rows", TapDelay(4))
    board.connect("x", "line", "block").connect("d", "rows", "block.matrix")


ROWS += [Row(DriveGuard()), Row(ErrorScanner(2, 2), wire=scanned), Row(MatrixProduct(), wire=square)]
ROWS += [Row(JumpDetector(20), wire=jumping)]
ROWS += [Row(DriveTrim()), Row(PairedOffsetRemover(20), wire=paired), Row(PopBlocker(20), wire=popped)]
ROWS += [Row(CombTones(0.2, 3), wire=lambda board: None), Row(MainsTracker(130))]
ROWS += [Row(BandGuard(20), wire=banded), Row(DriftDetector(300), wire=drifting)]
ROWS += [Row(KnockDetector(3)), Row(EstimateSelector(20), wire=rivals)]

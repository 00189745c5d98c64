from adaflow.blocks import (
    AdaptiveNotch,
    AutomaticGain,
    BuzzTracker,
    ClickBlanker,
    ClickFinder,
    DecorrelationDelay,
    Delay,
    Difference,
    FIRBank,
    FIRFilter,
    GammaMemory,
    HumGate,
    LaguerreMemory,
    RecursiveSynapse,
    Sine,
    Step,
    Sum,
    TapDelay,
    UnitDelay,
)
from tests.blocks.bench import Row

ROWS = [
    Row(AdaptiveNotch()),
    Row(AdaptiveNotch(step_size=0.5)),
    Row(AutomaticGain(), wire=lambda board: board.connect("x", "block")),
    Row(FIRBank([[1, 2, 3], [4, 5, 6]])),
    Row(GammaMemory(4)),
    Row(LaguerreMemory(4)),
    Row(RecursiveSynapse(1, 2, [1, 0.5, 0.6, -0.3])),
    Row(Delay(3)),
    Row(Delay(70)),
    Row(FIRFilter([1, 2, 3])),
    Row(FIRFilter(range(70))),
    Row(TapDelay(11)),
    Row(TapDelay(70)),
    Row(UnitDelay()),
]


def stepped(board):
    board.add("step", Step(at=70, after=300)).add("sum", Sum())
    board.connect("x", "sum.a", "block").connect("step", "sum.b")


def buzzing(board):
    board.add("tone", Sine(0.33, 5)).add("sum", Sum()).add("rest", Difference())
    board.connect("x", "sum.a", "rest.a", "block", "rest.b").connect("tone", "sum.b")


def predicted(board):
    stepped(board)
    board.connect("d", "block.estimate").connect("d", "block.expected")


ROWS += [Row(ClickBlanker(20, 4), wire=stepped), Row(ClickFinder(3, 2), wire=predicted)]
ROWS += [Row(BuzzTracker(0.11, 2, 4), wire=buzzing), Row(DecorrelationDelay(8)), Row(HumGate(0.13), wire=stepped)]

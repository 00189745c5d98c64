"""How a nonlinear system sits out an idle stretch of its input."""

from collections.abc import Iterable

from adaflow.kit import Breadboard

from ..memories.idle import IdleDetector, IdleSelector
from ..memories.offsets import OffsetRemover
from ..sources.ports import Input, Output

MEAN_MEMORY = 256  # samples
PROOF = 1024  # samples


def with_stand_in(board: Breadboard, stand_in: Breadboard, model: str) -> Breadboard:
    """Hold a board's learning while its input is idle, and let a second model learn that stretch, at its own level.

    The input may have paused, or have become quieter for good. With two models, there is no need to tell which.
    Both boards have `input`, `desired` and a `Standardizer` named `x_level`. `model` is the block that gives the first
    one's estimate of d, and the stand-in gives its own on `output`. The block `selector` gives the better one.
    """
    board["x_level.proof"] = PROOF  # one channel may rest while the others go on
    board.add("pause", IdleDetector()).connect("input", "pause").connect("x_level.scale", "pause.scale")
    _switch(board, "pause.active", _learners(board))
    stand_in.add("d_mean", OffsetRemover(MEAN_MEMORY, 0)).connect("desired", "d_mean")
    stand_in.add("mean", Output()).connect("d_mean.offset", "mean")
    _switch(stand_in.add("enabled", Input(width=1)), "enabled", _learners(stand_in))
    board.add("stand_in", stand_in).connect("input", "stand_in.input").connect("desired", "stand_in.desired")
    board.add("selector", IdleSelector()).connect(model, "selector.model").connect("desired", "selector.desired")
    board.connect("stand_in.output", "selector.stand_in").connect("stand_in.mean", "selector.mean")
    _switch(board, "pause.idle", ["stand_in", "selector"])
    return board.connect("pause.familiar", "selector.familiar")


def _learners(board: Breadboard) -> list[str]:
    return [path for path, block in board.leaves().items() if block.switch_name]


def _switch(board: Breadboard, source: str, learners: Iterable[str]) -> None:
    for path in learners:
        board.connect(source, f"{path}.enabled")

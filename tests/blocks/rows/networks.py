from adaflow.blocks import (
    KRLS,
    Constant,
    Gain,
    IdleDetector,
    IdleSelector,
    KernelFilter,
    MultilayerNetwork,
    Rehearsal,
    Standardizer,
    TrackingKRLS,
)
from tests.blocks.bench import Row


def with_levels(board):
    board.add("x_level", Standardizer()).connect("x", "x_level").connect("x_level.scale", "block.spread")
    board.add("d_level", Standardizer()).connect("d", "d_level").connect("d_level.offset", "block.baseline")
    board.connect("x", "block").connect("d", "block.desired")


def with_scale(board):
    board.add("x_level", Standardizer()).connect("x", "x_level").connect("x_level.scale", "block.scale")
    board.connect("x", "block")


def with_examples(board):
    with_scale(board)
    board.connect("x_level.offset", "block.offset").connect("d", "block.desired")


def with_estimates(board):
    board.add("on", Constant(1)).add("half", Gain(0.5)).connect("on", "block.familiar").connect("d", "block.desired")
    board.add("less", Gain(-1)).connect("x", "less", "block.mean")
    board.connect("x", "block.model").connect("x", "half", "block.stand_in")


ROWS = [
    Row(IdleDetector(), wire=with_scale),
    Row(IdleSelector(), wire=with_estimates),
    Row(Rehearsal(), wire=with_examples),
    Row(Standardizer()),
    Row(TrackingKRLS(capacity=8), wire=with_levels),
    Row(KernelFilter(2, KRLS(capacity=8))),
    Row(MultilayerNetwork([1, 3, 2, 1], taps=2), wide=False),
]

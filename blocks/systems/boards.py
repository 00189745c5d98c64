"""The boards that most systems are a few edits away from."""

from typing import Any

import numpy as np

from adaflow.kit import (
    Adaptor,
    Array,
    Block,
    Breadboard,
    Criterion,
    DataError,
    ParameterError,
    SystemResult,
    as_numbers,
    option,
)

from ..criteria.l2 import L2Criterion
from ..memories.delay import Delay
from ..memories.jumps import JumpDetector
from ..memories.paired_offsets import PairedOffsetRemover
from ..memories.tap_delay import TapDelay
from ..operators.sum import Sum
from ..sources.constant import Constant
from ..sources.ports import Input, Output
from ..synapses.linear import LinearSynapse

SHORTEST_OFFSET_MEMORY, OFFSET_MEMORY_PER_TAP = 512, 4  # samples


class GuardedResult(SystemResult):
    """The result of a system whose `output` may pass guards that read d. The block `estimate` comes before them."""

    def predict(self, x: Any, d: Any = None, *, output: str | None = None) -> Array:
        """The trained filter's output for new input, with learning off. Given d too, the guards check it."""
        unguarded = "estimate" if d is None and "estimate" in self.system.parts else None
        return super().predict(x, d, output=output or unguarded)


def filter_board(
    taps: int, adaptor: Adaptor, criterion: Criterion, channels: int | None = None, bias: bool = False
) -> Breadboard:
    """An adaptive FIR filter. It has an output for each channel of `desired`, which `channels` may fix."""
    board = Breadboard(
        input=Input(),
        desired=Input(width=channels),
        delay=TapDelay(taps),
        synapse=LinearSynapse(channels or "auto", bias=bias),
        criterion=criterion,
        adaptor=adaptor,
        output=Output(),
        error=Output(),
    )
    board.connect("input", "delay", "synapse", "criterion", "adaptor", "synapse.weights")
    board.connect("desired", "criterion.desired")
    board.connect("synapse", "output")
    board.connect("criterion.error", "error")
    return board


def board_around(block: Block, **before: Block) -> Breadboard:
    """The board of a block that filters and learns by itself. `before` goes on the way to both its inputs."""
    board = Breadboard(input=Input(), desired=Input(), filter=block, output=Output(), error=Output())
    for port in ("input", "desired"):
        names = [f"{port}_{name}" for name in before]
        for name, stage in zip(names, before.values(), strict=True):
            board.add(name, stage)
        board.connect(port, *names, f"filter.{port}")
    board.connect("filter", "output")
    board.connect("filter.error", "error")
    return board


def allow_for_offsets(board: Breadboard, taps: int, latency: int = 0) -> Breadboard:
    """Give a `board_around` the effect of a bias: its filter sees neither offset, and `output` gets that of d."""
    remover = PairedOffsetRemover(max(SHORTEST_OFFSET_MEMORY, OFFSET_MEMORY_PER_TAP * taps))
    board.add("offsets", Sum()).add("jumps", JumpDetector(taps)).connect("filter.error", "jumps.error")
    for port, name, term in ("input", "x_centered", "a"), ("desired", "d_centered", "b"):
        insert(board, port, name, remover, f"filter.{port}")
        board.connect(f"{name}.found", f"offsets.{term}").connect("offsets", f"{name}.wanted")
        board.connect(name, f"jumps.{port}").connect("jumps", f"{name}.jumped")
        board.connect("jumps.passed", f"{name}.passed")
    insert(board, "filter", "with_level", Sum(), "output").connect("d_centered.offset", "with_level.b")
    return insert(board, "d_centered.offset", "level", Delay(latency), "with_level.b") if latency else board


def insert(board: Breadboard, source: str, name: str, block: Any, target: str) -> Breadboard:
    """Put a new block into the wire from `source` to `target`."""
    return board.disconnect(source, target).add(name, block).connect(source, name, target)


def whiten(board: Breadboard, whitener: Block, source: str, window: str) -> Breadboard:
    """Have the board's `KalmanStepAdaptor` step along a whitened form of `window`, which is made from `source`."""
    board.add("whitener", whitener).connect(source, "whitener", "adaptor.regressor")
    if "shrinkage" in whitener.output_ports:
        # It forgets by itself. The adaptor only has to undo its shrinking, which would otherwise count twice.
        board.connect("whitener.shrinkage", "adaptor.drift")
    return board.connect("whitener.leverage", "adaptor.leverage").connect(window, "adaptor.window")


def learning_after(board: Breadboard, samples: int) -> Breadboard:
    """Hold the adaptor for the first samples of each epoch, while delay lines still hold zeros that are not data."""
    if not samples:
        return board
    board.add("on", Constant(board["adaptor"].number("enabled"))).add("full", Delay(samples))
    return board.connect("on", "full", "adaptor.enabled")


def supervised(*, default: Any = L2Criterion()) -> Any:  # noqa: B008 (a block is an immutable value)
    """Declare a system's `criterion`, which must compare the output with a desired signal."""
    return option(default=default, kind=Criterion, convert=_refuse_blind)


def _refuse_blind(criterion: Criterion, name: str) -> Criterion:
    if "desired" not in criterion.input_ports:
        raise ParameterError(
            f"{name} must compare with a desired signal, as L2Criterion() does, and {type(criterion).__name__} is "
            "blind. Use BlindEqualizer (--system blind-equalizer), or wire a board of your own."
        )
    return criterion


def real_numbers(values: Any, name: str) -> Array:
    """`values` as an array of any shape, if they are real and finite."""
    array = as_numbers(values, name)
    if np.iscomplexobj(array) or not np.isfinite(array).all():
        raise DataError(f"{name} must be real and finite, not {values}.")
    return array

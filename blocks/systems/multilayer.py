from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from adaflow.kit import (
    Adaptor,
    Array,
    Breadboard,
    Criterion,
    ParameterError,
    Result,
    System,
    SystemResult,
    option,
    size,
)

from ..activations.base import Activation
from ..activations.tanh import Tanh
from ..adaptors.adam import AdamAdaptor
from ..backpropagation.wiring import backpropagate
from ..criteria.l2 import L2Criterion
from ..memories.rehearsal import Rehearsal
from ..memories.standardizer import LIMIT, Standardizer
from ..memories.tap_delay import TapDelay
from ..operators import Gain, Saturation, Sum
from ..sources.ports import Input, Output
from ..synapses.linear import LinearSynapse
from ..synapses.starting_weights import random_weights
from .boards import insert, supervised
from .idling import with_stand_in

MOST_LAYERS = 64
MOST_WEIGHTS = 2**22
BIAS_SPREAD = 0.5
LARGEST_STEP, UNIT_STEP = 0.003, 0.016  # for one weight, and for all of a unit's, whose output would otherwise wander
# Adam's regularization, for standardized gradients. A saturated unit's is mere rounding, and must not earn a full step.
FAINT_GRADIENT = 1e-3


def as_layers(value: Any, name: str) -> tuple[int, ...]:
    listed = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)
    if not listed or not 2 <= len(value) <= MOST_LAYERS:
        raise ParameterError(
            f"{name} must list 2 to {MOST_LAYERS} widths: the input's, each hidden layer's and the output's, "
            f"such as [2, 8, 1], not {value!r}."
        )
    return tuple(size().accept(width, f"each of {name}") for width in value)


class MultilayerNetwork(System[SystemResult]):
    """A multilayer perceptron that learns by back-propagation to make `output` follow d; `error` is d - output.

    It costs about three products for each weight, and the adaptor's own work. `weights` is a list with one
    array for each layer; the biases are `final["layer1.bias"]` and so on.

    layers: the channels of x, the units in each hidden layer, and the channels of d.
    adaptor: by default Adam, on signals that a `Standardizer` has freed of their levels and offsets. The weights are
        then those between the standardized signals. With an adaptor named, the network sees x and d as they are.
        The default also rehearses old examples while x lingers in one region, and holds its weights while x is idle.
        With one tap, `run` shuffles the rows if it is given several epochs, and gives results in the data's order.
    criterion: squared error by default. It always sees the error in the units of d.
    activation, output_activation: after each hidden layer, and after the last, which is linear by default.
        With an activation there, d is not standardized, and must lie in that activation's range.
    taps: the first layer sees this many of the latest values of each channel of x.
    seed: fixes the starting weights, which are `random_weights`, the hidden layers' biases and the shuffling.

    >>> x, d = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> MultilayerNetwork([2, 4, 1], LMSAdaptor(0.2)).run(x, d, epochs=200).output[-4:] > 0.5
    array([False,  True,  True, False])
    """

    layers: Sequence[int] = option(convert=as_layers)
    adaptor: Adaptor | None = option(default=None, kind=Adaptor)
    criterion: Criterion = supervised()
    activation: Activation = option(default=Tanh(), kind=Activation, kw_only=True)
    output_activation: Activation | None = option(default=None, kind=Activation, kw_only=True)
    taps: int = size(default=1, kw_only=True)
    seed: int = size(default=0, at_least=0, at_most=2**63 - 1, kw_only=True)

    def check(self) -> None:
        weights = sum(a * b for a, b in pairwise([self.layers[0] * self.taps, *self.layers[1:]]))
        if weights > MOST_WEIGHTS:
            raise ParameterError(
                f"MultilayerNetwork.layers and taps make {weights:,} weights, and the limit is {MOST_WEIGHTS:,}."
            )

    def run(self, x: Any = None, d: Any = None, **options: Any) -> SystemResult:
        """As for any system. The order of shuffled rows follows the network's `seed`, unless the run has its own."""
        return super().run(x, d, **{"seed": self.seed} | options)

    @property
    def shuffles_rows(self) -> bool:
        return not self.adaptor and self.taps == 1

    def build(self) -> Breadboard:
        board, inputs = self._front()
        if self.adaptor:
            return backpropagate(self._with_outputs(board, self._add_layers(board, inputs)), self.adaptor)
        estimate = self._in_units_of_d(board, self._add_layers(board, inputs))
        self._add_rehearsal(board, inputs)
        stand_in = self._learning(*self._front()).add("output", Output())
        stand_in.connect(estimate, "output")
        board = self._with_outputs(with_stand_in(board, stand_in, estimate), "selector")
        return board.connect("criterion.error", "rehearsal.error")

    def _ports(self, inputs: int) -> Breadboard:
        return Breadboard(input=Input(width=inputs), desired=Input(width=self.layers[-1]))

    def _front(self) -> tuple[Breadboard, str]:
        """The blocks ahead of the layers, and the name of the one that feeds them."""
        board, chain = self._ports(self.layers[0]), ["input"]
        if not self.adaptor:
            chain.append("x_level")
            board.add("x_level", Standardizer()).connect(*chain)
            if not self.output_activation:
                board.add("d_level", Standardizer()).connect("desired", "d_level")
                board.connect("x_level", "d_level.witness").connect("d_level", "x_level.witness")
        if self.taps > 1:
            chain.append("delay")
            board.add("delay", TapDelay(self.taps)).connect(*chain[-2:])
        return board, chain[-1]

    @property
    def _fan_ins(self) -> dict[str, int]:
        return {f"layer{n}": width for n, width in enumerate([self.layers[0] * self.taps, *self.layers[1:-1]], start=1)}

    def _add_layers(self, board: Breadboard, source: str) -> str:
        """It gives the name of the last block."""
        generator, chain = np.random.default_rng(self.seed), [source]
        for number, (layer, inputs) in enumerate(self._fan_ins.items(), start=1):
            outputs, is_hidden = self.layers[number], number < len(self.layers) - 1
            weights = random_weights(outputs, inputs, generator)
            # With no bias a tanh network is an odd function, and an even target such as XOR gives it no gradient.
            bias = generator.normal(0, BIAS_SPREAD, outputs) if is_hidden else True
            board.add(layer, LinearSynapse(outputs, weights, bias))
            chain.append(layer)
            if activation := self.activation if is_hidden else self.output_activation:
                chain.append(f"activation{number}")
                board.add(chain[-1], activation)
        board.connect(*chain)
        return chain[-1]

    def _judged(self, board: Breadboard, estimate: str) -> Breadboard:
        return (
            board.add("criterion", self.criterion)
            .connect(estimate, "criterion")
            .connect("desired", "criterion.desired")
        )

    def _with_outputs(self, board: Breadboard, estimate: str) -> Breadboard:
        self._judged(board, estimate).add("output", Output()).add("error", Output())
        return board.connect(estimate, "output").connect("criterion.error", "error")

    def _in_units_of_d(self, board: Breadboard, last: str, level: str = "d_level.") -> str:
        """Give the last layer's output the level and offset of d. It gives the name of the last block."""
        if self.output_activation:
            return last
        board.add("scaled", Gain()).add("bounded", Saturation()).add("estimate", Sum())
        board.connect(last, "scaled", "bounded", "estimate").connect(f"{level}scale", "scaled.gain")
        board.connect(f"{level}reach", "bounded.limit").connect(f"{level}offset", "estimate.b")
        return "estimate"

    def _learning(self, board: Breadboard, source: str, level: str = "d_level.") -> Breadboard:
        """The board with layers that learn by Adam, from feedback that is free of the level of d."""
        last = self._add_layers(board, source)
        is_quadratic = isinstance(self.criterion, L2Criterion)
        adam = (
            AdamAdaptor(regularization=FAINT_GRADIENT) if is_quadratic and not self.output_activation else AdamAdaptor()
        )
        train = {name: adam.replace(step_size=min(LARGEST_STEP, UNIT_STEP / n)) for name, n in self._fan_ins.items()}
        board = backpropagate(self._judged(board, last), train=train)
        if self.output_activation:
            return board
        board.disconnect(last, "criterion").connect(self._in_units_of_d(board, last, level), "criterion")
        learners = [target for source, target in board.wires if source == "criterion.feedback"]
        board.add(feedback := "feedback", Gain()).connect("criterion", feedback).connect(
            f"{level}gain", "feedback.gain"
        )
        if is_quadratic:  # Adam would long remember a click's size, and barely move
            board.add(feedback := "limited", Saturation(LIMIT)).connect("feedback", feedback)
        for target in learners:
            board.disconnect(target).connect(feedback, target)
        return board

    def _add_rehearsal(self, board: Breadboard, inputs: str) -> None:
        """Train the layers through a twin that shares their weights, and that sees old examples among the new ones."""
        board.add("rehearsal", Rehearsal()).connect(inputs, "rehearsal").connect("desired", "rehearsal.desired")
        board.connect("x_level.offset", "rehearsal.offset").connect("x_level.scale", "rehearsal.scale")
        twin = self._ports(self._fan_ins["layer1"])
        levels = () if self.output_activation else ("offset", "scale", "gain", "reach")
        for name in levels:
            twin.add(f"d_{name}", Input())
        twin = self._learning(twin, "input", "d_")
        if is_limited := "limited" in twin:
            insert(twin, "criterion", "tolerated", Saturation(), "feedback")
            twin.add("tolerance", Input()).connect("tolerance", "tolerated.limit")
        sources = {target: source for source, target in twin.wires}
        adaptors = {layer: twin[f"{layer}_adaptor"] for layer in self._fan_ins}
        for layer in adaptors:
            twin.remove(f"{layer}_adaptor")
        board.add("twin", twin).connect("rehearsal", "twin.input").connect("rehearsal.target", "twin.desired")
        if is_limited:
            board.connect("rehearsal.tolerance", "twin.tolerance")
        for name in levels:
            board.connect(f"d_level.{name}", f"twin.d_{name}")
        for layer, adaptor in adaptors.items():
            board.add(name := f"{layer}_adaptor", adaptor).connect(name, f"{layer}.weights")
            board.connect(f"twin.{sources[f'{name}.feedback']}", f"{name}.feedback")
            board.connect(f"twin.{sources[f'{layer}.input']}", f"{name}.regressor")
            board.connect(f"{layer}.weights", f"twin.{layer}.weights").connect(f"{layer}.bias", f"twin.{layer}.bias")

    def weights_in(self, result: Result) -> list[Array]:
        return [result.final[f"layer{number}.weights"] for number in range(1, len(self.layers))]

"""The statements that let a rule see its input channels at other scales. While all are 1, they cost only a branch."""

from dataclasses import replace

from adaflow.describe.address import Port
from adaflow.describe.balance import Balance
from adaflow.generate.calls import block_call
from adaflow.generate.loop import Loop
from adaflow.generate.slots import Extra
from adaflow.generate.tree import Constant, If, Index, Node, Operation, Value, call, store
from adaflow.plan.signals import stored_type
from adaflow.primitives import Scalar, Vector, abs2, conj, rarely


class Balancing:
    """Writes the statements for the `Balance` at `port`."""

    def __init__(self, loop: Loop, port: Port, rows: int) -> None:
        self.loop, self.port = loop, port
        self.scales = loop.value(Port(port.block, loop.declaration(port).scales))
        self.is_scaled = loop.allot(Extra(port.block, "is scaled"), stored_type(rows, (), "real"))

    @classmethod
    def of(cls, loop: Loop, adaptor: str, rows: int) -> "Balancing | None":
        """That of an adaptor, if it has one and needs it."""
        node = loop.plan.nodes[adaptor]
        for name, item in loop.blocks[adaptor].declared(Balance).items():
            if node.axes["inputs"] > 1 and item.unless not in node.types:
                return cls(loop, Port(adaptor, name), rows)
        return None

    def choose(self, row: Index, regressor: Value, weights: Value, bias: Value | None) -> Node:
        """The call of the adaptor's function."""
        given = {"regressor": regressor.flat(row), "weights": weights.flat(row)}
        given = {name: replace(view, writable=False) for name, view in given.items()}
        chosen = block_call(self.loop, self.port, row, **given, bias=bias.element(row) if bias else Constant(None))
        return store(self.is_scaled.element(row), chosen)

    def if_scaled(self, row: Index, *body: Node) -> If:
        return If(call(rarely, Operation("!=", self.is_scaled.element(row), 0)), body, is_shortcut=True)


def multiply_by(values: Vector, scales: Vector) -> None:
    for i in range(len(values)):
        values[i] *= scales[i]


def divide_by(values: Vector, scales: Vector) -> None:
    for i in range(len(values)):
        values[i] *= 1 / scales[i]


def boost_along(weights: Vector, gain: Scalar, direction: Vector, scales: Vector) -> None:
    """Add what the scales add to an increment of gain * direction."""
    for i in range(len(weights)):
        weights[i] += gain * (scales[i] - 1) * direction[i]


def boost_along_regressor(weights: Vector, gain: Scalar, regressor: Vector, scales: Vector) -> None:
    """The same for gain * conj(regressor). The rule saw that scaled, so the scales count twice."""
    for i in range(len(weights)):
        weights[i] += gain * (abs2(scales[i]) - 1) * conj(regressor[i])

"""The shape, type and rate of everything in one block, given those of its wires."""

from dataclasses import dataclass, field
from math import gcd, prod
from typing import Any, Literal, NamedTuple

import numpy as np

from adaflow.describe.address import Port
from adaflow.describe.block import Block
from adaflow.describe.elements import checked_index
from adaflow.describe.fields import Parameter
from adaflow.describe.ports import AdaptorOutput, Dimension, Draw, Emit, History, In, Shape, State, as_shape
from adaflow.describe.roles import Adaptor
from adaflow.errors import BlockError, WidthError, WiringError
from adaflow.plan.wiring import Wiring

Number = Literal["real", "complex", "integer"]


@dataclass(frozen=True)
class SignalType:
    """The shape and kind of number of a signal, parameter or state.

    rows: its channels. A block's functions are called once for each.
    core: the shape of one channel, which is what a function gets; () for a number.
    shape: the shape that users see, as in a recording.
    """

    rows: int
    core: tuple[int, ...]
    number: Number
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        return self.rows * prod(self.core)

    @property
    def complex(self) -> bool:
        return self.number == "complex"


def stored_type(rows: int, core: tuple[int, ...], number: Number) -> SignalType:
    """A parameter or a state keeps its channels on an axis of their own."""
    return SignalType(rows, core, number, core if rows == 1 else (rows, *core))


def signal_type(rows: int, core: tuple[int, ...], number: Number) -> SignalType:
    """An output lays its channels end to end."""
    return SignalType(rows, core, number, core if rows == 1 else (rows * prod(core),))


def number_of(is_complex: bool) -> Number:
    return "complex" if is_complex else "real"


class Sizes:
    """A block's arguments together with the lengths of its axes, as attributes."""

    def __init__(self, block: Block, axes: dict[str, int]) -> None:
        vars(self).update(axes, _block=block)

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self)["_block"], name)


class Misfit(NamedTuple):
    """An error that is raised only if it is still there once the types have settled."""

    kind: type[WiringError]
    message: str
    address: str


@dataclass
class BlockTypes:
    """The types, axes and rates of one block. A period is the samples between firings, or 0 while it is unknown."""

    types: dict[str, SignalType] = field(default_factory=dict)
    axes: dict[str, int] = field(default_factory=dict)
    period: int = 1
    output_period: int = 1
    reads_complex: bool = False  # at any input or parameter
    misfit: Misfit | None = None


def type_at(nodes: dict[str, BlockTypes], port: Port) -> SignalType | None:
    """The type of a port or of an element of it; None while it is not known."""
    signal = nodes[port.block].types.get(port.name) if port.block in nodes else None
    if signal is None or not port.element:
        return signal
    return signal_type(1, signal.shape[len(port.element) :], signal.number)


class Inference:
    """Works out one block's types from its wires. In a loop these may yet change, so it notes a misfit for later."""

    def __init__(self, path: str, block: Block, wiring: Wiring, nodes: dict[str, BlockTypes]) -> None:
        self.path, self.block, self.wiring, self.nodes = path, block, wiring, nodes
        self.node = BlockTypes()
        self.sizes = Sizes(block, {})
        self.bound_by: dict[str, str] = {}
        self.given: dict[str, tuple[int, bool]] = {}  # each input's and parameter's rows, and whether it is complex

    def infer(self) -> BlockTypes:
        for name, port in self.block.declared(In).items():
            self._bind_input(name, port)
        self.node.axes["complex"] = any(is_complex for _, is_complex in self.given.values())
        for name, parameter in self.block.declared(Parameter).items():
            self._bind_parameter(name, parameter)
        self.node.reads_complex = any(is_complex for _, is_complex in self.given.values())
        self._settle_channels()
        self.sizes = Sizes(self.block, self.node.axes)
        for port in self.block.declared(In).values():
            self._core(port.shape)  # in a loop, a wire may have no type yet, and its axes count as 1 until it has
        for name in self.block.declarations:
            self._type(name, ())
        self._settle_period()
        try:
            self.block.check_sizes(self.sizes)
        except WiringError as error:
            self._note(f"{self.path}: {error}")
        return self.node

    def _note(self, message: str, port: str | None = None, kind: type[WiringError] = WiringError) -> None:
        address = f"{self.path}.{port}" if port else self.path
        self.node.misfit = self.node.misfit or Misfit(kind, message, address)

    def _wire_type(self, source: Port | None) -> SignalType | None:
        if source and source.element and (whole := type_at(self.nodes, source.whole)):
            try:
                checked_index(str(source), source.element, whole.shape)
            except WiringError as error:
                self._note(str(error))
        return type_at(self.nodes, source) if source else None

    def _bind_input(self, name: str, port: In) -> None:
        source = self.wiring.driver(self.path, name)
        signal = self._wire_type(source)
        if isinstance(self.block, Adaptor) and name == "regressor":
            self._bind_regressor(source, signal)
        elif signal:
            self._refuse_complex(name, port.real, signal.complex, source)
            rows = self._bind_axes(name, port.shape, signal.shape, "gets", on_wire=True)
            self.given[name] = rows, signal.complex

    def _bind_regressor(self, source: Port | None, signal: SignalType | None) -> None:
        weights, bias = self.wiring.adapts[self.path]
        target = type_at(self.nodes, weights) or stored_type(1, (), "real")
        length = prod(target.core)
        self.node.axes.update(n=length + (bias is not None), channels=target.rows, biased=int(bias is not None))
        inputs = signal.rows if signal and signal.size == length else 1
        self.node.axes["inputs"] = inputs + (bias is not None)
        if signal and signal.size not in (length, target.size):
            self._note(
                f"{self.path}.regressor gets {signal.size} values from {source}, and {weights} needs "
                f"{length}. Wire a regressor of that width.",
                "regressor",
                WidthError,
            )
        feedback = self.given.get("feedback", (target.rows, False))[0]
        if feedback != target.rows:
            self._note(
                f"{self.path}.feedback is {feedback} wide, and {weights} serves {target.rows} "
                "output(s). Give them the same width.",
                "feedback",
                WidthError,
            )
        rows = target.rows if signal and signal.size != length else 1
        self.given["regressor"] = rows, bool(signal and signal.complex)
        self.given["weights"] = target.rows, target.complex

    def _bind_parameter(self, name: str, parameter: Parameter) -> None:
        port = Port(self.path, name)
        value = self.block.number(name)
        wires, adaptor = self.wiring.into.get(port, []), self.wiring.adaptor_of.get(port)
        if value is None and not wires and not adaptor:
            return
        shape, is_complex, verb = np.shape(value), np.iscomplexobj(value), "holds"
        for source, target in wires:
            if signal := self._wire_type(source):
                self._refuse_complex(name, parameter.real, signal.complex, source)
                is_complex = signal.complex or (is_complex and bool(target.element))
                is_end_to_end = len(shape) > len(signal.shape) and prod(shape) == signal.size  # a matrix, row by row
                if signal.size > 1 and not target.element and not is_end_to_end:
                    shape, verb = signal.shape, "gets"
        if adaptor and adaptor in self.nodes:
            learns_complex = self.nodes[adaptor].reads_complex
            self._refuse_complex(name, parameter.real, learns_complex, adaptor)
            is_complex |= learns_complex
        rows = self._bind_axes(name, parameter.shape, shape, verb) if shape else 1
        if adaptor and parameter.per_channel and not self.block.fixed_channels:  # an output for each feedback
            feedback = type_at(self.nodes, Port(adaptor, "feedback"))
            rows = max(rows, feedback.rows if feedback else 1)
        self.given[name] = rows, is_complex and not parameter.complex

    def _refuse_complex(self, name: str, real: bool, is_complex: bool, source: object) -> None:
        if real and is_complex:
            self._note(f"{self.path}.{name} must be real, and {source} is complex. Wire a real signal to it.", name)

    def _bind_axes(self, name: str, declared: Shape, shape: tuple[int, ...], verb: str, on_wire: bool = False) -> int:
        """Learn named axes from the trailing axes of `shape`, and return the rows left over."""
        axes, origin = as_shape(declared), f"{self.path}.{name} {verb}"
        padded = (1,) * (len(axes) - len(shape)) + shape
        leading = len(padded) - len(axes)
        for axis, length in zip(axes, padded[leading:], strict=True):
            if isinstance(axis, str) and getattr(self.block, axis, None) is None:
                expected = self.node.axes.setdefault(axis, length)
                self.node.axes[axis] = max(expected, length)
                other = self.bound_by.setdefault(axis, f"{origin} {length}")
            else:
                expected = self._length(axis, Sizes(self.block, self.node.axes))
                other = f"{type(self.block).__name__} needs {expected}"
                if on_wire and len(padded) == 1 and length % expected == 0:  # channels that lie end to end
                    return length // expected
            if expected != length:
                self._note(
                    f"widths differ: {origin} {length} value(s), and {other}. Make them equal.", name, WidthError
                )
        return prod(padded[:leading])

    def _settle_channels(self) -> None:
        widths = {name: rows for name, (rows, _) in self.given.items()}
        fixed = self.node.axes.get("channels") or self.block.fixed_channels
        channels = self.node.axes["channels"] = fixed or max(widths.values(), default=1)
        strict = [
            name
            for name, port in self.block.declared(In).items()
            if name in widths and not port.shape and not port.broadcast
        ]
        for name, width in widths.items():
            rivals = [other for other in (strict if name in strict else ()) if widths[other] != width]
            if rivals or width not in (1, channels):
                rival = rivals[0] if rivals else max(widths, key=widths.__getitem__)
                against = (
                    f"{self.path}.{rival} is {widths[rival]} wide"
                    if widths[rival] != width
                    else f"{self.path} has {channels} channel(s)"
                )
                message = f"widths differ: {self.path}.{name} is {width} wide, and {against}. Make them equal."
                self._note(message, name, WidthError)

    def _length(self, dimension: Dimension, sizes: Sizes) -> int:
        if isinstance(dimension, str):
            length = getattr(sizes, dimension, None)
            if length is None:  # an axis that only scalars have touched
                length = vars(sizes)[dimension] = self.node.axes[dimension] = 1
        else:
            length = dimension(sizes) if callable(dimension) else dimension
        if length < 1:
            self._note(f"{self.path} would hold an array of length {length}. Give it a wider input.", kind=WidthError)
        return max(int(length), 1)

    def _core(self, shape: Shape) -> tuple[int, ...]:
        return tuple(self._length(dimension, self.sizes) for dimension in as_shape(shape))

    def _type(self, name: str, asking: tuple[str, ...]) -> SignalType | None:
        if name in self.node.types:
            return self.node.types[name]
        if name in asking:
            raise BlockError(
                f"{type(self.block).__name__}.{name} depends on itself. Read it through "
                "a State, or a History with past=True.",
                self.path,
            )
        if signal := self._new_type(name, (*asking, name)):
            self.node.types[name] = signal
        return signal

    def _new_type(self, name: str, asking: tuple[str, ...]) -> SignalType | None:
        item = self.block.declarations.get(name)
        channels = self.node.axes["channels"]
        reads_complex = self.node.reads_complex
        if isinstance(item, In | Parameter):
            core = self._core(item.shape)
            if name not in self.given:
                return None
            rows, is_complex = self.given[name]
            if isinstance(item, Parameter):
                adapted = Port(self.path, name) in self.wiring.adaptor_of
                rows = channels if item.per_channel or adapted else rows
                is_complex |= item.complex or (item.learned and reads_complex and not item.real)
            return stored_type(rows, core, number_of(is_complex))
        if isinstance(item, State):
            number = number_of(self._is_complex(item, reads_complex))
            rows, core = 1 if item.shared else channels, self._core(item.shape)
            signal = stored_type(rows, core, "integer" if item.integer else number)
            return SignalType(rows, core, signal.number, signal.shape[:-1]) if item.is_scalar else signal
        if isinstance(item, AdaptorOutput):
            weights, bias = self.wiring.adapts[self.path]
            target = type_at(self.nodes, weights)
            core = target.core if target and not bias else (self.node.axes["n"],)
            return stored_type(channels, core, number_of(reads_complex))
        if isinstance(item, Draw):
            return signal_type(channels, self._core(item.shape), "real")
        if isinstance(item, History):
            of = self.block.declarations.get(item.of)
            if not isinstance(of, In | Emit) or of.shape:
                raise BlockError(
                    f"{type(self.block).__name__}.{name} must be the history of an input or output that has no shape.",
                    self.path,
                )
            if item.past and isinstance(of, Emit):
                rows, is_complex = channels, self._is_complex(of, reads_complex)
            else:
                source = self._type(item.of, asking) or signal_type(1, (), "real")
                rows, is_complex = source.rows, source.complex
            return signal_type(rows, self._core(item.length), number_of(is_complex))
        if isinstance(item, Emit):
            read = {name: known for name in self.block.names_read(item) if (known := self._type(name, asking))}
            rows = 1 if item.total else max((signal.rows for signal in read.values()), default=1)
            spectra = {name for name, field in self.block.declared(Parameter).items() if field.complex}
            is_complex = self._is_complex(
                item, any(signal.complex for name, signal in read.items() if name not in spectra)
            )
            return signal_type(rows, self._core(item.shape), number_of(is_complex))
        return None

    def _is_complex(self, item: State | Emit, reads_complex: bool) -> bool:
        always, never = (flag(self.sizes) if callable(flag) else flag for flag in (item.complex, item.real))
        return bool(always or (reads_complex and not never))

    def _settle_period(self) -> None:
        sources = [source for name in self.block.input_ports if (source := self.wiring.driver(self.path, name))]
        period = gcd(*map(self._period_of, sources)) if sources else 1
        slower = period * self.block.stride
        if slower.denominator != 1:
            self._note(
                f"{self.path} would run faster than the board's clock: its input changes every "
                f"{period} sample(s). Lower the rate before raising it."
            )
        self.node.period, self.node.output_period = period, max(int(slower), min(period, 1))

    def _period_of(self, source: Port) -> int:
        return self.nodes[source.block].output_period if source.block in self.nodes else 0

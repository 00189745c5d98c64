"""The one base class of every ready-made system."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np

from adaflow.describe.data import Array, as_samples, check_same_times, time_index
from adaflow.describe.fields import Parameter
from adaflow.describe.netlist import Composite
from adaflow.describe.roles import Inlet, Outlet
from adaflow.diagnosis.problem import Problem
from adaflow.errors import DataError, DivergenceError, ParameterError, suggest
from adaflow.run.result import Result
from adaflow.run.shuffling import restore_order
from adaflow.run.simulation import OPTIONS, RUN_OPTIONS, Simulation
from adaflow.run.sources import UncopiedInputs, transposed
from adaflow.systems.alignment import without_lag
from adaflow.systems.result import SystemResult
from adaflow.systems.stream import Stream

if TYPE_CHECKING:
    from adaflow.export import Export

Outcome = TypeVar("Outcome", bound=SystemResult)
_STREAM_OPTIONS = frozenset(OPTIONS) - {"inputs"}


class System(Generic[Outcome], Composite):
    """A board for one job. A subclass declares its arguments, as a block does, and wires the board in `build`.

    It can be placed on a larger board. If its board has an `Input` named `input`, it can also `run` whole signals and
    `stream` chunks: x goes to `input` and d to `desired`, and every `Output` is recorded.
    """

    result_type: ClassVar[type[SystemResult]] = SystemResult
    weights_address: ClassVar[str] = "synapse.weights"
    cancels: ClassVar[bool] = True  # `error` is what is left of d, or of x where there is no d
    looks_ahead: ClassVar[bool] = False  # `run` learns more than a stream can, so the command gives it whole files

    def check(self) -> None:
        for name, field in self.declared(Parameter).items():
            if not field.shape and name not in self.parameter_ports and np.ndim(self.values[name]):
                raise ParameterError(f"{type(self).__name__}.{name} must be one number, not {self.values[name]}.")

    def run(
        self, x: Any = None, d: Any = None, *, epochs: int | None = None, samples: int | None = None, **options: Any
    ) -> Outcome:
        """Filter whole signals. What it gives lines up with them. `options` are as for `Breadboard.run`."""
        self._check_options(options, "run", _STREAM_OPTIONS.union(RUN_OPTIONS))
        check_same_times({"x": time_index(x), "d": time_index(d)})
        if np.ma.is_masked(x if d is None else d):
            options.setdefault("missing", "skip")
        inputs = UncopiedInputs({name: as_samples(values, name) for name, values in self.signals(x, d).items()})
        self._check_shapes(inputs)
        shuffles = self.shuffles_rows and "shuffle" not in options and epochs not in (None, 1)
        shuffle, stop = options.pop("shuffle", shuffles), options.pop("stop", None)
        simulation = self._simulation(inputs=inputs, **options)
        try:
            result = simulation.run(epochs=epochs, samples=samples, shuffle=shuffle, stop=stop)
        except DivergenceError as error:
            error.result = self.as_result(without_lag(error.result, simulation, self.latency))
            raise
        if shuffles:
            restore_order(result)
        outcome = self.as_result(without_lag(result, simulation, self.latency))
        outcome.columns = list(x.columns) if hasattr(x, "columns") else None
        return outcome.warn()

    def stream(self, like: Any = None, **options: Any) -> Stream[Outcome]:
        """A filter for signals that come in chunks. It compiles now, so that its first chunk does not wait.

        like: (x, d), or x alone, with the channels and the type that the chunks will have. By default it expects what
            the board's `Input` blocks declare, or else one real channel. Other chunks work too, after a compile.
        options: those of `Simulation`.
        """
        self._check_options(options, "stream", _STREAM_OPTIONS)
        stream: Stream[Outcome] = Stream(self, self._simulation(**options))
        if like is None:
            stream.simulation.compile()
        else:
            stream(*(as_samples(values, "like", allow_empty=True)[:0] for values in _as_tuple(like)))
        return stream

    def export_c(
        self, folder: str | PathLike[str], name: str = "filter", dtype: Any = None, **options: Any
    ) -> "Export":
        """Write NAME.h, NAME.c and a self-test into `folder`. The options are those of `adaflow.export.to_c`."""
        from adaflow.export import export_c

        return export_c(self, folder, name, dtype, **options)

    def signals(self, x: Any, d: Any) -> dict[str, Any]:
        """The data for each `Input` of the board."""
        if not self._takes_desired:
            if x is None or d is not None:
                raise DataError(f"{type(self).__name__} works on one signal. Give it x alone.")
            return {"input": x}
        if x is None or d is None:
            raise DataError(f"{type(self).__name__} needs two signals, x and d. Give it both.")
        return {"input": x, "desired": d}

    def signals_to_recall(self, x: Any, d: Any) -> dict[str, Any]:
        """The data that `predict` gives the trained board. Most systems need no d for that."""
        return {"input": x} if d is None and self._takes_desired else self.signals(x, d)

    @property
    def lags(self) -> range | None:
        """The delays of x that the system can weight, against which `problems` checks the data; None for no check."""
        return range(self.values["taps"]) if self._takes_desired and self.values.get("taps") else None

    @property
    def shuffles_rows(self) -> bool:
        """Whether `run` shuffles by default when it is given several epochs. Its results keep the order of the data."""
        return False

    def cure_for_lag(self, lag: int) -> str | None:
        """Override to say, as the end of a sentence, which setting reaches a delay outside `lags`."""
        return None

    def problems_in(self, result: Outcome, x: Array | None, d: Array | None) -> Iterable[Problem]:
        """Override to give problems of this job. x and d are None where the result came from a stream."""
        return ()

    def weights_in(self, result: Result) -> Any:
        """The weights that a run of this system ended with."""
        return result.final[self.weights_address]

    def as_result(self, result: Result) -> Outcome:
        """A result of this system's board, as its own kind of result."""
        outcome: Any = object.__new__(self.result_type)
        outcome.__dict__ = vars(result)  # shared and not copied, since a stream does this for every chunk
        outcome.system = self
        return outcome  # type: ignore[no-any-return]

    @cached_property
    def _takes_desired(self) -> bool:
        return "desired" in self.parts

    @cached_property
    def output_names(self) -> list[str]:
        """Those of its `Output` blocks."""
        return [name for name, part in self.parts.items() if isinstance(part, Outlet)]

    def _simulation(self, record: Any = None, **options: Any) -> Simulation:
        more = [record] if isinstance(record, str) else record or ()
        return Simulation(self, record=[*self.output_names, *more], **options)

    def _check_options(self, options: Mapping[str, Any], method: str, known: frozenset[str]) -> None:
        if not (unknown := options.keys() - known):
            return
        name, title = min(unknown), type(self).__name__
        if name in ("inputs", "input", "desired", "far", "mic"):
            usage = "run(x, d)" if method == "run" else "stream()(x, d)"
            cure = f"Give the signals in order, as {usage}, or run its .board."
        elif name in self.values:
            cure = f"Give it to {title}() itself."
        else:
            cure = suggest(name, sorted(known))
        raise ParameterError(f"{title}.{method} has no option {name}=. {cure}")

    def _check_shapes(self, inputs: Mapping[str, Any]) -> None:
        """Where the data decide the channels, signals in rows would pass for a few samples of very many channels."""
        shapes = {name: inputs[port].shape for name, port in (("x", "input"), ("d", "desired")) if port in inputs}
        wide = {name: shape for name, shape in shapes.items() if len(shape) == 2 and shape[1] > shape[0]}
        for name, shape in wide.items():
            if any(other[0] == shape[1] for other in shapes.values()):
                raise DataError(transposed(name, shape))
        port = self.parts["desired" if "d" in shapes else "input"]
        is_free = isinstance(port, Inlet) and not port.width
        if is_free and wide == shapes and len({shape[1] for shape in wide.values()}) == 1:
            found = " and ".join(f"{name} has shape {shape}" for name, shape in shapes.items())
            cure = " and ".join(f"{name}.T" for name in shapes)
            raise DataError(f"{found}, which is more channels than samples. Put time first, with {cure}.")


def _as_tuple(signals: Any) -> tuple[Any, ...]:
    return signals if isinstance(signals, tuple) else (signals,)

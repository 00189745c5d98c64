"""A run that can pause, be fed, and be changed on the way."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from typing import Any, Never, Self

import numpy as np

from adaflow.describe.address import Container, Part, resolve
from adaflow.describe.elements import with_element
from adaflow.describe.fields import Parameter, Size
from adaflow.describe.netlist import Netlist, inside
from adaflow.describe.roles import Source
from adaflow.errors import DataError, MissingInputError, ParameterError, WiringError, suggest
from adaflow.plan.signals import SignalType
from adaflow.plan.wiring import Wiring, flatten
from adaflow.run.binding import Binding
from adaflow.run.chunks import Advance
from adaflow.run.edits import Edit, changing_to, replacing, setting, with_value
from adaflow.run.gaps import allowing_gaps
from adaflow.run.options import check_length, check_options
from adaflow.run.result import Result, kept_port
from adaflow.run.setup import Setup
from adaflow.run.shuffling import shuffled
from adaflow.run.snapshot import Snapshot, carry_over, restore, take_snapshot
from adaflow.run.sources import ENDLESS, source_names, supplied
from adaflow.run.stepper import Stepper
from adaflow.run.stopping import Stop, StopMonitor, watching_cost


class Simulation:
    """A run of `board` that can pause, be fed in chunks, and be edited on the way. The board itself is not changed.

    record: the addresses to keep beside the probes; by default, each criterion's error.
    record_every: keep only the last sample of each span of this many, or of each "epoch".
    inputs: data by name, for `Input` blocks or in place of a `DataSource`'s own.
    adapt: False holds all that learns.
    seed, trial: these two and a block's name fix its random numbers.
    engine: "compiled", or "python" for a debugger.
    dtype: "float32" for single precision.
    on_divergence: "raise", or "stop" to get the result so far.
    watch: signals to compute though nothing needs them, so that `sim[address]` can read them; True for every wire.
    missing: "skip" passes over each NaN in a desired signal without learning from it. A masked array means the same.
    progress: False hides the bar of a long run.
    """

    _setup: Setup
    _stepper: Stepper | None

    def __init__(
        self,
        board: Container,
        *,
        record: Iterable[str] | str | None = None,
        record_every: int | str = 1,
        inputs: Mapping[str, Any] | None = None,
        adapt: bool = True,
        seed: int | None = None,
        trial: int = 0,
        engine: str = "compiled",
        dtype: Any = None,
        on_divergence: str = "raise",
        watch: Iterable[str] | str | bool = (),
        progress: bool = True,
        missing: str = "error",
        **unknown: Never,
    ) -> None:
        if unknown:
            raise _misplaced(min(unknown))
        options = check_options(record, record_every, watch, adapt, dtype, seed, trial, engine, on_divergence, progress)
        own = _own_copy(board)
        data = supplied(blocks := own.leaves(), inputs)
        is_skipping = Source.fields["missing"].accept(missing, "missing") == "skip"
        own = allowing_gaps(own, source_names(blocks) if is_skipping else _masked(inputs or {}))
        self._start(Setup(own, own, data, {}, options))

    @classmethod
    def from_setup(cls, setup: Setup) -> Self:
        """A run of that set-up, at sample 0."""
        simulation = cls.__new__(cls)
        simulation._start(setup)
        return simulation

    @property
    def setup(self) -> Setup:
        """The board, the data and the options that the run now has. It is for reading only."""
        return self._setup

    @property
    def stepper(self) -> Stepper | None:
        """What steps the run and holds its state. It is None while an `Input`'s width is needed and not known."""
        return self._stepper

    @property
    def seed(self) -> int:
        return self._setup.options.seed

    @property
    def sample(self) -> int:
        """The samples run so far."""
        return int(self._stepper.machine.clock[0]) if self._stepper else 0

    @property
    def epoch(self) -> int | None:
        """The samples in one pass over the data, on a board whose finite sources have one length."""
        return self._stepper.epoch if self._stepper and self._stepper.epoch != ENDLESS else None

    @property
    def data_end(self) -> int | None:
        """The length of the shortest finite source that the run needs."""
        shortest = self._stepper.binding.epoch.shortest if self._stepper else ENDLESS
        return None if shortest == ENDLESS else shortest

    @property
    def board(self) -> Any:
        """A copy of the board as it now stands, with the present parameters."""
        if self._stepper and self.sample:
            return self._stepper.empty_result().board
        return self._setup.board.copy()

    @property
    def source(self) -> str:
        """The generated loop, as Python."""
        return self._planned().machine.program.source

    @property
    def engine(self) -> str:
        """ "compiled" or "python". Setting it changes over between two samples, and keeps all state."""
        return self._setup.options.engine

    @engine.setter
    def engine(self, engine: str) -> None:
        self._apply(Edit(self._with_options(engine=engine)))

    def compile(self, engine: str | None = None) -> None:
        """Prepare the loop now, for this run's engine or another. Another thread may do this while the run goes on."""
        setup = self._with_options(engine=engine or self.engine)
        if binding := setup.bind():
            _ = Stepper(setup, binding).machine.loop

    def step(self) -> Result:
        """Run one sample."""
        return self.run(samples=1)

    def run(
        self,
        *length: Never,
        epochs: int | None = None,
        samples: int | None = None,
        shuffle: bool = False,
        stop: Stop | None = None,
        **unknown: Never,
    ) -> Result:
        """Run some samples or some epochs; by default, to the end of this epoch.

        shuffle: all finite sources follow one new order in each epoch, fixed by the seed, the trial and the epoch.
        stop: ends the run early on its cost, as `Stop(below=1e-3)` or `Stop(patience=5)` does.
        """
        if unknown:
            raise _misplaced(min(unknown))
        if length:
            n: object = length[0] if isinstance(length[0], int) else 10
            raise ParameterError(
                f"run takes its arguments by name. Write run(epochs={n}) for passes over the data, "
                f'run(samples={n}) for samples, or board.run(inputs={{"x": data}}) for new data.'
            )
        epochs, samples = check_length(epochs, samples)
        if not self._stepper or self._stepper.binding.fed_names:
            Binding(self._setup.board, self._setup.inputs, {}, self._setup.options.request)  # raises, naming the Input
        if stop is not None:
            options = watching_cost(self._setup.options, stop, self._ready().binding)
            if epochs is None and samples is None:
                raise ParameterError("stop= needs an upper limit too, such as epochs=1000.")
            if options is not self._setup.options:
                self._apply(Edit(self._setup._replace(options=options)))
        stepper = self._ready()
        binding, machine = stepper.binding, stepper.machine
        position, data = machine.clock.item(1), list(binding.buffers.values())
        count = binding.epoch.samples_for(position, epochs, samples)
        if not shuffle and not stop:
            return stepper.run(count, position, data)
        advance: Advance = machine.advance
        if shuffle:
            advance = shuffled(advance, binding, machine.clock, self.seed, self._setup.options.trial)
        monitor = StopMonitor(advance, stop, binding, machine, stepper.empty_result) if stop else None
        return stepper.run_in_chunks(count, position, data, monitor or advance, monitor)

    def feed(self, /, **chunks: Any) -> Result:
        """Run one chunk of data through the `Input` blocks of these names."""
        if not chunks:
            raise DataError("feed needs a chunk for each Input, such as feed(x=chunk).")
        if self._stepper and chunks.keys() <= self._setup.fed.keys():
            try:
                return self._stepper.feed(chunks)
            except DataError:
                if set(_masked(chunks)) <= set(self._stepper.binding.with_gaps):
                    raise
        setup = self._setup.fed_with(chunks)
        if masked := _masked(chunks):
            setup = setup._replace(board=allowing_gaps(setup.board, masked))
        stepper = self._stepper_for(Edit(setup))
        assert stepper is not None  # an Input that is needed and not fed has raised
        try:
            return stepper.feed(chunks)
        finally:
            if stepper.machine.clock[0] > self.sample or stepper.fault:  # a refused or empty chunk fixes no width
                self._setup, self._stepper = setup, stepper

    def coast(self, samples: int, *, hold: bool = False) -> Result:
        """What the next samples would give if all data were zero. The run, and so `final`, stay as they are.

        hold: the data keep their last values instead, so that an offset does not end in a step.
        """
        if not (samples := Size(at_least=0).accept(samples, "samples")):
            return self._planned().empty_result()
        stepper = self._ready()
        machine = stepper.machine
        data = [np.zeros((1, samples * buffer.width), buffer.dtype) for buffer in machine.program.data]
        for held, buffer in zip(data, machine.program.data, strict=True) if hold else ():
            held[0] = np.tile(np.nan_to_num(machine.memory.view(buffer.port)).ravel(), samples)
        before = take_snapshot(machine)
        try:
            ahead = stepper.run_in_chunks(samples, 0, data, epoch=ENDLESS)
        finally:
            restore(machine, before)
            stepper.fault = None
        rows = [ahead.recorded(index).reshape(1, -1) for index, _ in enumerate(ahead)]
        return stepper.result(rows, ahead.start, ahead.samples)

    def __getitem__(self, address: str) -> Any:
        """A parameter or state as it is now, or a signal as it was at the last sample."""
        board = self._setup.board
        if not self._stepper or self._is_undriven_argument(address):
            return board[address]
        memory = self._stepper.machine.memory
        return memory.read(kept_port(board, memory, address))

    def __setitem__(self, address: str, value: Any) -> None:
        """Set a parameter from the next sample on. It never recompiles unless its shape or type changes."""
        stepper = self._stepper
        known = stepper.settable.get(address) if stepper and isinstance(address, str) else None
        if stepper and known and (setup := stepper.set_in_place(self._setup, known, value)):
            self._setup = setup
            return
        board = self._setup.board
        if self._is_undriven_argument(address):
            self.edit(with_value(board, address, value))
            return
        port, wiring = resolve(board, address, "target"), self._wiring()
        if not isinstance(board[port.block].declarations.get(port.name), Parameter):
            raise WiringError(f"{port} is a wire's end, and only parameters can be set.")
        wiring.check_not_driven(port, "set")
        if port.element:
            value = with_element(str(port.whole), self[str(port.whole)], port.element, value)
        self._apply(setting(self._setup, port.whole, value, port.whole in wiring.learned))
        if self._stepper and self._stepper.can_set_in_place(port):
            self._stepper.settable |= (stepper.settable if stepper else {}) | {address: port}

    def replace(self, name: str, block: Part) -> None:
        """Put another block in the place of `name`. The others keep their state, unless their sizes change."""
        self._apply(replacing(self._setup, name, block, self._running_sources()))

    def edit(self, board: Container) -> None:
        """Go on with another board, such as an edited copy of `self.board`. If it is refused, nothing has changed.

        A block keeps its state if its name and its arguments, other than parameters, are the same as before.
        """
        self._apply(changing_to(self._setup, _own_copy(board), self._running_sources()))

    def stable_step_size(self, adaptor: str) -> float | None:
        """A step size below which that adaptor is stable on this run's data, where theory gives one."""
        return self._planned().stable_step_size(resolve(self._setup.board, adaptor, "read").block)

    def reset(self) -> None:
        """Go back to sample 0. Parameters that were set by hand stay, except adapted ones."""
        self._start(self._setup._replace(board=self._setup.origin))

    def restarted(self, **options: Any) -> Self:
        """A new run of the same board, data and seed from sample 0, with some options changed."""
        return self.from_setup(self._with_options(**options)._replace(board=self._setup.origin))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the run as it stands to one file, from which `load` goes on."""
        from adaflow.files.checkpoints import save_simulation

        save_simulation(self, path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Simulation":
        """Read a run that `save` wrote."""
        from adaflow.files.checkpoints import load_simulation

        return load_simulation(path, cls)

    def snapshot(self) -> Snapshot | None:
        """The run's state as named arrays; None before the first sample."""
        stepper = self._stepper and self._ready()
        return take_snapshot(stepper.machine) if stepper and self.sample else None

    @classmethod
    def resumed(cls, setup: Setup, snapshot: Snapshot | None) -> Self:
        """A run of that set-up which goes on from `snapshot`. One that does not fit is a `DataError`."""
        simulation = cls.from_setup(setup)
        if snapshot:
            if not (stepper := simulation._stepper):
                raise DataError(
                    "the saved state belongs to a run that had been fed, and its inputs' widths are missing."
                )
            restore(stepper.machine, snapshot)
            if (position := stepper.machine.clock[1]) > stepper.binding.epoch.shortest:
                raise DataError(f"the saved clock, at position {position}, does not fit the board's data.")
        return simulation

    def rewind(self, snapshot: Snapshot | None) -> None:
        """Go back to a state that `snapshot()` gave. One that no longer fits is a `DataError`, and changes nothing."""
        vars(self).update(vars(self.resumed(self._setup, snapshot)))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.resumed, (self._setup, self.snapshot())

    def __repr__(self) -> str:
        return f"<Simulation of {', '.join(self._setup.board)} at sample {self.sample:,}>"

    def _start(self, setup: Setup) -> None:
        binding = setup.bind()
        self._setup, self._stepper = setup, Stepper(setup, binding) if binding else None

    def _apply(self, edit: Edit) -> None:
        self._setup, self._stepper = edit.setup, self._stepper_for(edit)

    def _stepper_for(self, edit: Edit) -> Stepper | None:
        """A stepper for the edited set-up, with the state so far. This run is not touched, so a failure is harmless."""
        old = self._stepper
        binding = edit.setup.bind(old.binding if old else None)
        if not binding and self.sample:
            raise DataError("this change leaves an Input of unknown width. Declare it, as in Input(width=3).")
        new = Stepper(edit.setup, binding) if binding else None
        if old and new:
            new.fault = old.fault
            if self.sample:
                carry_over(old.machine, new.machine, new.binding.blocks, edit.is_fresh, old.epoch)
                position = new.machine.clock.item(1)
                if position == old.epoch != new.epoch:
                    raise DataError("the data of a run under way cannot change its length. Call reset() first.")
                new.binding.epoch.samples_for(0, None, position)  # raises if the new data ends before it
        return new

    def _with_options(self, **changes: Any) -> Setup:
        return self._setup._replace(options=self._setup.options.changed(**changes))

    def _running_sources(self) -> Mapping[str, SignalType]:
        return self._stepper.binding.source_types if self._stepper and self.sample else {}

    def _is_undriven_argument(self, address: str) -> bool:
        """Whether `address` is an argument of a system, with no wire to decide its value."""
        board = self._setup.board
        if not board.is_system_argument(address):
            return False
        try:
            port = resolve(board, address, "target")
        except WiringError:  # it has no port
            return True
        return port.whole not in self._wiring().into

    def _wiring(self) -> Wiring:
        board = self._setup.board
        is_as_planned = self._stepper and not self._stepper.binding.with_gaps
        return self._planned().machine.program.plan.wiring if is_as_planned else flatten(board, board.leaves())

    def _planned(self) -> Stepper:
        if not self._stepper:
            raise MissingInputError("this run has had no data yet. Feed it a chunk first.")
        return self._stepper

    def _ready(self) -> Stepper:
        (stepper := self._planned()).check_sound()
        return stepper


def _keywords(function: Callable[..., Any]) -> tuple[str, ...]:
    parameters = inspect.signature(function).parameters.values()
    return tuple(parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY)


OPTIONS, RUN_OPTIONS = _keywords(Simulation), _keywords(Simulation.run)


def _misplaced(name: str) -> ParameterError:
    """The error for a keyword that `Simulation` or its `run` was given, and does not take."""
    if name in RUN_OPTIONS:
        return ParameterError(f"{name}= is an option of Simulation.run, and not of a Simulation or a stream.")
    if name in OPTIONS:
        return ParameterError(f"{name}= is an option of the Simulation. Give it as Simulation(board, {name}=...).")
    return ParameterError(f'a run has no option "{name}". {suggest(name, [*OPTIONS, *RUN_OPTIONS])}')


def _masked(data: Mapping[str, Any]) -> list[str]:
    return [name for name, values in data.items() if np.ma.is_masked(values)]


def _own_copy(board: Container) -> Netlist:
    """Boards here are never edited in place, so a system's own board needs no copy."""
    if not isinstance(board, Container):
        raise WiringError(f"a Simulation needs a Breadboard or a ready-made system, not {type(board).__name__}.")
    return board.copy() if isinstance(board, Netlist) else inside(board)

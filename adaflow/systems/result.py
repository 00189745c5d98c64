"""What a system's run or stream gives."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from adaflow.describe.data import Array
from adaflow.describe.probes import Trace
from adaflow.diagnosis.problem import Problem
from adaflow.diagnosis.signals import Signals, judged_samples, problems_in
from adaflow.errors import DataError
from adaflow.plan.planner import span_in_samples
from adaflow.plan.wiring import Blocks
from adaflow.run.problems import has_step_size, may_learn, problems_of_blocks, sees_offsets
from adaflow.run.result import Result
from adaflow.run.simulation import Simulation
from adaflow.systems.alignment import without_lag

if TYPE_CHECKING:
    from adaflow.systems.system import System


class SystemResult(Result):
    """A `Result` that also has the system's outputs and weights by name."""

    system: "System[Any]"
    columns: Any = None  # of the DataFrame that it was trained on

    @property
    def output(self) -> Array:
        """The filter's own output."""
        return self["output"]

    @property
    def error(self) -> Array:
        """What the output leaves of the desired signal."""
        return self["error"]

    @property
    def cleaned(self) -> Array:
        """The signal that the job is done for. For a canceller, it is `error`."""
        return self["error"]

    @property
    def weights(self) -> Any:
        """The weights after the last update."""
        return self.system.weights_in(self)

    @property
    def result(self) -> Self:
        """The run's `Result`, which is this one."""
        return self

    def keys(self) -> list[str]:
        """The addresses that were recorded. The system's own outputs go by their plain names."""
        plain = {f"{name}.output": name for name in self.system.output_names}
        recorded = super().keys()
        return [plain.get(address, address) for address in recorded]

    def trace(self, address: str) -> Trace:
        if address == "cleaned" and address not in self:
            return replace(super().trace("error"), values=self.cleaned, label=address)
        return super().trace(address)

    def save(self, path: str | PathLike[str], rate: float | None = None, signals: list[str] | None = None) -> None:
        """As for any result, and `signals` may name "cleaned". An audio file gets that signal alone by default."""
        is_audio = Path(path).suffix.lower() in (".wav", ".flac")
        super().save(path, rate, ["cleaned"] if is_audio and signals is None else signals)

    def problems_given(self, x: Array, d: Array | None, error: Array) -> list[Problem]:
        """The problems of a stream, which keeps no data. Ask its last result, with an aligned piece of its signals."""
        blocks = self.setup.board.leaves()
        return [*problems_of_blocks(self, blocks), *self._problems_of_job(blocks, x, d, error, slice(None))]

    def _problems_in_signals(self, blocks: Blocks) -> Iterator[Problem]:
        x, d = self.setup.inputs.get("input"), self.setup.inputs.get("desired")
        if x is None or "error" not in self.system.output_names:
            yield from self.system.problems_in(self, x, d)
            return
        error, every = self.error, self.setup.options.request.record_every
        judged, span = judged_samples(len(error)), span_in_samples(every, len(x))
        if len(error) == len(x):
            yield from self._problems_of_job(blocks, x, d, error[judged], judged)
        else:  # several epochs, or a thinned recording
            times = ((np.arange(judged.start, judged.stop, judged.step) + 1) * span - 1) % len(x)
            yield from self._problems_of_job(blocks, x, d, error[judged], times)

    def _problems_of_job(
        self, blocks: Blocks, x: Array, d: Array | None, error: Array, times: slice | Array
    ) -> Iterator[Problem]:
        system, desired = self.system, x if d is None else d
        found: list[Problem] = []
        learners = [port.block for port in self.plan.wiring.learned]
        if system.cancels and learners and self.plan.request.adapt and len(error):
            learner = next(iter(self.plan.wiring.adapts), learners[0])
            free, has_step = partial(may_learn, self, blocks, learner), has_step_size(blocks[learner])
            signals = Signals(
                type(system).__name__,
                error,
                desired[times],
                system.lags,
                lambda: (x, desired, d is None),
                free,
                has_step,
                partial(sees_offsets, self.plan, blocks, learner),
                system.cure_for_lag,
            )
            found = [problem._replace(address=learner) for problem in problems_in(signals)]
        kinds = {problem.kind for problem in found}  # the signals say more about these than the system can
        yield from (problem for problem in system.problems_in(self, x, d) if problem.kind not in kinds)
        yield from found

    def _recall(self, simulation: Simulation) -> Result:
        return without_lag(simulation.run(), simulation, self.system.latency)

    def predict(self, x: Any, d: Any = None, *, output: str | None = None) -> Array:
        """The trained system's `output` for new input, with learning off. Its delay lines start empty.

        d: needed only by a system whose output depends on the desired signal's past.
        """
        if self.columns is not None and hasattr(x, "columns") and list(x.columns) != self.columns:
            raise DataError(
                f"x has the columns {list(x.columns)}, and the system was trained on {self.columns}. Give those."
            )
        signals = self.system.signals_to_recall(x, d)
        return super().predict(signals, output=output)

    def __repr__(self) -> str:
        return f"{type(self.system).__name__}: {super().__repr__()}\nAlso .output, .error, .cleaned and .weights"

"""`run(stop=Stop(...))`: ending a run on its cost."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from math import inf
from numbers import Real
from typing import TYPE_CHECKING, Any

from adaflow.describe.address import Port
from adaflow.describe.data import Array
from adaflow.describe.fields import span
from adaflow.describe.roles import Criterion, Scored
from adaflow.errors import ParameterError, WiringError, suggest
from adaflow.plan.planner import span_in_samples
from adaflow.plan.wiring import Blocks
from adaflow.run.binding import Binding
from adaflow.run.chunks import Advance
from adaflow.run.machine import Machine
from adaflow.run.options import COUNT, Options
from adaflow.run.validation import Validator

if TYPE_CHECKING:
    from adaflow.run.result import Result


@dataclass(frozen=True)
class Stop:
    """When to end a run early. The mean cost is judged after each span, and `result.stopped` says why it ended.

    below: stop once the mean cost of a span is this or less: "threshold".
    patience: stop after so many spans in a row that do not improve on the best: "plateau"; or "rising",
        if the last costs over twice as much as the first.
    validation: held-out data by source, of any length. Its cost is judged in place of the training cost. The result
        then holds the weights at which that was lowest, and both curves as `result.validation`.
    tolerance: the share of the best cost by which a span must undercut it, to count as an improvement. By default
        it is 1e-4, and 0 with `validation`.
    every: the span, as "epoch" or a number of samples.
    criterion: whose cost, on a board with several.
    """

    below: float | None = None
    _: KW_ONLY
    patience: int | None = None
    validation: Mapping[str, Any] | None = field(default=None, repr=False, compare=False)
    tolerance: float | None = None
    every: int | str = "epoch"
    criterion: str | None = None

    def __post_init__(self) -> None:
        if self.validation is not None and not (isinstance(self.validation, Mapping) and self.validation):
            raise ParameterError('Stop.validation must give data by source, as in validation={"x": ..., "d": ...}.')
        if self.tolerance is None:
            object.__setattr__(self, "tolerance", 0.0 if self.validation else 1e-4)
        if self.below is None and self.patience is None and not self.validation:
            raise ParameterError("Stop needs a rule, such as Stop(below=1e-3) or Stop(patience=5).")
        if self.below is not None and not (isinstance(self.below, Real) and 0 <= self.below < inf):
            raise ParameterError(
                f"Stop.below must be a finite cost of 0 or more, and not in decibels; not {self.below!r}."
            )
        if not (isinstance(self.tolerance, Real) and 0 <= self.tolerance < 1):
            raise ParameterError(f"Stop.tolerance must be from 0 to below 1, not {self.tolerance!r}.")
        COUNT.accept(self.patience, "Stop.patience")
        span().accept(self.every, "Stop.every")


def watching_cost(options: Options, stop: Stop, binding: Binding) -> Options:
    """Options whose loop sums the cost that `stop` judges; the same ones, if this loop does."""
    request, port = options.request, Port(_judged(stop, binding.blocks), "mean_cost")
    if port in binding.program.plan.live:
        return options
    if request.watch is True:
        raise WiringError(f'stop= needs {port}, which is on no wire. Record it, or give watch=["{port}"].')
    return replace(options, request=request._replace(watch=(*(request.watch or ()), str(port))))


def _judged(stop: Stop, blocks: Blocks) -> str:
    if not isinstance(stop, Stop):
        raise ParameterError(f"stop must be a Stop, such as Stop(below=1e-3) or Stop(patience=5), not {stop!r}.")
    return criterion_named(stop.criterion, blocks, "Stop(criterion=...)")


def criterion_named(name: str | None, blocks: Blocks, argument: str) -> str:
    """The path of the criterion that `argument` names, or of the only one."""
    names = [path for path, block in blocks.items() if isinstance(block, Scored)]
    if name is None:  # a criterion outranks a filter that scores itself
        names = [path for path in names if isinstance(blocks[path], Criterion)] or names
        names = [path for path in names if "." not in path] or names  # and the board's own outranks a nested one
    if not names:
        raise WiringError("this board has no criterion, and so no cost. Add one, such as L2Criterion().")
    if name is None and len(names) == 1:
        return names[0]
    if name not in names:
        raise WiringError(f"{argument} must name one of the board's criteria. {suggest(str(name), names)}")
    return str(name)


class StopMonitor:
    """Stands in for `advance`, pausing at the end of each span. A span that began before this call is not judged."""

    def __init__(
        self, advance: Advance, stop: Stop, binding: Binding, machine: Machine, present: Callable[[], "Result"]
    ) -> None:
        if isinstance(stop.every, str):
            binding.epoch.require('Stop(every="epoch")')
        self.advance, self.stop, self.clock = advance, stop, machine.clock
        self.span = span_in_samples(stop.every, binding.epoch.length)
        path = _judged(stop, binding.blocks)
        self.sum, self.carry = (machine.memory.cells(Port(path, name)) for name in ("_costs.total", "_costs.carry"))
        self.count = machine.memory.cells(Port(path, "_costs.count"))
        self.saw_start = self.clock[0] % self.span == 0
        self.total, self.terms = 0.0, 0
        self.first, self.best, self.waited = inf, inf, 0
        self.verdict: str | None = None
        self.validator = Validator(stop.validation, path, present) if stop.validation else None

    def __call__(self, count: int, cursor: int, epoch: int, data: list[Array], recordings: list[Array]) -> int:
        sample, position = self.clock.tolist()
        # The criterion's sums start again with each epoch.
        before = (0.0, 0.0, 0) if position == epoch else self._sums()
        count = min(count, self.span - sample % self.span, epoch - position % epoch)
        outcome = self.advance(count, cursor, epoch, data, recordings)
        total, carry, terms = self._sums()
        self.total += (total - before[0]) - (carry - before[1])
        self.terms += terms - before[2]
        if outcome > 0 and (sample + outcome) % self.span == 0:
            if self.saw_start and self.terms:
                self._judge(self.total / self.terms)
            self.saw_start, self.total, self.terms = True, 0.0, 0
        return outcome

    def finish(self, result: "Result") -> None:
        result.stopped = self.verdict
        if self.validator:
            self.validator.finish(result, self.stop.every)

    def _sums(self) -> tuple[float, float, int]:
        return self.sum.item(), self.carry.item(), self.count.item()

    def _judge(self, cost: float) -> None:
        cost = self.validator(cost) if self.validator else cost
        self.first = cost if self.best == inf else self.first
        if self.best == inf or cost < self.best - (self.stop.tolerance or 0) * abs(self.best):
            self.best, self.waited = cost, 0
        else:
            self.waited += 1
        if self.stop.below is not None and cost <= self.stop.below:
            self.verdict = "threshold"
        elif self.waited == self.stop.patience:
            self.verdict = "rising" if cost > 2 * self.first else "plateau"

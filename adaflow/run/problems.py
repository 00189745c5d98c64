"""Gather from a result what its diagnosis needs."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from adaflow.describe.address import Port
from adaflow.describe.block import Block
from adaflow.describe.data import Array, at_element
from adaflow.describe.ports import History
from adaflow.describe.roles import Adaptor, Criterion
from adaflow.diagnosis.labels import problems_of_labels
from adaflow.diagnosis.problem import Problem
from adaflow.diagnosis.settings import problems_of_settings, span_of
from adaflow.diagnosis.signals import Signals, judged_samples
from adaflow.plan.dependence import Dependence
from adaflow.plan.planner import Plan
from adaflow.plan.wiring import Blocks
from adaflow.run.gaps import starved_by_gaps
from adaflow.run.replay import replay
from adaflow.run.sources import finite_data

if TYPE_CHECKING:
    from adaflow.run.result import Result

_REPLAYED_SAMPLES = 512
_FAINT_OUTPUT = 0.01  # of the error's power


def problems_of_blocks(result: "Result", blocks: Blocks) -> Iterator[Problem]:
    """What the settings show, and what each block finds in its own final values."""
    yield from problems_of_settings(result.plan, blocks, result.start + result.samples, result.epoch)
    yield from problems_of_labels(
        result.plan, blocks, lambda: finite_data(blocks, result.setup.inputs), result.final.__getitem__
    )
    if result.planned is not result.setup.board and (starved := starved_by_gaps(result.planned.leaves(), result.final)):
        message = (
            f"Almost nothing was learned, since learning needs {max(starved)} known samples of the desired signal in a "
            "row, and the gaps hardly leave so many. Fill the gaps in, leave out an empty channel, or use fewer taps "
            "or less delay."
        )
        yield Problem("nothing learned", next(iter(result.plan.wiring.adapts), ""), message)
    for path, block in blocks.items():
        for kind, message in block.problems(lambda name, path=path: result.final[f"{path}.{name}"]):  # type: ignore[misc]
            yield Problem(kind, path, f"{path} {message}")


def has_step_size(learner: Block) -> bool:
    return learner.step_name in learner.fields


def sees_offsets(plan: Plan, blocks: Blocks, learner: str) -> bool:
    """Whether the learner's synapse has no bias, and filters a source as it is."""
    criteria = (path for path, learners in plan.adapting.items() if learner in learners)
    sources = (_input_and_lags(plan, blocks, path, learner)[0] for path in criteria)
    is_direct = any(x and x.block in blocks and not blocks[x.block].input_ports for x in sources)
    return is_direct and not plan.nodes[learner].axes["biased"]


def may_learn(result: "Result", blocks: Blocks, learner: str) -> bool:
    """Whether the learner was free to move its weights before the samples that are judged."""
    is_held = any(
        not np.any(result.final[f"{learner}.{name}"])
        for name in filter(None, (blocks[learner].switch_name, blocks[learner].step_name))
        if f"{learner}.{name}" in result.final
    )
    return not is_held and span_of(result.plan, blocks, learner, result.epoch) <= result.start + result.samples // 2


def signals_of_board(result: "Result", blocks: Blocks) -> Iterator[Signals]:
    """The signals of each adapting criterion whose error was recorded at every sample."""
    plan, data = result.plan, finite_data(blocks, result.setup.inputs)
    recorded = {kept.origin: index for index, kept in enumerate(plan.recordings) if kept.every == 1}
    for path, learners in plan.adapting.items():
        desired, index = plan.wiring.driver(path, "desired"), recorded.get(Port(path, "error"))
        if desired and index is not None and path not in plan.follows_weights:
            error = result.recorded(index)[judged_samples(result.samples)]
            if signals := _signals(result, blocks, data, path, learners[0], desired, error):
                yield signals


def _signals(
    result: "Result", blocks: Blocks, data: dict[str, Array], path: str, learner: str, desired: Port, error: Array
) -> Signals | None:
    x, lags = _input_and_lags(result.plan, blocks, path, learner)
    if desired.block in data:
        d = at_element(data[desired.block], 1, desired.element)
        judged = judged_samples(result.samples)
        times = (result.start + np.arange(judged.start, judged.stop, judged.step)) % len(d)
        wanted = d[times]
    elif x and not result.setup.fed and _has_faint_output(result, blocks, path, error):
        wanted = error  # no data holds the desired signal, but the filter takes next to nothing from it
    else:
        return None

    def whole() -> tuple[Array, Array, bool]:
        assert x is not None
        if x.block in data and desired.block in data:
            return at_element(data[x.block], 1, x.element), at_element(data[desired.block], 1, desired.element), False
        samples = min([_REPLAYED_SAMPLES, *map(len, data.values())])
        ((inputs, targets),) = replay(result.setup, [x, desired], samples)
        return (
            inputs,
            targets,
            desired.whole in Dependence(blocks, result.plan.wiring, adapt=False).needed_by([x.whole]),
        )

    return Signals(
        learner,
        error,
        wanted,
        None if result.setup.fed else lags,
        whole,
        lambda: may_learn(result, blocks, learner),
        has_step_size(blocks[learner]),
        lambda: sees_offsets(result.plan, blocks, learner),
    )


def _has_faint_output(result: "Result", blocks: Blocks, path: str, error: Array) -> bool:
    """Judged by the last sample alone, so this is only a reason to look closer."""
    address = f"{path}.input" if isinstance(blocks[path], Criterion) else path
    if address not in result.final or len(error) < _REPLAYED_SAMPLES // 8:
        return False
    early = result[f"{path}.error"][: len(error) // 4]
    power, output = np.mean(np.abs(error) ** 2), np.mean(np.abs(result.final[address]) ** 2)
    late = error[-len(error) // 4 :]  # quiet where a filter has recovered from a change
    return bool(
        output < _FAINT_OUTPUT * power and np.mean(np.abs(early) ** 2) < 2 * power < 4 * np.mean(np.abs(late) ** 2)
    )


def _input_and_lags(plan: Plan, blocks: Blocks, path: str, learner: str) -> tuple[Port | None, range | None]:
    """For a synapse that feeds its criterion directly: the signal that it filters, and the lags that it weights."""
    wiring = plan.wiring
    if not isinstance(blocks[learner], Adaptor):
        return None, None
    synapse, regressor = wiring.adapts[learner].weights.block, wiring.driver(learner, "regressor")
    if not regressor or wiring.driver(path, "input") != Port(synapse, "output"):
        return None, None
    line = blocks[regressor.block].declarations.get(regressor.name)
    if not isinstance(line, History):
        return regressor, range(1)
    source = wiring.driver(regressor.block, line.of)
    return (source, range(line.past, line.past + plan.type_of(regressor).core[0])) if source else (None, None)

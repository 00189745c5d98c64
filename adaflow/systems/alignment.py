"""Take a system's latency out of a result, so that its signals line up with the data."""

from collections.abc import Iterator

import networkx as nx
import numpy as np

from adaflow.describe.data import Array
from adaflow.describe.roles import Adaptor, Outlet, Source
from adaflow.plan.planner import span_in_samples
from adaflow.run.result import Result
from adaflow.run.simulation import Simulation

_VALUES_AT_ONCE = 2**20


def without_lag(result: Result, simulation: Simulation, latency: int) -> Result:
    """`result` is the whole run of `simulation`. After a divergence, the lagging signals lack their last samples."""
    if not latency:
        return result
    lagging = _lagging(result)
    if result.samples <= result.epoch and all(result.plan.recordings[index].every == 1 for index in lagging):
        tail = None if result.diverged else simulation.coast(latency, hold=True)
        aligned = {
            index: _shifted(result.recorded(index), latency, None if tail is None else tail.recorded(index))
            for index in lagging
        }
    else:
        aligned = _run_again(result, simulation, latency, lagging)
    for index, rows in aligned.items():
        result.replace_recorded(index, rows)
    return result


def _shifted(rows: Array, latency: int, tail: Array | None) -> Array:
    """It works in place, since fresh memory costs as much as the filtering did."""
    if tail is None:
        return rows[latency:]
    if len(rows) <= latency:
        return tail[latency - len(rows) :]
    flat = rows.reshape(-1)
    flat[: -tail.size] = flat[tail.size :]
    rows[-latency:] = tail
    return rows


def _lagging(result: Result) -> list[int]:
    """The recordings of the blocks that make the outputs or adapt, and of all that follows from them."""
    board = result.setup.board
    outlets = [name for name, part in board.parts.items() if isinstance(part, Outlet)]
    makers = {name for outlet in outlets for name in board.graph.predecessors(outlet)}
    makers = {name for name in makers if not isinstance(board.parts[name], Source)}
    makers |= {name for name, part in board.parts.items() if isinstance(part, Adaptor)}
    late = makers.union(*(nx.descendants(board.graph, name) for name in makers))
    return [index for index, kept in enumerate(result.plan.recordings) if kept.origin.block.partition(".")[0] in late]


def _run_again(result: Result, simulation: Simulation, latency: int, lagging: list[int]) -> dict[int, Array]:
    """The first run has lost the end of each epoch, or kept the wrong sample of each span."""
    again = simulation.restarted(record_every=1, progress=False, on_divergence="stop")
    width = sum(recording.type.size for recording in result.plan.recordings)
    kept: dict[int, list[Array]] = {index: [result.recorded(index)[:0]] for index in lagging}
    for start in range(0, result.samples, result.epoch):
        time = start - latency
        for piece in _pieces(again, min(result.epoch, result.samples - start), latency, _VALUES_AT_ONCE // width + 1):
            times = np.arange(time, time + piece.samples)
            time += piece.samples
            for index in lagging:
                span = span_in_samples(result.plan.recordings[index].every, result.epoch)
                is_whole = piece.plan.recordings[index].every == 1  # a probe with a span of its own stays as it is
                rows = piece.recorded(index)
                kept[index].append(rows[(times >= start) & ((times + 1) % span == 0)] if is_whole else rows[:0])
    return {index: np.concatenate(parts) for index, parts in kept.items() if any(map(len, parts))}


def _pieces(simulation: Simulation, samples: int, latency: int, longest: int) -> Iterator[Result]:
    for done in range(0, samples, longest):
        yield (piece := simulation.run(samples=min(longest, samples - done)))
        if piece.diverged:
            return
    yield simulation.coast(latency, hold=True)

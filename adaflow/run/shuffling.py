"""`run(shuffle=True)`: each epoch goes through the finite sources in an order of its own."""

from functools import lru_cache

from adaflow.describe.address import Port
from adaflow.describe.data import Array
from adaflow.describe.ports import History, State
from adaflow.describe.roles import Criterion
from adaflow.errors import WiringError
from adaflow.run.binding import Binding
from adaflow.run.chunks import Advance
from adaflow.run.randomness import generator
from adaflow.run.result import Result


def shuffled(advance: Advance, binding: Binding, clock: Array, seed: int, trial: int) -> Advance:
    """`advance`, reading every source in the same shuffled order."""
    binding.epoch.require("shuffle=True", "Run without it")
    if path := _block_with_memory(binding):
        raise WiringError(
            f"shuffle=True would scramble the past samples that {path} remembers. Run without it, or make each "
            "row complete beforehand, as adaflow.analysis.regressors(x, taps) does."
        )

    def advance_shuffled(count: int, cursor: int, epoch: int, data: list[Array], recordings: list[Array]) -> int:
        rows = _order(seed, trial, int(clock[0]) // epoch, epoch)[cursor : cursor + count]
        picked = [buffer.reshape(epoch, -1).take(rows, axis=0).reshape(1, -1) for buffer in data]
        return advance(len(rows), 0, epoch, picked, recordings)

    return advance_shuffled


def restore_order(result: Result) -> None:
    """Put each whole epoch of a shuffled run's signals back in the order of the data. Weights stay in that of time."""
    plan, epoch = result.plan, result.epoch
    signals = [
        result.recorded(index)
        for index, kept in enumerate(plan.recordings)
        if kept.every == 1 and kept.origin.whole not in plan.wiring.learned
    ]
    for number in range(result.samples // epoch if signals else 0):
        order = _order(result.seed, result.setup.options.trial, number, epoch)
        for signal in signals:
            rows = signal[number * epoch : (number + 1) * epoch]
            rows[order] = rows.copy()


@lru_cache(maxsize=1)
def _order(seed: int, trial: int, number: int, length: int) -> Array:
    return generator(seed, trial, Port("", f"shuffle {number}")).permutation(length)


def _block_with_memory(binding: Binding) -> str | None:
    plan = binding.program.plan
    running_mean = Criterion.declarations.values()  # which the order does not change
    for port in plan.ports:
        block = binding.blocks[port.block]
        item = block.declarations.get(port.name)
        if (
            (isinstance(item, History) and (item.past or plan.type_of(port).core != (1,)))
            or (isinstance(item, State) and item.memory and item not in running_mean)
            or block.latency
        ):
            return port.block
    return None

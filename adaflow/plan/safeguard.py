"""The wires by which a learner with default settings withholds an output that is wildly too large."""

import networkx as nx

from adaflow.describe.address import Port
from adaflow.describe.block import Block
from adaflow.describe.ports import BlockFunction, History, Update
from adaflow.describe.roles import Adaptor, Criterion
from adaflow.describe.safeguard import Limit, Safeguard
from adaflow.plan.wiring import Blocks, Wire, Wiring


def add_safeguards(wiring: Wiring, blocks: Blocks) -> None:
    """Wire each learner's `Safeguard` and the `Limit` of its filter to each other.

    The limit depends on the present desired value. So a run that does not learn gets no such wires, and neither does
    a filter whose output is not compared with that value directly, or feeds it.
    """
    graph = nx.DiGraph()
    graph.add_nodes_from(blocks)
    graph.add_edges_from(
        (source.block, target.block) for source, target in wiring.wires if not _only_teaches(blocks, target)
    )
    for path, learner in blocks.items():
        for name, safeguard in learner.declared(Safeguard).items():
            owner = wiring.adapts[path].weights.block if path in wiring.adapts else path
            desired = wiring.driver(path, "desired")
            if desired is None or _is_given(wiring, path, learner, safeguard.unless):
                continue
            if (owner != path and not _is_direct(wiring, blocks, path)) or nx.has_path(graph, owner, desired.block):
                continue
            for limit_name, limit in blocks[owner].declared(Limit).items():
                _connect(wiring, Port(path, safeguard.limit), Port(owner, limit_name))
                _connect(wiring, Port(owner, limit.estimate), Port(path, name))
                graph.add_edges_from([(path, owner), (owner, path)])


def _only_teaches(blocks: Blocks, port: Port) -> bool:
    """Whether nothing but its block's own learning reads an input, so that no signal passes through it."""
    block = blocks[port.block]
    if isinstance(block, Adaptor) or any(line.of == port.name for line in block.declared(History).values()):
        return False
    readers = [item for item in block.declared(BlockFunction).values() if port.name in block.names_read(item)]
    return bool(readers) and all(isinstance(item, Update) and item.learns for item in readers)


def _is_given(wiring: Wiring, path: str, block: Block, parameter: str | None) -> bool:
    return parameter is not None and (block.number(parameter) is not None or Port(path, parameter) in wiring.into)


def _is_direct(wiring: Wiring, blocks: Blocks, adaptor: str) -> bool:
    """Whether the adaptor learns from a criterion on its synapse's output, and from that synapse's own input."""
    weights, feedback = wiring.adapts[adaptor].weights, wiring.driver(adaptor, "feedback")
    return (
        feedback is not None
        and isinstance(blocks[feedback.block], Criterion)
        and not feedback.element
        and wiring.driver(feedback.block, "input") == Port(weights.block, "output")
        and wiring.driver(adaptor, "regressor") == wiring.driver(weights.block, "input")
    )


def _connect(wiring: Wiring, source: Port, target: Port) -> None:
    wiring.into[target] = [Wire(source, target)]
    wiring.inputs.add(target)

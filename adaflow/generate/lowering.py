"""Turn a plan into the plain loop: every output in firing order, then the recording and every update."""

from collections.abc import Iterator

from adaflow.describe.address import Port, ports_of
from adaflow.describe.balance import Balance
from adaflow.describe.fields import Parameter
from adaflow.describe.ports import AdaptorOutput, Draw, Emit, History, Rule, State, Update
from adaflow.describe.roles import Source
from adaflow.generate.adaptation import Adaptation
from adaflow.generate.calls import block_call, channels_of
from adaflow.generate.loop import CURSOR, EPOCH, STEP, Buffer, Loop
from adaflow.generate.slots import Extra, Lifetime, Role, Slot
from adaflow.generate.support import read_row, write_row
from adaflow.generate.tree import (
    Action,
    Body,
    Element,
    Index,
    Node,
    Operation,
    Value,
    Variable,
    View,
    call,
    increase,
    store,
    when,
)
from adaflow.plan.dependence import Copy, Task, is_late
from adaflow.plan.planner import Every
from adaflow.plan.signals import stored_type
from adaflow.primitives import add_scaled, copy, fill, push

RECORDING, CLEARING = Port("", "recording"), Port("", "clearing")


def lower(loop: Loop) -> None:
    """Fill the two phases of a sample."""
    # What a `Result` keeps is allotted first, so that one short copy takes it.
    parameters = (
        Port(path, name) for path in sorted(loop.plan.nodes) for name in loop.blocks[path].declared(Parameter)
    )
    for port in [*parameters, *(port for port in loop.live(Emit) if not loop.plan.type_of(port).core)]:
        if port.name in loop.plan.nodes[port.block].types:
            loop.value(port)
    for port in loop.live(State):
        if loop.declaration(port).is_scalar and port.name in ports_of(loop.blocks[port.block], "read"):
            loop.value(port)
    loop.summary = list(loop.slots.values())
    outputs = (Action(task, _output(loop, task)) for task in loop.plan.order)
    loop.outputs += (action for action in outputs if action.body)
    loop.updates += (action for action in _second_phase(loop) if action.body)


def clear_slots(loop: Loop) -> None:
    """Add the statements that end each slot's lifetime. This comes after the passes, which add slots of their own."""
    for slot in list(loop.slots.values()):
        item = loop.declaration(slot.key) if isinstance(slot.key, Port) else None
        if isinstance(item, State) and item.memory and not item.starts_at_zero:
            slot.start = loop.allot(Extra(slot.key.block, f"{slot.key.name} start"), slot.type, Role.SETTING).slot
        if slot.lifetime is not Lifetime.RUN:
            section = loop.on_new_epoch if slot.lifetime is Lifetime.EPOCH else loop.on_entry
            section.append(Action(CLEARING, _clear(loop, slot)))


def _clear(loop: Loop, slot: Slot) -> Body:
    start, whole = slot.start, View(slot, 0, (slot.size,))
    if slot.type.number == "integer":  # the vector primitives take no whole numbers
        return loop.each(slot.size, lambda index: [store(Element(slot, index), Element(start, index) if start else 0)])
    return (call(copy, whole, View(start, 0, (slot.size,))) if start else call(fill, whole, 0),)


def _output(loop: Loop, task: Task) -> Body:
    if isinstance(task, Copy):
        return _assign(loop, loop.value(task), loop.indexed(task.of))
    item, node = loop.declaration(task), loop.plan.nodes[task.block]
    if isinstance(loop.blocks[task.block], Source) or isinstance(item, Draw):
        value = loop.value(task)
        kind, row = ("draws", STEP) if isinstance(item, Draw) else ("data", CURSOR)
        return (call(read_row, value.whole, _buffer(loop, kind, task, value), row),)
    if isinstance(item, Parameter):
        wires = loop.plan.wiring.into.get(task, [])
        return tuple(
            step for source, target in wires for step in _assign(loop, loop.indexed(target), loop.on_wire(source))
        )
    if isinstance(item, History) and not item.past:
        return _push(loop, task, loop.value(Port(task.block, item.of)))
    if isinstance(item, Emit):
        return when(loop.fires(node.output_period), _emit(loop, task, item))
    if isinstance(item, AdaptorOutput) and not item.late:
        return when(loop.fires(node.period), Adaptation(loop, task.block).gradient(task))
    return ()


def _buffer(loop: Loop, kind: str, port: Port, value: Value) -> Variable:
    loop.buffers[kind].append(Buffer(port, value.slot.array.dtype, value.type.size))
    return Variable(f"{kind}{len(loop.buffers[kind]) - 1}")


def _assign(loop: Loop, target: Value, source: Value) -> Body:
    """Copy, repeating the source where it is one value or one row."""
    width = source.type.size
    if width == 1:
        return (call(fill, target.whole, source.element()),)
    rows = target.seen_as(stored_type(target.type.size // width, (width,), "real"))
    return loop.each(rows.type.rows, lambda row: [call(copy, rows.row(row), source.whole)])


def _push(loop: Loop, port: Port, newest: Value) -> Body:
    line = loop.value(port)
    pushes = loop.each(line.type.rows, lambda row: [call(push, line.row(row), newest.element(row))])
    return when(loop.fires(loop.plan.nodes[port.block].period), pushes)


def _emit(loop: Loop, port: Port, emit: Emit) -> Body:
    value, rows = loop.value(port), channels_of(loop, port)
    sums = emit.total and rows > 1

    def one_channel(row: Index) -> Node:
        if not value.type.core:
            return (increase if sums else store)(value.element(row), block_call(loop, port, row))
        out = value.row(row)
        if "out" in emit.arguments:
            return block_call(loop, port, row, out=out)  # under total=True, the function adds to `out`
        result = block_call(loop, port, row)
        return call(add_scaled, out, 1, result) if sums else call(copy, out, result)

    channels = loop.each(rows, lambda row: [one_channel(row)])
    return (call(fill, value.whole, 0), *channels) if sums else channels


def _second_phase(loop: Loop) -> Iterator[Action]:
    def firing(port: Port, body: Body) -> Action:
        return Action(port, when(loop.fires(loop.plan.nodes[port.block].period), body))

    # A block's updates run in the order in which it declares them. A balance runs with its rule.
    updates = sorted(
        set(loop.live(Update)) - set(loop.live(Balance)),
        key=lambda port: (port.block, list(loop.blocks[port.block].declarations).index(port.name)),
    )
    rules = {port: Adaptation(loop, port.block) for port in loop.live(Rule)}
    increments = {
        port: Adaptation(loop, port.block).increment(port)
        for port in loop.live(AdaptorOutput)
        if is_late(loop.declaration(port))
    }
    stepping = sorted({port.block for port in loop.live(Update | Rule | AdaptorOutput)})
    spans = [Port(path, "span") for path in stepping if loop.span_ends(path)]

    yield from _recordings(loop, late=False)
    yield from (Action(port, before) for port, (before, _) in increments.items())
    yield from (firing(port, (increase(loop.span_count(port.block), 1),)) for port in spans)
    yield from (firing(port, _update(loop, port)) for port in updates if not loop.declaration(port).constrains)
    yield from (firing(port, adaptation.call_rule(port)) for port, adaptation in rules.items())  # on the old weights
    yield from (firing(Port(port.block, "output"), adaptation.apply(port)) for port, adaptation in rules.items())
    yield from (firing(port, _update(loop, port)) for port in updates if loop.declaration(port).constrains)
    yield from (
        Action(port, when(loop.span_ends(port.block), [store(loop.span_count(port.block), 0)])) for port in spans
    )
    yield from _past_histories(loop)
    yield from (Action(port, after) for port, (_, after) in increments.items())
    yield from _recordings(loop, late=True)
    for every in dict.fromkeys(recording.every for recording in loop.plan.recordings if recording.every != 1):
        yield Action(RECORDING, when(_is_recorded(loop, every), [increase(_recording_row(loop, every), 1)]))


def _update(loop: Loop, port: Port) -> Body:
    def one_channel(row: Index) -> Body:
        switch = loop.enabled(port.block, row) if loop.declaration(port).learns else None
        return when(switch, [block_call(loop, port, row)])

    return when(loop.span_ends(port.block), loop.each(channels_of(loop, port), one_channel))


def _past_histories(loop: Loop) -> list[Action]:
    """Their newest values are all set aside before any is pushed, since one line may feed another."""
    copies, pushes = [], []
    for port in loop.live(History):
        if loop.declaration(port).past:
            source = loop.value(Port(port.block, loop.declaration(port).of))
            newest = loop.allot(Extra(port.block, f"{port.name} newest"), source.type)
            copies.append(Action(Copy(port), _assign(loop, newest, source)))
            pushes.append(Action(port, _push(loop, port, newest)))
    return copies + pushes


def _recordings(loop: Loop, late: bool) -> Iterator[Action]:
    for index, (port, origin, every, _) in enumerate(loop.plan.recordings):
        value = loop.indexed(origin) if late or not origin.element else loop.on_wire(origin)
        if not late:
            _buffer(loop, "recording", port, value)
        if late == is_late(loop.declaration(origin)):
            write = call(write_row, Variable(f"recording{index}"), _recording_row(loop, every), value.whole)
            yield Action(RECORDING, when(_is_recorded(loop, every), [write]))


def _is_recorded(loop: Loop, every: Every) -> Node | None:
    if isinstance(every, str):
        return Operation("==", loop.position + 1, EPOCH)
    return Operation("==", Operation("%", loop.sample + 1, every), 0) if every > 1 else None


def _recording_row(loop: Loop, every: Every) -> Node:
    return STEP if every == 1 else loop.cell(Extra("", f"row {every}"), "integer", lifetime=Lifetime.CALL)

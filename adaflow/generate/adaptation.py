"""An adaptor's statements: calling its rule and applying the increment, with the bias, the leak and the span."""

from collections.abc import Iterator
from dataclasses import replace
from math import prod
from typing import Any, NamedTuple

from adaflow.describe.address import Port
from adaflow.describe.ports import Rule
from adaflow.errors import BlockError
from adaflow.generate.balancing import Balancing, boost_along, boost_along_regressor, divide_by, multiply_by
from adaflow.generate.calls import block_call
from adaflow.generate.fingerprint import is_ours
from adaflow.generate.loop import Loop
from adaflow.generate.slots import Extra, Role
from adaflow.generate.support import gain_of
from adaflow.generate.tree import Body, If, Index, Node, Operation, Store, Value, View, call, store, when
from adaflow.plan.signals import Number, stored_type
from adaflow.primitives import add_scaled, add_scaled_conj, copy, fill, norm2, rarely, scale


class Target(NamedTuple):
    """The weights or the bias, with its regressor, and its place in a vector that holds both."""

    value: Value
    regressor: Value
    start: int
    length: int

    def share(self, both: Value, row: Index) -> View:
        return both.flat(row, self.start, self.length)


class Adaptation:
    """Writes the statements of the adaptor at `path`."""

    def __init__(self, loop: Loop, path: str) -> None:
        self.loop, self.path = loop, path
        weights, bias = loop.plan.wiring.adapts[path]
        self.weights, self.regressor = loop.value(weights), loop.regressor(path)
        self.rows, self.length = self.weights.type.rows, prod(self.weights.type.core)
        self.targets = [Target(self.weights, self.regressor, 0, self.length)]
        self.bias = loop.value(bias) if bias else None
        if self.bias:
            one = loop.allot(Extra(path, "one"), stored_type(1, (), "real"), initial=1)
            self.targets.append(Target(self.bias, one, self.length, 1))
        self.balancing = Balancing.of(loop, path, self.rows)

    def _extra(self, name: str, *core: int, number: Number | None = None, **how: Any) -> Value:
        signal = stored_type(self.rows, core, number or self.weights.type.number)
        return self.loop.allot(Extra(self.path, name), signal, **how)

    def _returned(self, rule: Rule) -> Value | None:
        """Where a user's rule leaves its increment, if it returns that in place of a gain. Only its type will tell."""
        may_return = not rule.along and not is_ours(rule.function)
        return self._extra("returned", self.length + bool(self.bias)) if may_return else None

    def call_rule(self, port: Port) -> Body:
        return self.loop.each(self.rows, lambda row: when(self.loop.enabled(self.path, row), self._call(port, row)))

    def _call(self, port: Port, row: Index) -> Iterator[Node]:
        loop, rule, balancing = self.loop, self.loop.declaration(port), self.balancing
        if balancing:
            yield balancing.choose(row, self.regressor, self.weights, self.bias)
        given: dict[str, Node] = {}
        for name, vector, rescale in ("regressor", self.regressor, multiply_by), ("weights", self.weights, divide_by):
            view = vector.flat(row)
            if name in rule.arguments and (self.bias or balancing):
                view, copying = self._whole(name, vector, row)
                yield from copying
                if balancing:
                    yield balancing.if_scaled(row, call(rescale, view, balancing.scales.flat(row)))
            given[name] = replace(view, writable=False)
        if "energy" in rule.arguments:
            energy = given["energy"] = loop.cell(Extra(self.path, "energy"))
            yield store(energy, call(norm2, self.regressor.flat(row)) + int(bool(self.bias)))
            if balancing:
                view, copying = self._whole("regressor", self.regressor, row)
                scaling = (
                    ()
                    if "regressor" in rule.arguments
                    else (*copying, call(multiply_by, view, balancing.scales.flat(row)))
                )
                yield balancing.if_scaled(row, *scaling, store(energy, call(norm2, view)))
        gain, returned = self._extra("gain").element(row), self._returned(rule)
        result = loop.variable("result") if returned else gain
        keep = [self._extra("keep", number="real").element(row)] if rule.leaks else []
        yield Store((result, *keep), block_call(loop, port, row, **given))
        if returned:
            is_whole = self._extra("is whole", number="integer")
            yield store(gain, call(gain_of, result, returned.flat(row), is_whole.flat(row)))

    def _whole(self, name: str, vector: Value, row: Index) -> tuple[View, Body]:
        """A copy of the regressor or the weights that ends in the bias's part, and the statements that make it."""
        signal = stored_type(1, (self.length + bool(self.bias),), vector.type.number)
        whole = self.loop.allot(Extra(self.path, f"whole {name}"), signal)
        body: Body = (call(copy, whole.flat(0, 0, self.length), vector.flat(row)),)
        if self.bias:
            body += (store(whole.element(0, self.length), self.bias.element(row) if name == "weights" else 1),)
        return whole.whole, body

    def apply(self, port: Port) -> Body:
        return self.loop.each(self.rows, lambda row: self._apply(self.loop.declaration(port), row))

    def _apply(self, rule: Rule, row: Index) -> Iterator[Node]:
        loop, span_ends = self.loop, self.loop.span_ends(self.path)
        for target, name in zip(self.targets, ("sum", "bias sum"), strict=False):
            into = weights = target.value.flat(row)
            if span_ends:
                into = loop.allot(Extra(self.path, name), target.value.type, Role.TALLY).flat(row)
            yield from when(loop.enabled(self.path, row), self._add_increment(rule, target, into, row))
            if span_ends:
                mean = call(add_scaled, weights, Operation("/", 1, loop.span_count(self.path)), into)
                yield If(span_ends, (mean, call(fill, into, 0)))

    def _add_increment(self, rule: Rule, target: Target, into: View, row: Index) -> Iterator[Node]:
        weights, gain = target.value.flat(row), self._extra("gain").element(row)
        if rule.leaks:
            keep = self._extra("keep", number="real").element(row)
            leak = call(scale, into, keep) if into == weights else call(add_scaled, into, keep - 1, weights)
            yield If(call(rarely, Operation("!=", keep, 1)), (leak,), is_shortcut=True)
        direction = target.regressor.flat(row)
        usual = call(add_scaled_conj, into, gain, direction)
        if rule.along:
            along = self.loop.plan.nodes[self.path].types.get(rule.along)
            if along is None or along.core != (self.length + bool(self.bias),):
                message = f'{self.path}: its rule moves along "{rule.along}", which must be State("n").'
                raise BlockError(message, self.path)
            direction = target.share(self.loop.value(Port(self.path, rule.along)), row)
            yield call(add_scaled, into, gain, direction)
        elif returned := self._returned(rule):
            is_whole = Operation("!=", self._extra("is whole", number="integer").element(row), 0)
            yield If(is_whole, (call(add_scaled, into, 1, target.share(returned, row)),), (usual,))
        else:
            yield usual
        if self.balancing:
            boost = boost_along if rule.along else boost_along_regressor
            yield self.balancing.if_scaled(
                row, call(boost, into, gain, direction, target.share(self.balancing.scales, row))
            )

    def gradient(self, port: Port) -> Body:
        """The mean of -feedback * conj(regressor) over this sample and the earlier ones of its span."""
        loop, gradient = self.loop, self.loop.value(port)
        feedback = loop.value(Port(self.path, "feedback"))
        earlier = loop.span_count(self.path) if loop.span_ends(self.path) else 0

        def add(row: Index) -> Iterator[Node]:
            gain = feedback.element(row) * Operation("/", -1, earlier + 1)
            return (call(add_scaled_conj, t.share(gradient, row), gain, t.regressor.flat(row)) for t in self.targets)

        return call(scale, gradient.whole, Operation("/", earlier, earlier + 1)), *loop.each(self.rows, add)

    def increment(self, port: Port) -> tuple[Body, Body]:
        """The statements before and after the updates that measure how far the weights move."""
        moved = self.loop.value(port)

        def add(sign: int) -> Body:
            return self.loop.each(
                self.rows,
                lambda row: (call(add_scaled, t.share(moved, row), sign, t.value.flat(row)) for t in self.targets),
            )

        return (call(fill, moved.whole, 0), *add(-1)), add(1)

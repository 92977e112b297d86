"""How many model calls a run has in store, as far as that can be known."""

import math
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from wireloom.errors import WireloomError
from wireloom.events import Spread, node_path
from wireloom.graph import INPUTS, Ref
from wireloom.plan import Described, Plan
from wireloom.values import Table

Known = Mapping[str, Mapping[str, Any]]


class Estimate:
    """A list whose length is not known yet counts as one item, and `repeat` as all its rounds.

    `given` has the outputs of nodes that will not run, and `only` the nodes that will.
    """

    def __init__(
        self,
        plan: Plan,
        inputs: Mapping[str, Any],
        given: Known,
        only: Collection[str],
        sample: int | None,
    ) -> None:
        self._plan, self._only, self._sample = plan, only, sample
        self._known = {**given, INPUTS: {**plan.defaults, **inputs}}
        self._sizes: dict[str, int] = {}
        self._idle: set[Plan] = set()
        self.calls = 0 if plan.faults else self._count()

    def learn(self, event: Spread) -> None:
        path = node_path(event.at)
        if self.calls and event.total > self._sizes.get(path, 0):
            self._sizes[path] = event.total
            self.calls = self._count()

    def _count(self) -> int:
        return self._graph(self._plan, "", self._known, self._sample)

    def _graph(self, plan: Plan, prefix: str, known: Known, sample: int | None) -> int:
        if plan in self._idle:
            return 0
        total = 0
        for name, planned in plan.nodes.items():
            node = planned.described
            if node.control.bypass or (not prefix and name not in self._only):
                continue
            calls = int(bool(node.type and node.type.calls_model))
            if node.agent:
                passed = {port: _value(node, port, known) for port in node.ports.inputs}
                whole = {k: v for k, v in passed.items() if k not in node.control.spread}
                inner = None if node.control.spread else sample
                calls = self._graph(node.agent, f"{prefix}{name}/", {INPUTS: whole}, inner)
            if node.control.spread:
                lengths = list(self._lengths(node, prefix, known))
                size = max(lengths) if node.control.each else math.prod(lengths)
                size = max(min(size, sample or size), self._sizes.get(prefix + name, 1))
                self._sizes[prefix + name] = size
                calls *= size
            total += calls * (node.control.repeat.max if node.control.repeat else 1)
        if not total:
            self._idle.add(plan)
        return total

    def _lengths(self, node: Described, prefix: str, known: Known) -> Iterator[int]:
        for port in node.control.spread:
            value, source = _value(node, port, known), node.node.wires.get(port)
            if isinstance(value, list | Table):
                yield len(value)
            elif isinstance(source, Ref):
                one_item = any(key.isdecimal() for key in source.path)
                yield 1 if one_item else self._sizes.get(prefix + source.node, 1)
            else:
                yield len(source or [None])


def _value(node: Described, port: str, known: Known) -> Any:
    """What the port will get, or None if that is not known."""
    source = node.node.wires.get(port)
    if source is None:
        return node.literals.get(port, node.ports.inputs[port].default)
    if isinstance(source, Ref) and source.port in known.get(source.node, ()):
        try:
            return source.follow(known[source.node][source.port])
        except WireloomError:
            return None
    return None

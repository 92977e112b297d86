"""Cutting a graph down to what led to one picture, with the seeds that were drawn for it."""

import graphlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from wireloom.catalog import AGENT_PREFIX
from wireloom.errors import WireloomError
from wireloom.graph import CALL_PORT, INPUTS, Graph, Node, Ref, Source, read_control, refs_of
from wireloom.graph.edits import free_name
from wireloom.plan import ancestors

Seeds = dict[str, Any]
"""A tree by the parts of an address, such as `paint` and `[2]`. A seed is under the key ""."""

Branches = list[tuple[str, Seeds]]
"""The seeds of each run of one graph or node, after the items and rounds that tell those apart."""

PICTURE = "image"


def _refs(node: Node) -> Iterator[Ref]:
    for source in node.wires.values():
        yield from refs_of(source)
    for condition in read_control(node.keys)[0].conditions:
        yield condition.ref._replace(path=())


def _within(branches: Branches, part: str) -> Branches:
    return [(label, seeds[part]) for label, seeds in branches if part in seeds]


def _runs(branches: Branches) -> Branches:
    """The branches, and their items and rounds at any depth."""
    inner = [(at + k, seeds[k]) for at, seeds in branches for k in seeds if k.startswith("[")]
    return branches + _runs(inner) if inner else branches


def _without(mapping: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if key not in keys}


def _pinned(node: Node, branches: Branches) -> Node:
    table = {label: seeds[""] for label, seeds in _runs(branches) if "" in seeds}
    if not table or "seed" in read_control(node.keys)[0].spread:
        return node
    first, *others = set(table.values())
    port, value = ("item_seeds", table) if others else ("seed", first)
    values = {**_without(node.values, "item_seeds"), port: value}
    return node._replace(values=values, wires=_without(node.wires, port))


def _single(node: Node) -> Node:
    """Of the several pictures that a node paints at once, each has a seed of its own."""
    if node.type != "image" or "count" in read_control(node.keys)[0].spread:
        return node
    return node._replace(values=_without(node.values, "count"), wires=_without(node.wires, "count"))


def _unindexed(source: Source, narrowed: set[str]) -> Source:
    if isinstance(source, list):
        return [ref._replace(path=ref.path[ref.node in narrowed :]) for ref in source]
    return source._replace(path=source.path[source.node in narrowed :])


class Narrowing:
    """`root` has all its agents at the top. `inputs` are the run's values that may be shown."""

    def __init__(self, root: Graph, inputs: Mapping[str, Any]) -> None:
        self._root, self._inputs = root, inputs
        self._ancestors: dict[tuple[int, frozenset[str]], list[str]] = {}
        self._agents: dict[str, Graph] = {}

    def graph(self, address: Sequence[str], port: Sequence[str], seeds: Seeds) -> Graph:
        """With one output: `port`, and a path into it, of the node at this address."""
        self._agents = {}
        graph = self._cut(self._root, {}, [("", seeds)], address, port)
        return replace(graph, agents=self._agents)

    def _order(self, graph: Graph, names: frozenset[str]) -> list[str]:
        """The nodes and all that they depend on, each before those that it takes values from."""
        if (id(graph), names) not in self._ancestors:
            kept = ancestors(graph, names)
            parents = {name: {ref.node for ref in _refs(graph.nodes[name])} & kept for name in kept}
            order = graphlib.TopologicalSorter(parents).static_order()
            self._ancestors[id(graph), names] = list(order)[::-1]
        return self._ancestors[id(graph), names]

    def _cut(
        self,
        graph: Graph,
        outputs: Mapping[str, Source],
        branches: Branches,
        address: Sequence[str] = (),
        port: Sequence[str] = (),
    ) -> Graph:
        """Keep what `outputs` need, and the node at `address` as one more output."""
        target, item, last_round, inner = _split(address)
        outputs = dict(outputs)
        if target:
            own = (self._picture_port(graph.nodes[target]),) if inner else tuple(port)
            picture = Ref(target, own[0], (*item, *own[1:]))
            outputs[self._picture_name(graph)] = picture
        uses: defaultdict[str, list[Ref]] = defaultdict(list)
        for ref in (ref for source in outputs.values() for ref in refs_of(source)):
            uses[ref.node].append(ref)
        ends, nodes, narrowed = frozenset(uses) - {INPUTS}, {}, set()
        for name in self._order(graph, ends):
            node, seeds = graph.nodes[name], _within(branches, name)
            if name == target:
                node = _on_the_way(node, last_round, in_item=bool(item))
            items = {"".join(ref.path[:1]) for ref in uses[name]}
            index = items.pop() if len(items) == 1 else ""
            if index.isdecimal() and (one := self._one_item(graph, node, int(index))):
                node, seeds = one, _within(seeds, f"[{index}]")
                narrowed.add(name)
            if node.type.startswith(AGENT_PREFIX):
                node = self._agent(node, uses[name], seeds, inner if name == target else (), port)
            else:
                node = _pinned(_single(node) if name == target else node, seeds)
            nodes[name] = node
            for ref in _refs(node):
                uses[ref.node].append(ref)
        nodes = {
            name: kept._replace(wires={k: _unindexed(v, narrowed) for k, v in kept.wires.items()})
            for name in graph.nodes
            if (kept := nodes.get(name))
        }
        outputs = {name: _unindexed(source, narrowed) for name, source in outputs.items()}
        return _tidy(replace(graph, nodes=nodes, outputs=outputs), ends)

    def _picture_name(self, graph: Graph) -> str:
        return PICTURE if graph is self._root else free_name(PICTURE, graph.outputs)

    def _source_of(self, node: Node) -> Graph:
        return self._root.agents[node.type.removeprefix(AGENT_PREFIX)]

    def _picture_port(self, node: Node) -> str:
        return self._picture_name(self._source_of(node))

    def _agent(
        self,
        node: Node,
        uses: list[Ref],
        seeds: Branches,
        inner: Sequence[str],
        port: Sequence[str],
    ) -> Node:
        agent, control = self._source_of(node), read_control(node.keys)[0]
        looped = [*control.carry.values(), control.repeat.until if control.repeat else ""]
        used = {ref.port for ref in uses} | {spelling.partition(".")[0] for spelling in looped}
        # Whoever calls an agent sees all that it gives and takes.
        whole = CALL_PORT in used
        outputs = {k: v for k, v in agent.outputs.items() if v and (whole or k in used)}
        cut = self._cut(agent, outputs, _runs(seeds), inner, port)
        needed = {*cut.inputs, *control.spread, *control.carry, *(agent.inputs if whole else ())}
        cut = replace(cut, inputs={k: v for k, v in agent.inputs.items() if k in needed})
        name = node.type.removeprefix(AGENT_PREFIX)
        if self._agents.get(name, cut) != cut:
            name = free_name(name, {*self._agents, *self._root.agents})
        self._agents[name] = cut
        unused = agent.inputs.keys() - needed
        if any("{{" in str(node.values.get(port, "")) for port in unused):
            self._agents[name], unused = replace(cut, inputs=agent.inputs), set()
        values, wires = _without(node.values, *unused), _without(node.wires, *unused)
        return Node(AGENT_PREFIX + name, values, wires, node.keys)

    def _list(self, graph: Graph, node: Node, port: str) -> Any:
        """What a port runs over, or None if only the run knew."""
        source = node.wires.get(port)
        if not isinstance(source, Ref):
            return node.values.get(port) if source is None else source
        if graph is self._root and source.node == INPUTS and source.port in self._inputs:
            try:
                return source.follow(self._inputs[source.port])
            except WireloomError:
                pass
        return None

    def _one_item(self, graph: Graph, node: Node, index: int) -> Node | None:
        """The node as it ran for one item of its `each` or `grid`, if it can be written so."""
        control = read_control(node.keys)[0]
        if not control.spread or control.conditions or (control.carry and not control.repeat):
            return None
        values, wires = dict(node.values), dict(node.wires)
        for port in reversed(control.spread):
            items, position = self._list(graph, node, port), index
            if not isinstance(items, list):
                items = None
            if control.grid and port != control.grid[0]:
                if not items:
                    return None
                index, position = divmod(index, len(items))
            if items is not None and position >= len(items):
                return None
            item, source = items and items[position], wires.pop(port, None)
            if source is None:
                values[port] = item
            elif isinstance(item, Ref):
                wires[port] = item
            elif isinstance(item, str | int | float):
                values[port] = item.replace("{{", r"\{{") if isinstance(item, str) else item
            elif isinstance(source, Ref):
                wires[port] = source._replace(path=(*source.path, str(position)))
        return Node(node.type, values, wires, _without(node.keys, "each", "grid"))


def _split(address: Sequence[str]) -> tuple[str, tuple[str, ...], int, Sequence[str]]:
    """The first node, its item and its round if it has those, and the address within it."""
    name, *rest = address or [""]
    item, last_round = tuple[str, ...](), 0
    while rest and rest[0].startswith("["):
        inside = rest.pop(0)[1:-1]
        if inside.isdecimal():
            item = (inside,)
        else:
            last_round = int(inside.removeprefix("round "))
    return name, item, last_round, rest


def _on_the_way(node: Node, last_round: int, in_item: bool) -> Node:
    """A node on the way to the picture ran, and no later round of it matters."""
    keys = _without(node.keys, "when", "unless") if in_item else dict(node.keys)
    if repeat := read_control(keys)[0].repeat:
        ending = {"until": repeat.until, "or_last": True} if repeat.until else {}
        keys["repeat"] = {"max": last_round, **ending}
    return node._replace(keys=keys)


def _tidy(graph: Graph, ends: frozenset[str]) -> Graph:
    kept = ancestors(graph, ends)
    nodes = {name: node for name, node in graph.nodes.items() if name in kept}
    refs = [ref for node in nodes.values() for ref in _refs(node)]
    refs += [ref for source in graph.outputs.values() if source for ref in refs_of(source)]
    used = {ref.port for ref in refs if ref.node == INPUTS}
    inputs = {name: spec for name, spec in graph.inputs.items() if name in used}
    places = {*nodes, *(f"{INPUTS}.{name}" for name in inputs)}
    layout = {name: point for name, point in graph.layout.items() if name in places}
    # Notes and help may speak of what was cut. Who wrote the graph decides how far it is trusted.
    keys = {key: value for key, value in graph.keys.items() if key == "written_by"}
    return Graph(graph.name, "", inputs, nodes, graph.outputs, {}, layout, keys)

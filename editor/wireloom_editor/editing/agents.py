"""Collapsing nodes into an agent, and expanding one into its nodes."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

from wireloom.catalog import AGENT_PREFIX
from wireloom.errors import WireloomError
from wireloom.graph import (
    CALL_PORT,
    CONTROL_KEYS,
    INPUTS,
    Graph,
    Node,
    Ref,
    Source,
    edits,
    read_control,
)
from wireloom.graph.placeholders import templates_in
from wireloom.plan import ancestors, descendants
from wireloom.values import Type
from wireloom_editor.editing import fragments


def check_closed(graph: Graph, names: Collection[str]) -> None:
    """Refuse nodes that could not become one without making a cycle."""
    if between := sorted((descendants(graph, names) & ancestors(graph, names)) - set(names)):
        raise WireloomError(f"'{between[0]}' runs between the selected nodes. Select it too.")


def collapse(
    graph: Graph,
    names: Collection[str],
    name: str,
    type_of: Callable[[Ref], Type],
    results: Collection[Ref],
) -> Graph:
    """Put the agent `name` in place of the nodes. Wires that cross its edge become its ports.

    `results` are its outputs if no wire leaves it. Each of the nodes must have a place.
    """
    inside = set(names)
    check_closed(graph, inside)
    inputs: dict[Ref, str] = {}
    outputs: dict[Ref, str] = {}
    after: dict[str, None] = {}

    def port_for(ref: Ref, ports: dict[Ref, str]) -> str:
        if ref not in ports:
            plain = ref.port in ("text", "result", CALL_PORT) and ref.node != INPUTS
            wanted = ref.node if plain else ref.port
            ports[ref] = edits.free_name(wanted, ports.values())
        return ports[ref]

    def from_outside(ref: Ref) -> Ref | None:
        if ref.node in inside:
            return ref
        if not ref.port:
            after[ref.node] = None
            return None
        return Ref(INPUTS, port_for(ref, inputs))

    def from_inside(ref: Ref) -> Ref:
        if ref.node not in inside:
            return ref
        return Ref(name, ref.port and port_for(ref._replace(path=()), outputs), ref.path)

    places = {one: graph.layout[one] for one in names}
    inner = edits.map_refs(fragments.extract(graph, places), from_outside)
    rest = {one: node for one, node in graph.nodes.items() if one not in inside}
    layout = {item: place for item, place in graph.layout.items() if item not in inside}
    outer = edits.map_refs(replace(graph, nodes=rest, layout=layout), from_inside)
    for ref in () if outputs else results:
        port_for(ref, outputs)
    inner = replace(
        inner,
        inputs={port: {"type": str(type_of(ref))} for ref, port in inputs.items()},
        outputs={port: ref for ref, port in outputs.items()},
    )
    wires = {port: ref for ref, port in inputs.items()}
    node = Node(AGENT_PREFIX + name, {}, wires, {"after": list(after)} if after else {})
    outer = edits.put_node(replace(outer, agents={**graph.agents, name: inner}), name, node)
    return edits.move(outer, {name: min(places.values())})


def _cannot(name: str, reason: str) -> WireloomError:
    return WireloomError(f"'{name}' cannot be expanded: {reason}")


def _given(name: str, node: Node, agent: Graph) -> tuple[dict[str, Source], dict[str, Any]]:
    """What each of the agent's inputs gets: a wire, or else a literal."""
    if settings := [key for key in node.keys if key in CONTROL_KEYS and key != "after"]:
        raise _cannot(name, f"`{settings[0]}` applies to it as a whole. Remove that first.")
    defaults = {port: spec["default"] for port, spec in agent.inputs.items() if "default" in spec}
    literals = {**defaults, **node.values}
    for port, value in literals.items():
        if port not in node.wires and any(templates_in(value)):
            raise _cannot(name, f"its input '{port}' has placeholders. Wire it from a template.")
    return dict(node.wires), {port: one for port, one in literals.items() if port not in node.wires}


def _inlined(
    node: Node,
    outer_ref: Callable[[Ref], Ref | None],
    wires: Mapping[str, Source],
    literals: Mapping[str, Any],
    after: Collection[str],
) -> Node:
    whole = {
        port: source.port
        for port, source in node.wires.items()
        if isinstance(source, Ref) and source.node == INPUTS and not source.path
    }
    rest = {port: source for port, source in node.wires.items() if port not in whole}
    mapped = edits.map_node_refs(node._replace(wires=rest), outer_ref)
    sources = {**mapped.wires, **{port: wires[one] for port, one in whole.items() if one in wires}}
    values = {port: literals[one] for port, one in whole.items() if one in literals}
    waits = {"after": [*read_control(mapped.keys)[0].after, *after]} if after else {}
    in_order = {port: sources[port] for port in node.wires if port in sources}
    return Node(node.type, {**node.values, **values}, in_order, {**mapped.keys, **waits})


def expand(graph: Graph, name: str, agent: Graph) -> fragments.Merged:
    """Put the nodes of `agent`, which holds the agents that `graph` lacks, in place of a node."""
    node = graph.nodes[name]
    wires, literals = _given(name, node, agent)
    rest = replace(
        graph,
        nodes={one: other for one, other in graph.nodes.items() if one != name},
        layout={item: place for item, place in graph.layout.items() if item != name},
    )
    body = replace(agent, inputs={}, outputs={})
    items = fragments.free_items(rest, body)
    inner_names = [items[one] for one in agent.nodes]

    def outer_ref(ref: Ref) -> Ref | None:
        if ref.node != INPUTS:
            return fragments.renamed_ref(ref, items)
        source = wires.get(ref.port)
        if isinstance(source, Ref):
            return source._replace(path=source.path + ref.path)
        if source is None and ref.port not in literals:
            return None
        raise _cannot(name, f"its input '{ref.port}' needs a single wire first.")

    def result_ref(ref: Ref) -> Ref | None:
        if ref.node != name or not ref.port:
            return ref
        if ref.port == CALL_PORT:
            raise _cannot(name, "it is handed to another node as a whole. Remove that wire first.")
        source = agent.outputs.get(ref.port)
        if not isinstance(source, Ref):
            raise _cannot(name, f"its output '{ref.port}' does not come from a single wire.")
        return outer_ref(source._replace(path=source.path + ref.path))

    waiting = {one: read_control(other.keys)[0].after for one, other in rest.nodes.items()}
    rest = edits.map_refs(rest, result_ref)
    for one, waits in waiting.items():
        if name in waits:
            others = [other for other in waits if other != name]
            rest = edits.set_key(rest, one, "after", [*others, *inner_names] or None)
    after = read_control(node.keys)[0].after
    nodes = {
        one: _inlined(inner, outer_ref, wires, literals, after)
        for one, inner in agent.nodes.items()
    }
    return fragments.Merged(fragments.join(rest, replace(body, nodes=nodes), items), items)

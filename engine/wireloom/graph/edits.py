"""Edits. Each returns a new graph or raises, so nothing is ever half applied.

An item is named as in `layout`: a node by its id, else `inputs.NAME` or `outputs.NAME`.
"""

from collections.abc import Callable, Collection, Container, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from wireloom.errors import WireloomError
from wireloom.graph.control import read_control
from wireloom.graph.model import INPUTS, OUTPUTS, Graph, Node, Point, check_name
from wireloom.graph.refs import Ref, Source, refs_of

T = TypeVar("T")
_REFERRING_KEYS = frozenset(("when", "unless", "after"))


def free_name(wanted: str, taken: Container[str]) -> str:
    stem, _, tail = wanted.rpartition("_")
    stem = stem if stem and tail.isdecimal() else wanted
    name, number = wanted, 1
    while name in taken or name in (INPUTS, OUTPUTS):
        number += 1
        name = f"{stem}_{number}"
    return name


def _put(mapping: Mapping[str, T], key: str, value: T | None) -> dict[str, T]:
    changed = dict(mapping)
    if value is None:
        changed.pop(key, None)
    else:
        changed[key] = value
    return changed


def put_node(graph: Graph, name: str, node: Node) -> Graph:
    """Add the node, or replace the one of that name."""
    check_name(name)
    return replace(graph, nodes={**graph.nodes, name: node})


def put_input(graph: Graph, name: str, spec: Mapping[str, Any]) -> Graph:
    check_name(name)
    return replace(graph, inputs={**graph.inputs, name: spec})


def put_output(graph: Graph, name: str, source: Source | None) -> Graph:
    check_name(name)
    return replace(graph, outputs={**graph.outputs, name: source})


def move(graph: Graph, places: Mapping[str, Point]) -> Graph:
    rounded = {item: (round(x), round(y)) for item, (x, y) in places.items()}
    return replace(graph, layout={**graph.layout, **rounded})


def set_value(graph: Graph, name: str, port: str, value: Any) -> Graph:
    """Set a literal; None clears it."""
    node = graph.nodes[name]
    return put_node(graph, name, node._replace(values=_put(node.values, port, value)))


def set_key(graph: Graph, name: str, key: str, value: Any) -> Graph:
    """Set `code`, `each`, `retry` or any other key of a node; None clears it."""
    node = graph.nodes[name]
    return put_node(graph, name, node._replace(keys=_put(node.keys, key, value)))


def set_wire(graph: Graph, name: str, port: str, source: Source | None) -> Graph:
    """Wire a port, or unwire it with None. `plan.check_wire` says whether that makes sense."""
    node = graph.nodes[name]
    return put_node(graph, name, node._replace(wires=_put(node.wires, port, source)))


def item_of(ref: Ref) -> str:
    return f"{INPUTS}.{ref.port}" if ref.node == INPUTS else ref.node


def _map_source(source: Source | None, change: Callable[[Ref], Ref | None]) -> Source | None:
    if source is None or source == []:
        return source
    refs = [new for ref in refs_of(source) if (new := change(ref))]
    return (refs if isinstance(source, list) else refs[0]) if refs else None


def map_node_refs(node: Node, change: Callable[[Ref], Ref | None]) -> Node:
    """Change each reference in wires, `when`, `unless` and `after`; None drops one."""
    if _REFERRING_KEYS.isdisjoint(node.keys):
        for source in node.wires.values():
            if isinstance(source, list) or change(source) is not source:
                break
        else:
            return node
    wires = {port: _map_source(source, change) for port, source in node.wires.items()}
    keys, control = node.keys, read_control(node.keys)[0]
    for key, conditions in (("when", control.when), ("unless", control.unless)):
        kept = {str(new): one.expected for one in conditions if (new := change(one.ref))}
        if list(kept) != [str(one.ref) for one in conditions]:
            keys = _put(
                keys, key, (kept if conditions[0].compares else next(iter(kept), "")) or None
            )
    after = tuple(new.node for name in control.after if (new := change(Ref(name, ""))))
    if after != control.after:
        keys = _put(keys, "after", list(after) or None)
    changed = node._replace(
        wires={port: source for port, source in wires.items() if source is not None}, keys=keys
    )
    return node if changed == node else changed


def map_refs(
    graph: Graph, change: Callable[[Ref], Ref | None], users: Iterable[str] | None = None
) -> Graph:
    """`users`, if they are known, are the only nodes with a reference that may change."""
    nodes = graph.nodes
    names = nodes if users is None else filter(nodes.__contains__, users)
    return replace(
        graph,
        nodes={**nodes, **{name: map_node_refs(nodes[name], change) for name in names}},
        outputs={name: _map_source(source, change) for name, source in graph.outputs.items()},
    )


def remove(graph: Graph, items: Collection[str], users: Iterable[str] | None = None) -> Graph:
    """Remove items, and whatever refers to them."""
    gone = set(items)

    def without(mapping: Mapping[str, T], prefix: str = "") -> dict[str, T]:
        kept = dict(mapping)
        for item in gone:
            if item.startswith(prefix):
                kept.pop(item.removeprefix(prefix), None)
        return kept

    graph = replace(
        graph,
        inputs=without(graph.inputs, f"{INPUTS}."),
        nodes=without(graph.nodes),
        outputs=without(graph.outputs, f"{OUTPUTS}."),
        layout=without(graph.layout),
    )
    return map_refs(graph, lambda ref: None if item_of(ref) in gone else ref, users)


def rename(graph: Graph, item: str, name: str, users: Iterable[str] | None = None) -> Graph:
    """Give an item a new name (without `inputs.` or `outputs.`). References follow."""
    section, dot, old = item.rpartition(".")
    field = section or "nodes"
    if name == old:
        return graph
    check_name(name)
    if name in getattr(graph, field) or (not section and name in (INPUTS, OUTPUTS)):
        raise WireloomError(f"The name '{name}' is taken. Choose another.")

    def renamed(mapping: Mapping[str, T], before: str, after: str) -> dict[str, T]:
        return {after if key == before else key: value for key, value in mapping.items()}

    def follow(ref: Ref) -> Ref:
        if item_of(ref) != item:
            return ref
        return ref._replace(port=name) if section else ref._replace(node=name)

    changes: dict[str, Any] = {field: renamed(getattr(graph, field), old, name)}
    layout = renamed(graph.layout, item, f"{section}{dot}{name}")
    return map_refs(replace(graph, layout=layout, **changes), follow, users)

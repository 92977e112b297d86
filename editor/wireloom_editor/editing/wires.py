"""Making and removing single wires, and choosing the port that suits a value."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from wireloom.graph import (
    CALL_PORT,
    OUTPUTS,
    Graph,
    Node,
    Ref,
    Source,
    edits,
    read_control,
    refs_of,
)
from wireloom.plan import Described
from wireloom.signature import Port
from wireloom.values import ANY, BOOL, BYTES, CALL, FLOAT, IMAGE, INT, JSON, TEXT, Type, fits

OUTPUT_PREFIX = f"{OUTPUTS}."
VALUE = "value"
"""The one port of a graph output's card."""
_COMMON = (ANY, TEXT, INT, FLOAT, BOOL, JSON)


class Wire(NamedTuple):
    """From `ref` into a port of `item`, as reference number `place` there.

    A `control` wire stands for `when`, `unless` or `after`, which is then its `port`.
    """

    ref: Ref
    item: str
    port: str
    place: int = 0
    control: bool = False

    def __str__(self) -> str:
        target = self.item if self.item.startswith(OUTPUT_PREFIX) else f"{self.item}.{self.port}"
        return f"{self.ref} → {target}"


def wires_into(item: str, sources: Mapping[str, Source]) -> list[Wire]:
    return [
        Wire(ref, item, port, place)
        for port, source in sources.items()
        for place, ref in enumerate(refs_of(source))
    ]


def control_wires(name: str, node: Node) -> Iterator[Wire]:
    control = read_control(node.keys)[0]
    for key, conditions in (("when", control.when), ("unless", control.unless)):
        yield from (Wire(condition.ref, name, key, control=True) for condition in conditions)
    yield from (Wire(Ref(other, ""), name, "after", control=True) for other in control.after)


def source_at(graph: Graph, item: str, port: str) -> Source | None:
    if item in graph.nodes:
        return graph.nodes[item].wires.get(port)
    return graph.outputs[item.removeprefix(OUTPUT_PREFIX)]


def set_source(graph: Graph, item: str, port: str, source: Source | None) -> Graph:
    if item in graph.nodes:
        return edits.set_wire(graph, item, port, source)
    return edits.put_output(graph, item.removeprefix(OUTPUT_PREFIX), source)


def set_each(graph: Graph, name: str, port: str, each: bool) -> Graph:
    control = read_control(graph.nodes[name].keys)[0]
    if each == (port in control.spread):
        return graph
    ports = [*control.spread, port] if each else [one for one in control.spread if one != port]
    return edits.set_key(graph, name, "grid" if control.grid else "each", ports or None)


def reroute(graph: Graph, wire: Wire, ref: Ref | None) -> Graph:
    """Feed the wire from another reference, or with None remove it."""
    source = source_at(graph, wire.item, wire.port)
    if isinstance(source, list):
        refs = [*source[: wire.place], *([ref] if ref else []), *source[wire.place + 1 :]]
        return set_source(graph, wire.item, wire.port, refs or None)
    return set_source(graph, wire.item, wire.port, ref)


def disconnect(graph: Graph, wire: Wire) -> Graph:
    if wire.control:
        setting = Node("", keys={wire.port: graph.nodes[wire.item].keys[wire.port]})
        rest = edits.map_node_refs(setting, lambda ref: None if ref == wire.ref else ref)
        return edits.set_key(graph, wire.item, wire.port, rest.keys.get(wire.port))
    graph = reroute(graph, wire, None)
    node = graph.nodes.get(wire.item)
    if node and wire.port not in node.wires and not isinstance(node.values.get(wire.port), list):
        return set_each(graph, wire.item, wire.port, False)
    return graph


def is_item_for(kind: Type, wanted: Type) -> bool:
    """Whether a value of this type is one item of a list port, so that more wires may join it."""
    if wanted.item is None:
        return False
    return (not kind.item or bool(wanted.item.item) or wanted.item == ANY) and fits(
        kind, wanted.item
    )


def could_run_each(kind: Type, node: Described, port: str) -> bool:
    """Whether a list meets a port for one value."""
    wanted = node.ports.inputs[port].type
    if not kind.item or port in node.control.spread or (wanted.item and fits(kind, wanted)):
        return False
    return fits(kind.item, wanted)


def affinity(kind: Type, wanted: Type) -> int:
    """How natural a wire is: 0 if not at all, even where any value would do as text."""
    one, wanted_one = kind.item or kind, wanted.item or wanted
    if kind == wanted:
        return 4
    if "call" in (one.name, wanted_one.name):
        return 3 * (one == wanted_one)
    if one == wanted_one or wanted == ANY:
        return 3
    if wanted_one == TEXT and one in (IMAGE, BYTES):
        return 0
    return int(fits(kind, wanted) or fits(one, wanted))


def _is_taken(node: Described, name: str) -> bool:
    return name in node.node.wires or name in node.node.values


def wanting_input(kind: Type, node: Described) -> str:
    """The free input that a value is plainly meant for, if there is one."""
    ports = node.ports.inputs.values()
    free = [port for port in ports if not _is_taken(node, port.name) and affinity(kind, port.type)]
    free.sort(key=lambda port: (-affinity(kind, port.type), not port.placeholder))
    one, main = kind.item or kind, next((port for port in ports if port.hint.multiline), None)
    rare = [port for port in free if one not in _COMMON and one in (port.type, port.type.item)]
    needed = [port for port in free if port.required or port is main]
    return next((port.name for port in (*rare, *needed)), "")


def ranked_inputs(kind: Type, node: Described) -> list[str]:
    """The inputs that suit a value, the likeliest first."""
    wanting = wanting_input(kind, node)

    def rank(port: Port) -> tuple[bool, bool, int, bool]:
        taken = _is_taken(node, port.name)
        return port.name != wanting, taken, -affinity(kind, port.type), port.hint.advanced

    suited = [port for port in node.ports.inputs.values() if affinity(kind, port.type)]
    return [port.name for port in sorted(suited, key=rank)]


def ranked_outputs(node: Described, wanted: Type) -> list[str]:
    merits = {name: affinity(port.type, wanted) for name, port in node.signature.outputs.items()}
    if CALL in (wanted, wanted.item):
        merits[CALL_PORT] = 1
    return sorted(filter(merits.get, merits), key=lambda name: -merits[name])

"""Format 1: a graph to and from the plain data that JSON and YAML share."""

from collections.abc import Mapping
from typing import Any

from wireloom.errors import Fault, GraphError
from wireloom.graph.model import Graph, Node, Point
from wireloom.graph.refs import Ref, Source
from wireloom.values import describe, unspell

FORMAT = 1
GRAPH_KEYS = ("wireloom", "name", "help", "inputs", "nodes", "outputs", "agents", "layout")
_NODE_KEYS = ("type", "with", "from")

KeyPath = tuple[str | int, ...]


def from_data(data: Any, faults: list[Fault]) -> Graph:
    """Build what can be built. Each part that has the wrong shape is left out and adds a fault."""
    if not isinstance(data, dict) or "wireloom" not in data:
        raise GraphError([Fault("this is not a wireloom graph, which starts with `wireloom: 1`.")])
    version = data["wireloom"]
    if str(version) not in (f"{FORMAT}", f"{FORMAT}.0"):
        message = f"`wireloom` is the format's version, so write `wireloom: {FORMAT}`."
        if type(version) is int and version > FORMAT:
            message = f"this file is in format {version}, and this release reads format {FORMAT}."
            message += " Upgrade wireloom to open it."
        raise GraphError([Fault(message, ("wireloom",))])
    return _Reader(faults).graph(data, ())


class _Reader:
    def __init__(self, faults: list[Fault]) -> None:
        self.faults = faults

    def mapping(self, parent: Mapping[str, Any], key: str, path: KeyPath) -> dict[str, Any]:
        value = parent.get(key)
        if isinstance(value, dict):
            return value
        if value is not None:
            message = f"'{key}' takes a map of names to values, not {describe(value)}."
            self.faults.append(Fault(message, (*path, key)))
        return {}

    def graph(self, data: dict[str, Any], path: KeyPath) -> Graph:
        inputs, nodes, outputs, agents, layout = (
            self.mapping(data, key, path) for key in GRAPH_KEYS[3:]
        )
        inner = (*path, "agents")
        return Graph(
            name=str(data.get("name") or ""),
            help=str(data.get("help") or ""),
            inputs={
                name: {"type": spec} if isinstance(spec, str)
                else self.mapping(inputs, name, (*path, "inputs"))
                for name, spec in inputs.items()
            },
            nodes={name: self.node(node, (*path, "nodes", name)) for name, node in nodes.items()},
            outputs={
                name: None if source is None else self.source(source, (*path, "outputs", name))
                for name, source in outputs.items()
            },
            agents={
                name: self.graph(self.mapping(agents, name, inner), (*inner, name))
                for name in agents
            },
            layout={
                name: self.point(point, (*path, "layout", name)) for name, point in layout.items()
            },
            keys={key: value for key, value in data.items() if key not in GRAPH_KEYS},
        )  # fmt: skip

    def node(self, data: Any, path: KeyPath) -> Node:
        if not isinstance(data, dict):
            message = f"a node is a map such as {{type: llm}}, not {describe(data)}."
            self.faults.append(Fault(message, path))
            return Node(str(data))
        wires = {
            port: Ref.parse(source) if type(source) is str
            else self.source(source, (*path, "from", port))
            for port, source in self.mapping(data, "from", path).items()
        }  # fmt: skip
        keys = {key: value for key, value in data.items() if key not in _NODE_KEYS}
        return Node(str(data.get("type") or ""), self.mapping(data, "with", path), wires, keys)

    def source(self, data: Any, path: KeyPath) -> Source:
        if isinstance(data, str):
            return Ref.parse(data)
        if isinstance(data, list) and all(isinstance(ref, str) for ref in data):
            return [Ref.parse(ref) for ref in data]
        message = f"'{path[-1]}' takes a reference such as NODE.PORT, not {describe(data)}."
        self.faults.append(Fault(f"{message} Literal values go under a node's `with`.", path))
        return []

    def point(self, data: Any, path: KeyPath) -> Point:
        match unspell(data):
            case [int(x) | float(x), int(y) | float(y)] if abs(x) + abs(y) < 1e9:
                return (x, y)
        self.faults.append(Fault(f"the place of '{path[-1]}' must be [x, y].", path))
        return (0, 0)


def _source_data(source: Source | None) -> str | list[str] | None:
    if isinstance(source, list):
        return [str(ref) for ref in source]
    return None if source is None else str(source)


def _node_data(node: Node) -> dict[str, Any]:
    data: dict[str, Any] = {"type": node.type, **node.keys}
    if node.values:
        data["with"] = dict(node.values)
    if node.wires:
        data["from"] = {port: _source_data(source) for port, source in node.wires.items()}
    return data


def _graph_data(graph: Graph) -> dict[str, Any]:
    data = {
        "name": graph.name,
        "help": graph.help,
        "inputs": {name: dict(spec) for name, spec in graph.inputs.items()},
        "nodes": {name: _node_data(node) for name, node in graph.nodes.items()},
        "outputs": {name: _source_data(source) for name, source in graph.outputs.items()},
        "agents": {name: _graph_data(agent) for name, agent in graph.agents.items()},
    }
    layout = {"layout": {name: list(point) for name, point in graph.layout.items()}}
    present = {key: value for key, value in data.items() if value or key == "nodes"}
    return {**present, **graph.keys, **(layout if graph.layout else {})}


def to_data(graph: Graph) -> dict[str, Any]:
    return {"wireloom": FORMAT, **_graph_data(graph)}

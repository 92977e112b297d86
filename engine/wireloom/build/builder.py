"""A graph made one statement at a time. It is the same graph that a file would hold."""

import functools
import os
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from wireloom.api import Agent, Answerer, Events
from wireloom.build.function_source import source_of
from wireloom.catalog import AGENT_PREFIX, installed
from wireloom.errors import Fault, GraphError, suggest
from wireloom.export import export_to
from wireloom.graph import INPUTS, Graph, Node, Ref, Source, check_name
from wireloom.graph.edits import free_name
from wireloom.plan import Plan, plan_graph
from wireloom.runtime import Listener

_NO_DEFAULT: Any = object()
_TYPE_NAMES: dict[type, str] = {str: "text", dict: "json"}


@dataclass(frozen=True, slots=True)
class Wire:
    """A value that a run will have. `.name` and `[key]` go on into it."""

    _graph: "Builder"
    _ref: Ref

    def __getitem__(self, key: str | int) -> "Wire":
        return Wire(self._graph, self._ref._replace(path=(*self._ref.path, str(key))))

    def __getattr__(self, name: str) -> "Wire":
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def __repr__(self) -> str:
        return f"<Wire {self._ref}>"

    def _no_value_yet(self, *_: object) -> Any:
        raise TypeError(
            f"{self._ref} has no value until the graph runs. For text, write {{{{name}}}} and pass "
            "name=WIRE. For a condition, use .settings(when=WIRE). Put other logic in a proc."
        )

    # Each of these would otherwise quietly build another graph than was meant.
    __bool__ = __iter__ = __str__ = __format__ = _no_value_yet


class NodeHandle:
    """A node that was added. `.port` and `["port"]` give its outputs as wires."""

    def __init__(self, graph: "Builder", name: str) -> None:
        self._graph, self._name = graph, name

    def __getitem__(self, port: str) -> Wire:
        return Wire(self._graph, Ref(self._name, port))

    def __getattr__(self, port: str) -> Wire:
        if port.startswith("_"):
            raise AttributeError(port)
        return self[port]

    def settings(self, /, **keys: Any) -> Self:
        """The node's other keys, as in a file: `each`, `when`, `retry`, `help` and so on."""
        self._graph._set_keys(self._name, keys)
        return self

    def __repr__(self) -> str:
        return f"<NodeHandle {self._name}>"

    def __str__(self) -> str:
        raise TypeError(f"'{self._name}' is a node, not text. Wire one of its outputs.")


class Builder:
    """`graph.TYPE(name, port=value, …)` adds a node. A value is a literal, a wire or a list of
    wires.

    Paths start from `folder`, and that from the folder of the script. `keys` are any other keys
    of a graph file.
    """

    def __init__(
        self, name: str, /, *, help: str = "", folder: str | os.PathLike[str] = "", **keys: Any
    ) -> None:
        script = sys._getframe(1).f_globals.get("__file__", "")
        self.name, self.folder = name, (Path(script).parent / folder).resolve()
        self._header = Graph(name, help, keys=keys)
        self._inputs: dict[str, dict[str, Any]] = {}
        self._nodes: dict[str, Node] = {}
        self._outputs: dict[str, Source] = {}
        self._agents: dict[str, Builder] = {}

    def input(
        self,
        name: str,
        type: str | type = "text",
        *,
        default: Any = _NO_DEFAULT,
        help: str = "",
        choices: list[Any] | None = None,
    ) -> Wire:
        self._check_new(name, self._inputs, INPUTS)
        spelled = type if isinstance(type, str) else _TYPE_NAMES.get(type, type.__name__.lower())
        spec = {"type": spelled, "help": help, "choices": choices}
        self._inputs[name] = {key: value for key, value in spec.items() if value}
        if default is not _NO_DEFAULT:
            self._inputs[name]["default"] = self._literal(default, (INPUTS, name))
        return Wire(self, Ref(INPUTS, name))

    def node(self, name: str, type: "str | Builder", /, **ports: Any) -> NodeHandle:
        """`type` is as in a file (`llm`, `PACK.NODE`, `agents.NAME`, a path), or another graph."""
        self._check_new(name, self._nodes, "nodes")
        if isinstance(type, Builder):
            self._agents[name], type = type, AGENT_PREFIX
        values, wires, path = {}, {}, ("nodes", name)
        for port, value in ports.items():
            if source := self._source(value, path):
                wires[port] = source
            else:
                values[port] = self._literal(value, path)
        self._nodes[name] = Node(type, values, wires)
        return NodeHandle(self, name)

    def proc(self, name: str, function: Callable[..., Any] | str, /, **ports: Any) -> NodeHandle:
        """A function, which takes along what it uses of its module; or source code as text."""
        code = function if isinstance(function, str) else source_of(function)
        return self.node(name, "proc", **ports).settings(code=code)

    def __getattr__(self, type: str) -> Callable[..., NodeHandle]:
        if type.startswith("_") or type not in (types := installed().types):
            hint = "" if type.startswith("_") else suggest(type, types)
            raise AttributeError(f"There is no node type '{type}'.{hint}")
        return lambda name, /, **ports: self.node(name, type, **ports)

    def outputs(self, /, **wires: Wire | list[Wire]) -> None:
        for name, wire in wires.items():
            path = ("outputs", name)
            if (source := self._source(wire, path)) is None:
                raise self._fault(f"the output '{name}' takes a wire, such as node.text.", path)
            self._outputs[name] = source

    @property
    def graph(self) -> Graph:
        """All agents stand side by side at the top, so that each is there once."""
        names: dict[Builder, str] = {}
        left = list(self._agents.values())
        for agent in left:
            if agent not in names:
                names[agent] = free_name(re.sub(r"[^\w-]", "_", agent.name), names.values())
                left += agent._agents.values()
        agents = {name: agent._own_graph(names) for agent, name in names.items()}
        return replace(self._own_graph(names), agents=agents)

    def _own_graph(self, names: Mapping["Builder", str]) -> Graph:
        nodes = dict(self._nodes)
        for node, agent in self._agents.items():
            nodes[node] = nodes[node]._replace(type=AGENT_PREFIX + names[agent])
        inputs, outputs = dict(self._inputs), dict(self._outputs)
        return replace(self._header, inputs=inputs, nodes=nodes, outputs=outputs)

    def plan(self) -> Plan:
        """Raises GraphError with every fault."""
        return plan_graph(self.graph, self.folder).checked()

    def build(
        self,
        *,
        out: str | os.PathLike[str] = "outputs",
        on_event: Listener | None = None,
        on_ask: Answerer | None = None,
    ) -> Agent:
        """What `wireloom.load` gives for a file."""
        return Agent(self.plan(), Path(out), on_event, on_ask)

    def run(self, /, **inputs: Any) -> dict[str, Any]:
        return self.build().run(**inputs)

    async def arun(self, /, **inputs: Any) -> dict[str, Any]:
        return await self.build().arun(**inputs)

    def events(self, /, **inputs: Any) -> Events:
        return self.build().events(**inputs)

    def save(self, path: str | os.PathLike[str]) -> list[str]:
        """Export it as .yaml or .json, for the editor and the commands. Returns any notes."""
        return export_to(self.plan(), Path(path))

    def _fault(self, message: str, path: tuple[str, ...]) -> GraphError:
        return GraphError([Fault(message, path, self.name)])

    def _check_new(self, name: str, taken: Mapping[str, Any], section: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f"The first argument is a name, not {name!r}.")
        check_name(name)
        if name in taken:
            raise self._fault(f"the name '{name}' is taken. Choose another.", (section, name))

    def _ref(self, wire: Wire, path: tuple[str, ...]) -> Ref:
        if wire._graph is not self:
            message = f"{wire._ref} belongs to the graph '{wire._graph.name}'. Add an input for it."
            raise self._fault(message, path)
        return wire._ref

    def _source(self, value: Any, path: tuple[str, ...]) -> Source | None:
        if isinstance(value, Wire):
            return self._ref(value, path)
        if isinstance(value, list | tuple) and value and all(type(one) is Wire for one in value):
            return [self._ref(one, path) for one in value]
        return None

    def _literal(self, value: Any, path: tuple[str, ...], setting: bool = False) -> Any:
        """As a file would hold it. A `setting` may name wires and nodes."""
        plain = functools.partial(self._literal, path=path, setting=setting)
        match value:
            case None | bool() | int() | float() | str():
                return value
            case Wire() if setting:
                return str(self._ref(value, path))
            case NodeHandle() if setting:
                return value._name
            case Wire():
                reason = "a wire cannot stand among plain values. Write {{name}} in its place."
            case NodeHandle():
                reason = f"'{value._name}' is a node. Wire one of its outputs, or its .call."
            case list() | tuple():
                return [plain(item) for item in value]
            case dict():
                return {str(plain(key)): plain(item) for key, item in value.items()}
            case os.PathLike():
                return os.fspath(value)
            case _:
                reason = f"a graph cannot hold a {type(value).__name__}. Pass it as an input."
        raise self._fault(reason, path)

    def _set_keys(self, name: str, keys: dict[str, Any]) -> None:
        node, plain = self._nodes[name], self._literal(keys, ("nodes", name), setting=True)
        self._nodes[name] = node._replace(keys={**node.keys, **plain})

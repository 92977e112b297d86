"""Resolving a graph's types, agents included, into a plan."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wireloom.catalog import AGENT_PREFIX, library
from wireloom.errors import CodeError, Fault, GraphError, InputError, WireloomError, suggest
from wireloom.formats import SUFFIXES, GraphFile
from wireloom.graph import CALL_PORT, INPUTS, OUTPUTS, Graph, Node, check_name
from wireloom.graph.data import GRAPH_KEYS, KeyPath
from wireloom.pack import Code
from wireloom.plan import topology
from wireloom.plan.described import Described, describe_node, unknown_key
from wireloom.plan.sources import Sources
from wireloom.plan.wires import Wiring
from wireloom.signature import Port, Signature, input_port
from wireloom.values import ANY, from_literal

_OTHER_KEYS = ("notes", "groups", "tests", "written_by", "$schema")
_FAULTY_AGENT = " has faults of its own."
_INPUT_KEYS = ("type", "default", "help", "choices")


@dataclass(slots=True, eq=False)
class Planned:
    """A node, or the offer of one whose `call` is wired. `place` is as in `topology`."""

    name: str
    place: str
    described: Described
    parents: list[str]
    children: list["Planned"] = field(default_factory=list, repr=False)
    called: bool = False


@dataclass(eq=False)
class Plan:
    """It can run if it has no `faults`. `nodes` has parents first, and `places` has
    the offers among them too.

    `faults` and `warnings` cover its agents too; one in another file has that `file` set.
    `depth` counts the levels of agents below it.
    """

    graph: Graph
    scope: "Scope"
    signature: Signature
    places: dict[str, Planned]
    defaults: dict[str, Any]
    faults: list[Fault]
    warnings: list[Fault]
    depth: int
    from_file: bool = False

    @functools.cached_property
    def nodes(self) -> dict[str, Planned]:
        return {place: node for place, node in self.places.items() if place == node.name}

    @property
    def folder(self) -> Path:
        return self.scope.folder

    @property
    def name(self) -> str:
        return self.graph.name or (self.scope.file.stem if self.scope.file else "untitled")

    def checked(self) -> "Plan":
        if self.faults:
            raise GraphError(self.faults)
        return self

    def accept(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """A caller's inputs as their types. Paths start from the working folder."""
        ports, accepted = self.signature.inputs, {}
        problems = [
            f"'{self.name}' has no input '{name}'.{suggest(name, ports, 'It has')}"
            for name in given
            if name not in ports
        ]
        for name, port in ports.items():
            try:
                if name in given:
                    accepted[name] = from_literal(given[name], port.type, Path.cwd())
                    port.validate(accepted[name])
                elif port.required:
                    problems.append(f"'{self.name}' needs the input '{name}' ({port.type}).")
            except WireloomError as error:
                problems.append(f"input '{name}': {error}.")
        if problems:
            raise InputError("\n".join(problems))
        return accepted


class Scope:
    """Where a graph stands: its folder, and the agents that its nodes can name.

    An embedded agent sees its own agents, then those of the graphs around it, then the library.
    A scope remembers the agents that it has planned, so make a new one when they or files change.
    """

    def __init__(
        self,
        agents: Mapping[str, Graph],
        folder: Path,
        sources: Sources,
        file: Path | None = None,
        outer: "Scope | None" = None,
        prefix: KeyPath = (),
    ) -> None:
        self.agents, self.folder, self.sources, self.file = agents, folder, sources, file
        self._outer, self._prefix = outer if prefix else None, prefix
        self._plans: dict[object, Plan] = outer._plans if outer else {}
        self._open: dict[object, str] = outer._open if outer else {}
        if file and not outer:
            self._open[file.resolve()] = file.name

    def describe(self, node: Node) -> Described:
        """The node's ports and its own faults. The result holds while the node is unchanged."""
        kind, agent, signature = self.sources.catalog.types.get(node.type), None, None
        faults = []
        try:
            if kind is None:
                agent = self._agent(node.type)
                signature = agent.signature
                if agent.faults:
                    faults.append(Fault(node.type + _FAULTY_AGENT, ("type",)))
            elif kind.code:
                node = self._with_code(node, kind.code)
                signature = kind.code.ports(node)
            else:
                signature = kind.signature
        except CodeError as error:
            place = f"line {error.line} of {node.keys.get('file') or 'its code'}"
            key = "file" if node.keys.get("file") else "code"
            faults.append(Fault(f"{place}: {error}", (key,), code_line=error.line))
        except WireloomError as error:
            faults.append(Fault(str(error), ("file",) if kind else ("type",)))
        return describe_node(node, kind, agent, signature, self.folder, faults)

    def _with_code(self, node: Node, language: Code) -> Node:
        code, file = node.keys.get("code"), node.keys.get("file")
        if isinstance(code, str) and not file:
            return node
        if isinstance(file, str) and not code:
            text = self.sources.text(self.folder / Path(file).expanduser())
            return node._replace(keys={**node.keys, "code": text})
        raise WireloomError(
            f"it needs either `code` ({language.language} source) or `file` (a path), "
            "as a key of the node itself."
        )

    def _agent(self, spelling: str) -> Plan:
        if spelling.lower().endswith(SUFFIXES):
            return self._file_agent((self.folder / Path(spelling).expanduser()).resolve())
        name, scope = spelling.removeprefix(AGENT_PREFIX), self
        embedded: list[str] = []
        while True:
            if name != spelling and name in scope.agents:
                return scope.embedded(name)
            embedded += scope.agents
            if scope._outer is None:
                break
            scope = scope._outer
        if name != spelling and (path := self.sources.library_agent(name)):
            return self._file_agent(path)
        raise WireloomError(self._unknown_type(spelling, [*embedded, *library()]))

    def _unknown_type(self, spelling: str, agents: list[str]) -> str:
        catalog, (pack, dot, _) = self.sources.catalog, spelling.partition(".")
        if not spelling:
            return "it has no `type`. `wireloom nodes` lists the types."
        if pack in catalog.broken:
            return f"the pack '{pack}' could not be loaded: {catalog.broken[pack]}"
        hint = suggest(spelling, [*catalog.types, *(AGENT_PREFIX + name for name in agents)])
        if spelling.startswith(AGENT_PREFIX):
            hint = hint or " Put it in the library with `wireloom add FILE`."
        elif dot and pack and pack not in catalog.packs:
            hint += f" The pack '{pack}' is not installed."
        return f"there is no type '{spelling}'.{hint or ' `wireloom nodes` lists the types.'}"

    def embedded(self, name: str) -> Plan:
        graph, prefix = self.agents[name], (*self._prefix, "agents", name)
        key = (self.file, prefix)
        if key not in self._plans:
            self._enter(key, AGENT_PREFIX + name)
            try:
                scope = Scope(graph.agents, self.folder, self.sources, self.file, self, prefix)
                self._plans[key] = scope.plan(graph)
            finally:
                del self._open[key]
        return self._plans[key]

    def _file_agent(self, path: Path) -> Plan:
        if path not in self._plans:
            self._enter(path, path.name)
            try:
                file = self.sources.graph(path)
                self._plans[path] = _plan_located(file, self.sources, self)
            finally:
                del self._open[path]
        return self._plans[path]

    def _enter(self, key: object, label: str) -> None:
        if key in self._open:
            chain = list(self._open.values())[list(self._open).index(key) :]
            raise WireloomError(
                f"an agent cannot include itself: {' → '.join([*chain, label])}. "
                "To loop, set `repeat` on a node."
            )
        self.sources.limits.check("nesting", len(self._open), "agents are nested {} deep")
        self._open[key] = label

    def plan(self, graph: Graph) -> Plan:
        """Never raises for what is wrong with the graph: that goes into the plan's `faults`."""
        faults: list[Fault] = []
        warnings: list[Fault] = []
        limits = self.sources.limits
        if len(graph.nodes) > limits.graph_nodes:
            message = limits.exceeded("graph_nodes", f"it has {len(graph.nodes):,} nodes")
            fault = Fault(message, (*self._prefix, "nodes"))
            return Plan(graph, self, Signature({}, {}), {}, {}, [fault], [], 0)
        _check_names(graph, faults, warnings)
        inputs = _input_ports(graph, faults, warnings)
        defaults = self._defaults(inputs, faults)
        described = {name: self.describe(node) for name, node in graph.nodes.items()}
        wiring = Wiring(inputs, described)
        controls = {name: node.control for name, node in described.items()}
        parents = topology.parents_in(graph, controls, wiring.carries_call)
        for name, node in described.items():
            own = node.faults if topology.offer_of(name) in parents else node.faults_if_run()
            for fault in (*own, *wiring.faults_of(node)):
                faults.append(fault._replace(path=("nodes", name, *fault.path)))
            for fault in node.warnings:
                warnings.append(fault._replace(path=("nodes", name, *fault.path)))
            if node.control.repeat and node.control.repeat.max > limits.rounds:
                message = limits.exceeded("rounds", "'repeat' asks for too many rounds")
                faults.append(Fault(message, ("nodes", name, "repeat")))
        signature = Signature(inputs, _output_ports(graph, wiring, faults), graph.help)
        nodes = _in_order(described, parents, faults)
        agents = dict.fromkeys(node.agent for node in described.values() if node.agent)
        depth = max((agent.depth + 1 for agent in agents), default=0)
        if depth == limits.nesting + 1:
            faults.append(Fault(limits.exceeded("nesting", f"agents are nested {depth} deep")))
        faults, warnings = (
            [fault._replace(path=(*self._prefix, *fault.path)) for fault in some]
            for some in (faults, warnings)
        )
        # Of a chain of agents that leads to a fault, only the first link is worth a line.
        inner = [one for agent in agents for one in agent.faults]
        faults = _distinct(faults, [f for f in inner if not f.message.endswith(_FAULTY_AGENT)])
        warnings = _distinct(warnings, *(agent.warnings for agent in agents))
        return Plan(graph, self, signature, nodes, defaults, faults, warnings, depth)

    def _defaults(self, inputs: Mapping[str, Port], faults: list[Fault]) -> dict[str, Any]:
        defaults = {}
        for name, port in inputs.items():
            try:
                if not port.required:
                    defaults[name] = from_literal(port.default, port.type, self.folder)
                    port.validate(defaults[name])
            except WireloomError as error:
                faults.append(
                    Fault(f"the default of '{name}': {error}.", (INPUTS, name, "default"))
                )
        return defaults


def _distinct(*lists: list[Fault]) -> list[Fault]:
    return list({fault: None for some in lists for fault in some})


def _check_names(graph: Graph, faults: list[Fault], warnings: list[Fault]) -> None:
    for section in (INPUTS, "nodes", OUTPUTS, "agents"):
        for name in getattr(graph, section):
            try:
                check_name(name)
                if section == "nodes" and name in (INPUTS, OUTPUTS):
                    raise WireloomError(f"a node cannot be named '{name}'. Check the indent.")
                if section == OUTPUTS and name == CALL_PORT:
                    raise WireloomError(f"every node has an output '{name}' already. Rename this.")
            except WireloomError as error:
                faults.append(Fault(str(error), (section, name)))
    for key in graph.keys:
        if key not in _OTHER_KEYS:
            unknown_key(key, GRAPH_KEYS, (key,), faults, warnings)


def _input_ports(graph: Graph, faults: list[Fault], warnings: list[Fault]) -> dict[str, Port]:
    ports = {}
    for name, spec in graph.inputs.items():
        for key in spec:
            if key not in _INPUT_KEYS:
                unknown_key(key, _INPUT_KEYS, (INPUTS, name, key), faults, warnings)
        try:
            ports[name] = input_port(name, spec)
        except WireloomError as error:
            ports[name] = Port(name)
            faults.append(Fault(f"input '{name}': {error}", (INPUTS, name, "type")))
    return ports


def _output_ports(graph: Graph, wiring: Wiring, faults: list[Fault]) -> dict[str, Port]:
    ports = {}
    for name, source in graph.outputs.items():
        try:
            if source is None:
                raise WireloomError("nothing is wired to it. Wire it or remove it.")
            ports[name] = Port(name, wiring.type_of(source))
        except WireloomError as error:
            ports[name] = Port(name, ANY)
            faults.append(Fault(f"output '{name}': {error}", (OUTPUTS, name)))
    return ports


def _in_order(
    described: Mapping[str, Described], parents: Mapping[str, list[str]], faults: list[Fault]
) -> dict[str, Planned]:
    order, cycles = topology.order(parents)
    for cycle in cycles:
        path = " → ".join(cycle if len(cycle) <= 12 else [*cycle[:8], "…", *cycle[-3:]])
        remedy = "Remove one; to loop, set `repeat` on a node."
        if called := [name for name in cycle if topology.offer_of(name) in parents]:
            remedy = f"'{called[0]}' has outputs only once all that can call it are done."
        message = f"its wires form a cycle: {path}. {remedy}"
        faults.append(Fault(message, ("nodes", topology.node_of(cycle[0]), "from")))
    places = {}
    for place in order:
        name = place if place in described else topology.node_of(place)
        places[place] = Planned(name, place, described[name], parents[place])
    for node in places.values():
        if node.place != node.name:
            node.called = places[node.name].called = True
        for parent in node.parents:
            places[parent].children.append(node)
    return places


def _plan_located(file: GraphFile, sources: Sources, outer: Scope | None) -> Plan:
    plan = Scope(file.graph.agents, file.path.parent, sources, file.path, outer).plan(file.graph)

    def located(faults: list[Fault]) -> list[Fault]:
        own = file.locate(fault for fault in faults if not fault.file)
        return own + [fault for fault in faults if fault.file]

    plan.faults, plan.warnings = located([*file.faults, *plan.faults]), located(plan.warnings)
    plan.from_file = True
    return plan


def plan_file(path: Path, sources: Sources | None = None) -> Plan:
    """The plan of a file, whose faults have their lines. Raises if it holds no graph at all."""
    sources = sources or Sources()
    return _plan_located(sources.graph(path.absolute()), sources, None)


def plan_graph(
    graph: Graph, folder: Path, file: Path | None = None, sources: Sources | None = None
) -> Plan:
    """The plan of a graph in memory. `file` is where it is saved, if it is."""
    return Scope(graph.agents, folder, sources or Sources(), file).plan(graph)

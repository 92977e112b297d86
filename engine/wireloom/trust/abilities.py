"""A walk through a plan: what each node can do, and one hash of all that would run."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from wireloom.graph import INPUTS, Node, Ref
from wireloom.plan import Described, Plan
from wireloom.trust.neighbours import Neighbours
from wireloom.values import FILE, IMAGE, Type, unspell

_OPEN = Ref("", "")
_CONNECTION = "connection"


class Ability(NamedTuple):
    """`kind` is that of a `Need`, or `connection`. An empty `what` is decided while it runs.

    `at` is the node's path, or `inputs.NAME`. `holder` is what the outermost graph's own file
    says of it: that node, or the one that names the other file which it is in. `files` are the
    hashes of what lies outside that file. A `serious` one is asked about before a first run.
    """

    kind: str
    what: str
    code: str
    at: str
    serious: bool
    holder: Node
    files: tuple[str, ...] = ()

    @property
    def is_proc(self) -> bool:
        return self.kind == "code" and not self.what

    @property
    def is_module(self) -> bool:
        """Whether it is a file beside the graph that a proc imports."""
        return self.kind == "code" and bool(self.what)


def content_digest(content: Any) -> str:
    text = content if isinstance(content, str) else json.dumps(content, default=repr)
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def input_as_node(spec: Any) -> Node:
    """A graph's input in the shape of a holder."""
    return Node(INPUTS, {"default": spec.get("default")}, {}, {})


def _settled(described: Described, called: bool) -> Node:
    """The node with only the literals that hold in every call. All else counts as wired."""
    node, control = described.node, described.control
    free = [*control.expose, *control.carry, *control.spread, *(described.missing * called)]
    wires = {**dict.fromkeys(free, _OPEN), **node.wires}
    values = {port: unspell(value) for port, value in node.values.items() if port not in wires}
    return node._replace(values=values, wires=wires)


def _paths(value: Any, kind: Type) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _paths(item, kind)
    elif isinstance(value, str) and value:
        while kind.item:
            kind = kind.item
        if kind in (FILE, IMAGE):
            yield value


def _is_beside(path: str, folder: Path) -> bool:
    """Within the graph's folder and not hidden, as the keys in a home folder are."""
    try:
        inner = (folder / Path(path).expanduser()).resolve().relative_to(folder.resolve())
    except (ValueError, OSError, RuntimeError):
        return False
    return not any(part.startswith(".") for part in inner.parts)


def _is_among_outputs(path: str) -> bool:
    """A path that starts with a wired value is not: that value may be any file."""
    return bool(path) and not re.match(r"[/\\~]|\w:|\s*\{\{", path) and ".." not in path


class Survey:
    """An agent that several nodes use is listed once, at the first of them."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._neighbours: dict[Path, Neighbours] = {}
        self._digests: dict[Plan, str] = {}
        self._own: dict[Described, list[Ability]] = {}
        self._within: dict[Plan, list[Ability]] = {}
        self.abilities = self.abilities_of(plan)

    @property
    def digest(self) -> str:
        return self.digest_of(self.plan)

    @property
    def serious(self) -> bool:
        return any(ability.serious for ability in self.abilities)

    def digest_of(self, plan: Plan) -> str:
        """The same wherever its agents and code are kept, and whatever its layout and notes."""
        if plan not in self._digests:
            nodes = {}
            for name, planned in plan.nodes.items():
                described, node = planned.described, planned.described.node
                nodes[name] = [
                    self.digest_of(described.agent) if described.agent else node.type,
                    sorted(node.values.items()),
                    sorted(node.wires.items()),
                    sorted(item for item in node.keys.items() if item[0] != "file"),
                    [one.files for one in self._of_node(plan, name) if one.is_module],
                ]
            inputs = {name: sorted(spec.items()) for name, spec in plan.graph.inputs.items()}
            whole = [sorted(one.items()) for one in (inputs, nodes, plan.graph.outputs)]
            self._digests[plan] = content_digest(whole)
        return self._digests[plan]

    def abilities_of(self, plan: Plan) -> list[Ability]:
        if plan not in self._within:
            found: dict[object, Ability] = {}
            for name, spec in plan.graph.inputs.items():
                port, at = plan.signature.inputs.get(name), f"{INPUTS}.{name}"
                for path in _paths(port.default, port.type) if port else ():
                    serious = not _is_beside(path, plan.folder)
                    found[at, path] = Ability("read", path, "", at, serious, input_as_node(spec))
            for name in plan.nodes:
                found |= {(name, n): one for n, one in enumerate(self._of_node(plan, name))}
                for key, ability in self._of_agent(plan, name):
                    found.setdefault(key, ability)
            self._within[plan] = list(found.values())
        return self._within[plan]

    def _of_agent(self, plan: Plan, name: str) -> Iterator[tuple[object, Ability]]:
        agent = plan.nodes[name].described.agent
        if agent is None:
            return
        for inner in self.abilities_of(agent):
            outer = inner._replace(at=f"{name}/{inner.at}")
            if agent.scope.file != plan.scope.file:
                outer = outer._replace(
                    holder=plan.graph.nodes[name], files=(self.digest_of(agent),)
                )
            leaf = inner.at.rpartition("/")[2]
            yield (*inner[:3], leaf, id(outer.holder), outer.files), outer

    def _of_node(self, plan: Plan, name: str) -> list[Ability]:
        planned = plan.nodes[name]
        if planned.described not in self._own:
            holder = plan.graph.nodes[name]
            self._own[planned.described] = [
                Ability(kind, what, code, name, serious, holder, files)
                for kind, what, code, serious, files in self._needs(
                    planned.described, planned.called, plan.folder
                )
            ]
        return self._own[planned.described]

    def _needs(
        self, described: Described, called: bool, folder: Path
    ) -> Iterator[tuple[str, str, str, bool, tuple[str, ...]]]:
        kind, ports = described.type, described.ports.inputs
        if not described.known:
            return
        node = _settled(described, called)
        for port, value in described.node.values.items():
            if port in ports and port not in described.node.wires:
                for path in _paths(value, ports[port].type):
                    yield "read", path, "", not _is_beside(path, folder), ()
        if kind is None:
            return
        if _CONNECTION in kind.signature.inputs:
            name = str(node.values.get(_CONNECTION) or "")
            if name or _CONNECTION in node.wires:
                yield _CONNECTION, "" if "{{" in name else name, "", True, ()
        if kind.needs is None and kind.effect:
            yield "program", f"the node type {node.type}", "", True, ()
        files = (content_digest(node.keys["code"]),) if kind.code and node.keys.get("file") else ()
        for need in kind.needs(node) if kind.needs else ():
            harmless = need.kind == "sandbox" or (
                need.kind == "write" and _is_among_outputs(need.what)
            )
            # Only code with no name is a proc's, which the sandbox can hold.
            named_code = need.kind == "code" and need.what
            yield "program" if named_code else need.kind, *need[1:], not harmless, files
            if need.kind == "code" and not need.what:
                yield from self._modules(need.detail, folder)

    def _modules(
        self, code: str, folder: Path
    ) -> Iterator[tuple[str, str, str, bool, tuple[str, ...]]]:
        if folder not in self._neighbours:
            self._neighbours[folder] = Neighbours(folder)
        for path, data in self._neighbours[folder].used_by(code).items():
            digest = hashlib.sha256(data).hexdigest()
            text = data.decode(errors="replace") if path.suffix == ".py" else "# Compiled code."
            yield (
                "code",
                Path(os.path.relpath(path, folder)).as_posix(),
                text or "\n",
                True,
                (digest,),
            )

"""A graph as one file that needs no other graph or proc file, and holds no secret."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from wireloom.catalog import AGENT_PREFIX, library, library_folder
from wireloom.errors import WireloomError
from wireloom.files import write_atomic
from wireloom.formats import save_graph
from wireloom.graph import Graph, Node, check_name
from wireloom.graph.edits import free_name
from wireloom.plan import Described, Plan, plan_graph
from wireloom.settings import load_settings, make_home, mask, remember_keys
from wireloom.values import FILE, IMAGE, TEXT, Spelled, Type

_PASSWORD_IN_URL = re.compile(r"(\b[a-z][a-z0-9+.-]{0,30}://[^\s/:@]*):(?!\{\{)[^\s/]+@", re.I)
_SECRET_WORD = r"(x-)?(api[-_]?key|(access[-_]|auth[-_])?token|(client[-_])?secret|password)"
_SECRET_IN_QUERY = re.compile(rf"([?&]{_SECRET_WORD}=)(?!\{{\{{)[^\s&#\"']+", re.I)
_SECRET_FIELD = re.compile(rf"{_SECRET_WORD}|(proxy-)?authorization|cookie", re.I)
_KEEP_BESIDE = "Keep it beside the export."


class Export(NamedTuple):
    """`notes` tell the user what was left out."""

    graph: Graph
    notes: list[str]


def _map_typed(value: Any, kind: Type, change: Callable[[str, Type], str]) -> Any:
    if kind.item and isinstance(value, list):
        return [_map_typed(item, kind.item, change) for item in value]
    return change(value, kind.item or kind) if isinstance(value, str) else value


def settle(node: Described) -> Node:
    """The node with `1.10` and the like made plain text where its port is text, as JSON needs."""
    ports = node.signature.inputs
    values = {
        name: _map_typed(value, ports[name].type, _as_text) if name in ports else value
        for name, value in node.node.values.items()
    }
    return node.node._replace(values=values)


def _as_text(value: str, kind: Type) -> str:
    return str(value) if kind in (TEXT, FILE, IMAGE) and isinstance(value, Spelled) else value


class _Exporter:
    """All agents end up side by side at the top, so that one used in many places is there once."""

    def __init__(self, root: Plan, home_of_paths: Path | None) -> None:
        self._base, self._names = home_of_paths, dict[Plan, str]()
        self.agents: dict[str, Graph] = {}
        self.notes: list[str] = []
        self.graph = replace(self._flatten(root), agents=self.agents)

    def _flatten(self, plan: Plan) -> Graph:
        inputs = {name: dict(spec) for name, spec in plan.graph.inputs.items()}
        for name, spec in inputs.items():
            kind = plan.signature.inputs[name].type
            if "default" in spec:
                spec["default"] = self._literal(spec["default"], kind, plan, f"input '{name}'")
            if "choices" in spec:
                spec["choices"] = list(plan.signature.inputs[name].choices)
        nodes = {name: self._node(name, plan) for name in plan.graph.nodes}
        keys = self._scrub(dict(plan.graph.keys), "a test or note")
        return replace(plan.graph, name=plan.name, inputs=inputs, nodes=nodes, agents={}, keys=keys)

    def _node(self, name: str, plan: Plan) -> Node:
        described = plan.nodes[name].described
        node, ports, where = described.node, described.signature.inputs, f"node '{name}'"
        values = {
            port: self._literal(value, ports[port].type if port in ports else TEXT, plan, where)
            for port, value in node.values.items()
        }
        keys = dict(node.keys)
        if described.type and described.type.code:
            keys.pop("file", None)
            keys["code"] = self._scrub(keys["code"], where)
        kind = (
            AGENT_PREFIX + self._embed(described.agent, node.type) if described.agent else node.type
        )
        return Node(kind, values, node.wires, keys)

    def _embed(self, agent: Plan, spelling: str) -> str:
        if agent not in self._names:
            wanted = (
                spelling.removeprefix(AGENT_PREFIX)
                if spelling.startswith(AGENT_PREFIX)
                else Path(spelling).stem
            )
            name = free_name(re.sub(r"[\s./\\\[\]{}=]", "_", wanted), self._names.values())
            self._names[agent] = name
            self.agents[name] = replace(self._flatten(agent), name=agent.graph.name or name)
        return self._names[agent]

    def _literal(self, value: Any, kind: Type, plan: Plan, where: str) -> Any:
        def rebase(text: str, kind: Type) -> str:
            text = _as_text(text, kind)
            if (
                kind not in (FILE, IMAGE)
                or text.startswith(("~", "{{"))
                or Path(text).is_absolute()
            ):
                return text
            if self._base is None:
                return str(plan.folder / text)
            path = Path(os.path.relpath(plan.folder, self._base), text).as_posix()
            self.notes.append(f"{where} reads {path}, which is not embedded. {_KEEP_BESIDE}")
            return path

        return self._scrub(_map_typed(value, kind, rebase), where)

    def _scrub(self, value: Any, where: str, field: str = "") -> Any:
        if isinstance(value, list):
            return [self._scrub(item, where) for item in value]
        if isinstance(value, dict):
            return {key: self._scrub(item, where, key) for key, item in value.items()}
        if type(value) is not str:
            return value
        clean = _SECRET_IN_QUERY.sub(r"\1", _PASSWORD_IN_URL.sub(r"\1@", mask(value)))
        if _SECRET_FIELD.fullmatch(field) and "{{" not in value:
            clean = ""
        if clean != value:
            self.notes.append(
                f"A key or password in {where} was left out. Keep it in a connection."
            )
        return clean


def export(plan: Plan, folder: Path | None = None) -> Export:
    """Raises GraphError if the plan has faults. Its paths start from `folder`, else its own."""
    return _export(plan, folder or plan.folder)


def export_in_place(plan: Plan) -> Export:
    """An export whose paths are absolute, so that it can be kept anywhere."""
    return _export(plan, None)


def _export(plan: Plan, home_of_paths: Path | None) -> Export:
    remember_keys(load_settings())
    exporter = _Exporter(plan.checked(), home_of_paths)
    return Export(exporter.graph, list(dict.fromkeys(exporter.notes)))


def export_to(plan: Plan, path: Path) -> list[str]:
    """Write the export as .json, .yaml or .py. Returns its notes."""
    if plan.scope.sources.includes(path):
        raise WireloomError(f"{path} is part of what is being exported. Choose another name.")
    graph, notes = export(plan)
    if path.suffix.lower() != ".py":
        save_graph(graph, path, plan.scope.sources.limits)
        return notes
    from wireloom.export_python import python_script

    others, folder = [note for note in notes if not note.endswith(_KEEP_BESIDE)], ""
    uses_folder, notes = others != notes or _uses_folder(plan, graph), others
    if uses_folder and plan.folder.resolve() != path.resolve().parent:
        folder = _path_from(path.resolve().parent, plan.folder.resolve())
        notes.append(f"It uses files in {plan.folder}. If you move them, change `folder` in it.")
    flat = plan_graph(graph, plan.folder, sources=plan.scope.sources).checked()
    try:
        write_atomic(path, python_script(flat, path.name, folder).encode())
    except OSError as error:
        raise WireloomError(f"{path} could not be saved: {error.strerror}.") from None
    return notes


def _uses_folder(plan: Plan, graph: Graph) -> bool:
    """Whether a value or some code in it names a file, folder or module that is beside it."""
    beside = {
        one.stem if one.suffix == ".py" else one.name
        for one in plan.folder.iterdir()
        if one != plan.scope.file
    }
    parts = [
        [one.inputs, [[node.values, node.keys] for node in one.nodes.values()]]
        for one in (graph, *graph.agents.values())
    ]
    named = re.findall(
        r"""(?:['"/]|import |from )([^'"/\\]+?)(?=['"/\\]| import| as )""", repr(parts)
    )
    return not {*beside, ".", ".."}.isdisjoint(named) or "glob(" in repr(parts)


def _path_from(start: Path, target: Path) -> str:
    """Relative if the two have more in common than the root, and so may be moved together."""
    together = start.parts[:2] == target.parts[:2]
    return Path(os.path.relpath(target, start) if together else target).as_posix()


def add_to_library(plan: Plan, name: str = "") -> tuple[str, list[str]]:
    """Save an export as an agent, replacing one of that name. Returns its type and the notes."""
    name = name or re.sub(r"[\s./\\\[\]{}=]+", "_", plan.name.strip())
    check_name(name)
    graph, notes = export_in_place(plan)
    make_home()
    path = library().get(name, library_folder() / f"{name}.json")
    if path.exists():
        previous = path.with_name(f".{path.stem}.previous{path.suffix}")
        previous.write_bytes(path.read_bytes())
        notes.append(f"It replaces the agent of that name, which is kept as {previous}.")
    save_graph(replace(graph, name=name), path, plan.scope.sources.limits)
    return AGENT_PREFIX + name, notes

"""Making a graph fit the place and the format in which it is saved."""

import contextlib
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from wireloom.export import settle
from wireloom.files import bundled
from wireloom.formats import SUFFIXES
from wireloom.graph import Graph, Node
from wireloom.plan import Described, Scope
from wireloom.values import FILE, IMAGE, TEXT, Spelled, Type
from wireloom_editor.document import port_of_input

DataPath = tuple[str | int, ...]


def is_shipped(path: Path) -> bool:
    """Whether it is among the examples, which belong to the install."""
    return path.resolve().is_relative_to(bundled("graphs").resolve())


def spelled_in(data: Any, path: DataPath = ()) -> Iterator[tuple[DataPath, Spelled]]:
    if isinstance(data, Spelled):
        yield path, data
    elif isinstance(data, dict | list):
        for key, item in data.items() if isinstance(data, dict) else enumerate(data):
            yield from spelled_in(item, (*path, key))


def _map_texts(value: Any, kind: Type, change: Callable[[str, Type], str]) -> Any:
    if isinstance(value, list):
        return [_map_texts(item, kind.item, change) for item in value] if kind.item else value
    return change(value, kind.item or kind) if isinstance(value, str) else value


def _map_graph(
    graph: Graph,
    scope: Scope,
    node: Callable[[Node, Described], Node],
    text: Callable[[str, Type], str],
) -> Graph:
    def spec(name: str) -> dict[str, Any]:
        kind = port_of_input(graph, name).type
        kinds = {"default": kind, "choices": Type("list", kind)}
        entries = graph.inputs[name].items()
        return {key: _map_texts(one, kinds.get(key, TEXT), text) for key, one in entries}

    return replace(
        graph,
        inputs={name: spec(name) for name in graph.inputs},
        nodes={name: node(one, scope.describe(one)) for name, one in graph.nodes.items()},
        agents={
            name: _map_graph(agent, scope.embedded(name).scope, node, text)
            for name, agent in graph.agents.items()
        },
    )


def for_json(graph: Graph, scope: Scope) -> Graph:
    """JSON cannot spell a number as `1.10`, so where a port takes text, that becomes text."""
    return _map_graph(
        graph,
        scope,
        lambda node, described: node._replace(values=settle(described).values),
        lambda text, kind: str(text) if kind in (TEXT, FILE, IMAGE) else text,
    )


def moved(graph: Graph, scope: Scope, folder: Path) -> Graph:
    """The graph with its relative paths leading from `folder` to the same files as before."""

    def rebased(text: str) -> str:
        if text.startswith(("~", "{{")) or Path(text).is_absolute():
            return text
        target = Path(os.path.normpath(scope.folder / text))
        if not is_shipped(target):
            # There is no relative path to another drive.
            with contextlib.suppress(ValueError):
                target = Path(os.path.relpath(target, folder.resolve()))
        return target.as_posix()

    def literal(text: str, kind: Type) -> str:
        return rebased(text) if kind in (FILE, IMAGE) else text

    def node(node: Node, described: Described) -> Node:
        ports = described.signature.inputs
        values = {
            name: _map_texts(value, ports[name].type, literal) if name in ports else value
            for name, value in node.values.items()
        }
        if node.type.lower().endswith(SUFFIXES):
            path = rebased(node.type)
            plain = path != node.type and not path.startswith("../") and not Path(path).anchor
            node = node._replace(type=f"./{path}" if plain else path)
        if described.type and described.type.code and isinstance(node.keys.get("file"), str):
            node = node._replace(keys={**node.keys, "file": rebased(node.keys["file"])})
        return node._replace(values=values)

    return _map_graph(graph, scope, node, literal)

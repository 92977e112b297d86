"""Notes and groups. The graph keeps them under `notes` and `groups`, and `layout` places them."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from wireloom.graph import Graph, Point, edits
from wireloom.values import unspell

NOTES, GROUPS = "notes", "groups"
TEXT_KEYS = {NOTES: "text", GROUPS: "title"}
SMALLEST, USUAL_SIZE = (120, 60), (220, 110)


class Decor(NamedTuple):
    section: str
    text: str
    size: Point
    colour: str


def specs(graph: Graph, section: str) -> Mapping[str, Any]:
    found = graph.keys.get(section)
    return found if isinstance(found, dict) else {}


def _spec(section: str, typed: Any) -> dict[str, Any]:
    return typed if isinstance(typed, dict) else {TEXT_KEYS[section]: typed}


def _read(section: str, spec: Mapping[str, Any]) -> Decor:
    size: Point = USUAL_SIZE
    match unspell(spec.get("size")):
        case [int(width) | float(width), int(height) | float(height)] if abs(width + height) < 1e7:
            size = (max(width, SMALLEST[0]), max(height, SMALLEST[1]))
    return Decor(section, str(spec.get(TEXT_KEYS[section]) or ""), size, str(spec.get("colour")))


def decor_of(graph: Graph) -> dict[str, Decor]:
    return {
        f"{section}.{name}": _read(section, _spec(section, typed))
        for section in TEXT_KEYS
        for name, typed in specs(graph, section).items()
    }


def with_specs(graph: Graph, section: str, entries: Mapping[str, Any]) -> Graph:
    if entries == specs(graph, section):
        return graph
    keys = {**graph.keys, section: entries}
    return replace(graph, keys={key: one for key, one in keys.items() if key != section or entries})


def free_item(graph: Graph, section: str) -> str:
    return f"{section}.{edits.free_name(section.removesuffix('s'), specs(graph, section))}"


def put(graph: Graph, item: str, **changes: Any) -> Graph:
    section, _, name = item.partition(".")
    entries = specs(graph, section)
    spec = {**_spec(section, entries.get(name, {})), **changes}
    return with_specs(graph, section, {**entries, name: spec})


def remove(graph: Graph, items: Collection[str], users: Collection[str]) -> Graph:
    """Remove items of any kind, and the references to them that `users` hold."""
    for section in TEXT_KEYS:
        entries = specs(graph, section).items()
        kept = {name: spec for name, spec in entries if f"{section}.{name}" not in items}
        graph = with_specs(graph, section, kept)
    return edits.remove(graph, items, users)

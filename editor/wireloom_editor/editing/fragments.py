"""Part of a graph as a graph of its own: what is copied, pasted and duplicated."""

import re
import textwrap
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from wireloom.errors import GraphError, WireloomError
from wireloom.formats import dump_graph, parse_graph
from wireloom.graph import INPUTS, OUTPUTS, Graph, Point, Ref, edits
from wireloom.settings import Limits
from wireloom_editor.editing import decor

T = TypeVar("T")
_FENCED = re.compile(r"^( *)(`{3,})\w*\n(.*?\n)\1\2 *$", re.M | re.S)


class Merged(NamedTuple):
    """`items` maps each of the fragment's items to what it is now called."""

    graph: Graph
    items: dict[str, str]


def _sections(graph: Graph) -> dict[str, Mapping[str, object]]:
    own = {"": graph.nodes, f"{INPUTS}.": graph.inputs, f"{OUTPUTS}.": graph.outputs}
    return {**own, **{f"{section}.": decor.specs(graph, section) for section in decor.TEXT_KEYS}}


def items_of(graph: Graph) -> list[str]:
    return [prefix + name for prefix, names in _sections(graph).items() for name in names]


def extract(graph: Graph, places: Mapping[str, Point]) -> Graph:
    """The items that have `places`. Their references to the rest of the graph stay."""

    def chosen(entries: Mapping[str, T], prefix: str = "") -> dict[str, T]:
        return {name: one for name, one in entries.items() if prefix + name in places}

    fragment = Graph(
        inputs=chosen(graph.inputs, f"{INPUTS}."),
        nodes=chosen(graph.nodes),
        outputs=chosen(graph.outputs, f"{OUTPUTS}."),
    )
    for section in decor.TEXT_KEYS:
        entries = chosen(decor.specs(graph, section), f"{section}.")
        fragment = decor.with_specs(fragment, section, entries)
    return edits.move(fragment, places)


def closed(fragment: Graph) -> Graph:
    """Without the wires that come from outside it."""
    items = set(items_of(fragment))
    return edits.map_refs(fragment, lambda ref: ref if edits.item_of(ref) in items else None)


def shifted(fragment: Graph, corner: Point) -> Graph:
    """With its top left at `corner`."""
    places = fragment.layout
    left, top = (min((place[axis] for place in places.values()), default=0) for axis in (0, 1))
    dx, dy = corner[0] - left, corner[1] - top
    return edits.move(fragment, {item: (x + dx, y + dy) for item, (x, y) in places.items()})


def free_names(wanted: Collection[str], taken: Collection[str]) -> dict[str, str]:
    used, names = {*taken, *wanted}, {}
    last: dict[str, str] = {}
    for name in wanted:
        names[name] = name
        if name in taken:
            # Counting on from the last keeps a paste of thousands of `step_N` linear.
            stem = re.sub(r"(?<=.)_\d+$", "", name)
            number = int(last.get(stem, "1")) + 1
            while f"{stem}_{number}" in used:
                number += 1
            names[name], last[stem] = f"{stem}_{number}", str(number)
    return names


def renamed_ref(ref: Ref, items: Mapping[str, str]) -> Ref:
    new = items.get(edits.item_of(ref))
    if new is None:
        return ref
    return (
        ref._replace(port=new.partition(".")[2]) if ref.node == INPUTS else ref._replace(node=new)
    )


def free_items(graph: Graph, fragment: Graph) -> dict[str, str]:
    """For each of the fragment's items, a name that the graph does not have."""
    taken = _sections(graph)
    return {
        prefix + old: prefix + new
        for prefix, names in _sections(fragment).items()
        for old, new in free_names(names.keys(), taken[prefix].keys()).items()
    }


def join(graph: Graph, fragment: Graph, items: Mapping[str, str]) -> Graph:
    """Add the fragment's items under their new names, leaving references as they are."""

    def both(own: Mapping[str, T], added: Mapping[str, T], prefix: str = "") -> dict[str, T]:
        return {**own, **{items[prefix + name][len(prefix) :]: one for name, one in added.items()}}

    for section in decor.TEXT_KEYS:
        entries = both(decor.specs(graph, section), decor.specs(fragment, section), f"{section}.")
        graph = decor.with_specs(graph, section, entries)
    places = {items[item]: place for item, place in fragment.layout.items() if item in items}
    return replace(
        graph,
        inputs=both(graph.inputs, fragment.inputs, f"{INPUTS}."),
        nodes=both(graph.nodes, fragment.nodes),
        outputs=both(graph.outputs, fragment.outputs, f"{OUTPUTS}."),
        agents={**graph.agents, **fragment.agents} if fragment.agents else graph.agents,
        layout={**graph.layout, **places},
    )


def merge(graph: Graph, fragment: Graph) -> Merged:
    items = free_items(graph, fragment)
    fragment = edits.map_refs(fragment, lambda ref: renamed_ref(ref, items))
    return Merged(join(graph, fragment, items), items)


def to_text(fragment: Graph) -> str:
    return dump_graph(fragment, Path("clipboard.yaml"))


def from_text(text: str, limits: Limits) -> Graph:
    """A graph in YAML or JSON, also where a chat has fenced it and put words around it."""
    text = text.replace("\r\n", "\n")
    limits.check("graph_bytes", len(text), "the clipboard has {} bytes")
    fenced = [match[3] for match in _FENCED.finditer(text) if "wireloom" in match[3]]
    reason = ""
    for candidate in map(textwrap.dedent, [text, *fenced[:1]]):
        name = "clipboard.json" if candidate.lstrip().startswith('{"') else "clipboard.yaml"
        try:
            file = parse_graph(candidate, Path(name), limits)
            if file.faults:
                raise GraphError(file.faults)
        except GraphError as error:
            reason = error.faults[0].message
        else:
            limits.check("graph_nodes", len(file.graph.nodes), "the clipboard has {} nodes")
            return file.graph
    if "wireloom" not in text:
        raise WireloomError("The clipboard holds no nodes. Copy some, or the text of a graph.")
    raise WireloomError(f"The clipboard cannot be pasted: {reason}")

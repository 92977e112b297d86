"""What can be added to a graph, and finding it by a few letters."""

from collections.abc import Iterable
from typing import NamedTuple

from wireloom.catalog import AGENT_PREFIX, library
from wireloom.graph import INPUTS, OUTPUTS, Node
from wireloom.plan import Described
from wireloom_editor import theme
from wireloom_editor.document import Document
from wireloom_editor.listing import Row

NODE_MIME = "application/x-wireloom-node"
"""A drag of an entry's `type`, in UTF-8."""
REF_MIME = "application/x-wireloom-ref"
"""A drag of a reference such as `extract.data.city`, in UTF-8."""

ESSENTIALS = ("llm", "proc", "image", "template", INPUTS, OUTPUTS)
_FIRST = ("Models", "Code", "Images", "Graph", "Agents")


class Entry(NamedTuple):
    """`type` is a node's type, or `inputs` or `outputs` for one of the graph's own ports."""

    type: str
    title: str
    category: str
    help: str


def category_of(node: Described) -> str:
    if node.type:
        return node.type.category or node.node.type.partition(".")[0]
    return "Agents" if node.agent else "Unknown"


def new_node(document: Document, kind: str) -> Node:
    known = document.sources.catalog.types.get(kind)
    return Node(kind, keys={"code": known.code.starter} if known and known.code else {})


def entries(document: Document) -> list[Entry]:
    """Node types, the graph's own ports, then embedded and library agents, by category."""
    found = [
        Entry(name, name, kind.category or name.partition(".")[0], kind.signature.help)
        for name, kind in document.sources.catalog.types.items()
    ]
    found += [
        Entry(INPUTS, "input", "Graph", "A value that the graph is given when it runs."),
        Entry(OUTPUTS, "output", "Graph", "A result that the graph gives back."),
    ]
    agents = dict.fromkeys(library(), "An agent from your library.")
    for level in document.levels:
        for name, agent in level.graph.agents.items():
            agents[name] = agent.help or "An agent in this file."
    inside = {level.home[-1] for level in document.levels if level.home}
    found += [
        Entry(AGENT_PREFIX + name, name, "Agents", text)
        for name, text in agents.items()
        if name not in inside
    ]
    order = list(dict.fromkeys([*_FIRST, *(entry.category for entry in found)]))
    return sorted(found, key=lambda entry: order.index(entry.category))


def row_of(entry: Entry) -> Row:
    summary = " ".join(entry.help.partition("\n\n")[0].split())
    category = entry.category if entry.category != "Graph" else entry.title.title()
    icon, hue = theme.category_icon(category), theme.category_hue(category)
    return Row(entry.title, entry.type, summary, icon, hue)


def score(query: str, title: str, details: str = "") -> float:
    """More is better. 0 unless each word is in `details`, or its letters in order in `title`."""
    title, details, total = title.casefold(), f" {details.casefold()}", 1.0
    for word in query.casefold().split():
        letters = iter(title)
        if word in title:
            total += 4 + 2 * title.startswith(word) + 2 * len(word) / len(title)
        elif all(letter in letters for letter in word):
            total += 1 + 2 * (title[0] == word[0]) + len(word) / len(title)
        elif (word if len(word) > 2 or not word.isascii() else f" {word}") in details:
            total += 2
        else:
            return 0
    return total


def search(query: str, among: Iterable[Entry]) -> list[Entry]:
    scored = [(score(query, one.title, f"{one.category} {one.help}"), one) for one in among]
    return [entry for points, entry in sorted(scored, key=lambda pair: -pair[0]) if points]

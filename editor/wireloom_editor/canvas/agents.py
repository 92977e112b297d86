"""Agents on the canvas: collapsing, expanding, entering, and parting one from its sharers."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from wireloom.catalog import AGENT_PREFIX, library
from wireloom.errors import WireloomError, counted
from wireloom.export import export
from wireloom.graph import CALL_PORT, Graph, Ref, edits
from wireloom.plan import Plan
from wireloom_editor.canvas.adding import name_from
from wireloom_editor.canvas.clipboard import as_guest, visible_agents
from wireloom_editor.canvas.faces import WIDTH
from wireloom_editor.document import Document, Level
from wireloom_editor.editing import agents, fragments, nesting
from wireloom_editor.listing import Row

if TYPE_CHECKING:
    from wireloom_editor.canvas.widget import Canvas


def selected_agent(document: Document) -> Plan | None:
    names = document.selected_nodes if len(document.selection) == 1 else []
    return document.describe(names[0]).agent if names else None


def _taken(document: Document) -> set[str]:
    return {*visible_agents(document), *library(), *nesting.named_agents(document.root)}


def collapse(canvas: "Canvas") -> None:
    document, board = canvas.document, canvas.board
    names = [
        item for item in board.with_members(document.selection) if item in document.graph.nodes
    ]
    if not names:
        raise WireloomError("Select the nodes to collapse.")
    agents.check_closed(document.graph, names)
    taken = {*_taken(document), *(document.graph.nodes.keys() - names)}
    last = [name for name in names if not board.links_out.get(name)]
    first_outputs = [(name, next(iter(board.cards[name].face.outputs))) for name in last]
    results = [Ref(name, port) for name, port in first_outputs if port != CALL_PORT]

    def rows(typed: str) -> list[Row]:
        name = edits.free_name(name_from(typed, "agent"), taken)

        def change(graph: Graph) -> Graph:
            return agents.collapse(graph, names, name, document.type_of, results)

        label, detail = f"Collapse into {name}", f"{counted(len(names), 'node')} will be inside it."
        return [Row(label, lambda: canvas.edit(label, change, [name]), detail, "boxes", "orange")]

    canvas.picker.offer("Name of the agent", rows, canvas.point_of(names[0]), "Type a name")


def _portable(document: Document, agent: Plan, folder: Path) -> Graph:
    """One from another file has its paths start from `folder`, and holds all that it uses."""
    if not agent.from_file:
        return agent.graph
    graph, notes = export(agent, folder)
    if notes:
        document.notice.emit(" ".join(notes[:3]))
    return graph


def _without_unused(root: Graph, home: nesting.Home | None) -> Graph:
    if home is None or home in nesting.uses(root):
        return root
    owner = nesting.graph_at(root, home[:-1])
    kept = {name: agent for name, agent in owner.agents.items() if name != home[-1]}
    return nesting.put_at(root, home[:-1], replace(owner, agents=kept))


def expand(canvas: "Canvas") -> None:
    document, board = canvas.document, canvas.board
    agent, name, here = selected_agent(document), document.selection[0], document.levels[-1].home
    assert agent is not None and here is not None
    body = _portable(document, agent, document.folder)
    guest, _ = as_guest(document, nesting.with_agents(body, _agents_around(document, name)))
    guest = replace(guest, layout={k: at for k, at in guest.layout.items() if k in _inner(guest)})
    at = board.box(name)
    guest = fragments.shifted(guest, (at.x, at.y))
    shift = max((x for x, _ in guest.layout.values()), default=at.x) - at.x
    later = [item for item, card in board.cards.items() if card.x >= at.x + WIDTH]
    spread = {item: (x + shift, y) for item, (x, y) in board.places(later).items()}
    graph, items = agents.expand(edits.move(canvas.graph, spread), name, guest)
    home = nesting.home_of(document.root, here, document.graph.nodes[name].type)
    root = _without_unused(nesting.put_at(document.root, here, graph), home)
    document.edit_root(f"Expand {name}", root, select=items.values())


def _inner(agent: Graph) -> set[str]:
    return set(fragments.items_of(replace(agent, inputs={}, outputs={})))


def _agents_around(document: Document, name: str) -> dict[str, Graph]:
    """Those that the agent's own nodes mean, which nearer ones of the same name may hide here."""
    here = document.levels[-1].home or ()
    home = nesting.home_of(document.root, here, document.graph.nodes[name].type)
    return nesting.visible_agents(document.root, home[:-1]) if home else {}


def subject(document: Document) -> tuple[Level, str] | None:
    """The selected agent node, else the entered one, with the level that holds it."""
    if selected_agent(document) and not document.read_only:
        return document.levels[-1], document.selection[0]
    editable = [level for level in document.levels[:-1] if level.home is not None]
    return (editable[-1], document.levels[len(editable)].node) if editable else None


def sharers(document: Document, level: Level, name: str) -> int:
    """How many nodes are this embedded agent; 0 if it is kept in another file."""
    home = nesting.home_of(document.root, level.home or (), level.graph.nodes[name].type)
    return list(nesting.uses(document.root)).count(home) if home else 0


def can_separate(document: Document) -> bool:
    found = subject(document)
    return found is not None and sharers(document, *found) != 1


def separate(canvas: "Canvas") -> None:
    """Give the node an embedded agent of its own, beside the one that it had."""
    document = canvas.document
    if (found := subject(document)) is None:
        return
    (level, name), root = found, document.root
    node, here = level.graph.nodes[name], level.home or ()
    agent, home = level.scope.describe(node).agent, nesting.home_of(root, here, node.type)
    assert agent is not None
    wanted = home[-1] if home else name_from(agent.name, "agent")
    owner = home[:-1] if home else here
    copy = _portable(document, agent, document.folder)
    new = edits.free_name(wanted, {*_taken(document), *copy.agents})
    graph = edits.put_node(level.graph, name, node._replace(type=AGENT_PREFIX + new))
    root = nesting.put_at(root, here, graph)
    holder = nesting.graph_at(root, owner)
    root = nesting.put_at(root, owner, replace(holder, agents={**holder.agents, new: copy}))
    document.edit_root(f"Make a separate copy for {name}", root)
    document.notice.emit(f"{name} now has its own copy, {AGENT_PREFIX}{new}.")


def file_of(document: Document) -> Path | None:
    """Of the selected agent, else of the entered one, if that is another file."""
    agent = selected_agent(document)
    file = (agent.scope if agent else document.scope).file
    return None if file == document.path else file


def enter(canvas: "Canvas") -> None:
    document = canvas.document
    document.enter((*document.entered, document.selection[0]))


def leave(canvas: "Canvas", depth: int | None = None) -> None:
    """Go back up to `depth`, by default by one."""
    entered = canvas.document.entered
    depth = len(entered) - 1 if depth is None else depth
    canvas.document.enter(entered[:depth], entered[depth : depth + 1])

"""New cards: from the search, at the end of a wire, or in the middle of one."""

import functools
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF

from wireloom.graph import INPUTS, OUTPUTS, Graph, Node, Point, edits
from wireloom.layout import GAP_X, on_grid
from wireloom.values import ANY
from wireloom_editor.canvas.board import Link
from wireloom_editor.canvas.faces import HEADER, NARROW, WIDTH
from wireloom_editor.canvas.loose import End, Loose, name_for
from wireloom_editor.document import Document
from wireloom_editor.editing import wires
from wireloom_editor.editing.arrange import Box
from wireloom_editor.listing import Row
from wireloom_editor.node_search import ESSENTIALS, Entry, entries, new_node, row_of, search

if TYPE_CHECKING:
    from wireloom_editor.canvas.widget import Canvas

_USUAL_HEIGHT = 170


def name_from(words: str, otherwise: str) -> str:
    return re.sub(r"\W+", "_", words).strip("_") or otherwise


def with_node(graph: Graph, wanted: str, node: Node, at: Point) -> tuple[Graph, str]:
    name = edits.free_name(wanted, graph.nodes)
    return edits.move(edits.put_node(graph, name, node), {name: at}), name


def _with_new(
    document: Document, graph: Graph, kind: str, at: Point, loose: Loose | None = None
) -> tuple[Graph, str]:
    """A graph's input or output takes its name, type and default from the `loose` wire."""
    if kind == INPUTS:
        name = edits.free_name(loose.held.port if loose else "input", graph.inputs)
        spec = {"type": str(loose.kind) if loose and loose.kind != ANY else "text"}
        node = graph.nodes.get(loose.held.item) if loose else None
        if loose and node and loose.held.port in node.values:
            spec["default"] = node.values[loose.held.port]
        graph = edits.put_input(graph, name, spec)
    elif kind == OUTPUTS:
        name = edits.free_name("output", graph.outputs)
        name = name_for(loose.held.ref, graph.outputs) if loose else name
        graph = edits.put_output(graph, name, None)
    else:
        return with_node(graph, kind.rpartition(".")[2], new_node(document, kind), at)
    return edits.move(graph, {f"{kind}.{name}": at}), f"{kind}.{name}"


def held_at(point: QPointF) -> Point:
    """The place of a card whose title is under the point."""
    return on_grid(point.x() - WIDTH / 2), on_grid(point.y() - HEADER / 2)


def free_place(canvas: "Canvas", beside: str = "", *, leftwards: bool = False) -> Point:
    """Next to an item, else mid-view; lower down if that would cover a card."""
    board, centre = canvas.board, canvas.seen().center()
    x, y = held_at(centre - QPointF(0, _USUAL_HEIGHT / 2))
    if beside in board.cards:
        near = board.box(beside)
        x, y = near.x - WIDTH - GAP_X if leftwards else near.right + GAP_X, near.y
    return board.free_spot(Box(x, y, WIDTH, _USUAL_HEIGHT))


def spliced(document: Document, graph: Graph, name: str, link: Link) -> Graph | None:
    """With a node that has no wires yet put into a wire; None if its ports do not suit."""
    wire = link.wire
    if wire.control or link.lost or name not in graph.nodes:
        return None
    feed = Loose(document, End.of(wire.ref), graph)
    inward = [
        end for end in feed.ends(name) if not feed.could_run_each(end) or feed.fits_whole(end)
    ]
    drain = Loose(document, End(wire.item, wire.port), graph)
    outward = [
        end for end in drain.ends(name) if not drain.could_run_each(end) or drain.fits_whole(end)
    ]
    if not inward or not outward:
        return None
    return wires.reroute(feed.joined(inward[0]), wire, outward[0].ref)


def making_room(canvas: "Canvas", graph: Graph, name: str, link: Link) -> Graph:
    """After a splice: the new card clears its source, and what follows moves right to clear it."""
    board, (x, y) = canvas.board, graph.layout[name]
    source, target = board.box(link.source), board.box(link.wire.item)
    if source.right > target.x:
        return graph
    x = max(x, source.right + GAP_X)
    shift = on_grid(x + WIDTH + GAP_X - target.x)
    later = {item: card for item, card in board.cards.items() if card.x >= target.x and shift > 0}
    places = {item: (card.x + shift, card.y) for item, card in later.items()}
    return edits.move(graph, {**places, name: (x, y)})


def would_splice(canvas: "Canvas", kind: str, link: Link) -> bool:
    graph, item = _with_new(canvas.document, canvas.document.graph, kind, (0, 0))
    return spliced(canvas.document, graph, item, link) is not None


def add(canvas: "Canvas", kind: str, at: Point, into: Link | None = None) -> None:
    graph, item = _with_new(canvas.document, canvas.graph, kind, at)
    if into and (through := spliced(canvas.document, graph, item, into)):
        graph = making_room(canvas, through, item, into)
    if canvas.edit(f"Add {item}", graph, select=[item]):
        canvas.bring_into_view(canvas.board.rects[item])


def _offer(
    canvas: "Canvas",
    heading: str,
    among: Sequence[Entry],
    at: QPointF,
    take: Callable[[str], object],
) -> None:
    def rows(query: str) -> list[Row]:
        found = search(query, sorted(among, key=lambda one: one.type not in ESSENTIALS))
        return [row_of(one)._replace(value=functools.partial(take, one.type)) for one in found]

    canvas.picker.offer(heading, rows, canvas.mapFromScene(at))


def search_at(canvas: "Canvas", at: QPointF | None = None, into: Link | None = None) -> None:
    """At a point, else at the pointer, else beside the selection."""
    at, selection = canvas.pointer.place() if at is None else at, canvas.document.selection
    place = free_place(canvas, *selection[-1:]) if at is None else held_at(at)
    among = [
        one for one in entries(canvas.document) if not into or would_splice(canvas, one.type, into)
    ]
    heading = f"Insert into {into.wire}" if into else "Add a node"
    shown_at = QPointF(*place) if at is None else at
    _offer(canvas, heading, among, shown_at, lambda kind: add(canvas, kind, place, into))


def search_for(canvas: "Canvas", loose: Loose, at: QPointF | None = None) -> None:
    """Offer the nodes that suit a wire. The one that is chosen is connected to it."""
    document, held = canvas.document, loose.held

    def place(kind: str) -> Point:
        if at is None:
            return free_place(canvas, held.item, leftwards=not held.output)
        terminal = kind in (INPUTS, OUTPUTS)
        x = at.x() if held.output else at.x() - (NARROW if terminal else WIDTH)
        return on_grid(x), on_grid(at.y() - (HEADER / 2 if terminal else HEADER + 14))

    def trial(kind: str, graph: Graph, where: Point) -> tuple[Loose, list[End]]:
        graph, item = _with_new(document, graph, kind, where, loose)
        ahead = Loose(document, held, graph, loose.kind)
        return ahead, ahead.ends(item)

    def closeness(entry: Entry) -> int:
        ahead, ends = trial(entry.type, loose.graph, (0, 0))
        kinds = [(loose.kind, ahead.type_at(end))[:: 1 if held.output else -1] for end in ends]
        return min(max((wires.affinity(*pair) for pair in kinds), default=0), 3)

    def take(kind: str) -> None:
        ahead, ends = trial(kind, canvas.board.pinned(loose.graph), place(kind))
        canvas.join(ahead, ends[0], select=True)

    suited = [(closeness(entry), entry) for entry in entries(document)]
    among = [entry for merit, entry in sorted(suited, key=lambda pair: -pair[0]) if merit]
    heading = f"{held} ({loose.kind}) {'goes to' if held.output else 'comes from'}"
    _offer(canvas, heading, among, QPointF(*place("")) if at is None else at, take)

"""Copy, paste and duplicate. The clipboard holds a graph in YAML, so it travels as text does."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF
from PySide6.QtGui import QGuiApplication

from wireloom.catalog import library
from wireloom.errors import counted
from wireloom.graph import Graph, Point
from wireloom.layout import on_grid
from wireloom_editor.canvas import adding
from wireloom_editor.canvas.board import Board
from wireloom_editor.document import Document
from wireloom_editor.editing import arrange, fragments, nesting
from wireloom_editor.pictures import arriving

if TYPE_CHECKING:
    from wireloom_editor.canvas.widget import Canvas


def visible_agents(document: Document) -> dict[str, Graph]:
    return {name: one for level in document.levels for name, one in level.graph.agents.items()}


def as_guest(document: Document, fragment: Graph) -> tuple[Graph, arrange.Box]:
    """A graph from elsewhere, ready to merge into the document's, and the room that it takes."""
    board = Board(Document(fragment, document.file))
    board.sync()
    placed = replace(fragment, layout=board.places(board.rects))
    whole = arrange.around([board.box(item) for item in board.rects] or [arrange.Box(0, 0, 0, 0)])
    reserved = [*library(), *nesting.named_agents(document.root)]
    return nesting.for_host(placed, visible_agents(document), reserved), whole


def _selected(canvas: "Canvas") -> Graph:
    board = canvas.board
    places = board.places(board.with_members(canvas.document.selection))
    return fragments.extract(canvas.document.graph, places)


def copy(canvas: "Canvas") -> None:
    fragment = fragments.closed(fragments.shifted(_selected(canvas), (0, 0)))
    fragment = nesting.with_agents(fragment, visible_agents(canvas.document))
    QGuiApplication.clipboard().setText(fragments.to_text(fragment))


def cut(canvas: "Canvas") -> None:
    copy(canvas)
    canvas.document.select(canvas.board.with_members(canvas.document.selection))
    canvas.remove("Cut")


def _insert(canvas: "Canvas", verb: str, fragment: Graph, corner: Point) -> None:
    graph, items = fragments.merge(canvas.graph, fragments.shifted(fragment, corner))
    added = list(items.values())
    if canvas.edit(f"{verb} {counted(len(added), 'item')}", graph, added):
        canvas.bring_into_view(canvas.board.bounds(added))
        if any(canvas.board.sharers(item) > 1 for item in added[:200]):
            canvas.document.notice.emit(
                "The copy shares its agent: an edit inside changes both. "
                "To part them, choose “Make a separate copy”."
            )


def paste_text(canvas: "Canvas", text: str, at: QPointF | None) -> None:
    limits = canvas.document.sources.limits
    canvas.attempt(lambda _: paste_graph(canvas, fragments.from_text(text, limits), at))


def paste_graph(canvas: "Canvas", graph: Graph, at: QPointF | None = None) -> None:
    document = canvas.document
    fragment, whole = as_guest(document, graph)
    if not fragment.layout:
        document.notice.emit("That graph is empty, so there is nothing to paste.")
        return
    x, y = adding.free_place(canvas) if at is None else (on_grid(at.x()), on_grid(at.y()))
    _insert(canvas, "Paste", fragment, canvas.board.free_spot(whole._replace(x=x, y=y)))


def paste(canvas: "Canvas") -> None:
    data, at = QGuiApplication.clipboard().mimeData(), canvas.pointer.place()
    if data is not None and (picture := arriving.picture_in(data)) is not None:
        arriving.place(canvas, picture, at)
    else:
        paste_text(canvas, QGuiApplication.clipboard().text(), at)


def duplicate(canvas: "Canvas") -> None:
    """The copies go below, and keep the wires that come from outside the selection."""
    fragment, board = _selected(canvas), canvas.board
    whole = arrange.around([board.box(item) for item in fragment.layout])
    _insert(canvas, "Duplicate", fragment, board.free_spot(whole, fragment.layout))

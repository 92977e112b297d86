"""What is dragged in from elsewhere: a node type, a field of a result, files, or a graph's text."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPen

from wireloom.errors import WireloomError
from wireloom.formats import SUFFIXES, read_graph
from wireloom.graph import Node, Ref
from wireloom.importing import is_importable
from wireloom.layout import GAP_Y
from wireloom_editor import theme
from wireloom_editor.canvas import adding, clipboard, wiring
from wireloom_editor.canvas.board import Link
from wireloom_editor.canvas.faces import WIDTH
from wireloom_editor.canvas.gestures import SPLICE_REACH, Gesture, Keys
from wireloom_editor.canvas.hits import link_at
from wireloom_editor.canvas.loose import End
from wireloom_editor.canvas.painting import RADIUS, draw_box
from wireloom_editor.canvas.wire_drag import WireDrag
from wireloom_editor.listing import Row
from wireloom_editor.node_search import NODE_MIME, REF_MIME
from wireloom_editor.pictures import arriving

if TYPE_CHECKING:
    from wireloom_editor.canvas.widget import Canvas

_READERS = {
    "read_image": (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff"),
    "read_table": (".csv", ".tsv", ".xlsx", ".xlsm"),
    "read_data": (".json", ".jsonl", ".yaml", ".yml"),
}
_GHOST_HEIGHT = 110


class _Drop(Gesture):
    """It outlines the card to come. A drag from a side panel crosses the edge, so no scrolling."""

    scrolls = False

    def paint(self, painter: QPainter) -> None:
        edge = QPen(theme.colour("accent"), 1.5, Qt.PenStyle.DashLine)
        ghost = QRectF(*adding.held_at(self.at), WIDTH, _GHOST_HEIGHT)
        draw_box(painter, ghost, RADIUS, theme.colour("accent", 0.08), edge)


class _NodeDrop(_Drop):
    def __init__(self, canvas: "Canvas", at: QPointF, kind: str) -> None:
        super().__init__(canvas, at)
        self._kind, self._suits = kind, dict[Link, bool]()

    def move(self, keys: Keys) -> None:
        link = link_at(self.stage, self.at, SPLICE_REACH)
        if link and link not in self._suits:
            self._suits[link] = adding.would_splice(self.canvas, self._kind, link)
        self.stage.mark(link if link and self._suits[link] else None)

    def finish(self) -> None:
        adding.add(self.canvas, self._kind, adding.held_at(self.at), self.stage.marked)

    def cancel(self) -> None:
        self.stage.mark(None)


class _TextDrop(_Drop):
    def __init__(self, canvas: "Canvas", at: QPointF, text: str) -> None:
        super().__init__(canvas, at)
        self._text = text

    def finish(self) -> None:
        clipboard.paste_text(self.canvas, self._text, self.at)


class _PictureDrop(_Drop):
    def __init__(self, canvas: "Canvas", at: QPointF, picture: Path | QImage) -> None:
        super().__init__(canvas, at)
        self._picture = picture

    def finish(self) -> None:
        arriving.place(self.canvas, self._picture, self.at)


class _FileDrop(_Drop):
    def __init__(self, canvas: "Canvas", at: QPointF, paths: list[Path]) -> None:
        super().__init__(canvas, at)
        self._paths = paths

    def _is_graph(self, path: Path) -> bool:
        with contextlib.suppress(WireloomError):
            limits = self.document.sources.limits
            return path.suffix.lower() in SUFFIXES and bool(read_graph(path, limits))
        return False

    def _reader(self, path: Path) -> Node:
        """A file beside or below the graph is named from there, so the two can move together."""
        folder, suffix = self.document.scope.folder, path.suffix.lower()
        near = self.document.path is not None and path.is_relative_to(folder)
        spelled = (path.relative_to(folder) if near else path).as_posix()
        if self._is_graph(path):
            return Node(f"./{spelled}" if near else spelled)
        if suffix == ".py":
            return Node("proc", keys={"file": spelled})
        literal = spelled.replace("{{", "\\{{")
        if path.is_dir():
            return Node("list_files", {"folder": literal})
        kind = next((kind for kind, some in _READERS.items() if suffix in some), "read")
        return Node(kind, {"path": literal})

    def _add(self) -> None:
        graph, (x, y), names = self.canvas.graph, adding.held_at(self.at), list[str]()
        for path in self._paths:
            wanted = adding.name_from(path.stem, "file")
            graph, name = adding.with_node(graph, wanted, self._reader(path), (x, y))
            names.append(name)
            y += _GHOST_HEIGHT + 2 * GAP_Y
        self.canvas.edit(f"Add {names[0]}", graph, names)

    def finish(self) -> None:
        canvas, path = self.canvas, self._paths[0]
        if len(self._paths) == 1 and is_importable(path):
            canvas.open_requested.emit(path)
            return
        if len(self._paths) > 1 or not self._is_graph(path):
            self._add()
            return
        rows = [
            Row(
                "Open it",
                lambda: canvas.open_requested.emit(path),
                "In a tab of its own.",
                "folder-open",
                "blue",
            ),
            Row(
                "Use it as a node",
                self._add,
                "Its inputs and outputs become ports.",
                "boxes",
                "orange",
            ),
        ]
        canvas.picker.offer(f"{path.name} is a graph", rows, canvas.mapFromScene(self.at))


def gesture_for(canvas: "Canvas", data: QMimeData, at: QPointF) -> Gesture | None:
    def text(kind: str) -> str:
        return bytes(data.data(kind).data()).decode(errors="replace")

    if data.hasFormat(NODE_MIME):
        return _NodeDrop(canvas, at, text(NODE_MIME))
    if data.hasFormat(REF_MIME):
        end = End.of(Ref.parse(text(REF_MIME)))
        if end.item not in canvas.board.cards:
            return None
        drag = WireDrag(canvas, at, wiring.hold(canvas, end))
        drag.scrolls = False
        return drag
    if (picture := arriving.picture_in(data)) is not None:
        return _PictureDrop(canvas, at, picture)
    if paths := [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]:
        return _FileDrop(canvas, at, paths)
    return _TextDrop(canvas, at, data.text()) if "wireloom" in data.text() else None

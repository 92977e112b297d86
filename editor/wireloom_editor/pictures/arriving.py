"""A picture that is pasted or dropped on the canvas."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QPointF
from PySide6.QtGui import QImage

from wireloom.formats import GraphFile, picture_file, read_graph
from wireloom.graph import Node, edits
from wireloom.values import IMAGE
from wireloom_editor.bridge import in_background
from wireloom_editor.listing import Row
from wireloom_editor.pictures import store

if TYPE_CHECKING:
    from wireloom_editor.canvas.widget import Canvas

_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".avif", ".heic")


def picture_in(data: QMimeData) -> Path | QImage | None:
    """The one picture that this holds, if it does."""
    paths = [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
    if paths:
        return paths[0] if len(paths) == 1 and paths[0].suffix.lower() in _SUFFIXES else None
    pixels = data.imageData() if data.hasImage() else None
    return pixels if isinstance(pixels, QImage) and not pixels.isNull() else None


def _taker(canvas: "Canvas", at: QPointF | None) -> tuple[str, str] | None:
    """The node under the point, and its first picture input that has no wire."""
    for name, node in canvas.document.graph.nodes.items() if at is not None else ():
        if at is not None and name in canvas.board.rects and canvas.board.rects[name].contains(at):
            ports = canvas.document.describe(name).signature.inputs.values()
            fits = [port.name for port in ports if IMAGE in (port.type, port.type.item)]
            return (name, fits[0]) if fits and fits[0] not in node.wires else None
    return None


def _use(canvas: "Canvas", picture: Path | QImage, at: QPointF | None) -> None:
    from wireloom_editor.canvas import adding

    taker, folder = _taker(canvas, at), store.folder_for(canvas)

    def stored(path: Path) -> None:
        document = canvas.document
        typed = store.as_typed(path, document)
        if taker and taker[0] in document.graph.nodes:
            graph = edits.set_value(canvas.graph, *taker, typed)
            canvas.edit(f"Set {taker[1]}", graph, [taker[0]])
            return
        wanted = (
            adding.name_from(picture.stem, "picture") if isinstance(picture, Path) else "picture"
        )
        place = adding.free_place(canvas) if at is None else adding.held_at(at)
        node = Node("read_image", {"path": typed})
        graph, name = adding.with_node(canvas.graph, wanted, node, place)
        canvas.edit(f"Add {name}", graph, [name])

    failed = canvas.document.notice.emit
    in_background(lambda: store.as_file(picture, "pasted", folder), stored, failed, canvas)


def _offer(canvas: "Canvas", file: GraphFile, at: QPointF | None, use: Callable[[], None]) -> None:
    from wireloom_editor.canvas.clipboard import paste_graph

    def add() -> None:
        canvas.attempt(lambda _: paste_graph(canvas, file.graph, at))

    if not canvas.document.graph.nodes:
        add()
        return
    rows = [
        Row("Add its graph", add, "The nodes that made it, with their seeds.", "boxes", "orange"),
        Row(
            "Open its graph",
            lambda: canvas.open_requested.emit(file.path),
            "In a tab of its own.",
            "folder-open",
            "blue",
        ),
        Row("Use the picture", use, "As a source for other nodes.", "image", "pink"),
    ]
    point = canvas.rect().center() if at is None else canvas.mapFromScene(at)
    canvas.picker.offer(f"{file.path.name} remembers how it was made", rows, point)


def place(canvas: "Canvas", picture: Path | QImage, at: QPointF | None) -> None:
    """On a node it is that node's picture. Elsewhere it brings its graph, or becomes a node."""

    def use(*_: object) -> None:
        _use(canvas, picture, at)

    may_remember = isinstance(picture, Path) and picture.suffix.lower() == picture_file.SUFFIX
    if isinstance(picture, Path) and may_remember and not _taker(canvas, at):
        limits = canvas.document.sources.limits
        in_background(
            lambda: read_graph(picture, limits), lambda it: _offer(canvas, it, at, use), use, canvas
        )
    else:
        use()

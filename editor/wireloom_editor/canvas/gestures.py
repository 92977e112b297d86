"""What a drag does, from the press to the release. Only the release changes the document."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from wireloom.errors import counted
from wireloom.graph import Point, edits
from wireloom.layout import on_grid
from wireloom_editor import theme
from wireloom_editor.canvas import adding
from wireloom_editor.canvas.board import Link
from wireloom_editor.canvas.hits import link_at
from wireloom_editor.editing import decor

if TYPE_CHECKING:
    from wireloom_editor.canvas.widget import Canvas

Keys = Qt.KeyboardModifier
SPLICE_REACH, _GUIDE_REACH = 22, 6


class Gesture:
    """Its points are the scene's."""

    cursor = Qt.CursorShape.ArrowCursor
    scrolls = True
    """Whether the view follows the pointer to its edge."""

    def __init__(self, canvas: "Canvas", start: QPointF) -> None:
        self.canvas, self.start, self.at = canvas, start, start
        self.document, self.stage, self.board = canvas.document, canvas.stage, canvas.board

    def move(self, keys: Keys) -> None:
        """`at` has changed."""

    def finish(self) -> None:
        pass

    def cancel(self) -> None:
        pass

    def paint(self, painter: QPainter) -> None:
        pass


class Pan(Gesture):
    cursor, scrolls = Qt.CursorShape.ClosedHandCursor, False

    def move(self, keys: Keys) -> None:
        self.canvas.pan((self.at - self.start) * self.canvas.zoom)


class BoxSelect(Gesture):
    """It takes the cards and notes that it touches, and the groups that it surrounds."""

    def __init__(self, canvas: "Canvas", start: QPointF) -> None:
        super().__init__(canvas, start)
        self._kept = self._found = self.document.selection

    def move(self, keys: Keys) -> None:
        box = QRectF(self.start, self.at).normalized()
        inside = [
            item
            for item, rect in self.board.rects.items()
            if box.intersects(rect)
            and (not item.startswith(f"{decor.GROUPS}.") or box.contains(rect))
        ]
        self._found = (*self._kept, *inside)
        self.stage.show_selected(self._found)

    def finish(self) -> None:
        self.document.select(self._found)

    def cancel(self) -> None:
        self.stage.show_selected(self.document.selection)

    def paint(self, painter: QPainter) -> None:
        painter.setPen(QPen(theme.colour("accent"), 0))
        painter.setBrush(theme.colour("accent", 0.1))
        painter.drawRect(QRectF(self.start, self.at).normalized())


class Move(Gesture):
    """The selection follows `lead`, which snaps to other cards' edges, else to the grid."""

    cursor = Qt.CursorShape.ClosedHandCursor

    def __init__(self, canvas: "Canvas", start: QPointF, lead: str) -> None:
        super().__init__(canvas, start)
        board, self._lead = self.board, lead
        self._from = self._to = board.places(board.with_members(self.document.selection))
        self._others = [card for item, card in board.cards.items() if item not in self._from]
        seen = canvas.seen()
        self._others = [card for card in self._others if seen.intersects(card.rect)][:200]
        self._guides: list[QLineF] = []
        self._free = list(self._from) == [lead] and not board.touching(lead)
        self._suits: dict[Link, bool] = {}

    def _snapped(self, x: float, y: float) -> Point:
        reach = _GUIDE_REACH / min(self.canvas.zoom, 1)
        above = min(self._others, key=lambda card: abs(card.x - x), default=None)
        beside = min(self._others, key=lambda card: abs(card.y - y), default=None)
        above = above if above and abs(above.x - x) <= reach else None
        beside = beside if beside and abs(beside.y - y) <= reach else None
        x, y = above.x if above else on_grid(x), beside.y if beside else on_grid(y)
        self._guides = [QLineF(card.x, card.y, x, y) for card in (above, beside) if card]
        return x, y

    def move(self, keys: Keys) -> None:
        (left, top), step, self._guides = self._from[self._lead], self.at - self.start, []
        x, y = left + step.x(), top + step.y()
        if self.canvas.snaps and not keys & Keys.AltModifier:
            x, y = self._snapped(x, y)
        dx, dy = round(x - left), round(y - top)
        self._to = {item: (x + dx, y + dy) for item, (x, y) in self._from.items()}
        self.stage.move(self._to)
        if self._free:
            self.stage.mark(self._wire_under())

    def _wire_under(self) -> Link | None:
        link = link_at(self.stage, self.at, SPLICE_REACH)
        if link and link not in self._suits:
            graph = adding.spliced(self.document, self.document.graph, self._lead, link)
            self._suits[link] = graph is not None
        return link if link and self._suits[link] else None

    def finish(self) -> None:
        canvas, lead, link = self.canvas, self._lead, self.stage.marked
        graph = edits.move(canvas.graph, self._to)
        label = f"Move {lead if len(self._to) == 1 else counted(len(self._to), 'item')}"
        if link and (through := adding.spliced(self.document, graph, lead, link)):
            graph, label = adding.making_room(canvas, through, lead, link), f"Insert {lead}"
        if self._to == self._from or not canvas.edit(label, graph):
            self.cancel()

    def cancel(self) -> None:
        self.stage.mark(None)
        self.stage.move(self.board.resting(self._from))

    def paint(self, painter: QPainter) -> None:
        painter.setPen(QPen(theme.colour("accent", 0.8), 0, Qt.PenStyle.DashLine))
        painter.drawLines(self._guides)


class Resize(Gesture):
    cursor = Qt.CursorShape.SizeFDiagCursor

    def __init__(self, canvas: "Canvas", start: QPointF, item: str) -> None:
        super().__init__(canvas, start)
        self._item = item
        self._from = self._size = self.board.decor[item].size

    def move(self, keys: Keys) -> None:
        step, (width, height) = self.at - self.start, self._from
        width, height = on_grid(width + step.x()), on_grid(height + step.y())
        self._size = max(width, decor.SMALLEST[0]), max(height, decor.SMALLEST[1])
        self.stage.resize_decor(self._item, self._size)

    def finish(self) -> None:
        graph = decor.put(self.canvas.graph, self._item, size=list(self._size))
        if self._size == self._from or not self.canvas.edit("Resize", graph):
            self.cancel()

    def cancel(self) -> None:
        if one := self.board.decor.get(self._item):
            self.stage.resize_decor(self._item, one.size)

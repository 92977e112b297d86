"""The whole graph in a few drawing calls: the canvas when zoomed far out, and the minimap."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from wireloom_editor import theme
from wireloom_editor.canvas.board import Board, Link
from wireloom_editor.canvas.lettering import draw_label
from wireloom_editor.canvas.painting import blend

_NAMED_FROM_ZOOM, MOST_NAMED = 0.16, 150


class Overview:
    """`tint_of` gives the colour of an item's state, or "" for that of its category."""

    def __init__(self, board: Board, tint_of: Callable[[str], str]) -> None:
        self.board, self.tint_of = board, tint_of
        self._tints: dict[str, str] = {}
        self._rects: defaultdict[str, dict[str, QRectF]] = defaultdict(dict)
        self._lines: dict[Link, QLineF] = {}
        self._doubtful: set[str] = set()

    def forget(self, items: Iterable[str]) -> None:
        """A card that only moves is not forgotten: its rectangle is shared with the board."""
        self._doubtful.update(items)

    def reroute(self, links: Iterable[Link]) -> None:
        lines = self._lines
        for link in links:
            if link.line is None:
                lines.pop(link, None)
            else:
                lines[link] = link.line

    def _catch_up(self) -> None:
        for item in self._doubtful:
            if old := self._tints.pop(item, ""):
                del self._rects[old][item]
            if card := self.board.cards.get(item):
                tint = self._tints[item] = self.tint_of(item) or card.face.hue
                self._rects[tint][item] = card.rect
        self._doubtful.clear()

    def draw(self, painter: QPainter, wires: bool = True) -> None:
        self._catch_up()
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, len(self._tints) <= MOST_NAMED)
        if wires:
            painter.setPen(QPen(blend("canvas", "faint", 0.7), 0))
            painter.drawLines(list(self._lines.values()))
        painter.setPen(Qt.PenStyle.NoPen)
        for tint, rects in self._rects.items():
            painter.setBrush(blend("card", tint, 0.42))
            painter.drawRects(list(rects.values()))
        painter.restore()

    def draw_details(
        self, painter: QPainter, area: QRectF, zoom: float, selected: set[str]
    ) -> None:
        """The selection, and names while they can be read."""
        board = self.board
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(QPen(theme.colour("text"), 0))
        painter.setBrush(theme.colour("accent", 0.35))
        cards = board.cards
        painter.drawRects([cards[item].rect for item in selected if item in cards])
        near = (
            [c for c in cards.values() if area.intersects(c.rect)]
            if zoom > _NAMED_FROM_ZOOM
            else []
        )
        painter.scale(1 / zoom, 1 / zoom)
        for card in near if len(near) <= MOST_NAMED else ():
            at = (card.x * zoom + 4, card.y * zoom + min(card.rect.height() * zoom / 2, 10))
            room = card.face.width * zoom - 7
            draw_label(painter, card.face.title, at, room, "text", 10, bold=True)
        painter.restore()

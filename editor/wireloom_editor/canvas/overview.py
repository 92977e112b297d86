"""The whole graph in a few drawing calls: the canvas when zoomed far out, and the minimap."""

from collections import defaultdict
from collections.abc import Callable

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from wireloom_editor import theme
from wireloom_editor.canvas.board import Board
from wireloom_editor.canvas.lettering import draw_label
from wireloom_editor.canvas.painting import blend

_NAMED_FROM_ZOOM, _MOST_NAMED = 0.16, 150


class Overview:
    """`tint_of` gives the colour of an item's state, or "" for that of its category."""

    def __init__(self, board: Board, tint_of: Callable[[str], str]) -> None:
        self.board, self.tint_of = board, tint_of
        self._rects: dict[str, list[QRectF]] | None = None
        self._lines: list[QLineF] | None = None

    def forget(self, *, cards: bool = True, links: bool = True) -> None:
        """A card that only moves needs no `forget`: the lists share its rectangle."""
        self._rects = None if cards else self._rects
        self._lines = None if links else self._lines

    def draw(self, painter: QPainter) -> None:
        board = self.board
        if self._rects is None:
            self._rects, hues = defaultdict(list), dict[str, str]()
            for item, card in board.cards.items():
                category = card.face.category
                hue = hues.get(category) or hues.setdefault(category, card.face.hue)
                self._rects[self.tint_of(item) or hue].append(card.rect)
        if self._lines is None:
            self._lines = [link.line for link in board.links() if link.line is not None]
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, len(board.cards) <= _MOST_NAMED)
        painter.setPen(QPen(blend("canvas", "faint", 0.7), 0))
        painter.drawLines(self._lines)
        painter.setPen(Qt.PenStyle.NoPen)
        for tint, rects in self._rects.items():
            painter.setBrush(blend("card", tint, 0.42))
            painter.drawRects(rects)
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
        for card in near if len(near) <= _MOST_NAMED else ():
            at = (card.x * zoom + 4, card.y * zoom + min(card.rect.height() * zoom / 2, 10))
            room = card.face.width * zoom - 7
            draw_label(painter, card.face.title, at, room, "text", 10, bold=True)
        painter.restore()

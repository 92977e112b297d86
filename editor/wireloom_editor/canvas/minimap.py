"""The whole graph in a corner, with the part that is in view. A click or a drag goes there."""

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QTransform
from PySide6.QtWidgets import QWidget

from wireloom_editor import theme
from wireloom_editor.canvas.overview import MOST_NAMED
from wireloom_editor.canvas.painting import draw_box
from wireloom_editor.canvas.view import View

_SIZE, _MARGIN, _REDRAW_MS = (168, 108), 10, 250


class Minimap(QWidget):
    """It shows itself only while it is `wanted` and part of the graph is out of view."""

    def __init__(self, view: View, wanted: bool) -> None:
        super().__init__(view)
        self.view, self.wanted = view, wanted
        self.setAccessibleName("Minimap")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFixedSize(*_SIZE)
        self._whole, self._transform = QRectF(), QTransform()
        self._picture: QPixmap | None = None
        self._later = QTimer(self, singleShot=True)
        self._later.timeout.connect(self.follow)
        view.stage.reshaped.connect(self._follow_soon)
        view.looked.connect(self._show_if_useful)
        self.hide()
        self._follow_soon()

    def _follow_soon(self) -> None:
        if self.wanted and not self._later.isActive():
            # Drawing it takes longer for more cards, so it is done less often.
            self._later.start(_REDRAW_MS + len(self.view.board.cards) // 4)

    def follow(self) -> None:
        whole = self._whole = self.view.board.bounds()
        room = QRectF(self.rect()).adjusted(_MARGIN, _MARGIN, -_MARGIN, -_MARGIN)
        scale = min(
            room.width() / max(whole.width(), 1), room.height() / max(whole.height(), 1), 0.12
        )
        shift = room.center() - whole.center() * scale
        self._transform, self._picture = QTransform(scale, 0, 0, scale, shift.x(), shift.y()), None
        self._show_if_useful()

    def _show_if_useful(self) -> None:
        beyond = not self._whole.isEmpty() and not self.view.seen().contains(self._whole)
        self.setVisible(self.wanted and beyond and self.view.height() > 2 * self.height())
        self.update()

    def _drawn(self) -> QPixmap:
        picture = QPixmap(self.size() * self.devicePixelRatioF())
        picture.setDevicePixelRatio(self.devicePixelRatioF())
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            frame = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
            draw_box(painter, frame, 10, theme.colour("panel"), QPen(theme.colour("border"), 1))
            painter.setTransform(self._transform)
            self.view.stage.overview.draw(painter, len(self.view.board.cards) <= MOST_NAMED)
        return picture

    def paintEvent(self, event: QPaintEvent) -> None:
        self._picture = self._picture or self._drawn()
        seen = self._transform.mapRect(self.view.seen()) & QRectF(
            self.rect().adjusted(3, 3, -3, -3)
        )
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_box(painter, seen, 4, theme.colour("accent", 0.1), QPen(theme.colour("accent"), 1))

    def _go(self, position: QPointF) -> None:
        self.view.look(self._transform.inverted()[0].map(position))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._go(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._go(event.position())

"""The scene's items. They only show things: gestures find what is under the pointer by geometry."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen, QPixmap, QTransform
from PySide6.QtWidgets import (
    QGraphicsItem,
    QGraphicsPathItem,
    QGraphicsPixmapItem,
    QStyleOptionGraphicsItem,
    QWidget,
)

from wireloom.events import Status
from wireloom_editor import theme
from wireloom_editor.canvas.board import Card
from wireloom_editor.canvas.lettering import draw_label
from wireloom_editor.canvas.live import Live
from wireloom_editor.canvas.painting import MARGINS, CardPainter, blend, draw_box, status_place
from wireloom_editor.canvas.thumbnails import Thumbnails
from wireloom_editor.editing.decor import GROUPS, Decor

GROUP_TITLE, GRIP = 38, 20
_TALLEST_PICTURE = 8192
GROUP_Z, WIRE_Z, NOTE_Z, CARD_Z = -3, -1, -2, 0


class CardItem(QGraphicsPixmapItem):
    """A card as a picture at the screen's resolution, so that a repaint runs no Python.

    While the zoom changes, the last picture is stretched until the scene gets round to a new one.
    """

    def __init__(self, card: Card) -> None:
        super().__init__()
        self.card, self.live, self.zoom = card, Live(), 0.0
        self.spinner: QGraphicsPathItem | None = None
        self.setShapeMode(QGraphicsPixmapItem.ShapeMode.BoundingRectShape)

    def draw(
        self,
        zoom: float,
        density: float,
        wired: set[tuple[str, bool]],
        selected: bool,
        thumbnails: Thumbnails,
    ) -> None:
        left, top = math.ceil(MARGINS.left() * zoom), math.ceil(MARGINS.top() * zoom)
        size = self.card.rect.marginsAdded(MARGINS).size() * zoom
        density = min(density, _TALLEST_PICTURE / size.height())
        width, height = (math.ceil((side + 1) * density) for side in (size.width(), size.height()))
        picture = QPixmap(width, height)
        picture.setDevicePixelRatio(density)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(left, top)
            painter.scale(zoom, zoom)
            CardPainter(painter, self.card.face, self.live, wired, thumbnails).paint(selected)
        self.setPixmap(picture)
        self.setOffset(-left, -top)
        self.setScale(1 / zoom)
        self.setTransformationMode(Qt.TransformationMode.FastTransformation)
        self.zoom = zoom
        self._show_spinner()

    def _show_spinner(self) -> None:
        running = self.live.status is Status.RUNNING and not self.card.face.terminal
        if running and self.spinner is None:
            arc, circle = QPainterPath(), QRectF(-5.5, -5.5, 11, 11)
            arc.arcMoveTo(circle, 0)
            arc.arcTo(circle, 0, 270)
            self.spinner = QGraphicsPathItem(arc, self)
        if self.spinner:
            self.spinner.setVisible(running)
            self.spinner.setPen(QPen(theme.colour("accent"), 2, c=Qt.PenCapStyle.RoundCap))
            self.spinner.setPos(status_place(self.card.face) * self.zoom)
            self.spinner.setTransform(QTransform.fromScale(self.zoom, self.zoom))


class DecorItem(QGraphicsItem):
    """A note or a group."""

    def __init__(self, decor: Decor, rect: QRectF, selected: bool) -> None:
        super().__init__()
        self.decor, self.rect, self.selected = decor, QRectF(QPointF(), rect.size()), selected
        self.setPos(rect.topLeft())
        self.setZValue(GROUP_Z if decor.section == GROUPS else NOTE_Z)

    def boundingRect(self) -> QRectF:
        return self.rect.adjusted(-2, -2, 2, 2)

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        decor, rect, is_group = self.decor, self.rect, self.decor.section == GROUPS
        hue = decor.colour if decor.colour in theme.HUES else "blue" if is_group else "amber"
        edge = (
            QPen(theme.colour("accent"), 2) if self.selected else QPen(theme.colour(hue, 0.35), 1)
        )
        if is_group:
            draw_box(painter, rect, 14, theme.colour(hue, 0.06), edge)
            draw_label(painter, decor.text, (16, 20), rect.width() - 32, hue, 15, bold=True)
        else:
            draw_box(painter, rect, 8, blend("card", hue, 0.14), edge)
            painter.setFont(theme.font(13))
            painter.setPen(theme.colour("text" if decor.text else "faint"))
            text = decor.text[:10_000] or "Double-click to write a note"
            painter.drawText(rect.adjusted(12, 10, -12, -8), int(Qt.TextFlag.TextWordWrap), text)
        painter.setPen(QPen(theme.colour(hue, 0.6), 1.2))
        for reach in (10, 15):
            painter.drawLine(
                rect.bottomRight() - QPointF(reach, 5), rect.bottomRight() - QPointF(5, reach)
            )

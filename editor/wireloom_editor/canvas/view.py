"""Looking at the scene: pan, zoom, and the dotted ground."""

import functools
import math

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QInputDevice,
    QNativeGestureEvent,
    QPainter,
    QPixmap,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QGestureEvent, QGraphicsView, QPinchGesture, QWidget

from wireloom_editor import theme
from wireloom_editor.canvas.scene import Scene
from wireloom_editor.document import Document

LEAST_ZOOM, MOST_ZOOM, ZOOM_STEP = 0.002, 2.5, 1.15
_EXTENT, _DOT_GAP, _FIT_MARGIN = 2e8, 20, 28


@functools.lru_cache(maxsize=4)
def _dots(gap: int, density: float, dark: bool) -> QPixmap:
    side = gap * 8
    tile = QPixmap(round(side * density), round(side * density))
    tile.setDevicePixelRatio(density)
    tile.fill(theme.colour("canvas"))
    with QPainter(tile) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("grid"))
        for x in range(0, side, gap):
            for y in range(0, side, gap):
                painter.drawEllipse(QRectF(x, y, 2, 2))
    return tile


class View(QGraphicsView):
    """Until the user pans or zooms, it keeps the graph fitted as the window finds its size."""

    looked = Signal()

    def __init__(self, document: Document, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.document, self.stage = document, Scene(document, self)
        self.board = self.stage.board
        self.fitting, self._placing = True, False
        self._entered = document.entered
        self._outlooks: dict[tuple[str, ...], tuple[QPointF, float] | None] = {}
        document.changed.connect(self._follow_entered)
        self.setScene(self.stage)
        self.setSceneRect(-_EXTENT, -_EXTENT, 2 * _EXTENT, 2 * _EXTENT)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.NoAnchor)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.BoundingRectViewportUpdate)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setFrameShape(QGraphicsView.Shape.NoFrame)
        self.setInteractive(False)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.viewport().setAutoFillBackground(False)
        self.viewport().grabGesture(Qt.GestureType.PinchGesture)

    @property
    def zoom(self) -> float:
        return self.transform().m11()

    def seen(self) -> QRectF:
        return self.viewportTransform().inverted()[0].mapRect(QRectF(self.viewport().rect()))

    def to_scene(self, point: QPointF) -> QPointF:
        return self.viewportTransform().inverted()[0].map(point)

    def look(self, target: QPointF, zoom: float | None = None, at: QPointF | None = None) -> None:
        """Put a point of the scene at a point of the view, by default its centre."""
        zoom = min(max(self.zoom if zoom is None else zoom, LEAST_ZOOM), MOST_ZOOM)
        zoom = 1.0 if abs(zoom - 1) < 1e-6 else zoom
        corner = target * zoom - (QRectF(self.viewport().rect()).center() if at is None else at)
        self.fitting, self._placing = False, True
        self.setTransform(QTransform.fromScale(zoom, zoom))
        for bar, value in (
            (self.horizontalScrollBar(), corner.x()),
            (self.verticalScrollBar(), corner.y()),
        ):
            bar.setValue(round(min(max(value, bar.minimum()), bar.maximum())))
        self._placing = False
        self._tell_scene()

    def pan(self, pixels: QPointF) -> None:
        self.look(self.to_scene(-pixels), at=QPointF())

    def zoom_by(self, factor: float, at: QPointF | None = None) -> None:
        at = QRectF(self.viewport().rect()).center() if at is None else at
        self.look(self.to_scene(at), self.zoom * factor, at)

    def fit(self, rect: QRectF | None = None) -> None:
        """Show all of `rect`, or the whole graph with room for its results, at 100% at most."""
        whole = self.board.bounds() if rect is None else rect
        if rect is None and len(self.board.cards) < 200:
            for item, card in self.board.cards.items():
                whole = whole.united(QRectF(card.x, card.y - 20, *self.board.room(item)))
        size, margin = self.viewport().size(), 2 * _FIT_MARGIN
        across = max(size.width() - margin, 50) / max(whole.width(), 1)
        down = max(size.height() - margin, 50) / max(whole.height(), 1)
        self.look(whole.center(), min(across, down, 1.0))
        self.fitting = rect is None

    def bring_into_view(self, rect: QRectF) -> None:
        """Pan as little as will show the rectangle, and zoom in if cards cannot be read."""
        seen, wanted = self.seen(), rect.adjusted(-30, -30, 30, 30)
        if not self.stage.detailed:
            self.fit(wanted)
        elif not seen.contains(rect):
            dx = min(wanted.left() - seen.left(), max(wanted.right() - seen.right(), 0))
            dy = min(wanted.top() - seen.top(), max(wanted.bottom() - seen.bottom(), 0))
            self.look(seen.center() + QPointF(dx, dy))

    def _follow_entered(self) -> None:
        """Each agent is seen again as it was left."""
        if self._entered != self.document.entered:
            outlook = None if self.fitting else (self.seen().center(), self.zoom)
            self._outlooks[self._entered], self._entered = outlook, self.document.entered
            if outlook := self._outlooks.get(self._entered):
                self.look(*outlook)
            else:
                self.fit()

    def _tell_scene(self) -> None:
        self.viewport().update()
        self.stage.look_at(self.seen(), self.zoom, self.devicePixelRatioF())
        self.looked.emit()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        if not self._placing:
            self._tell_scene()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.fitting:
            self.fit()
        else:
            self._tell_scene()
        self.stage.paint_due(0.02)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A wheel zooms. Two fingers pan; with Ctrl, as some systems send a pinch, they zoom."""
        turn, keys = event.angleDelta(), event.modifiers()
        fingers = (
            event.phase() != Qt.ScrollPhase.NoScrollPhase
            or event.deviceType() == QInputDevice.DeviceType.TouchPad
            or turn.x() != 0
        )
        if keys & Qt.KeyboardModifier.ShiftModifier and not fingers:
            self.pan(QPointF(turn.y() / 2, 0))
        elif fingers and not keys & Qt.KeyboardModifier.ControlModifier:
            self.pan(
                QPointF(turn) / 2 if event.pixelDelta().isNull() else QPointF(event.pixelDelta())
            )
        else:
            self.zoom_by(ZOOM_STEP ** (turn.y() / 120), event.position())
        event.accept()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent):
            if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
                self.zoom_by(1 + event.value(), event.position())
            return True
        if isinstance(event, QGestureEvent):
            pinch = event.gesture(Qt.GestureType.PinchGesture)
            if isinstance(pinch, QPinchGesture):
                self.zoom_by(
                    pinch.scaleFactor(), self.viewport().mapFromGlobal(pinch.centerPoint())
                )
            return True
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self._tell_scene()
        return super().viewportEvent(event)

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        transform, zoom = self.viewportTransform(), self.zoom
        gap = round(_DOT_GAP * zoom * 2 ** max(math.ceil(math.log2(0.75 / zoom)), 0))
        pixels = transform.mapRect(QRectF(rect)).toAlignedRect()
        origin = QPoint(round(transform.dx()), round(transform.dy()))
        offset = QPoint((pixels.x() - origin.x()) % gap, (pixels.y() - origin.y()) % gap)
        painter.save()
        painter.resetTransform()
        painter.drawTiledPixmap(
            pixels, _dots(gap, self.devicePixelRatioF(), theme.is_dark()), offset
        )
        painter.restore()

"""One picture to look at closely: the wheel zooms, and dragging moves it."""

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QBrush,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from wireloom.values import Image
from wireloom_editor import theme
from wireloom_editor.bridge import in_background
from wireloom_editor.pictures.decoding import decode

_MIDDLE = QPointF(0.5, 0.5)
_CLOSEST, _STEP, _SQUARE = 32, 1.25, 8


def chequers() -> QBrush:
    """What shows through where a picture is transparent."""
    tile = QPixmap(2 * _SQUARE, 2 * _SQUARE)
    tile.fill(theme.colour("card"))
    with QPainter(tile) as painter:
        for corner in (0, _SQUARE):
            painter.fillRect(corner, corner, _SQUARE, _SQUARE, theme.colour("outline"))
    return QBrush(tile)


class ZoomView(QWidget):
    """`zoom` is 1 when the picture fits, and `centre` runs from 0 to 1 across it, so that views
    of pictures of any size can follow each other."""

    moved = Signal(float, QPointF)
    loaded = Signal()
    largest = 8192

    def __init__(self) -> None:
        super().__init__()
        self.picture, self.caption = QImage(), ""
        self.zoom, self.centre = 1.0, _MIDDLE
        self._wanted: Image | None = None
        self._smaller, self._held = QImage(), QPointF()
        self.setAccessibleName("Picture")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_image(self, image: Image) -> None:
        def done(picture: QImage, caption: str) -> None:
            if image is self._wanted:
                self.picture, self.caption, self._smaller = picture, caption, QImage()
                self.setAccessibleDescription(caption)
                self.loaded.emit()
                self.update()

        self._wanted = image
        in_background(
            lambda: decode(image, self.largest),
            lambda decoded: done(*decoded),
            lambda why: done(QImage(), why),
            self,
        )

    def _fitted(self) -> QSizeF:
        keep = Qt.AspectRatioMode.KeepAspectRatio
        return QSizeF(self.picture.size()).scaled(QSizeF(self.size()), keep)

    def target(self) -> QRectF:
        """Where the whole picture is, in the view."""
        size = self._fitted() * self.zoom
        offset = QPointF(self.centre.x() * size.width(), self.centre.y() * size.height())
        return QRectF(QRectF(self.rect()).center() - offset, size)

    def look_at(self, zoom: float, centre: QPointF) -> None:
        size = self._fitted() * zoom

        def within(share: float, room: int, length: float) -> float:
            edge = min(room / max(length, 1) / 2, 0.5)
            return min(max(share, edge), 1 - edge)

        self.zoom = zoom
        self.centre = QPointF(
            within(centre.x(), self.width(), size.width()),
            within(centre.y(), self.height(), size.height()),
        )
        self.update()

    def _place(self, zoom: float, share: QPointF, at: QPointF) -> None:
        """Bring this point of the picture to this point of the view."""
        if self.picture.isNull() or self._fitted().isEmpty():
            return
        pixel = self._fitted().width() / self.picture.width()
        zoom = min(max(zoom, 1), max(_CLOSEST / pixel, 1))
        size, away = self._fitted() * zoom, at - QRectF(self.rect()).center()
        self.look_at(zoom, share - QPointF(away.x() / size.width(), away.y() / size.height()))
        self.moved.emit(self.zoom, self.centre)

    def share_at(self, point: QPointF) -> QPointF:
        target = self.target()
        away = point - target.topLeft()
        return QPointF(away.x() / max(target.width(), 1), away.y() / max(target.height(), 1))

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        about = QRectF(self.rect()).center() if about is None else about
        self._place(self.zoom * factor, self.share_at(about), about)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(_STEP ** (event.angleDelta().y() / 120), event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        factor = {"+": _STEP, "=": _STEP, "-": 1 / _STEP, "0": 0}.get(event.text())
        if factor is None:
            event.ignore()
        else:
            self.zoom_by(factor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = self.share_at(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._place(self.zoom, self._held, event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        actual = self.picture.width() / max(self._fitted().width(), 1)
        self.zoom_by(0 if self.zoom > 1 else max(actual, 2), event.position())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.picture.isNull():
                painter.setPen(theme.colour("muted"))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.caption)
                return
            target, shown = self.target(), self.picture
            pixels = (target.size() * self.devicePixelRatioF()).toSize()
            # Painting takes too few samples to shrink a picture without jagged edges.
            if self.zoom == 1 and 0 < pixels.width() < shown.width():
                if self._smaller.size() != pixels:
                    smooth = Qt.TransformationMode.SmoothTransformation
                    self._smaller = shown.scaled(pixels, mode=smooth)
                shown = self._smaller
            blurs = pixels.width() < 4 * shown.width()
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, blurs)
            painter.fillRect(target.adjusted(1, 1, -1, -1), chequers())
            painter.drawImage(target, shown)
            self.paint_over(painter, target)

    def paint_over(self, painter: QPainter, target: QRectF) -> None:
        pass

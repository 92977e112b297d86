"""Painting the part of a picture that is to be repainted."""

from collections import deque
from collections.abc import Callable

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QImage, QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPen, QShortcut
from PySide6.QtWidgets import QButtonGroup, QDialog, QSlider, QWidget

from wireloom.values import Image
from wireloom_editor import theme
from wireloom_editor.bridge import in_background
from wireloom_editor.pictures.decoding import decode
from wireloom_editor.pictures.zoom import ZoomView
from wireloom_editor.widgets import Label, button, column, icon_button, row

_UNDO_STEPS = 30
_Mode, _Format, _Button = QPainter.CompositionMode, QImage.Format, Qt.MouseButton


class MaskView(ZoomView):
    """The mask is the opaque part of `strokes`. `brush` is a width on the screen."""

    changed = Signal()
    resized_brush = Signal(int)
    largest = 2048

    def __init__(self) -> None:
        super().__init__()
        self.strokes, self.brush, self.erases = QImage(), 48, False
        self._before: deque[QImage] = deque(maxlen=_UNDO_STEPS)
        self._pointer: QPointF | None = None
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.loaded.connect(lambda: self._take(None))

    def _take(self, alpha: QImage | None) -> None:
        self.strokes = QImage(self.picture.size(), _Format.Format_ARGB32_Premultiplied)
        self.strokes.fill(Qt.GlobalColor.transparent if alpha is None else theme.colour("error"))
        if alpha is not None:
            self.strokes.setAlphaChannel(alpha)
        self._show()

    def _show(self) -> None:
        self.changed.emit()
        self.update()

    def _remember(self) -> None:
        self._before.append(self.levels())

    def levels(self) -> QImage:
        """White where it is painted, and black elsewhere."""
        alpha = self.strokes.convertToFormat(_Format.Format_Alpha8)
        alpha.reinterpretAsFormat(_Format.Format_Grayscale8)
        return alpha

    @property
    def is_empty(self) -> bool:
        blank = QImage(self.strokes.size(), self.strokes.format())
        blank.fill(Qt.GlobalColor.transparent)
        return self.strokes.isNull() or self.strokes == blank

    def start_from(self, mask: QImage) -> None:
        flat = mask.scaled(self.picture.size()).convertToFormat(_Format.Format_RGB32)
        self._take(flat.convertToFormat(_Format.Format_Grayscale8))

    def undo(self) -> None:
        if self._before:
            self._take(self._before.pop())

    def clear(self) -> None:
        self._remember()
        self._take(None)

    def invert(self) -> None:
        self._remember()
        levels = self.levels()
        levels.invertPixels()
        self._take(levels)

    def _stroke(self, start: QPointF, end: QPointF, erases: bool) -> None:
        target = self.target()
        scale = self.strokes.width() / target.width()
        start, end = ((point - target.topLeft()) * scale for point in (start, end))
        with QPainter(self.strokes) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if erases:
                painter.setCompositionMode(_Mode.CompositionMode_DestinationOut)
            round_end = Qt.PenCapStyle.RoundCap
            painter.setPen(QPen(theme.colour("error"), self.brush * scale, c=round_end))
            painter.drawPoint(end)
            painter.drawLine(start, end)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        if event.button() != _Button.MiddleButton and not self.strokes.isNull():
            self._remember()
            self._pointer = None
            self.mouseMoveEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at, buttons = event.position(), event.buttons()
        if buttons & _Button.MiddleButton or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            if buttons:
                super().mouseMoveEvent(event)
        elif buttons and not self.strokes.isNull():
            start = at if self._pointer is None else self._pointer
            self._stroke(start, at, self.erases or bool(buttons & _Button.RightButton))
        self._pointer = at
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._show()

    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := {"[": -6, "]": 6}.get(event.text()):
            self.resized_brush.emit(self.brush + step)
        else:
            super().keyPressEvent(event)

    def paint_over(self, painter: QPainter, target: QRectF) -> None:
        painter.setOpacity(0.6)
        painter.drawImage(target, self.strokes)
        if self._pointer is not None:
            painter.setOpacity(1)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for colour, width in (("shadow", 3), ("on_accent", 1)):
                painter.setPen(QPen(theme.colour(colour), width))
                painter.drawEllipse(self._pointer, self.brush / 2, self.brush / 2)


class MaskDialog(QDialog):
    def __init__(
        self, parent: QWidget, picture: Image, mask: Image | None, use: Callable[[QImage], object]
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Paint a mask")
        view = self.view = MaskView()
        self._size = QSlider(Qt.Orientation.Horizontal)
        self._size.setRange(4, 240)
        self._size.setValue(view.brush)
        self._size.setAccessibleName("Brush size")
        self._size.setFixedWidth(160)
        self._size.valueChanged.connect(self._set_brush)
        view.resized_brush.connect(self._size.setValue)
        brush, eraser = icon_button("paintbrush", "Brush"), icon_button("eraser", "Eraser")
        tools = QButtonGroup(self)
        for tool in (brush, eraser):
            tool.setCheckable(True)
            tools.addButton(tool)
        brush.setChecked(True)
        eraser.toggled.connect(lambda erases: setattr(view, "erases", erases))
        done = button("Use this mask", self.accept, "primary")
        done.setEnabled(False)
        done.setDefault(True)
        view.changed.connect(lambda: done.setEnabled(not view.is_empty))
        head = row(
            Label("Paint over what should change", "title"), None,
            brush, eraser, self._size,
            icon_button("undo-2", "Undo", view.undo),
            icon_button("contrast", "Invert", view.invert),
            icon_button("trash", "Clear", view.clear),
        )  # fmt: skip
        hint = Label(
            "The right button erases, the wheel zooms, Shift moves, [ ] set the size.", "hint"
        )
        foot = row(hint, None, button("Cancel", self.reject), done, spacing=8)
        self.setLayout(layout := column(head, view, foot, margins=22, spacing=10))
        layout.setStretch(1, 1)
        QShortcut(QKeySequence(QKeySequence.StandardKey.Undo), self, view.undo)
        self.accepted.connect(lambda: use(view.levels()))
        if mask:
            view.loaded.connect(lambda: self._load(mask))
        view.show_image(picture)
        view.setFocus()
        self.resize((self.screen().availableSize() * 0.85).boundedTo(QSize(1100, 900)))

    def _load(self, mask: Image) -> None:
        in_background(lambda: decode(mask, self.view.largest)[0], self.view.start_from, owner=self)

    def _set_brush(self, width: int) -> None:
        self.view.brush = width
        self.view.update()

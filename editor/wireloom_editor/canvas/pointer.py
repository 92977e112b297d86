"""The mouse on the canvas: which gesture a press begins, and what a click or a hover does."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QApplication

from wireloom_editor import theme
from wireloom_editor.canvas import adding
from wireloom_editor.canvas.gestures import BoxSelect, Gesture, Keys, Move, Pan, Resize
from wireloom_editor.canvas.hits import Hit, Part, hit_at
from wireloom_editor.canvas.painting import NO_BRUSH
from wireloom_editor.canvas.wire_drag import WireDrag

if TYPE_CHECKING:
    from wireloom_editor.canvas.widget import Canvas

Button, Cursor = Qt.MouseButton, Qt.CursorShape
_ADDING = Keys.ShiftModifier | Keys.ControlModifier
_EDGE, _SCROLL_MS, _MOST_SCROLL = 12, 16, 18
_CURSORS = {
    Part.PORT: Cursor.CrossCursor,
    Part.GRIP: Cursor.SizeFDiagCursor,
    Part.WIRE: Cursor.PointingHandCursor,
}


def _beyond(position: float, length: float) -> float:
    """How far a position is into either margin, at most the fastest scroll."""
    over = min(position - _EDGE, 0) + max(position - length + _EDGE, 0)
    return max(-_MOST_SCROLL, min(over / 2, _MOST_SCROLL))


class Pointer(QObject):
    """A press becomes a `gesture` once it has moved far enough not to be a click."""

    def __init__(self, canvas: "Canvas") -> None:
        super().__init__(canvas)
        self.canvas, self.document = canvas, canvas.document
        self.gesture: Gesture | None = None
        self._lingering: Gesture | None = None
        self._pressed: tuple[QPointF, Hit] | None = None
        self._at: QPointF | None = None
        self._hovered, self._keys, self._space = Hit(), Keys.NoModifier, False
        self._scroller = QTimer(self, interval=_SCROLL_MS)
        self._scroller.timeout.connect(self._scroll)
        canvas.picker.closed.connect(lambda: self.linger(None))
        self.document.changed.connect(self.cancel)

    def place(self) -> QPointF | None:
        """Where in the scene the pointer is, if it is over the canvas."""
        return None if self._at is None else self.canvas.to_scene(self._at)

    def hold_space(self, held: bool) -> None:
        self._space = held
        self._show_cursor()

    def linger(self, gesture: Gesture | None) -> None:
        """Keep a finished gesture in sight while the picker asks about it."""
        self._lingering = gesture
        self.canvas.viewport().update()

    def begin(self, gesture: Gesture) -> None:
        self.gesture, self._pressed, self._hovered = gesture, None, Hit()
        self._show_cursor()

    def press(self, event: QMouseEvent) -> None:
        self.cancel()
        self._at, document = event.position(), self.document
        at, button = self.canvas.to_scene(self._at), event.button()
        if button == Button.MiddleButton or (button == Button.LeftButton and self._space):
            self.begin(Pan(self.canvas, at))
            return
        hit, adds = hit_at(self.canvas.stage, at), bool(event.modifiers() & _ADDING)
        self._pressed = (self._at, hit) if button == Button.LeftButton else None
        if hit.part is Part.PORT and self._pressed:
            return
        if hit.item and adds and hit.item in document.selection:
            self._pressed = None
            document.select(item for item in document.selection if item != hit.item)
        elif hit.item not in document.selection:
            document.select([*(document.selection if adds else ()), hit.item])
        self.canvas.stage.mark(hit.link)

    def _gesture_for(self, start: QPointF, hit: Hit) -> Gesture:
        if hit.part is Part.PORT:
            return WireDrag.from_port(self.canvas, start, hit)
        if hit.part is Part.GRIP:
            return Resize(self.canvas, start, hit.item)
        return Move(self.canvas, start, hit.item) if hit.item else BoxSelect(self.canvas, start)

    def move(self, position: QPointF, keys: Keys) -> None:
        self._at, self._keys, canvas = position, keys, self.canvas
        if self._pressed:
            start, hit = self._pressed
            if (position - start).manhattanLength() < QApplication.startDragDistance() / 2:
                return
            self.begin(self._gesture_for(canvas.to_scene(start), hit))
        if self.gesture:
            self._follow(self.gesture, position)
            if self.gesture.scrolls and not self._scroller.isActive():
                self._scroller.start()
        elif (hit := hit_at(canvas.stage, canvas.to_scene(position))) != self._hovered:
            if Part.PORT in (hit.part, self._hovered.part):
                canvas.viewport().update()
            self._hovered = hit
            self._show_cursor()

    def _follow(self, gesture: Gesture, position: QPointF) -> None:
        gesture.at = self.canvas.to_scene(position)
        gesture.move(self._keys)
        self.canvas.viewport().update()

    def _scroll(self) -> None:
        at, view = self._at, self.canvas.viewport()
        if self.gesture and at is not None:
            step = QPointF(_beyond(at.x(), view.width()), _beyond(at.y(), view.height()))
            if not step.isNull():
                self.canvas.pan(-step)
                self._follow(self.gesture, at)

    def _end(self) -> Gesture | None:
        gesture, self.gesture, self._pressed, self._hovered = self.gesture, None, None, Hit()
        if gesture:
            self._scroller.stop()
            self._show_cursor()
            self.canvas.viewport().update()
        return gesture

    def release(self, keys: Keys) -> None:
        clicked = self._pressed[1] if self._pressed else Hit()
        if gesture := self._end():
            gesture.finish()
        elif clicked.item and not keys & _ADDING:
            self.document.select([clicked.item])

    def cancel(self) -> bool:
        """Whether there was a gesture to give up."""
        if gesture := self._end():
            gesture.cancel()
        return gesture is not None

    def leave(self) -> None:
        self._at, self._hovered = None, Hit()

    def double_click(self, event: QMouseEvent) -> None:
        canvas, at = self.canvas, self.canvas.to_scene(event.position())
        if event.button() != Button.LeftButton or self._space or event.modifiers() & _ADDING:
            self.press(event)
            return
        self.cancel()
        hit = hit_at(canvas.stage, at)
        if hit.item:
            self.document.select([hit.item])
            canvas.open_item(hit.item, hit.part, "" if hit.output else hit.port)
        else:
            adding.search_at(canvas, at, hit.link)

    def _show_cursor(self) -> None:
        resting = Cursor.OpenHandCursor if self._space else _CURSORS.get(self._hovered.part)
        shape = self.gesture.cursor if self.gesture else resting or Cursor.ArrowCursor
        self.canvas.viewport().setCursor(shape)

    def paint(self, painter: QPainter) -> None:
        hit = self._hovered
        if gesture := self.gesture or self._lingering:
            gesture.paint(painter)
        elif hit.part is Part.PORT:
            painter.setBrush(NO_BRUSH)
            painter.setPen(QPen(theme.colour("accent"), 1.5))
            x = self.canvas.board.cards[hit.item].port(hit.port, hit.output).x()
            painter.drawEllipse(QPointF(x, hit.y), 9, 9)

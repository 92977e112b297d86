"""A strip with a cell for each item, coloured by its state. A click picks the item."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from wireloom_editor import theme
from wireloom_editor.panels.run import wording
from wireloom_editor.runs.results import Level

_MOST_CELLS, _WIDEST = 120, 26


class ItemStrip(QWidget):
    """With more items than cells, a cell stands for its first failure, else for its first item."""

    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._level: Level | None = None
        self._numbers: list[int] = []
        self.setFixedHeight(12)
        self.setAccessibleName("Items")
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_level(self, level: Level, failed: list[int]) -> None:
        total = len(level.numbers)
        cells = min(total, _MOST_CELLS)
        self._level = level
        self._numbers = [-(-cell * total // cells) for cell in range(cells)]
        for number in [*reversed(failed), *([] if level.picked is None else [level.picked])]:
            self._numbers[number * cells // total] = number
        self.update()

    def _cell_width(self) -> float:
        return min(self.width() / max(len(self._numbers), 1), _WIDEST)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._level is None:
            return
        width = self._cell_width()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for cell, number in enumerate(self._numbers):
                state, picked = self._level.child(number), number == self._level.picked
                ink = wording.look_of(state)[1] if state else "outline"
                margin = 0 if picked else 3
                painter.setBrush(theme.colour(ink, 1 if picked else 0.7))
                box = QRectF(cell * width, margin, width - min(2, width / 4), 12 - 2 * margin)
                painter.drawRoundedRect(box, 2, 2)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        cell = int(event.position().x() // self._cell_width())
        if 0 <= cell < len(self._numbers):
            self.picked.emit(self._numbers[cell])

    mouseMoveEvent = mousePressEvent

"""When each node, item and round ran, how long it waited, and what it cost."""

import math
from collections.abc import Iterator
from itertools import islice

from PySide6.QtCore import QRect, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from wireloom.events import NodeState
from wireloom_editor import theme
from wireloom_editor.panels.run import wording
from wireloom_editor.panels.run.rows import RIGHT, RowList, stamp, write
from wireloom_editor.runs.timing import duration
from wireloom_editor.widgets import column

_NAMES, _INDENT = 200, 14
_COLUMNS = (("Time", 78), ("Waited", 70), ("Tokens in → out", 124), ("Cost", 70))
_ROWS_INSIDE, _MARKS = 20_000, 60


def _depth(state: NodeState) -> int:
    return max(sum(1 for _ in state.lineage()) - 2, 0)


def _name(state: NodeState) -> str:
    if state.parent is None:
        return "Whole run"
    if state.name:
        return f"call of {state.name}"
    own = state.at[len(state.parent.at) :].removeprefix("/")
    return f"item {own[1:-1]}" if own[1:-1].isdecimal() and own[0] == "[" else own.strip("[]")


def _figures(state: NodeState) -> list[str]:
    waited = sum(end - start for start, end in wording.waits_of(state))
    return [
        duration(wording.elapsed(state)),
        duration(waited) if waited else "",
        wording.tokens(state.usage) or ("reused" if state.reused else ""),
        wording.cost(state.usage),
    ]


def _cells(rect: QRect) -> Iterator[QRect]:
    left = rect.right() - 12 - sum(width for _, width in _COLUMNS)
    for _, width in _COLUMNS:
        yield QRect(left, rect.top(), width, rect.height())
        left += width


def _track(rect: QRect) -> QRectF:
    return QRectF(_NAMES, rect.top(), max(next(_cells(rect)).left() - _NAMES, 20), rect.height())


def _ticks(span: float, width: float) -> Iterator[float]:
    rough = span * 90 / width
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    step = max(step, 0.001) if step < 50 else 60 * math.ceil(step / 60)
    return (number * step for number in range(int(span / step) + 1))


class Bars(RowList[NodeState]):
    """Enter or a double click on a row gives its address as `chosen`."""

    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__("Timeline", 24)
        self.run, self.span = NodeState(""), 1.0
        self._open = {""}
        self.activated.connect(lambda index: self.chosen.emit(self.rows[index.row()].at))

    def show_run(self, run: NodeState) -> None:
        self.run, self.span = run, max(wording.elapsed(run), 0.001)
        rows: list[NodeState] = []
        self._gather(run, rows)
        self.set_rows(rows)

    def _gather(self, state: NodeState, rows: list[NodeState]) -> None:
        rows.append(state)
        opened = self._open
        for child in islice(state.children.values(), _ROWS_INSIDE):
            if child.at in opened:
                self._gather(child, rows)
            else:
                rows.append(child)

    def _unfold(self, state: NodeState, opened: bool) -> None:
        (self._open.add if opened else self._open.discard)(state.at)
        self.show_run(self.run)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        state, place = self.current(), event.position().toPoint()
        if state and self.indexAt(place).isValid() and place.x() < 26 + _depth(state) * _INDENT:
            self._unfold(state, state.at not in self._open)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right) and (state := self.current()):
            self._unfold(state, event.key() == Qt.Key.Key_Right)
        else:
            super().keyPressEvent(event)

    def spoken(self, row: NodeState) -> str:
        named = zip(_COLUMNS, _figures(row), strict=True)
        figures = (f"{title} {figure}" for (title, _), figure in named if figure)
        return ", ".join([_name(row), row.status, *figures])

    def paint_row(self, painter: QPainter, rect: QRect, row: NodeState) -> None:
        left, (icon, ink) = 10 + _depth(row) * _INDENT, wording.look_of(row)
        if row.children and row.parent:
            arrow = "chevron-down" if row.at in self._open else "chevron-right"
            stamp(painter, left, rect, arrow, "muted")
        stamp(painter, left + 17, rect, icon, ink)
        painter.setFont(theme.font(bold=row.parent is None))
        names = QRect(left + 37, rect.top(), _NAMES - left - 43, rect.height())
        write(painter, names, _name(row), "text")
        painter.setFont(theme.font(12))
        for cell, figure in zip(_cells(rect), _figures(row), strict=True):
            write(painter, cell, figure, "muted", RIGHT)
        self._paint_bar(painter, _track(rect), row, ink)

    def _paint_bar(self, painter: QPainter, track: QRectF, state: NodeState, ink: str) -> None:
        def box(start: float, end: float, margin: float) -> QRectF:
            left = track.left() + (start - self.run.started) / self.span * track.width()
            width = max((end - start) / self.span * track.width(), 2)
            return QRectF(left, track.top() + margin, width, track.height() - 2 * margin)

        for tick in _ticks(self.span, track.width()):
            x = round(track.left() + tick / self.span * track.width())
            painter.fillRect(QRectF(x, track.top(), 1, track.height()), theme.colour("border"))
        if not state.started:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        ink = "accent" if ink == "amber" else ink
        painter.setBrush(theme.colour(ink, 0.35 if state.children else 1))
        start = state.started
        for began, ended in [*wording.waits_of(state)[-_MARKS:], (wording.end_of(state), 0)]:
            painter.drawRoundedRect(box(start, began, 7), 3, 3)
            if ended:
                painter.fillRect(box(began, ended, 10.5), theme.colour("amber"))
            start = ended
        if state.parent and state.children:
            for child in islice(state.children.values(), _MARKS * (len(state.children) <= _MARKS)):
                end = wording.end_of(child)
                painter.fillRect(box(end, end, 7), theme.colour(wording.look_of(child)[1]))


class _Scale(QWidget):
    def __init__(self, bars: Bars) -> None:
        super().__init__()
        self._bars = bars
        self.setFixedHeight(24)

    def paintEvent(self, event: QPaintEvent) -> None:
        rect = QRect(0, 0, self._bars.viewport().width(), self.height())
        track, span = _track(rect), self._bars.span
        with QPainter(self) as painter:
            painter.setFont(theme.font(11))
            for cell, (title, _) in zip(_cells(rect), _COLUMNS, strict=True):
                write(painter, cell, title, "faint", RIGHT)
            for tick in _ticks(span, track.width()):
                x = round(track.left() + tick / span * track.width())
                text = duration(tick).removesuffix(" 00 s") if tick else "0"
                write(painter, QRect(x, 0, 80, rect.height()), text, "faint")
            for x, height, ink, word in (
                (27, 8, "success", "working"),
                (105, 3, "amber", "waiting"),
            ):
                painter.fillRect(QRectF(x, 12 - height / 2, 14, height), theme.colour(ink))
                write(painter, QRect(x + 19, 0, 56, rect.height()), word, "faint")


class Timeline(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.bars = Bars()
        self._scale = _Scale(self.bars)
        self.setLayout(column(self._scale, self.bars, spacing=0))

    def show_run(self, run: NodeState) -> None:
        self.bars.show_run(run)
        self._scale.update()

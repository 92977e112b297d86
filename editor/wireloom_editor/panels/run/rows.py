"""A list whose rows are painted, and whose cost is that of the rows in view."""

import functools
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QAbstractListModel, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from wireloom_editor import theme
from wireloom_editor.viewers.table import ROOT, Index

Row = TypeVar("Row")
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_SPOKEN = (Qt.ItemDataRole.DisplayRole.value, Qt.ItemDataRole.AccessibleTextRole.value)


def write(
    painter: QPainter, room: QRect, text: str, ink: str, align: Qt.AlignmentFlag = LEFT
) -> None:
    if text:
        fitted = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room.width())
        painter.setPen(theme.colour(ink))
        painter.drawText(room, align, fitted)


def stamp(painter: QPainter, x: int, row: QRect, icon: str, ink: str) -> None:
    painter.drawPixmap(
        x,
        row.center().y() - 6,
        _pixmap(icon, ink, painter.device().devicePixelRatioF(), theme.is_dark()),
    )


@functools.cache
def _pixmap(icon: str, ink: str, scale: float, dark: bool) -> QPixmap:
    pixmap = QPixmap(QSize(14, 14) * scale)
    pixmap.setDevicePixelRatio(scale)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        theme.draw_icon(painter, icon, QRectF(0, 0, 14, 14), ink)
    return pixmap


class _Model(QAbstractListModel):
    def __init__(self, view: "RowList[Any]") -> None:
        super().__init__(view)
        self._view = view

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self._view.rows)

    def data(self, index: Index, role: int = 0) -> Any:
        return self._view.spoken(self._view.rows[index.row()]) if role in _SPOKEN else None


class _Painter(QStyledItemDelegate):
    def __init__(self, view: "RowList[Any]") -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            focused = self._view.hasFocus()
            painter.setPen(theme.colour("accent", 0.6 if focused else 0))
            painter.setBrush(theme.colour("selection"))
            painter.drawRoundedRect(QRectF(option.rect).adjusted(4.5, 0.5, -4.5, -0.5), 6, 6)
        painter.setFont(theme.font())
        self._view.paint_row(painter, option.rect, self._view.rows[index.row()])


class RowList(QTableView, Generic[Row]):
    def __init__(self, name: str, height: int) -> None:
        super().__init__(showGrid=False)
        self.setTabKeyNavigation(False)
        self.rows: Sequence[Row] = []
        self._model = _Model(self)
        self.setModel(self._model)
        self.setItemDelegate(_Painter(self))
        self.setAccessibleName(name)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setMinimumSectionSize(height)
        self.verticalHeader().setDefaultSectionSize(height)
        self.horizontalHeader().hide()
        self.verticalHeader().hide()

    def set_rows(self, rows: Sequence[Row]) -> None:
        """The view keeps its place."""
        model, before, after = self._model, len(self.rows), len(rows)
        if after > before:
            model.beginInsertRows(ROOT, before, after - 1)
            self.rows = rows
            model.endInsertRows()
        elif after < before:
            model.beginRemoveRows(ROOT, after, before - 1)
            self.rows = rows
            model.endRemoveRows()
        self.rows = rows
        self.viewport().update()

    def current(self) -> Row | None:
        index = self.currentIndex()
        return self.rows[index.row()] if index.isValid() else None

    def paint_row(self, painter: QPainter, rect: QRect, row: Row) -> None:
        raise NotImplementedError

    def spoken(self, row: Row) -> str:
        """For screen readers, and for finding a row by typing."""
        raise NotImplementedError

"""A table, or a list of objects as one. Its columns can be dragged to the canvas."""

import math
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QTableView

from wireloom.values import Table
from wireloom_editor import theme
from wireloom_editor.viewers.base import Viewer, drag_reference, one_line
from wireloom_editor.viewers.text import whole_characters
from wireloom_editor.widgets import tidy_table

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
_PAGE, _SAMPLE = 2_000, 20
_DISPLAY, _ALIGNMENT = Qt.ItemDataRole.DisplayRole.value, Qt.ItemDataRole.TextAlignmentRole.value
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsDragEnabled


def is_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(row, dict) for row in value[:_SAMPLE])


def as_table(rows: list[Any]) -> Table:
    """What is no object, such as a skipped item, keeps its place as a row."""
    return Table.from_records([row if isinstance(row, dict) else {"": row} for row in rows])


def _cell(value: Any) -> str:
    return "" if value is None else whole_characters(one_line(value))


class _Model(QAbstractTableModel):
    table, first = Table([], []), 0

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.table.columns)

    def value(self, index: Index) -> Any:
        row = self.table.rows[index.row()]
        return row[index.column()] if index.column() < len(row) else None

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role == _DISPLAY:
            return _cell(self.value(index))
        return _RIGHT if role == _ALIGNMENT and type(self.value(index)) in (int, float) else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role != _DISPLAY:
            return None
        across = orientation == Qt.Orientation.Horizontal
        return _cell(self.table.columns[section]) if across else self.first + section

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _FLAGS


class _Grid(QTableView):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__(wordWrap=False)
        self.setDragEnabled(True)
        self._viewer, self.cells = viewer, _Model(self)
        self.setModel(self.cells)
        tidy_table(self)

    def startDrag(self, actions: Qt.DropAction) -> None:
        column = self.cells.table.columns[self.currentIndex().column()]
        drag_reference(self, self._viewer.reference((column,)))


class TableViewer(Viewer):
    def __init__(self) -> None:
        super().__init__()
        self.grid = _Grid(self)
        self.grid.activated.connect(self._activate)
        self.fill_with(self.grid, "Table")

    def pages(self, value: Any) -> int:
        return math.ceil(len(value) / _PAGE)

    def display(self, value: Any, page: int) -> None:
        model, shown = self.grid.cells, slice(page * _PAGE, (page + 1) * _PAGE)
        whole = isinstance(value, Table)
        table = Table(value.columns, value.rows[shown]) if whole else as_table(value[shown])
        model.beginResetModel()
        model.table, model.first = table, shown.start
        model.endResetModel()
        metrics = QFontMetrics(theme.font())
        for number, name in enumerate(table.columns[:_SAMPLE]):
            cells = [name, *(row[number] for row in table.rows[:_SAMPLE] if number < len(row))]
            widest = metrics.horizontalAdvance(max(map(_cell, cells), key=len))
            self.grid.setColumnWidth(number, min(widest, 320) + 24)

    def _activate(self, index: QModelIndex) -> None:
        model = self.grid.cells
        self.opened.emit(_cell(model.table.columns[index.column()]), model.value(index))

"""A read-only table whose rows are fetched as they come into view."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtWidgets import QTableView

from wireloom.values import SKIPPED
from wireloom_editor import theme
from wireloom_editor.viewers.base import one_line
from wireloom_editor.viewers.text import whole_characters
from wireloom_editor.widgets import tidy_table

Index = QModelIndex | QPersistentModelIndex
Fetch = Callable[[int, int], list[list[Any]]]
"""Gives so many rows, from this one on."""

_ROOT = QModelIndex()
_PAGE, _PAGES_KEPT = 50, 8
_Role = Qt.ItemDataRole


def _cell(value: Any) -> str:
    return "" if value is None or value is SKIPPED else whole_characters(one_line(value))


class _Model(QAbstractTableModel):
    def __init__(self, grid: "Grid") -> None:
        super().__init__(grid)
        self.columns: list[str] = []
        self.count = 0
        self.fetch: Fetch = lambda *_: []
        self.pages: dict[int, list[list[Any]]] = {}
        self._grid = grid

    def rowCount(self, parent: Index = _ROOT) -> int:
        return self.count

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.columns)

    def row(self, number: int) -> list[Any]:
        page, place = divmod(number, _PAGE)
        if page not in self.pages:
            if len(self.pages) >= _PAGES_KEPT:
                self.pages.clear()
            self.pages[page] = self.fetch(page * _PAGE, _PAGE)
        return self.pages[page][place]

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole:
            return _cell(self.row(index.row())[index.column()])
        if role == _Role.ForegroundRole:
            ink = self._grid.ink(self.row(index.row()), index.column())
            return theme.colour(ink) if ink else None
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        if role != _Role.DisplayRole:
            return None
        across = orientation == Qt.Orientation.Horizontal
        return _cell(self.columns[section]) if across else section + 1


class Grid(QTableView):
    """`ink` names the theme's colour for a row's cell, or is empty for the usual one."""

    moved = Signal()

    def __init__(self, name: str, ink: Callable[[list[Any], int], str]) -> None:
        super().__init__(wordWrap=False)
        self.ink, self._cells = ink, _Model(self)
        self.setAccessibleName(name)
        self.setModel(self._cells)
        tidy_table(self)
        self.selectionModel().currentChanged.connect(self.moved)

    def show_rows(
        self, columns: list[str], count: int, fetch: Fetch, widths: Mapping[int, int] | None = None
    ) -> None:
        """A column that is not in `widths` fits its first rows."""
        cells = self._cells
        cells.beginResetModel()
        cells.columns, cells.count, cells.fetch, cells.pages = columns, count, fetch, {}
        cells.endResetModel()
        sample = [columns, *map(cells.row, range(min(count, 20)))]
        for number in range(min(len(columns), 50)):
            widest = self.fontMetrics().horizontalAdvance(
                max((_cell(one[number]) for one in sample), key=len)
            )
            self.setColumnWidth(number, (widths or {}).get(number, min(widest, 260) + 24))
        self.moved.emit()

    def refresh(self) -> None:
        """The rows in view are fetched again."""
        self._cells.pages.clear()
        self.viewport().update()

    def row(self, number: int) -> list[Any]:
        return self._cells.row(number)

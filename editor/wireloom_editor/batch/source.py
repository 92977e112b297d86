"""The table that a batch is to run on, and which of its columns feeds each input."""

import itertools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from wireloom.batch import match_columns
from wireloom.errors import WireloomError
from wireloom.settings import load_settings
from wireloom.signature import Port
from wireloom.tables.files import open_table
from wireloom_editor.viewers.base import one_line
from wireloom_editor.widgets import ComboBox, Label, LineEdit, row

PREVIEWED = 200
_READING = {
    "sheet": "Sheet",
    "header_row": "Header row",
    "separator": "Separator",
    "encoding": "Encoding",
}
_SETTING = re.compile(rf"`({'|'.join(_READING)})`")
_ACROSS = 3


class Preview(NamedTuple):
    """The first rows. Without `columns`, the last note says why it cannot be read."""

    columns: list[str]
    rows: list[list[Any]]
    notes: list[str]


def preview(path: Path, reading: Mapping[str, Any]) -> Preview:
    notes: list[str] = []
    try:
        table = open_table(path, load_settings().limits, notes.append, **reading)
        return Preview(table.columns, list(itertools.islice(table.rows, PREVIEWED)), notes)
    except WireloomError as error:
        return Preview([], [], [f"{path.name}: {error}"])


class Reading(QWidget):
    """How the file is read. It stays out of sight until a message points to it."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._fields = {name: LineEdit(title, "found out") for name, title in _READING.items()}
        line = row(spacing=8)
        for name, field in self._fields.items():
            line.addWidget(Label(_READING[name], "muted"))
            line.addWidget(field, 1)
            field.editingFinished.connect(self._take)
        self.setLayout(line)
        self.reset()

    def reset(self) -> None:
        self.values: dict[str, Any] = {}
        for field in self._fields.values():
            field.clear()
        self.hide()

    def _take(self) -> None:
        typed: dict[str, Any] = {n: one.text() for n, one in self._fields.items() if one.text()}
        if (number := typed.pop("header_row", "").strip()).isdecimal():
            typed["header_row"] = int(number[:9])
        if typed != self.values:
            self.values = typed
            self.edited.emit()

    def worded(self, message: str) -> str:
        """With these fields by their titles."""
        if _SETTING.search(message):
            self.show()
        return _SETTING.sub(lambda found: f"“{_READING[found[1]]}”", message)


class Matching(QWidget):
    """A list for each input: a column, or else the value that it has in the editor."""

    def __init__(self) -> None:
        super().__init__()
        self._lists: dict[str, ComboBox] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(8)
        for place in range(_ACROSS):
            self._grid.setColumnStretch(2 * place + 1, 1)

    def offer(
        self, ports: Mapping[str, Port], values: Mapping[str, Any], columns: list[str]
    ) -> None:
        """What was chosen before stays chosen, if it is still there."""
        before, matched = self.columns(), match_columns(list(ports), columns)
        while item := self._grid.takeAt(0):
            if old := item.widget():
                old.hide()
                old.deleteLater()
        self._lists = {name: ComboBox(f"Column for {name}") for name in ports if columns}
        for number, (name, choices) in enumerate(self._lists.items()):
            value = one_line(values.get(name, ports[name].default), 40) or "empty"
            has_value = name in values or not ports[name].required
            choices.addItem(f"Always: {value}" if has_value else "Choose a column…", "")
            for column in columns:
                choices.addItem(one_line(column, 60), column)
            kept = before.get(name) in columns
            choices.setCurrentIndex(
                1 + (columns.index(before[name]) if kept else matched.get(name, -1))
            )
            down, across = divmod(number, _ACROSS)
            self._grid.addWidget(Label(f"{name} ←"), down, 2 * across)
            self._grid.addWidget(choices, down, 2 * across + 1)

    def columns(self) -> dict[str, str]:
        """The header for each input, or "" for none."""
        return {name: choices.currentData() for name, choices in self._lists.items()}

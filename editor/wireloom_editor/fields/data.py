"""Editors for lists and for structured data."""

import json
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from wireloom.formats import SyntaxFault, parse_json, parse_yaml
from wireloom.settings import Limits
from wireloom.values import FILE, FLOAT, IMAGE, INT, to_json, unspell
from wireloom_editor.dialogs.file_choice import choose_files
from wireloom_editor.fields.base import Field
from wireloom_editor.fields.lines import file_filter, read_number, shown, typed_path
from wireloom_editor.widgets import TextArea, icon_button

_SHORT = 40


def _as_json(value: Any) -> str:
    data = to_json(unspell(value))
    text = json.dumps(data, ensure_ascii=False)
    return text if len(text) <= _SHORT else json.dumps(data, ensure_ascii=False, indent=2)


class DataField(Field):
    """JSON, or the YAML that is quicker to type."""

    empty, least_rows = "JSON or YAML", 2

    def build(self) -> QWidget:
        self.area = TextArea(self.least_rows, 12)
        self.area.setPlaceholderText(self.placeholder(self.empty))
        self.area.textChanged.connect(self._typed)
        self._text = ""
        return self.area

    def _typed(self) -> None:
        if (text := self.area.text()) != self._text:
            self._text = text
            self.remark("")
            self.commit(self.read(text) if text.strip() else None)

    def read(self, text: str) -> Any:
        try:
            return parse_json(text, Limits())
        except SyntaxFault:
            pass
        try:
            return parse_yaml(text, Limits())
        except SyntaxFault as error:
            self.remark(f"Taken as plain text, because on line {error.line} {error.reason}")
            return text

    def write(self, value: Any) -> str:
        return _as_json(value)

    def display(self, value: Any) -> None:
        self._text = "" if value is None else self.write(value)
        self.area.set_text(self._text)


class AnyField(DataField):
    """Text, unless it is valid JSON. Where a node composes text, text stays text even then."""

    empty, least_rows = "", 1

    def read(self, text: str) -> Any:
        if self.port.composed and not self._was_data:
            return text
        try:
            return parse_json(text, Limits())
        except SyntaxFault:
            return text

    def display(self, value: Any) -> None:
        self._was_data = isinstance(value, list | dict)
        super().display(value)

    def write(self, value: Any) -> str:
        plain = type(value) is str and self.read(value) == value
        return value if plain else _as_json(value)


class LinesField(DataField):
    """One item on each line. A list that lines cannot show is edited as data."""

    empty = "One item on each line"

    def build(self) -> QWidget:
        if self.port.type.item in (FILE, IMAGE):
            button = icon_button("folder-open", f"Add files to {self.port.name}")
            button.clicked.connect(self._browse)
            self.row.addWidget(button, alignment=Qt.AlignmentFlag.AlignTop)
        return super().build()

    def _browse(self) -> None:
        def add(paths: list[Path]) -> None:
            before = self.value() if isinstance(self.value(), list) else []
            self.commit([*before, *(typed_path(path, self.folder) for path in paths)])
            self.display(self.value())

        choose_files(self, self.port.name, self.folder, file_filter(self.port.type.item), add)

    def read(self, text: str) -> Any:
        if not self._as_lines:
            return super().read(text)
        kind, lines = self.port.type.item, [line for line in text.split("\n") if line.strip()]
        return [read_number(line, kind) for line in lines] if kind in (INT, FLOAT) else lines

    def display(self, value: Any) -> None:
        items = [] if value is None else value if isinstance(value, list) else [value]
        self._as_lines = all(
            isinstance(item, str | int | float) and "\n" not in str(item) and str(item).strip()
            for item in items
        )
        super().display(value)

    def write(self, value: Any) -> str:
        if not self._as_lines:
            return _as_json(value)
        return "\n".join(map(shown, value if isinstance(value, list) else [value]))

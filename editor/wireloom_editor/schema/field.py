"""The editor for a `schema`: a list of fields, or JSON Schema for what such a list cannot say."""

from collections import Counter
from itertools import pairwise
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QWidget

from wireloom.errors import WireloomError
from wireloom.schemas import read_schema
from wireloom.signature import Port
from wireloom.values import JSON, unspell
from wireloom_editor.fields.base import Field
from wireloom_editor.fields.data import DataField
from wireloom_editor.schema.rows import CHOICE, KINDS, SCHEMA, Row, rows_of, written
from wireloom_editor.widgets import ComboBox, LineEdit, button, column, icon_button, row, sentence


def choose(port: Port) -> type[Field] | None:
    return SchemaField if (port.name, port.type) == (SCHEMA, JSON) else None


class _RowEditor(QFrame):
    changed = Signal()

    def __init__(self, shown: Row, number: int) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.name = LineEdit(f"Name of field {number}", "name")
        self._kind = ComboBox(f"Type of field {number}")
        self._kind.addItems(KINDS)
        self._kind.setCurrentText(shown.kind)
        self._choices = LineEdit(f"Choices of field {number}", "choices, with commas between")
        self._help = LineEdit(f"Description of field {number}", "what to put there (optional)")
        self.remove = icon_button("x", f"Remove field {number}")
        self.remove.setObjectName("small")
        self.controls = (self.name, self._kind, self._choices, self._help, self.remove)
        top = row(self.name, self._kind, self.remove, spacing=4)
        top.setStretch(0, 1)
        top.setStretch(1, 1)
        self.setLayout(column(top, self._choices, self._help, margins=5, spacing=4))
        texts = (shown.name, ", ".join(shown.choices), shown.help)
        for box, text in zip((self.name, self._choices, self._help), texts, strict=True):
            box.setText(text)
            box.setCursorPosition(0)
            box.textEdited.connect(self.changed)
        self._choices.setVisible(shown.kind == CHOICE)
        self._kind.activated.connect(self._kind_chosen)

    def _kind_chosen(self) -> None:
        self._choices.setVisible(self._kind.currentText() == CHOICE)
        if self._choices.isVisible():
            self._choices.setFocus()
        self.changed.emit()

    def value(self) -> Row:
        choices = dict.fromkeys(filter(None, map(str.strip, self._choices.text().split(","))))
        name, kind = self.name.text().strip(), self._kind.currentText()
        return Row(name, kind, self._help.text().strip(), tuple(choices))


class SchemaField(Field):
    def build(self) -> QWidget:
        self._rows: list[_RowEditor] = []
        self._as_json = False
        self._list = column(spacing=5)
        self._json = DataField(self.port._replace(name="JSON Schema"), self.folder)
        self._json.edited.connect(self._typed)
        self._add = button("Add field", self._add_row, "link", "plus")
        self._switch = button("", self._switched, "link")
        holder = QWidget()
        holder.setLayout(
            column(self._list, self._json, row(self._add, None, self._switch), spacing=4)
        )
        holder.setFocusProxy(self._add)
        return holder

    def display(self, value: Any) -> None:
        rows = rows_of(value)
        self._as_json = self._as_json or rows is None
        self._json.set_value(value)
        self._show_rows([] if self._as_json else rows or [])
        self._json.setVisible(self._as_json)
        self._add.setVisible(not self._as_json)
        self._switch.setText("Edit as fields" if self._as_json else "Edit as JSON")
        self._switch.setAccessibleName(self._switch.text())
        self._switch.setVisible(rows is not None)
        self._check(value)

    def _show_rows(self, rows: list[Row]) -> None:
        for editor in self._rows:
            editor.hide()
            editor.deleteLater()
        self._rows = []
        for shown in rows:
            self._append(shown)

    def _append(self, shown: Row) -> None:
        editor = _RowEditor(shown, len(self._rows) + 1)
        editor.changed.connect(self._rows_changed)
        editor.remove.clicked.connect(lambda: self._remove(editor))
        editor.name.returnPressed.connect(self._add_row)
        self._list.addWidget(editor)
        editor.show()
        self._rows.append(editor)
        # Controls that are made later would come last in the window's order.
        controls = [control for one in self._rows for control in one.controls]
        for pair in pairwise([self._json.input, *controls, self._add, self._switch]):
            QWidget.setTabOrder(*pair)

    def _add_row(self) -> None:
        if not self._rows or self._rows[-1].value().name:
            self._append(Row(""))
        self._rows[-1].name.setFocus()

    def _remove(self, editor: _RowEditor) -> None:
        self._add.setFocus()
        self._show_rows([one.value() for one in self._rows if one is not editor])
        self._rows_changed()

    def _rows_changed(self) -> None:
        rows = [editor.value() for editor in self._rows]
        names = Counter(row.name for row in rows if row.name)
        twice = [name for name, count in names.items() if count > 1]
        self.remark(f"Two fields are named {twice[0]}. Only the last counts." if twice else "")
        self.commit(written(rows))

    def _typed(self, value: Any) -> None:
        self.commit(value)
        self._switch.setVisible(rows_of(value) is not None)
        self._check(value)

    def _check(self, value: Any) -> None:
        try:
            if self._as_json:
                read_schema(unspell(value))
            self.remark("")
        except WireloomError as error:
            self.remark(sentence(str(error)))

    def _switched(self) -> None:
        self._as_json = not self._as_json
        self.display(self.value())

"""Editors for what names other parts of the graph: references, nodes and ports."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QComboBox, QWidget

from wireloom.graph import CALL_PORT, INPUTS, Ref, Source, refs_of
from wireloom.plan import descendants
from wireloom.signature import Port
from wireloom.values import Type
from wireloom_editor.document import Document, port_of_input
from wireloom_editor.fields import Field
from wireloom_editor.fields.lines import shown
from wireloom_editor.widgets import ComboBox, Label, LineEdit, button, column, icon_button, row

Options = Callable[[], Sequence[str]]


def upstream_nodes(document: Document, name: str) -> list[str]:
    """Those that the node can depend on without making a cycle."""
    below = descendants(document.graph, [name])
    return [other for other in document.graph.nodes if other not in below]


def references(document: Document, name: str, takes: Callable[[Type], object]) -> list[str]:
    """The outputs and graph inputs that the node could use."""
    graph = document.graph
    found = [f"{INPUTS}.{one}" for one in graph.inputs if takes(port_of_input(graph, one).type)]
    for other in upstream_nodes(document, name):
        ports = document.describe(other).signature.outputs.values()
        found += [f"{other}.{port.name}" for port in ports if takes(port.type)]
    return found


def calls(document: Document, name: str) -> list[str]:
    return [f"{other}.{CALL_PORT}" for other in upstream_nodes(document, name)]


def source_text(source: Source | None) -> str | None:
    if source is None:
        return None
    text = ", ".join(map(str, refs_of(source)))
    return f"[{text}]" if isinstance(source, list) else text


def parse_source(text: str | None) -> Source | None:
    if not text:
        return None
    if not text.startswith("[") and "," not in text:
        return Ref.parse(text)
    return [Ref.parse(part) for part in text.strip("[]").split(",") if part.strip()]


class NameField(Field):
    """Picked from a list that is made when it opens, or typed, and then taken when finished.

    Where it `gathers`, a reference that is picked joins those that are there.
    """

    is_typed = False
    gathers = False

    def __init__(self, name: str, placeholder: str, options: Options) -> None:
        self._options, self._placeholder = options, placeholder
        super().__init__(Port(name), Path())

    def build(self) -> QWidget:
        self.box, self.edit = ComboBox(), LineEdit(self.port.name, self._placeholder)
        self.box.setLineEdit(self.edit)
        self.box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.box.opening.connect(self._list)
        self.box.activated.connect(self._picked)
        self.edit.editingFinished.connect(self._finish)
        return self.box

    def _list(self) -> None:
        text = self.edit.text()
        self.box.clear()
        self.box.addItems(self._options())
        self.display(text)
        self.remark("" if self.box.count() else "Nothing in the graph fits here yet.")

    def _picked(self) -> None:
        picked = self.box.findText(self.edit.text()) >= 0
        if picked and self.gathers and (before := parse_source(self.value())):
            both = dict.fromkeys([*refs_of(before), Ref.parse(self.edit.text())])
            self.display(source_text(list(both)))
        self._finish()

    def _finish(self) -> None:
        self.commit(self.edit.text().strip() or None)

    def display(self, value: Any) -> None:
        self.box.setCurrentIndex(self.box.findText(shown(value)))
        self.edit.setText(shown(value))


class RowsField(Field):
    """A list of rows of fields. Its value has each row whose first `needed` cells are filled."""

    def __init__(
        self,
        name: str,
        adding: str,
        cells: Callable[[], list[Field]],
        between: str = "",
        needed: int = 1,
    ) -> None:
        self._adding, self._cells, self._between, self._needed = adding, cells, between, needed
        self._rows: dict[QWidget, list[Field]] = {}
        super().__init__(Port(name), Path())

    def build(self) -> QWidget:
        self._lines = column(spacing=4)
        add = button(self._adding, self._add_by_hand, "link", "plus")
        self.row.addLayout(column(self._lines, row(add, None), spacing=2), 1)
        return add

    def place(self, control: QWidget) -> None:
        """The button is below the rows already."""

    def _add_by_hand(self) -> None:
        first = self._add(())[0]
        first.setFocus()
        if isinstance(first, NameField):
            first.box.showPopup()

    def _add(self, values: Sequence[Any]) -> list[Field]:
        line, cells = QWidget(), self._cells()
        layout = row(spacing=4)
        for index, cell in enumerate(cells):
            if index:
                layout.addWidget(Label(self._between, "muted"))
            cell.set_value(values[index] if values else None)
            cell.edited.connect(lambda _, cell=cell: self._changed(cell.is_typed))
            layout.addWidget(cell, 2 if index else 3)
        layout.addWidget(
            icon_button("x", f"Remove from {self.port.name}", lambda: self._remove(line))
        )
        line.setLayout(layout)
        self._lines.addWidget(line)
        line.show()
        self._rows[line] = cells
        return cells

    def _remove(self, line: QWidget) -> None:
        self._discard(line)
        self.setFocus()
        self._changed(False)

    def _discard(self, line: QWidget) -> None:
        del self._rows[line]
        line.hide()
        line.deleteLater()

    def _changed(self, typed: bool) -> None:
        self.is_typed = typed
        rows = [tuple(cell.value() for cell in cells) for cells in self._rows.values()]
        self.commit([one for one in rows if None not in one[: self._needed]] or None)

    def display(self, value: Any) -> None:
        for line in list(self._rows):
            self._discard(line)
        for values in value or ():
            self._add(values)

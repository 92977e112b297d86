"""Editors for a set of ports, with what is wrong with each value said beside it."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QScrollArea, QVBoxLayout, QWidget

from wireloom.errors import WireloomError
from wireloom.signature import Port
from wireloom.values import BOOL, TEXT, File, Image, Spelled, Table, from_literal, to_json, to_text
from wireloom_editor import theme
from wireloom_editor.document import Document, port_of_input
from wireloom_editor.fields import Field, make_field
from wireloom_editor.viewers.base import one_line
from wireloom_editor.widgets import Label, column, row


def _literal(value: Any) -> Any:
    """The value as one would type it. Raises ValueError if it cannot be typed."""
    match value:
        case Spelled():
            return value
        case str() | File():
            return to_text(value)
        case Table():
            return _literal(value.records())
        case list():
            return [_literal(item) for item in value]
        case dict():
            return {key: _literal(item) for key, item in value.items()}
        case Image() | bytes():
            raise ValueError
    return to_json(value)


class PortFields(QWidget):
    """`changes` holds only what the user edited, so a value that cannot be typed is not lost."""

    edited = Signal()

    def __init__(self, ports: Iterable[Port], values: Mapping[str, Any], folder: Path) -> None:
        super().__init__()
        self.fields: dict[str, Field] = {}
        self.changes: dict[str, Any] = {}
        self._given, self._folder = values, folder
        parts = [self._build(port) for port in ports]
        self.setLayout(column(*parts, None, margins=(0, 0, 4, 0), spacing=10))

    def _build(self, port: Port) -> QVBoxLayout:
        name, note = port.name, port.help
        field = self.fields[name] = make_field(port, self._folder)
        try:
            field.set_value(_literal(self._given.get(name)))
        except ValueError:
            note = f"Now: {one_line(self._given[name], 60)}. Leave it empty to keep that."
        field.edited.connect(lambda value: self._take(port, value))
        title = Label(name)
        title.setFont(theme.font(bold=True))
        title.setBuddy(field)
        notes = [Label(note, "muted", wrap=True)] if note else []
        heading = row(title, Label(str(port.type), "heading"), None, spacing=8)
        return column(heading, field, *notes, spacing=4)

    def _take(self, port: Port, value: Any) -> None:
        name = port.name
        if value is not None:
            self.changes[name] = value
        elif port.type == TEXT and name in self._given:
            self.changes[name] = "" if port.required else port.default
        elif port.required:
            self.changes.pop(name, None)
        else:
            self.changes[name] = port.default
        self.edited.emit()

    def _fault(self, port: Port) -> str:
        if port.name not in self.changes:
            missing = port.required and port.name not in self._given
            return "This needs a value." if missing else ""
        try:
            value = from_literal(self.changes[port.name], port.type, self._folder)
            if value is not None:
                port.validate(value)
        except WireloomError as error:
            return f"{str(error)[:1].upper()}{str(error)[1:]}."
        return ""

    def check(self) -> bool:
        """Say what is wrong beside each field, and put the cursor in the first such."""
        faults = {field: self._fault(field.port) for field in self.fields.values()}
        for field, fault in reversed(faults.items()):
            field.remark(fault)
            if fault:
                field.setFocus()
        return not any(faults.values())


class InputFields(PortFields):
    """The inputs of a document's graph. `chosen` are the values that stand in for defaults."""

    def __init__(self, document: Document, chosen: Mapping[str, Any]) -> None:
        graph = document.root
        ports = [port_of_input(graph, name) for name in graph.inputs]
        self._defaults = {port.name: port.default for port in ports if not port.required}
        # A box that is not ticked is an answer too.
        unticked = {port.name: False for port in ports if port.required and port.type == BOOL}
        super().__init__(ports, {**unticked, **self._defaults, **chosen}, document.folder)

    def chosen(self) -> dict[str, Any]:
        defaults, values = self._defaults, {**self._given, **self.changes}
        return {k: v for k, v in values.items() if k not in defaults or v != defaults[k]}


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setWidget(content)
    area.setSizeAdjustPolicy(QScrollArea.SizeAdjustPolicy.AdjustToContents)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    content.setAutoFillBackground(False)
    area.viewport().setAutoFillBackground(False)
    return area

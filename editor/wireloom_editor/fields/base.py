"""What all value editors share."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from wireloom.signature import Port
from wireloom.values import to_text
from wireloom_editor.widgets import Label


class Field(QWidget):
    """`edited` carries the new value, which is None when the field is empty.

    Text that is not of the port's type is passed on as typed, for the engine to report: what the
    field shows is always what would run.
    """

    edited = Signal(object)
    is_typed = True
    """Whether its edits are keystrokes, which belong together, rather than choices."""

    def __init__(self, port: Port, folder: Path) -> None:
        super().__init__()
        self.port, self.folder = port, folder
        self._value: Any = None
        self._showing = False
        self.row = QHBoxLayout()
        self.row.setSpacing(6)
        self._remark = Label(role="warning", wrap=True)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addLayout(self.row)
        column.addWidget(self._remark)
        self._remark.hide()
        self.input = self.build()
        self.place(self.input)
        self.input.setAccessibleName(port.name)
        self.input.setAccessibleDescription(port.help)
        self.setFocusProxy(self.input)
        self._display_quietly()

    def build(self) -> QWidget:
        """Make the main control. Any others go into `row`."""
        raise NotImplementedError

    def place(self, control: QWidget) -> None:
        self.row.insertWidget(0, control, 1)

    def display(self, value: Any) -> None:
        raise NotImplementedError

    def value(self) -> Any:
        return self._value

    def set_value(self, value: Any) -> None:
        """Its own value coming back changes nothing, so the cursor stays where it is."""
        if type(value) is not type(self._value) or value != self._value:
            self._value = value
            self._display_quietly()

    def _display_quietly(self) -> None:
        self._showing = True
        try:
            self.remark("")
            self.display(self._value)
        finally:
            self._showing = False

    def commit(self, value: Any) -> None:
        if not self._showing and (type(value) is not type(self._value) or value != self._value):
            self._value = value
            self.edited.emit(value)

    def remark(self, text: str) -> None:
        self._remark.say(text)

    def placeholder(self, otherwise: str = "") -> str:
        """What an empty field stands for."""
        default = self.port.default
        if self.port.required or default in (None, "", [], {}):
            return otherwise
        text = to_text(default)
        return text if text.strip() else repr(text)

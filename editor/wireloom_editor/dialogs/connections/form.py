"""The settings of one connection."""

import contextlib
import json
import re
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from wireloom.catalog import installed
from wireloom.errors import WireloomError
from wireloom.formats import SyntaxFault, parse_yaml
from wireloom.settings import Connection, Limits
from wireloom.values import FLOAT, INT, Type, unspell
from wireloom_editor.fields.lines import read_number
from wireloom_editor.widgets import ComboBox, Label, LineEdit, row

NO_KEY, IN_KEYRING, IN_VARIABLE = range(3)


def _number(edit: QLineEdit, kind: Type) -> float:
    number = read_number(edit.text().strip() or "0", kind)
    if isinstance(number, str) or number < 0:
        wanted = "a whole number" if kind == INT else "a number"
        raise WireloomError(f"“{edit.accessibleName()}” takes {wanted}, 0 or more.")
    return number


def _options(text: str) -> tuple[tuple[str, Any], ...]:
    with contextlib.suppress(SyntaxFault):
        options = unspell(parse_yaml(f"{{{text}}}", Limits()))
        if None not in options.values():
            return tuple(options.items())
    raise WireloomError("Write the options as `name: value`, with commas between them.")


class ConnectionForm(QWidget):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.shown = Connection("", "")
        self.name = LineEdit("Name", "What graphs call it")
        self.kind, self.about = ComboBox("Kind"), Label(role="hint", wrap=True)
        self.hosts = LineEdit("Address", "http://host:port, or several to share the work")
        self.model = LineEdit("Default model", "For nodes that name none")
        self.key_place = ComboBox("Where the key is")
        self.key_place.addItems(["No key", "In the keyring", "In a variable"])
        self.key = LineEdit("Key")
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.variable = LineEdit("Variable", "Its name, such as OPENAI_API_KEY")
        self.limit = LineEdit("Requests at once", "automatic")
        self.input_price = LineEdit("Price of tokens in", "in")
        self.output_price = LineEdit("Price of tokens out", "out")
        self.device = LineEdit("Device", "Such as gpu. Those that share one take turns")
        self.options = LineEdit("Options", "name: value, name: value")
        self.default = QCheckBox()
        self.default.setAccessibleName("Use as the default")
        self.kind.addItems(list(installed().kinds))
        for box in (self.kind, self.key_place):
            box.setFixedWidth(140)
            box.activated.connect(self._changed)
        self.default.clicked.connect(self._changed)
        form = self._form = QFormLayout(self, horizontalSpacing=14, verticalSpacing=7)
        form.setContentsMargins(0, 0, 0, 0)
        key = row(self.key_place, self.key, self.variable)
        key.addStretch(0)
        for index in (1, 2):
            key.setStretch(index, 1)
        per = Label("per million tokens", "muted")
        self._prices = row(self.input_price, self.output_price, per)
        for title, part in (
            ("Name", self.name), ("Kind", row(self.kind, self.about, spacing=10)),
            ("Address", self.hosts), ("Key", key), ("Default model", self.model),
            ("Requests at once", self.limit), ("Prices", self._prices), ("Device", self.device),
            ("Options", self.options), ("", self.default),
        ):  # fmt: skip
            form.addRow(Label(title, "muted"), part)
        for edit in self.findChildren(LineEdit):
            edit.textEdited.connect(self._changed)

    @property
    def role(self) -> str:
        kind = installed().kinds.get(self.kind.currentText())
        return kind.role if kind else ""

    def _changed(self) -> None:
        self._arrange()
        self.edited.emit()

    def _arrange(self) -> None:
        kind, place = installed().kinds.get(self.kind.currentText()), self.key_place.currentIndex()
        self.about.setText(kind.help if kind else "No installed pack has this kind.")
        self.default.setText(f"Use it for {self.role} nodes that name no connection")
        for part in (self.model, self.device):
            self._form.setRowVisible(part, self.role in ("chat", "image"))
        self._form.setRowVisible(self._prices, self.role == "chat")
        self.key.setVisible(place == IN_KEYRING)
        self.variable.setVisible(place == IN_VARIABLE)

    def show_connection(self, connection: Connection, is_default: bool) -> None:
        self.shown = connection
        if self.kind.findText(connection.kind) < 0:
            self.kind.addItem(connection.kind)
        self.kind.setCurrentText(connection.kind)
        # Graphs and the keyring know it by its name.
        self.name.setEnabled(not connection.name)
        for edit, value in (
            (self.name, connection.name), (self.hosts, ", ".join(connection.hosts)),
            (self.model, connection.model), (self.variable, connection.key_env), (self.key, ""),
            (self.limit, connection.limit), (self.input_price, connection.input_price),
            (self.output_price, connection.output_price), (self.device, connection.device),
            (self.options, json.dumps(dict(connection.options), ensure_ascii=False)[1:-1]),
        ):  # fmt: skip
            edit.setText(str(value or ""))
        kept = "Stored. Type a new one to replace it."
        self.key.setPlaceholderText(kept if connection.keyring else "Paste the key")
        place = IN_VARIABLE if connection.key_env else IN_KEYRING if connection.keyring else NO_KEY
        self.key_place.setCurrentIndex(place)
        self.default.setChecked(is_default)
        self._arrange()

    def read(self) -> tuple[Connection, str]:
        """The connection, and a new key for the keyring if one was typed."""
        place, variable = self.key_place.currentIndex(), self.variable.text().strip().lstrip("$")
        key = self.key.text().strip() if place == IN_KEYRING else ""
        hosts = tuple(host.rstrip("/") for host in re.findall(r"[^\s,;]+", self.hosts.text()))
        if not self.name.text().strip():
            raise WireloomError("Give the connection a name.")
        if place == IN_KEYRING and not (key or self.shown.keyring):
            raise WireloomError("Paste the key, or choose “No key”.")
        if place == IN_VARIABLE and not variable.isidentifier():
            raise WireloomError("Type the name of the environment variable, not the key itself.")
        return self.shown._replace(
            name=self.name.text().strip(),
            kind=self.kind.currentText(),
            hosts=hosts,
            model=self.model.text().strip(),
            limit=int(_number(self.limit, INT)),
            key_env=variable if place == IN_VARIABLE else "",
            keyring=place == IN_KEYRING,
            input_price=float(_number(self.input_price, FLOAT)),
            output_price=float(_number(self.output_price, FLOAT)),
            device=self.device.text().strip(),
            options=_options(self.options.text()),
        ), key

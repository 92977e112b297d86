"""Editors that offer what can be chosen."""

from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QComboBox, QCompleter, QWidget

from wireloom.errors import WireloomError
from wireloom.pack import Services
from wireloom.values import BOOL, from_literal
from wireloom_editor.bridge import ask_engine
from wireloom_editor.fields.base import Field
from wireloom_editor.fields.lines import shown
from wireloom_editor.widgets import ComboBox, LineEdit, sentence


class BoolField(Field):
    is_typed = False

    def build(self) -> QWidget:
        self.box = QCheckBox()
        self.box.clicked.connect(self._clicked)
        return self.box

    def _clicked(self, checked: bool) -> None:
        usual = not self.port.required and checked is self.port.default
        self.commit(None if usual else checked)
        self.display(self.value())

    def display(self, value: Any) -> None:
        value = self.port.default if value is None else value
        try:
            truth = from_literal(value, BOOL, self.folder)
        except WireloomError:
            truth = None
        self.box.setChecked(bool(truth))
        other = "not set" if value is None else shown(value).replace("&", "&&")
        self.box.setText({True: "yes", False: "no", None: other}[truth])


class ChoiceField(Field):
    is_typed = False

    def build(self) -> QWidget:
        self.box = ComboBox()
        self._options: list[Any] = []
        self.box.activated.connect(lambda index: self.commit(self._options[index]))
        return self.box

    def display(self, value: Any) -> None:
        self._options = [None, *self.port.choices]
        labels = [shown(option) for option in self._options]
        if value is not None and shown(value) not in labels[1:]:
            self._options.append(value)
            labels.append(shown(value))
        default = self.placeholder()
        labels[0] = f"{default} (default)" if default else "Not chosen"
        self.box.clear()
        self.box.addItems(labels)
        self.box.setCurrentIndex(0 if value is None else labels.index(shown(value), 1))


class SuggestField(Field):
    """Free text, with a list that the port's `Hint.suggest` fetches on the engine's thread."""

    def build(self) -> QWidget:
        self.box = ComboBox()
        self.edit = LineEdit()
        self.edit.setPlaceholderText(self.placeholder("default"))
        self.edit.setAccessibleName(self.port.name)
        self.box.setLineEdit(self.edit)
        self.box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        if completer := self.box.completer():
            completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
        self.box.editTextChanged.connect(lambda text: self.commit(text or None))
        self.box.opening.connect(self._opened)
        self._others: Mapping[str, Any] = {}
        self._asked: Future[list[str]] | None = None
        self._wanted = False
        self._soon = QTimer(self, singleShot=True, interval=250)
        self._soon.timeout.connect(self._ask)
        self._soon.start(0)
        return self.box

    def set_others(self, values: Mapping[str, Any]) -> None:
        """The node's other literals, which the list may depend on, as models do on a connection."""
        if values != self._others:
            self._others = values
            self._soon.start(250 if self._asked else 0)

    def _opened(self) -> None:
        self._wanted = True
        if not self.box.count():
            self.remark("Asking the server…")
        self._ask()

    def _ask(self) -> None:
        suggest, others = self.port.hint.suggest, self._others

        async def question(services: Services) -> list[str]:
            return await suggest(services, others) if suggest else []

        if self._asked:
            self._asked.cancel()
        self._asked = ask_engine(question, self._offer, self._fail, self)

    def _offer(self, names: list[str]) -> None:
        self.remark("There is nothing to choose from yet." if self._wanted and not names else "")
        if names != [self.box.itemText(index) for index in range(self.box.count())]:
            text, cursor = self.edit.text(), self.edit.cursorPosition()
            with QSignalBlocker(self.box):
                self.box.clear()
                self.box.addItems(names)
                self.box.setCurrentIndex(self.box.findText(text))
                self.edit.setText(text)
                self.edit.setCursorPosition(cursor)
            if self._wanted and names and self.box.hasFocus():
                QComboBox.showPopup(self.box)
        self._wanted = False

    def _fail(self, message: str) -> None:
        # Merely selecting a node should not complain about a server; opening the list should.
        wanted, self._wanted = self._wanted, False
        self._offer([])
        self.remark(sentence(message) if wanted else "")

    def display(self, value: Any) -> None:
        self.box.setCurrentIndex(self.box.findText(shown(value)))
        self.edit.setText(shown(value))

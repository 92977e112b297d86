"""What a run may have to ask first. No question blocks: the answer goes to a function."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QDialog, QWidget

from wireloom_editor.document import Document
from wireloom_editor.runs.input_fields import InputFields, PortFields, scrolling
from wireloom_editor.widgets import Label, button, column, row


class Question(QDialog):
    """It shows itself, and goes once answered. Fields in its `body` must be right for a yes."""

    def __init__(
        self, title: str, text: str, yes: str, no: str = "Cancel", body: QWidget | None = None
    ) -> None:
        super().__init__(QApplication.activeWindow())
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(500)
        self.body, self.text = body, Label(text, "muted", wrap=True)
        self.yes, self.no = button(yes, self._agree, "primary"), button(no, self.reject)
        middle = [scrolling(body) if isinstance(body, PortFields) else body] if body else []
        buttons = row(None, self.no, self.yes, margins=(0, 6, 0, 0), spacing=8)
        heading = Label(title, "title", wrap=True)
        self.setLayout(column(heading, self.text, *middle, buttons, margins=22, spacing=12))
        self.yes.setDefault(True)
        QShortcut(QKeySequence("Ctrl+Return"), self, self._agree)
        if body is None:
            self.yes.setFocus()
        # With no active window, there is no parent to keep it alive.
        _open.add(self)
        self.finished.connect(self._forget)
        self.open()

    def _agree(self) -> None:
        if not isinstance(self.body, PortFields) or self.body.check():
            self.accept()

    def _forget(self) -> None:
        QTimer.singleShot(0, lambda: _open.discard(self))


_open: set[Question] = set()


def ask_about_calls(calls: int, under_way: bool, answered: Callable[[bool], object]) -> None:
    waits = "The run now knows how many items there are, and waits for you. " if under_way else ""
    question = Question(
        f"Make up to {calls:,} model calls?",
        f"{waits}So many calls can take hours, and cost money on a paid connection. "
        "To see some results first, choose “Try the first few items” in the Run menu.",
        "Go on" if under_way else "Run",
        "Stop" if under_way else "Cancel",
    )
    question.finished.connect(lambda result: answered(bool(result)))


def ask_for_inputs(
    document: Document, chosen: Mapping[str, Any], given: Callable[[Mapping[str, Any]], None]
) -> None:
    fields = InputFields(document, chosen)
    text = "These values are kept for the next runs. They do not change the graph."
    question = Question("Inputs for this run", text, "Run", body=fields)
    question.accepted.connect(lambda: given(fields.chosen()))
    for field in reversed(fields.fields.values()):
        if field.value() is None:
            field.setFocus()

"""What a run may have to ask first. No question blocks: the answer goes to a function."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDialogButtonBox,
    QLabel,
    QVBoxLayout,
    QWidget,
)

from wireloom_editor.document import Document


class Question(QDialog):
    """A heading, some text, any `body`, and two buttons. It shows itself, and then goes away."""

    def __init__(
        self, title: str, text: str, yes: str, no: str = "Cancel", body: QWidget | None = None
    ) -> None:
        super().__init__(QApplication.activeWindow())
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(480)
        column = QVBoxLayout(self)
        column.setContentsMargins(22, 20, 22, 18)
        column.setSpacing(12)
        for words, role in ((title, "title"), (text, "muted")):
            label = QLabel(words, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
            label.setProperty("role", role)
            column.addWidget(label)
        if body:
            column.addWidget(body, 1)
        buttons = QDialogButtonBox()
        self.yes = buttons.addButton(yes, QDialogButtonBox.ButtonRole.AcceptRole)
        self.no = buttons.addButton(no, QDialogButtonBox.ButtonRole.RejectRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        column.addWidget(buttons)
        self.yes.setDefault(True)
        self.yes.setShortcut("Ctrl+Return")
        # With no active window there is no parent to keep it alive.
        _open.add(self)
        self.finished.connect(lambda _: _open.discard(self))
        self.open()


_open: set[Question] = set()


def ask_about_calls(calls: int, under_way: bool, answered: Callable[[bool], None]) -> None:
    waits = "The run has just learnt how many items there are, and waits. " if under_way else ""
    question = Question(
        f"Make up to {calls:,} model calls?",
        f"{waits}That can take hours, or cost money on a paid connection. "
        "To see a few results first, choose “Try the first few items” in the Run menu.",
        "Go on" if under_way else "Run",
        "Stop" if under_way else "Cancel",
    )
    question.finished.connect(lambda result: answered(bool(result)))


def ask_for_inputs(
    document: Document, values: Mapping[str, Any], given: Callable[[Mapping[str, Any]], None]
) -> None:
    from wireloom_editor.runs.input_fields import InputFields, scrolling

    fields = InputFields(document)
    fields.show_values(values)
    text = "These values are kept for the next runs. They do not change the graph."
    question = Question("Inputs for this run", text, "Run", body=scrolling(fields))

    def check() -> None:
        question.yes.setEnabled(not fields.faults())

    fields.edited.connect(check)
    check()
    fields.focus_first_fault()
    question.accepted.connect(lambda: given(fields.values()))

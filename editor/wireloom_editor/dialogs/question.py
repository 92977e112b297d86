"""A question with a button for each answer. It never blocks: an answer calls a function."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtWidgets import QDialog, QWidget

from wireloom_editor.widgets import Label, button, column, row


class Answer(NamedTuple):
    text: str
    action: Callable[[], object]
    role: str = ""


def ask(
    parent: QWidget, title: str, text: str, *answers: Answer, body: QWidget | None = None
) -> QDialog:
    """Enter gives the `primary` answer, and where there is none, cancels."""
    dialog = QDialog(parent)
    dialog.setObjectName("question")
    dialog.setWindowTitle("wireloom")
    dialog.setAccessibleName(title)
    dialog.setMinimumWidth(440)

    def choose(answer: Answer) -> Callable[[], None]:
        def chosen() -> None:
            dialog.accept()
            answer.action()

        return chosen

    default = button("Cancel" if answers else "Close", dialog.reject)
    buttons = row(None, default, margins=(0, 8, 0, 0), spacing=8)
    for answer in answers:
        made = button(answer.text, choose(answer), answer.role)
        made.setAutoDefault(True)
        buttons.addWidget(made)
        default = made if answer.role == "primary" else default
    words = (Label(title, "title", wrap=True), Label(text, "muted", wrap=True))
    dialog.setLayout(column(*words, *([body] if body else []), buttons, margins=22, spacing=10))
    default.setDefault(True)
    (body or default).setFocus()
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
    return dialog

"""Where a person answers the questions of a run."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QStackedLayout,
    QWidget,
)

from wireloom.errors import WireloomError
from wireloom.events import Asked
from wireloom.questions import choices_of, form_of
from wireloom.values import BOOL, from_literal, to_json, to_text
from wireloom_editor.runs import RunController
from wireloom_editor.runs.input_fields import PortFields, scrolling
from wireloom_editor.schema.rows import ports_of
from wireloom_editor.viewers.base import one_line
from wireloom_editor.viewers.text import whole_characters
from wireloom_editor.widgets import ComboBox, Label, TextArea, button, column, row, sentence

_MOST_BUTTONS, _BUTTONS_CHARACTERS = 4, 44


class _Writing(TextArea):
    """Enter sends a reply, and Shift+Enter starts a line. In a draft, Ctrl+Enter sends."""

    sent = Signal()

    def __init__(self, is_draft: bool) -> None:
        super().__init__(1, 0 if is_draft else 4)
        keys = Qt.KeyboardModifier
        self._sending = (keys.ControlModifier, *(() if is_draft else (keys.NoModifier,)))
        self.setAccessibleName("Your reply")

    def event(self, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and self._sends(event)):
            return super().event(event)
        # Accepted as a shortcut too, or Ctrl+Enter would start another run.
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            self.sent.emit()
        return True

    def _sends(self, event: QKeyEvent) -> bool:
        held = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        return event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and held in self._sending


class _Form(QWidget):
    """One question. No button has the focus at first, so a stray key approves nothing."""

    def __init__(self, question: Asked, runs: RunController) -> None:
        super().__init__()
        self._question, self._runs = question, runs
        self._fault = Label(role="error", wrap=True)
        self._prompt = QPlainTextEdit(whole_characters(question.prompt))
        self._prompt.setReadOnly(True)
        self._prompt.setTabChangesFocus(True)
        self._prompt.setProperty("role", "bare")
        self._prompt.setAccessibleName("Question")
        self._prompt.setMinimumHeight(30)
        self._body = column(self._prompt, spacing=5)
        self._body.setStretch(0, 1)
        self._buttons = row(self._fault)
        self._buttons.setStretch(0, 1)
        self.setLayout(column(self._body, self._buttons))
        self.setFocusProxy(self._prompt)
        form = form_of(question)
        if form == "yes or no":
            self._offer({"No": False, "Yes": True})
        elif form == "choice":
            self._offer({to_text(choice): choice for choice in choices_of(question)})
        elif form == "data" and ports_of(question.schema):
            self._fields()
        else:
            self._writing(form)

    def _button(self, text: str, answer: Callable[[], Any], primary: bool = True) -> QPushButton:
        made = button(text, lambda: self._send(answer), "primary" if primary else "")
        self._buttons.addWidget(made, alignment=Qt.AlignmentFlag.AlignBottom)
        return made

    def _send(self, answer: Callable[[], Any]) -> None:
        try:
            self._runs.answer(self._question.at, answer())
        except WireloomError as error:
            self._fault.setText(sentence(str(error)))

    def _offer(self, choices: dict[str, Any]) -> None:
        default = self._question.default
        if len(choices) <= _MOST_BUTTONS and len("".join(choices)) <= _BUTTONS_CHARACTERS:
            usual = True if default is None else default
            for text, choice in choices.items():
                made = self._button(text, partial(choices.get, text), choice == usual)
                # The second half of a double click on the last question must not answer this one.
                made.setEnabled(False)
                QTimer.singleShot(
                    QApplication.doubleClickInterval(), made, partial(made.setEnabled, True)
                )
            return
        box, listed = ComboBox("Your choice"), list(choices.values())
        box.addItems([one_line(text) for text in choices])
        box.setCurrentIndex(listed.index(default) if default in listed else 0)
        self._body.addWidget(box)
        self.setFocusProxy(box)
        self._button("Send", lambda: listed[box.currentIndex()])

    def _fields(self) -> None:
        ports, default = ports_of(self._question.schema), self._question.default
        given = {name: False for name, port in ports.items() if port.type == BOOL}
        given |= default if isinstance(default, dict) else {}
        fields = PortFields(ports.values(), given, self._runs.document.folder)

        def answer() -> dict[str, Any]:
            if not fields.check():
                raise WireloomError("")
            typed = {
                name: to_json(from_literal(value, ports[name].type, self._runs.document.folder))
                for name, value in fields.changes.items()
            }
            values = given | typed
            return {name: values[name] for name in ports if values.get(name) is not None}

        self._body.addWidget(scrolling(fields), 4)
        self.setFocusProxy(next(iter(fields.fields.values())))
        self._button("Send", answer)

    def _writing(self, form: str) -> None:
        box, default = _Writing(form == "draft"), self._question.default
        box.set_text("" if default is None else whole_characters(to_text(default)))
        fitting = f"JSON that fits {one_line(to_text(self._question.schema), 400)}"
        box.setPlaceholderText(fitting if form == "data" else "Your reply. Enter sends it.")

        def answer() -> str:
            # The engine takes empty text for the default, which is not what clearing it means.
            if default is not None and not box.text().strip():
                raise WireloomError("It is empty. Write something, or stop the run.")
            return box.text()

        self._body.addWidget(box, 3 if form == "draft" else 0)
        self.setFocusProxy(box)
        box.sent.connect(self._button("Send", answer).click)


class ReplyBox(QFrame):
    """It keeps itself up to date, and takes no room while nothing is asked."""

    def __init__(self, runs: RunController) -> None:
        super().__init__()
        self._runs = runs
        self._asked: dict[tuple[str, float], Asked] = {}
        self._shown: tuple[str, float] | None = None
        self._forms: dict[tuple[str, float], _Form] = {}
        self.setProperty("role", "question")
        self.setAccessibleName("Reply")
        self.setMinimumHeight(130)
        self._title, self._others = Label(role="field"), ComboBox("Waiting questions")
        self._pages = QStackedLayout()
        self._others.activated.connect(self._turn)
        head = row(self._title, self._others)
        self.setLayout(column(head, self._pages, margins=(12, 8, 10, 8), spacing=4))
        for signal in (runs.asked, runs.changed, runs.activity_changed, runs.reset):
            signal.connect(self.refresh)
        self.hide()

    def refresh(self) -> None:
        asked = {(one.at, one.time): one for one in self._runs.questions}
        keys = list(asked)
        if keys != list(self._asked):
            with QSignalBlocker(self._others):
                self._others.clear()
                for number, key in enumerate(keys, 1):
                    self._others.addItem(f"{number} of {len(keys)}: {self._asker(key[0])}")
        self._asked = asked
        for key in self._forms.keys() - asked.keys():
            form = self._forms.pop(key)
            # Qt would pass the focus to some button, which the next words would then press.
            if (focused := QApplication.focusWidget()) and form.isAncestorOf(focused):
                focused.clearFocus()
            self._pages.removeWidget(form)
            form.deleteLater()
        self.setVisible(bool(keys))
        self._others.setVisible(len(keys) > 1)
        if self._shown in asked:
            self._others.setCurrentIndex(keys.index(self._shown))
        elif keys:
            self._turn(0)

    def _asker(self, at: str) -> str:
        job = self._runs.results.latest
        state = job.state.states.get(at) if job else None
        return (state.name if state else "") or at

    def _turn(self, index: int) -> None:
        """Each question keeps its form, and so what was typed, until it is answered."""
        key = self._shown = list(self._asked)[index]
        if key not in self._forms:
            self._forms[key] = _Form(self._asked[key], self._runs)
            self._pages.addWidget(self._forms[key])
        self._pages.setCurrentWidget(self._forms[key])
        self._title.setText(f"{self._asker(key[0])} waits for you")
        self.take_focus()

    def take_focus(self) -> None:
        """Unless the person is typing somewhere else."""
        focused, form = QApplication.focusWidget(), self._pages.currentWidget()
        elsewhere = focused is not None and focused.isVisible() and not self.isAncestorOf(focused)
        typing = elsewhere and isinstance(focused, QLineEdit | QPlainTextEdit)
        if form and self.isVisible() and not typing:
            form.setFocus()

"""The list of what a graph can do, beside its code."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QPushButton, QWidget

from wireloom import trust
from wireloom.trust import Ability, Answer, Survey
from wireloom_editor.code.editor import CodeEditor
from wireloom_editor.listing import Listing, Row
from wireloom_editor.widgets import Label, button, column, row

_ICONS = {
    "code": "code",
    "package": "package",
    "program": "terminal",
    "host": "globe",
    "connection": "plug",
    "database": "database",
    "write": "file-pen",
    "read": "file-search",
    "sandbox": "shield",
}
_ASKING = (
    "Some of it was not typed here, or has changed since you approved it. Run it only if you "
    "trust where it came from. You are not asked again until it is changed from outside."
)
_SANDBOX = (
    "In the sandbox, its Python has no files, network, environment or packages. "
    "Its other nodes still do what is listed."
)


def code_view(name: str) -> CodeEditor:
    """Lines wrap, so that nothing can hide beyond the right edge."""
    view = CodeEditor("python")
    view.setAccessibleName(name)
    view.setReadOnly(True)
    view.setTabChangesFocus(True)
    view.setLineWrapMode(QPlainTextEdit.LineWrapMode.WidgetWidth)
    return view


class Review(QDialog):
    """It shows itself. `answered` comes before `finished`, unless it is cancelled."""

    answered = Signal(str)

    def __init__(
        self,
        parent: QWidget | None,
        survey: Survey,
        unknown: list[Ability],
        *,
        before_run: bool,
        sandboxed: bool = False,
    ) -> None:
        super().__init__(parent)
        self._survey, self._new = survey, {id(one) for one in unknown}
        self._marks_new = 0 < len(unknown) < sum(one.serious for one in survey.abilities)
        name = trust.visible(survey.plan.name)[:80]
        title = f"Run “{name}”?" if before_run else f"What “{name}” can do"
        self.setWindowTitle("wireloom")
        self.setAccessibleName(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._listing, self._code = Listing("What it can do"), code_view("Its code")
        self._listing.setMinimumWidth(360)
        self._listing.currentRowChanged.connect(self._show_row)
        self._chosen = Label(wrap=True)
        self._free = button("Approve this code", self._approve_code, icon="shield-check")
        has_procs = any(one.is_proc and not trust.in_cage(one) for one in survey.abilities)
        text = _ASKING if unknown else "Nothing here waits for your approval."
        if sandboxed and not unknown:
            text = "You chose to run its Python in the sandbox."
        if not survey.abilities:
            text = "It runs no code, and uses no file, host or database of its own choosing."
        close = button("Cancel" if before_run or unknown else "Close", self.reject)
        answers = []
        if has_procs and (unknown or not sandboxed):
            label = "Run sandboxed" if before_run else "Run it sandboxed from now on"
            answers.append(self._answer_button(label, "sandboxed"))
        if unknown or sandboxed:
            answers.append(
                self._answer_button("Run" if before_run else "Approve", "run", "primary")
            )
        detail = column(row(self._chosen, self._free), self._code, spacing=8)
        body = row(self._listing, detail, spacing=14)
        body.setStretch(1, 1)
        note = Label(_SANDBOX if has_procs else "", "hint", wrap=True)
        buttons = row(note, close, *answers, spacing=8)
        buttons.setStretch(0, 1)
        words = (Label(title, "title", wrap=True), Label(text, "muted", wrap=True))
        self.setLayout(column(*words, body, buttons, margins=22, spacing=12))
        # A second Enter, after the one that asked for the run, must not agree.
        close.setDefault(True)
        self._fill()
        self._listing.setVisible(bool(survey.abilities))
        self._listing.setFocus()
        has_code = any(one.code for one in survey.abilities)
        self._code.setVisible(has_code)
        self.resize(*((980, 580) if has_code else (700, 400 if survey.abilities else 0)))
        self.open()

    def _answer_button(self, text: str, answer: Answer, role: str = "") -> QPushButton:
        def agree() -> None:
            self.answered.emit(answer)
            self.accept()

        return button(text, agree, role)

    def _fill(self, chosen: Ability | None = None) -> None:
        rows = []
        for heading, entries in trust.sections(self._survey.abilities).items():
            rows.append(Row(heading))
            for line, ability in entries:
                kind = "sandbox" if trust.in_cage(ability) else ability.kind
                hue = "amber" if ability.serious and kind != "sandbox" else "green"
                aside = "new" if self._marks_new and id(ability) in self._new else ""
                rows.append(Row(line, ability, icon=_ICONS[kind], hue=hue, aside=aside))
        self._listing.show_rows(rows, select_first=True)
        for index, one in enumerate(rows):
            if one.value is not None and (one.value is chosen or (one.aside and not chosen)):
                self._listing.setCurrentRow(index)
                break
        self._show_row(self._listing.currentRow())

    def _ability(self) -> Ability | None:
        index = self._listing.currentRow()
        return self._listing.rows[index].value if index >= 0 else None

    def _show_row(self, index: int) -> None:
        ability = self._ability()
        self._chosen.setText(self._listing.rows[index].title[:600] if ability else "")
        self._code.setPlainText(trust.visible(ability.code) if ability else "")
        self._free.setVisible(bool(ability and trust.in_cage(ability)))

    def _approve_code(self) -> None:
        if ability := self._ability():
            trust.approve_code(ability.code)
            self._fill(ability)

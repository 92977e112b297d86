"""A case as the text that the graph's file has for it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from wireloom.errors import WireloomError
from wireloom.formats import dump_yaml, parse_yaml
from wireloom.plan import plan_graph
from wireloom.testing import read_cases, recording_path
from wireloom_editor.cases.keeping import cases_in, set_cases, with_cases
from wireloom_editor.code.editor import CodeEditor
from wireloom_editor.document import Document
from wireloom_editor.widgets import Label, button, column, row, sentence

_HELP = (
    "Under an output, write any of equals, contains, lacks, matches (a regular expression), "
    "schema, or proc (a Python function that returns True, or what is wrong)."
)


class CaseDialog(QDialog):
    def __init__(self, parent: QWidget, document: Document, name: str) -> None:
        super().__init__(parent)
        self._document, self._name = document, name
        self.setWindowTitle("wireloom")
        self.setAccessibleName("Edit the test")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._text, self._fault = CodeEditor("yaml"), Label(role="error", wrap=True)
        self._text.setAccessibleName("The test")
        self._text.setPlainText(dump_yaml({name: cases_in(document.root)[name]}))
        self._fault.hide()
        buttons = row(None, button("Cancel", self.reject), button("Apply", self._apply, "primary"))
        words = (Label("Edit the test", "title"), Label(_HELP, "muted", wrap=True))
        self.setLayout(column(*words, self._text, self._fault, buttons, margins=22, spacing=10))
        self.resize(720, 480)
        self._text.setFocus()

    def _apply(self) -> None:
        document, old = self._document, self._name
        others = cases_in(document.root)
        try:
            typed = parse_yaml(self._text.text(), document.sources.limits)
            if not isinstance(typed, dict) or not typed:
                raise WireloomError("start with the test's name and a colon.")
            for name in (typed.keys() & others.keys()) - {old}:
                raise WireloomError(f"another test is named '{name}'.")
            read_cases(plan_graph(with_cases(document.root, typed), document.folder, document.path))
            if document.path and (recorded := recording_path(document.path, old)).exists():
                # A copy, so that undoing the new name finds its recording too.
                for name in typed.keys() - {old}:
                    recording_path(document.path, name).write_bytes(recorded.read_bytes())
        except (WireloomError, OSError) as error:
            self._fault.say(sentence(str(error)))
            return
        parts = (typed if name == old else {name: case} for name, case in others.items())
        set_cases(document, "Edit a test", {k: v for part in parts for k, v in part.items()})
        self.accept()

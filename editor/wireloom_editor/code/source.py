"""A node's code in an editor, whether it is in the graph or in a file of its own."""

import re
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QUndoCommand
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from wireloom.errors import WireloomError
from wireloom.files import write_atomic
from wireloom.formats import read_source
from wireloom.graph import Graph, edits
from wireloom.plan import Described
from wireloom_editor.code.editor import CodeEditor
from wireloom_editor.dialogs.file_choice import choose_file, choose_target
from wireloom_editor.dialogs.question import Answer, ask
from wireloom_editor.document import Document
from wireloom_editor.fields.lines import typed_path
from wireloom_editor.files.paths import is_shipped
from wireloom_editor.widgets import ComboBox, Label, column, icon_button, sentence

_WRITE_AFTER_MS = 400


def _replace(document: Document, path: Path, before: str, after: str) -> bool:
    try:
        if read_source(path, document.sources.limits) != before:
            raise WireloomError(
                f"{path.name} was changed by something else, so it was not written."
            )
        write_atomic(path, after.encode(), sync=False)
    except OSError as error:
        document.notice.emit(f"{path} could not be saved: {error.strerror}.")
    except WireloomError as error:
        document.notice.emit(str(error))
    else:
        document.typed_in_file.emit(before, after)
        return True
    return False


class _FileEdit(QUndoCommand):
    """On the graph's own undo stack, so that what is typed into a file can be undone like the rest.

    It is made once the file has been written.
    """

    def __init__(self, box: "SourceBox", path: Path, before: str, after: str) -> None:
        super().__init__(f"Edit {path.name}")
        self.document, self.path, self.before, self.after = box.document, path, before, after
        self.visit, self._fresh = box.visit, True

    def id(self) -> int:
        return 2

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _FileEdit) or (other.visit, other.before) != (
            self.visit,
            self.after,
        ):
            return False
        self.after = other.after
        return True

    def redo(self) -> None:
        if not self._fresh:
            _replace(self.document, self.path, self.before, self.after)
        self._fresh = False
        self.document.refresh()

    def undo(self) -> None:
        _replace(self.document, self.path, self.after, self.before)
        self.document.refresh()


class SourceBox(QWidget):
    def __init__(self, document: Document, name: str, least: int = 1, most: int = 0) -> None:
        super().__init__()
        self.document, self.name, self.visit = document, name, object()
        self._entered, self._shown = document.entered, document.describe(name)
        assert self._shown.type and self._shown.type.code
        self.editor = CodeEditor(self._shown.type.code.language, least, most, 12 if most else 14)
        self._place, self._fault = Label(role="hint", wrap=True), Label(role="error", wrap=True)
        self.setLayout(column(self.editor, self._fault, self._place))
        self._stored, self._unwritten = "", False
        self._timer = QTimer(self, singleShot=True, interval=_WRITE_AFTER_MS)
        self._timer.timeout.connect(self._write)
        self._display(self._shown)
        self.editor.textChanged.connect(self._typed)
        self.editor.installEventFilter(self)
        document.changed.connect(self._follow)

    @property
    def current(self) -> bool:
        node = self.document.graph.nodes.get(self.name)
        same = node is not None and node.type == self._shown.node.type
        return same and self.document.entered == self._entered

    def _file(self) -> Path | None:
        file = self._shown.node.keys.get("file")
        return self.document.scope.folder / Path(str(file)).expanduser() if file else None

    def _follow(self) -> None:
        if self.current and (described := self.document.describe(self.name)) is not self._shown:
            self._display(described)

    def _display(self, described: Described) -> None:
        self._shown = described
        code, file = described.node.keys.get("code"), self._file()
        if not self._unwritten:
            self._stored = code if isinstance(code, str) else ""
            self.editor.set_text(self._stored.replace("\r\n", "\n"))
        fixed = self.document.read_only or bool(file and (code is None or is_shipped(file)))
        self.editor.setReadOnly(fixed)
        saved = "" if fixed else " What you type is saved there at once."
        self._place.say(f"The code is in {described.node.keys['file']}.{saved}" if file else "")
        faults = [one for one in described.faults if one.path in (("code",), ("file",))]
        self.editor.show_faults({one.code_line: one.message for one in faults if one.code_line})
        self._fault.say("\n".join(sentence(one.message) for one in faults))

    def _typed(self) -> None:
        text = self.editor.text()
        if not self.current or (text == self._stored.replace("\r\n", "\n") and not self._unwritten):
            return
        if self._file():
            self._unwritten = True
            self._timer.start()
        else:
            self.document.edit(
                "Edit the code",
                lambda graph: edits.set_key(graph, self.name, "code", text),
                merge=self.visit,
            )

    def _write(self) -> None:
        self._timer.stop()
        if not self._unwritten or not (file := self._file()):
            return
        before, text = self._stored, self.editor.text()
        after = text.replace("\n", "\r\n") if "\r\n" in before else text
        self._unwritten = False
        if after == before:
            return
        if _replace(self.document, file, before, after):
            self.document.undo.push(_FileEdit(self, file, before, after))
        else:
            # Neither is lost: the file keeps its text, and the typed one moves into the graph.
            self._keep_in(None, text)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusOut, QEvent.Type.Hide):
            self._write()
            suggestions = self.editor.suggestions
            if not suggestions or not suggestions.list.isVisible():
                self.visit = object()
        return False

    def menu_button(self) -> QToolButton:
        made = icon_button("ellipsis", "Where the code is kept")
        menu = QMenu(made)
        menu.addAction("Use a Python file…", self._use_file)
        move = menu.addAction("Move the code to a file…", self._move_out)
        embed = menu.addAction("Copy the code into the graph", self._embed)
        menu.addAction("Choose the function…", self._choose_function)
        menu.aboutToShow.connect(lambda: move.setEnabled(not self._file()))
        menu.aboutToShow.connect(lambda: embed.setEnabled(bool(self._file())))
        made.setMenu(menu)
        made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return made

    def _keep_in(self, file: str | None, code: str | None) -> None:
        def change(graph: Graph) -> Graph:
            typed = file and typed_path(file, self.document.folder)
            graph = edits.set_key(graph, self.name, "file", typed)
            return edits.set_key(graph, self.name, "code", code)

        if self.current:
            self.document.edit("Change where the code is kept", change)
            self.document.refresh()

    def _embed(self) -> None:
        self._keep_in(None, self.editor.text())

    def _use_file(self) -> None:
        choose_file(
            self,
            "Use a Python file",
            self.document.folder,
            "Python (*.py)",
            lambda path: self._keep_in(str(path), None),
        )

    def _move_out(self) -> None:
        def move(path: Path) -> None:
            try:
                write_atomic(path, self.editor.text().encode())
            except OSError as error:
                self.document.notice.emit(f"{path} could not be saved: {error.strerror}.")
            else:
                self._keep_in(str(path), None)

        folder = Path.cwd() if is_shipped(self.document.folder) else self.document.folder
        choose_target(self, "Move the code", folder / f"{self.name}.py", {"py": "Python"}, move)

    def _choose_function(self) -> None:
        def take() -> None:
            name = box.currentText() if box.currentIndex() else None
            self.document.edit(
                "Choose the function",
                lambda graph: edits.set_key(graph, self.name, "function", name),
            )

        box, code = ComboBox("Function"), self.editor.text()
        box.addItems(["The last one", *re.findall(r"^(?:async )?def (\w+)", code, re.M)])
        box.setCurrentText(str(self._shown.node.keys.get("function", "")))
        answer = Answer("Choose", take, "primary")
        ask(self, "Which function?", "The node calls one function of its code.", answer, body=box)

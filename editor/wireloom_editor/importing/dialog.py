"""What an import found, and the user's say on hosts and folder, before anything is written."""

import itertools
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QTextBlockFormat, QTextCharFormat
from PySide6.QtWidgets import QDialog, QGridLayout, QScrollArea, QTextEdit, QWidget

from wireloom.importing import Imported, write_import
from wireloom.settings import Connection
from wireloom_editor import theme
from wireloom_editor.bridge import in_background
from wireloom_editor.dialogs.file_choice import choose_folder
from wireloom_editor.widgets import ComboBox, Label, LineEdit, button, column, row

if TYPE_CHECKING:
    from wireloom_editor.window import Window

_LOCAL, _SAVE, _LATER = "Use my default instead", "Save as a connection", "Decide later"
_ROWS_IN_VIEW = 4


def _free_folder(wanted: Path) -> Path:
    numbered = (wanted.with_name(f"{wanted.name}-{number}") for number in itertools.count(2))
    return next(one for one in itertools.chain([wanted], numbered) if not one.exists())


def _report(imported: Imported) -> QTextEdit:
    view = QTextEdit(readOnly=True, tabChangesFocus=True)
    view.setAccessibleName("Report")
    sections = (
        ("To put right before these can run", "warning", imported.fault_lines),
        ("Notes", "muted", imported.notes),
        ("Your own connections that it uses", "muted", imported.known),
    )
    cursor = view.textCursor()
    for title, colour, lines in (section for section in sections if section[2]):
        for line in (title, *lines):
            block, letters = QTextBlockFormat(), QTextCharFormat()
            block.setTopMargin(14 if line is title else 5)
            letters.setFont(theme.font(13, bold=line is title))
            letters.setForeground(theme.colour(colour if line is title else "text"))
            if not cursor.atStart():
                cursor.insertBlock(block)
            if (name := line.partition(": ")[0]) in imported.graphs and name != line:
                named = QTextCharFormat(letters)
                named.setFont(theme.font(13, bold=True))
                cursor.insertText(name, named)
                line = line.removeprefix(name)
            cursor.insertText(line, letters)
    view.moveCursor(cursor.MoveOperation.Start)
    return view


class _Host:
    """One of the file's connections, as a row of controls."""

    def __init__(self, connection: Connection, grid: QGridLayout) -> None:
        self._found, line = connection, grid.rowCount()
        self.choice = ComboBox(f"What to do with {connection.name}")
        self.choice.addItems([_LOCAL, _SAVE, _LATER])
        self.choice.setMinimumWidth(190)
        self._address = LineEdit(f"Address of {connection.name}")
        self._address.setText(" ".join(connection.hosts))
        self._address.setCursorPosition(0)
        self._address.textEdited.connect(lambda: self.choice.setCurrentText(_SAVE))
        self._key = Label("", "muted")
        self._address.textChanged.connect(self._show_key)
        self._show_key()
        for place, widget in enumerate(
            (Label(connection.name), self._address, self._key, self.choice)
        ):
            grid.addWidget(widget, line, place)

    def _show_key(self) -> None:
        connection = self.connection
        self._key.setText(f"sends ${connection.key_env}" if connection.key_env else connection.kind)

    @property
    def connection(self) -> Connection:
        """A key goes only to the host that it was meant for."""
        hosts = tuple(self._address.text().split())
        return (
            self._found
            if hosts == self._found.hosts
            else self._found._replace(hosts=hosts, key_env="")
        )


class ImportDialog(QDialog):
    def __init__(self, window: "Window", what: str, imported: Imported, near: Path) -> None:
        super().__init__(window)
        self.setWindowTitle("Import")
        self.finished.connect(self.deleteLater)
        self._window, self._imported, self._near = window, imported, near
        self._hosts: list[_Host] = []
        self._folder, self._first = LineEdit("Folder"), ComboBox("Graph to open")
        self._folder.setText(str(_free_folder(near)))
        self._first.addItems(imported.best_first())
        self._problem = Label("", "error", wrap=True)
        self._problem.hide()
        self._go = button("Import", self._write, "primary")
        self._go.setDefault(True)

        said = f"{imported.summary} Importing runs no code and contacts no host."
        layout = column(
            Label(f"Import {what}", "title"),
            Label(said, "muted", wrap=True),
            margins=22,
            spacing=10,
        )
        if has_report := bool(imported.faults or imported.notes or imported.known):
            layout.addWidget(_report(imported), 1)
        if imported.connections:
            layout.addWidget(Label("HOSTS THAT IT NAMES", "heading"))
            layout.addWidget(self._host_rows())
        layout.addWidget(Label("FOLDER FOR THE GRAPHS", "heading"))
        layout.addLayout(row(self._folder, button("Choose…", self._choose)))
        layout.addWidget(self._problem)
        ending = row(None, button("Cancel", self.reject), self._go, margins=(0, 8, 0, 0), spacing=8)
        if len(imported.graphs) > 1:
            self._first.setMinimumWidth(260)
            ending.insertWidget(0, self._first)
            ending.insertWidget(0, Label("Then open", "muted"))
        layout.addLayout(ending)
        self.setLayout(layout)
        long = len(imported.faults) + len(imported.notes) > 6
        self.resize(860, 660 if long else self.sizeHint().height() - 60 * has_report)
        self._go.setFocus()

    def _host_rows(self) -> QWidget:
        grid = QGridLayout(holder := QWidget())
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(12)
        grid.setColumnStretch(1, 1)
        self._hosts = [_Host(connection, grid) for connection in self._imported.connections]
        if len(self._hosts) <= _ROWS_IN_VIEW:
            return holder
        area = QScrollArea(widgetResizable=True)
        area.setWidget(holder)
        area.setFixedHeight(holder.sizeHint().height() * _ROWS_IN_VIEW // len(self._hosts) + 14)
        return area

    def _choose(self) -> None:
        choose_folder(
            self, "Import into", self._near.parent, lambda path: self._folder.setText(str(path))
        )

    def _write(self) -> None:
        def chosen(choice: str) -> list[Connection]:
            return [one.connection for one in self._hosts if one.choice.currentText() == choice]

        typed, saved = self._folder.text().strip(), chosen(_SAVE)
        if not typed or not all(connection.hosts for connection in saved):
            self._problem.say(
                "Type an address for each host to save." if typed else "Name a folder."
            )
            return
        folder, local = (
            self._near.parent / Path(typed).expanduser(),
            [one.name for one in chosen(_LOCAL)],
        )
        self._go.setEnabled(False)
        in_background(
            lambda: write_import(self._imported, folder, saved, local),
            self._written,
            self._refused,
            self,
        )

    def _refused(self, problem: str) -> None:
        self._go.setEnabled(True)
        self._problem.say(problem)

    def _written(self, paths: dict[str, Path]) -> None:
        first = paths[self._first.currentText()]
        self.accept()
        self._window.visit(first)
        self._window.tab.notify(f"Imported into {first.parent}.")

"""The list of completions under a code editor's cursor."""

import re

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QCompleter, QListView

from wireloom_editor import theme
from wireloom_editor.code.completion import complete
from wireloom_editor.code.highlight import units
from wireloom_editor.widgets import TextArea

Key = Qt.Key


def before_cursor(cursor: QTextCursor) -> str:
    """The part of the cursor's line that is to its left."""
    left = QTextCursor(cursor)
    left.clearSelection()
    left.movePosition(QTextCursor.MoveOperation.StartOfBlock, QTextCursor.MoveMode.KeepAnchor)
    return left.selectedText()


class Suggestions(QCompleter):
    """Tab takes the first. Enter takes one only if it was picked, so typing on is never upset."""

    def __init__(self, editor: TextArea) -> None:
        super().__init__(editor)
        self._editor, self._names = editor, QStringListModel(self)
        self.list = QListView(uniformItemSizes=True)
        self.list.setObjectName("completions")
        self.list.setAccessibleName("Completions")
        self.list.setFont(theme.font(12, mono=True))
        self.setModel(self._names)
        self.setPopup(self.list)
        self.setWidget(editor)
        self.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.setMaxVisibleItems(8)
        self.activated.connect(self._insert)
        self._question = 0

    def _word(self) -> str:
        return re.split(r"\W", before_cursor(self._editor.textCursor()))[-1]

    def ask(self) -> None:
        self._question += 1
        question, cursor = self._question, self._editor.textCursor()
        position = cursor.position()

        def answered(names: list[str]) -> None:
            here = self._editor.hasFocus() and self._editor.textCursor().position() == position
            if question == self._question and here:
                self._show(names)

        place = (cursor.blockNumber() + 1, len(before_cursor(cursor)))
        complete(self._editor.text(), *place, answered, self)

    def _show(self, names: list[str]) -> None:
        word = self._word()
        names = [name for name in names if name.lower().startswith(word.lower())]
        if not names or names == [word]:
            self.list.hide()
            return
        self._names.setStringList(names)
        place = self._editor.cursorRect().translated(self._editor.viewport().pos())
        place.setWidth(max(self.list.sizeHintForColumn(0) + 30, 230))
        self.complete(place)
        self.list.setCurrentIndex(self.list.rootIndex())

    def dismiss(self) -> None:
        self._question += 1
        self.list.hide()

    def takes(self, event: QKeyEvent) -> bool:
        """Whether the key was meant for the open list."""
        if not self.list.isVisible():
            return False
        picked = self.list.currentIndex()
        if event.key() == Key.Key_Tab or (
            event.key() in (Key.Key_Return, Key.Key_Enter) and picked.isValid()
        ):
            self._insert(picked.data() if picked.isValid() else self._names.stringList()[0])
        elif event.key() != Key.Key_Escape:
            return False
        self.dismiss()
        return True

    def follow(self, event: QKeyEvent) -> None:
        """After the editor has dealt with a key."""
        typed, line = event.text(), before_cursor(self._editor.textCursor())
        naming = typed.isidentifier() or typed.isdecimal() or typed == "."
        if naming and re.search(r"([^\W\d]\w+|[^\d\s.]\.\w*)$", line):
            if self.list.isVisible():
                self._show([] if typed == "." else self._names.stringList())
            self.ask()
        elif event.key() != Key.Key_Shift:
            self.dismiss()

    def _insert(self, name: str) -> None:
        cursor = self._editor.textCursor()
        cursor.setPosition(cursor.position() - units(self._word()), QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText(name)

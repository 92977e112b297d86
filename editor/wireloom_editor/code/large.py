"""A node's code in the place of the canvas, with its ports and results still beside it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from wireloom_editor.code.source import SourceBox
from wireloom_editor.document import Document
from wireloom_editor.widgets import Label, button, column, row


class LargeCode(QFrame):
    done = Signal()

    def __init__(self, document: Document, name: str) -> None:
        super().__init__()
        self.setObjectName("large")
        self.source = SourceBox(document, name)
        back = button("Back to the graph", self.done.emit, "link", "arrow-left")
        back.setToolTip("Esc")
        head = row(Label(name, "title"), self.source.menu_button(), None, back)
        self.setLayout(column(head, self.source, margins=(14, 10, 14, 12), spacing=8))
        self.setFocusProxy(self.source.editor)
        document.changed.connect(self._follow)

    def _follow(self) -> None:
        if not self.source.current:
            self.done.emit()

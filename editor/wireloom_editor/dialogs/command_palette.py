"""Any command, file or example, by a few of its letters."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QDialog, QWidget

from wireloom_editor.listing import Listing, Row, SearchBox
from wireloom_editor.node_search import score
from wireloom_editor.widgets import Label, column


class CommandPalette(QDialog):
    """A row's value is what to call when it is chosen."""

    def __init__(self, window: QWidget, rows: Sequence[Row]) -> None:
        super().__init__(window, Qt.WindowType.Popup)
        self.setObjectName("commands")
        self.setAccessibleName("Command palette")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._rows = rows
        self.listing = Listing("Commands", one_click=True)
        self.listing.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.search = SearchBox("Search commands, files and examples", self.listing)
        self._nothing = Label("  Nothing that can be done now matches.", "muted")
        self.setLayout(column(self.search, self._nothing, self.listing, margins=8))
        self.search.textChanged.connect(self._list)
        self.listing.chosen.connect(self._choose)
        self.resize(560, 420)
        self.move(window.mapToGlobal(QPoint((window.width() - self.width()) // 2, 60)))
        self._list("")
        self.search.setFocus()

    def _list(self, query: str) -> None:
        scored = [(score(query, row.title, row.detail), row) for row in self._rows]
        rows = [row for points, row in sorted(scored, key=lambda pair: -pair[0]) if points]
        self.listing.show_rows(rows, select_first=True)
        self._nothing.setVisible(not rows)

    def _choose(self, action: Callable[[], object]) -> None:
        self.accept()
        action()

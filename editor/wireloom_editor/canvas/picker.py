"""A list that opens over the canvas, to choose from by pointer or by a few letters."""

from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QWidget

from wireloom_editor.listing import Listing, Row, SearchBox
from wireloom_editor.node_search import score
from wireloom_editor.widgets import Label, column

Rows = Callable[[str], Sequence[Row]]
_WIDTH, _LIST_HEIGHT, _EDGE, MOST_ROWS = 340, 280, 8, 100


def matching(query: str, rows: Iterable[Row]) -> list[Row]:
    scored = [(score(query, row.title, f"{row.aside} {row.detail}"), row) for row in rows]
    return [row for points, row in sorted(scored, key=lambda pair: -pair[0]) if points][:MOST_ROWS]


class Picker(QFrame):
    """A row's value is what to call when it is chosen. Esc or a click elsewhere closes it."""

    closed = Signal()

    def __init__(self, canvas: QWidget) -> None:
        super().__init__(canvas)
        self.setProperty("role", "popup")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self._canvas = canvas
        self._rows: Rows = lambda _: ()
        self._heading = Label(role="heading")
        self._heading.setContentsMargins(4, 0, 0, 0)
        self._nothing = Label("Nothing matches.", "muted")
        self._nothing.setContentsMargins(8, 6, 0, 6)
        self.listing = Listing("Choices", one_click=True)
        self.listing.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.search = SearchBox("Type to search", self.listing)
        self.setLayout(column(self._heading, self.search, self._nothing, self.listing, margins=8))
        self.setFocusProxy(self.search)
        self.search.installEventFilter(self)
        self.search.textEdited.connect(self._list)
        self.listing.chosen.connect(self._choose)
        self.hide()

    def offer(
        self, heading: str, rows: Rows | Sequence[Row], at: QPoint, hint: str = "Type to search"
    ) -> None:
        self._rows = rows if callable(rows) else lambda query: matching(query, rows)
        self._heading.setText(heading)
        self.search.setAccessibleName(heading)
        self.search.setPlaceholderText(hint)
        self.search.clear()
        self.show()
        self.raise_()
        self._list("")
        room = self._canvas.size() - self.size()
        x, y = min(at.x(), room.width() - _EDGE), min(at.y() - 20, room.height() - _EDGE)
        self.move(max(x, 0), max(y, 0))
        self.search.setFocus()

    def dismiss(self) -> None:
        if not self.isHidden():
            if self.search.hasFocus():
                self._canvas.setFocus()
            self.hide()
            self.closed.emit()

    def _list(self, query: str) -> None:
        rows, listing = self._rows(query), self.listing
        listing.show_rows(rows, select_first=True)
        tall = sum(map(listing.sizeHintForRow, range(min(len(rows), 12)))) + 2
        listing.setFixedHeight(max(min(tall, _LIST_HEIGHT, self._canvas.height() - 90), 0))
        self._nothing.setVisible(not rows)
        self.setFixedWidth(min(_WIDTH, self._canvas.width()))
        self.adjustSize()

    def _choose(self, action: Callable[[], object]) -> None:
        self.dismiss()
        action()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut and not self.search.hasFocus():
            self.dismiss()
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            if event.key() == Qt.Key.Key_Escape:
                self.dismiss()
            return event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Tab)
        return False

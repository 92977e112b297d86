"""The searchable list of what can be dragged onto the canvas."""

import itertools
from collections.abc import Iterator, Sequence

from PySide6.QtCore import QMimeData, Qt, Signal
from PySide6.QtWidgets import QFrame, QListWidget, QListWidgetItem

from wireloom_editor.document import Document
from wireloom_editor.listing import Listing, Row, SearchBox
from wireloom_editor.node_search import ESSENTIALS, NODE_MIME, Entry, entries, row_of, search
from wireloom_editor.widgets import Label, column, row


class _Types(Listing):
    def __init__(self) -> None:
        super().__init__("Node types")
        self.setDragDropMode(QListWidget.DragDropMode.DragOnly)
        self.setDefaultDropAction(Qt.DropAction.CopyAction)

    def mimeTypes(self) -> list[str]:
        return [NODE_MIME]

    def mimeData(self, items: Sequence[QListWidgetItem]) -> QMimeData:
        data = QMimeData()
        data.setData(NODE_MIME, self.rows[self.row(items[0])].value.encode())
        return data


def _grouped(found: list[Entry]) -> Iterator[Row]:
    """What most graphs are made of, the user's agents, then all the rest by category."""
    by_type = {entry.type: entry for entry in found}
    yield Row("Essentials")
    yield from (row_of(by_type.pop(kind)) for kind in ESSENTIALS if kind in by_type)
    rest = sorted(by_type.values(), key=lambda entry: entry.category != "Agents")
    for category, some in itertools.groupby(rest, lambda entry: entry.category):
        yield Row(category)
        yield from map(row_of, some)


class Palette(QFrame):
    """`chosen` carries a type that was picked without dragging."""

    chosen = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setObjectName("palette")
        self.setProperty("role", "panel")
        self._document, self._seen = document, tuple[object, ...]()
        self._entries: list[Entry] = []
        self.listing = _Types()
        self.search = SearchBox("Search nodes", self.listing)
        self._note = Label(role="hint", wrap=True)
        self._note.setContentsMargins(7, 4, 10, 6)
        top = row(self.search, margins=(4, 4, 10, 0))
        self.setLayout(column(top, self._note, self.listing, margins=(6, 6, 0, 0), spacing=2))
        self.setFocusProxy(self.search)
        self.search.textChanged.connect(self._list)
        self.listing.chosen.connect(self._choose)
        document.changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        document = self._document
        agents = [(name, agent.help) for name, agent in document.root.agents.items()]
        seen = (document.sources, agents, list(document.graph.agents), document.entered)
        if seen != self._seen:
            self._seen = seen
            if (found := entries(document)) != self._entries:
                self._entries = found
                self._list()

    def _list(self) -> None:
        query = self.search.text().strip()
        rows = list(map(row_of, search(query, self._entries)) if query else _grouped(self._entries))
        self.listing.show_rows(rows, select_first=bool(query))
        broken = self._document.sources.catalog.broken.items()
        notes = [f"The pack {name} could not be loaded: {reason}" for name, reason in broken]
        if not rows:
            notes.append("No node matches. A proc can do anything that Python can.")
        self._note.say("\n".join(notes))

    def _choose(self, kind: str) -> None:
        self.search.clear()
        self.chosen.emit(kind)

    def point_out(self, kind: str) -> None:
        self.search.clear()
        kinds = [one.value for one in self.listing.rows]
        self.listing.setCurrentRow(kinds.index(kind) if kind in kinds else -1)

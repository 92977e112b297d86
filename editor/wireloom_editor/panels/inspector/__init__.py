"""The panel that edits whatever is selected, or the graph itself when nothing is."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QScrollArea, QWidget

from wireloom.errors import Fault
from wireloom.graph import INPUTS, OUTPUTS
from wireloom_editor import features
from wireloom_editor.document import Document
from wireloom_editor.panels.inspector.graph_pages import GraphPage, InputPage, OutputPage
from wireloom_editor.panels.inspector.page import Page


class Inspector(QScrollArea):
    enlarge_requested = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__(widgetResizable=True)
        self.setObjectName("inspector")
        self.setAccessibleName("Inspector")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._document, self._subject = document, object()
        # The canvas answers a click first, and a page is made only once the selection rests.
        self._soon = QTimer(self, singleShot=True, interval=40)
        self._soon.timeout.connect(self.page)
        document.changed.connect(self._follow)
        document.selection_changed.connect(self._follow)

    def _item(self) -> str:
        selection = self._document.selection
        item = selection[0] if len(selection) == 1 else ""
        known = item in self._document.graph.nodes or item.startswith((f"{INPUTS}.", f"{OUTPUTS}."))
        return item if known else ""

    def _wanted(self) -> object:
        document, item = self._document, self._item()
        node = document.graph.nodes.get(item)
        return (document.entered, document.folder, item, node and node.type)

    def _follow(self) -> None:
        if self.isVisible():
            if self._wanted() == self._subject:
                self.page().refresh()
            else:
                self._soon.start()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow()

    def page(self) -> Page:
        """The page for the selection as it is now."""
        if self._wanted() != self._subject:
            self._subject = self._wanted()
            self._turn_to(self._make_page())
        page = self.widget()
        assert isinstance(page, Page)
        return page

    def _make_page(self) -> Page:
        document, item = self._document, self._item()
        if item in document.graph.nodes:
            from wireloom_editor.panels.inspector.node_page import NodePage

            page = NodePage(document, item)
            page.enlarge_requested.connect(self.enlarge_requested)
            return page
        if not item:
            return GraphPage(document)
        return (InputPage if item.startswith(INPUTS) else OutputPage)(document, item)

    def _turn_to(self, page: Page) -> None:
        focus = QApplication.focusWidget()
        place = focus.accessibleName() if focus and self.isAncestorOf(focus) else None
        if old := self.takeWidget():
            old.deleteLater()
        for add_section in features.load(features.SECTIONS):
            add_section(page)
        page.refresh()
        page.setEnabled(not self._document.read_only)
        self.setWidget(page)
        page.show()
        if place is not None:
            page.focus_on(place)

    def take_focus(self, name: str = "") -> None:
        self.page().focus_on(name)

    def reveal_fault(self, fault: Fault) -> None:
        """Put the cursor where the selected item's fault is put right."""
        if isinstance(control := self.page().reveal(fault), QWidget):
            control.setFocus()
            self.ensureWidgetVisible(control)

"""The main window: the top bar over a stack of tabs."""

import functools
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QPoint, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget, QTabBar, QWidget

from wireloom.catalog import examples
from wireloom.errors import WireloomError
from wireloom.graph import Graph
from wireloom_editor import features, theme
from wireloom_editor.dialogs.command_palette import CommandPalette
from wireloom_editor.dialogs.question import ask
from wireloom_editor.files.actions import when_safe_to_close
from wireloom_editor.files.open_file import OpenFile
from wireloom_editor.files.opening import blank, from_path, recovered
from wireloom_editor.files.preferences import preference, recent_files, remember
from wireloom_editor.listing import Row
from wireloom_editor.menus import Actions
from wireloom_editor.tab import Tab
from wireloom_editor.top_bar import TopBar, logo
from wireloom_editor.widgets import column, icon_button

_MODIFIERS = (Qt.Key.Key_Control, Qt.Key.Key_Shift, Qt.Key.Key_Alt, Qt.Key.Key_Meta)


class Window(QMainWindow):
    """It always has a tab."""

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAcceptDrops(True)
        self.setWindowIcon(logo())
        self.tabs: list[Tab] = []
        self._may_close = False
        self.commands = Actions(self, lambda: self.tab)
        self.top, self._stack, body = TopBar(self.commands), QStackedWidget(), QWidget()
        body.setLayout(column(self.top, self._stack, spacing=0))
        self.setCentralWidget(body)
        self._recent = QMenu("Open recent", self)
        self._recent.aboutToShow.connect(self._list_recent)
        file_menu = self.commands.fill_bar(self.top.menus)["File"]
        file_menu.insertMenu(self.commands.by_id["file.examples"], self._recent)
        self.top.tabs.currentChanged.connect(self._turned)
        self.top.tabs.tabMoved.connect(lambda old, new: self.tabs.insert(new, self.tabs.pop(old)))
        self._soon = QTimer(self, singleShot=True, interval=60)
        self._soon.timeout.connect(self.commands.refresh)
        if not self.restoreGeometry(QByteArray.fromHex(preference("geometry", "").encode())):
            self.resize(1366, 768)

    @property
    def tab(self) -> Tab:
        current = self._stack.currentWidget()
        assert isinstance(current, Tab)
        return current

    def add_tab(self, file: OpenFile) -> Tab:
        tab, bar = Tab(file), self.top.tabs
        tab.changed.connect(self._follow)
        tab.open_requested.connect(self.visit)
        tab.menu_requested.connect(self._pop_menu)
        self.commands.adopt(tab)
        self.tabs.append(tab)
        self._stack.addWidget(tab)
        index = bar.addTab("")
        close = icon_button("x", "Close tab", lambda: self.close_tab(tab))
        close.setObjectName("small")
        close.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        bar.setTabButton(index, QTabBar.ButtonPosition.RightSide, close)
        self.show_tab(tab)
        return tab

    def new_tab(self, graph: Graph | None = None) -> Tab:
        return self.add_tab(blank(graph))

    def open_file(self, path: Path) -> Tab:
        """Or turn to the tab that has it. Raises WireloomError if it holds no graph."""
        for tab in self.tabs:
            same = tab.document.path and tab.document.path.resolve() == path.resolve()
            if same and (tab.file.own or not tab.file.modified):
                self.show_tab(tab)
                return tab
        unused = [
            one for one in self.tabs[-1:] if one.document.root == Graph() and not one.file.own
        ]
        tab = self.add_tab(from_path(path))
        for one in unused:
            if not one.document.undo.count():
                self._remove(one)
        return tab

    def visit(self, path: Path) -> None:
        try:
            self.open_file(path)
        except WireloomError as error:
            if not any(opener(self, path) for opener in features.load(features.OPENERS)):
                ask(self, f"{path.name} cannot be opened", str(error))

    def recover(self) -> None:
        """Open a tab for the unsaved work of each editor that did not close properly."""
        for file in recovered():
            self.add_tab(file).say_recovered()

    def show_tab(self, tab: QWidget) -> None:
        assert isinstance(tab, Tab)
        self.top.tabs.setCurrentIndex(self.tabs.index(tab))
        self._turned(self.tabs.index(tab))

    def turn(self, step: int) -> None:
        self.show_tab(self.tabs[(self.tabs.index(self.tab) + step) % len(self.tabs)])

    def _turned(self, index: int) -> None:
        self._stack.setCurrentWidget(self.tabs[index])
        self.tab.focus_centre()
        self._follow()

    def close_tab(self, tab: Tab) -> None:
        tab.settle()
        when_safe_to_close([tab], self.show_tab, lambda: self._remove(tab))

    def _remove(self, tab: Tab) -> None:
        if len(self.tabs) == 1:
            self.new_tab()
        index = self.tabs.index(tab)
        tab.changed.disconnect(self._follow)
        tab.shut()
        del self.tabs[index]
        self.top.tabs.removeTab(index)
        self._stack.removeWidget(tab)
        tab.deleteLater()

    def _follow(self) -> None:
        bar = self.top.tabs
        for index, tab in enumerate(self.tabs[: bar.count()]):
            text = tab.file.title.replace("&", "&&") + (" •" if tab.file.modified else "")
            if text != bar.tabText(index):
                bar.setTabText(index, text)
            bar.setTabToolTip(index, theme.plain_tip(str(tab.file.path or "Not saved yet")))
        self.setWindowTitle(f"{self.tab.file.title}[*] – wireloom")
        self.setWindowModified(self.tab.file.modified)
        self.top.follow(self.tab)
        self._soon.start()

    def _pop_menu(self, place: QPoint) -> None:
        self.commands.context_menu(self.tab).popup(place)

    def _list_recent(self) -> None:
        self._recent.clear()
        for path in recent_files():
            self._recent.addAction(
                str(path).replace("&", "&&"), functools.partial(self.visit, path)
            )
        if self._recent.isEmpty():
            self._recent.addAction("No files yet").setEnabled(False)

    def show_commands(self) -> None:
        recent = [(f"Open {path.name}", path, "clock", path.parent.name) for path in recent_files()]
        shipped = [
            (f"Open the example {name}", path, "layout-grid", "")
            for name, path in examples().items()
        ]
        files = [
            Row(title, functools.partial(self.visit, path), icon=icon, aside=aside)
            for title, path, icon, aside in recent + shipped
        ]
        CommandPalette(self, [*self.commands.rows(), *files]).show()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        """A file that is dropped beside the canvas is opened."""
        for url in event.mimeData().urls():
            if url.isLocalFile():
                self.visit(Path(url.toLocalFile()))

    def event(self, event: QEvent) -> bool:
        # Qt is about to look for a shortcut, so each must be enabled or not as of this moment.
        looks = event.type() == QEvent.Type.ShortcutOverride and self.tabs
        if looks and isinstance(event, QKeyEvent) and event.key() not in _MODIFIERS:
            self.commands.refresh()
        return super().event(event)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.tabs:
            self.tab.settle()
        if not self._may_close and any(tab.has_stake for tab in self.tabs):
            event.ignore()
            when_safe_to_close(self.tabs, self.show_tab, self.close_now)
            return
        if self.tabs:
            remember(geometry=bytes(self.saveGeometry().toHex().data()).decode())
            self.tab.remember_widths()
        self._soon.stop()
        for tab in self.tabs:
            tab.changed.disconnect(self._follow)
            tab.shut()
        self.tabs = []

    def close_now(self) -> None:
        """Without asking: edits are dropped and runs are stopped."""
        self._may_close = True
        self.close()

    def close_keeping_drafts(self) -> None:
        """Without asking: the next start recovers the edits."""
        for tab in self.tabs:
            tab.file.leave_draft()
        self.close_now()

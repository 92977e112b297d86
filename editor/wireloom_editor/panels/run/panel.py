"""The run panel's tabs, and which node they are about."""

from PySide6.QtCore import QModelIndex, QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QLayout, QSplitter, QStackedWidget, QTabBar, QWidget

from wireloom.events import Status, node_path
from wireloom_editor import features, theme
from wireloom_editor.actions import spoken
from wireloom_editor.bridge import in_background
from wireloom_editor.panels.run.detail import Detail
from wireloom_editor.panels.run.extra import RunPane
from wireloom_editor.panels.run.focus import Focus, NodePath, focus_on
from wireloom_editor.panels.run.history import History
from wireloom_editor.panels.run.log import RunLog
from wireloom_editor.panels.run.outline import Outline
from wireloom_editor.panels.run.status import StatusLine
from wireloom_editor.panels.run.timeline import Timeline
from wireloom_editor.panels.run.wording import LOOKS
from wireloom_editor.runs import RunController
from wireloom_editor.runs.job import Job
from wireloom_editor.widgets import Label, column, row

TABS = ("Results", "Timeline", "Log", "History")
_REFRESH_MS = 100


def _empty_page() -> QWidget:
    title = Label("Nothing has run yet", "title")
    keys = spoken("Ctrl+Return")
    text = f"Press Run, or {keys}. Then select a node to see what went in and what came out."
    hint, page = Label(text, "muted", wrap=True), QWidget()
    for label in (title, hint):
        label.setAlignment(Qt.AlignmentFlag.AlignCenter)
    page.setLayout(column(None, title, hint, None, margins=12))
    return page


class RunPanel(QFrame):
    """It follows the selection. Only the tab in view is kept up to date."""

    detail: Detail

    def __init__(self, runs: RunController) -> None:
        super().__init__()
        self.runs, self.path = runs, NodePath()
        self.setProperty("role", "panel")
        self.setAccessibleName("Run panel")
        self.tabs = QTabBar(expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("Run panel tabs")
        self.outline, self.detail = Outline(runs), Detail(runs)
        self.timeline, self.log, self.history = Timeline(), RunLog(), History(runs)
        self.status = StatusLine(runs)
        results = QSplitter()
        results.addWidget(_holding(column(self.outline, margins=(0, 4, 0, 0))))
        results.addWidget(self.detail)
        results.setStretchFactor(1, 1)
        results.setSizes([200, 800])
        log = _holding(row(self.log, column(self.log.tools, None), margins=6))
        self._pages = QStackedWidget()
        self._kinds: dict[str, type[RunPane]] = {}
        self._panes: dict[str, RunPane] = {}
        for page in (results, self.timeline, log, self.history, _empty_page()):
            self._pages.addWidget(page)
        for title in TABS:
            self.tabs.addTab(title)
        header = QFrame()
        header.setProperty("role", "header")
        header.setLayout(row(self.tabs, self.status, margins=(4, 0, 8, 0), spacing=16))
        self.setLayout(column(header, self._pages, spacing=0))
        self.setFocusProxy(self.outline)
        self._outdated = True
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.refresh)
        self._connect()
        self._follow_selection()

    def prepare(self) -> None:
        """Do now what its first result would have to, while the engine competes for the time."""
        for pane in (self.detail.inputs, self.detail.outputs):
            pane.view.prepare()
        icons = [icon for icon, _ in LOOKS.values()]
        in_background(lambda: theme.preload_icons(icons), lambda _: None)

    def _connect(self) -> None:
        runs = self.runs
        self.tabs.currentChanged.connect(self.refresh)
        self.outline.chosen.connect(self._choose)
        self.outline.activated.connect(self._enter)
        self.timeline.bars.chosen.connect(self.reveal)
        self.history.shown.connect(lambda: self.reveal(""))
        runs.document.selection_changed.connect(self._follow_selection)
        runs.changed.connect(self._soon)
        runs.paused_at.connect(self.reveal)
        runs.ended.connect(self._show_failure)
        for signal in (runs.reset, runs.marks_changed, runs.activity_changed, theme.changed):
            signal.connect(self._at_once)

    @property
    def focus(self) -> Focus:
        return focus_on(self.runs, self.path)

    def sizeHint(self) -> QSize:
        return QSize(800, 270)

    def minimumSizeHint(self) -> QSize:
        return QSize(420, 140)

    def showEvent(self, event: QShowEvent) -> None:
        self._at_once()

    def pane(self, title: str) -> RunPane:
        """One of `features.PANES`."""
        if title not in self._panes:
            self._offer_panes()
            self._panes[title] = self._kinds[title](self.runs)
            self._pages.addWidget(self._panes[title])
        return self._panes[title]

    def turn_to(self, title: str) -> None:
        self._offer_panes()
        self.tabs.setCurrentIndex([*TABS, *self._kinds].index(title))

    def _offer_panes(self) -> None:
        for index, kind in enumerate(features.load(features.PANES), len(TABS)):
            if kind.title not in self._kinds:
                self._kinds[kind.title] = kind
                self.tabs.addTab(kind.title)
            wanted = kind.is_wanted(self.runs)
            if not wanted and index == self.tabs.currentIndex():
                with QSignalBlocker(self.tabs):
                    self.tabs.setCurrentIndex(0)
            if wanted != self.tabs.isTabVisible(index):
                self.tabs.setTabVisible(index, wanted)
                self.tabs.updateGeometry()

    def reveal(self, at: str) -> None:
        """Show this very item, round or try."""
        self.runs.results.reveal(at)
        self.tabs.setCurrentIndex(0)
        self._choose(tuple(self.runs.results.path_at(at).split("/")) if at else ())
        self.runs.reset.emit()

    def _show_failure(self, job: Job) -> None:
        if job.state.run.status is Status.FAILED and job.failures and not self.runs.running:
            self.runs.results.reveal(job.failures[0])
            self.path = tuple(filter(None, node_path(job.failures[0]).split("/")))
            self.runs.reset.emit()

    def _choose(self, path: NodePath) -> None:
        document = self.runs.document
        if path[:-1] == document.entered or not path:
            document.select(path[-1:])
        self.path = path
        self._at_once()

    def _enter(self, index: QModelIndex) -> None:
        if path := self.outline.rows[index.row()]:
            self.runs.document.enter(path[:-1], path[-1:])

    def _follow_selection(self) -> None:
        document = self.runs.document
        if len(document.selection) <= 1:
            self.path = (*document.entered, *document.selected_nodes)
            self._at_once()

    def _soon(self) -> None:
        if not self._timer.isActive():
            self._timer.start(_REFRESH_MS)

    def _at_once(self) -> None:
        self._outdated = True
        self._timer.start(0)

    def refresh(self) -> None:
        if not self.isVisible():
            return
        self._offer_panes()
        runs, tab = self.runs, self.tabs.tabText(self.tabs.currentIndex())
        job, more = runs.results.latest, runs.running
        self.status.refresh()
        empty = job is None and tab != "History" and not (tab == "Results" and runs.pinned)
        if tab in self._kinds:
            self._pages.setCurrentWidget(self.pane(tab))
            self.pane(tab).show_path(self.path)
        else:
            self._pages.setCurrentIndex(len(TABS) if empty else self.tabs.currentIndex())
        if tab == "Results" and not empty:
            if self._outdated:
                self._outdated = False
                self.outline.show_path(self.path)
            self.outline.viewport().update()
            self.detail.show_path(self.path)
        elif job and tab == "Timeline":
            self.timeline.show_run(job.state.run)
        elif job and tab == "Log":
            more |= self.log.show_job(job)
        if more:
            self._soon()


def _holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget

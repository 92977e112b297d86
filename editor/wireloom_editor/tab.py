"""One open graph, with its canvas and the panels around it."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QSplitter,
    QStackedWidget,
    QWidget,
)

from wireloom.errors import Fault, WireloomError, counted
from wireloom_editor import features
from wireloom_editor.canvas import Canvas
from wireloom_editor.dialogs.question import Answer, ask
from wireloom_editor.document import Document
from wireloom_editor.files.open_file import OpenFile
from wireloom_editor.files.preferences import preference, remember
from wireloom_editor.panels.faults import FaultsPanel
from wireloom_editor.panels.inspector import Inspector
from wireloom_editor.panels.notices import Banner, Toast
from wireloom_editor.panels.palette import Palette
from wireloom_editor.runs import RunController
from wireloom_editor.widgets import column, focus_within, sentence

if TYPE_CHECKING:
    from wireloom_editor.code.large import LargeCode
    from wireloom_editor.panels.form import FormView
    from wireloom_editor.panels.run import RunPanel
    from wireloom_editor.window import Window

_RUN_PANEL_HEIGHT = 250
_IDLE_MS = 1500


def _splitter(orientation: Qt.Orientation, stretching: QWidget, *parts: QWidget) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=1)
    for index, part in enumerate(parts):
        splitter.addWidget(part)
        splitter.setStretchFactor(index, int(part is stretching))
    return splitter


class Tab(QWidget):
    """What a command is given. `changed` says that commands may have become possible or not."""

    changed = Signal()
    open_requested = Signal(Path)
    menu_requested = Signal(QPoint)
    file: OpenFile
    document: Document
    runs: RunController
    canvas: Canvas

    def __init__(self, file: OpenFile) -> None:
        super().__init__()
        self.file, self.document = file, file.document
        document = self.document
        document.setParent(self)
        self.runs = RunController(document)
        self.canvas = Canvas(document)
        self.canvas.show_run(self.runs)
        self.palette_panel, self.inspector = Palette(document), Inspector(document)
        self.faults, self.banner = FaultsPanel(document), Banner()
        self.large_code: LargeCode | None = None
        self._recovered = False
        self._arrange()
        self._connect()
        for set_up in features.load(features.TAB_SETUPS):
            set_up(self)
        QTimer.singleShot(_IDLE_MS, self, lambda: self.run_panel.prepare())

    def _arrange(self) -> None:
        self._centre = QStackedWidget()
        self._centre.addWidget(self.canvas)
        self.side = QFrame()
        self.side.setProperty("role", "panel")
        self.side.setLayout(column(self.inspector, self.faults, spacing=0))
        self.side.setMinimumWidth(270)
        self.palette_panel.setMinimumWidth(150)
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        self._upper = _splitter(across, self._centre, self.palette_panel, self._centre)
        self._middle = _splitter(down, self._upper, self._upper)
        self.columns = _splitter(across, self._middle, self._middle, self.side)
        self._upper.setSizes([preference("palette_width", 208), 800])
        self.columns.setSizes([1000, preference("inspector_width", 312)])
        self._views = QStackedWidget()
        self._views.addWidget(self.columns)
        self.setLayout(column(self.banner, self._views, spacing=0))
        self.toast = Toast(self, self._centre)

    def _connect(self) -> None:
        document, runs, canvas = self.document, self.runs, self.canvas
        for signal in (
            document.changed,
            document.selection_changed,
            runs.activity_changed,
            self.file.state_changed,
        ):
            signal.connect(self.changed)
        document.notice.connect(self.notify)
        runs.notice.connect(self.notify)
        runs.refused.connect(self._refused)
        # Laying the window out anew is quicker before the engine competes for the interpreter.
        runs.starting.connect(self.show_run_panel)
        runs.paused_at.connect(self.show_run_panel)
        canvas.edit_requested.connect(self.enlarge_code)
        canvas.port_requested.connect(self.inspect)
        canvas.result_requested.connect(lambda: self.show_pane("Results"))
        canvas.open_requested.connect(self.open_requested)
        canvas.menu_requested.connect(self.menu_requested)
        self.inspector.enlarge_requested.connect(self.enlarge_code)
        self.palette_panel.chosen.connect(self._add_node)
        self.faults.chosen.connect(self._reveal_fault)
        self.file.failed.connect(self._complain)
        self.file.state_changed.connect(self._show_file_state)

    @functools.cached_property
    def run_panel(self) -> "RunPanel":
        """It is made after the first paint, and if there is time, before the first run."""
        from wireloom_editor.panels.run import RunPanel

        panel = RunPanel(self.runs)
        panel.hide()
        self._middle.addWidget(panel)
        return panel

    @property
    def shows_run_panel(self) -> bool:
        return self._middle.count() > 1 and not self.run_panel.isHidden()

    @functools.cached_property
    def form(self) -> "FormView":
        from wireloom_editor.panels.form import FormView

        form = FormView(self.runs)
        self._views.addWidget(form)
        return form

    @property
    def main_window(self) -> "Window":
        return cast("Window", self.window())

    @property
    def shows_form(self) -> bool:
        return self._views.currentWidget() is not self.columns

    @property
    def has_stake(self) -> bool:
        return self.file.at_risk or self.runs.running

    def notify(self, text: str, error: bool = False) -> None:
        self.toast.tell(sentence(text), error)

    def _complain(self, text: str) -> None:
        self.toast.tell(text, True)

    def report(self, outcome: str, notes: list[str]) -> None:
        """Notes say what was left out, so they wait to be read."""
        if notes:
            ask(self, outcome, "\n\n".join(map(sentence, notes[:12])))
        else:
            self.notify(outcome)

    def attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except WireloomError as error:
            self._complain(str(error))

    def settle(self) -> None:
        """Take in what is half typed here or newly saved elsewhere, before a command uses it."""
        focus = QApplication.focusWidget()
        if focus and any(
            one and one.isAncestorOf(focus) for one in (self.inspector, self.large_code)
        ):
            focus.clearFocus()
            focus.setFocus()
        self.file.look()

    def show_form(self, shown: bool) -> None:
        self._views.setCurrentWidget(self.form if shown else self.columns)
        self.focus_centre()
        self.changed.emit()

    def show_run_panel(self, *_: object) -> None:
        if self.run_panel.isHidden():
            self.run_panel.show()
            height = min(_RUN_PANEL_HEIGHT, self._middle.height() // 2)
            self._middle.setSizes([self._middle.height() - height, height])

    def toggle_run_panel(self) -> None:
        if self.shows_run_panel:
            self.run_panel.hide()
        else:
            self.show_run_panel()

    def show_pane(self, title: str) -> None:
        """Turn to a tab of the run panel."""
        self.show_form(False)
        self.show_run_panel()
        self.run_panel.turn_to(title)

    def show_faults(self, reason: str) -> None:
        self.show_form(False)
        self.side.show()
        self.faults.listing.setCurrentRow(0)
        self.faults.setFocus()
        self.notify(reason, error=True)

    def _refused(self, faults: list[Fault]) -> None:
        self.document.plan()
        self.show_faults(f"Put right {counted(len(faults), 'fault')} before you run. {faults[0]}")

    def _reveal_fault(self, fault: Fault) -> None:
        if (
            fault.file
            and self.document.path
            and Path(fault.file).resolve() != self.document.path.resolve()
        ):
            self.open_requested.emit(Path(fault.file))
        else:
            self.canvas.reveal_fault(fault)
            self.inspector.reveal_fault(fault)

    def _add_node(self, kind: str) -> None:
        self.leave_code()
        self.canvas.add_node(kind)
        self.canvas.setFocus()

    def has_code(self, name: str) -> bool:
        kind = name in self.document.graph.nodes and self.document.describe(name).type
        return bool(kind and kind.code)

    def inspect(self, control: str = "") -> None:
        """Put the cursor in the inspector, on the control of this name if there is one."""
        self.side.show()
        self.inspector.take_focus(control)

    def enlarge_code(self, name: str) -> None:
        if not self.has_code(name):
            self.inspect()
            return
        from wireloom_editor.code.large import LargeCode

        self.leave_code()
        self.large_code = LargeCode(self.document, name)
        self.large_code.done.connect(self.leave_code)
        self._centre.setCurrentIndex(self._centre.addWidget(self.large_code))
        self.large_code.setFocus()

    def leave_code(self) -> None:
        if large := self.large_code:
            self.large_code = None
            self._centre.removeWidget(large)
            large.deleteLater()
            self.canvas.setFocus()

    def focus_centre(self) -> None:
        if self.shows_form:
            focus_within(self.form)
        else:
            (self.large_code or self.canvas).setFocus()

    def focus_next_panel(self, step: int) -> None:
        centre = self.form if self.shows_form else self._centre
        every = (
            self.banner,
            self.palette_panel,
            centre,
            self.inspector,
            self.faults,
            self.run_panel,
        )
        panels, focus = [one for one in every if one.isVisible()], QApplication.focusWidget()
        here = next((n for n, one in enumerate(panels) if focus and one.isAncestorOf(focus)), -1)
        panel = panels[(here + step) % len(panels)]
        if panel is self.inspector:
            self.inspector.take_focus()
        else:
            focus_within(panel)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """An Esc that no panel wants leads back to the canvas."""
        if event.key() == Qt.Key.Key_Escape:
            self.leave_code()
            self.focus_centre()
        else:
            super().keyPressEvent(event)

    def say_recovered(self) -> None:
        self._recovered = True
        self._show_file_state()

    def _show_file_state(self) -> None:
        file = self.file
        self._recovered = self._recovered and file.modified

        def dismiss() -> None:
            self._recovered = False
            self._show_file_state()

        if file.theirs:
            self.banner.say(
                f"{file.title} changed on disk, and you have edits here.",
                Answer("Keep mine", file.keep_mine),
                Answer("Reload", file.take_theirs),
            )
        elif self._recovered:
            text = "The editor ended before these edits were saved. They have been recovered."
            self.banner.say(text, Answer("OK", dismiss))
        else:
            self.banner.say(file.trouble)

    def remember_widths(self) -> None:
        if self.palette_panel.isVisible() and self.side.isVisible():
            remember(palette_width=self.palette_panel.width(), inspector_width=self.side.width())

    def shut(self) -> None:
        self.runs.close()
        self.file.close()

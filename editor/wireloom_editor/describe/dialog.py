"""The request, and the preview of the draft that a model makes of it."""

import difflib
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QDialog, QSplitter, QStackedWidget

from wireloom import trust
from wireloom.drafting import Request, changes
from wireloom.errors import WireloomError
from wireloom.events import Event, RunState, Status, Text, Waiting
from wireloom.formats import dump_graph
from wireloom.graph import Graph
from wireloom.plan import Plan
from wireloom.runtime import Outcome, Run, shared_runtime
from wireloom_editor.bridge import Inbox, on_window_thread
from wireloom_editor.canvas.view import View
from wireloom_editor.document import Document
from wireloom_editor.fields import make_field
from wireloom_editor.trust.dialog import code_view
from wireloom_editor.widgets import Label, TextArea, button, column, restyle, row, sentence

if TYPE_CHECKING:
    from wireloom_editor.tab import Tab

_NEW = "Such as: read notes.txt, summarise it in three points, and save that as summary.md"
_CHANGE = "Such as: also translate the result into French"
_SHOWN_FAULTS = 3
_VARIED = 0.7


def _as_text(before: Graph, after: Graph) -> str:
    """The whole of a new graph, or the lines that a change touches."""
    old, new = (dump_graph(graph, Path("draft.yaml")).splitlines() for graph in (before, after))
    if not before.nodes:
        return "\n".join(new)
    lines = list(difflib.unified_diff(old, new, lineterm="", n=2))[2:]
    return "\n".join("…" if line.startswith("@@") else line for line in lines)


class Describer(QDialog):
    """It shows itself. The document is not touched until the draft is accepted."""

    def __init__(self, tab: "Tab") -> None:
        super().__init__(tab)
        self._tab = tab
        self._run: Run | None = None
        self._draft: tuple[Request, Graph] | None = None
        self._inbox = Inbox(self._hear, self)
        self.setWindowTitle("wireloom")
        self.setAccessibleName("Describe a graph")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._arrange()
        QShortcut(QKeySequence("Ctrl+Return"), self, self._start)
        self.finished.connect(self._stop)
        self._follow()
        self._words.setFocus()
        self.resize(1000, 660)
        self.open()

    def _arrange(self) -> None:
        document = self._tab.document
        self._words = TextArea(2, 5)
        self._words.setAccessibleName("What you want")
        self._words.textChanged.connect(self._follow)
        self._changing = QCheckBox("Change the open graph")
        self._changing.setChecked(bool(document.root.nodes))
        self._changing.setAccessibleName(self._changing.text())
        self._changing.setVisible(bool(document.root.nodes))
        self._changing.toggled.connect(self._follow)
        model = document.sources.catalog.types["llm"].signature.inputs["model"]
        self._model = make_field(model, document.folder)
        self._model.setFixedWidth(240)
        self._go = button("Draft", self._start_or_stop, icon="sparkles")
        self._preview, self._text = QStackedWidget(), code_view("The draft as text")
        empty = Label("The draft appears here. None of it is run.", "muted")
        empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._preview.addWidget(empty)
        parts = QSplitter(childrenCollapsible=False, handleWidth=0)
        parts.addWidget(self._preview)
        parts.addWidget(self._text)
        parts.setSizes([600, 380])
        self._text.hide()
        self._status = Label("", "muted", wrap=True)
        self._use = button("Accept", self._accept, "primary")
        buttons = row(self._status, button("Discard", self.reject), self._use, spacing=8)
        buttons.setStretch(0, 1)
        asking = row(
            self._changing, None, Label("Model", "muted"), self._model, self._go, spacing=8
        )
        title = Label("Describe a graph", "title")
        layout = column(title, self._words, asking, parts, buttons, margins=22, spacing=10)
        layout.setStretch(3, 1)
        self.setLayout(layout)

    def _follow(self) -> None:
        self._words.setPlaceholderText(_CHANGE if self._changing.isChecked() else _NEW)
        self._go.setText("Stop" if self._run else "Draft again" if self._draft else "Draft")
        self._go.setEnabled(bool(self._run or self._words.text().strip()))
        self._use.setEnabled(self._draft is not None and self._run is None)

    def _say(self, text: str, role: str = "muted") -> None:
        self._status.setText(sentence(text)[:700])
        restyle(self._status, role)

    def _start_or_stop(self) -> None:
        if self._run:
            self._stop()
        else:
            self._start()

    def _start(self) -> None:
        if self._run:
            return
        document, changing = self._tab.document, self._changing.isChecked()
        model = str(self._model.value() or "")
        folder = document.folder if changing or not document.root.nodes else Path.cwd()
        graph = document.root if changing or not document.root.nodes else Graph()
        request = Request(self._words.text(), graph, folder, model)
        if self._draft and self._draft[0]._replace(temperature=0) == request:
            request = request._replace(temperature=_VARIED)
        try:
            run = self._run = shared_runtime().start(*request.drafter(), self._inbox.put)
        except WireloomError as error:
            self._say(str(error), "error")
            return
        run.park()
        self._state, self._draft = RunState(), None
        self._preview.setCurrentIndex(0)
        self._text.clear()
        self._text.show()
        self._inbox.open()
        ended = on_window_thread(lambda done: self._ended(request, done.result()), self)
        run.future.add_done_callback(ended)
        self._say("The model is reading your request.")
        self._follow()

    def _stop(self) -> None:
        if self._run:
            self._run.stop()

    def _hear(self, event: Event) -> None:
        state = self._state.apply(event)
        if type(event) is Text and not event.thinking:
            self._text.setPlainText(state.text)
            self._say(
                "The model is repairing its draft."
                if "[round 2]" in event.at
                else "The model is writing."
            )
        elif type(event) is Waiting and event.reason:
            self._say(f"{event.reason}.")

    def _ended(self, request: Request, outcome: Outcome) -> None:
        self._run = None
        self._inbox.close()
        try:
            if outcome.status is Status.STOPPED:
                self._say("Stopped.")
            elif outcome.failures:
                self._say(outcome.failures[0].message, "error")
            else:
                self._show_draft(request, request.draft(outcome.outputs))
        except WireloomError as error:
            self._say(str(error), "error")
        self._follow()

    def _show_draft(self, request: Request, plan: Plan) -> None:
        before, graph, own = request.graph, plan.graph, self._tab.document
        changed = changes(before, graph)
        self._draft = request, graph
        shown = Document(graph, own.file if before is own.root else None)
        view = View(shown, None)
        view.setAccessibleName("The draft")
        shown.setParent(view)
        if before.nodes:
            shown.select([*changed.get("Added", ()), *changed.get("Changed", ())])
        if old := self._preview.widget(1):
            self._preview.removeWidget(old)
            old.deleteLater()
        self._preview.setCurrentIndex(self._preview.addWidget(view))
        self._text.setPlainText(trust.visible(_as_text(before, graph)))
        said = " ".join(f"{what}: {', '.join(names)}." for what, names in changed.items())
        faults = [sentence(str(fault)) for fault in plan.faults[:_SHOWN_FAULTS]]
        if faults:
            self._say(
                "\n".join([f"{said} It has faults, which you can put right:", *faults]), "warning"
            )
        else:
            self._say(f"{said} It passes the check." if said else "The model changed no node.")
        self._use.setEnabled(True)
        self._use.setFocus()

    def _accept(self) -> None:
        if self._draft is None:
            return
        (request, graph), tab = self._draft, self._tab
        if request.graph is not tab.document.root:
            # A new graph, or the open one was reloaded meanwhile: neither is to be overwritten.
            tab.main_window.new_tab(Graph())
            tab = tab.main_window.tab
        # Not `edit`: nothing here counts as typed by the user.
        tab.document.edit_root("Accept the draft", graph)
        tab.canvas.fit()
        self.accept()

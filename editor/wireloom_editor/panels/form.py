"""A graph for someone who never wants to see wires: its inputs, Run, and its outputs."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from wireloom.events import ACTIVE, NodeState, Status
from wireloom.graph import OUTPUTS, Ref
from wireloom.values import TEXT, File, Image, Table
from wireloom_editor import theme
from wireloom_editor.conversation.reply import ReplyBox
from wireloom_editor.panels.run.panes import why_empty
from wireloom_editor.panels.run.status import StatusLine
from wireloom_editor.runs import RunController
from wireloom_editor.runs.input_fields import InputFields, scrolling
from wireloom_editor.viewers import ValueView
from wireloom_editor.widgets import Label, button, column, row

_REFRESH_MS = 60


def _room_for(value: Any) -> int:
    """The height of its card, or 0 if it should share what is left."""
    if isinstance(value, File):
        return 150
    large = isinstance(value, Image | Table | bytes | list | dict)
    return 0 if large or (isinstance(value, str) and (len(value) > 160 or "\n" in value)) else 100


class OutputCard(QFrame):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.name, self.view, title = name, ValueView(), Label(name)
        title.setFont(theme.font(bold=True))
        title.setMinimumHeight(28)
        top = row(title, None, self.view.tools, margins=(7, 0, 0, 0))
        self.setLayout(column(top, self.view, margins=(8, 6, 8, 6), spacing=0))

    def fit(self, value: Any) -> None:
        height = _room_for(value)
        self.setMinimumHeight(height or 260)
        self.setMaximumHeight(height or 10_000)


class FormView(QFrame):
    def __init__(self, runs: RunController) -> None:
        super().__init__()
        self.runs = runs
        self.setAccessibleName("Form")
        self.title, self.help = Label(role="title", wrap=True), Label(role="muted", wrap=True)
        self.run = button("Run", self._start, "primary", "play")
        self.stop = button("Stop", runs.stop, "danger")
        self.status = StatusLine(runs)
        self.problem = Label(role="error", wrap=True)
        self.problem.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.fields: InputFields | None = None
        self.cards: dict[str, OutputCard] = {}
        self._asked, self._results = scrolling(QWidget()), scrolling(QWidget())
        self._built: object = None
        self._values: Mapping[str, Any] = {}
        left, buttons = QFrame(), row(self.run, self.stop, None, margins=(0, 6, 0, 0))
        left.setProperty("role", "panel")
        left.setObjectName("asking")
        left.setMaximumWidth(460)
        self.help.setContentsMargins(0, 0, 0, 10)
        left.setLayout(
            column(self.title, self.help, self._asked, buttons, None, margins=24, spacing=10)
        )
        self.reply = ReplyBox(runs)
        self.reply.setMaximumHeight(240)
        parts = self.status, self.problem, self.reply, self._results
        right = column(*parts, margins=(20, 14, 16, 16))
        right.setStretch(3, 1)
        both = row(left, right, spacing=0)
        both.setStretch(0, 2)
        both.setStretch(1, 3)
        self.setLayout(both)
        self._timer = QTimer(self, singleShot=True, interval=_REFRESH_MS)
        self._timer.timeout.connect(self.refresh)
        for signal in (runs.changed, runs.reset, runs.activity_changed, runs.marks_changed):
            signal.connect(self._soon)
        runs.document.changed.connect(self._soon)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
        self.reply.refresh()
        fields = list(self.fields.fields.values()) if self.fields else []
        self.setFocusProxy(fields[0] if fields else self.run)

    def _soon(self) -> None:
        if self.isVisible() and not self._timer.isActive():
            self._timer.start()

    def _start(self) -> None:
        if self.fields and self.fields.check():
            self._keep_values()
            self.runs.start()

    def _keep_values(self) -> None:
        if self.fields:
            self.runs.set_inputs(self.fields.chosen())
            self._values = self.runs.marks.inputs

    def _build(self) -> None:
        document, graph = self.runs.document, self.runs.document.root
        if (
            self._built != (graph.inputs, list(graph.outputs))
            or self._values != self.runs.marks.inputs
        ):
            self._built, self._values = (graph.inputs, list(graph.outputs)), self.runs.marks.inputs
            self.fields = InputFields(document, self._values)
            self.fields.edited.connect(self._keep_values)
            self.cards = {name: OutputCard(name) for name in graph.outputs}
            hint = "This graph has no outputs yet. Add one on the canvas, and its value shows here."
            cards, holder = self.cards.values() or [Label(hint, "muted", wrap=True)], QWidget()
            layout = column(*cards, spacing=10)
            for index in range(layout.count()):
                layout.setStretch(index, 1)
            layout.addStretch(0)
            holder.setLayout(layout)
            _replace(self._asked, self.fields)
            self._asked.setVisible(bool(graph.inputs))
            _replace(self._results, holder)
        self.title.setText(graph.name or (document.path.stem if document.path else "Untitled"))
        self.help.say(graph.help)

    def refresh(self) -> None:
        runs, job = self.runs, self.runs.results.latest
        self._build()
        self.status.refresh()
        self.stop.setVisible(runs.running)
        failed = job.state.run.message if job and job.state.run.status is Status.FAILED else ""
        self.problem.say(runs.problem or failed)
        for card in self.cards.values():
            self._show_output(card)
        if runs.running:
            self._soon()

    def _show_output(self, card: OutputCard) -> None:
        results, graph = self.runs.results, self.runs.document.root
        done = results.terminal((), graph, f"{OUTPUTS}.{card.name}")
        source = graph.outputs[card.name]
        maker = results.find(source.node) if isinstance(source, Ref) else None
        value: Any = self._streamed(card.name, maker)
        if done and done.outputs:
            value = done.outputs[card.name]
            card.view.show_value(value, card.name)
        elif value:
            card.view.show_value(value, card.name, mode="Text")
        elif maker:
            card.view.show_message("Failed" if maker.status is Status.FAILED else why_empty(maker))
        else:
            waiting = "Waiting for earlier steps…" if self.runs.running else "Press Run to see it."
            card.view.show_message(waiting)
        card.fit(value)

    def _streamed(self, name: str, maker: NodeState | None) -> str:
        plan = self.runs.job.plan if self.runs.job else None
        port = plan.signature.outputs.get(name) if plan else None
        is_text = port is not None and TEXT in (port.type, port.type.item)
        return (
            maker.live.text if is_text and maker and maker.live and maker.status in ACTIVE else ""
        )


def _replace(area: QScrollArea, content: QWidget) -> None:
    area.setWidget(content)
    content.setAutoFillBackground(False)
    area.updateGeometry()

"""At a breakpoint: the node's inputs, to look at and change before it runs."""

from PySide6.QtWidgets import QFrame, QScrollArea

from wireloom.events import NodeState
from wireloom_editor.panels.run.focus import Focus, described_at
from wireloom_editor.runs import RunController
from wireloom_editor.runs.input_fields import PortFields, scrolling
from wireloom_editor.widgets import Label, button, column, row


class PausePane(QFrame):
    def __init__(self, runs: RunController) -> None:
        super().__init__()
        self._runs = runs
        self.state: NodeState | None = None
        self.fields: PortFields | None = None
        self._area: QScrollArea | None = None
        self.setProperty("role", "pane")
        self.go = button("Continue", self.proceed, "primary", "play")
        self.all = button("Continue all", self.proceed_all)
        text = "It has not run yet. What you change here counts for this call only."
        side = column(
            Label(text, "muted", wrap=True), row(self.go, self.all, None), None, spacing=10
        )
        self._row = row(side, margins=12, spacing=18)
        self._row.setStretch(0, 1)
        self.setLayout(self._row)

    def show_focus(self, focus: Focus) -> None:
        self.all.setVisible(len(self._runs.paused) > 1)
        state, plan = focus.state, focus.job and focus.job.plan
        node = described_at(plan, focus.path) if plan else None
        if state is self.state or not (state and node and plan):
            return
        self.state, values = state, state.inputs or {}
        ports = [port for port in node.ports.inputs.values() if not port.placeholder]
        ports = [port for port in ports if port.name in values or not port.hint.advanced]
        ports.sort(key=lambda port: port.name not in values)
        if self._area:
            self._area.hide()
            self._area.deleteLater()
        self.fields = PortFields([port._replace(help="") for port in ports], values, plan.folder)
        self._area = scrolling(self.fields)
        self._row.insertWidget(0, self._area, 2)

    def proceed(self) -> bool:
        """False if a changed input is not right."""
        if not (self.state and self.fields and self.fields.check()):
            return False
        self._runs.proceed(self.state.at, self.fields.changes)
        return True

    def proceed_all(self) -> None:
        shown = self.state is not None and self.state.at in self._runs.paused
        if not shown or self.proceed():
            self._runs.proceed()

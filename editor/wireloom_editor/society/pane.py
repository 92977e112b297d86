"""The run panel's tab for spawned agents."""

import functools

from PySide6.QtGui import QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QSplitter, QStackedWidget, QTabBar, QTextEdit, QWidget

from wireloom import trust
from wireloom.errors import WireloomError, counted
from wireloom.plan import Plan
from wireloom_editor import theme
from wireloom_editor.listing import Listing, Row
from wireloom_editor.panels.run.extra import RunPane
from wireloom_editor.panels.run.focus import NodePath
from wireloom_editor.runs import RunController
from wireloom_editor.society.census import Agent, Census, spawns
from wireloom_editor.society.chart import Chart, hue_of
from wireloom_editor.society.keeping import keep
from wireloom_editor.trust.dialog import code_view
from wireloom_editor.widgets import Label, button, column, row

_SHOWN_ENTRIES, _SHOWN_CHARACTERS = 400, 4_000


@functools.lru_cache(maxsize=8)
def _spawns(plan: Plan) -> bool:
    return spawns(plan, set())


class AgentsPane(RunPane):
    title = "Agents"

    def __init__(self, runs: RunController) -> None:
        super().__init__(runs)
        self._census: Census | None = None
        self._kept: set[Agent] = set()
        self._entries: object = None
        self._listing, self._chart = Listing("Agents"), Chart()
        self._listing.currentRowChanged.connect(self._show_chosen)
        self._chart.picked.connect(self._pick)
        self._transcript, self._source = QTextEdit(readOnly=True), code_view("Source")
        self._transcript.setAccessibleName("Transcript")
        views, tabs = QStackedWidget(), QTabBar(drawBase=False, expanding=False)
        tabs.setAccessibleName("About the agent")
        for view in (self._transcript, self._source):
            views.addWidget(view)
            tabs.addTab(view.accessibleName())
        tabs.currentChanged.connect(views.setCurrentIndex)
        self._keep, self._tally = (
            button("Keep", self._keep_chosen, icon="bookmark"),
            Label("", "hint"),
        )
        self._keep.setToolTip(theme.plain_tip("Put it in your library, still sandboxed."))
        left, right = QWidget(), QWidget()
        left.setLayout(column(self._listing, self._tally, margins=8))
        right.setLayout(column(row(tabs, None, self._keep), views, margins=8))
        parts = QSplitter(childrenCollapsible=False, handleWidth=1)
        for part in (left, self._chart, right):
            parts.addWidget(part)
        parts.setSizes([230, 300, 500])
        self.setLayout(column(parts))

    @staticmethod
    def is_wanted(runs: RunController) -> bool:
        job = runs.results.latest
        return bool(job and job.plan and _spawns(job.plan))

    @property
    def _chosen(self) -> Agent | None:
        index = self._listing.currentRow()
        return self._listing.rows[index].value if index >= 0 else None

    def _pick(self, agent: Agent) -> None:
        self._listing.setCurrentRow([one.value for one in self._listing.rows].index(agent))

    def show_path(self, path: NodePath) -> None:
        job, listing = self.runs.results.latest, self._listing
        if job is None:
            return
        if self._census is None or self._census.run is not job.state:
            self._census = Census(job.state)
            listing.show_rows([])
        self._census.update()
        rows = [
            Row(one.name, one, "", "bot", hue_of(one), "working" if one.busy else "")
            for one in self._census.agents.values()
        ]
        if len(rows) == len(listing.rows):
            listing.rows = rows
            listing.viewport().update()
        else:
            index, top = max(listing.currentRow(), 0), listing.verticalScrollBar().value()
            listing.show_rows(rows)
            listing.setCurrentRow(index)
            listing.verticalScrollBar().setValue(top)
        between = sum(one.sender is not None for one in self._census.messages.values())
        tally = f"{counted(len(rows), 'agent')}, {counted(between, 'message')} between them"
        self._tally.setText(tally if rows else "No agent has appeared yet.")
        self._show_chosen()

    def _show_chosen(self) -> None:
        agent, census = self._chosen, self._census
        if census is None:
            return
        self._chart.display(census, agent)
        self._keep.setEnabled(agent is not None and agent not in self._kept)
        self._keep.setText("Kept" if agent in self._kept else "Keep")
        self._source.set_text(trust.visible(agent.code) if agent else "")
        entries = [*census.transcript(agent)][-_SHOWN_ENTRIES:] if agent else []
        if (agent, entries) != self._entries:
            self._entries = agent, entries
            self._write(entries)

    def _write(self, entries: list[tuple[str, str, bool]]) -> None:
        bar = self._transcript.verticalScrollBar()
        top = bar.value()
        self._transcript.clear()
        self._transcript.setPlaceholderText("It has had no message yet." if self._chosen else "")
        cursor = QTextCursor(self._transcript.document())
        cursor.beginEditBlock()
        for who, text, failed in entries:
            shown = text[:_SHOWN_CHARACTERS] + "…" * (len(text) > _SHOWN_CHARACTERS)
            for words, ink in ((who, "accent"), (shown.strip(), "error" if failed else "text")):
                style = QTextCharFormat()
                style.setForeground(theme.colour(ink))
                style.setFont(theme.font(11, bold=True) if ink == "accent" else theme.font(13))
                cursor.insertText(f"{words}\n", style)
        cursor.endEditBlock()
        bar.setValue(top)

    def _keep_chosen(self) -> None:
        agent, job = self._chosen, self.runs.results.latest
        if not (agent and job and job.plan):
            return
        try:
            kind, notes = keep(agent.call, job.plan, job.accepted)
        except (WireloomError, OSError) as error:
            self.runs.notice.emit(f"{agent.name} could not be kept: {error}")
            return
        self._kept.add(agent)
        self._show_chosen()
        said = f"Kept as {kind}. It stays sandboxed until you approve its code."
        self.runs.notice.emit(" ".join([said, *notes]))

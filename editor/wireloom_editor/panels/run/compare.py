"""Two runs side by side: what was changed, and what came out differently."""

import difflib
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QFrame,
    QSplitter,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from wireloom.events import Status
from wireloom.graph import Graph, refs_of
from wireloom.values import unspell
from wireloom_editor import theme
from wireloom_editor.bridge import in_background
from wireloom_editor.panels.run import wording
from wireloom_editor.runs.job import Job
from wireloom_editor.viewers import ValueView
from wireloom_editor.viewers.text import PAGE, PlainViewer
from wireloom_editor.widgets import Label, column, row, sentence

_ABSENT = object()
_MOST_LISTED = 500
Spans = list[tuple[int, int]]


class Pair(NamedTuple):
    section: str
    name: str
    values: tuple[Any, Any]
    differs: bool


def _settings(graph: Graph, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, node in graph.nodes.items():
        wires = {k: "wired from " + ", ".join(map(str, refs_of(v))) for k, v in node.wires.items()}
        for key, value in {"type": node.type, **node.keys, **node.values, **wires}.items():
            yield f"{prefix}{name} · {key}", unspell(value)
    for name, agent in graph.agents.items():
        yield from _settings(agent, f"{prefix}agents.{name}/")


def _results(job: Job) -> Iterator[tuple[str, Any]]:
    for name, state in job.state.run.children.items():
        if state.status is not Status.DONE:
            yield f"{name} · status", wording.joined(state.status, state.message)
        for port, value in (state.outputs or {}).items():
            # The time in a usage always differs, and the headings have its sums.
            if port != "usage":
                yield f"{name}.{port}", value


def _sections(job: Job) -> dict[str, Mapping[str, Any]]:
    return {
        "Outputs": job.state.run.outputs or {},
        "Inputs": job.state.run.inputs or {},
        "Graph": {**dict(_settings(job.graph)), **job.sources},
        "Results of nodes": dict(_results(job)),
    }


def changed_words(before: str, after: str) -> tuple[Spans, Spans]:
    """Where each text has words that the other lacks."""
    words = [list(re.finditer(r"\w+|\S", text)) for text in (before, after)]
    old, new = ([word[0] for word in some] for some in words)
    spans: tuple[Spans, Spans] = [], []
    for kind, *bounds in difflib.SequenceMatcher(None, old, new).get_opcodes():
        for side, (start, stop) in enumerate((bounds[:2], bounds[2:])):
            if kind != "equal" and start < stop:
                spans[side].append((words[side][start].start(), words[side][stop - 1].end()))
    return spans


class _Side(QFrame):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self.setProperty("role", "pane")
        self.view, run = ValueView(), job.state.run
        title = row(Label(f"Run {job.id}", "title"), None, self.view.tools)
        facts = Label(wording.joined(sentence(run.status), wording.facts(run)), "muted", wrap=True)
        self.setLayout(column(title, facts, self.view, margins=10))


class Comparison(QDialog):
    @staticmethod
    def prepare(older: Job, newer: Job) -> tuple[Job, Job, list[Pair]]:
        """Comparing large values takes time, so this part belongs on a thread."""
        pairs, old = [], _sections(older)
        for section, new in _sections(newer).items():
            for name in {**old[section], **new}:
                values = old[section].get(name, _ABSENT), new.get(name, _ABSENT)
                pairs.append(Pair(section, name, values, values[0] != values[1]))
        return older, newer, pairs

    def __init__(self, parent: QWidget, older: Job, newer: Job, pairs: list[Pair]) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Runs {older.id} and {newer.id}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._pairs, self._shown = pairs, -1
        self.list = QTreeWidget()
        self.list.setHeaderHidden(True)
        self.list.setIndentation(0)
        self.list.setAccessibleName("What to compare")
        self.list.currentItemChanged.connect(self._show)
        self.only = QCheckBox("Only what differs")
        self.only.setChecked(any(pair.differs for pair in pairs))
        self.only.toggled.connect(self._fill)
        self.sides = _Side(older), _Side(newer)
        left, split = QWidget(), QSplitter(handleWidth=8, childrenCollapsible=False)
        left.setLayout(column(self.list, self.only))
        split.setProperty("role", "gap")
        for part in (left, *self.sides):
            split.addWidget(part)
        split.setSizes([2200, 4500, 4500])
        self.setLayout(column(split, margins=12))
        self.resize((self.screen().availableSize() * 0.88).boundedTo(QSize(1400, 800)))
        self._fill()

    def _fill(self) -> None:
        self.list.clear()
        sections: dict[str, QTreeWidgetItem] = {}
        for number, pair in enumerate(self._pairs):
            if self.only.isChecked() and not pair.differs:
                continue
            if pair.section not in sections:
                heading = sections[pair.section] = QTreeWidgetItem(self.list, [pair.section])
                heading.setFlags(Qt.ItemFlag.ItemIsEnabled)
                heading.setFont(0, theme.font(11, bold=True))
                heading.setForeground(0, theme.colour("faint"))
            if sections[pair.section].childCount() < _MOST_LISTED:
                item = QTreeWidgetItem(sections[pair.section], [pair.name])
                look = ("equal-not", "warning") if pair.differs else ("equal", "faint")
                item.setIcon(0, theme.icon(*look))
                item.setData(0, Qt.ItemDataRole.UserRole, number)
        self.list.expandAll()
        if sections:
            model = self.list.model()
            self.list.setCurrentIndex(model.index(0, 0, model.index(0, 0)))

    def _show(self, item: QTreeWidgetItem | None) -> None:
        number = item.data(0, Qt.ItemDataRole.UserRole) if item else None
        if number is None:
            return
        self._shown, (_, name, values, differs) = number, self._pairs[number]
        marked = differs and all(isinstance(one, str) and len(one) <= PAGE for one in values)
        for side, value in zip(self.sides, values, strict=True):
            side.view.show_message("This run does not have it.")
            if value is not _ABSENT:
                side.view.show_value(value, name, mode="Text" if marked else "")
        if marked:
            in_background(
                lambda: changed_words(*values), lambda s: self._mark(number, s), owner=self
            )

    def _mark(self, number: int, spans: tuple[Spans, Spans]) -> None:
        for side, some, ink in zip(self.sides, spans, ("error", "success"), strict=True):
            if number == self._shown and isinstance(side.view.viewer, PlainViewer):
                side.view.viewer.mark(some, theme.colour(ink, 0.25))

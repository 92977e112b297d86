"""Past runs: show one, compare two, restore its graph, resume or delete it."""

from collections.abc import Callable
from datetime import date, datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from wireloom import history
from wireloom.errors import WireloomError
from wireloom.events import Status
from wireloom.history import RunRow
from wireloom_editor import theme
from wireloom_editor.bridge import in_background
from wireloom_editor.panels.run import wording
from wireloom_editor.panels.run.compare import Comparison
from wireloom_editor.runs import RunController
from wireloom_editor.runs.job import Job
from wireloom_editor.runs.questions import Question
from wireloom_editor.runs.resuming import confirm_resume
from wireloom_editor.runs.timing import duration
from wireloom_editor.widgets import Label, button, column, icon_button, row

_MOST = 100
_COLUMNS = ("Run", "Graph", "Started", "Status", "Time", "Usage")


def _when(started: float) -> str:
    moment = datetime.fromtimestamp(started)
    return (
        f"{moment:today %H:%M:%S}" if moment.date() == date.today() else f"{moment:%Y-%m-%d %H:%M}"
    )


def _load(run: int) -> Job:
    return Job.of_past(history.load(run))


class History(QWidget):
    shown = Signal()

    def __init__(self, runs: RunController) -> None:
        super().__init__()
        self._runs, self._asked = runs, 0
        self.rows: list[RunRow] = []
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setHeaderLabels(_COLUMNS)
        self.list.setAccessibleName("Past runs")
        self.list.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.list.itemSelectionChanged.connect(self._enable)
        self.list.itemActivated.connect(lambda _: self._show())
        self.every = QCheckBox("All graphs")
        self.every.toggled.connect(self.reload)
        self.note = Label(role="muted")
        self.view = button("Show", self._show, icon="eye")
        self.compare = button("Compare", self._compare, icon="columns-2")
        self.restore = button("Restore its graph", self._restore, icon="undo-2")
        self.resume = button("Resume", self._resume, icon="play")
        self.delete = icon_button("trash", "Delete the chosen runs", self._delete)
        buttons = self.view, self.compare, self.restore, self.resume
        for small in buttons:
            small.setProperty("small", True)
        top = row(*buttons, self.delete, self.note, self.every, margins=(8, 6, 10, 0))
        top.setStretch(5, 1)
        self.setLayout(column(top, self.list, spacing=2))
        runs.began.connect(self.reload)
        runs.ended.connect(self.reload)
        self._enable()

    def showEvent(self, event: QShowEvent) -> None:
        self.reload()

    def _is_own(self, run: RunRow) -> bool:
        return run.id in self._runs.run_ids or Path(run.file) == self._runs.document.path

    def reload(self) -> None:
        if not self.isVisible():
            return
        every, path, own = self.every.isChecked(), self._runs.document.path, set(self._runs.run_ids)
        self._asked += 1

        def read() -> list[RunRow]:
            recent = [run for run in history.runs(_MOST) if every or run.id in own]
            found = recent + (history.runs(_MOST, str(path)) if path and not every else [])
            return sorted({run.id: run for run in found}.values(), reverse=True)[:_MOST]

        in_background(read, partial(self._fill, self._asked), self.note.setText, self)

    def _fill(self, asked: int, rows: list[RunRow]) -> None:
        if asked != self._asked:
            return
        chosen = {run.id for run in self.chosen()}
        self.list.clear()
        self.rows = rows
        self.list.setColumnHidden(1, not self.every.isChecked())
        for run in rows:
            took = duration(run.ended - run.started) if run.ended else ""
            texts = str(run.id), run.name, _when(run.started), run.status, took
            item = QTreeWidgetItem(
                [*(f"{text}    " for text in texts), wording.spending(run.usage)]
            )
            item.setIcon(0, theme.icon(*wording.look(run.status)))
            self.list.addTopLevelItem(item)
            item.setSelected(run.id in chosen)
        if rows and not self.chosen():
            self.list.setCurrentIndex(self.list.model().index(0, 0))
        self._enable()

    def chosen(self) -> list[RunRow]:
        """Newest first."""
        numbers = sorted(index.row() for index in self.list.selectionModel().selectedRows())
        return [self.rows[number] for number in numbers]

    def _pair(self) -> list[RunRow]:
        """The two that are chosen, or the one and the run before it. Oldest first."""
        chosen = self.chosen()
        if len(chosen) == 1:
            chosen += self.rows[self.rows.index(chosen[0]) + 1 :][:1]
        return chosen[::-1] if len(chosen) == 2 else []

    def _enable(self) -> None:
        chosen, pair = self.chosen(), self._pair()
        one = chosen[0] if len(chosen) == 1 and chosen[0].status != Status.RUNNING else None
        self.view.setEnabled(one is not None)
        self.restore.setEnabled(one is not None)
        self.resume.setVisible(bool(one and one.status != Status.DONE and self._is_own(one)))
        self.compare.setEnabled(bool(pair))
        self.compare.setText(
            "Compare {} and {}".format(*(r.id for r in pair)) if pair else "Compare"
        )
        self.delete.setEnabled(bool(chosen))
        hint = "Choose any two to compare them." if len(self.rows) > 2 else ""
        self.note.setText(hint if self.rows else "Each run of this graph will be listed here.")

    def _with_chosen(self, use: Callable[[Job], object]) -> None:
        def done(job: Job) -> None:
            try:
                use(job)
            except WireloomError as error:
                self.note.setText(str(error))

        for run in self.chosen()[:1]:
            in_background(partial(_load, run.id), done, self.note.setText, self)

    def _put_on_canvas(self, job: Job) -> None:
        self._runs.show_past(job)
        self.shown.emit()

    def _show(self) -> None:
        if self.view.isEnabled():
            self._with_chosen(self._put_on_canvas)

    def _restore(self) -> None:
        def restore(job: Job) -> None:
            self._runs.document.edit_root(f"Restore the graph of run {job.id}", job.graph)
            self._runs.set_inputs(job.inputs)
            self._runs.notice.emit(f"This is the graph of run {job.id}. Undo brings yours back.")
            if not self._runs.running:
                self._put_on_canvas(job)

        self._with_chosen(restore)

    def _compare(self) -> None:
        pair = self._pair()
        in_background(
            lambda: Comparison.prepare(*(_load(run.id) for run in pair)),
            lambda prepared: Comparison(self, *prepared).show(),
            self.note.setText,
            self,
        )

    def _resume(self) -> None:
        read = partial(history.resumable, self.chosen()[0].id)
        ask = partial(confirm_resume, resume=self._runs.resume)
        in_background(read, ask, self.note.setText, self)

    def _delete(self) -> None:
        ids = [run.id for run in self.chosen()]

        def delete() -> None:
            for run in ids:
                history.delete(run)

        what = f"run {ids[0]}" if len(ids) == 1 else f"{len(ids)} runs"
        text = "The recorded results go for good. Files that were written stay."
        Question(f"Delete {what}?", text, "Delete").accepted.connect(
            lambda: in_background(delete, lambda _: self.reload(), self.note.setText, self)
        )

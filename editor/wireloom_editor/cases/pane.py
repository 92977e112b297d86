"""The run panel's table of cases, with how each went."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

from PySide6.QtWidgets import QTableView

from wireloom.errors import WireloomError, counted
from wireloom.graph import Graph
from wireloom.plan import Plan, plan_graph
from wireloom.runtime import Options, shared_runtime
from wireloom.testing import Case, Mode, Tester, Trial, read_cases, with_verdicts
from wireloom.values import to_text
from wireloom_editor.bridge import in_background, on_window_thread
from wireloom_editor.cases import TITLE, has_cases
from wireloom_editor.cases.editing import CaseDialog
from wireloom_editor.cases.keeping import cases_in, set_cases, tab_of
from wireloom_editor.dialogs.question import ask
from wireloom_editor.files.paths import is_shipped
from wireloom_editor.grid import Grid
from wireloom_editor.panels.run.extra import RunPane
from wireloom_editor.panels.run.focus import NodePath
from wireloom_editor.runs import RunController
from wireloom_editor.runs.permission import ask_to_run
from wireloom_editor.widgets import ComboBox, Label, button, column, icon_button, row

if TYPE_CHECKING:
    from wireloom_editor.tab import Tab

_COLUMNS = ["Test", "Result", "Model", "What came out"]
_WAYS = {
    "From recordings": (Mode.ONCE, 1),
    "Record what changed": (Mode.UPDATE, 1),
    "Record anew": (Mode.RECORD, 1),
    **{f"Live, {counted(times, 'time')}": (Mode.LIVE, times) for times in (1, 5, 20)},
}
_ADVICE = {"update": "“Record what changed”", "record": "“Record anew”"}


def _outcome(trials: list[Trial]) -> list[str]:
    """The cells after a case's name."""
    passed, last = sum(not trial.faults for trial in trials), trials[-1]
    result = "Stale" if last.stale else "Passed" if passed else "Failed"
    if len(trials) > 1:
        result = f"{passed} of {len(trials)} passed"
    faults = Counter(fault for trial in trials for fault in trial.faults)
    said = "\n".join(fault for fault, _ in faults.most_common(5))
    said = re.sub("`(update|record)`", lambda found: _ADVICE[found[1]], said)
    outputs = "\n".join(f"{name}: {to_text(value)}" for name, value in last.outputs.items())
    mark = "✓" if passed == len(trials) else "✗"
    return [f"{mark} {result}", ", ".join(last.answered_by) or last.how, said or outputs]


def _working_part(graph: Graph) -> tuple[object, ...]:
    return graph.inputs, graph.nodes, graph.outputs, graph.agents


class CasesPane(RunPane):
    """A result is shown only while the graph and its case are as they were when it ran."""

    title = TITLE

    def __init__(self, runs: RunController) -> None:
        super().__init__(runs)
        self._results: dict[str, list[Trial]] = {}
        self._tested, self._names = Graph(), list[str]()
        self._testers: list[Tester] = []
        self.grid, self._state = Grid("Test results", self._ink), Label(role="muted")
        self.grid.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.grid.verticalHeader().hide()
        self._ways = ComboBox("How to run the tests")
        self._ways.addItems(list(_WAYS))
        self._ways.setMinimumWidth(180)
        self._run, self._stop = (
            button("Run the tests", self.run, icon="play"),
            button("Stop", self._halt),
        )
        self._on_one = (
            icon_button("maximize-2", "Read the result", self._read),
            icon_button("pencil", "Edit the test", self._edit),
            icon_button("trash", "Remove the test", self._remove),
        )
        tools = row(self._run, self._stop, self._ways, self._state, None, *self._on_one, spacing=8)
        self.setLayout(column(tools, self.grid, margins=(8, 6, 8, 4)))
        self.setFocusProxy(self.grid)
        self.grid.activated.connect(lambda at: self._read() if at.column() else self._edit())
        self.grid.moved.connect(self._show_tools)
        runs.document.changed.connect(self._refresh)
        testers = self._testers
        self.destroyed.connect(lambda: testers[0].stop() if testers else None)
        self._refresh()

    @staticmethod
    def is_wanted(runs: RunController) -> bool:
        return has_cases(runs)

    def show_path(self, path: NodePath) -> None:
        """It is about the whole graph, whichever node is selected."""

    @staticmethod
    def _ink(cells: list[Any], place: int) -> str:
        by_result = {"✓": "success", "✗": "error"}.get(cells[1][:1], "faint")
        return ("", by_result, "muted", "muted" if by_result == "success" else "")[place]

    def _current(self) -> Mapping[str, list[Trial]]:
        now = self.runs.document.root
        if _working_part(now) != _working_part(self._tested):
            return {}
        cases, tested = cases_in(now), cases_in(self._tested)
        return {n: one for n, one in self._results.items() if n in cases and cases[n] == tested[n]}

    def _fetch(self, start: int, most: int) -> list[list[Any]]:
        results, waiting = self._current(), "Waiting…" if self._testers else "Not run"
        return [
            [name, *(_outcome(results[name]) if name in results else [waiting, "", ""])]
            for name in self._names[start : start + most]
        ]

    def _refresh(self) -> None:
        names, results = list(cases_in(self.runs.document.root)), self._current()
        if names != self._names:
            self._names = names
            self.grid.show_rows(_COLUMNS, len(names), self._fetch, {0: 210, 1: 130, 2: 150})
            self.grid.selectRow(len(names) - 1)
        passed = sum(not any(one.faults for one in trials) for trials in results.values())
        total = counted(len(names), "test")
        self._state.setText(f"{passed} of {total} passed" if results else total)
        self.grid.refresh()
        self._show_tools()

    def _show_tools(self) -> None:
        self._run.setVisible(not self._testers)
        self._stop.setVisible(bool(self._testers))
        for control in self._on_one:
            control.setEnabled(self.grid.currentIndex().isValid())

    def _chosen(self) -> str:
        return self._names[self.grid.currentIndex().row()]

    def _read(self) -> None:
        name, result, _, said = self.grid.row(self.grid.currentIndex().row())
        ask(self, f"{name}: {result}", said[:3000] or "Run the tests to see what comes out.")

    def _edit(self) -> None:
        CaseDialog(self, self.runs.document, self._chosen()).open()

    def _remove(self) -> None:
        document, gone = self.runs.document, self._chosen()
        kept = {name: case for name, case in cases_in(document.root).items() if name != gone}
        set_cases(document, "Remove a test", kept)

    def _halt(self) -> None:
        for tester in self._testers:
            tester.stop()

    def run(self) -> None:
        document, (mode, times) = self.runs.document, _WAYS[self._ways.currentText()]
        tab_of(self.runs).settle()
        try:
            plan = plan_graph(document.root, document.folder, document.path)
            cases = read_cases(plan)
        except WireloomError as error:
            tab_of(self.runs).notify(str(error), error=True)
            return
        if document.path and is_shipped(document.path) and mode is not Mode.LIVE:
            mode = Mode.REPLAY

        def decided(options: Options | None) -> None:
            if options and not self._testers:
                self._start(plan, cases * times, mode, options.sandboxed)

        everything = plan_graph(with_verdicts(plan.graph, cases), document.folder, document.path)
        ask_to_run(document, everything, len(cases) * times * (mode is not Mode.ONCE), decided)

    def _start(self, plan: Plan, cases: list[Case], mode: Mode, sandboxed: bool) -> None:
        self._testers.append(tester := Tester(shared_runtime(), sandboxed=sandboxed))
        self._tested, self._results = plan.graph, {}
        tell = on_window_thread(self._take, self)

        def work() -> None:
            for case in cases:
                tell(tester.run(plan, case, mode))

        in_background(work, lambda _: self._ended(""), self._ended, self)
        self._refresh()

    def _take(self, trial: Trial) -> None:
        self._results.setdefault(trial.case, []).append(trial)
        self._refresh()

    def _ended(self, reason: str) -> None:
        self._testers.clear()
        self._refresh()
        if reason:
            tab_of(self.runs).notify(reason)


def run_tests(tab: "Tab") -> None:
    tab.show_pane(TITLE)
    cast(CasesPane, tab.run_panel.pane(TITLE)).run()

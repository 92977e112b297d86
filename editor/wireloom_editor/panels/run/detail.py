"""One node of a run: its items, rounds and tries, what went in and out, and what to do about it."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from wireloom.events import Status
from wireloom_editor import theme
from wireloom_editor.panels.run import wording
from wireloom_editor.panels.run.focus import Focus, NodePath, focus_on
from wireloom_editor.panels.run.items import ItemStrip
from wireloom_editor.panels.run.panes import InputsPane, OutputsPane
from wireloom_editor.panels.run.pause import PausePane
from wireloom_editor.runs import RunController, pinning
from wireloom_editor.runs.results import Level
from wireloom_editor.viewers.stepper import Stepper
from wireloom_editor.widgets import Label, column, icon_button, row

_PLURALS = {"item": "items", "round": "rounds", "try": "tries", "call": "calls", "use": "uses"}


class Detail(QWidget):
    def __init__(self, runs: RunController) -> None:
        super().__init__()
        self._runs = runs
        self.focus = focus_on(runs, ())
        self.title, self.facts = Label(), Label(role="muted")
        self.title.setFont(theme.font(bold=True))
        self.title.setMinimumHeight(28)
        self.steppers: list[Stepper] = []
        self._stepper_row = row(spacing=8)
        self.failure = icon_button("triangle-alert", "Next failed item", self._next_failure)
        self.redo = icon_button("rotate-cw", "Redo this, and keep the rest", self._redo)
        self.edit = icon_button("pencil", "Edit this output by hand, and pin it", self._edit)
        self.pin = icon_button("pin", "Pin: use this result instead of running the node", self._pin)
        self.pin.setCheckable(True)
        self.strip = ItemStrip()
        self.strip.picked.connect(self._pick_item)
        self.inputs, self.outputs, self.pause = InputsPane(), OutputsPane(), PausePane(runs)
        self.outputs.tabs.currentChanged.connect(lambda _: self._show_actions())
        self._panes = QSplitter(Qt.Orientation.Horizontal, handleWidth=8)
        self._panes.setProperty("role", "gap")
        for index, (pane, share) in enumerate(((self.inputs, 2), (self.outputs, 3))):
            self._panes.addWidget(pane)
            self._panes.setStretchFactor(index, share)
        self._panes.setSizes([2000, 3000])
        self._stack = QStackedWidget()
        self._stack.addWidget(self._panes)
        self._stack.addWidget(self.pause)
        actions = row(self.failure, self.redo, self.edit, self.pin, spacing=0)
        self._actions = QWidget()
        self._actions.setLayout(actions)
        top = row(self.title, self.facts, self._stepper_row, self._actions, spacing=10)
        top.setStretch(1, 1)
        self.setLayout(column(top, self.strip, self._stack, margins=(10, 2, 8, 8), spacing=3))

    def show_path(self, path: NodePath) -> None:
        runs, before = self._runs, self.focus
        focus = self.focus = focus_on(runs, path)
        state = focus.state
        if path != before.path or (
            state and state.status is Status.FAILED and state is not before.state
        ):
            self.outputs.forget_choice()
        at = state.at if state else "/".join(path)
        called = f" → {state.name}" if state and state.name else ""
        self.title.setText(at + called or (f"Run {focus.job.id}" if focus.job else ""))
        self.facts.setText(self._facts(focus))
        self._show_levels(focus.levels)
        if state and state.status is Status.PAUSED and at in runs.paused:
            self.pause.show_focus(focus)
            self._stack.setCurrentWidget(self.pause)
        else:
            self._stack.setCurrentWidget(self._panes)
            self.outputs.wirable = bool(path) and path[:-1] == runs.document.entered
            self.inputs.show_focus(focus)
            self.outputs.show_focus(focus)
        self._show_actions()

    def _facts(self, focus: Focus) -> str:
        state, top = focus.state, focus.path[0] if focus.path else ""
        if state is None:
            return ""
        if top in self._runs.pinned:
            return "Pinned: runs use this result, and the node does not run"
        sample = focus.job and focus.job.wish.sample and (state.items or not top)
        return wording.joined(
            top in self._runs.stale and "From before an edit",
            sample and "First items only",
            state.calls and state.calls[-1].label,
            wording.facts(state) if top or not focus.job else ", ".join(focus.job.answerers),
        )

    def _items(self) -> Level | None:
        return next((one for one in reversed(self.focus.levels) if one.kind == "item"), None)

    def _failed_items(self) -> list[int]:
        level, job = self._items(), self.focus.job
        return job.failed_items.get(level.state.at, []) if level and job else []

    def _show_levels(self, levels: list[Level]) -> None:
        for index in range(len(self.steppers), len(levels)):
            self.steppers.append(Stepper())
            self.steppers[index].moved.connect(partial(self._step, index))
            self._stepper_row.addWidget(self.steppers[index])
        for index, stepper in enumerate(self.steppers):
            stepper.setVisible(index < len(levels))
        for stepper, level in zip(self.steppers, levels, strict=False):
            count = len(level.numbers)
            label = f"{count:,} {level.kind if count == 1 else _PLURALS[level.kind]}"
            whole = "end" if level.kind in ("round", "try") else "all"
            own = any(level is one for one in self.focus.own)
            stepper.show_place(label, level.numbers, level.picked, whole if own else "")
        items = self._items()
        self.strip.setVisible(items is not None)
        if items:
            self.strip.show_level(items, self._failed_items()[:1000])

    def _show_actions(self) -> None:
        runs, focus = self._runs, self.focus
        name, whole = focus.path[0] if focus.path else "", focus.whole
        pinned = name in runs.pinned
        pinnable = len(focus.path) == 1 and name in runs.document.root.nodes
        self.failure.setVisible(bool(self._failed_items()))
        self.redo.setVisible(bool(name and focus.state and focus.state.ended and not pinned))
        self.pin.setVisible(pinnable and (pinned or bool(whole and whole.outputs)))
        self.pin.setChecked(pinned)
        self.edit.setVisible(pinnable and self._stack.currentWidget() is not self.pause)

    def _step(self, index: int, number: int | None) -> None:
        self._runs.pick(self.focus.levels[index], number)

    def _pick_item(self, number: int) -> None:
        if level := self._items():
            self._runs.pick(level, number)

    def _next_failure(self) -> None:
        level, failed = self._items(), sorted(self._failed_items())
        if level and failed:
            after = -1 if level.picked is None else level.picked
            self._pick_item(next((number for number in failed if number > after), failed[0]))

    def _redo(self) -> None:
        if self.focus.state:
            self._runs.redo(self.focus.state.at)

    def _pin(self) -> None:
        pinning.toggle(self._runs, self.focus.path[:1])

    def _edit(self) -> None:
        pinning.edit_output(self._runs, self.focus.path[0], self.outputs.port, self.focus.item)

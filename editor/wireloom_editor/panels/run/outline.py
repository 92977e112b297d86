"""The run and its nodes, as a list to choose from. The chosen agent shows its own nodes."""

from collections.abc import Iterator

from PySide6.QtCore import QItemSelectionModel, QModelIndex, QRect, Signal
from PySide6.QtGui import QPainter

from wireloom.events import ACTIVE, NodeState, Status
from wireloom_editor import theme
from wireloom_editor.panels.run import wording
from wireloom_editor.panels.run.focus import NodePath, described_at
from wireloom_editor.panels.run.rows import RIGHT, RowList, stamp, write
from wireloom_editor.runs import RunController
from wireloom_editor.runs.timing import duration


def _note(state: NodeState | None) -> str:
    if state is None:
        return ""
    if state.items and state.status in ACTIVE:
        return f"{state.items_ended:,} / {state.items:,}"
    if state.items_failed:
        return f"{state.items_failed:,} failed"
    if state.status in (Status.SKIPPED, Status.BLOCKED, Status.PAUSED, Status.STOPPED):
        return state.status
    if state.reused and not state.usage.calls:
        return "reused"
    return duration(wording.elapsed(state)) if state.started else ""


class Outline(RowList[NodePath]):
    chosen = Signal(object)

    def __init__(self, runs: RunController) -> None:
        super().__init__("Nodes of the run", 26)
        self._runs, self._moving = runs, False
        self.selectionModel().currentRowChanged.connect(self._moved)

    def _moved(self, index: QModelIndex) -> None:
        if index.isValid() and not self._moving:
            self.chosen.emit(self.rows[index.row()])

    def _paths(self, focus: NodePath) -> Iterator[NodePath]:
        results, nodes = self._runs.results, self._runs.document.root.nodes
        plan = results.latest.plan if results.latest else None
        known = {**(plan.nodes if plan else {}), **nodes}
        yield ()
        for name in known:
            if name in results.origins or name in self._runs.pinned or focus[:1] == (name,):
                yield (name,)
                if focus[:1] == (name,) and name in results.origins:
                    yield from self._inside((name,), focus)

    def _inside(self, path: NodePath, focus: NodePath) -> Iterator[NodePath]:
        node = described_at(self._runs.results.origins[path[0]].plan, path)
        for name in node.agent.nodes if node and node.agent else ():
            yield (inner := (*path, name))
            if focus[: len(inner)] == inner:
                yield from self._inside(inner, focus)

    def show_path(self, focus: NodePath) -> None:
        self._moving = True
        self.set_rows(list(self._paths(focus)))
        index = self.model().index(self.rows.index(focus) if focus in self.rows else 0, 0)
        flags = QItemSelectionModel.SelectionFlag.ClearAndSelect
        self.selectionModel().setCurrentIndex(index, flags)
        self._moving = False

    def spoken(self, row: NodePath) -> str:
        state = self._runs.results.walk(row)[0]
        return f"{row[-1] if row else 'Whole run'}, {state.status if state else 'not run'}"

    def paint_row(self, painter: QPainter, rect: QRect, row: NodePath) -> None:
        runs, left = self._runs, rect.left() + 12 + 14 * max(len(row) - 1, 0)
        state, top = runs.results.walk(row)[0], row[0] if row else ""
        (icon, ink), note = wording.look_of(state), _note(state)
        if len(row) == 1 and top in runs.pinned:
            icon, ink, note = "pin", "accent", "pinned"
        stale = top in runs.stale
        stamp(painter, left, rect, icon, "faint" if stale else ink)
        room = QRect(left + 21, rect.top(), rect.right() - left - 32, rect.height())
        note = "stale" if stale else note
        painter.setFont(theme.font(12))
        write(painter, room, note, "faint", RIGHT)
        room.setRight(room.right() - painter.fontMetrics().horizontalAdvance(note) - 6)
        painter.setFont(theme.font(bold=not row))
        write(painter, room, row[-1] if row else "Whole run", "text" if state else "muted")

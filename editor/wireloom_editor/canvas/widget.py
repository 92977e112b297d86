"""The canvas as the window sees it. It hands each event to the part that deals with it."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QAccessible,
    QAccessibleAnnouncementEvent,
    QContextMenuEvent,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
)
from PySide6.QtWidgets import QToolTip

from wireloom.errors import Fault, WireloomError, counted
from wireloom.graph import Graph
from wireloom_editor import theme
from wireloom_editor.canvas import adding, agents, arranging, drops, wiring
from wireloom_editor.canvas.chrome import Chrome
from wireloom_editor.canvas.hits import Part, hit_at, summary, tip_for
from wireloom_editor.canvas.loose import End, Loose
from wireloom_editor.canvas.picker import Picker
from wireloom_editor.canvas.pointer import Pointer
from wireloom_editor.canvas.view import View
from wireloom_editor.canvas.writing import Writer
from wireloom_editor.document import Document
from wireloom_editor.editing import decor
from wireloom_editor.files.preferences import preference

if TYPE_CHECKING:
    from wireloom_editor.runs import RunController

_HOW = "Tab adds a node, arrows select, Enter edits, W wires, F6 moves on, and F1 lists all keys."


class Canvas(View):
    """`edit_requested` names an item that cannot be edited on its card, `port_requested` an input
    of the selected node, `open_requested` a graph file, and `menu_requested` a point of the screen.
    `result_requested` asks for the selected item's result in full."""

    edit_requested = Signal(str)
    port_requested = Signal(str)
    result_requested = Signal()
    open_requested = Signal(Path)
    menu_requested = Signal(QPoint)

    def __init__(self, document: Document) -> None:
        super().__init__(document, None)
        self.setObjectName("canvas")
        self.setAccessibleName("Graph canvas")
        self.setAccessibleDescription(_HOW)
        self.setAcceptDrops(True)
        self.viewport().setMouseTracking(True)
        self.snaps = preference("snap", True)
        self.chrome, self.picker = Chrome(self), Picker(self)
        self.pointer, self.writer = Pointer(self), Writer(self)
        document.changed.connect(self.picker.dismiss)
        document.selection_changed.connect(self._say_selection)

    @property
    def graph(self) -> Graph:
        """The graph in view with every card's place written down: what a gesture starts from."""
        return self.board.pinned(self.document.graph)

    def edit(
        self,
        label: str,
        change: Graph | Callable[[Graph], Graph],
        select: Iterable[str] | None = None,
    ) -> bool:
        def changed(before: Graph) -> Graph:
            after = change(self.graph) if callable(change) else change
            return before if after is before else self.board.pinned(after)

        return self.document.edit(label, changed, select=select)

    def attempt(self, action: Callable[["Canvas"], object]) -> None:
        try:
            action(self)
        except WireloomError as error:
            self.document.notice.emit(str(error))

    def show_run(self, runs: "RunController") -> None:
        self.stage.show_run(runs)

    def point_of(self, item: str) -> QPoint:
        """The point of the viewport at an item's title."""
        rect = self.board.rects[item]
        return self.mapFromScene(QPointF(rect.center().x(), rect.top() + 16))

    def point_of_port(self, item: str, port: str, *, output: bool) -> QPoint:
        return self.mapFromScene(self.board.cards[item].port(port, output))

    def add_node(self, kind: str) -> None:
        adding.add(self, kind, adding.free_place(self, *self.document.selection[-1:]))

    def join(self, loose: Loose, end: End, *, select: bool = False) -> None:
        wiring.join(self, loose, end, select)

    def remove(self, verb: str = "Delete") -> None:
        """The selection, or else the wire that is picked out."""
        items = self.document.selection
        if items:
            what = items[0] if len(items) == 1 else counted(len(items), "item")
            users = self.board.users(items)
            self.edit(f"{verb} {what}", lambda graph: decor.remove(graph, set(items), users))
        elif self.stage.marked:
            wiring.remove_wire(self, self.stage.marked)

    def open_item(self, item: str, part: Part = Part.TEXT, port: str = "") -> None:
        """What a double click on that part of it does."""
        document, card = self.document, self.board.cards.get(item)
        body = card.face.body if card and part is Part.TEXT else None
        if part is Part.RESULT:
            self.result_requested.emit()
        elif port and item in document.graph.nodes:
            self.port_requested.emit(port)
        elif agents.selected_agent(document) and not body:
            agents.enter(self)
        elif document.read_only:
            self.edit_requested.emit(item)
        elif card is None or part is Part.TITLE:
            self.writer.rename(item)
        elif body and body.port and body.editable:
            self.writer.write(item)
        else:
            self.edit_requested.emit(item)

    def reveal(self, item: str) -> None:
        self.document.select([item])
        if item in self.board.rects:
            self.bring_into_view(self.board.rects[item])

    def reveal_fault(self, fault: Fault) -> None:
        entered, item = self.document.locate(fault)
        if entered != self.document.entered:
            self.document.enter(entered)
        self.reveal(item)

    def _say_selection(self) -> None:
        items = self.document.selection
        words = f"{counted(len(items), 'item')} selected" if items else _HOW
        words = summary(self.stage, items[0]) if len(items) == 1 else words
        self.setAccessibleDescription(words)
        if items and self.hasFocus():
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, words))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setFocus()
        self.pointer.press(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.pointer.move(event.position(), event.modifiers())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.pointer.release(event.modifiers())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.pointer.double_click(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        selection, at = self.document.selection, event.globalPos()
        if event.reason() == QContextMenuEvent.Reason.Keyboard and selection:
            at = self.viewport().mapToGlobal(self.point_of(selection[-1]))
        self.menu_requested.emit(at)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        document = self.document
        if not self.hasFocus():
            event.ignore()
        elif event.key() == Qt.Key.Key_Space:
            self.pointer.hold_space(True)
        elif event.key() in arranging.ARROWS:
            arranging.steer(self, event.key(), event.modifiers())
        elif event.key() != Qt.Key.Key_Escape:
            event.ignore()
        elif self.pointer.cancel():
            return
        elif document.selection or self.stage.marked:
            document.select(())
            self.stage.mark(None)
        elif document.entered:
            agents.leave(self)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self.pointer.hold_space(False)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.pointer.hold_space(False)
        super().focusOutEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.pointer.cancel()
        if gesture := drops.gesture_for(self, event.mimeData(), self.to_scene(event.position())):
            self.pointer.begin(gesture)
        self.dragMoveEvent(event)

    def dragMoveEvent(self, event: QDragMoveEvent | QDropEvent) -> None:
        self.pointer.move(event.position(), event.modifiers())
        # As a move, a file manager would delete the file.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.setAccepted(self.pointer.gesture is not None)

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.pointer.cancel()

    def dropEvent(self, event: QDropEvent) -> None:
        self.dragMoveEvent(event)
        self.activateWindow()
        self.setFocus()
        self.pointer.release(event.modifiers())

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            tip = tip_for(self.stage, hit_at(self.stage, self.to_scene(QPointF(event.pos()))))
            QToolTip.showText(event.globalPos(), theme.plain_tip(tip), self)
            return True
        if event.type() == QEvent.Type.Leave:
            self.pointer.leave()
        return super().viewportEvent(event)

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        if not self.stage.detailed:
            self.stage.overview.draw(painter)
            self.stage.overview.draw_details(painter, self.seen(), self.zoom, self.stage.selected)
        self.pointer.paint(painter)

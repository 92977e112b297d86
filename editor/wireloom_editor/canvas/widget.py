"""The canvas."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Signal

from wireloom.errors import Fault
from wireloom.graph import edits
from wireloom_editor.canvas.view import View
from wireloom_editor.document import Document
from wireloom_editor.node_search import new_node

if TYPE_CHECKING:
    from wireloom_editor.runs import RunController


class Canvas(View):
    edit_requested = Signal(str)
    open_requested = Signal(Path)
    menu_requested = Signal(QPoint)

    def __init__(self, document: Document) -> None:
        super().__init__(document, None)
        self.setObjectName("canvas")

    def show_run(self, runs: "RunController") -> None:
        self.stage.show_run(runs)

    def point_of(self, item: str) -> QPoint:
        card = self.board.rects[item]
        return self.mapFromScene(card.center().x(), card.top() + 14)

    def point_of_port(self, item: str, port: str, *, output: bool) -> QPoint:
        return self.mapFromScene(self.board.cards[item].port(port, output))

    def add_node(self, kind: str) -> None:
        document = self.document
        name = edits.free_name(kind.rpartition(".")[2], document.graph.nodes)
        graph = edits.put_node(document.graph, name, new_node(document, kind))
        document.edit(f"Add {name}", graph, select=[name])

    def reveal_fault(self, fault: Fault) -> None:
        self.document.select(map(str, fault.path[1:2]))

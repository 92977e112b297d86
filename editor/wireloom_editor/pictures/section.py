"""The inspector's buttons for a node that paints: keep its seed, and paint its mask."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtGui import QImage, QShowEvent
from PySide6.QtWidgets import QWidget

from wireloom.errors import WireloomError
from wireloom.graph import INPUTS, Graph, Ref, edits
from wireloom.values import IMAGE, File, Image
from wireloom_editor.bridge import in_background
from wireloom_editor.document import Document
from wireloom_editor.panels.inspector.page import Page
from wireloom_editor.pictures import seeds, store
from wireloom_editor.pictures.field import typed_image
from wireloom_editor.widgets import Label, button, column, row

if TYPE_CHECKING:
    from wireloom_editor.tab import Tab


def takes_mask(document: Document, name: str) -> bool:
    ports = document.describe(name).signature.inputs
    return all(port in ports and ports[port].type == IMAGE for port in ("image", "mask"))


def _picture_at(tab: "Tab", name: str, port: str) -> Image | None:
    """What is typed into the port, else what its wire last carried or is known to carry."""
    document = tab.document
    node, folder = document.graph.nodes[name], document.scope.folder
    source = node.wires.get(port)
    if not isinstance(source, Ref):
        return typed_image(node.values.get(port), folder)
    if source.node == INPUTS:
        default = document.graph.inputs.get(source.port, {}).get("default")
        return typed_image(tab.runs.marks.inputs.get(source.port, default), folder)
    before = document.graph.nodes.get(source.node)
    if before and before.type == "read_image" and "path" not in before.wires:
        return typed_image(before.values.get("path"), folder)
    state = tab.runs.state_of(source.node)
    value = source.follow(state.outputs.get(source.port)) if state and state.outputs else None
    return typed_image(value, folder) if isinstance(value, Image | File) else None


def paint_mask(tab: "Tab", name: str) -> None:
    from wireloom_editor.pictures.mask import MaskDialog

    document, picture = tab.document, _picture_at(tab, name, "image")
    if picture is None:
        raise WireloomError("Give `image` a picture first, or run the node that makes it.")

    def stored(path: Path) -> None:
        def change(graph: Graph) -> Graph:
            typed = store.as_typed(path, document)
            return edits.set_wire(edits.set_value(graph, name, "mask", typed), name, "mask", None)

        if name in document.graph.nodes:
            document.edit("Paint the mask", change)

    def use(mask: QImage) -> None:
        folder, failed = store.folder_for(tab), document.notice.emit
        in_background(lambda: store.as_file(mask, "mask", folder), stored, failed, tab)

    MaskDialog(tab, picture, _picture_at(tab, name, "mask"), use).open()


class _Tools(QWidget):
    """Its section is shown only while there is something to press."""

    def __init__(self, page: Page, section: QWidget) -> None:
        super().__init__()
        self._page, self._section = page, section
        self._tab: Tab | None = None
        self._seed = Label(role="muted")
        self._keep = button("Keep the seed", lambda: self._set(keep=True), icon="pin")
        self._free = button("Free the seed", lambda: self._set(keep=False), icon="dices")
        self._mask = button("Paint a mask…", self._paint, icon="paintbrush")
        for small in (self._keep, self._free, self._mask):
            small.setProperty("small", True)
        self.setLayout(column(row(self._seed, None, self._keep, self._free), self._mask))
        page.document.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        if self._tab is None and (tab := store.tab_of(self)):
            self._tab = tab
            for signal in (tab.runs.ended, tab.runs.reset):
                signal.connect(self._refresh)
        # Not at once: Qt is in the middle of showing the section.
        QTimer.singleShot(0, self, self._refresh)

    def _refresh(self, *_: object) -> None:
        document, name = self._page.document, self._page.item
        if self._tab is None or not self._page.current:
            return
        node, free = document.graph.nodes[name], seeds.can_keep(document, name)
        last = seeds.last_seeds(self._tab.runs, name)
        typed = {k: v for k in ("seed", "item_seeds") if (v := node.values.get(k, -1)) != -1}
        shown = (typed if free else {}) or last
        words = f"Seed {shown['seed']}" if "seed" in shown else "A seed for each item"
        self._seed.say(words if shown else "")
        self._keep.setVisible(free and bool(last) and not typed)
        self._free.setVisible(free and bool(typed))
        has_source = "image" in node.values or "image" in node.wires
        self._mask.setVisible(takes_mask(document, name) and has_source)
        self._section.setHidden(all(one.isHidden() for one in (self._keep, self._free, self._mask)))

    def _set(self, keep: bool) -> None:
        assert self._tab
        values = seeds.last_seeds(self._tab.runs, self._page.item) if keep else {}
        seeds.set_seeds(self._page.document, self._page.item, values)

    def _paint(self) -> None:
        if tab := self._tab:
            tab.attempt(lambda: paint_mask(tab, self._page.item))


def add(page: Page) -> None:
    document, name = page.document, page.item
    if name in document.graph.nodes and "item_seeds" in document.describe(name).ports.inputs:
        section = page.add_section("Picture")
        section.body.addWidget(_Tools(page, section))
        page.sections.insertWidget(1, section)

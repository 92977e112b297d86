"""The scene: items for the part of the board that is in or near the view, kept up to date."""

import time
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QPen
from PySide6.QtWidgets import QGraphicsPathItem, QGraphicsScene

from wireloom.events import ACTIVE, NodeState, Status
from wireloom.graph import Point
from wireloom.values import Image
from wireloom_editor import theme
from wireloom_editor.canvas.board import Board, Card, Changes, Link
from wireloom_editor.canvas.faces import Badge
from wireloom_editor.canvas.items import WIRE_Z, CardItem, DecorItem
from wireloom_editor.canvas.live import STATUS_LOOKS, live_of
from wireloom_editor.canvas.overview import Overview
from wireloom_editor.canvas.painting import blend
from wireloom_editor.canvas.routing import MOST_BEND, wire_path
from wireloom_editor.canvas.thumbnails import Thumbnails
from wireloom_editor.document import Document

if TYPE_CHECKING:
    from wireloom_editor.runs import RunController

_OVERVIEW_BELOW, _FEW_CARDS = 0.33, 100
"""Far out, plain shapes stand for the cards. A small graph keeps its cards to half that zoom."""
_MARGIN = 300
_SLICE_SECONDS, _BEAT_MS = 0.006, 50


class Scene(QGraphicsScene):
    """Cards are painted a few milliseconds' worth at a time, those in view first, so that neither
    a zoom nor twenty streams can stall the window. `reshaped` follows any change on the board."""

    reshaped = Signal()

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        # There are only ever a screenful of items, and an index of them costs more than it saves.
        self.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.document, self.board = document, Board(document)
        self.overview = Overview(self.board, self._tint_of)
        self.runs: RunController | None = None
        self.cards: dict[str, CardItem] = {}
        self.wires: dict[Link, QGraphicsPathItem] = {}
        self.faults = document.faults_by_item()
        self.marked: Link | None = None
        self.lifted: Link | None = None
        self.zoom, self.density, self.detailed = 1.0, 1.0, True
        self._decor: dict[str, DecorItem] = {}
        self.selected: set[str] = set()
        self._seen, self._area = QRectF(), QRectF()
        self._due: dict[str, None] = {}
        self._flowing: set[Link] = set()
        self._top, self._beats = 0, 0
        self._thumbnails = Thumbnails(self)
        self._thumbnails.ready.connect(self._show_picture)
        self._painter = QTimer(self, singleShot=True, interval=1)
        self._painter.timeout.connect(self.paint_due)
        self._beat = QTimer(self, interval=_BEAT_MS)
        self._beat.timeout.connect(self._animate)
        document.changed.connect(self._follow_document)
        document.selection_changed.connect(self._follow_selection)
        document.faults_changed.connect(self._follow_faults)
        document.entered_changed.connect(self._follow_entered)
        theme.changed.connect(self._follow_theme)
        self._follow_document()

    @property
    def settled(self) -> bool:
        """Whether every card in or near the view is painted as it now is."""
        return not self._due and not self._thumbnails.busy

    def state_of(self, item: str) -> NodeState | None:
        runs = self.runs
        return runs.state_of(item) if runs and (runs.results.latest or runs.pinned) else None

    def show_run(self, runs: "RunController") -> None:
        self.runs = runs
        runs.changed.connect(self.refresh)
        runs.reset.connect(self.refresh_all)
        runs.marks_changed.connect(lambda: self.refresh(self.cards))
        self.refresh_all()

    def look_at(self, seen: QRectF, zoom: float, density: float) -> None:
        """Tell the scene what the view shows."""
        rescaled = (zoom, density) != (self.zoom, self.density)
        self._seen, self.zoom, self.density = seen, zoom, density
        self.detailed = zoom >= _OVERVIEW_BELOW / (2 if len(self.board.cards) <= _FEW_CARDS else 1)
        if not self.detailed:
            self._drop_all()
            return
        if rescaled or not self._area.contains(seen):
            self._area = seen.adjusted(-_MARGIN, -_MARGIN, _MARGIN, _MARGIN)
            near = self._area.intersects
            cards = [item for item, card in self.board.cards.items() if near(card.rect)]
            self._place([*self.cards, *cards], self.board.links(), reroute=False)
        if rescaled:
            self._style_wires(self.wires)
            for item, shown in self.cards.items():
                shown.setTransformationMode(Qt.TransformationMode.SmoothTransformation)
                self._due[item] = None
        if self._due:
            self._painter.start()

    def move(self, places: dict[str, Point]) -> None:
        """Show items elsewhere than the document has them, during a gesture."""
        board, links = self.board, set[Link]()
        for item, (x, y) in places.items():
            board.put(item, x, y)
            links.update(board.touching(item))
        for link in links:
            board.route(link)
        self._apply(Changes(set(), set(places), links))

    def resize_decor(self, item: str, size: Point) -> None:
        rect = self.board.rects[item]
        rect.setWidth(size[0])
        rect.setHeight(size[1])
        self._show_decor(item)

    def mark(self, link: Link | None, *, lifted: bool = False) -> None:
        """Pick out one wire, or hide one that is `lifted` off its port."""
        before = self.marked, self.lifted
        self.marked, self.lifted = (None, link) if lifted else (link, None)
        self._style_wires(one for one in (*before, link) if one)

    def refresh(self, items: Collection[str]) -> None:
        """These items' run states or faults have changed."""
        resized = False
        for shown in filter(None, map(self.cards.get, items)):
            status, height = shown.live.status, shown.card.rect.height()
            if self._relive(shown) and shown.live.status is not status:
                self._style_wires(self.board.touching(shown.card.item))
            resized |= shown.card.rect.height() != height
        if resized:
            self._place((), self.board.steer())
        self.overview.forget(items)
        if not self.detailed:
            self.update()
        self.reshaped.emit()

    def refresh_all(self) -> None:
        self.refresh(self.board.cards)

    def _follow_theme(self) -> None:
        self._due.update(dict.fromkeys(self.cards))
        self._style_wires(self.wires)
        self.paint_due(1)
        self.reshaped.emit()
        self.update()

    def paint_due(self, seconds: float = _SLICE_SECONDS) -> None:
        until, seen = time.perf_counter() + seconds, self._seen.intersects

        def urgency(item: str) -> tuple[bool, bool]:
            shown = self.cards[item]
            return not seen(shown.card.rect), bool(shown.zoom)

        for item in sorted(self._due, key=urgency):
            del self._due[item]
            self._draw(self.cards[item])
            if time.perf_counter() > until:
                break
        if self._due:
            self._painter.start()

    def _draw(self, shown: CardItem) -> None:
        item, board = shown.card.item, self.board
        wired = {(link.wire.port, False) for link in board.links_in.get(item, ())}
        start = shown.card.face.output_for
        wired |= {(start(link.wire.ref), True) for link in board.links_out.get(item, ())}
        shown.draw(self.zoom, self.density, wired, item in self.selected, self._thumbnails)

    def _follow_entered(self) -> None:
        self._drop_all()
        self.faults = self.document.faults_by_item()
        self.overview.forget(self.board.cards)

    def _follow_document(self) -> None:
        changes = self.board.sync()
        self.selected = {item for item in self.selected if item in self.board.rects}
        if self.marked and self.marked.line is None:
            self.marked = None
        self.overview.forget(changes.redrawn)
        self._apply(changes)
        self._style_wires(changes.links)
        if self._due:
            self.paint_due(_SLICE_SECONDS / 2)

    def _apply(self, changes: Changes) -> None:
        changes.links |= self.board.steer()
        for item in changes.redrawn:
            if shown := self.cards.get(item):
                self._due[item] = None
                if self.board.cards.get(item) is shown.card:
                    self._relive(shown)
            elif item in self._decor or item in self.board.decor:
                self._show_decor(item)
        for item in changes.moved & self._decor.keys():
            self._decor[item].setPos(self.board.rects[item].topLeft())
        if self._area:
            self._place(changes.redrawn | changes.moved, changes.links)
        elif changes.redrawn or changes.moved or changes.links:
            self.update()
        self.overview.reroute(changes.links)
        self.reshaped.emit()

    def _place(self, items: Iterable[str], links: Iterable[Link], reroute: bool = True) -> None:
        """Make, move or drop the items of these cards and wires, as they are near or not."""
        cards, area = self.board.cards, self._area
        for item in items:
            card, shown = cards.get(item), self.cards.get(item)
            near = card is not None and area.intersects(card.rect)
            if shown and not (near and shown.card is card):
                self._drop_card(item)
            if card and near:
                (self.cards.get(item) or self._add_card(card)).setPos(card.x, card.y)
        left, right = area.left() - MOST_BEND, area.right() + MOST_BEND
        top, bottom = area.top(), area.bottom()
        for link in links:
            line, wire = link.line, self.wires.get(link)
            if line is not None:
                x1, y1, x2, y2 = link.ends
                y3 = link.lane.y if link.lane else y1
                outside = min(y1, y2, y3) > bottom or max(y1, y2, y3) < top
                if not (outside or (x1 > right and x2 > right) or (x1 < left and x2 < left)):
                    if wire is None or reroute:
                        self._show_wire(link, wire)
                    continue
            if wire:
                self.removeItem(self.wires.pop(link))
                self._flowing.discard(link)

    def _add_card(self, card: Card) -> CardItem:
        shown = self.cards[card.item] = CardItem(card)
        shown.setZValue(self._top if card.item in self.selected else 0)
        self._relive(shown)
        self._due[card.item] = None
        self._painter.start()
        self.addItem(shown)
        return shown

    def _drop_card(self, item: str) -> None:
        self.removeItem(self.cards.pop(item))
        self._due.pop(item, None)

    def _drop_all(self) -> None:
        for item in list(self.cards):
            self._drop_card(item)
        for wire in self.wires.values():
            self.removeItem(wire)
        self.wires, self._flowing, self._area = {}, set(), QRectF()

    def _show_wire(self, link: Link, wire: QGraphicsPathItem | None) -> None:
        assert link.line is not None
        if wire is None:
            wire = self.wires[link] = QGraphicsPathItem()
            self.addItem(wire)
            self._style_wire(link, wire)
        wire.setPath(wire_path(link.line, link.lane))

    def _style_wires(self, links: Iterable[Link]) -> None:
        for link in links:
            if wire := self.wires.get(link):
                self._style_wire(link, wire)

    def _style_wire(self, link: Link, wire: QGraphicsPathItem) -> None:
        item, port = link.wire.item, link.wire.port
        target = self.cards.get(item)
        flowing = target is not None and target.live.status is Status.RUNNING
        broken = link.lost or (target is not None and port in target.live.faulty_ports)
        near = item in self.selected or link.source in self.selected
        hue, strong = "error" if broken else link.hue, flowing or near or broken
        pen = QPen(blend("canvas", hue, 1 if strong else 0.62), max(2, 1.1 / self.zoom))
        if link is self.marked:
            pen = QPen(theme.colour("accent"), 2 * pen.widthF())
        if flowing or broken or link.wire.control:
            pen.setDashPattern([4, 3] if flowing else [1, 2.5])
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
        (self._flowing.add if flowing else self._flowing.discard)(link)
        wire.setPen(pen)
        wire.setZValue(WIRE_Z + 0.5 * strong)
        wire.setVisible(link is not self.lifted)

    def _show_decor(self, item: str) -> None:
        if old := self._decor.pop(item, None):
            self.removeItem(old)
        if decor := self.board.decor.get(item):
            self._decor[item] = DecorItem(decor, self.board.rects[item], item in self.selected)
            self.addItem(self._decor[item])

    def _marks(self, item: str) -> list[Badge]:
        runs, marks = self.runs, []
        if runs and self.document.address(item) in runs.breakpoints:
            marks.append(Badge("circle-pause", "breakpoint", "error"))
        if runs and not self.document.entered:
            if item in runs.pinned:
                marks.append(Badge("pin", "pinned", "accent"))
            elif item in runs.stale:
                marks.append(Badge("rotate-ccw-clock", "stale", "warning"))
        return marks

    def _relive(self, shown: CardItem) -> bool:
        card, item = shown.card, shown.card.item
        live = live_of(card.face, self.state_of(item), self._marks(item), self.faults.get(item, ()))
        if shown.live.pictures and None in [self._thumbnails.get(one) for one in live.pictures]:
            live = live._replace(pictures=shown.live.pictures)  # Until the next one is decoded.
        card.rect.setHeight(card.face.height + live.result_height + live.fault_height)
        if live.status in ACTIVE and not self._beat.isActive():
            self._beat.start()
        if live.same_as(shown.live):
            return False
        shown.live, self._due[item] = live, None
        if not self._painter.isActive():
            self._painter.start()
        return True

    def _tint_of(self, item: str) -> str:
        state = self.state_of(item)
        if state and state.status in STATUS_LOOKS:
            return STATUS_LOOKS[state.status][1]
        return "warning" if item in self.faults else ""

    def _follow_selection(self) -> None:
        self.show_selected(self.document.selection)

    def show_selected(self, items: Iterable[str]) -> None:
        before, self.selected = self.selected, set(items)
        if before == self.selected:
            return
        self._top += 1
        for item in before ^ self.selected:
            if shown := self.cards.get(item):
                shown.setZValue(self._top if item in self.selected else shown.zValue())
                self._due[item] = None
            elif item in self._decor:
                self._show_decor(item)
        if self.selected:
            self.marked = None
        self._style_wires(self.wires)
        self.paint_due(_SLICE_SECONDS / 2)
        if not self.detailed:
            self.update()

    def _follow_faults(self) -> None:
        before, self.faults = self.faults, self.document.faults_by_item()
        self.refresh({*before, *self.faults})
        self._style_wires(self.wires)

    def _show_picture(self, image: Image) -> None:
        for item, shown in self.cards.items():
            if shown.live.pictures and self._relive(shown):
                continue
            if any(picture is image for picture in shown.live.pictures):
                self._due[item] = None
        self._painter.start()

    def _animate(self) -> None:
        self._beats += 1
        active = [shown for shown in self.cards.values() if shown.live.status in ACTIVE]
        for shown in active:
            if shown.spinner:
                shown.spinner.setRotation(self._beats * 20 % 360)
            if self._beats % 10 == 0:
                self._relive(shown)
        for wire in map(self.wires.__getitem__, self._flowing):
            pen = wire.pen()
            pen.setDashOffset(-self._beats % 7)
            wire.setPen(pen)
        if not active:
            self._beat.stop()

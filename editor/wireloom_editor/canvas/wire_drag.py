"""Drawing a wire, with what it may join lit up and what it may not refused on the way."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from wireloom_editor import theme
from wireloom_editor.canvas import adding, wiring
from wireloom_editor.canvas.board import Card, Link
from wireloom_editor.canvas.gestures import Gesture, Keys
from wireloom_editor.canvas.hits import Hit, Part, hit_at
from wireloom_editor.canvas.lettering import draw_label, width_of
from wireloom_editor.canvas.loose import End, Loose
from wireloom_editor.canvas.painting import NO_BRUSH, NO_PEN, RADIUS, draw_box, port_shape
from wireloom_editor.canvas.routing import wire_path
from wireloom_editor.editing import wires
from wireloom_editor.widgets import sentence

if TYPE_CHECKING:
    from wireloom_editor.canvas.widget import Canvas


class WireDrag(Gesture):
    """`end` is where it would join, and `refusal` why it would not. A `lifted` wire that is let go
    over nothing is removed."""

    cursor = Qt.CursorShape.CrossCursor

    def __init__(
        self, canvas: "Canvas", start: QPointF, loose: Loose, lifted: Link | None = None
    ) -> None:
        super().__init__(canvas, start)
        self.loose, self.lifted = loose, lifted
        self.root = self._place_of(loose.held)
        self.end: End | None = None
        self.item = self.refusal = ""
        self._open: dict[Card, tuple[bool, list[str]]] = {}
        self.stage.mark(lifted, lifted=True)

    @classmethod
    def from_port(cls, canvas: "Canvas", start: QPointF, hit: Hit) -> "WireDrag":
        """Dragging from an input that has a wire lifts that wire off it."""
        document, board = canvas.document, canvas.board
        for link in () if hit.output else reversed(board.links_in.get(hit.item, ())):
            if link.wire.port == hit.port and not link.wire.control and link.source in board.cards:
                rest = wires.disconnect(document.graph, link.wire)
                return cls(canvas, start, Loose(document, End.of(link.wire.ref), rest), link)
        drag = cls(canvas, start, wiring.hold(canvas, End.at(hit.item, hit.port, hit.output)))
        drag.root.setY(hit.y)
        return drag

    def _place_of(self, end: End) -> QPointF:
        card = self.board.cards[end.item]
        return card.port(card.face.output_for(end.ref) if end.output else end.port, end.output)

    def move(self, keys: Keys) -> None:
        hit, loose = hit_at(self.stage, self.at), self.loose
        self.item = hit.item if hit.item in self.board.cards else ""
        self.end, self.refusal = None, ""
        if not self.item:
            return
        facing = hit.part is Part.ROW and hit.output != loose.held.output
        if hit.part is Part.PORT or facing:
            self.end = End.at(hit.item, hit.port, hit.output)
        else:
            fills = loose.placeholder(hit.item) if hit.part is Part.TEXT else None
            self.end = fills or loose.obvious(hit.item)
        if tried := self.end or next(iter(loose.ends(hit.item)), None):
            self.refusal = loose.refusal(tried)
        else:
            verb = "takes" if loose.held.output else "gives"
            self.refusal = f"Nothing here {verb} {loose.kind}."

    def finish(self) -> None:
        canvas, loose, lifted, end = self.canvas, self.loose, self.lifted, self.end
        self.cancel()
        put_back = lifted and end == End(lifted.wire.item, lifted.wire.port)
        if self.item == loose.held.item or put_back:
            return
        if self.refusal:
            self.document.notice.emit(self.refusal)
        elif end:
            canvas.join(loose, end)
        elif self.item:
            wiring.offer_ends(canvas, loose, self.item, self.at)
        elif lifted:
            canvas.edit(f"Remove {lifted.wire}", canvas.board.pinned(loose.graph))
        else:
            adding.search_for(canvas, loose, self.at)
        if canvas.picker.isVisible():
            canvas.pointer.linger(self)

    def cancel(self) -> None:
        self.stage.mark(None)

    def _welcome(self, card: Card) -> tuple[bool, list[str]]:
        """Whether the wire may end on the card at all, and the ports on show that suit it."""
        if card not in self._open:
            loose = self.loose
            ends = [end for end in loose.ends(card.item) if not loose.refusal(end)]
            sockets = card.face.inputs if loose.held.output else card.face.outputs
            ports = [end.port for end in ends if end.port in sockets and not end.fills]
            self._open[card] = bool(ends), ports
        return self._open[card]

    def paint(self, painter: QPainter) -> None:
        held, end = self.loose.held, self.end
        hue = "error" if self.refusal else theme.type_hue(self.loose.kind)
        for shown in self.stage.cards.values():
            card = shown.card
            welcome, ports = self._welcome(card)
            if not welcome and card.item != held.item:
                draw_box(
                    painter, card.rect.adjusted(-7, -1, 7, 1), RADIUS, theme.colour("canvas", 0.55)
                )
            painter.setPen(NO_PEN)
            painter.setBrush(theme.colour(theme.type_hue(self.loose.kind), 0.28))
            for port in ports:
                painter.drawEllipse(card.port(port, not held.output), 9.5, 9.5)
        tip = self.at
        if end and not self.refusal and not end.fills:
            tip = self._place_of(end)
        root = self.root
        painter.setBrush(NO_BRUSH)
        painter.setPen(QPen(theme.colour(hue), 2.5, c=Qt.PenCapStyle.RoundCap))
        painter.drawPath(wire_path(QLineF(root, tip) if held.output else QLineF(tip, root)))
        painter.fillPath(port_shape(self.loose.kind).translated(tip), theme.colour(hue))
        if not self.canvas.picker.isVisible() and (words := self._words()):
            self._paint_words(painter, words)

    def _words(self) -> str:
        if self.item == self.loose.held.item:
            return ""
        if self.refusal:
            return sentence(self.refusal)
        if self.end:
            return wiring.words_for(self.loose, self.end)
        return "Choose a port…" if self.item else "Remove" if self.lifted else "Add a node…"

    def _paint_words(self, painter: QPainter, words: str) -> None:
        view, at = self.canvas.viewport().rect(), self.canvas.mapFromScene(self.at)
        width = min(width_of(words, 12) + 21, view.width() - 16)
        left = min(at.x() + 14, view.width() - width - 8)
        # A drag from another panel carries a label of its own below the pointer.
        top = min(at.y() + 18, view.height() - 30) if self.scrolls else at.y() - 34
        pill = QRectF(left, top, width, 24)
        painter.resetTransform()
        edge = QPen(theme.colour("error" if self.refusal else "outline"), 1)
        draw_box(painter, pill, 7, theme.colour("card"), edge)
        tint = "error" if self.refusal else "text"
        draw_label(painter, words, (left + 10, pill.center().y()), width - 20, tint, 12)

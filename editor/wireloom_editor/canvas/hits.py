"""What is under a point of the scene, and what its tooltip says."""

from enum import Enum, auto
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainterPathStroker

from wireloom.graph import CALL_PORT
from wireloom_editor.canvas.board import Card, Link
from wireloom_editor.canvas.faces import HEADER, PAD, ROW, Body, brief
from wireloom_editor.canvas.items import GRIP, GROUP_TITLE
from wireloom_editor.canvas.lettering import LINE
from wireloom_editor.canvas.live import Live
from wireloom_editor.canvas.scene import Scene
from wireloom_editor.editing.decor import GROUPS

_PORT_REACH, _WIRE_REACH = 11, 7


class Part(Enum):
    NOTHING = auto()
    PORT = auto()
    TITLE = auto()
    TEXT = auto()
    ROW = auto()
    RESULT = auto()
    REST = auto()
    GRIP = auto()
    WIRE = auto()


class Hit(NamedTuple):
    """A ROW is the label of a port, and a PORT the mark at the card's edge.

    The mark beside a field of a result is a PORT too, named `PORT.FIELD`. `y` is a mark's height
    in the scene.
    """

    part: Part = Part.NOTHING
    item: str = ""
    port: str = ""
    output: bool = False
    link: Link | None = None
    y: float = 0


def body_rect(card: Card, body: Body) -> QRectF:
    return QRectF(card.x + PAD, card.y + body.top, card.face.width - 2 * PAD, body.height)


def _on_card(card: Card, live: Live, at: QPointF, reach: float) -> Hit | None:
    face, x, y = card.face, at.x() - card.x, at.y() - card.y
    output = x > face.width * 0.62
    sockets = face.outputs if output else face.inputs
    row = next((name for name, one in sockets.items() if abs(one.y - y) <= ROW / 2), None)
    if row is not None and abs(x - face.width * output) <= reach:
        return Hit(Part.PORT, card.item, row, output, y=card.y + sockets[row].y)
    for (port, key), down in live.field_rows(face).items() if abs(x - face.width) <= reach else ():
        if abs(y - down) <= LINE / 2:
            return Hit(Part.PORT, card.item, f"{port}.{key}", True, y=card.y + down)
    if not card.rect.contains(at):
        return None
    if y < HEADER:
        return Hit(Part.TITLE, card.item)
    if row is not None:
        return Hit(Part.ROW, card.item, row, output)
    if face.height < y < face.height + live.result_height:
        return Hit(Part.RESULT, card.item)
    on_text = face.body and body_rect(card, face.body).contains(at)
    return Hit(Part.TEXT if on_text else Part.REST, card.item)


def link_at(stage: Scene, at: QPointF, reach: float = _WIRE_REACH) -> Link | None:
    stroker, reach = QPainterPathStroker(), reach / min(stage.zoom, 1)
    stroker.setWidth(2 * reach)
    near = [
        link
        for link, wire in stage.wires.items()
        if wire.boundingRect().adjusted(-reach, -reach, reach, reach).contains(at)
        and stroker.createStroke(wire.path()).contains(at)
    ]

    def distance(link: Link) -> float:
        path = stage.wires[link].path()
        return min(QLineF(path.pointAtPercent(step / 40), at).length() for step in range(41))

    return min(near, key=distance, default=None)


def hit_at(stage: Scene, at: QPointF) -> Hit:
    board = stage.board
    if stage.detailed:
        reach = min(_PORT_REACH / min(stage.zoom, 1), 22)
        for shown in sorted(stage.cards.values(), key=lambda one: one.zValue())[::-1]:
            if hit := _on_card(shown.card, shown.live, at, reach):
                return hit
        if link := link_at(stage, at):
            return Hit(Part.WIRE, link=link)
    else:
        for item, card in board.cards.items():
            if card.rect.contains(at):
                return Hit(Part.REST, item)
    for item in sorted(board.decor, key=lambda one: not one.startswith(GROUPS))[::-1]:
        rect = board.rects[item]
        if not rect.contains(at):
            continue
        if rect.right() - at.x() < GRIP and rect.bottom() - at.y() < GRIP:
            return Hit(Part.GRIP, item)
        if board.decor[item].section != GROUPS or at.y() - rect.top() < GROUP_TITLE:
            return Hit(Part.TEXT, item)
    return Hit()


def _port_tip(stage: Scene, hit: Hit) -> str:
    face, document = stage.board.cards[hit.item].face, stage.document
    socket = (face.outputs if hit.output else face.inputs).get(hit.port)
    if socket is None:
        return f"Drag to wire just {hit.port}"
    if socket.lost:
        return f"{hit.item} has no port '{hit.port}' any more. Move its wire, or delete it."
    lines = [f"{hit.port}: {socket.type}"]
    if hit.output and hit.port == CALL_PORT and not face.terminal:
        lines.append("The node itself, for another to use as a tool or a speaker.")
    elif not face.terminal:
        signature = document.describe(hit.item).signature
        port = (signature.outputs if hit.output else signature.inputs).get(hit.port)
        lines.append(port.help if port else "")
    if socket.value is not None:
        lines.append(brief(socket.value))
    return "\n".join(filter(None, lines))


def summary(stage: Scene, item: str) -> str:
    """An item in words, for its tooltip and for screen readers."""
    if decor := stage.board.decor.get(item):
        return f"{decor.section.removesuffix('s')}: {decor.text[:300]}"
    face, state = stage.board.cards[item].face, stage.state_of(item)
    shown = stage.cards.get(item)
    badges = [*(shown.live.badges if shown else ()), *face.badges]
    lines = [f"{face.title}: {face.subtitle}", ", ".join(badge.text for badge in badges)]
    if state:
        lines.append(f"{state.status} {state.message[:600]}".strip())
    if state and shown and not state.message:
        lines.append(shown.live.text)
    lines += [fault.message[:600] for fault in stage.faults.get(item, ())[:5]]
    return "\n".join(filter(None, lines))


def tip_for(stage: Scene, hit: Hit) -> str:
    if hit.link:
        return str(hit.link.wire)
    if hit.part in (Part.PORT, Part.ROW):
        return _port_tip(stage, hit)
    return summary(stage, hit.item) if hit.item in stage.board.cards else ""

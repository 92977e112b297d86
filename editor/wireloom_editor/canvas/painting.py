"""Painting one card, with its top left corner at the origin."""

import functools

from PySide6.QtCore import QMarginsF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF

from wireloom.events import ACTIVE, Status
from wireloom.graph import CALL_PORT, Point
from wireloom.values import Image, Type
from wireloom_editor import theme
from wireloom_editor.canvas.faces import (
    HEADER,
    PAD,
    ROW,
    Badge,
    Body,
    Face,
    Socket,
    brief,
)
from wireloom_editor.canvas.lettering import LINE, draw_label, draw_lines, width_of
from wireloom_editor.canvas.live import CAPTION_HEIGHT, STATUS_LOOKS, Live
from wireloom_editor.canvas.thumbnails import Thumbnails

RADIUS = 10
_TITLE_ALONE_BELOW = 0.5
"""Further out, the title takes the whole header, so that it can still be read."""
MARGINS = QMarginsF(8, 23, 8, 8)
"""What is painted outside a card: its ports, badges and shadow."""
NO_PEN, NO_BRUSH = Qt.PenStyle.NoPen, Qt.BrushStyle.NoBrush

_CORNERS: dict[str, list[Point]] = {
    "diamond": [(0, -6), (6, 0), (0, 6), (-6, 0)],
    "square": [(-4.3, -4.3), (4.3, -4.3), (4.3, 4.3), (-4.3, 4.3)],
    "triangle": [(-4, -5.4), (5.6, 0), (-4, 5.4)],
    "star": [
        (0, -7), (2.1, -2.1), (7, 0), (2.1, 2.1), (0, 7), (-2.1, 2.1), (-7, 0), (-2.1, -2.1)
    ],
    "hexagon": [(0, -5.6), (4.9, -2.8), (4.9, 2.8), (0, 5.6), (-4.9, 2.8), (-4.9, -2.8)],
}  # fmt: skip
_SHAPES = {
    "int": "diamond", "float": "diamond", "bool": "triangle", "image": "square", "file": "square",
    "bytes": "square", "json": "hexagon", "table": "hexagon", "messages": "hexagon",
    "call": "star",
}  # fmt: skip


@functools.cache
def port_shape(kind: Type) -> QPainterPath:
    """Text is round, a number a diamond, a truth a triangle, a file square, data a hexagon, a
    call a star, and a list of anything else a tall bar."""
    path = QPainterPath()
    if kind.item and kind.item.name == "call":
        return port_shape(kind.item)
    if kind.item:
        path.addRoundedRect(QRectF(-3.6, -7.5, 7.2, 15), 3, 3)
    elif corners := _CORNERS.get(_SHAPES.get(kind.name, "")):
        path.addPolygon(QPolygonF([QPointF(*corner) for corner in corners]))
        path.closeSubpath()
    else:
        path.addEllipse(QPointF(), 4.6, 4.6)
    return path


def blend(ground: str, tint: str, share: float) -> QColor:
    under, over = theme.colour(ground), theme.colour(tint)
    return QColor.fromRgbF(
        under.redF() + (over.redF() - under.redF()) * share,
        under.greenF() + (over.greenF() - under.greenF()) * share,
        under.blueF() + (over.blueF() - under.blueF()) * share,
    )


def draw_box(
    painter: QPainter, rect: QRectF, radius: float, fill: QColor | None, edge: QPen | None = None
) -> None:
    painter.setBrush(NO_BRUSH if fill is None else fill)
    painter.setPen(NO_PEN if edge is None else edge)
    painter.drawRoundedRect(rect, radius, radius)


def status_place(face: Face) -> QPointF:
    return QPointF(face.width - 19, 16 if not face.terminal else HEADER / 2)


class CardPainter:
    """`wired` holds the (port, is_output) pairs that have a wire."""

    def __init__(
        self,
        painter: QPainter,
        face: Face,
        live: Live,
        wired: set[tuple[str, bool]],
        thumbnails: Thumbnails,
    ) -> None:
        self.painter, self.face, self.live = painter, face, live
        self.wired, self.thumbnails = wired, thumbnails
        self.rect = QRectF(0, 0, face.width, face.height + live.result_height + live.fault_height)

    def paint(self, selected: bool) -> None:
        painter, face, live = self.painter, self.face, self.live
        self._frame(selected)
        painter.setOpacity(0.45 if face.bypassed else 1)
        self._header()
        if not face.terminal:
            self._labels()
        if face.body:
            self._body(face.body)
        painter.setOpacity(1)
        if live.result_height:
            self._result(QRectF(0, face.height, face.width, live.result_height))
        if live.fault:
            self._fault(self.rect.adjusted(0, self.rect.height() - live.fault_height, 0, 0))
        for output, sockets in ((False, face.inputs), (True, face.outputs)):
            for name, socket in sockets.items():
                self._port(name, socket, output)
        painter.setPen(QPen(theme.colour("cyan"), 1.2))
        painter.setBrush(theme.colour("card"))
        for y in live.field_rows(face).values():
            painter.drawEllipse(QPointF(face.width, y), 3, 3)
        self._badges([*live.badges, *face.badges])

    def _frame(self, selected: bool) -> None:
        painter, rect, live = self.painter, self.rect, self.live
        tint = ""
        if live.status in ACTIVE or live.status is Status.FAILED:
            tint = STATUS_LOOKS[live.status][1]
        if selected or tint:
            glow = theme.colour("accent" if selected else tint, 0.3 if selected else 0.16)
            draw_box(painter, rect.adjusted(-4, -4, 4, 4), RADIUS + 4, glow)
        else:
            shadow = theme.colour("shadow", 0.2 if theme.is_dark() else 0.045)
            draw_box(painter, rect.adjusted(-3, -1, 3, 6), RADIUS + 4, shadow)
            draw_box(painter, rect.adjusted(-1, 0, 1, 3), RADIUS + 1, shadow)
        edge = blend("card", "warning", 0.6) if live.fault else theme.colour("outline")
        if selected or tint:
            edge = theme.colour("accent" if selected else tint)
        thickness = 2 if selected else 1
        draw_box(painter, rect + QMarginsF(*[thickness - 1] * 4), RADIUS + thickness - 1, edge)
        inner = rect.adjusted(1, 1, -1, -1)
        draw_box(painter, inner, RADIUS - 1, theme.colour("card"))
        if not self.face.terminal:
            painter.save()
            painter.setClipRect(QRectF(0, 0, rect.width(), HEADER))
            draw_box(painter, inner, RADIUS - 1, blend("card", self.face.hue, 0.11))
            painter.restore()
            rule = QRectF(1, HEADER - 1, rect.width() - 2, 1)
            painter.fillRect(rule, blend("card", self.face.hue, 0.28))

    def _header(self) -> None:
        painter, face, live = self.painter, self.face, self.live
        tile = QRectF(11, 9, 28, 28)
        draw_box(painter, tile, 8, theme.colour(face.hue, 0.2))
        icon = theme.category_icon(face.category)
        theme.draw_icon(painter, icon, tile.adjusted(6, 6, -6, -6), face.hue)
        title_room = subtitle_room = face.width - 47 - 11
        look = None if face.terminal else STATUS_LOOKS.get(live.status)
        if look:
            centre, title_room = status_place(face), title_room - 19
            if look[0]:
                square = QRectF(centre - QPointF(7.5, 7.5), QSizeF(15, 15))
                theme.draw_icon(painter, look[0], square, look[1])
        zoom = painter.worldTransform().m11()
        if zoom < _TITLE_ALONE_BELOW:
            size = min(round(10 / zoom), 30)
            fitting = int(size * title_room / max(width_of(face.title, size, True), 1))
            size = min(size, max(fitting, 17))
            draw_label(painter, face.title, (47, HEADER / 2), title_room, "text", size, bold=True)
            return
        if live.label:
            tint = look[1] if look and live.status is not Status.DONE else "muted"
            at = (face.width - 11, 32)
            subtitle_room -= 6 + draw_label(painter, live.label, at, 70, tint, 11, leftwards=True)
        draw_label(painter, face.title, (47, 16), title_room, "text", 14, bold=True)
        draw_label(painter, face.subtitle, (47, 32), subtitle_room, "muted", 11)

    def _labels(self) -> None:
        painter, face = self.painter, self.face
        taken = {}
        for name, socket in face.outputs.items():
            if name == CALL_PORT:
                continue
            at, tint = (face.width - 13, socket.y), self._label_tint(name, socket, True)
            label = name[max(name.find("."), 0) :]
            taken[socket.y] = 8 + draw_label(painter, label, at, 100, tint, 12, leftwards=True)
        for name, socket in face.inputs.items():
            room = face.width - 26 - taken.get(socket.y, 0)
            tint = self._label_tint(name, socket, False)
            used = 6 + draw_label(painter, name, (13, socket.y), room, tint, 12)
            if socket.value is not None and room - used > 24:
                value = " ".join(brief(socket.value).split()) or "“”"
                width = min(width_of(value, 11) + 11, room - used)
                chip = QRectF(13 + used, socket.y - ROW / 2 + 2, width, ROW - 4)
                draw_box(painter, chip, 4, theme.colour("hover"))
                draw_label(painter, value, (chip.left() + 5, socket.y), width - 10, "text", 11)

    def _label_tint(self, name: str, socket: Socket, output: bool) -> str:
        if socket.lost:
            return "error"
        if not output and name in self.live.faulty_ports:
            return "warning"
        return "text" if (name, output) in self.wired else "muted"

    def _body(self, body: Body) -> None:
        painter, ground = self.painter, theme.colour("field")
        box = QRectF(PAD, body.top, self.face.width - 2 * PAD, body.height)
        draw_box(painter, box, 6, ground)
        area = box.adjusted(7, 6, -7, -6)
        if not body.text.strip():
            draw_label(
                painter, body.hint, (area.left(), area.center().y()), area.width(), "faint", 11
            )
        elif body.port:
            inks, language = (
                (blend("muted", "text", 0.6), ground),
                None if self.face.terminal else "",
            )
            draw_lines(painter, body.text, area, theme.font(12), inks, language=language)
        else:
            font, inks = theme.font(10, mono=True), (theme.colour("text"), ground)
            draw_lines(painter, body.text, area, font, inks, language="python", wrap=False)

    def _result(self, rect: QRectF) -> None:
        painter, live = self.painter, self.live
        painter.fillRect(QRectF(1, rect.top(), rect.width() - 2, 1), theme.colour("border"))
        area = rect.adjusted(12, PAD, -12, -PAD)
        if live.caption:
            draw_label(
                painter, live.caption, (area.left(), area.top() + 6), area.width(), "muted", 11
            )
            if live.share is not None:
                bar = QRectF(area.left(), area.top() + 15, area.width(), 4)
                draw_box(painter, bar, 2, theme.colour("hover"))
                bar.setWidth(max(bar.width() * min(live.share, 1), 4))
                draw_box(painter, bar, 2, theme.colour("accent"))
            area.setTop(area.top() + CAPTION_HEIGHT)
        stale = any(badge.text == "stale" for badge in live.badges)
        if live.pictures:
            painter.setOpacity(0.5 if stale else 1)
            area.adjust(-4, 0, 4, 0)
            step = (area.width() + 4) / len(live.pictures)
            for index, picture in enumerate(live.pictures):
                cell = QRectF(area.left() + index * step, area.top(), step - 4, area.height())
                self._picture(picture, cell, crop=len(live.pictures) > 1)
            painter.setOpacity(1)
        elif live.text:
            inks = (theme.colour("faint" if stale else live.tint), theme.colour("card"))
            font = theme.font(12)
            draw_lines(
                painter, live.text, area, font, inks, wrap=not live.rows, tail=live.streaming
            )

    def _picture(self, picture: Image, cell: QRectF, crop: bool) -> None:
        painter, small = self.painter, self.thumbnails.get(picture)
        draw_box(painter, cell, 6, theme.colour("field"))
        if small is None or small.isNull():
            square = QRectF(cell.center() - QPointF(11, 11), QSizeF(22, 22))
            theme.draw_icon(painter, "image" if small is None else "image-off", square, "faint")
            return
        modes, outline = Qt.AspectRatioMode, QPainterPath()
        near = 0.8 < small.width() / small.height() * cell.height() / cell.width() < 1.25
        mode = modes.KeepAspectRatioByExpanding if crop or near else modes.KeepAspectRatio
        target = QRectF(QPointF(), QSizeF(small.size()).scaled(cell.size(), mode))
        target.moveCenter(cell.center())
        outline.addRoundedRect(cell, 6, 6)
        pixels = painter.deviceTransform().mapRect(target).size().toSize()
        smooth = Qt.TransformationMode.SmoothTransformation
        painter.save()
        painter.setClipPath(outline)
        painter.drawImage(target, small.scaled(pixels, modes.IgnoreAspectRatio, smooth))
        painter.restore()

    def _fault(self, rect: QRectF) -> None:
        ground, box = blend("card", "warning", 0.13), rect.adjusted(PAD, 0, -PAD, -PAD + 2)
        draw_box(self.painter, box, 6, ground)
        square = QRectF(box.left() + 5, box.top() + 5, 12, 12)
        theme.draw_icon(self.painter, "triangle-alert", square, "warning")
        area = QRectF(
            box.left() + 22, box.top() + 3, box.width() - 26, self.live.fault_lines * LINE
        )
        inks = (theme.colour("warning"), ground)
        draw_lines(self.painter, self.live.fault, area, theme.font(11), inks)

    def _port(self, name: str, socket: Socket, output: bool) -> None:
        painter = self.painter
        ink = theme.colour("error" if socket.lost else theme.type_hue(socket.type))
        pen = QPen(ink, 1.6)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        painter.setPen(pen)
        painter.setBrush(ink if (name, output) in self.wired else theme.colour("card"))
        centre = QPointF(self.face.width * output, socket.y)
        if output and name == CALL_PORT and not (self.face.terminal or (name, True) in self.wired):
            painter.setPen(QPen(theme.colour("faint"), 1.2))
            painter.drawEllipse(centre, 2.8, 2.8)
        else:
            painter.drawPath(port_shape(socket.type).translated(centre))

    def _badges(self, badges: list[Badge]) -> None:
        painter, left = self.painter, 2.0
        widths = [min(width_of(badge.text, 10, True), 110) + 27 for badge in badges]
        # The longest give up their words until all fit; the card's tooltip has them in full.
        while sum(widths) + 4 * len(widths) > self.face.width and max(widths) > 22:
            widths[widths.index(max(widths))] = 22
        for badge, width in zip(badges, widths, strict=True):
            pill = QRectF(left, -22, width, 17)
            draw_box(painter, pill, 8.5, blend("card", badge.tint, 0.15))
            theme.draw_icon(painter, badge.icon, QRectF(left + 5.5, -19, 11, 11), badge.tint)
            if width > 22:
                at = (left + 20, -13.5)
                draw_label(painter, badge.text, at, width - 26, badge.tint, 10, bold=True)
            left += width + 4

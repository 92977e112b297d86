"""The agents on a ring, with an arrow for each message between two of them."""

import math
import time

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from wireloom.events import ACTIVE
from wireloom_editor import theme
from wireloom_editor.society.census import Agent, Census

_NAMED = 12
"""With more agents than this, only the chosen one shows its name."""
_LAP_SECONDS = 1.2


def hue_of(agent: Agent) -> str:
    return (
        "amber" if agent.busy else "error" if agent.failed else "green" if agent.heard else "slate"
    )


class Chart(QWidget):
    picked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Messages between agents")
        self.setMinimumWidth(200)
        self._census: Census | None = None
        self._chosen: Agent | None = None

    def display(self, census: Census, chosen: Agent | None) -> None:
        self._census, self._chosen = census, chosen
        self.update()

    def places(self) -> dict[Agent, QPointF]:
        agents = list(self._census.agents.values()) if self._census else []
        room = QRectF(self.rect()).adjusted(48, 28, -48, -28)
        turn = math.tau / max(len(agents), 1)
        return {
            agent: room.center()
            + QPointF(math.sin(n * turn) * room.width(), -math.cos(n * turn) * room.height()) / 2
            for n, agent in enumerate(agents)
        }

    def mousePressEvent(self, event: QMouseEvent) -> None:
        away = {one: QLineF(at, event.position()).length() for one, at in self.places().items()}
        if away and away[nearest := min(away, key=away.__getitem__)] < 30:
            self.picked.emit(nearest)

    def paintEvent(self, event: QPaintEvent) -> None:
        places = self.places()
        if not (self._census and places):
            return
        radius = max(2.0, min(9.0, 240 / len(places)))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            pairs: dict[tuple[Agent, Agent], bool] = {}
            for sender, receiver, state in self._census.messages.values():
                if sender:
                    pairs[sender, receiver] = (
                        pairs.get((sender, receiver)) or state.status in ACTIVE
                    )
            for pair, going in pairs.items():
                line = QLineF(*(places[agent] for agent in pair))
                self._draw_arrow(painter, line, radius, going, self._chosen in pair)
            for agent, at in places.items():
                self._draw_agent(painter, agent, at, radius, len(places) <= _NAMED)

    def _draw_arrow(
        self, painter: QPainter, line: QLineF, radius: float, going: bool, chosen: bool
    ) -> None:
        ink = theme.colour("amber" if going else "accent" if chosen else "faint")
        ink.setAlphaF(1 if going or chosen or radius > 4 else 0.35)
        line.setLength(max(line.length() - radius - 2, 1))
        painter.setPen(QPen(ink, 1.6 if going or chosen else 1))
        painter.setBrush(ink)
        painter.drawLine(line)
        painter.setPen(Qt.PenStyle.NoPen)
        barbs = (QLineF.fromPolar(radius + 1, line.angle() + side).p2() for side in (155, -155))
        painter.drawPolygon(QPolygonF([line.p2(), *(line.p2() + barb for barb in barbs)]))
        if going:
            painter.drawEllipse(line.pointAt(time.monotonic() / _LAP_SECONDS % 1), 3, 3)

    def _draw_agent(
        self, painter: QPainter, agent: Agent, at: QPointF, radius: float, named: bool
    ) -> None:
        chosen = agent is self._chosen
        painter.setPen(QPen(theme.colour("text"), 2) if chosen else Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour(hue_of(agent)))
        painter.drawEllipse(at, radius, radius)
        if named or chosen:
            painter.setFont(theme.font(11, bold=chosen))
            painter.setPen(theme.colour("text" if chosen else "muted"))
            top = at.y() + (radius + 1 if at.y() > self.height() / 2 else -radius - 17)
            name = painter.fontMetrics().elidedText(agent.name, Qt.TextElideMode.ElideRight, 96)
            painter.drawText(QRectF(at.x() - 48, top, 96, 16), Qt.AlignmentFlag.AlignCenter, name)

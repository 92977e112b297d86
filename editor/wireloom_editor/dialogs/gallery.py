"""The examples, each with a sketch of its graph."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen
from PySide6.QtWidgets import (
    QDialog,
    QListWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from wireloom.catalog import examples
from wireloom.errors import WireloomError
from wireloom.plan import Plan, generations, plan_file
from wireloom_editor import theme
from wireloom_editor.listing import Index, Listing, Row, SearchBox
from wireloom_editor.node_search import category_of, score
from wireloom_editor.tab import Tab
from wireloom_editor.widgets import Label, column, row

_CARD = QSize(236, 214)
_TILE = 24


class _Sketch(NamedTuple):
    """Places are in columns and in rows from the middle."""

    places: dict[str, tuple[int, float]]
    categories: dict[str, str]
    wires: set[tuple[str, str]]


def _size(plan: Plan) -> int:
    agents = (node.described.agent for node in plan.nodes.values())
    return sum(_size(agent) if agent else 1 for agent in agents)


def _sketch(plan: Plan) -> _Sketch:
    """A graph that is little more than one agent is better known by that agent."""
    agents = [agent for node in plan.nodes.values() if (agent := node.described.agent)]
    if len(plan.nodes) <= 2 and agents:
        plan = agents[0]
    places = {
        name: (across, down - (len(names) - 1) / 2)
        for across, names in enumerate(generations(plan.graph))
        for down, name in enumerate(names)
    }
    categories = {name: category_of(node.described) for name, node in plan.nodes.items()}
    wires = {
        (plan.places[parent].name, node.name)
        for node in plan.places.values()
        for parent in node.parents
        if plan.places[parent].name != node.name
    }
    return _Sketch(places, categories, wires)


def _draw(painter: QPainter, sketch: _Sketch, room: QRectF) -> None:
    last = max((across for across, _ in sketch.places.values()), default=0)
    step = min(62.0, (room.width() - _TILE) / max(last, 1))
    lowest = max((down for _, down in sketch.places.values()), default=0)
    gap = min(_TILE + 8, (room.height() - _TILE - 8) / max(2 * lowest, 1))
    centres = {
        name: room.center() + QPointF((across - last / 2) * step, down * gap)
        for name, (across, down) in sketch.places.items()
    }
    for source, target in sketch.wires:
        start, end, bend = centres[source], centres[target], QPointF(step * 0.7, 0)
        path = QPainterPath(start)
        path.cubicTo(start + bend, end - bend, end)
        painter.strokePath(path, QPen(theme.colour("outline"), 1.6))
    for name, centre in centres.items():
        tile, hue = QRectF(0, 0, _TILE, _TILE), theme.category_hue(sketch.categories[name])
        tile.moveCenter(centre)
        painter.setPen(theme.colour(hue, 0.6))
        painter.setBrush(theme.colour("card"))
        painter.drawRoundedRect(tile, 6, 6)
        icon = theme.category_icon(sketch.categories[name])
        theme.draw_icon(painter, icon, tile.adjusted(5, 5, -5, -5), hue)


class _Cards(QStyledItemDelegate):
    def __init__(self, listing: Listing, sketches: dict[Path, _Sketch]) -> None:
        super().__init__(listing)
        self._listing, self._sketches = listing, sketches

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return _CARD

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry, card = self._listing.rows[index.row()], option.rect.adjusted(6, 6, -6, -6)
        lit = option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_MouseOver)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(theme.colour("accent" if lit else "border"), 1.5 if lit else 1))
        painter.setBrush(theme.colour("card"))
        painter.drawRoundedRect(card, 10, 10)
        picture = QRectF(card.left() + 6, card.top() + 6, card.width() - 12, 100)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("canvas"))
        painter.drawRoundedRect(picture, 6, 6)
        _draw(painter, self._sketches[entry.value], picture.adjusted(12, 0, -12, 0))
        words = QRect(card.adjusted(12, 114, -10, -4))
        painter.setFont(theme.font(14, bold=True))
        painter.setPen(theme.colour("text"))
        painter.drawText(words, 0, entry.title)
        painter.setFont(theme.font(12))
        painter.setPen(theme.colour("muted"))
        painter.drawText(words.adjusted(0, 21, 0, 0), Qt.TextFlag.TextWordWrap, entry.detail)


class Gallery(QDialog):
    def __init__(self, parent: QWidget, open_example: Callable[[Path], object]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Examples")
        self.finished.connect(self.deleteLater)
        plans: dict[Path, Plan] = {}
        for path in examples().values():
            with contextlib.suppress(WireloomError):
                plans[path] = plan_file(path)
        order = sorted(plans, key=lambda path: (path.stem != "starter", _size(plans[path])))
        self._rows = [Row(plans[path].name, path, plans[path].graph.help) for path in order]
        self.listing = Listing("Examples", wraps=True, one_click=True)
        self.listing.setViewMode(QListWidget.ViewMode.IconMode)
        self.listing.setMovement(QListWidget.Movement.Static)
        sketches = {path: _sketch(plan) for path, plan in plans.items()}
        self.listing.setItemDelegate(_Cards(self.listing, sketches))
        self.listing.chosen.connect(lambda _: self.accept())
        self.listing.chosen.connect(open_example)
        search = SearchBox("Search examples", self.listing)
        search.setFixedWidth(_CARD.width() - 12)
        search.textChanged.connect(self._list)
        about = Label("Each opens as a copy, for you to run and change.", "muted")
        words = column(Label("Examples", "title"), about, spacing=3)
        head = row(words, None, search, margins=(6, 0, 22, 0))
        self.setLayout(column(head, self.listing, margins=18, spacing=10))
        self.resize(_CARD.width() * 4 + 54, round(_CARD.height() * 2.5) + 90)
        self._list("")

    def _list(self, query: str) -> None:
        rows = [one for one in self._rows if score(query, one.title, one.detail)]
        self.listing.show_rows(rows, select_first=True)


def show(tab: Tab) -> None:
    Gallery(tab, tab.main_window.visit).open()

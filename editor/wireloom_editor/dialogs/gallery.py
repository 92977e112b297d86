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
from wireloom_editor.listing import Index, Listing, Row
from wireloom_editor.node_search import category_of
from wireloom_editor.tab import Tab
from wireloom_editor.widgets import Label, column

_CARD = QSize(236, 214)
_TILE = 24


class _Sketch(NamedTuple):
    """Places are in columns and in rows from the middle."""

    places: dict[str, tuple[int, float]]
    categories: dict[str, str]
    wires: list[tuple[str, str]]


def _sketch(plan: Plan) -> _Sketch:
    places = {
        name: (across, down - (len(names) - 1) / 2)
        for across, names in enumerate(generations(plan.graph))
        for down, name in enumerate(names)
    }
    categories = {name: category_of(node.described) for name, node in plan.nodes.items()}
    wires = [
        (plan.places[parent].name, node.name)
        for node in plan.places.values()
        for parent in node.parents
        if plan.places[parent].name != node.name
    ]
    return _Sketch(places, categories, wires)


def _draw(painter: QPainter, sketch: _Sketch, room: QRectF) -> None:
    last = max((across for across, _ in sketch.places.values()), default=0)
    step = min(62.0, (room.width() - _TILE) / max(last, 1))
    centres = {
        name: room.center() + QPointF((across - last / 2) * step, down * (_TILE + 8))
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
    def __init__(self, listing: Listing, sketches: list[_Sketch]) -> None:
        super().__init__(listing)
        self._listing, self._sketches = listing, sketches

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return _CARD

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, card = self._listing.rows[index.row()], option.rect.adjusted(6, 6, -6, -6)
        lit = option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_MouseOver)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(theme.colour("accent" if lit else "border"), 1.5 if lit else 1))
        painter.setBrush(theme.colour("card"))
        painter.drawRoundedRect(card, 10, 10)
        picture = QRectF(card.left() + 6, card.top() + 6, card.width() - 12, 100)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("canvas"))
        painter.drawRoundedRect(picture, 6, 6)
        _draw(painter, self._sketches[index.row()], picture.adjusted(12, 0, -12, 0))
        words = QRect(card.adjusted(12, 114, -10, -4))
        painter.setFont(theme.font(14, bold=True))
        painter.setPen(theme.colour("text"))
        painter.drawText(words, 0, row.title)
        painter.setFont(theme.font(12))
        painter.setPen(theme.colour("muted"))
        painter.drawText(words.adjusted(0, 21, 0, 0), Qt.TextFlag.TextWordWrap, row.detail)


class Gallery(QDialog):
    def __init__(self, parent: QWidget, open_example: Callable[[Path], object]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Examples")
        self.finished.connect(self.deleteLater)
        plans: dict[Path, Plan] = {}
        for path in examples().values():
            with contextlib.suppress(WireloomError):
                plans[path] = plan_file(path)
        plans = dict(sorted(plans.items(), key=lambda pair: len(pair[1].nodes)))
        self.listing = Listing("Examples", wraps=True, one_click=True)
        self.listing.setViewMode(QListWidget.ViewMode.IconMode)
        self.listing.setMovement(QListWidget.Movement.Static)
        self.listing.setItemDelegate(_Cards(self.listing, [*map(_sketch, plans.values())]))
        rows = [Row(plan.name, path, plan.graph.help) for path, plan in plans.items()]
        self.listing.show_rows(rows, select_first=True)
        self.listing.chosen.connect(lambda _: self.accept())
        self.listing.chosen.connect(open_example)
        about = Label("Each opens as a copy, for you to run and change.", "muted")
        head = column(Label("Examples", "title"), about, margins=(6, 0, 0, 0), spacing=3)
        self.setLayout(column(head, self.listing, margins=18, spacing=10))
        self.resize(_CARD.width() * 4 + 54, _CARD.height() * 2 + 100)


def show(tab: Tab) -> None:
    Gallery(tab, tab.main_window.visit).open()

"""Finding an item by its name, its type or any text typed into it."""

import functools
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint

from wireloom_editor import theme
from wireloom_editor.canvas.picker import MOST_ROWS
from wireloom_editor.listing import Row
from wireloom_editor.node_search import score

if TYPE_CHECKING:
    from wireloom_editor.canvas.widget import Canvas


def _texts(canvas: "Canvas") -> dict[str, str]:
    graph = canvas.document.graph
    texts = {item: card.face.subtitle for item, card in canvas.board.cards.items()}
    for name, node in graph.nodes.items():
        texts[name] = " · ".join(map(str, (node.type, *node.values.values(), *node.keys.values())))
    return texts | {item: one.text for item, one in canvas.board.decor.items()}


def find(canvas: "Canvas") -> None:
    texts = _texts(canvas)

    def row(item: str, query: str) -> Row:
        text, card = texts[item], canvas.board.cards.get(item)
        start = max(text.lower().find(next(iter(query.lower().split()), "")) - 16, 0)
        detail = "…" * bool(start) + " ".join(text[start : start + 120].split())
        icon = theme.category_icon(card.face.category) if card else "sticky-note"
        go = functools.partial(canvas.reveal, item)
        return Row(item, go, detail, icon, card.face.hue if card else "amber")

    def rows(query: str) -> list[Row]:
        points = {item: score(query, item, text) for item, text in texts.items()}
        best = sorted(filter(points.get, points), key=lambda item: -points[item])
        return [row(item, query) for item in best[:MOST_ROWS]]

    canvas.picker.offer("Find in this graph", rows, QPoint(canvas.width(), 30))

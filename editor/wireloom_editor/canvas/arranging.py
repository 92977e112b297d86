"""Commands on the selection: moving, aligning, laying out, bypassing, notes and groups."""

import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, Qt

from wireloom import layout
from wireloom.graph import Graph, Point, edits
from wireloom.layout import on_grid
from wireloom_editor import theme
from wireloom_editor.canvas import adding
from wireloom_editor.canvas.items import GROUP_TITLE
from wireloom_editor.editing import arrange, decor
from wireloom_editor.editing.arrange import Box
from wireloom_editor.listing import Row

if TYPE_CHECKING:
    from wireloom_editor.canvas.widget import Canvas

_GROUP_MARGIN = 20
ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


def _place(canvas: "Canvas", label: str, places: Mapping[str, Point]) -> None:
    """A group takes its members along."""
    board, moved = canvas.board, dict[str, Point]()
    for item, (x, y) in places.items():
        old = board.box(item)
        for member, (left, top) in board.places(board.with_members([item])).items():
            moved[member] = (left + x - old.x, top + y - old.y)
    moved |= places
    if moved != board.places(moved):
        canvas.edit(label, lambda graph: edits.move(graph, moved))


def rearrange(
    canvas: "Canvas", label: str, how: Callable[[Mapping[str, Box]], Mapping[str, Point]]
) -> None:
    _place(canvas, label, how({item: canvas.board.box(item) for item in canvas.document.selection}))


def _nudge(canvas: "Canvas", dx: int, dy: int) -> None:
    board, selection = canvas.board, canvas.document.selection
    places = board.places(board.with_members(selection))
    moved = {item: (x + dx, y + dy) for item, (x, y) in places.items()}
    canvas.document.edit("Move", edits.move(canvas.graph, moved), merge=("nudge", selection))
    canvas.bring_into_view(board.bounds(selection))


def _grow(canvas: "Canvas", item: str, dx: int, dy: int) -> None:
    width, height = canvas.board.decor[item].size
    size = [max(width + dx, decor.SMALLEST[0]), max(height + dy, decor.SMALLEST[1])]
    canvas.document.edit("Resize", decor.put(canvas.graph, item, size=size), merge=("grow", item))


def _frame(members: list[Box]) -> Box:
    whole, top = arrange.around(members), GROUP_TITLE + _GROUP_MARGIN
    x, y = on_grid(whole.x - _GROUP_MARGIN), on_grid(whole.y - top)
    return Box(
        x, y, on_grid(whole.right + _GROUP_MARGIN - x), on_grid(whole.bottom + _GROUP_MARGIN - y)
    )


def _framed(graph: Graph, item: str, frame: Box, **keys: str) -> Graph:
    graph = decor.put(graph, item, **keys, size=[frame.width, frame.height])
    return edits.move(graph, {item: (frame.x, frame.y)})


def lay_out(canvas: "Canvas") -> None:
    """The selected cards, or all. A group is laid out inside, and then placed as one block."""
    board, selection = canvas.board, canvas.document.selection
    items = board.with_members(selection) if len(selection) > 1 else list(board.rects)
    groups = [item for item in items if item.startswith(f"{decor.GROUPS}.")]
    groups.sort(key=lambda item: -board.box(item).width * board.box(item).height)
    block_of: dict[str, str] = {}
    for group in groups:
        if group not in block_of:
            block_of = dict.fromkeys(board.with_members([group]), group) | block_of
    blocks = {block_of.get(item, item): None for item in items}
    if not blocks:
        return
    sizes = {block: board.room(block) for block in blocks}
    inside: dict[str, Point] = {}
    graph = canvas.graph
    for group in blocks.keys() & groups:
        members = [item for item, block in block_of.items() if block == group and item != group]
        if any(item in groups for item in members) or not members:
            frame, places = board.box(group), board.places(members)
        else:
            places = board.laid_out(members)
            frame = _frame([Box(*at, *board.room(item)) for item, at in places.items()])
        inside |= {item: (x - frame.x, y - frame.y) for item, (x, y) in places.items()}
        sizes[group], graph = frame[2:], _framed(graph, group, frame)
    ends = [(link.source, link.wire.item) for link in board.links()]
    wires = [(block_of.get(one, one), block_of.get(other, other)) for one, other in ends]
    whole = board.bounds(items)
    left, top = on_grid(whole.x()), on_grid(whole.y())
    places = layout.lay_out(sizes, [(one, other) for one, other in wires if one != other])
    places = {item: (x + left, y + top) for item, (x, y) in places.items()}
    for item, (x, y) in inside.items():
        places[item] = (places[block_of[item]][0] + x, places[block_of[item]][1] + y)
    if (graph := edits.move(graph, places)) != canvas.graph:
        canvas.edit("Lay out", graph)
    canvas.fit(board.bounds(items) if len(selection) > 1 else None)


def bypass(canvas: "Canvas") -> None:
    document, graph = canvas.document, canvas.graph
    names = document.selected_nodes
    wanted = not all(document.describe(name).control.bypass for name in names)
    for name in names:
        graph = edits.set_key(graph, name, "bypass", wanted or None)
    canvas.edit("Bypass" if wanted else "Stop bypassing", graph)


def add_note(canvas: "Canvas") -> None:
    item, at = decor.free_item(canvas.graph, decor.NOTES), canvas.pointer.place()
    x, y = adding.free_place(canvas) if at is None else (on_grid(at.x()), on_grid(at.y()))
    place = canvas.board.free_spot(Box(x, y, *decor.USUAL_SIZE))
    graph = edits.move(decor.put(canvas.graph, item, text=""), {item: place})
    if canvas.edit("Add a note", graph, [item]):
        canvas.writer.write(item)


def add_group(canvas: "Canvas") -> None:
    board, item = canvas.board, decor.free_item(canvas.graph, decor.GROUPS)
    frame = _frame(
        [Box(*board.box(one)[:2], *board.room(one)) for one in canvas.document.selection]
    )
    if canvas.edit("Group", _framed(canvas.graph, item, frame, title="Group"), [item]):
        canvas.writer.rename(item)


def choose_colour(canvas: "Canvas") -> None:
    items = [item for item in canvas.document.selection if item in canvas.board.decor]

    def paint(hue: str) -> None:
        graph = canvas.graph
        for item in items:
            graph = decor.put(graph, item, colour=hue)
        canvas.edit("Colour", graph)

    rows = [Row(hue, functools.partial(paint, hue), icon="circle", hue=hue) for hue in theme.HUES]
    canvas.picker.offer("Colour", rows, canvas.point_of(items[0]))


def _neighbour(canvas: "Canvas", direction: QPointF) -> str | None:
    """The next item that way from the selected one; with none selected, the one mid-view."""
    rects, selection = canvas.board.rects, canvas.document.selection
    here = rects[selection[-1]].topLeft() if selection else canvas.seen().center()
    costs = {}
    for item, rect in rects.items():
        step = rect.topLeft() - here
        ahead = QPointF.dotProduct(step, direction)
        if not selection:
            costs[item] = (rect.center() - here).manhattanLength()
        elif ahead > 0:
            costs[item] = ahead + 2 * (step - direction * ahead).manhattanLength()
    return min(costs, key=costs.__getitem__, default=None)


def steer(canvas: "Canvas", arrow: int, keys: Qt.KeyboardModifier) -> None:
    """An arrow selects the next item, with Ctrl as well as the others. With Shift it moves them,
    and with both it resizes a note or group."""
    (dx, dy), selection = ARROWS[arrow], canvas.document.selection
    shift, control = keys & keys.ShiftModifier, keys & keys.ControlModifier
    if shift and control and selection and selection[-1] in canvas.board.decor:
        _grow(canvas, selection[-1], dx * layout.GRID, dy * layout.GRID)
    elif shift and selection:
        _nudge(canvas, dx * layout.GRID, dy * layout.GRID)
    elif item := _neighbour(canvas, QPointF(dx, dy)):
        kept = selection if control else ()
        canvas.document.select([*(one for one in kept if one != item), item])
        canvas.bring_into_view(canvas.board.rects[item])

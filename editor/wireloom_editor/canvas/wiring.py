"""Wiring by choosing from lists: where a drop leaves a doubt, and from the keyboard."""

import contextlib
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QLineF, QPoint, QPointF

from wireloom.errors import WireloomError
from wireloom.values import ANY, list_of
from wireloom_editor import theme
from wireloom_editor.canvas import adding
from wireloom_editor.canvas.board import Link
from wireloom_editor.canvas.loose import End, Loose
from wireloom_editor.canvas.picker import matching
from wireloom_editor.editing import wires
from wireloom_editor.listing import Row
from wireloom_editor.node_search import score

if TYPE_CHECKING:
    from wireloom_editor.canvas.widget import Canvas

_NEAREST = 30


def hold(canvas: "Canvas", end: End) -> Loose:
    """A field has no declared type, but the result that it is part of shows if it is a list."""
    loose, state = Loose(canvas.document, end), canvas.stage.state_of(end.item)
    outputs = (state and state.outputs) or {}
    with contextlib.suppress(WireloomError):
        untyped = end.path and loose.kind == ANY and end.port in outputs
        if untyped and isinstance(end.ref.follow(outputs[end.port]), list):
            return Loose(canvas.document, end, kind=list_of(ANY))
    return loose


def words_for(loose: Loose, end: End) -> str:
    if end.fills:
        return f"{end}: add {{{{{loose.placeholder_name(end)}}}}}"
    return str(end)


def _beside(canvas: "Canvas", item: str) -> QPoint:
    return canvas.mapFromScene(canvas.board.rects[item].topRight()) + QPoint(14, 20)


def join(canvas: "Canvas", loose: Loose, end: End, select: bool) -> None:
    """Connect; but first, if a list meets a port for one value, ask how it is meant."""
    source, target = (loose.held, end) if loose.held.output else (end, loose.held)

    def connect(each: bool) -> None:
        label = f"Wire {source} to {target}"
        done = canvas.edit(label, lambda _: loose.joined(end, each), [end.item] if select else None)
        if done and select:
            canvas.bring_into_view(canvas.board.rects[end.item])

    if not loose.could_run_each(end):
        connect(False)
        return
    detail = f"{target.item} runs for each, and its outputs become lists."
    rows = [Row("Run once per item", lambda: connect(True), detail, "layers", "cyan", "each")]
    if loose.fits_whole(end):
        detail = f"{target.item} runs once, with all the items together."
        rows.append(Row("Use the whole list", lambda: connect(False), detail, "list", "blue"))
    at = canvas.pointer.place()
    where = canvas.point_of(loose.held.item) if at is None else canvas.mapFromScene(at)
    canvas.picker.offer(f"{source} is a list", rows, where + QPoint(12, 36))


def _row(loose: Loose, end: End, title: str, action: object) -> Row:
    kind = loose.type_at(end)
    icon = "braces" if end.fills else "circle-dot"
    return Row(title, action, icon=icon, hue=theme.type_hue(kind), aside=str(kind))


def _rows(canvas: "Canvas", loose: Loose, item: str) -> list[Row]:
    return [
        _row(loose, end, words_for(loose, end), functools.partial(canvas.join, loose, end))
        for end in loose.ends(item)
        if not loose.refusal(end)
    ]


def offer_ends(canvas: "Canvas", loose: Loose, item: str, at: QPointF) -> None:
    """The ports of one node, those that its card folds away included."""
    canvas.picker.offer(
        f"{loose.held} goes to", _rows(canvas, loose, item), canvas.mapFromScene(at)
    )


def _offer_partners(canvas: "Canvas", held: End) -> None:
    loose, rects = hold(canvas, held), canvas.board.rects
    here = rects[held.item].center()
    items = sorted(canvas.board.cards, key=lambda item: QLineF(here, rects[item].center()).length())
    new = Row("A new node…", lambda: adding.search_for(canvas, loose), icon="plus")

    def rows(query: str) -> list[Row]:
        word = next(iter(query.replace(".", " ").split()), "")
        named = sorted(items, key=lambda item: -score(word, item))[:_NEAREST]
        found = [_rows(canvas, loose, item) for item in named]
        likeliest_first = [*(some[0] for some in found if some), new]
        return matching(query, likeliest_first + [row for some in found for row in some[1:]])

    heading = f"{held} {'goes to' if held.output else 'comes from'}"
    canvas.picker.offer(heading, rows, _beside(canvas, held.item))


def choose_wire(canvas: "Canvas", output: bool) -> None:
    """Choose a port of the selected card, and then the other end."""
    item, document = canvas.document.selection[0], canvas.document
    face = canvas.board.cards[item].face
    ports = list(face.outputs if output else face.inputs)
    if not face.terminal:
        signature = document.describe(item).signature
        ports = list(dict.fromkeys([*ports, *(signature.outputs if output else signature.inputs)]))
    ends = [End.at(item, port, output) for port in ports]
    if output and (shown := canvas.stage.cards.get(item)):
        fields = [End(item, port, True, (key,)) for port, key in shown.live.field_rows(face)]
        ends = list(dict.fromkeys(ends + fields))
    if not ends:
        raise WireloomError(f"{item} has no {'output' if output else 'input'}.")
    if len(ends) == 1:
        _offer_partners(canvas, ends[0])
        return
    types = Loose(document, ends[0])
    rows = [
        _row(
            types,
            end,
            end.socket,
            functools.partial(_offer_partners, canvas, end),
        )
        for end in ends
    ]
    heading = f"Wire which {'output' if output else 'input'} of {item}?"
    canvas.picker.offer(heading, rows, _beside(canvas, item))


def remove_wire(canvas: "Canvas", link: Link) -> None:
    canvas.edit(f"Remove {link.wire}", lambda graph: wires.disconnect(graph, link.wire))


def _offer_wires(canvas: "Canvas", heading: str, icon: str, take: Callable[[Link], object]) -> None:
    item = canvas.document.selection[0]
    rows = [
        Row(
            str(link.wire),
            functools.partial(take, link),
            icon=icon,
            hue=link.hue,
        )
        for link in canvas.board.touching(item)
    ]
    if not rows:
        raise WireloomError(f"{item} has no wires.")
    canvas.picker.offer(heading, rows, _beside(canvas, item))


def choose_unwire(canvas: "Canvas") -> None:
    _offer_wires(canvas, "Remove which wire?", "unplug", functools.partial(remove_wire, canvas))


def choose_splice(canvas: "Canvas") -> None:
    def search(link: Link) -> None:
        assert link.line is not None
        adding.search_at(canvas, link.line.center(), link)

    _offer_wires(canvas, "Insert a node into which wire?", "between-vertical-start", search)

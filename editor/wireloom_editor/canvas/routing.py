"""The shape of a wire: a curve from port to port, or a way round the cards that would hide it."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF
from PySide6.QtGui import QPainterPath

from wireloom_editor.editing.arrange import Box

MOST_BEND = 140
_CLEARANCE, _ABOVE, _BELOW, _LEAST_TURN, _LONGEST_DETOUR = 24, 30, 12, 30, 900

Ends = tuple[float, float, float, float]


class Lane(NamedTuple):
    """A level stretch of a wire. On a wire that runs backwards, `start` is right of `end`."""

    y: float
    start: float
    end: float


class Obstacle(NamedTuple):
    """`room` is the card's height once it shows a result: a lane keeps clear of that too."""

    box: Box
    room: float


def lane_back(ends: Ends, one: Box, other: Box) -> Lane | None:
    """For a wire that runs backwards: between its two cards if there is room, else over both."""
    if ends[2] > ends[0] - _CLEARANCE:
        return None
    upper, lower = (one, other) if one.y < other.y else (other, one)
    top = lower.y if upper.bottom < lower.y - _ABOVE - _BELOW / 2 else upper.y
    return Lane(top - _ABOVE, ends[0] + _CLEARANCE, ends[2] - _CLEARANCE)


def _hides(box: Box, ends: Ends) -> bool:
    x1, y1, x2, y2 = ends
    shares = [(x - x1) / (x2 - x1) for x in (box.x, box.right)]
    heights = [y1 + (y2 - y1) * share * share * (3 - 2 * share) for share in shares]
    return min(heights) < box.bottom + _BELOW / 2 and max(heights) > box.y - _BELOW / 2


def lane_past(ends: Ends, obstacles: Sequence[Obstacle]) -> Lane | None:
    """The nearest clear level past the cards between the ends, if any of them is in the way."""
    x1, y1, x2, y2 = ends
    left, right = x1 + _LEAST_TURN, x2 - _LEAST_TURN
    between = [one for one in obstacles if left <= one.box.x and one.box.right <= right]
    if not any(_hides(one.box, ends) for one in between):
        return None
    spans = [(box.y - _ABOVE, max(box.y + room - _BELOW, box.bottom)) for box, room in between]
    levels = [y1, y2, *(y for top, bottom in spans for y in (top, bottom + 2 * _BELOW))]
    clear = [y for y in levels if not any(top < y < bottom for top, bottom in spans)]
    y = min(clear, key=lambda y: abs(y - y1) + abs(y - y2))
    if abs(y - y1) + abs(y - y2) - abs(y1 - y2) > _LONGEST_DETOUR:
        return None
    return Lane(y, min(one.box.x for one in between), max(one.box.right for one in between))


def _curve_to(path: QPainterPath, end: QPointF) -> None:
    start = path.currentPosition()
    across, down = end.x() - start.x(), abs(end.y() - start.y())
    reach = across / 2 if across > 0 else 30 - across / 2
    bend = QPointF(min(max(reach, min(down / 3, 50)), MOST_BEND), 0)
    path.cubicTo(start + bend, end - bend, end)


def _turn_to(path: QPainterPath, end: QPointF, lane: Lane) -> None:
    start, (y, right, left) = path.currentPosition(), lane
    turns = ((right, start.y()), (right, y), (left, y), (left, end.y()))
    points = [start, *(QPointF(*turn) for turn in turns), end]
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        arms = QLineF(corner, before), QLineF(corner, after)
        for arm in arms:
            arm.setLength(min(arm.length() / 2, _CLEARANCE))
        path.lineTo(arms[0].p2())
        path.quadTo(corner, arms[1].p2())
    path.lineTo(end)


def wire_path(line: QLineF, lane: Lane | None = None) -> QPainterPath:
    path = QPainterPath(line.p1())
    if lane and lane.start > lane.end:
        _turn_to(path, line.p2(), lane)
        return path
    if lane:
        _curve_to(path, QPointF(lane.start, lane.y))
        path.lineTo(lane.end, lane.y)
    _curve_to(path, line.p2())
    return path

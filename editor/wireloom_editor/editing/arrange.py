"""Where cards go: alignment, even spacing, and finding a free spot."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from wireloom.graph import Point
from wireloom.layout import GAP_Y, on_grid


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    def meets(self, other: "Box", gap: float = 0) -> bool:
        across = self.x < other.right + gap and other.x < self.right + gap
        return across and self.y < other.bottom + gap and other.y < self.bottom + gap


def around(boxes: Collection[Box]) -> Box:
    left, top = min(box.x for box in boxes), min(box.y for box in boxes)
    right, bottom = max(box.right for box in boxes), max(box.bottom for box in boxes)
    return Box(left, top, right - left, bottom - top)


def free_spot(box: Box, others: Iterable[Box]) -> Point:
    """The box's own place, or the first below it that covers nothing."""
    for other in sorted(others, key=lambda other: other.y):
        if box.meets(other, GAP_Y / 2):
            box = box._replace(y=on_grid(other.bottom + GAP_Y))
    return box.x, box.y


def align(boxes: Mapping[str, Box], edge: str) -> dict[str, Point]:
    """`edge` is left, centre, right, top, middle or bottom."""
    whole = around(boxes.values())
    share = {"left": 0, "top": 0, "centre": 0.5, "middle": 0.5, "right": 1, "bottom": 1}[edge]
    if edge in ("left", "centre", "right"):
        return {k: (whole.x + (whole.width - box.width) * share, box.y) for k, box in boxes.items()}
    return {k: (box.x, whole.y + (whole.height - box.height) * share) for k, box in boxes.items()}


def distribute(boxes: Mapping[str, Box], across: bool) -> dict[str, Point]:
    """Equal gaps between the first and the last, or more room if they would touch."""
    axis, whole = (0 if across else 1), around(boxes.values())
    spare = whole[axis + 2] - sum(box[axis + 2] for box in boxes.values())
    gap = max(spare / max(len(boxes) - 1, 1), GAP_Y)
    places, at = {}, whole[axis]
    for item, box in sorted(boxes.items(), key=lambda entry: entry[1][axis]):
        places[item] = (at, box.y) if across else (box.x, at)
        at += box[axis + 2] + gap
    return places

"""Automatic layout: places for items of given sizes, in columns from left to right."""

from collections.abc import Iterable, Mapping
from statistics import fmean

from wireloom.graph import Graph, Node, Point, Ref
from wireloom.plan import generations

GRID = 10
GAP_X, GAP_Y = 60, 30


def on_grid(value: float) -> int:
    return round(value / GRID) * GRID


def _columns(
    parents: Mapping[str, list[str]], children: Mapping[str, list[str]]
) -> list[list[str]]:
    # Graph inputs and outputs stand in columns too, so every item becomes a numbered node.
    items = list(parents)
    number = {item: str(index) for index, item in enumerate(items)}
    nodes = {
        number[item]: Node("", wires={"": [Ref(number[parent], "") for parent in some]})
        for item, some in parents.items()
    }
    layers = generations(Graph(nodes=nodes))
    depth = {items[int(name)]: index for index, layer in enumerate(layers) for name in layer}
    for item in items:
        if children[item] and not parents[item]:
            depth[item] = min(depth[child] for child in children[item]) - 1
    columns: list[list[str]] = [[] for _ in layers]
    for item in items:
        columns[depth[item]].append(item)
    return columns


def _stack(wishes: Mapping[str, float], sizes: Mapping[str, Point]) -> dict[str, float]:
    """Tops as near to their wishes as they can be: cards that collide move apart as one run."""
    runs: list[tuple[list[str], float, float]] = []
    for item in sorted(wishes, key=wishes.__getitem__):
        items, top, height = [item], wishes[item], sizes[item][1] + GAP_Y
        while runs and runs[-1][1] + runs[-1][2] > top:
            above, above_top, above_height = runs.pop()
            total = above_top * len(above) + (top - above_height) * len(items)
            above += items
            items, top, height = above, total / len(above), above_height + height
        runs.append((items, top, height))
    tops = {}
    for items, top, _ in runs:
        for item in items:
            tops[item], top = top, top + sizes[item][1] + GAP_Y
    return tops


def lay_out(sizes: Mapping[str, Point], wires: Iterable[tuple[str, str]]) -> dict[str, Point]:
    """Places from (0, 0), in columns from left to right. A wire is a (source, target) of items."""
    parents: dict[str, list[str]] = {item: [] for item in sizes}
    children: dict[str, list[str]] = {item: [] for item in sizes}
    for source, target in dict.fromkeys(wires):
        if source in sizes and target in sizes:
            parents[target].append(source)
            children[source].append(target)
    columns = _columns(parents, children)
    tops: dict[str, float] = {}

    def settle(order: Iterable[list[str]], neighbours: Mapping[str, list[str]]) -> None:
        for column in order:
            wishes = {}
            for item in column:
                near = [tops[other] for other in neighbours[item] if other in tops]
                wishes[item] = fmean(near) if near else tops.get(item, 0)
            tops.update(_stack(wishes, sizes))

    settle(columns, parents)
    settle(reversed(columns), children)
    settle(columns, parents)
    places: dict[str, Point] = {}
    left, highest = 0.0, min(tops.values(), default=0)
    for column in filter(None, columns):
        places |= {item: (on_grid(left), on_grid(tops[item] - highest)) for item in column}
        left += max(sizes[item][0] for item in column) + GAP_X
    return places

"""A layout for a graph that has none, without the editor at hand to measure its cards."""

import math
from dataclasses import replace

from wireloom.graph import INPUTS, OUTPUTS, Graph, Point, refs_of
from wireloom.layout import GAP_Y, lay_out, on_grid
from wireloom.plan import Described, Plan

_TERMINAL = (170, 190)
_CARD_WIDTH, _ROW = 220, 20
_AROUND_ROWS = 260
"""A card's header and text, and the result that it shows after a run."""
_NOTE_WIDTH, _NOTE_LETTERS, _NOTE_LINE = 500, 66, 19


def _size(node: Described) -> Point:
    inputs, outputs, _ = node.signature
    given = {*node.node.wires, *node.node.values}
    shown = given | {name for name, port in inputs.items() if not port.hint.advanced}
    return _CARD_WIDTH, _AROUND_ROWS + _ROW * max(len(shown), len(outputs))


def _with_notes_above(graph: Graph) -> Graph:
    notes, places, top = {}, {}, 0
    for name, note in graph.keys.get("notes", {}).items():
        lines = sum(math.ceil(len(line) / _NOTE_LETTERS) or 1 for line in note["text"].split("\n"))
        height = on_grid(40 + lines * _NOTE_LINE)
        top -= height + GAP_Y
        notes[name], places[f"notes.{name}"] = {**note, "size": [_NOTE_WIDTH, height]}, (0, top)
    keys = {**graph.keys, "notes": notes} if notes else graph.keys
    return replace(graph, layout={**graph.layout, **places}, keys=keys)


def laid_out(plan: Plan) -> Graph:
    graph = plan.graph
    if graph.layout:
        return graph
    sizes: dict[str, Point] = {f"{INPUTS}.{name}": _TERMINAL for name in graph.inputs}
    sizes |= {name: _size(plan.scope.describe(node)) for name, node in graph.nodes.items()}
    sizes |= {f"{OUTPUTS}.{name}": _TERMINAL for name in graph.outputs}
    sources = [(name, one) for name, node in graph.nodes.items() for one in node.wires.values()]
    sources += [(f"{OUTPUTS}.{name}", one) for name, one in graph.outputs.items() if one]
    wires = [
        (f"{INPUTS}.{ref.port}" if ref.node == INPUTS else ref.node, item)
        for item, source in sources
        for ref in refs_of(source)
    ]
    wires += [
        (one, name) for name, node in graph.nodes.items() for one in node.keys.get("after", ())
    ]
    agents = {name: laid_out(plan.scope.embedded(name)) for name in graph.agents}
    return _with_notes_above(replace(graph, layout=lay_out(sizes, wires), agents=agents))

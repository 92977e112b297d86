"""Keeping the seed that a node drew, so that it paints the same picture again."""

from collections.abc import Mapping
from typing import Any

from wireloom.errors import WireloomError
from wireloom.events import node_path
from wireloom.graph import Graph, edits
from wireloom_editor.document import Document
from wireloom_editor.runs import RunController


def can_keep(document: Document, name: str) -> bool:
    """Whether the node leaves its seed to chance, or has one typed in."""
    node = document.describe(name)
    takes = {"seed", "item_seeds"} <= node.ports.inputs.keys()
    return takes and "seed" not in (*node.node.wires, *node.control.spread)


def last_seeds(runs: RunController, name: str) -> dict[str, Any]:
    """The values that would make the node paint what it last did; empty if it has not run."""
    state = runs.state_of(name)
    seed = (state.outputs or {}).get("seed") if state else None
    if isinstance(seed, list) and not runs.document.entered:
        drawn = {f"[{number}]": one for number, one in enumerate(seed) if type(one) is int}
        if len(set(drawn.values())) > 1:
            return {"item_seeds": drawn}
        seed = next(iter(drawn.values()), None)
    return {"seed": seed} if type(seed) is int else {}


def set_seeds(document: Document, name: str, values: Mapping[str, Any]) -> None:
    """With no values, the node draws new seeds again."""

    def change(graph: Graph) -> Graph:
        for port in ("seed", "item_seeds"):
            graph = edits.set_value(graph, name, port, values.get(port))
        return graph

    document.edit("Keep the seed" if values else "Free the seed", change)


def keep_seed_of(document: Document, at: str, seed: int) -> None:
    """For the node that made a picture, which is brought into view."""
    *outer, name = node_path(at).split("/")
    document.enter(outer, [name])
    if document.entered != tuple(outer) or name not in document.graph.nodes:
        raise WireloomError(f"The node '{name}' is no longer in the graph.")
    if not can_keep(document, name):
        raise WireloomError(f"The seed of '{name}' comes from a wire or a list. It was {seed}.")
    set_seeds(document, name, {"seed": seed})

"""Marking the parts of a graph that a model wrote."""

from dataclasses import replace

from wireloom.graph import Graph, edits
from wireloom.plan import Plan
from wireloom.trust.abilities import Survey, input_as_node
from wireloom.trust.authorship import MODEL_KEY, marked


def as_drafted(plan: Plan, before: Graph) -> Graph:
    """Its new code is marked, and so is the whole if its other new parts reach outside it."""
    graph = plan.graph
    for name, node in graph.nodes.items():
        code, old = node.keys.get("code"), before.nodes.get(name)
        if isinstance(code, str) and (old is None or old.keys.get("code") != code):
            graph = edits.set_key(graph, name, "code", marked(code))
    kept = [*before.nodes.values(), *map(input_as_node, before.inputs.values())]
    for ability in Survey(plan).abilities:
        sandboxed = ability.kind in ("code", "package") and graph.nodes.get(ability.at) not in (
            None,
            plan.graph.nodes.get(ability.at),
        )
        if ability.serious and not sandboxed and ability.holder not in kept:
            return replace(graph, keys={**graph.keys, MODEL_KEY: "model"})
    return graph

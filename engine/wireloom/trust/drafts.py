"""Marking the parts of a graph that a model wrote."""

from dataclasses import replace

from wireloom.graph import Graph, edits
from wireloom.plan import Plan
from wireloom.trust.abilities import Survey, input_as_node
from wireloom.trust.authorship import MODEL_KEY, marked


def as_drafted(plan: Plan, before: Graph) -> Graph:
    """Its new Python is marked, and so is the whole if its other new parts reach outside it."""
    graph, caged = plan.graph, set()
    for name, node in plan.graph.nodes.items():
        kind = plan.scope.sources.catalog.types.get(node.type)
        code, old = node.keys.get("code"), before.nodes.get(name)
        is_python = kind and kind.code and kind.code.language == "python"
        if is_python and isinstance(code, str) and (old is None or old.keys.get("code") != code):
            graph = edits.set_key(graph, name, "code", marked(code))
            caged.add(name)
    kept = [*before.nodes.values(), *map(input_as_node, before.inputs.values())]
    for ability in Survey(plan).abilities:
        in_sandbox = ability.at in caged and ability.kind in ("code", "package")
        if ability.serious and not in_sandbox and ability.holder not in kept:
            return replace(graph, keys={**graph.keys, MODEL_KEY: "model"})
    return graph

"""Which graphs are served, and under what names."""

import re
from collections.abc import Iterable, Iterator

from wireloom.catalog import find_graph
from wireloom.errors import WireloomError
from wireloom.graph import INPUTS, refs_of
from wireloom.plan import Plan, plan_file
from wireloom.values import BYTES, FILE, IMAGE, Type, is_call


def innermost(kind: Type) -> Type:
    return innermost(kind.item) if kind.item else kind


def _used_as_paths(plan: Plan) -> Iterator[str]:
    """The inputs that are no files themselves, yet name one."""
    for node in plan.nodes.values():
        described = node.described
        within = set(_used_as_paths(described.agent)) if described.agent else set()
        for port, source in described.node.wires.items():
            if port in within or innermost(described.ports.inputs[port].type) == FILE:
                for ref in refs_of(source):
                    kind = ref.node == INPUTS and innermost(plan.signature.inputs[ref.port].type)
                    if kind and kind not in (FILE, IMAGE, BYTES):
                        yield ref.port


def _check(plan: Plan) -> None:
    for name, port in plan.signature.inputs.items():
        if port.required and is_call(port.type):
            raise WireloomError(
                f"'{plan.name}' cannot be served: its input '{name}' is a call, which only "
                "another graph can give."
            )
    for name in _used_as_paths(plan):
        raise WireloomError(
            f"'{plan.name}' cannot be served: it opens whichever file its input '{name}' names. "
            "Give that input the type file, so that callers send the file itself."
        )


def offered(graphs: Iterable[str]) -> dict[str, Plan]:
    """By the graph's name, with `_` for what a URL or a tool's name cannot hold."""
    plans: dict[str, Plan] = {}
    for graph in graphs:
        plan = plan_file(find_graph(graph)).checked()
        name = re.sub(r"[^\w-]+", "_", plan.name)[:64]
        if name in plans:
            raise WireloomError(f"Two graphs are named '{name}'. Change `name` in {graph}.")
        _check(plan)
        plans[name] = plan
    return plans

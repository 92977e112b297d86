"""The two halves of drafting: what a model is told, and what is made of its reply."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TypedDict

from wireloom.errors import Fault, GraphError, NodeError
from wireloom.graph import Graph, Node, from_data, to_data
from wireloom.pack import Need, node
from wireloom.plan import Plan, Scope, Sources, plan_graph
from wireloom.settings import mask
from wireloom.signature import Hint, Json, Messages
from wireloom.trust import as_drafted
from wireloom.values import File
from wireloom_nodes.authoring.assembly import Assembly, with_named_defaults
from wireloom_nodes.authoring.offer import (
    installed_types,
    matching,
    reply_schema,
    shares_a_word,
    summary,
)
from wireloom_nodes.authoring.steps import steps_of, with_input

_CATEGORY = "Drafting"
_SHOWN_FAULTS = 4


class Brief(TypedDict):
    prompt: str
    messages: Messages
    schema: Json


class Drafted(TypedDict):
    graph: Json
    ok: bool
    faults: str


def _named_files(_: Node) -> Iterator[Need]:
    """The graph that it is given may name agents and code in any file."""
    yield Need("read", "")


def _opened(data: Any, folder: File | None) -> tuple[Graph, Scope]:
    faults: list[Fault] = []
    graph = from_data(data, faults) if data else Graph()
    if faults:
        raise GraphError(faults)
    return graph, Scope(graph.agents, folder.path if folder else Path.cwd(), Sources())


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _asked(request: str, steps: Any, extra: list[str]) -> str:
    lines = ["More types, if needed:", *extra, ""] if extra else []
    if steps:
        lines += [f"Graph: {mask(_json(steps))}", f"Change: {request.strip()}"]
    return "\n".join(lines if steps else [*lines, f"Request: {request.strip()}"])


@node(category=_CATEGORY, needs=_named_files)
def draft_brief(
    request: Annotated[str, Hint(multiline=True)],
    instructions: Annotated[str, Hint(multiline=True)],
    examples: list[Json],
    graph: Json = None,
    folder: File | None = None,
    more_types: Annotated[int, Hint(minimum=0)] = 4,
    only_for: dict[str, Any] | None = None,
) -> Brief:
    """Prepare a model to draft a graph from the installed nodes, or to change one.

    Args:
        request: What the user wants.
        instructions: The system message. The types that the examples use are listed after it.
        examples: Each has a `request` and the `steps` for it. For a change it has `graph` too,
            the steps before, and `remove`.
        graph: The graph to change, as data. Leave it empty for a new one.
        folder: Where that graph's paths start.
        more_types: How many other types to offer, of those whose description fits the request.
        only_for: For a type, words of which the request must have one, or it cannot be chosen.

    Returns:
        prompt: The request.
        messages: The instructions and examples.
        schema: What the reply must fit.
    """
    if not request.strip():
        raise NodeError("the request is empty. Say what the graph should do.")
    if not all(isinstance(one, dict) and {"request", "steps"} <= one.keys() for one in examples):
        raise NodeError("each example needs a `request` and `steps`.")
    before, scope = _opened(graph, folder)
    types = installed_types(scope)
    shown = dict.fromkeys(step.get("type") for one in examples for step in one["steps"])
    usual = [name for name in shown if name in types]
    present = [one.type for one in before.nodes.values() if one.type in types]
    extra = matching(request, types, [*usual, *present])[:more_types]
    cues = only_for or {}
    allowed = [name for name in usual if name not in cues or shares_a_word(request, cues[name])]
    system = "\n".join([instructions.strip(), *(summary(name, types[name]) for name in usual)])
    messages = [{"role": "system", "content": system}]
    # Those of changes come last, so that a server can reuse its reading of all the others.
    for one in sorted(examples, key=lambda one: "graph" in one):
        if before.nodes or "graph" not in one:
            reply = {key: one[key] for key in ("steps", "remove") if key in one}
            messages.append(
                {"role": "user", "content": _asked(one["request"], one.get("graph"), [])}
            )
            messages.append({"role": "assistant", "content": _json(reply)})
    described = [summary(name, types[name]) for name in extra]
    return Brief(
        prompt=_asked(request, [*map(with_input, steps_of(before, scope).values())], described),
        messages=messages,
        schema=reply_schema(
            {name: types[name] for name in (*allowed, *present, *extra)}, before.nodes
        ),
    )


def _idle(plan: Plan, before: Graph) -> Iterator[str]:
    """Steps that `check` lets pass, but that could do nothing."""
    for name, planned in plan.nodes.items():
        node, ports = planned.described.node, planned.described.ports.inputs
        if name not in before.nodes and ports and not (node.values or node.wires or planned.called):
            yield f"node '{name}': it needs a value for '{next(iter(ports))}'."


@node(category=_CATEGORY, needs=_named_files)
def draft_graph(
    reply: Json, graph: Json = None, folder: File | None = None, request: str = ""
) -> Drafted:
    """Make a graph of the steps that a model drafted, and check it. None of it is run.

    Args:
        reply: Data that fits the schema from `draft_brief`.
        graph: The graph that is being changed, if any.
        folder: Where its paths start.
        request: What was asked. A file or address in it that the steps left open is filled in.

    Returns:
        graph: The draft, as data. Code in it is marked as a model's.
        ok: Whether it has no faults.
        faults: What is wrong with it, for the model to repair.
    """
    steps = reply.get("steps") if isinstance(reply, dict) else None
    if not isinstance(steps, list) or not all(
        isinstance(step, dict) and {"id", "type"} <= step.keys() for step in steps
    ):
        raise NodeError("the reply needs `steps`, each with an `id` and a `type`.")
    before, scope = _opened(graph, folder)
    draft = Assembly(before, scope).apply(steps, reply.get("remove") or ())
    draft = with_named_defaults(draft, before, request)
    plan = plan_graph(draft, scope.folder, sources=scope.sources)
    known = {fault[:2] for fault in scope.plan(before).faults}
    faults = [str(fault) for fault in plan.faults if fault[:2] not in known]
    faults += _idle(plan, before) if draft != before else ["it changes nothing."]
    return Drafted(
        graph=to_data(as_drafted(plan, before)),
        ok=not faults,
        faults="\n".join(faults[:_SHOWN_FAULTS]),
    )

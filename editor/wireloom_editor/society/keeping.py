"""Putting a spawned agent in the library, as a proc that is marked as a model's."""

import keyword
import re
from collections.abc import Mapping
from typing import Any

from wireloom.catalog import library
from wireloom.events import node_path
from wireloom.export import add_to_library
from wireloom.graph import CALL_PORT, INPUTS, Graph, Node, Ref, edits
from wireloom.plan import Plan, plan_graph
from wireloom.trust import marked
from wireloom.values import Call

_ALONE = """

# Added when it was kept: what it had as one of a society, and the function that the node calls.
def peers():
    return []


def send(name, message):
    raise RuntimeError("a kept agent has no peers")

"""


def _python_name(name: str) -> str:
    name = re.sub(r"\W|^(?=\d)", "_", name)
    return f"{name}_" if keyword.iskeyword(name) else name


def _source(agent: Call, tools: list[str]) -> str:
    code, function = agent.keys["code"], agent.keys["function"]
    waits = bool(re.search(rf"^async def {function}\b", code, re.M))
    parameters = [*agent.inputs, *(f'{tool}_tool: "Callable"' for tool in tools)]
    lines = [f"{'async ' * waits}def answer_as_kept({', '.join(parameters)}):"]
    for tool in tools:
        lines += [f"    global {tool}", f"    {tool} = {tool}_tool"]
    arguments = ", ".join(f"{name}={name}" for name in agent.inputs)
    lines.append(f"    return {'await ' * waits}{function}({arguments})")
    return marked(f"NAME = {agent.name!r}\n\n{code}{_ALONE}\n" + "\n".join(lines) + "\n")


def _copy_of(tool: Call, plan: Plan, inputs: Mapping[str, Any]) -> Node | None:
    """The tool's node, if it can stand alone once the run's plain inputs are typed into it."""
    *outer, name = node_path(tool.at).split("/")
    if outer or name not in plan.nodes or (node := plan.nodes[name].described).agent:
        return None
    values = dict(node.node.values)
    for port, source in node.node.wires.items():
        whole_input = isinstance(source, Ref) and source.node == INPUTS and not source.path
        value = inputs.get(source.port) if isinstance(source, Ref) and whole_input else None
        if not isinstance(value, str | int | float):
            return None
        values[port] = value.replace("{{", "\\{{") if isinstance(value, str) else value
    left_out = ("file", "when", "unless", "after")
    keys = {key: value for key, value in node.node.keys.items() if key not in left_out}
    return Node(node.node.type, {k: v for k, v in values.items() if v != ""}, {}, keys)


def keep(agent: Call, plan: Plan, inputs: Mapping[str, Any]) -> tuple[str, list[str]]:
    """Returns its type and notes. A tool that cannot be copied becomes an input."""
    specs = {name: dict(spec) for name, spec in agent.inputs.items()}
    wires = {name: Ref(INPUTS, name) for name in specs}
    nodes, tools, notes = {}, [], []
    for tool in agent.bound.get("tools") or ():
        tools.append(name := _python_name(tool.name))
        if copy := _copy_of(tool, plan, inputs):
            nodes[tool.name], wires[f"{name}_tool"] = copy, Ref(tool.name, CALL_PORT)
        else:
            port = edits.free_name(name, specs)
            specs[port], wires[f"{name}_tool"] = {"type": "call"}, Ref(INPUTS, port)
            notes.append(f"Its tool '{tool.name}' is now an input. Wire a node's call to it.")
    own = edits.free_name("agent", nodes)
    nodes[own] = Node("proc", {}, wires, {"code": _source(agent, tools)})
    name = edits.free_name(re.sub(r"[^\w-]+", "_", agent.name).lower(), library())
    graph = Graph(
        name=name,
        help=f"{agent.name}, an agent that a model wrote. {agent.help}".strip(),
        inputs=specs,
        nodes=nodes,
        outputs={"text": Ref(own, "result")},
    )
    kind, more = add_to_library(plan_graph(graph, plan.folder), name)
    return kind, notes + more

"""AutoGen Studio: a team, any other component, or a gallery of them."""

import re
from typing import Any

from wireloom.graph import INPUTS, Ref
from wireloom.pack import Translation
from wireloom.signature import input_spec
from wireloom_nodes.importers.autogen.components import Component, components_in
from wireloom_nodes.importers.autogen.models import model_ports
from wireloom_nodes.importers.autogen.teams import Cast
from wireloom_nodes.importers.autogen.tools import Toolbox
from wireloom_nodes.importers.draft import Draft, Hosts, file_names
from wireloom_nodes.importers.keys import without_keys


def _role(part: Component) -> str:
    for role, ending in (("model", "Client"), ("workbench", "Workbench"), ("tool", "Tool")):
        if part.kind.endswith(ending):
            return role
    if "Termination" in part.kind:
        return "termination"
    return "team" if "participants" in part.config or part.role == "team" else "agent"


def _name(part: Component, file_name: str) -> str:
    """A label that only repeats the class says less than the file's name."""
    named = [one for one in (part.label, part.text("name")) if one != part.kind]
    return re.sub(r"\W+", "_", next(filter(None, named), "")).strip("_").lower() or file_name


def _add_tool(draft: Draft, tool: Component) -> None:
    if tool.kind != "FunctionTool":
        tool.unconverted(draft, tool.text("name"), "result", "Put a proc in its place.")
        return
    name, signature = Toolbox(draft).function(tool)
    ports = signature.inputs.values() if signature else ()
    draft.inputs = {port.name: input_spec(port) for port in ports}
    node = draft.nodes[name]
    draft.nodes[name] = node._replace(
        wires={port: Ref(INPUTS, port) for port in draft.inputs},
        keys={key: value for key, value in node.keys.items() if key != "expose"},
    )
    draft.outputs["result"] = Ref(name, "result")


def _fill(draft: Draft, part: Component, hosts: Hosts) -> None:
    prompt = Ref(INPUTS, "prompt")
    match _role(part):
        case "team":
            Cast(draft, hosts).add_team(part)
            return
        case "tool":
            _add_tool(draft, part)
            return
        case "model":
            node = draft.add("llm", "llm", {**model_ports(draft, part, hosts), "prompt": prompt})
        case "workbench":
            node = draft.add("llm", "llm", {"tools": Toolbox(draft).calls(part), "prompt": prompt})
        case _:
            node = Cast(draft, hosts).add_agent(part, {"prompt": prompt})
    draft.inputs["prompt"], draft.outputs["text"] = {"type": "text"}, Ref(node, "text")


def translate(data: Any, name: str) -> Translation | None:
    if not any(part.provider.startswith("autogen") for part in components_in(data)):
        return None
    keyless, hosts = without_keys(data), Hosts()
    every = list(components_in(keyless.data))
    parts = [part for part in every if _role(part) != "termination"]
    names = file_names(_name(part, name if len(parts) == 1 else part.kind) for part in parts)
    drafts = [Draft(name, part.about) for name, part in zip(names, parts, strict=True)]
    for draft, part in zip(drafts, parts, strict=True):
        _fill(draft, part, hosts)
    notes = keyless.notes()
    if endings := [part.label or part.kind for part in every if _role(part) == "termination"]:
        notes.append(f"These conditions end no team, so they have no graph: {', '.join(endings)}.")
    if not drafts:
        return None
    return Translation(
        {draft.name: draft.graph() for draft in drafts},
        list(hosts.connections.values()),
        notes + [f"{draft.name}: {note}" for draft in drafts for note in draft.notes],
    )

"""Dynamic Agent Workflow: one JSON file of procs, templates and workflows."""

from collections.abc import Iterator
from typing import Any

from wireloom.pack import Translation
from wireloom_nodes.importers.keys import without_keys
from wireloom_nodes.importers.workflow.config import agents_in, fields_of
from wireloom_nodes.importers.workflow.project import Project


def _differences(project: Project, settings: dict[str, Any]) -> Iterator[str]:
    agents = project.agents.values()
    used = {host for one in project.hosts.connections.values() for host in one.hosts}
    if unused := [name for address, name in project.host_names.items() if address not in used]:
        yield f"No step uses these hosts, so they have no connection: {', '.join(unused)}."
    if "agents" in settings and (rest := sorted(settings.keys() - {"agents", "hosts"})):
        yield f"These sections have no counterpart in a graph: {', '.join(rest)}."
    if any(agent.type == "txt2txt" for agent in agents):
        yield "txt2txt agents ask your default model."
    if any(one.steps and not fields_of(one.original).get("return_on_fail") for one in agents):
        yield "A step that fails stops the steps that depend on it, also without return_on_fail."
    if any("open(" in proc.source for proc in project.procs.values()):
        yield "Procs start relative paths from the folder that holds the graphs."


def translate(data: Any, name: str) -> Translation | None:
    if not agents_in(data, name):
        return None
    keyless = without_keys(data)
    settings = fields_of(keyless.data)
    project = Project(agents_in(keyless.data, name), settings.get("hosts"))
    drafts = [project.draft(agent) for agent in project.agents.values()]
    return Translation(
        {draft.name: draft.graph() for draft in drafts},
        list(project.hosts.connections.values()),
        [
            *keyless.notes(),
            *_differences(project, settings),
            *(f"{draft.name}: {note}" for draft in drafts for note in draft.notes),
        ],
    )

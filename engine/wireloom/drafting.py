"""Having a model draft a graph, by running the graph named `describe`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from wireloom.catalog import examples, library
from wireloom.errors import Fault, GraphError, WireloomError
from wireloom.graph import Graph, from_data, to_data
from wireloom.plan import Plan, plan_file, plan_graph
from wireloom.trust import as_drafted
from wireloom.values import File, unspell

DRAFTER = "describe"
_HELP_LENGTH = 200


def _respelled(before: Any, after: Any) -> Any:
    """On a wire `1.10` became the number 1.1. Where a value is unchanged, it is as typed again."""
    if isinstance(before, dict) and isinstance(after, dict):
        return {key: _respelled(before.get(key), value) for key, value in after.items()}
    return before if unspell(before) == after else after


class Request(NamedTuple):
    """What is wanted of `graph`, which is empty for a new one. Its paths start from `folder`."""

    words: str
    graph: Graph
    folder: Path
    model: str = ""
    temperature: float = 0

    def drafter(self) -> tuple[Plan, dict[str, Any]]:
        """What to run, and its inputs. The user's own `describe` comes before the bundled one."""
        if not self.words.strip():
            raise WireloomError("Say what the graph should do.")
        plan = plan_file(library().get(DRAFTER) or examples()[DRAFTER]).checked()
        inputs = {
            "request": self.words,
            "graph": to_data(self.graph),
            "folder": File(self.folder),
            "model": self.model,
            "temperature": self.temperature,
        }
        return plan, {k: v for k, v in inputs.items() if v and k in plan.signature.inputs}

    def draft(self, outputs: Mapping[str, Any]) -> Plan:
        """The plan of what the drafter gave, which may still have faults."""
        faults: list[Fault] = []
        before = self.graph
        graph = from_data(_respelled(to_data(before), outputs.get("graph")), faults)
        if faults:
            raise GraphError(faults)
        # The editor tells what has changed by identity.
        nodes = {
            name: before.nodes[name] if before.nodes.get(name) == node else node
            for name, node in graph.nodes.items()
        }
        agents = before.agents if graph.agents == before.agents else graph.agents
        words = "" if before.nodes else " ".join(self.words.split())[:_HELP_LENGTH]
        graph = replace(graph, nodes=nodes, agents=agents, help=graph.help or words)
        return plan_graph(as_drafted(plan_graph(graph, self.folder), before), self.folder)


def changes(before: Graph, after: Graph) -> dict[str, list[str]]:
    """The names of the nodes that are added, changed and removed."""
    old, new = before.nodes, after.nodes
    found = {
        "Added": [name for name in new if name not in old],
        "Changed": [name for name in new if name in old and new[name] != old[name]],
        "Removed": [name for name in old if name not in new],
    }
    return {what: names for what, names in found.items() if names}

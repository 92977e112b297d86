"""A file's connections beside the user's own. Nodes name theirs in the port `connection`."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from wireloom.graph import Graph, Node
from wireloom.graph.edits import free_name
from wireloom.settings import Connection


def _address(connection: Connection) -> tuple[str, list[str]]:
    hosts = [host.lower().removeprefix("http://").rstrip("/") for host in connection.hosts]
    return connection.kind, [
        re.sub(r"^(localhost|0\.0\.0\.0)\b", "127.0.0.1", one) for one in hosts
    ]


def match_up(
    wanted: Iterable[Connection], known: Mapping[str, Connection]
) -> tuple[list[Connection], dict[str, str]]:
    """The connections that are new, and the name that each wanted one goes by from now on.

    A new one never takes the name of a known one, which leads elsewhere and may have a key.
    """
    new: list[Connection] = []
    names: dict[str, str] = {}
    for one in wanted:
        alike = [
            other.name
            for other in known.values()
            if _address(other) == _address(one) and one.model in ("", other.model)
        ]
        if alike:
            names[one.name] = one.name if one.name in alike else alike[0]
        else:
            taken = {*known, *names.values()}
            name = free_name(f"{one.name}-imported", taken) if one.name in taken else one.name
            names[one.name] = name
            new.append(one._replace(name=name))
    return new, names


def _reconnected(node: Node, names: Mapping[str, str]) -> Node:
    name = names.get(str(node.values.get("connection")))
    if name is None:
        return node
    if name:
        return node._replace(values={**node.values, "connection": name})
    kept = {port: one for port, one in node.values.items() if port not in ("connection", "model")}
    return node._replace(values=kept)


def reconnected(graph: Graph, names: Mapping[str, str]) -> Graph:
    """With connections renamed. An empty name leaves server and model to the user's defaults."""
    return replace(
        graph,
        nodes={name: _reconnected(node, names) for name, node in graph.nodes.items()},
        agents={name: reconnected(agent, names) for name, agent in graph.agents.items()},
    )

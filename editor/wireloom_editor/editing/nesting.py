"""Embedded agents: where each is kept, who uses it, and taking some from one graph to another."""

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import replace

from wireloom.catalog import AGENT_PREFIX
from wireloom.graph import Graph
from wireloom.graph.edits import free_name

Home = tuple[str, ...]
"""Where an embedded agent is kept: the names that lead to it through `agents`."""


def graph_at(root: Graph, home: Home) -> Graph:
    return graph_at(root.agents[home[0]], home[1:]) if home else root


def put_at(root: Graph, home: Home, graph: Graph) -> Graph:
    if not home:
        return graph
    inner = put_at(root.agents[home[0]], home[1:], graph)
    return replace(root, agents={**root.agents, home[0]: inner})


def home_of(root: Graph, user: Home, kind: str) -> Home | None:
    """Where the agent is that the graph at `user` means by the type `kind`, if it is embedded."""
    name = kind.removeprefix(AGENT_PREFIX)
    for depth in range(len(user), -1, -1):
        if name != kind and name in graph_at(root, user[:depth]).agents:
            return (*user[:depth], name)
    return None


def visible_agents(root: Graph, home: Home) -> dict[str, Graph]:
    """The embedded agents that the graph at `home` can name."""
    levels = [graph_at(root, home[:depth]) for depth in range(len(home) + 1)]
    return {name: agent for level in levels for name, agent in level.agents.items()}


def uses(root: Graph, home: Home = ()) -> Iterator[Home]:
    """An embedded agent's home, once for each node in the file that is that agent."""
    graph = graph_at(root, home)
    for node in graph.nodes.values() if root.agents else ():
        if node.type.startswith(AGENT_PREFIX) and (found := home_of(root, home, node.type)):
            yield found
    for name in graph.agents:
        yield from uses(root, (*home, name))


def way_to(root: Graph, wanted: Home) -> tuple[str, ...] | None:
    """The fewest nodes that lead from `root` into an embedded agent, if any do."""
    ways: dict[Home, tuple[str, ...]] = {(): ()}
    for home in (queue := list(ways)):
        for name, node in graph_at(root, home).nodes.items():
            if (inner := home_of(root, home, node.type)) and inner not in ways:
                ways[inner] = (*ways[home], name)
                queue.append(inner)
    return ways.get(wanted)


def named_agents(graph: Graph) -> set[str]:
    """The agents that the graph names, at any depth, and does not hold itself."""
    kinds = {node.type for node in graph.nodes.values() if node.type.startswith(AGENT_PREFIX)}
    names = {kind.removeprefix(AGENT_PREFIX) for kind in kinds}
    return names.union(*map(named_agents, graph.agents.values())) - graph.agents.keys()


def with_agents(graph: Graph, visible: Mapping[str, Graph]) -> Graph:
    """The graph, holding each of the `visible` agents that it needs."""
    while needed := sorted(named_agents(graph) & visible.keys()):
        graph = replace(graph, agents={**graph.agents, **{name: visible[name] for name in needed}})
    return graph


def _retyped(graph: Graph, names: Mapping[str, str]) -> Graph:
    kinds = {AGENT_PREFIX + old: AGENT_PREFIX + new for old, new in names.items()}
    nodes = {
        name: node._replace(type=kinds[node.type]) if node.type in kinds else node
        for name, node in graph.nodes.items()
    }
    agents = {
        name: _retyped(agent, _except(names, agent.agents)) for name, agent in graph.agents.items()
    }
    return replace(graph, nodes=nodes, agents=agents)


def _except(names: Mapping[str, str], shadowed: Container[str]) -> dict[str, str]:
    return {old: new for old, new in names.items() if old not in shadowed}


def for_host(guest: Graph, visible: Mapping[str, Graph], reserved: Iterable[str]) -> Graph:
    """`guest` with only the agents that its host lacks, under names that are free there."""
    taken = {*visible, *reserved}
    foreign = {name for name, agent in guest.agents.items() if visible.get(name) != agent}
    while more := {
        name
        for name, agent in guest.agents.items()
        if name not in foreign and named_agents(agent) & foreign
    }:
        foreign |= more
    names: dict[str, str] = {}
    for name in filter(foreign.__contains__, guest.agents):
        names[name] = free_name(name, {*taken, *names.values(), *(guest.agents.keys() - {name})})
    guest = _retyped(guest, names)
    return replace(guest, agents={new: guest.agents[old] for old, new in names.items()})

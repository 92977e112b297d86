"""Which nodes depend on which. All use of networkx is here."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from wireloom.graph import INPUTS, Control, Graph, Node, read_control, refs_of

if TYPE_CHECKING:
    import networkx

Parents = Mapping[str, Collection[str]]


def parents_of(node: Node, control: Control, nodes: Collection[str]) -> list[str]:
    names = [ref.node for source in node.wires.values() for ref in refs_of(source)]
    if node.keys:
        names += [*control.after, *(condition.ref.node for condition in control.conditions)]
    return [name for name in dict.fromkeys(names) if name in nodes and name != INPUTS]


def _digraph(parents: Parents) -> "networkx.DiGraph[str]":
    import networkx

    digraph: networkx.DiGraph[str] = networkx.DiGraph()
    digraph.add_nodes_from(parents)
    digraph.add_edges_from((parent, name) for name, some in parents.items() for parent in some)
    return digraph


def _of(graph: Graph) -> "networkx.DiGraph[str]":
    nodes = graph.nodes
    return _digraph(
        {name: parents_of(node, read_control(node.keys)[0], nodes) for name, node in nodes.items()}
    )


def _has_only_backward_wires(parents: Parents) -> bool:
    seen: set[str] = set()
    for name, some in parents.items():
        if not seen.issuperset(some):
            return False
        seen.add(name)
    return True


def order(parents: Parents) -> tuple[list[str], list[list[str]]]:
    """The nodes with parents first, and one cycle from each tangle, as a path back to its start."""
    # Most files list their nodes in order already, and networkx takes 0.1 s to import.
    if _has_only_backward_wires(parents):
        return list(parents), []
    import networkx

    digraph = _digraph(parents)
    try:
        return list(networkx.topological_sort(digraph)), []
    except networkx.NetworkXUnfeasible:
        return list(parents), list(_cycles(digraph, list(parents)))


def _cycles(digraph: "networkx.DiGraph[str]", names: list[str]) -> Iterator[list[str]]:
    import networkx

    position = {name: index for index, name in enumerate(names)}
    for tangle in networkx.strongly_connected_components(digraph):
        start = min(tangle, key=position.__getitem__)
        if len(tangle) > 1 or digraph.has_edge(start, start):
            edges: Any = networkx.find_cycle(digraph.subgraph(tangle), start)
            yield [edges[0][0], *(edge[1] for edge in edges)]


def _reach(digraph: "networkx.DiGraph[str]", names: Iterable[str]) -> set[str]:
    import networkx

    starts = [name for name in names if name in digraph]
    return {name for layer in networkx.bfs_layers(digraph, starts) for name in layer}


def descendants(graph: Graph, names: Iterable[str]) -> set[str]:
    """The nodes, and all that depend on them."""
    return _reach(_of(graph), names)


def ancestors(graph: Graph, names: Iterable[str], known: Iterable[str] = ()) -> set[str]:
    """The nodes, and all that they depend on. A wire from one of `names` into these is a cycle.

    What only the `known` nodes depend on is left out.
    """
    digraph = _of(graph)
    digraph.remove_edges_from(list(digraph.in_edges([name for name in known if name in digraph])))
    return _reach(digraph.reverse(copy=False), names)


def stale(before: Graph, after: Graph) -> set[str]:
    """The nodes of `after` whose results from a run of `before` may no longer hold."""
    inputs = {name for name, spec in after.inputs.items() if before.inputs.get(name) != spec}
    agents_changed = before.agents != after.agents

    def changed(name: str, node: Node) -> bool:
        if before.nodes.get(name) != node or (agents_changed and node.type.startswith("agents.")):
            return True
        refs = [ref for source in node.wires.values() for ref in refs_of(source)]
        refs += [condition.ref for condition in read_control(node.keys)[0].conditions]
        return any(ref.node == INPUTS and ref.port in inputs for ref in refs)

    edited = [name for name, node in after.nodes.items() if changed(name, node)]
    return descendants(after, edited) if edited else set()


def generations(graph: Graph) -> list[list[str]]:
    """Columns for laying out: each node stands after its parents. A cycle shares a column."""
    import networkx

    condensed = networkx.condensation(_of(graph))
    position = {name: index for index, name in enumerate(graph.nodes)}
    return [
        sorted(
            (name for group in column for name in condensed.nodes[group]["members"]),
            key=position.__getitem__,
        )
        for column in networkx.topological_generations(condensed)
    ]

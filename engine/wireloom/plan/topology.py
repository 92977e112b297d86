"""Which nodes depend on which. All use of networkx is here.

A node whose `call` is wired stands in two places. Its offer, `NODE.call`, follows its own parents.
The node itself, whose outputs are those of its last call, follows all that hold the offer.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from wireloom.graph import CALL_PORT, INPUTS, Control, Graph, Node, Ref, read_control, refs_of

if TYPE_CHECKING:
    import networkx

Parents = Mapping[str, Collection[str]]


def offer_of(name: str) -> str:
    return f"{name}.{CALL_PORT}"


def node_of(place: str) -> str:
    return place.removesuffix(offer_of(""))


def _parents_of(node: Node, control: Control, nodes: Collection[str]) -> list[str]:
    places = [
        offer_of(ref.node) if ref.port == CALL_PORT else ref.node
        for source in node.wires.values()
        for ref in refs_of(source)
        if ref.node in nodes and ref.node != INPUTS
    ]
    if node.keys:
        names = (*control.after, *(condition.ref.node for condition in control.conditions))
        places += [name for name in names if name in nodes and name != INPUTS]
    return list(dict.fromkeys(places)) if len(places) > 1 else places


def offered(graph: Graph) -> set[str]:
    """The nodes whose `call` is wired, and which so do not run by themselves."""
    sources = [source for node in graph.nodes.values() for source in node.wires.values()]
    sources += filter(None, graph.outputs.values())
    refs = [ref for source in sources for ref in refs_of(source) if ref.port == CALL_PORT]
    return {ref.node for ref in refs if ref.node in graph.nodes}


def parents_in(
    graph: Graph,
    controls: Mapping[str, Control],
    carries_call: Callable[[Ref, str, str], bool] = lambda *_: False,
) -> dict[str, list[str]]:
    """What each node and offer waits for. `carries_call` tells the wires that hand a call on."""
    nodes, called = graph.nodes, offered(graph)
    own = {name: _parents_of(node, controls[name], nodes) for name, node in nodes.items()}
    if not called:
        return own
    handed = _digraph(dict.fromkeys((*nodes, *map(offer_of, called)), ()))
    for name, node in nodes.items():
        for port, source in node.wires.items():
            for ref in refs_of(source):
                if ref.node in called and ref.port == CALL_PORT:
                    handed.add_edge(offer_of(ref.node), name)
                elif ref.node in nodes and carries_call(ref, name, port):
                    handed.add_edge(ref.node, name)
    parents = {}
    for name, some in own.items():
        if name in called:
            parents[offer_of(name)] = some
            some = sorted(_reach(handed, [offer_of(name)]))
        parents[name] = some
    return parents


def _digraph(parents: Parents) -> "networkx.DiGraph[str]":
    import networkx

    digraph: networkx.DiGraph[str] = networkx.DiGraph()
    digraph.add_nodes_from(parents)
    digraph.add_edges_from((parent, name) for name, some in parents.items() for parent in some)
    return digraph


def _of(graph: Graph) -> "networkx.DiGraph[str]":
    controls = {name: read_control(node.keys)[0] for name, node in graph.nodes.items()}
    return _digraph(parents_in(graph, controls))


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
    places = [place for name in names for place in (name, offer_of(name))]
    return set(map(node_of, _reach(_of(graph), places)))


def ancestors(graph: Graph, names: Iterable[str], known: Iterable[str] = ()) -> set[str]:
    """The nodes, and all that they depend on. A wire from one of `names` into these is a cycle.

    For a wire from a node's `call`, name that as `NODE.call`. What only the `known` nodes depend on
    is left out.
    """
    digraph = _of(graph)
    digraph.remove_edges_from(list(digraph.in_edges([name for name in known if name in digraph])))
    places = [name if name in digraph else node_of(name) for name in names]
    return set(map(node_of, _reach(digraph.reverse(copy=False), places)))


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

    digraph = _of(graph)
    # A called node stands where its offer does: before those that it is handed to.
    for name in offered(graph):
        digraph.add_edges_from([(name, holder) for holder in digraph[offer_of(name)]])
        digraph.remove_edges_from(list(digraph.in_edges(name)))
        digraph.add_edges_from([(parent, name) for parent in digraph.pred[offer_of(name)]])
        digraph.remove_node(offer_of(name))
    condensed = networkx.condensation(digraph)
    position = {name: index for index, name in enumerate(graph.nodes)}
    return [
        sorted(
            (name for group in column for name in condensed.nodes[group]["members"]),
            key=position.__getitem__,
        )
        for column in networkx.topological_generations(condensed)
    ]

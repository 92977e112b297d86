"""What the user has set on a document for its runs: pins, breakpoints and input values."""

from collections.abc import Mapping
from typing import Any

from wireloom.graph import Graph, Node
from wireloom_editor.runs.job import Outputs


class Marks:
    """`pins` and `inputs` are replaced, never changed, so a queued job can keep them as they were.
    `breakpoints` changes in place, so a run sees one that is set while it goes."""

    def __init__(self, graph: Graph) -> None:
        self.pins: Mapping[str, Outputs] = {}
        self.inputs: Mapping[str, Any] = {}
        self.breakpoints: set[str] = set()
        self._graph = graph
        self._shelved: list[tuple[Node, Outputs | None, list[str]]] = []

    def follow(self, graph: Graph) -> None:
        """The marks of a node that goes come back with it: on undo, or under its new name."""
        before, self._graph = self._graph, graph
        if graph.inputs is not before.inputs:
            # A new default that the user has just typed must not lose to an older value.
            same = {name for name, spec in graph.inputs.items() if before.inputs.get(name) == spec}
            self.inputs = {name: value for name, value in self.inputs.items() if name in same}
        marked = {*self.pins, *(path.partition("/")[0] for path in self.breakpoints)}
        for name in marked:
            if name not in graph.nodes and name in before.nodes:
                self._shelve(name, before.nodes[name])
        if self._shelved and graph.nodes is not before.nodes:
            for name in graph.nodes.keys() - before.nodes.keys():
                self._bring_back(name, graph.nodes[name])

    def _shelve(self, name: str, node: Node) -> None:
        paths = {path for path in self.breakpoints if path.partition("/")[0] == name}
        self._shelved.append((node, self.pins.get(name), [path[len(name) :] for path in paths]))
        self.breakpoints -= paths
        self.pin(name, None)

    def _bring_back(self, name: str, node: Node) -> None:
        for index, (shelved, outputs, tails) in enumerate(self._shelved):
            if shelved is node:
                del self._shelved[index]
                self.breakpoints.update(name + tail for tail in tails)
                self.pin(name, outputs)
                return

    def pin(self, name: str, outputs: Outputs | None) -> None:
        pins = {other: kept for other, kept in self.pins.items() if other != name}
        self.pins = pins if outputs is None else {**pins, name: outputs}

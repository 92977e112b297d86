"""A wire that is held by one end: where the other may go, and the graph once it does."""

import functools
import re
from collections.abc import Container
from typing import NamedTuple

from wireloom.errors import WireloomError
from wireloom.graph import CALL_PORT, INPUTS, Graph, Ref, Source, edits, read_control, refs_of
from wireloom.plan import Described, ancestors, descendants, misfit, topology
from wireloom.values import ANY, CALL, TEXT, Type
from wireloom_editor.canvas.faces import main_port
from wireloom_editor.document import Document, port_of_input
from wireloom_editor.editing import wires
from wireloom_editor.editing.wires import OUTPUT_PREFIX, VALUE
from wireloom_editor.schema.rows import DATA, field_ports

_INPUT_PREFIX = f"{INPUTS}."


class End(NamedTuple):
    """An input that `fills` is a new `{{placeholder}}` in the text of `port`."""

    item: str
    port: str
    output: bool = False
    path: tuple[str, ...] = ()
    fills: bool = False

    @classmethod
    def of(cls, ref: Ref) -> "End":
        return cls(edits.item_of(ref), ref.port, True, ref.path)

    @classmethod
    def at(cls, item: str, socket: str, output: bool) -> "End":
        port, *path = socket.split(".") if output else [socket]
        return cls(item, port, output, tuple(path))

    @property
    def socket(self) -> str:
        return ".".join((self.port, *self.path))

    @property
    def ref(self) -> Ref:
        node = INPUTS if self.item.startswith(_INPUT_PREFIX) else self.item
        return Ref(node, self.port, self.path)

    @property
    def is_call(self) -> bool:
        return self.output and self.port == CALL_PORT and not self.item.startswith(_INPUT_PREFIX)

    def __str__(self) -> str:
        if self.output:
            return str(self.ref)
        return self.item if self.item.startswith(OUTPUT_PREFIX) else f"{self.item}.{self.port}"


def name_for(ref: Ref, taken: Container[str]) -> str:
    """What to call a placeholder or an output that carries this value."""
    plain = ref.port in ("text", "result", "data", CALL_PORT) and ref.node != INPUTS
    words = [ref.node if plain else ref.port, *(key for key in ref.path if key.isidentifier())]
    return edits.free_name(re.sub(r"\W|^(?=\d)", "_", words[-1]), taken)


class Loose:
    """`graph` may be ahead of the document's, by a node that is being added or a lifted wire.

    `kind` is what the held output carries, or what the held input takes.
    """

    def __init__(
        self, document: Document, held: End, graph: Graph | None = None, kind: Type | None = None
    ) -> None:
        self.document, self.held, self.graph = document, held, graph or document.graph
        self._described: dict[str, Described] = {}
        self.kind = kind or self.type_at(held)

    def describe(self, name: str) -> Described:
        document, node = self.document, self.graph.nodes[name]
        if document.graph.nodes.get(name) is node:
            return document.describe(name)
        if name not in self._described:
            self._described[name] = document.scope.describe(node)
        return self._described[name]

    def type_at(self, end: End) -> Type:
        if end.port == DATA and len(end.path) == 1 and end.item in self.graph.nodes:
            field = field_ports(self.describe(end.item)).get(end.path[0])
            return field.type if field else ANY
        if end.path or end.item.startswith(OUTPUT_PREFIX):
            return ANY
        if end.item.startswith(_INPUT_PREFIX):
            return port_of_input(self.graph, end.port).type
        if end.is_call:
            return CALL
        signature = self.describe(end.item).signature
        port = (signature.outputs if end.output else signature.inputs).get(end.port)
        return port.type if port else ANY

    @functools.cached_property
    def _before(self) -> set[str]:
        return ancestors(self.graph, [self.held.item])

    @functools.cached_property
    def _after(self) -> set[str]:
        return descendants(self.graph, [self.held.item])

    def _is_circular(self, other: End) -> bool:
        source, target, _ = self._pair(other)
        if target.item not in self.graph.nodes or source.item not in self.graph.nodes:
            return False
        if not source.is_call:
            return other.item in (self._before if self.held.output else self._after)
        if other.item not in self._before and other.item not in self._after:
            return False
        # A called node stands both before and after those that hold it, so this has to be tried.
        trial = edits.set_wire(self.graph, target.item, "", source.ref)
        controls = {name: read_control(node.keys)[0] for name, node in trial.nodes.items()}
        return bool(topology.order(topology.parents_in(trial, controls))[1])

    def _pair(self, other: End) -> tuple[End, End, Type]:
        if self.held.output:
            return self.held, other, self.kind
        return other, self.held, self.type_at(other)

    def refusal(self, other: End) -> str:
        """Why the wire cannot end there, or "" if it can."""
        if other.item == self.held.item:
            return "A node cannot feed itself. To loop, set `repeat` on it."
        if other.output == self.held.output:
            return f"Both are {'outputs' if other.output else 'inputs'}."
        if self._is_circular(other):
            return "That would make a cycle. To loop, set `repeat` on a node."
        return self.misfit(other)

    def misfit(self, other: End) -> str:
        source, target, kind = self._pair(other)
        for end in (source, target):
            if end.item in self.graph.nodes and (node := self.describe(end.item)).known:
                ports = node.signature.outputs if end.output else node.signature.inputs
                if end.port not in ports and not end.is_call:
                    return f"{end.item} has no port '{end.port}' any more."
        if target.item not in self.graph.nodes or target.fills or self.could_run_each(other):
            return ""
        node = self.describe(target.item)
        return misfit(kind, node, target.port) if node.known else ""

    def could_run_each(self, other: End) -> bool:
        _, target, kind = self._pair(other)
        if target.item not in self.graph.nodes:
            return False
        if target.fills:
            return bool(kind.item)
        node = self.describe(target.item)
        return target.port in node.ports.inputs and wires.could_run_each(kind, node, target.port)

    def fits_whole(self, other: End) -> bool:
        _, target, kind = self._pair(other)
        return target.fills or not misfit(kind, self.describe(target.item), target.port)

    def placeholder(self, item: str) -> End | None:
        """The end that adds the held value to the text which is typed on a card."""
        if not self.held.output or item not in self.graph.nodes:
            return None
        port = main_port(self.describe(item))
        typed = self.graph.nodes[item].values.get(port)
        return End(item, port, fills=True) if typed and wires.affinity(self.kind, TEXT) else None

    def placeholder_name(self, end: End) -> str:
        node = self.describe(end.item)
        return name_for(self.held.ref, {*node.ports.inputs, *node.node.wires})

    def ends(self, item: str) -> list[End]:
        """Those of an item that suit the wire, the likeliest first. Cycles are not ruled out."""
        if item.startswith(OUTPUT_PREFIX):
            found = [End(item, VALUE)]
        elif item.startswith(_INPUT_PREFIX):
            found = [End(item, item.removeprefix(_INPUT_PREFIX), True)]
        elif self.held.output:
            node = self.describe(item)
            found = [End(item, port) for port in wires.ranked_inputs(self.kind, node)]
            if fills := self.placeholder(item):
                found.insert(bool(wires.wanting_input(self.kind, node)), fills)
        else:
            ports = wires.ranked_outputs(self.describe(item), self.kind)
            found = [End(item, port, True) for port in ports]
        return [end for end in found if end.output != self.held.output and not self.misfit(end)]

    def obvious(self, item: str) -> End | None:
        """The end that is meant by a wire dropped anywhere on the card, unless that is in doubt."""
        ends = self.ends(item)
        if ends and (len(ends) == 1 or not self.held.output):
            return ends[0]
        sure = ends and wires.wanting_input(self.kind, self.describe(item))
        return ends[0] if sure else None

    def joined(self, other: End, each: bool = False) -> Graph:
        """A wire replaces the one that a port had, but joins the others of a list."""
        if reason := self.refusal(other):
            raise WireloomError(reason)
        (source, target, kind), graph = self._pair(other), self.graph
        item, port = target.item, target.port
        new: Source = source.ref
        if target.fills:
            port, text = self.placeholder_name(target), graph.nodes[item].values[target.port]
            text = f"{text.rstrip()}\n\n{{{{{port}}}}}"
            graph = edits.set_value(graph, item, target.port, text)
        elif item in graph.nodes and (old := graph.nodes[item].wires.get(port)) and not each:
            wanted = self.type_at(target)
            kinds = [kind] if isinstance(old, list) else [kind, self.document.type_of(old)]
            if all(wires.is_item_for(one, wanted) for one in kinds):
                new = list(dict.fromkeys([*refs_of(old), source.ref]))
        if wires.source_at(graph, item, port) != new:
            graph = wires.set_source(graph, item, port, new)
        return wires.set_each(graph, item, port, True) if each else graph

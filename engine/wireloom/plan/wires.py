"""Whether references lead somewhere, and whether what they carry can fit."""

from collections.abc import Iterator, Mapping

from wireloom.errors import Fault, WireloomError, suggest
from wireloom.graph import CALL_PORT, INPUTS, Ref, Source
from wireloom.plan.described import Described
from wireloom.signature import Port
from wireloom.values import (
    ANY,
    BOOL,
    CALL,
    FILE,
    IMAGE,
    TEXT,
    Type,
    fits,
    is_call,
    item_type,
    list_of,
)


def misfit(source: Type, target: Described, port: str) -> str:
    """Why a value of type `source` can never go into that input, or "" if it can."""
    wanted = target.ports.inputs[port].type
    if port in target.control.spread:
        item = item_type(source)
        if item is None:
            return f"'{port}' runs once per item, so it needs a list, not {source}."
        source = item
    if fits(source, wanted):
        return ""
    remedy = "Convert it with a proc."
    if source.item and fits(source.item, wanted):
        remedy = f"To run once per item, add `each: [{port}]`."
    elif (source, wanted) == (TEXT, IMAGE):
        remedy = f"To load a picture by its path, pass a value of type {FILE}."
    elif is_call(wanted):
        remedy = f"Wire a node's `{CALL_PORT}`."
    elif is_call(source):
        remedy = "Wire one of the node's other outputs."
    return f"'{port}' takes {wanted}, so {source} can never fit. {remedy}"


class Wiring:
    def __init__(self, inputs: Mapping[str, Port], nodes: Mapping[str, Described]) -> None:
        self.inputs, self.nodes = inputs, nodes

    def type_of(self, source: Source) -> Type:
        """Raises if a reference leads nowhere."""
        if isinstance(source, list):
            kinds = {self.type_of(ref) for ref in source}
            return list_of(kinds.pop() if len(kinds) == 1 else ANY)
        if source.port == CALL_PORT and source.node in self.nodes and not source.path:
            return CALL
        ports = self.inputs if source.node == INPUTS else self._outputs(source)
        if ports is None:
            return ANY
        if source.port in ports:
            return ANY if source.path else ports[source.port].type
        if not source.port:
            example = f"{source.node}.{next(iter(ports), 'NAME')}"
            raise WireloomError(f"'{source}' needs a port, as in {example}.")
        what = (
            "the graph has no input" if source.node == INPUTS else f"'{source.node}' has no output"
        )
        raise WireloomError(f"{what} '{source.port}'.{suggest(source.port, ports, 'It has')}")

    def carries_call(self, ref: Ref, node: str, port: str) -> bool:
        """Whether the wire from `ref` into that port hands a call on."""
        source = self.nodes[ref.node].signature.outputs.get(ref.port)
        ends = (source, self.nodes[node].signature.inputs.get(port))
        return any(end and is_call(end.type) for end in ends)

    def _outputs(self, ref: Ref) -> Mapping[str, Port] | None:
        if node := self.nodes.get(ref.node):
            return node.signature.outputs if node.known else None
        if ref.node in self.inputs:
            hint = f" Did you mean '{INPUTS}.{ref}'?"
        else:
            hint = self._near(ref.node) or ("" if ref.port else " A literal goes under `with`.")
        raise WireloomError(f"there is no node '{ref.node}'.{hint}")

    def _near(self, name: str) -> str:
        # Comparing each of thousands of broken wires with thousands of names would take minutes.
        return suggest(name, [*self.nodes, INPUTS]) if len(self.nodes) <= 500 else ""

    def faults_of(self, node: Described) -> Iterator[Fault]:
        for port, source in node.node.wires.items():
            try:
                kind = self.type_of(source)
                if port in node.ports.inputs and (reason := misfit(kind, node, port)):
                    raise WireloomError(reason)
            except WireloomError as error:
                yield Fault(f"the wire into '{port}': {error}", ("from", port))
        if node.node.keys:
            yield from self._control_faults(node)

    def _control_faults(self, node: Described) -> Iterator[Fault]:
        control = node.control
        for name in control.after:
            if name not in self.nodes:
                yield Fault(f"'after': there is no node '{name}'.{self._near(name)}", ("after",))
        for key, conditions in (("when", control.when), ("unless", control.unless)):
            for ref, compares, _ in conditions:
                try:
                    kind = self.type_of(ref)
                    item = (control.spread and item_type(kind)) or kind
                    if not compares and not fits(item, BOOL):
                        raise WireloomError(
                            f"{ref} is {kind}, not true or false. To compare it, write "
                            f"`{key}: {{{ref}: VALUE}}`."
                        )
                except WireloomError as error:
                    yield Fault(f"'{key}': {error}", (key,))

"""What each variable of a workflow holds at one step, and the order of its side effects."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from wireloom.graph import INPUTS, Ref, refs_of
from wireloom_nodes.importers.draft import Draft, Given
from wireloom_nodes.importers.keys import variable
from wireloom_nodes.importers.workflow.config import variable_in
from wireloom_nodes.importers.workflow.templates import Filled


class Picture(NamedTuple):
    """An image, where the original has its base64 text or, once `decoded`, its bytes."""

    image: Ref
    decoded: bool = False


Value = Ref | Given | Picture


def like(inner: Value, ref: Ref) -> Ref | Picture:
    """A value from within an agent, as it is outside, where `ref` carries it."""
    return inner._replace(image=ref) if isinstance(inner, Picture) else ref


class Scope:
    """One graph's variables. A loop's body takes those it lacks from its `outer` scope.

    `changing` are the names that the body sets in some step.
    """

    def __init__(
        self, draft: Draft, outer: "Scope | None" = None, changing: frozenset[str] = frozenset()
    ) -> None:
        self.draft, self.outer, self.changing = draft, outer, changing
        self.top: Draft = outer.top if outer else draft
        self.values: dict[str, Value] = {}
        self.borrowed: dict[str, Ref | Given] = {}
        self.assigned: dict[str, None] = {}
        self.filled: dict[Ref, Filled] = {}
        self.last: Value | None = None
        self.effect = ""
        self._after_effect: set[str] = set()
        self._types: dict[str, set[str]] = {}

    def knows(self, name: str) -> bool:
        """Whether it is set by now, or will be in the next round of some loop."""
        here = name in self.values or name in self.changing
        return here or bool(self.outer and self.outer.knows(name))

    def take_input(self, name: str, /, **spec: Any) -> None:
        self.draft.inputs[name] = {"type": "any", **spec}
        self.values[name] = Ref(INPUTS, name)

    def set(self, values: Mapping[str, Value]) -> None:
        self.values |= values
        self.assigned |= dict.fromkeys(values)
        self.last = next(iter(values.values()), self.last)

    def get(self, name: str, unset: str = "") -> Value:
        """The original passes an `unset` name as it was typed, which procs take for nothing."""
        if name in self.values:
            return self.values[name]
        if self.outer and self.knows(name):
            first = Given(unset or f"${name}")
            value = self.outer.get(name, unset) if self.outer.knows(name) else first
            fixed = self.outer.fixed(value)
            if name not in self.changing and isinstance(fixed, Given):
                return fixed
            self.borrowed[name] = self.outer.plain(value)
            self.take_input(name)
            return self.values[name]
        reason = f"${name} is read, but no input or earlier step sets it."
        self.top.note(f"{reason} The original passes on the text ${name} instead.")
        node = self.draft.unconverted(name, f"{reason} Wire in what was meant.", f"# ${name}")
        self.values[name] = Ref(node, "value")
        return self.values[name]

    def resolve(self, parameter: Any) -> Value:
        if name := variable_in(parameter):
            return self.get(name)
        if isinstance(parameter, str) and parameter.startswith("ENV_") and parameter[4:].strip():
            return Given(variable("".join(parameter[4:].split())))
        return Given(parameter)

    def fixed(self, value: Value) -> Value:
        """A short text, such as an address, as a literal if no run could change it."""
        known = self.filled.get(value) if isinstance(value, Ref) else None
        text = known.fixed() if known else None
        if not isinstance(value, Ref) or text is None or len(text) > 200:
            return value
        self.draft.spare.add(value.node)
        return Given(text)

    def plain(self, value: Value, port_type: str = "") -> Ref | Given:
        """The value as the original has it, for a port of this type."""
        if isinstance(value, Picture):
            if value.decoded and port_type == "bytes":
                return value.image
            text = Ref(
                self.draft.add_spare("encode", "to_base64", {"content": value.image}), "text"
            )
            if not value.decoded:
                return text
            return Ref(self.draft.add_spare("decode", "from_base64", {"text": text}), "bytes")
        if isinstance(value, Ref) and value.node == INPUTS and port_type:
            self._types.setdefault(value.port, set()).add(port_type)
            if self.outer and value.port in self.borrowed:
                self.outer.plain(self.borrowed[value.port], port_type)
        return value

    def settle_inputs(self) -> None:
        """An input has the type that its readers agree on. Optional text is empty if unset."""
        for name, spec in self.draft.inputs.items():
            types = self._types.get(name, {"text"})
            spec["type"] = next(iter(types)) if len(types) == 1 else "any"
            if types == {"text"} and spec.get("default", "") is None:
                spec["default"] = ""

    def order(self, name: str, effect: bool) -> None:
        """To be told of each node, in turn. One with an effect waits for the one before it."""
        node = self.draft.nodes[name]
        parents = {ref.node for source in node.wires.values() for ref in refs_of(source)}
        follows = not self._after_effect.isdisjoint(parents)
        if effect and self.effect and not follows:
            self.draft.nodes[name] = node._replace(keys={"after": [self.effect], **node.keys})
        if effect:
            self.effect, self._after_effect = name, {name}
        elif follows:
            self._after_effect.add(name)

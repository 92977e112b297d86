"""What can be known about one node without looking at its neighbours."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wireloom.errors import Fault, WireloomError, suggest
from wireloom.graph import CONTROL_KEYS, Control, Node, placeholders, read_control
from wireloom.pack import NodeType
from wireloom.signature import Port, Signature
from wireloom.values import (
    ANY,
    BOOL,
    INT,
    TEXT,
    Composed,
    Part,
    describe,
    fits,
    from_literal,
    list_of,
)

if TYPE_CHECKING:
    from wireloom.plan.planner import Plan

CODE_KEYS = ("code", "file", "function")
_COMMON_KEYS = frozenset((*CONTROL_KEYS, "help"))
_ERROR = Port("error", TEXT, "Why the node failed; skipped if it did not.")
_ROUNDS = Port("rounds", INT, "How many rounds it took.")
NO_PORTS = Signature({}, {})


@dataclass(slots=True, eq=False)
class Described:
    """A node is of a `type` or is an `agent`. If its ports are not `known`, `faults` says why.

    `ports` is the signature for one item, with placeholders. `signature` is what wires see: under
    `each`, those ports and all outputs are lists. `node` has its `code` even if that is in a file.
    `literals` are ready to use, except the `templates` among them, which are still to be filled.
    `missing` are the required inputs with no value, which only a node that is called may leave.
    The paths of `faults` and `warnings` start inside the node.
    """

    node: Node
    type: NodeType | None
    agent: "Plan | None"
    known: bool
    control: Control
    ports: Signature
    signature: Signature
    literals: dict[str, Any]
    templates: tuple[str, ...]
    faults: list[Fault]
    warnings: list[Fault]
    missing: tuple[str, ...] = ()

    def faults_if_run(self) -> list[Fault]:
        """Its faults if its `call` is not wired."""
        if not self.missing or self.control.bypass:
            return self.faults
        return self.faults + [_no_value(self.ports.inputs[name]) for name in self.missing]


def _no_value(port: Port) -> Fault:
    what = f"{{{{{port.name}}}}}" if port.placeholder else f"the input '{port.name}'"
    return Fault(f"{what} has no value. Wire it, or give it one.", ("from", port.name))


def describe_node(
    node: Node,
    kind: NodeType | None,
    agent: "Plan | None",
    base: Signature | None,
    folder: Path,
    faults: list[Fault],
) -> Described:
    control, control_faults = read_control(node.keys)
    faults += control_faults
    ports = base or NO_PORTS
    described = Described(
        node, kind, agent, base is not None, control, ports, ports, {}, (), faults, []
    )
    if base is None:
        return described
    if node.values:
        _add_placeholders(described)
        _read_literals(described, folder)
    if node.keys:
        _check_keys(described)
        if not CONTROL_KEYS.isdisjoint(node.keys):
            _check_control(described)
            _apply_control(described)
    _check_inputs(described)
    return described


def _add_placeholders(described: Described) -> None:
    node, declared = described.node, described.ports.inputs
    added, templates = {}, []
    for port, value in node.values.items():
        if port not in declared or port in node.wires or not any(placeholders.templates_in(value)):
            continue
        templates.append(port)
        for name in placeholders.names_in(value):
            if "." in name:
                message = (
                    f"{{{{{name}}}}} cannot be filled: a placeholder is a plain name. Write "
                    f"{{{{{name.split('.')[0]}}}}}, and wire {name} to it under `from`."
                )
                described.faults.append(Fault(message, ("with", port)))
            elif name == port:
                message = f"{{{{{name}}}}} has the name of the port it is typed in. Rename it."
                described.faults.append(Fault(message, ("with", port)))
            elif name not in declared:
                added[name] = Port(name, TEXT, f"Fills {{{{{name}}}}} in {port}.", placeholder=True)
            elif not declared[name].required:
                described.literals[name] = declared[name].default
    described.templates = tuple(templates)
    if added:
        described.ports = described.ports._replace(inputs={**declared, **added})
        described.signature = described.ports


def _literal(port: Port, value: Any, folder: Path) -> Any:
    value = from_literal(value, port.type, folder)
    if value is not None:
        port.validate(value)
    return Composed([Part(value, typed=True)]) if port.composed and type(value) is str else value


def _read_literals(described: Described, folder: Path) -> None:
    node, inputs, spread = described.node, described.ports.inputs, described.control.spread
    for name, value in node.values.items():
        port = inputs.get(name)
        if port is None or name in node.wires or (value is None and not port.nullable):
            continue
        try:
            if name in spread and not isinstance(value, list):
                raise WireloomError(f"running once per item needs a list, not {describe(value)}")
            if name in described.templates:
                described.literals[name] = value
            elif name in spread:
                described.literals[name] = [_literal(port, item, folder) for item in value]
            else:
                described.literals[name] = _literal(port, value, folder)
        except WireloomError as error:
            described.literals[name] = None
            described.faults.append(Fault(f"input '{name}': {error}.", ("with", name)))


def _no_input(name: str, inputs: Mapping[str, Port], path: tuple[str, ...]) -> Fault:
    hint = suggest(name, inputs, "It has") or f" To add one, type {{{{{name}}}}} in its text."
    return Fault(f"it has no input '{name}'.{hint}", path)


def _check_inputs(described: Described) -> None:
    node, inputs, faults = described.node, described.ports.inputs, described.faults
    if not inputs.keys() >= node.wires.keys():
        faults += [_no_input(n, inputs, ("from", n)) for n in node.wires if n not in inputs]
    if not inputs.keys() >= node.values.keys():
        # A literal that a wire has replaced still explains the names that it would use.
        resting = placeholders.names_in([node.values.get(port) for port in node.wires])
        unknown = [name for name in node.values if name not in inputs and name not in resting]
        faults += [_no_input(name, inputs, ("with", name)) for name in unknown]
    for name, port in inputs.items():
        if port.required and name not in node.wires and name not in described.literals:
            described.missing += (name,)


def _check_keys(described: Described) -> None:
    has_code = described.type is not None and described.type.code is not None
    for key in described.node.keys:
        if key in _COMMON_KEYS or (has_code and key in CODE_KEYS):
            continue
        if key in described.ports.inputs:
            message = f"'{key}' is an input, so it goes under `with` or `from`."
            described.faults.append(Fault(message, (key,)))
        else:
            known = ("type", "with", "from", *_COMMON_KEYS, *(CODE_KEYS if has_code else ()))
            unknown_key(key, known, (key,), described.faults, described.warnings)


def unknown_key(
    key: str,
    known: tuple[str, ...],
    path: tuple[str, ...],
    faults: list[Fault],
    warnings: list[Fault],
) -> None:
    """A near miss is a slip that would change the run. Any other may be from a later release."""
    if hint := suggest(key, known, closeness=0.75):
        faults.append(Fault(f"there is no key '{key}'.{hint}", path))
    else:
        warnings.append(Fault(f"this release does not use the key '{key}'.", path))


def _check_control(described: Described) -> None:
    control, faults = described.control, described.faults
    inputs, outputs, _ = described.ports

    def given(name: str) -> bool:
        return name in described.node.wires or name in described.literals

    def output_type(key: str, spelling: str) -> Any:
        name, _, path = spelling.partition(".")
        if name not in outputs:
            hint = suggest(name, outputs, "It has")
            faults.append(Fault(f"'{key}' names no output '{name}' of this node.{hint}", (key,)))
        return outputs[name].type if name in outputs and not path else ANY

    if control.each and control.grid:
        faults.append(Fault("it has both 'each' and 'grid'. Keep one.", ("grid",)))
    spread_key = "each" if control.each else "grid"
    for name in control.spread:
        if name not in inputs:
            faults.append(_no_input(name, inputs, (spread_key,)))
        elif not given(name) and not inputs[name].required:
            faults.append(Fault(f"'{spread_key}' needs a list in '{name}'.", (spread_key,)))
    faults += [
        _no_input(name, inputs, ("expose",)) for name in control.expose if name not in inputs
    ]
    until = control.repeat and control.repeat.until
    if until and not fits(kind := output_type("repeat", until), BOOL):
        faults.append(Fault(f"'until' needs true or false, but '{until}' is {kind}.", ("repeat",)))
    if control.carry and not control.repeat and not control.spread:
        faults.append(Fault("'carry' does nothing without 'repeat' or 'each'.", ("carry",)))
    for name, output in control.carry.items():
        kind = output_type("carry", output)
        if name not in inputs:
            faults.append(_no_input(name, inputs, ("carry",)))
        elif not fits(kind, inputs[name].type):
            message = f"'{output}' is {kind}, which can never fit '{name}' ({inputs[name].type})."
            faults.append(Fault(message, ("carry",)))
        elif name in control.spread and not control.repeat:
            faults.append(Fault(f"'{name}' cannot be both carried and an item.", ("carry",)))


def _apply_control(described: Described) -> None:
    control, (inputs, outputs, text) = described.control, described.ports
    for key, port, wanted in (
        ("repeat", _ROUNDS, control.repeat),
        ("on_error", _ERROR, control.on_error == "skip"),
    ):
        if wanted and port.name in outputs:
            message = f"'{key}' adds the output '{port.name}', which it has already. Rename that."
            described.faults.append(Fault(message, (key,)))
        elif wanted:
            outputs = {**outputs, port.name: port}
    described.ports = Signature(inputs, outputs, text)
    if control.spread:
        inputs = {
            name: port._replace(type=list_of(port.type)) if name in control.spread else port
            for name, port in inputs.items()
        }
        outputs = {name: port._replace(type=list_of(port.type)) for name, port in outputs.items()}
    described.signature = Signature(inputs, outputs, text)

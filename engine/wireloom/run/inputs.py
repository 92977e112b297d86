"""From what the wires carry to the arguments of one call."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wireloom.errors import WireloomError
from wireloom.graph import Ref, Source, placeholders
from wireloom.plan import Described
from wireloom.signature import Port
from wireloom.values import (
    ANY,
    FILE,
    IMAGE,
    SKIPPED,
    TEXT,
    Composed,
    Gapped,
    Part,
    Type,
    convert,
    fill_gaps,
    from_literal,
    gather,
)

Results = Mapping[str, Mapping[str, Any]]
NOTHING: Mapping[str, Any] = {}


def look_up(source: Source, results: Results) -> Any:
    if type(source) is Ref:
        value = results[source.node][source.port]
        return source.follow(value) if source.path else value
    found = [look_up(ref, results) for ref in source if isinstance(ref, Ref)]
    return gather([value for value in found if value is not SKIPPED])


def collect(node: Described, results: Results) -> tuple[dict[str, Any], dict[str, Exception]]:
    """Literals and wired values by port, and the error for each wire whose path is not there.

    Those errors wait until the node is known to run, so that `when` can guard a path.
    """
    given, errors = dict(node.literals), {}
    for name, source in node.node.wires.items():
        try:
            given[name] = look_up(source, results)
        except Exception as error:
            errors[name] = error
    return given, errors


def any_skipped(values: Mapping[str, Any]) -> bool:
    for value in values.values():  # noqa: SIM110, a generator would triple the cost per node
        if value is SKIPPED:
            return True
    return False


def _accept(port: Port, value: Any, folder: Path, keep_gaps: bool) -> Any:
    keep_gaps = keep_gaps or port.hint.gaps
    if type(value) is Gapped and not (keep_gaps and (port.type.item or port.type == ANY)):
        value = fill_gaps(value)
    if value is None and not port.nullable:
        if not port.required:
            return port.default
        if port.type != TEXT:
            raise WireloomError(f"expected {port.type}, but got null")
        value = "null"
    fitted = convert(value, port.type, folder)
    if fitted is None or fitted is SKIPPED:
        return fitted
    port.validate(fitted)
    return Composed([Part(fitted, False, value)]) if port.composed and port.type == TEXT else fitted


def _fill(port: Port, kind: Type, typed: Any, given: Mapping[str, Any], folder: Path) -> Any:
    if kind.item and isinstance(typed, list):
        return [_fill(port, kind.item, item, given, folder) for item in typed]
    if isinstance(typed, str) and (port.composed or (kind.item or kind) in (FILE, IMAGE)):
        composed = placeholders.compose(typed, given)
        return composed if port.composed else convert(composed, kind, folder)
    filled = placeholders.fill(typed, given)
    return filled if kind is TEXT and type(filled) is str else from_literal(filled, kind, folder)


def bind(
    node: Described, given: Mapping[str, Any], folder: Path, fed: Mapping[str, Any] = NOTHING
) -> dict[str, Any]:
    """`fed` values, such as carried ones, take the place of `given` ones and count as wired."""
    ports, wires, arguments = node.ports.inputs, node.node.wires, {}
    if fed:
        given = {**given, **fed}
    for name, value in given.items():
        port = ports[name]
        if port.placeholder:
            continue
        try:
            if name in wires or name in fed:
                value = _accept(port, value, folder, keep_gaps=node.agent is not None)
            elif name in node.templates:
                if node.agent and any(
                    given[used] is SKIPPED for used in placeholders.names_in(value)
                ):
                    value = SKIPPED
                else:
                    value = _fill(port, port.type, value, given, folder)
                    port.validate(value)
        except WireloomError as error:
            raise WireloomError(f"input '{name}': {str(error).removesuffix('.')}.") from None
        arguments[name] = value
    return arguments

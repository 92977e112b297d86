"""Ports, read from a typed function or from a graph, and written as JSON Schema."""

import inspect
import re
import types
import typing
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

from wireloom import values
from wireloom.errors import WireloomError
from wireloom.values import Call, Composed, File, Image, Table, Type

Messages = Annotated[list[dict[str, Any]], values.MESSAGES]
Json = Annotated[Any, values.JSON]

_PLAIN_TYPES: dict[Any, Type] = {
    str: values.TEXT,
    Composed: values.TEXT,
    int: values.INT,
    float: values.FLOAT,
    bool: values.BOOL,
    dict: values.JSON,
    bytes: values.BYTES,
    File: values.FILE,
    Image: values.IMAGE,
    Table: values.TABLE,
    Call: values.CALL,
    Any: values.ANY,
}


@dataclass(frozen=True, slots=True)
class Hint:
    """More about a port than its type says: `Annotated[int, Hint(minimum=1)]`.

    `suggest(services, values)` lists likely values, given the node's other literals. An `advanced`
    port stays folded away in the editor until it is set or wired. A list with `gaps` has
    `SKIPPED` for its skipped items, not null.
    """

    multiline: bool = False
    advanced: bool = False
    gaps: bool = False
    minimum: float | None = None
    maximum: float | None = None
    suggest: Callable[[Any, Mapping[str, Any]], Awaitable[list[str]]] | None = None


class Port(NamedTuple):
    """`default` counts only if the port is not `required`. A `placeholder` is a `{{name}}`."""

    name: str
    type: Type = values.ANY
    help: str = ""
    required: bool = True
    default: Any = None
    nullable: bool = True
    choices: tuple[Any, ...] = ()
    hint: Hint = Hint()
    composed: bool = False
    placeholder: bool = False

    def validate(self, value: Any) -> None:
        """Refuse a value of the right type that is outside the choices or the range."""
        if self.choices and value not in self.choices:
            choices = ", ".join(map(str, self.choices))
            raise WireloomError(f"expected one of {choices}, but got {values.describe(value)}")
        if self.hint.minimum is not None and not value >= self.hint.minimum:
            raise WireloomError(f"expected at least {self.hint.minimum}, but got {value}")
        if self.hint.maximum is not None and not value <= self.hint.maximum:
            raise WireloomError(f"expected at most {self.hint.maximum}, but got {value}")


class Signature(NamedTuple):
    inputs: Mapping[str, Port]
    outputs: Mapping[str, Port]
    help: str = ""


def read_docstring(docstring: str | None) -> tuple[str, dict[str, dict[str, str]]]:
    """The text, and the `name: help` entries of its `Args:` and `Returns:` sections."""
    text, *rest = re.split(r"^(Args|Returns):\n", inspect.cleandoc(docstring or ""), flags=re.M)
    sections: dict[str, dict[str, str]] = {"Args": {}, "Returns": {}}
    for title, body in zip(rest[::2], rest[1::2], strict=True):
        entries = re.findall(r"^( +)(\w+)(?: \(.*?\))?: (.*(?:\n\1 +.*)*)", body, flags=re.M)
        sections[title] = {name: " ".join(words.split()) for _, name, words in entries}
    return text.strip(), sections


def _port(name: str, annotation: Any) -> Port:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        port = _port(name, arguments[0])
        for extra in arguments[1:]:
            if isinstance(extra, Hint):
                port = port._replace(hint=extra)
            elif isinstance(extra, Type):
                port = port._replace(type=extra)
        return port
    if origin in (typing.Union, types.UnionType):
        options = [option for option in arguments if option is not type(None)]
        port = _port(name, options[0] if len(options) == 1 else Any)
        return port._replace(nullable=port.nullable or len(options) < len(arguments))
    if origin is Literal:
        return _port(name, type(arguments[0]))._replace(choices=arguments)
    if (origin or annotation) is list:
        item = _port(name, arguments[0]).type if arguments else values.ANY
        return Port(name, values.list_of(item), nullable=False)
    kind = _PLAIN_TYPES.get(dict if typing.is_typeddict(annotation) else origin or annotation)
    if kind is None:
        raise TypeError(f"'{name}' is annotated {annotation!r}, which no wire can carry")
    return Port(name, kind, nullable=annotation is Any, composed=annotation is Composed)


def function_signature(function: Callable[..., Any], output: str, skip: int = 0) -> Signature:
    """Inputs from the parameters after the first `skip`. Outputs from the return annotation:
    the fields of a TypedDict, else one port named `output`."""
    hints = typing.get_type_hints(function, include_extras=True)
    text, sections = read_docstring(function.__doc__)
    inputs = {}
    for name, parameter in list(inspect.signature(function).parameters.items())[skip:]:
        if parameter.kind is not parameter.VAR_KEYWORD:
            port = _port(name, hints.get(name, Any))._replace(help=sections["Args"].get(name, ""))
            if parameter.default is not parameter.empty:
                port = port._replace(required=False, default=parameter.default)
            inputs[name] = port
    returned = hints.get("return", Any)
    fields = {output: returned}
    if typing.is_typeddict(returned):
        fields = typing.get_type_hints(returned, include_extras=True)
    outputs = {
        name: _port(name, annotation)._replace(help=sections["Returns"].get(name, ""))
        for name, annotation in fields.items()
    }
    return Signature(inputs, outputs, text)


def input_port(name: str, spec: Mapping[str, Any]) -> Port:
    """The port for one of a graph's inputs. Its default and choices are still as typed."""
    kind = values.parse_type(spec.get("type") or "text")
    choices = spec.get("choices") or []
    if not isinstance(choices, list):
        raise WireloomError(f"'choices' takes a list, not {values.describe(choices)}.")
    return Port(
        name,
        kind,
        help=str(spec.get("help") or ""),
        required="default" not in spec,
        default=spec.get("default"),
        choices=tuple(map(values.to_text if kind == values.TEXT else values.unspell, choices)),
        hint=Hint(multiline=kind == values.TEXT),
    )


def input_spec(port: Port) -> dict[str, Any]:
    """The reverse of `input_port`."""
    spec = {"type": str(port.type), "help": port.help, "choices": list(port.choices)}
    spec = {key: value for key, value in spec.items() if value}
    return spec if port.required else {**spec, "default": port.default}


_SCHEMAS: dict[Type, dict[str, Any]] = {
    **{kind: {"type": "string"} for kind in (values.TEXT, values.FILE, values.IMAGE, values.BYTES)},
    values.INT: {"type": "integer"},
    values.FLOAT: {"type": "number"},
    values.BOOL: {"type": "boolean"},
    values.TABLE: {"type": "array", "items": {"type": "object"}},
    values.MESSAGES: {
        "type": "array",
        "items": {
            "type": "object",
            "properties": {"role": {"type": "string"}, "content": {"type": "string"}},
            "required": ["role", "content"],
        },
    },
}


def type_schema(kind: Type) -> dict[str, Any]:
    if kind.item:
        return {"type": "array", "items": type_schema(kind.item)}
    return dict(_SCHEMAS.get(kind, {}))


def json_schema(ports: Mapping[str, Port]) -> dict[str, Any]:
    """An object with these ports as its fields, with no `$ref`."""

    def field(port: Port) -> dict[str, Any]:
        more = {
            "description": port.help or None,
            "enum": list(port.choices) or None,
            "minimum": port.hint.minimum,
            "maximum": port.hint.maximum,
            "default": port.default if type(port.default) in (str, int, float, bool) else None,
        }
        return type_schema(port.type) | {k: v for k, v in more.items() if v is not None}

    return {
        "type": "object",
        "properties": {name: field(port) for name, port in ports.items()},
        "required": [name for name, port in ports.items() if port.required],
        "additionalProperties": False,
    }

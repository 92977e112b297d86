"""A schema as a list of fields, and those fields as ports."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from wireloom import values
from wireloom.errors import WireloomError
from wireloom.plan import Described
from wireloom.schemas import Schema, expand, object_of
from wireloom.signature import Port
from wireloom.values import Type, list_of, unspell

SCHEMA, DATA = "schema", "data"
"""A node with an input and an output of these names has the one's fields inside the other."""

CHOICE = "choice"
KINDS = ("text", "int", "float", "bool", CHOICE, "list of text", "list of int", "list of float")
_TYPES = {
    "string": values.TEXT,
    "integer": values.INT,
    "number": values.FLOAT,
    "boolean": values.BOOL,
}


class Row(NamedTuple):
    name: str
    kind: str = "text"
    help: str = ""
    choices: tuple[str, ...] = ()

    def short(self) -> Any:
        """A choice with nothing to choose from yet is any text."""
        return (list(self.choices) or "text") if self.kind == CHOICE else self.kind

    def schema(self) -> Schema:
        return expand(self.short()) | ({"description": self.help} if self.help else {})


def written(rows: Iterable[Row]) -> Any:
    """The short form where that says it all, since people read and edit these files."""
    named = {row.name: row for row in rows if row.name}
    whole = object_of({name: row.schema() for name, row in named.items()})
    short = {name: row.short() for name, row in named.items()}
    return (short if expand(short) == whole else whole) if named else None


def _fields(value: Any) -> tuple[Schema, dict[str, Schema]]:
    try:
        schema = expand(unspell(value)) if isinstance(value, dict) else {}
    except WireloomError:
        schema = {}
    fields = schema.get("properties")
    fields = fields if isinstance(fields, dict) else {}
    return schema, {name: one if isinstance(one, dict) else {} for name, one in fields.items()}


def _type_of(field: Schema) -> Type:
    if field.get("type") == "array" and isinstance(field.get("items"), dict):
        return list_of(_type_of(field["items"]))
    return _TYPES.get(str(field.get("type")), values.JSON)


def _choices(field: Schema) -> tuple[Any, ...]:
    return tuple(field["enum"]) if isinstance(field.get("enum"), list) else ()


def rows_of(value: Any) -> list[Row] | None:
    """None if a list of fields cannot say all that the schema does."""
    schema, fields = _fields(value)
    rows = []
    for name, field in fields.items():
        choices = tuple(map(str, _choices(field)))
        kind = CHOICE if choices else str(_type_of(field))
        if kind not in KINDS or any("," in choice for choice in choices):
            return None
        rows.append(Row(name, kind, str(field.get("description", "")), choices))
    same = object_of({row.name: row.schema() for row in rows})
    return rows if not value or {"additionalProperties": False, **schema} == same else None


def ports_of(value: Any) -> dict[str, Port]:
    schema, fields = _fields(value)
    needed = schema.get("required")
    return {
        name: Port(
            name,
            _type_of(field),
            str(field.get("description", "")),
            required=isinstance(needed, list) and name in needed,
            choices=_choices(field),
        )
        for name, field in fields.items()
    }


def field_ports(node: Described) -> dict[str, Port]:
    """The fields inside the node's output `data`, by name, typed as wires see them."""
    if DATA not in node.ports.outputs or SCHEMA in node.node.wires:
        return {}
    return {
        name: port._replace(type=list_of(port.type)) if node.control.spread else port
        for name, port in ports_of(node.node.values.get(SCHEMA)).items()
        if name and "." not in name and name == name.strip()
    }

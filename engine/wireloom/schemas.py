"""Schemas as people write them: JSON Schema, a map of fields, or a list of choices."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from wireloom.errors import WireloomError, suggest
from wireloom.values import describe, to_text

Schema = dict[str, Any]

_JSON_TYPES = ("object", "array", "string", "integer", "number", "boolean", "null")
_FIELD_TYPES = {"text": "string", "int": "integer", "float": "number", "bool": "boolean"}
_ONLY_IN_SCHEMAS = {"enum", "const", "anyOf", "oneOf", "allOf", "$ref", "$schema"}
_HOLD_ONE = ("items", "additionalProperties", "not", "if", "then", "else", "contains")
_HOLD_LIST = ("anyOf", "oneOf", "allOf", "prefixItems")
_HOLD_NAMED = ("properties", "patternProperties", "$defs", "definitions")
_KEYWORDS = {
    *(*_HOLD_ONE, *_HOLD_LIST, *_HOLD_NAMED, *_ONLY_IN_SCHEMAS),
    *("type", "required", "title", "description", "default", "examples", "format", "pattern"),
    *("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "uniqueItems"),
}


def read_schema(written: Any) -> Schema | None:
    """A valid JSON Schema that refers to nothing outside itself, or None if `written` is empty."""
    if isinstance(written, str) and written.strip():
        try:
            written = json.loads(written)
        except ValueError as error:
            raise WireloomError(f"the schema is text that is not JSON: {error}.") from None
    if not written or (isinstance(written, str) and not written.strip()):
        return None
    if not isinstance(written, Mapping | list):
        raise WireloomError(
            f"a schema is JSON Schema, a map of fields or a list of choices, "
            f"not {describe(written)}."
        )
    schema = expand(written)
    _check(schema)
    return schema


def _is_json_schema(written: Mapping[str, Any]) -> bool:
    if _ONLY_IN_SCHEMAS & written.keys() or isinstance(written.get("properties"), Mapping):
        return True
    kinds = written.get("type")
    if not kinds or any(kind not in _JSON_TYPES for kind in _listed(kinds)):
        return False
    # Beside fields such as `name: string`, `type` is one more field.
    others = [value for key, value in written.items() if key not in _KEYWORDS]
    return not any(value in (*_JSON_TYPES, *_FIELD_TYPES) for value in others)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def expand(written: Any) -> Schema:
    """JSON Schema for any of the three forms, not yet checked."""
    if isinstance(written, Mapping):
        if _is_json_schema(written):
            return dict(written)
        return object_of({str(name): expand(field) for name, field in written.items()})
    if isinstance(written, list) and len(written) == 1 and isinstance(written[0], Mapping):
        return {"type": "array", "items": expand(written[0])}
    if isinstance(written, list) and written:
        return one_of(written)
    spelling = " ".join(to_text(written).lower().split())
    if spelling.startswith("list of "):
        return {"type": "array", "items": expand(spelling.removeprefix("list of "))}
    if (kind := _FIELD_TYPES.get(spelling, spelling)) not in _JSON_TYPES:
        hint = suggest(spelling, [*_FIELD_TYPES, "list of text"], "A field is one of")
        raise WireloomError(f"the schema has a field of the unknown type '{spelling}'.{hint}")
    return {"type": kind}


def object_of(fields: Mapping[str, Schema]) -> Schema:
    """An object with all of these fields and no other."""
    closed = {"required": list(fields), "additionalProperties": False}
    return {"type": "object", "properties": dict(fields), **closed}


def one_of(choices: list[Any]) -> Schema:
    texts = all(isinstance(choice, str) for choice in choices)
    return {"type": "string", "enum": choices} if texts else {"enum": choices}


def _check(schema: Schema) -> None:
    import jsonschema

    def follow(part: Schema) -> Schema:
        if "$ref" in part:
            _target(schema, part["$ref"])
        return part

    dialect = {"$schema": str(schema.get("$schema"))}
    validator = jsonschema.validators.validator_for(dialect, jsonschema.Draft202012Validator)
    try:
        validator.check_schema(schema)
    except jsonschema.SchemaError as error:
        place = ".".join(map(str, error.absolute_path)) or "its top"
        raise WireloomError(f"the schema is not valid at {place}: {error.message}.") from None
    rewritten(schema, follow)


def _target(root: Schema, reference: str) -> Any:
    import referencing.exceptions
    import referencing.jsonschema

    resource = referencing.jsonschema.DRAFT202012.create_resource(root)
    try:
        return referencing.Registry().resolver_with_root(resource).lookup(reference).contents
    except referencing.exceptions.Unresolvable:
        raise WireloomError(
            f"the schema refers to '{reference}', which is not in it. Put that under $defs."
        ) from None


def _with_parts(schema: Schema, change: Callable[[Any], Any]) -> Schema:
    changed = dict(schema)
    for key, value in schema.items():
        if key in _HOLD_NAMED and isinstance(value, Mapping):
            changed[key] = {name: change(part) for name, part in value.items()}
        elif key in _HOLD_LIST and isinstance(value, list):
            changed[key] = list(map(change, value))
        elif key in _HOLD_ONE:
            changed[key] = change(value)
    return changed


def rewritten(schema: Any, change: Callable[[Schema], Schema]) -> Any:
    """The schema with `change` applied to each schema inside it, and then to itself."""
    if not isinstance(schema, dict):
        return schema
    return change(_with_parts(schema, lambda part: rewritten(part, change)))


def inlined(root: Schema, most: int = 200) -> Schema:
    """With no `$ref`. One that leads back into itself, or past the first `most`, takes anything."""

    def inline(schema: Any, within: tuple[str, ...]) -> Any:
        nonlocal most
        if not isinstance(schema, dict):
            return schema
        own = {k: v for k, v in schema.items() if k not in ("$ref", "$defs", "definitions")}
        own = _with_parts(own, lambda part: inline(part, within))
        if (reference := schema.get("$ref")) is None or reference in within or most <= 0:
            return own
        most -= 1
        target = inline(_target(root, reference), (*within, reference))
        return {**target, **own} if isinstance(target, dict) else own

    return dict(inline(root, ()))

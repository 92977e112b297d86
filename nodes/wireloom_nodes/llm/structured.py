"""Telling a model the form of its answer, and reading data out of what it wrote."""

import json
import math
import re
from typing import Any

from wireloom.questions import misfit
from wireloom.schemas import Schema, inlined
from wireloom.values import to_text

_SHOWN_CHARACTERS = 400
_NOTED = (
    *("format", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("multipleOf", "minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "default"),
)
_OPENING = re.compile(r"^[ \t]*```\w*\s*|[{\[]", re.MULTILINE)
_MOST_OPENINGS = 20


def notes(schema: Schema) -> str:
    """Its description, with the bounds and default in words."""
    bounds = [f"{key} {to_text(schema[key])}" for key in _NOTED if key in schema]
    said = [str(schema.get("description") or ""), *(one for one in bounds if len(one) < 100)]
    return "; ".join(filter(None, said))


def sketch(schema: Schema) -> str:
    """The shape of a fitting value. Shown the JSON Schema itself, a small model copies it."""
    return _sketch(inlined(schema))


def _sketch(schema: Any) -> str:
    if not isinstance(schema, dict):
        return "any"
    kind = schema.get("type", "any")
    if "enum" in schema or "const" in schema:
        choices = schema.get("enum") or [schema.get("const")]
        shape = " | ".join(json.dumps(choice, ensure_ascii=False) for choice in choices)
    elif options := schema.get("anyOf") or schema.get("oneOf"):
        shape = " | ".join(map(_sketch, options))
    elif fields := schema.get("properties"):
        needed = schema.get("required", ())
        pairs = (
            f'"{name}"{"" if name in needed else " (optional)"}: {_sketch(field)}'
            for name, field in fields.items()
        )
        shape = f"{{{', '.join(pairs)}}}"
    elif "items" in schema:
        shape = f"[{_sketch(schema['items'])}, ...]"
    else:
        shape = " | ".join(kind) if isinstance(kind, list) else kind
    return f"{shape} ({notes(schema)})" if notes(schema) else shape


def _finite(spelling: str) -> float:
    if not math.isfinite(number := float(spelling)):
        raise ValueError(f"{spelling} is not a number that JSON can hold")
    return number


# Not strict, because models put real line breaks inside strings.
_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite, strict=False)


def values_in(text: str) -> list[Any]:
    """The whole text as JSON, else the JSON that stands in a fence or among its words.

    Raises ValueError if there is none, or if some is broken: a piece of it is not the answer.
    """
    try:
        return [_DECODER.decode(text)]
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except ValueError as error:
        fault = error
    found, position = [], 0
    for _ in range(_MOST_OPENINGS):
        if not (opening := _OPENING.search(text, position)):
            break
        start = opening.end() if "`" in opening[0] else opening.start()
        try:
            value, position = _DECODER.raw_decode(text, start)
            found.append(value)
        except RecursionError:
            raise ValueError("it is nested too deeply") from None
        except ValueError:
            if re.compile(r'[{\[]\s*["{\[]').match(text, start):
                raise
            position = opening.end()
    if not found:
        raise fault
    return found


def read_data(text: str, schema: Schema) -> tuple[Any, str]:
    """The data in a reply and "", or None and what is wrong."""
    try:
        values = values_in(text)
    except ValueError as error:
        return None, f"it is not JSON ({error})" if text.strip() else "it is empty"
    fitting = [value for value in values if not misfit(value, schema)]
    if not fitting:
        fault = misfit(values[-1], schema)
        half = _SHOWN_CHARACTERS // 2
        return None, fault if len(fault) <= 2 * half else f"{fault[:half]} … {fault[-half:]}"
    if any(value != fitting[0] for value in fitting):
        return None, "it holds more than one answer"
    return fitting[0], ""

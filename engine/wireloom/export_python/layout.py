"""Python expressions, laid out as a formatter would."""

import json
import keyword
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from wireloom.values import Spelled

WIDTH = 88


class Code(str):
    """Text that is Python already."""


class Bracketed(NamedTuple):
    """Each item is what stands before a value, such as `name=`, and that value."""

    opening: str
    items: list[tuple[str, Any]]
    closing: str


def is_name(text: str) -> bool:
    # Python reads "ﬁ" in a name as "fi".
    plain = unicodedata.is_normalized("NFKC", text) and not text.startswith("_")
    return text.isidentifier() and plain and not keyword.iskeyword(text)


def quoted(text: str) -> str:
    if '"' in text or not text.replace("\n", "").isprintable():
        return repr(text)
    return json.dumps(text, ensure_ascii=False)


def verbatim(source: str) -> Any:
    """Source code as a literal with nothing escaped, where there is such a literal."""
    if source.endswith("\n") and source.replace("\n", "").replace("\t", "").isprintable():
        for quote in ('"""', "'''"):
            if quote not in source:
                start = f"r{quote}" if "\\" in source else f"{quote}\\\n"
                return Code(f"{start}{source}{quote}")
    return source


def call(function: str, arguments: Iterable[Any], keywords: Mapping[str, Any]) -> Bracketed:
    items = [("", value) for value in arguments]
    for name, value in keywords.items():
        items.append((f"{name}=", value) if is_name(name) else ("**", {name: value}))
    return Bracketed(f"{function}(", items, ")")


def _shaped(value: Any) -> Bracketed | Code:
    match value:
        case Code() | Bracketed():
            return value
        case Spelled():
            return _shaped(value.value)
        case str():
            return Code(quoted(value))
        case list():
            return Bracketed("[", [("", item) for item in value], "]")
        case dict():
            return Bracketed("{", [(f"{_flat(key)}: ", item) for key, item in value.items()], "}")
        case float() if not math.isfinite(value):
            return Code(f'float("{value}")')
    return Code(repr(value))


def _flat(value: Any) -> str:
    shape = _shaped(value)
    if isinstance(shape, Code):
        return shape
    return shape.opening + _joined(shape) + shape.closing


def _joined(shape: Bracketed) -> str:
    return ", ".join(before + _flat(item) for before, item in shape.items)


def _pieces(text: str, room: int) -> list[str]:
    """A piece for each line with the blank ones after it, and long lines cut between words."""
    most = max(room - 8, 20)
    return re.findall(rf"[^\n]{{0,{most}}}(?:\n+|\Z)|[^\n]{{1,{most}}} |[^ \n]+[ \n]*", text)[:-1]


def render(before: str, value: Any, indent: str = "") -> str:
    """`before` and the value, on as many lines as that takes. Only later lines are indented."""
    flat, inner = before + _flat(value), indent + "    "
    if len(indent + flat) < WIDTH and "\n" not in flat:
        return flat
    if type(value) is str and value.count("\n") > 4 and isinstance(block := verbatim(value), Code):
        return before + block
    if type(value) is str and len(pieces := _pieces(value, WIDTH - len(inner))) > 1:
        return f"{before}(\n" + "".join(f"{inner}{quoted(one)}\n" for one in pieces) + f"{indent})"
    shape = _shaped(value)
    if isinstance(shape, Code):
        return flat
    body = _joined(shape)
    if len(inner + body) > WIDTH or "\n" in body or shape.closing != ")":
        body = f"\n{inner}".join(f"{render(*item, inner)}," for item in shape.items)
    return f"{before}{shape.opening}\n{inner}{body}\n{indent}{shape.closing}"

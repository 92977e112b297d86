"""From a query with `{{name}}` in it to SQL with bound parameters."""

import itertools
import re
from typing import Any, NamedTuple

from wireloom.errors import NodeError
from wireloom.values import Composed, Table, to_text

_MARK = "\0"
_TOKENS = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))
    |(?P<name>"[^"]*"|\$(?P<tag>[^\W\d]*)\$.*?\$(?P=tag)\$|\b[eE]'(?:[^'\\]|\\.|'')*')
    |(?P<text>'[^']*(?:''[^']*)*')
    |(?P<among>(?:\bNOT\s+)?\bIN\s*(?:\(\s*\0\s*\)|\0))
    |\0""",
    re.S | re.X | re.I,
)


class Statement(NamedTuple):
    text: str
    parameters: tuple[Any, ...] = ()


def bind(query: Composed, dialect: str) -> Statement:
    """A query that is wired in whole is SQL. Within typed SQL, a wired value is only a value."""
    parts = [part for part in query.parts if not part.typed or part.text.strip()]
    is_whole = len(parts) == 1 or all(part.typed for part in parts)
    text = "".join(part.text if part.typed or is_whole else " " for part in query.parts)
    if _MARK in text:
        raise NodeError("the query holds a NUL character. Remove it.")
    if is_whole:
        return Statement(text)
    wired = (part.value for part in parts if not part.typed)
    parameters: list[Any] = []

    def mark(value: Any) -> str:
        plain = value is None or isinstance(value, bool | int | float | bytes)
        parameters.append(value if plain else to_text(value))
        return f"{'?' if dialect == 'sqlite' else '$'}{len(parameters)}"

    def among(words: str, value: Any) -> str:
        negated = words[:3].upper() == "NOT"
        if isinstance(value, Table) and len(value.columns) == 1:
            value = [row[0] for row in value.rows]
        if value == []:
            return "NOT " * negated + "IN ()" if dialect == "sqlite" else _nothing(dialect, negated)
        marks = ", ".join(map(mark, value if isinstance(value, list) else [value]))
        return f"{'NOT ' * negated}IN ({marks})"

    def within(literal: str) -> str:
        """`'%{{word}}%'` is how people write a value within a text."""
        pieces = literal[1:-1].split(_MARK)
        marks = [mark(to_text(value)) for value in itertools.islice(wired, len(pieces) - 1)]
        if pieces == ["", ""]:
            return marks[0]
        joined = "".join(f"'{a}' || {b} || " for a, b in zip(pieces, marks, strict=False))
        return f"({joined}'{pieces[-1]}')"

    def replace(token: re.Match[str]) -> str:
        count = token[0].count(_MARK)
        if not count:
            return token[0]
        if token["name"]:
            raise NodeError(
                "a {{placeholder}} is a bound value, so it cannot stand within a quoted name or "
                "an E'' or $$ text. To make SQL from text, wire a `template` to `query`."
            )
        if token["comment"]:
            list(itertools.islice(wired, count))
            return " "
        if token["text"]:
            return within(token[0])
        return among(token[0], next(wired)) if token["among"] else mark(next(wired))

    marked = "".join(part.text if part.typed else _MARK for part in query.parts)
    return Statement(_TOKENS.sub(replace, marked), tuple(parameters))


def _nothing(dialect: str, negated: bool) -> str:
    empty = "'{}'" if dialect == "postgres" else "[]"
    return f"<> ALL({empty})" if negated else f"= ANY({empty})"

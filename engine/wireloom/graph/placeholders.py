"""`{{name}}` in typed text."""

import functools
import re
from collections.abc import Iterator, Mapping
from typing import Any

from wireloom.values import Composed, Part, fill_gaps, to_text

# A dotted name is matched only so that `check` can explain that it is not a reference.
PLACEHOLDER = re.compile(r"\\\{\{|\{\{ *([^\W\d][\w-]*(?:\.[\w-]+)*) *\}\}")


@functools.lru_cache(maxsize=32768)
def split(text: str) -> tuple[str, ...]:
    """Plain text and names in turn, with plain text first and last."""
    pieces, start = [""], 0
    for match in PLACEHOLDER.finditer(text):
        pieces[-1] += text[start : match.start()]
        if match[1]:
            pieces += [match[1], ""]
        else:
            pieces[-1] += "{{"
        start = match.end()
    pieces[-1] += text[start:]
    return tuple(pieces)


def templates_in(value: Any) -> Iterator[str]:
    """The texts in a typed value, at any depth, that may need filling."""
    if isinstance(value, str):
        if "{{" in value:
            yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from templates_in(item)


def names_in(value: Any) -> list[str]:
    return list({name: None for text in templates_in(value) for name in split(text)[1::2]})


def fill(value: Any, inputs: Mapping[str, Any]) -> Any:
    """Fill every text in a typed value, in one pass: what is filled in is never expanded."""
    if isinstance(value, str):
        if "{{" not in value:
            return value
        pieces = list(split(value))
        for index in range(1, len(pieces), 2):
            given = inputs[pieces[index]]
            pieces[index] = given if type(given) is str else to_text(given)
        return "".join(pieces)
    if isinstance(value, list):
        return [fill(item, inputs) for item in value]
    if isinstance(value, dict):
        return {key: fill(item, inputs) for key, item in value.items()}
    return value


def _wired(value: Any) -> Part:
    return Part(to_text(value), False, value)


def compose(text: str, inputs: Mapping[str, Any]) -> Composed:
    """Like `fill`, but the result knows which of its parts were wired in."""
    return Composed(
        _wired(fill_gaps(inputs[piece])) if index % 2 else Part(piece, True)
        for index, piece in enumerate(split(text))
    )

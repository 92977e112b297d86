r"""The part of JSON Schema that llama.cpp, and so Ollama and LM Studio, can make a grammar of.

What it cannot is not always refused: `\d` in a pattern crashes Ollama's runner, and has llama.cpp
write freely. So that is rewritten or left out here. The reply is checked against the whole schema.
"""

import re

from wireloom.schemas import Schema, rewritten

_MOST_REPEATS = 1_000
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
_CLASSES = {r"\d": "0-9", r"\w": "A-Za-z0-9_", r"\s": " "}
_KNOWN_ESCAPES = set('xutrn\\"[]')
_PIECE = re.compile(r"\\.|\[(?:\\.|[^\]\\])+\]|\(\?.|\{\d*,?\d*\}|.", re.DOTALL)


class _Unsupported(Exception):
    pass


def _member(found: re.Match[str]) -> str:
    """An escape, as it is written inside square brackets."""
    escape, letter = found[0], found[0][1]
    if escape in _CLASSES or letter in _KNOWN_ESCAPES:
        return _CLASSES.get(escape, escape)
    if letter.isalnum() or not letter.isascii():
        raise _Unsupported
    return f"\\x{ord(letter):02X}"


def _piece(found: re.Match[str]) -> str:
    piece = found[0]
    if piece == "(?:":
        return "("
    if piece.startswith("(?") or piece in ("^", "$", "[", "]", "{", "}", "\\"):
        raise _Unsupported
    if piece[0] == "{" and any(int(n) > _MOST_REPEATS for n in re.findall(r"\d+", piece)):
        raise _Unsupported
    if piece[0] == "\\" and (piece[1] in _KNOWN_ESCAPES or piece[1] in "^$.()|{}*+?"):
        return piece
    if piece[0] in "\\[":
        members = re.sub(r"\\.", _member, piece, flags=re.DOTALL)
        return members if piece[0] == "[" else f"[{members}]"
    return piece


def _pattern(pattern: str) -> str | None:
    if len(pattern) < 3 or pattern[0] != "^" or pattern[-1] != "$":
        return None
    try:
        return f"^{_PIECE.sub(_piece, pattern[1:-1])}$"
    except _Unsupported:
        return None


def _part(part: Schema) -> Schema:
    kept = {k: v for k, v in part.items() if k not in _COUNTS or v <= _MOST_REPEATS}
    pattern = _pattern(kept.pop("pattern", ""))
    return kept | {"pattern": pattern} if pattern else kept


def grammatical(schema: Schema | None) -> Schema | None:
    return schema and dict(rewritten(schema, _part))

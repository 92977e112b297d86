"""JSON text."""

import json
import re
from typing import Any

from wireloom.formats.spans import TOO_DEEP, Span, SyntaxFault, line_at, pasted_slip
from wireloom.settings import Limits
from wireloom.values import Spelled

_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[{}\[\]]|[^\s,:{}\[\]"]+')
_ONE_LINE = 60


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data = dict(pairs)
    if len(data) < len(pairs):
        raise KeyError
    return data


def _too_deep(data: Any, limit: int) -> bool:
    level = [data] if isinstance(data, dict | list) else []
    for _ in range(limit):
        level = [
            item
            for outer in level
            for item in (outer.values() if type(outer) is dict else outer)
            if type(item) is dict or type(item) is list
        ]
        if not level:
            return False
    return True


def _explain(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not before and not rest:
        return "It is empty."
    if before.endswith(",") and rest.startswith(("}", "]")):
        return f"Remove the comma before this {rest[0]}."
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments. Remove this one, or use YAML."
    return pasted_slip(rest[:3]) or f"{error.msg.removesuffix(' at')} (column {error.colno})."


def parse_json(text: str, limits: Limits) -> Any:
    """Strict about repeated keys, which plain parsers let overwrite each other."""
    try:
        data = json.loads(text, object_pairs_hook=_unique)
        if not _too_deep(data, limits.data_depth):
            return data
    except json.JSONDecodeError as error:
        raise SyntaxFault(f"this is not valid JSON. {_explain(error)}", error.lineno) from None
    except ValueError:
        raise SyntaxFault("a number in this file has too many digits.", 0) from None
    except KeyError:
        json_spans(text)
    except RecursionError:
        pass
    raise SyntaxFault(limits.exceeded("data_depth", TOO_DEEP), 0)


def json_spans(text: str) -> Span:
    """For text that `json` has accepted, at least up to a repeated key."""
    root = Span(0, 0, "[")
    stack, key = [root], None
    for token in _TOKEN.finditer(text):
        parent, first = stack[-1], text[token.start()]
        if first in "}]":
            stack.pop().end = token.end()
        elif parent.style == "{" and key is None:
            key = token
        else:
            span = Span(token.start(), token.end(), first if first in "{[" else "")
            name: str | int = len(parent.children)
            if key:
                name, (span.key_start, span.key_end) = json.loads(key[0]), key.span()
                if name in parent.children:
                    reason = f"the key '{name}' is repeated. Rename or remove one."
                    raise SyntaxFault(reason, line_at(text, key.start()))
            parent.children[name], key = span, None
            if span.style:
                stack.append(span)
    return root.children[0]


def dump_json(value: Any, indent: str = "") -> str:
    """Indented, but with short lists and maps of scalars on one line."""
    if isinstance(value, dict):
        inner, brackets = list(value.values()), "{}"
        keys = [f"{json.dumps(key, ensure_ascii=False)}: " for key in value]
    elif isinstance(value, list | tuple):
        inner, brackets, keys = list(value), "[]", [""] * len(value)
    else:
        return json.dumps(value.value if isinstance(value, Spelled) else value, ensure_ascii=False)
    entries = [key + dump_json(item, indent + "  ") for key, item in zip(keys, inner, strict=True)]
    flat = not any(isinstance(item, dict | list | tuple) for item in inner)
    if flat and sum(map(len, entries)) <= _ONE_LINE:
        return brackets[0] + ", ".join(entries) + brackets[1]
    lines = ",\n".join(f"{indent}  {entry}" for entry in entries)
    return f"{brackets[0]}\n{lines}\n{indent}{brackets[1]}"

"""JSON as people paste it: a few members without their object, in a fence, with comments."""

import json
import re
from collections import Counter
from typing import Any

from wireloom.formats import SyntaxFault, parse_json
from wireloom.formats.spans import TOO_DEEP
from wireloom.settings import Limits

_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?'
_COMMENT = re.compile(
    rf"({_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)|^[ \t]*(?:```\w*|#[^\n]*)|\xa0", re.S | re.M
)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+(?:[\]}}]|\Z))", re.S)
_MEMBER = re.compile(rf"\s*+{_STRING}\s*:", re.S)
_CURLED = str.maketrans("“”‘’\xa0", "\"\"'' ")


def _blank(match: re.Match[str]) -> str:
    return match[1] or re.sub(r"[^\n]", " ", match[0])


def parse_pasted(text: str, limits: Limits) -> tuple[Any, list[str]]:
    """The data, and notes on it. Lines keep their numbers for errors."""
    if '"' not in text:
        text = text.translate(_CURLED)
    text = _LAST_COMMA.sub(_blank, _COMMENT.sub(_blank, text))
    repeated: list[str] = []

    def last_wins(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(data := dict(pairs)) < len(pairs):
            repeated.extend(key for key, n in Counter(key for key, _ in pairs).items() if n > 1)
        return data

    try:
        whole = f"{{{text}}}" if _MEMBER.match(text) else text
        data = json.loads(whole, strict=False, object_pairs_hook=last_wins)
        # Half of a surrogate pair could not be written to any file.
        clean = json.dumps(data, ensure_ascii=False).encode(errors="replace").decode()
    except json.JSONDecodeError as error:
        reason = f"this is not valid JSON: {error.msg.removesuffix(' at')} (column {error.colno})."
        raise SyntaxFault(reason, error.lineno) from None
    except ValueError:
        raise SyntaxFault("a number in this file has too many digits.", 0) from None
    except RecursionError:
        raise SyntaxFault(limits.exceeded("data_depth", TOO_DEEP), 0) from None
    notes = [f"'{key}' is given more than once. The last one counts." for key in set(repeated)]
    return parse_json(clean, limits), sorted(notes)

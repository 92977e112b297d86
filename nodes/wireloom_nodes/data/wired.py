"""Typed text with values wired into it."""

import json
import re
from collections.abc import Callable
from typing import Any

from wireloom.errors import NodeError
from wireloom.values import Composed, File, Image, fill_gaps, to_json


def unwrap(content: Any) -> Any:
    """`{{rows}}` with nothing around it stands for the value itself, not for its text."""
    if isinstance(content, Composed):
        parts = [part for part in content.parts if not part.typed or part.text.strip()]
        if len(parts) == 1 and not parts[0].typed:
            return fill_gaps(parts[0].value)
    return content


def escaped(text: Composed, escape: Callable[[str], str]) -> str:
    return "".join(part.text if part.typed else escape(part.text) for part in text.parts)


def json_text(value: Any) -> str:
    def refuse(other: Image | File | bytes) -> str:
        if isinstance(other, File):
            return str(other)
        raise NodeError("JSON text cannot hold an image or bytes. Use to_base64 first.")

    return json.dumps(to_json(value, refuse))


def filled_json(text: Composed) -> str:
    """Within quotes a wired value is escaped; elsewhere it becomes a JSON value."""
    filled, typed = "", ""
    for part in text.parts:
        if part.typed:
            filled, typed = filled + part.text, typed + part.text
        elif re.sub(r"\\.", "", typed).count('"') % 2:
            filled += json.dumps(part.text)[1:-1]
        else:
            filled += json_text(part.value)
    return filled

"""Nodes that turn text into other values and back: JSON and base64."""

import base64
import re

from wireloom.errors import NodeError
from wireloom.pack import Context, node
from wireloom.signature import Json
from wireloom.values import describe
from wireloom_nodes.data.text import Long


@node(output="data", category="Data")
def parse_json(run: Context, text: Long) -> Json:
    """Read the JSON in a text, also where a model put it in a fence or wrote words around it.

    Args:
        text: Text that holds one JSON value. Broken or unfinished JSON is an error.

    Returns:
        data: The value. A wire can go on into it, as in `data.title`.
    """
    from wireloom.tables.structured import find_json

    return find_json(text, run.limits)


@node(output="text", category="Data", pure=True)
def to_base64(content: bytes) -> str:
    """Encode as base64.

    Args:
        content: Bytes, an image, a file's content, or text (as UTF-8).

    Returns:
        text: The base64, on one line.
    """
    return base64.b64encode(content).decode()


@node(output="bytes", category="Data", pure=True)
def from_base64(text: Long) -> bytes:
    """Decode base64: plain, URL-safe or a `data:` address.

    Args:
        text: The base64. Line breaks and missing padding do no harm.

    Returns:
        bytes: The content. It can be wired to an input that takes an image or text.
    """
    code = "".join(re.sub(r"\A\s*data:[^,]*;base64,", "", text).split()).rstrip("=")
    code = code.replace("-", "+").replace("_", "/")
    try:
        return base64.b64decode(code + "=" * (-len(code) % 4), validate=True)
    except ValueError:
        raise NodeError(f"{describe(text)} is not base64, or is cut short.") from None

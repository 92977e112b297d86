"""Making a value fit a port."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from wireloom.errors import WireloomError, counted
from wireloom.values.objects import (
    SKIPPED,
    Call,
    Composed,
    File,
    Gapped,
    Image,
    Part,
    Spelled,
    Table,
)
from wireloom.values.paths import confine
from wireloom.values.types import ANY, BOOL, CALL, FILE, IMAGE, JSON, MESSAGES, TABLE, TEXT, Type

_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "off", "0"), False)


def describe(value: Any, width: int = 60) -> str:
    """A value in a few words, for a message."""
    match value:
        case str():
            return "the text " + repr(
                value[: width - 1] + "…" if len(value) > width else str(value)
            )
        case list():
            return f"a list of {counted(len(value), 'item')}"
        case dict():
            return "an object"
        case Table():
            return f"a table of {counted(len(value), 'row')}"
        case Image():
            return "an image"
        case File():
            return f"the file {value}"
        case bytes():
            return counted(len(value), "byte")
        case Call():
            return f"a call of '{value.name}'"
    return to_text(value)


def to_json(value: Any, other: Callable[[Image | File | bytes], Any] | None = None) -> Any:
    """The value as strictly valid JSON data. `other` says what stands for images, files, bytes."""
    match value:
        case float():
            return value if math.isfinite(value) else None
        case list() | tuple():
            return [to_json(item, other) for item in value]
        case dict():
            return {key: to_json(item, other) for key, item in value.items()}
        case Table():
            return to_json(value.records(), other)
        case Image() | File() | bytes():
            return (other or _stand_in)(value)
        case Call():
            return value.name
    return None if value is SKIPPED else value


def _stand_in(value: Image | File | bytes) -> str:
    return f"[{describe(value)}]" if isinstance(value, bytes) else to_text(value)


def to_text(value: Any) -> str:
    """Data as JSON, a table as Markdown, a list of texts as paragraphs, a file as its path."""
    match value:
        case str():
            return value if type(value) is str else str(value)
        case File():
            return str(value)
        case Call():
            return value.name
        case Image():
            return "[image {}×{}]".format(*value.size)
        case bytes():
            return value.decode(errors="replace")
        case Table():
            lines = [value.columns, ["---"] * len(value.columns), *value.rows]
            return "\n".join(f"| {' | '.join(map(_cell, line))} |" for line in lines)
        case list() if value:
            present = [item for item in value if item is not None and item is not SKIPPED]
            if all(isinstance(item, str) for item in present):
                return "\n\n".join(present)
    return json.dumps(to_json(value), ensure_ascii=False)


def _cell(value: Any) -> str:
    text = "" if value is None else to_text(value)
    return "<br>".join(text.replace("|", "\\|").splitlines())


def _int(value: Any) -> int | None:
    if isinstance(value, str):
        try:
            return int(value)
        except ValueError:
            value = float(value)
    if type(value) is float and value.is_integer():
        return int(value)
    return value if type(value) is int else None


def _float(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) or isinstance(value, str) else None


def _bytes(value: Any) -> bytes | None:
    match value:
        case str():
            return value.encode()
        case File():
            return value.path.read_bytes()
        case Image():
            return value.data
    return value if isinstance(value, bytes) else None


def _image(value: Any) -> Image | None:
    if isinstance(value, File | bytes):
        value = Image(value.path if isinstance(value, File) else value)
        _ = value.format  # reads the header, so that what is no picture fails here
    return value if isinstance(value, Image) else None


def _table(value: Any) -> Table | None:
    if isinstance(value, dict):
        value = [value]
    if isinstance(value, list) and all(row is None or isinstance(row, dict) for row in value):
        return Table.from_records([row for row in value if row is not None])
    return value if isinstance(value, Table) else None


def _messages(value: Any) -> list[dict[str, Any]] | None:
    if isinstance(value, str):
        return [{"role": "user", "content": str(value)}]
    if isinstance(value, Table):
        value = value.records()
    messages = value if isinstance(value, list) else [value]
    if all(isinstance(one, dict) and "role" in one and "content" in one for one in messages):
        return messages
    raise WireloomError("each message needs a role and a content")


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "text": to_text,
    "int": _int,
    "float": _float,
    "bool": lambda value: value if type(value) is bool else None,
    "json": lambda value: value.records() if isinstance(value, Table) else value,
    "bytes": _bytes,
    "file": lambda value: value if isinstance(value, File) else None,
    "image": _image,
    "table": _table,
    "messages": _messages,
    "call": lambda value: value if isinstance(value, Call) else None,
    "any": lambda value: value,
}


def convert(value: Any, kind: Type, folder: Path) -> Any:
    """Fit a wired value to a type. Null and skipped pass. Text names a file within `folder`."""
    if value is None or value is SKIPPED:
        return value
    if kind.item:
        if isinstance(value, Table) and kind.item != TABLE:
            value = value.records()
        if not isinstance(value, list):
            value = [value]
        if kind.item == ANY:
            return value
        if kind.item == CALL:  # one node may give several tools
            value = [one for some in value for one in (some if isinstance(some, list) else [some])]
            value = [one for one in value if one is not None and one is not SKIPPED]
        items = [convert(item, kind.item, folder) for item in value]
        return Gapped(items) if type(value) is Gapped else items
    if isinstance(value, str) and (kind == FILE or (kind == IMAGE and type(value) is Composed)):
        path = value if isinstance(value, Composed) else Composed([Part(value, typed=False)])
        value = File(confine(path, folder))
    try:
        fitted = _CONVERTERS[kind.name](value)
    except FileNotFoundError as error:
        raise WireloomError(f"there is no file {error.filename}") from None
    except (ValueError, OverflowError, OSError):
        fitted = None
    if fitted is None:
        raise WireloomError(f"expected {kind}, but got {describe(value)}")
    return fitted


def unspell(value: Any) -> Any:
    """Typed data with its numbers and truths as values, however they were spelled."""
    match value:
        case Spelled():
            return value.value
        case list() | tuple():
            return [unspell(item) for item in value]
        case dict():
            return {key: unspell(item) for key, item in value.items()}
    return value


def from_literal(value: Any, kind: Type, folder: Path) -> Any:
    """Fit a value that a person typed: text may spell a truth, or any path from `folder`."""
    if kind.item and isinstance(value, list | tuple):
        return [from_literal(item, kind.item, folder) for item in value]
    if kind.item and not isinstance(value, Table | None):
        return [from_literal(value, kind.item, folder)]
    if isinstance(value, Path):
        value = File(folder / value)
    elif isinstance(value, str) and kind in (FILE, IMAGE):
        value = File(folder / Path(value).expanduser())
    elif kind == BOOL and isinstance(value, str | int):
        value = _TRUTHS.get(str(value).strip().lower(), value)
    elif kind not in (TEXT, MESSAGES) or not isinstance(value, str):
        value = unspell(value)
    return value if kind in (ANY, JSON) else convert(value, kind, folder)

"""A transcript as a file: plain text to read, or JSON for programs."""

import json
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wireloom.files import write_atomic
from wireloom.values import to_json, to_text
from wireloom_editor.conversation.entries import Entry

FORMAT = 1
KINDS = {"txt": "Text", "json": "JSON"}


def _words(entry: Entry) -> str:
    value = "" if entry.value is None else to_text(entry.value)
    lines = [value]
    if entry.kind == "heading":
        lines = [f"== {entry.name} =="]
    elif entry.kind == "tool":
        lines = [f"{entry.name}({value})"]
        lines += [] if entry.result is None else [f"-> {to_text(entry.result)}"]
    elif entry.name:
        lines = [f"{entry.name}:", value]
    lines += [f"Failed: {entry.failure}"] if entry.failure else []
    return textwrap.indent("\n".join(lines).rstrip(), "    " * entry.depth)


def _data(entry: Entry) -> dict[str, Any]:
    fields = {"kind": entry.kind, "depth": entry.depth, "name": entry.name}
    if entry.kind == "tool":
        fields |= {"arguments": entry.value, "result": entry.result}
    elif entry.kind != "heading":
        fields["text"] = entry.value
    return fields | {"failure": entry.failure} if entry.failure else fields


def save(entries: Iterable[Entry], path: Path) -> None:
    if path.suffix.lower() == ".json":
        data = {"transcript": FORMAT, "entries": to_json(list(map(_data, entries)))}
        text = json.dumps(data, ensure_ascii=False, indent=2)
    else:
        text = "\n\n".join(map(_words, entries))
    write_atomic(path, f"{text}\n".encode(errors="replace"))

"""A run's outputs on standard output, with pictures and bytes saved as files."""

import json
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wireloom.cli.progress import printable
from wireloom.files import write_new
from wireloom.formats.graph_file import shown_path
from wireloom.values import File, Image, Table, to_json, to_text


def _saved(value: Any, stem: str, out: Path) -> Any:
    """The value with a path in place of each picture, file and bytes."""
    match value:
        case File():
            return shown_path(value.path)
        case Image():
            return shown_path(write_new(out / f"{stem}{value.suffix}", value.data))
        case bytes():
            return shown_path(write_new(out / f"{stem}.bin", value))
        case list():
            width = len(str(len(value)))
            return [
                item if type(item) is str else _saved(item, f"{stem}-{number:0{width}}", out)
                for number, item in enumerate(value, 1)
            ]
        case dict():
            return {key: _saved(item, f"{stem}-{_safe(key)}", out) for key, item in value.items()}
        case Table():
            return Table(value.columns, _saved(value.rows, stem, out))
    return value


def _safe(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name)[:40]


def _plain(value: Any) -> str:
    return (
        to_text(value)
        if isinstance(value, str | Table)
        else json.dumps(to_json(value), ensure_ascii=False, indent=2)
    )


def print_outputs(outputs: Mapping[str, Any], out: Path, as_json: bool) -> None:
    shown = {name: _saved(value, _safe(name), out.absolute()) for name, value in outputs.items()}
    if as_json:
        print(json.dumps(to_json(shown), ensure_ascii=False, indent=2))
        return
    texts = {name: _plain(value) for name, value in shown.items()}
    if len(texts) > 1:
        texts = {
            name: f"{name}:\n{text}\n" if "\n" in text else f"{name}: {text}"
            for name, text in texts.items()
        }
    for text in texts.values():
        print(printable(text) if sys.stdout.isatty() else text)

"""Copying and saving a value."""

import csv
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from wireloom import history
from wireloom.errors import WireloomError
from wireloom.graph import INPUTS, Graph, Node, Ref
from wireloom.plan import plan_graph
from wireloom.runtime import shared_runtime
from wireloom.values import File, Image, Table, to_text
from wireloom_editor.bridge import in_background
from wireloom_editor.dialogs.file_choice import choose_target
from wireloom_editor.pictures.decoding import decode
from wireloom_editor.viewers.pictures import is_gallery
from wireloom_editor.viewers.text import json_text, looks_like_markdown, whole_characters

_KINDS = {
    "md": "Markdown", "txt": "Text", "html": "Web page", "json": "JSON", "yaml": "YAML",
    "csv": "CSV", "xlsx": "Excel", "png": "PNG", "jpg": "JPEG", "webp": "WebP", "bin": "Bytes",
}  # fmt: skip


def _inert(cell: Any) -> str:
    """A spreadsheet would take such text for a formula."""
    text = "" if cell is None else to_text(cell)
    return f"'{text}" if isinstance(cell, str) and text.lstrip().startswith(tuple("=+-@")) else text


def as_text(value: Any) -> str:
    if isinstance(value, Table):
        text = io.StringIO()
        rows = (map(_inert, row) for row in (value.columns, *value.rows))
        csv.writer(text, "excel-tab", lineterminator="\n").writerows(rows)
        return text.getvalue()
    return json_text(value) if isinstance(value, list | dict) else to_text(value)


def copy(value: Any) -> None:
    clipboard = QGuiApplication.clipboard()
    if isinstance(value, Image):
        in_background(lambda: decode(value)[0], clipboard.setImage)
    else:
        in_background(lambda: whole_characters(as_text(value)), clipboard.setText)


def _suffixes(value: Any) -> list[str]:
    match value:
        case Image():
            return ["png", "jpg", "webp"]
        case Table():
            return ["csv", "xlsx", "json", "md", "html"]
        case bytes():
            return ["bin"]
        case str():
            return ["md", "txt", "html"] if looks_like_markdown(value) else ["txt", "md", "html"]
    return ["html"] if is_gallery(value) else ["json", "yaml", "csv", "xlsx", "txt"]


def write(value: Any, path: Path) -> Path:
    """By a run of the `write` node, which knows every format. It blocks until that is done."""
    wires = {port: Ref(INPUTS, port) for port in ("path", "content")}
    graph = Graph(
        inputs={"path": {"type": "file"}, "content": {"type": "any"}},
        nodes={"save": Node("write", {"overwrite": True}, dict(wires))},
    )
    inputs = {"path": File(path), "content": value}
    outcome = shared_runtime().start(plan_graph(graph, path.parent), inputs).future.result()
    if outcome.run:
        history.delete(outcome.run)
    for failure in outcome.failures:
        raise WireloomError(failure.message)
    return path


def save(parent: QWidget, name: str, value: Any, say: Callable[[str], object]) -> None:
    def chosen(path: Path) -> None:
        in_background(lambda: write(value, path), lambda _: say(f"Saved as {path}"), say, parent)

    suffixes = _suffixes(value)
    start = Path(f"{Path(name).name}.{suffixes[0]}").absolute()
    choose_target(parent, f"Save {name}", start, {one: _KINDS[one] for one in suffixes}, chosen)

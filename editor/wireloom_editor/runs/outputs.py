"""Where a run in the editor writes its files."""

from pathlib import Path
from typing import TYPE_CHECKING

from wireloom.catalog import library_folder
from wireloom.files import bundled
from wireloom.settings import home
from wireloom_editor.viewers.files import open_on_desktop

if TYPE_CHECKING:
    from wireloom_editor.runs.controller import RunController


def outputs_folder(file: Path | None) -> Path:
    """Beside the graph, unless that is unsaved or is one that wireloom keeps."""
    kept = (bundled("graphs").resolve(), library_folder().resolve())
    if file is None or any(file.resolve().is_relative_to(folder) for folder in kept):
        return home() / "outputs" / (file.stem if file else "untitled")
    return file.parent / "outputs"


def open_outputs(runs: "RunController") -> None:
    folder = outputs_folder(runs.document.path)
    if not folder.is_dir():
        runs.notice.emit(f"No file has been written yet. Files will go to {folder}")
    elif not open_on_desktop(folder):
        runs.notice.emit(f"This desktop has no program to open {folder}")

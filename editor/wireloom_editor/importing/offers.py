"""The ways into an import: opening or dropping a file, the menu, and the clipboard."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QGuiApplication

from wireloom import importing
from wireloom_editor.bridge import in_background
from wireloom_editor.dialogs.file_choice import choose_file
from wireloom_editor.dialogs.question import ask
from wireloom_editor.files.preferences import recent_files
from wireloom_editor.importing.dialog import ImportDialog

if TYPE_CHECKING:
    from wireloom_editor.tab import Tab
    from wireloom_editor.window import Window


def _offer(window: "Window", what: str, near: Path, read: Callable[[], importing.Imported]) -> None:
    in_background(
        read,
        lambda imported: ImportDialog(window, what, imported, near).open(),
        lambda problem: ask(window, f"Cannot import {what}", problem),
        window,
    )


def _offer_file(window: "Window", path: Path) -> None:
    _offer(window, path.name, path.absolute().with_suffix(""), lambda: importing.read_import(path))


def opener(window: "Window", path: Path) -> bool:
    if fits := importing.is_importable(path):
        _offer_file(window, path)
    return fits


def _usual_folder() -> Path:
    return next((path.parent for path in recent_files()), Path.cwd())


def from_file(tab: "Tab") -> None:
    then = functools.partial(_offer_file, tab.main_window)
    choose_file(tab.main_window, "Import", _usual_folder(), "JSON (*.json *.txt)", then)


def from_clipboard(tab: "Tab") -> None:
    read = functools.partial(importing.import_text, QGuiApplication.clipboard().text(), "pasted")
    _offer(tab.main_window, "the copied text", _usual_folder() / "imported", read)

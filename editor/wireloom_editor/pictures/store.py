"""Files for pictures that have none: those pasted or painted, and those dragged out."""

import functools
import hashlib
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage, QImageWriter
from PySide6.QtWidgets import QWidget

from wireloom.files import write_new
from wireloom.settings import make_home
from wireloom.values import Image
from wireloom_editor.document import Document
from wireloom_editor.fields.lines import typed_path

if TYPE_CHECKING:
    from wireloom_editor.tab import Tab


def tab_of(widget: QWidget | None) -> "Tab | None":
    from wireloom_editor.tab import Tab

    while widget is not None and not isinstance(widget, Tab):
        widget = widget.parentWidget()
    return widget


def folder_for(widget: QWidget) -> Path:
    """Beside a saved graph, so that the two can move together; else in the user's home folder."""
    tab = tab_of(widget)
    saved = tab and tab.file.own and tab.document.path
    return (tab.document.folder if tab and saved else make_home()) / "pictures"


@functools.cache
def _scratch() -> "tempfile.TemporaryDirectory[str]":
    """It lasts as long as the editor: a program may read a dropped file much later."""
    return tempfile.TemporaryDirectory(prefix="wireloom-")


def for_dragging(image: Image, name: str) -> Path:
    return write_new(Path(_scratch().name, name + image.suffix), image.data, accept_same=True)


def as_file(picture: Path | QImage, name: str, folder: Path) -> Path:
    """A file that stays. Its name comes from its content, so undo never finds it changed."""
    if isinstance(picture, Path):
        if not picture.is_relative_to(_scratch().name):
            return picture
        return write_new(folder / picture.name, picture.read_bytes(), accept_same=True)
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(picture)
    data = bytes(buffer.data().data())
    name = f"{name}-{hashlib.sha256(data).hexdigest()[:8]}.png"
    return write_new(folder / name, data, accept_same=True)


def as_typed(path: Path, document: Document) -> str:
    """A graph that has no file yet has no folder to start from."""
    typed = typed_path(path, document.scope.folder) if document.path else str(path)
    return typed.replace("{{", "\\{{")

"""A file: where it is, and ways to open it."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices

from wireloom_editor.viewers.base import Viewer
from wireloom_editor.widgets import Label, button, column, row

# A model may have chosen the name and the content, and the desktop would run a script.
_DOCUMENTS = frozenset(
    (".txt", ".md", ".html", ".json", ".jsonl", ".yaml", ".yml", ".csv", ".tsv", ".xlsx", ".pdf",
     ".png", ".jpg", ".jpeg", ".webp", ".gif", ".heic")
)  # fmt: skip


def open_on_desktop(path: Path) -> bool:
    return QDesktopServices.openUrl(QUrl.fromLocalFile(path))


class FileViewer(Viewer):
    def __init__(self) -> None:
        super().__init__()
        self._path = Path()
        self.name, self.place = Label(role="title"), Label(role="muted", wrap=True)
        self.place.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.open = button("Open", lambda: self._show(self._path), icon="external-link")
        folder = button(
            "Show the folder", lambda: self._show(self._path.parent), icon="folder-open"
        )
        buttons = row(self.open, folder, None, margins=(0, 4, 0, 0))
        self.setLayout(column(self.name, self.place, buttons, None, margins=8))

    def display(self, value: Any, page: int) -> None:
        path = self._path = value.path
        try:
            size = (
                "a folder"
                if path.is_dir()
                else self.locale().formattedDataSize(path.stat().st_size, 1)
            )
            self.open.setVisible(path.suffix.lower() in _DOCUMENTS)
        except (OSError, ValueError):
            size = "no longer there"
            self.open.hide()
        self.name.setText(path.name)
        self.place.setText(f"{size} · in {path.parent}")

    def _show(self, path: Path) -> None:
        if not open_on_desktop(path):
            self.place.setText(f"This desktop has no program to open {path}")

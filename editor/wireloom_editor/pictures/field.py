"""The field for a picture: its path and a thumbnail. One can be pasted or dropped on it."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QMimeData, QObject, QSize
from PySide6.QtGui import QDropEvent, QGuiApplication, QImage, QKeyEvent, QKeySequence, QPixmap
from PySide6.QtWidgets import QLabel, QWidget

from wireloom.signature import Port
from wireloom.values import IMAGE, Image
from wireloom_editor.bridge import in_background
from wireloom_editor.fields.base import Field
from wireloom_editor.fields.lines import PathField
from wireloom_editor.pictures import store
from wireloom_editor.pictures.arriving import picture_in
from wireloom_editor.pictures.decoding import decode
from wireloom_editor.widgets import icon_button

_SIDE = 96


def typed_image(value: Any, folder: Path) -> Image | None:
    """The picture that a field's value names, if there is such a file."""
    if isinstance(value, Image):
        return value
    try:
        path = folder / Path(str(value or "").replace("\\{{", "{{")).expanduser()
        return Image(path) if path.is_file() else None
    except (OSError, RuntimeError):
        return None


class PictureField(PathField):
    def build(self) -> QWidget:
        edit = super().build()
        self.edit.setPlaceholderText(self.placeholder("A path, or drop a picture here"))
        self.edit.installEventFilter(self)
        self.row.addWidget(icon_button("clipboard", f"Paste {self.port.name}", self._paste))
        self.thumbnail = QLabel()
        self.thumbnail.setAccessibleName(f"Thumbnail of {self.port.name}")
        layout = self.layout()
        assert layout
        layout.addWidget(self.thumbnail)
        self.edited.connect(self._show_thumbnail)
        return edit

    def display(self, value: Any) -> None:
        super().display(value)
        self._show_thumbnail(value)

    def _show_thumbnail(self, value: Any) -> None:
        def show(small: QImage) -> None:
            if value == self.value():
                small.setDevicePixelRatio(scale)
                self.thumbnail.setPixmap(QPixmap.fromImage(small))
                self.thumbnail.setMinimumSize(QSize(0, round(small.height() / scale)))
                self.thumbnail.show()

        scale = self.devicePixelRatioF()
        self.thumbnail.hide()
        if image := typed_image(value, self.folder):
            in_background(lambda: decode(image, round(_SIDE * scale))[0], show, self.remark, self)

    def _paste(self) -> None:
        if not self._receive(QGuiApplication.clipboard().mimeData()):
            self.remark("There is no picture on the clipboard.")

    def _receive(self, data: QMimeData | None) -> bool:
        if data is None or (picture := picture_in(data)) is None:
            return False
        folder = store.folder_for(self)
        self.remark("")
        in_background(
            lambda: store.as_file(picture, "pasted", folder), self._take, self.remark, self
        )
        return True

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if isinstance(event, QDropEvent) and picture_in(event.mimeData()) is not None:
            event.acceptProposedAction()
            return kind != QEvent.Type.Drop or self._receive(event.mimeData())
        if isinstance(event, QKeyEvent) and kind == QEvent.Type.KeyPress:
            pastes = event.matches(QKeySequence.StandardKey.Paste)
            return pastes and self._receive(QGuiApplication.clipboard().mimeData())
        return False


def choose(port: Port) -> type[Field] | None:
    return PictureField if port.type == IMAGE else None

"""One picture, or a gallery of them."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent, QDrag, QMouseEvent, QPixmap
from PySide6.QtWidgets import QApplication

from wireloom.values import Image
from wireloom_editor.pictures.shots import Shot
from wireloom_editor.pictures.zoom import ZoomView
from wireloom_editor.viewers.base import Viewer, one_line
from wireloom_editor.widgets import Label, column

_DRAGGED_SIDE = 144


def is_gallery(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(one, Image) for one in value[:48])


class _Single(ZoomView):
    """While all of the picture is in view there is nothing to move, so a drag takes it out."""

    largest = 4096
    shots: tuple[Shot, ...] = ()

    def look(self) -> None:
        from wireloom_editor.pictures.lightbox import Lightbox

        Lightbox(self, self.shots, self.shots).open()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.look()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        from wireloom_editor.pictures.actions import menu_for

        menu_for(self, self.shots, self.look).popup(event.globalPos())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        self._pressed = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        from wireloom_editor.pictures.actions import as_files

        far = (event.position() - self._pressed).manhattanLength()
        if self.zoom > 1:
            super().mouseMoveEvent(event)
        elif far >= QApplication.startDragDistance() and not self.picture.isNull():
            drag, keep = QDrag(self), Qt.AspectRatioMode.KeepAspectRatio
            drag.setMimeData(as_files(self.shots))
            drag.setPixmap(
                QPixmap.fromImage(self.picture.scaled(_DRAGGED_SIDE, _DRAGGED_SIDE, keep))
            )
            drag.exec(Qt.DropAction.CopyAction)


class PictureViewer(Viewer):
    def __init__(self) -> None:
        super().__init__()
        self.view, size = _Single(), Label(role="type")
        size.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self.view.loaded.connect(
            lambda: size.say("" if self.view.picture.isNull() else self.caption)
        )
        self.setLayout(layout := column(self.view, size, margins=4, spacing=2))
        layout.setStretch(0, 1)
        self.setFocusProxy(self.view)

    @property
    def caption(self) -> str:
        return self.view.caption

    def display(self, value: Any, page: int) -> None:
        self.view.shots = (Shot(value, ""),)
        self.view.zoom_by(0)
        self.view.show_image(value)


class GalleryViewer(Viewer):
    def __init__(self) -> None:
        from wireloom_editor.pictures.wall import Wall

        super().__init__()
        self.wall = Wall()
        self.fill_with(self.wall, "Pictures")

    def display(self, value: Any, page: int) -> None:
        shots = [
            Shot(one, str(at))
            if isinstance(one, Image)
            else Shot(None, f"{at}: {one_line(one, 40)}")
            for at, one in enumerate(value)
        ]
        self.wall.show_shots(shots)

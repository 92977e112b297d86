"""One picture, or a gallery of them. They are decoded off the window's thread."""

import contextlib
import math
from typing import Any

from PySide6.QtCore import QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QIcon, QImage, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from wireloom.errors import WireloomError
from wireloom.values import Image
from wireloom_editor import theme
from wireloom_editor.bridge import in_background, on_window_thread
from wireloom_editor.viewers.base import Viewer, one_line

_LARGEST, _THUMBNAIL, _PAGE = 2048, 120, 48


def is_gallery(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(one, Image) for one in value[:_PAGE])


def decode(image: Image, most: int | None = None) -> tuple[QImage, str]:
    """The pixels, no more than `most` wide or high, and a caption with the full size."""
    import PIL.Image

    try:
        picture = image.to_pil()
        caption = "{} × {} {}".format(*picture.size, image.format.upper())
        if most:
            picture.thumbnail((most, most))
        pixels = picture.convert("RGBA").tobytes()
    except (OSError, ValueError, PIL.Image.DecompressionBombError) as error:
        raise WireloomError(f"This picture cannot be shown: {error}") from None
    return QImage(pixels, *picture.size, QImage.Format.Format_RGBA8888).copy(), caption


class PictureViewer(Viewer):
    def __init__(self) -> None:
        super().__init__()
        self.picture, self._scaled, self.caption = QImage(), QPixmap(), ""
        self._wanted: Image | None = None
        self.setAccessibleName("Picture")

    def display(self, value: Any, page: int) -> None:
        def done(decoded: tuple[QImage, str]) -> None:
            if value is self._wanted:
                (self.picture, self.caption), self._scaled = decoded, QPixmap()
                self.setAccessibleDescription(self.caption)
                self.update()

        self._wanted = value
        done((QImage(), ""))
        in_background(
            lambda: decode(value, _LARGEST), done, lambda why: done((QImage(), why)), self
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        room, scale = QRectF(self.rect().adjusted(4, 4, -4, -22)), self.devicePixelRatioF()
        with QPainter(self) as painter:
            if not self.picture.isNull() and not room.isEmpty():
                natural = QSizeF(self.picture.size())
                size = natural.scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
                target = QRectF(room.topLeft(), size.boundedTo(natural))
                target.moveCenter(room.center())
                if self._scaled.size() != (pixels := (target.size() * scale).toSize()):
                    smooth = Qt.TransformationMode.SmoothTransformation
                    self._scaled = QPixmap.fromImage(self.picture.scaled(pixels, mode=smooth))
                painter.drawPixmap(target.toRect(), self._scaled)
            painter.setFont(theme.font(11))
            painter.setPen(theme.colour("faint"))
            below = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom
            painter.drawText(self.rect().adjusted(0, 0, 0, -4), below, self.caption)

    def mouseDoubleClickEvent(self, _: object) -> None:
        self.opened.emit("picture", self._wanted)


class GalleryViewer(Viewer):
    def __init__(self) -> None:
        super().__init__()
        self.list = QListWidget()
        self.list.setViewMode(QListWidget.ViewMode.IconMode)
        self.list.setIconSize(QSize(_THUMBNAIL, _THUMBNAIL))
        self.list.setGridSize(QSize(_THUMBNAIL + 16, _THUMBNAIL + 34))
        self.list.setMovement(QListWidget.Movement.Static)
        self.list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.list.itemActivated.connect(self._activate)
        self.fill_with(self.list, "Pictures")
        self._shown: list[Any] = []

    def pages(self, value: Any) -> int:
        return math.ceil(len(value) / _PAGE)

    def display(self, value: Any, page: int) -> None:
        shown = self._shown = value[page * _PAGE : (page + 1) * _PAGE]
        self.list.clear()
        for number, one in enumerate(shown, page * _PAGE):
            text = str(number) if isinstance(one, Image) else f"{number}: {one_line(one, 40)}"
            item = QListWidgetItem(text, self.list)
            item.setSizeHint(self.list.gridSize() - QSize(4, 4))
        most = round(_THUMBNAIL * self.devicePixelRatioF())

        def place(row: int, picture: QImage) -> None:
            if shown is self._shown:
                self.list.item(row).setIcon(QIcon(QPixmap.fromImage(picture)))

        send = on_window_thread(place, self)

        def work() -> None:
            for row, one in enumerate(shown):
                if isinstance(one, Image) and shown is self._shown:
                    with contextlib.suppress(WireloomError):
                        send(row, decode(one, most)[0])

        in_background(work, lambda _: None, owner=self)

    def _activate(self, item: QListWidgetItem) -> None:
        self.opened.emit(f"picture {item.text()}", self._shown[self.list.row(item)])

"""Small copies of pictures, decoded off the window's thread."""

from collections import OrderedDict

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from wireloom.values import Image
from wireloom_editor.bridge import in_background

_LONGEST_SIDE, _KEPT = 512, 120


def _shrunk(image: Image) -> QImage:
    picture = image.to_pil()
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    pixels = picture.convert("RGBA").tobytes()
    return QImage(pixels, picture.width, picture.height, QImage.Format.Format_RGBA8888).copy()


class Thumbnails(QObject):
    """They are made one at a time, so that a wall of photos takes little memory."""

    ready = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        # By identity, as hashing an image reads all of it. Holding the image keeps its id unique.
        self._made: OrderedDict[int, tuple[Image, QImage]] = OrderedDict()
        self._wanted: dict[int, Image] = {}

    @property
    def busy(self) -> bool:
        return bool(self._wanted)

    def get(self, image: Image) -> QImage | None:
        """None until it is `ready`; a null image if it cannot be decoded."""
        if known := self._made.get(id(image)):
            self._made.move_to_end(id(image))
            return known[1]
        idle, self._wanted[id(image)] = not self._wanted, image
        if idle:
            self._start(image)
        return None

    def _start(self, image: Image) -> None:
        def done(small: QImage) -> None:
            self._made[id(image)] = (self._wanted.pop(id(image)), small)
            if len(self._made) > _KEPT:
                self._made.popitem(last=False)
            if self._wanted:
                self._start(next(iter(self._wanted.values())))
            self.ready.emit(image)

        in_background(lambda: _shrunk(image), done, lambda _: done(QImage()), self)

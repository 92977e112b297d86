"""Pictures as Qt draws them. Decoding is slow, so it is never done on the window's thread."""

import io
from collections import OrderedDict
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage, QPixmap

from wireloom.errors import WireloomError
from wireloom.values import Image
from wireloom_editor.bridge import in_background

_KEPT, _WAITING, _THREADS = 300, 120, 2
# Named, because Pillow hands some other formats to outside programs.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "ICO", "PPM", "HEIF")


def decode(image: Image, most: int | None = None) -> tuple[QImage, str]:
    """The pixels, upright and no more than `most` wide or high, and a caption with the size."""
    import pi_heif  # type: ignore[import-untyped]
    import PIL.Image
    import PIL.ImageOps

    pi_heif.register_heif_opener()
    source = io.BytesIO(image.source) if isinstance(image.source, bytes) else image.source
    try:
        with PIL.Image.open(source, formats=_FORMATS) as stored:
            size, form = stored.size, stored.format
            # Before it is loaded, so that a JPEG is decoded at a fraction of its size.
            stored.thumbnail((most, most) if most else size)
            picture = PIL.ImageOps.exif_transpose(stored)
            size = size if picture.size == stored.size else size[::-1]
        pixels = picture.convert("RGBA").tobytes()
    except (OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError) as error:
        raise WireloomError(f"This picture cannot be shown: {error}") from None
    decoded = QImage(pixels, *picture.size, QImage.Format.Format_RGBA8888)
    ready = decoded.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
    return ready, f"{size[0]} × {size[1]} {form}"


class Thumbnails(QObject):
    """The last ones asked for are made first, and only the last few hundred are kept."""

    ready = Signal()

    def __init__(self, side: int, parent: QObject) -> None:
        super().__init__(parent)
        self._side = side
        # By identity, as hashing an image reads all of it. Holding the image keeps its id unique.
        self.made: OrderedDict[int, tuple[Image, QPixmap]] = OrderedDict()
        self._waiting: OrderedDict[int, Image] = OrderedDict()
        self._making: set[int] = set()

    def get(self, image: Image) -> QPixmap | None:
        """None until it is `ready`; a null pixmap if it cannot be decoded."""
        key = id(image)
        if key in self.made:
            self.made.move_to_end(key)
            return self.made[key][1]
        if key not in self._making:
            self._waiting[key] = image
            self._waiting.move_to_end(key)
            if len(self._waiting) > _WAITING:
                self._waiting.popitem(last=False)
            self._go_on()
        return None

    def _go_on(self) -> None:
        while self._waiting and len(self._making) < _THREADS:
            key, image = self._waiting.popitem()
            self._making.add(key)
            done = partial(self._take, image)
            in_background(partial(decode, image, self._side), done, done, self)

    def _take(self, image: Image, outcome: tuple[QImage, str] | str) -> None:
        small = QPixmap() if isinstance(outcome, str) else QPixmap.fromImage(outcome[0])
        self._making.discard(id(image))
        self.made[id(image)] = image, small
        if len(self.made) > _KEPT:
            self.made.popitem(last=False)
        self._go_on()
        self.ready.emit()

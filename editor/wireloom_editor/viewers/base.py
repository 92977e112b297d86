"""What the viewers share."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from PySide6.QtCore import QMimeData, QRectF, Qt, Signal
from PySide6.QtGui import QDrag, QFontMetrics, QPainter, QPixmap
from PySide6.QtWidgets import QWidget

from wireloom.errors import counted
from wireloom.values import SKIPPED, File, Image, Table, to_text
from wireloom_editor import theme
from wireloom_editor.node_search import REF_MIME
from wireloom_editor.widgets import column

Keys = tuple[str | int, ...]
Referrer = Callable[[Keys], str]
"""The reference to wire for a field of the value, or "" if that field cannot be wired."""


class Viewer(QWidget):
    """One way to show a value. `opened` carries the name and value of a part to see larger."""

    opened = Signal(str, object)
    refer: Referrer | None = None

    def fill_with(self, widget: QWidget, name: str) -> None:
        widget.setAccessibleName(name)
        self.setLayout(column(widget))
        self.setFocusProxy(widget)

    def pages(self, value: Any) -> int:
        return 1

    def display(self, value: Any, page: int) -> None:
        raise NotImplementedError

    def reference(self, keys: Keys) -> str:
        return self.refer(keys) if self.refer else ""


class Mode(NamedTuple):
    """A viewer as the user chooses it. `suits` must be quick for a value of any size."""

    title: str
    icon: str
    make: Callable[[], Viewer]
    suits: Callable[[Any], bool] = lambda _: False


def drag_reference(source: QWidget, reference: str) -> None:
    if not reference:
        return
    data, font, scale = QMimeData(), theme.font(12, mono=True), source.devicePixelRatioF()
    data.setData(REF_MIME, reference.encode())
    chip = QRectF(0, 0, min(QFontMetrics(font).horizontalAdvance(reference), 400) + 20, 24)
    picture = QPixmap((chip.size() * scale).toSize())
    picture.setDevicePixelRatio(scale)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour("primary"))
        painter.drawRoundedRect(chip, 7, 7)
        painter.setFont(font)
        painter.setPen(theme.colour("on_accent"))
        painter.drawText(chip, Qt.AlignmentFlag.AlignCenter, reference)
    drag = QDrag(source)
    drag.setMimeData(data)
    drag.setPixmap(picture)
    drag.exec(Qt.DropAction.CopyAction)


def brief(value: Any, most: int = 200, depth: int = 2) -> str:
    """The start of a value, at a cost that does not grow with its size."""
    match value:
        case str():
            text = value[: most + 1]
        case list() | dict() if not depth and value:
            text = "[…]" if isinstance(value, list) else "{…}"
        case list():
            text = f"[{_listed((brief(one, 40, depth - 1) for one in value), len(value))}]"
        case dict():
            fields = (f"{key}: {brief(one, 40, depth - 1)}" for key, one in value.items())
            text = f"{{{_listed(fields, len(value))}}}"
        case Table():
            text = f"table of {counted(len(value), 'row')}"
        case Image():
            text = "image"
        case bytes():
            text = counted(len(value), "byte")
        case File():
            text = str(value)
        case float():
            text = repr(value)
        case _:
            text = "skipped" if value is SKIPPED else to_text(value)
    return text if len(text) <= most else text[:most] + "…"


def _listed(parts: Iterator[str], total: int) -> str:
    return ", ".join([*islice(parts, 6), *["…"] * (total > 6)])


def one_line(value: Any, most: int = 200) -> str:
    return " ".join(brief(value, most).split())

"""Colours, fonts and icons. The theme follows the system unless one is chosen."""

import functools
import html
import tomllib
import zlib
from collections.abc import Iterable
from string import Template

from lucide import lucide_icon
from PySide6.QtCore import QObject, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontDatabase,
    QIcon,
    QIconEngine,
    QPainter,
    QPalette,
    QPixmap,
)
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from wireloom.files import bundled
from wireloom.values import Type

MODES = ("system", "dark", "light")
HUES = ("violet", "blue", "cyan", "green", "lime", "amber", "orange", "pink", "slate")
_FOLDER = bundled("resources") / "themes"
_MONO = ("JetBrains Mono", "Cascadia Mono", "SF Mono", "Menlo", "Consolas", "DejaVu Sans Mono")

_CATEGORIES = {
    "Models": ("violet", "sparkles"),
    "Images": ("pink", "image"),
    "Code": ("green", "code"),
    "Conversations": ("blue", "messages-square"),
    "Databases": ("cyan", "database"),
    "Search": ("amber", "search"),
    "Text": ("blue", "type"),
    "Files": ("amber", "file-text"),
    "Data": ("cyan", "braces"),
    "Drafting": ("violet", "wand-sparkles"),
    "Web": ("orange", "globe"),
    "Flow": ("lime", "git-branch"),
    "Agents": ("orange", "boxes"),
    "Graph": ("slate", "arrow-right-left"),
    "Input": ("slate", "log-in"),
    "Output": ("slate", "log-out"),
    "Unknown": ("slate", "circle-question-mark"),
}
_TYPE_HUES = {
    "text": "blue", "int": "green", "float": "green", "bool": "orange", "json": "cyan",
    "bytes": "lime", "file": "amber", "image": "pink", "table": "lime", "messages": "violet",
    "call": "amber",
}  # fmt: skip
_PALETTE = {
    "Window": "window", "WindowText": "text", "Base": "field", "AlternateBase": "panel",
    "Text": "text", "Button": "card", "ButtonText": "text", "BrightText": "on_accent",
    "ToolTipBase": "card", "ToolTipText": "text", "PlaceholderText": "faint", "Link": "accent",
    "Highlight": "primary", "HighlightedText": "on_accent", "Accent": "accent", "Light": "hover",
    "Midlight": "border", "Mid": "outline", "Dark": "border", "Shadow": "shadow",
}  # fmt: skip


@functools.cache
def _colours(name: str) -> dict[str, str]:
    tables = tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
    return {**tables["colours"], **tables["hues"]}


class _Active(QObject):
    changed = Signal()
    mode = ""
    name = "dark"


_active = _Active()
changed = _active.changed


def apply(mode: str = "") -> None:
    """Style the application in one of `MODES`; with none, in the mode that it has."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    first, hints = not _active.mode, app.styleHints()
    _active.mode = mode or _active.mode or "system"
    system = "light" if hints.colorScheme() == Qt.ColorScheme.Light else "dark"
    name = system if _active.mode == "system" else _active.mode
    if first:
        app.setStyle("Fusion")
        app.setFont(font())
        hints.colorSchemeChanged.connect(lambda _: apply())
    elif name == _active.name:
        return
    _active.name = name
    palette = QPalette()
    for role, key in _PALETTE.items():
        palette.setColor(QPalette.ColorRole[role], colour(key))
        if key == "text":
            palette.setColor(
                QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], colour("faint")
            )
    app.setPalette(palette)
    sheet = Template("".join(path.read_text("utf-8") for path in sorted(_FOLDER.glob("*.qss"))))
    app.setStyleSheet(sheet.substitute(_colours(name), folder=_FOLDER.as_posix()))
    changed.emit()


def mode() -> str:
    return _active.mode or "system"


def is_dark() -> bool:
    return _active.name == "dark"


def colour(name: str, alpha: float = 1.0) -> QColor:
    """A colour or hue by its name in the theme's file."""
    made = QColor(_colours(_active.name)[name])
    made.setAlphaF(alpha)
    return made


def category_hue(category: str) -> str:
    known = _CATEGORIES.get(category)
    return known[0] if known else HUES[zlib.crc32(category.encode()) % len(HUES)]


def category_icon(category: str) -> str:
    return _CATEGORIES.get(category, ("", "puzzle"))[1]


def type_hue(kind: Type) -> str:
    return type_hue(kind.item) if kind.item else _TYPE_HUES.get(kind.name, "slate")


@functools.cache
def font(size: int = 13, *, bold: bool = False, mono: bool = False) -> QFont:
    """`size` is in pixels. The font is shared, so copy it before changing it."""
    kinds = QFontDatabase.SystemFont
    system = QFontDatabase.systemFont(kinds.FixedFont if mono else kinds.GeneralFont)
    made = QFont([*(_MONO if mono else ("Inter",)), system.family()])
    made.setStyleHint(QFont.StyleHint.Monospace if mono else QFont.StyleHint.SansSerif)
    made.setPixelSize(size)
    made.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    # Hinted glyphs change width with the zoom, so text that fits a card at 100% would not at 90%.
    made.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    made.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    return made


def plain_tip(text: str) -> str:
    """A tooltip that shows `text` as it is. Qt would take anything that looks like HTML as HTML."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


_svg = functools.cache(lucide_icon)
_named: set[str] = set()


def preload_icons(more: Iterable[str]) -> None:
    """Read these, and all that `icon` was asked for. Each takes a millisecond, on any thread."""
    for name in {*more, *_named.copy()}:
        _svg(name)


@functools.cache
def _drawing(name: str, ink: str) -> QSvgRenderer:
    return QSvgRenderer(_svg(name).replace("currentColor", ink).encode())


def draw_icon(painter: QPainter, name: str, rect: QRectF, tint: str = "muted") -> None:
    _drawing(name, _colours(_active.name)[tint]).render(painter, rect)


class _ThemedIcon(QIconEngine):
    """Takes its colour when it is painted, so that an icon follows a change of theme."""

    def __init__(self, name: str, tint: str) -> None:
        super().__init__()
        self._name, self._tint = name, tint

    def clone(self) -> QIconEngine:
        return _ThemedIcon(self._name, self._tint)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        square = QRectF(0, 0, *[min(rect.width(), rect.height())] * 2)
        square.moveCenter(QRectF(rect).center())
        draw_icon(painter, self._name, square, "outline" if mode == mode.Disabled else self._tint)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        if not pixmap.isNull():
            with QPainter(pixmap) as painter:
                self.paint(painter, pixmap.rect(), mode, state)
        return pixmap


@functools.cache
def icon(name: str, tint: str = "muted") -> QIcon:
    """A Lucide icon by its name, in a colour of the theme."""
    _named.add(name)
    return QIcon(_ThemedIcon(name, tint))

"""Text on the canvas. It is only ever drawn as plain text."""

import functools
from collections.abc import Callable, Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QLinearGradient,
    QPainter,
    QSyntaxHighlighter,
    QTextDocument,
    QTextLayout,
    QTextOption,
)

from wireloom_editor import theme
from wireloom_editor.code.highlight import Highlighter, PlaceholderHighlighter, units

LINE = 16
_BREAK, _FADE = "\u2028", 34


@functools.cache
def _metrics(size: int, bold: bool) -> QFontMetricsF:
    return QFontMetricsF(theme.font(size, bold=bold))


@functools.lru_cache(maxsize=4096)
def width_of(text: str, size: int, bold: bool = False) -> float:
    return _metrics(size, bold).horizontalAdvance(text)


@functools.cache
def _letter_widths(size: int) -> Callable[[str], float]:
    # Given Qt's method itself, `cache` would ask for its docstring, which takes PySide 0.1 s.
    return functools.cache(lambda letter: _metrics(size, False).horizontalAdvance(letter))


def count_lines(text: str, width: float, most: int, size: int = 12) -> int:
    """How many lines the text wraps to. Adding up letters is far quicker than laying it out."""
    measure, count = _letter_widths(size), 0
    for line in filter(str.strip, text[: 120 * most].splitlines()):
        count, used = count + 1, 0.0
        for word in line.split(" ") if sum(map(measure, line)) > width else ():
            length = sum(map(measure, word))
            if used and used + length > width:
                count, used = count + 1, 0
            count += int(length // width)
            used += length % width + measure(" ")
    return max(1, min(count, most))


def draw_label(
    painter: QPainter,
    text: str,
    at: tuple[float, float],
    room: float,
    tint: str,
    size: int,
    *,
    bold: bool = False,
    leftwards: bool = False,
) -> float:
    """One line that starts, or ends, at a point on its midline. Returns its width."""
    text = " ".join(text[:300].split())
    if width_of(text, size, bold) > room:
        text = _metrics(size, bold).elidedText(text, Qt.TextElideMode.ElideRight, room)
    width = width_of(text, size, bold)
    painter.setFont(theme.font(size, bold=bold))
    painter.setPen(theme.colour(tint))
    painter.drawText(QPointF(at[0] - width * leftwards, at[1] + size * 0.36), text)
    return width


@functools.cache
def _highlighter(language: str) -> tuple[QTextDocument, QSyntaxHighlighter]:
    document = QTextDocument()
    if language:
        return document, Highlighter(document, language)
    return document, PlaceholderHighlighter(document)


def _colouring(text: str, language: str) -> list[QTextLayout.FormatRange]:
    document, highlighter = _highlighter(language)
    document.setPlainText(text)
    highlighter.rehighlight()
    spans, block, offset = [], document.begin(), 0
    while block.isValid():
        for span in block.layout().formats():
            span.start += offset
            spans.append(span)
        offset, block = offset + units(block.text()) + 1, block.next()
    return spans


def _fade(painter: QPainter, rect: QRectF, ground: QColor) -> None:
    clear, gradient = QColor(ground), QLinearGradient(rect.right() - _FADE, 0, rect.right() - 2, 0)
    clear.setAlpha(0)
    gradient.setStops([(0.0, clear), (1.0, ground)])
    painter.fillRect(rect.adjusted(rect.width() - _FADE, 0, 2, 0), gradient)


def draw_lines(
    painter: QPainter,
    text: str,
    rect: QRectF,
    font: QFont,
    inks: tuple[QColor, QColor],
    *,
    language: str | None = None,
    wrap: bool = True,
    tail: bool = False,
) -> None:
    """As many lines as fit, in the first of `inks`; where text is cut it fades into the second.

    With a `language` it is coloured: "" marks placeholders. With `tail` the last lines are shown.
    """
    text = "\n".join(line.expandtabs(4) for line in text[:2000].splitlines() if line.strip())
    layout, option = QTextLayout(text.replace("\n", _BREAK), font), QTextOption()
    modes = QTextOption.WrapMode
    option.setWrapMode(modes.WrapAtWordBoundaryOrAnywhere if wrap else modes.NoWrap)
    layout.setTextOption(option)
    layout.setCacheEnabled(True)
    spans: Sequence[QTextLayout.FormatRange] = []
    if language or (language == "" and "{{" in text):
        spans = _colouring(text, language)
    layout.setFormats(spans)
    most, count = round(rect.height() / LINE), 0
    layout.beginLayout()
    while (tail or count <= most) and (line := layout.createLine()).isValid():
        line.setLineWidth(rect.width())
        count += 1
    layout.endLayout()
    painter.save()
    painter.setClipRect(rect.adjusted(-1, -1, 1, 1))
    painter.setPen(inks[0])
    first = max(count - most, 0) if tail else 0
    for row in range(min(count, most)):
        line, top = layout.lineAt(first + row), rect.top() + row * LINE
        line.draw(painter, QPointF(rect.left(), top + 12 - line.ascent()))
        cut = line.naturalTextWidth() > rect.width() + 1 or (row == most - 1 and count > most)
        if cut and not tail:
            width = min(line.naturalTextWidth(), rect.width())
            _fade(painter, QRectF(rect.left(), top, width, LINE), inks[1])
    painter.restore()

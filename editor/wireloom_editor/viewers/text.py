"""Text as it is, text as Markdown, and data as JSON."""

import functools
import json
import math
import re
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QColor, QCursor, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextBrowser, QTextEdit, QToolTip

from wireloom.values import to_json
from wireloom_editor import theme
from wireloom_editor.bridge import in_background
from wireloom_editor.viewers.base import Viewer, brief

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

PAGE = 12_000
"""Characters that Qt lays out well within a frame or two."""

_MARKDOWN = re.compile(r"^(#{1,6} |```|[-*] |\d+\. |> |\|.*\|$)|\*\*\w", re.MULTILINE)


def looks_like_markdown(text: str) -> bool:
    return bool(_MARKDOWN.search(text[:2000]))


def json_text(value: Any) -> str:
    return json.dumps(to_json(value), ensure_ascii=False, indent=2)


def page_of(text: str, page: int) -> str:
    """Pages part at a paragraph or line where there is one near."""

    def cut(near: int) -> int:
        if not 0 < near < len(text):
            return near
        breaks = (text.rfind(mark, near - PAGE // 4, near) for mark in ("\n\n", "\n", " "))
        return next((found + 1 for found in breaks if found >= 0), near)

    return text[cut(page * PAGE) : cut((page + 1) * PAGE)]


def whole_characters(text: str) -> str:
    """Half of a surrogate pair, which JSON can carry, is no text to Qt."""
    return text.encode(errors="replace").decode()


class PlainViewer(Viewer):
    def __init__(self, mono: bool = False) -> None:
        super().__init__()
        self.box = QPlainTextEdit(readOnly=True, undoRedoEnabled=False, tabChangesFocus=True)
        self.box.setProperty("role", "bare")
        self.box.setFont(theme.font(12, mono=True) if mono else theme.font())
        self.box.setPlaceholderText("Empty text")
        self.fill_with(self.box, "Text")
        self._shown = ""

    def pages(self, value: Any) -> int:
        return math.ceil(len(value) / PAGE) if isinstance(value, str) else 1

    def display(self, value: Any, page: int) -> None:
        text = page_of(value, page) if isinstance(value, str) else brief(value, PAGE)
        before, bar = self._shown, self.box.verticalScrollBar()
        self._shown = text = whole_characters(text)
        self.box.setExtraSelections([])
        if before and text.startswith(before):
            # A stream: the reader's place and selection stay, unless they are at its end.
            at_end, cursor = bar.value() == bar.maximum(), QTextCursor(self.box.document())
            cursor.movePosition(QTextCursor.MoveOperation.End)
            cursor.insertText(text[len(before) :])
            if at_end and text != before:
                bar.setValue(bar.maximum())
        else:
            self.box.setPlainText(text)

    def mark(self, spans: list[tuple[int, int]], colour: QColor) -> None:
        """Until the next `display`."""

        def place(index: int) -> int:  # Qt counts UTF-16 units, and \r\n as one.
            return len(self._shown[:index].replace("\r\n", "\n").encode("utf-16-le")) // 2

        marks = []
        for start, stop in spans:
            cursor, mark = QTextCursor(self.box.document()), QTextEdit.ExtraSelection()
            cursor.setPosition(place(start))
            cursor.setPosition(place(stop), QTextCursor.MoveMode.KeepAnchor)
            mark.cursor = cursor
            mark.format.setBackground(colour)
            marks.append(mark)
        self.box.setExtraSelections(marks)


class BytesViewer(PlainViewer):
    _PAGE = 2048

    def __init__(self) -> None:
        super().__init__(mono=True)

    def pages(self, value: Any) -> int:
        return math.ceil(len(value) / self._PAGE)

    def display(self, value: Any, page: int) -> None:
        starts = range(page * self._PAGE, min((page + 1) * self._PAGE, len(value)), 16)
        self.box.setPlainText("\n".join(f"{n:08x}  {value[n : n + 16].hex(' ')}" for n in starts))


@functools.cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # HTML is shown as text and a picture as a link, so the page can name nothing to load.
    options = {"html": False, "breaks": True}
    return MarkdownIt("commonmark", options).enable(["table", "strikethrough"]).disable("image")


class MarkdownViewer(Viewer):
    def __init__(self) -> None:
        super().__init__()
        self.box = QTextBrowser(openLinks=False)
        self.box.setProperty("role", "bare")
        self.box.highlighted.connect(self._show_address)
        self.fill_with(self.box, "Markdown")
        self._source = self._html = ""
        theme.changed.connect(self._render)

    def pages(self, value: Any) -> int:
        return math.ceil(len(value) / PAGE)

    def display(self, value: Any, page: int) -> None:
        source = self._source = whole_characters(page_of(value, page))

        def done(html: str) -> None:
            if source is self._source:
                self._html = html
                self._render()

        in_background(lambda: str(_markdown().render(source)), done, owner=self)

    def _render(self) -> None:
        muted, line, fill = (theme.colour(name).name() for name in ("muted", "outline", "hover"))
        mono = ", ".join(f"'{family}'" for family in theme.font(mono=True).families())
        self.box.document().setIndentWidth(20)
        self.box.document().setDefaultStyleSheet(f"""
            p, ul, ol, pre, table {{ margin-top: 0; margin-bottom: 8px; }}
            h1, h2, h3, h4 {{ margin-top: 6px; margin-bottom: 6px; font-weight: 600; }}
            code, pre {{ font-family: {mono}; background: {fill}; white-space: pre-wrap; }}
            blockquote {{ color: {muted}; margin-left: 14px; }}
            table {{ border-collapse: collapse; }}
            th, td {{ border: 1px solid {line}; padding: 4px 8px; }}
        """)
        self.box.setHtml(self._html)

    def _show_address(self, link: QUrl) -> None:
        QToolTip.showText(QCursor.pos(), theme.plain_tip(link.toString()), self.box)

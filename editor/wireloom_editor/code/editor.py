"""A text box for source code: line numbers, indenting, comments, and marks on faulty lines."""

import re
from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QRect, QRectF, Qt
from PySide6.QtGui import (
    QHelpEvent,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QToolTip, QWidget

from wireloom_editor import theme
from wireloom_editor.code.highlight import Highlighter, units
from wireloom_editor.code.suggestions import Suggestions, before_cursor
from wireloom_editor.widgets import TextArea

Key, Move, KEEP = Qt.Key, QTextCursor.MoveOperation, QTextCursor.MoveMode.KeepAnchor
INDENT = "    "
_ENDS_BLOCK = re.compile(r"\s*(return|raise|pass|break|continue)\b[^(\[{\\]*$")


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _dedented(lines: list[str]) -> list[str]:
    return [re.sub(r"^(\t| {1,4})", "", line) for line in lines]


def _comment_toggled(lines: list[str]) -> list[str]:
    filled = [line for line in lines if line.strip()]
    if all(line.lstrip().startswith("#") for line in filled):
        return [re.sub(r"# ?", "", line, count=1) for line in lines]
    depth = min(len(_indent_of(line)) for line in filled)
    return [f"{line[:depth]}# {line[depth:]}" if line.strip() else line for line in lines]


class _Gutter(QWidget):
    def __init__(self, editor: "CodeEditor") -> None:
        super().__init__(editor)
        self._editor = editor

    def paintEvent(self, event: QPaintEvent) -> None:
        editor, block = self._editor, self._editor.firstVisibleBlock()
        current = editor.textCursor().blockNumber() + 1 if editor.hasFocus() else 0
        with QPainter(self) as painter:
            painter.setFont(editor.font())
            while block.isValid():
                top = editor.blockBoundingGeometry(block).translated(editor.contentOffset()).top()
                if top > self.height():
                    break
                number = block.blockNumber() + 1
                usual = "text" if number == current else "faint"
                painter.setPen(theme.colour("error" if number in editor.faults else usual))
                place = QRectF(0, top, self.width() - 4, self.height())
                painter.drawText(place, Qt.AlignmentFlag.AlignRight, str(number))
                block = block.next()


class CodeEditor(TextArea):
    """Tab indents, so Esc or F6 is the way out by keyboard."""

    def __init__(self, language: str, least: int = 1, most: int = 0, size: int = 12) -> None:
        super().__init__(least, most)
        self.faults: Mapping[int, str] = {}
        self.setAccessibleName("Code")
        self.setFont(theme.font(size, mono=True))
        self.setTabChangesFocus(False)
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setTabStopDistance(self.fontMetrics().horizontalAdvance(INDENT))
        Highlighter(self.document(), language)
        self.suggestions = Suggestions(self) if language.lower() == "python" else None
        self._gutter = _Gutter(self)
        self.blockCountChanged.connect(self._place_gutter)
        self.updateRequest.connect(lambda *_: self._gutter.update())
        theme.changed.connect(self._mark)

    def show_faults(self, faults: Mapping[int, str]) -> None:
        """Messages by line, counted from 1."""
        if faults or self.faults:
            self.faults = {min(line, self.blockCount()): text for line, text in faults.items()}
            self._mark()

    def go_to(self, line: int) -> None:
        block = self.document().findBlockByNumber(min(max(line, 1), self.blockCount()) - 1)
        cursor = QTextCursor(block)
        cursor.movePosition(Move.EndOfBlock)
        self.setTextCursor(cursor)
        self.setFocus()

    def _mark(self) -> None:
        marks = []
        for line in self.faults:
            band, wave = QTextEdit.ExtraSelection(), QTextEdit.ExtraSelection()
            block = self.document().findBlockByNumber(line - 1)
            tint, underline, cursor = QTextCharFormat(), QTextCharFormat(), QTextCursor(block)
            tint.setBackground(theme.colour("error", 0.13))
            tint.setProperty(QTextFormat.Property.FullWidthSelection, True)
            band.format, band.cursor = tint, cursor
            underline.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            underline.setUnderlineColor(theme.colour("error"))
            cursor.setPosition(block.position() + len(_indent_of(block.text())))
            cursor.movePosition(Move.EndOfBlock, KEEP)
            wave.format, wave.cursor = underline, cursor
            marks += [band, wave]
        self.setExtraSelections(marks)
        self._gutter.update()

    def _place_gutter(self) -> None:
        width = self.fontMetrics().horizontalAdvance("0" * max(len(str(self.blockCount())), 2)) + 6
        if width != self.viewportMargins().left():
            self.setViewportMargins(width, 0, 0, 0)
        inside = self.viewport().geometry()
        self._gutter.setGeometry(QRect(inside.left() - width, inside.top(), width, inside.height()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_gutter()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            line = self.cursorForPosition(event.pos()).blockNumber() + 1
            QToolTip.showText(event.globalPos(), theme.plain_tip(self.faults.get(line, "")), self)
            return True
        return super().viewportEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.suggestions and self.suggestions.takes(event):
            return
        held = event.modifiers()
        # Windows reports AltGr as Ctrl+Alt, and macOS reports its Control key as Meta.
        control = held & held.ControlModifier and not held & held.AltModifier
        if (
            self.suggestions
            and (control or held & held.MetaModifier)
            and event.key() == Key.Key_Space
        ):
            self.suggestions.ask()
            return
        if self.isReadOnly() or not self._edit_by(event.key(), bool(control)):
            super().keyPressEvent(event)
        if self.suggestions and not self.isReadOnly():
            self.suggestions.follow(event)

    def _edit_by(self, key: int, control: bool) -> bool:
        cursor = self.textCursor()
        left = before_cursor(cursor)
        if control:
            if key != Key.Key_Slash:
                return False
            self._change_lines(_comment_toggled)
        elif key in (Key.Key_Return, Key.Key_Enter):
            indent = _indent_of(left)
            if re.search(r"[:(\[{]\s*$", left) and not left.lstrip().startswith("#"):
                indent += "\t" if "\t" in indent else INDENT
            elif _ENDS_BLOCK.match(left):
                indent = _dedented([indent])[0]
            cursor.insertText(f"\n{indent}")
        elif key == Key.Key_Backtab:
            self._change_lines(_dedented)
        elif key == Key.Key_Tab and cursor.hasSelection():
            self._change_lines(lambda lines: [line and INDENT + line for line in lines])
        elif key == Key.Key_Tab:
            cursor.insertText(INDENT[len(left) % len(INDENT) :])
        elif key == Key.Key_Backspace and set(left) == {" "} and not cursor.hasSelection():
            cursor.movePosition(Move.Left, KEEP, (len(left) - 1) % len(INDENT) + 1)
            cursor.removeSelectedText()
        else:
            return False
        self.ensureCursorVisible()
        return True

    def _change_lines(self, change: Callable[[list[str]], list[str]]) -> None:
        cursor = self.textCursor()
        selected, start, end = cursor.hasSelection(), cursor.selectionStart(), cursor.selectionEnd()
        start = self.document().findBlock(start).position()
        cursor.setPosition(start)
        cursor.setPosition(
            end - (selected and self.document().findBlock(end).position() == end), KEEP
        )
        cursor.movePosition(Move.EndOfBlock, KEEP)
        text = "\n".join(change(cursor.selectedText().split("\u2029")))
        cursor.insertText(text)
        if selected:
            cursor.setPosition(start)
            cursor.setPosition(start + units(text), KEEP)
        self.setTextCursor(cursor)

"""Entries as a page that grows at its end. All of it is inserted as plain text."""

from typing import Any

from PySide6.QtGui import QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit

from wireloom_editor import theme
from wireloom_editor.conversation.entries import PERSON, Entry, is_conversation, of_messages
from wireloom_editor.viewers.base import Mode, Viewer, brief, one_line
from wireloom_editor.viewers.text import PAGE, whole_characters

MOST_SHOWN = 300
"""Entries. With more, Qt's layout would hold up the window."""

_HUES = ("violet", "cyan", "amber", "pink", "green", "blue", "orange", "lime")
_NO_SPEAKERS = ("prompt", "question", "summary", "user", "system")
_INDENT, _RESULT_CHARACTERS = 22, 400


def _ink(tint: str, size: int = 13, *, bold: bool = False, mono: bool = False) -> QTextCharFormat:
    ink = QTextCharFormat()
    ink.setFont(theme.font(size, bold=bold, mono=mono))
    ink.setForeground(theme.colour(tint))
    return ink


def _arguments(value: Any) -> str:
    if not isinstance(value, dict):
        return one_line(value)
    return ", ".join(f"{name}: {one_line(one, _RESULT_CHARACTERS)}" for name, one in value.items())


class TranscriptView(QTextEdit):
    def __init__(self) -> None:
        super().__init__(readOnly=True, undoRedoEnabled=False, tabChangesFocus=True)
        self.setProperty("role", "bare")
        self.setAccessibleName("Transcript")
        self._entries: list[Entry] = []
        self._starts: list[int] = []
        self._hues = dict.fromkeys(_NO_SPEAKERS, "muted") | {PERSON: "accent"}
        self._following = True
        bar = self.verticalScrollBar()
        bar.rangeChanged.connect(lambda _, end: bar.setValue(end) if self._following else None)
        bar.actionTriggered.connect(self._scrolled)
        theme.changed.connect(self._restyle)

    def _scrolled(self) -> None:
        bar = self.verticalScrollBar()
        self._following = bar.sliderPosition() >= bar.maximum()

    def _restyle(self) -> None:
        entries = self._entries
        self.show_entries([])
        self.show_entries(entries)

    def show_entries(self, entries: list[Entry], follow: bool = True) -> None:
        """Only what has changed is written again, so a selection in the rest stays."""
        pairs = enumerate(zip(self._entries, entries, strict=False))
        same = next((n for n, (old, new) in pairs if old != new), len(entries))
        same = min(same, len(self._entries))
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        if same < len(self._entries):
            cursor.setPosition(self._starts[same])
            cursor.movePosition(QTextCursor.MoveOperation.End, QTextCursor.MoveMode.KeepAnchor)
            cursor.removeSelectedText()
        self._following = follow and (self._following or not same)
        cursor.movePosition(QTextCursor.MoveOperation.End)
        del self._starts[same:]
        for entry in entries[same:]:
            self._starts.append(cursor.position())
            self._write(cursor, entry)
        cursor.endEditBlock()
        self._entries = entries

    def _write(self, cursor: QTextCursor, entry: Entry) -> None:
        def line(text: str, ink: QTextCharFormat, above: int = 0) -> None:
            block = QTextBlockFormat()
            block.setLeftMargin(6 + _INDENT * entry.depth)
            block.setTopMargin(above)
            if cursor.position():
                cursor.insertBlock(block)
            else:
                cursor.setBlockFormat(block)
            # A line separator, so that the block's margin is not repeated at each line.
            lines = whole_characters(text).strip("\r\n").splitlines()
            cursor.insertText("\u2028".join(lines) or " ", ink)

        if entry.kind == "heading":
            line(entry.name, _ink("text", 14, bold=True), 16)
        elif entry.kind == "note":
            line(entry.value, _ink("faint", 12), 8)
        elif entry.kind == "tool":
            line(entry.name, _ink("green", 12, bold=True, mono=True), 6)
            cursor.insertText(f"({_arguments(entry.value)})", _ink("muted", 12, mono=True))
            if entry.going or entry.result is not None:
                result = entry.going or one_line(entry.result, _RESULT_CHARACTERS)
                line(f"→ {result}", _ink("muted", 12, mono=True), 1)
        else:
            hue = self._hues.setdefault(entry.name, _HUES[(len(self._hues) + 2) % len(_HUES)])
            line(entry.name, _ink(hue, 12, bold=True), 9)
            if text := "" if entry.value is None else brief(entry.value, PAGE):
                line(text, _ink("text"), 1)
            elif entry.value is not None and not entry.failure:
                line(entry.going or "(nothing)", _ink("faint"), 1)
        if entry.failure:
            line(brief(entry.failure, _RESULT_CHARACTERS), _ink("error", 12), 1)


class MessagesViewer(Viewer):
    def __init__(self) -> None:
        super().__init__()
        self.view = TranscriptView()
        self.fill_with(self.view, "Conversation")

    def pages(self, value: Any) -> int:
        return (len(value) - 1) // MOST_SHOWN + 1

    def display(self, value: Any, page: int) -> None:
        shown = value[page * MOST_SHOWN : (page + 1) * MOST_SHOWN]
        self.view.show_entries(of_messages(shown), follow=False)


MODE = Mode("Conversation", "messages-square", MessagesViewer, is_conversation)

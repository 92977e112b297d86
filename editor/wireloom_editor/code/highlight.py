"""Colouring source code, and `{{name}}` in typed text."""

import functools
from typing import Any

from PySide6.QtGui import QSyntaxHighlighter, QTextCharFormat, QTextDocument

from wireloom.graph.placeholders import PLACEHOLDER
from wireloom_editor import theme

_LONGEST_LINE = 5000
_HUES = {
    "Comment": "faint",
    "Keyword.Constant": "orange",
    "Keyword": "violet",
    "Operator.Word": "violet",
    "Literal.String.Interpol": "cyan",
    "Literal.String.Escape": "cyan",
    "Literal.String": "green",
    "Literal.Number": "orange",
    "Name.Function": "blue",
    "Name.Class": "amber",
    "Name.Decorator": "amber",
    "Name.Builtin": "cyan",
    "Name.Exception": "amber",
    "Name.Tag": "blue",
    "Operator": "muted",
    "Punctuation": "muted",
}
# A block's state says which of these opened a string that is still going at its end.
_OPEN_QUOTES = ("", '"""', "'''")
_STATES = {"Token.Literal.String.Double": 1, "Token.Literal.String.Single": 2}


@functools.cache
def _hue(token: str) -> str:
    return next((hue for kind, hue in _HUES.items() if token.startswith(f"Token.{kind}")), "")


@functools.cache
def _lexer(language: str) -> Any:
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    try:
        return get_lexer_by_name(language)
    except ClassNotFound:
        return get_lexer_by_name("text")


def units(text: str) -> int:
    """Qt counts in UTF-16, where an emoji takes two."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


class Highlighter(QSyntaxHighlighter):
    """Reads one line at a time, so a keystroke costs the same in a long file."""

    def __init__(self, document: QTextDocument, language: str) -> None:
        super().__init__(document)
        self._lexer = _lexer(language)
        theme.changed.connect(self.rehighlight)

    def highlightBlock(self, text: str) -> None:
        opened = _OPEN_QUOTES[max(self.previousBlockState(), 0)]
        position, token = -len(opened), None
        line = f"{opened}{text[:_LONGEST_LINE]}\n"
        for _, token, piece in self._lexer.get_tokens_unprocessed(line):
            start, position = max(position, 0), position + units(piece)
            if position > 0 and (hue := _hue(str(token))):
                self.setFormat(start, position - start, theme.colour(hue))
        python = self._lexer.name == "Python"
        self.setCurrentBlockState(_STATES.get(str(token), 0) if python else 0)


class PlaceholderHighlighter(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        theme.changed.connect(self.rehighlight)

    def highlightBlock(self, text: str) -> None:
        position = end = 0
        for match in PLACEHOLDER.finditer(text):
            position += units(text[end : match.start()])
            if match[1]:
                look = QTextCharFormat()
                look.setForeground(theme.colour("blue"))
                look.setBackground(theme.colour("blue", 0.14))
                self.setFormat(position, units(match[0]), look)
            position, end = position + units(match[0]), match.end()

"""Where each value stands in a file's text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from wireloom.errors import WireloomError

TOO_DEEP = "the data is nested too deeply"


class SyntaxFault(WireloomError):
    def __init__(self, reason: str, line: int) -> None:
        super().__init__(f"line {line}: {reason}" if line else reason)
        self.reason, self.line = reason, line


@dataclass(slots=True)
class Span:
    """Offsets of a value, and of its key (`key_start`, `key_end`) if it is in a map.

    `style` is `{` or `[` for a collection in brackets, `:` or `-` for a YAML block, `|` for block
    text, and empty for any other scalar or an alias.
    """

    start: int
    end: int
    style: str = ""
    key_start: int = -1
    key_end: int = -1
    children: dict[str | int, "Span"] = field(default_factory=dict)

    @property
    def entry_start(self) -> int:
        return self.start if self.key_start < 0 else self.key_start

    def nearest(self, path: Sequence[str | int]) -> "Span":
        """The span at the path, or of as much of the path as exists."""
        span = self
        for key in path:
            if key not in span.children:
                break
            span = span.children[key]
        return span

    def content(self) -> Iterator[tuple[int, int]]:
        """The stretches that hold keys and scalars. Any `#` outside them starts a comment."""
        if self.key_start >= 0:
            yield self.key_start, self.key_end
        if self.style in ("", "|"):
            yield self.start, self.end
        for child in self.children.values():
            yield from child.content()


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def pasted_slip(line: str) -> str:
    """The remedy for what copying from a chat or a web page left in a line, or nothing."""
    if line.lstrip().startswith("```"):
        return "Remove the Markdown fence: the lines that start with ```."
    if "\u00a0" in line:
        return "It has a no-break space, as web pages do. Type a plain space there."
    return ""

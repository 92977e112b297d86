"""Nodes that make, cut and join text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypedDict

from wireloom.errors import NodeError
from wireloom.pack import Context, node
from wireloom.signature import Hint
from wireloom.values import Composed, to_text
from wireloom_nodes.data.wired import escaped

PATTERN_SECONDS = 10.0
_NOTHING = Composed([])
Long = Annotated[str, Hint(multiline=True)]


@node(output="text", category="Text", pure=True)
def template(template: Long) -> str:
    """Fill in a text. Each `{{name}}` that you type becomes an input.

    Args:
        template: The text, with `{{name}}` wherever a wired value goes.

    Returns:
        text: The filled text.
    """
    return template


def _unescape(separator: str) -> str:
    """A one-line field cannot take a line break, so people type \\n."""
    return separator.replace("\\n", "\n").replace("\\t", "\t")


@node(output="parts", category="Text", pure=True)
def split(text: Long, separator: str = "\\n", tidy: bool = True) -> list[str]:
    r"""Cut a text into a list, by default of its lines.

    Args:
        text: The text.
        separator: Where to cut. `\n` is a line break, `\n\n` an empty line and `\t` a tab.
        tidy: Trim the spaces around each part, and leave out empty ones.

    Returns:
        parts: The parts, in order.
    """
    if not separator:
        raise NodeError(r"the separator is empty. Use \n for lines, or a space for words.")
    separator = _unescape(separator)
    if "\n" in separator and "\r" not in separator:
        text = text.replace("\r\n", "\n")
    if not tidy:
        return text.split(separator)
    parts = re.split(r"\n\s*\n", text) if separator == "\n\n" else text.split(separator)
    return [part.strip() for part in parts if part.strip()]


def _flatten(items: list[Any]) -> Iterator[str]:
    for item in items:
        if isinstance(item, list):
            yield from _flatten(item)
        elif item is not None:
            yield to_text(item)


@node(output="text", category="Text", pure=True)
def join(parts: list[Any], separator: str = "\\n") -> str:
    r"""Join a list into one text. Skipped and null items are left out.

    Args:
        parts: Texts or other values. Lists within it are joined too.
        separator: What goes between them. `\n` is a line break and `\t` a tab.

    Returns:
        text: The joined text.
    """
    return _unescape(separator).join(_flatten(parts))


@contextmanager
def _compiled(pattern: Composed, ignore_case: bool) -> Iterator[Any]:
    """A value that is wired into a typed pattern stands for itself."""
    import regex

    typed = any(part.typed and part.text for part in pattern.parts)
    source = escaped(pattern, regex.escape) if typed else str(pattern)
    try:
        yield regex.compile(source, regex.MULTILINE | (regex.IGNORECASE if ignore_case else 0))
    except (regex.error, RecursionError) as error:
        raise NodeError(
            f"the pattern or its replacement is not valid: {error}. "
            r"To mean a symbol itself, put \ before it."
        ) from None
    except TimeoutError:
        raise NodeError(
            f"the pattern took more than {PATTERN_SECONDS:g} seconds on this text. "
            "Avoid a repeat within a repeat, such as (a+)+."
        ) from None


class Found(TypedDict):
    found: bool
    first: str
    matches: list[str]
    groups: list[dict[str, Any]]


@node(category="Text")
def regex_find(run: Context, text: Long, pattern: Composed, ignore_case: bool = False) -> Found:
    r"""Find what matches a regular expression.

    Args:
        text: The text to search.
        pattern: Such as `Score: (\d+)`. `^` and `$` match on every line.
        ignore_case: Let capitals and small letters match each other.

    Returns:
        found: Whether anything matched, for `when`.
        first: The first of the matches, or empty text.
        matches: Each match, or just its group if the pattern has exactly one.
        groups: For each match, its groups by name or number. It fits a table.
    """
    matches, groups = [], []
    with _compiled(pattern, ignore_case) as compiled:
        names = {number: name for name, number in compiled.groupindex.items()}
        for match in compiled.finditer(text, timeout=PATTERN_SECONDS, concurrent=True):
            matches.append(match[1 if compiled.groups == 1 else 0] or "")
            numbered = enumerate(match.groups(), 1)
            groups.append({names.get(at, f"group_{at}"): group for at, group in numbered})
            run.limits.check("items", len(matches), "there are at least {} matches")
    return Found(found=bool(matches), first=next(iter(matches), ""), matches=matches, groups=groups)


@node(output="text", category="Text")
def regex_replace(
    text: Long, pattern: Composed, replacement: Composed = _NOTHING, ignore_case: bool = False
) -> str:
    r"""Replace everything that matches a regular expression.

    Args:
        text: The text to change.
        pattern: Such as `\s+`. `^` and `$` match on every line.
        replacement: Typed here, `\1` or `\g<name>` stands for a group. Wired text is used as it is.
        ignore_case: Let capitals and small letters match each other.

    Returns:
        text: The changed text.
    """
    # \1 is spelled \g<1> at the end of a typed part, or a wired digit would run on from it.
    spelled = "".join(
        re.sub(r"(?<!\\)\\(\d+)\Z", r"\\g<\1>", part.text)
        if part.typed
        else part.text.replace("\\", "\\\\")
        for part in replacement.parts
    )
    with _compiled(pattern, ignore_case) as compiled:
        try:
            return str(compiled.sub(spelled, text, timeout=PATTERN_SECONDS, concurrent=True))
        except IndexError:
            raise NodeError("the replacement names a group that the pattern lacks.") from None

"""Abilities in plain words, the same in the editor and the terminal."""

import unicodedata
from collections.abc import Iterable

from wireloom.errors import counted
from wireloom.trust.abilities import Ability
from wireloom.trust.approvals import in_cage

_HEADINGS = {
    "code": "Run Python, which can do all that you can",
    "package": "Install packages",
    "program": "Run programs",
    "host": "Contact hosts",
    "connection": "Use your connections",
    "database": "Use databases",
    "write": "Write files",
    "read": "Read files",
    "sandbox": "Run Python in the sandbox",
}
_UNDECIDED = "whichever it is given while it runs"


def visible(text: str) -> str:
    """With escapes for the characters that could hide or reorder what a reader sees."""
    if text.isascii() and text.replace("\n", "").isprintable():
        return text
    return "".join(
        ascii(one)[1:-1]
        if one not in "\n\t" and unicodedata.category(one) in ("Cc", "Cf", "Cs", "Zl", "Zp")
        else one
        for one in text.replace("\r\n", "\n").replace("\r", "\n")
    )


def _line(ability: Ability, caged: bool) -> str:
    what = ability.what or _UNDECIDED
    if ability.kind == "code":
        size = counted(len(ability.code.strip().splitlines()), "line")
        what = f"imports {ability.what}, {size}" if ability.what else size
        what += ", written by a model and not yet approved" * caged
    elif ability.kind == "write" and not ability.serious:
        what += ", among the run's outputs"
    return visible(f"{ability.at}: {what}").replace("\n", "\\n")


def sections(abilities: Iterable[Ability]) -> dict[str, list[tuple[str, Ability]]]:
    """Headings, gravest first, each with a line for each ability."""
    found: dict[str, dict[tuple[str, str], Ability]] = {one: {} for one in _HEADINGS.values()}
    for ability in abilities:
        caged = in_cage(ability)
        lines = found[_HEADINGS["sandbox" if caged else ability.kind]]
        lines.setdefault((_line(ability, caged), ability.code), ability)
    return {
        heading: [(line, ability) for (line, _), ability in lines.items()]
        for heading, lines in found.items()
        if lines
    }

"""Taking keys and passwords out of a file's data, before any of it is translated."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from wireloom.graph.edits import free_name

VARIABLE = re.compile(r"<env:([^<>\s]{1,200})>")
"""What stands in a text where the value of an environment variable belongs."""

_PASSWORD = r"pass(?:word|wd|phrase)"
_SURE = rf"api[-_ ]?key|(?:access|auth|api|bearer)[-_]?token|{_PASSWORD}|authorization|cookie"
_NAME = rf"(?P<name>[\w-]{{0,40}}?(?:{_SURE}|token|secret|key))"
_SURE_FIELD = re.compile(rf"(?:{_SURE})\W*$", re.I)
_FIELD = re.compile(r"(?:token|secret|key)\W*$", re.I)
_VALUE = r"(?P<key>[^\s\"'\\{}<>&]{6,4096})"
_QUOTE = r"\\?[\"']"
_IN_TEXT = [
    re.compile(pattern)
    for pattern in (
        r"\b(?P<key>(?:sk-|gsk_|hf_|AIza|gh[pous]_|github_pat_|xox[abp]-|tvly-)[\w-]{16,})",
        rf"\b(?:Bearer|Basic) {_VALUE}",
        r"://[^\s/:@\"']{0,100}:(?P<key>[^\s/@\"'{}<>]{1,200})@(?P<sure>)",
        rf"(?i)(?:[?&]|^){_NAME}={_VALUE}",
        rf"(?i)(?<![\w-]){_NAME}(?:{_QUOTE}\]?)?(?:: ?str)? ?[:=,] ?{_QUOTE}{_VALUE}{_QUOTE}",
    )
]
_FLAG = re.compile(r"--[\w-]+")
_NO_KEY = re.compile(r"\s*|\$.*|ENV_.*|\*+|<.*>", re.S)
_SHORTEST_ELSEWHERE = 8


def variable(name: str) -> str:
    return f"<env:{name}>"


class Keyless(NamedTuple):
    """`data` has a `variable` wherever there was a key. `variables` says where each was found."""

    data: Any
    variables: dict[str, str]

    def notes(self) -> list[str]:
        return [
            f"The key in {place} was left out. Where it is needed, it is read from ${name}."
            for name, place in self.variables.items()
        ]


def _looks_random(text: str) -> bool:
    mixed = re.search(r"\d", text) or not (text.islower() or text.isupper())
    return len(text) >= 12 and bool(mixed) and not re.search(r"\s|://", text)


def _keys_in(text: str, field: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """The name and the span of each key in one text."""
    if _NO_KEY.fullmatch(text):
        return
    if _SURE_FIELD.search(field) or (_FIELD.search(field) and _looks_random(text)):
        yield field, (len("Bearer ") * text.startswith("Bearer "), len(text))
        return
    for pattern in _IN_TEXT:
        for match in pattern.finditer(text):
            groups = match.groupdict()
            name = groups.get("name") or ""
            assigned = (
                _SURE_FIELD.search(name) and "," not in match[0] and not match["key"].isupper()
            )
            if not _NO_KEY.fullmatch(match["key"]) and (
                "sure" in groups or assigned or _looks_random(match["key"])
            ):
                yield name or ("password" if "sure" in groups else "key"), match.span("key")


def _mapped(data: Any, change: Any, path: tuple[str, ...] = ()) -> Any:
    if isinstance(data, dict):
        return {key: _mapped(item, change, (*path, key)) for key, item in data.items()}
    if isinstance(data, list):
        # On a command line, the word before a value says what it is.
        fields = ["", *(one if type(one) is str and _FLAG.fullmatch(one) else "" for one in data)]
        return [_mapped(one, change, (*path, fields[at] or f"{at}")) for at, one in enumerate(data)]
    return change(data, path) if isinstance(data, str) else data


def without_keys(data: Any) -> Keyless:
    names: dict[str, str] = {}
    places: dict[str, str] = {}

    def cut(text: str, path: tuple[str, ...]) -> str:
        found = sorted(_keys_in(text, path[-1][-80:] if path else ""), key=lambda one: one[1])
        pieces, done = [], 0
        for field, (start, end) in found:
            if start >= done:
                if (key := text[start:end]) not in names:
                    # The prefix keeps a stranger's file from naming a key that the user has set.
                    wanted = "IMPORTED_" + re.sub(r"[^A-Z0-9]+", "_", field.upper()).strip("_")
                    names[key] = free_name(wanted, places)
                    places[names[key]] = ".".join(path)
                pieces += [text[done:start], variable(names[key])]
                done = end
        return "".join([*pieces, text[done:]])

    data = _mapped(data, cut)
    # A short or plain password may also be an ordinary word of some prompt.
    telling = [key for key in names if len(key) >= _SHORTEST_ELSEWHERE and not key.isalpha()]
    telling += filter(_looks_random, names)
    if telling:
        anywhere = re.compile("|".join(map(re.escape, sorted(telling, key=len, reverse=True))))
        data = _mapped(data, lambda text, _: anywhere.sub(lambda m: variable(names[m[0]]), text))
    return Keyless(data, places)

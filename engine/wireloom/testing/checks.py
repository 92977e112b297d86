"""Whether a value is as a case expects."""

import hashlib
import itertools
import json
import math
from typing import Any

from wireloom.questions import misfit
from wireloom.testing.cases import Check
from wireloom.values import File, Image, Spelled, Table, to_json, to_text, unspell

_SHOWN = 80


def _content_hash(value: Image | File | bytes) -> str:
    if isinstance(value, File) and not value.path.is_file():
        return value.path.name
    data = value if isinstance(value, bytes) else _bytes_of(value)
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def _bytes_of(value: Image | File) -> bytes:
    return value.data if isinstance(value, Image) else value.path.read_bytes()


def comparable(value: Any) -> Any:
    """As plain data that is the same on any machine: a file or picture is its content's hash."""
    return to_json(value, _content_hash)


def shown(value: Any, start: int = 0) -> str:
    """On one short line. A long text is shown from a little before `start`."""
    if isinstance(value, str):
        start = max(start - _SHOWN // 3, 0) if len(value) > _SHOWN else 0
        value = (
            "…" * bool(start) + value[start : start + _SHOWN] + "…" * bool(value[start + _SHOWN :])
        )
        return json.dumps(value, ensure_ascii=False)
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _SHOWN else f"{text[:_SHOWN]}…"


def _is_same(wanted: Any, got: Any) -> bool:
    if isinstance(got, str):
        return isinstance(wanted, str | int | float) and to_text(wanted) == got
    wanted = wanted.value if isinstance(wanted, Spelled) else wanted
    if float in (type(wanted), type(got)) and {type(wanted), type(got)} <= {int, float}:
        return math.isclose(wanted, got)
    return type(wanted) is type(got) and wanted == got


def difference(wanted: Any, got: Any, place: str = "") -> tuple[str, str, str] | None:
    """The first place at which they differ, and what each has there."""
    if isinstance(wanted, list) and isinstance(got, list):
        wanted, got = dict(enumerate(wanted)), dict(enumerate(got))
    if isinstance(wanted, dict) and isinstance(got, dict):
        for key in {**wanted, **got}:
            inner = f"{place}.{key}"
            if key not in wanted:
                return inner, "nothing", shown(got[key])
            if key not in got:
                return inner, shown(unspell(wanted[key])), "nothing"
            if found := difference(wanted[key], got[key], inner):
                return found
        return None
    if _is_same(wanted, got):
        return None
    if isinstance(wanted, str) and isinstance(got, str):
        pairs = enumerate(itertools.zip_longest(wanted, got))
        start = next(at for at, (one, other) in pairs if one != other)
        return place, shown(wanted, start), shown(got, start)
    return place, shown(unspell(wanted)), shown(got)


def _text_of(value: Any) -> str:
    return to_text(_bytes_of(value) if isinstance(value, File) else value)


def _contains(value: Any, part: Any) -> bool:
    """Text has it within. A list has it as an item, or within one."""
    if isinstance(value, Table):
        value = value.records()
    if isinstance(value, list):
        return any(_contains(item, part) for item in value)
    if isinstance(value, str | File | dict) and not isinstance(part, dict):
        return to_text(part) in _text_of(value)
    return not difference(part, comparable(value))


def fault_in(value: Any, check: Check) -> str:
    """Why the value fails the check, or "" if it passes. Not for `proc`."""
    name, wanted = ".".join((check.target.port, *check.target.path)), check.wanted
    if check.kind == "equals":
        found = difference(wanted, comparable(value), name)
        return "{} should be {}, but is {}".format(*found) if found else ""
    if check.kind == "schema":
        reason = misfit(comparable(value), wanted)
        return reason and f"{name} does not fit the schema: {reason}"
    if check.kind == "matches":
        fails = value is None or not wanted.search(_text_of(value))
        return f"{name} should match {wanted.pattern}, but is {shown(_text_of(value))}" * fails
    for part in wanted if isinstance(wanted, list) else [wanted]:
        if (value is not None and _contains(value, part)) != (check.kind == "contains"):
            text, verb = _text_of(value), check.kind.removesuffix("s")
            seen = shown(text, text.find(to_text(part)))
            return f"{name} should {verb} {shown(unspell(part))}, but is {seen}"
    return ""

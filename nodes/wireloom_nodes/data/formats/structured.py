"""JSON, JSON Lines and YAML."""

import json
import re
from collections import Counter
from typing import Any

from wireloom.errors import WireloomError
from wireloom.settings import Limits
from wireloom.values import describe, unspell
from wireloom_nodes.data.formats.plain import unfence

_LINES, _YAML = (".jsonl", ".ndjson"), (".yaml", ".yml")
DATA_SUFFIXES = (".json", *_LINES, *_YAML)
_OPENER = re.compile(r"[{\[]")
_CLEARLY_JSON = re.compile(r"""\{\s*(?:["']|\w+\s*:)|\[\s*(?:["'{\[]|[-\d.]+\s*,)""")
_SHORT = re.compile(r"\{\s*\}|\[\s*(?:-?\d+(?:\.\d+)?\s*)?\]|\[\s*(?:true|false|null)\b")
_CONTENT = re.compile(r"\S")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data = dict(pairs)
    if len(data) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise WireloomError(f"an object has the key '{repeated}' twice. Remove one of them.")
    return data


# Not strict: models put real line breaks in strings.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, strict=False)


def _value_at(text: str, start: int, limits: Limits) -> tuple[Any, int]:
    too_deep = "the data is nested too deeply"
    try:
        value, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        near = text[error.pos : error.pos + 20].partition("\n")[0]
        raise WireloomError(
            f"the JSON is broken on line {error.lineno}, column {error.colno}"
            f"{f', at {near!r}' if near else ''}: {error.msg.removesuffix(' starting at')}."
        ) from None
    except RecursionError:
        raise WireloomError(limits.exceeded("data_depth", too_deep)) from None
    except ValueError:
        raise WireloomError("a number in the JSON has too many digits. Quote it.") from None
    level = [value]
    for _ in range(limits.data_depth + 1):
        inner = (item.values() if isinstance(item, dict) else item for item in _nested(level))
        if not (level := [child for children in inner for child in children]):
            return value, end
    raise WireloomError(limits.exceeded("data_depth", too_deep))


def _nested(items: list[Any]) -> list[Any]:
    return [item for item in items if isinstance(item, dict | list)]


def json_values(text: str, limits: Limits) -> list[Any]:
    """The values of a text that is nothing but JSON, one after another."""
    values, end = [], 0
    while start := _CONTENT.search(text, end):
        value, end = _value_at(text, start.start(), limits)
        values.append(value)
    return values


def parse_data(text: str, suffix: str, limits: Limits) -> Any:
    text = unfence(text)
    if not text.strip() and suffix not in _LINES:
        raise WireloomError("it is empty.")
    if suffix in _YAML:
        from wireloom.formats import parse_yaml

        return unspell(parse_yaml(text, limits))
    values = json_values(text, limits)
    # People save lines as .json, and an array over many lines as .jsonl.
    if len(values) == 1 and (
        suffix not in _LINES or (isinstance(values[0], list) and "\n" in text.strip())
    ):
        return values[0]
    return values


def find_json(text: str, limits: Limits) -> Any:
    """The one JSON value in a model's reply, whatever is written around it."""
    text = unfence(re.sub(r"\A\s*<think>.*?</think>", "", text, flags=re.S)).strip()
    try:
        (whole,) = json_values(text, limits)
        return whole
    except (WireloomError, ValueError):
        pass
    found: dict[bool, list[Any]] = {True: [], False: []}
    end = 0
    while opener := _OPENER.search(text, end):
        start, end = opener.span()
        # A fault in what is clearly JSON must not be passed over for a fragment inside it.
        if _CLEARLY_JSON.match(text, start) or _SHORT.match(text, start):
            value, end = _value_at(text, start, limits)
            alone = text[max(0, start - 64) : start].rstrip(" \t").endswith(("\n", "`", "`json"))
            found[alone or (start == 0 and text[end : end + 1] in "\n")].append(value)
    values = found[True] or found[False]
    if not values:
        raise WireloomError(f"there is no JSON in {describe(text)}.")
    if any(value != values[0] for value in values):
        raise WireloomError(
            f"the text holds {len(values)} different JSON values. Ask the model for just one."
        )
    return values[0]


def encode_data(data: Any, suffix: str) -> str:
    """`data` is plain JSON data."""
    if suffix in _YAML:
        from wireloom.formats import dump_yaml

        return dump_yaml(data)
    if suffix in _LINES:
        items = data if isinstance(data, list) else [data]
        return "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in items)
    return json.dumps(data, ensure_ascii=False, indent=2) + "\n"

"""JSON, JSON Lines and YAML."""

import contextlib
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from wireloom.errors import WireloomError
from wireloom.formats import SyntaxFault, parse_json, parse_yaml
from wireloom.settings import Limits
from wireloom.tables.plain import unfence
from wireloom.values import describe, unspell

LINES_SUFFIXES, YAML_SUFFIXES = (".jsonl", ".ndjson"), (".yaml", ".yml")
DATA_SUFFIXES = (".json", *LINES_SUFFIXES, *YAML_SUFFIXES)
# Brackets that start JSON, or a try at it, and not those of prose such as [see below].
_JSON_START = re.compile(
    r"""\{\s*(?:["'}]|\w+\s*:)|\[\s*(?:["'{\[\]]|(?:-?[\d.]+|true|false|null)\s*(?:[,\]]|\Z))"""
)
_OWN_LINE = re.compile(r"(?:\A|\n|```\w*)[ \t]*\Z")
_LINE_END = re.compile(r"[ \t\r]*(?:\Z|\n|```)")


def json_lines(lines: Iterable[str], limits: Limits) -> Iterator[Any]:
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield parse_json(line, limits)
        except SyntaxFault as fault:
            raise SyntaxFault(fault.reason, number) from None


def _json_lines(text: str, limits: Limits) -> list[Any]:
    items = list(itertools.islice(json_lines(text.split("\n"), limits), limits.table_rows + 1))
    limits.check("table_rows", len(items), "it has at least {} lines")
    return items


def parse_data(text: str, suffix: str, limits: Limits) -> Any:
    text = unfence(text)
    if not text.strip() and suffix not in LINES_SUFFIXES:
        raise WireloomError("it is empty.")
    if suffix in YAML_SUFFIXES:
        return unspell(parse_yaml(text, limits))
    # People save lines as .json, and an indented array as .jsonl.
    named, other = (_json_lines, parse_json)
    if suffix not in LINES_SUFFIXES:
        named, other = other, named
    try:
        return named(text, limits)
    except SyntaxFault:
        with contextlib.suppress(SyntaxFault):
            return other(text, limits)
        raise


def find_json(text: str, limits: Limits) -> Any:
    """The one JSON value in a model's reply, whatever is written around it."""
    text = re.sub(r"\A\s*<think>.*?</think>", "", text, flags=re.S)
    with contextlib.suppress(SyntaxFault):
        return parse_json(unfence(text), limits)
    # Not strict: models put real line breaks in strings.
    decoder = json.JSONDecoder(strict=False)
    apart: list[Any] = []
    inline: list[Any] = []
    end = 0
    while opener := _JSON_START.search(text, end):
        start = opener.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            # Going on would find a fragment inside it, and pass that off as the answer.
            raise WireloomError(f"the JSON is broken or cut short: {error}.") from None
        alone = _OWN_LINE.search(text, max(0, start - 80), start) and _LINE_END.match(text, end)
        (apart if alone else inline).append(value)
    values = apart or inline
    if not values:
        raise WireloomError(f"there is no JSON in {describe(text)}.")
    if any(value != values[0] for value in values):
        raise WireloomError(
            f"the text holds {len(values)} JSON values. Ask the model for just one."
        )
    return parse_json(json.dumps(values[0]), limits)  # for its limit on depth


def encode_data(data: Any, suffix: str) -> str:
    """`data` is plain JSON data."""
    if suffix in YAML_SUFFIXES:
        from wireloom.formats.yaml_write import dump_yaml

        return dump_yaml(data)
    if suffix in LINES_SUFFIXES:
        items = data if isinstance(data, list) else [data]
        return "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in items)
    return json.dumps(data, ensure_ascii=False, indent=2) + "\n"

"""CSV and TSV."""

import codecs
import csv
import io
import itertools
import re
import shutil
import tempfile
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from typing import IO, Any, TextIO

from wireloom.errors import WireloomError
from wireloom.tables.header import Line
from wireloom.values import to_text

_NAMED = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
# What a spreadsheet would run. An apostrophe in front keeps it text; reading takes that off again.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
_NUMBER = re.compile(r"[-+](?:\d[\d.,]*(?:[eE][-+]?\d+)?%?|\.\d+)?")

_SAMPLE = 200_000
_ONE_COLUMN = "\x1f"

csv.field_size_limit(2**31 - 1)


def _sniff(sample: str, usual: str) -> str:
    """The separator that cuts the most rows into the same number of cells.

    csv.Sniffer gives up on a title row, and takes a letter for the separator of one column.
    """

    def agreement(separator: str) -> float:
        reader = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
        rows = [len(row) for row in itertools.islice(reader, 200) if "".join(row).strip()]
        title = len(list(itertools.takewhile(lambda width: width == 1, rows)))
        widths = Counter(rows[title:])
        uncut = widths.pop(1, 0)
        best = max(widths.values(), default=0)
        # Below lines that it does not cut, it may be mere punctuation in a single column.
        spaced = sample.count(f"{separator} ") > 0.8 * sample.count(separator)
        prose = spaced and best < len(rows) - title
        if title and (prose or best <= max(uncut, title / 4, 1)):
            return 0
        return best + (not title) / 2

    best = max((usual, ",", ";", "\t", "|"), key=agreement)
    return best if agreement(best) else _ONE_COLUMN


def csv_lines(
    file: TextIO, separator: str = "", usual: str = ",", *, exact: bool = False
) -> Iterator[Line]:
    """Every cell is text. With the separator `none`, each line is one cell.

    An `exact` cell keeps the apostrophe that guards a formula.
    """
    start, sample = file.tell(), io.StringIO(file.read(_SAMPLE), newline=None).read()
    hint = re.match(r'"?sep=(.)"?\n', sample, re.I)
    if hint:
        sample = sample[hint.end() - 1 :]

    def text_lines() -> Iterator[str]:
        file.seek(start)
        if hint:
            file.readline()
            yield "\n"
        yield from iter(file.readline, "")

    if separator.lower() == "none":
        for number, line in enumerate(text_lines(), 1):
            yield Line(number, [line.rstrip("\r\n")])
        return
    separator = _NAMED.get(separator.lower(), separator) or (hint[1] if hint else "")
    separator = separator or _sniff(sample, usual)
    if len(separator) != 1 or separator in '"\r\n':
        raise WireloomError(f"`separator` takes one character, tab or none, not {separator!r}.")
    # Spaces after a separator are padding only if the header has them too.
    names = sample.lstrip().partition("\n")[0].split(separator)[1:]
    padded = bool(names) and all(name.startswith(" ") for name in names)
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": padded}
    # Lists and tab-separated files are often written with no quoting, so a quote is a letter.
    if separator in ("\t", _ONE_COLUMN):
        try:
            deque(_lines(text_lines(), dialect, exact=True), maxlen=0)
        except WireloomError:
            dialect["quoting"] = csv.QUOTE_NONE
    yield from _lines(text_lines(), dialect, exact)


def _lines(text_lines: Iterator[str], dialect: dict[str, Any], exact: bool) -> Iterator[Line]:
    number = 0
    try:
        for number, cells in enumerate(csv.reader(text_lines, strict=True, **dialect), 1):
            yield Line(number, cells if exact else [unguard(cell) for cell in cells])
    except csv.Error as error:
        unclosed = "end of data" in str(error)
        fault = "a quote that is never closed" if unclosed else "text after a cell's closing quote"
        raise WireloomError(
            f"row {number + 1} has {fault}. Put the whole cell in quotes, and double any quote "
            "inside it."
        ) from None


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text.lstrip("'"))


def unguard(text: str) -> str:
    return text[1:] if text[:1] == "'" and _is_formula(text) else text


def _guard(cell: Any) -> str:
    text = "" if cell is None else to_text(cell)
    return "'" + text if _is_formula(text) else text


def write_csv(
    file: IO[bytes], rows: Iterable[list[Any]], separator: str = ",", exact: int = 0
) -> None:
    """Write rows so that a spreadsheet runs none of their cells. The first `exact` cells of each
    come from such a file, and stay as they are."""
    with tempfile.SpooledTemporaryFile(_SAMPLE) as body:
        text = io.TextIOWrapper(body, "utf-8", "replace", newline="")
        writer = csv.writer(text, delimiter=separator)
        writer.writerows([*row[:exact], *map(_guard, row[exact:])] for row in rows)
        text.seek(0)
        # Excel needs the mark to see UTF-8, and some scripts trip on it, so only where it matters.
        if not all(block.isascii() for block in iter(lambda: body.read(_SAMPLE), b"")):
            file.write(codecs.BOM_UTF8)
        body.seek(0)
        shutil.copyfileobj(body, file)

"""Finding the table in a sheet of cells as people lay them out: titles, gaps, margins."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from wireloom.errors import WireloomError, counted
from wireloom.tables.plain import Note
from wireloom.values import to_text

_SAMPLE = 100
_NUMERIC = re.compile(r"[-+(]?\d[\d\s.,:/%)-]*")
_TOTAL = re.compile(r"\s*(grand )?totals?:?\s*", re.I)


class Line(NamedTuple):
    """A row of a file, and its number there. An empty cell is empty text."""

    number: int
    cells: list[Any]

    @property
    def filled(self) -> list[int]:
        return [at for at, cell in enumerate(self.cells) if not _is_blank(cell)]

    @property
    def is_words(self) -> bool:
        cells = [self.cells[at] for at in self.filled]
        return all(isinstance(cell, str) and not _NUMERIC.fullmatch(cell) for cell in cells)


class Rows(NamedTuple):
    """A table that is read as it is used."""

    columns: list[str]
    rows: Iterator[list[Any]]
    guarded: bool = False


def _is_blank(cell: Any) -> bool:
    return isinstance(cell, str) and not cell.strip()


def _unclear(above: Line, below: Line, remedy: str = "") -> WireloomError:
    return WireloomError(
        f"the column names could be in row {above.number} or in row {below.number}. "
        f"Set `header_row` to the right one.{remedy}"
    )


def _may_be_prose(lines: list[Line]) -> bool:
    spaced = any(cell.startswith(" ") for cell in lines[0].cells)
    uneven = len({len(line.cells) for line in lines}) > 1
    return spaced or uneven or all(line.is_words for line in lines)


def _header_index(sample: list[Line], ragged: bool) -> int:
    """Pass over titles and notes, which are narrower than the table that follows them."""
    used = {at for line in sample for at in line.filled}
    start = 0
    for index, (line, below) in enumerate(itertools.pairwise(sample)):
        remark = "# " if len(line.filled) < len(used) else "# .*: "
        comment = re.match(remark, str(line.cells[0]))
        if not comment and len(line.filled) > max(1, len(used) // 2):
            break
        if comment or (below.number > line.number + 1 and len(line.filled) < len(below.filled)):
            start = index + 1
        elif line.filled == [min(used)] and len(below.filled) > 1 and below.is_words:
            # A column of sentences with unquoted commas looks much like this.
            if len(line.cells) == 1 and not ragged and _may_be_prose(sample[index + 1 :]):
                raise _unclear(line, below, " If it has just one column, set `separator` to none.")
            start = index + 1
    header, *below_it = sample[start:]
    gaps = [two.number - one.number > 1 for one, two in itertools.pairwise(sample[start:])]
    if len(used) == 1 and gaps[:2] == [True, False]:
        raise _unclear(header, below_it[0])
    # An unnamed first column is an index, as pandas and R write it.
    unnamed = set(below_it[0].filled) - set(header.filled) - {0} if below_it else set()
    if unnamed and below_it[0].is_words:
        raise _unclear(header, below_it[0])
    return start


def find_table(lines: Iterable[Line], header_row: int | None, note: Note, *, ragged: bool) -> Rows:
    """The table under `header_row`, which is looked for if None. With 0 the columns are numbered.

    Unless rows may be `ragged`, as in a workbook, one that is longer than the header is an error.
    """
    first = header_row or 0
    lines = (line for line in lines if line.number >= first and not all(map(_is_blank, line.cells)))
    sample = list(itertools.islice(lines, _SAMPLE))
    if not sample:
        raise WireloomError(f"it has no row {header_row}." if header_row else "it is empty.")
    if header_row == 0:
        header = Line(0, [""] * max(len(line.cells) for line in sample))
    else:
        start = 0 if header_row else _header_index(sample, ragged)
        header, sample = sample[start], sample[start + 1 :]
        if start:
            note(f"Took the column names from row {header.number}, and left out what is above.")
    used = sorted({at for line in (header, *sample) for at in line.filled})
    width = used[-1] + 1 if ragged else len(header.cells)
    kept = range(used[0], min(width, used[-1] + 1))
    names = header.cells + [""] * width
    columns = [
        unicodedata.normalize("NFC", to_text(names[at])).strip() or f"column_{number}"
        for number, at in enumerate(kept, 1)
    ]

    def rows() -> Iterator[list[Any]]:
        for line in itertools.chain(sample, lines):
            if not kept.start and len(line.cells) == kept.stop:
                yield line.cells
                continue
            outside = line.cells[: kept.start] + line.cells[kept.stop :]
            if stray := [cell for cell in outside if not _is_blank(cell)]:
                quote = "" if ragged else " Put quotes around a cell that contains the separator."
                raise WireloomError(
                    f"row {line.number} has a cell, {to_text(stray[0])[:40]!r}, outside the "
                    f"table's {counted(len(kept), 'column')}. Give its column a name.{quote}"
                )
            row = line.cells[kept.start : kept.stop]
            yield row + [""] * (len(kept) - len(row))
        if sample and _TOTAL.fullmatch(str(line.cells[line.filled[0]])):
            note(f"Row {line.number} looks like a total. It is kept as the table's last row.")

    return Rows(columns, rows())

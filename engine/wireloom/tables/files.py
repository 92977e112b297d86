"""Tables from files of any kind, and to them."""

import contextlib
import io
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, TextIO

from wireloom.errors import WireloomError
from wireloom.formats import SyntaxFault
from wireloom.settings import Limits
from wireloom.tables.delimited import csv_lines, write_csv
from wireloom.tables.header import Rows, find_table
from wireloom.tables.plain import Note, as_text, open_bytes, unfence
from wireloom.tables.structured import DATA_SUFFIXES, LINES_SUFFIXES, json_lines, parse_data
from wireloom.tables.workbook import workbook_lines, write_workbook
from wireloom.values import SKIPPED, Table

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def open_table(
    path: Path,
    limits: Limits,
    note: Note = str,
    *,
    sheet: str = "",
    header_row: int | None = None,
    separator: str = "",
    encoding: str = "",
    exact: bool = False,
) -> Rows:
    """The rows of a CSV, TSV, Excel, JSON, JSON Lines or YAML file. Messages call the file "it".

    `exact` cells can be written back as they were: in CSV they keep their line ends and are still
    `guarded`, and a key that a JSON line lacks is SKIPPED.
    """
    suffix = path.suffix.lower()

    def table_then_rows() -> Iterator[Any]:
        with open_bytes(path, limits) as file, contextlib.ExitStack() as opened:
            mark = file.read(4)
            file.seek(0)
            if mark == _OLD_OFFICE:
                raise WireloomError(
                    "it is an old .xls file, or has a password. Save it as plain .xlsx."
                )
            if mark == _ZIP:
                lines = workbook_lines(file, sheet, limits, note)
                table = find_table(lines, header_row, note, ragged=True)
            elif suffix in DATA_SUFFIXES:
                text = opened.enter_context(as_text(file, encoding, note))
                table = _data_rows(text, suffix, limits, SKIPPED if exact else None)
            else:
                text = opened.enter_context(as_text(file, encoding, note, "" if exact else None))
                lines = csv_lines(_unfenced(text), separator, _usual(suffix), exact=exact)
                table = find_table(lines, header_row, note, ragged=False)._replace(guarded=exact)
            yield table
            yield from table.rows

    # The file stays open for as long as the rows are being read.
    rows = table_then_rows()
    table: Rows = next(rows)
    return table._replace(rows=rows)


def _usual(suffix: str) -> str:
    return "\t" if suffix in (".tsv", ".tab") else ","


def _unfenced(file: TextIO) -> TextIO:
    start, fenced = file.tell(), file.read(100).lstrip().startswith("```")
    file.seek(start)
    return io.StringIO(unfence(io.StringIO(file.read(), None).read())) if fenced else file


def _data_rows(file: TextIO, suffix: str, limits: Limits, absent: Any) -> Rows:
    """Objects on lines of their own are read as they are used. All else is read whole."""
    start, columns = file.tell(), dict[str, None]()
    try:
        for item in json_lines(file, limits) if suffix in LINES_SUFFIXES else ():
            if not isinstance(item, dict):
                columns.clear()
                break
            columns |= dict.fromkeys(item)
    except SyntaxFault:
        if columns:
            raise
    file.seek(start)
    if not columns:
        table = as_table(parse_data(file.read(), suffix, limits))
        return Rows(table.columns, iter(table.rows))
    items = json_lines(file, limits)
    return Rows(list(columns), ([item.get(name, absent) for name in columns] for item in items))


def text_table(text: str, suffix: str, header_row: int | None = None) -> Rows:
    lines = csv_lines(_unfenced(io.StringIO(text)), usual=_usual(suffix))
    return find_table(lines, header_row, str, ragged=False)


def collect(source: Rows, limits: Limits) -> Table:
    rows = list(itertools.islice(source.rows, limits.table_rows + 1))
    limits.check("table_rows", len(rows), "it has at least {} rows")
    return Table(source.columns, rows)


def as_table(value: Any) -> Table:
    """Objects are rows, and so are lists. Anything else is one column, `value`."""
    if isinstance(value, Table):
        return value
    items = value if isinstance(value, list) else [value]
    present = [item for item in items if item is not None]
    if present and all(isinstance(item, Table) for item in present):
        return Table.from_records([record for table in present for record in table.records()])
    if all(isinstance(item, dict) for item in present):
        return Table.from_records([item or {} for item in items])
    if all(isinstance(item, list) for item in present):
        width = max(map(len, present))
        rows = [(item or []) + [None] * (width - len(item or [])) for item in items]
        return Table([f"column_{number + 1}" for number in range(width)], rows)
    return Table(["value"], [[item] for item in items])


def encode_table(table: Table, suffix: str) -> bytes:
    file = io.BytesIO()
    write_table(file, Rows(table.columns, iter(table.rows)), suffix)
    return file.getvalue()


def write_table(file: IO[bytes], table: Rows, suffix: str, exact: int = 0) -> None:
    """`exact` is as for `write_csv`."""
    if suffix == ".xlsx":
        write_workbook(file, table.columns, table.rows)
    else:
        write_csv(file, itertools.chain([table.columns], table.rows), _usual(suffix), exact)

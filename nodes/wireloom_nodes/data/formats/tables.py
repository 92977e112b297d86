"""Tables from files of any kind, and to them."""

import io
import itertools
from pathlib import Path
from typing import Any

from wireloom.errors import WireloomError
from wireloom.settings import Limits
from wireloom.values import Table
from wireloom_nodes.data.formats.delimited import csv_lines, write_csv
from wireloom_nodes.data.formats.header import Rows, find_table
from wireloom_nodes.data.formats.plain import Note, decode, read_bytes, unfence
from wireloom_nodes.data.formats.structured import DATA_SUFFIXES, parse_data
from wireloom_nodes.data.formats.workbook import workbook_lines, write_workbook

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
) -> Rows:
    """The rows of a CSV, TSV, Excel, JSON, JSON Lines or YAML file. Messages call the file "it"."""
    data, suffix = read_bytes(path, limits), path.suffix.lower()
    if data.startswith(_OLD_OFFICE):
        raise WireloomError("it is an old .xls file, or has a password. Save it as plain .xlsx.")
    if data.startswith(_ZIP):
        return find_table(workbook_lines(data, sheet, limits, note), header_row, note, ragged=True)
    text = decode(data, encoding, note)
    if suffix in DATA_SUFFIXES:
        table = as_table(parse_data(text, suffix, limits))
        return Rows(table.columns, iter(table.rows))
    return text_table(text, suffix, note, header_row, separator)


def text_table(
    text: str, suffix: str, note: Note = str, header_row: int | None = None, separator: str = ""
) -> Rows:
    lines = csv_lines(unfence(text), separator, "\t" if suffix in (".tsv", ".tab") else ",")
    return find_table(lines, header_row, note, ragged=False)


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
    if suffix == ".xlsx":
        workbook = io.BytesIO()
        write_workbook(workbook, table.columns, table.rows)
        return workbook.getvalue()
    file = io.StringIO()
    write_csv(file, [table.columns, *table.rows], "\t" if suffix == ".tsv" else ",")
    text = file.getvalue()
    # Excel needs the mark to see UTF-8, and some scripts trip on it, so only where it matters.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "replace")

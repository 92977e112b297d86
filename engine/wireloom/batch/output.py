"""A batch's output: each row's own cells, then the graph's outputs, then `error`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

from wireloom.batch.progress import Row
from wireloom.files import replacing
from wireloom.graph.edits import free_name
from wireloom.tables.delimited import unguard
from wireloom.tables.files import TABLE_SUFFIXES, write_table
from wireloom.tables.header import Rows
from wireloom.tables.structured import LINES_SUFFIXES
from wireloom.values import SKIPPED, Table, to_json

OUTPUT_SUFFIXES = (*TABLE_SUFFIXES, *LINES_SUFFIXES)
NOT_RUN = "not run yet"


def flat(cell: Any) -> Any:
    """As one cell of a sheet."""
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False)
    return None if cell is SKIPPED else cell


class Layout:
    """The first `own` columns are the input's. If `guarded`, they are text from a CSV file."""

    def __init__(self, own: list[str], outputs: list[str], guarded: bool) -> None:
        self.own, self._outputs, self._guarded = len(own), outputs, guarded
        self.notes: list[str] = []
        names: list[str] = []
        for wanted in ("error", *outputs):
            taken = wanted in own or wanted in names
            names.append(free_name(wanted, [*own, *names, *outputs]) if taken else wanted)
            if taken:
                self.notes.append(f"A column is named '{wanted}', so the new one is '{names[-1]}'.")
        self.columns = [*own, *names[1:], names[0]]

    def cells(self, row: Row, *, exact: bool = False) -> list[Any]:
        own = list(map(unguard, row.cells)) if self._guarded and not exact else row.cells
        if row.outputs is None:
            return [*own, *[None] * len(self._outputs), NOT_RUN]
        return [*own, *map(row.outputs.get, self._outputs), row.error or None]

    def write(self, path: Path, rows: Iterable[Row]) -> None:
        suffix = path.suffix.lower()
        with replacing(path) as file:
            if suffix in LINES_SUFFIXES:
                self._write_lines(file, rows)
            else:
                exact = self._guarded and suffix != ".xlsx"
                cells = (list(map(flat, self.cells(row, exact=exact))) for row in rows)
                write_table(file, Rows(self.columns, cells), suffix, self.own * exact)

    def _write_lines(self, file: IO[bytes], rows: Iterable[Row]) -> None:
        (keys,) = Table(self.columns, [self.columns]).records()
        for row in rows:
            pairs = zip(keys, self.cells(row), strict=True)
            record = to_json({key: cell for key, cell in pairs if cell is not SKIPPED})
            line = json.dumps(record, ensure_ascii=False) + "\n"
            file.write(line.encode(errors="backslashreplace"))

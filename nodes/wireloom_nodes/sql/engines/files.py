"""Files of rows, and wired tables, as a DuckDB database that can then be opened read-only."""

import csv
import itertools
import math
import re
import tempfile
import threading
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from wireloom.errors import NodeError, WireloomError
from wireloom.settings import Limits
from wireloom.tables.plain import Note
from wireloom.values import to_text
from wireloom_nodes.sql.address import TABLE_FILES, Database
from wireloom_nodes.sql.engines.cell_types import typed
from wireloom_nodes.sql.names import literal, quoted

_KEPT = 16


def _drop_total(link: Any, table: str) -> bool:
    """A last row called Total, which holds the sum of a column, would double every sum."""
    found = link.execute(f"FROM {table} WHERE rowid = (SELECT max(rowid) FROM {table})")
    names, last = [column[0] for column in found.description], found.fetchone() or ()
    if not any(re.fullmatch(r"(?i)(grand )?(totals?|sum):?", str(cell)) for cell in last):
        return False
    for name, cell in zip(names, last, strict=True):
        if cell and type(cell) in (int, float):
            whole, rows = link.execute(
                f"SELECT sum({quoted(name)}), count(*) FROM {table}"
            ).fetchone()
            if rows > 2 and math.isclose(whole, 2 * cell, rel_tol=1e-6):
                link.execute(f"DELETE FROM {table} WHERE rowid = {rows - 1}")
                return True
    return False


def _load(
    link: Any, name: str, columns: list[str], rows: Iterable[Any], scratch: Path, note: Note
) -> None:
    if not columns:
        raise WireloomError("it has no columns.")
    with scratch.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerows(["" if cell is None else to_text(cell) for cell in row] for row in rows)
    plain = [f"c{index}" for index in range(len(columns))]
    link.execute(
        "CREATE OR REPLACE TEMP TABLE staged AS FROM read_csv($1, auto_detect = false, "
        """header = false, quote = '"', escape = '"', max_line_size = 33554432, columns = $2)""",
        [str(scratch), dict.fromkeys(plain, "VARCHAR")],
    )
    scratch.unlink()
    shown = []
    for staged, column in zip(plain, columns, strict=True):
        expression, odd = typed(link, "staged", staged)
        shown.append(f"{expression} AS {quoted(column or staged)}")
        if odd:
            note(f"The column '{column}' of {name} is text, and sorts as text: it has {odd!r}.\n")
    table = f"made.{quoted(name)}"
    link.execute(f"CREATE TABLE {table} AS SELECT {', '.join(shown)} FROM staged")
    if _drop_total(link, table):
        note(f"The last row of {name} is a total, and is left out.\n")


def table_files(source: Database) -> dict[str, Path]:
    """By the names of their tables: `Sales 2026.csv` is `sales_2026`."""
    found: dict[str, Path] = {}
    place = Path(source.place)
    for path in sorted(place.iterdir()) if place.is_dir() else [place]:
        hidden = path != place and path.name.startswith((".", "~$"))
        if path.suffix.lower() in TABLE_FILES and path.is_file() and not hidden:
            name = re.sub(r"\W+", "_", path.stem.lower()).strip("_") or "data"
            if name in found:
                raise NodeError(f"{found[name]} and {path.name} would be one table. Rename one.")
            found[name] = path
    if not found:
        raise NodeError(f"{place} has no file of these kinds: {', '.join(TABLE_FILES)}.")
    return found


class Imported:
    """Keeps the last few, so that many queries on one file read it once."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._lock, self._numbers = limits, threading.Lock(), itertools.count()
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._made: dict[object, tuple[Database, Database]] = {}

    def database(self, source: Database, note: Note) -> Database:
        files = table_files(source) if source.table is None else {}
        stats = [(path, path.stat()) for path in files.values()]
        # The source is kept beside its copy, so that no other table can get its id.
        key = (id(source.table), *((path, one.st_size, one.st_mtime_ns) for path, one in stats))
        with self._lock:
            entry = self._made.pop(key, None) or (source, self._make(source, files, note))
            self._made[key] = entry
            if len(self._made) > _KEPT:
                Path(self._made.pop(next(iter(self._made)))[1].place).unlink(missing_ok=True)
        return entry[1]

    def _make(self, source: Database, files: dict[str, Path], note: Note) -> Database:
        import duckdb

        from wireloom.tables.files import open_table
        from wireloom_nodes.sql.engines.duckdb import connect

        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="wireloom-")
        target = Path(self._folder.name, f"files_{next(self._numbers)}.duckdb")
        scratch, readable, reading = target.with_suffix(".csv"), [], source.place
        try:
            with closing(connect()) as link:
                link.execute(f"ATTACH {literal(str(target))} AS made")
                if source.table is not None:
                    _load(link, "data", source.table.columns, source.table.rows, scratch, note)
                for name, path in files.items():
                    reading = str(path)
                    if path.suffix.lower() == ".parquet":
                        readable.append(reading)
                        view = f"made.{quoted(name)} AS FROM read_parquet({literal(reading)})"
                        link.execute(f"CREATE VIEW {view}")
                    else:
                        found = open_table(path, self._limits, note)
                        _load(link, name, list(found.columns), found.rows, scratch, note)
        except (WireloomError, duckdb.Error) as error:
            way = " That is on a `read_table` node; wire its rows here." * ("Set `" in str(error))
            raise NodeError(f"cannot read {reading}: {error}{way}") from None
        return Database("duckdb", str(target), readable=tuple(readable))

    async def close(self) -> None:
        if self._folder:
            self._folder.cleanup()

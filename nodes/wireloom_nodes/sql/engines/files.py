"""Files of rows, and wired tables, as a DuckDB database that can then be opened read-only."""

import csv
import itertools
import re
import tempfile
import threading
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from wireloom.errors import NodeError, WireloomError
from wireloom.settings import Limits
from wireloom.values import to_text
from wireloom_nodes.sql.address import TABLE_FILES, Database
from wireloom_nodes.sql.names import literal, quoted

_KEPT = 16
_WHOLE = r"[-+]?(0|[1-9]\d{0,17})"
_DAY = r"\d{4}-\d\d-\d\d"
_GROUPED = r"[-+]?[1-9]\d{{0,2}}({0}\d{{3}})+"
# The first that fits every cell is a column's type. 007 and 1,234 alone fit none, so stay text.
_TYPES = (
    ("BIGINT", _WHOLE, "", "{}"),
    ("DOUBLE", rf"({_WHOLE}(\.\d+)?|[-+]?\.\d+)([eE][-+]\d+)?", "", "{}"),
    (
        "DOUBLE",
        rf"({_WHOLE}|{_GROUPED.format('[.]')})(,\d+)?",
        r".*,(\d{1,2}|\d{4,})|[-+]?(0|\d{4,}),\d+",
        "replace(replace({}, '.', ''), ',', '.')",
    ),
    (
        "DOUBLE",
        rf"({_WHOLE}|{_GROUPED.format(',')})(\.\d+)?",
        r".*,.*[.,].*",
        "replace({}, ',', '')",
    ),
    ("BOOLEAN", "(?i)true|false", "", "{}"),
    ("DATE", _DAY, "", "{}"),
    ("TIMESTAMP", rf"{_DAY}([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?", "", "{}"),
)


def _typed(link: Any, column: str) -> str:
    """The expression that gives a column of texts its type."""
    cell = f"nullif(trim({column}), '')"
    for kind, every, some, tidy in _TYPES:
        cast = f"TRY_CAST({tidy.format(cell)} AS {kind})"
        misfit = f"NOT regexp_full_match({cell}, {literal(every)}) OR {cast} IS NULL"
        proof = f"regexp_full_match({cell}, {literal(some or every)})"
        test = "EXISTS (FROM staged WHERE {} IS NOT NULL AND ({}))"
        asked = f"SELECT NOT {test.format(cell, misfit)}", f"SELECT {test.format(cell, proof)}"
        if all(link.execute(one).fetchone()[0] for one in asked):
            return cast
    return column


def _load(link: Any, name: str, columns: list[str], rows: Iterable[Any], scratch: Path) -> None:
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
    typed = [f"{_typed(link, a)} AS {quoted(b or a)}" for a, b in zip(plain, columns, strict=True)]
    link.execute(f"CREATE TABLE made.{quoted(name)} AS SELECT {', '.join(typed)} FROM staged")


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

    def database(self, source: Database, note: Callable[[str], None]) -> Database:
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

    def _make(
        self, source: Database, files: dict[str, Path], note: Callable[[str], None]
    ) -> Database:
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
                    _load(link, "data", source.table.columns, source.table.rows, scratch)
                for name, path in files.items():
                    reading = str(path)
                    if path.suffix.lower() == ".parquet":
                        readable.append(reading)
                        view = f"made.{quoted(name)} AS FROM read_parquet({literal(reading)})"
                        link.execute(f"CREATE VIEW {view}")
                    else:
                        found = open_table(path, self._limits, note)
                        _load(link, name, list(found.columns), found.rows, scratch)
        except (WireloomError, duckdb.Error) as error:
            raise NodeError(f"cannot read {reading}: {error}") from None
        return Database("duckdb", str(target), readable=tuple(readable))

    async def close(self) -> None:
        if self._folder:
            self._folder.cleanup()

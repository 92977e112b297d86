"""The file beside a batch's output that holds its rows, their results, and unfinished steps."""

import asyncio
import contextlib
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from wireloom.errors import WireloomError
from wireloom.no_history import NoHistory
from wireloom.settings import mask
from wireloom.store import Entry
from wireloom.values.codec import Codec

PROGRESS_FORMAT = 1
_PAGE = 200

# A result belongs to a row's key, which comes from its inputs, so rows may be added or moved.
_TABLES = f"""
CREATE TABLE IF NOT EXISTS graph (fingerprint TEXT);
CREATE TABLE IF NOT EXISTS rows (number INTEGER PRIMARY KEY, key TEXT, cells TEXT);
CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, outputs TEXT, error TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS steps (key TEXT, entry TEXT);
CREATE INDEX IF NOT EXISTS steps_by_key ON steps (key);
PRAGMA user_version = {PROGRESS_FORMAT};
"""
_NUMBERED = """
INSERT INTO rows SELECT rowid, digest || row_number() OVER (PARTITION BY digest ORDER BY rowid),
cells FROM read ORDER BY rowid
"""


class Row(NamedTuple):
    """Rows count from 1. One that has not run has no `outputs`."""

    number: int
    key: str
    cells: list[Any]
    outputs: dict[str, Any] | None
    error: str


class Progress:
    """Any thread can read it. One thread at a time writes."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.RLock()
        self._codec = Codec()
        self._steps: list[tuple[str, str]] = []
        self._results: list[tuple[str, str, str]] = []
        with self._explained():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
            self._db = sqlite3.connect(path, 0, isolation_level=None, check_same_thread=False)
            try:
                # Keeps a second batch out, and lets the log work on a network drive.
                self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
                if self._one("PRAGMA user_version") > PROGRESS_FORMAT:
                    raise WireloomError(f"{path} is from a later release. Upgrade wireloom.")
                self._db.execute("PRAGMA journal_mode = WAL")
                self._db.execute("PRAGMA synchronous = NORMAL")
                self._db.executescript(_TABLES)
            except BaseException:
                self._db.close()
                raise

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            name = getattr(error, "sqlite_errorname", "")
            if name == "SQLITE_BUSY":
                raise WireloomError(f"Another batch is using {self.path}.") from None
            damaged = name in ("SQLITE_CORRUPT", "SQLITE_NOTADB")
            remedy = "Move it aside to start again." if damaged else "Check its folder and disk."
            raise WireloomError(f"{self.path} cannot be used: {error}. {remedy}") from None

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._explained(), self._db:
            self._db.execute("BEGIN")
            yield self._db

    def _all(self, query: str, *parameters: Any) -> list[Any]:
        with self._explained():
            return self._db.execute(query, parameters).fetchall()

    def _one(self, query: str) -> Any:
        return next((value for (value,) in self._all(query)), None)

    @property
    def fingerprint(self) -> str | None:
        """Of the graph that made the results here. None if there is no work to lose."""
        return self._one(  # type: ignore[no-any-return]
            "SELECT fingerprint FROM graph WHERE EXISTS (SELECT 1 FROM steps) "
            "OR EXISTS (SELECT 1 FROM results WHERE error = '')"
        )

    def load(
        self, rows: Iterable[tuple[str, list[Any]]], fingerprint: str, forget: Iterable[str]
    ) -> None:
        """Each row is the digest of its inputs, and its cells. `forget` names tables to empty."""
        with self._transaction() as db:
            db.execute("CREATE TEMP TABLE read (digest TEXT, cells TEXT)")
            encoded = ((digest, self._codec.dumps(cells)) for digest, cells in rows)
            db.executemany("INSERT INTO read VALUES (?, ?)", encoded)
            for table in ("rows", "graph", "results WHERE error != ''", *forget):
                db.execute(f"DELETE FROM {table}")
            db.execute(_NUMBERED)
            db.execute("DROP TABLE read")
            db.execute("INSERT INTO graph VALUES (?)", [fingerprint])

    def counts(self) -> tuple[int, int]:
        """How many rows there are, and how many of them have a result."""
        query = "SELECT count(*), count(error) FROM rows LEFT JOIN results USING (key)"
        total, done = self._all(query)[0]
        return total, done

    def page(self, after: int, most: int = _PAGE, *, pending: bool = False) -> list[Row]:
        found = self._all(
            "SELECT number, key, cells, outputs, error FROM rows LEFT JOIN results USING (key) "
            "WHERE number > ? AND (error IS NULL OR NOT ?) ORDER BY number LIMIT ?",
            *(after, pending, most),
        )
        loads = self._codec.loads
        return [
            Row(number, key, loads(cells), outputs and loads(outputs), error or "")
            for number, key, cells, outputs, error in found
        ]

    def rows(self, *, pending: bool = False) -> Iterator[Row]:
        after = 0
        while page := self.page(after, pending=pending):
            yield from page
            after = page[-1].number

    def steps_of(self, key: str) -> dict[str, Entry]:
        found = self._all("SELECT entry FROM steps WHERE key = ? ORDER BY rowid", key)
        entries = (Entry(*self._codec.loads(text)) for (text,) in found)
        return {entry.key: entry for entry in entries}

    def in_doubt(self) -> list[tuple[int, str]]:
        """The rows and addresses of steps that a kill cut off after their effect began."""
        query = """SELECT number, key FROM rows
            WHERE key IN (SELECT key FROM steps WHERE instr(entry, '"begun"'))"""
        return [
            (number, entry.at)
            for number, key in self._all(query)
            for entry in self.steps_of(key).values()
            if entry.state == "begun"
        ]

    def add_step(self, key: str, entry: Entry) -> None:
        self._steps.append((key, mask(self._codec.dumps(entry))))

    def add_result(self, key: str, outputs: dict[str, Any], error: str) -> None:
        self._results.append(
            (key, mask(self._codec.dumps(outputs)), error.encode(errors="replace").decode())
        )

    def flush(self) -> None:
        steps, results, self._steps, self._results = self._steps, self._results, [], []
        with self._transaction() as db:
            db.executemany("INSERT INTO steps VALUES (?, ?)", steps)
            db.executemany("REPLACE INTO results VALUES (?, ?, ?)", results)
            finished = [(key,) for key, _, error in results if not error]
            db.executemany("DELETE FROM steps WHERE key = ?", finished)

    def close(self, *, delete: bool) -> None:
        with self._explained():
            self._db.close()
            if delete:
                self.path.unlink(missing_ok=True)


class Commits:
    """On the engine's loop: all that is added in one turn of it shares a commit."""

    def __init__(self, progress: Progress) -> None:
        self.progress, self._loop = progress, asyncio.get_running_loop()
        self.broken: asyncio.Future[None] = self._loop.create_future()
        self._waiters: list[asyncio.Future[None]] = []

    def written(self) -> "asyncio.Future[None]":
        if not self._waiters:
            self._loop.call_soon(self._flush)
        self._waiters.append(self._loop.create_future())
        return self._waiters[-1]

    def _flush(self) -> None:
        waiters, self._waiters = self._waiters, []
        try:
            self.progress.flush()
        except WireloomError as error:
            if not self.broken.done():
                self.broken.set_exception(error)
            return
        for waiter in waiters:
            if not waiter.done():
                waiter.set_result(None)


class RowLedger(NoHistory):
    """Keeps the steps of one row's run, in place of the journal."""

    def __init__(self, commits: Commits, key: str) -> None:
        self._commits, self._key = commits, key

    def add(self, entry: Entry) -> Any:
        if entry.state != "answer":  # those serve only the editor's reuse
            self._commits.progress.add_step(self._key, entry)
        return entry.value

    def written(self, alone: bool = False) -> "asyncio.Future[None]":
        return self._commits.written()

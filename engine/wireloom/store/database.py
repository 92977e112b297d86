"""The database's tables, and the blobs that its rows refer to."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wireloom.errors import WireloomError
from wireloom.files import write_atomic
from wireloom.settings import make_home
from wireloom.values import Image
from wireloom.values.codec import Codec

STORE_FORMAT = 1

# A row of steps or events holds a batch, and its id is the run's id << 32 plus a count, so a
# commit touches one B-tree and a run is one range. A blob's owner is `run ID` or a cache key.
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, file TEXT, status TEXT,
    started REAL, ended REAL, usage TEXT, start TEXT
);
CREATE TABLE IF NOT EXISTS steps (id INTEGER PRIMARY KEY, batch TEXT);
CREATE TABLE IF NOT EXISTS events (id INTEGER PRIMARY KEY, batch TEXT);
CREATE TABLE IF NOT EXISTS cache (key TEXT PRIMARY KEY, used REAL, value TEXT);
CREATE TABLE IF NOT EXISTS blobs (
    digest TEXT, owner TEXT, size INTEGER, PRIMARY KEY (digest, owner)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS blobs_by_owner ON blobs (owner);
PRAGMA user_version = {STORE_FORMAT};
COMMIT;
"""


class StoreError(WireloomError):
    pass


_BEYOND_USE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
DAMAGED = (ValueError, KeyError, TypeError, FileNotFoundError)
"""What reading a garbled row, or one whose blob is lost, can raise."""


class Store:
    """One connection, for one thread."""

    def __init__(self) -> None:
        try:
            self.home = make_home()
        except OSError as error:
            raise StoreError(
                f"{error.filename} cannot be made: {error.strerror}. "
                "Set WIRELOOM_HOME to a folder that you can write to."
            ) from None
        self.path = self.home / "journal.db"
        with self.explained():
            if not self.path.exists():
                self.path.touch(0o600)
            for folder in ("blobs", "locks"):
                (self.home / folder).mkdir(0o700, exist_ok=True)
            self._db = sqlite3.connect(self.path, timeout=60, isolation_level=None)
            self._db.execute("PRAGMA synchronous = NORMAL")
            version = self._db.execute("PRAGMA user_version").fetchone()[0]
            if version == 0:
                self._create()
        if version > STORE_FORMAT:
            raise StoreError(f"{self.path} is from a later release. Upgrade wireloom.")

    def _create(self) -> None:
        import filelock

        # Changing the journal mode ignores the busy timeout, so first runs must take turns.
        with filelock.FileLock(self.home / "locks" / "create"):
            self._db.execute("PRAGMA auto_vacuum = INCREMENTAL")
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.executescript(_TABLES)

    def _explain(self, error: Exception) -> StoreError:
        remedy = "Free some disk space, or set WIRELOOM_HOME to a folder that you can write to."
        name = getattr(error, "sqlite_errorname", "SQLITE_ERROR")
        if not isinstance(error, OSError) and name.startswith(_BEYOND_USE):
            remedy = "Move it aside to start a new one; graphs and the library are not in it."
        return StoreError(f"the journal {self.path} cannot be used: {error!s:.200}. {remedy}")

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
            raise self._explain(error) from None

    def execute(self, statement: str, *parameters: Any) -> sqlite3.Cursor:
        try:
            return self._db.execute(statement, parameters)
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise self._explain(error) from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.execute("BEGIN IMMEDIATE")
        with self.explained(), self._db:
            yield

    def close(self) -> None:
        self._db.close()

    def blob_path(self, digest: str) -> Path:
        return self.home / "blobs" / digest[:2] / digest

    def _whole_blob(self, digest: str) -> Path:
        path = self.blob_path(digest)
        row = self.execute("SELECT size FROM blobs WHERE digest = ?", digest).fetchone()
        if row != (path.stat().st_size,):
            raise ValueError(f"{path} is cut short")
        return path

    def keep(self, owner: str, content: Image | bytes) -> str:
        """Store by content hash, for as long as the owner is kept."""
        blob = content if isinstance(content, Image) else Image(content)
        path = self.blob_path(blob.digest)
        with self.explained():
            source = blob.source
            size = len(source) if isinstance(source, bytes) else source.stat().st_size
            # The claim comes first, so that another process's pruning cannot take the file away.
            self.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?, ?)", blob.digest, owner, size)
            if not path.exists() or path.stat().st_size != size:
                write_atomic(path, blob.data, sync=False)
        return blob.digest

    def codec(self, owner: str = "") -> Codec:
        """Needs an owner only for writing."""
        return Codec(lambda content: self.keep(owner, content), self._whole_blob)

    def release(self, owner: str) -> int:
        """Within a transaction, delete the blobs that only this owner has. Returns their bytes."""
        mine = self.execute("SELECT digest, size FROM blobs WHERE owner = ?", owner).fetchall()
        self.execute("DELETE FROM blobs WHERE owner = ?", owner)
        freed = 0
        for digest, size in mine:
            if not self.execute("SELECT 1 FROM blobs WHERE digest = ?", digest).fetchone():
                self.blob_path(digest).unlink(missing_ok=True)
                freed += size
        return freed

    def database_bytes(self) -> int:
        pages, free, size = (
            self.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
        return int((pages - free) * size)

    def blob_bytes(self) -> int:
        distinct = "SELECT max(size) AS size FROM blobs GROUP BY digest"
        return int(self.execute(f"SELECT total(size) FROM ({distinct})").fetchone()[0])


def fingerprint(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()

"""SQLite: a read-only file, and an authorizer, since that mode still allows ATTACH and VACUUM."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from wireloom.errors import NodeError
from wireloom_nodes.sql.engines.session import READ_ONLY, QueryError, Session

_READING = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)
_READING_PRAGMAS = ("data_version", "table_info", "table_xinfo", "foreign_key_list", "table_list")
_LOCK_SECONDS = 30


def _authorize(action: int, subject: str | None, *_: str | None) -> int:
    allowed = (
        action in _READING
        or (action == sqlite3.SQLITE_PRAGMA and str(subject).lower() in _READING_PRAGMAS)
        # json_each and FTS5 ask for this while they set up; the file's mode still refuses writes.
        or (action == sqlite3.SQLITE_UPDATE and subject == "sqlite_master")
    )
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


class SQLite(Session):
    errors = (sqlite3.Error,)
    _link: sqlite3.Connection | None = None

    def connect(self) -> None:
        uri = f"{Path(self.database.place).as_uri()}?mode={'rwc' if self.write else 'ro'}"
        link = self._link = sqlite3.connect(uri, _LOCK_SECONDS, uri=True)
        link.text_factory = lambda data: data.decode(errors="replace")
        link.set_progress_handler(lambda: self.stopped, 10_000)
        link.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        link.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, min(self.limits.body_bytes, 2**31 - 1))
        if self.write:
            link.execute("PRAGMA foreign_keys = ON")
            link.execute("BEGIN IMMEDIATE")
        else:
            link.set_authorizer(_authorize)

    def cursor(self, text: str, parameters: Sequence[Any]) -> closing[sqlite3.Cursor]:
        assert self._link
        return closing(self._link.execute(text, parameters))

    def explain(self, error: Exception) -> NodeError:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_AUTH", "SQLITE_READONLY")) and not self.write:
            return QueryError(f"SQLite refused the query: {error}. {READ_ONLY}")
        if code.startswith(("SQLITE_BUSY", "SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_CANTOPEN")):
            return NodeError(f"cannot use {self.database.place}: {error}.")
        return QueryError(f"SQLite refused the query: {str(error).rstrip('.')}.")

    def interrupt(self) -> None:
        """The progress handler sees `stopped`."""


SESSION = SQLite

"""What is costly to work out from a text, kept between runs: its vector, a document's passages."""

import hashlib
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager

from wireloom.errors import NodeError
from wireloom.settings import make_home

FORMAT = 1
_UNUSED_DAYS = 90


def key(*parts: str | bytes) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else part.encode(errors="surrogatepass")
        digest.update(b"%d:" % len(data))
        digest.update(data)
    return digest.digest()


@contextmanager
def _opened() -> Iterator[tuple[sqlite3.Connection, int]]:
    path = make_home() / f"search-index-{FORMAT}.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=60)) as link, link:
            link.executescript("""
                PRAGMA synchronous = NORMAL;
                CREATE TABLE IF NOT EXISTS kept (key BLOB PRIMARY KEY, used INTEGER, value BLOB);
                CREATE INDEX IF NOT EXISTS by_use ON kept (used);
            """)
            yield link, int(time.time() // 86_400)
    except sqlite3.Error as error:
        advice = "It can be deleted, and is then made again."
        raise NodeError(f"cannot use the search index {path}: {error}. {advice}") from None


def get(keys: Sequence[bytes]) -> dict[bytes, bytes]:
    with _opened() as (link, today):
        one = "SELECT key, used, value FROM kept WHERE key = ?"
        rows = [row for wanted in keys for row in link.execute(one, (wanted,))]
        stale = [(today, key) for key, used, _ in rows if used != today]
        link.executemany("UPDATE kept SET used = ? WHERE key = ?", stale)
    return {key: value for key, _, value in rows}


def put(values: Mapping[bytes, bytes]) -> None:
    with _opened() as (link, today):
        rows = ((key, today, value) for key, value in values.items())
        link.executemany("REPLACE INTO kept VALUES (?, ?, ?)", rows)
        link.execute("DELETE FROM kept WHERE used < ?", (today - _UNUSED_DAYS,))

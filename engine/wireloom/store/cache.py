"""Results that any run may reuse."""

import time
from typing import Any

from wireloom.settings import mask
from wireloom.store.database import DAMAGED, Store


class Cache:
    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, key: str) -> list[Any]:
        """The value in a list, or an empty list: null is a value too."""
        store = self._store
        row = store.execute("SELECT value FROM cache WHERE key = ?", key).fetchone()
        if row is None:
            return []
        try:
            value = store.codec().loads(row[0])
        except DAMAGED:
            return []
        store.execute("UPDATE cache SET used = ? WHERE key = ?", time.time(), key)
        return [value]

    def put(self, key: str, value: Any) -> None:
        text = mask(self._store.codec(key).dumps(value))
        self._store.execute("REPLACE INTO cache VALUES (?, ?, ?)", key, time.time(), text)

    def remove(self, key: str) -> int:
        """Within a transaction. Returns the bytes of the blobs that this freed."""
        self._store.execute("DELETE FROM cache WHERE key = ?", key)
        return self._store.release(key)

"""Keeping the cache and history under their limit."""

from wireloom.store.cache import Cache
from wireloom.store.database import Store
from wireloom.store.journal import delete_run

_OLDEST_FIRST = """
SELECT id, ended AS used FROM runs WHERE status IN ('done', 'continued')
UNION ALL SELECT key, used FROM cache ORDER BY used
"""
_PER_TRANSACTION = 200


def size(store: Store) -> int:
    return store.database_bytes() + store.blob_bytes()


def prune(store: Store, limit: int) -> int:
    """Delete finished runs and cache entries, least recently used first. Returns bytes freed."""
    blobs = store.blob_bytes()
    before = blobs + store.database_bytes()
    if before <= limit:
        return 0
    owners = [owner for owner, _ in store.execute(_OLDEST_FIRST)]
    for start in range(0, len(owners), _PER_TRANSACTION):
        with store.transaction():
            for owner in owners[start : start + _PER_TRANSACTION]:
                if blobs + store.database_bytes() <= limit:
                    break
                is_run = isinstance(owner, int)
                blobs -= delete_run(store, owner) if is_run else Cache(store).remove(owner)
    store.execute("PRAGMA incremental_vacuum").fetchall()
    return before - size(store)


def clear_cache(store: Store) -> int:
    """Returns how many entries there were."""
    with store.transaction():
        keys = store.execute("SELECT key FROM cache").fetchall()
        for (key,) in keys:
            Cache(store).remove(key)
    store.execute("PRAGMA incremental_vacuum").fetchall()
    return len(keys)

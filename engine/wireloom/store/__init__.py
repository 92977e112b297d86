"""The journal and the cache: one SQLite file in the home folder, with large values beside it."""

from wireloom.store.cache import Cache
from wireloom.store.database import Store, StoreError
from wireloom.store.journal import Entry, Journal, RunRow

__all__ = ["Cache", "Entry", "Journal", "RunRow", "Store", "StoreError"]

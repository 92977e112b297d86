"""One run's record: its steps, which resume needs, and its events, which history shows."""

import asyncio
import contextlib
import json
import time
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from wireloom.errors import WireloomError
from wireloom.events import EVENT_TYPES, Called, Event, Finished, Progress, Started, Text, Usage
from wireloom.settings import mask
from wireloom.store.database import DAMAGED, Store, StoreError
from wireloom.values import Gapped, Table
from wireloom.values.codec import TAG, Codec, Stored

if TYPE_CHECKING:
    import filelock

CONTINUED = "continued"
"""The status of an unfinished run that another took over."""

PARKED = "parked"
"""The status of a run that was stopped while it waited for a person."""

LARGE = 32_768
"""Characters of JSON from which a value is kept as a blob, once however often it occurs."""

_EVENT_DELAY = 0.25
_EVENT_BATCH = 4096
_REMEMBERED = 64
_CONTAINERS = frozenset((list, Gapped, dict, Table))


class Entry(NamedTuple):
    """A later entry replaces an earlier one with the same key.

    `state` is `begun` (an effect is under way), `done`, `failed`, `answer` (a model's, for reuse
    after an edit), or `retried`, `passed` or `refused` (a failure that the run went on from).
    `calls` are the requests that a step sent, and `made` the nodes that it called.
    """

    key: str
    state: str
    digest: str = ""
    value: Any = None
    calls: Any = ()
    made: Any = ()

    @property
    def at(self) -> str:
        """A key is an address, a space, and a word that tells the entries there apart."""
        return self.key.rpartition(" ")[0]


# Steps that were lost are done again, so resume must ask first, as for any effect in doubt.
_LOST = Entry("(those in a damaged part of the journal) lost", "begun")


class RunRow(NamedTuple):
    id: int
    name: str
    file: str
    status: str
    started: float
    ended: float | None
    usage: Usage


def _range(run: int) -> tuple[int, int]:
    return run << 32, ((run + 1) << 32) - 1


def lock_run(store: Store, run: int) -> "filelock.BaseFileLock | None":
    """The run's lock, held; or None if the run is alive in this or another process."""
    import filelock

    lock = filelock.FileLock(store.home / "locks" / str(run), blocking=False, thread_local=False)
    with store.explained():
        try:
            lock.acquire()
        except filelock.Timeout:
            return None
    return lock


def _salvage(codec: Codec, batch: bytes) -> Iterator[list[Any] | None]:
    """What can be read of a damaged batch, with None for each part that cannot."""
    try:
        parts = list(map(json.dumps, json.loads(batch)))
    except DAMAGED:
        parts = [""]
    for part in parts:
        try:
            yield codec.loads(part)
        except DAMAGED:
            yield None


def _batches(store: Store, table: str, run: int) -> Iterator[list[Any] | None]:
    codec = store.codec()
    query = f"SELECT CAST(batch AS BLOB) FROM {table} WHERE id BETWEEN ? AND ?"
    with store.explained():
        for (batch,) in store.execute(query, *_range(run)):
            try:
                yield from codec.loads(batch.decode())
            except DAMAGED:
                yield from _salvage(codec, batch)


def read_steps(store: Store, run: int) -> dict[str, Entry]:
    entries = (Entry(*one) if one else _LOST for one in _batches(store, "steps", run))
    return {entry.key: entry for entry in entries}


def read_events(store: Store, run: int) -> Iterator[Event]:
    for kind, *fields in filter(None, _batches(store, "events", run)):
        event = EVENT_TYPES[kind](*fields)
        yield event._replace(usage=Usage(*event.usage)) if kind == "Called" else event


def read_start(store: Store, run: int) -> Any:
    row = store.execute("SELECT start FROM runs WHERE id = ?", run).fetchone()
    if row is None:
        raise WireloomError(f"There is no run {run}. `wireloom runs` lists them.")
    return store.codec().loads(row[0])


def delete_run(store: Store, run: int) -> int:
    """Within a transaction. Returns the bytes of the blobs that this freed."""
    for table in ("steps", "events"):
        store.execute(f"DELETE FROM {table} WHERE id BETWEEN ? AND ?", *_range(run))
    store.execute("DELETE FROM runs WHERE id = ?", run)
    with contextlib.suppress(OSError):
        (store.home / "locks" / str(run)).unlink()
    return store.release(f"run {run}")


class Journal:
    """Lives on the engine's loop. If a write fails it calls `on_broken`, and confirms no more."""

    def __init__(self, store: Store, run: int, on_broken: Callable[[StoreError], None]) -> None:
        lock = lock_run(store, run)
        if lock is None:
            raise WireloomError(f"Run {run} is still going, in this or another window.")
        self.run, self._store, self._lock, self._on_broken = run, store, lock, on_broken
        self._codec, self._loop = store.codec(f"run {run}"), asyncio.get_running_loop()
        self._entries: list[str] = []
        self._waiters: list[asyncio.Future[None]] = []
        self._events: list[Event] = []
        self._event_timer: asyncio.TimerHandle | None = None
        self._large: dict[int, tuple[Any, Stored]] = {}
        self._next_row, self._closed = _range(run)[0], False

    @classmethod
    def begin(
        cls, store: Store, name: str, file: str, start: Any, on_broken: Callable[[StoreError], None]
    ) -> "Journal":
        """`start` is all that is needed to begin the run again, as a map."""
        with store.transaction():
            row = "INSERT INTO runs VALUES (NULL, ?, ?, 'running', ?, NULL, '[]', NULL)"
            names = (json.dumps(name), json.dumps(file))
            journal = cls(store, store.execute(row, *names, time.time()).lastrowid or 0, on_broken)
            text = mask(journal._codec.dumps(journal._compact_all(start)))
            store.execute("UPDATE runs SET start = ? WHERE id = ?", text, journal.run)
        return journal

    @classmethod
    def reopen(cls, store: Store, run: int, on_broken: Callable[[StoreError], None]) -> "Journal":
        """Its events are dropped, because going through its steps again reports them again."""
        journal = cls(store, run, on_broken)
        with store.transaction():
            store.execute("UPDATE runs SET status = 'running', ended = NULL WHERE id = ?", run)
            store.execute("DELETE FROM events WHERE id BETWEEN ? AND ?", *_range(run))
            last = store.execute("SELECT max(id) FROM steps WHERE id BETWEEN ? AND ?", *_range(run))
            journal._next_row = (last.fetchone()[0] or journal._next_row) + 1
        return journal

    def _compact(self, value: Any) -> Any:
        kind = type(value)
        if not (kind in _CONTAINERS or (kind is str and len(value) > LARGE)):
            return value
        if id(value) not in self._large:
            text = self._codec.dumps(value)
            if len(text) <= LARGE:
                return value
            if len(self._large) >= _REMEMBERED:
                del self._large[next(iter(self._large))]
            digest = self._store.keep(f"run {self.run}", mask(text).encode())
            # Holding the value keeps its id from being given to another.
            self._large[id(value)] = (value, Stored(digest))
        return self._large[id(value)][1]

    def _compact_all(self, values: Mapping[str, Any]) -> Mapping[str, Any]:
        for value in values.values():
            kind = type(value)
            if kind in _CONTAINERS or (kind is str and len(value) > LARGE):
                return {name: self._compact(value) for name, value in values.items()}
        return values

    def add(self, entry: Entry) -> Any:
        """Queue an entry. Returns its value with any pictures read from the store, not memory."""
        value = self._compact(entry.value)
        text = self._codec.dumps(entry if value is entry.value else entry._replace(value=value))
        if not self._entries:
            self._loop.call_soon(self._flush_entries)
        self._entries.append(text)
        if f'"{TAG}":"image"' in text:
            return self._codec.loads(text)[3]
        return entry.value

    def written(self, alone: bool = False) -> "asyncio.Future[None]":
        """Done once what was just added is on disk.

        Steps that end together share a commit. One that is `alone` need not wait for others.
        """
        self._waiters.append(waiter := self._loop.create_future())
        if alone:
            self._flush_entries()
        return waiter

    def _insert(self, table: str, batch: str) -> None:
        self._store.execute(f"INSERT INTO {table} VALUES (?, ?)", self._next_row, mask(batch))
        self._next_row += 1

    def _flush_entries(self) -> None:
        entries, waiters, self._entries, self._waiters = self._entries, self._waiters, [], []
        try:
            if entries:
                self._insert("steps", f"[{','.join(entries)}]")
        except StoreError as error:
            self._on_broken(error)
            return
        for waiter in waiters:
            if not waiter.done():
                waiter.set_result(None)

    def record(self, event: Event) -> None:
        if type(event) is Text or type(event) is Progress or self._closed:
            return
        self._events.append(event)
        if self._event_timer is None:
            self._event_timer = self._loop.call_later(_EVENT_DELAY, self._flush_events)
        elif len(self._events) >= _EVENT_BATCH:
            self._flush_events()

    def _event_row(self, event: Event) -> tuple[Any, ...]:
        compact = self._compact_all
        if type(event) is Finished:
            at, time, outputs, inputs = event
            return ("Finished", at, time, compact(outputs), inputs and compact(inputs))
        if type(event) is Started:
            return ("Started", event.at, event.time, compact(event.inputs))
        if type(event) is Called:
            event = event._replace(request=self._compact(event.request))
        return (type(event).__name__, *event)

    def _flush_events(self) -> None:
        events, self._events = self._events, []
        if self._event_timer:
            self._event_timer.cancel()
            self._event_timer = None
        try:
            if events:
                self._insert("events", self._dump_events(events))
        except StoreError as error:
            self._on_broken(error)

    def _dump_events(self, events: list[Event]) -> str:
        try:
            return self._codec.dumps([self._event_row(event) for event in events])
        except StoreError:
            raise
        except (WireloomError, OSError, RecursionError, TypeError, ValueError):
            # A picture's file is gone, or a pack made an odd value. History does without that one.
            if len(events) == 1:
                return "[]"
            rows = [self._dump_events([event])[1:-1] for event in events]
            return f"[{','.join(filter(None, rows))}]"

    def close(self, status: str, usage: Usage) -> None:
        try:
            self._flush_entries()
            self._flush_events()
            update = "UPDATE runs SET status = ?, ended = ?, usage = ? WHERE id = ?"
            self._store.execute(update, status, time.time(), json.dumps(usage), self.run)
        except StoreError as error:
            self._on_broken(error)
        finally:
            self._closed = True
            self._lock.release()

"""What the kinds of database share: limits on a result, its values, and stopping."""

import datetime
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from decimal import Decimal
from typing import Any, ClassVar, TypeVar

from wireloom.errors import NodeError, WireloomError
from wireloom.settings import Limits
from wireloom.values import Table
from wireloom_nodes.sql.address import Database

T = TypeVar("T")
READ_ONLY = "This node only reads: give it one SELECT, or turn on its `write`."

_PLAIN = frozenset({type(None), bool, int, float, str, bytes})
_BLANK = re.compile(r"(?:[\s;]|--[^\n]*+|/\*.*?\*/)*+", re.S)
_STOP_SECONDS = 2
_BATCH_BYTES = 2**20


class QueryError(NodeError):
    """The query is at fault, not the database, so another may do better."""


def plain(value: Any) -> Any:
    """A cell as a value that wires carry."""
    if type(value) in _PLAIN:
        return value
    match value:
        case Decimal() if not value.is_finite():
            return float(value)
        case Decimal() if value == int(value) and int(value.as_tuple().exponent) >= 0:
            return int(value)
        case Decimal():
            # A float would drop whole cents from an amount of this size.
            fits = abs(value) < 10**9 or Decimal(repr(float(value))) == value
            return float(value) if fits else str(value)
        case datetime.date() | datetime.time():
            return value.isoformat()
        case list() | tuple():
            return [plain(item) for item in value]
        case dict():
            return {str(key): plain(item) for key, item in value.items()}
        case memoryview() | bytearray():
            return bytes(value)
    return str(value)


def _size(cell: Any) -> int:
    if isinstance(cell, str | bytes):
        return len(cell)
    return len(str(cell)) if isinstance(cell, list | dict) else 8


class Session(ABC):
    """Made on one thread and used on another. Only `stop` may be called while it works."""

    errors: ClassVar[tuple[type[Exception], ...]]
    _link: Any  # the DB-API connection, which each engine declares with its own type

    def __init__(self, database: Database, limits: Limits, write: bool) -> None:
        self.database, self.limits, self.write = database, limits, write
        self.stopped, self.ended = False, threading.Event()

    @abstractmethod
    def connect(self) -> None: ...

    @abstractmethod
    def cursor(self, text: str, parameters: Sequence[Any]) -> AbstractContextManager[Any]:
        """A DB-API cursor on which the statement has been run."""

    @abstractmethod
    def explain(self, error: Exception) -> NodeError: ...

    @abstractmethod
    def interrupt(self) -> None: ...

    def commit(self) -> None:
        assert self._link
        self._link.commit()

    def close(self) -> None:
        if self._link:
            self._link.close()

    def perform(self, work: Callable[["Session"], T]) -> T:
        """Connect, work and close. Only work that ends well is committed."""
        try:
            self.connect()
            result = work(self)
            if self.write:
                self._go_on()
                self.commit()
            return result
        except self.errors as error:
            raise self.explain(error) from None
        finally:
            self.close()
            self.ended.set()

    def stop(self) -> None:
        """More than once, since an interrupt between two statements is lost."""
        self.stopped, deadline = True, time.monotonic() + _STOP_SECONDS
        while not self.ended.is_set() and time.monotonic() < deadline:
            self.interrupt()
            self.ended.wait(0.1)

    def _go_on(self) -> None:
        if self.stopped:
            raise WireloomError("it was stopped.")

    def query(self, text: str, parameters: Sequence[Any] = (), first: int | None = None) -> Table:
        """All the rows, or only the `first` so many."""
        self._go_on()
        if _BLANK.fullmatch(text):
            raise QueryError("the query is empty. Write a SELECT.")
        faults: tuple[type[Exception], ...] = (*self.errors, OverflowError, UnicodeError)
        try:
            with self.cursor(text, parameters) as cursor:
                if cursor.description is None:
                    return Table(["changed"], [[max(cursor.rowcount, 0)]])
                columns = [column[0] for column in cursor.description]
                return Table(columns, self._fetch(cursor, first))
        except faults as error:
            raise self.explain(error) from None

    def _fetch(self, cursor: Any, first: int | None) -> list[list[Any]]:
        rows: list[list[Any]] = []
        wanted, size, batch = first or self.limits.table_rows + 1, 0, 1
        while len(rows) < wanted and (more := cursor.fetchmany(min(batch, wanted - len(rows)))):
            self._go_on()
            more = [list(map(plain, row)) for row in more]
            rows += more
            size += sum(_size(cell) for row in more for cell in row)
            self.limits.check("body_bytes", size, "the result has at least {} bytes")
            batch = max(1, min(batch * 16, _BATCH_BYTES * len(rows) // (size + 1)))
        if not first:
            self.limits.check("table_rows", len(rows), "the result has at least {} rows")
        return rows

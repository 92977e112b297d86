"""One blocking session per kind of database, and running work on one so that Stop reaches it."""

import asyncio
import contextlib
import importlib
from collections.abc import Callable
from typing import TypeVar

from wireloom.errors import NodeError
from wireloom.pack import Context
from wireloom.settings import Limits
from wireloom_nodes.sql.address import Database
from wireloom_nodes.sql.engines.session import QueryError, Session

__all__ = ["QueryError", "Session", "open_session", "with_session"]

T = TypeVar("T")
_SESSIONS_PER_DATABASE = 8


class _Turns(dict[str, asyncio.Semaphore]):
    """A server takes few connections, and DuckDB cannot write to a file that is open elsewhere."""

    def __init__(self, _: Limits) -> None:
        super().__init__()

    async def close(self) -> None:
        self.clear()


def open_session(database: Database, limits: Limits, write: bool = False) -> Session:
    module = importlib.import_module(f"{__name__}.{database.dialect}")
    session: Session = module.SESSION(database, limits, write)
    return session


async def with_session(
    run: Context,
    database: Database,
    work: Callable[[Session], T],
    write: bool = False,
    seconds: float | None = None,
) -> T:
    """`seconds` is a shorter time limit than the user's, past which the query is at fault."""
    from wireloom_nodes.sql.engines.files import Imported

    sessions = 1 if database.engine == "duckdb" else _SESSIONS_PER_DATABASE
    turn = run.shared(_Turns).setdefault(database.place, asyncio.Semaphore(sessions))
    if database.engine in ("files", "table"):
        if write:
            raise NodeError("`write` needs a database. To save rows in a file, use a write node.")
        database = await run.thread(run.shared(Imported).database, database, run.log)
    async with turn:
        session = await run.thread(open_session, database, run.limits, write)
        try:
            async with asyncio.timeout(min(seconds or float("inf"), run.limits.sql_seconds)):
                return await run.thread(session.perform, work)
        except TimeoutError:
            if seconds and seconds < run.limits.sql_seconds:
                raise QueryError(f"the query took more than {seconds:g} seconds.") from None
            slow = "the query took too many seconds"
            raise NodeError(run.limits.exceeded("sql_seconds", slow)) from None
        finally:
            if not session.ended.is_set():
                with contextlib.suppress(Exception):
                    await asyncio.to_thread(session.stop)

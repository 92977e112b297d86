"""What a server said a moment ago, so that thousands of calls need not each ask again."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any, Generic, TypeVar

T = TypeVar("T")

REFRESH_SECONDS = 5
EXPIRY_SECONDS = 30


class Remembered(Generic[T]):
    """Callers share one request. A failure is not remembered."""

    def __init__(self, fetch: Callable[[], Coroutine[Any, Any, T]]) -> None:
        self._fetch = fetch
        self._known: tuple[float, T] | None = None
        self._latest: tuple[float, asyncio.Task[T]] | None = None
        self._tasks: set[asyncio.Task[T]] = set()

    async def get(self, since: float) -> T:
        """An answer that was asked for no earlier than `since`, on the monotonic clock."""
        now = time.monotonic()
        if self._known and self._known[0] >= max(since, now - EXPIRY_SECONDS):
            if self._known[0] < now - REFRESH_SECONDS:
                self._request(since)
            return self._known[1]
        return await asyncio.shield(self._request(since))

    def _request(self, since: float) -> asyncio.Task[T]:
        if self._latest and self._latest[0] >= since and not self._latest[1].done():
            return self._latest[1]
        asked = time.monotonic()
        task = asyncio.create_task(self._fetch())

        def settle(_: object) -> None:
            self._tasks.discard(task)
            failed = task.cancelled() or task.exception()
            if not self._known or self._known[0] <= asked:
                self._known = None if failed else (asked, task.result())

        task.add_done_callback(settle)
        self._tasks.add(task)
        self._latest = asked, task
        return task

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

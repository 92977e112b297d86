"""How many steps may use something at once, and who goes next."""

import asyncio
from collections import deque

TURN_LENGTH = 512
"""Grants in a row for one group before a group that is waiting gets its turn."""


class Slots:
    """A semaphore that prefers the group served last, so that a server seldom swaps models."""

    def __init__(self, limit: int, label: str) -> None:
        self.limit, self.label = limit, label
        self._taken = 0
        self._group: str | None = None
        self._turn = 0
        self._queues: dict[str, deque[asyncio.Future[None]]] = {}

    def try_take(self, group: str = "") -> bool:
        """Take a slot if that overtakes nobody and needs no change of group."""
        same = self._group == group or not self._taken
        if self._taken < self.limit and same and not self._queues:
            self._taken, self._group, self._turn = self._taken + 1, group, 0
            return True
        return False

    async def take(self, group: str = "") -> None:
        if self.try_take(group):
            return
        loop = asyncio.get_running_loop()
        granted = loop.create_future()
        self._queues.setdefault(group, deque()).append(granted)
        if self._taken < self.limit:
            # Not at once: more steps of the current group may be about to arrive.
            loop.call_soon(self._grant)
        try:
            await granted
        except asyncio.CancelledError:
            if not granted.cancelled():
                self.release()
            raise

    def release(self) -> None:
        self._taken -= 1
        self._grant()

    def _grant(self) -> None:
        while self._queues and self._taken < self.limit:
            group = self._group
            if group is None or group not in self._queues or self._turn >= TURN_LENGTH:
                if group is not None and group in self._queues:
                    self._queues[group] = self._queues.pop(group)
                group = next(iter(self._queues))
                self._group, self._turn = group, 0
            granted = self._queues[group].popleft()
            if not self._queues[group]:
                del self._queues[group]
            if not granted.done():
                granted.set_result(None)
                self._taken, self._turn = self._taken + 1, self._turn + 1

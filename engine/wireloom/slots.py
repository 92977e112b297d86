"""How many steps may use something at once, and who goes next."""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import Awaitable, Callable

TURN_LENGTH = 512
"""Grants in a row for one group before a group that is waiting gets its turn."""

LINGER_SECONDS = 0.4
"""How long an idle holder keeps a device: its next step often follows a quick one in between."""

TRUST_SECONDS = 60
"""After this long unused, another program may have loaded a model on the device."""

UNLOAD_SECONDS = 60


class Device:
    """Memory that holds one connection's model at a time. Its tenants take turns in batches."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.holder: str | None = None
        self._unloads: dict[str, Callable[[], Awaitable[None]]] = {}
        self._queues: dict[str, list[asyncio.Future[None]]] = {}
        self._users = self._overtaken = 0
        self._idle_since = 0.0
        self._changing: asyncio.Task[None] | None = None

    def add(self, tenant: str, slots: "Slots", unload: Callable[[], Awaitable[None]]) -> None:
        """From now on, taking one of these slots waits for the tenant's turn."""
        self._unloads[tenant], slots.tenancy = unload, (self, tenant)

    def try_enter(self, tenant: str) -> bool:
        if not self._users and time.monotonic() - self._idle_since > TRUST_SECONDS:
            self.holder = None
        if self.holder != tenant or (self._queues and self._overtaken >= TURN_LENGTH):
            return False
        self._users += 1
        self._overtaken += bool(self._queues)
        return True

    async def enter(self, tenant: str) -> None:
        if self.try_enter(tenant):
            return
        admitted = asyncio.get_running_loop().create_future()
        self._queues.setdefault(tenant, []).append(admitted)
        self._change_soon()
        try:
            await admitted
        except asyncio.CancelledError:
            if not admitted.cancelled():
                self.leave()
            raise

    def leave(self) -> None:
        self._users -= 1
        self._idle_since = time.monotonic()
        self._change_soon()

    def _change_soon(self) -> None:
        if self._queues and not self._users and not self._changing:
            self._changing = asyncio.create_task(self._change_hands())

    async def _change_hands(self) -> None:
        while self._queues and not self._users:
            if self.holder and (left := self._idle_since + LINGER_SECONDS - time.monotonic()) > 0:
                await asyncio.sleep(left)
                continue
            tenant = next(iter(self._queues))
            if not all(admitted.done() for admitted in self._queues[tenant]):
                self.holder = None
                await asyncio.gather(*map(self._unload, self._unloads.keys() - {tenant}))
                self.holder, self._overtaken, self._idle_since = tenant, 0, time.monotonic()
            for admitted in self._queues.pop(tenant):
                if not admitted.done():
                    admitted.set_result(None)
                    self._users += 1
        self._changing = None

    async def _unload(self, tenant: str) -> None:
        # A server that is down holds no memory, and one that cannot unload must not stop the rest.
        with contextlib.suppress(Exception):
            await asyncio.wait_for(self._unloads[tenant](), UNLOAD_SECONDS)

    async def close(self) -> None:
        if self._changing:
            self._changing.cancel()


class Slots:
    """A semaphore that prefers the group served last, so that a server seldom swaps models."""

    def __init__(self, limit: int, label: str) -> None:
        self.limit, self._label = limit, label
        self.tenancy: tuple[Device, str] | None = None
        self._taken = 0
        self._group: str | None = None
        self._turn = 0
        self._queues: dict[str, deque[asyncio.Future[None]]] = {}

    @property
    def label(self) -> str:
        """What a step that has to wait is waiting for."""
        if self.tenancy and self.tenancy[0].holder != self.tenancy[1]:
            return f"its turn on the device '{self.tenancy[0].name}'"
        return self._label

    def try_take(self, group: str = "") -> bool:
        """Take a slot if that overtakes nobody and needs no change of group."""
        if self.tenancy and not self.tenancy[0].try_enter(self.tenancy[1]):
            return False
        if not (taken := self._try_take(group)):
            self._leave()
        return taken

    async def take(self, group: str = "") -> None:
        if self.tenancy:
            await self.tenancy[0].enter(self.tenancy[1])
        try:
            await self._take(group)
        except asyncio.CancelledError:
            self._leave()
            raise

    def release(self) -> None:
        self._release()
        self._leave()

    def _leave(self) -> None:
        if self.tenancy:
            self.tenancy[0].leave()

    def _try_take(self, group: str) -> bool:
        same = self._group == group or not self._taken
        if self._taken < self.limit and same and not self._queues:
            self._taken, self._group, self._turn = self._taken + 1, group, 0
            return True
        return False

    async def _take(self, group: str) -> None:
        if self._try_take(group):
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
                self._release()
            raise

    def _release(self) -> None:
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

"""Holding each connection's limit across all of a cluster's workers."""

import asyncio
import dataclasses
import functools
import re
import socket
from typing import Any

import distributed

from wireloom.catalog import Catalog
from wireloom.errors import NodeError
from wireloom.pack import Service, ServiceKind
from wireloom.settings import Connection, Limits
from wireloom.slots import Slots

_LOOPBACK = re.compile(r"(\w+://)?(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])?(:\d+)?(/.*)?", re.I)


class _SharedSlots(Slots):
    """A slot here, then a lease from the scheduler. A dead worker's leases expire by themselves."""

    def __init__(self, local: Slots, name: str, worker: Any) -> None:
        super().__init__(local.limit, local.label)
        self._local, self._loop = local, worker.loop.asyncio_loop
        self._leases: Any = distributed.Semaphore(  # type: ignore[no-untyped-call]
            local.limit, name, worker.scheduler, worker.loop
        )

    def try_take(self, group: str = "") -> bool:
        return False

    async def take(self, group: str = "") -> None:
        await self._local.take(group)
        leasing = asyncio.run_coroutine_threadsafe(self._lease(), self._loop)
        try:
            await asyncio.shield(asyncio.wrap_future(leasing))
        except BaseException:
            leasing.add_done_callback(lambda done: None if done.exception() else self._give_back())
            self._local.release()
            raise

    def release(self) -> None:
        self._give_back()
        self._local.release()

    async def _lease(self) -> None:
        try:
            await self._leases.acquire()
        except ValueError:
            raise NodeError(
                f"the workers' settings give {self.label} different limits. Give them all the same."
            ) from None

    def _give_back(self) -> None:
        async def give_back() -> None:
            await self._leases.release()

        asyncio.run_coroutine_threadsafe(give_back(), self._loop)


def _open(
    kind: ServiceKind, job_id: str, worker: Any, connection: Connection, limits: Limits
) -> Service:
    service: Any = kind.open(connection, limits)
    if isinstance(getattr(service, "slots", None), Slots):
        # On each machine, a loopback address is another server.
        is_local = all(map(_LOOPBACK.fullmatch, connection.hosts))
        name = f"{job_id} {connection.name} {socket.gethostname() * is_local}"
        service.slots = _SharedSlots(service.slots, name, worker)
    return service  # type: ignore[no-any-return]


def sharing_limits(catalog: Catalog, job_id: str) -> Catalog:
    """Within a task: the catalog, with services whose slots the job's workers share."""
    worker = distributed.get_worker()
    packs = {
        name: dataclasses.replace(
            pack,
            kinds=[
                kind._replace(open=functools.partial(_open, kind, job_id, worker))
                for kind in pack.kinds
            ],
        )
        for name, pack in catalog.packs.items()
    }
    return Catalog(packs, catalog.broken)

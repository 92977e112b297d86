"""What stays alive between runs: the services behind connections, and packs' shared objects."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, cast

from wireloom.catalog import Catalog
from wireloom.errors import WireloomError, suggest
from wireloom.pack import C, Closable
from wireloom.settings import Connection, Limits, Settings, settings_file
from wireloom.slots import Device


class Living:
    def __init__(self) -> None:
        self._objects: dict[object, Closable] = {}

    def get(self, key: object, make: Callable[[], C]) -> C:
        if key not in self._objects:
            self._objects[key] = make()
        return cast(C, self._objects[key])

    async def close(self) -> None:
        objects, self._objects = self._objects, {}
        await asyncio.gather(*(one.close() for one in objects.values()), return_exceptions=True)


class LiveServices:
    """`pack.Services`, with the settings and the environment as they were when it was made."""

    def __init__(self, living: Living, catalog: Catalog, settings: Settings) -> None:
        self._living, self._catalog, self._settings = living, catalog, settings
        self.limits, self.began = settings.limits, time.monotonic()
        self._known: dict[str, Connection] | None = None
        self._shared: dict[object, Any] = {}

    def _role(self, connection: Connection) -> str:
        kind = self._catalog.kinds.get(connection.kind)
        return kind.role if kind else ""

    def connections(self, role: str | None = None) -> list[Connection]:
        if self._known is None:
            known = dict(self._settings.connections)
            for pack in self._catalog.packs.values():
                for connection in pack.connections():
                    known.setdefault(connection.name, connection)
            self._known = known
        return [one for one in self._known.values() if role in (None, self._role(one))]

    def connection(self, name: str, role: str | None = None) -> Connection:
        fitting = {one.name: one for one in self.connections(role)}
        if name in fitting:
            return fitting[name]
        if other := (self._known or {}).get(name):
            self.service(other)
            raise WireloomError(f"the connection '{name}' is for {self._role(other)}, not {role}.")
        raise WireloomError(
            f"there is no connection '{name}'.{suggest(name, fitting, 'There are')} "
            f"Add one with `wireloom connections set {name} --kind KIND --host URL`."
        )

    def default(self, role: str) -> Connection | None:
        name = self._settings.defaults.get(role)
        return self.connection(name, role) if name else None

    def service(self, connection: Connection) -> Any:
        kinds = self._catalog.kinds
        if connection.kind not in kinds:
            raise WireloomError(
                f"the connection '{connection.name}' in {settings_file()} is of an unknown kind, "
                f"'{connection.kind}'.{suggest(connection.kind, kinds, 'The kinds are')}"
            )
        key = repr(connection)
        if key not in self._shared:
            self._shared[key] = self._living.get(
                (key, self.limits), lambda: kinds[connection.kind].open(connection, self.limits)
            )
            if connection.device:
                self._share_device(connection)
        return self._shared[key]

    def _share_device(self, connection: Connection) -> None:
        """The device's other tenants are opened too: their models may be on it already."""
        name, service = connection.device, self.service(connection)
        if hasattr(service, "unload"):
            device = self._living.get((Device, name), lambda: Device(name))
            device.add(connection.name, service.slots, service.unload)
        for other in self.connections():
            if other.device == name and other.kind in self._catalog.kinds:
                self.service(other)

    def shared(self, make: Callable[[Limits], C]) -> C:
        if make not in self._shared:
            self._shared[make] = self._living.get((make, self.limits), lambda: make(self.limits))
        return cast(C, self._shared[make])

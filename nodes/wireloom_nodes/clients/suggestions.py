"""Lists for the editor's drop-downs."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from wireloom.pack import Services


def connection_names(role: str) -> Callable[[Services, Mapping[str, Any]], Awaitable[list[str]]]:
    async def names(services: Services, _: Mapping[str, Any]) -> list[str]:
        return [connection.name for connection in services.connections(role)]

    return names

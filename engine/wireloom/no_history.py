"""For runs that are one of thousands, which would bury the others in history."""

import asyncio
from collections.abc import Awaitable
from typing import Any

from wireloom.events import Event, Usage
from wireloom.store import Entry


class NoHistory:
    """A `Ledger` that keeps nothing."""

    run = 0

    def add(self, entry: Entry) -> Any:
        return entry.value

    def written(self, alone: bool = False) -> Awaitable[None]:
        done = asyncio.get_running_loop().create_future()
        done.set_result(None)
        return done

    def record(self, event: Event) -> None:
        pass

    def close(self, status: str, usage: Usage) -> None:
        pass

"""A worker that holds a model, and gives its memory back when nobody has used it for a while."""

import asyncio
import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from wireloom_nodes.workers.process import Worker

IDLE_SECONDS = 300


class Resident:
    """`model` is the identity of what it has loaded, which its user keeps up to date."""

    def __init__(self, script: Path) -> None:
        self.model: str | None = None
        self._script = script
        self._worker: Worker | None = None
        self._idle: asyncio.TimerHandle | None = None

    def holds(self, model: str | None) -> bool:
        return self.model == model and self._worker is not None and self._worker.alive

    async def worker(self, defaults: Mapping[str, str] | None = None) -> Worker:
        """The live one, or a new one with `defaults` for variables that the user has not set."""
        if self._worker is None or not self._worker.alive:
            self.model, env = None, {**(defaults or {}), **os.environ}
            self._worker = await Worker.start(self._script, env=env)
        return self._worker

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        if self._idle:
            self._idle.cancel()
        try:
            yield
        finally:
            self._idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, self.kill)

    def kill(self) -> None:
        if self._worker:
            self._worker.kill()

    async def close(self) -> None:
        """Returns once the memory is free."""
        self.kill()
        if worker := self._worker:
            self._worker = None
            await worker.close()

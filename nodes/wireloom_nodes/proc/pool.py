"""The warm workers that procs run in."""

import asyncio
import os
import sys
from pathlib import Path
from typing import Any

from wireloom.pack import Context
from wireloom.settings import Limits
from wireloom.slots import Slots
from wireloom_nodes.proc.environments import Environments
from wireloom_nodes.workers import Worker

_RUNNER = Path(__file__).with_name("runner.py")


class Pool:
    def __init__(self, limits: Limits) -> None:
        self.slots = Slots(limits.proc_workers, "a proc worker")
        self.interpreter = Environments().interpreter
        self._idle: dict[str, list[Worker]] = {}
        self._environment: tuple[float, dict[str, str]] = (0.0, {})
        self._environment_sent: dict[Worker, dict[str, str]] = {}

    async def call(self, python: str | None, run: Context, call: list[Any]) -> tuple[bool, Any]:
        """The caller holds a slot."""
        python = python or sys.executable
        worker = self._warm(python) or await self._start(python)
        where = [
            run.began,
            str(run.folder),
            run.node.keys.get("file"),
            self._changed_variables(worker, run),
        ]
        try:
            succeeded, value = await worker.request([*call, *where], lambda _, text: run.log(text))
        finally:
            if worker.alive:
                self._idle.setdefault(python, []).append(worker)
            else:
                del self._environment_sent[worker]
        return succeeded, value

    def _changed_variables(self, worker: Worker, run: Context) -> dict[str, str] | None:
        """A warm worker must see the environment as it is at this run, not at its own start."""
        if self._environment[0] != run.began:
            now, known = dict(os.environ), self._environment[1]
            self._environment = (run.began, known if now == known else now)
        current = self._environment[1]
        if self._environment_sent.get(worker) is current:
            return None
        self._environment_sent[worker] = current
        return current

    def _warm(self, python: str) -> Worker | None:
        idle = self._idle.get(python)
        while idle:
            if (worker := idle.pop()).alive:
                return worker
            del self._environment_sent[worker]
        return None

    async def _start(self, python: str) -> Worker:
        spare = next((idle for idle in self._idle.values() if idle), None)
        if spare and len(self._environment_sent) >= self.slots.limit:
            retired = spare.pop(0)
            del self._environment_sent[retired]
            await retired.close()
        return await Worker.start(_RUNNER, python)

    async def close(self) -> None:
        await asyncio.gather(*(worker.close() for worker in self._environment_sent))

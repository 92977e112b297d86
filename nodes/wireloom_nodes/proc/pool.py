"""The warm workers that procs run in."""

import asyncio
import os
import sys
from collections.abc import Awaitable
from pathlib import Path
from typing import Any

from wireloom.errors import CallFailed
from wireloom.pack import Context, Step
from wireloom.settings import Limits
from wireloom.slots import Slots
from wireloom_nodes.proc.environments import Environments
from wireloom_nodes.workers import Worker

_RUNNER = Path(__file__).with_name("runner.py")
_CALLERS_PER_DEPTH = 32


async def _answer(worker: Worker, number: int, outputs: Awaitable[dict[str, Any]]) -> None:
    try:
        worker.send([number, [True, await outputs]])
    except CallFailed as error:
        worker.send([number, [False, error.reason]])
    except Exception as error:
        worker.send([number, [False, str(error)]])


class Pool:
    def __init__(self, limits: Limits) -> None:
        self._slots = Slots(limits.proc_workers, "a proc worker")
        self._callers: dict[int, Slots] = {}
        self.interpreter = Environments().interpreter
        self._idle: dict[str, list[Worker]] = {}
        self._environment: tuple[float, dict[str, str]] = (0.0, {})
        self._environment_sent: dict[Worker, dict[str, str]] = {}

    def slots(self, run: Context, calling: bool) -> Slots:
        """A proc that calls nodes waits only for deeper ones, so slots by depth cannot deadlock."""
        if not calling:
            return self._slots
        most = max(_CALLERS_PER_DEPTH, self._slots.limit)
        return self._callers.setdefault(run.depth, Slots(most, self._slots.label))

    async def call(
        self, python: str | None, run: Context, call: list[Any], calling: Step | None
    ) -> tuple[bool, Any]:
        """The caller holds a slot. `calling` is the step, if the proc was handed any calls."""
        python = python or sys.executable
        worker = self._warm(python) or await self._start(python)
        where = [
            run.began,
            str(run.folder),
            run.node.keys.get("file"),
            self._changed_variables(worker, run),
        ]
        answering: list[asyncio.Task[None]] = []

        def hear(kind: str, data: Any) -> None:
            if kind == "log":
                run.log(data)
            elif calling:
                answer = _answer(worker, data[0], calling.call(*data[1:]))
                answering.append(asyncio.create_task(answer))

        try:
            succeeded, value = await worker.request([*call, *where, bool(calling)], hear)
        finally:
            for task in answering:
                task.cancel()
            if answering:
                await asyncio.wait(answering)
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
        if spare and len(self._environment_sent) >= self._slots.limit:
            retired = spare.pop(0)
            del self._environment_sent[retired]
            await retired.close()
        return await Worker.start(_RUNNER, python)

    async def close(self) -> None:
        await asyncio.gather(*(worker.close() for worker in self._environment_sent))

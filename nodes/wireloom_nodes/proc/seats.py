"""The workers that procs run in, kept warm between calls and between runs."""

import asyncio
import contextlib
import os
import sys
from pathlib import Path

from wireloom_nodes.workers import Worker

_RUNNER = Path(__file__).with_name("runner.py")
HAS_TICKETS = sys.platform != "win32"
"""Windows cannot hand a child a pipe that is read without blocking."""


class Seat:
    """A worker, and the pipe from which it takes a ticket before each further call of a batch.

    Reading a byte is atomic, so a call whose ticket the engine took back is sure never to start.
    """

    worker: Worker

    def __init__(self, python: str) -> None:
        self.python, self.environment = python, dict[str, str]()
        self.tickets, self._issuing = os.pipe()
        if sys.platform != "win32":
            os.set_blocking(self.tickets, False)

    def issue(self, count: int) -> None:
        os.write(self._issuing, bytes(count))

    def take_back(self) -> int:
        with contextlib.suppress(BlockingIOError):
            return len(os.read(self.tickets, 4096))
        return 0

    def __del__(self) -> None:
        os.close(self.tickets)
        os.close(self._issuing)


class Seats:
    """`kept` is how many stay warm before one of another interpreter makes room."""

    def __init__(self, kept: int) -> None:
        self._kept = kept
        self._all: set[Seat] = set()
        self._idle: dict[str, list[Seat]] = {}
        self._environment: tuple[float, dict[str, str]] = (0.0, {})

    async def take(self, python: str) -> Seat:
        idle = self._idle.get(python)
        while idle:
            if (seat := idle.pop()).worker.alive:
                return seat
            self._all.remove(seat)
        spare = next((idle for idle in self._idle.values() if idle), None)
        if spare and len(self._all) >= self._kept:
            self._all.remove(retired := spare.pop(0))
            await retired.worker.close()
        seat = Seat(python)
        seat.worker = await Worker.start(_RUNNER, python, shared=[seat.tickets])
        self._all.add(seat)
        return seat

    def give_back(self, seat: Seat) -> None:
        if seat.worker.alive:
            self._idle.setdefault(seat.python, []).append(seat)
        else:
            self._all.remove(seat)

    def changed_variables(self, seat: Seat, began: float) -> dict[str, str] | None:
        """A warm worker must see the environment as it is at this run, not at its own start."""
        if self._environment[0] != began:
            now, known = dict(os.environ), self._environment[1]
            self._environment = (began, known if now == known else now)
        if seat.environment is self._environment[1]:
            return None
        seat.environment = self._environment[1]
        return seat.environment

    async def close(self) -> None:
        await asyncio.gather(*(seat.worker.close() for seat in self._all))

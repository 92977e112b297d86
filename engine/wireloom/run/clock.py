"""The clock behind `timeout`, which stands still while everything under it is only waiting."""

import asyncio


class Clock:
    def __init__(self, timeout: asyncio.Timeout, seconds: float) -> None:
        self._timeout, self._left = timeout, seconds
        self._steps = self._waiting = 0
        self._loop = asyncio.get_running_loop()
        timeout.reschedule(self._loop.time() + seconds)

    def count(self, steps: int = 0, waiting: int = 0) -> None:
        """Change the number of steps under way, and of those among them that are waiting."""
        self._steps += steps
        self._waiting += waiting
        if self._timeout.expired():
            return
        deadline, idle = self._timeout.when(), self._waiting > 0 and self._waiting >= self._steps
        if idle and deadline is not None:
            self._left = deadline - self._loop.time()
            self._timeout.reschedule(None)
        elif not idle and deadline is None:
            self._timeout.reschedule(self._loop.time() + self._left)

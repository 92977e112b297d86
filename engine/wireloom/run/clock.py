"""Whether any work is being done, and the clock behind `timeout`, which runs only then."""

import asyncio


class Activity:
    def __init__(self) -> None:
        self.steps = self._waiting = 0

    def count(self, steps: int = 0, waiting: int = 0) -> None:
        """Change the number of steps under way, and of those among them that are waiting."""
        self.steps += steps
        self._waiting += waiting

    @property
    def idle(self) -> bool:
        return self._waiting > 0 and self._waiting >= self.steps


class Clock(Activity):
    def __init__(self, timeout: asyncio.Timeout, seconds: float) -> None:
        super().__init__()
        self._timeout, self._left = timeout, seconds
        self._loop = asyncio.get_running_loop()
        timeout.reschedule(self._loop.time() + seconds)

    def count(self, steps: int = 0, waiting: int = 0) -> None:
        super().count(steps, waiting)
        if self._timeout.expired():
            return
        deadline = self._timeout.when()
        if self.idle and deadline is not None:
            self._left = deadline - self._loop.time()
            self._timeout.reschedule(None)
        elif not self.idle and deadline is None:
            self._timeout.reschedule(self._loop.time() + self._left)

"""The runs that a server has under way, as its own loop sees them."""

import asyncio
import contextlib
import itertools
import secrets
import threading
from collections import deque
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Any

from wireloom.errors import WireloomError
from wireloom.events import Asked, Event
from wireloom.plan import Plan
from wireloom.runtime import Options, Outcome, Runtime
from wireloom.serve.payload import Uploads

USUAL_MOST = 256
EVENTS_KEPT = 20_000
ANSWER_SECONDS = 3600
"""A run that nobody answers for this long is parked, so that it makes room."""

KEPT_SECONDS, KEPT_RUNS = 600, 1000


class Overloaded(WireloomError):
    pass


class ServedRun:
    """`id` cannot be guessed. The uploads last until `close`, because outputs may name them."""

    def __init__(
        self,
        runtime: Runtime,
        plan: Plan,
        given: Mapping[str, Any],
        options: Options,
        uploads: Uploads,
    ) -> None:
        self.id, self.plan, self._uploads = secrets.token_hex(12), plan, uploads
        self._loop, self._lock = asyncio.get_running_loop(), threading.Lock()
        self._events: deque[Event] = deque(maxlen=EVENTS_KEPT)
        self._heard = self._followers = 0
        self._news = asyncio.Event()
        self._waking = False
        self._parking: asyncio.TimerHandle | None = None
        self.run = runtime.start(plan, uploads.inputs(plan, given), self._hear, options)
        self.ended: asyncio.Future[Outcome] = asyncio.wrap_future(self.run.future)
        self.ended.add_done_callback(lambda _: self._wake())

    def _hear(self, event: Event) -> None:
        """On the engine's thread. A burst of tokens wakes the server's loop once."""
        with self._lock:
            self._events.append(event)
            self._heard += 1
        if not self._waking and (self._followers or type(event) is Asked):
            self._waking = True
            with contextlib.suppress(RuntimeError):  # the server's loop may have closed
                self._loop.call_soon_threadsafe(self._wake)

    def _wake(self) -> None:
        self._waking = False
        news, self._news = self._news, asyncio.Event()
        news.set()
        if self._parking:
            self._parking.cancel()
        if not self.ended.done() and self.run.questions():
            self._parking = self._loop.call_later(ANSWER_SECONDS, self.run.park)

    async def settled(self) -> None:
        """Wait until it has ended or has a question."""
        while not self.ended.done() and not self.run.questions():
            await self._news.wait()

    async def events(self, after: int = 0) -> AsyncIterator[tuple[int, Event]]:
        """Each with its number, from 1, until the run ends."""
        self._followers += 1
        try:
            while True:
                news, ended = self._news, self.ended.done()
                with self._lock:
                    heard = self._heard
                    new = list(itertools.islice(reversed(self._events), max(heard - after, 0)))
                for number, event in enumerate(reversed(new), heard - len(new) + 1):
                    yield number, event
                if ended:
                    return
                after = max(after, heard)
                await news.wait()
        finally:
            self._followers -= 1

    def close(self) -> None:
        self._uploads.close()


class Runs:
    """At most `most` are under way. One that has ended is kept a while if somebody may ask."""

    def __init__(self, runtime: Runtime, options: Options, most: int) -> None:
        self._runtime, self._options, self.most = runtime, options, most
        self._going: dict[str, ServedRun] = {}
        self._ended: dict[str, ServedRun] = {}

    def check_room(self) -> None:
        if len(self._going) >= self.most:
            raise Overloaded(f"{self.most:,} runs are under way already. Try again shortly.")

    def start(
        self, plan: Plan, given: Mapping[str, Any], readable: Path | None = None
    ) -> ServedRun:
        """Raises Overloaded or InputError."""
        self.check_room()
        uploads = Uploads(plan.scope.sources.limits, readable)
        try:
            run = ServedRun(self._runtime, plan, given, self._options, uploads)
        except BaseException:
            uploads.close()
            raise
        self._going[run.id] = run
        run.ended.add_done_callback(lambda _: self._retire(run))
        return run

    def _retire(self, run: ServedRun) -> None:
        self._ended[run.id] = self._going.pop(run.id)
        asyncio.get_running_loop().call_later(KEPT_SECONDS, self.forget, run.id)
        if len(self._ended) > KEPT_RUNS:
            self.forget(next(iter(self._ended)))

    def forget(self, run_id: str) -> None:
        """Once its result is delivered."""
        if run := self._ended.pop(run_id, None):
            run.close()

    def drop(self, run: ServedRun) -> None:
        """Its one caller has the result, or has gone."""
        run.run.stop()
        run.ended.add_done_callback(lambda _: self.forget(run.id))

    def find(self, run_id: str) -> ServedRun | None:
        return self._going.get(run_id) or self._ended.get(run_id)

    def stop_all(self) -> None:
        for run in self._going.values():
            run.run.stop()

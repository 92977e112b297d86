"""`pack.Context`: what a running node can ask of the engine."""

import asyncio
import contextlib
import threading
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, cast

from wireloom.events import Event, Log, Progress, Text, Usage, Waiting
from wireloom.graph import Node
from wireloom.pack import C, Origin, T
from wireloom.run.frame import Frame
from wireloom.run.steps import RunningStep, ask, waiting
from wireloom.settings import Connection, Limits, mask
from wireloom.store import Entry
from wireloom.values import Call, Image

_LOG_LIMIT = 1_000_000
_NO_USAGE = Usage()


class NodeContext:
    __slots__ = (
        "_calls", "_failed_calls", "_frame", "_logged", "_loop", "_steps", "_thread", "attempt",
        "called_usage", "folder", "node",
    )  # fmt: skip

    def __init__(self, frame: Frame, node: Node, folder: Path) -> None:
        self._frame, self.node, self.folder, self.attempt = frame, node, folder, frame.attempt
        self._steps = self._calls = self._logged = 0
        self.called_usage = _NO_USAGE
        self._failed_calls: list[str] = []
        self._loop, self._thread = asyncio.get_running_loop(), threading.get_ident()

    @property
    def out(self) -> Path:
        return self._frame.run.options.out

    @property
    def resumed(self) -> bool:
        return self._frame.run.options.resume is not None

    @property
    def began(self) -> float:
        return self._frame.run.services.began

    @property
    def at(self) -> str:
        return self._frame.at

    @property
    def depth(self) -> int:
        return self._frame.depth

    @property
    def sandboxed(self) -> bool:
        return self._frame.run.options.sandboxed

    @property
    def origin(self) -> Origin:
        return self._frame.run.origin

    @property
    def limits(self) -> Limits:
        return self._frame.run.services.limits

    def connections(self, role: str | None = None) -> list[Connection]:
        return self._frame.run.services.connections(role)

    def connection(self, name: str, role: str | None = None) -> Connection:
        return self._frame.run.services.connection(name, role)

    def default(self, role: str) -> Connection | None:
        return self._frame.run.services.default(role)

    def service(self, connection: Connection) -> Any:
        return self._frame.run.services.service(connection)

    def shared(self, make: Callable[[Limits], C]) -> C:
        return self._frame.run.services.shared(make)

    def of_run(self, make: Callable[[], T]) -> T:
        objects = self._frame.run.objects
        if make not in objects:
            objects[make] = make()
        return cast(T, objects[make])

    def _emit(self, event: Event) -> None:
        if threading.get_ident() == self._thread:
            self._frame.run.emit(event)
        else:
            with contextlib.suppress(RuntimeError):  # an abandoned thread may outlive the loop
                self._loop.call_soon_threadsafe(self._frame.run.emit, event)

    def text(self, fragment: str | None, *, thinking: bool = False) -> None:
        self._emit(Text(self._frame.at, fragment, thinking))

    def progress(
        self, done: float, total: float, label: str = "", preview: Image | None = None
    ) -> None:
        self._emit(Progress(self._frame.at, done, total, label, preview))

    def log(self, text: str) -> None:
        room = _LOG_LIMIT - self._logged
        self._logged += len(text)
        if text and room >= 0:
            text = mask(text)
            cut = f"{text[:room]}\n[The rest of this log is left out.]\n"
            self._emit(Log(self._frame.at, text if self._logged <= _LOG_LIMIT else cut))

    def status(self, reason: str) -> None:
        self._emit(Waiting(self._frame.at, time.time(), reason))

    @contextlib.contextmanager
    def waiting(self, reason: str) -> Iterator[None]:
        with waiting(self._frame, reason):
            yield

    async def thread(self, function: Callable[..., T], *arguments: Any) -> T:
        return await self.shared(Threads).run(function, arguments)

    def step(
        self, request: Any, work: Callable[["RunningStep"], Awaitable[T]], *, model: bool = False
    ) -> Awaitable[T]:
        step = RunningStep(self._frame, self._next_key(), self.call)
        return step.perform((self.node.type, request), work, self.folder, cached=not model)

    def _next_key(self) -> str:
        # Numbered when asked for, not when awaited, so that concurrent steps keep their keys.
        self._steps += 1
        return f"{self._frame.at} {self._steps}"

    async def ask(
        self, prompt: str, default: Any = None, schema: Mapping[str, Any] | None = None
    ) -> Any:
        return await ask(self._frame, self._next_key(), prompt, default, schema)

    def call(self, call: Call, arguments: Mapping[str, Any]) -> Awaitable[dict[str, Any]]:
        self._calls += 1
        frame = self._frame.moved(f"{self._frame.at}[call {self._calls}]")
        frame.callers += (self,)
        return frame.run.calls.invoke(frame, call, arguments, self._failed_calls)

    def make_call(self, name: str, keys: Mapping[str, Any], bound: Mapping[str, Any]) -> Call:
        return self._frame.run.calls.make(self._frame, name, keys, bound)

    def failed(self) -> None:
        """The node did not get past its calls that failed, so resume is to try those again."""
        for key in self._failed_calls:
            self._frame.run.journal.add(Entry(key, "failed"))


class Threads:
    """Daemon threads: the standard pool would make Stop and exit wait for blocked work."""

    def __init__(self, limits: Limits) -> None:
        self._slots = asyncio.Semaphore(32)

    async def run(self, function: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        import concurrent.futures

        result: concurrent.futures.Future[T] = concurrent.futures.Future()

        def work() -> None:
            if result.set_running_or_notify_cancel():
                try:
                    result.set_result(function(*arguments))
                except (SystemExit, StopIteration) as error:
                    result.set_exception(RuntimeError(f"it raised {error!r}"))
                except Exception as error:
                    result.set_exception(error)

        async with self._slots:
            threading.Thread(target=work, daemon=True).start()
            return await asyncio.wrap_future(result)

    async def close(self) -> None:
        pass

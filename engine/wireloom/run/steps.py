"""`pack.Context` and `pack.Step`: look a result up, else take a slot, work, and commit."""

import asyncio
import contextlib
import hashlib
import json
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import Any, cast

from wireloom.events import Called, Event, Log, Progress, Text, Usage, Waiting, is_within
from wireloom.graph import Node
from wireloom.pack import C, T
from wireloom.run.frame import Frame
from wireloom.settings import Connection, Limits, mask
from wireloom.slots import Slots
from wireloom.store import Entry
from wireloom.store.database import fingerprint
from wireloom.values import File, Image, Table

_LOG_LIMIT = 1_000_000


def _identify(value: Any) -> Any:
    match value:
        case Image():
            return ["\0image", value.digest]
        case bytes():
            return ["\0bytes", hashlib.sha256(value).hexdigest()]
        case Table():
            return ["\0table", value.columns, value.rows]
    return ["\0" + type(value).__name__, str(value)]


def _identify_with_content(value: Any) -> Any:
    if isinstance(value, File) and value.path.exists():
        status = value.path.stat()
        return [*_identify(value), status.st_size, status.st_mtime_ns]
    return _identify(value)


# Within a run a file is its path, because the run may itself change it. Across runs it is not.
_spell = json.JSONEncoder(default=_identify, check_circular=False).encode
_spell_for_cache = json.JSONEncoder(default=_identify_with_content).encode


class NodeContext:
    __slots__ = ("_frame", "_logged", "_loop", "_steps", "_thread", "attempt", "folder", "node")

    def __init__(self, frame: Frame, node: Node, folder: Path) -> None:
        self._frame, self.node, self.folder, self.attempt = frame, node, folder, frame.attempt
        self._steps = self._logged = 0
        self._loop, self._thread = asyncio.get_running_loop(), threading.get_ident()

    @property
    def out(self) -> Path:
        return self._frame.run.options.out

    @property
    def resumed(self) -> bool:
        return self._frame.run.options.resume is not None

    @property
    def began(self) -> float:
        return self._frame.run.began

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

    def _emit(self, event: Event) -> None:
        if threading.get_ident() == self._thread:
            self._frame.run.emit(event)
        else:
            with contextlib.suppress(RuntimeError):  # an abandoned thread may outlive the loop
                self._loop.call_soon_threadsafe(self._frame.run.emit, event)

    def text(self, fragment: str | None, *, thinking: bool = False) -> None:
        self._emit(Text(self._frame.at, fragment, thinking))

    def progress(self, done: float, total: float, label: str = "") -> None:
        self._emit(Progress(self._frame.at, done, total, label))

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
        # Numbered when asked for, not when awaited, so that concurrent steps keep their keys.
        self._steps += 1
        return RunningStep(self._frame, f"{self._frame.at} {self._steps}").perform(
            (self.node.type, request), work, self.folder, cached=not model
        )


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


@contextlib.contextmanager
def waiting(frame: Frame, reason: str) -> Iterator[None]:
    frame.run.emit(Waiting(frame.at, time.time(), reason))
    for clock in frame.clocks:
        clock.count(waiting=1)
    try:
        yield
    finally:
        for clock in frame.clocks:
            clock.count(waiting=-1)
        frame.run.emit(Waiting(frame.at, time.time(), ""))


class RunningStep:
    __slots__ = ("_begun", "_calls", "_frame", "_held", "_key", "_run")

    def __init__(self, frame: Frame, key: str) -> None:
        self._frame, self._run, self._key = frame, frame.run, key
        self._held: list[Slots] = []
        self._calls: list[Called] = []
        self._begun = False

    async def perform(
        self,
        request: Any,
        work: Callable[["RunningStep"], Awaitable[T]],
        folder: Path,
        cached: bool,
    ) -> T:
        run, frame, digest = self._run, self._frame, fingerprint(_spell(request))
        entry = run.recorded.get(self._key)
        if entry and entry.state == "done" and entry.digest == digest:
            for _, label, sent, usage, reused in entry.calls:
                ours = run.options.resume is not None
                self._called(label, sent, Usage(*usage) if ours else Usage(), reused or not ours)
            return cast(T, entry.value)
        for clock in frame.clocks:
            clock.count(steps=1)
        try:
            if cached and frame.cache:
                value = await self._through_cache([request, str(folder)], work)
            else:
                value = await work(self)
            value = run.journal.add(Entry(self._key, "done", digest, value, self._calls))
        except BaseException:
            # After Stop an effect stays in doubt. After a failure it is plainly to be redone.
            if self._begun and not run.stopping:
                run.journal.add(Entry(self._key, "failed"))
            raise
        finally:
            for slots in self._held:
                slots.release()
            for clock in frame.clocks:
                clock.count(steps=-1)
        await run.journal.written()
        return cast(T, value)

    def _may_reuse(self) -> bool:
        options, at = self._run.options, self._frame.at
        return not options.fresh and not any(is_within(at, outer) for outer in options.redo)

    async def _through_cache(
        self, request: Any, work: Callable[["RunningStep"], Awaitable[T]]
    ) -> T:
        key = fingerprint(_spell_for_cache(request))
        if self._may_reuse() and (found := self._run.cache.get(key)):
            self._called("the cache", None, Usage(), reused=True)
            return cast(T, found[0])
        value = await work(self)
        self._run.cache.put(key, value)
        return value

    def _called(self, label: str, request: Any, usage: Usage, reused: bool = False) -> None:
        self._calls.append(Called(self._frame.at, label, request, usage, reused))
        self._run.usage = self._run.usage.plus(usage)
        self._run.emit(self._calls[-1])

    async def take(self, slots: Slots, group: str = "") -> None:
        if not slots.try_take(group):
            with waiting(self._frame, f"queued for {slots.label}"):
                await slots.take(group)
        self._held.append(slots)

    def begin_effect(self) -> Awaitable[None]:
        self._begun = True
        self._run.journal.add(Entry(self._key, "begun"))
        return self._run.journal.written()

    def report(self, label: str, request: Any) -> None:
        self._called(label, request, Usage())

    async def generate(
        self,
        work: Callable[[], Awaitable[tuple[T, Usage]]],
        *,
        label: str,
        request: Any,
        identity: str | None,
        repeatable: bool,
        slots: Slots,
        group: str,
    ) -> T:
        run, setting = self._run, self._frame.cache
        key = fingerprint(_spell_for_cache([identity or label, request]))
        answer_key = f"{self._key}.{len(self._calls)}"
        cached = repeatable and identity is not None if setting is None else setting
        found: list[Any] = []
        if cached and self._may_reuse():
            while twin := run.generating.get(key):
                with waiting(self._frame, "waiting for the same request"):
                    await asyncio.wait([twin])
            found = run.cache.get(key)
        earlier = run.answers.get(answer_key)
        if earlier and earlier.digest == key and setting is not False and self._may_reuse():
            found = found or [earlier.value]
        if found:
            value, usage = found[0], Usage()
        else:
            with self._claim(key) if cached else contextlib.nullcontext():
                value, usage = await self._call_model(work, label, request, slots, group)
                if cached:
                    run.cache.put(key, value)
        if not cached:
            run.journal.add(Entry(answer_key, "answer", key, value))
        self._called(label, request, usage, reused=bool(found))
        return cast(T, value)

    @contextlib.contextmanager
    def _claim(self, key: str) -> Iterator[None]:
        generating = self._run.generating
        done = generating[key] = asyncio.get_running_loop().create_future()
        try:
            yield
        finally:
            generating.pop(key, None)
            done.set_result(None)

    async def _call_model(
        self,
        work: Callable[[], Awaitable[tuple[T, Usage]]],
        label: str,
        request: Any,
        slots: Slots,
        group: str,
    ) -> tuple[T, Usage]:
        run, calls = self._run, self._frame.calls
        run.model_calls, calls[0] = run.model_calls + 1, calls[0] + 1
        run.services.limits.check("model_calls_per_item", calls[0], "this is model call {} here")
        run.services.limits.check("model_calls_per_run", run.model_calls, "this is model call {}")
        await self.take(slots, group)
        started = time.perf_counter()
        try:
            value, usage = await work()
        except Exception:
            self._called(label, request, Usage(1, seconds=time.perf_counter() - started))
            raise
        finally:
            self._held.pop().release()
        seconds = usage.seconds or time.perf_counter() - started
        return value, usage._replace(calls=usage.calls or 1, seconds=seconds)

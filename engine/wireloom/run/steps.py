"""`pack.Step`: look a result up, else take a slot, work, and commit."""

import asyncio
import contextlib
import hashlib
import json
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, cast

from wireloom.errors import CallFailed
from wireloom.events import Asked, Called, Usage, Waiting, is_within
from wireloom.pack import T
from wireloom.run.frame import Frame
from wireloom.slots import Slots
from wireloom.store import Entry
from wireloom.store.database import fingerprint
from wireloom.values import Call, File, Image, Table

Caller = Callable[[Call, Mapping[str, Any]], Awaitable[dict[str, Any]]]


def _identify(value: Any) -> Any:
    match value:
        case Image():
            return ["\0image", value.digest]
        case bytes():
            return ["\0bytes", hashlib.sha256(value).hexdigest()]
        case Table():
            return ["\0table", value.columns, value.rows]
        case Call():
            return ["\0call", value.fields()]
    return ["\0" + type(value).__name__, str(value)]


def _identify_with_content(value: Any) -> Any:
    if isinstance(value, File) and value.path.exists():
        status = value.path.stat()
        return [*_identify(value), status.st_size, status.st_mtime_ns]
    return _identify(value)


# Within a run a file is its path, because the run may itself change it. Across runs it is not.
_spell = json.JSONEncoder(default=_identify, check_circular=False).encode
_spell_for_cache = json.JSONEncoder(default=_identify_with_content).encode


@contextlib.contextmanager
def waiting(frame: Frame, reason: str, *, in_step: bool = True) -> Iterator[None]:
    frame.run.emit(Waiting(frame.at, time.time(), reason))
    frame.count(not in_step, 1)
    try:
        yield
    finally:
        frame.count(-(not in_step), -1)
        frame.run.emit(Waiting(frame.at, time.time(), ""))


def ask(
    frame: Frame, key: str, prompt: str, default: Any, schema: Mapping[str, Any] | None
) -> Awaitable[Any]:
    async def work(_: RunningStep) -> Any:
        question = Asked(frame.at, time.time(), prompt, default, schema)
        answer = asyncio.get_running_loop().create_future()
        frame.run.asked[frame.at] = (question, answer)
        try:
            with waiting(frame, "waiting for a person"):
                frame.run.emit(question)
                return await answer
        finally:
            frame.run.asked.pop(frame.at, None)

    request = ("question", {"prompt": prompt, "default": default, "schema": schema})
    return RunningStep(frame, key).perform(request, work, Path(), cached=False)


class RunningStep:
    __slots__ = (
        "_begun", "_caller", "_calling", "_calls", "_frame", "_held", "_key", "_made", "_run",
    )  # fmt: skip

    def __init__(self, frame: Frame, key: str, caller: Caller | None = None) -> None:
        self._frame, self._run, self._key, self._caller = frame, frame.run, key, caller
        self._made: list[tuple[Call, Mapping[str, Any]]] = []
        self._calling = 0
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
            # They are all recorded too, but history and the called nodes' outputs need them.
            for call, arguments in entry.made:
                with contextlib.suppress(CallFailed):
                    await self.call(call, arguments)
            if not cached and run.options.tape:
                await run.options.tape(frame.at, request, lambda: asyncio.sleep(0, entry.value))
            return cast(T, entry.value)
        frame.count(steps=1)
        try:
            if cached and frame.cache:
                value = await self._through_cache([request, str(folder)], work)
            elif not cached and run.options.tape:
                value = await run.options.tape(frame.at, request, lambda: work(self))
            else:
                value = await work(self)
            done = Entry(self._key, "done", digest, value, self._calls, self._made)
            value = run.journal.add(done)
        except BaseException:
            # After Stop an effect stays in doubt. After a failure it is plainly to be redone.
            if self._begun and not run.stopping:
                run.journal.add(Entry(self._key, "failed"))
            raise
        finally:
            for slots in self._held:
                slots.release()
            frame.count(steps=-1)
        await run.journal.written(alone=not frame.clocks[0].steps)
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
        if not self._made:
            self._run.cache.put(key, value)
        return value

    def _called(self, label: str, request: Any, usage: Usage, reused: bool = False) -> None:
        self._calls.append(Called(self._frame.at, label, request, usage, reused))
        self._run.usage = self._run.usage.plus(usage)
        for caller in self._frame.callers:
            caller.called_usage = caller.called_usage.plus(usage)
        self._run.emit(self._calls[-1])

    async def take(self, slots: Slots, group: str = "") -> None:
        if not slots.try_take(group):
            with waiting(self._frame, f"queued for {slots.label}"):
                await slots.take(group)
        self._held.append(slots)

    def begin_effect(self) -> Awaitable[None]:
        self._begun = True
        self._run.journal.add(Entry(self._key, "begun"))
        return self._run.journal.written(alone=self._frame.clocks[0].steps == 1)

    def call(self, call: Call, arguments: Mapping[str, Any]) -> Awaitable[dict[str, Any]]:
        assert self._caller
        self._made.append((call, arguments))
        return self._aside(self._caller(call, arguments))

    async def _aside(self, work: Awaitable[T]) -> T:
        """While it waits for other steps, this one does not count as work."""
        self._calling += 1
        self._frame.count(steps=-(self._calling == 1))
        try:
            return await work
        finally:
            self._calling -= 1
            self._frame.count(steps=self._calling == 0)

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
        valid: Callable[[T], bool] | None = None,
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
                if cached and (valid is None or valid(value)):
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

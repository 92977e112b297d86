"""The interpreters: pydantic-monty's worker processes, and one program's turns on them.

Its blocking API is used, on threads: the async one can abort Python as it exits.
"""

import asyncio
import contextlib
import os
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

import psutil
import pydantic_monty as monty

from wireloom.errors import NodeError
from wireloom.pack import Context
from wireloom.settings import MIB, Limits

HOST = "_host"
MODULES = (
    "base64, bisect, collections, copy, csv, dataclasses, datetime, decimal, functools, hashlib, "
    "itertools, json, math, random, re, statistics, time, typing and unicodedata"
)
_WORKING = max(4, os.cpu_count() or 1)
_WAITING = 4
_SUSPENSIONS = 100_000
_SHOWN_FRAMES = 6
_CODE_FEED = "<python-input-1>"

Host = Callable[[list[Any]], Awaitable[Any]]
"""Answers the program's calls of `HOST`. A `Refusal` is raised in the program."""


class Refusal(Exception):
    pass


class Program(NamedTuple):
    """`prelude` runs first, with `names` set. The value of `ending`, after `code`, is the result.

    `seed` and `now` fix its chance and its clock, so that it can be run again to the same end.
    `outward` converts its requests and its result, off the engine's loop.
    """

    prelude: str
    names: Mapping[str, Any]
    code: str
    ending: str
    seed: int
    now: datetime
    outward: Callable[[Any], Any]


class _Request(NamedTuple):
    arguments: list[Any]


class Machine:
    """A few waiting programs keep their worker. Any more are put aside as bytes, so that programs
    which wait for each other can never use up the workers."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.pool = monty.Monty(min_processes=0, max_processes=_WORKING + _WAITING).__enter__()
        self.places = threading.Semaphore(_WAITING)
        self._working = asyncio.Semaphore(_WORKING)
        self._executions: set[_Execution] = set()

    async def run(self, run: Context, program: Program, host: Host) -> Any:
        execution = _Execution(self, program, run.log)
        self._executions.add(execution)
        try:
            reply: monty.ExternalResult | None = None
            while True:
                async with self._working:
                    outcome = await run.thread(execution.turn, reply)
                if not isinstance(outcome, _Request):
                    return outcome
                if len(execution.saved) > MIB:
                    saved = sum(len(one.saved) for one in self._executions)
                    self.limits.check("sandbox_bytes", saved, "waiting code holds {} bytes in all")
                try:
                    reply = {"return_value": await host(outcome.arguments)}
                except Refusal as refusal:
                    reply = {"exception": RuntimeError(str(refusal))}
        finally:
            self._executions.discard(execution)
            execution.end()

    async def close(self) -> None:
        self.pool.__exit__(None, None, None)


def _refusal(name: str, arguments: tuple[Any, ...]) -> BaseException:
    if name == "import":
        return ModuleNotFoundError(f"the sandbox has no module '{arguments[0]}'. It has {MODULES}")
    if "env" in name:
        return PermissionError("the sandbox has no environment variables")
    return PermissionError(f"the sandbox has no files or system, so {name} is refused")


class _Execution:
    def __init__(self, machine: Machine, program: Program, log: Callable[[str], None]) -> None:
        self._machine, self._program, self._limits = machine, program, machine.limits
        self._print = lambda _stream, text: log(text)
        self._left = self._limits.sandbox_seconds
        self._lock, self._ended, self._pid = threading.Lock(), False, 0
        self._held = contextlib.ExitStack()
        self._session: monty.MontySession | None = None
        self._paused: Any = None
        self._has_place = False
        self.saved = b""

    def turn(self, reply: monty.ExternalResult | None) -> Any:
        """Run until the end or the next request. It blocks."""
        with self._lock:
            if self._ended:
                return None
            session = self._session = self._session or self._check_out()
            began, self._pid = time.monotonic(), session.worker_pid or 0
            try:
                return None if self._ended else self._advance(session, reply)
            except monty.MontyError as error:
                raise self._explain(error) from None
            finally:
                self._pid = 0
                self._left -= time.monotonic() - began

    def _check_out(self) -> monty.MontySession:
        limits: monty.ResourceLimits = {
            "max_feed_duration_secs": self._limits.sandbox_seconds,
            "max_turn_duration_secs": max(self._left, 0.001),
            "max_memory": self._limits.sandbox_bytes,
            "max_suspensions": _SUSPENSIONS,
        }
        policy: monty.OSPolicy = {
            "datetime": self._program.now,
            "sleep": "zero",
            "random_start": {"seed": self._program.seed},
        }
        return self._held.enter_context(
            self._machine.pool.checkout(limits=limits, os_policy=policy)
        )

    def _advance(self, session: monty.MontySession, reply: monty.ExternalResult | None) -> Any:
        program, deadline = self._program, time.monotonic() + self._left
        if reply is None:
            session.feed_run(program.prelude, inputs=dict(program.names))
            source = f"{program.code}\n\n{program.ending}"
            state = session.feed_start(source, print_callback=self._print)
        else:
            paused = self._paused or session.load_snapshot(self.saved, print_callback=self._print)
            self.saved = b""
            state = paused.resume(reply)  # type: ignore[union-attr, call-arg, arg-type]
        while not isinstance(state, monty.MontyComplete):
            if time.monotonic() > deadline:
                raise self._too_slow()
            if not isinstance(state, monty.FunctionSnapshot):
                state = state.resume_auto()
            elif state.is_os_function:
                state = state.resume({"exception": _refusal(state.function_name, state.args)})
            elif state.function_name != HOST:
                state = state.resume_auto()
            else:
                return self._pause(state)
        output = state.output
        self._release()
        return program.outward(output)

    def _pause(self, state: monty.FunctionSnapshot) -> _Request:
        request = _Request(self._program.outward(state.args))
        if not self._has_place and self._machine.places.acquire(blocking=False):
            self._has_place = True
            self._held.callback(self._machine.places.release)
        if self._has_place:
            self._paused = state
        else:
            self.saved = state.dump()
            self._release()
        return request

    def _release(self) -> None:
        self._session, self._paused, self._has_place, self._pid = None, None, False, 0
        self._held.close()

    def end(self) -> None:
        """If a turn is under way, its worker is killed, and the tidying waits for that turn."""

        def tidy() -> None:
            with self._lock:
                self._release()

        self._ended = True
        if pid := self._pid:
            with contextlib.suppress(psutil.Error):
                psutil.Process(pid).kill()
        if self._lock.locked():
            threading.Thread(target=tidy, daemon=True).start()
        else:
            tidy()

    def _too_slow(self) -> NodeError:
        what = "the code ran for too many seconds in the sandbox, perhaps in an endless loop"
        return NodeError(self._limits.exceeded("sandbox_seconds", what))

    def _explain(self, error: monty.MontyError) -> NodeError:
        if isinstance(error, monty.MontyCrashedError):
            return self._too_slow() if error.timed_out else NodeError(f"the sandbox ended: {error}")
        if not isinstance(error, monty.MontyRuntimeError | monty.MontySyntaxError):
            return NodeError(f"a value cannot pass into or out of the sandbox: {error}")
        message, cause = error.display("type-msg")[:2000], error.exception()
        if isinstance(cause, TimeoutError) and "limit exceeded" in message:
            return self._too_slow()
        if isinstance(cause, MemoryError):
            what = "the code wanted too many bytes of memory in the sandbox"
            return NodeError(self._limits.exceeded("sandbox_bytes", what))
        lines = self._program.code.splitlines()
        frames = [
            one
            for one in error.traceback()
            if one.filename == _CODE_FEED and one.line <= len(lines)
        ]
        message = message.replace("The monty syntax parser", "the sandbox")
        message = message.replace("Monty", "the sandbox")
        if frames:
            message += f" (line {frames[-1].line}: {lines[frames[-1].line - 1].strip()[:200]})"
        detail = [f"line {one.line}, in {one.function_name}" for one in frames[-_SHOWN_FRAMES:]]
        return NodeError(message, "\n".join(detail) if len(detail) > 1 else "")

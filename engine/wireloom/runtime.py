"""The engine at work: one loop on a thread of its own, with the live services and the store."""

import asyncio
import atexit
import concurrent.futures
import contextlib
import functools
import os
import threading
import time
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, Self, TypeVar

from wireloom import history, trust
from wireloom.catalog import installed
from wireloom.errors import WireloomError
from wireloom.pack import Services
from wireloom.plan import Plan
from wireloom.run.execution import Listener, Run
from wireloom.run.options import Options, Outcome
from wireloom.run.services import LiveServices, Living
from wireloom.settings import Settings, home, load_settings, remember_keys
from wireloom.store import Store

__all__ = ["Listener", "LiveServices", "Options", "Outcome", "Run", "Runtime", "shared_runtime"]

T = TypeVar("T")
_PRUNE_EVERY = 600


class Runtime:
    """Its methods can be called from any thread. Listeners are called on the engine's."""

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._living = Living()
        self._store: Store | None = None
        self._runs: dict[Run, concurrent.futures.Future[None]] = {}
        self._thread = threading.Thread(target=self._loop.run_forever, name="wireloom", daemon=True)
        self._thread.start()

    def start(
        self,
        plan: Plan,
        inputs: Mapping[str, Any] | None = None,
        listener: Listener | None = None,
        options: Options | None = None,
        services: LiveServices | None = None,
    ) -> Run:
        """Raises GraphError if the plan has faults, and InputError if the inputs do not fit.

        Runs that are given the same `services` count as one job: they share its settings, its
        choice of models and its procs' top level.
        """
        accepted = plan.checked().accept(inputs or {})
        trust.admit(plan)
        run = Run(self._loop, plan, accepted, options or Options(), listener)
        services = services or self.services(plan)
        work = run.execute(self._open_store, services)
        self._runs[run] = asyncio.run_coroutine_threadsafe(work, self._loop)
        run.future.add_done_callback(lambda _: self._runs.pop(run))
        return run

    def ask(
        self, question: Callable[[Services], Coroutine[Any, Any, T]]
    ) -> "concurrent.futures.Future[T]":
        """Use the services outside a run, as for listing a server's models."""

        async def answer() -> T:
            return await question(self.services())

        return asyncio.run_coroutine_threadsafe(answer(), self._loop)

    def services(self, plan: Plan | None = None, settings: Settings | None = None) -> LiveServices:
        settings = settings or load_settings()
        remember_keys(settings)
        if plan:
            self._prune_now_and_then(settings.limits.store_bytes)
        catalog = plan.scope.sources.catalog if plan else installed()
        return LiveServices(self._living, catalog, settings)

    def _open_store(self) -> Store:
        if self._store is None or self._store.home != home() or not self._store.path.exists():
            self._store = Store()
        return self._store

    @staticmethod
    def _prune_now_and_then(limit: int) -> None:
        stamp = home() / "pruned"
        with contextlib.suppress(OSError):
            if stamp.exists() and time.time() - stamp.stat().st_mtime < _PRUNE_EVERY:
                return
            stamp.touch()
            threading.Thread(target=_prune_quietly, args=[limit], name="wireloom-prune").start()

    def close(self) -> None:
        """Stop what is running, and end the workers."""
        if not self._thread.is_alive():
            return
        runs = list(self._runs)
        for run in runs:
            run.stop()
        concurrent.futures.wait([run.future for run in runs], timeout=10)
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _close(self) -> None:
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.wait(others, timeout=5)
        await self._living.close()
        await self._loop.shutdown_asyncgens()
        if self._store:
            self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _prune_quietly(limit: int) -> None:
    # A store that cannot be pruned cannot be written either, and the run reports that.
    with contextlib.suppress(WireloomError):
        history.prune(limit)


@functools.cache
def _runtime_of(process: int) -> Runtime:
    runtime = Runtime()
    atexit.register(runtime.close)
    return runtime


def shared_runtime() -> Runtime:
    """One for the whole process, so that workers and models stay warm between runs."""
    return _runtime_of(os.getpid())

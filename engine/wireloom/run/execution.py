"""One run, from opening its journal to closing it."""

import asyncio
import concurrent.futures
import dataclasses
import time
from collections.abc import Callable, Mapping
from typing import Any

from wireloom import questions
from wireloom.errors import Failure, InputError, WireloomError, list_failures
from wireloom.events import Asked, Ended, Event, Failed, Finished, Started, Status, is_within
from wireloom.pack import Origin
from wireloom.plan import Plan, ancestors
from wireloom.run import snapshot
from wireloom.run.calls import Calls
from wireloom.run.clock import Activity
from wireloom.run.frame import Failures, Frame, Shared, as_failures
from wireloom.run.options import Options, Outcome
from wireloom.run.scheduler import GraphRun, perform
from wireloom.run.services import LiveServices
from wireloom.store import Cache, Entry, Journal, Store
from wireloom.store.journal import CONTINUED, PARKED, read_steps
from wireloom.values import fill_gaps

Listener = Callable[[Event], None]
_PARKING_SECONDS = 0.05


class Run:
    """A run that has been started. Its methods can be called from any thread.

    `future` always ends with an `Outcome`, after the last event. `id` is 0 until the first event.
    """

    def __init__(
        self,
        loop: asyncio.AbstractEventLoop,
        plan: Plan,
        inputs: Mapping[str, Any],
        options: Options,
        listener: Listener | None,
    ) -> None:
        self.id = 0
        self.future: concurrent.futures.Future[Outcome] = concurrent.futures.Future()
        self.future.set_running_or_notify_cancel()
        self._loop, self._plan, self._inputs, self._listener = loop, plan, inputs, listener
        self._options = dataclasses.replace(options, out=options.out.absolute())
        self._task: asyncio.Task[dict[str, Any]] | None = None
        self._shared: Shared | None = None
        self._paused: dict[str, asyncio.Future[Mapping[str, Any]]] = {}
        self._asked: dict[str, tuple[Asked, asyncio.Future[Any]]] = {}
        self._unanswered: list[Asked] = []
        self._activity = Activity()
        self._stopped, self._broken = False, ""

    def stop(self) -> None:
        if not self.future.done():
            self._loop.call_soon_threadsafe(self._stop)

    def proceed(self, at: str, changes: Mapping[str, Any] | None = None) -> None:
        """Go on from the breakpoint at this address, with some inputs changed."""
        self._loop.call_soon_threadsafe(lambda: _resolve(self._paused.get(at), changes or {}))

    def questions(self) -> list[Asked]:
        """Those that wait for an answer, oldest first."""
        return [question for question, _ in list(self._asked.values())]

    def answer(self, at: str, answer: Any) -> None:
        """Raises InputError, and leaves the question open, if the answer does not fit it."""
        asked = self._asked.get(at)
        value = asked and questions.accept(asked[0], answer)
        if asked is None or self._asked.pop(at, None) is None:
            raise InputError(f"No question is waiting at '{at}'.")
        self._loop.call_soon_threadsafe(_resolve, asked[1], value)

    def park(self) -> None:
        """Nobody will answer, so stop once all that is left waits for a person."""
        if not self.future.done():
            self._loop.call_soon_threadsafe(self._park, False)

    def _park(self, was_idle: bool) -> None:
        idle = bool(self._asked) and self._activity.idle
        if idle and was_idle:
            self._stop()
        elif not self.future.done():
            self._loop.call_later(_PARKING_SECONDS, self._park, idle)

    def _stop(self) -> None:
        if self._shared and self._task and not self._stopped:
            self._unanswered = self.questions()
            self._shared.stopping = True
            self._task.cancel()
        self._stopped = True

    def _break(self, error: WireloomError) -> None:
        self._broken = self._broken or str(error)
        self._stop()

    def _tell(self, event: Event) -> None:
        try:
            if self._listener:
                self._listener(event)
        except Exception as error:
            self._listener = None
            self._break(WireloomError(f"its events could not be passed on: {error!r}"))

    async def execute(self, open_store: Callable[[], Store], services: LiveServices) -> None:
        try:
            self._shared = self._open(open_store(), services)
            outcome = await self._run(self._shared)
        except Exception as error:
            outcome = Outcome(self.id, Status.FAILED, failures=as_failures(error, "").failures)
        last = _last_event(outcome)
        try:
            if self._shared:
                self._shared.journal.record(last)
                self._shared.journal.close(
                    PARKED if outcome.questions else outcome.status, outcome.usage
                )
            self._tell(last)
        finally:
            self._listener = self._shared = self._task = None
            self.future.set_result(outcome)

    def _open(self, store: Store, services: LiveServices) -> Shared:
        options, plan = self._options, self._plan
        answers = {
            key: entry
            for run in options.reuse
            for key, entry in read_steps(store, run).items()
            if entry.state == "answer"
        }
        recorded = options.recorded
        if options.ledger:
            journal = options.ledger
        elif options.resume is not None:
            recorded = read_steps(store, options.resume)
            journal = Journal.reopen(store, options.resume, self._break)
        else:
            start, file = snapshot.take(plan, self._inputs, options), str(plan.scope.file or "")
            if options.replay is not None:
                recorded = _to_replay(read_steps(store, options.replay), options)
            journal = Journal.begin(store, plan.name, file, start, self._break)
            for entry in recorded.values():
                journal.add(entry)
            if options.replay is not None and options.supersede:
                store.execute(
                    "UPDATE runs SET status = ? WHERE id = ? AND status != 'done'",
                    CONTINUED,
                    options.replay,
                )
        self.id, record = journal.run, journal.record

        def emit(event: Event) -> None:
            record(event)
            self._tell(event)

        return Shared(
            options, services, journal, Cache(store), emit if self._listener else record,
            recorded, answers, self._paused, self._asked, plan.scope, Calls(perform),
            Origin(plan, self._inputs, options.given, options.from_files),
        )  # fmt: skip

    async def _run(self, shared: Shared) -> Outcome:
        options, plan = self._options, self._plan
        only = ancestors(plan.graph, options.targets, options.given) if options.targets else None
        frame = Frame(shared, "", [0], shared.services.limits.items_in_flight, (self._activity,))
        shared.emit(Started("", time.time(), {**plan.defaults, **self._inputs}))
        status, outputs, failures = Status.STOPPED, {}, []
        if not self._stopped:
            graph = GraphRun(plan, self._inputs, frame, only, options.given)
            self._task = asyncio.create_task(graph.run())
            try:
                status, outputs = Status.DONE, await self._task
            except Failures as error:
                status, outputs, failures = Status.FAILED, error.outputs, error.failures
            except asyncio.CancelledError:
                pass
        closing = [one.close() for one in shared.objects.values() if hasattr(one, "close")]
        if closing:
            self._task = None
            await asyncio.gather(*closing, return_exceptions=True)
        if self._broken:
            status, failures = Status.FAILED, [Failure("", self._broken), *failures]
        outputs = {name: fill_gaps(value) for name, value in outputs.items()}
        unanswered = self._unanswered if status is Status.STOPPED else ()
        return Outcome(self.id, status, outputs, failures, shared.passed, shared.usage, unanswered)


def _resolve(future: "asyncio.Future[Any] | None", value: Any) -> None:
    if future and not future.done():
        future.set_result(value)


def _to_replay(entries: Mapping[str, Entry], options: Options) -> dict[str, Entry]:
    return {
        key: entry
        for key, entry in entries.items()
        if entry.state in ("done", "answer", "retried")
        and not entry.made  # what it called may have been edited
        and not any(is_within(entry.at, outer) for outer in options.redo)
    }


def _last_event(outcome: Outcome) -> Event:
    if outcome.status is Status.DONE:
        return Finished("", time.time(), outcome.outputs)
    if outcome.status is Status.FAILED:
        return Failed("", time.time(), list_failures(outcome.failures))
    return Ended("", time.time(), Status.STOPPED)

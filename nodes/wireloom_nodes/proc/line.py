"""Proc calls that wait for a worker.

Quick calls go out in batches, which share a commit and a trip through the pipe. A batch that turns
out slow gives back the calls that it has not started, so none waits long behind another.
"""

import asyncio
import contextlib
from collections import deque
from collections.abc import Awaitable
from typing import Any

from wireloom.errors import CallFailed
from wireloom.pack import Context, Step
from wireloom_nodes.proc.seats import HAS_TICKETS, Seat, Seats
from wireloom_nodes.workers import Worker

_LARGEST_BATCH = 64 if HAS_TICKETS else 1
_PATIENCE = 0.025
# Reporting a wait costs as much as a quick call, so the shortest go unreported.
_LOOKS_PER_REPORT = 4


class Job:
    """One call of a proc. It is `calling` if it was handed nodes to call."""

    __slots__ = ("answering", "batch", "call", "calling", "python", "result", "run", "step", "wait")

    def __init__(self, run: Context, step: Step, python: str, call: list[Any], calling: bool):
        self.run, self.step, self.python, self.call, self.calling = run, step, python, call, calling
        self.result: asyncio.Future[tuple[bool, Any]] = asyncio.get_running_loop().create_future()
        self.batch: _Batch | None = None
        self.wait: contextlib.ExitStack | None = None
        self.answering: list[asyncio.Task[None]] = []

    def show_waiting(self) -> None:
        if self.wait is None and not self.result.done():
            self.wait = contextlib.ExitStack()
            self.wait.enter_context(self.run.waiting("queued for a proc worker"))

    def stop_waiting(self) -> None:
        if self.wait:
            self.wait.close()
            self.wait = None


async def _answer(worker: Worker, number: int, outputs: Awaitable[dict[str, Any]]) -> None:
    try:
        worker.send([number, [True, await outputs]])
    except CallFailed as error:
        worker.send([number, [False, error.reason]])
    except Exception as error:
        worker.send([number, [False, str(error)]])


class _Batch:
    """`jobs` are those with no result yet, in order. Unstarted ones go back to `queue`."""

    def __init__(self, seat: Seat, jobs: list[Job], queue: deque[Job]) -> None:
        self._seat, self._jobs, self._queue = seat, deque(jobs), queue
        self._sent, self._task = False, asyncio.current_task()
        self.overdue = False

    async def run(self, variables: dict[str, str] | None) -> None:
        jobs, seat = self._jobs, self._seat
        try:
            for job in jobs:
                job.batch = self
                job.stop_waiting()
            for written in [job.step.begin_effect() for job in jobs]:
                await written
            calls = [
                (*job.call, job.run.began, str(job.run.folder), job.run.node.keys.get("file"))
                for job in jobs
            ]
            self._sent = True
            if len(jobs) > 1:
                seat.issue(len(jobs) - 1)
            request = (calls, variables, jobs[0].calling, seat.tickets)
            if last := await seat.worker.request(request, self._hear):
                self._hear("result", last)
        except Exception as error:
            seat.worker.kill()
            self.recall()
            for job in jobs:
                if not job.result.done():
                    job.result.set_exception(error)

    def _hear(self, kind: str, data: Any) -> None:
        if not self._jobs:
            return
        job = self._jobs[0]
        if kind == "result":
            self._jobs.popleft().batch = None
            if not job.result.done():
                job.result.set_result(data)
        elif kind == "log":
            job.run.log(data)
        elif not job.result.done():
            answer = _answer(self._seat.worker, data[0], job.step.call(*data[1:]))
            job.answering.append(asyncio.create_task(answer))

    def recall(self) -> None:
        if self._sent and len(self._jobs) > 1:
            self._requeue(self._seat.take_back())

    def _requeue(self, count: int) -> None:
        for _ in range(count):
            self._queue.appendleft(self._jobs.pop())
            self._queue[0].batch = None

    def abandon(self, job: Job) -> None:
        """Nobody waits for this job any more. If it is running, that ends its worker."""
        self.recall()
        if not self._sent and self._task:
            self._requeue(len(self._jobs))
            self._task.cancel()
        elif job.batch and job is self._jobs[-1]:
            self._seat.worker.kill()


class Line:
    """Jobs that share `limit` workers."""

    def __init__(self, seats: Seats, limit: int) -> None:
        self._seats, self._limit, self._size, self._looks = seats, limit, 1, 0
        self._queue: deque[Job] = deque()
        self._batches: set[_Batch] = set()
        self._serving: set[asyncio.Task[Any] | None] = set()
        self._timer: asyncio.TimerHandle | None = None

    async def call(self, job: Job) -> tuple[bool, Any]:
        self._queue.append(job)
        self._staff(1)
        try:
            return await job.result
        except asyncio.CancelledError:
            job.stop_waiting()
            if job.batch:
                job.batch.abandon(job)
            raise
        finally:
            for task in job.answering:
                task.cancel()
            if job.answering:
                await asyncio.wait(job.answering)

    def _staff(self, wanted: int) -> None:
        for _ in range(min(wanted, self._limit - len(self._serving))):
            self._serving.add(asyncio.create_task(self._serve()))
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_PATIENCE, self._look_over)

    def _look_over(self) -> None:
        for batch in self._batches:
            if batch.overdue:
                batch.recall()
                self._size = 1
            batch.overdue = True
        self._looks = (self._looks + 1) % _LOOKS_PER_REPORT if self._queue else 0
        if not self._looks:
            for job in self._queue:
                job.show_waiting()
        self._timer = None
        if self._queue or self._batches:
            self._staff(len(self._queue))

    async def _serve(self) -> None:
        try:
            while self._queue:
                if not (first := self._queue.popleft()).result.done():
                    await self._serve_from(first)
        finally:
            self._serving.remove(asyncio.current_task())

    async def _serve_from(self, first: Job) -> None:
        try:
            seat = await self._seats.take(first.python)
        except OSError as error:
            if not first.result.done():
                first.stop_waiting()
                first.result.set_exception(error)
            return
        jobs, queue = [first], self._queue
        for _ in range(min(self._size - 1, len(queue) // self._limit)):
            if not first.calling and queue[0].python == first.python:
                jobs.append(queue.popleft())
        try:
            if jobs := [job for job in jobs if not job.result.done()]:
                self._batches.add(batch := _Batch(seat, jobs, queue))
                try:
                    await batch.run(self._seats.changed_variables(seat, first.run.began))
                finally:
                    self._batches.remove(batch)
                if not batch.overdue:
                    self._size = min(self._size * 2, _LARGEST_BATCH)
        finally:
            self._seats.give_back(seat)

"""A batch's rows on this machine's engine."""

import asyncio
import dataclasses
from typing import Any

from wireloom.batch.progress import Commits, RowLedger
from wireloom.batch.rows import Result, result_of, start_row
from wireloom.batch.work import Work
from wireloom.errors import InputError
from wireloom.runtime import LiveServices, Run, Runtime

_USUAL_JOBS = 32
_STOP_SECONDS = 0.05


def _jobs(services: LiveServices) -> int:
    """Enough to keep every connection busy, and few enough that rows end at a steady pace."""
    widest = max((connection.limit for connection in services.connections()), default=0)
    return max(_USUAL_JOBS, 2 * widest)


def run_here(runtime: Runtime, work: Work) -> None:
    plan, progress = work.plan, work.progress
    services, active = runtime.services(plan), set[Run]()

    async def take_rows(commits: Commits) -> None:
        for row, inputs in work.pending:
            steps = progress.steps_of(row.key)
            own = dataclasses.replace(
                work.options,
                ledger=RowLedger(commits, row.key),
                recorded=steps,
                resume=0 if steps else None,
            )
            try:
                active.add(run := start_row(runtime, plan, inputs, own, services))
            except InputError as error:
                result: Result | None = Result({}, str(error))
            else:
                result = result_of(await asyncio.wrap_future(run.future))
                active.remove(run)
            if result is None:
                return
            work.finish(row, result)
            await commits.written()

    async def drive(_: object) -> None:
        commits, jobs = Commits(progress), work.jobs or _jobs(services)
        workers = [asyncio.create_task(take_rows(commits)) for _ in range(jobs)]
        everything = asyncio.gather(*workers)
        watched: list[asyncio.Future[Any]] = [everything, commits.broken]
        try:
            while not work.stop.is_set() and not everything.done():
                done, _ = await asyncio.wait(
                    watched, timeout=_STOP_SECONDS, return_when=asyncio.FIRST_COMPLETED
                )
                for one in done:
                    one.result()
        finally:
            for worker in workers:
                worker.cancel()
            for run in active:
                run.stop()
            ended = [asyncio.wrap_future(run.future) for run in active]
            await asyncio.gather(everything, *ended, return_exceptions=True)

    runtime.ask(drive).result()

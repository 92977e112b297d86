"""What a Dask worker does for a batch, with that worker's own settings and keys."""

import asyncio
import concurrent.futures
import dataclasses
import json
import tempfile
import threading
import time
from pathlib import Path

from wireloom.batch.cluster_slots import sharing_limits
from wireloom.batch.parcels import pack, unpack
from wireloom.batch.rows import Result, result_of, start_row
from wireloom.catalog import installed
from wireloom.errors import WireloomError
from wireloom.graph import from_data
from wireloom.no_history import NoHistory
from wireloom.plan import Sources, plan_graph
from wireloom.runtime import Options, Run, Runtime

JOB_FORMAT = 1
_ABANDONED_SECONDS = 600


class _Job:
    """One batch on this worker: an engine of its own, which ends with it."""

    def __init__(self, job_id: str, text: str) -> None:
        job = json.loads(text)
        if job["format"] != JOB_FORMAT:
            raise WireloomError("it has another release of wireloom.")
        self._scratch = tempfile.TemporaryDirectory(prefix="wireloom-", ignore_cleanup_errors=True)
        folder = next(filter(Path.is_dir, map(Path, (job["folder"], self._scratch.name))))
        sources = Sources(sharing_limits(installed(), job_id))
        self._plan = plan_graph(from_data(job["graph"], []), folder, sources=sources).checked()
        self._options = Options(fresh=job["fresh"], sandboxed=job["sandboxed"], ledger=NoHistory())
        self.runtime = Runtime()
        self._services = self.runtime.services(self._plan)
        self.tasks, self.last_used = 0, time.monotonic()

    def run(self, parcels: list[str]) -> list[str]:
        with tempfile.TemporaryDirectory(dir=self._scratch.name, ignore_cleanup_errors=True) as top:
            folders = [Path(top, str(number)) for number in range(len(parcels))]
            runs = list(map(self._start, parcels, folders))
            return list(map(self._parcel, runs, folders))

    def _start(self, parcel: str, folder: Path) -> Run | Result:
        options = dataclasses.replace(self._options, out=folder / "out")
        try:
            inputs = unpack(parcel, folder / "in")
            return start_row(self.runtime, self._plan, inputs, options, self._services)
        except WireloomError as error:
            return Result({}, str(error))

    def _parcel(self, run: Run | Result, folder: Path) -> str:
        result = run if isinstance(run, Result) else result_of(run.future.result())
        if result is None:
            raise concurrent.futures.CancelledError
        try:
            return pack(result, self._services.limits, folder / "out")
        except (WireloomError, OSError) as error:
            failed = Result({}, f"its files cannot be sent back: {error}", result.usage)
            return pack(failed, self._services.limits)

    def close(self) -> None:
        self.runtime.close()
        self._scratch.cleanup()


_jobs: dict[str, _Job] = {}
_lock = threading.Lock()


def run_rows(job_id: str, text: str, parcels: list[str]) -> list[str]:
    with _lock:
        for other_id, other in list(_jobs.items()):
            # Its batch was killed, and so never ended it.
            if not other.tasks and time.monotonic() - other.last_used > _ABANDONED_SECONDS:
                _jobs.pop(other_id).close()
        if job_id not in _jobs:
            _jobs[job_id] = _Job(job_id, text)
        job = _jobs[job_id]
        job.tasks += 1
    try:
        return job.run(parcels)
    finally:
        with _lock:
            job.tasks, job.last_used = job.tasks - 1, time.monotonic()


async def end_job(job_id: str) -> None:
    """Off the worker's loop, which must stay free to give the job's leases back."""
    if job := _jobs.pop(job_id, None):
        await asyncio.to_thread(job.close)

"""A batch's rows on the workers of a Dask cluster. Only text and bytes travel as data."""

import contextlib
import itertools
import json
import logging
import queue
import time
import uuid
from typing import Any

import distributed

from wireloom.batch import cluster_worker
from wireloom.batch.parcels import pack, unpack
from wireloom.batch.progress import Row
from wireloom.batch.rows import Result
from wireloom.batch.work import Work
from wireloom.errors import WireloomError
from wireloom.events import Usage
from wireloom.export import export_in_place
from wireloom.graph import to_data

_ROWS_PER_TASK = 16
_TASKS_PER_THREAD = 3
_POLL_SECONDS = 0.2


def _connect(address: str, seconds: float) -> Any:
    # Dask logs with tracebacks what is reported here in a sentence.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        return distributed.Client(  # type: ignore[no-untyped-call]
            address, timeout=seconds, set_as_default=False
        )
    except (OSError, ValueError, TypeError) as error:
        raise WireloomError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from None


def run_on_cluster(address: str, work: Work) -> None:
    with _connect(address, work.plan.scope.sources.limits.connect_seconds) as client:
        sender = _Sender(client, work)
        try:
            sender.run()
        except (OSError, distributed.CancelledError) as error:
            raise WireloomError(
                f"The scheduler at {address} was lost ({error}). The finished rows are kept: "
                "run the batch again to go on."
            ) from None
        finally:
            with contextlib.suppress(Exception):  # the cluster may be gone
                client.cancel(list(sender.tasks))
                client.run(cluster_worker.end_job, sender.job_id, on_error="ignore")


class _Sender:
    """A task is a few rows. Dask runs it again if its worker dies, and only one result counts."""

    def __init__(self, client: Any, work: Work) -> None:
        self._client, self._work, self._limits = client, work, work.plan.scope.sources.limits
        self.job_id = uuid.uuid4().hex
        self.tasks: dict[Any, list[Row]] = {}
        self._ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        job = {
            "format": cluster_worker.JOB_FORMAT,
            "graph": to_data(export_in_place(work.plan).graph),
            "folder": str(work.plan.folder),
            "fresh": work.options.fresh,
            "sandboxed": work.options.sandboxed,
        }
        # As a task of its own, the graph travels once to each worker, and survives any of them.
        self._job = client.submit(str, json.dumps(job), key=f"graph-{self.job_id}")

    def run(self) -> None:
        work, threads, counted_at = self._work, 0, 0.0
        while not work.stop.is_set():
            if time.monotonic() - counted_at > 1:
                threads, counted_at = sum(self._client.nthreads().values()), time.monotonic()
                work.wait_for("" if threads else "a worker to join the cluster")
            room = max(threads, 1) * _TASKS_PER_THREAD
            size = max(1, min(_ROWS_PER_TASK, (work.jobs or work.left) // room))
            room = min(room, work.jobs // size) if work.jobs else room
            while len(self.tasks) < room and (rows := list(itertools.islice(work.pending, size))):
                self._submit(rows)
            if not self.tasks:
                return
            with contextlib.suppress(queue.Empty):
                self._collect(self._ended.get(timeout=_POLL_SECONDS))

    def _submit(self, pending: list[tuple[Row, dict[str, Any]]]) -> None:
        rows, parcels = [], []
        for row, inputs in pending:
            try:
                parcels.append(pack({**self._work.plan.defaults, **inputs}, self._limits))
                rows.append(row)
            except (WireloomError, OSError) as error:
                self._work.finish(row, Result({}, f"its files cannot be sent: {error}"))
        key = f"rows-{self.job_id}-{pending[0][0].number}"
        task = self._client.submit(
            cluster_worker.run_rows, self.job_id, self._job, parcels, key=key
        )
        self.tasks[task] = rows
        task.add_done_callback(self._ended.put)

    def _collect(self, task: Any) -> None:
        try:
            parcels = task.result()
        except distributed.KilledWorker:
            results = [Result({}, "each worker that took this row died.")] * len(self.tasks[task])
        except (OSError, distributed.CancelledError):
            raise
        except Exception as error:
            raise WireloomError(
                f"A worker cannot run the graph: {error}\nEach worker needs this release of "
                "wireloom, and the graph's packs."
            ) from None
        else:
            results = [self._result(parcel) for parcel in parcels]
        for row, result in zip(self.tasks.pop(task), results, strict=True):
            self._work.finish(row, result)
        self._work.progress.flush()

    def _result(self, parcel: str) -> Result:
        try:
            outputs, error, usage, passed = unpack(parcel, self._work.options.out)
        except OSError as fault:
            return Result({}, f"its files cannot be saved: {fault}")
        return Result(outputs, error, Usage(*usage), passed)

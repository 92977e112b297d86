"""Past runs: listing, reading, resuming and deleting them. Any thread can call these."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from wireloom.errors import WireloomError
from wireloom.events import Ended, RunState, Status, Usage
from wireloom.plan import Plan
from wireloom.run import snapshot
from wireloom.run.options import Options
from wireloom.store import RunRow, Store, journal, pruning
from wireloom.store.database import DAMAGED

__all__ = [
    "INTERRUPTED", "PastRun", "Resumable", "RunRow", "clear_cache", "delete", "load", "prune",
    "resumable", "runs", "size",
]  # fmt: skip

INTERRUPTED = "interrupted"
"""The status of a run whose process died."""


class PastRun(NamedTuple):
    """`plan` is of the graph as it was then; its `graph` can be restored."""

    row: RunRow
    plan: Plan
    state: RunState


class Resumable(NamedTuple):
    """Pass `plan`, `inputs` and `options` to `Runtime.start`, once the user has agreed to redo
    the steps at the addresses `in_doubt`, which may already have had their effect."""

    row: RunRow
    plan: Plan
    inputs: dict[str, Any]
    options: Options
    in_doubt: list[str]


@contextlib.contextmanager
def _opened() -> Iterator[Store]:
    with contextlib.closing(Store()) as store, store.explained():
        try:
            yield store
        except DAMAGED as error:
            raise WireloomError(
                f"A run's record in {store.path} is damaged ({error}). Run its graph again."
            ) from None


def _rows(store: Store, condition: str, *parameters: Any) -> list[RunRow]:
    query = f"SELECT id, name, file, status, started, ended, usage FROM runs WHERE {condition}"
    rows = []
    for run, name, file, status, started, ended, usage in store.execute(
        query, *parameters
    ).fetchall():
        if status == "running" and (lock := journal.lock_run(store, run)):
            # It may have ended since the query.
            status = store.execute("SELECT status FROM runs WHERE id = ?", run).fetchone()[0]
            status = INTERRUPTED if status == "running" else status
            lock.release()
        names = json.loads(name), json.loads(file)
        rows.append(RunRow(run, *names, status, started, ended, Usage(*json.loads(usage))))
    return rows


def _row(store: Store, run: int) -> RunRow:
    for row in _rows(store, "id = ?", min(run, 2**31)):
        return row
    raise WireloomError(f"There is no run {run}. `wireloom runs` lists them.")


def runs(most: int = 50, file: str | None = None) -> list[RunRow]:
    """Newest first. A status: running, interrupted, stopped, parked, failed, continued or done."""
    with _opened() as store:
        condition = "(? OR file = ?) ORDER BY id DESC LIMIT ?"
        return _rows(store, condition, file is None, json.dumps(file), most)


def load(run: int) -> PastRun:
    with _opened() as store:
        row, state, last = _row(store, run), RunState(), 0.0
        for event in journal.read_events(store, run):
            state.apply(event)
            last = getattr(event, "time", last)
        if row.status == INTERRUPTED:
            state.apply(Ended("", last or row.started, Status.STOPPED))
        return PastRun(row, snapshot.restore(journal.read_start(store, run), run)[0], state)


def resumable(run: int | None = None) -> Resumable:
    """By default, the last run that is unfinished and not alive."""
    with _opened() as store:
        if run is not None:
            row = _row(store, run)
        else:
            unfinished = _rows(
                store, "status NOT IN ('done', 'continued') ORDER BY id DESC LIMIT 100"
            )
            rows = [row for row in unfinished if row.status not in ("running", "done")]
            if not rows:
                raise WireloomError("There is no unfinished run. `wireloom runs` lists all runs.")
            row = rows[0]
        if row.status == "running":
            raise WireloomError(f"Run {row.id} is still going.")
        entries = journal.read_steps(store, row.id).values()
        in_doubt = [entry.at for entry in entries if entry.state == "begun"]
        return Resumable(
            row, *snapshot.restore(journal.read_start(store, row.id), row.id), in_doubt
        )


def delete(run: int) -> None:
    with _opened() as store:
        if _row(store, run).status == "running":
            raise WireloomError(f"Run {run} is still going. Stop it first.")
        with store.transaction():
            journal.delete_run(store, run)


def size() -> int:
    """Bytes that history and the cache take together."""
    with _opened() as store:
        return pruning.size(store)


def prune(limit: int) -> int:
    """Delete the least recently used until under `limit` bytes, but no unfinished run."""
    with _opened() as store:
        return pruning.prune(store, limit)


def clear_cache() -> int:
    with _opened() as store:
        return pruning.clear_cache(store)

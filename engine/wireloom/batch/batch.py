"""One batch, from reading its rows to writing its output."""

import hashlib
import json
import re
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from wireloom.attachments import as_file
from wireloom.batch.columns import Columns
from wireloom.batch.local import run_here
from wireloom.batch.output import OUTPUT_SUFFIXES, Layout
from wireloom.batch.progress import Progress, Row
from wireloom.batch.rows import Result
from wireloom.batch.work import Work
from wireloom.errors import InputError, WireloomError
from wireloom.events import Usage
from wireloom.export import export_in_place
from wireloom.graph import Graph, to_data
from wireloom.plan import Plan
from wireloom.runtime import Options, Runtime
from wireloom.tables.files import open_table
from wireloom.tables.structured import DATA_SUFFIXES
from wireloom.values import File, Image, to_json
from wireloom.values.codec import Codec

__all__ = ["OUTPUT_SUFFIXES", "Batch", "BatchOptions", "GraphChanged"]

_ERRORS_KEPT = 100


class GraphChanged(WireloomError):
    """The rows that are already done came from another version of the graph."""


@dataclass(frozen=True)
class BatchOptions:
    """
    fixed: inputs that are the same for all rows.
    columns: the header of the column for an input, where that is not its name; "" for none.
    reading: `sheet`, `header_row`, `separator` and `encoding`, as `open_table` takes them.
    jobs: how many rows run at once.
    restart: forget the rows that an earlier try finished.
    edited: keep those rows, although the graph has changed.
    fresh: take nothing from the cache, and run unfinished rows from their first step.
    cluster: the address of a Dask scheduler.
    """

    fixed: Mapping[str, Any] = field(default_factory=dict)
    columns: Mapping[str, str] = field(default_factory=dict)
    reading: Mapping[str, Any] = field(default_factory=dict)
    out: Path = Path("outputs")
    jobs: int | None = None
    restart: bool = False
    edited: bool = False
    fresh: bool = False
    cluster: str = ""


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).hexdigest()


def _fingerprint(plan: Plan, fixed: Mapping[str, Any]) -> str:
    def working_part(graph: Graph) -> Any:
        data = to_data(graph)
        return [data.get(key) for key in ("inputs", "nodes", "outputs")]

    graph = export_in_place(plan).graph
    parts = [working_part(one) for one in (graph, *graph.agents.values())]
    return _digest(json.dumps(parts, sort_keys=True) + Codec().dumps(sorted(fixed.items())))


class Batch:
    """Making one reads all the rows, so a fault in the file shows before any row runs.

    `done` counts the rows that have ended, `failed` among them and `kept` from an earlier try.
    Those, `page` and `stop` are for any thread.
    """

    def __init__(self, plan: Plan, rows: Path, output: Path, options: BatchOptions) -> None:
        self._plan, self._options, self.output = plan.checked(), options, output
        self._stop, self._written = threading.Event(), False
        self.notes: list[str] = []
        self.errors: Counter[str] = Counter()
        self.first_row_of: dict[str, int] = {}
        self.failed, self.passed, self.usage = 0, 0, Usage()
        self.waiting_for = ""
        self._check_output(rows)
        self._progress = Progress(output.with_suffix(".progress"))
        try:
            self._load(rows)
            self.total, self.kept = self._progress.counts()
            self.done = self.kept
        except BaseException:
            self.close()
            raise

    def _check_output(self, rows: Path) -> None:
        output = self.output
        if output.suffix.lower() not in OUTPUT_SUFFIXES or output.is_dir():
            raise WireloomError(f"{output}: the output is a {', '.join(OUTPUT_SUFFIXES)} file.")
        for ours in (output, output.with_suffix(".progress")):
            if ours.exists() and rows.exists() and ours.samefile(rows):
                raise WireloomError(f"{ours} holds the rows. Choose another name for the output.")

    def _load(self, rows: Path) -> None:
        plan, options, progress = self._plan, self._options, self._progress
        # A fault in these is reported once here, and not as the error of every row.
        ports = {
            name: port._replace(required=False) for name, port in plan.signature.inputs.items()
        }
        replace(plan, signature=plan.signature._replace(inputs=ports)).accept(options.fixed)
        fingerprint = _fingerprint(plan, options.fixed)
        changed = progress.fingerprint not in (None, fingerprint)
        if changed and not (options.restart or options.edited):
            raise GraphChanged(
                f"{progress.path} holds rows from before the graph or its fixed inputs changed. "
                "Use `restart` to run all rows again, or `edited` to keep those."
            )
        forget = ["steps"] * (options.restart or changed or options.fresh)
        try:
            limits = plan.scope.sources.limits
            table = open_table(rows, limits, self.notes.append, exact=True, **options.reading)
            if not table.columns:
                raise WireloomError("it is empty.")
            self._columns = columns = Columns(
                plan,
                table.columns,
                options.fixed,
                options.columns,
                rows.absolute().parent,
                typed=rows.suffix.lower() in DATA_SUFFIXES,
                guarded=table.guarded,
            )
            names = list(columns.places)
            digested = ((_digest(repr([names, columns.survey(one)])), one) for one in table.rows)
            progress.load(digested, fingerprint, forget + ["results"] * options.restart)
        except WireloomError as error:
            raise WireloomError(f"{rows}: {error}") from None
        self.layout = Layout(table.columns, list(plan.signature.outputs), table.guarded)
        self.notes += [*columns.notes(), *self.layout.notes]
        self.notes += export_in_place(plan).notes if options.cluster else []

    def in_doubt(self) -> list[tuple[int, str]]:
        """The rows and nodes whose effect an earlier try may have had before it was killed."""
        return self._progress.in_doubt()

    def page(self, after: int, most: int) -> list[list[Any]]:
        """Rows as the output will have them, for `layout.columns`."""
        return [self.layout.cells(row) for row in self._progress.page(after, most)]

    def stop(self) -> None:
        self._stop.set()

    def run(self, runtime: Runtime, *, sandboxed: bool = False) -> None:
        """Run the rows that are left, until they are done or `stop` is called."""
        ours = self._options
        options = Options(out=ours.out.absolute(), fresh=ours.fresh, sandboxed=sandboxed)
        work = Work(
            self._plan, options, ours.jobs, self._progress, self.total - self.done,
            self._pending(), self._finish, self._wait_for, self._stop,
        )  # fmt: skip
        try:
            if ours.cluster:
                from wireloom.batch.cluster import run_on_cluster

                run_on_cluster(ours.cluster, work)
            else:
                run_here(runtime, work)
        finally:
            self._progress.flush()

    def _wait_for(self, what: str) -> None:
        self.waiting_for = what

    def _pending(self) -> Iterator[tuple[Row, dict[str, Any]]]:
        for row in self._progress.rows(pending=True):
            if self._stop.is_set():
                return
            try:
                yield row, self._columns.inputs(row.cells)
            except InputError as error:
                self._finish(row, Result({}, str(error)))

    def _finish(self, row: Row, result: Result) -> None:
        outputs, error = {}, result.error
        try:
            for name, value in result.outputs.items():
                outputs[name] = self._plain(value, name, row.number)
        except OSError as fault:
            error = error or f"its files cannot be saved in {self._options.out}: {fault.strerror}."
        self._progress.add_result(row.key, outputs, error)
        self.usage, self.passed = self.usage.plus(result.usage), self.passed + result.passed
        self.done, self.failed = self.done + 1, self.failed + bool(error)
        if error and (error in self.errors or len(self.errors) < _ERRORS_KEPT):
            self.first_row_of[error] = min(row.number, self.first_row_of.get(error, row.number))
            self.errors[error] += 1

    def _plain(self, value: Any, name: str, number: int) -> Any:
        """With paths, from the output's folder, for its files, pictures and bytes."""

        def saved(other: Image | File | bytes) -> str:
            stem = re.sub(r"[^\w-]+", "_", name)[:40] + f"-{number:0{len(str(self.total))}}"
            path = as_file(other, self._options.out.absolute() / stem)
            folder = self.output.absolute().parent
            return str(path.relative_to(folder) if path.is_relative_to(folder) else path)

        return to_json(value, saved)

    def write(self) -> None:
        """Replace the output whole. A row that has not run says so in its `error`."""
        try:
            self.layout.write(self.output, self._progress.rows())
        except (WireloomError, OSError) as error:
            reason = f"{error.strerror}." if isinstance(error, OSError) else error
            raise WireloomError(
                f"{self.output} cannot be written: {reason} The results are safe in "
                f"{self._progress.path}; run the batch again to write them."
            ) from None
        self._written = True

    def close(self) -> None:
        """The progress file stays for as long as it could spare some work."""
        finished = self._written and self.done == self.total and not self.failed
        self._progress.close(delete=finished or self._progress.fingerprint is None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

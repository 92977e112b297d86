"""Run a graph once for each row of a table, and write a table of the results."""

import argparse
import concurrent.futures
import contextlib
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from wireloom.batch import Batch, BatchOptions
from wireloom.catalog import find_graph
from wireloom.cli import DONE, FAILED, STOPPED
from wireloom.cli.asking import read_line
from wireloom.cli.progress import printable
from wireloom.cli.run import read_inputs
from wireloom.errors import SHOWN_FAILURES, WireloomError, counted
from wireloom.extras import require
from wireloom.plan import plan_file
from wireloom.runtime import Runtime

_READING = ("sheet", "header_row", "separator", "encoding")
_SETTING = re.compile(rf"`({'|'.join(_READING)}|column|restart|edited)`")
_FRAME_SECONDS, _PLAIN_SECONDS = 0.2, 10


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("graph", help="a file, or the name of an agent or example")
    add("rows", type=Path, help=".csv, .xlsx or .jsonl, with columns named as the inputs")
    add("inputs", nargs="*", metavar="name=value", help="an input that is the same for all rows")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help=".csv, .xlsx or .jsonl")
    add("--column", action="append", default=[], metavar="INPUT=HEADER", help="match a column")
    add("--out", type=Path, default="outputs", metavar="DIR", help="for files (default: outputs)")
    add("-j", "--jobs", type=int, metavar="N", help="rows under way at once")
    add("--cluster", default="", metavar="ADDRESS", help="run on this Dask scheduler's workers")
    add("--sandboxed", action="store_true", help="run its procs in the sandbox")
    add("-q", "--quiet", action="store_true", help="show no progress")
    add = parser.add_argument_group("going on after a stop or a failure").add_argument
    add("--restart", action="store_true", help="run all rows again")
    add("--edited", action="store_true", help="keep finished rows although the graph changed")
    add("--fresh", action="store_true", help="use neither the cache nor unfinished rows' steps")
    add("-y", "--yes", action="store_true", help="redo steps in doubt without asking")
    add = parser.add_argument_group("reading the rows (found out if not given)").add_argument
    add("--sheet", default="", help="by name or number")
    add("--header-row", type=int, metavar="N", help="the row with the column names")
    add("--separator", default="", help="one character, tab or none")
    add("--encoding", default="", help="such as utf-8 or cp1252")


def _say(text: str) -> None:
    """The engine names settings as the editor has them. Here they are options."""
    print(printable(_as_options(text)), file=sys.stderr)


def _as_options(text: str) -> str:
    return _SETTING.sub(lambda found: "--" + found[1].replace("_", "-"), text)


def _open(args: argparse.Namespace) -> Batch:
    plan = plan_file(find_graph(args.graph)).checked()
    if args.jobs is not None and not 0 < args.jobs <= 10_000:
        raise WireloomError("--jobs takes a number from 1 to 10,000.")
    if not all("=" in pair for pair in args.column):
        raise WireloomError('--column takes INPUT=HEADER, as in --column topic="Product name".')
    if args.cluster:
        require("cluster", "--cluster", "distributed")
    passed_on = ("out", "jobs", "restart", "edited", "fresh", "cluster")
    options = BatchOptions(
        fixed=read_inputs(args.inputs, plan),
        columns=dict(pair.split("=", 1) for pair in args.column),
        reading={name: getattr(args, name) for name in _READING},
        **{name: getattr(args, name) for name in passed_on},
    )
    try:
        return Batch(plan, args.rows, args.output, options)
    except WireloomError as error:
        raise WireloomError(printable(_as_options(str(error)))) from None


def _confirm(batch: Batch, agreed: bool) -> None:
    if in_doubt := batch.in_doubt():
        shown = ", ".join(f"'{at}' in row {row}" for row, at in in_doubt[:10])
        more = "…" * (len(in_doubt) > 10)
        _say(f"{counted(len(in_doubt), 'step')} may already have had an effect: {shown}{more}.")
        if not agreed and sys.stdin.isatty():
            print("Do them again? [y/N] ", end="", file=sys.stderr, flush=True)
            if read_line().strip().lower() not in ("y", "yes"):
                raise WireloomError("Nothing was redone. To go on, add --yes.")


def _state(batch: Batch) -> str:
    failed = f", {batch.failed:,} failed" if batch.failed else ""
    waiting = f", waiting for {batch.waiting_for}" if batch.waiting_for else ""
    return f"{batch.done:,} of {counted(batch.total, 'row')}{failed}{waiting}"


@contextlib.contextmanager
def _bar(batch: Batch) -> Iterator[Callable[[], None]]:
    from rich import console, progress

    with progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}"),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        auto_refresh=False,
        transient=True,
        speed_estimate_period=600,
    ) as bar:
        task = bar.add_task(_state(batch), total=batch.total, completed=batch.done)
        yield lambda: bar.update(
            task, completed=batch.done, description=_state(batch), refresh=True
        )


@contextlib.contextmanager
def _lines(batch: Batch) -> Iterator[Callable[[], None]]:
    shown = time.monotonic()

    def show() -> None:
        nonlocal shown
        if time.monotonic() - shown > _PLAIN_SECONDS:
            shown = time.monotonic()
            _say(_state(batch))

    yield show


def _run(batch: Batch, quiet: bool, sandboxed: bool) -> None:
    with contextlib.ExitStack() as stack:
        runtime = stack.enter_context(Runtime())
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, lambda *_: batch.stop()))
        running = stack.enter_context(concurrent.futures.ThreadPoolExecutor(1)).submit(
            batch.run, runtime, sandboxed=sandboxed
        )
        stack.callback(batch.stop)
        show = stack.enter_context((_bar if sys.stderr.isatty() and not quiet else _lines)(batch))
        warned = False
        while not concurrent.futures.wait([running], _FRAME_SECONDS).done:
            if not quiet:
                show()
                # So that nobody waits an hour for a column of the same error.
                if not warned and (warned := bool(batch.errors)):
                    _say(_errors(batch)[0])
        running.result()


def _errors(batch: Batch) -> list[str]:
    return [
        f"row {batch.first_row_of[error]}{f' and {count - 1:,} more' * (count > 1)}: {error}"
        for error, count in batch.errors.copy().most_common(SHOWN_FAILURES)
    ]


def main(args: argparse.Namespace) -> int:
    with _open(args) as batch:
        for note in batch.notes:
            _say(note)
        if batch.kept:
            _say(f"Going on after {counted(batch.kept, 'row')} done before; --restart redoes them.")
        _confirm(batch, args.yes)
        _run(batch, args.quiet, args.sandboxed)
        batch.write()
    stopped = batch.done < batch.total
    if batch.passed:
        _say(f"on_error let {counted(batch.passed, 'failure')} pass.")
    if batch.failed or stopped or not args.quiet:
        usage = f" It used {batch.usage}." if batch.usage.calls else ""
        _say(
            "\n".join(
                [*_errors(batch), f"{'Stopped at' if stopped else 'Ran'} {_state(batch)}.{usage}"]
            )
        )
    if batch.failed or stopped:
        _say("The same command again does only what is left.")
    print(args.output)
    return STOPPED if stopped else FAILED if batch.failed else DONE

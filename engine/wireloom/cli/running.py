"""What `run` and `resume` share: watching a run, and reporting how it ended."""

import argparse
import contextlib
import signal
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from wireloom.cli import DONE, FAILED, STOPPED
from wireloom.cli.asking import Asker
from wireloom.cli.outputs import print_outputs
from wireloom.cli.progress import Watcher, printable
from wireloom.errors import WireloomError, counted, list_failures
from wireloom.event_text import event_json
from wireloom.events import Event, Status
from wireloom.plan import Plan
from wireloom.runtime import Options, Outcome, Runtime


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the outputs as one object")
    parser.add_argument("--out", type=Path, metavar="DIR", help="for files (default: outputs)")
    parser.add_argument("--events", type=Path, metavar="FILE", help="write events as JSON Lines")
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")


def _open_events(path: Path, plan: Plan) -> IO[str]:
    if plan.scope.sources.includes(path):
        raise WireloomError(f"{path} is part of the graph. Choose another name for --events.")
    try:
        return path.open("w", encoding="utf-8", errors="replace", buffering=1)
    except OSError as error:
        raise WireloomError(f"{path} cannot be written: {error.strerror}.") from None


def watched(
    plan: Plan, inputs: Mapping[str, Any], options: Options, args: argparse.Namespace
) -> Outcome:
    with contextlib.ExitStack() as stack:
        log = stack.enter_context(_open_events(args.events, plan)) if args.events else None
        runtime = stack.enter_context(Runtime())
        watcher = Watcher(plan, args.quiet)

        def listen(event: Event) -> None:
            watcher.hear(event)
            if log:
                log.write(event_json(event) + "\n")

        run = runtime.start(plan, inputs, listen, options)
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.signal(number, lambda *_: run.stop()))
        watcher.follow(run.future, Asker(run))
        return run.future.result()


def run_and_report(
    plan: Plan, inputs: Mapping[str, Any], options: Options, args: argparse.Namespace
) -> int:
    outcome = watched(plan, inputs, options, args)
    notes = []
    if outcome.passed:
        notes += [
            f"on_error let {counted(len(outcome.passed), 'failure')} pass:",
            list_failures(outcome.passed),
        ]
        notes.append(f"`wireloom resume {outcome.run} --retry` tries those again.")
    if outcome.usage.calls and not args.quiet:
        notes.append(f"Run {outcome.run} used {outcome.usage}.")
    if outcome.questions:
        waiting = counted(len(outcome.questions), "question")
        notes.append(f"Parked with {waiting} open. `wireloom resume {outcome.run}` asks again.")
    elif outcome.status is Status.STOPPED:
        notes.append(f"Stopped. `wireloom resume {outcome.run}` goes on from here.")
    elif outcome.status is Status.FAILED:
        notes.append(f"{plan.scope.file.name if plan.scope.file else plan.name} failed:")
        notes.append(list_failures(outcome.failures))
        if outcome.run:
            notes.append(
                f"Fix that, then `wireloom resume {outcome.run}` redoes only what failed "
                "(add --edited if you changed the graph)."
            )
    if notes:
        print(printable("\n".join(notes)), file=sys.stderr)
    if outcome.status is Status.DONE:
        print_outputs(outcome.outputs, options.out, args.json)
    return {Status.DONE: DONE, Status.STOPPED: STOPPED}.get(outcome.status, FAILED)

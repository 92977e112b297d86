"""Go on with an unfinished run, without redoing what it finished."""

import argparse
import dataclasses
import sys
from pathlib import Path

from wireloom import history
from wireloom.cli import running
from wireloom.cli.asking import read_line
from wireloom.errors import WireloomError, counted
from wireloom.plan import plan_file

_SHOWN = 10


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", nargs="?", type=int, help="default: the last unfinished run")
    parser.add_argument(
        "-y", "--yes", action="store_true", help="redo steps in doubt without asking"
    )
    parser.add_argument(
        "--edited", action="store_true", help="use the graph's files as they are now"
    )
    parser.add_argument("--retry", action="store_true", help="also redo what on_error let pass")
    running.arguments(parser)


def _confirm(in_doubt: list[str], run: int) -> None:
    print(
        f"{counted(len(in_doubt), 'step')} of run {run} may already have had an effect:",
        file=sys.stderr,
    )
    print(*(f"  {at}" for at in in_doubt[:_SHOWN]), sep="\n", file=sys.stderr)
    print("Do them again? [y/N] ", end="", file=sys.stderr, flush=True)
    if read_line().strip().lower() not in ("y", "yes"):
        raise WireloomError(f"\nNothing was redone. To go on: wireloom resume {run} --yes")


def main(args: argparse.Namespace) -> int:
    row, plan, inputs, options, in_doubt = history.resumable(args.run)
    if args.edited:
        if not row.file:
            raise WireloomError(f"Run {row.id} is of a graph that was never saved.")
        plan = plan_file(Path(row.file)).checked()
        inputs = {name: value for name, value in inputs.items() if name in plan.signature.inputs}
    elif changed := plan.scope.sources.changed():
        print(
            f"{changed[0]} differs from what the run began with; --edited would use it.",
            file=sys.stderr,
        )
    if in_doubt and not args.yes:
        _confirm(in_doubt, row.id)
    if args.edited or args.retry:
        options = dataclasses.replace(options, resume=None, replay=row.id, supersede=True)
    options = dataclasses.replace(options, out=args.out or options.out)
    if not args.quiet:
        print(f"Resuming run {row.id}, of {row.name}.", file=sys.stderr)
    return running.run_and_report(plan, inputs, options, args)

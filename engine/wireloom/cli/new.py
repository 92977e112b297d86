"""Have a model draft a graph from your description, or change one.

The draft is printed, or saved with -o. None of it is run.
"""

import argparse
import sys
from pathlib import Path

from wireloom import trust
from wireloom.catalog import find_graph
from wireloom.cli import DONE, FAILED, running
from wireloom.cli.check import ability_lines
from wireloom.cli.progress import printable
from wireloom.drafting import Request, changes
from wireloom.errors import RunFailed, RunStopped, WireloomError, counted
from wireloom.formats import SUFFIXES, dump_graph, read_graph, save_graph
from wireloom.graph import Graph
from wireloom.runtime import Options
from wireloom.settings import load_settings


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("request", nargs="+", help="what the graph should do, or what to change")
    parser.add_argument("--change", metavar="GRAPH", help="start from this graph, which is left be")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="a new .yaml or .json")
    parser.add_argument("--model", default="", help="default: your default model")
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    parser.set_defaults(events=None)


def _check_target(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise WireloomError(f"{path}: a graph's file name ends in .yaml or .json.")
    if path.exists():
        raise WireloomError(f"{path} exists, and a draft overwrites nothing. Choose another name.")


def main(args: argparse.Namespace) -> int:
    target, limits = args.output, load_settings().limits
    if target:
        _check_target(target)
    origin = read_graph(find_graph(args.change).absolute(), limits) if args.change else None
    before = origin.graph if origin else Graph()
    folder = origin.path.parent if origin else (target.parent if target else Path()).absolute()
    request = Request(" ".join(args.request), before, folder, args.model)
    try:
        plan = request.draft(running.watched(*request.drafter(), Options(), args).result())
    except RunStopped:
        raise KeyboardInterrupt from None
    except RunFailed as error:
        print(printable(f"No draft was made: {error}"), file=sys.stderr)
        return FAILED
    if target:
        _check_target(target)
        save_graph(plan.graph, target, limits, origin)
        print(target)
    else:
        print(
            printable(
                dump_graph(plan.graph, origin.path if origin else Path("draft.yaml"), origin)
            ),
            end="",
        )
    notes = [f"{what}: {', '.join(names)}" for what, names in changes(before, plan.graph).items()]
    notes = (notes or ["The model changed no node."]) + ability_lines(trust.Survey(plan), False)
    if origin and target and target.parent.resolve() != folder.resolve():
        notes.append(f"Its relative paths still start from {folder}.")
    if plan.graph.keys.get(trust.MODEL_KEY):
        notes.append(f"Read it, then let it run: wireloom approve {target or 'FILE'}")
    if plan.faults:
        notes += [f"The draft has {counted(len(plan.faults), 'fault')}:", *map(str, plan.faults)]
    print(printable("\n".join(notes)), file=sys.stderr)
    return FAILED if plan.faults else DONE

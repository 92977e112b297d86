"""Show what a graph can do, with its code, and approve it.

That lets a graph that a model wrote run, and its code leave the sandbox.
"""

import argparse
import sys

from wireloom import trust
from wireloom.catalog import find_graph
from wireloom.cli import DONE, FAILED
from wireloom.cli.asking import read_line
from wireloom.cli.check import ability_lines
from wireloom.plan import plan_file


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", help="a file, agent or example")
    parser.add_argument(
        "--keep-sandbox", action="store_true", help="leave a model's code in the sandbox"
    )
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")


def main(args: argparse.Namespace) -> int:
    survey = trust.Survey(plan_file(find_graph(args.graph)).checked())
    print("\n".join(ability_lines(survey, code=True)), flush=True)
    caged = [one.code for one in survey.abilities if trust.in_cage(one)]
    freed = [] if args.keep_sandbox else caged
    if not args.yes:
        warning = "The code that a model wrote will leave the sandbox. " if freed else ""
        print(f"{warning}Approve {args.graph}? [y/N] ", end="", file=sys.stderr, flush=True)
        if read_line().strip().lower() not in ("y", "yes"):
            print("Nothing was approved.", file=sys.stderr)
            return FAILED
    trust.remember(survey.digest, "run")
    for code in freed:
        trust.approve_code(code)
    print(f"Approved {args.graph}, as it is now.", file=sys.stderr)
    return DONE

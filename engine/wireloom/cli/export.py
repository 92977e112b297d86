"""Write a graph as one file, with its agents and proc files embedded."""

import argparse
import sys
from pathlib import Path

from wireloom.catalog import find_graph
from wireloom.cli import DONE
from wireloom.export import export_to
from wireloom.plan import plan_file


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", help="a file, agent or example")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help=".json, .yaml or .py"
    )


def main(args: argparse.Namespace) -> int:
    for note in export_to(plan_file(find_graph(args.graph)), args.output):
        print(note, file=sys.stderr)
    print(args.output)
    return DONE

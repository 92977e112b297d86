"""Put a graph in the library, so that any graph can use it as the node type agents.NAME."""

import argparse
import sys

from wireloom.catalog import find_graph
from wireloom.cli import DONE
from wireloom.export import add_to_library
from wireloom.plan import plan_file


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", help="a file or example")
    parser.add_argument("--name", default="", help="default: the graph's own name")


def main(args: argparse.Namespace) -> int:
    kind, notes = add_to_library(plan_file(find_graph(args.graph)), args.name)
    for note in notes:
        print(note, file=sys.stderr)
    print(kind)
    return DONE

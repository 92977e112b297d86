"""Report every fault in a graph, with its node and line.

It runs none of the graph's code.
"""

import argparse
import sys

from wireloom.catalog import find_graph
from wireloom.cli import BAD_USE, DONE
from wireloom.errors import WireloomError, counted
from wireloom.plan import plan_file


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graphs", nargs="+", metavar="graph", help="a file, agent or example")


def _check(name: str) -> bool:
    try:
        plan = plan_file(find_graph(name))
    except WireloomError as error:
        print(error, file=sys.stderr)
        return False
    for line in (*plan.faults, *(f"warning: {warning}" for warning in plan.warnings)):
        print(line, file=sys.stderr)
    if plan.faults:
        print(f"{name}: {counted(len(plan.faults), 'fault')}", file=sys.stderr)
    else:
        print(f"{name}: {counted(len(plan.nodes), 'node')}, no faults")
    return not plan.faults


def main(args: argparse.Namespace) -> int:
    results = [_check(name) for name in args.graphs]
    return DONE if all(results) else BAD_USE

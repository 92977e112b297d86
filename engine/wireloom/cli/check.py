"""Report every fault in a graph, with its node and line, and list what it can do.

It runs none of the graph's code.
"""

import argparse
import sys

from wireloom import trust
from wireloom.catalog import find_graph
from wireloom.cli import BAD_USE, DONE
from wireloom.errors import WireloomError, counted
from wireloom.plan import plan_file


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graphs", nargs="+", metavar="graph", help="a file, agent or example")
    parser.add_argument("--code", action="store_true", help="also print the code it would run")


def ability_lines(survey: trust.Survey, code: bool) -> list[str]:
    lines = []
    for heading, entries in trust.sections(survey.abilities).items():
        lines.append(f"  {heading}:")
        for line, ability in entries:
            lines.append(f"    {line}")
            if code and ability.code:
                lines += [f"      | {one}" for one in trust.visible(ability.code).splitlines()]
    return ["It can:", *lines] if lines else []


def _check(name: str, code: bool) -> bool:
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
    for line in ability_lines(trust.Survey(plan), code):
        print(line)
    return not plan.faults


def main(args: argparse.Namespace) -> int:
    results = [_check(name, args.code) for name in args.graphs]
    return DONE if all(results) else BAD_USE

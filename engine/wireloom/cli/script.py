"""The command line of a script that builds a graph: the same as `wireloom run` has."""

import argparse
import sys
from typing import NoReturn

from wireloom import cli
from wireloom.build import Builder
from wireloom.cli import run


def main(graph: Builder) -> NoReturn:
    """Run the graph with the script's `name=value` arguments, print its outputs, and exit."""

    def command() -> int:
        parser = argparse.ArgumentParser(conflict_handler="resolve")
        run.plan_arguments(parser)
        return run.run_plan(graph.plan(), parser.parse_intermixed_args(), f"python {parser.prog}")

    sys.exit(cli.reported(command))

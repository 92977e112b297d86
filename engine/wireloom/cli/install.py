"""Install an extra: a heavy part that only some nodes and commands need."""

import argparse
import subprocess

from wireloom import extras
from wireloom.cli import DONE, FAILED


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("extras", nargs="*", metavar="extra", help="with none, list them")


def main(args: argparse.Namespace) -> int:
    if not args.extras:
        for extra, requirements in extras.extras().items():
            state = "installed" if extras.is_installed(extra) else "not installed"
            print(f"{extra:<10}{state:<15}{', '.join(requirements)}")
    commands = [extras.install_command(extra) for extra in args.extras]
    return FAILED if any(subprocess.call(command) for command in commands) else DONE

"""Turn a Dynamic Agent Workflow config or an AutoGen Studio team into graphs.

It runs no code, contacts no host and overwrites no file.
"""

import argparse
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from wireloom.cli import DONE
from wireloom.cli.progress import printable
from wireloom.importing import Imported, read_import, write_import
from wireloom.settings import Connection

_SAVE, _LOCAL, _LATER = "y", "l", "n"


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path)
    parser.add_argument(
        "-o", "--out", type=Path, metavar="DIR", help="default: a folder named after the file"
    )
    hosts = parser.add_mutually_exclusive_group()
    hosts.add_argument("--yes", action="store_true", help="save the file's hosts as connections")
    hosts.add_argument(
        "--local",
        action="store_true",
        help="use your default servers and models in place of the file's",
    )


def _described(connection: Connection) -> str:
    model = f", for {connection.model}" * bool(connection.model)
    key = f", with the key in ${connection.key_env}" * bool(connection.key_env)
    return f"{connection.name}: {connection.kind} at {' '.join(connection.hosts)}{model}{key}"


def _choice(connection: Connection, args: argparse.Namespace) -> str:
    if args.yes or args.local:
        return _SAVE if args.yes else _LOCAL
    if not sys.stdin.isatty():
        return _LATER
    question = "Save it (y), use your local default instead (l), or decide later (N)? "
    print(printable(f"The file uses {_described(connection)}\n{question}"), end="", file=sys.stderr)
    sys.stderr.flush()
    return sys.stdin.readline().strip().lower()[:1]


def _command(connection: Connection) -> str:
    words = ["wireloom", "connections", "set", connection.name, "--kind", connection.kind]
    words += [word for host in connection.hosts for word in ("--host", host)]
    words += ["--model", connection.model] * bool(connection.model)
    return shlex.join(words + ["--key-env", connection.key_env] * bool(connection.key_env))


def _section(title: str, lines: Sequence[str]) -> list[str]:
    return ["", title, *(f"  {line}" for line in lines)] if lines else []


def _report(imported: Imported, saved: list[Connection], local: list[str]) -> Iterator[str]:
    waiting = [one for one in imported.connections if one not in saved and one.name not in local]
    yield from _section("To put right before these can run:", imported.fault_lines)
    yield from _section("Notes:", imported.notes)
    yield from _section("Saved as connections:", [_described(one) for one in saved])
    yield from _section("Left to your default servers and models:", local)
    yield from _section(
        "Your own connections that it uses:", [n for n in imported.known if n not in local]
    )
    yield from _section(
        "Hosts that you have not confirmed. Run these, changing what you like, or add --yes:",
        [_command(one) for one in waiting],
    )


def main(args: argparse.Namespace) -> int:
    imported = read_import(args.file)
    choices = [(one, _choice(one, args)) for one in imported.connections]
    saved = [one for one, choice in choices if choice == _SAVE]
    local = [one.name for one, choice in choices if choice == _LOCAL]
    local += imported.known if args.local else []
    folder = args.out or Path(args.file.stem)
    paths = write_import(imported, folder, saved, local)
    first = shlex.quote(str(paths[imported.best_first()[0]]))
    lines = [imported.summary, *_report(imported, saved, local), "", f"Try: wireloom edit {first}"]
    print(printable("\n".join(lines)))
    return DONE

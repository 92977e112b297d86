"""List the node types and agents, or show one's ports."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from wireloom.catalog import AGENT_PREFIX, examples, installed, library
from wireloom.cli import DONE
from wireloom.cli.reference import port_lines, port_notes
from wireloom.errors import WireloomError
from wireloom.formats import read_graph
from wireloom.graph import Node
from wireloom.plan import Scope, Sources
from wireloom.settings import load_settings


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("type", nargs="?", help="show this type's ports")
    parser.add_argument("--markdown", action="store_true", help="print the whole reference")


def _help_of(path: Path) -> str:
    try:
        return read_graph(path, load_settings().limits).graph.help
    except WireloomError as error:
        return str(error)


def _listing() -> Iterator[str]:
    groups: dict[str, dict[str, str]] = {}
    for name, kind in installed().types.items():
        groups.setdefault(kind.category or name.partition(".")[0], {})[name] = kind.signature.help
    groups["Your library"] = {
        AGENT_PREFIX + name: _help_of(path) for name, path in library().items()
    }
    groups["Examples, for `wireloom run NAME`"] = {
        name: _help_of(path) for name, path in examples().items()
    }
    width = max((len(name) for group in groups.values() for name in group), default=0)
    for title, group in groups.items():
        if group:
            yield title
        for name, text in group.items():
            yield f"  {name:<{width}}  {next(iter(text.splitlines()), '')}".rstrip()


def _markdown() -> Iterator[str]:
    yield "# Nodes\n\n`wireloom nodes --markdown` makes this page from the nodes' signatures."
    for name, kind in installed().types.items():
        inputs, outputs, text = kind.signature
        yield f"\n## {name}\n\n{text}\n\n| port | type | |\n|---|---|---|"
        for arrow, ports in (("", inputs), ("→ ", outputs)):
            for port in ports.values():
                needed = ", required" if port.required and not arrow else ""
                notes = port_notes(port).replace("|", "\\|")
                yield f"| {arrow}`{port.name}` | {port.type}{needed} | {notes} |"


def _one(name: str) -> Iterator[str]:
    if kind := installed().types.get(name):
        signature = kind.signature
    else:
        described = Scope({}, Path.cwd(), Sources()).describe(Node(name))
        if not described.known:
            raise WireloomError(described.faults[0].message)
        signature = described.ports
    yield name
    yield from port_lines(signature)


def main(args: argparse.Namespace) -> int:
    print("\n".join(_one(args.type) if args.type else _markdown() if args.markdown else _listing()))
    for name, reason in installed().broken.items():
        print(f"The pack '{name}' could not be loaded: {reason}", file=sys.stderr)
    return DONE

"""Print the script that makes Tab complete commands, graphs and their inputs.

For bash or zsh, put `eval "$(wireloom completion bash)"` in the shell's start-up file.
"""

import argparse
import importlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from wireloom.cli import DONE
from wireloom.errors import WireloomError


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish", "powershell"))


def main(args: argparse.Namespace) -> int:
    from argcomplete.shell_integration import shellcode

    print(shellcode(["wireloom"], shell=args.shell))
    return DONE


def _graphs(prefix: str, **_: Any) -> Iterator[str]:
    from wireloom.catalog import examples, library
    from wireloom.formats import SUFFIXES

    yield from (*library(), *examples())
    folder = prefix[: max(prefix.rfind("/"), prefix.rfind(os.sep)) + 1]
    for path in Path(folder).expanduser().glob("[!.]*"):
        if path.is_dir() or path.suffix.lower() in SUFFIXES:
            yield folder + path.name + "/" * path.is_dir()


def _inputs(parsed_args: argparse.Namespace, **_: Any) -> list[str]:
    from wireloom.catalog import find_graph
    from wireloom.plan import plan_file

    try:
        ports = plan_file(find_graph(parsed_args.graph or "")).signature.inputs
    except WireloomError:
        return []
    return [f"{name}={choice}" for name, port in ports.items() for choice in port.choices or [""]]


def _types(**_: Any) -> list[str]:
    from wireloom.catalog import installed

    return list(installed().types)


_COMPLETERS = {"graph": _graphs, "graphs": _graphs, "inputs": _inputs, "type": _types}


def complete(commands: Mapping[str, str]) -> None:
    """Answer the shell, and exit."""
    from argcomplete.finders import CompletionFinder

    parser = argparse.ArgumentParser("wireloom")
    parsers = parser.add_subparsers()
    typed = os.environ["COMP_LINE"].split()
    for name, module in commands.items():
        own = parsers.add_parser(name, conflict_handler="resolve")
        if name in typed:
            importlib.import_module(module).arguments(own)
        for action in own._actions:
            if action.dest in _COMPLETERS:
                vars(action)["completer"] = _COMPLETERS[action.dest]
    CompletionFinder()(parser, always_complete_options=False)

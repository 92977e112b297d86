"""Run a graph and print its outputs."""

import argparse
import re
import sys
from pathlib import Path
from typing import Any

from wireloom.catalog import find_graph
from wireloom.cli import DONE, running
from wireloom.cli.reference import port_lines
from wireloom.errors import InputError, WireloomError
from wireloom.formats import read_source
from wireloom.formats.typed import parse_typed
from wireloom.plan import Plan, plan_file
from wireloom.runtime import Options
from wireloom.settings import Limits
from wireloom.values import BYTES, FILE, IMAGE, File, Type


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("graph", nargs="?", help="a file, or the name of an agent or example")
    plan_arguments(parser)


def plan_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="*", metavar="name=value", help="name=@file reads a file")
    parser.add_argument("--fresh", action="store_true", help="take nothing from the cache")
    parser.add_argument("--first", type=int, metavar="N", help="try only N items of each list")
    parser.add_argument("--sandboxed", action="store_true", help="run its procs in the sandbox")
    parser.add_argument("-h", "--help", action="store_true", help="with a graph, list its inputs")
    running.arguments(parser)
    parser.set_defaults(parser=parser)


def _value(text: str, kind: Type, limits: Limits) -> Any:
    if not text.startswith("@") or text.startswith("@@"):
        return parse_typed(text.removeprefix("@"), kind, limits, None)
    path = Path(text[1:]).expanduser()
    if (kind.item or kind) in (FILE, IMAGE, BYTES):
        return File(path)
    try:
        content = sys.stdin.read() if text == "@-" else read_source(path, limits)
    except WireloomError as error:
        raise WireloomError(f"{error} (For text that starts with @, write @@.)") from None
    return parse_typed(content, kind, limits, path.suffix.lower())


def read_inputs(words: list[str], plan: Plan) -> dict[str, Any]:
    inputs: dict[str, Any] = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not equals:
            example = f'{next(iter(plan.signature.inputs), "name")}="some words"'
            raise InputError(f"'{word}' is not name=value. Write inputs like {example}.")
        if name in inputs:
            raise InputError(f"The input '{name}' is given twice. Write a list as {name}='[a, b]'.")
        port = plan.signature.inputs.get(name)
        try:
            inputs[name] = _value(text, port.type, plan.scope.sources.limits) if port else text
        except WireloomError as error:
            raise InputError(f"input '{name}': {error}") from None
    return inputs


def main(args: argparse.Namespace) -> int:
    if args.graph is None:
        if not args.help:
            args.parser.error("name a graph, as in `wireloom run starter`")
        args.parser.print_help()
        return DONE
    return run_plan(plan_file(find_graph(args.graph)), args, f"wireloom run {args.graph}")


def run_plan(plan: Plan, args: argparse.Namespace, usage: str) -> int:
    if args.help:
        print(f"usage: {usage} [name=value | name=@file]... [options]")
        print("\n".join(port_lines(plan.signature)))
        return DONE
    if args.first is not None and args.first < 1:
        args.parser.error("--first takes a number above 0")
    inputs = read_inputs(args.inputs, plan.checked())
    for warning in plan.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    options = Options(
        out=args.out or Options.out,
        fresh=args.fresh,
        sample=args.first,
        sandboxed=args.sandboxed,
        from_files=[
            word.partition("=")[0] for word in args.inputs if re.match(r"[^=]*=@(?!@)", word)
        ],
    )
    return running.run_and_report(plan, inputs, options, args)

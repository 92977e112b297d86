"""Offer graphs as tools to an MCP client, which starts this command."""

import argparse
import asyncio
from pathlib import Path

from wireloom.cli import DONE
from wireloom.errors import WireloomError
from wireloom.extras import require
from wireloom.runtime import Options, Runtime
from wireloom.serve.offer import offered
from wireloom.serve.runs import USUAL_MOST, Runs
from wireloom.settings import home


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("graphs", nargs="+", metavar="GRAPH", help="a file, or the name of an agent or example")
    add("--files", type=Path, metavar="DIR", help="let the client name files within this folder")
    add("--out", type=Path, metavar="DIR", help="for files (default: outputs in wireloom's home)")
    add("--sandboxed", action="store_true", help="run their procs in the sandbox")


def main(args: argparse.Namespace) -> int:
    require("mcp", "wireloom mcp", "mcp")
    from wireloom.serve.tools import Tools, serve_tools

    if args.files and not args.files.expanduser().is_dir():
        raise WireloomError(f"--files takes a folder, and {args.files} is none.")
    # A client starts us in any folder, often one that cannot be written to.
    plans, out = offered(args.graphs), (args.out or home() / "outputs").expanduser().absolute()
    readable = args.files and args.files.expanduser().resolve()
    with Runtime() as runtime:
        runs = Runs(runtime, Options(out=out, sandboxed=args.sandboxed), USUAL_MOST)
        asyncio.run(serve_tools(Tools(plans, runs, out, readable)))
    return DONE

"""Offer graphs over HTTP, and as models for chat clients."""

import argparse
import ipaddress
import os
import secrets
import signal
import sys
from pathlib import Path

from wireloom.cli import DONE
from wireloom.errors import WireloomError
from wireloom.extras import require
from wireloom.no_history import NoHistory
from wireloom.runtime import Options, Runtime
from wireloom.serve.offer import offered
from wireloom.serve.runs import USUAL_MOST, Runs
from wireloom.settings import keep_secret


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("graphs", nargs="+", metavar="GRAPH", help="a file, or the name of an agent or example")
    add("--port", type=int, default=8470, metavar="N", help="default: 8470; 0 takes a free one")
    add("--host", default="127.0.0.1", help="the address to listen on (default: loopback)")
    add("--max-runs", type=int, default=USUAL_MOST, metavar="N", help="more at once get a 429")
    add("--out", type=Path, default="outputs", metavar="DIR", help="for files (default: outputs)")
    add("--no-history", action="store_true", help="keep nothing of the runs in the journal")
    add("--sandboxed", action="store_true", help="run their procs in the sandbox")


def main(args: argparse.Namespace) -> int:
    require("serve", "wireloom serve", "starlette", "sse_starlette", "uvicorn")
    from wireloom.serve import chat, server

    if args.max_runs < 1:
        raise WireloomError("--max-runs takes a number above 0.")
    # Taken out of the environment, where procs would inherit it.
    plans, chosen = offered(args.graphs), os.environ.pop("WIRELOOM_TOKEN", "").strip()
    if not (chosen.isascii() and chosen.isprintable()):
        raise WireloomError("WIRELOOM_TOKEN can hold only plain letters, digits and punctuation.")
    keep_secret(token := chosen or secrets.token_urlsafe(24))
    ledger = NoHistory() if args.no_history else None
    options = Options(out=args.out.absolute(), sandboxed=args.sandboxed, ledger=ledger)
    with server.listen(args.host, args.port) as listener, Runtime() as runtime:
        host, port = listener.getsockname()[:2]
        url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        lines = [f"Serving at {url}", *(f"  POST {url}/graphs/{name}" for name in plans)]
        if models := [name for name, plan in plans.items() if chat.can_chat(plan)]:
            lines.append(f"  Chat clients: {url}/v1, with the model {' or '.join(models)}")
        lines.append("Token: from WIRELOOM_TOKEN" if chosen else f"Token: {token}")
        if not ipaddress.ip_address(host).is_loopback:
            lines.append(
                "Other machines can reach this, and it is not encrypted. Put TLS before it."
            )
        print("\n".join(lines), file=sys.stderr, flush=True)
        # The server raises the signal again once it has stopped, and the workers must still end.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        server.serve(plans, Runs(runtime, options, args.max_runs), token, listener)
    return DONE

"""List, set up and test connections to model servers, image servers and HTTP APIs."""

import argparse
import getpass
import sys

from wireloom import settings
from wireloom.catalog import installed
from wireloom.cli import DONE, FAILED
from wireloom.cli.doctor import finding_line
from wireloom.doctor import check_connection
from wireloom.errors import WireloomError
from wireloom.formats.yaml_read import resolve_plain
from wireloom.pack import Services
from wireloom.runtime import Runtime
from wireloom.settings import Connection
from wireloom.values import unspell

_FIELDS = ("kind", "model", "limit", "key_env", "input_price", "output_price", "device")


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", default="list", choices=("list", "set", "test", "remove"))
    add("name", nargs="?", help="what graphs call it; `set` adds it or changes what is given")
    add("--kind", choices=list(installed().kinds))
    add("--host", action="append", metavar="URL", help="repeat it to spread work over several")
    add("--model", help="the model for nodes that name none")
    add("--limit", type=int, help="requests at once")
    add("--key", action="store_true", help="ask for a key, and keep it in the system's keyring")
    add("--key-env", metavar="VARIABLE", help="take the key from this environment variable")
    add("--input-price", type=float, metavar="PRICE", help="per million tokens")
    add("--output-price", type=float, metavar="PRICE", help="per million tokens")
    add("--device", metavar="NAME", help="connections that name the same device take turns on it")
    add("--option", action="append", default=[], metavar="NAME=VALUE", help="a setting of its kind")
    add("--default", action="store_true", help="use it for nodes that name no connection")


def _line(connection: Connection, defaults: list[str]) -> str:
    notes = [" ".join(connection.hosts), connection.model]
    notes.append(
        f"key in ${connection.key_env}"
        if connection.key_env
        else "key in the keyring" * connection.keyring
    )
    notes.append(connection.device and f"on {connection.device}")
    notes.append("default" * (connection.name in defaults))
    return f"{connection.name:<14} {connection.kind:<10} {', '.join(filter(None, notes))}".rstrip()


def _set(args: argparse.Namespace, known: Connection | None) -> None:
    if known is None and not args.kind:
        raise WireloomError(f"A new connection needs --kind: {', '.join(installed().kinds)}.")
    connection = known or Connection(args.name, args.kind)
    changes = {name: getattr(args, name) for name in _FIELDS if getattr(args, name) is not None}
    options = dict(connection.options)
    for name, _, value in (option.partition("=") for option in args.option):
        options[name] = unspell(resolve_plain(value))
    connection = connection._replace(
        **changes,
        hosts=tuple(args.host or connection.hosts),
        options=tuple((name, value) for name, value in options.items() if value is not None),
    )
    key = None
    if args.key:
        key = getpass.getpass("Key: ") if sys.stdin.isatty() else sys.stdin.readline().strip()
    settings.save_connection(connection, key)
    if args.default and connection.kind in installed().kinds:
        settings.set_default(installed().kinds[connection.kind].role, connection.name)


async def _act(args: argparse.Namespace, services: Services) -> int:
    chosen = [services.connection(args.name)] if args.name else services.connections()
    if args.action == "list":
        defaults = list(settings.load_settings().defaults.values())
        print("\n".join(_line(connection, defaults) for connection in chosen))
        return DONE
    findings = [await check_connection(services, connection) for connection in chosen]
    print("\n".join(map(finding_line, findings)))
    return DONE if all(finding.works for finding in findings) else FAILED


async def _known(services: Services) -> dict[str, Connection]:
    return {connection.name: connection for connection in services.connections()}


def main(args: argparse.Namespace) -> int:
    if args.action in ("set", "remove") and not args.name:
        raise WireloomError(f"Name the connection: wireloom connections {args.action} NAME")
    if args.action == "remove":
        settings.remove_connection(args.name)
        return DONE
    with Runtime() as runtime:
        if args.action == "set":
            _set(args, runtime.ask(_known).result().get(args.name))
            args.action = "list"
        return runtime.ask(lambda services: _act(args, services)).result()

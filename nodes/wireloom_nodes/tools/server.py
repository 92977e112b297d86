"""Which MCP server is meant: a program to start, an address, or a connection."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from wireloom import extras
from wireloom.errors import NodeError, counted
from wireloom.graph import Node
from wireloom.pack import Context, Need, ServiceKind
from wireloom.settings import Connection, Limits, keep_secret
from wireloom.values import to_text
from wireloom_nodes.clients.address import base_url

if TYPE_CHECKING:
    from wireloom_nodes.tools.session import Session

ROLE = "mcp"
_USUAL_PORT = 8000


class Program(NamedTuple):
    words: tuple[str, ...]
    env: tuple[tuple[str, str], ...]
    folder: Path


def address_of(connection: Connection) -> str:
    address = next(iter(connection.hosts), "")
    url = base_url(address, _USUAL_PORT)
    if url.count("/") == 2:
        return f"{url}/mcp"
    return address if "://" in address else url


def _words(command: str) -> list[str]:
    """Split at spaces outside quotes. No shell reads it, so a backslash is just that."""
    return ["".join(parts) for parts in re.findall(r""""([^"]*)"|'([^']*)'|(\S+)""", command)]


def _variables(names: Iterable[str]) -> Iterable[tuple[str, str]]:
    for name in filter(None, names):
        if "=" in name:
            name, _, value = name.partition("=")
        elif name not in os.environ:
            raise NodeError(f"the variable {name} is not set. Set it, or take it out of `env`.")
        else:
            keep_secret(value := os.environ[name])
        yield name, value


def locate(run: Context, named: Mapping[str, Any]) -> Program | Connection:
    """From the values of a node's ports."""
    command, url, connection = (named[port].strip() for port in ("command", "url", "connection"))
    if bool(command) + bool(url) + bool(connection) != 1:
        raise NodeError("set one of `command`, `url` and `connection`, to say which server.")
    if connection:
        return run.connection(connection, ROLE)
    if re.match(r"(\w+://)?[^/]*@", url):
        raise NodeError("`url` holds a password. Save a connection, with that as its key.")
    if url:
        return Connection("", ROLE, (url,))
    folder = run.folder / Path(named["folder"]).expanduser()
    program, *words = [command] if (folder / command).is_file() else _words(command)
    if Path(program).name != program:
        program = str(folder / Path(program).expanduser())
    words += named["arguments"] or []
    return Program((program, *words), tuple(_variables(named["env"] or [])), folder)


def needs(node: Node) -> Iterable[Need]:
    values, wired = node.values, node.wires.keys()
    if wired & {"command", "arguments", "env", "folder"}:
        yield Need("program", "")
    elif command := values.get("command"):
        more = [f"{port}: {to_text(values[port])}" for port in ("env", "folder") if port in values]
        words = values.get("arguments") or []
        line = [command, *(words if isinstance(words, list) else [words])]
        yield Need("program", " ".join(map(to_text, line)), "\n".join(more))
    if "url" in wired or values.get("url"):
        yield Need("host", to_text(values.get("url") or ""))


def _start(server: Program | Connection, limits: Limits) -> "Session":
    extras.require("mcp", "using an MCP server", "mcp")
    from wireloom_nodes.tools.session import Session

    return Session(server, limits)


class Sessions:
    """A run has one with each server, since a server may keep state between calls."""

    def __init__(self) -> None:
        self._open: dict[Program | Connection, Session] = {}

    def get(self, server: Program | Connection, limits: Limits) -> "Session":
        if server not in self._open or self._open[server].ended:
            self._open[server] = _start(server, limits)
        return self._open[server]

    async def close(self) -> None:
        for session in self._open.values():
            await session.close()


class _Service:
    def __init__(self, connection: Connection, limits: Limits) -> None:
        self._connection, self._limits = connection, limits

    async def models(self) -> list[str]:
        return []

    async def check(self) -> str:
        session = _start(self._connection, self._limits)
        try:
            tools = await session.tools()
        finally:
            await session.close()
        return f"{counted(len(tools), 'tool')} at {address_of(self._connection)}"

    async def close(self) -> None:
        pass


KIND = ServiceKind("mcp", ROLE, "An MCP server over HTTP: its address and its key.", _Service)

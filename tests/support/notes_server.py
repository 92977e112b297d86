"""An MCP server for the tests. Given the word `http`, it prints a port and serves on that."""

import os
import socket
import sys
import time

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel

server, notes = MCPServer("notes", log_level="CRITICAL"), []


class Note(BaseModel):
    words: str


@server.tool()
def keep(note: Note) -> int:
    """Keep a note, and say how many there are."""
    if not note.words:
        raise ToolError("a note needs words")
    notes.append(note)
    return len(notes)


@server.tool()
def facts() -> dict[str, str]:
    seen = {name: os.environ.get(name, "unset") for name in ("PASSED", "PRIVATE")}
    return {**seen, "pid": str(os.getpid()), "folder": os.getcwd()}  # noqa: PTH109


@server.tool()
def misbehave(how: str) -> str:
    if how == "die":
        print("last words", file=sys.stderr, flush=True)
        os._exit(1)
    time.sleep(600)
    return ""


if sys.argv[1:] == ["http"]:
    import uvicorn

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="critical")).run(
        [listener]
    )
else:
    server.run()

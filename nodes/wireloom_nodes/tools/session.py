"""Talking to one MCP server, with every fault put in words."""

import asyncio
import base64
import logging
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, TypeVar

import httpx2
import mcp
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.types import PARSE_ERROR

from wireloom.errors import NodeError, WireloomError
from wireloom.settings import Connection, Limits, mask, read_key
from wireloom.values import Image, to_text
from wireloom_nodes.clients.address import is_loopback
from wireloom_nodes.clients.host import error_text
from wireloom_nodes.tools.server import Program, address_of

T = TypeVar("T")

_MOST_PAGES = 1_000
_LOG_BYTES = 2_000

# The library logs tracebacks for what is reported here as a message.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class Session:
    """The library's client must be entered and left by one task, so a task holds it open."""

    def __init__(self, server: Program | Connection, limits: Limits) -> None:
        self._server, self._limits = server, limits
        where = " ".join(server.words) if isinstance(server, Program) else address_of(server)
        self._name = f"the MCP server '{mask(where)}'"
        self._log: Any = tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace")  # noqa: SIM115
        self._status, self._last_words = 0, ""
        self._client: asyncio.Future[mcp.Client] = asyncio.get_running_loop().create_future()
        self._leaving = asyncio.Event()
        self._holder = asyncio.create_task(self._hold())

    @property
    def ended(self) -> bool:
        return self._leaving.is_set() or self._holder.done()

    @asynccontextmanager
    async def _transport(self) -> AsyncIterator[Any]:
        server, limits = self._server, self._limits
        async with AsyncExitStack() as stack:
            if isinstance(server, Program):
                command, *words = server.words
                started = mcp.StdioServerParameters(
                    command=command, args=words, env=dict(server.env), cwd=server.folder
                )
                transport = stdio_client(started, self._log)
            else:
                url, key = address_of(server), read_key(server)
                http = httpx2.AsyncClient(
                    headers={"Authorization": f"Bearer {key}"} if key else {},
                    timeout=httpx2.Timeout(None, connect=limits.connect_seconds),
                    trust_env=not is_loopback(url),
                    event_hooks={"response": [self._note_status]},
                )
                await stack.enter_async_context(http)
                transport = streamable_http_client(
                    url, http_client=http, max_sse_event_size=limits.reply_bytes
                )
            yield await stack.enter_async_context(transport)

    async def _note_status(self, response: httpx2.Response) -> None:
        """The library turns every HTTP error into the same message."""
        if response.request.method == "POST":
            self._status = response.status_code

    async def _hold(self) -> Exception | None:
        try:
            async with mcp.Client(self._transport(), cache=None) as client:
                self._client.set_result(client)
                await self._leaving.wait()
        except Exception as error:
            return error
        finally:
            self._last_words = self._tail()
            self._log.close()
        return None

    def _tail(self) -> str:
        if self._log.closed:
            return self._last_words
        self._log.seek(max(self._log.seek(0, 2) - _LOG_BYTES, 0))
        return mask(self._log.read().strip())

    async def _request(self, ask: Callable[[mcp.Client], Awaitable[T]], patience: str) -> T:
        async def when_ready() -> T:
            return await ask(await asyncio.shield(self._client))

        asking = asyncio.create_task(when_ready())
        try:
            done, _ = await asyncio.wait(
                [asking, self._holder],
                timeout=getattr(self._limits, patience),
                return_when=asyncio.FIRST_COMPLETED,
            )
            if asking in done:
                return asking.result()
            if not done:
                silent = f"{self._name} was silent for too many seconds"
                raise NodeError(self._limits.exceeded(patience, silent), self._tail())
            raise self._holder.result() or ConnectionResetError()
        except Exception as error:
            raise self._explained(error) from None
        finally:
            asking.cancel()

    def _explained(self, error: BaseException) -> WireloomError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, WireloomError):
            return error
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
            return NodeError(f"cannot reach {self._name}. Start it, or correct its address.")
        if isinstance(error, ConnectionClosedError | ConnectionError | httpx2.TransportError):
            self._leaving.set()
            return NodeError(f"{self._name} broke off before it answered.", self._tail())
        if isinstance(error, OSError):
            remedy = "Install it, or correct `command` and `folder`."
            return NodeError(f"cannot start {self._name}: {error.strerror}. {remedy}")
        if self._status in (401, 403):
            remedy = "Give it a key, in a connection of the kind mcp."
            return NodeError(f"{self._name} refused access (HTTP {self._status}). {remedy}")
        if isinstance(error, MCPError) and error.code != PARSE_ERROR:
            code = f" (HTTP {self._status})" if self._status >= 300 else ""
            return NodeError(f"{self._name} answered with an error{code}: {error_text(error)}")
        return NodeError(
            f"{self._name} gave an answer that wireloom cannot read.", error_text(error)
        )

    async def tools(self) -> list[dict[str, Any]]:
        async def every_page(client: mcp.Client) -> list[mcp.Tool]:
            tools, cursor = [], None
            for _ in range(_MOST_PAGES):
                page = await client.list_tools(cursor=cursor)
                tools += page.tools
                if not (cursor := page.next_cursor):
                    return tools
            raise NodeError(f"the list of tools of {self._name} does not end.")

        return [
            {"name": tool.name, "help": tool.description or "", "schema": tool.input_schema}
            for tool in await self._request(every_page, "stall_seconds")
        ]

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Its `text`, with `data` and `images` if it has them."""
        result = await self._request(
            lambda client: client.call_tool(tool, dict(arguments)), "first_token_seconds"
        )
        text = mask("\n".join(filter(None, map(_words_in, result.content))))
        self._limits.check("reply_bytes", len(text), "the tool's result has {} bytes or more")
        if result.is_error:
            raise NodeError(text or "the tool failed, and gave no reason.")
        outputs: dict[str, Any] = {"text": text}
        if result.structured_content is not None:
            outputs |= {"text": text or to_text(result.structured_content)}
            outputs["data"] = result.structured_content
        if pictures := [block for block in result.content if block.type == "image"]:
            outputs["images"] = [Image(base64.b64decode(block.data)) for block in pictures]
        return outputs

    async def close(self) -> None:
        self._leaving.set()
        if not self._client.done():
            self._holder.cancel()
        await asyncio.wait([self._holder])


def _words_in(block: Any) -> str:
    if block.type == "text":
        return str(block.text)
    if block.type == "resource":
        return str(getattr(block.resource, "text", f"[{block.resource.uri}]"))
    return f"[{getattr(block, 'uri', block.type)}]"

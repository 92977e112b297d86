"""HTTP to one server, with every fault put in words that say what to do."""

import asyncio
import base64
import json
import time
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import httpx

from wireloom.errors import NodeError
from wireloom.settings import Connection, Limits, mask, read_key
from wireloom.values import Image
from wireloom_nodes.clients.address import is_loopback

_ERROR_BYTES = 64 * 1024
_SHOWN_CHARACTERS = 400


class HostDown(NodeError):
    """The server cannot be reached, or broke off. Another host may do better."""


class Refused(NodeError):
    """The server answered with an error. `reason` is in its own words, from its `body`."""

    def __init__(self, message: str, status: int, body: Any, retry_after: float | None) -> None:
        super().__init__(message)
        self.status, self.body, self.retry_after = status, body, retry_after
        self.reason = error_text(body)


class Form(dict[str, Any]):
    """A body that is sent as multipart: httpx's `files`."""


def error_text(body: Any) -> str:
    """The words in an error, under whichever key this server keeps them."""
    if isinstance(body, dict):
        for key in ("message", "detail", "errors", "error"):
            if body.get(key):
                return error_text(body[key])
    return " ".join(mask(str(body)).split())[:_SHOWN_CHARACTERS]


def _retry_after(headers: httpx.Headers) -> float | None:
    try:
        if "retry-after-ms" in headers:
            return float(headers["retry-after-ms"]) / 1000
        when = headers["retry-after"]
        if ":" in when:
            return float(parsedate_to_datetime(when).timestamp() - time.time())
        return float(when)
    except (KeyError, ValueError):
        return None


class Dialect(NamedTuple):
    """How one kind of server differs. `remedy` says how to get it running."""

    title: str
    usual_port: int
    remedy: str
    basic_auth: bool = False
    data_urls: bool = False

    def encode(self, image: Image) -> str:
        prefix = f"data:image/{image.format};base64," if self.data_urls else ""
        return prefix + base64.b64encode(image.data).decode()


class Host:
    def __init__(self, url: str, connection: Connection, limits: Limits, dialect: Dialect) -> None:
        self.url, self.name = url, f"{dialect.title} at {url}"
        self.active = 0
        self.last_used = self.last_down = float("-inf")
        self._connection, self._limits, self._dialect = connection, limits, dialect
        self._key: str | None = None
        self.client_options: dict[str, Any] = {
            "auth": self._authorize,
            # A redirect or a proxy would take prompts and keys to a host the user never named.
            "follow_redirects": False,
            "trust_env": not is_loopback(url),
            "timeout": httpx.Timeout(None, connect=limits.connect_seconds),
            # Servers drop idle connections after about five seconds; be the first to do so.
            "limits": httpx.Limits(keepalive_expiry=2),
            # Loading certificates is slow, so it is done once, and only where they are used.
            "verify": url.startswith("https:") and httpx.create_ssl_context(),
        }
        self._idle: list[httpx.AsyncClient] = []

    def forget_key(self) -> None:
        """It is read again when next needed: a keyring is too slow to ask for each request."""
        self._key = None

    def _authorize(self, request: httpx.Request) -> httpx.Request:
        request.headers.pop("Authorization", None)
        key = self._key = self._key or read_key(self._connection)
        if key and self._dialect.basic_auth:
            request.headers["Authorization"] = f"Basic {base64.b64encode(key.encode()).decode()}"
        elif key and key.isascii() and key.isprintable():
            request.headers["Authorization"] = f"Bearer {key}"
        elif key:
            raise NodeError(f"the key of '{self._connection.name}' has stray characters in it.")
        return request

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn the network's faults into messages."""
        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            cause = f" ({error})" if "SSL" in str(error) else ""
            raise HostDown(f"cannot reach {self.name}{cause}. {self._dialect.remedy}") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise self.broke_off(error_text(error)) from None

    def broke_off(self, detail: str = "") -> HostDown:
        return HostDown(
            f"{self.name} broke off before the end of its answer. "
            "See its log, or set `retry` on the node.",
            detail,
        )

    def garbled(self, answer: object) -> NodeError:
        return NodeError(
            f"{self.name} gave an answer that wireloom cannot read. "
            f"Check the address and kind of the connection '{self._connection.name}'.",
            error_text(answer),
        )

    def refused(self, body: Any, status: int = 200, wait: float | None = None) -> Refused:
        reason = error_text(body)
        code = "" if status == 200 else f" (HTTP {status})"
        message = f"{self.name} answered with an error{code}: {reason or 'no reason given'}"
        if status in (401, 403):
            message = f"{message.rstrip('.')}. Check the key of '{self._connection.name}'."
        return Refused(message, status, body, wait)

    def parse(self, text: bytes | bytearray) -> Any:
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            raise self.garbled(text[:_ERROR_BYTES].decode(errors="replace")) from None

    async def _refusal(self, response: httpx.Response) -> Refused:
        body = b""
        async for chunk in response.aiter_bytes():
            if len(body := body + chunk) > _ERROR_BYTES:
                break
        try:
            said = json.loads(body)
        except (ValueError, RecursionError):
            said = body.decode(errors="replace")
        if response.has_redirect_location:
            said = (
                f"it redirects to {response.headers['location']}. "
                "If you trust that address, put it in the connection."
            )
        return self.refused(said, response.status_code, _retry_after(response.headers))

    async def _chunks(self, path: str, body: Any, patience: str) -> AsyncGenerator[bytes, None]:
        """A GET if there is no body. `patience` names the limit on the wait for the first bytes."""
        response = None
        sent: dict[str, Any] = {"files": body}
        if not isinstance(body, Form):
            content = None if body is None else json.dumps(body, default=self._dialect.encode)
            sent = {"content": content, "headers": {"Content-Type": "application/json"}}
        # httpx's pool scans all its connections for each request, so each client gets just one.
        client = self._idle.pop() if self._idle else httpx.AsyncClient(**self.client_options)
        try:
            with self.explaining():
                method = "GET" if body is None else "POST"
                request = client.build_request(method, self.url + path, **sent)
                async with asyncio.timeout(getattr(self._limits, patience)):
                    response = await client.send(request, stream=True)
                    if not response.is_success:
                        raise await self._refusal(response)
                    chunks = response.aiter_bytes()
                    chunk = await anext(chunks, None)
                patience = "stall_seconds"
                while chunk is not None:
                    yield chunk
                    async with asyncio.timeout(self._limits.stall_seconds):
                        chunk = await anext(chunks, None)
        except TimeoutError:
            silent = f"{self.name} was silent for too many seconds"
            raise HostDown(self._limits.exceeded(patience, silent)) from None
        finally:
            if response:
                await response.aclose()
            self._idle.append(client)

    async def json(self, path: str, body: Any = None, patience: str = "stall_seconds") -> Any:
        """The whole answer, or None if it is empty. Images in `body` are sent as base64."""
        data = await self.data(path, body, patience)
        return self.parse(data) if data else None

    async def data(self, path: str, body: Any = None, patience: str = "stall_seconds") -> bytearray:
        data = bytearray()
        async with aclosing(self._chunks(path, body, patience)) as chunks:
            async for chunk in chunks:
                data += chunk
                self._limits.check("body_bytes", len(data), "the server sent {} bytes or more")
        return data

    async def lines(self, path: str, body: Any) -> AsyncGenerator[bytearray, None]:
        """The lines of a streamed answer. Closing this hangs up, which stops the model."""
        # Not httpx's own lines, which also break at separators that JSON strings may hold.
        pending = bytearray()
        async with aclosing(self._chunks(path, body, "first_token_seconds")) as chunks:
            async for chunk in chunks:
                pending += chunk
                if b"\n" in chunk:
                    *whole, pending = pending.split(b"\n")
                    for line in filter(bytearray.strip, whole):
                        yield line
                self._limits.check("reply_bytes", len(pending), "the reply has {} bytes or more")
        if pending.strip():
            yield pending

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()

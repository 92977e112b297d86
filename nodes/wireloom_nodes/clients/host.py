"""HTTP to one server, with every fault put in words that say what to do."""

import asyncio
import base64
import functools
import io
import json
import ssl
import time
import urllib.parse
import urllib.request
from collections.abc import AsyncGenerator, Awaitable, Iterator, Mapping
from contextlib import aclosing, contextmanager
from email.utils import parsedate_to_datetime
from types import SimpleNamespace
from typing import Any, NamedTuple

import aiohttp

from wireloom.errors import NodeError
from wireloom.settings import Connection, Limits, mask, read_key
from wireloom.values import Image
from wireloom_nodes.clients.address import is_loopback

_ERROR_BYTES = 64 * 1024
_SHOWN_CHARACTERS = 400
# A connection that was dead already fails at once. Later, the server died at work.
_STALE_SECONDS = 2
_NOT_REACHED = (
    aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError,
)  # fmt: skip


@functools.cache
def _certificates() -> ssl.SSLContext:
    """certifi's, or those that SSL_CERT_FILE names. Python on macOS has none of its own."""
    import httpx

    return httpx.create_ssl_context()


async def _note_reuse(_: object, context: SimpleNamespace, __: object) -> None:
    context.trace_request_ctx.reused = True


_REUSE = aiohttp.TraceConfig()
_REUSE.on_connection_reuseconn.append(_note_reuse)


class HostDown(NodeError):
    """The server cannot be reached, or broke off. Another host may do better."""


class Refused(NodeError):
    """The server answered with an error. `reason` is in its own words, from its `body`."""

    def __init__(self, message: str, status: int, body: Any, retry_after: float | None) -> None:
        super().__init__(message)
        self.status, self.body, self.retry_after = status, body, retry_after
        self.reason = error_text(body)


class Form(dict[str, Any]):
    """A body that is sent as multipart. Each field is a file's name and content."""


def error_text(body: Any) -> str:
    """The words in an error, under whichever key this server keeps them."""
    if isinstance(body, dict):
        for key in ("message", "detail", "errors", "error"):
            if body.get(key):
                return error_text(body[key])
    return " ".join(mask(str(body)).split())[:_SHOWN_CHARACTERS]


def _retry_after(headers: Mapping[str, str]) -> float | None:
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
        self._session: aiohttp.ClientSession | None = None
        # A redirect or a proxy would take prompts and keys to a host the user never named.
        self.may_use_proxy = not is_loopback(url)

    def forget_key(self) -> None:
        """It is read again when next needed: a keyring is too slow to ask for each request."""
        self._key = None

    def authorization(self) -> dict[str, str]:
        """The header that carries the key, if there is one."""
        key = self._key = self._key or read_key(self._connection)
        if key and self._dialect.basic_auth:
            return {"Authorization": f"Basic {base64.b64encode(key.encode()).decode()}"}
        if key and not (key.isascii() and key.isprintable()):
            raise NodeError(f"the key of '{self._connection.name}' has stray characters in it.")
        return {"Authorization": f"Bearer {key}"} if key else {}

    def _open(self) -> aiohttp.ClientSession:
        """Not httpx, which takes four times the processor for a request: half of a batch's row."""
        secure, place = self.url.startswith("https:"), urllib.parse.urlsplit(self.url)
        proxy = None
        # Not aiohttp's `trust_env`, which would also send passwords from .netrc.
        if self.may_use_proxy and not urllib.request.proxy_bypass(place.netloc):
            proxies = urllib.request.getproxies()
            proxy = proxies.get(place.scheme) or proxies.get("all")
        return aiohttp.ClientSession(
            # Servers drop idle connections after about five seconds; be the first to do so.
            connector=aiohttp.TCPConnector(
                limit=0, keepalive_timeout=2, ssl=_certificates() if secure else True
            ),
            timeout=aiohttp.ClientTimeout(connect=self._limits.connect_seconds),
            trace_configs=[_REUSE],
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=proxy and (proxy if "://" in proxy else f"http://{proxy}"),
        )

    def unreachable(self, error: Exception) -> HostDown:
        cause = f" ({error})" if "SSL" in str(error) else ""
        return HostDown(f"cannot reach {self.name}{cause}. {self._dialect.remedy}")

    @property
    def client_options(self) -> dict[str, Any]:
        """The same rules for a library that brings its own httpx client."""
        import httpx

        def authorize(request: httpx.Request) -> httpx.Request:
            request.headers.pop("Authorization", None)
            request.headers.update(self.authorization())
            return request

        return {
            "auth": authorize,
            "follow_redirects": False,
            "trust_env": self.may_use_proxy,
            "timeout": httpx.Timeout(None, connect=self._limits.connect_seconds),
        }

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn the faults of such a client into messages."""
        import httpx

        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise self.unreachable(error) from None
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

    async def _refusal(self, response: aiohttp.ClientResponse) -> Refused:
        body = b""
        async for chunk in response.content.iter_any():
            if len(body := body + chunk) > _ERROR_BYTES:
                break
        try:
            said = json.loads(body)
        except (ValueError, RecursionError):
            said = body.decode(errors="replace")
        if 300 <= response.status < 400 and "location" in response.headers:
            said = (
                f"it redirects to {response.headers['location']}. "
                "If you trust that address, put it in the connection."
            )
        return self.refused(said, response.status, _retry_after(response.headers))

    async def _request(self, path: str, body: Any) -> aiohttp.ClientResponse:
        """llama.cpp hangs up after a stream without saying so, while we may be asking again."""
        dropped, began = None, time.monotonic()
        while True:
            line = SimpleNamespace(reused=False)
            try:
                return await self._send(path, body, line)
            except _NOT_REACHED as error:
                raise dropped or error from None
            except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError) as error:
                if not line.reused or time.monotonic() - began > _STALE_SECONDS:
                    raise
                dropped = error

    def _send(self, path: str, body: Any, line: Any) -> Awaitable[aiohttp.ClientResponse]:
        """A GET if there is no body."""
        session = self._session = self._session or self._open()
        headers = self.authorization()
        data: aiohttp.FormData | io.BytesIO | None = None
        if isinstance(body, Form):
            data = aiohttp.FormData()
            for field, (name, content) in body.items():
                data.add_field(field, content, filename=name)
        elif body is not None:
            data = io.BytesIO(json.dumps(body, default=self._dialect.encode).encode())
            headers["Content-Type"] = "application/json"
        method, url = "GET" if body is None else "POST", self.url + path
        return session.request(
            method, url, data=data, headers=headers, allow_redirects=False, trace_request_ctx=line
        )

    async def _chunks(self, path: str, body: Any, patience: str) -> AsyncGenerator[bytes, None]:
        """`patience` names the limit on the wait for the first bytes."""
        response = None
        try:
            async with asyncio.timeout(getattr(self._limits, patience)):
                response = await self._request(path, body)
                if not 200 <= response.status < 300:
                    raise await self._refusal(response)
                chunk = await response.content.readany()
            patience = "stall_seconds"
            while chunk:
                yield chunk
                async with asyncio.timeout(self._limits.stall_seconds):
                    chunk = await response.content.readany()
        except _NOT_REACHED as error:
            raise self.unreachable(error) from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
            raise self.broke_off(error_text(error)) from None
        except TimeoutError:
            silent = f"{self.name} was silent for too many seconds"
            raise HostDown(self._limits.exceeded(patience, silent)) from None
        finally:
            if response is not None:
                response.release()  # which hangs up, if the answer has not ended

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
        # Not aiohttp's own lines, which are limited to 128 KiB.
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
        if self._session:
            await self._session.close()

"""Sending a request with `requests`, on a thread, within the limits."""

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urljoin

from wireloom.errors import NodeError
from wireloom.settings import Connection, Limits, read_key
from wireloom.slots import Slots
from wireloom_nodes.data.web.request import Request, is_absolute, origin, shown, under

if TYPE_CHECKING:
    import requests

USUAL_LIMIT = 6
_REDIRECTS = 10
_FOR_ANY_HOST = ("accept", "accept-language", "content-type", "range", "user-agent")


class Reply(NamedTuple):
    url: str
    status: int
    reason: str
    headers: dict[str, str]
    body: bytes


class Unreachable(NodeError):
    """No connection was made, so nothing was sent."""


class Exchange:
    """One request and its redirects. `abort`, from another thread, ends the download."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._aborted = limits, threading.Event()

    def abort(self) -> None:
        self._aborted.set()

    @contextmanager
    def _explained(self, url: str, first: bool) -> Iterator[None]:
        import requests
        from urllib3 import exceptions

        try:
            yield
        except requests.RequestException as error:
            cause = error.args[0] if error.args else error
            cause = getattr(cause, "reason", cause)
            if isinstance(cause, exceptions.ConnectTimeoutError):  # also refused, and unknown host
                fault = f"cannot connect to {shown(url)}. Check the address, and that it is up."
                raise (Unreachable if first else NodeError)(fault) from None
            if isinstance(cause, exceptions.ReadTimeoutError):
                what = f"{shown(url)} sent nothing for too many seconds"
                raise NodeError(self._limits.exceeded("stall_seconds", what)) from None
            if isinstance(cause, exceptions.ProtocolError):
                raise NodeError(f"{shown(url)} hung up before its answer was whole.") from None
            raise NodeError(f"the request to {shown(url)} failed: {cause}") from None

    def _read(self, response: "requests.Response") -> bytes:
        length = response.headers.get("content-length", "")
        if length.isdecimal() and response.request.method != "HEAD":
            self._limits.check("body_bytes", int(length), "the answer has {} bytes")
        body = bytearray()
        for chunk in response.iter_content(2**16):
            body += chunk
            self._limits.check("body_bytes", len(body), "the answer has at least {} bytes")
            if self._aborted.is_set():
                raise NodeError("stopped.")
        return bytes(body)

    def send(self, request: Request) -> Reply:
        import requests

        with requests.Session() as session:
            # We follow redirects: requests would read their bodies without limit, and pass on
            # a key in any header but Authorization.
            target = session.get_redirect_target
            session.get_redirect_target = lambda resp: None  # type: ignore[method-assign]
            for hop in range(_REDIRECTS + 1):
                method, url, headers, body = request
                login = requests.utils.get_auth_from_url(url)
                with (
                    self._explained(url, first=not hop),
                    session.request(
                        method,
                        url,
                        headers={name: value.encode() for name, value in headers.items()},
                        data=body,
                        # With no auth, it would send the passwords in ~/.netrc.
                        auth=login if any(login) else lambda prepared: prepared,
                        stream=True,
                        timeout=(self._limits.connect_seconds, self._limits.stall_seconds),
                    ) as response,
                ):
                    status = response.status_code
                    if not (location := target(response)):
                        answered = {name.lower(): text for name, text in response.headers.items()}
                        return Reply(url, status, response.reason, answered, self._read(response))
                request = _redirected(request, status, location)
        raise NodeError(f"{shown(request.url)} redirects more than {_REDIRECTS} times.")


def _redirected(request: Request, status: int, location: str) -> Request:
    method, url, headers, body = request
    try:
        target = urljoin(url, location)
    except ValueError:
        raise NodeError(f"{shown(url)} redirects to an address that is not valid.") from None
    here, there = origin(url), origin(target)
    upgrade = (here, there) == (("http", here[1], 80), ("https", here[1], 443))
    if here != there and not upgrade:
        headers = {name: value for name, value in headers.items() if name in _FOR_ANY_HOST}
    if (status == 303 and method != "HEAD") or (status in (301, 302) and method == "POST"):
        method, body = "GET", None
        headers = {name: value for name, value in headers.items() if name != "content-type"}
    return Request(method, target, headers, body)


class HostSlots:
    """For requests with no connection, so that `each` does not flood one server."""

    def __init__(self, limits: Limits) -> None:
        self._slots: dict[tuple[str, str, int], Slots] = {}

    def of(self, url: str) -> Slots:
        host = origin(url)
        return self._slots.setdefault(host, Slots(USUAL_LIMIT, host[1]))

    async def close(self) -> None:
        pass


class WebService:
    """An `http` connection. Its options `header` and `prefix` say how the key is sent."""

    def __init__(self, connection: Connection, limits: Limits) -> None:
        if not connection.hosts:
            raise NodeError(f"the connection '{connection.name}' has no host. Give it its address.")
        self._connection, self._limits, self._turns = connection, limits, itertools.count()
        self.slots = Slots(connection.limit or USUAL_LIMIT, connection.name)

    def addresses(self, url: str) -> list[str]:
        """The address on each host, in the order to try them."""
        name, hosts = self._connection.name, self._connection.hosts
        if not is_absolute(url):
            turn = next(self._turns) % len(hosts)
            return [under(host, url) for host in hosts[turn:] + hosts[:turn]]
        if origin(url) not in [origin(under(host, "")) for host in hosts]:
            raise NodeError(
                f"{shown(url)} is not on the host of the connection '{name}', {hosts[0]}. "
                "Give just a path, or no connection."
            )
        return [url]

    def key_header(self) -> dict[str, str]:
        options, key = dict(self._connection.options), read_key(self._connection)
        header = str(options.get("header", "authorization")).lower()
        prefix = options.get("prefix", "Bearer" if header == "authorization" else "")
        return {header: f"{prefix} {key}".strip()} if key else {}

    async def models(self) -> list[str]:
        return []

    async def check(self) -> str:
        import asyncio

        states = []
        for url in self.addresses(""):
            request = Request("HEAD", url, self.key_header(), None)
            reply = await asyncio.to_thread(Exchange(self._limits).send, request)
            states.append(f"{shown(url)} answers {reply.status} {reply.reason}")
        return "; ".join(states)

    async def close(self) -> None:
        pass

"""The HTTP server: its token, its errors and its socket."""

import contextlib
import hmac
import socket
import sys
from collections.abc import Mapping

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from wireloom.errors import InputError, WireloomError
from wireloom.plan import Plan
from wireloom.serve import openapi
from wireloom.serve.chat import ChatRoutes
from wireloom.serve.routes import GraphRoutes
from wireloom.serve.runs import Overloaded, Runs
from wireloom.serve.web import Refusal, error_body, reply

_HEALTH = "/health"


def _guarded(app: ASGIApp, token: str) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, sent = Headers(scope=scope).get("authorization", "").partition(" ")
        known = hmac.compare_digest(sent.strip().encode(), token.encode())
        if (known and scheme.lower() == "bearer") or scope["path"] == _HEALTH:
            return await app(scope, receive, send)
        body = error_body("Send the header `Authorization: Bearer TOKEN`.", "unauthorized")
        return await reply(body, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)

    return guard


async def _explain(request: Request, error: Exception) -> Response:
    match error:
        case Overloaded():
            return reply(error_body(str(error), "overloaded"), 429, {"Retry-After": "1"})
        case HTTPException():
            message = f"{error.detail}. GET /openapi.json lists what there is."
            return reply(error_body(message, "invalid_request"), error.status_code, error.headers)
        case Refusal():
            status = error.status
        case _:
            status = 422 if isinstance(error, InputError | ClientDisconnect) else 500
    kind = "invalid_request" if status < 500 else "failed"
    # OpenAI's clients would otherwise run a failed graph twice more, effects and all.
    return reply(error_body(str(error), kind), status, {"X-Should-Retry": "false"})


def application(plans: Mapping[str, Plan], runs: Runs, token: str) -> Starlette:
    description = openapi.describe(plans)
    return Starlette(
        routes=[
            *GraphRoutes(plans, runs).routes,
            *ChatRoutes(plans, runs).routes,
            Route("/openapi.json", lambda _: reply(description)),
            Route(_HEALTH, lambda _: reply({"status": "ok"})),
        ],
        middleware=[Middleware(_guarded, token)],
        exception_handlers=dict.fromkeys(
            (WireloomError, HTTPException, ClientDisconnect), _explain
        ),
    )


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        reason = getattr(error, "strerror", None) or error
        raise WireloomError(
            f"Cannot listen on {host}, port {port}: {reason}. Try --port."
        ) from None
    # Connections inherit this. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _allow_files(wanted: int) -> None:
    """A run holds a socket and a lock, and macOS allows a process 256 of those at first."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < wanted:
            with contextlib.suppress(ValueError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, hard % 2**31), hard))


class _Server(uvicorn.Server):
    runs: Runs

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Callers are told that their runs were stopped, and `wireloom resume` can finish those."""
        self.runs.stop_all()
        await super().shutdown(sockets)


def serve(plans: Mapping[str, Plan], runs: Runs, token: str, listener: socket.socket) -> None:
    """Until Ctrl+C or SIGTERM."""
    _allow_files(4 * runs.most + 1024)
    config = uvicorn.Config(
        application(plans, runs, token),
        log_level="warning",
        access_log=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=5,
    )
    server = _Server(config)
    server.runs = runs
    server.run([listener])

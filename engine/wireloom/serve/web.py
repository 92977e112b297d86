"""What the HTTP routes share: reading a request, and answering."""

import asyncio
from collections.abc import Mapping
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from wireloom.errors import WireloomError
from wireloom.formats import parse_json
from wireloom.serve.payload import dumps
from wireloom.serve.runs import ServedRun
from wireloom.settings import Limits


class Refusal(WireloomError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def reply(data: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(dumps(data), status, headers, "application/json")


def error_body(message: str, kind: str) -> dict[str, Any]:
    """In the shape that OpenAI's clients read."""
    return {"error": {"message": message, "type": kind}}


async def read_object(request: Request, limits: Limits) -> dict[str, Any]:
    """No body counts as an empty object."""
    body = bytearray()
    try:
        declared = int(request.headers.get("content-length", 0))
        limits.check("body_bytes", declared, "The request has {} bytes")
        async for chunk in request.stream():
            body += chunk
            limits.check("body_bytes", len(body), "The request has at least {} bytes")
    except WireloomError as error:
        raise Refusal(413, str(error)) from None
    try:
        data = parse_json(body.decode("utf-8-sig"), limits) if body else {}
    except (WireloomError, UnicodeError) as error:
        raise Refusal(400, f"The body must be JSON in UTF-8: {error}") from None
    if not isinstance(data, dict):
        raise Refusal(400, 'The body must be a JSON object, such as {"topic": "cats"}.')
    return data


async def settled_or_abandoned(run: ServedRun, request: Request) -> None:
    """Wait for the run's end or question. If the caller hangs up first, stop the run."""

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        run.run.stop()

    watching = asyncio.create_task(watch())
    try:
        await run.settled()
    finally:
        watching.cancel()

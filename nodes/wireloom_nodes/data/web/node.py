"""The node that makes an HTTP request."""

import contextlib
import re
from typing import Annotated, Any, Literal, TypedDict

from wireloom import values
from wireloom.errors import NodeError, WireloomError
from wireloom.pack import Context, ServiceKind, Step, node
from wireloom.settings import Limits, mask
from wireloom.signature import Hint, Json
from wireloom.values import Composed, File, Image
from wireloom_nodes.clients.suggestions import connection_names
from wireloom_nodes.data.needs import requested_url
from wireloom_nodes.data.web.client import Exchange, HostSlots, Reply, Unreachable, WebService
from wireloom_nodes.data.web.request import Request, build_body, build_headers, build_url, shown
from wireloom_nodes.data.wired import unwrap

KIND = ServiceKind("http", "http", "A web API: its base address and its key.", WebService)

_TEXTUAL = re.compile(r"^text/|json|xml|yaml|javascript|urlencoded|csv|^$")


class Answer(TypedDict):
    status: int
    text: str
    data: Json
    image: Image | None
    bytes: bytes
    headers: dict[str, Any]


def _answer(reply: Reply, limits: Limits, allow_errors: bool) -> Answer:
    from wireloom.tables.plain import decode
    from wireloom.tables.structured import parse_data
    from wireloom_nodes.data.formats.pictures import checked_image

    kind, _, parameters = reply.headers.get("content-type", "").lower().partition(";")
    charset = re.search(r'charset="?([\w-]+)', parameters)
    body, text, data, image = reply.body, "", None, None
    if _TEXTUAL.search(kind) and "officedocument" not in kind:
        # A server may echo the key. Latin-1 leaves every other byte as it is.
        body = mask(body.decode("latin-1")).encode("latin-1")
        try:
            text = decode(body, charset[1] if charset else "")
        except WireloomError:
            text = body.decode(errors="replace") if kind else ""
    if reply.status >= 400 and not allow_errors:
        said = " ".join(re.sub(r"<[^<>]*>", " ", text[:2000]).split())[:300]
        remedy = "Check the key. " if reply.status in (401, 403) else ""
        raise NodeError(
            f"{shown(reply.url)} answered {reply.status} {reply.reason}. {remedy}"
            "To handle such answers in the graph, set `allow_errors`.",
            said,
        )
    if "json" in kind or text.lstrip()[:1] in ("{", "["):
        with contextlib.suppress(WireloomError):
            data = parse_data(
                text, ".jsonl" if re.search("ndjson|jsonl", kind) else ".json", limits
            )
    if reply.body and not text:
        try:
            image = checked_image(reply.body, limits)
        except WireloomError as error:
            if re.fullmatch("image/(png|jpeg|webp|gif)", kind):
                raise NodeError(f"cannot read the picture at {shown(reply.url)}: {error}") from None
    headers = {name: mask(value) for name, value in reply.headers.items()}
    return Answer(
        status=reply.status, text=text, data=data, image=image, bytes=body, headers=headers
    )


@node(category="Web", needs=requested_url)
async def http(
    run: Context,
    url: Composed,
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"] = "GET",
    body: Annotated[Composed, values.ANY, Hint(multiline=True)] | None = None,
    query: Annotated[dict[str, Any] | None, Hint(advanced=True)] = None,
    headers: Annotated[dict[str, Any] | None, Hint(advanced=True)] = None,
    connection: Annotated[str, Hint(suggest=connection_names(KIND.role))] = "",
    allow_errors: Annotated[bool, Hint(advanced=True)] = False,
) -> Answer:
    """Make an HTTP request.

    Args:
        url: The address, or with a connection the path. What fills a `{{placeholder}}` is encoded.
        method: Resume asks before it repeats anything but GET or HEAD.
        body: Data is sent as JSON. Text, bytes, an image or a file is sent as it is.
        query: Names and values to add to the address.
        headers: Names and values. Keep a key in a connection instead, out of the graph.
        connection: A connection of the kind http, for its base address, key and limit.
        allow_errors: Go on after a status of 400 or more, instead of failing.

    Returns:
        status: Such as 200.
        text: The answer, if it is text.
        data: The answer if it is JSON, else null.
        image: The answer if it is a picture, else null.
        bytes: The answer, whatever it is.
        headers: The answer's headers, with names in small letters.
    """
    import mimetypes

    from wireloom.tables.plain import read_bytes

    for port, fields in (("query", query), ("headers", headers)):
        if not isinstance(fields, dict | None):
            raise NodeError(f"`{port}` takes names with values, not {values.describe(fields)}.")
    address, sent = build_url(url, query or {}), build_headers(headers or {})
    given = unwrap(body)
    if isinstance(given, File):
        sent.setdefault("content-type", mimetypes.guess_type(given.path.name)[0] or "")
        try:
            given = await run.thread(read_bytes, given.path, run.limits)
        except WireloomError as error:
            raise NodeError(f"cannot read {body}: {error}") from None
    content, kind = build_body(given, sent.get("content-type", "").lower())
    if content is not None:
        if method in ("GET", "HEAD"):
            raise NodeError(
                f"a {method} request has no body. Set `method` to POST, or use `query`."
            )
        run.limits.check("body_bytes", len(content), "the body has {} bytes")
        sent["content-type"] = sent.get("content-type") or kind
    request = Request(method, address, sent, content)

    async def work(step: Step) -> Answer:
        if connection:
            service: WebService = run.service(run.connection(connection, KIND.role))
            addresses, slots, key = service.addresses(address), service.slots, service.key_header()
        else:
            addresses, slots, key = [address], run.shared(HostSlots).of(address), {}
        await step.take(slots)
        if method not in ("GET", "HEAD"):
            await step.begin_effect()
        exchange = Exchange(run.limits)
        while True:
            attempt = request._replace(url=addresses.pop(0))
            step.report(f"{method} {shown(attempt.url)}", attempt.for_history())
            try:
                reply = await run.thread(exchange.send, attempt._replace(headers=sent | key))
                return await run.thread(_answer, reply, run.limits, allow_errors)
            except Unreachable:
                if not addresses:
                    raise
            except BaseException:
                exchange.abort()
                raise

    return await run.step([connection, *request], work)

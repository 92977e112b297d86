"""Making a request from typed and wired parts, so that wired text stays data."""

import json
import re
from typing import Any, NamedTuple
from urllib.parse import quote, quote_plus, urlencode, urlsplit

from wireloom.errors import NodeError
from wireloom.values import Composed, Image, to_text
from wireloom_nodes.data.wired import escaped, filled_json, json_text

_ABSOLUTE = re.compile(r"[a-z][a-z0-9+.-]*://", re.I)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.A)
_SECRET_HEADER = re.compile(r"auth|cookie|key|token|secret", re.I)


class Request(NamedTuple):
    """Header names are in small letters."""

    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None

    def for_history(self) -> dict[str, Any]:
        headers = {
            name: "[hidden]" if _SECRET_HEADER.search(name) else value
            for name, value in self.headers.items()
        }
        return {"method": self.method, "url": self.url, "headers": headers, "body": self.body}


def is_absolute(url: str) -> bool:
    return bool(_ABSOLUTE.match(url))


def origin(url: str) -> tuple[str, str, int]:
    """Scheme, host and port, by the parser that will make the connection."""
    from urllib3.util import parse_url

    try:
        parts = parse_url(url)
    except ValueError:
        raise NodeError(f"{shown(url)!r} is not a valid address.") from None
    if parts.scheme not in ("http", "https") or not parts.host:
        raise NodeError(f"the address {shown(url)!r} must start with http:// or https://.")
    return parts.scheme, parts.host, parts.port or (443 if parts.scheme == "https" else 80)


def shown(url: str) -> str:
    """For messages: without the password or the query, which may hold a key."""
    return re.sub(r"(?<=://)[^/]*@", "", url).partition("?")[0][:200]


def _pairs(fields: dict[str, Any]) -> str:
    pairs = [
        (name, to_text(item))
        for name, value in fields.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    ]
    return urlencode(pairs, quote_via=quote)


def build_url(url: Composed, query: dict[str, Any]) -> str:
    """Wired parts are encoded, unless one is the whole address or its http:// start."""
    parts = [part for part in url.parts if part.text]
    text = ""
    for part in parts:
        if part.typed or len(parts) == 1 or (not text and is_absolute(part.text.strip())):
            text += part.text if part.typed else part.text.strip()
        elif part.text in (".", "..") and "?" not in text:
            # Servers resolve these however they are encoded.
            raise NodeError(f"the wired value {part.text!r} cannot be part of an address's path.")
        else:
            text += quote(part.text, safe="", errors="replace")
    text = text.strip().partition("#")[0]
    extra = _pairs(query)
    return f"{text}{'&' if '?' in text else '?'}{extra}" if extra else text


def build_headers(headers: dict[str, Any]) -> dict[str, str]:
    built = {
        name.lower(): to_text(value).strip() for name, value in headers.items() if value is not None
    }
    for name, value in built.items():
        if not _HEADER_NAME.fullmatch(name) or re.search(r"[\r\n\0]", value):
            raise NodeError(f"the header {name!r} has a line break, or a name that HTTP forbids.")
    return built


def build_body(body: Any, declared: str) -> tuple[bytes | None, str]:
    """The bytes and their type. `declared` is the type that the headers give, if they do."""
    is_form = "x-www-form-urlencoded" in declared
    if isinstance(body, Composed):
        if is_form:
            body = escaped(body, quote_plus)
        elif "xml" in declared or "html" in declared:
            from html import escape

            body = escaped(body, escape)
        elif body.lstrip().startswith(("{", "[")) and _is_json(filled := filled_json(body)):
            body = filled
        elif "json" in declared and not all(part.typed for part in body.parts):
            raise NodeError("the body is not valid JSON. Check its quotes and commas.")
    match body:
        case None | "":
            return None, ""
        case str():
            kind = "application/json" if _is_json(body) else "text/plain; charset=utf-8"
            return body.encode(errors="replace"), kind
        case bytes():
            return body, "application/octet-stream"
        case Image():
            return body.data, f"image/{body.format}"
        case dict() if is_form:
            return _pairs(body).encode(), declared
    return json_text(body).encode(), "application/json"


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return False


def under(base: str, url: str) -> str:
    """A connection's base address with a path after it."""
    base = base if is_absolute(base) else f"http://{base}"
    if not urlsplit(url).path:
        return base + url
    return f"{base.rstrip('/')}/{url.lstrip('/')}"

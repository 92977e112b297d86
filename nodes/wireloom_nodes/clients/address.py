"""Server addresses, as people write them."""

import os
import re

from wireloom.errors import WireloomError


def from_environment(variable: str) -> str:
    """The address in a variable, less any password: addresses are shown and recorded."""
    return re.sub(r"^(\w+://)?[^/]*@", r"\1", os.environ.get(variable, "").strip(" \"'"))


def base_url(address: str, usual_port: int) -> str:
    """`host`, `host:port`, `:port`, `[ipv6]` or a URL. Only the first four get the usual port."""
    from urllib.parse import urlsplit

    has_scheme = "://" in address
    try:
        parts = urlsplit(address if has_scheme else f"http://{address}")
        port = parts.port or (None if has_scheme else usual_port)
        if parts.scheme not in ("http", "https") or re.search(r"\s", address):
            raise ValueError
    except ValueError:
        raise WireloomError(
            f"{address!r} is not a server's address. Write it like http://localhost:{usual_port}."
        ) from None
    # An address that a server binds to, meaning "all", is not one that a client can call.
    name = parts.hostname or "0.0.0.0"
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(name, name)
    place = (f"[{name}]" if ":" in name else name) + (f":{port}" if port else "")
    return f"{parts.scheme}://{place}{parts.path.rstrip('/')}"


def is_loopback(url: str) -> bool:
    from ipaddress import ip_address
    from urllib.parse import urlsplit

    name = urlsplit(url).hostname or ""
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")

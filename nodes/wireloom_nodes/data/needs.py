"""What the everyday nodes can do outside the graph, for the list shown before a first run."""

from collections.abc import Iterator

from wireloom.graph import Node
from wireloom.pack import Need


def written_path(node: Node) -> Iterator[Need]:
    yield Need("write", str(node.values.get("path", "")))


def requested_url(node: Node) -> Iterator[Need]:
    """Without its query, which may hold a key, and any name before an @, which may mislead."""
    url = str(node.values.get("url", "")).strip().partition("?")[0]
    scheme, mark, rest = url.partition("://")
    host, slash, path = rest.partition("/")
    if mark and "\\" not in host and "#" not in host:
        url = f"{scheme}://{host.rpartition('@')[2]}{slash}{path}"
    method = "" if "method" in node.wires else str(node.values.get("method", "GET"))
    yield Need("host", url and f"{method} {url}".strip())

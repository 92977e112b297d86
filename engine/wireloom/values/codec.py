"""Values as JSON text and back, exactly. Nothing is ever pickled."""

import binascii
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from wireloom.errors import WireloomError
from wireloom.values.objects import SKIPPED, Call, File, Image, Table

TAG = "$wireloom"
_TAG_KEY = f'"{TAG}":'


class Stored:
    """Stands for a large value that is kept apart, by the digest of its JSON."""

    __slots__ = ("digest",)

    def __init__(self, digest: str) -> None:
        self.digest = digest


class _Disguised:
    """A user's object that holds our tag as a key, and must not be read back as one of ours."""

    def __init__(self, pairs: list[list[Any]]) -> None:
        self.pairs = pairs


def _disguise(value: Any) -> Any:
    match value:
        case dict():
            inner = {key: _disguise(item) for key, item in value.items()}
            return _Disguised([list(pair) for pair in inner.items()]) if TAG in inner else inner
        case list() | tuple():
            return [_disguise(item) for item in value]
        case Table():
            return Table(value.columns, _disguise(value.rows))
        case Call():
            return Call(**_disguise(value.fields()))
    return value


class Codec:
    """Not for sharing between threads.

    Images and bytes are written inline, unless `keep` stores them and returns a digest, which
    `locate` turns back into a file.
    """

    def __init__(
        self,
        keep: Callable[[Image | bytes], str] | None = None,
        locate: Callable[[str], Path] | None = None,
    ) -> None:
        self._keep, self._locate, self._tags = keep, locate, 0
        self._encode = json.JSONEncoder(
            default=self._tag, separators=(",", ":"), check_circular=False
        ).encode
        self._decode_tagged = json.JSONDecoder(object_hook=self._untag).decode
        self._decode_plain = json.JSONDecoder().decode

    def dumps(self, value: Any) -> str:
        self._tags = 0
        text = self._encode(value)
        return text if text.count(_TAG_KEY) == self._tags else self._encode(_disguise(value))

    def loads(self, text: str) -> Any:
        return (self._decode_tagged if _TAG_KEY in text else self._decode_plain)(text)

    def _tag(self, value: Any) -> dict[str, Any]:
        self._tags += 1
        match value:
            case Image() | bytes():
                kind = "bytes" if isinstance(value, bytes) else "image"
                if self._keep:
                    return {TAG: kind, "blob": self._keep(value)}
                source = value if isinstance(value, bytes) else value.source
                if isinstance(source, Path):
                    return {TAG: kind, "path": str(source)}
                return {TAG: kind, "data": binascii.b2a_base64(source, newline=False).decode()}
            case File():
                return {TAG: "file", "path": str(value)}
            case Table():
                return {TAG: "table", "columns": value.columns, "rows": value.rows}
            case Call():
                return {TAG: "call", "fields": value.fields()}
            case Stored():
                return {TAG: "stored", "blob": value.digest}
            case _Disguised():
                return {TAG: "object", "pairs": value.pairs}
        if value is SKIPPED:
            return {TAG: "skipped"}
        raise WireloomError(f"a value of type {type(value).__name__} cannot travel on a wire")

    def _untag(self, data: dict[str, Any]) -> Any:
        match data.get(TAG):
            case None:
                return data
            case "image":
                return Image(self._source(data), data.get("blob", ""))
            case "bytes":
                return Image(self._source(data)).data
            case "stored":
                return self.loads(Image(self._source(data)).data.decode())
            case "file":
                return File(data["path"])
            case "table":
                return Table(data["columns"], data["rows"])
            case "call":
                return Call(**data["fields"])
            case "object":
                return dict(data["pairs"])
        return SKIPPED

    def _source(self, data: dict[str, Any]) -> bytes | Path:
        if self._locate and "blob" in data:
            return self._locate(data["blob"])
        return Path(data["path"]) if "path" in data else binascii.a2b_base64(data["data"])

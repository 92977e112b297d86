"""Values as JSON for a caller who shares no files with us. A file is a `data:` URL."""

import base64
import binascii
import json
import mimetypes
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, unquote_to_bytes

from wireloom.errors import InputError, WireloomError
from wireloom.plan import Plan
from wireloom.serve.offer import innermost
from wireloom.settings import Limits, mask
from wireloom.signature import Port, json_schema
from wireloom.values import BYTES, FILE, IMAGE, Composed, File, Image, Part, Type, confine, to_json

ATTACHED = (FILE, IMAGE, BYTES)
DATA_URL = "A data: URL, such as data:text/csv;name=rows.csv;base64,YSxiCg=="
_DATA_URL = re.compile(r"data:([^;,]*)((?:;[^;,]*)*),(.*)", re.S | re.I)


def dumps(data: Any) -> str:
    """Keys are hidden, and half an emoji is escaped."""
    return mask(json.dumps(data, ensure_ascii=False)).encode(errors="backslashreplace").decode()


def media_type(value: Image | File | bytes) -> str:
    if isinstance(value, Image):
        return f"image/{value.format}"
    guess = mimetypes.guess_type(value.path.name)[0] if isinstance(value, File) else None
    return guess or "application/octet-stream"


def data_url(value: Image | File | bytes) -> str:
    """A folder has no content, so it is just its name."""
    kind = media_type(value)
    if isinstance(value, File):
        if value.path.is_dir():
            return value.path.name
        kind, value = f"{kind};name={quote(value.path.name)}", value.path.read_bytes()
    data = value.data if isinstance(value, Image) else value
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def outputs_json(outputs: Mapping[str, Any]) -> dict[str, Any]:
    return {name: to_json(value, data_url) for name, value in outputs.items()}


def schema_of(ports: Mapping[str, Port], files: str, *, outputs: bool = False) -> dict[str, Any]:
    """`files` says how a file is written. An output is null if it was skipped."""
    schema = json_schema(ports)
    for name, port in ports.items():
        field = schema["properties"][name]
        if innermost(port.type) in ATTACHED:
            field["description"] = f"{port.help} {files}".strip()
            field.pop("default", None)
        while outputs and "type" in field:
            field["type"] = [field["type"], "null"]
            field = field.get("items", {})
    return schema


def read_data_url(text: Any) -> tuple[str, bytes]:
    """A name for the file, and its content."""
    found = _DATA_URL.fullmatch(text) if isinstance(text, str) else None
    if not found:
        raise WireloomError(f"it takes the file itself, never a path or an address. {DATA_URL}")
    parameters = dict(part.partition("=")[::2] for part in found[2].split(";"))
    try:
        data = unquote_to_bytes(found[3])
        if "base64" in parameters:
            data = base64.b64decode(b"".join(data.split()), validate=True)
    except (binascii.Error, UnicodeError):
        raise WireloomError("its data: URL is not valid base64.") from None
    usual = f"upload{mimetypes.guess_extension(found[1]) or ''}"
    return unquote(parameters.get("name", "")) or usual, data


def read_image(data: bytes, limits: Limits) -> Image:
    import PIL.Image

    try:
        width, height = Image(data).size
    except (OSError, ValueError, PIL.Image.DecompressionBombError):
        raise WireloomError("that is not a picture that can be read.") from None
    limits.check("image_pixels", width * height, "the picture has {} pixels")
    return Image(data)


class Uploads:
    """The files that came with one call. Paths are taken only within `readable`, if that is set."""

    def __init__(self, limits: Limits, readable: Path | None = None) -> None:
        self._limits, self._readable = limits, readable
        self._folders: list[tempfile.TemporaryDirectory[str]] = []

    def inputs(self, plan: Plan, given: Mapping[str, Any]) -> dict[str, Any]:
        """Null leaves an input to its default. Raises InputError."""
        inputs, ports = {}, plan.signature.inputs
        for name, value in given.items():
            try:
                if name not in ports:
                    inputs[name] = value
                elif value is not None:
                    attached = innermost(ports[name].type) in ATTACHED
                    inputs[name] = self._value(value, ports[name].type) if attached else value
            except WireloomError as error:
                raise InputError(f"input '{name}': {error}") from None
        return inputs

    def _value(self, value: Any, kind: Type) -> Any:
        if kind.item:
            items = value if isinstance(value, list) else [value]
            return [self._value(item, kind.item) for item in items]
        if isinstance(value, Image):
            return value
        if self._readable and isinstance(value, str) and not value.startswith("data:"):
            try:
                return File(confine(Composed([Part(value, typed=False)]), self._readable))
            except WireloomError:
                raise WireloomError(f"only files within {self._readable} can be used.") from None
        name, data = read_data_url(value)
        if kind == IMAGE:
            return read_image(data, self._limits)
        return data if kind == BYTES else self._keep(name, data)

    def _keep(self, name: str, data: bytes) -> File:
        from pathvalidate import sanitize_filename

        self._folders.append(tempfile.TemporaryDirectory(prefix="wireloom-"))
        name = sanitize_filename(name[-100:].encode(errors="replace").decode(), "_").strip(". ")
        path = Path(self._folders[-1].name, name or "upload")
        path.write_bytes(data)
        return File(path)

    def close(self) -> None:
        for folder in self._folders:
            folder.cleanup()

"""The text in a PNG, read and replaced without decoding a pixel."""

import struct
import zlib
from collections.abc import Iterator, Mapping

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_TEXT = (b"tEXt", b"zTXt", b"iTXt")
_DAMAGED = "the picture is damaged or cut short."


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Each chunk's kind, and all its bytes. Raises ValueError if they are not a whole PNG."""
    if not data.startswith(SIGNATURE):
        raise ValueError("it is not a PNG picture.")
    start, kind = len(SIGNATURE), b""
    while kind != b"IEND":
        end = start + 12 + int.from_bytes(data[start : start + 4])
        if end > len(data):
            raise ValueError(_DAMAGED)
        kind = data[start + 4 : start + 8]
        yield kind, memoryview(data)[start:end]
        start = end


def _decode(kind: bytes, body: bytes, most: int) -> str:
    packed = kind == b"zTXt"
    if kind == b"iTXt":
        packed, body = body[:1] == b"\1", body[2:].split(b"\0", 2)[-1]
    elif packed:
        body = body[1:]
    if packed:
        unpacker = zlib.decompressobj()
        try:
            body = unpacker.decompress(body, most)
        except zlib.error:
            raise ValueError(_DAMAGED) from None
        if not unpacker.eof:
            raise ValueError(f"its text is cut short, or longer than {most:,} bytes.")
    return body.decode("utf-8" if kind == b"iTXt" else "latin-1", "replace")


def read_text(data: bytes, key: str, most: int) -> str | None:
    """The text under this key, which may unpack to at most `most` bytes."""
    for kind, chunk in _chunks(data):
        if kind in _TEXT:
            name, _, body = bytes(chunk[8:-4]).partition(b"\0")
            if name == key.encode():
                return _decode(kind, body, most)
    return None


def _encode(key: str, text: str) -> bytes:
    # Some readers of `parameters` know only tEXt, which holds only Latin-1.
    form = b"tEXt%s\0%s" if text.isascii() else b"iTXt%s\0\0\0\0\0%s"
    body = form % (key.encode(), text.encode(errors="replace"))
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))


def with_text(data: bytes, texts: Mapping[str, str]) -> bytes:
    """The same pixels, with these texts in place of all that it had."""
    header, *rest = (chunk for kind, chunk in _chunks(data) if kind not in _TEXT)
    return b"".join([SIGNATURE, header, *(_encode(*entry) for entry in texts.items()), *rest])

"""A file's bytes, and the text that they hold."""

import contextlib
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, TextIO

from wireloom.errors import WireloomError, suggest
from wireloom.settings import Limits

Note = Callable[[str], object]
"""Told what was guessed or left out."""

# What editors and spreadsheets save. With every encoding allowed, short files are misjudged.
_SAVED_AS = (
    "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32",
    "cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "big5",
)  # fmt: skip
_DETECTED = 2**20
_FENCED = re.compile(r"\s*(`{3,})[\w-]*[ \t]*\n(.*\n)\1\s*", re.S)


@contextlib.contextmanager
def open_bytes(path: Path, limits: Limits) -> Iterator[BinaryIO]:
    try:
        if path.is_dir():
            raise WireloomError("it is a folder. list_files gives the files in it.")
        if not path.is_file():
            beside = [other.name for other in path.parent.glob("*")]
            raise WireloomError(f"there is no such file.{suggest(path.name, beside)}")
        limits.check("body_bytes", path.stat().st_size, "it has {} bytes")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise WireloomError(f"{error.strerror}.") from None


def read_bytes(path: Path, limits: Limits) -> bytes:
    with open_bytes(path, limits) as file:
        return file.read()


def _telling_part(file: BinaryIO) -> bytes:
    """Whole lines from the start, and from wherever there is more than ASCII."""
    part = b""
    while len(part) < _DETECTED and (block := file.read(_DETECTED // 16) + file.readline()):
        if not part or not block.isascii():
            part += block
        if b"\0" in part:  # UTF-16 and UTF-32 cannot be cut at a byte that ends a line
            file.seek(0)
            return file.read(_DETECTED)
    return part


@contextlib.contextmanager
def as_text(
    file: BinaryIO, encoding: str = "", note: Note = str, newline: str | None = None
) -> Iterator[TextIO]:
    """In `encoding`, or else in the one that it seems to have."""
    import chardet

    if not encoding:
        part = _telling_part(file)
        found = chardet.detect(part, max_bytes=len(part) + 1, include_encodings=_SAVED_AS)
        encoding = found["encoding"] or "utf-8"
        if not part.isascii() and not encoding.lower().startswith("utf"):
            note(f"Read as {encoding}. If letters look wrong, set `encoding`.")
        file.seek(0)
    try:
        text = io.TextIOWrapper(file, encoding, newline=newline)
    except LookupError:
        raise WireloomError(f"'{encoding}' is not an encoding. Try utf-8 or cp1252.") from None
    try:
        if text.read(1) != "\ufeff":
            text.seek(0)
        yield text
    except UnicodeError:
        raise WireloomError(
            f"it is not {encoding} text. Save it as plain text, or set `encoding`."
        ) from None


def decode(data: bytes, encoding: str = "", note: Note = str) -> str:
    """With `\\n` for line ends."""
    with as_text(io.BytesIO(data), encoding, note) as text:
        return text.read()


def unfence(text: str) -> str:
    """Without the Markdown fence that is around the whole of it, as in text copied from a chat."""
    fenced = _FENCED.fullmatch(text)
    return fenced[2] if fenced else text

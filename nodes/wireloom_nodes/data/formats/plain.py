"""A file's bytes, and the text that they hold."""

import io
import re
from collections.abc import Callable
from pathlib import Path

from wireloom.errors import WireloomError, suggest
from wireloom.settings import Limits

Note = Callable[[str], object]
"""Told what was guessed or left out."""

# What editors and spreadsheets save. With every encoding allowed, short files are misjudged.
_SAVED_AS = (
    "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32",
    "cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949", "big5",
)  # fmt: skip
_FENCED = re.compile(r"\s*(`{3,})[\w-]*[ \t]*\n(.*\n)\1\s*", re.S)


def read_bytes(path: Path, limits: Limits) -> bytes:
    try:
        if path.is_dir():
            raise WireloomError("it is a folder. list_files gives the files in it.")
        if not path.is_file():
            beside = [other.name for other in path.parent.glob("*")]
            raise WireloomError(f"there is no such file.{suggest(path.name, beside)}")
        limits.check("body_bytes", path.stat().st_size, "it has {} bytes")
        return path.read_bytes()
    except OSError as error:
        raise WireloomError(f"{error.strerror}.") from None


def decode(data: bytes, encoding: str = "", note: Note = str) -> str:
    """Text in `encoding`, or else in the one that it seems to have, with `\\n` for line ends."""
    import chardet

    if not encoding:
        found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_SAVED_AS)
        encoding = found["encoding"] or "utf-8"
        if not encoding.lower().startswith(("utf", "ascii")):
            note(f"Read as {encoding}. If letters look wrong, set `encoding`.")
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding).read().removeprefix("\ufeff")
    except LookupError:
        raise WireloomError(f"'{encoding}' is not an encoding. Try utf-8 or cp1252.") from None
    except UnicodeError:
        raise WireloomError(
            f"it is not {encoding} text. Save it as plain text, or set `encoding`."
        ) from None


def unfence(text: str) -> str:
    """Without the Markdown fence that is around the whole of it, as in text copied from a chat."""
    fenced = _FENCED.fullmatch(text)
    return fenced[2] if fenced else text

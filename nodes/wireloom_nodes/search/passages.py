"""Cutting documents into passages that know where they came from."""

import io
import json
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from typing import NamedTuple

from wireloom.errors import NodeError, WireloomError
from wireloom.settings import Limits
from wireloom.tables.plain import Note, decode, read_bytes
from wireloom_nodes.clients.embed import kept

_SECTION = re.compile(r"^(?=#{1,6} )", re.M)
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


class Passage(NamedTuple):
    """`place` is such as `page 3` or `line 12`."""

    source: str
    place: str
    text: str


def chunks(text: str, size: int, overlap: int) -> list[tuple[int, str]]:
    """Each with its offset. They end at paragraphs if they can, else at lines, sentences, words."""
    from semchunk.semchunk import chunk

    if overlap * 2 > size:
        raise NodeError(f"`overlap` is {overlap}, but can be at most half of `size`, {size}.")
    found = chunk(text, size, len, memoize=False, offsets=True, overlap=overlap or None)
    pieces = ((end - len(one.lstrip()), one.strip()) for one, (_, end) in zip(*found, strict=True))
    return [(start, piece) for start, piece in pieces if piece]


def by_line(text: str, size: int, overlap: int) -> Iterator[tuple[str, str]]:
    """A Markdown heading starts a new passage, unless another heading has just done so."""
    line, section = 1, ""
    for part in [*_SECTION.split(text.replace("\r\n", "\n")), None]:
        section += part or ""
        if part is not None and "\n" not in part.strip():
            continue
        counted = 0
        for start, piece in chunks(section, size, overlap):
            line, counted = line + section.count("\n", counted, start), start
            yield f"line {line}", piece
        line, section = line + section.count("\n", counted), ""


class _PageText(HTMLParser):
    """A page's words, each on the line that it has in the file."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._line, self._hidden = 1, False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._hidden = tag in ("script", "style")
        self.parts += [] if tag in ("a", "b", "i", "em", "strong", "span") else [" "]

    def handle_endtag(self, tag: str) -> None:
        self._hidden = False

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            line = self.getpos()[0]
            self.parts += ["\n" * (line - self._line), data]
            self._line = line + data.count("\n")


def _word_text(data: bytes, limits: Limits) -> str:
    import zipfile
    from xml.etree import ElementTree

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as package:
            body = package.getinfo("word/document.xml")
            limits.check("body_bytes", body.file_size, "it unpacks to {} bytes")
            paragraphs = ElementTree.fromstring(package.read(body)).iter(f"{_WORD}p")
    except WireloomError:
        raise
    except Exception as error:  # A damaged file can raise anything.
        raise WireloomError(f"it is damaged, or not a Word file ({error}).") from None
    gaps = {f"{_WORD}t": "", f"{_WORD}tab": " ", f"{_WORD}br": " "}
    return "\n".join(
        "".join(part.text or gaps[part.tag] for part in paragraph.iter() if part.tag in gaps)
        for paragraph in paragraphs
    )


def _cut(
    data: bytes, suffix: str, size: int, overlap: int, limits: Limits, note: Note
) -> list[tuple[str, str]]:
    from wireloom_nodes.data.formats.pdf import pdf_pages

    if suffix == ".pdf":
        pages = enumerate(pdf_pages(data, limits, note), 1)
        return [
            (f"page {n}", piece) for n, page in pages for _, piece in chunks(page, size, overlap)
        ]
    if suffix == ".docx":
        found = by_line(_word_text(data, limits), size, overlap)
        return [(place.replace("line", "paragraph"), piece) for place, piece in found]
    text = decode(data, "", note)
    if suffix in (".html", ".htm"):
        page = _PageText()
        page.feed(text)
        page.close()
        text = "".join(page.parts)
    return list(by_line(text, size, overlap))


def of_file(
    path: Path, source: str, size: int, overlap: int, limits: Limits, note: Note
) -> list[Passage]:
    """A file whose content is unchanged is not taken apart again."""
    data, suffix = read_bytes(path, limits), path.suffix.lower()
    key = kept.key("passages", suffix, f"{size} {overlap}", data)
    if not (known := kept.get([key])):
        known = {key: json.dumps(_cut(data, suffix, size, overlap, limits, note)).encode()}
        kept.put(known)
    return [Passage(source, place, text) for place, text in json.loads(known[key])]

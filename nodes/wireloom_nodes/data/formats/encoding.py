"""A value as the bytes of a file, by the file's extension."""

import contextlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from wireloom.errors import WireloomError
from wireloom.settings import Limits
from wireloom.tables.files import (
    TABLE_SUFFIXES,
    as_table,
    collect,
    encode_table,
    text_table,
)
from wireloom.tables.plain import read_bytes, unfence
from wireloom.tables.structured import (
    DATA_SUFFIXES,
    YAML_SUFFIXES,
    encode_data,
    parse_data,
)
from wireloom.values import Composed, File, Image, Table, describe, to_json, to_text
from wireloom_nodes.data.formats import pictures
from wireloom_nodes.data.formats.page import blocks, html_page
from wireloom_nodes.data.wired import escaped, filled_json

Attach = Callable[[Image | bytes], str]
"""Keeps what the format cannot hold in a file of its own, and gives the relative path."""

_GAP = "\ufffc"
_MARKDOWN, _HTML = (".md", ".markdown"), (".html", ".htm")
_NOT_WRITTEN = {
    ".pdf": ".html, and print that from a browser",
    **dict.fromkeys((".doc", ".docx", ".odt", ".pptx", ".epub"), ".html or .md"),
    **dict.fromkeys((".xls", ".xlsm", ".ods", ".parquet"), ".xlsx or .csv"),
    **dict.fromkeys((".heic", ".heif", ".ico"), ".png or .jpg"),
}


def utf8(text: str) -> bytes:
    # Half an emoji, as a cut-off reply can end with, has no encoding.
    return text.encode(errors="replace")


def _plain(value: Any, attach: Attach, link: str = "{}") -> Any:
    def stand_in(other: Image | File | bytes) -> str:
        return str(other) if isinstance(other, File) else link.format(attach(other))

    if isinstance(value, Table):
        return Table(value.columns, to_json(value.rows, stand_in))
    return to_json(value, stand_in)


def _data_in(content: Any, suffix: str, limits: Limits) -> Any:
    """Text that spells a list or an object, as a model's reply may, counts as that data."""
    if isinstance(content, Composed) and not all(part.typed for part in content.parts):
        if content.parts[0].text.lstrip().startswith(("{", "[")):
            return parse_data(filled_json(content), ".json", limits)
        if suffix in YAML_SUFFIXES:
            raise WireloomError(
                "wired text could break typed YAML. Give `content` as data instead of text, "
                'such as {title: "{{title}}"}.'
            )
    if isinstance(content, str):
        with contextlib.suppress(WireloomError):
            if isinstance(data := parse_data(content, suffix, limits), dict | list):
                return data
    return content


def _picture(content: Any, suffix: str, limits: Limits) -> bytes:
    if isinstance(content, list) and len(content) == 1:
        content = content[0]
    if isinstance(content, File):
        content = pictures.checked_image(read_bytes(content.path, limits), limits)
    if not isinstance(content, Image):
        remedy = " Set `each: [content]` to write one file each." * isinstance(content, list)
        raise WireloomError(f"a {suffix} file takes an image, not {describe(content)}.{remedy}")
    return pictures.encode_image(content, pictures.FORMATS[suffix])


def _text_as_table(text: str, suffix: str, limits: Limits) -> Table:
    """Typed text is cut into cells before it is filled, so a wired comma starts no new one."""
    parts = text.parts if isinstance(text, Composed) else ()
    wired = iter([part.text for part in parts if not part.typed])
    outline = escaped(text, lambda _: _GAP) if isinstance(text, Composed) else text
    table = collect(text_table(outline, suffix, header_row=1), limits)
    if parts:
        for row in (table.columns, *table.rows):
            row[:] = [re.sub(_GAP, lambda _: next(wired, ""), cell) for cell in row]
    return table


def _table(content: Any, suffix: str, limits: Limits, attach: Attach) -> bytes:
    content = _data_in(content, ".json", limits)
    if isinstance(content, str):
        try:
            content = _text_as_table(content, suffix, limits)
        except WireloomError as error:
            raise WireloomError(f"the text is not a table: {error}") from None
    table = as_table(content)
    limits.check("table_rows", len(table), "the table has {} rows")
    return encode_table(_plain(table, attach), suffix)


def _is_plain_text(content: Any) -> bool:
    parts = content.parts if isinstance(content, Composed) else ()
    return isinstance(content, str) and all(
        one.typed or isinstance(one.value, str) for one in parts
    )


def encode(content: Any, path: Path, limits: Limits, attach: Attach) -> bytes:
    suffix = path.suffix.lower()
    if isinstance(content, bytes):
        return content
    if isinstance(content, File) and content.path.suffix.lower() == suffix:
        return read_bytes(content.path, limits)
    if suffix in _NOT_WRITTEN:
        raise WireloomError(f"{suffix} files are not written. Use {_NOT_WRITTEN[suffix]}.")
    if suffix in pictures.FORMATS:
        return _picture(content, suffix, limits)
    if isinstance(content, File):
        raise WireloomError(f"to turn {content.path.name} into another format, read it first.")
    if suffix in TABLE_SUFFIXES:
        return _table(content, suffix, limits, attach)
    if suffix in DATA_SUFFIXES:
        data = _data_in(content, suffix, limits)
        if type(content) is str and data is not content and suffix in YAML_SUFFIXES:
            return utf8(unfence(content))  # with its comments
        data = data.records() if isinstance(data, Table) else data
        return utf8(encode_data(_plain(data, attach), suffix))
    if suffix in _HTML:
        return utf8(html_page(content, path.stem))
    if suffix in _MARKDOWN and not _is_plain_text(content):
        shown = (to_text(_plain(block, attach, "![](<{}>)")) for block in blocks(content))
        return utf8("\n\n".join(shown) + "\n")
    if isinstance(content, Image):
        raise WireloomError(f"an image cannot be a {suffix} file. Use .png, .jpg or .webp.")
    return utf8(to_text(_plain(content, attach)))

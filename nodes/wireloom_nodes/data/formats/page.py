"""One self-contained HTML page from Markdown text, tables, images and lists of those."""

import base64
import functools
import re
from collections.abc import Iterator
from html import escape, unescape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wireloom.errors import WireloomError
from wireloom.values import Composed, Image, Part, Table, fill_gaps, to_text
from wireloom_nodes.data.formats.pictures import encode_image

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_TYPED_HTML = re.compile(r"\s*<[a-zA-Z!]|[^`]*</\w+>[^`]*\Z")
_IN_TAG = re.compile(r"""<[a-z](?:"[^"]*"|'[^']*'|[^"'>])*(?:"[^"]*|'[^']*)?\Z""", re.I)
_IN_ATTRIBUTE = re.compile(r"""([\w:-]+)\s*=\s*(?:"([^"]*)|'([^']*)|([^\s"']*))\Z""")
_IN_CODE = re.compile(r"<(script|style)\b(?:(?!</\1).)*\Z", re.I | re.S)
_LINKS = ("href", "xlink:href", "src", "action", "formaction", "data")


def blocks(content: Any) -> Iterator[Any]:
    """What a document shows, in order: texts, tables, images and objects. Null shows nothing."""
    if isinstance(content, Composed):
        text = ""
        for part in content.parts:
            if isinstance(part.value, Image | Table | list):
                yield from blocks([text, part.value])
                text = ""
            else:
                text += _wired_text(part)
        yield from blocks(text)
    elif isinstance(content, list):
        present = [item for item in fill_gaps(content) if item is not None]
        if present and all(isinstance(item, dict) for item in present):
            yield Table.from_records(present)
        else:
            for item in present:
                yield from blocks(item)
    elif isinstance(content, Image | Table | dict):
        yield content
    elif content is not None and (text := to_text(content)).strip():
        yield text.strip("\n")


def _wired_text(part: Part) -> str:
    return "" if not part.typed and part.value is None else part.text


@functools.cache
def _markdown() -> "MarkdownIt":
    """With no raw HTML and no pictures by address, so that a model's text fetches nothing."""
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default", {"breaks": True}).disable("image")


def _address(image: Image) -> str:
    form = image.format if image.format in ("jpeg", "webp", "gif", "avif") else "png"
    return f"data:image/{form};base64,{base64.b64encode(encode_image(image, form)).decode()}"


def _cell(value: Any) -> str:
    if isinstance(value, list) and any(isinstance(item, Image) for item in value):
        return "".join(map(_cell, value))
    if isinstance(value, Image | Table):
        return _block(value)
    return "" if value is None else escape(to_text(value))


def _block(block: Any) -> str:
    match block:
        case Image():
            return f'<img alt="" src="{_address(block)}">'
        case Table():
            head = "".join(f"<th>{escape(name)}</th>" for name in block.columns)
            rows = ("".join(f"<td>{_cell(cell)}</td>" for cell in row) for row in block.rows)
            body = "".join(f"<tr>{row}</tr>\n" for row in rows)
            return (
                f'<div class="table{" wide" * (len(block.columns) > 3)}"><table>'
                f"<thead><tr>{head}</tr></thead>\n<tbody>{body}</tbody></table></div>"
            )
        case dict():
            entries = (
                f"<dt>{escape(key)}</dt><dd>{_body(item)}</dd>" for key, item in block.items()
            )
            return f"<dl>{''.join(entries)}</dl>"
    return str(_markdown().render(block))


def _body(content: Any) -> str:
    return "\n".join(map(_block, blocks(content)))


def _with_contents(body: str) -> str:
    """Three or more sections get a list of links before the first of them."""
    heading = re.compile(r"<h2>(.*?)</h2>", re.S)
    links: list[str] = []

    def anchor(match: re.Match[str]) -> str:
        name = f"section-{len(links) + 1}"
        links.append(f'<a href="#{name}">{re.sub("<.*?>", "", match[1])}</a>')
        return f'<h2 id="{name}">{match[1]}</h2>'

    body = heading.sub(anchor, body)
    return body.replace("<h2 ", f"<nav>{''.join(links)}</nav>\n<h2 ", 1) if links[2:] else body


def _escape_part(part: Part, before: str) -> str:
    """A wired part of typed HTML, made harmless for the place that the typed text `before` is."""
    tag = _IN_TAG.search(before)
    attribute = _IN_ATTRIBUTE.search(tag[0]) if tag else None
    name = attribute[1].lower() if attribute else ""
    code = _IN_CODE.search(before) or name.startswith("on") or name == "srcdoc"
    if code or (tag and not attribute) or before.endswith("<"):
        if isinstance(part.value, int | float):
            return part.text
        raise WireloomError(
            f"the placeholder after {before[-30:]!r} is where HTML holds code, so only a number "
            "can go there. Put it between tags or in a data- attribute."
        )
    if not attribute:
        nested = isinstance(part.value, Image | Table | list)
        return _body(part.value) if nested else escape(_wired_text(part))
    if isinstance(part.value, Image):
        return _address(part.value)
    text = _wired_text(part)
    if name in _LINKS and not any(attribute.groups()[1:]):
        scheme = re.match(r"([a-z][a-z0-9+.-]*):", re.sub(r"[\x00-\x20]", "", text).lower())
        if scheme and scheme[1] not in ("http", "https", "mailto", "tel"):
            return "#"
    # More than escape() does, since the attribute may have no quotes.
    return re.sub(r"[^\w./:#-]", lambda match: f"&#{ord(match[0])};", text)


def _filled_html(content: Composed) -> str:
    filled, typed = [], ""
    for part in content.parts:
        filled.append(part.text if part.typed else _escape_part(part, typed))
        typed += part.text if part.typed else ""
    return "".join(filled)


def html_page(content: Any, name: str) -> str:
    """Only what the graph's author typed is HTML. `name` is the title if there is no heading."""
    parts = content.parts if isinstance(content, Composed) else ()
    if _TYPED_HTML.match("".join(part.text if part.typed else "…" for part in parts)):
        body, policy = _filled_html(content), ""
        if re.match(r"\s*<(!doctype|html)", body, re.I):
            return body if re.search(r"<meta[^>]+charset", body, re.I) else "\ufeff" + body
    else:
        body = _with_contents(_body(content))
        policy = f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
    heading = re.search(r"<h1>(.*?)</h1>", body, re.S)
    title = unescape(re.sub("<.*?>", "", heading[1])) if heading else name
    style = Path(__file__).with_name("page.css").read_text("utf-8")
    return (
        f'<!doctype html>\n<html>\n<head>\n<meta charset="utf-8">\n{policy}'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>\n{style}</style>\n</head>\n"
        f'<body>\n<main dir="auto">\n{body}\n</main>\n</body>\n</html>\n'
    )

"""Captions and contact sheets, as pixels."""

import math
from collections.abc import Callable, Sequence

import PIL.Image
import PIL.ImageDraw
import PIL.ImageOps

from wireloom.errors import NodeError
from wireloom.settings import Limits
from wireloom.values import File, Image
from wireloom_nodes.image.lettering import Font, font_for, line_height, wrapped
from wireloom_nodes.image.pixels import check_size, opaque, opened

_INK, _EMPTY = "#202124", "#e8eaed"
_LONGEST_CAPTION = 5000

Log = Callable[[str], None]


def _font(text: str, size: int, file: File | None, log: Log) -> Font:
    font, lacking = font_for(text, size, file)
    if lacking:
        log(f"The font has no {lacking[:40]}. Give one that has as `font`.\n")
    return font


def _write(
    picture: PIL.Image.Image, lines: Sequence[str], font: Font, x: float, top: float, ink: str
) -> None:
    """Centred on `x`."""
    draw, height = PIL.ImageDraw.Draw(picture), line_height(font)
    for number, line in enumerate(lines):
        draw.text((x, top + (number + 0.5) * height), line, ink, font, anchor="mm")


def captioned(
    picture: PIL.Image.Image,
    text: str,
    place: str,
    size: int | None,
    file: File | None,
    limits: Limits,
    log: Log,
) -> PIL.Image.Image:
    if len(text) > _LONGEST_CAPTION:
        raise NodeError(
            f"a caption has at most {_LONGEST_CAPTION:,} characters, not {len(text):,}."
        )
    width, beside = picture.width, place in ("above", "below")
    font = _font(text, size or max(width // 24, 10), file, log)
    while True:
        margin = round(font.size * 0.6)
        lines = wrapped(text, font, width - 2 * margin)
        height = len(lines) * line_height(font) + 2 * margin
        if size or font.size <= 10 or height <= picture.height / 3:
            break
        font = font.font_variant(size=max(int(font.size * 0.9), 10))
    if not lines:
        return picture
    if beside:
        result = PIL.Image.new(
            picture.mode, check_size(width, picture.height + height, limits), "white"
        )
        result.paste(picture, (0, height if place == "above" else 0))
        top = 0 if place == "above" else picture.height
    elif height > picture.height:
        raise NodeError("the caption does not fit on the picture. Shorten it, or place it `below`.")
    else:
        top, result = 0 if place == "top" else picture.height - height, picture.convert("RGBA")
        result.alpha_composite(PIL.Image.new("RGBA", (width, height), "#000000a0"), (0, top))
    _write(result, lines, font, width / 2, top + margin, _INK if beside else "white")
    result.info = picture.info
    return result.convert(picture.mode)


def _columns(count: int, rows: Sequence[str], columns: Sequence[str], labels: Sequence[str]) -> int:
    across = len(columns) or (count // len(rows) if rows else math.ceil(math.sqrt(count)))
    if (rows and len(rows) * across != count) or (columns and count % across):
        given = {"row": rows, "column": columns}
        named = " and ".join(f"{len(some)} {what} labels" for what, some in given.items() if some)
        raise NodeError(
            f"{named} do not fit {count} pictures. Wire the lists that `grid` ran over."
        )
    if labels and len(labels) != count:
        raise NodeError(f"there are {len(labels)} labels for {count} pictures.")
    return across


def sheet(
    images: Sequence[Image | None],
    rows: Sequence[str],
    columns: Sequence[str],
    labels: Sequence[str],
    title: str,
    side: int,
    file: File | None,
    limits: Limits,
    log: Log,
) -> PIL.Image.Image:
    first = next(filter(None, images), None)
    if first is None:
        raise NodeError("there are no pictures to put on the sheet.")
    across = _columns(len(images), rows, columns, labels)
    down, shape = math.ceil(len(images) / across), opened(first, limits, "images").size
    cell = [max(round(length * side / max(shape)), 1) for length in shape]
    font = _font("".join([*rows, *columns, *labels, title, "…"]), max(side // 16, 12), file, log)
    gap, line = max(side // 40, 4), line_height(font)
    left = gap + (
        min(max(font.getlength(row[:200]) for row in rows), side * 0.8) + 2 * gap if rows else 0
    )
    left = round(left)
    heads = [wrapped(text, font, cell[0], 3) for text in columns]
    notes = [wrapped(text, font, cell[0], 3) for text in labels]
    pitch = cell[0] + gap, cell[1] + gap + max(map(len, notes), default=0) * line
    width = left + across * pitch[0]
    heading = wrapped(title, font, width - 2 * gap, 3)
    under_title = gap + len(heading) * line + gap * bool(heading)
    top = under_title + max(map(len, heads), default=0) * line + gap * bool(heads)
    page = PIL.Image.new("RGB", check_size(width, top + down * pitch[1], limits), "white")
    _write(page, heading, font, width / 2, gap, _INK)
    for number, lines in enumerate(heads):
        _write(page, lines, font, left + number * pitch[0] + cell[0] / 2, under_title, _INK)
    for number, text in enumerate(rows):
        lines = wrapped(text, font, left - 2 * gap, max(cell[1] // line, 1))
        middle = top + number * pitch[1] + cell[1] / 2
        _write(page, lines, font, left / 2, middle - len(lines) * line / 2, _INK)
    for number, image in enumerate(images):
        x, y = left + number % across * pitch[0], top + number // across * pitch[1]
        page.paste(_EMPTY, (x, y, x + cell[0], y + cell[1]))
        if image:
            picture = opaque(opened(image, limits, "images"))
            small = PIL.ImageOps.contain(picture, (cell[0], cell[1]), PIL.Image.Resampling.LANCZOS)
            page.paste(small, (x + (cell[0] - small.width) // 2, y + (cell[1] - small.height) // 2))
        if notes:
            _write(page, notes[number], font, x + cell[0] / 2, y + cell[1], _INK)
    return page

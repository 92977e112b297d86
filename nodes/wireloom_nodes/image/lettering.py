"""Text for pictures: a font that has its letters, and lines that fit."""

import functools
import re
from contextlib import suppress

import PIL.ImageFont

from wireloom.errors import NodeError
from wireloom.values import File

Font = PIL.ImageFont.FreeTypeFont

# Pillow looks these up among the fonts of Linux, macOS and Windows.
_FAMILIES = (
    "DejaVuSans.ttf", "segoeui.ttf", "Helvetica.ttc", "NotoSans-Regular.ttf", "Arial Unicode.ttf",
    "NotoSansCJK-Regular.ttc", "msyh.ttc", "YuGothR.ttc", "malgun.ttf", "Nirmala.ttf",
    "DroidSansFallbackFull.ttf",
)  # fmt: skip
_NO_LETTER = "\U0010ffff"


@functools.cache
def _installed() -> list[Font]:
    fonts = []
    for name in _FAMILIES:
        with suppress(OSError):
            fonts.append(PIL.ImageFont.truetype(name, 16))
    built_in = PIL.ImageFont.load_default(16)
    assert isinstance(built_in, Font)
    return [*fonts, built_in]


def _lacking(font: Font, text: str) -> str:
    box = bytes(font.getmask(_NO_LETTER))
    return "".join(c for c in sorted(set(text)) if c.strip() and bytes(font.getmask(c)) == box)


def font_for(text: str, size: int, file: File | None = None) -> tuple[Font, str]:
    """The font that has most of these letters, and those that it lacks."""
    try:
        fonts = [PIL.ImageFont.truetype(file.path, 16)] if file else _installed()
    except OSError:
        raise NodeError(f"{file} is not a font. Give a .ttf or .otf file.") from None
    lacking, font = min(((_lacking(one, text), one) for one in fonts), key=lambda at: len(at[0]))
    return font.font_variant(size=max(size, 1)), lacking


def wrapped(text: str, font: Font, width: float, most: int | None = None) -> list[str]:
    """Lines no wider than `width`. Past `most` of them, the last ends in an ellipsis."""
    lines: list[str] = []
    for paragraph in text.strip().splitlines():
        lines.append("")
        for word in re.findall(r"\s*\S+", paragraph):
            too_long = font.getlength(word.strip()[:500]) > width
            for piece in word if too_long else [word]:
                if lines[-1] and font.getlength(lines[-1] + piece) > width:
                    lines.append("")
                lines[-1] = (lines[-1] + piece).lstrip()
                if most and len(lines) > most:
                    return [*lines[: most - 1], lines[most - 1][:-2].rstrip() + "…"]
    return lines


def line_height(font: Font) -> int:
    return round(font.size * 1.3)

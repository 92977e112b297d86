"""A source picture, mask and guide made fit for any back end, and put back on the result."""

import math
from typing import NamedTuple

import PIL.Image
import PIL.ImageChops
import PIL.ImageFilter
import PIL.ImageOps

from wireloom.errors import NodeError
from wireloom.settings import Limits
from wireloom.values import Image
from wireloom_nodes.clients.image import Brief
from wireloom_nodes.image.pixels import check_size, encoded, opaque, opened, size_like

LARGEST_UNASKED = 1024 * 1024
"""A larger photo is painted at about this many pixels, unless the node gives a size."""

_LANCZOS = PIL.Image.Resampling.LANCZOS


class _Source(NamedTuple):
    picture: PIL.Image.Image
    mask: PIL.Image.Image | None


def _mask(image: Image, size: tuple[int, int], limits: Limits) -> PIL.Image.Image:
    """White where the picture is to be repainted."""
    drawn = opened(image, limits, "mask")
    if abs(drawn.width / drawn.height / (size[0] / size[1]) - 1) > 0.02:
        raise NodeError(
            f"the mask is {drawn.width}×{drawn.height} and the picture {size[0]}×{size[1]}. "
            "Give a mask of the picture's shape."
        )
    mask = drawn.convert("L")
    if drawn.mode == "RGBA":
        alpha = drawn.getchannel("A")
        counts = mask.histogram(alpha.point(lambda level: 255 * (level > 127)))
        shades = [shade for shade, count in enumerate(counts) if count]
        # Strokes of one colour mark the area. On black or on a photo, the erased part does.
        strokes = not shades or (shades[0] > 16 and shades[-1] - shades[0] < 16)
        mask = alpha if strokes else PIL.ImageOps.invert(alpha)
    if not mask.point(lambda level: level > 127).getbbox():
        raise NodeError("the mask marks nothing. Paint it white where the picture should change.")
    return mask.resize(size, PIL.Image.Resampling.BILINEAR)


def _source(image: Image, mask: Image | None, limits: Limits) -> _Source:
    picture = opened(image, limits)
    return _Source(picture, _mask(mask, picture.size, limits) if mask else None)


def _fitted(picture: PIL.Image.Image, size: tuple[int, int], crop: bool) -> PIL.Image.Image:
    return PIL.ImageOps.fit(picture, size, _LANCZOS) if crop else picture.resize(size, _LANCZOS)


def prepared(brief: Brief, limits: Limits) -> Brief:
    """The brief with a size, and its pictures upright, opaque and of that size."""
    source = brief.image and _source(brief.image, brief.mask, limits)
    guide = opened(brief.guide, limits, "guide") if brief.guide else None
    model = source.picture if source else guide
    assert model
    width, height = size_like(model.size, brief.width, brief.height)
    if not brief.width and not brief.height:
        scale = min(math.sqrt(LARGEST_UNASKED / (width * height)), 1)
        width, height = width * scale, height * scale
    size = check_size(max(round(width / 8), 1) * 8, max(round(height / 8), 1) * 8, limits)

    def sent(picture: PIL.Image.Image | None) -> Image | None:
        crop = bool(brief.width and brief.height) or picture is guide
        return encoded(_fitted(opaque(picture), size, crop)) if picture else None

    return brief._replace(
        width=size[0],
        height=size[1],
        image=sent(source.picture) if source else None,
        mask=sent(source.mask) if source else None,
        guide=sent(guide),
    )


def finished(painted: Image, asked: Brief, limits: Limits) -> Image:
    """The result with the source's transparency, and its very pixels outside the mask."""
    if not asked.image:
        return painted
    picture, mask = _source(asked.image, asked.mask, limits)
    if mask is None and picture.mode == "RGB":
        return painted
    result, crop = opened(painted, limits).convert("RGB"), bool(asked.width and asked.height)
    if mask and not asked.width and not asked.height:
        result = result.resize(picture.size, _LANCZOS)
    else:
        picture, mask = (
            _fitted(picture, result.size, crop),
            mask and _fitted(mask, result.size, crop),
        )
    if mask is None:
        result.putalpha(picture.getchannel("A"))
        return encoded(result)
    # The seam is softened on the mask's own side only.
    blurred = mask.filter(PIL.ImageFilter.GaussianBlur(max(picture.size) / 400))
    soft = PIL.ImageChops.darker(mask, blurred.point(lambda level: min(level * 3 // 2, 255)))
    picture.paste(result.convert(picture.mode), mask=soft)
    return encoded(picture)

"""Pictures as pixels: opening and encoding them, a few at a time and off the engine's loop."""

import asyncio
import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from wireloom.errors import NodeError, WireloomError
from wireloom.pack import Context
from wireloom.settings import Limits
from wireloom.values import Image

if TYPE_CHECKING:
    from PIL.Image import Image as Pixels

T = TypeVar("T")


class _Workbench(asyncio.Semaphore):
    """A decoded photo takes 50 MB, and `each` has hundreds of items in flight."""

    def __init__(self, _: Limits) -> None:
        super().__init__(min(os.cpu_count() or 1, 8))

    async def close(self) -> None:
        pass


async def pixel_work(run: Context, function: Callable[..., T], *arguments: Any) -> T:
    async with run.shared(_Workbench):
        return await run.thread(function, *arguments)


def opened(image: Image, limits: Limits, port: str = "image") -> "Pixels":
    """Upright, and RGB or, if any of it is transparent, RGBA."""
    from wireloom_nodes.data.formats.pictures import checked_image

    try:
        picture = checked_image(image.data, limits).to_pil()
    except WireloomError as error:
        name = f" ({image.source.name})" if isinstance(image.source, Path) else ""
        raise NodeError(f"input '{port}'{name}: {error}") from None
    if picture.mode.startswith("I;16"):
        picture = picture.point(lambda level: level / 256).convert("L")
    if picture.mode not in ("RGB", "RGBA", "P"):
        picture.info.pop("icc_profile", None)
    if picture.has_transparency_data:
        picture = picture.convert("RGBA")
        if picture.getchannel("A").getextrema() != (255, 255):
            return picture
    return picture if picture.mode == "RGB" else picture.convert("RGB")


def opaque(picture: "Pixels") -> "Pixels":
    """On white: the colours that hide under transparent parts are often garbage."""
    import PIL.Image

    if picture.mode != "RGBA":
        return picture
    flat = PIL.Image.new("RGB", picture.size, "white")
    flat.paste(picture, mask=picture)
    return flat


def encoded(picture: "Pixels", like: Image | None = None) -> Image:
    """A PNG, or a JPEG if what it is `like` is one. A camera's place and date are left behind."""
    buffer, profile = io.BytesIO(), picture.info.get("icc_profile")
    if like and like.format == "jpeg" and picture.mode == "RGB":
        picture.save(buffer, "JPEG", quality=95, icc_profile=profile, comment="")
    else:
        picture.save(buffer, "PNG", compress_level=3, icc_profile=profile)
    return Image(buffer.getvalue())


def check_size(width: float, height: float, limits: Limits) -> tuple[int, int]:
    size = max(round(width), 1), max(round(height), 1)
    limits.check("image_pixels", size[0] * size[1], "the picture would have {} pixels")
    return size


def size_like(size: tuple[int, int], width: int | None, height: int | None) -> tuple[float, float]:
    """A side that is not given keeps the proportions."""
    scale = width / size[0] if width else height / size[1] if height else 1
    return width or size[0] * scale, height or size[1] * scale

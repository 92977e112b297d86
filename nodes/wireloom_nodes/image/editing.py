"""The nodes that change pictures without a model."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

from wireloom.errors import NodeError
from wireloom.pack import Context, Step, node
from wireloom.signature import Hint
from wireloom.values import File, Image, to_text
from wireloom_nodes.image.pixels import check_size, encoded, opened, pixel_work, size_like

if TYPE_CHECKING:
    from PIL.Image import Image as Pixels

Side = Annotated[int | None, Hint(minimum=1)]
Offset = Annotated[int | None, Hint(minimum=0)]
FontFile = Annotated[File | None, Hint(advanced=True)]


async def _edited(
    run: Context, sources: Sequence[Image | None], settings: list[Any], draw: Callable[[], "Pixels"]
) -> Image:
    from wireloom_nodes.image import recipe

    like = sources[0] if len(sources) == 1 else None

    async def work(_: Step) -> Image:
        result = await pixel_work(run, lambda: encoded(draw(), like))
        return await recipe.pass_on(run, result, [source for source in sources if source])

    return await run.step([list(sources), settings], work)


@node(output="image", category="Images")
async def resize(
    run: Context,
    image: Image,
    width: Side = None,
    height: Side = None,
    fit: Literal["within", "cover", "pad", "stretch"] = "within",
) -> Image:
    """Make a picture smaller or larger.

    Args:
        image: The picture.
        width: In pixels. Leave one side empty to keep the proportions.
        height: In pixels.
        fit: With both sides: stay `within` them, `cover` them and cut off the rest, `pad` with
            transparency, or `stretch`.

    Returns:
        image: The picture at its new size.
    """
    if not width and not height:
        raise NodeError("give a `width`, a `height` or both.")

    def draw() -> "Pixels":
        import PIL.Image
        import PIL.ImageOps

        picture, smooth = opened(image, run.limits), PIL.Image.Resampling.LANCZOS
        size = check_size(*size_like(picture.size, width, height), run.limits)
        if not (width and height) or fit == "stretch":
            return picture.resize(size, smooth)
        if fit == "cover":
            return PIL.ImageOps.fit(picture, size, smooth)
        scale = min(width / picture.width, height / picture.height)
        inner = check_size(picture.width * scale, picture.height * scale, run.limits)
        picture = picture.resize(inner, smooth)
        return PIL.ImageOps.pad(picture.convert("RGBA"), size) if fit == "pad" else picture

    return await _edited(run, [image], [width, height, fit], draw)


@node(output="image", category="Images")
async def crop(
    run: Context,
    image: Image,
    width: Side = None,
    height: Side = None,
    left: Offset = None,
    top: Offset = None,
) -> Image:
    """Cut a rectangle out of a picture.

    Args:
        image: The picture.
        width: In pixels. Leave it empty to go on to the edge.
        height: In pixels. Leave it empty to go on to the edge.
        left: Pixels from the left edge. Leave it empty to cut from the middle.
        top: Pixels from the top edge. Leave it empty to cut from the middle.

    Returns:
        image: The part that was cut out.
    """

    def span(start: int | None, length: int | None, whole: int, what: str) -> tuple[int, int]:
        length = length or whole - (start or 0)
        start = (whole - length) // 2 if start is None else start
        if not 0 <= start < start + length <= whole:
            raise NodeError(f"the rectangle leaves the picture, which is {whole} pixels {what}.")
        return start, start + length

    def draw() -> "Pixels":
        picture = opened(image, run.limits)
        x, y = span(left, width, picture.width, "wide"), span(top, height, picture.height, "high")
        return picture.crop((x[0], y[0], x[1], y[1]))

    return await _edited(run, [image], [width, height, left, top], draw)


@node(output="image", category="Images")
async def caption(
    run: Context,
    image: Image,
    text: Annotated[str, Hint(multiline=True)],
    place: Literal["below", "above", "bottom", "top"] = "below",
    size: Annotated[int | None, Hint(advanced=True, minimum=4, maximum=2000)] = None,
    font: FontFile = None,
) -> Image:
    """Put text on a picture, or on a strip beside it.

    Args:
        image: The picture.
        text: It is wrapped to the picture's width.
        place: On a strip `below` or `above` the picture, or over its `bottom` or `top`.
        size: The letters' height in pixels. Leave it empty for one that fits.
        font: A .ttf or .otf file. Leave it empty for one of this machine that has the letters.

    Returns:
        image: The picture with its caption.
    """
    from wireloom_nodes.image.drawing import captioned

    def draw() -> "Pixels":
        return captioned(opened(image, run.limits), text, place, size, font, run.limits, run.log)

    return await _edited(run, [image], [text, place, size, font], draw)


def _labels(values: list[Any] | None) -> list[str]:
    return [
        "" if value is None else f"{value:g}" if type(value) is float else to_text(value)
        for value in values or ()
    ]


@node(output="image", category="Images")
async def contact_sheet(
    run: Context,
    images: list[Image],
    rows: list[Any] | None = None,
    columns: list[Any] | None = None,
    labels: Annotated[list[Any] | None, Hint(advanced=True)] = None,
    title: Annotated[str, Hint(advanced=True)] = "",
    size: Annotated[int, Hint(advanced=True, minimum=32)] = 384,
    font: FontFile = None,
) -> Image:
    """Lay pictures out side by side, with labels.

    For a node with `grid: [a, b]`, wire the list of `a` to `rows` and that of `b` to `columns`.

    Args:
        images: The pictures, row by row. One that was skipped leaves its place empty.
        rows: A label for each row.
        columns: A label for each column.
        labels: A label under each picture, such as its seed.
        title: A heading.
        size: The longer side of each picture, in pixels.
        font: A .ttf or .otf file.

    Returns:
        image: The sheet.
    """
    from wireloom_nodes.image.drawing import sheet

    texts = _labels(rows), _labels(columns), _labels(labels)

    def draw() -> "Pixels":
        return sheet(images, *texts, title, size, font, run.limits, run.log)

    return await _edited(run, images, [texts, title, size, font], draw)

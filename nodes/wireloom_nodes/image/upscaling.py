"""The `upscale` node."""

from typing import Annotated

from wireloom.events import Usage
from wireloom.pack import Context, Step, node
from wireloom.settings import Limits
from wireloom.signature import Hint
from wireloom.values import Image
from wireloom_nodes.clients.image import ImageService
from wireloom_nodes.image.choice import choose, names_of
from wireloom_nodes.image.node import ConnectionName, named_models
from wireloom_nodes.image.pixels import check_size, encoded, opaque, opened, pixel_work

PLAIN = "lanczos"


def _for_model(image: Image, scale: float, limits: Limits) -> Image:
    picture = opened(image, limits)
    check_size(picture.width * scale, picture.height * scale, limits)
    return encoded(opaque(picture))


def _at_scale(source: Image, larger: Image | None, scale: float, limits: Limits) -> Image:
    """A model has a scale of its own, and knows no transparency."""
    import PIL.Image

    original, smooth = opened(source, limits), PIL.Image.Resampling.LANCZOS
    size = check_size(original.width * scale, original.height * scale, limits)
    result = (opened(larger, limits) if larger else original).resize(size, smooth)
    if larger and original.mode == "RGBA":
        result.putalpha(original.getchannel("A").resize(size, smooth))
    result.info = original.info
    return encoded(result, like=source)


@node(output="image", category="Images", calls_model=True, needs=named_models)
async def upscale(
    run: Context,
    image: Image,
    scale: Annotated[float, Hint(minimum=1, maximum=16)] = 2.0,
    model: Annotated[str, Hint(suggest=names_of("upscaler"))] = "",
    connection: ConnectionName = "",
) -> Image:
    """Enlarge a picture with a model that adds detail, such as ESRGAN.

    Args:
        image: The picture.
        scale: How many times wider and taller it becomes.
        model: An upscaler, or `lanczos` for none. Leave it empty for one that the back end has.
        connection: Leave it empty for your default image back end.

    Returns:
        image: The larger picture.
    """
    from wireloom_nodes.image import recipe

    async def by_model(step: Step) -> Image | None:
        chosen = await choose(run, connection)
        service: ImageService = run.service(chosen)
        source = await pixel_work(run, _for_model, image, scale, run.limits)
        job = await service.prepare_upscale(run, source, scale, model.strip())
        if job is None:
            run.log(f"'{chosen.name}' has no upscaler, so the picture is enlarged with Lanczos.\n")
            return None

        async def generate() -> tuple[Image, Usage]:
            return await service.upscale(run, job), Usage()

        return await step.generate(
            generate,
            label=f"{job.model} on {chosen.name}",
            request=job.request,
            identity=job.identity,
            repeatable=True,
            slots=service.slots,
            group=job.model,
        )

    async def work(step: Step) -> Image:
        larger = None if model.strip().casefold() == PLAIN else await by_model(step)
        result = await pixel_work(run, _at_scale, image, larger, scale, run.limits)
        return await recipe.pass_on(run, result, [image])

    return await run.step([image, scale, model, connection], work, model=True)

"""The `image` node."""

import random
import time
from collections.abc import Mapping
from typing import Annotated, Any, TypedDict

from wireloom.errors import NodeError
from wireloom.events import Usage
from wireloom.pack import Context, Services, Step, node
from wireloom.settings import Connection
from wireloom.signature import Hint
from wireloom.values import Image
from wireloom_nodes.clients.image import ROLE, Brief, ImageService
from wireloom_nodes.clients.suggestions import connection_names


class Painted(TypedDict):
    image: Image
    seed: int


def _connection(services: Services, name: object) -> Connection:
    if named := str(name or "").strip():
        return services.connection(named, ROLE)
    return services.default(ROLE) or services.connection("images", ROLE)


async def _models(services: Services, values: Mapping[str, Any]) -> list[str]:
    service: ImageService = services.service(_connection(services, values.get("connection")))
    return await service.models()


async def _samplers(services: Services, values: Mapping[str, Any]) -> list[str]:
    service: ImageService = services.service(_connection(services, values.get("connection")))
    return await service.samplers()


@node(category="Images", calls_model=True)
async def image(
    run: Context,
    prompt: Annotated[str, Hint(multiline=True)],
    negative: Annotated[str, Hint(multiline=True)] = "",
    width: Annotated[int, Hint(minimum=8)] = 512,
    height: Annotated[int, Hint(minimum=8)] = 512,
    steps: Annotated[int, Hint(advanced=True, minimum=1, maximum=1000)] = 20,
    seed: Annotated[int | None, Hint(advanced=True, minimum=-1, maximum=2**63 - 1)] = None,
    guidance: Annotated[float, Hint(advanced=True, minimum=0, maximum=100)] = 7.0,
    sampler: Annotated[str, Hint(advanced=True, suggest=_samplers)] = "",
    model: Annotated[str, Hint(advanced=True, suggest=_models)] = "",
    connection: Annotated[str, Hint(advanced=True, suggest=connection_names(ROLE))] = "",
) -> Painted:
    """Paint a picture from a description, with Stable Diffusion.

    Args:
        prompt: What the picture shows. Type {{name}} to add an input.
        negative: What it should not show.
        width: In pixels, a multiple of 8.
        height: In pixels, a multiple of 8.
        steps: More take longer and add detail.
        seed: The same seed paints the same picture. Leave it empty for a new one each time.
        guidance: How closely to follow the prompt.
        sampler: Leave it empty for the server's default.
        model: A checkpoint. Leave it empty for the one that the server has loaded.
        connection: Leave it empty for your default image server.

    Returns:
        image: The picture.
        seed: The seed that painted it.
    """
    if not prompt.strip():
        raise NodeError("the prompt is empty. Type one, or wire text to `prompt`.")
    if width % 8 or height % 8:
        raise NodeError(
            f"width and height must be multiples of 8, such as {width // 8 * 8}×{height // 8 * 8}."
        )
    run.limits.check("image_pixels", width * height, "the picture would have {} pixels")
    brief = Brief(prompt, negative, width, height, steps, guidance, sampler.strip(), model.strip())
    fixed = None if seed is None or seed < 0 else seed + run.attempt

    async def work(step: Step) -> Painted:
        chosen = _connection(run, connection)
        service: ImageService = run.service(chosen)
        job = await service.prepare(run, brief._replace(model=brief.model or chosen.model))

        async def generate() -> tuple[Painted, Usage]:
            started = time.monotonic()
            # Drawn here, because some servers never say which seed they drew.
            drawn = random.SystemRandom().randrange(2**31) if fixed is None else fixed
            picture, used = await service.paint(run, job, drawn)
            return Painted(image=picture, seed=used), Usage(1, seconds=time.monotonic() - started)

        return await step.generate(
            generate,
            label=f"{job.model} on {chosen.name}" if job.model else chosen.name,
            request=job.request if fixed is None else job.request | {"seed": fixed},
            identity=job.identity,
            repeatable=fixed is not None,
            slots=service.slots,
            group=job.model,
        )

    asked = {"connection": connection, "seed": fixed, **brief._asdict()}
    return await run.step(asked, work, model=True)

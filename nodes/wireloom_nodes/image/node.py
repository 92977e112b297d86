"""The `image` node."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Annotated, Any, TypedDict

from wireloom.errors import NodeError
from wireloom.events import Usage
from wireloom.graph import Node
from wireloom.pack import Context, Need, Step, node
from wireloom.signature import Hint
from wireloom.values import Image
from wireloom_nodes.clients.image import ROLE, Brief, ImageService, Job, Lora
from wireloom_nodes.clients.suggestions import connection_names
from wireloom_nodes.image.choice import OFFER, choose, names_of
from wireloom_nodes.image.pixels import check_size, pixel_work
from wireloom_nodes.image.seeds import ItemSeeds, Seed, draw_seed, fixed_seed

_LORA_TAG = re.compile(r"<lora:([^<>:]+)(?::([^<>:]*))?[^<>]*>", re.IGNORECASE)
_WEIGHTED = re.compile(r"(.+?)(?:\s*:\s*(-?[\d.,]+))?", re.DOTALL)

ConnectionName = Annotated[str, Hint(advanced=True, suggest=connection_names(ROLE))]


class Painted(TypedDict):
    image: Image
    seed: int
    images: Annotated[list[Image], Hint(advanced=True)]
    seeds: Annotated[list[int], Hint(advanced=True)]


def _lora(name: str, weight: str | None, typed: bool) -> Lora:
    try:
        if math.isfinite(number := float((weight or "1").replace(",", "."))):
            return Lora(name.strip(), number, typed)
    except ValueError:
        pass
    raise NodeError(f"the LoRA '{name}' has the weight '{weight}'. Write it as {name}:0.8.")


def _loras(prompt: str, typed: Iterable[str]) -> Iterator[Lora]:
    for tag in _LORA_TAG.finditer(prompt):
        yield _lora(tag[1], tag[2], typed=False)
    for text in typed:
        if found := _LORA_TAG.fullmatch(text.strip()) or _WEIGHTED.fullmatch(text.strip()):
            yield _lora(found[1], found[2], typed=True)


def named_models(node: Node) -> Iterator[Need]:
    """The embedded back end downloads what is named like owner/model."""
    for port in ("model", "controlnet", "loras"):
        value = node.values.get(port)
        for name in value if isinstance(value, list) else [value]:
            if isinstance(name, str) and "/" in name:
                yield Need("package", f"the model {name}")


def _check(run: Context, brief: Brief) -> None:
    if not brief.prompt:
        raise NodeError("the prompt is empty. Type one, or wire text to `prompt`.")
    width, height = brief.width or 512, brief.height or 512
    if width % 8 or height % 8:
        raise NodeError(
            f"width and height must be multiples of 8, such as {width // 8 * 8}×{height // 8 * 8}."
        )
    check_size(width, height, run.limits)
    if brief.mask and not brief.image:
        raise NodeError("a mask needs the picture that it belongs to. Give that as `image`.")
    if bool(brief.guide) != bool(brief.controlnet):
        raise NodeError("ControlNet needs both a `guide` picture and a `controlnet` model.")


@node(category="Images", calls_model=True, needs=named_models)
async def image(
    run: Context,
    prompt: Annotated[str, Hint(multiline=True)],
    negative: Annotated[str, Hint(multiline=True)] = "",
    width: Annotated[int | None, Hint(minimum=8)] = None,
    height: Annotated[int | None, Hint(minimum=8)] = None,
    image: Image | None = None,
    mask: Annotated[Image | None, Hint(advanced=True)] = None,
    strength: Annotated[float, Hint(advanced=True, minimum=0.01, maximum=1)] = 0.75,
    steps: Annotated[int | None, Hint(advanced=True, minimum=1, maximum=1000)] = None,
    seed: Seed = None,
    count: Annotated[int, Hint(advanced=True, minimum=1, maximum=1000)] = 1,
    guidance: Annotated[float | None, Hint(advanced=True, minimum=0, maximum=100)] = None,
    sampler: Annotated[str, Hint(advanced=True, suggest=names_of("sampler"))] = "",
    model: Annotated[str, Hint(advanced=True, suggest=names_of(None))] = "",
    loras: Annotated[list[str] | None, Hint(advanced=True, suggest=names_of("LoRA"))] = None,
    guide: Annotated[Image | None, Hint(advanced=True)] = None,
    controlnet: Annotated[str, Hint(advanced=True, suggest=names_of("ControlNet"))] = "",
    guide_strength: Annotated[float, Hint(advanced=True, minimum=0, maximum=2)] = 1.0,
    connection: ConnectionName = "",
    item_seeds: ItemSeeds = None,
) -> Painted:
    """Paint a picture from a description with Stable Diffusion, or repaint all or part of one.

    Args:
        prompt: What the picture shows. Type {{name}} to add an input.
        negative: What it should not show.
        width: In pixels, a multiple of 8. Leave it empty for the source's, or the usual size.
        height: In pixels, a multiple of 8. Leave it empty for the source's, or the usual size.
        image: A picture to start from.
        mask: White where `image` is repainted. The rest stays exactly as it is.
        strength: How far to go from `image`: 0.3 retouches it, 1 ignores it.
        steps: More take longer and add detail. Leave it empty for the usual number.
        seed: The same seed paints the same picture. Leave it empty for a new one each time.
        count: How many pictures to paint, with seeds that follow each other.
        guidance: How closely to follow the prompt. Leave it empty for the usual value.
        sampler: Such as `Euler a` or `DPM++ 2M Karras`. Leave it empty for the back end's own.
        model: A checkpoint. Leave it empty for the connection's.
        loras: Each is a name, or `name:weight`. Tags like <lora:name:0.8> in the prompt count too.
        guide: The edges, depth or pose that `controlnet` makes the picture follow.
        controlnet: The ControlNet model for `guide`.
        guide_strength: How closely to follow `guide`.
        connection: Leave it empty for your default image back end.
        item_seeds: Seeds for single items and rounds. A graph from a picture may set it.

    Returns:
        image: The picture, or the first of several.
        seed: The seed that painted it.
        images: All `count` pictures.
        seeds: Their seeds.
    """
    from wireloom_nodes.image import recipe

    brief = Brief(
        _LORA_TAG.sub(" ", prompt).strip(), negative, width, height, steps, guidance,
        sampler.strip(), model.strip(), tuple(_loras(prompt, loras or ())),
        image, mask, strength, guide, controlnet.strip(), guide_strength,
    )  # fmt: skip
    _check(run, brief)
    first = fixed_seed(run, seed, item_seeds, count)
    repeatable, made = first is not None, list[dict[str, Any]]()
    for number in range(count):
        own = None if first is None else first + number
        asked = {"connection": connection, "seed": own, **brief._asdict()}
        work = partial(_paint, run, brief, connection, own, repeatable)
        made.append(await run.step(asked, work, model=True))
        first = made[0]["seed"]
    recipe.note_seed(run, made[0]["seed"])
    images, seeds = [one["image"] for one in made], [one["seed"] for one in made]
    return Painted(image=images[0], seed=seeds[0], images=images, seeds=seeds)


async def _prepare(run: Context, brief: Brief, name: str) -> tuple[str, ImageService, Job]:
    from wireloom_nodes.clients.host import HostDown
    from wireloom_nodes.image import sources

    chosen = await choose(run, name)
    service: ImageService = run.service(chosen)
    if brief.image or brief.guide:
        brief = await pixel_work(run, sources.prepared, brief, run.limits)
    try:
        job = await service.prepare(run, brief._replace(model=brief.model or chosen.model))
    except HostDown as error:
        if name.strip():
            raise
        switch = "and `wireloom connections set diffusers --default`"
        raise NodeError(f"{error} {OFFER} {switch}.", error.detail) from None
    return chosen.name, service, job


async def _paint(
    run: Context, brief: Brief, connection: str, seed: int | None, repeatable: bool, step: Step
) -> dict[str, Any]:
    from wireloom_nodes.image import recipe, sources

    place, service, job = await _prepare(run, brief, connection)

    async def generate() -> tuple[dict[str, Any], Usage]:
        picture, used = await service.paint(run, job, draw_seed() if seed is None else seed)
        return {"image": picture, **used}, Usage()

    made = await step.generate(
        generate,
        label=f"{job.model} on {place}" if job.model else place,
        request=job.request if seed is None else job.request | {"seed": seed},
        identity=job.identity,
        repeatable=repeatable,
        slots=service.slots,
        group=job.model,
    )
    picture = await pixel_work(run, sources.finished, made["image"], brief, run.limits)
    facts = (
        brief._asdict()
        | made
        | {
            "width": picture.size[0],
            "height": picture.size[1],
            "model": job.model,
            "sampler": brief.sampler or made.get("sampler"),
            "strength": brief.strength if brief.image else None,
        }
    )
    stamped = await recipe.stamp(run, picture, recipe.parameters(facts), seed=made["seed"])
    return {"image": stamped, "seed": made["seed"]}

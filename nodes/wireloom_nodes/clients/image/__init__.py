"""Image models: what a service must do, and the kinds of connection that there are."""

from typing import Any, Literal, NamedTuple, Protocol

from wireloom.pack import Context, Service, ServiceKind
from wireloom.settings import Connection, Limits
from wireloom.slots import Slots
from wireloom.values import Image
from wireloom_nodes.clients.address import from_environment

ROLE = "image"
Part = Literal["sampler", "LoRA", "ControlNet", "upscaler"]


class Lora(NamedTuple):
    """One that is not `typed` came from a tag in the prompt, which a model may have written."""

    name: str
    weight: float
    typed: bool = True

    def __str__(self) -> str:
        return f"{self.name}:{self.weight:g}"


class Brief(NamedTuple):
    """What to paint. What is None or empty is left to the service.

    `image`, `mask` and `guide` are opaque PNGs of the size to paint; the mask is white to repaint.
    """

    prompt: str
    negative: str
    width: int | None
    height: int | None
    steps: int | None
    guidance: float | None
    sampler: str
    model: str
    loras: tuple[Lora, ...]
    image: Image | None
    mask: Image | None
    strength: float
    guide: Image | None
    controlnet: str
    guide_strength: float

    def usual(self) -> dict[str, Any]:
        """The settings for a server, which does not say what suits its model."""
        return {
            "width": self.width or 512,
            "height": self.height or 512,
            "steps": self.steps or 20,
            "guidance": 7.0 if self.guidance is None else self.guidance,
        }


class Job(NamedTuple):
    """Work in one service's terms, less the seed. `places` are the hosts that can do it."""

    model: str
    identity: str | None
    request: dict[str, Any]
    places: tuple[str, ...] = ()


Used = dict[str, Any]
"""The seed, steps, guidance and sampler that a picture was in fact made with."""


class ImageService(Service, Protocol):
    slots: Slots

    async def parts(self, part: Part) -> list[str]:
        """The names of those that it has."""

    async def prepare(self, run: Context, brief: Brief) -> Job:
        """Refuses a model, sampler, LoRA or ControlNet that the service does not have."""

    async def paint(self, run: Context, job: Job, seed: int) -> tuple[Image, Used]: ...

    async def prepare_upscale(
        self, run: Context, image: Image, scale: float, model: str
    ) -> Job | None:
        """None if no model is named and the service has none."""

    async def upscale(self, run: Context, job: Job) -> Image:
        """At the scale asked for, or at the model's own."""

    async def unload(self) -> None: ...


def _a1111(connection: Connection, limits: Limits) -> ImageService:
    from wireloom_nodes.clients.image.a1111 import A1111

    return A1111(connection, limits)


def _comfyui(connection: Connection, limits: Limits) -> ImageService:
    from wireloom_nodes.clients.image.comfyui import ComfyUI

    return ComfyUI(connection, limits)


def _diffusers(connection: Connection, limits: Limits) -> ImageService:
    from wireloom_nodes.clients.image.embedded import Embedded

    return Embedded(connection, limits)


KINDS = (
    ServiceKind("a1111", ROLE, "AUTOMATIC1111, Forge, SD.Next or stable-diffusion.cpp.", _a1111),
    ServiceKind("comfyui", ROLE, "ComfyUI.", _comfyui),
    ServiceKind("diffusers", ROLE, "Stable Diffusion inside wireloom, with no server.", _diffusers),
)
USUAL_SERVERS = {
    "WIRELOOM_SD_URL": Connection("images", "a1111", ("127.0.0.1:7860",)),
    "WIRELOOM_COMFY_URL": Connection("comfyui", "comfyui", ("127.0.0.1:8188",)),
}
EMBEDDED = Connection("diffusers", "diffusers")


def connections() -> list[Connection]:
    servers = [
        usual._replace(hosts=(from_environment(variable) or usual.hosts[0],))
        for variable, usual in USUAL_SERVERS.items()
    ]
    return [*servers, EMBEDDED]

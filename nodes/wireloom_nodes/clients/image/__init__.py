"""Image models: what a service must do, and the kinds of connection that there are."""

from typing import Any, NamedTuple, Protocol

from wireloom.pack import Context, Service, ServiceKind
from wireloom.settings import Connection, Limits
from wireloom.slots import Slots
from wireloom.values import Image
from wireloom_nodes.clients.address import from_environment

ROLE = "image"
A1111_ADDRESS = "127.0.0.1:7860"


class Brief(NamedTuple):
    """What to paint. An empty `model` or `sampler` leaves that to the server."""

    prompt: str
    negative: str
    width: int
    height: int
    steps: int
    guidance: float
    sampler: str
    model: str


class Job(NamedTuple):
    """A brief in one service's terms, less the seed. `places` are the hosts that can do it."""

    model: str
    identity: str | None
    request: dict[str, Any]
    places: tuple[str, ...]


class ImageService(Service, Protocol):
    slots: Slots

    async def samplers(self) -> list[str]: ...

    async def prepare(self, run: Context, brief: Brief) -> Job:
        """Refuses a model or sampler that the service does not have."""

    async def paint(self, run: Context, job: Job, seed: int) -> tuple[Image, int]:
        """The finished picture, and the seed that made it."""


def _a1111(connection: Connection, limits: Limits) -> ImageService:
    from wireloom_nodes.clients.image.a1111 import A1111

    return A1111(connection, limits)


KINDS = (
    ServiceKind("a1111", ROLE, "AUTOMATIC1111, Forge, SD.Next or stable-diffusion.cpp.", _a1111),
)


def connections() -> list[Connection]:
    return [Connection("images", "a1111", (from_environment("WIRELOOM_SD_URL") or A1111_ADDRESS,))]

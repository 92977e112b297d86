"""Which connection paints for a node that leaves that open, and the lists for its drop-downs."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from wireloom.errors import NodeError, WireloomError
from wireloom.pack import Context, Services
from wireloom.settings import Connection, Limits
from wireloom_nodes.clients.image import EMBEDDED, ROLE, USUAL_SERVERS, ImageService, Part

OFFER = "To paint with no server, run `wireloom install images`"
"""The editor turns a message with these words into its one-click offer."""


class _Choices(dict[float, tuple[Connection | None, int]]):
    """What each run found, and in which try. If a server dies halfway, the rest of the run must
    not go to another model."""

    def __init__(self, _: Limits) -> None:
        super().__init__()
        self.looking = asyncio.Lock()

    async def close(self) -> None:
        self.clear()


def _chosen_by_user(services: Services, name: str) -> Connection | None:
    from wireloom_nodes.clients.address import from_environment

    if name.strip():
        return services.connection(name.strip(), ROLE)
    if default := services.default(ROLE):
        return default
    for variable, usual in USUAL_SERVERS.items():
        saved = services.connection(usual.name)
        if from_environment(variable) or saved._replace(device="") != usual:
            return saved
    return None


async def _first_that_works(services: Services) -> Connection | None:
    from wireloom_nodes.clients.host import Refused

    for usual in (*USUAL_SERVERS.values(), EMBEDDED):
        connection = services.connection(usual.name, ROLE)
        try:
            await services.service(connection).check()
        except Refused as refusal:
            # It runs, and wants a login: say that, rather than download a model.
            if refusal.status != 401:
                continue
        except WireloomError:
            continue
        return connection
    return None


async def choose(run: Context, name: str) -> Connection:
    if chosen := _chosen_by_user(run, name):
        return chosen
    choices = run.shared(_Choices)
    async with choices.looking:
        found, attempt = choices.get(run.began, (None, -1))
        if found is None and attempt < run.attempt:
            found = await _first_that_works(run)
            choices[run.began] = found, run.attempt
    if found is None:
        raise NodeError(
            f"no image server is running. {OFFER}. Or start ComfyUI, or AUTOMATIC1111's web UI or "
            "Forge with --api. If yours runs elsewhere, add a connection for it."
        )
    return found


def names_of(part: Part | None) -> Callable[[Services, Mapping[str, Any]], Awaitable[list[str]]]:
    """The parts, or for None the models, that a node with given values could name."""

    async def names(services: Services, values: Mapping[str, Any]) -> list[str]:
        chosen = _chosen_by_user(services, str(values.get("connection") or ""))
        if not (chosen := chosen or await _first_that_works(services)):
            return []
        service: ImageService = services.service(chosen)
        return await (service.parts(part) if part else service.models())

    return names

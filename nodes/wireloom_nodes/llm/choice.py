"""Which connection and model answer a node that leaves them open."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from wireloom.errors import NodeError, WireloomError
from wireloom.pack import Context, Services
from wireloom.settings import Connection
from wireloom_nodes.clients.address import from_environment
from wireloom_nodes.clients.chat import ROLE, usual_ollama


class _Choices(dict[tuple[str, str, bool], tuple[Connection, str]]):
    """What a run chose. If Ollama dies halfway, the rest must not go to another model."""


def _chosen_by_user(services: Services, name: str) -> Connection | None:
    """None if the user has set nothing up, so that Ollama is only a guess."""
    if name:
        return services.connection(name, ROLE)
    if default := services.default(ROLE):
        return default
    ollama = services.connection("ollama", ROLE)
    return ollama if from_environment("OLLAMA_HOST") or ollama != usual_ollama() else None


async def choose(run: Context, connection: str, model: str, vision: bool) -> tuple[Connection, str]:
    choices, key = run.of_run(_Choices), (connection, model, vision)
    if key not in choices:
        if chosen := _chosen_by_user(run, connection):
            choices.setdefault(key, await _with_model(run, chosen, model, vision))
        else:
            choices.setdefault(key, await _ollama_or_embedded(run, model, vision))
    return choices[key]


async def _with_model(
    run: Context, connection: Connection, model: str, vision: bool
) -> tuple[Connection, str]:
    model = model or connection.model or await run.service(connection).default_model(run, vision)
    return connection, model


async def _ollama_or_embedded(run: Context, model: str, vision: bool) -> tuple[Connection, str]:
    from wireloom_nodes.clients.chat.ollama import NoChatModel
    from wireloom_nodes.clients.host import HostDown
    from wireloom_nodes.clients.hub import HUB_NAME

    ollama = usual_ollama()
    try:
        await run.service(ollama).stock_for(run)
        return await _with_model(run, ollama, model, vision)
    except (HostDown, NoChatModel) as error:
        needs_ollama = vision or (model and not HUB_NAME.fullmatch(model))
        if needs_ollama and isinstance(error, HostDown):
            who = f"the model '{model}'" if model else "looking at images"
            other = "" if vision else " Or clear `model`, to use the embedded one."
            raise NodeError(
                f"{who} needs Ollama, which is not running. Install it from ollama.com, "
                f"or start it with `ollama serve`.{other}"
            ) from None
        if needs_ollama:
            raise
    return await _with_model(run, run.connection("embedded", ROLE), model, vision)


async def model_names(services: Services, values: Mapping[str, Any]) -> list[str]:
    """The models that a node with these values could name."""
    names: list[str] = []
    if chosen := _chosen_by_user(services, str(values.get("connection") or "").strip()):
        return list(await services.service(chosen).models())
    with suppress(WireloomError):
        names = await services.service(usual_ollama()).models()
    return names or await services.service(services.connection("embedded", ROLE)).models()

"""What works on this machine, and what to do about the rest."""

import asyncio
import importlib.metadata
import platform
from collections.abc import Callable, Iterator
from typing import NamedTuple

from wireloom import history
from wireloom.catalog import installed, library
from wireloom.errors import WireloomError, counted
from wireloom.pack import Services
from wireloom.runtime import Runtime
from wireloom.settings import MIB, Connection, home, load_settings, settings_file

_PATIENCE = 15


class Finding(NamedTuple):
    """What is `optional` may be missing without anything being wrong."""

    subject: str
    works: bool
    text: str
    optional: bool = False


def _try(subject: str, check: Callable[[], str], optional: bool = False) -> Finding:
    try:
        return Finding(subject, True, check())
    except WireloomError as error:
        return Finding(subject, False, str(error), optional)


async def check_connection(services: Services, connection: Connection) -> Finding:
    try:
        async with asyncio.timeout(_PATIENCE):
            return Finding(connection.name, True, await services.service(connection).check())
    except TimeoutError:
        text = f"it did not answer within {_PATIENCE} s."
    except WireloomError as error:
        text = str(error)
    return Finding(connection.name, False, text, connection.name not in load_settings().connections)


async def _connections(services: Services) -> list[Finding]:
    return await asyncio.gather(
        *(check_connection(services, one) for one in services.connections())
    )


def _settings() -> str:
    return f"{counted(len(load_settings().connections), 'saved connection')} in {settings_file()}"


def _home() -> str:
    size = history.size() / MIB
    return f"{home()}, with {counted(len(library()), 'agent')} and {size:,.0f} MiB of history"


def examine() -> Iterator[Finding]:
    version = importlib.metadata.version("wireloom")
    yield Finding("wireloom", True, f"{version} on Python {platform.python_version()}")
    yield _try("home", _home)
    yield (settings := _try("settings", _settings))
    catalog = installed()
    yield Finding(
        "packs", True, f"{', '.join(catalog.packs)}: {counted(len(catalog.types), 'node')}"
    )
    for name, reason in catalog.broken.items():
        yield Finding(f"pack {name}", False, f"{reason}. Upgrade or uninstall it.")
    for command in importlib.metadata.entry_points(group="wireloom.commands"):
        if check := getattr(command.load(), "check", None):
            yield _try(command.name, check, optional=True)
    if settings.works:
        try:
            with Runtime() as runtime:
                yield from runtime.ask(_connections).result()
        except WireloomError as error:
            yield Finding("connections", False, str(error))

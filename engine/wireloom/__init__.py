"""wireloom's engine. `wireloom.load(FILE).run(name=value)` runs a graph."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wireloom.api import Agent as Agent
    from wireloom.api import load as load
    from wireloom.build import Builder as Builder
    from wireloom.cli.script import main as main
    from wireloom.errors import CallFailed as CallFailed
    from wireloom.errors import GraphError as GraphError
    from wireloom.errors import InputError as InputError
    from wireloom.errors import NodeError as NodeError
    from wireloom.errors import RunFailed as RunFailed
    from wireloom.errors import RunStopped as RunStopped
    from wireloom.errors import WireloomError as WireloomError
    from wireloom.pack import Context as Context
    from wireloom.pack import Pack as Pack
    from wireloom.pack import node as node
    from wireloom.signature import Hint as Hint
    from wireloom.values import Call as Call
    from wireloom.values import File as File
    from wireloom.values import Image as Image
    from wireloom.values import Table as Table

# Imported on first use, because every proc worker imports this package.
_EXPORTS = {
    "api": ("Agent", "load"),
    "build": ("Builder",),
    "cli.script": ("main",),
    "errors": (
        *("CallFailed", "GraphError", "InputError", "NodeError"),
        *("RunFailed", "RunStopped", "WireloomError"),
    ),
    "pack": ("Context", "Pack", "node"),
    "signature": ("Hint",),
    "values": ("Call", "File", "Image", "Table"),
}


def __getattr__(name: str) -> Any:
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(importlib.import_module(f"wireloom.{module}"), name)
    raise AttributeError(f"module 'wireloom' has no attribute '{name}'")

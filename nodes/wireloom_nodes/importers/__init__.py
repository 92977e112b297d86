"""Importers for other programs' files, and the nodes that their graphs need."""

import importlib
from typing import Any

from wireloom.pack import Importer, Pack, Translation
from wireloom_nodes.importers import nodes


def _importer(title: str, module: str) -> Importer:
    def translate(data: Any, name: str) -> Translation | None:
        loaded = importlib.import_module(f"{__name__}.{module}")
        found: Translation | None = loaded.translate(data, name)
        return found

    return Importer(title, translate)


pack = Pack(
    nodes=[nodes.env, nodes.escape_json, nodes.rounds, nodes.unconverted],
    importers=[
        _importer("Dynamic Agent Workflow", "workflow"),
        _importer("AutoGen Studio", "autogen"),
    ],
)

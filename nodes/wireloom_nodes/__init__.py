"""The built-in pack. Its modules import their libraries only when a node runs."""

from wireloom.pack import Pack
from wireloom_nodes import (
    authoring,
    conversation,
    data,
    image,
    importers,
    llm,
    proc,
    spawn,
    sql,
    tools,
)

_PARTS = (
    llm.pack,
    conversation.pack,
    tools.pack,
    proc.pack,
    spawn.pack,
    authoring.pack,
    image.pack,
    data.pack,
    sql.pack,
    importers.pack,
)

pack = Pack(
    nodes=[node for part in _PARTS for node in part.nodes],
    kinds=[kind for part in _PARTS for kind in part.kinds],
    connections=lambda: [connection for part in _PARTS for connection in part.connections()],
    importers=[importer for part in _PARTS for importer in part.importers],
)

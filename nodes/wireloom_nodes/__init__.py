"""The built-in pack. Its modules import their libraries only when a node runs."""

from wireloom.pack import Pack
from wireloom_nodes import (
    authoring,
    chart,
    conversation,
    data,
    image,
    importers,
    llm,
    proc,
    search,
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
    search.pack,
    chart.pack,
    importers.pack,
)

pack = Pack(
    nodes=[node for part in _PARTS for node in part.nodes],
    kinds=[kind for part in _PARTS for kind in part.kinds],
    connections=lambda: [connection for part in _PARTS for connection in part.connections()],
    importers=[importer for part in _PARTS for importer in part.importers],
)

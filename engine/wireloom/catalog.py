"""What a node's `type` can name: the nodes of installed packs, and the agents in the library."""

import functools
import importlib.metadata
from collections.abc import Mapping
from pathlib import Path

from wireloom.errors import WireloomError, suggest
from wireloom.files import bundled
from wireloom.formats import SUFFIXES
from wireloom.pack import NodeType, Pack
from wireloom.settings import home

AGENT_PREFIX = "agents."
_BUILT_IN = "builtin"


class Catalog:
    """`broken` says why each pack that could not be loaded is missing."""

    def __init__(self, packs: Mapping[str, Pack], broken: Mapping[str, str] | None = None) -> None:
        self.packs, self.broken = packs, broken or {}
        self.types: dict[str, NodeType] = {
            node.name if prefix == _BUILT_IN else f"{prefix}.{node.name}": node
            for prefix, pack in packs.items()
            for node in pack.nodes
        }
        self.kinds = {kind.name: kind for pack in packs.values() for kind in pack.kinds}


@functools.cache
def installed() -> Catalog:
    packs, broken = {}, {}
    entries = importlib.metadata.entry_points(group="wireloom.packs")
    for entry in sorted(entries, key=lambda entry: (entry.name != _BUILT_IN, entry.name)):
        try:
            pack = entry.load()
            if not isinstance(pack, Pack):
                raise TypeError(f"{entry.value} is not a wireloom.Pack")
            packs[entry.name] = pack
        except Exception as error:
            broken[entry.name] = f"{type(error).__name__}: {error}"
    return Catalog(packs, broken)


def _graphs_in(folder: Path) -> dict[str, Path]:
    paths = sorted(folder.glob("[!.]*"))
    return {path.stem: path for path in paths if path.suffix.lower() in SUFFIXES}


def library_folder() -> Path:
    return home() / "library"


def library() -> dict[str, Path]:
    """The user's agents, by the NAME in `agents.NAME`."""
    return _graphs_in(library_folder())


def examples() -> dict[str, Path]:
    return _graphs_in(bundled("graphs"))


def find_graph(name: str | Path) -> Path:
    """A file, else an agent in the library, else an example."""
    path = Path(name).expanduser()
    if path.is_file() or path.suffix.lower() in SUFFIXES:
        return path
    named = {**examples(), **library()}
    if found := named.get(str(name).removeprefix(AGENT_PREFIX)):
        return found
    here = [path.name for path in _graphs_in(Path()).values()]
    hint = suggest(name, [*named, *here], "There are")
    raise WireloomError(f"'{name}' is not a graph file, an agent or an example.{hint}")

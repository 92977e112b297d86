"""The files that a plan reads. A run keeps them, so that it resumes as it began."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

from wireloom.catalog import Catalog, installed, library
from wireloom.errors import GraphError
from wireloom.formats import GraphFile, parse_graph, read_source
from wireloom.settings import Limits, load_settings


class Sources:
    """Reads each file once. Make a new one to see changes on disk."""

    def __init__(
        self,
        catalog: Catalog | None = None,
        limits: Limits | None = None,
        texts: Mapping[str, str] | None = None,
        agents: Mapping[str, str] | None = None,
    ) -> None:
        self.catalog = catalog or installed()
        self.limits = limits or load_settings().limits
        self.texts = dict(texts or {})
        self.agents = dict(agents or {})

    def text(self, path: Path) -> str:
        if str(path) not in self.texts:
            self.texts[str(path)] = read_source(path, self.limits)
        return self.texts[str(path)]

    def graph(self, path: Path) -> GraphFile:
        return parse_graph(self.text(path), path, self.limits)

    def includes(self, path: Path) -> bool:
        return path.resolve() in {Path(file).resolve() for file in self.texts}

    def changed(self) -> list[Path]:
        """The files that now hold another text than was read."""
        changed = []
        for file, text in self.texts.items():
            with contextlib.suppress(GraphError):
                changed += [Path(file)] if read_source(Path(file), self.limits) != text else []
        return changed

    def library_agent(self, name: str) -> Path | None:
        if name not in self.agents and (path := library().get(name)):
            self.agents[name] = str(path.resolve())
        return Path(self.agents[name]) if name in self.agents else None

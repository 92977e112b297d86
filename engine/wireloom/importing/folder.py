"""From a file to checked graphs, and from those to a folder."""

import contextlib
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from wireloom.catalog import AGENT_PREFIX, installed
from wireloom.errors import Fault, GraphError, WireloomError, counted
from wireloom.formats import SyntaxFault, dump_graph, dump_yaml, read_source
from wireloom.formats.graph_file import shown_path
from wireloom.graph import Graph, Node, to_data
from wireloom.importing.hosts import match_up, reconnected
from wireloom.importing.pasted import parse_pasted
from wireloom.importing.placing import laid_out
from wireloom.pack import Translation
from wireloom.plan import Plan, Scope, Sources
from wireloom.settings import MIB, Connection, load_settings, save_connection

_GLANCE_BYTES = 4 * MIB


class Imported(NamedTuple):
    """A translated file, of which nothing is written yet. `title` is that of its format.

    `connections` wait for the user to confirm them; `known` are the user's own that it uses.
    `faults` has the lines of `check` for each graph that cannot run as it is.
    """

    title: str
    graphs: Mapping[str, Graph]
    connections: Sequence[Connection]
    known: Sequence[str]
    faults: Mapping[str, Sequence[str]]
    notes: Sequence[str]

    @property
    def summary(self) -> str:
        unfit = len(self.faults)
        state = f", of which {unfit:,} need{'s' * (unfit == 1)} your attention" if unfit else ""
        return f"{counted(len(self.graphs), 'graph')} from {self.title}{state}."

    @property
    def fault_lines(self) -> list[str]:
        return [f"{name}: {line}" for name, lines in self.faults.items() for line in lines]

    def best_first(self) -> list[str]:
        """The graphs' names, starting with the one that shows most of what was imported."""
        return sorted(
            self.graphs, key=lambda one: (one in self.faults, -len(self.graphs[one].nodes))
        )


def _file(name: str, folder: Path) -> Path:
    return folder / f"{name}.yaml"


def _plans(graphs: Mapping[str, Graph]) -> dict[str, Plan]:
    folder = Path().resolve()
    texts = {str(_file(name, folder)): dump_yaml(to_data(one)) for name, one in graphs.items()}
    scope = Scope({}, folder, Sources(texts=texts))
    plans = {}
    for name in graphs:
        described = scope.describe(Node(f"./{name}.yaml"))
        if described.agent is None:
            raise WireloomError(described.faults[0].message)
        plans[name] = described.agent
    return plans


def _own_faults(name: str, plan: Plan) -> list[str]:
    """Those in this file, less the ones that only point to an agent within it."""
    own = [fault._replace(file="") for fault in plan.faults if Path(fault.file).stem == name]
    return [str(fault) for fault in own if not fault.message.startswith(AGENT_PREFIX)]


def _checked(title: str, translation: Translation) -> Imported:
    known = {one.name: one for pack in installed().packs.values() for one in pack.connections()}
    new, names = match_up(translation.connections, {**known, **load_settings().connections})
    plans = _plans(translation.graphs)
    faults = {name: _own_faults(name, plan) for name, plan in plans.items() if plan.faults}
    return Imported(
        title,
        {name: reconnected(laid_out(plan), names) for name, plan in plans.items()},
        new,
        sorted({*names.values()} - {one.name for one in new}),
        faults,
        translation.notes,
    )


def _translated(text: str, name: str) -> tuple[str, Translation] | None:
    data, notes = parse_pasted(text, load_settings().limits)
    if isinstance(data, dict) and "wireloom" in data:
        return None
    for pack in installed().packs.values():
        for importer in pack.importers:
            if found := importer.translate(data, name):
                return importer.title, found._replace(notes=[*notes, *found.notes])
    return None


def is_importable(path: Path) -> bool:
    """For a quick look, so a large file of data is not parsed."""
    with contextlib.suppress(WireloomError, OSError):
        if path.stat().st_size <= _GLANCE_BYTES:
            return bool(_translated(read_source(path, load_settings().limits), path.stem))
    return False


def import_text(text: str, name: str) -> Imported:
    """It runs, contacts and writes nothing. `name` is for a graph that the text gives none."""
    if found := _translated(text, name):
        return _checked(*found)
    titles = [one.title for pack in installed().packs.values() for one in pack.importers]
    raise WireloomError(f"there is nothing to import. The formats are {', '.join(titles)}.")


def read_import(path: Path) -> Imported:
    text = read_source(path, load_settings().limits)
    try:
        return import_text(text, path.stem)
    except SyntaxFault as error:
        raise GraphError([Fault(error.reason, (), shown_path(path), error.line)]) from None
    except WireloomError as error:
        raise GraphError([Fault(str(error), file=shown_path(path))]) from None


def write_import(
    imported: Imported,
    folder: Path,
    confirmed: Collection[Connection] = (),
    replaced: Collection[str] = (),
) -> dict[str, Path]:
    """Write all the graphs or none, and save the `confirmed` connections. Gives the files by name.

    Nodes on the `replaced` connections use the user's default server and model instead.
    """
    paths = {name: _file(name, folder) for name in imported.graphs}
    contents = {
        path: dump_graph(
            reconnected(imported.graphs[name], dict.fromkeys(replaced, "")), path
        ).encode()
        for name, path in paths.items()
    }
    written: list[Path] = []
    try:
        there = {path for path in contents if path.exists() or path.is_symlink()}
        # They name each other, so a graph cannot step aside to another name.
        if taken := sorted(p for p in there if not p.is_file() or p.read_bytes() != contents[p]):
            others = f" and {counted(len(taken) - 1, 'other file')}" * (len(taken) > 1)
            raise WireloomError(
                f"{shown_path(taken[0])}{others} would be overwritten, so nothing was imported. "
                "Choose another folder."
            )
        folder.mkdir(parents=True, exist_ok=True)
        for path in (path for path in contents if path not in there):
            with path.open("xb") as file:
                written.append(path)
                file.write(contents[path])
        for connection in confirmed:
            save_connection(connection)
    except BaseException as error:
        for path in written:
            path.unlink()
        if isinstance(error, OSError):
            raise WireloomError(
                f"{error.filename or folder} cannot be written: {error.strerror}."
            ) from None
        raise
    return paths

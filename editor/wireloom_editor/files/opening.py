"""The ways in which a graph comes to be open."""

from collections.abc import Iterator
from pathlib import Path

from wireloom.formats import dump_graph, parse_graph, picture_file, read_graph
from wireloom.graph import Graph
from wireloom.settings import load_settings
from wireloom_editor.document import Document
from wireloom_editor.files.drafts import abandoned
from wireloom_editor.files.open_file import OpenFile
from wireloom_editor.files.paths import is_shipped
from wireloom_editor.files.preferences import remember_file


def blank(graph: Graph | None = None) -> OpenFile:
    return OpenFile(Document(graph), own=False)


def from_path(path: Path) -> OpenFile:
    """An example, or the graph in a picture, opens as a copy. Its paths still start from there."""
    file = read_graph(path.absolute(), load_settings().limits)
    own = not is_shipped(path) and path.suffix.lower() != picture_file.SUFFIX
    if own:
        remember_file(file.path)
    return OpenFile(Document(file=file), own)


def recovered() -> Iterator[OpenFile]:
    """The edits are one undo step on top of the file as it was."""
    limits = load_settings().limits
    for draft, work in abandoned(limits):
        origin = work.origin
        if origin is None and work.folder != Path.cwd():
            # A graph with no file takes its paths from the working folder, which is another now.
            unsaved = work.folder / "untitled.yaml"
            origin = parse_graph(dump_graph(Graph(), unsaved), unsaved, limits)
        file = OpenFile(Document(file=origin), work.own, draft)
        file.document.edit_root("Recover", work.graph)
        yield file

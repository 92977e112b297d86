"""A graph together with the file it came from."""

import contextlib
import functools
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from wireloom.errors import Fault, GraphError, WireloomError, suggest
from wireloom.files import write_atomic
from wireloom.formats import picture_file
from wireloom.formats.json_text import dump_json, json_spans, parse_json
from wireloom.formats.spans import Span, SyntaxFault, line_at
from wireloom.formats.yaml_read import parse_yaml, yaml_spans
from wireloom.graph import Graph, from_data, to_data
from wireloom.settings import Limits

SUFFIXES = (".yaml", ".yml", ".json")


class ChangedOnDisk(WireloomError):
    """Saving would overwrite a change that was made elsewhere since the file was read."""


def _is_json(path: Path) -> bool:
    return path.suffix.lower() in (".json", picture_file.SUFFIX)


def shown_path(path: Path) -> str:
    with contextlib.suppress(ValueError, OSError):
        return str(path.relative_to(Path.cwd()))
    return str(path)


@dataclass(frozen=True)
class GraphFile:
    """`faults` are the parts of the file that had the wrong shape and are missing from `graph`."""

    path: Path
    text: str
    graph: Graph
    faults: tuple[Fault, ...]
    limits: Limits

    @functools.cached_property
    def spans(self) -> Span:
        return json_spans(self.text) if _is_json(self.path) else yaml_spans(self.text, self.limits)

    def locate(self, faults: Iterable[Fault]) -> list[Fault]:
        """The faults with this file's name and their lines in it."""
        located, name = [], shown_path(self.path)
        for fault in faults:
            span = self.spans.nearest(fault.path)
            line = line_at(self.text, span.entry_start)
            line += fault.code_line if span.style == "|" else 0
            located.append(fault._replace(file=name, line=line))
        return sorted(located, key=lambda fault: fault.line)


def read_source(path: Path, limits: Limits) -> str:
    """The text of a graph or proc file. That of a picture is the graph that made it."""
    try:
        with path.open("rb") as file:
            limits.check("graph_bytes", path.stat().st_size, "it has {} bytes")
            data = file.read(limits.graph_bytes)
        if path.suffix.lower() == picture_file.SUFFIX:
            return picture_file.graph_text(data, limits)
        return data.decode(json.detect_encoding(data))
    except FileNotFoundError:
        beside = (other.name for other in path.parent.glob("*.*"))
        reason = f"there is no such file.{suggest(path.name, beside)}"
    except OSError as error:
        reason = f"it cannot be read: {error.strerror}."
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        reason = f"line {line} is not UTF-8 text. Save the file as UTF-8."
    except WireloomError as error:
        reason = str(error)
    raise GraphError([Fault(reason, file=shown_path(path))])


def parse_graph(text: str, path: Path, limits: Limits) -> GraphFile:
    """`path` gives the format and the folder that the graph's own paths start from."""
    faults: list[Fault] = []
    try:
        data = (parse_json if _is_json(path) else parse_yaml)(text, limits)
        return GraphFile(path.absolute(), text, from_data(data, faults), tuple(faults), limits)
    except SyntaxFault as error:
        raise GraphError([Fault(error.reason, (), shown_path(path), error.line)]) from None
    except GraphError as error:
        raise GraphError(one._replace(file=shown_path(path)) for one in error.faults) from None


def read_graph(path: Path, limits: Limits) -> GraphFile:
    """Raises GraphError only if there is no graph to show at all. `plan` finds the other faults."""
    return parse_graph(read_source(path, limits), path, limits)


def dump_graph(graph: Graph, path: Path, origin: GraphFile | None = None) -> str:
    """The text for a file at `path`. Whatever `origin` has of the graph stays as it was typed."""
    from wireloom.formats.patch import Patch, comments_in, same
    from wireloom.formats.yaml_write import dump_yaml

    data, is_json = to_data(graph), _is_json(path)
    if origin is None or _is_json(origin.path) != is_json:
        return dump_json(data) + "\n" if is_json else dump_yaml(data)
    if same(to_data(origin.graph), data):
        return origin.text
    newline = "\r\n" if "\r\n" in origin.text else "\n"
    first = file = parse_graph(origin.text.replace(newline, "\n"), path, origin.limits)
    with contextlib.suppress(GraphError):
        # A change under an anchor also changes its aliases; a further pass puts those right.
        for _ in range(3):
            text = Patch(file.text, is_json).apply(file.spans, to_data(file.graph), data)
            file = parse_graph(text, path, origin.limits)
            if same(to_data(file.graph), data):
                return text.replace("\n", newline)
    comments = comments_in(first.text, first.spans, 0, len(first.text))
    return "\n".join([*comments, dump_graph(graph, path)]).replace("\n", newline)


def save_graph(
    graph: Graph, path: Path, limits: Limits, origin: GraphFile | None = None, force: bool = False
) -> GraphFile:
    """Save atomically. Without `force`, refuse if `origin`'s file has changed on disk."""
    if path.suffix.lower() not in SUFFIXES:
        raise WireloomError(f"{path}: a graph's file name ends in .yaml or .json.")
    saved = parse_graph(dump_graph(graph, path, origin), path, limits)
    if origin and origin.path.resolve() == path.resolve() and path.exists():
        on_disk = None
        with contextlib.suppress(GraphError):
            on_disk = read_source(path, limits)
        if on_disk == saved.text:
            return saved
        if on_disk != origin.text and not force:
            raise ChangedOnDisk(f"{path} was changed by something else since it was opened.")
    try:
        write_atomic(path, saved.text.encode())
    except OSError as error:
        raise WireloomError(f"{path} could not be saved: {error.strerror}.") from None
    return saved

"""Autosave. Each tab with edits has a draft, and holds its lock for as long as it lives.

The system frees the lock when an editor is killed, which is how another knows to recover it.
"""

import contextlib
import functools
import json
import os
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from wireloom.errors import WireloomError
from wireloom.files import write_atomic
from wireloom.formats import GraphFile, parse_graph
from wireloom.graph import Graph, from_data, to_data
from wireloom.settings import Limits, home, make_home
from wireloom.values import Spelled
from wireloom_editor.files.paths import spelled_in

if TYPE_CHECKING:
    import filelock

_FORMAT = 1
_FOLDER = "autosave"


class Work(NamedTuple):
    """`origin` is the file as it was read. It is the work's `own` unless that is a copy."""

    graph: Graph
    origin: GraphFile | None
    own: bool
    folder: Path


class Draft:
    """`write` may be called on any thread. One that was overtaken by a later call does nothing."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or home() / _FOLDER / f"{time.time_ns()}-{os.getpid()}.json"
        self._writing, self._latest = threading.Lock(), 0

    @functools.cached_property
    def _held(self) -> "filelock.BaseFileLock":
        import filelock

        return filelock.FileLock(self.path.with_suffix(".lock"), thread_local=False)

    def claim(self) -> bool:
        with contextlib.suppress(OSError):
            if not self._held.is_locked:
                self._held.acquire(blocking=False)
        return self._held.is_locked

    def ticket(self) -> int:
        self._latest += 1
        return self._latest

    def write(self, work: Work, ticket: int) -> None:
        data = to_data(work.graph)
        text = json.dumps(
            {
                "version": _FORMAT,
                "graph": data,
                "spelled": [[path, one.value] for path, one in spelled_in(data)],
                "origin": work.origin and [str(work.origin.path), work.origin.text],
                "own": work.own,
                "folder": str(work.folder),
            }
        )
        with self._writing:
            if ticket == self._latest:
                make_home()
                self.path.parent.mkdir(exist_ok=True)
                self.claim()
                write_atomic(self.path, text.encode())

    def read(self, limits: Limits) -> Work:
        draft = json.loads(self.path.read_bytes())
        if draft["version"] != _FORMAT:
            raise ValueError("a later release wrote this draft")
        for (*path, key), value in draft["spelled"]:
            holder = draft["graph"]
            for step in path:
                holder = holder[step]
            holder[key] = Spelled(holder[key], value)
        file, text = draft["origin"] or ("", "")
        origin = parse_graph(text, Path(file), limits) if file else None
        return Work(from_data(draft["graph"], []), origin, draft["own"], Path(draft["folder"]))

    def release(self) -> None:
        self._held.release()

    def discard(self) -> None:
        self.ticket()
        with self._writing, contextlib.suppress(OSError):
            if self._held.is_locked:
                self.path.unlink(missing_ok=True)
                self.release()
                self.path.with_suffix(".lock").unlink(missing_ok=True)


def abandoned(limits: Limits) -> Iterator[tuple[Draft, Work]]:
    """Claims each draft whose editor is gone. One that cannot be read is left where it is."""
    for path in sorted((home() / _FOLDER).glob("*.json")):
        draft = Draft(path)
        if draft.claim():
            try:
                work = draft.read(limits)
            except (OSError, ValueError, LookupError, TypeError, WireloomError):
                draft.release()
            else:
                yield draft, work

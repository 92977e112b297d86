"""A document's tie to the disk: saving it, autosaving it, and noticing what others change."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from wireloom.catalog import library_folder
from wireloom.errors import WireloomError
from wireloom.formats import ChangedOnDisk, GraphFile, read_graph, read_source, save_graph
from wireloom.formats.patch import same
from wireloom.graph import Graph, to_data
from wireloom.plan import Scope, Sources
from wireloom_editor.bridge import in_background
from wireloom_editor.document import CHECKED_IN_PLACE, Document
from wireloom_editor.files.drafts import Draft, Work
from wireloom_editor.files.paths import for_json, moved, spelled_in
from wireloom_editor.files.preferences import remember_file

T = TypeVar("T")
AUTOSAVE_MS = 700
LOOK_MS = 500
Stamp = tuple[int, int, int] | None


def _stamp(path: Path) -> Stamp:
    with contextlib.suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size, status.st_ino
    return None


class OpenFile(QObject):
    """A document that is not its file's `own`, such as an example, is saved only under a new name.

    `theirs` is what is on disk while that clashes with edits here, and `trouble` says why the
    file cannot be read at present. `state_changed` follows these, the title and `modified`.
    """

    state_changed = Signal()
    failed = Signal(str)

    def __init__(self, document: Document, own: bool, draft: Draft | None = None) -> None:
        super().__init__(document)
        self.document, self.own = document, own
        self.theirs: GraphFile | None = None
        self.trouble = ""
        self._saved: Graph | None = document.root
        self._was_modified = self._busy = self._complained = False
        self._draft = draft or Draft()
        self._stamps = {library_folder(): _stamp(library_folder())}
        self._autosave = QTimer(self, singleShot=True, interval=AUTOSAVE_MS)
        self._autosave.timeout.connect(self._write_draft)
        # Watchers miss network drives and files that are replaced; asking for the date does not.
        self._looking = QTimer(self, interval=LOOK_MS)
        self._looking.timeout.connect(self.look)
        self._looking.start()
        document.changed.connect(self._follow)

    @property
    def path(self) -> Path | None:
        return self.document.path if self.own else None

    @property
    def title(self) -> str:
        path = self.document.path
        return path.name if path and self.own else self.document.root.name or "untitled"

    @property
    def modified(self) -> bool:
        return self.document.root is not self._saved

    def perform(self, work: Callable[[], T], done: Callable[[T], object]) -> None:
        """At once for a graph of everyday size; a large one must not hold up the window."""

        def succeed(result: T) -> None:
            self._busy = False
            done(result)

        def fail(message: str) -> None:
            self._busy = False
            self.failed.emit(message)

        if self._busy:
            self.failed.emit(f"{self.title} is still being read or written. Try again shortly.")
        elif len(self.document.root.nodes) > CHECKED_IN_PLACE:
            self._busy = True
            in_background(work, succeed, fail, self)
        else:
            try:
                result = work()
            except (WireloomError, OSError) as error:
                fail(str(error))
            else:
                succeed(result)

    def save(
        self, path: Path, saved: Callable[[], object], clashed: Callable[[], object], force: bool
    ) -> None:
        """`clashed` is called in place of overwriting a change that was made elsewhere."""
        document = self.document
        root, origin, folder = document.root, document.file, document.folder

        def write() -> tuple[Graph, GraphFile] | None:
            sources, graph = Sources(), root
            if path.parent.resolve() != folder.resolve():
                graph = moved(root, Scope(root.agents, folder.resolve(), sources), path.parent)
                graph = root if graph == root else graph
            written = graph
            if path.suffix.lower() == ".json" and any(spelled_in(to_data(graph))):
                written = for_json(graph, Scope(graph.agents, path.parent, sources))
            with contextlib.suppress(ChangedOnDisk):
                return graph, save_graph(written, path, sources.limits, origin, force)
            return None

        def written(result: tuple[Graph, GraphFile] | None) -> None:
            if result is None:
                clashed()
                return
            graph, file = result
            self.own = True
            document.set_file(file)
            if graph is not root:
                # Earlier steps hold paths from the old folder, so they cannot be gone back to.
                now, scope = document.root, Scope(document.root.agents, folder, document.sources)
                document.edit_root("Save", graph if now is root else moved(now, scope, path.parent))
                document.undo.clear()
            self._agree(graph)
            remember_file(file.path)
            saved()

        self.perform(write, written)

    def _agree(self, graph: Graph) -> None:
        self._saved, self.theirs, self.trouble = graph, None, ""
        self.document.end_merge()
        self._follow()
        self.state_changed.emit()

    def take_theirs(self) -> None:
        """As one undo step, so the edits made here can be had back."""
        if file := self.theirs:
            self.document.set_file(file)
            self.document.edit_root("Reload", file.graph)
            self._agree(file.graph)

    def keep_mine(self) -> None:
        """The next save overwrites what is on disk, which the user has now been told about."""
        if file := self.theirs:
            self.document.set_file(file)
            self._agree(file.graph)

    def _has_changed(self, path: Path) -> bool:
        stamp, before = _stamp(path), self._stamps.get(path, ())
        self._stamps[path] = stamp
        return stamp != before

    def _reads_as(self, path: Path, text: str) -> bool:
        with contextlib.suppress(WireloomError):
            return read_source(path, self.document.sources.limits) == text
        return False

    def look(self) -> None:
        """Follow the file, the files that it uses, and the library."""
        if self._busy:
            return
        used = [(Path(name), text) for name, text in list(self.document.sources.texts.items())]
        changed = [
            self._has_changed(path) and not self._reads_as(path, text) for path, text in used
        ]
        if self._has_changed(library_folder()) or any(changed):
            with contextlib.suppress(WireloomError):
                self.document.refresh()
        origin = self.document.file
        if self.own and origin and self._has_changed(origin.path):
            self.perform(lambda: self._read(origin), self._compare)

    def _read(self, origin: GraphFile) -> GraphFile | str:
        if self._reads_as(origin.path, origin.text):
            return origin
        if not origin.path.exists():
            return f"{origin.path.name} is no longer on disk. Save writes it again."
        try:
            return read_graph(origin.path, origin.limits)
        except WireloomError as error:
            return f"The file changed on disk, and cannot be read now: {error}"

    def _compare(self, found: GraphFile | str) -> None:
        origin, self.theirs, self.trouble = self.document.file, None, ""
        if isinstance(found, str):
            self.trouble = found
        elif origin and (found is origin or same(to_data(found.graph), to_data(origin.graph))):
            self.document.set_file(found)
        else:
            self.theirs = found
            if not self.modified:
                self.take_theirs()
        self._follow()
        self.state_changed.emit()

    @property
    def at_risk(self) -> bool:
        """Whether closing would lose something that is not on disk."""
        return self.modified or bool(self.trouble)

    def _follow(self) -> None:
        if not self.at_risk:
            self._autosave.stop()
            self._draft.discard()
        elif not self._autosave.isActive():
            self._autosave.start()
        if self.modified != self._was_modified or not self.own:
            self._was_modified = self.modified
            self.state_changed.emit()

    def _work(self) -> Work:
        return Work(self.document.root, self.document.file, self.own, self.document.folder)

    def leave_draft(self) -> None:
        """Autosave now, and let go of the draft, so that closing leaves it for the next start."""
        if self.at_risk:
            with contextlib.suppress(OSError):
                self._draft.write(self._work(), self._draft.ticket())
            self._draft.release()

    def _write_draft(self) -> None:
        draft, work, ticket = self._draft, self._work(), self._draft.ticket()
        in_background(lambda: draft.write(work, ticket), lambda _: None, self._complain, self)

    def _complain(self, reason: str) -> None:
        if not self._complained:
            self._complained = True
            self.failed.emit(f"Autosave is not working, so save often: {reason}")

    def close(self) -> None:
        self._looking.stop()
        self._autosave.stop()
        self.document.changed.disconnect(self._follow)
        self._draft.discard()

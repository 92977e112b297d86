"""The run panel's tab with all the pictures of the latest run."""

import weakref
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer

from wireloom.errors import counted
from wireloom_editor.panels.run.extra import RunPane
from wireloom_editor.panels.run.focus import NodePath
from wireloom_editor.pictures.shots import Album
from wireloom_editor.runs import RunController
from wireloom_editor.runs.job import Job
from wireloom_editor.widgets import Label, button, column, row

if TYPE_CHECKING:
    from wireloom_editor.pictures.shots import Shot

_albums: weakref.WeakKeyDictionary[Job, Album] = weakref.WeakKeyDictionary()
_had_pictures: weakref.WeakSet[RunController] = weakref.WeakSet()


def _album(runs: RunController) -> Album | None:
    job = runs.results.latest
    return (_albums.get(job) or _albums.setdefault(job, Album(job.state))) if job else None


class PicturesPane(RunPane):
    title = "Pictures"

    def __init__(self, runs: RunController) -> None:
        from wireloom_editor.pictures import actions
        from wireloom_editor.pictures.wall import Wall

        super().__init__(runs)
        self.wall, self._count = Wall(), Label(role="muted")
        self._compare = button("Compare", self.wall.look, icon="columns-2")
        self._keep = button(
            "Keep the seed", lambda: actions.keep_seed(self, self.wall.chosen()[0]), icon="pin"
        )
        save = button("Save…", lambda: actions.save(self, self._meant()), icon="download")
        for small in (self._compare, self._keep, save):
            small.setProperty("small", True)
        tools = row(self._count, None, self._compare, self._keep, save, margins=(6, 0, 0, 0))
        self.setLayout(column(tools, self.wall, margins=6, spacing=4))
        self.wall.selectionModel().selectionChanged.connect(self._follow_selection)

    @staticmethod
    def is_wanted(runs: RunController) -> bool:
        album = _album(runs)
        if album and (album.shots or album.look()):
            _had_pictures.add(runs)
            return True
        # While the next run has yet to make one, the tab stays for those who are watching it.
        return runs.running and runs in _had_pictures

    def _meant(self) -> "list[Shot]":
        return self.wall.chosen() or list(self.wall.shots)

    def show_path(self, path: NodePath) -> None:
        if album := _album(self.runs):
            self.wall.show_shots(album.look())
            self._follow_selection()
            if album.is_behind and not self.runs.running:
                QTimer.singleShot(0, self, lambda: self.show_path(path))

    def _follow_selection(self) -> None:
        chosen, total = self.wall.chosen(), counted(len(self.wall.shots), "picture")
        hint = "Double-click one to look closer, choose several to compare, or drag them out."
        self._count.setText(f"{len(chosen):,} of {total}" if chosen else f"{total}. {hint}")
        self._compare.setEnabled(len(chosen) > 1)
        self._keep.setEnabled(len(chosen) == 1 and chosen[0].seed is not None)

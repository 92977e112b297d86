"""A tab of the run panel that only some runs have."""

from typing import ClassVar

from PySide6.QtWidgets import QWidget

from wireloom_editor.panels.run.focus import NodePath
from wireloom_editor.runs import RunController


class RunPane(QWidget):
    """It is made when its tab is first chosen."""

    title: ClassVar[str]

    def __init__(self, runs: RunController) -> None:
        super().__init__()
        self.runs = runs

    @staticmethod
    def is_wanted(runs: RunController) -> bool:
        """Whether its tab is offered. This is asked ten times a second during a run."""
        raise NotImplementedError

    def show_path(self, path: NodePath) -> None:
        """Bring it up to date while it is in view. `path` is the selected node, if any."""
        raise NotImplementedError

"""The desktop editor. Importing it loads no Qt."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wireloom_editor.window import Window

__all__ = ["open"]


def open(path: str | os.PathLike[str] | None = None) -> "Window":
    """Show a graph file, an agent or an example in a new window; with no `path`, the starter.

    It makes a QApplication if there is none, and leaves running that to the caller. Raises
    WireloomError if there is no graph to show.
    """
    from wireloom_editor.application import open_window

    return open_window([] if path is None else [Path(path)])

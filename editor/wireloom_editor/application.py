"""Starting the editor."""

import gc
import importlib
import signal
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from wireloom.catalog import examples, find_graph
from wireloom.errors import WireloomError
from wireloom.graph import Graph
from wireloom_editor import features, theme
from wireloom_editor.bridge import in_background
from wireloom_editor.files.preferences import preference
from wireloom_editor.runs import RunController
from wireloom_editor.window import Window

_WARM_MS = 150
# A window has no parent to keep it alive.
_windows: set[Window] = set()


def _warm_up() -> None:
    """Import what the first click or run would otherwise wait for."""
    for module in ("panels.inspector.node_page", "panels.run", "runs.launch"):
        importlib.import_module(f"{__package__}.{module}")
    for table in (features.FIELDS, features.VIEWERS, features.PANES, features.CHECKS):
        features.load(table)


def _open(window: Window, path: Path) -> bool:
    """False for another tool's file, which is imported once there is a window to ask in."""
    try:
        window.open_file(path)
    except WireloomError:
        from wireloom.importing import is_importable

        if not is_importable(path):
            raise
        return False
    return True


def open_window(graphs: Sequence[str | Path]) -> Window:
    paths = [find_graph(name) for name in graphs]
    if QApplication.instance() is None:
        QApplication(["wireloom"])
    QApplication.setDesktopFileName("wireloom")
    chosen = preference("theme", "")
    theme.apply(chosen if chosen in theme.MODES else "")
    window = Window()
    window.recover()
    try:
        wanted = paths or ([] if window.tabs else [examples()["starter"]])
        foreign = [path for path in wanted if not _open(window, path)]
        if not window.tabs:
            window.new_tab()
    except BaseException:
        window.close_keeping_drafts()
        raise
    _windows.add(window)
    window.destroyed.connect(lambda: _windows.discard(window))
    window.show()
    window.tab.focus_centre()
    for path in foreign:
        window.visit(path)

    def open_for_resume(path: Path | None, graph: Graph) -> RunController:
        return (window.open_file(path) if path and path.is_file() else window.new_tab(graph)).runs

    def warmed(_: object) -> None:
        from wireloom_editor.runs.resuming import offer_resume

        offer_resume(open_for_resume)

    QTimer.singleShot(_WARM_MS, window, lambda: in_background(_warm_up, warmed, owner=window))
    return window


def run_editor(graphs: Sequence[str]) -> int:
    window = open_window(graphs)
    gc.enable()

    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        traceback.print_exception(kind, error, trace)
        if window in _windows and window.tabs:
            window.tab.notify(f"wireloom has a bug, and your graph is safe: {error!r}", error=True)

    sys.excepthook = report
    # Ctrl+C in the terminal, or a logout, cannot wait for a question: the next start recovers.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close_keeping_drafts))
    return QApplication.exec()

import pytest
import shiboken6
from PySide6.QtWidgets import QApplication

import wireloom_editor
from support.editor import Editor, settle
from support.graphs import write
from wireloom_editor.trust.provenance import Provenance


@pytest.fixture
def open_editor(qtbot, monkeypatch):
    """Opens a window on YAML text, a dict or a path; with none, as a first start does.

    An exception in any slot fails the test. Unless `trusted` is false, no run asks for approval.
    """
    windows = []

    def opened(graph=None, name=None, trusted=True):
        if trusted:
            monkeypatch.setattr(Provenance, "unknown", lambda self, survey: [])
        windows.append(wireloom_editor.open(None if graph is None else write(graph, name)))
        return Editor(windows[-1])

    yield opened
    while popup := QApplication.activePopupWidget():
        popup.close()
    for window in filter(shiboken6.isValid, windows):
        window.close_now()
    settle()

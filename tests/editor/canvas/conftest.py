import pytest

from support.canvas import CHAIN, Hand


@pytest.fixture
def open_canvas(open_editor):
    def opened(graph=CHAIN, name=None):
        editor = open_editor(graph, name)
        return editor, Hand(editor)

    return opened

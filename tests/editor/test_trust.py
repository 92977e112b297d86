"""When the editor asks before a run, and when it does not."""

from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication

from support.editor import texts, until
from support.graphs import proc, write
from wireloom.catalog import find_graph
from wireloom.export import add_to_library
from wireloom.graph import edits
from wireloom.plan import plan_file
from wireloom_editor.trust.dialog import Review

TOUCHES = "def touch():\n    open('ran.txt', 'w').close()\n    return 1\n"
STRANGER = {"nodes": {"it": proc(TOUCHES)}}
HARMLESS = {"nodes": {"say": {"type": "template", "with": {"template": "hi"}}}}


@pytest.fixture
def open_untrusted(open_editor):
    return lambda graph, name=None: open_editor(graph, name, trusted=False)


def asks(editor, answer="Cancel"):
    """Press Run. Gives what the dialog said, or "" if the graph ran without one."""
    ended, said = [], ""
    editor.runs.ended.connect(ended.append)
    editor.press("Ctrl+Return")
    until(lambda: ended or isinstance(editor.front, Review) or editor.runs.problem)
    assert not editor.runs.problem
    if not ended:
        rows = editor.find("What it can do").rows
        said = "\n".join([*(row.title for row in rows), editor.answer(answer)])
    until(lambda: not editor.runs.running)
    return said


def type_code(editor, name, text):
    editor.select(name)
    editor.click("Code")
    editor.press("Ctrl+End")
    editor.type(text)


def test_a_strangers_code_is_shown_and_waits_for_a_yes(open_untrusted):
    editor = open_untrusted(STRANGER)
    said = asks(editor)
    assert "it: 3 lines" in said
    assert TOUCHES in said
    editor.press("Ctrl+Return")
    editor.dialog()
    editor.press("Return", "Escape")
    type_code(editor, "it", "# mine")
    editor.press("Ctrl+S")
    assert asks(editor), "neither typing in it nor saving it is a yes"
    assert asks(open_untrusted(Path("graph.json").absolute()))
    assert not Path("ran.txt").exists()


def test_a_yes_is_remembered_and_covers_the_users_own_edits(open_untrusted):
    editor = open_untrusted(STRANGER)
    assert asks(editor, "Run")
    assert Path("ran.txt").exists()
    type_code(editor, "it", "# mine")
    editor.canvas.add_node("proc")
    (added,) = editor.document.selected_nodes
    editor.document.edit("Set", lambda graph: edits.set_value(graph, added, "text", "x"))
    type_code(editor, added, "# mine too")
    editor.press("Ctrl+S")
    assert not asks(open_untrusted(Path("graph.json").absolute()))
    editor.window.activateWindow()
    assert not asks(editor)


@pytest.mark.parametrize("changed", ["f.py", "helper.py", "part.yaml", "graph.json"])
def test_a_change_from_outside_asks_again(open_untrusted, changed):
    Path("f.py").write_text("import helper\ndef f(text): return 'old'\n")
    Path("helper.py").write_text("'old'\n")
    write("nodes: {it: {type: proc, code: \"def g(): return 'old'\"}}", "part.yaml")
    nodes = {
        "say": {"type": "template", "with": {"template": "old"}},
        "own": {"type": "proc", "file": "f.py", "from": {"text": "say.text"}},
        "part": {"type": "./part.yaml"},
    }
    editor = open_untrusted({"nodes": nodes})
    assert asks(editor, "Run")
    assert not asks(editor)
    Path(changed).write_text(Path(changed).read_text().replace("old", "newer"))
    editor.tab.file.look()
    assert asks(editor)


def test_typing_in_a_procs_file_does_not_ask(open_untrusted):
    Path("f.py").write_text(TOUCHES)
    editor = open_untrusted({"nodes": {"it": {"type": "proc", "file": "f.py"}}})
    assert asks(editor, "Run")
    type_code(editor, "it", "# mine")
    until(lambda: "# mine" in Path("f.py").read_text())
    assert not asks(editor)


def test_pasting_and_the_library_grant_nothing(open_untrusted):
    file = write(STRANGER, "stranger.json")
    add_to_library(plan_file(file))
    editor = open_untrusted(HARMLESS)
    assert not asks(editor)
    QApplication.clipboard().setText(file.read_text())
    editor.select()
    editor.press("Ctrl+V")
    assert TOUCHES in asks(editor)
    editor.document.undo.undo()
    assert not asks(editor)
    editor.canvas.add_node("agents.stranger")
    assert TOUCHES in asks(editor)
    assert not Path("ran.txt").exists()


def test_code_that_lay_unused_or_broken_is_asked_about(open_untrusted):
    editor = open_untrusted({**HARMLESS, "agents": {"hidden": STRANGER}})
    assert not asks(editor)
    editor.canvas.add_node("agents.hidden")
    assert asks(editor)
    editor = open_untrusted({"nodes": {"it": proc(TOUCHES + "(")}}, "broken.json")
    editor.document.edit("Mend", lambda graph: edits.set_key(graph, "it", "code", TOUCHES))
    assert asks(editor)


def test_sandboxed_is_remembered_until_it_is_approved(open_untrusted):
    editor = open_untrusted(STRANGER)
    assert asks(editor, "Run sandboxed")
    assert "no files" in editor.runs.state_of("it").message
    editor = open_untrusted(Path("graph.json").absolute())
    type_code(editor, "it", "# mine")
    assert not asks(editor)
    assert not Path("ran.txt").exists()
    editor.command("What this graph can do")
    assert "in the sandbox" in texts(editor.dialog())
    editor.answer("Approve")
    assert not asks(editor)
    assert Path("ran.txt").exists()


def test_a_bundled_example_is_not_asked_about(open_untrusted, ollama):
    assert not asks(open_untrusted(find_graph("starter")))


def test_pasted_code_that_was_sandboxed_stays_so_through_undo_and_redo(open_untrusted):
    editor = open_untrusted({"nodes": {"mine": proc("def mine(): return 1")}})
    assert asks(editor, "Run")
    QApplication.clipboard().setText(write(STRANGER, "stranger.json").read_text())
    editor.select()
    editor.press("Ctrl+V")
    assert asks(editor, "Run sandboxed")
    editor.document.undo.undo()
    assert not asks(editor)
    editor.document.undo.redo()
    type_code(editor, "mine", " # more")
    assert not asks(editor)
    assert not Path("ran.txt").exists()

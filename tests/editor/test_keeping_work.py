"""Saving, autosave, and files that change under the editor."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import shiboken6

from support.editor import texts, until
from support.graphs import WIRELOOM, run, write
from wireloom import history
from wireloom.catalog import examples
from wireloom_editor.files.preferences import recent_files

SAY = """
    # A comment that must stay.
    nodes:
      say: {type: template, with: {template: hi}}
    outputs: {out: say.text}
"""


def retype(editor, text):
    editor.select("say")
    editor.fill("template", text)


def template(editor):
    return editor.graph.nodes["say"].values["template"]


def test_saving_changes_only_what_was_edited(open_editor):
    editor = open_editor(SAY)
    path = editor.document.path
    before = path.read_bytes()
    editor.press("Ctrl+S")
    assert path.read_bytes() == before
    retype(editor, "ho")
    assert editor.window.isWindowModified()
    editor.press("Ctrl+S")
    assert path.read_bytes() == before.replace(b"hi}", b"ho}")
    assert not editor.window.isWindowModified()


def test_a_full_disk_leaves_the_old_file_and_the_edits(open_editor, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    editor = open_editor(SAY)
    before = editor.document.path.read_bytes()
    retype(editor, "ho")
    monkeypatch.setattr(os, "fsync", full)
    editor.press("Ctrl+S")
    assert "No space left" in editor.notice
    assert [path.read_bytes() for path in Path().iterdir()] == [before]
    assert editor.tab.file.modified


def test_two_windows_never_overwrite_each_other_unseen(open_editor):
    first, second = open_editor(SAY), open_editor(SAY)
    retype(second, "second")
    retype(first, "first")
    first.press("Ctrl+S")
    second.press("Ctrl+S")
    assert "changed by something else" in second.answer("Cancel")
    assert run(first.document.path) == {"out": "first"}
    second.press("Ctrl+S")
    second.answer("Overwrite")
    until(lambda: template(first) == "second")
    first.select()
    first.press("Ctrl+Z")
    assert template(first) == "first"


def test_a_file_changed_on_disk_reloads_or_asks(open_editor):
    editor = open_editor(SAY)
    write(SAY.replace("hi", "outside"))
    until(lambda: template(editor) == "outside")
    retype(editor, "mine")
    write(SAY.replace("hi", "again"))
    editor.find("Keep mine")
    assert template(editor) == "mine"
    editor.click("Reload")
    assert template(editor) == "again" and not editor.tab.file.modified


def test_a_file_broken_on_disk_leaves_the_graph_as_it_was(open_editor):
    editor = open_editor(SAY)
    write("nodes: [")
    until(lambda: "cannot be read now" in texts(editor.tab.banner))
    assert template(editor) == "hi"


EDIT_AND_WAIT = """
import sys, wireloom_editor
from support.editor import Editor, until
editor = Editor(wireloom_editor.open(sys.argv[1]))
editor.select("say")
editor.fill("template", "unsaved")
until(lambda: False, 100)
"""


def test_edits_are_recovered_after_a_kill(open_editor, home):
    path, tests = write(SAY), str(Path(__file__).parents[1])
    command = [sys.executable, "-c", EDIT_AND_WAIT, path]
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": tests}) as other:
        try:
            until(lambda: any("unsaved" in one.read_text() for one in home.glob("autosave/*.json")))
            assert template(open_editor(path)) == "hi", "a live editor's draft is its own"
        finally:
            other.kill()
    editor = open_editor()
    assert template(editor) == "unsaved" and "recovered" in texts(editor.tab.banner)
    editor.press("Ctrl+S")
    assert run(path) == {"out": "unsaved"} and "must stay" in path.read_text()
    assert not list(home.glob("autosave/*.json"))


@pytest.mark.parametrize(("answer", "kept"), [("Save", "ho"), ("Don’t save", "hi")])
def test_quitting_asks_about_edits(open_editor, home, answer, kept):
    editor = open_editor(SAY)
    path = editor.document.path
    retype(editor, "ho")
    editor.press("Ctrl+Q")
    editor.answer("Cancel")
    editor.press("Ctrl+Q")
    editor.answer(answer)
    until(lambda: not shiboken6.isValid(editor.window))
    assert run(path) == {"out": kept}
    assert not list(home.glob("autosave/*.json"))


def test_an_example_is_saved_as_a_copy_that_still_finds_its_files(open_editor, ollama):
    shipped = examples()["article"].read_bytes()
    editor = open_editor(examples()["article"])
    editor.press("Ctrl+S")
    editor.choose_file(Path("mine").absolute())
    assert editor.tab.file.title == "mine.yaml"
    assert run(Path("mine.yaml").absolute())
    assert examples()["article"].read_bytes() == shipped


def test_save_as_agent_puts_it_in_the_palette_of_every_tab(open_editor):
    editor = open_editor(SAY)
    editor.press("Ctrl+N", "Ctrl+Tab", "Ctrl+Shift+A")
    editor.fill("Name of the agent", "greeter\n")
    editor.press("Ctrl+Tab")
    editor.pick("Node types", "greeter")
    editor.press("Return")
    assert editor.run().state.states["greeter"].outputs == {"out": "hi"}


def test_export_waits_for_faults_to_be_put_right(open_editor):
    editor = open_editor(SAY)
    retype(editor, "{{unset}}")
    editor.press("Ctrl+E")
    assert "1 fault before you export" in editor.notice
    retype(editor, "fine")
    editor.press("Ctrl+E")
    editor.choose_file(Path("out.json").absolute())
    assert json.loads(Path("out.json").read_text())["nodes"]["say"]["with"] == {"template": "fine"}


def test_a_broken_file_says_where(open_editor):
    editor = open_editor()
    editor.press("Ctrl+O")
    editor.choose_file(write("nodes:\n  a: {type: llm\n  b: 1", "broken.yaml"))
    said = editor.answer("Close")
    assert "broken.yaml" in said and "4" in said
    assert len(editor.window.tabs) == 1


RUN_AND_REMEMBER = """
import sys, wireloom_editor
from support.editor import Editor
editor = Editor(wireloom_editor.open(sys.argv[1]))
print("ready", flush=True)
for _ in range(5):
    assert editor.run().state.run.outputs == {"out": "\\N{CJK UNIFIED IDEOGRAPH-732B} \\N{CAT}"}
editor.window.close()
"""


def test_two_editors_and_a_command_share_a_home(open_editor):
    """The other editor is under a locale that is not UTF-8."""
    other, tests = write(SAY.replace("hi", "猫 🐈"), "other.yaml"), str(Path(__file__).parents[1])
    plain = {"PYTHONPATH": tests, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-c", RUN_AND_REMEMBER, other]
    with subprocess.Popen(command, env=os.environ | plain, stdout=subprocess.PIPE) as second:
        editor = open_editor(SAY)
        second.stdout.readline()
        with subprocess.Popen([*WIRELOOM, "run", other], stdout=subprocess.DEVNULL) as third:
            for _ in range(5):
                assert editor.run().state.run.outputs == {"out": "hi"}
    assert second.returncode == third.returncode == 0
    assert [row.status for row in history.runs()] == ["done"] * 11
    assert {path.name for path in recent_files()} == {"graph.yaml", "other.yaml"}


def test_a_home_that_cannot_be_written_still_lets_one_edit_and_save(open_editor, monkeypatch):
    Path("blocked").touch()
    monkeypatch.setenv("WIRELOOM_HOME", str(Path("blocked", "home").absolute()))
    editor = open_editor(SAY)
    retype(editor, "ho")
    until(lambda: "Autosave is not working" in editor.notice)
    editor.press("Ctrl+S", "Ctrl+Return")
    until(lambda: "blocked" in texts(editor.tab.run_panel) + editor.notice)
    assert "template: ho" in editor.document.path.read_text()

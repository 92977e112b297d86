import json
from pathlib import Path

from PySide6.QtGui import QGuiApplication

from support.canvas import Hand
from support.editor import texts, until
from support.foreign import assistant, part, proc_agent, save, team, template
from wireloom.settings import load_settings

EMPTY = "nodes: {}"
CREW = team(assistant("al"), assistant("bo"), max_turns=2)


def opened(editor, name):
    return until(lambda: editor.document.path and editor.document.path.name == name)


def test_opening_a_team_imports_it_onto_the_default_model(open_editor):
    editor = open_editor(save(CREW))
    assert "api.openai.com" in texts(editor.dialog())
    assert not Path("foreign").exists()
    editor.click("Import")
    opened(editor, "crew.yaml")
    assert "connection" not in editor.graph.nodes["al"].values
    assert not load_settings().connections


def test_a_dropped_file_shows_its_report_and_a_changed_host_gets_no_key(open_editor):
    editor = open_editor(EMPTY)
    crew = team(assistant("al"), part("<b>Surfer</b>", name="bo"))
    Hand(editor).drop_files(editor.canvas.rect().center(), save(crew))
    assert "<b>Surfer</b> has no counterpart" in texts(editor.dialog())
    editor.fill("Address of gpt-4o-mini", "http://127.0.0.1:9/v1")
    editor.click("Import")
    opened(editor, "crew.yaml")
    saved = load_settings().connections["gpt-4o-mini"]
    assert (saved.hosts, saved.key_env) == (("http://127.0.0.1:9/v1",), "")
    assert editor.graph.nodes["bo"].type == "unconverted"


def test_a_clash_keeps_the_dialog_open_and_the_file_as_it_was(open_editor):
    editor = open_editor(EMPTY)
    Path("hi.yaml").write_text("mine")
    QGuiApplication.clipboard().setText(f'"hi": {json.dumps(template("Hi", []))},')
    editor.command("Import from the clipboard…")
    until(lambda: "1 graph" in texts(editor.front))
    editor.fill("Folder", ".")
    editor.click("Import")
    until(lambda: "would be overwritten" in texts(editor.front))
    assert Path("hi.yaml").read_text() == "mine"
    editor.fill("Folder", "other")
    editor.click("Import")
    opened(editor, "hi.yaml")


def test_imported_code_waits_for_approval(open_editor):
    editor = open_editor(
        save({"mark": proc_agent("def mark(): open('ran', 'w')", [])}), trusted=False
    )
    editor.answer("Import")
    opened(editor, "mark.yaml")
    editor.press("Ctrl+Return")
    editor.answer("Cancel")
    assert not editor.runs.running
    assert not list(Path().rglob("ran"))

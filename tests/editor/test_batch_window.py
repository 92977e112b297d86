"""Running the graph on a table, from the editor."""

import csv
import threading
from pathlib import Path

from PySide6.QtGui import QGuiApplication

from support.editor import texts, until
from support.servers import Status
from wireloom_editor.batch.dialog import BatchDialog

GRAPH = """
inputs:
  name: text
  mood: {type: text, default: glad}
nodes:
  say:
    type: llm
    with: {prompt: "{{name}} is {{mood}}"}
    from: {name: inputs.name, mood: inputs.mood}
outputs: {said: say.text}
"""


def open_on(editor, text):
    Path("people.csv").write_text(text)
    editor.command("Run on a table…")
    dialog = editor.tab.findChild(BatchDialog)
    editor.click("Open a table…", dialog)
    editor.choose_file(Path("people.csv").absolute())
    return dialog


def press_run(editor, dialog, name="Run all rows"):
    until(editor.find(name, dialog).isEnabled)
    editor.click(name, dialog)


def ended(editor, dialog):
    until(lambda: dialog.job and not dialog.job.running and dialog.job.batch.output.exists())
    editor.find("Open the results", dialog)
    with dialog.job.batch.output.open(newline="") as file:
        return list(csv.reader(file, delimiter="\t" if file.name.endswith("tsv") else ","))


def test_results_fill_in_live_and_a_failed_row_is_run_again(open_editor, ollama):
    gate = threading.Event()
    replies = {"Bo is sad": [gate, "late"], "Cy is sad": Status(500, "<b>no memory</b>")}
    ollama.answer = lambda body: replies.get(body["messages"][-1]["content"], "soon")
    Path("people-results.csv").write_text("earlier")
    editor = open_editor(GRAPH)
    editor.runs.set_inputs({"mood": "sad"})
    dialog = open_on(editor, "id;Who\n007;Ann\n8;Bo\n9;Cy\n")
    press_run(editor, dialog)
    assert "Choose a column" in texts(dialog)
    editor.find("Column for name", dialog).setCurrentText("Who")
    press_run(editor, dialog)
    until(lambda: dialog.job and dialog.grid.row(0) == ["007", "Ann", "soon", None])
    assert dialog.grid.row(1)[-1] == "not run yet"
    gate.set()
    assert [row[2] for row in ended(editor, dialog)] == ["said", "soon", "late", ""]
    assert "Row 3: node 'say'" in texts(dialog)

    replies.clear()
    press_run(editor, dialog, "Run what is left")
    until(lambda: "3 of 3 rows · 2 from before" in texts(dialog))
    assert ended(editor, dialog)[3] == ["9", "Cy", "soon", ""]
    assert (len(ollama.chats), Path("people-results.csv").read_text()) == (4, "earlier")
    editor.click("Close", dialog)
    until(lambda: not list(Path().glob("*.progress")))


def test_pasted_cells_can_be_stopped(open_editor, ollama):
    ollama.say(["never ends", threading.Event()])
    editor = open_editor(GRAPH)
    editor.command("Run on a table…")
    dialog = editor.tab.findChild(BatchDialog)
    QGuiApplication.clipboard().setText("name\tmood\nAnn\tcalm\n")
    editor.click("Paste", dialog)
    press_run(editor, dialog)
    until(lambda: ollama.prompts == ["Ann is calm"])
    editor.click("Stop", dialog)
    assert ended(editor, dialog)[1] == ["Ann", "calm", "", "not run yet"]
    assert ollama.hung_up.wait(60)


def test_an_unclear_header_brings_up_the_field_that_settles_it(open_editor):
    editor = open_editor(GRAPH)
    dialog = open_on(editor, "Our people\n\nname\nAnn\nBo\n")
    until(lambda: "Set “Header row”" in texts(dialog))
    field = editor.find("Header row", dialog)
    field.setText("3")
    field.editingFinished.emit()
    until(lambda: "2 rows" in texts(dialog))

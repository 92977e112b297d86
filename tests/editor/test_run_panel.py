"""Seeing what a run did: requests, viewers, the timeline and history."""

import csv
import json
from pathlib import Path

import PIL.Image
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QLabel, QTextBrowser

from support.editor import texts, until
from support.graphs import proc
from support.models import llm, painter
from support.servers import ScriptedOllama
from wireloom import history
from wireloom.settings import Connection, save_connection


def copied(editor, pane):
    clipboard = QGuiApplication.clipboard()
    clipboard.clear()
    editor.click("Copy", pane)
    return until(clipboard.text)


def test_each_item_and_round_has_its_exact_request(open_editor, ollama):
    editor = open_editor(
        """
        nodes:
          a:
            type: llm
            each: [prompt]
            repeat: {max: 2}
            carry: {system: text}
            with: {prompt: [p, q], temperature: 0.5}
        """
    )
    editor.select("a")
    editor.run()
    editor.fill("2 items", "1\n")
    editor.fill("2 rounds", "2\n")
    editor.pick("Inputs and requests", "Request")
    shown = json.loads(copied(editor, editor.tab.run_panel.detail.inputs))
    assert [one["content"] for one in shown["messages"]] == ["echo: q", "q"]
    assert shown in ollama.chats


def test_html_in_a_reply_stays_text_and_fetches_nothing(open_editor, ollama, tmp_path):
    PIL.Image.new("RGB", (9, 9)).save(tmp_path / "local.png")
    with ScriptedOllama() as bystander:
        tags = f'<img src="{bystander.url}/a.png"><img src="{tmp_path}/local.png"><b>bold</b>'
        ollama.say(f"# Title\n{tags}\n\n![alt]({bystander.url}/b.png)")
        editor = open_editor(llm(tags))
        editor.select("ask")
        editor.run()
        page = editor.find("Markdown")
        until(lambda: tags in page.toPlainText())
        editor.click("Form view")
        until(lambda: tags in texts(editor.find("Form")))
        for page in editor.window.findChildren(QTextBrowser):
            assert "<img" not in page.toHtml()
        for label in editor.window.findChildren(QLabel):
            assert "<" not in label.text() or label.textFormat().name == "PlainText"
        assert not bystander.requests


def test_a_table_is_copied_and_saved_with_formulas_as_text(open_editor):
    rows = proc("def rows():\n    return [{'name': '=1+1', 'n': 2}]")
    editor = open_editor({"nodes": {"rows": rows}})
    editor.select("rows")
    editor.run()
    pane = editor.tab.run_panel.detail.outputs
    assert editor.find("Table").model().index(0, 0).data() == "=1+1"
    assert json.loads(copied(editor, pane)) == [{"name": "=1+1", "n": 2}]
    editor.click("Save as…", pane)
    editor.choose_file(saved := Path("rows.csv").absolute())
    until(saved.exists)
    assert list(csv.reader(saved.read_text("utf-8-sig").splitlines()))[1] == ["'=1+1", "2"]
    until(lambda: len(history.runs()) == 1)


def test_a_picture_is_shown_copied_and_saved(open_editor, a1111):
    editor = open_editor(painter(width=128, height=64))
    editor.select("paint")
    editor.run()
    until(lambda: editor.find("Picture").caption == "128 × 64 PNG")
    pane = editor.tab.run_panel.detail.outputs
    editor.click("Copy", pane)
    until(lambda: QGuiApplication.clipboard().image().width() == 128)
    editor.click("Save as…", pane)
    editor.choose_file(saved := Path("picture.jpg").absolute())
    until(saved.exists)
    with PIL.Image.open(saved) as picture:
        assert (picture.format, picture.size) == ("JPEG", (128, 64))


def test_a_failed_run_goes_to_its_failure_with_the_remedy(open_editor, ollama):
    editor = open_editor(llm(model="absent"))
    editor.run()
    until(lambda: "ollama pull absent" in texts(editor.tab.run_panel))


def test_the_timeline_has_waits_tokens_and_cost(open_editor, ollama):
    save_connection(Connection("paid", "ollama", (ollama.url,), limit=1, output_price=1e6))
    editor = open_editor(llm(["a b", "c d"], {"each": ["prompt"]}, connection="paid"))
    ollama.say([0.3, "slow"])
    editor.run()
    editor.press("Alt+2")
    editor.pick("Timeline", "ask")
    editor.press("Right")
    model = editor.find("Timeline").model()
    whole, _, *items = (model.index(n, 0).data() for n in range(model.rowCount()))
    assert "Tokens in → out 4 → 4, Cost 4.00" in whole
    assert len(items) == 2 and any("Waited" in item for item in items)


def test_history_compares_two_runs_and_restores_a_graph(open_editor, ollama):
    editor = open_editor(llm("red fox"))
    editor.select("ask")
    editor.run()
    editor.fill("prompt", "blue fox")
    editor.run()
    editor.press("Alt+4")
    editor.pick("Past runs", "2")
    editor.click("Compare")
    sides = until(lambda: [w for w in QApplication.topLevelWidgets() if hasattr(w, "sides")])[0]
    for side, colour in zip(sides.sides, ("red", "blue"), strict=True):
        assert f"echo: {colour} fox" in texts(side)
        marks = until(side.view.viewer.box.extraSelections)
        assert [mark.cursor.selectedText() for mark in marks] == [colour]
    sides.close()
    editor.pick("Past runs", "1")
    editor.click("Restore its graph")
    until(lambda: editor.graph.nodes["ask"].values["prompt"] == "red fox")
    assert editor.runs.state_of("ask").outputs["text"] == "echo: red fox"
    editor.press("Ctrl+Z")
    assert editor.graph.nodes["ask"].values["prompt"] == "blue fox"


def test_the_log_has_what_procs_print(open_editor):
    editor = open_editor({"nodes": {"talk": proc("def talk():\n    print('hello there')")}})
    editor.run()
    editor.press("Alt+3")
    until(lambda: "talk │ hello there" in texts(editor.tab.run_panel))


TOOL = {
    "nodes": {
        "double": proc("def double(n: int) -> int:\n    return 2 * n"),
        "both": proc(
            "from typing import Callable\ndef both(f: Callable):\n    return [f(n=1), f(n=5)]",
            wires={"f": "double.call"},
        ),
    }
}


def test_calls_are_stepped_through_from_the_caller_and_from_the_node_called(open_editor):
    editor = open_editor(TOOL)
    assert editor.run().state.states["both"].outputs == {"result": [2, 10]}
    detail = editor.tab.run_panel.detail
    for node, stepper, number, shown in (("both", "2 calls", 2, 10), ("double", "2 uses", 1, 2)):
        editor.select(node)
        editor.fill(stepper, f"{number}\n")
        until(lambda shown=shown: detail.outputs.view.value == shown)
        assert detail.inputs.view.value == {"n": shown // 2}


def test_a_breakpoint_holds_each_call_of_a_node(open_editor):
    editor = open_editor(TOOL)
    editor.select("double")
    editor.press("F9", "Ctrl+Return")
    until(lambda: editor.runs.paused)
    editor.fill("n", "4", editor.tab.run_panel)
    editor.press("F8")
    until(lambda: editor.runs.paused == ["both[call 2]"])
    assert editor.run("F8").state.states["both"].outputs == {"result": [8, 10]}

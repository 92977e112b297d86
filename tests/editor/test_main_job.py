"""Wire a graph by hand, run it, watch it, export it, and use the export."""

import io
import json
import shutil
import threading
from pathlib import Path

import PIL.Image
from PySide6.QtCore import QPoint

from support.canvas import Hand
from support.editor import texts, until
from support.graphs import cli
from wireloom_editor.node_search import NODE_MIME


def pixels(png):
    """The files differ, since each holds the graph that made it."""
    return PIL.Image.open(io.BytesIO(png)).tobytes()


def add(editor, kind, x, y):
    """By the search that a double click on the empty canvas opens."""
    Hand(editor).double_click(QPoint(x, y))
    editor.type(f"{kind}\n")
    editor.canvas.setFocus()


def test_build_run_export_and_use_as_a_node(open_editor, ollama, a1111, tmp_path):
    ollama.answer = lambda body: f"{body['messages'][-1]['content']} at dusk"
    editor = open_editor(trusted=False)
    editor.press("Ctrl+N")
    hand = Hand(editor)

    hand.drop(QPoint(130, 200), NODE_MIME, "llm")
    editor.fill("prompt", "a lighthouse")
    add(editor, "proc", 290, 380)
    editor.fill("Code", "def styled(text: str) -> str:\nreturn text.upper()")
    add(editor, "image", 560, 60)
    editor.click("More inputs")
    editor.fill("seed", "7")
    editor.click("Make image an output of the graph")
    hand.click(hand.title("proc"))
    editor.click("Make result an output of the graph")
    editor.canvas.setFocus()
    editor.press("Home")
    hand.drag(hand.output("llm"), hand.input("proc", "text"))
    hand.drag(hand.output("proc", "result"), hand.input("image", "prompt"))
    assert hand.wires("image") == {"prompt": "proc.result"}

    ollama.say(["a lighthouse", gate := threading.Event(), " at dusk"])
    hand.click(hand.title("llm"))
    editor.click("Run")
    until(lambda: "a lighthouse" in texts(editor.tab.run_panel.detail.outputs))
    until(lambda: "a lighthouse" in hand.live("llm").text)
    assert editor.runs.state_of("llm").status == "running"
    first = editor.finish(gate.set).state.run.outputs
    assert first["result"] == "A LIGHTHOUSE AT DUSK"

    editor.press("Ctrl+E")
    editor.choose_file(export := Path("poster.json").absolute())
    editor.press("Ctrl+N")
    Hand(editor).drop_files(QPoint(300, 200), export)
    editor.type("node\n")
    (name,) = editor.graph.nodes
    second = editor.run().state.states[name].outputs
    assert second["result"] == first["result"]
    assert pixels(second["image"].data) == pixels(first["image"].data)

    (alone := tmp_path / "empty").mkdir()
    shutil.copy(export, alone)
    done = cli("run", "poster.json", "--json", cwd=alone)
    printed = json.loads(done.stdout)
    assert printed["result"] == first["result"]
    assert pixels((alone / printed["image"]).read_bytes()) == pixels(first["image"].data)

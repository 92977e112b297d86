"""Watching spawned agents, keeping one, and describing a graph."""

import json
import threading
from pathlib import Path

from support.editor import click, texts, until
from support.graphs import watch
from wireloom.catalog import library

CODE = """
GREETING = f"<b>{NAME}</b> says"
def respond(prompt):
    if prompt == "file":
        return open("note.txt").read()
    if NAME == "Ada" and peers():
        return send("Bo", "your turn")
    return think(f"{GREETING} {prompt}")
"""
SOCIETY = {
    "inputs": {"code": {"default": CODE}, "system": {"default": "Be {{brief}}."}},
    "nodes": {
        "think": {"type": "llm", "from": {"system": "inputs.system"}},
        "make": {
            "type": "spawn",
            "each": ["name"],
            "with": {"name": ["Ada", "Bo"]},
            "from": {"tools": ["think.call"], "code": "inputs.code"},
        },
        "ask": {"type": "send", "with": {"message": "hi"}, "from": {"to": "make.agent.0"}},
    },
}


def test_agents_and_their_messages_are_seen_as_they_happen(open_editor, ollama):
    gate = threading.Event()
    ollama.say([gate, "an idea"])
    editor = open_editor(SOCIETY)
    editor.press("Ctrl+Return")
    until(lambda: "2 agents, 1 message between them" in texts(editor.window))
    chart, transcript = editor.find("Messages between agents"), editor.find("Transcript")
    (bo,) = (place for agent, place in chart.places().items() if agent.name == "Bo")
    click(chart, bo)
    until(lambda: "Ada → Bo\nyour turn\nBo → think\n<b>Bo</b> says" in transcript.toPlainText())
    gate.set()
    until(lambda: "Bo → Ada\nan idea" in transcript.toPlainText())
    editor.pick("About the agent", "Source")
    assert editor.find("Source").toPlainText().strip() == CODE.strip()


def test_a_kept_agent_stays_sandboxed_until_its_code_is_approved(open_editor, ollama):
    editor = open_editor(SOCIETY)
    editor.run()
    editor.pick("Agents", "Ada")
    editor.click("Keep")
    assert "agents.ada" in editor.notice

    def ask(prompt):
        node = {"type": "agents.ada", "with": {"prompt": prompt}}
        return watch({"nodes": {"it": node}, "outputs": {"text": "it.text"}})

    (library()["ada"].parent / "note.txt").write_text("secret")
    assert ask("hello").outputs == {"text": "echo: <b>Ada</b> says hello"}
    assert ollama.chats[-1]["messages"][0]["content"] == "Be {{brief}}."
    assert "no files" in ask("file").message
    editor = open_editor(library()["ada"], trusted=False)
    editor.command("What this graph can do")
    assert "GREETING" in texts(editor.dialog())
    editor.click("Approve this code")
    assert ask("file").outputs == {"text": "secret"}
    assert ask("hello").outputs == {"text": "echo: <b>Ada</b> says hello"}


def describe(editor, words):
    editor.press("Ctrl+Shift+N")
    editor.fill("What you want", words)
    editor.click("Draft")
    until(editor.find("Accept").isEnabled)
    return texts(editor.dialog())


def test_a_draft_is_previewed_and_is_one_undo_step(open_editor, ollama):
    steps = [
        {"id": "shout", "type": "proc", "code": "def f(text): return text", "input": "{say}"},
        {"id": "post", "type": "http", "url": f"{ollama.url}/api/version?q={{shout}}"},
    ]
    ollama.answer = lambda _: json.dumps({"steps": steps, "remove": []})
    editor = open_editor("nodes: {say: {type: template, with: {template: hi}}}", trusted=False)
    before = editor.graph
    assert "Added: shout, post." in describe(editor, "Shout it in Python and post it")
    editor.click("Discard")
    assert editor.graph is before
    describe(editor, "Shout it in Python and post it")
    editor.click("Accept")
    assert list(editor.graph.nodes) == ["say", "shout", "post"]
    assert editor.document.undo.count() == 1
    assert not editor.runs.results.latest
    editor.press("Ctrl+Return")
    editor.dialog()
    assert not [one for one in ollama.requests if one.path == "/api/version"]
    editor.finish(lambda: editor.click("Run"))
    assert editor.runs.state_of("shout").outputs == {"result": "hi"}
    editor.press("Ctrl+Z")
    assert editor.graph is before
    assert not Path("outputs").exists()


def test_drafting_can_be_stopped_and_says_why_it_failed(open_editor, ollama):
    ollama.say([threading.Event()])
    editor = open_editor("nodes: {}")
    editor.press("Ctrl+Shift+N")
    editor.fill("What you want", "A poem")
    editor.press("Ctrl+Return")
    until(lambda: ollama.chats)
    editor.click("Draft")
    until(lambda: ollama.hung_up.is_set() and "Stopped" in texts(editor.front))
    editor.click("Draft")
    until(lambda: "did not fit" in texts(editor.front))
    assert not editor.find("Accept").isEnabled()

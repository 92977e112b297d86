"""Conversations and questions, through the window."""

import json
import threading
from pathlib import Path

import pytest

from support.editor import texts, until
from support.servers import Calling
from wireloom_editor.conversation.entries import of_messages

CHAT = """
    nodes:
      clock: {type: template, with: {template: "noon in {{city}}"}, approve: true}
      host: {type: llm, from: {tools: [clock.call]}}
      guest: {type: ask}
      talk:
        type: chat
        with: {prompt: "Greet {{who}}.", who: them, max_turns: 2}
        from: {speakers: [host.call, guest.call]}
    outputs: {said: talk.text}
"""


def transcript(editor):
    view = editor.find("Transcript")
    return view.toPlainText().replace("\u2028", "\n")


def press(editor, name):
    until(editor.find(name).isEnabled)
    editor.click(name)


def outputs(editor):
    until(lambda: not editor.runs.running)
    return editor.runs.results.latest.state.run.outputs


def test_a_chat_is_shown_live_approved_answered_and_saved(open_editor, ollama):
    ollama.install("tiny", capabilities=("completion", "tools"))
    gate = threading.Event()
    ollama.say([Calling("clock", {"city": "Oslo"})], ["<img src=x> It is ", gate, "noon."])
    editor = open_editor(CHAT)
    editor.press("Ctrl+Return")
    assert "Run 'clock'?" in editor.find("Question").toPlainText()
    press(editor, "Yes")
    until(lambda: transcript(editor).endswith("<img src=x> It is "))
    gate.set()
    until(editor.find("Your reply").hasFocus)
    editor.type("Thanks!\n")
    assert outputs(editor) == {"said": "Thanks!"}
    until(lambda: "The chat ended" in transcript(editor))
    assert transcript(editor).splitlines()[:10] == [
        *("talk", "prompt", "Greet them.", "host", "clock(city: Oslo)", "→ noon in Oslo"),
        *("host", "<img src=x> It is noon.", "guest", "Thanks!"),
    ]
    for name in ("talk.txt", "talk.json"):
        editor.click("Save transcript")
        editor.choose_file(Path(name).absolute())
        until(Path(name).exists)
    assert "guest:\nThanks!" in Path("talk.txt").read_text()
    saved = json.loads(Path("talk.json").read_text())
    (call,) = [entry for entry in saved["entries"] if entry["kind"] == "tool"]
    assert (call["arguments"], call["result"]) == ({"city": "Oslo"}, "noon in Oslo")


def asking(**values):
    node = {"type": "ask", "with": {"prompt": "Well?", **values}}
    return {"nodes": {"person": node}, "outputs": {"data": "person.data"}}


@pytest.mark.parametrize(
    ("values", "act", "data"),
    [
        ({"yes_or_no": True}, lambda it: press(it, "No"), False),
        ({"choices": ["R&D", "sales"]}, lambda it: press(it, "R&D"), "R&D"),
        (
            {"choices": list("abcdef")},
            lambda it: (it.pick("Your choice", "e"), it.click("Send")),
            "e",
        ),
        (
            {"default": "Dear"},
            lambda it: (it.press("End"), it.type(" Al\nHi"), it.press("Ctrl+Return")),
            "Dear Al\nHi",
        ),
    ],
)
def test_each_form_of_question(open_editor, values, act, data):
    editor = open_editor(asking(**values))
    editor.press("Ctrl+Return")
    editor.find("Question")
    act(editor)
    assert outputs(editor) == {"data": data}


def test_a_wrong_answer_leaves_the_question_open(open_editor):
    editor = open_editor(asking(schema={"age": "int"}))
    editor.press("Ctrl+Return")
    editor.fill("age", "old", editor.find("Reply"))
    editor.click("Send")
    assert "Expected int" in texts(editor.find("Reply"))
    editor.fill("age", "7", editor.find("Reply"))
    editor.click("Send")
    assert outputs(editor) == {"data": {"age": 7}}


def test_two_questions_keep_their_own_answers_also_in_the_form(open_editor):
    nodes = {name: {"type": "ask", "with": {"prompt": f"{name}?"}} for name in "ab"}
    editor = open_editor({"nodes": nodes, "outputs": {"a": "a.text", "b": "b.text"}})
    editor.tab.show_form(True)
    editor.press("Ctrl+Return")
    editor.fill("Your reply", "half")
    editor.pick("Waiting questions", "2 of 2")
    editor.fill("Your reply", "second\n")
    until(lambda: editor.find("Your reply").text() == "half")
    editor.click("Send")
    assert outputs(editor) == {"a": "half", "b": "second"}
    assert editor.tab.shows_form


def test_a_list_of_messages_pairs_each_call_with_its_result():
    call = {"id": "1", "name": "clock", "arguments": {}}
    entries = of_messages(
        [
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "content": "noon", "tool_call_id": "1"},
            {"role": "assistant", "name": "host", "content": "Noon."},
        ]
    )
    assert [one[:4] for one in entries] == [
        ("tool", "clock", {}, "noon"),
        ("message", "host", "Noon.", None),
    ]

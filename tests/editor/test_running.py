"""The ways to run, and what each asks of the model."""

import itertools
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from support.editor import texts, until
from support.graphs import WIRELOOM, proc, write
from support.servers import Status
from wireloom import extras, history

CHAIN = """
    nodes:
      a: {type: llm, with: {prompt: one}}
      b: {type: llm, with: {prompt: "b {{x}}"}, from: {x: a.text}}
      c: {type: llm, with: {prompt: "c {{x}}"}, from: {x: b.text}}
    outputs: {out: c.text}
"""
ITEMS = """
    nodes:
      a: {type: llm, each: [prompt], on_error: skip, with: {prompt: [p, q, r, s, t]}}
    outputs: {out: a.text}
"""


@pytest.fixture
def asked(ollama):
    """Replies are r1, r2 and so on. Calling this gives the prompts since the last call."""
    numbers = itertools.count(1)
    ollama.answer = lambda body: f"r{next(numbers)}"

    def since():
        prompts = ollama.prompts
        ollama.requests.clear()
        return prompts

    return since


def test_stop_hangs_up_and_empties_the_queue(open_editor, ollama):
    ollama.say(["so far", threading.Event()])
    editor = open_editor(CHAIN)
    editor.click("Run")
    until(lambda: (state := editor.runs.state_of("a")) and state.text == "so far")
    editor.press("Ctrl+Return")
    assert editor.runs.queued == 1
    assert editor.finish(lambda: editor.click("Stop")).state.run.status == "stopped"
    assert ollama.hung_up.wait(10)
    assert not editor.runs.running and ollama.prompts == ["one"]


def test_a_queued_run_has_the_graph_as_it_was_queued(open_editor, ollama):
    ollama.say([gate := threading.Event(), "late"])
    editor = open_editor("nodes: {a: {type: llm, with: {prompt: one}}}")
    editor.select("a")
    editor.press("Ctrl+Return")
    editor.fill("prompt", "two")
    editor.press("Ctrl+Return")
    editor.fill("prompt", "three")
    gate.set()
    until(lambda: not editor.runs.running)
    assert ollama.prompts == ["one", "two"]
    until(lambda: editor.runs.stale == {"a"})


def test_an_edit_reuses_answers_and_no_edit_draws_anew(open_editor, asked):
    editor = open_editor(CHAIN)
    editor.run()
    assert asked() == ["one", "b r1", "c r2"]
    editor.select("c")
    editor.fill("prompt", "C {{x}}")
    until(lambda: editor.runs.stale == {"c"})
    assert editor.run().state.run.reused == 2
    assert asked() == ["C r2"]
    editor.run()
    assert len(asked()) == 3


def test_answers_are_reused_from_the_files_run_on_another_day(open_editor, asked):
    editor = open_editor(CHAIN)
    editor.run()
    editor.window.close()
    asked()
    open_editor(CHAIN.replace('"c ', '"C ')).run()
    assert asked() == ["C r2"]


def test_fresh_takes_nothing_from_the_cache(open_editor, asked):
    editor = open_editor("nodes: {a: {type: llm, with: {prompt: one, seed: 1}}}")
    editor.run()
    editor.run()
    assert asked() == ["one"]
    editor.run("Ctrl+Alt+Return")
    assert asked() == ["one"]


def test_to_here_then_this_node_then_the_rest(open_editor, asked):
    editor = open_editor(CHAIN)
    editor.select("b")
    editor.run("Ctrl+Shift+Return")
    assert asked() == ["one", "b r1"]
    editor.run("Alt+Return")
    assert asked() == ["b r1"]
    editor.run()
    assert asked() == ["c r3"]


def test_the_first_few_items_are_not_paid_for_twice(open_editor, asked):
    editor = open_editor(ITEMS)
    editor.run("Shift+F5")
    assert sorted(asked()) == ["p", "q", "r"]
    assert len(editor.run().state.run.outputs["out"]) == 5
    assert sorted(asked()) == ["s", "t"]


def test_retry_the_failures_then_redo_one_item(open_editor, ollama, asked):
    ollama.answer = lambda body: Status(400) if body["messages"][-1]["content"] == "q" else "old"
    editor = open_editor(ITEMS)
    editor.select("a")
    assert editor.run().state.run.outputs["out"] == ["old", None, "old", "old", "old"]
    asked()
    ollama.answer = lambda body: "new"
    editor.finish(lambda: editor.click("Retry the failures"))
    editor.fill("5 items", "3\n")
    job = editor.finish(lambda: editor.click("Redo this, and keep the rest"))
    assert job.state.run.outputs["out"] == ["old", "new", "old", "new", "old"]
    assert asked() == ["q", "s"]


def test_a_pinned_or_edited_output_stands_in_for_its_node(open_editor, asked):
    editor = open_editor(CHAIN)
    editor.run()
    asked()
    editor.select("b")
    editor.press("P")
    editor.run("Ctrl+Alt+Return")
    assert asked() == ["c r2"]
    editor.click("Edit this output by hand, and pin it")
    editor.fill("text", "mine")
    editor.answer("Pin")
    editor.run()
    assert asked() == ["c mine"]
    editor.select("b")
    editor.press("P")
    editor.run("Ctrl+Alt+Return")
    assert len(asked()) == 3


def test_a_breakpoint_shows_the_inputs_and_takes_changes(open_editor, asked):
    editor = open_editor(CHAIN)
    editor.select("b")
    editor.press("F9", "Ctrl+Return")
    panel = editor.tab.run_panel
    assert editor.find("prompt", panel).text() == "b r1"
    editor.fill("prompt", "changed", panel)
    editor.run("F8")
    assert asked() == ["one", "changed", "c r2"]
    assert not editor.tab.file.modified


def test_a_missing_input_is_asked_for_and_checked(open_editor):
    editor = open_editor(
        """
        inputs: {n: {type: int}}
        nodes: {count: {type: range, from: {end: inputs.n}}}
        outputs: {out: count.numbers}
        """
    )
    editor.press("Ctrl+Return")
    editor.fill("n", "two")
    editor.answer("Run")
    assert "two" in texts(editor.dialog()) and not editor.runs.running
    editor.fill("n", "2")
    assert editor.finish(lambda: editor.answer("Run")).state.run.outputs == {"out": [1, 2]}


def test_it_asks_before_a_thousand_model_calls(open_editor, ollama):
    editor = open_editor(
        """
        nodes:
          many: {type: range, with: {end: 1500}}
          ask: {type: llm, each: [prompt], from: {prompt: many.numbers}}
        """
    )
    editor.press("Ctrl+Return")
    assert "1,500 model calls" in editor.answer("Stop")
    until(lambda: not editor.runs.running)
    assert not ollama.chats


def test_a_killed_run_is_offered_once_and_resumes_where_it_was(open_editor, ollama, asked):
    ollama.say("kept", [threading.Event()])
    with subprocess.Popen([*WIRELOOM, "run", write(CHAIN)], stderr=subprocess.DEVNULL) as command:
        ollama.wait_until(lambda: len(ollama.chats) == 2)
        command.kill()
    asked()
    editor = open_editor()
    assert "was cut off" in editor.answer("Resume")
    until(lambda: history.runs()[0].status == "done" and not editor.runs.running)
    assert editor.tab.file.title == "graph.yaml"
    assert asked() == ["b kept", "c r1"]


def test_the_form_runs_a_graph_without_its_wires(open_editor, ollama):
    ollama.say(["Because ", gate := threading.Event(), "they can."])
    editor = open_editor()
    editor.click("Form view")
    form = editor.find("Form")
    editor.fill("question", "Why?", form)
    editor.click("Run", form)
    until(lambda: "Because" in texts(form))
    gate.set()
    until(lambda: "Because they can." in texts(form) and "\n3" in texts(form))
    assert ollama.prompts[0].startswith("Why?") and not editor.canvas.isVisible()
    assert not editor.tab.file.modified


def test_a_missing_extra_is_installed_with_a_click(open_editor, monkeypatch):
    installer = "print('fetching'); open('installed', 'w')"
    monkeypatch.setattr(extras, "extras", lambda: {"serve": ["a-library"]})
    monkeypatch.setattr(extras, "install_command", lambda _: [sys.executable, "-c", installer])
    code = f"""
        import os
        def needy():
            if not os.path.exists({str(Path("installed").absolute())!r}):
                raise ImportError("Add it with `wireloom install serve`.")
    """
    editor = open_editor({"nodes": {"needy": proc(code)}})
    assert editor.run().state.run.status == "failed"
    editor.click("Install the extra")
    until(lambda: "fetching" in texts(editor.dialog()))
    assert editor.finish(lambda: editor.click("Run again")).state.run.status == "done"

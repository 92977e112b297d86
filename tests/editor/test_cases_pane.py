"""Keeping a run as a test, and running tests, in the editor."""

from pathlib import Path

from support.editor import texts, until
from wireloom.cli import main

GRAPH = """
inputs: {animal: {type: text, default: cats}}
nodes:
  why: {type: llm, with: {prompt: "Why do {{a}} purr?"}, from: {a: inputs.animal}}
  save: {type: write, with: {path: why.txt}, from: {content: why.text}}
outputs: {answer: why.text, file: save.file}
"""


def results(editor):
    editor.click("Run the tests")
    grid = editor.find("Test results")
    until(lambda: grid.row(0)[1][0] in "✓✗" and "Stop" not in texts(editor.window))
    editor.find("Run the tests")
    return grid.row(0)


def test_one_click_makes_a_case_that_replays_until_the_prompt_changes(open_editor, ollama):
    ollama.say("They are content.")
    editor = open_editor(GRAPH)
    editor.run()
    editor.click("Keep this run as a test")
    editor.find("Test results")
    assert (len(ollama.chats), len(list(Path("outputs").iterdir()))) == (1, 1)
    assert results(editor)[:3] == ["cats", "✓ Passed", "replayed"]
    editor.press("Ctrl+S")
    until(lambda: not editor.tab.file.modified)
    assert (main(["test", "--replay"]), len(ollama.chats)) == (0, 1)

    editor.select("why")
    editor.fill("prompt", "{{a}}?")
    editor.tab.settle()
    assert editor.find("Test results").row(0)[1] == "Not run"
    _, result, _, said = results(editor)
    assert (result, 'is now "cats?". Use “Record what changed”' in said) == ("✗ Stale", True)


def test_a_case_is_edited_checked_run_live_and_removed(open_editor, ollama):
    editor = open_editor(GRAPH + "tests: {first: {expect: {answer: no}}}")
    editor.tab.show_pane("Tests")
    editor.click("Edit the test")
    editor.fill("The test", "mine: {expect: {anser: 1}}")
    editor.click("Apply")
    assert "Did you mean 'answer'?" in texts(editor.dialog())
    editor.fill("The test", "mine: {expect: {answer: {contains: echo}}}")
    editor.click("Apply")
    ollama.say("other", "other")
    editor.pick("How to run the tests", "Live, 5 times")
    assert results(editor)[:2] == ["mine", "✗ 3 of 5 passed"]
    editor.click("Remove the test")
    assert "tests" not in editor.graph.keys
    editor.press("Ctrl+Z")
    assert list(editor.graph.keys["tests"]) == ["mine"]


def test_a_stranger_s_verdict_is_shown_before_it_runs(open_editor):
    verdict = "def f(x):\n    open('ran', 'w')\n    return True"
    graph = {
        "inputs": {"a": {"type": "text", "default": "x"}},
        "outputs": {"b": "inputs.a"},
        "tests": {"one": {"expect": {"b": {"proc": verdict}}}},
    }
    editor = open_editor(graph, trusted=False)
    editor.command("Run the tests")
    assert "open('ran', 'w')" in editor.answer("Cancel")
    assert not Path("ran").exists()
    editor.click("Run the tests")
    editor.answer("Run")
    until(lambda: editor.find("Test results").row(0)[1] == "✓ Passed")
    assert Path("ran").exists()

"""The inspector: values, wires and control settings, typed in and read back from the saved file."""

import pytest
import yaml

from support.editor import texts, until
from support.graphs import proc
from support.models import llm

ASK = "nodes: {ask: {type: llm, with: {prompt: hello}}}\noutputs: {text: ask.text}"
STEPS = {
    "inputs": {"go": {"type": "bool", "default": True}},
    "nodes": {
        "other": {"type": "template", "with": {"template": "yes"}},
        "step": proc(
            """
            from typing import TypedDict

            class Step(TypedDict):
                n: int
                done: bool

            def step(n: int = 0, by: int = 1) -> Step:
                return {"n": n + by, "done": n + by >= 3}
            """
        ),
    },
}


def saved(editor, node):
    editor.press("Ctrl+S")
    return yaml.safe_load(editor.document.path.read_text("utf-8"))["nodes"][node]


def test_the_model_list_comes_from_the_server(open_editor, ollama):
    ollama.install("other")
    editor = open_editor(ASK)
    editor.select("ask")
    editor.pick("model", "other")
    editor.run()
    assert ollama.chats[0]["model"] == saved(editor, "ask")["with"]["model"] == "other:latest"


def test_a_big_seed_survives_widget_file_and_request(open_editor, ollama):
    editor = open_editor(ASK)
    editor.select("ask")
    editor.click("More inputs")
    editor.fill("seed", "9007199254740992")
    editor.press("Up")
    editor.run()
    assert ollama.chats[0]["options"]["seed"] == 9007199254740993
    assert saved(editor, "ask")["with"]["seed"] == 9007199254740993
    editor.select()
    editor.select("ask")
    assert "9007199254740993" in texts(editor.find("Inspector"))


def test_a_placeholder_grows_an_input_and_typing_is_one_undo_step(open_editor, ollama):
    editor = open_editor(ASK)
    editor.select("ask")
    editor.fill("prompt", "猫 {{topic}}")
    until(lambda: "topic" in texts(editor.tab.inspector) and editor.document.faults)
    editor.fill("topic", "naps")
    editor.run()
    assert ollama.prompts == ["猫 naps"]
    editor.canvas.setFocus()
    editor.press("Ctrl+Z", "Ctrl+Z")
    assert editor.graph.nodes["ask"].values == {"prompt": "hello"}


def test_a_wrong_value_is_listed_blocks_the_run_and_leads_to_its_field(open_editor, ollama):
    editor = open_editor(ASK)
    editor.select("ask")
    editor.fill("temperature", "warm")
    editor.select()
    editor.press("Ctrl+Return")
    until(lambda: "temperature" in editor.notice)
    editor.pick("Faults", "ask")
    assert editor.window.focusWidget().accessibleName() == "temperature"
    assert not ollama.chats
    editor.fill("temperature", "0,5")
    until(editor.tab.faults.isHidden)
    assert saved(editor, "ask")["with"]["temperature"] == 0.5


def test_a_port_is_wired_and_unwired_from_the_keyboard_side(open_editor):
    editor = open_editor(
        "inputs: {n: {type: int, default: 2}}\nnodes: {count: {type: range, with: {end: 5}}}"
    )
    editor.select("count")
    editor.click("Wire end")
    editor.press("Down", "Return")
    assert saved(editor, "count")["from"] == {"end": "inputs.n"}
    editor.click("Unwire end")
    assert "from" not in saved(editor, "count")


def add_row(editor, key, *cells):
    editor.click(key)
    editor.press("Esc")
    for name, text in cells:
        editor.fill(name, text + "\n" * (not name.endswith("value")))


@pytest.fixture
def stepping(open_editor):
    editor = open_editor(STEPS)
    editor.select("step")
    editor.click("Control")
    return editor


def control_of(editor):
    return {k: v for k, v in saved(editor, "step").items() if k not in ("type", "code")}


def test_each_and_grid(stepping):
    def numbers():
        return [one["n"] for one in stepping.run().state.states["step"].outputs["result"]]

    add_row(stepping, "each", ("each input", "n"))
    stepping.fill("n", "1\n2")
    assert numbers() == [2, 3]
    stepping.click("each")
    stepping.press("Esc")
    stepping.type("by\n")
    stepping.fill("by", "10\n20")
    stepping.pick("grid", "Every combination")
    assert numbers() == [11, 21, 12, 22]
    assert control_of(stepping) == {"grid": ["n", "by"], "with": {"n": [1, 2], "by": [10, 20]}}


def test_repeat_and_carry(stepping):
    stepping.fill("repeat", "9")
    stepping.fill("until", "result.done\n")
    stepping.click("or_last")
    add_row(stepping, "carry", ("carry input", "n"), ("carry output", "result.n"))
    outputs = stepping.run().state.states["step"].outputs
    assert outputs == {"result": {"n": 3, "done": True}, "rounds": 3}
    assert control_of(stepping) == {
        "repeat": {"max": 9, "until": "result.done", "or_last": True},
        "carry": {"n": "result.n"},
    }


def test_conditions_order_failure_and_cache(stepping):
    add_row(stepping, "when", ("when reference", "inputs.go"))
    add_row(stepping, "unless", ("unless reference", "other.text"), ("unless value", "yes"))
    add_row(stepping, "after", ("after node", "other"))
    stepping.pick("on_error", "Skip it")
    stepping.fill("retry", "2")
    stepping.fill("timeout", "7.5")
    stepping.pick("cache", "Never")
    assert control_of(stepping) == {
        "when": "inputs.go",
        "unless": {"other.text": "yes"},
        "after": ["other"],
        "on_error": "skip",
        "retry": 2,
        "timeout": 7.5,
        "cache": False,
    }
    assert stepping.run().state.states["step"].status == "skipped"


def test_the_graphs_own_inputs_and_outputs_are_made_here(open_editor):
    editor = open_editor("nodes: {say: {type: template, with: {template: '{{x}}!'}}}")
    editor.click("Add an input")
    editor.fill("Name", "word\n")
    editor.fill("default", "hi")
    editor.select("say")
    editor.click("Wire x")
    editor.press("Down", "Return")
    editor.click("Make text an output of the graph")
    assert editor.run().state.run.outputs == {"text": "hi!"}


def test_an_unknown_node_is_shown_and_saved_again(open_editor):
    editor = open_editor(
        """
        nodes:
          say: {type: template, with: {template: hi}}
          odd: {type: absent.blur, with: {radius: 1.50}, from: {text: say.text}, later: [1]}
        outputs: {out: odd.result}
        """
    )
    before = editor.document.path.read_text()
    editor.select("odd")
    assert "absent.blur" in texts(editor.find("Inspector"))
    editor.select("say")
    editor.fill("template", "ho")
    editor.press("Ctrl+S")
    assert editor.document.path.read_text() == before.replace("template: hi", "template: ho")


def test_a_node_becomes_a_tool_and_gets_its_settings(open_editor):
    double = proc("def double(n: int, by: int = 2) -> int:\n    return by * n")
    editor = open_editor(
        {"nodes": {"double": double, "twin": double, "ask": llm()["nodes"]["ask"]}}
    )
    editor.select("double")
    assert "Type a value, or wire it." in texts(editor.tab.inspector)
    editor.select("ask")
    editor.pick("tools", "twin.call")
    editor.pick("tools", "double.call")
    assert saved(editor, "ask")["from"] == {"tools": ["twin.call", "double.call"]}
    editor.select("double")
    assert "Its caller gives this." in texts(editor.tab.inspector)
    add_row(editor, "expose", ("expose input", "by"))
    editor.click("approve")
    assert saved(editor, "double") == {**double, "expose": ["by"], "approve": True}
    assert not editor.document.plan().faults

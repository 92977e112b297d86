from pathlib import Path

import pytest

from support.editor import texts, until
from support.graphs import proc

CODE = "def shout(text: str = 'hi') -> str:\n    return text.upper()\n"


@pytest.fixture
def editor(open_editor):
    editor = open_editor({"nodes": {"shout": proc(CODE)}, "outputs": {"out": "shout.result"}})
    editor.select("shout")
    return editor


def test_ports_follow_the_signature_as_one_types(editor):
    editor.fill("Code", "def twice(word: str, times: int = 2):\nreturn word * times")
    assert list(editor.document.describe("shout").ports.inputs) == ["word", "times"]
    editor.press("Esc")
    editor.fill("word", "ab")
    assert editor.run().state.run.outputs == {"out": "abab"}


def test_an_error_is_marked_on_its_line_while_the_ports_stay(editor):
    editor.click("Code")
    editor.press("Ctrl+End")
    editor.type("x = = 1")
    assert list(editor.find("Code").faults) == [3]
    assert editor.find("text")
    editor.press("Ctrl+/")
    assert not editor.find("Code").faults


def test_completion(editor):
    editor.click("Code")
    editor.press("Ctrl+End")
    editor.type("'a'.splitl")
    until(editor.find("Code", editor.window).suggestions.list.isVisible, 60)
    editor.press("Tab")
    assert editor.graph.nodes["shout"].keys["code"] == CODE + "'a'.splitlines"


def test_it_opens_large_and_escape_leads_back(editor):
    editor.click("Open the code large")
    assert not editor.canvas.isVisible()
    editor.press("Ctrl+Home")
    editor.type("# big\n")
    editor.press("Esc")
    assert editor.canvas.hasFocus()
    assert editor.find("Code").text() == "# big\n" + CODE


def test_an_exception_shows_the_users_line(editor):
    editor.fill("Code", "def f():\nreturn 1 / 0")
    assert editor.run().state.run.status == "failed"
    until(lambda: "return 1 / 0" in texts(editor.tab.run_panel))


def test_code_in_a_file_is_edited_there_and_followed(open_editor):
    file = Path("tool.py")
    file.write_bytes(b"def f():\r\n    return 1\r\n")
    editor = open_editor("nodes: {tool: {type: proc, file: tool.py}}\noutputs: {n: tool.result}")
    editor.select("tool")
    editor.click("Code")
    editor.press("Ctrl+End", "Left")
    editor.type("2")
    assert editor.run().state.run.outputs == {"n": 12}
    assert file.read_bytes() == b"def f():\r\n    return 12\r\n"
    file.write_text("def f(extra: int = 1): ...")
    until(lambda: "extra" in editor.document.describe("tool").ports.inputs)


def test_a_renamed_parameter_keeps_its_value_and_wire_in_view(open_editor):
    code = "def join(left: str, right: str) -> str:\n    return left + right\n"
    say = {"type": "template", "with": {"template": "hi"}}
    join = proc(code, values={"left": "kept"}, wires={"right": "say.text"})
    editor = open_editor({"nodes": {"say": say, "join": join}})
    editor.select("join")
    editor.fill("Code", "def join(a: str, b: str): ...")
    until(lambda: editor.document.faults)
    assert {"kept", "say.text"} <= set(texts(editor.tab.inspector).split("\n"))
    editor.click("Remove right")
    assert editor.graph.nodes["join"][1:3] == ({"left": "kept"}, {})


def test_opening_selecting_and_completing_run_no_code(open_editor):
    code = "@open('ran', 'w').write('') or id\ndef f(x=open('ran', 'w')):\n    return x\n"
    editor = open_editor({"nodes": {"f": proc(code)}})
    editor.select("f")
    editor.click("Code")
    editor.press("Ctrl+End")
    editor.type("'a'.splitl")
    until(editor.find("Code", editor.window).suggestions.list.isVisible)
    assert not Path("ran").exists()

from pathlib import Path

import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.graphs import proc, run, watch, write
from wireloom.values import SKIPPED, File, Image, Table, fits, parse_type, to_text
from wireloom.values.codec import TAG, Codec

PICTURE = Image.from_pil(PIL.Image.new("RGB", (3, 2)))


@pytest.mark.parametrize(
    ("source", "target", "fitting"),
    [
        ("image", "text", True),
        ("int", "float", True),
        ("image", "list of image", True),
        ("table", "list of json", True),
        ("list of json", "table", True),
        ("any", "image", True),
        ("text", "image", False),
        ("text", "bool", False),
        ("image", "int", False),
        ("list of image", "image", False),
        ("list of image", "list of int", False),
    ],
)
def test_which_types_fit(source, target, fitting):
    assert fits(parse_type(source), parse_type(target)) is fitting


def test_anything_fits_text():
    assert to_text({"a": [1, float("nan")], "日": None}) == '{"a": [1, null], "日": null}'
    assert to_text(["one", "two"]) == "one\n\ntwo"
    assert to_text(Table(["a", "b"], [["x|y", None]])) == "| a | b |\n| --- | --- |\n| x\\|y |  |"


values = st.recursive(
    st.none() | st.integers() | st.text() | st.binary()
    | st.sampled_from([SKIPPED, PICTURE, File("a"), Table(["a"], [[{TAG: "skipped"}]]), TAG]),
    lambda inner: st.lists(inner)
    | st.dictionaries(st.sampled_from([TAG, "path", f'"{TAG}']), inner),
)  # fmt: skip


@given(values)
def test_the_codec_gives_back_what_it_got(value):
    assert Codec().loads(Codec().dumps(value)) == value


def test_placeholders_are_filled_once_and_braces_mean_nothing():
    template = 'As {"city": "…"}: {{question}} \\{{kept}} {{ question }}'
    node = {"type": "template", "with": {"template": template}, "from": {"question": "inputs.q"}}
    graph = {"inputs": {"q": "text"}, "nodes": {"a": node}, "outputs": {"a": "a.text"}}
    assert run(graph, q="{{secret}}?")["a"] == 'As {"city": "…"}: {{secret}}? {{kept}} {{secret}}?'


def test_a_wire_wins_and_is_not_expanded():
    node = {
        "type": "template",
        "with": {"template": "{{x}}", "x": 1},
        "from": {"template": "inputs.t"},
    }
    graph = {"inputs": {"t": "text"}, "nodes": {"a": node}, "outputs": {"a": "a.text"}}
    assert run(graph, t="{{x}}")["a"] == "{{x}}"


def test_references_go_on_into_values():
    nodes = {"a": proc("def f(): return {'people': [{'name': 'Ada'}, {'name': 'Bo'}]}")}
    outputs = {
        "names": "a.result.people.name",
        "both": ["a.result.people.1.name", "a.result.people.0.name"],
    }
    assert run({"nodes": nodes, "outputs": outputs}) == {
        "names": ["Ada", "Bo"],
        "both": ["Bo", "Ada"],
    }
    nodes["b"] = proc("def f(x): ...", wires={"x": "a.result.peple"})
    assert "node 'b': cannot follow a.result.peple" in watch({"nodes": nodes}).message


@pytest.mark.parametrize("name", ["../secret.txt", "..\\secret.txt", "{secret}", "link.txt"])
def test_a_wired_path_cannot_leave_its_folder(name):
    secret = Path("secret.txt").absolute()
    secret.write_text("hidden")
    Path("data").mkdir()
    Path("data/link.txt").symlink_to(secret)
    Path("data/fine.txt").write_text("fine")
    node = {"type": "read", "with": {"path": "data/{{name}}"}, "from": {"name": "inputs.name"}}
    graph = write({"inputs": {"name": "text"}, "nodes": {"a": node}, "outputs": {"a": "a.text"}})
    assert run(graph, name="fine.txt") == {"a": "fine"}
    assert "leaves its folder" in watch(graph, name=name.format(secret=secret)).message

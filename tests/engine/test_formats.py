import json
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.graphs import faults, run, write
from wireloom.catalog import examples
from wireloom.errors import GraphError, WireloomError
from wireloom.files import bundled
from wireloom.formats import (
    ChangedOnDisk,
    dump_graph,
    graph_file,
    parse_graph,
    parse_yaml,
    read_graph,
    save_graph,
)
from wireloom.graph import CONTROL_KEYS, Graph, Node, Ref, edits, to_data
from wireloom.settings import Limits
from wireloom.values import unspell

LIMITS = Limits()
TYPED = """\
# A poster.
wireloom: 1
name:   poster   # spaced oddly
inputs:
  topic: text
nodes:
  # The words.
  slogan:
    type: llm
    with: {prompt: "About {{topic}}", temperature: 0.70}  # warm
    from: {topic: inputs.topic}

  tidy:   # after the key
    type: proc
    code: |  # header
      def tidy(text: str) -> str:
          return text  # not a YAML comment
    from:
      text: slogan.text  # the wire
    after:
      - slogan  # first
  later:
    type: gone.node
    sparkle: {a: [1, 2]}
    from: {x: [tidy.result, slogan.text]}
outputs: {slogan: tidy.result}
from_the_future: yes
layout: {slogan: [0, 0], tidy: [320, 0]}  # places
"""
COMMENTS = ["A poster.", "spaced oddly", "The words.", "warm", "after the key", "header", "first"]


def parsed(text=TYPED, name="g.yaml"):
    return parse_graph(text, Path(name), LIMITS)


def resave(file, graph):
    return dump_graph(graph, file.path, file)


def test_saving_an_unchanged_graph_changes_no_byte():
    path = Path("g.yaml")
    original = TYPED.replace("\n", "\r\n").encode("utf-8-sig")
    path.write_bytes(original)
    file = read_graph(path, LIMITS)
    save_graph(file.graph, path, LIMITS, file)
    assert path.read_bytes() == original


def test_moving_a_node_changes_only_the_layout():
    file = parsed()
    moved = edits.move(file.graph, {"tidy": (10, 20), "later": (5, 6)})
    assert resave(file, moved) == TYPED.replace("[320, 0]}", "[10, 20], later: [5, 6]}")


def test_json_keeps_its_own_spacing_too():
    text = '{"wireloom":1,\n\t"nodes": {"a": {"type":"template"}},\n\t"layout": {"a": [1,2]}}'
    file = parsed(text, "g.json")
    assert resave(file, edits.move(file.graph, {"a": (3, 2)})) == text.replace("[1,2]", "[3,2]")


def test_comments_and_unknown_parts_survive_edits():
    file = parsed()
    graph = edits.set_value(file.graph, "slogan", "prompt", "Two\nlines {{topic}}")
    graph = edits.set_key(graph, "tidy", "code", "def f(text):\n\treturn text \n")
    graph = edits.put_node(graph, "new", Node("template", {"template": "no"}))
    graph = edits.set_key(graph, "tidy", "after", ["slogan", "new"])
    graph = edits.rename(graph, "tidy", "clean")
    text = resave(file, graph)
    assert parsed(text).graph == graph
    assert [comment for comment in COMMENTS if f"# {comment}" not in text] == []
    assert "temperature: 0.70" in text
    assert "\treturn text \n" in text
    assert "sparkle: {a: [1, 2]}\n    from: {x: [clean.result, slogan.text]}" in text


def test_editing_under_an_anchor_leaves_its_aliases_as_they_were():
    file = parsed(
        "wireloom: 1\nnodes:\n  a: &base  # kept\n    type: llm\n    with: {prompt: one}\n"
        "  b: *base\n  c:\n    <<: *base\n    retry: 1\n"
    )
    for graph in (
        edits.set_value(file.graph, "a", "prompt", "two"),
        edits.remove(file.graph, ["a"]),
    ):
        text = resave(file, graph)
        assert parsed(text).graph == graph
        assert "# kept" in text


texts = st.text(max_size=12) | st.sampled_from(
    ["no", "1.10", "a: b", "# x", " a\n b\n", "x\n\n", "~"]
)
literals = st.recursive(
    texts | st.integers() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)
names = st.sampled_from(["slogan", "tidy", "later", "日本", "no", "7"])
changes = st.lists(st.tuples(st.integers(0, 5), names, names, literals), max_size=5)


def change(graph, kind, name, other, value):
    if name not in graph.nodes:
        return edits.put_node(graph, name, Node("llm", {"prompt": value}))
    return [
        lambda: edits.set_value(graph, name, other, value),
        lambda: edits.set_key(graph, name, "code", value),
        lambda: edits.set_wire(graph, name, "text", Ref(other, "text")),
        lambda: edits.remove(graph, [name]),
        lambda: edits.move(graph, {name: (kind, 9)}),
        lambda: graph if other in graph.nodes else edits.rename(graph, name, other),
    ][kind]()


@settings(max_examples=300)
@given(changes, st.sampled_from(["g.yaml", "g.json"]))
def test_any_edit_is_saved_exactly_and_in_place(steps, name):
    file = parsed()
    if name.endswith("json"):
        file = parsed(json.dumps(unspell(to_data(file.graph)), indent=7), name)
    graph = file.graph
    for step in steps:
        graph = change(graph, *step)
    text = resave(file, graph)
    assert parsed(text, name).graph == graph
    assert ("name:   poster   #" if name.endswith("yaml") else '\n       "name"') in text


@pytest.mark.parametrize(
    "typed", ["no", "on", "12:30", "1.10", "2027-01-05", "007", "True", "1e3", "0x1F"]
)
def test_yaml_stays_as_typed_where_the_port_is_text(typed):
    graph = f"""
        inputs:
          x:
            default: {typed}
        nodes:
          a:
            type: template
            with:
              template: {typed}
        outputs: {{a: a.text, x: inputs.x}}
    """
    assert run(graph) == {"a": typed, "x": typed}


def test_and_is_a_value_where_the_port_is_not():
    graph = """
        nodes:
          a:
            type: proc
            code: |
              def f(n: float, yes: bool, no: bool, data: dict, big: int):
                  return [n, yes, no, data, big]
            with: {n: 1.10, yes: on, no: no, data: {p: .50, q: True, r: no}, big: 9007199254740993}
        outputs: {a: a.result}
    """
    assert run(graph)["a"] == [1.1, True, False, {"p": 0.5, "q": True, "r": "no"}, 9007199254740993]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("g.yaml", "wireloom: 1\nnodes:\n  a: {}\n  a: {}\n", "g.yaml:4: the key 'a' is repeated"),
        ("g.json", '{"wireloom": 1,\n"a": 1,\n"a": 2}', "g.json:3: the key 'a' is repeated"),
        ("g.json", '{"wireloom": 1,\n"nodes": {,}}', "g.json:2: this is not valid JSON"),
        ("g.yaml", "wireloom: 1\nnodes:\n\ta: 1\n", "g.yaml:3: .*spaces, not tabs"),
        ("g.yaml", "wireloom: 1\nhelp: {{topic}}\n", "g.yaml:2: .*Put quotes"),
        ("g.yaml", "wireloom: 1\nx: !!python/name:os.system a\n", "g.yaml:2: YAML tags"),
        ("g.yaml", "wireloom: 2\n", "format 2.*Upgrade"),
        ("g.yaml", "wireloom: yes\n", "write `wireloom: 1`"),
        ("g.yaml", "```yaml\nwireloom: 1\n```\n", "g.yaml:1: .*Remove the Markdown fence"),
        ("g.json", '```json\n{"wireloom": 1}\n```', "g.json:1: .*Remove the Markdown fence"),
        ("g.yaml", "wireloom:\u00a01\nname: a\n", "g.yaml:1: .*no-break space"),
        ("g.json", '{"wireloom": 1,\n}', "Remove the comma"),
        ("g.json", '// mine\n{"wireloom": 1}', "JSON has no comments"),
        ("g.yaml", "", "not a wireloom graph"),
        ("g.json", "[1]", "not a wireloom graph"),
        ("g.json", "[" * 100_000, "nested too deeply; the limit is 200"),
        ("g.json", "[" * 201 + "]" * 201, "nested too deeply"),
        ("g.yaml", "a: " + "[" * 100_000, "nested too deeply"),
    ],
    ids=range(18),
)
def test_a_broken_file_is_explained(name, text, expected):
    with pytest.raises(GraphError, match=expected):
        parsed(text, name)


def test_aliases_cannot_expand_past_the_limit():
    lines = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12)]
    with pytest.raises(WireloomError, match=r"aliases expand.*graph_bytes"):
        parse_yaml("\n".join(["a0: &a0 text", *lines]), LIMITS)


def test_size_limits_name_themselves_and_settings_raise_them(home):
    (home / "settings.toml").write_text("[limits]\ngraph_nodes = 2\ngraph_bytes = 500\n")
    node = {"type": "template", "with": {"template": "x"}}
    assert faults({"nodes": dict.fromkeys("ab", node)}) == []
    assert "it has 3 nodes; the limit is 2" in faults({"nodes": dict.fromkeys("abc", node)})[0]
    with pytest.raises(GraphError, match="graph_bytes"):
        faults({"help": "x" * 500})


def test_a_change_made_elsewhere_is_not_overwritten():
    path = write(TYPED)
    first, second = read_graph(path, LIMITS), read_graph(path, LIMITS)
    save_graph(replace(first.graph, name="one"), path, LIMITS, first)
    with pytest.raises(ChangedOnDisk):
        save_graph(replace(second.graph, name="two"), path, LIMITS, second)
    assert read_graph(path, LIMITS).graph.name == "one"


def test_a_full_disk_leaves_the_old_file_whole(monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = write(TYPED)
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(WireloomError, match="No space left"):
        graph_file.save_graph(Graph(name="new"), path, LIMITS)
    assert [file.read_text() for file in path.parent.iterdir()] == [TYPED]


SCHEMA = json.loads((bundled("resources") / "graph.schema.json").read_text())


@pytest.mark.parametrize("name", examples())
def test_the_examples_fit_the_schema(name):
    jsonschema.validate(unspell(parse_yaml(examples()[name].read_text("utf-8"), LIMITS)), SCHEMA)


@pytest.mark.parametrize(
    "node",
    [
        {},
        {"type": "llm", "from": {"prompt": 3}},
        {"type": "llm", "retry": -1},
        {"type": "llm", "repeat": {}},
    ],
)
def test_the_schema_refuses_malformed_nodes(node):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"wireloom": 1, "nodes": {"a": node}}, SCHEMA)


def test_the_schema_knows_every_setting():
    assert SCHEMA["$defs"]["node"]["properties"].keys() >= CONTROL_KEYS

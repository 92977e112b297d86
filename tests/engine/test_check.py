from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.graphs import faults, proc, write
from wireloom.errors import GraphError
from wireloom.graph import CONTROL_KEYS, edits
from wireloom.plan import ancestors, generations, plan_file, stale


def test_every_fault_is_reported_at_once_with_node_and_line():
    found = faults("""
        wireloom: 1
        inputs:
          topic: {type: txet}
        nodes:
          ask:
            type: lmm
          say:
            type: llm
            with:
              promt: hello
              temperature: warm
            from:
              system: tidy.reslt
            retyr: 2
          tidy:
            type: proc
            code: |
              def tidy(count: int) -> str:
                  return "x"
            from: {count: paint.image}
          paint: {type: image, from: {prompt: sya.text}}
          broken:
            type: proc
            code: |
              def f():
                  return (
        outputs:
          text: say
    """)
    expected = [
        ("graph.yaml:3: input 'topic'", "Did you mean 'text'?"),
        ("graph.yaml:6: node 'ask'", "Did you mean 'llm'?"),
        ("graph.yaml:10: node 'say'", "Did you mean 'prompt'?"),
        ("graph.yaml:11: node 'say'", "expected float, but got the text 'warm'"),
        ("graph.yaml:13: node 'say'", "Did you mean 'result'?"),
        ("graph.yaml:14: node 'say'", "Did you mean 'retry'?"),
        ("graph.yaml:20: node 'tidy'", "takes int, so image can never fit"),
        ("graph.yaml:21: node 'paint'", "Did you mean 'say'?"),
        ("graph.yaml:26: node 'broken'", "line 2 of its code"),
        ("graph.yaml:28: output 'text'", "needs a port, as in say.text"),
    ]
    for start, words in expected:
        assert [fault for fault in found if fault.startswith(start) and words in fault], (
            start,
            found,
        )


def test_json_faults_have_lines_too():
    path = Path("g.json")
    path.write_text(
        '{"wireloom": 1, "nodes": {\n"a": {"type": "template"},\n"b": {\n"type": "tempate"}}}'
    )
    assert [fault.split(":")[1] for fault in faults(path)] == ["2", "4"]


def echo(**keys):
    return {"type": "template", "with": {"template": "{{x}}"}, **keys}


def test_a_cycle_is_reported_as_its_path():
    nodes = {a: echo(**{"from": {"x": f"{b}.text"}}) for a, b in ("ac", "ba", "cb", "dd")}
    first, second = sorted(faults({"nodes": nodes}))
    assert "node 'a'" in first and "a → b → c → a" in first and "repeat" in first
    assert "d → d" in second


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"each": ["x"]}, "needs a list, not text"),
        ({"each": ["y"]}, "no input 'y'"),
        ({"when": "a.text"}, "is text, not true or false"),
        ({"after": ["nobody"]}, "no node 'nobody'"),
        ({"repeat": {"max": 3, "until": "text"}}, "needs true or false"),
        ({"repeat": {"max": 10_001}}, "limit is 10,000"),
        ({"repeat": {"max": 3, "untl": "text"}}, "Did you mean 'until'"),
        ({"carry": {"x": "text"}}, "does nothing without"),
        ({"retry": -1}, "'retry' takes"),
        ({"timeout": "soon"}, "'timeout' takes"),
        ({"on_error": "ignore"}, "skip or fail"),
        ({"template": "x"}, "goes under `with` or `from`"),
        ({"with": {"template": "{{x}} {{a.text}}"}}, "a placeholder is a plain name"),
        ({"with": {"template": "{{x}} {{template}}"}}, "name of the port it is typed in"),
        ({"from": {}}, "{{x}} has no value"),
    ],
)
def test_settings_are_checked(keys, expected):
    source = {"type": "template", "with": {"template": "x"}}
    (fault,) = faults({"nodes": {"a": source, "b": echo(**{"from": {"x": "a.text"}, **keys})}})
    assert "node 'b'" in fault and expected in fault


def test_a_list_into_one_value_suggests_each():
    nodes = {
        "a": proc("def f() -> list[int]: ..."),
        "b": proc("def f(n: int): ...", wires={"n": "a.result"}),
    }
    assert "add `each: [n]`" in faults({"nodes": nodes})[0]


def test_a_key_from_a_later_release_is_only_a_warning():
    plan = plan_file(write({"nodes": {"a": proc("def f(): ...", sparkle=1)}, "signature": "x"}))
    assert (plan.faults, len(plan.warnings)) == ([], 2)


def test_checking_runs_no_code():
    code = """
        open("top", "w")
        @print(open("decorator", "w"))
        def f(x: open("annotation", "w") = open("default", "w")): ...
    """
    assert faults({"nodes": {"a": proc(code)}}) == []
    assert [path.name for path in Path().iterdir()] == ["graph.json"]


def test_order_and_staleness_follow_wires_not_the_file():
    nodes = {
        "c": echo(**{"from": {"x": "b.text"}}),
        "b": echo(**{"from": {"x": "inputs.x"}, "after": ["a"]}),
        "a": proc("def f(): ..."),
        "alone": proc("def f(): ..."),
    }
    plan = plan_file(write({"inputs": {"x": {"default": "1"}}, "nodes": nodes}))
    graph = plan.graph
    assert [name for name in plan.nodes if name != "alone"] == ["a", "b", "c"]
    assert generations(graph) == [["a", "alone"], ["b"], ["c"]]
    assert ancestors(graph, ["b"]) == {"a", "b"}
    assert stale(graph, edits.move(graph, {"a": (1, 1)})) == set()
    assert stale(graph, edits.put_input(graph, "x", {"default": "2"})) == {"b", "c"}


words = st.sampled_from(
    ["a", "b", "a.text", "b.result.0", "inputs.x", "template", "proc", "agents.a", "./graph.json",
     "{{x}}", "x", "", "text", "list of int", "def f(x: int): ...", "skip", "max", "until"]
)  # fmt: skip
anything = st.recursive(
    words | st.integers(-1, 3) | st.none() | st.booleans(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(words, inner, max_size=2),
    max_leaves=4,
)
keys = st.sampled_from([*CONTROL_KEYS, "with", "from", "code", "file", "function"])
nodes = st.builds(
    lambda kind, rest: {"type": kind, **rest}, words, st.dictionaries(keys, anything, max_size=4)
)
sections = st.sampled_from(["inputs", "outputs", "agents", "layout", "name"])
specs = st.dictionaries(st.sampled_from(["type", "default", "choices"]), anything)


@settings(max_examples=400)
@given(
    st.dictionaries(words, nodes | anything, max_size=3), st.dictionaries(sections, anything), specs
)
def test_no_file_makes_check_crash(some_nodes, rest, spec):
    try:
        plan = plan_file(write({"inputs": {"x": spec}, "nodes": some_nodes, **rest}))
    except GraphError as error:
        assert error.faults
    else:
        assert all(fault.file and fault.line for fault in plan.faults)

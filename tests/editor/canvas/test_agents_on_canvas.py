import random
from dataclasses import replace
from pathlib import Path

import pytest

from support.canvas import CHAIN
from support.editor import texts, until
from support.graphs import run, write
from wireloom.errors import WireloomError
from wireloom.graph import Graph, Node, Ref, to_data
from wireloom.values import TEXT
from wireloom_editor.editing import agents


def collapse(editor, *names):
    editor.select(*names)
    editor.press("Ctrl+Shift+G")
    editor.type("my wrap\n")


def test_collapsing_and_expanding_keep_the_result(open_canvas):
    editor, hand = open_canvas()
    before = editor.graph
    collapse(editor, "a", "b")
    assert list(editor.graph.nodes) == ["c", "my_wrap"] and hand.wires("c") == {"x": "my_wrap.b"}
    assert editor.run().state.run.outputs == {"out": "c(b(a(owls)))"}
    editor.press("Ctrl+Alt+G")
    assert (editor.graph.nodes, editor.graph.agents) == (before.nodes, {})
    assert editor.document.undo.count() == 2


def test_a_gap_in_the_selection_is_named(open_canvas):
    editor, _ = open_canvas()
    editor.select("a", "c")
    editor.press("Ctrl+Shift+G")
    assert "'b' runs between" in editor.notice


def test_an_entered_agent_has_breadcrumbs_and_live_values(open_canvas):
    editor, hand = open_canvas()
    collapse(editor, "a", "b")
    editor.run()
    hand.double_click(hand.title("my_wrap"))
    assert "my_wrap" in texts(editor.find("Breadcrumbs"))
    shown = [hand.live(item).text for item in ("inputs.topic", "a", "outputs.b")]
    assert shown == ["owls", "a(owls)", "b(a(owls))"]
    editor.select("a")
    editor.press("Ctrl+B")
    editor.click("Back to graph")
    assert editor.document.selection == ("my_wrap",)
    editor.press("Ctrl+Z")
    assert editor.document.entered == ("my_wrap",) and not editor.graph.nodes["a"].keys


def test_a_copied_agent_is_plainly_shared_until_it_is_separated(open_canvas):
    editor, hand = open_canvas()
    collapse(editor, "a", "b")
    first = editor.graph.agents["my_wrap"]
    editor.press("Ctrl+C", "Ctrl+V")
    assert hand.badges("my_wrap") == hand.badges("my_wrap_2") == ["shared by 2"]
    editor.press("Return")
    assert "Shared" in texts(editor.find("Breadcrumbs"))
    editor.click("Make a separate copy")
    editor.select("a")
    editor.press("Del", "Esc")
    assert editor.graph.agents["my_wrap"] == first
    assert list(editor.graph.agents["my_wrap_2"].nodes) == ["b"]
    assert hand.badges("my_wrap") == []


def test_a_pasted_agent_does_not_replace_another_of_its_name(open_canvas):
    editor, _ = open_canvas()
    collapse(editor, "a", "b")
    editor.press("Ctrl+C")
    other, _ = open_canvas(CHAIN, "other.yaml")
    collapse(other, "c")
    other.press("Ctrl+V")
    assert [list(one.nodes) for one in other.graph.agents.values()] == [["c"], ["a", "b"]]
    assert other.graph.nodes["my_wrap_2"].type == "agents.my_wrap_2"


def test_an_agent_in_another_file_is_read_only_until_it_is_expanded(open_canvas):
    before = write(CHAIN, "parts/chain.yaml").read_text()
    graph = "{nodes: {it: {type: ./parts/chain.yaml}}, outputs: {out: it.out}, wireloom: 1}"
    editor, hand = open_canvas(graph)
    hand.double_click(hand.title("it"))
    editor.select("a")
    editor.press("Del")
    assert "another file" in editor.notice and "a" in editor.graph.nodes
    editor.press("Alt+Up", "Ctrl+Alt+G")
    assert editor.run().state.run.outputs == {"out": "c(b(a(owls)))"}
    assert Path("parts/chain.yaml").read_text() == before


def test_a_fault_inside_an_agent_shows_on_both_levels(open_canvas):
    editor, hand = open_canvas()
    collapse(editor, "a", "b")
    editor.press("Return")
    editor.select("a")
    editor.press("Del")
    until(lambda: "no value" in hand.live("b").fault)
    editor.press("Alt+Up")
    assert "faults of its own" in hand.live("my_wrap").fault


def test_a_tool_works_from_inside_an_agent(open_canvas):
    editor, _ = open_canvas("""
        nodes:
          tool: {type: template, with: {template: "<{{x}}>"}}
          use:
            type: proc
            code: "def use(tool: 'Call') -> str:\\n    return tool(x='hi')"
            from: {tool: tool.call}
        outputs: {out: use.result}
    """)
    before = editor.run().state.run.outputs
    collapse(editor, "tool")
    assert before and editor.run().state.run.outputs == before


@pytest.mark.parametrize("seed", range(8))
def test_any_collapse_or_expand_gives_the_same_outputs(seed):
    pick, nodes = random.Random(seed), {}
    for name in "abcdefgh":
        sources = [Ref("inputs", "x"), *(Ref(other, "text") for other in nodes)]
        wires = {"p": pick.choice(sources), "q": pick.choices(sources, k=pick.randint(1, 2))}
        nodes[name] = Node("template", {"template": name + "({{p}}|{{q}})"}, wires)
    outputs = {name: Ref(name, "text") for name in pick.sample(list(nodes), 4)}
    graph = Graph(inputs={"x": {"type": "text", "default": "x"}}, nodes=nodes, outputs=outputs)
    graph = replace(graph, layout=dict.fromkeys(nodes, (0, 0)))
    while True:
        try:
            inside = pick.sample(list(nodes), pick.randint(1, 5))
            small = agents.collapse(graph, inside, "it", lambda _: TEXT, [])
            break
        except WireloomError:
            continue
    large = agents.expand(small, "it", small.agents["it"]).graph
    assert run(to_data(small)) == run(to_data(graph))
    assert (large.nodes, large.outputs) == (graph.nodes, graph.outputs)

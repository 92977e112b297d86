from PySide6.QtCore import QPoint

from support.editor import until
from support.graphs import proc
from wireloom_editor.node_search import NODE_MIME, REF_MIME


def placed(**nodes):
    layout = {name: [340 * (index % 3), 330 * (index // 3)] for index, name in enumerate(nodes)}
    return {"nodes": nodes, "layout": layout}


def template(text, **wires):
    return {"type": "template", "with": {"template": text}, "from": wires}


def test_a_wire_is_drawn_from_either_end_and_replaces_the_old_one(open_canvas):
    editor, hand = open_canvas()
    hand.drag(hand.output("a"), hand.input("c", "x"))
    assert hand.wires("c") == {"x": "a.text"}
    hand.drag(hand.input("c", "template"), hand.output("inputs.topic", "topic"))
    assert hand.wires("c") == {"x": "a.text", "template": "inputs.topic"}
    hand.drag(hand.output("b"), hand.title("outputs.out"))
    assert str(editor.graph.outputs["out"]) == "b.text"
    assert editor.document.undo.count() == 3


def test_a_cycle_is_refused_while_dragging(open_canvas):
    editor, hand = open_canvas()
    hand.drag(hand.output("c"), hand.input("a", "x"), release=False)
    assert "cycle" in hand.canvas.pointer.gesture.refusal
    hand.release(hand.input("a", "x"))
    assert "cycle" in editor.notice
    assert editor.document.undo.count() == 0


def test_a_misfit_is_refused_while_dragging(open_canvas):
    editor, hand = open_canvas(placed(a=template("hi"), b=proc("def f(on: bool) -> int: ...")))
    hand.drag(hand.output("a"), hand.input("b", "on"), release=False)
    assert "takes bool" in hand.canvas.pointer.gesture.refusal
    hand.release(hand.input("b", "on"))
    assert hand.wires("b") == {}
    assert editor.document.undo.count() == 0


def test_a_wire_is_lifted_to_move_it_or_remove_it_and_esc_puts_it_back(open_canvas):
    editor, hand = open_canvas()
    hand.drag(hand.input("c", "x"), hand.nowhere, release=False)
    editor.press("Esc")
    hand.release(hand.nowhere)
    assert hand.wires("c") == {"x": "b.text"}
    hand.drag(hand.input("c", "x"), hand.input("c", "template"))
    assert hand.wires("c") == {"template": "b.text"}
    hand.drag(hand.input("b", "x"), hand.nowhere)
    assert hand.wires("b") == {}
    assert editor.document.undo.count() == 2


def test_a_wire_goes_round_the_cards_in_its_way(open_canvas):
    _, hand = open_canvas()
    hand.drag(hand.output("a"), hand.input("c", "x"))
    hand.drag(hand.output("c"), hand.input("b", "x"))
    for name in "bc":
        (link,) = hand.canvas.board.links_in[name]
        path = hand.canvas.stage.wires[link].path()
        points = [path.pointAtPercent(step / 50) for step in range(1, 50)]
        assert not any(hand.canvas.board.rects[one].contains(at) for one in "abc" for at in points)


def test_a_clicked_wire_is_deleted(open_canvas):
    editor, hand = open_canvas()
    hand.click(hand.wire("c"))
    editor.press("Del")
    assert hand.wires("c") == {}
    assert list(editor.graph.nodes) == ["a", "b", "c"]


def test_a_wire_dropped_on_nothing_offers_what_fits_and_connects_it(open_canvas):
    editor, hand = open_canvas(placed(paint={"type": "image", "with": {"prompt": "fox"}}))
    hand.drag(hand.output("paint", "image"), hand.nowhere)
    assert "llm" in hand.choices and "split" not in hand.choices
    editor.type("llm\n")
    assert hand.wires("llm") == {"images": "paint.image"}
    assert editor.document.undo.count() == 1


def test_a_graph_input_made_from_a_port_takes_its_name_type_and_value(open_canvas):
    editor, hand = open_canvas(placed(paint={"type": "image", "with": {"width": 640}}))
    hand.drag(hand.input("paint", "width"), hand.nowhere)
    editor.type("input\n")
    assert editor.graph.inputs == {"width": {"type": "int", "default": 640}}
    assert hand.wires("paint") == {"width": "inputs.width"}


def test_a_wire_dropped_on_a_prompt_becomes_a_placeholder(open_canvas):
    editor, hand = open_canvas(placed(fact=template("owls"), say=template("Explain:")))
    hand.drag(hand.output("fact"), hand.text("say"))
    assert editor.run().state.states["say"].outputs == {"text": "Explain:\n\nowls"}


def test_a_list_into_a_single_value_offers_each(open_canvas):
    parts = {"type": "range", "with": {"end": 2}}
    editor, hand = open_canvas(placed(count=parts, say=template("<{{x}}>")))
    hand.drag(hand.output("count", "numbers"), hand.input("say", "x"))
    assert hand.choices == ["Run once per item", "Use the whole list"]
    editor.press("Return")
    assert hand.badges("say") == ["each x"]
    assert editor.run().state.states["say"].outputs == {"text": ["<1>", "<2>"]}
    hand.drag(hand.input("say", "x"), hand.nowhere)
    assert "each" not in editor.graph.nodes["say"].keys


def test_wires_into_a_list_join_each_other(open_canvas):
    _, hand = open_canvas(placed(a=template("a"), b=template("b"), pick={"type": "first"}))
    for name in "ba":
        hand.drag(hand.output(name), hand.input("pick", "values"))
    assert hand.wires("pick") == {"values": ["b.text", "a.text"]}


def test_a_node_from_the_palette_is_spliced_into_a_wire(open_canvas):
    editor, hand = open_canvas()
    hand.drop(hand.wire("c"), NODE_MIME, "proc")
    assert (hand.wires("proc"), hand.wires("c")) == ({"text": "b.text"}, {"x": "proc.result"})
    b, new, c = map(hand.canvas.board.box, ("b", "proc", "c"))
    assert b.right < new.x and new.right < c.x
    assert editor.document.undo.count() == 1


def test_a_card_dragged_onto_a_wire_is_spliced(open_canvas):
    editor, hand = open_canvas()
    hand.drop(hand.nowhere - QPoint(0, 100), NODE_MIME, "proc")
    hand.drag(hand.title("proc"), hand.wire("b"))
    assert (hand.wires("proc"), hand.wires("b")) == ({"text": "a.text"}, {"x": "proc.result"})
    assert editor.document.undo.count() == 2


def test_a_field_is_dragged_out_of_a_result(open_canvas):
    facts = proc('def facts() -> dict:\n    return {"city": "Oslo", "tags": ["a", "b"]}')
    editor, hand = open_canvas(placed(facts=facts, say=template("Go to"), more=template("Tag")))
    editor.run()
    card = hand.canvas.board.cards["facts"]
    down = hand.live("facts").field_rows(card.face)["result", "city"]
    hand.drag(hand.at(card.x + card.face.width, card.y + down), hand.text("say"))
    assert hand.wires("say") == {"city": "facts.result.city"}
    hand.drop(hand.text("more"), REF_MIME, "facts.result.tags")
    editor.press("Return")
    states = editor.run().state.states
    assert states["say"].outputs == {"text": "Go to\n\nOslo"}
    assert states["more"].outputs == {"text": ["Tag\n\na", "Tag\n\nb"]}


def test_the_fields_of_a_schema_are_ports(open_canvas):
    ask = {"type": "llm", "with": {"prompt": "Who?", "schema": {"name": "text", "age": "int"}}}
    _, hand = open_canvas(placed(ask=ask, say=template("{{a}} {{b}}", b="ask.data.city")))
    outputs = hand.face("ask").outputs
    assert str(outputs["data.age"].type) == "int" and outputs["data.city"].lost
    hand.drag(hand.output("ask", "data.age"), hand.input("say", "a"))
    assert hand.wires("say")["a"] == "ask.data.age"
    start = hand.canvas.board.links_in["say"][-1].line.p1()
    assert hand.canvas.mapFromScene(start) == hand.output("ask", "data.age")


def test_a_call_is_handed_to_several_but_not_to_a_node_that_needs_its_result(open_canvas):
    def model(**wires):
        return {"type": "llm", "with": {"prompt": "{{x}}", "x": "hi"}, "from": wires}

    nodes = {"one": model(), "two": model(x="one.text"), "three": model(x="tool.text")}
    editor, hand = open_canvas(placed(**nodes, tool=template("{{query}}")))
    until(lambda: hand.live("tool").fault)
    hand.drag(hand.output("tool", "call"), hand.title("two"))
    hand.drag(hand.input("one", "tools"), hand.title("tool"))
    assert hand.wires("one")["tools"] == hand.wires("two")["tools"] == "tool.call"
    assert editor.document.plan().faults == []
    hand.drag(hand.output("tool", "call"), hand.input("three", "tools"))
    assert "cycle" in editor.notice
    hand.drag(hand.output("tool", "call"), hand.input("one", "prompt"))
    assert "can never fit" in editor.notice
    assert editor.document.undo.count() == 2 and editor.document.is_called("tool")
    editor.press("Ctrl+Z", "Ctrl+Z")
    assert not editor.document.is_called("tool")


def test_a_graph_is_built_by_keys_alone(open_canvas):
    editor, hand = open_canvas("nodes: {}")
    editor.press("Tab")
    editor.type("template\n\n  hello {{who}} ")
    editor.press("Esc", "I")
    editor.type("who\nnew\ninput\n\nworld")
    editor.press("Esc", "Right", "W")
    editor.type("text\nnew\noutput\n")
    editor.press("S")
    editor.type("\nproc\n")
    assert editor.run().state.run.outputs == {"template": "hello world"}
    editor.select("proc")
    editor.press("U", "Return")
    assert hand.wires("proc") == {}

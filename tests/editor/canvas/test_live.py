import threading

import PIL.Image

from support.editor import until
from support.graphs import proc
from support.servers import Status
from wireloom.events import Asked, Progress, RunState, Started, Waiting
from wireloom.values import Image
from wireloom_editor import theme
from wireloom_editor.canvas.hits import hit_at, tip_for
from wireloom_editor.canvas.live import live_of

POSTER = """
    nodes:
      idea: {type: llm, with: {prompt: Think, seed: 1}}
      paint: {type: image, with: {width: 64, height: 64}, from: {prompt: idea.text}}
"""


def test_text_shows_on_the_card_before_the_node_ends_then_its_time_and_picture(
    open_canvas, ollama, a1111
):
    gate = threading.Event()
    ollama.say(["a red ", gate, "fox"])
    editor, hand = open_canvas(POSTER)
    editor.press("Ctrl+Return")
    until(lambda: hand.live("idea").text == "a red")
    assert hand.live("idea").status == "running"
    assert hand.canvas.stage.cards["idea"].spinner.isVisible()
    job = editor.finish(gate.set)
    assert hand.live("idea").text == "a red fox" and hand.live("idea").label.endswith("s")
    painted = job.state.states["paint"].outputs["image"].to_pil().getpixel((32, 32))
    rect = hand.canvas.board.rects["paint"]
    seen = hand.picture().pixelColor(hand.at(rect.center().x(), rect.bottom() - 96)).getRgb()
    assert all(abs(one - other) < 16 for one, other in zip(seen, painted, strict=False))


def test_a_wire_moves_while_its_node_works(open_canvas, ollama, a1111):
    gate = threading.Event()
    a1111.say(gate)
    editor, hand = open_canvas(POSTER)
    (wire,) = hand.canvas.stage.wires.values()
    editor.press("Ctrl+Return")
    until(lambda: wire.pen().dashOffset())
    editor.finish(gate.set)
    assert not wire.pen().dashPattern()


def test_an_error_is_on_its_card_as_plain_text(open_canvas, ollama, a1111):
    ollama.say(Status(400, "<img src=x> is wrong"))
    editor, hand = open_canvas(POSTER)
    editor.run()
    assert "<img src=x> is wrong" in hand.live("idea").text
    assert (hand.live("idea").label, hand.live("paint").label) == ("failed", "not run")
    stage = hand.canvas.stage
    tip = tip_for(stage, hit_at(stage, hand.canvas.mapToScene(hand.title("idea"))))
    assert "&lt;img src=x&gt;" in theme.plain_tip(tip)


def test_badges_say_reused_and_stale(open_canvas, ollama, a1111):
    editor, hand = open_canvas(POSTER)
    editor.run()
    editor.run()
    assert hand.badges("idea") == ["reused"]
    hand.double_click(hand.text("idea"))
    editor.type(" again")
    until(lambda: "stale" in hand.badges("paint"))


def test_badges_say_how_a_node_runs(open_canvas):
    node = proc("def f(x: int) -> bool: ...", each=["x"], when="inputs.go", repeat={"max": 3})
    _, hand = open_canvas({"inputs": {"go": "bool"}, "nodes": {"f": node}})
    assert hand.badges("f") == ["each x", "repeat ×3", "when"]
    assert [link.wire.control for link in hand.canvas.board.links_in["f"]] == [True]


def test_a_called_node_rests_between_calls_and_counts_them(open_canvas):
    use = "def use(tool: 'Call') -> None:\n    tool(x='a')\n    tool(x='b')"
    tool = {"type": "template", "with": {"template": "<{{x}}>"}}
    editor, hand = open_canvas(
        {"nodes": {"tool": tool, "use": proc(use, wires={"tool": "tool.call"})}}
    )
    editor.run()
    assert (hand.live("tool").text, hand.badges("tool")) == ("<b>", ["2 calls"])


def test_progress_a_preview_and_a_question_show(open_canvas):
    _, hand = open_canvas(POSTER)
    run, preview = RunState(), Image.from_pil(PIL.Image.new("RGB", (8, 8)))
    run.apply(Started("paint", 1.0, {}))
    live = live_of(
        hand.face("paint"), run.apply(Progress("paint", 5, 20, "step 5", preview)), (), ()
    )
    assert (live.caption, live.share, live.pictures) == ("25% · step 5", 0.25, (preview,))
    run.apply(Waiting("paint", 2.0, "for a person"))
    live = live_of(hand.face("paint"), run.apply(Asked("paint", 2.0, "Go on?")), (), ())
    assert (live.caption, live.text) == ("Waiting for your answer", "Go on?")


def test_an_input_shows_its_value_once(open_canvas):
    inputs = {"names": {"type": "list of text", "default": ["a", "b"]}}
    editor, hand = open_canvas({"inputs": inputs, "nodes": {"n": proc("def f(): ...")}})
    editor.run()
    assert hand.face("inputs.names").body.text == "• a\n• b" and not hand.live("inputs.names").text
    editor.runs.set_inputs({"names": ["c"]})
    editor.run()
    assert hand.live("inputs.names").text == "c"


def test_odd_results_are_painted(open_canvas):
    values = ['""', "None", "[]", "{}", '"x" * 10**6', '{"": 1, "a.b": [[[1]]], "\\n": None}']
    values += ['float("nan")', "10**400", '["", " "]', '"\\u202e🦊\\x00\\n\\n"']
    nodes = {f"n{index}": proc(f"def f():\n    return {one}") for index, one in enumerate(values)}
    layout = {name: [260 * (index % 5), 260 * (index // 5)] for index, name in enumerate(nodes)}
    editor, hand = open_canvas({"nodes": nodes, "layout": layout})
    editor.run()
    hand.picture()
    assert all(hand.live(name).result_height for name in nodes)
    assert hand.live("n5").field_rows(hand.face("n5")) == {}

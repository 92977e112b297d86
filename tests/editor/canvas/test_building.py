import itertools
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QGuiApplication

from support.canvas import CHAIN
from support.editor import move, texts, until
from support.graphs import run, write
from wireloom.catalog import examples
from wireloom_editor.canvas.board import Board
from wireloom_editor.document import Document
from wireloom_editor.files.opening import from_path

SHIFT = Qt.KeyboardModifier.ShiftModifier


def test_an_empty_canvas_says_what_to_do(open_canvas):
    editor, hand = open_canvas("nodes: {}")
    assert "Press Tab" in texts(hand.canvas)
    editor.click("Ask a model")
    assert [node.type for node in editor.graph.nodes.values()] == ["llm"]
    assert "Press Tab" not in texts(hand.canvas)


def test_search_is_fuzzy_and_adds_at_the_pointer(open_canvas):
    editor, hand = open_canvas()
    at = hand.nowhere - QPoint(0, 120)
    move(hand.surface, at)
    editor.press("Tab")
    assert hand.choices[:3] == ["llm", "proc", "image"]
    editor.type("tmplt\n")
    assert (hand.title("template") - at).manhattanLength() < 20
    hand.double_click(QPoint(40, 30))
    editor.type("qqq\n")
    assert "Nothing matches" in texts(hand.canvas.picker)
    editor.press("Esc")
    assert hand.canvas.hasFocus() and editor.document.undo.count() == 1


def test_typing_a_placeholder_on_the_card_grows_a_port_in_one_undo_step(open_canvas):
    editor, hand = open_canvas()
    before = editor.graph
    hand.double_click(hand.text("b"))
    editor.type(" and {{mood}}")
    assert "mood" in hand.face("b").inputs
    editor.press("Esc")
    assert editor.graph.nodes["b"].values["template"] == "b({{x}}) and {{mood}}"
    until(lambda: "{{mood}} has no value" in hand.live("b").fault)
    editor.press("Ctrl+Z")
    assert editor.graph is before and "mood" not in hand.face("b").inputs
    until(lambda: not hand.live("b").fault)


def test_selecting_by_box_and_by_shift_then_moving(open_canvas):
    editor, hand = open_canvas()
    hand.drag(hand.at(400, -40), hand.at(100, 60))
    assert set(editor.document.selection) == {"a", "b"}
    hand.click(hand.title("c"), SHIFT)
    hand.click(hand.title("a"), SHIFT)
    before = editor.graph
    hand.drag(hand.title("b"), hand.title("b") + QPoint(0, 103))
    x, y = editor.graph.layout["b"]
    assert x == 340 and y > 120 and y % 10 == 0
    assert editor.graph.layout == {**before.layout, "b": (x, y), "c": (680, y - 30)}
    assert editor.graph.nodes is before.nodes and editor.document.undo.count() == 1


def test_a_card_snaps_to_its_neighbour_and_esc_gives_up_a_move(open_canvas):
    editor, hand = open_canvas(CHAIN.replace("a: [0, 0]", "a: [0, 103]"))
    end = hand.title("b") + hand.at(0, 75) - hand.at(0, 0)
    hand.drag(hand.title("b"), end, release=False)
    assert hand.canvas.board.box("b").y == 103
    editor.press("Esc")
    hand.release(end)
    assert hand.canvas.board.box("b").y == 30 and editor.document.undo.count() == 0


def test_rename_takes_the_wires_along_and_refuses_a_taken_name(open_canvas):
    editor, hand = open_canvas()
    editor.select("b")
    editor.press("F2")
    editor.type("a\n")
    assert "taken" in editor.notice
    editor.press("F2")
    editor.type("真ん中\n")
    editor.select("inputs.topic")
    editor.press("F2")
    editor.type("subject\n")
    assert (hand.wires("c"), hand.wires("a")) == ({"x": "真ん中.text"}, {"x": "inputs.subject"})


def test_bypass_passes_the_value_through(open_canvas):
    editor, hand = open_canvas()
    editor.select("b")
    editor.press("Ctrl+B")
    assert hand.badges("b") == ["bypassed"]
    assert editor.run().state.run.outputs == {"out": "c(a(owls))"}


def test_deleting_or_renaming_leaves_no_place_behind(open_canvas):
    editor, _ = open_canvas(CHAIN.partition("    layout:")[0])
    editor.select("b")
    editor.press("Del")
    editor.select("a")
    editor.press("F2")
    editor.type("z\n")
    assert editor.graph.layout.keys() == {"inputs.topic", "z", "c", "outputs.out"}
    assert editor.graph.nodes["c"].wires == {}


def test_duplicates_keep_their_wires_and_cover_nothing(open_canvas):
    editor, hand = open_canvas()
    editor.select("b", "c")
    editor.press("Ctrl+D")
    assert (hand.wires("b_2"), hand.wires("c_2")) == ({"x": "a.text"}, {"x": "b_2.text"})
    assert not overlapping(hand.canvas.board)


def test_a_copy_is_text_that_survives_a_chat_and_pastes_in_another_window(open_canvas):
    editor, _ = open_canvas()
    editor.press("Ctrl+A", "Ctrl+C")
    text = QGuiApplication.clipboard().text()
    QGuiApplication.clipboard().setText(f"Try this:\r\n```yaml\r\n{text}```\r\nGood luck!")
    other, hand = open_canvas("nodes: {a: {type: template, with: {template: mine}}}", "other.yaml")
    other.press("Ctrl+V", "Ctrl+S")
    assert hand.wires("b") == {"x": "a_2.text"}
    assert run(Path("other.yaml").absolute()) == {"out": "c(b(a(owls)))"}
    QGuiApplication.clipboard().setText("a shopping list")
    other.press("Ctrl+V")
    assert "holds no nodes" in other.notice


def test_dropped_files_become_the_nodes_that_read_them(open_canvas):
    editor, hand = open_canvas("nodes: {}")
    files = {"my notes.txt": "hi", "rows.CSV": "a,b\n1,2\n", "{{x}}.json": '{"a": 1}'}
    for name, text in files.items():
        Path(name).write_text(text)
    hand.drop_files(QPoint(200, 60), *map(Path, files))
    kinds = {name: node.type for name, node in editor.graph.nodes.items()}
    assert kinds == {"my_notes": "read", "rows": "read_table", "x": "read_data"}
    assert editor.graph.nodes["my_notes"].values == {"path": "my notes.txt"}
    assert editor.document.undo.count() == 1 and not overlapping(hand.canvas.board)
    assert editor.run().state.run.status == "done"


def test_a_dropped_graph_can_be_used_as_a_node(open_canvas):
    editor, hand = open_canvas("nodes: {}")
    hand.drop_files(QPoint(200, 60), write(CHAIN, "parts/chain.yaml"))
    editor.type("node\n")
    assert editor.graph.nodes["chain"].type == "./parts/chain.yaml"
    assert list(hand.face("chain").outputs) == ["out", "call"]


def test_align_nudge_and_space_evenly(open_canvas):
    editor, _ = open_canvas(CHAIN.replace("b: [340", "b: [260"))
    editor.select("a", "b", "c")
    editor.press("Alt+Shift+Up", "Shift+Down", "Shift+Down")
    editor.command("Space evenly across")
    assert [editor.graph.layout[name] for name in "abc"] == [(0, 20), (340, 20), (680, 20)]
    assert editor.document.undo.count() == 3


def overlapping(board):
    pairs = itertools.combinations(board.cards, 2)
    return [(one, other) for one, other in pairs if board.box(one).meets(board.box(other))]


def test_automatic_layout_runs_left_to_right(open_canvas):
    editor, hand = open_canvas(CHAIN.replace("[340, 30]", "[0, 0]").replace("[680,", "[-90,"))
    editor.press("Ctrl+L")
    order = ["inputs.topic", "a", "b", "c", "outputs.out"]
    assert sorted(order, key=editor.graph.layout.get) == order
    assert not overlapping(hand.canvas.board)


@pytest.mark.parametrize("name", examples())
def test_no_card_of_an_example_covers_another(qapp, name):
    board = Board(Document(file=from_path(examples()[name]).document.file))
    board.sync()
    assert not overlapping(board)


def test_notes_and_groups_are_saved_and_a_group_carries_its_cards(open_canvas):
    editor, hand = open_canvas()
    editor.select("b", "c")
    editor.press("Ctrl+G")
    editor.type("Wrap\n")
    hand.drag(hand.title("groups.group"), hand.title("groups.group") + QPoint(0, -60))
    assert editor.graph.layout["c"][1] < -40 and editor.graph.layout["a"] == (0, 0)
    move(hand.surface, hand.nowhere - QPoint(100, 100))
    editor.press("N")
    editor.type("<b>Mind</b> the gap")
    editor.press("Esc", "Ctrl+Shift+Right", "Ctrl+S")
    again, hand = open_canvas(write(Path("graph.yaml").read_text(), "again.yaml"))
    decor = hand.canvas.board.decor
    assert [one.text for one in decor.values()] == ["<b>Mind</b> the gap", "Wrap"]
    assert decor["notes.note"].size == (230, 110)
    assert again.document.plan().warnings == []


def test_find_goes_to_a_card_by_its_text(open_canvas):
    editor, hand = open_canvas(CHAIN.replace("c({{x}})", "needle {{x}}"))
    hand.canvas.pan(QPointF(-5000, 0))
    editor.press("Ctrl+F")
    editor.type("needle\n")
    assert editor.document.selection == ("c",)
    assert hand.surface.rect().contains(hand.title("c"))


def test_an_unknown_node_keeps_its_values_and_wires(open_canvas):
    editor, hand = open_canvas(CHAIN.replace("b:\n        type: template", "b:\n        type: x.y"))
    face = hand.face("b")
    assert (list(face.inputs), list(face.outputs)) == (["x", "template"], ["text", "call"])
    until(lambda: "'x' is not installed" in hand.live("b").fault)
    before = Path("graph.yaml").read_text()
    editor.select("b")
    editor.press("Shift+Down", "Ctrl+S")
    assert Path("graph.yaml").read_text() == before.replace("[340, 30]", "[340, 40]")


def test_a_wire_that_loses_its_port_is_shown_as_broken_and_can_be_moved(open_canvas):
    editor, hand = open_canvas()
    hand.double_click(hand.text("b"))
    editor.press("Ctrl+A")
    editor.type("{{y}}")
    editor.press("Esc")
    (link,) = hand.canvas.board.links_in["b"]
    assert link.lost and hand.face("b").inputs["x"].lost and hand.wires("b") == {"x": "a.text"}
    hand.drag(hand.input("b", "x"), hand.input("b", "y"))
    assert hand.wires("b") == {"y": "a.text"}
    assert editor.document.plan().faults == []

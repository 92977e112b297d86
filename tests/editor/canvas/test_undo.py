"""Random gestures, by mouse and keys, on files that a person typed."""

import json
import random
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint

from support.canvas import CHAIN
from support.graphs import write
from wireloom.errors import WireloomError
from wireloom.formats import dump_graph, parse_graph, read_graph
from wireloom.graph import to_data
from wireloom.settings import Limits
from wireloom_editor.canvas.board import Board
from wireloom_editor.editing import fragments
from wireloom_editor.node_search import NODE_MIME

KEYS = (
    "Del", "Ctrl+B", "Ctrl+D", "Ctrl+X", "Ctrl+V", "Ctrl+L", "Shift+Down", "Alt+Shift+Left",
    "Ctrl+Alt+G", "U Return", "W Return Return Return", "I Return Return Return",
    "S Return Return", "Ctrl+Shift+G Return", "Alt+Up",
)  # fmt: skip


def gesture(editor, hand, pick):
    """Does one, and gives the most undo steps that it may take."""
    board = hand.canvas.board
    hand.canvas.fit()
    spot = QPoint(pick.randrange(40, 600), pick.randrange(80, 500))
    if not board.cards or pick.random() < 0.15:
        hand.drop(spot, NODE_MIME, pick.choice(["llm", "proc", "split", "inputs", "outputs"]))
        return 1
    one, other = pick.choices(list(board.cards), k=2)
    items = list(board.rects)
    editor.select(*pick.sample(items, min(pick.choice([1, 1, 2, 3]), len(items))))
    match pick.choice(["keys"] * 6 + ["move", "wire", "wire", "lift", "type", "decor"]):
        case "keys":
            editor.press(*pick.choice(KEYS).split())
        case "move":
            hand.drag(hand.title(one), spot)
        case "wire" if ports := list(hand.face(one).outputs):
            hand.drag(hand.output(one, pick.choice(ports)), hand.title(other))
        case "lift" if ports := list(hand.face(one).inputs):
            hand.drag(hand.input(one, pick.choice(ports)), spot)
        case "type":
            editor.select(one)
            editor.press(pick.choice(["F2", "Return"]))
            if hand.canvas.writer.box:
                editor.type(pick.choice(["no", "é: #1", "{{v}}"]))
        case "decor":
            editor.press(pick.choice(["N", "Ctrl+G"]))
            editor.type("yes")
            editor.press("Tab")
            return 2
    if hand.choices or hand.canvas.writer.box:
        editor.press("Return" if hand.choices else "Tab")
    hand.canvas.picker.dismiss()
    editor.tab.leave_code()
    return 1


def drawn(board):
    links = {link.wire: (link.ends, link.lost, link.hue) for link in board.links()}
    return {item: card.face for item, card in board.cards.items()}, board.decor, links


@pytest.mark.parametrize("seed", range(4))
def test_undoing_everything_gives_the_first_file_back(open_canvas, seed):
    pick, path = random.Random(seed), write(CHAIN if seed % 4 < 2 else CHAIN.split("    layout")[0])
    if seed % 2:
        data = to_data(read_graph(path, Limits()).graph)
        path = path.with_suffix(".json")
        path.write_bytes(json.dumps(data, indent="\t").replace("\n", "\r\n").encode())
    first = path.read_bytes()
    editor, hand = open_canvas(path)
    document, board = editor.document, hand.canvas.board
    for _ in range(18):
        steps, before = document.undo.index(), document.root
        most = gesture(editor, hand, pick)
        assert (document.root != before) <= document.undo.index() - steps <= most
        fresh = Board(document)
        fresh.guessed.update(board.guessed)
        fresh.sync()
        assert drawn(board) == drawn(fresh)
        saved = parse_graph(dump_graph(document.root, path, document.file), path, Limits())
        assert to_data(saved.graph) == to_data(document.root)
    last, steps = document.root, document.undo.index()
    assert steps > 5
    editor.press(*["Ctrl+Z"] * steps, "Ctrl+S")
    assert path.read_bytes() == first
    editor.press(*["Ctrl+Shift+Z"] * steps)
    assert document.root is last


def test_mangled_clipboard_text_pastes_or_is_refused(open_canvas):
    editor, _ = open_canvas()
    pick, text, pasted = random.Random(0), Path("graph.yaml").read_text(), 0
    text += "notes: {n: {text: hi, size: [200, 80]}}\ngroups: {g: {title: all}}\n"
    for _ in range(300):
        start = pick.randrange(len(text))
        junk = pick.choice(["", "```", "\0", "[", ": ", "\n", "&a ", "1e999", ".", "{}", "null"])
        try:
            fragment = fragments.from_text(
                text[:start] + junk + text[start + pick.randrange(12) :], Limits()
            )
        except WireloomError:
            continue
        merged = fragments.merge(editor.graph, fragments.shifted(fragment, (0, 0))).graph
        assert merged.nodes.items() >= editor.graph.nodes.items()
        pasted += 1
    assert 20 < pasted < 280

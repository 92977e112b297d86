"""The canvas beside its peers: python benchmarks/canvas.py PEER_PYTHON

PEER_PYTHON has benchmarks/requirements.txt installed. Each editor gets a process of its own and an
offscreen view of 1600 × 900, and opens a grid of nodes with about 1.5 wires each from its own JSON
format. wireloom is measured in its whole window, with a prompt on each card, and every card that an
action changes is painted within the time. Steps are medians. See docs/canvas.md for each figure.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from canvas_peers import PEERS, SIZE, frame, grid, measure
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtWidgets import QApplication

import wireloom_editor

GOALS = {"open": 1 / 4, "zoom": 1 / 20, "drag": 1 / 10, "repaint": 1, "memory": 1}
NODEGRAPHQT_MOST = 1000
"""It takes many minutes over a larger grid, unless --slow-peers is given."""


def save(name, **graph):
    Path(name).write_text(json.dumps({"wireloom": 1, **graph}), encoding="utf-8")
    return Path(name).absolute()


def save_grid(count):
    places, wires = grid(count)
    nodes = {}
    for index in range(count):
        values = {"template": f"Step {index}: {{{{a}}}}, {{{{b}}}}", "a": "this", "b": "that"}
        nodes[f"step_{index}"] = {"type": "template", "with": values, "from": {}}
    for source, target, port in wires:
        node = nodes[f"step_{target}"]
        node["from"]["ab"[port]] = f"step_{source}.text"
        del node["with"]["ab"[port]]
    return save(f"grid{count}.json", nodes=nodes, layout=dict(zip(nodes, places, strict=True)))


def spin(going):
    """Run the event loop while the condition holds. Gives the longest time that it stood still."""
    ticks, timer = [time.perf_counter()], QTimer(interval=2, timerType=Qt.PreciseTimer)

    def tick():
        ticks.append(time.perf_counter())
        if not going():
            QApplication.exit()

    timer.timeout.connect(tick)
    timer.start()
    QApplication.exec()
    return max(map(float.__sub__, ticks[1:], ticks)) * 1000


class Wireloom:
    def __init__(self):
        self.window = wireloom_editor.open(save("empty.json"))
        QApplication.processEvents()
        around = self.window.size() - self.view.size()
        self.window.resize(around.width() + SIZE[0], around.height() + SIZE[1])
        self.rest()

    @property
    def view(self):
        return self.window.tab.canvas

    def open(self, path):
        self.window.open_file(Path(path))
        self.view.look(QPointF(), 1, QPointF())

    def finish(self):
        self.view.stage.paint_due(60)

    def rest(self):
        until = time.monotonic() + 1
        busy = ("wireloom-check", "wireloom-editor")
        spin(lambda: time.monotonic() < until or any(t.name in busy for t in threading.enumerate()))

    def rects(self):
        return [card.rect.translated(0, 0) for card in self.view.board.cards.values()]

    def select(self, chosen):
        self.view.document.select(f"step_{index}" for index in chosen)

    def fit(self):
        self.view.fit()


def edits(count):
    """By the keys that a person would press."""
    from PySide6.QtTest import QTest

    editor = Wireloom()
    editor.open(f"grid{count}.json")
    editor.select([1])
    editor.rest()
    editor.window.activateWindow()
    editor.rest()
    document, window = editor.view.document, editor.window.windowHandle()

    def press(key, held=Qt.NoModifier):
        before = document.root
        spent = frame(editor, lambda: QTest.keyClick(window, key, held))
        assert document.root is not before, f"{key!r} changed nothing"
        return spent

    figures = {}
    for name, *keys in (
        ("bypass a node", Qt.Key_B, Qt.ControlModifier),
        ("move a node", Qt.Key_Down, Qt.ShiftModifier),
        ("duplicate a node", Qt.Key_D, Qt.ControlModifier),
        ("delete a node", Qt.Key_Delete),
    ):
        pairs = [(press(*keys), press(Qt.Key_Z, Qt.ControlModifier)) for _ in range(9)]
        figures[name], figures[f"{name}: undo"] = map(statistics.median, zip(*pairs, strict=True))
    editor.rest()
    QTest.keyClick(window, Qt.Key_Return)
    figures["a key in a prompt"] = statistics.median(map(press, "and so on and on"))
    return figures


def canvas(count):
    return measure(Wireloom(), count, f"grid{count}.json")


def in_process(*command):
    with tempfile.TemporaryDirectory() as home:
        said = subprocess.check_output(map(str, command), env=os.environ | {"WIRELOOM_HOME": home})
    return json.loads(said.splitlines()[-1])


def ours(part, count=0):
    return in_process(sys.executable, __file__, "-", "--part", part, "--nodes", count)


def beside_peers(python, count, slow):
    script, theirs = Path(__file__).with_name("canvas_peers.py"), {}
    for peer in PEERS:
        if slow or peer != "NodeGraphQt" or count <= NODEGRAPHQT_MOST:
            in_process(python, script, "write", peer, count, f"{peer}.flow")
            theirs[peer] = in_process(python, script, "measure", peer, count, f"{peer}.flow")
    mine = ours("canvas", count)
    for name, goal in GOALS.items():
        best, peer = min((figures[name], peer) for peer, figures in theirs.items())
        ratio = f"{mine[name] / best:.3f} | {goal:.2f}{' MISSED' * (mine[name] > best * goal)}"
        print(f"| {name}, {count:,} nodes | {mine[name]:.1f} | {best:.1f}, {peer} | {ratio} |")


def within(figures, limit):
    for name, spent in figures.items():
        print(f"| {name} | {spent:.1f} | | | {limit}{' MISSED' * (spent > limit)} |", flush=True)


PARTS = {"canvas": canvas, "edits": edits}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python")
    parser.add_argument("--nodes", type=int, nargs="+", default=[1000, 5000])
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--slow-peers", action="store_true")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    parser.add_argument("--part", choices=PARTS, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.part:
        print(json.dumps(PARTS[args.part](args.nodes[0])), flush=True)
        os._exit(0)
    if args.cpu_time:
        os.environ["BENCHMARK_CPU_TIME"] = "1"
    python = Path(args.peer_python).absolute()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        print("| ms, or MB | wireloom | the better peer | ratio | goal |\n|---|---|---|---|---|")
        for count in args.nodes:
            save_grid(count)
            if "canvas" in args.only:
                beside_peers(python, count, args.slow_peers)
        if "edits" in args.only:
            within(ours("edits", args.nodes[-1]), 16)

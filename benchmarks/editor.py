"""The whole window: python benchmarks/editor.py PEER_PYTHON [start | stalls | growth]

PEER_PYTHON has benchmarks/requirements.txt installed. Each figure has a process and a home of its
own, and an offscreen window of 1366 × 768. See docs/editor.md for what each one means.
"""

import argparse
import contextlib
import gc
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from canvas import in_process, save, spin
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

import wireloom_editor
from wireloom.settings import Connection, save_connection

VIEWS = ("Results", "Timeline", "Log", "Form")
STARTS = 7

# Each ends the process once its canvas has been painted.
AFTER_PAINT = """
import os
from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication, QGraphicsView
class Watch(QObject):
    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            QTimer.singleShot(0, lambda: os._exit(0))
        return False
watch, loop = Watch(), QApplication.exec
def watched():
    for view in QApplication.allWidgets():
        if isinstance(view, QGraphicsView):
            view.viewport().installEventFilter(watch)
    loop()
QApplication.exec = watched
"""
BARE = {
    "NodeGraphQt": "import NodeGraphQt\ngraph = NodeGraphQt.NodeGraph()\nview = graph.widget",
    "qtpynodeeditor": "import qtpynodeeditor as q\nscene = q.FlowScene()\nview = q.FlowView(scene)",
}
SLOW_MODEL = """
from support.servers import ScriptedOllama
server = ScriptedOllama()
server.answer = lambda body: ["word ", 0.02] * int(body["messages"][-1]["content"].split()[0])
print(server.url, flush=True)
input()
print(server.peak)
"""


def seconds_to_paint(python, script):
    with tempfile.TemporaryDirectory() as home:
        began, settings = time.perf_counter(), {"WIRELOOM_HOME": home, "QT_API": "pyside6"}
        command = [python, "-c", AFTER_PAINT + script]
        subprocess.run(command, env=os.environ | settings, check=True, capture_output=True)
        return time.perf_counter() - began


def start(peer_python):
    shown = "app = QApplication([])\n{}\nview.resize(1366, 768)\nview.show()\nQApplication.exec()"
    programs = {name: (peer_python, shown.format(script)) for name, script in BARE.items()}
    programs["wireloom"] = (sys.executable, "from wireloom.cli import main\nmain([])")
    # They take turns. The first round only compiles the bytecode.
    rounds = [[seconds_to_paint(*one) for one in programs.values()] for _ in range(STARTS + 1)]
    *theirs, ours = map(statistics.median, zip(*rounds[1:], strict=True))
    for name, seconds in zip(BARE, theirs, strict=True):
        ratio = f"{ours / seconds:.2f}{' MISSED' * (ours > 1.5 * seconds)}"
        print(f"first paint: {ours * 1000:.0f} ms; bare {name} {seconds * 1000:.0f} ms; {ratio}")


@contextlib.contextmanager
def slow_model(at_once):
    """It streams as many words as the prompt's first says, 50 a second, from another process."""
    tests, pipe = Path(__file__).parents[1] / "tests", subprocess.PIPE
    command = [sys.executable, "-c", SLOW_MODEL]
    with subprocess.Popen(command, cwd=tests, stdin=pipe, stdout=pipe, text=True) as server:
        save_connection(Connection("ollama", "ollama", (server.stdout.readline().strip(),), "", 20))
        yield
        assert int(server.communicate("\n")[0]) == at_once, "the streams did not run at once"


def rest(seconds):
    until = time.monotonic() + seconds
    spin(lambda: time.monotonic() < until)


def opened(**graph):
    """As if typed here, so that no run asks for approval."""
    from wireloom import trust

    tab = wireloom_editor.open(save("graph.json", **graph)).tab
    trust.remember(trust.Survey(tab.document.plan()).digest, "run")
    return tab


def run(tab):
    """Gives the longest time that the window stood still."""
    runs, before = tab.runs, tab.runs.results.latest
    QTimer.singleShot(0, runs.start)
    stall = spin(lambda: runs.running or (runs.results.latest is before and not runs.problem))
    assert runs.results.latest.state.run.status == "done", runs.problem
    return stall


def longest_stall(view, watched, **graph):
    tab = opened(**graph)
    tab.document.select([watched])
    rest(2)
    if view == "Form":
        tab.show_form(True)
    elif view != "Results":  # That one opens with the run.
        tab.show_pane(view)
    rest(0.5)
    return run(tab)


def streams(view):
    names = [f"n{index}" for index in range(20)]
    with slow_model(20):
        return longest_stall(
            view,
            "n0",
            nodes={name: {"type": "llm", "with": {"prompt": f"200 of {name}"}} for name in names},
            outputs={name: f"{name}.text" for name in names[:4]},
            layout={name: [260 * (n % 7), 420 * (n // 7)] for n, name in enumerate(names)},
        )


def items(view):
    each = {"each": ["n"], "with": {"template": "item {{n}}"}, "from": {"n": "count.numbers"}}
    nodes = {
        "count": {"type": "range", "with": {"end": 10_000}},
        "say": {"type": "template", **each},
    }
    return longest_stall(view, "say", nodes=nodes, outputs={"said": "say.text"})


def size():
    """Linux only, like the peers' figure for memory."""
    rest(0.5)
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return {
        "MB": round(pages * os.sysconf("SC_PAGESIZE") / 2**20, 1),
        "Python objects": len(gc.get_objects()),
        "widgets": len(QApplication.allWidgets()),
    }


def many_runs(count):
    code = "def shout(text: str) -> str:\n    print(text)\n    return text.upper()\n"
    with slow_model(1):
        tab = opened(
            nodes={
                "ask": {"type": "llm", "with": {"prompt": "1 word"}},
                "shout": {"type": "proc", "code": code, "from": {"text": "ask.text"}},
            },
            outputs={"text": "shout.result"},
        )
        sizes = {}
        for number in range(1, int(count) + 1):
            tab.document.select(["ask" if number % 2 else "shout"])
            tab.show_pane(("Results", "Timeline", "Log", "History", "Results")[number % 5])
            run(tab)
            if number in (50, int(count)):
                sizes[number] = size()
    return sizes


def measured(part, argument):
    return in_process(sys.executable, __file__, "-", "--part", part.__name__, argument)


def stalls(_):
    for part, title in ((streams, "20 nodes streaming"), (items, "10,000 items finishing")):
        for view in VIEWS:
            stall = measured(part, view)
            print(f"longest stall, {title}, {view}: {stall:.0f} ms{' MISSED' * (stall >= 50)}")


def growth(_):
    for number, figures in measured(many_runs, 1000).items():
        print(f"after {number} runs:", ", ".join(f"{v:,} {k}" for k, v in figures.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python")
    parser.add_argument("only", nargs="?", choices=("start", "stalls", "growth"))
    parser.add_argument("--part", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    os.environ.update(QT_QPA_PLATFORM="offscreen", QT_LOGGING_RULES="*.warning=false")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if args.part:
        os.chdir(os.environ["WIRELOOM_HOME"])
        print(json.dumps(globals()[args.part[0]](args.part[1])))
        return
    for figure in (start, stalls, growth):
        if args.only in (None, figure.__name__):
            figure(args.peer_python)


if __name__ == "__main__":
    main()

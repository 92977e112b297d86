"""What benchmarks/canvas.py does to any node editor, and the two peers that it does it to.

PEER_PYTHON benchmarks/canvas_peers.py (write | measure) PEER NODES FILE
"""

import json
import math
import os
import resource
import statistics
import sys
import time

os.environ.update(QT_QPA_PLATFORM="offscreen", QT_API="pyside6", QT_PREFERRED_BINDING="PySide6")
os.environ["QT_LOGGING_RULES"] = "default.warning=false"

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

SIZE, DRAGGED = (1600, 900), 200
clock = time.thread_time if os.environ.get("BENCHMARK_CPU_TIME") else time.perf_counter


def grid(count):
    """Places, and wires as (source, target, input): one from the left, and half from a corner."""
    across = math.ceil(math.sqrt(count))
    places = [(40 + 260 * (index % across), 40 + 160 * (index // across)) for index in range(count)]
    wires = []
    # qtpynodeeditor's cycle check is far slower when the upstream wires come first.
    for index in reversed(range(count)):
        row, column = divmod(index, across)
        wires += [(index - 1, index, 0)] if column else []
        wires += [(index - across - 1, index, 1)] if row and column % 2 else []
    return places, wires


def frame(editor, action):
    """Milliseconds for an action, the events that it queues, and a repaint of the whole view."""
    start = clock()
    action()
    editor.finish()
    editor.view.viewport().update()
    QApplication.processEvents()
    return (clock() - start) * 1000


def shown(editor):
    window = editor.view.window()
    return window.screen().grabWindow(window.winId()).toImage().copy()


def changing_frame(editor, event):
    before = shown(editor)
    spent = frame(editor, lambda: QApplication.sendEvent(editor.view.viewport(), event))
    assert shown(editor) != before, "the step changed nothing on the screen"
    return spent


def drag(editor, count):
    before, viewport = editor.rects(), editor.view.viewport()
    grip = editor.view.mapFromScene(before[0].center())
    editor.select(range(min(DRAGGED, count)))

    def mouse(kind, step, button, held):
        at = QPointF(grip + QPoint(12, 11) * step)
        return QMouseEvent(kind, at, viewport.mapToGlobal(at), button, held, Qt.NoModifier)

    press = mouse(QEvent.MouseButtonPress, 0, Qt.LeftButton, Qt.LeftButton)
    frame(editor, lambda: QApplication.sendEvent(viewport, press))
    moves = [mouse(QEvent.MouseMove, step, Qt.NoButton, Qt.LeftButton) for step in range(1, 16)]
    steps = [changing_frame(editor, move) for move in moves]
    QApplication.sendEvent(
        viewport, mouse(QEvent.MouseButtonRelease, 15, Qt.LeftButton, Qt.NoButton)
    )
    moved = [new.x() - old.x() > 100 for old, new in zip(before, editor.rects(), strict=True)]
    assert moved == [index < DRAGGED for index in range(count)], "the wrong nodes moved"
    editor.select(())
    return statistics.median(steps)


def zoom(editor):
    frame(editor, editor.fit)
    viewport = editor.view.viewport()
    centres = [editor.view.mapFromScene(rect.center()) for rect in editor.rects()]
    assert all(map(viewport.rect().contains, centres)), "part of the graph is out of view"
    at = QPointF(viewport.rect().center())
    rest = (Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False)
    turns = [QPoint(0, turn) for turn in (-120, -120, 120, 120) * 2]
    wheels = [QWheelEvent(at, viewport.mapToGlobal(at), QPoint(), turn, *rest) for turn in turns]
    return statistics.median(changing_frame(editor, wheel) for wheel in wheels)


def measure(editor, count, path):
    figures = {"open": frame(editor, lambda: editor.open(path))}
    assert len(editor.rects()) == count and editor.view.size().toTuple() == SIZE
    assert abs(editor.view.transform().m11() - 1) < 0.01, "the view is not at 100%"
    editor.rest()
    figures["repaint"] = statistics.median(frame(editor, lambda: None) for _ in range(21))
    figures["drag"] = drag(editor, count)
    editor.rest()
    figures["zoom"] = zoom(editor)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return figures | {"memory": peak / (2**20 if sys.platform == "darwin" else 2**10)}


class Peer:
    """With its default look and settings."""

    def show(self, view):
        self.view = view
        view.resize(*SIZE)
        view.show()
        QApplication.processEvents()

    def finish(self):
        """Do now any drawing that was put off."""

    def rest(self):
        """Wait for any work in the background."""

    def rects(self):
        return [item.sceneBoundingRect() for item in self.items()]

    def select(self, chosen):
        for index, item in enumerate(self.items()):
            item.setSelected(index in chosen)


class NodeGraphQt(Peer):
    def __init__(self):
        from NodeGraphQt import BaseNode, NodeGraph

        class Step(BaseNode):
            __identifier__, NODE_NAME = "grid", "Step"

            def __init__(self):
                super().__init__()
                for port in "ab":
                    self.add_input(port)
                self.add_output("text")

        self.graph = NodeGraph()
        self.graph.register_node(Step)
        self.fit = self.graph.fit_to_selection
        self.show(self.graph.viewer())

    def write(self, count, path):
        places, wires = grid(count)
        create = self.graph.create_node
        nodes = [create("grid.Step", f"Step {n}", False, pos=at) for n, at in enumerate(places)]
        for source, target, port in wires:
            nodes[source].set_output(0, nodes[target].input(port))
        self.graph.save_session(path)

    def open(self, path):
        self.graph.reset_zoom()
        self.graph.load_session(path)

    def items(self):
        return [node.view for node in self.graph.all_nodes()]


class QtPyNodeEditor(Peer):
    def __init__(self):
        from qtpynodeeditor import FlowScene, FlowView, NodeDataModel, NodeDataType, PortType

        ports = {PortType.input: 2, PortType.output: 1}

        class Step(NodeDataModel):
            num_ports, data_type = ports, NodeDataType("text", "text")

        self.scene, self.step = FlowScene(), Step
        self.scene.registry.register_model(Step)
        self.open = self.scene.load
        self.show(FlowView(self.scene))

    def write(self, count, path):
        places, wires = grid(count)
        nodes = [self.scene.create_node(self.step) for _ in places]
        for node, at in zip(nodes, places, strict=True):
            node.position = at
        for source, target, port in wires:
            self.scene.create_connection_by_index(nodes[target], port, nodes[source], 0, None)
        self.scene.save(path)

    def items(self):
        return [node.graphics_object for node in self.scene.nodes.values()]

    def fit(self):
        self.scene.setSceneRect(self.scene.itemsBoundingRect())
        self.view.fitInView(self.scene.sceneRect(), Qt.KeepAspectRatio)


PEERS = {"NodeGraphQt": NodeGraphQt, "qtpynodeeditor": QtPyNodeEditor}

if __name__ == "__main__":
    job, name, count, path = sys.argv[1:]
    application = QApplication([])
    peer = PEERS[name]()
    figures = peer.write(int(count), path) if job == "write" else measure(peer, int(count), path)
    print(json.dumps(figures), flush=True)
    os._exit(0)  # Taking thousands of items apart takes the peers long.

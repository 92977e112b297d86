"""Pointing at the cards, ports and wires of a canvas."""

from PySide6.QtCore import QMimeData, QPoint, QPointF, QUrl
from PySide6.QtTest import QTest

from support import editor as user
from wireloom.graph import to_data
from wireloom_editor.canvas.hits import body_rect

CHAIN = """
    # Typed by a person.
    inputs:
      topic: {type: text, default: owls}
    nodes:
      a:
        type: template
        with: {template: "a({{x}})"}  # the first
        from: {x: inputs.topic}
      b:
        type: template
        with: {template: "b({{x}})"}
        from: {x: a.text}
      c:
        type: template
        with: {template: "c({{x}})"}
        from: {x: b.text}
    outputs:
      out: c.text
    layout:
      inputs.topic: [0, 300]
      a: [0, 0]
      b: [340, 30]
      c: [680, 0]
      outputs.out: [700, 300]
"""


class Hand:
    """Points are the viewport's."""

    def __init__(self, editor):
        self.editor, self.canvas, self.surface = editor, editor.canvas, editor.canvas.viewport()

    def at(self, x, y):
        return self.canvas.mapFromScene(QPointF(x, y))

    def title(self, item):
        return self.canvas.point_of(item)

    def text(self, item):
        card = self.canvas.board.cards[item]
        return self.canvas.mapFromScene(body_rect(card, card.face.body).center())

    def output(self, item, port="text"):
        return self.canvas.point_of_port(item, port, output=True)

    def input(self, item, port):
        return self.canvas.point_of_port(item, port, output=False)

    def wire(self, into):
        (link,) = self.canvas.board.links_in[into]
        return self.canvas.mapFromScene(self.canvas.stage.wires[link].path().pointAtPercent(0.5))

    @property
    def nowhere(self):
        return QPoint(self.surface.width() // 2, self.surface.height() - 70)

    def click(self, point, *how, **options):
        user.click(self.surface, point, *how, **options)

    def double_click(self, point):
        user.double_click(self.surface, point)

    def drag(self, start, end, **options):
        user.drag(self.surface, start, end, **options)

    def release(self, point):
        at = self.surface.mapTo(self.editor.window, point)
        QTest.mouseRelease(self.editor.window.windowHandle(), user.LEFT, user.NO_KEYS, at)
        user.settle()

    def drop(self, point, kind, text):
        data = QMimeData()
        data.setData(kind, text.encode())
        user.drop(self.surface, point, data)

    def drop_files(self, point, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path.absolute()) for path in paths])
        user.drop(self.surface, point, data)

    @property
    def choices(self):
        picker = self.canvas.picker
        return [row.title for row in picker.listing.rows] if picker.isVisible() else []

    def wires(self, name):
        return to_data(self.editor.graph)["nodes"][name].get("from", {})

    def live(self, item):
        return self.canvas.stage.cards[item].live

    def badges(self, item):
        return [one.text for one in (*self.live(item).badges, *self.face(item).badges)]

    def face(self, item):
        return self.canvas.board.cards[item].face

    def picture(self):
        user.until(lambda: self.canvas.stage.settled)
        return self.surface.grab().toImage()

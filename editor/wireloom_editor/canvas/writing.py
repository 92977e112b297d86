"""Typing on the canvas: a prompt on its card, a note, a name. One box is open at a time."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QRectF, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QTextCursor

from wireloom.graph import Graph, edits
from wireloom_editor import theme
from wireloom_editor.canvas.hits import body_rect
from wireloom_editor.code.highlight import PlaceholderHighlighter
from wireloom_editor.editing import decor
from wireloom_editor.widgets import LineEdit, TextArea

if TYPE_CHECKING:
    from wireloom_editor.canvas.widget import Canvas

_LEAST_WIDTH, _NAME_WIDTH, _EDGE = 240, 170, 6
_PASSING = (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason)


class Writer(QObject):
    """Text goes into the graph at each key, as one undo step. A name waits for Enter."""

    def __init__(self, canvas: "Canvas") -> None:
        super().__init__(canvas)
        self.canvas, self.document = canvas, canvas.document
        self.box: TextArea | LineEdit | None = None
        self._item, self._writing = "", False
        self._named: Callable[[str], object] | None = None
        canvas.looked.connect(self._place)
        self.document.changed.connect(self._follow)

    def write(self, item: str) -> None:
        """Open the text of a note, or the main text of a card."""
        card, area = self.canvas.board.cards.get(item), TextArea(3, 12)
        body = card.face.body if card else None
        port = body.port if body else decor.TEXT_KEYS[decor.NOTES]
        area.setFont(theme.font(13))
        area.setPlainText(body.text if body else self.canvas.board.decor[item].text)
        written = area.text()

        def change(graph: Graph) -> Graph:
            text = area.text()
            if card is None:
                return decor.put(graph, item, text=text)
            if item in graph.nodes:
                return edits.set_value(graph, item, port, text or None)
            name = item.partition(".")[2]
            spec = {**graph.inputs[name], port: text}
            return edits.put_input(
                graph, name, {k: v for k, v in spec.items() if text or k != port}
            )

        def commit() -> None:
            nonlocal written
            if area.text() != written:  # Colouring the text counts as a change too.
                written, self._writing = area.text(), True
                self.document.edit(f"Write in {item}", change, merge=("write", item))
                self._writing = False
                self._place()

        area.moveCursor(QTextCursor.MoveOperation.End)
        if item in self.document.graph.nodes:
            PlaceholderHighlighter(area.document())
            area.setPlaceholderText("Type {{name}} to add a port")
        area.textChanged.connect(commit)
        self._open(area, item, f"{port} of {item}")

    def _ask_name(self, title: str, name: str, item: str, named: Callable[[str], object]) -> None:
        line = LineEdit(placeholder=title)
        line.setFont(theme.font(14, bold=True))
        line.setText(name)
        line.selectAll()
        self._open(line, item, title)
        self._named = named

    def rename(self, item: str) -> None:
        canvas = self.canvas
        section, dot, old = item.rpartition(".")

        def renamed(name: str) -> None:
            if name != old:
                new, users = [section + dot + name], {name, *canvas.board.users([item])}
                canvas.edit(f"Rename {old}", lambda it: edits.rename(it, item, name, users), new)

        def titled(title: str) -> None:
            if title != canvas.board.decor[item].text:
                canvas.edit("Name the group", lambda graph: decor.put(graph, item, title=title))

        if item in canvas.board.cards:
            self._ask_name(f"Name of {old}", old, item, renamed)
        elif section == decor.GROUPS:
            self._ask_name("Title of the group", canvas.board.decor[item].text, item, titled)
        else:
            self.write(item)

    def _open(self, box: TextArea | LineEdit, item: str, name: str) -> None:
        self.close()
        canvas = self.canvas
        canvas.bring_into_view(canvas.board.rects[item])
        self.box, self._item = box, item
        self.document.end_merge()
        box.setParent(canvas)
        box.setAccessibleName(name)
        box.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        box.installEventFilter(self)
        self._place()
        box.show()
        box.setFocus()

    def close(self, keep: bool = True) -> None:
        box, named, self.box, self._named = self.box, self._named, None, None
        if box is None:
            return
        if box.hasFocus():
            self.canvas.setFocus()
        box.hide()
        box.deleteLater()
        self.document.end_merge()
        if named and keep and (name := box.text().strip()):
            named(name)

    def _follow(self) -> None:
        if not self._writing:
            self.close(keep=False)

    def _place(self) -> None:
        box, canvas = self.box, self.canvas
        if box is None or self._item not in canvas.board.rects:
            return
        card, rect = canvas.board.cards.get(self._item), canvas.board.rects[self._item]
        if isinstance(box, LineEdit):
            rect, least = (
                QRectF(rect.x() + 6, rect.y() + 6, min(rect.width(), 300) - 12, 0),
                _NAME_WIDTH,
            )
            box.adjustSize()
        else:
            body = card.face.body if card else None
            rect, least = body_rect(card, body) if card and body else rect, _LEAST_WIDTH
        shown = canvas.viewportTransform().mapRect(rect).toRect()
        width = max(shown.width(), least)
        x = min(shown.center().x() - width // 2, canvas.width() - width - _EDGE)
        y = min(shown.y(), canvas.height() - box.height() - _EDGE)
        box.setGeometry(max(x, _EDGE), max(y, _EDGE), width, box.height())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is not self.box:
            return False
        if isinstance(event, QFocusEvent) and event.lostFocus() and event.reason() not in _PASSING:
            self.close()
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            entered = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._named
            if entered or event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Tab):
                self.close(keep=event.key() != Qt.Key.Key_Escape)
                return True
        return False

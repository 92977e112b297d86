"""What floats over the canvas: zoom buttons, breadcrumbs, the minimap, and the empty state."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QFrame, QLayout, QToolButton, QWidget

from wireloom_editor import theme
from wireloom_editor.canvas import adding, agents, arranging
from wireloom_editor.canvas.minimap import Minimap
from wireloom_editor.canvas.view import ZOOM_STEP
from wireloom_editor.files.preferences import preference
from wireloom_editor.widgets import Label, button, column, icon_button, row

if TYPE_CHECKING:
    from wireloom_editor.canvas.widget import Canvas

_MARGIN, _MOST_CRUMBS = 12, 4
_STARTERS = (
    ("llm", "Ask a model", "sparkles"),
    ("proc", "Run Python", "code"),
    ("image", "Paint", "image"),
)


def _floating(canvas: QWidget, name: str, layout: QLayout, role: str = "card") -> QFrame:
    frame = QFrame(canvas)
    frame.setProperty("role", role)
    frame.setAccessibleName(name)
    frame.setLayout(layout)
    if role:
        frame.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
    return frame


def _word_button(text: str, name: str, action: Callable[[], object]) -> QToolButton:
    made = icon_button("percent", name, action)
    made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
    made.setText(text.replace("&", "&&"))
    return made


class Chrome(QObject):
    def __init__(self, canvas: "Canvas") -> None:
        super().__init__(canvas)
        self.canvas, self.document = canvas, canvas.document
        self.minimap = Minimap(canvas, preference("minimap", True))
        self._percent = _word_button(
            "100%", "Zoom to 100%", lambda: canvas.zoom_by(1 / canvas.zoom)
        )
        self._percent.setFont(theme.font(12))
        self._percent.setFixedWidth(52)
        tools = row(
            icon_button("minus", "Zoom out", lambda: canvas.zoom_by(ZOOM_STEP**-2)),
            self._percent,
            icon_button("plus", "Zoom in", lambda: canvas.zoom_by(ZOOM_STEP**2)),
            icon_button("scan", "Fit the graph in view", canvas.fit),
            icon_button("network", "Lay out automatically", lambda: arranging.lay_out(canvas)),
            margins=3,
            spacing=0,
        )
        self.tools = _floating(canvas, "Zoom", tools)
        self.empty = self._empty_state()
        self.crumbs: QFrame | None = None
        self._trail: tuple[object, ...] = ()
        self.document.changed.connect(self._follow)
        canvas.looked.connect(self._place)
        self._follow()

    def _empty_state(self) -> QFrame:
        lines = [
            Label("Start with a node", "title"),
            Label("Press Tab or double-click to search, or drag one in from the palette.", "muted"),
            Label("Drop a file here to read it, or paste a graph.", "muted"),
        ]
        for line in lines:
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        starters = [
            button(text, functools.partial(self._start_with, kind), icon=icon)
            for kind, text, icon in _STARTERS
            if kind in self.document.sources.catalog.types
        ]
        buttons = row(None, *starters, None, margins=(0, 12, 0, 0), spacing=8)
        return _floating(self.canvas, "Empty graph", column(*lines, buttons), "")

    def _start_with(self, kind: str) -> None:
        self.canvas.setFocus()
        adding.add(self.canvas, kind, adding.free_place(self.canvas))

    def _follow(self) -> None:
        document = self.document
        self.empty.setVisible(not self.canvas.board.rects)
        outer = document.levels[-2:-1]
        sharers = agents.sharers(document, outer[0], document.entered[-1]) if outer else 0
        trail = (document.entered, document.read_only, sharers) if outer else ()
        if trail != self._trail:
            self._trail = trail
            if self.crumbs:
                self.crumbs.hide()
                self.crumbs.deleteLater()
            self.crumbs = self._crumbs(sharers) if trail else None
            self._place()

    def _crumbs(self, sharers: int) -> QFrame:
        canvas, document = self.canvas, self.document
        top = document.root.name or (document.path.stem if document.path else "Graph")
        parts: list[QWidget] = [
            icon_button("arrow-left", "Leave the agent", lambda: agents.leave(canvas))
        ]
        for depth, name in list(enumerate((top, *document.entered[:-1])))[-_MOST_CRUMBS:]:
            back = functools.partial(agents.leave, canvas, depth)
            parts += [_word_button(name[:24], f"Back to {name}", back), Label("›", "muted")]
        here = Label(document.entered[-1][:32])
        here.setFont(theme.font(bold=True))
        here.setContentsMargins(6, 0, 8, 0)
        layout, file = (
            column(row(*parts, here, None, spacing=0), margins=3, spacing=2),
            document.scope.file,
        )
        if document.read_only or sharers > 1:
            words = f"Shared: an edit changes all {sharers} nodes that use it."
            offers = [button("Make a separate copy", self._separate, "link", "copy-plus")]
            if document.read_only and file:
                words = f"Read-only: it is kept in {file.name[:40]}."
                show = functools.partial(canvas.open_requested.emit, file)
                offers.append(button("Open it", show, "link", "folder-open"))
            layout.addLayout(row(Label(words, "warning"), *offers, margins=(8, 0, 4, 3)))
        frame = _floating(canvas, "Breadcrumbs", layout)
        frame.show()
        return frame

    def _separate(self) -> None:
        self.document.select(())
        self.canvas.attempt(agents.separate)
        self.canvas.setFocus()

    def _place(self) -> None:
        width, height = self.canvas.width(), self.canvas.height()
        self._percent.setText(f"{self.canvas.zoom:.0%}")
        for part in filter(None, (self.tools, self.empty, self.crumbs)):
            part.resize(part.sizeHint().boundedTo(self.canvas.size()))
        self.tools.move(_MARGIN, height - self.tools.height() - _MARGIN)
        self.minimap.move(
            width - self.minimap.width() - _MARGIN, height - self.minimap.height() - _MARGIN
        )
        self.empty.move((width - self.empty.width()) // 2, (height - self.empty.height()) * 4 // 9)
        if self.crumbs:
            self.crumbs.move(_MARGIN, _MARGIN)

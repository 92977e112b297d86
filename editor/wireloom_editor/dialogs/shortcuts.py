"""The sheet of every key and gesture."""

import itertools
from collections.abc import Iterable

from PySide6.QtWidgets import QDialog, QScrollArea, QWidget

from wireloom_editor.actions import Command, spoken, spoken_keys
from wireloom_editor.commands import COMMANDS
from wireloom_editor.widgets import Label, column, row

_COLUMNS = 4
_OTHERS = {
    "Mouse": [
        ("Add a node", "Double-click"),
        ("Wire", "Drag from a port"),
        ("Select several", "Drag a box"),
        ("Pan", "Space or middle drag"),
        ("Zoom", "Wheel or pinch"),
    ],
    "In code": [
        ("Complete", spoken("Ctrl+Space")),
        ("Take the first completion", "Tab"),
        ("Comment lines out or in", spoken("Ctrl+/")),
        ("Back to the canvas", "Esc"),
    ],
}


class ShortcutSheet(QDialog):
    def __init__(self, parent: QWidget, commands: Iterable[Command]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keyboard shortcuts")
        self.finished.connect(self.deleteLater)
        groups = {
            menu: [(one.title.rstrip("…"), spoken_keys(one)) for one in some if one.keys]
            for menu, some in itertools.groupby(commands, lambda command: command.menu)
        }
        stacks, heights = [column(spacing=3) for _ in range(_COLUMNS)], [0] * _COLUMNS
        for title, lines in sorted((groups | _OTHERS).items(), key=lambda one: -len(one[1])):
            shortest = heights.index(min(heights))
            heights[shortest] += len(lines) + 2
            stack = stacks[shortest]
            stack.addSpacing(14)
            stack.addWidget(Label(title.upper(), "heading"))
            for words, keys in lines:
                stack.addLayout(row(Label(words), None, Label(keys, "keys")))
        page, columns = QWidget(), row(spacing=28)
        for stack in stacks:
            stack.addStretch()
            columns.addLayout(stack, 1)
        page.setLayout(column(Label("Keyboard shortcuts", "title"), columns, margins=24, spacing=0))
        scroller = QScrollArea(widgetResizable=True)
        scroller.setAccessibleName("Keyboard shortcuts")
        scroller.setWidget(page)
        self.setLayout(column(scroller))
        self.resize(min(1280, parent.width() - 40), min(620, parent.height() - 60))


def show(tab: QWidget) -> None:
    ShortcutSheet(tab, COMMANDS.values()).open()

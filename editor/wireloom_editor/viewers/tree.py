"""Data as a tree, whose fields can be dragged to the canvas."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QFontMetrics, QGuiApplication, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QMenu,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from wireloom.errors import counted
from wireloom_editor import theme
from wireloom_editor.viewers import sharing
from wireloom_editor.viewers.base import Keys, Viewer, brief, drag_reference, one_line
from wireloom_editor.viewers.text import whole_characters

GROUP = 50
"""A longer list is shown in ranges, so that no step makes more rows than this."""

_OPEN_ROWS, _TEXT_SHOWN, _LINES_SHOWN = 30, 600, 12
_WRAP = int(Qt.TextFlag.TextWordWrap) | int(Qt.AlignmentFlag.AlignTop)
Index = QModelIndex | QPersistentModelIndex


class Part(NamedTuple):
    """A value, or the `span` of its entries."""

    keys: Keys
    value: Any
    span: range | None = None

    @property
    def entries(self) -> range:
        return self.span or range(len(self.value) if isinstance(self.value, list | dict) else 0)

    def parts(self) -> Iterator["Part"]:
        value, entries, step = self.value, self.entries, 1
        while len(entries) > step * GROUP:
            step *= GROUP
        if step > 1:
            starts = range(0, len(entries), step)
            return (Part(self.keys, value, entries[n : n + step]) for n in starts)
        keys = islice(value, entries.start, entries.stop) if isinstance(value, dict) else entries
        return (Part((*self.keys, key), value[key]) for key in keys)


class _Row(QTreeWidgetItem):
    def __init__(self, part: Part) -> None:
        value, span = part.value, part.span
        if span:
            texts = [f"{span.start:,} … {span.stop - 1:,}", ""]
        elif isinstance(value, str):
            lines = brief(value, _TEXT_SHOWN).split("\n", _LINES_SHOWN)
            shown = "\n".join(lines[:_LINES_SHOWN]) + "…" * (len(lines) > _LINES_SHOWN)
            texts = [one_line(str(part.keys[-1])), shown or '""']
        else:
            size = f"{counted(len(value), 'item')}  " if isinstance(value, list) else ""
            texts = [one_line(str(part.keys[-1])), size + one_line(value, 120)]
        super().__init__(list(map(whole_characters, texts)))
        self.part = part
        if part.entries:
            self.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)


class _Values(QStyledItemDelegate):
    """Text wraps, so that a prompt can be read where it stands."""

    def __init__(self, tree: "_Tree") -> None:
        super().__init__(tree)
        self._tree = tree

    def _row(self, index: Index) -> _Row:
        row = self._tree.itemFromIndex(index)
        assert isinstance(row, _Row)
        return row

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        row, metrics = self._row(index), QFontMetrics(theme.font())
        height = metrics.height()
        if index.column() and isinstance(row.part.value, str):
            room = QRect(0, 0, max(self._tree.columnWidth(1) - 8, 60), 0)
            height = max(height, metrics.boundingRect(room, _WRAP, row.text(1)).height())
        return QSize(0, height + 6)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, room = self._row(index), option.rect.adjusted(4, 3, -4, 0)
        value, text = row.part.value, row.text(index.column())
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, theme.colour("selection"))
        ink = {bool: "orange", int: "green", float: "green"}.get(type(value), "faint")
        painter.setFont(theme.font())
        if index.column() and isinstance(value, str):
            painter.setPen(theme.colour("text"))
        else:
            painter.setPen(theme.colour(ink if index.column() else "muted"))
            text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room.width())
        if not (index.column() and row.isExpanded()):
            painter.drawText(room, _WRAP, text)


class _Tree(QTreeWidget):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__(columnCount=2)
        self.setHeaderHidden(True)
        self.setIndentation(16)
        self.setDragEnabled(True)
        self._viewer = viewer
        self.setItemDelegate(_Values(self))
        self.setVerticalScrollMode(QTreeWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def startDrag(self, actions: Qt.DropAction) -> None:
        if isinstance(row := self.currentItem(), _Row) and not row.part.span:
            drag_reference(self, self._viewer.reference(row.part.keys))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.scheduleDelayedItemsLayout()


class TreeViewer(Viewer):
    def __init__(self) -> None:
        super().__init__()
        self.tree = _Tree(self)
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.tree.customContextMenuRequested.connect(self._offer_menu)
        self.tree.itemExpanded.connect(self._fill)
        self.tree.itemActivated.connect(self._activate)
        self.fill_with(self.tree, "Fields")

    def display(self, value: Any, page: int) -> None:
        self.tree.clear()
        self.tree.setColumnWidth(0, 60)
        waiting, room = deque(self._add(self.tree.invisibleRootItem(), Part((), value))), _OPEN_ROWS
        room -= len(waiting)
        while waiting:
            row = waiting.popleft()
            if 0 < len(row.part.entries) <= room:
                room -= len(row.part.entries)
                waiting += self._add(row, row.part)
                row.setExpanded(True)

    def _add(self, parent: QTreeWidgetItem, part: Part) -> list[_Row]:
        rows = [_Row(inner) for inner in part.parts()]
        parent.addChildren(rows)
        metrics, depth = QFontMetrics(theme.font()), 1
        outer: QTreeWidgetItem | None = parent
        while isinstance(outer, _Row):
            depth, outer = depth + 1, outer.parent()
        widest = max((metrics.horizontalAdvance(row.text(0)) for row in rows), default=0)
        wanted = min(widest, 160) + depth * self.tree.indentation() + 14
        self.tree.setColumnWidth(0, max(wanted, self.tree.columnWidth(0)))
        self.tree.scheduleDelayedItemsLayout()
        return rows

    def _fill(self, row: _Row) -> None:
        if not row.childCount():
            self._add(row, row.part)

    def _activate(self, row: _Row) -> None:
        if not row.part.entries:
            self.opened.emit(row.text(0), row.part.value)

    def _offer_menu(self, place: QPoint) -> None:
        row = self.tree.itemAt(place) or self.tree.currentItem()
        if not isinstance(row, _Row) or row.part.span:
            return
        name, value, menu = row.text(0), row.part.value, QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Open large", lambda: self.opened.emit(name, value))
        menu.addAction("Copy the value", lambda: sharing.copy(value))
        if reference := self.reference(row.part.keys):
            menu.addAction(
                "Copy its reference", lambda: QGuiApplication.clipboard().setText(reference)
            )
        menu.popup(self.tree.viewport().mapToGlobal(place))

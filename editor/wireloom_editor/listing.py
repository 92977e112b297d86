"""A list whose rows have an icon, a title and a line of detail, and a search box to steer it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QDialog,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from wireloom_editor import theme
from wireloom_editor.widgets import LineEdit

Index = QModelIndex | QPersistentModelIndex
Align, Key = Qt.AlignmentFlag, Qt.Key
_TEXT_LEFT, _WRAPPED = 38, Qt.TextFlag.TextWordWrap | Align.AlignTop


class Row(NamedTuple):
    """One with no `value` is a heading. `aside` stands at the right, as a command's keys do."""

    title: str
    value: Any = None
    detail: str = ""
    icon: str = ""
    hue: str = "muted"
    aside: str = ""


class _Painter(QStyledItemDelegate):
    def __init__(self, listing: "Listing") -> None:
        super().__init__(listing)
        self._listing = listing

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        row, width = self._listing.rows[index.row()], self._listing.viewport().width()
        if row.value is None or not row.detail:
            return QSize(width, 28 if row.value is None else 32)
        if not self._listing.wraps:
            return QSize(width, 40)
        room = QRect(0, 0, width - _TEXT_LEFT - 8, 0)
        height = QFontMetrics(theme.font(11)).boundingRect(room, _WRAPPED, row.detail).height()
        return QSize(width, 28 + height)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        row, rect = self._listing.rows[index.row()], option.rect

        def write(
            text: str, place: QRect, size: int, tint: str, flags: int, bold: bool = False
        ) -> None:
            painter.setFont(theme.font(size, bold=bold))
            painter.setPen(theme.colour(tint))
            if not flags & Qt.TextFlag.TextWordWrap:
                text = painter.fontMetrics().elidedText(
                    text, Qt.TextElideMode.ElideRight, place.width()
                )
            painter.drawText(place, flags, text)

        if row.value is None:
            write(
                row.title.upper(), rect.adjusted(7, 0, 0, -4), 11, "muted", Align.AlignBottom, True
            )
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        selected = option.state & QStyle.StateFlag.State_Selected
        if selected or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setBrush(theme.colour("selection" if selected else "hover"))
            painter.drawRoundedRect(rect, 7, 7)
        tile = QRectF(rect.left() + 6, rect.top() + (8 if row.detail else 4), 24, 24)
        if row.hue != "muted":
            painter.setBrush(theme.colour(row.hue, 0.15))
            painter.drawRoundedRect(tile, 6, 6)
        if row.icon:
            theme.draw_icon(painter, row.icon, tile.adjusted(5, 5, -5, -5), row.hue)
        body = rect.adjusted(_TEXT_LEFT, 0, -8, 0)
        line = QRect(body.left(), body.top() + 4, body.width(), 18) if row.detail else QRect(body)
        write(row.aside, line, 11, "muted", Align.AlignRight | Align.AlignVCenter)
        line.setRight(line.right() - painter.fontMetrics().horizontalAdvance(row.aside))
        write(row.title, line, 13, "text", Align.AlignVCenter)
        flags = _WRAPPED if self._listing.wraps else Align.AlignTop
        write(row.detail, body.adjusted(0, 22, 0, 0), 11, "muted", flags)


class Listing(QListWidget):
    """`chosen` carries a row's value on Enter, and on a double click or, if asked, a single."""

    chosen = Signal(object)

    def __init__(self, name: str, *, wraps: bool = False, one_click: bool = False) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self.wraps = wraps
        self.setAccessibleName(name)
        self.setItemDelegate(_Painter(self))
        self.setMouseTracking(True)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        (self.clicked if one_click else self.doubleClicked).connect(lambda _: self.choose())

    def show_rows(self, rows: Iterable[Row], *, select_first: bool = False) -> None:
        self.clear()
        self.rows = list(rows)
        for row in self.rows:
            item = QListWidgetItem(row.title, self)
            item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, f"{row.detail} {row.aside}")
            item.setToolTip("" if self.wraps else theme.plain_tip(row.detail))
            if row.value is None:
                item.setFlags(Qt.ItemFlag.NoItemFlags)
        if select_first:
            self.setCurrentRow(next((n for n, row in enumerate(self.rows) if row.value), -1))

    def choose(self) -> None:
        if self.currentRow() >= 0 and (value := self.rows[self.currentRow()].value) is not None:
            self.chosen.emit(value)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Key.Key_Return, Key.Key_Enter):
            self.choose()
        else:
            super().keyPressEvent(event)


class SearchBox(LineEdit):
    """The arrow keys and Enter go to the list, so that the cursor can stay here."""

    def __init__(self, name: str, listing: Listing) -> None:
        super().__init__(name, name)
        self._listing = listing
        self.addAction(theme.icon("search", "faint"), QLineEdit.ActionPosition.LeadingPosition)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steering = (Key.Key_Up, Key.Key_Down, Key.Key_PageUp, Key.Key_PageDown)
        if event.key() in (*steering, Key.Key_Return, Key.Key_Enter):
            self._listing.keyPressEvent(event)
            event.accept()
        elif (
            event.key() == Key.Key_Escape and self.text() and not isinstance(self.window(), QDialog)
        ):
            self.clear()
        else:
            super().keyPressEvent(event)

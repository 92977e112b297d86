"""Any number of pictures as thumbnails. Only those in view are decoded."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QSize,
    Qt,
)
from PySide6.QtGui import QContextMenuEvent, QDrag, QKeyEvent, QKeySequence, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from wireloom_editor import theme
from wireloom_editor.pictures import actions
from wireloom_editor.pictures.decoding import Thumbnails
from wireloom_editor.pictures.lightbox import Lightbox
from wireloom_editor.pictures.shots import Shot

Index = QModelIndex | QPersistentModelIndex
SIDE, _MARGIN, _LABEL = 144, 6, 20
_CELL = QSize(SIDE + 2 * _MARGIN, SIDE + 2 * _MARGIN + _LABEL)
_ROOT = QModelIndex()
_MOST_DRAGGED = 500


class _Shots(QAbstractListModel):
    def __init__(self, parent: QListView) -> None:
        super().__init__(parent)
        self.shots: Sequence[Shot] = ()
        self.count = 0

    def follow(self, shots: Sequence[Shot]) -> None:
        """The same list may only have grown, which keeps the selection and the place."""
        if shots is not self.shots:
            self.beginResetModel()
            self.shots, self.count = shots, len(shots)
            self.endResetModel()
        elif len(shots) > self.count:
            self.beginInsertRows(_ROOT, self.count, len(shots) - 1)
            self.count = len(shots)
            self.endInsertRows()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self.count

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsDragEnabled

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        shot = self.shots[index.row()]
        if role == Qt.ItemDataRole.ToolTipRole:
            return theme.plain_tip(shot.label)
        return shot.label if role == Qt.ItemDataRole.DisplayRole else None


class _Cell(QStyledItemDelegate):
    def __init__(self, wall: "Wall") -> None:
        super().__init__(wall)
        self._wall = wall

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return _CELL

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        shot, cell = self._wall.shots[index.row()], option.rect
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        room = QRect(cell.x() + _MARGIN, cell.y() + _MARGIN, SIDE, SIDE)
        small = self._wall.thumbnails.get(shot.image) if shot.image else None
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        if selected:
            painter.setPen(theme.colour("accent"))
            painter.setBrush(theme.colour("selection"))
            painter.drawRoundedRect(cell.adjusted(1, 1, -1, -1), 7, 7)
        painter.setPen(theme.colour("text" if selected else "muted"))
        if small is None or small.isNull():
            painter.fillRect(room, theme.colour("hover"))
            painter.drawText(room, Qt.AlignmentFlag.AlignCenter, "" if small is None else "Damaged")
        else:
            size = small.size().scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio)
            target = QRect(room.topLeft(), size)
            target.moveCenter(room.center())
            painter.drawPixmap(target, small)
        label = option.fontMetrics.elidedText(shot.label, Qt.TextElideMode.ElideMiddle, SIDE)
        below = QRect(room.x(), room.bottom() + 2, SIDE, _LABEL)
        painter.drawText(below, Qt.AlignmentFlag.AlignCenter, label)


class Wall(QListView):
    def __init__(self) -> None:
        super().__init__()
        self._model = _Shots(self)
        self.thumbnails = Thumbnails(round(SIDE * self.devicePixelRatioF()), self)
        self.setModel(self._model)
        self.setItemDelegate(_Cell(self))
        self.setAccessibleName("Pictures")
        self.setFont(theme.font(11))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setDragDropMode(QListView.DragDropMode.DragOnly)
        self.thumbnails.ready.connect(self.viewport().update)
        self.doubleClicked.connect(lambda _: self.look())

    @property
    def shots(self) -> Sequence[Shot]:
        return self._model.shots

    def show_shots(self, shots: Sequence[Shot]) -> None:
        self._model.follow(shots)

    def chosen(self) -> list[Shot]:
        rows = sorted(index.row() for index in self.selectedIndexes())
        return [self.shots[row] for row in rows if self.shots[row].image]

    def look(self) -> None:
        if chosen := self.chosen():
            Lightbox(self, self.shots, chosen).open()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        from wireloom_editor.viewers import sharing

        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.look()
        elif event.matches(QKeySequence.StandardKey.Copy) and (chosen := self.chosen()):
            sharing.copy(chosen[0].image)
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if chosen := self.chosen():
            actions.menu_for(self, chosen, self.look).popup(event.globalPos())

    def startDrag(self, _: Qt.DropAction) -> None:
        chosen = self.chosen()
        if len(chosen) > _MOST_DRAGGED:
            # Their files would have to be written before the drag could begin.
            actions.save(self, chosen)
        elif chosen and chosen[0].image:
            drag = QDrag(self)
            drag.setMimeData(actions.as_files(chosen))
            if small := self.thumbnails.get(chosen[0].image):
                drag.setPixmap(small)
            drag.exec(Qt.DropAction.CopyAction)

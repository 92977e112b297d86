"""Qt's basic controls, with the habits that they have everywhere in the editor."""

import math
from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QSize, Qt, Signal
from PySide6.QtGui import (
    QFontMetricsF,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextCursor,
)
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QLayout,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QSizePolicy,
    QTableView,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from wireloom_editor import theme

Margins = int | tuple[int, int, int, int]
_FRAME = 15


class Label(QLabel):
    """Never takes its text for HTML, and never forces its panel wider."""

    def __init__(self, text: str = "", role: str = "", *, wrap: bool = False) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
        self.setText(text)
        self.setProperty("role", role)

    def minimumSizeHint(self) -> QSize:
        return QSize(10, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        room, metrics = self.contentsRect(), self.fontMetrics()
        if self.wordWrap() or metrics.horizontalAdvance(self.text()) <= room.width() + 1:
            super().paintEvent(event)
            return
        with QPainter(self) as painter:
            text = metrics.elidedText(self.text(), Qt.TextElideMode.ElideRight, room.width())
            painter.drawText(room, self.alignment(), text)

    def say(self, text: str) -> None:
        """Show the text, or take no room if there is none."""
        self.setText(text)
        self.setVisible(bool(text))


def _is_for_window(event: QEvent, can_undo: bool, can_redo: bool) -> bool:
    """A text box claims Undo even with nothing to undo, and on X11 it takes Ctrl+E for End."""
    if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
        return False
    keys = QKeySequence.StandardKey
    return (
        (event.matches(keys.Undo) and not can_undo)
        or (event.matches(keys.Redo) and not can_redo)
        or (event.key() == Qt.Key.Key_E and event.matches(keys.MoveToEndOfLine))
    )


class LineEdit(QLineEdit):
    def __init__(self, name: str = "", placeholder: str = "") -> None:
        super().__init__(placeholderText=placeholder, maxLength=2**30)
        self.setAccessibleName(name)

    def event(self, event: QEvent) -> bool:
        if _is_for_window(event, self.isUndoAvailable(), self.isRedoAvailable()):
            event.ignore()
            return True
        return super().event(event)


class TextArea(QPlainTextEdit):
    """As tall as its text, between `least` and `most` lines. With no `most`, it fills its place."""

    def __init__(self, least: int = 1, most: int = 0) -> None:
        super().__init__(tabChangesFocus=True)
        self._least, self._most = least, most
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self._fit()

    def text(self) -> str:
        # toPlainText would turn no-break spaces into plain ones.
        return self.document().toRawText().replace("\u2029", "\n").replace("\u2028", "\n")

    def set_text(self, text: str) -> None:
        """Keeps the place of the cursor and of the view, as after an undo."""
        if text != self.text():
            position, top = self.textCursor().position(), self.verticalScrollBar().value()
            self.setPlainText(text)
            cursor = QTextCursor(self.document())
            cursor.setPosition(min(position, self.document().characterCount() - 1))
            self.setTextCursor(cursor)
            self.verticalScrollBar().setValue(top)

    def _fit(self) -> None:
        if self._most:
            lines = math.ceil(self.document().size().height())
            rows = min(max(lines, self._least), self._most)
            policy = Qt.ScrollBarPolicy
            self.setVerticalScrollBarPolicy(
                policy.ScrollBarAsNeeded if lines > rows else policy.ScrollBarAlwaysOff
            )
            bar = self.horizontalScrollBar()
            frame = _FRAME + (bar.sizeHint().height() if bar.maximum() else 0)
            self.setFixedHeight(rows * math.ceil(QFontMetricsF(self.font()).height()) + frame)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def event(self, event: QEvent) -> bool:
        text = self.document() if event.type() == QEvent.Type.ShortcutOverride else None
        if text and _is_for_window(event, text.isUndoAvailable(), text.isRedoAvailable()):
            event.ignore()
            return True
        return super().event(event)


class _ScrollPast(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel:
            event.ignore()
            return True
        return False


def scroll_past(control: QWidget) -> None:
    """Scrolling a panel must not change the value that happens to pass under the pointer."""
    control.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    control.installEventFilter(_ScrollPast(control))


class ComboBox(QComboBox):
    opening = Signal()

    def __init__(self, name: str = "") -> None:
        super().__init__(minimumContentsLength=4, maxVisibleItems=16)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setAccessibleName(name)
        scroll_past(self)

    def showPopup(self) -> None:
        self.opening.emit()
        super().showPopup()


def tidy_table(table: QTableView) -> None:
    """Rows of one height, headings at the left, one cell chosen at a time, and Tab leads out."""
    table.setTabKeyNavigation(False)
    table.setCornerButtonEnabled(False)
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    side, top = table.verticalHeader(), table.horizontalHeader()
    side.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    side.setDefaultSectionSize(26)
    top.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    top.setStretchLastSection(True)
    for header in (side, top):
        header.setHighlightSections(False)


def icon_button(icon: str, name: str, action: Callable[[], object] | None = None) -> QToolButton:
    made = QToolButton()
    made.setIcon(theme.icon(icon))
    made.setIconSize(QSize(16, 16))
    made.setAccessibleName(name)
    made.setToolTip(theme.plain_tip(name))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if action:
        made.clicked.connect(lambda: action())
    return made


def button(text: str, action: Callable[[], object], role: str = "", icon: str = "") -> QPushButton:
    # Qt has no setting for the gap after an icon.
    made = QPushButton(" " * bool(icon) + text.replace("&", "&&"), autoDefault=False)
    made.setAccessibleName(text)
    made.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
    if role:
        made.setProperty("role", role)
    if icon:
        made.setIcon(theme.icon(icon, "on_accent" if role == "primary" else "muted"))
    made.clicked.connect(lambda: action())
    return made


def _fill(
    layout: QBoxLayout, parts: tuple[QWidget | QLayout | None, ...], margins: Margins, spacing: int
) -> None:
    layout.setContentsMargins(*([margins] * 4 if isinstance(margins, int) else margins))
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)


def row(*parts: QWidget | QLayout | None, margins: Margins = 0, spacing: int = 6) -> QHBoxLayout:
    """None takes up the spare room."""
    layout = QHBoxLayout()
    _fill(layout, parts, margins, spacing)
    return layout


def column(*parts: QWidget | QLayout | None, margins: Margins = 0, spacing: int = 6) -> QVBoxLayout:
    """None takes up the spare room."""
    layout = QVBoxLayout()
    _fill(layout, parts, margins, spacing)
    return layout


def restyle(widget: QWidget, role: str) -> None:
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().polish(widget)


def sentence(text: str) -> str:
    """The engine's messages start in lower case, to follow a file and a node."""
    return text[:1].upper() + text[1:]


def focus_within(panel: QWidget) -> None:
    """Give the focus to the panel's first control."""
    controls = (
        one
        for one in panel.findChildren(QWidget)
        if one.isVisible() and one.isEnabled() and one.focusPolicy() & Qt.FocusPolicy.TabFocus
    )
    (panel.focusProxy() or next(controls, panel)).setFocus(Qt.FocusReason.TabFocusReason)

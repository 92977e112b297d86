"""Telling the user something without getting in the way."""

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, QSize, QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QWidget

from wireloom_editor.dialogs.question import Answer
from wireloom_editor.widgets import Label, button, restyle, row

_LONGEST = 600


class Toast(Label):
    """Floats at the foot of `over`, or of its parent while that is hidden, until it is read."""

    def __init__(self, parent: QWidget, over: QWidget) -> None:
        super().__init__(wrap=True)
        self.setParent(parent)
        self.setObjectName("toast")
        self._parent, self._over = parent, over
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.hide)
        over.installEventFilter(self)
        self.hide()

    def tell(self, text: str, error: bool) -> None:
        text = text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"
        restyle(self, "error" if error else "")
        self.say(text)
        self._place()
        self._timer.start(2000 + len(text) * (90 if error else 50))
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def _place(self) -> None:
        self.ensurePolished()
        widest = max(map(self.fontMetrics().horizontalAdvance, self.text().split("\n")))
        over = self._over if self._over.isVisible() else self._parent
        width = min(widest + 40, over.width() - 40, 620)
        height = self.heightForWidth(width)
        corner = QPoint((over.width() - width) // 2, over.height() - height - 18)
        self.setGeometry(QRect(over.mapTo(self._parent, corner), QSize(width, height)))
        self.raise_()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and self.isVisible():
            self._place()
        return False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.hide()


class Banner(QFrame):
    """Stays above the canvas until what it says is dealt with."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.text, self._buttons = Label(wrap=True), list[QWidget]()
        self._row = row(self.text, margins=(14, 6, 8, 6))
        self._row.setStretch(0, 1)
        self.setLayout(self._row)
        self.hide()

    def say(self, text: str, *answers: Answer) -> None:
        if text == self.text.text():
            return
        self.text.setText(text)
        for old in self._buttons:
            old.hide()
            old.deleteLater()
        self._buttons = [button(one.text, one.action, one.role) for one in answers]
        for made in self._buttons:
            self._row.addWidget(made)
        self.setFocusProxy(self._buttons[0] if answers else self.text)
        self.setVisible(bool(text))

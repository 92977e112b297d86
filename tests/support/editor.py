"""Using the real window as a person does.

    def test_it(open_editor):                  # the fixture is in tests/editor/conftest.py
        editor = open_editor("nodes: {say: {type: template, with: {template: hi}}}")
        editor.select("say")
        editor.fill("template", "hello")       # controls go by their accessible names
        editor.press("Ctrl+S")
        assert editor.run().state.run.status == "done"

Mouse and keys enter at the window, as a display's do, so a covered or disabled control gets none.
"""

import time

from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QKeyEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QDialog,
    QFileDialog,
    QLabel,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QScrollArea,
    QTabBar,
    QTextEdit,
    QWidget,
)

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def settle():
    """Let what is already due happen: layouts, zero timers, deletions."""
    for _ in range(3):
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def until(condition, seconds=60):
    """Wait for a condition, with the window alive, and give its value."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        settle()
        # QTest.qWait would keep the interpreter from the engine's thread.
        time.sleep(0.002)
    return found


def _place(widget, point):
    point = widget.rect().center() if point is None else QPointF(point).toPoint()
    return widget.window().windowHandle(), widget.mapTo(widget.window(), point)


def move(widget, point=None):
    QTest.mouseMove(*_place(widget, point))
    settle()


def click(widget, point=None, keys=NO_KEYS, button=LEFT):
    window, at = _place(widget, point)
    QTest.mouseClick(window, button, keys, at)
    settle()


def double_click(widget, point=None):
    window, at = _place(widget, point)
    QTest.mouseDClick(window, LEFT, NO_KEYS, at)
    settle()


def drag(widget, start, end, keys=NO_KEYS, button=LEFT, release=True):
    """Press, move in a few steps, and let go. Points are the widget's."""
    window, start = _place(widget, start)
    end = _place(widget, end)[1]
    QTest.mouseMove(window, start)
    QTest.mousePress(window, button, keys, start)
    for step in range(1, 5):
        QTest.mouseMove(window, start + (end - start) * (step / 4))
        settle()
    if release:
        QTest.mouseRelease(window, button, keys, end)
        settle()


def drop(widget, point, data: QMimeData):
    """The end of a drag and drop, which Qt cannot carry without a display."""
    point, copy = QPointF(point), Qt.DropAction.CopyAction
    for kind in (QDragEnterEvent, QDragMoveEvent, QDropEvent):
        QApplication.sendEvent(widget, kind(point, copy, data, LEFT, NO_KEYS))
    settle()


def texts(widget):
    """All that can be read in its visible labels and text boxes, as one text."""
    found = []
    for one in widget.findChildren(QWidget):
        if one.isVisible() and isinstance(one, QLabel | QLineEdit):
            found.append(one.text())
        elif one.isVisible() and isinstance(one, QPlainTextEdit | QTextEdit):
            found.append(one.toPlainText())
    return "\n".join(found)


class Editor:
    def __init__(self, window):
        self.window = window
        self.activate()

    @property
    def tab(self):
        return self.window.tab

    @property
    def document(self):
        return self.tab.document

    @property
    def graph(self):
        return self.document.graph

    @property
    def canvas(self):
        return self.tab.canvas

    @property
    def runs(self):
        return self.tab.runs

    @property
    def notice(self):
        return self.tab.toast.text() if self.tab.toast.isVisible() else ""

    @property
    def front(self):
        """The popup, dialog or window that input goes to."""
        return QApplication.activePopupWidget() or QApplication.activeModalWidget() or self.window

    def activate(self):
        """Do a window manager's part: give the keyboard to what is in front."""
        settle()
        # PySide drops a window's handle along with the last reference to its widget.
        front = self._kept = self.front
        if front is not QApplication.activePopupWidget() and not front.isActiveWindow():
            front.activateWindow()
            until(front.isActiveWindow)
        return front.windowHandle()

    def press(self, *chords):
        """Such as "Ctrl+S" or "Tab"."""
        for chord in chords:
            keys = QKeySequence(chord)[0]
            QTest.keyClick(self.activate(), keys.key(), keys.keyboardModifiers())
        settle()

    def type(self, text):
        for letter in text:
            if letter == "\n":
                self.press("Return")
            elif letter.isascii():
                QTest.keyClick(self.activate(), letter)
            else:
                event = QKeyEvent(QEvent.Type.KeyPress, 0, NO_KEYS, letter)
                QApplication.sendEvent(QApplication.focusWidget(), event)
        settle()

    def find(self, name, within=None):
        """The first visible control with this accessible name, once there is one."""

        def look():
            every = (within or self.front).findChildren(QWidget)
            return [one for one in every if one.accessibleName() == name and one.isVisible()]

        control = holder = until(look, 20)[0]
        settle()
        while holder := holder.parentWidget():
            if isinstance(holder, QScrollArea):
                holder.ensureWidgetVisible(control)
        return control

    def click(self, name, within=None):
        control = self.find(name, within)
        self.activate()
        # A check box is as wide as its row, but only its left end can be clicked.
        click(control, QPoint(min(control.width() // 2, 16), control.height() // 2))

    def fill(self, name, text, within=None):
        """Type over what a control holds."""
        self.activate()
        click(self.find(name, within))
        self.press("Ctrl+A", "Backspace")
        self.type(text)

    def pick(self, name, text, keys=NO_KEYS):
        """Click the tab or row that starts with `text`, in a tab bar, list or drop-down."""
        control = self.find(name)
        if isinstance(control, QTabBar):
            titles = [control.tabText(n) for n in range(control.count())]
            click(control, control.tabRect(titles.index(text)).center())
            return
        view = control if isinstance(control, QAbstractItemView) else control.view()
        if view is not control:
            click(control, QPoint(control.width() - 10, control.height() // 2))

        def look():
            rows = (view.model().index(n, 0) for n in range(view.model().rowCount()))
            return [one for one in rows if view.isVisible() and one.data().startswith(text)]

        index = until(look, 20)[0]
        view.scrollTo(index)
        if view is control:
            click(view.viewport(), view.visualRect(index).center(), keys)
        else:
            view.setCurrentIndex(index)
            self.press("Return")

    def choose(self, title):
        """An entry of the open menu."""
        menu = until(lambda: isinstance(self.front, QMenu) and self.front)
        (action,) = [one for one in menu.actions() if one.text().startswith(title)]
        click(menu, menu.actionGeometry(action).center())

    def command(self, title):
        """By its title, through the command palette."""
        self.press("Ctrl+K")
        self.type(title.rstrip("…"))
        self.pick("Commands", title)

    def dialog(self):
        return until(lambda: isinstance(self.front, QDialog) and self.front)

    def answer(self, button):
        """Wait for a question and press this button. Gives what the question said."""
        said = texts(self.dialog())
        self.click(button)
        return said

    def choose_file(self, path):
        until(lambda: isinstance(self.front, QFileDialog))
        self.press("Ctrl+A")
        self.type(f"{path}\n")
        settle()

    def select(self, *items):
        self.document.select(items)
        self.canvas.setFocus()
        self.tab.inspector.page()
        settle()

    def finish(self, start):
        """Call `start`, wait for the run that it leads to, and give its job."""
        ended, runs = [], self.runs
        runs.ended.connect(ended.append)
        start()
        until(lambda: ended or (runs.problem and not runs.running))
        runs.ended.disconnect(ended.append)
        assert ended, runs.problem
        settle()
        return ended[0]

    def run(self, keys="Ctrl+Return"):
        return self.finish(lambda: self.press(keys))

"""A page of the inspector: fields that read from the graph, and edit it."""

from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QApplication, QFrame, QLayout, QToolButton, QVBoxLayout, QWidget

from wireloom.errors import Fault
from wireloom.graph import Graph, edits
from wireloom_editor import theme
from wireloom_editor.document import Document, has_item
from wireloom_editor.fields import Field
from wireloom_editor.widgets import Label, LineEdit, column, row

F = TypeVar("F", bound=Field)
MARGINS = (14, 10, 14, 12)


def labelled(title: str, control: QWidget | QLayout, tip: str = "") -> QVBoxLayout:
    label = Label(title, "field")
    label.setToolTip(theme.plain_tip(tip))
    return column(label, control, spacing=4)


class Section(QFrame):
    """A titled part of a page. With `fill`, it folds, and is filled when it is first opened."""

    def __init__(self, title: str, fill: Callable[[], object] | None = None) -> None:
        super().__init__()
        self.setObjectName("section")
        self._fill, self._inside = fill, QWidget()
        self.body = column(spacing=10)
        self._inside.setLayout(self.body)
        self.toggle = QToolButton()
        self.head = row(self.toggle if fill else Label(title.upper(), "heading"), None)
        self.setLayout(column(self.head, self._inside, margins=MARGINS, spacing=8))
        if fill:
            self.toggle.setObjectName("fold")
            self.toggle.setText(title.upper().replace("&", "&&"))
            self.toggle.setAccessibleName(title)
            self.toggle.setCheckable(True)
            self.toggle.setIconSize(QSize(13, 13))
            self.toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            self.toggle.toggled.connect(self._fold)
            self._fold(False)

    def _fold(self, opened: bool) -> None:
        if opened and self._fill:
            fill, self._fill = self._fill, None
            fill()
        self.toggle.setIcon(theme.icon("chevron-down" if opened else "chevron-right"))
        self._inside.setVisible(opened)


class Page(QWidget):
    """`item` is what it edits, or "" for the graph. `is_called` says that its `call` is wired."""

    def __init__(self, document: Document, item: str = "") -> None:
        super().__init__()
        self.setObjectName("page")
        self.document, self.item = document, item
        self.is_called = False
        self._entered = document.entered
        self._bound: list[tuple[Field, Callable[[Graph], Any]]] = []
        self.sections = column(spacing=0)
        self.setLayout(column(self.sections, None))
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._end_step)

    def _end_step(self, before: QWidget | None, _: QWidget | None) -> None:
        if before and self.isAncestorOf(before):
            self.document.end_merge()

    @property
    def current(self) -> bool:
        """False from when its item is gone until the page is replaced."""
        there = not self.item or has_item(self.document.graph, self.item)
        return there and self.document.entered == self._entered

    def edit(self, what: str, change: Callable[[Graph], Graph], *, typing: bool = True) -> None:
        """Keystrokes in one field make one undo step."""
        if self.current:
            self.document.edit(what, change, merge=(self.item, what) if typing else None)

    def bind(
        self,
        field: F,
        what: str,
        read: Callable[[Graph], Any],
        write: Callable[[Graph, Any], Graph],
    ) -> F:
        field.set_value(read(self.document.graph))
        field.edited.connect(
            lambda value: self.edit(
                f"Set {what}", lambda graph: write(graph, value), typing=field.is_typed
            )
        )
        self._bound.append((field, read))
        return field

    def drop(self, part: QWidget) -> None:
        self._bound = [
            one for one in self._bound if one[0] is not part and not part.isAncestorOf(one[0])
        ]
        part.hide()
        part.deleteLater()

    def refresh(self) -> None:
        for field, read in self._bound:
            field.set_value(read(self.document.graph))

    def add_section(self, title: str, fill: Callable[[], object] | None = None) -> Section:
        section = Section(title, fill)
        self.sections.addWidget(section)
        return section

    def add_header(self, category: str, title: QWidget, kind: str, text: str) -> QVBoxLayout:
        badge = QToolButton()
        badge.setObjectName("badge")
        badge.setIcon(theme.icon(theme.category_icon(category), theme.category_hue(category)))
        badge.setIconSize(QSize(18, 18))
        badge.setAccessibleName(f"Category: {category}")
        badge.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        badge.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        title.setObjectName("subject")
        pill = Label(kind, "pill")
        pill.setMaximumWidth(130)
        top = row(badge, title, spacing=4)
        top.addWidget(pill, alignment=Qt.AlignmentFlag.AlignVCenter)
        header = column(top, margins=MARGINS)
        if text:
            header.addWidget(Label(text, "hint", wrap=True))
        if self.document.read_only:
            note = "This agent is kept in another file. Open that file to change it."
            header.addWidget(Label(note, "warning", wrap=True))
        self.sections.addLayout(header)
        return header

    def name_edit(self) -> LineEdit:
        """Renames the item when the name is finished, since every half of it would be a name."""
        section, dot, name = self.item.rpartition(".")
        edit = LineEdit("Name")
        edit.setText(name)

        def rename() -> None:
            wanted = edit.text().strip()
            if self.current and wanted != name:
                done = self.document.edit(
                    "Rename",
                    lambda graph: edits.rename(graph, self.item, wanted),
                    select=[f"{section}{dot}{wanted}"],
                )
                if not done:
                    edit.setText(name)

        edit.editingFinished.connect(rename)
        return edit

    def control(self, name: str) -> QWidget | None:
        """The control with this accessible name."""
        named = (one for one in self.findChildren(QWidget) if one.accessibleName() == name)
        return next((one for one in named if name and one.isVisibleTo(self)), None)

    def focus_on(self, name: str) -> None:
        fields = (field for field, _ in self._bound if field.isVisibleTo(self))
        (self.control(name) or next(fields, None) or self.control("Name") or self).setFocus()

    def reveal(self, fault: Fault) -> QWidget | None:
        return self.control(str(fault.path[-1])) if fault.path else None

"""A value in whichever viewer suits it, with tools to switch, copy, save and enlarge."""

from functools import partial
from typing import Any

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtWidgets import QDialog, QStackedWidget, QToolButton, QToolTip, QWidget

from wireloom.values import SKIPPED, File, Image, Table
from wireloom_editor import features, theme
from wireloom_editor.bridge import in_background
from wireloom_editor.viewers import sharing
from wireloom_editor.viewers.base import Mode, Referrer, Viewer
from wireloom_editor.viewers.files import FileViewer
from wireloom_editor.viewers.pictures import GalleryViewer, PictureViewer, is_gallery
from wireloom_editor.viewers.stepper import Stepper
from wireloom_editor.viewers.table import TableViewer, is_records
from wireloom_editor.viewers.text import (
    BytesViewer,
    MarkdownViewer,
    PlainViewer,
    json_text,
    looks_like_markdown,
)
from wireloom_editor.viewers.tree import TreeViewer
from wireloom_editor.widgets import Label, column, icon_button, row

_BUILT_IN = (
    Mode("Markdown", "heading", MarkdownViewer),
    Mode("Text", "type", PlainViewer),
    Mode("Code", "code", partial(PlainViewer, mono=True)),
    Mode("Picture", "image", PictureViewer),
    Mode("Gallery", "images", GalleryViewer, is_gallery),
    Mode("Table", "table", TableViewer, is_records),
    Mode("Fields", "list-tree", TreeViewer),
    Mode("JSON", "braces", partial(PlainViewer, mono=True)),
    Mode("File", "file", FileViewer),
    Mode("Bytes", "binary", BytesViewer),
)
_ONLY = {Image: "Picture", File: "File", bytes: "Bytes", Table: "Table"}
_NOTHING = object()


def _modes() -> dict[str, Mode]:
    return {mode.title: mode for mode in (*features.load(features.VIEWERS), *_BUILT_IN)}


def modes_for(value: Any) -> list[str]:
    """The best first."""
    if isinstance(value, str):
        return ["Markdown", "Text"] if looks_like_markdown(value) else ["Text", "Markdown"]
    if isinstance(value, list | dict) and value:
        suited = [title for title, mode in _modes().items() if mode.suits(value)]
        return [*suited, "Fields", "JSON"]
    special = [mode.title for mode in features.load(features.VIEWERS) if mode.suits(value)]
    return [*special, _ONLY.get(type(value), "Text")]


class ValueView(QWidget):
    """Its owner places `tools`. A mode that the user picks is kept for values that have it."""

    def __init__(self, *, large: bool = False) -> None:
        super().__init__()
        self.value: Any = _NOTHING
        self.mode, self._name, self._large = "", "", large
        self._modes: list[str] = []
        self._chosen: dict[frozenset[str], str] = {}
        self._viewers: dict[str, Viewer] = {}
        self._refer: Referrer | None = None
        self._content: Any = None
        self.message = Label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.message.setMargin(12)
        self._stack, self.pager = QStackedWidget(), Stepper()
        self._stack.addWidget(self.message)
        self.pager.moved.connect(lambda number: self._turn(number - 1))
        self.setLayout(column(self._stack, row(None, self.pager), spacing=0))
        self.pager.hide()
        self._switches: dict[str, QToolButton] = {}
        self._copy = icon_button("copy", "Copy", self.copy)
        self._save = icon_button("download", "Save as…", self.save)
        enlarge = icon_button(
            "maximize-2", "Open large", lambda: self._open(self._name, self.value)
        )
        self.tools, self._switch_row = QWidget(), row(margins=(0, 0, 6, 0), spacing=0)
        self.tools.setLayout(row(self._switch_row, self._copy, self._save, enlarge, spacing=0))
        enlarge.setVisible(not large)

    @property
    def viewer(self) -> Viewer | None:
        return self._viewers.get(self.mode)

    def show_message(self, text: str) -> None:
        self.value, self.mode, self._content = _NOTHING, "", None
        self.message.setText(text)
        self._stack.setCurrentWidget(self.message)
        self.pager.hide()
        self.tools.hide()

    def show_value(
        self, value: Any, name: str = "value", refer: Referrer | None = None, mode: str = ""
    ) -> None:
        """With a `mode`, it is text that may grow, as a stream or a log does: its end is shown."""
        if value is SKIPPED:
            self.show_message("Skipped: it has no value.")
            return
        modes = [mode] if mode else modes_for(value)
        self._name, self._refer = name, refer
        if self.viewer:
            self.viewer.refer = refer
        if value is not self.value or modes != self._modes:
            self.value, self._modes = value, modes
            self._use(self._chosen.get(frozenset(modes), modes[0]), -1 if mode else 0)

    def switch(self, mode: str) -> None:
        self._chosen[frozenset(self._modes)] = mode
        self._use(mode, 0)

    def prepare(self) -> None:
        """Make the commonest viewers before they are needed."""
        for mode in ("Text", "Fields"):
            self._make(mode)
        self._make_switches(["Markdown", "Text", "Fields", "JSON"])

    def _make(self, mode: str) -> None:
        if mode not in self._viewers:
            self._viewers[mode] = _modes()[mode].make()
            self._viewers[mode].opened.connect(self._open)
            self._stack.addWidget(self._viewers[mode])

    def _use(self, mode: str, page: int) -> None:
        self._make(mode)
        self.mode, self._viewers[mode].refer = mode, self._refer
        self._stack.setCurrentWidget(self._viewers[mode])
        self._show_tools()
        value = self._content = self.value
        if mode == "JSON":
            self._content = "…"
            in_background(lambda: json_text(value), partial(self._take_json, value), owner=self)
        self._turn(page)

    def _take_json(self, value: Any, text: str) -> None:
        if value is self.value and self.mode == "JSON":
            self._content = text
            self._turn(0)

    def _turn(self, page: int) -> None:
        assert self.viewer
        pages = max(self.viewer.pages(self._content), 1)
        self.viewer.display(self._content, page % pages)
        self.pager.setVisible(pages > 1)
        if pages > 1:
            self.pager.show_place(f"{pages:,} pages", range(1, pages + 1), page % pages + 1)

    def _make_switches(self, modes: list[str]) -> None:
        order = list(_modes())
        for mode in set(modes) - self._switches.keys():
            made = icon_button(_modes()[mode].icon, f"Show as {mode}", partial(self.switch, mode))
            made.setCheckable(True)
            made.hide()
            self._switches[mode] = made
            self._switch_row.insertWidget(sorted(self._switches, key=order.index).index(mode), made)

    def _show_tools(self) -> None:
        offered = self._modes if self._modes[1:] else []
        self._make_switches(offered)
        for mode, switch in self._switches.items():
            switch.setVisible(mode in offered)
            switch.setChecked(mode == self.mode)
        self._save.setVisible(not isinstance(self.value, File))
        if self.tools.parent():
            self.tools.show()

    def copy(self) -> None:
        sharing.copy(self.value)
        self._say("Copied")

    def save(self) -> None:
        sharing.save(self, self._name, self.value, self._say)

    def _say(self, text: str) -> None:
        below = self._copy.mapToGlobal(QPoint(0, 8))
        QToolTip.showText(below, theme.plain_tip(text), self._copy)

    def _open(self, name: str, value: Any) -> None:
        if self._large and value is self.value:
            return
        dialog, view = QDialog(self), ValueView(large=True)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle(name)
        dialog.setLayout(column(row(Label(name, "title"), None, view.tools), view, margins=14))
        dialog.resize((self.screen().availableSize() * 0.8).boundedTo(QSize(1000, 900)))
        view._chosen = dict(self._chosen)
        view.show_value(value, name, self._refer if value is self.value else None)
        dialog.show()

"""Editors for text, numbers and paths."""

import contextlib
import math
import re
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu, QSlider, QToolButton, QWidget

from wireloom.values import FLOAT, IMAGE, INT, Type, to_text, unspell
from wireloom_editor.code.highlight import PlaceholderHighlighter
from wireloom_editor.dialogs.file_choice import choose_file, choose_folder
from wireloom_editor.fields.base import Field
from wireloom_editor.widgets import LineEdit, TextArea, icon_button, restyle, scroll_past

_SLIDER_STEPS = 40


def shown(value: Any) -> str:
    return "" if value is None else to_text(value)


def read_number(text: str, kind: Type) -> int | float | str:
    """The number, exactly, or else the text: it may be a `{{name}}`, or half typed."""
    with contextlib.suppress(ValueError):
        return int(text)
    # "0,7" can only be a decimal comma; "1,000" could be either, so it is left to be reported.
    spelled = text.replace(",", ".") if re.fullmatch(r"\s*-?\d*,\d{1,2}\s*", text) else text
    with contextlib.suppress(ValueError):
        if kind == FLOAT and math.isfinite(number := float(spelled)):
            return number
    return text


class TextField(Field):
    """Text that is usually one line. Shift+Enter, or a paste, can still add more."""

    rows = (1, 6)

    def build(self) -> QWidget:
        self.area = TextArea(*self.rows)
        self.area.setPlaceholderText(self.placeholder())
        PlaceholderHighlighter(self.area.document())
        self.area.textChanged.connect(self._typed)
        return self.area

    def _typed(self) -> None:
        if self.area.text() != shown(self.value()):
            self.commit(self.area.text() or None)

    def display(self, value: Any) -> None:
        self.area.set_text(shown(value))
        self.area.setPlaceholderText("(empty text)" if value == "" else self.placeholder())


class ProseField(TextField):
    rows = (2, 14)


class _NumberEdit(LineEdit):
    """A spin box holds 32 bits or a double; a seed needs more, so this is plain text."""

    def __init__(self, field: "NumberField") -> None:
        super().__init__()
        self._field = field

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._field.step(1 if event.key() == Qt.Key.Key_Up else -1)
        else:
            super().keyPressEvent(event)


class NumberField(Field):
    def build(self) -> QWidget:
        hint, self.edit = self.port.hint, _NumberEdit(self)
        self.edit.setPlaceholderText(self.placeholder("" if self.port.required else "default"))
        self.edit.textEdited.connect(self._typed)
        self._slider: QSlider | None = None
        self._low, self._high = hint.minimum, hint.maximum
        if self.port.type == FLOAT and self._low is not None and self._high is not None:
            self._slider = QSlider(Qt.Orientation.Horizontal)
            self._slider.setMaximum(_SLIDER_STEPS)
            self._slider.setAccessibleName(f"{self.port.name} slider")
            self._slider.valueChanged.connect(self._slid)
            scroll_past(self._slider)
            self.row.addWidget(self._slider, 3)
        return self.edit

    def _typed(self, text: str) -> None:
        self.commit(read_number(text, self.port.type) if text.strip() else None)
        self._place_slider()

    def _number(self) -> int | float | None:
        number = unspell(self.port.default if self.value() is None else self.value())
        return number if type(number) in (int, float) else None

    def _choose(self, number: float) -> None:
        number = number if self._low is None else max(number, self._low)
        number = number if self._high is None else min(number, self._high)
        self.edit.setText(str(number))
        self._typed(self.edit.text())

    def step(self, direction: int) -> None:
        number = self._number() or 0
        whole = self.port.type == INT
        self._choose(number + direction if whole else round(number + direction / 10, 10))

    def _slid(self, position: int) -> None:
        assert self._low is not None and self._high is not None
        self._choose(round(self._low + (self._high - self._low) * position / _SLIDER_STEPS, 6))

    def _place_slider(self) -> None:
        if self._slider and self._low is not None and self._high is not None:
            number = self._number()
            restyle(self._slider, "unset" if self.value() is None else "")
            inside = number is not None and self._low < number
            span = self._high - self._low
            share = (min(number or 0, self._high) - self._low) / span if inside and span else 0
            with QSignalBlocker(self._slider):
                self._slider.setValue(round(share * _SLIDER_STEPS))

    def display(self, value: Any) -> None:
        self.edit.setText(shown(value))
        self._place_slider()


def typed_path(chosen: str | Path, folder: Path) -> str:
    """Relative if it is inside the graph's folder, so that the two can move together."""
    path = Path(chosen)
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else str(path)


def file_filter(kind: Type | None) -> str:
    return "Pictures (*.png *.jpg *.jpeg *.webp *.gif *.bmp *.heic)" if kind == IMAGE else ""


class PathField(Field):
    def build(self) -> QWidget:
        self.edit = LineEdit()
        self.edit.setPlaceholderText(self.placeholder("A path"))
        self.edit.textEdited.connect(lambda text: self.commit(text or None))
        button = icon_button("folder-open", f"Browse for {self.port.name}")
        if self.port.type == IMAGE:
            button.clicked.connect(self._browse_file)
        else:
            menu = QMenu(button)
            menu.addAction("Choose a file…", self._browse_file)
            menu.addAction("Choose a folder…", self._browse_folder)
            button.setMenu(menu)
            button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.row.addWidget(button)
        return self.edit

    def _browse_file(self) -> None:
        choose_file(self, self.port.name, self.folder, file_filter(self.port.type), self._take)

    def _browse_folder(self) -> None:
        choose_folder(self, self.port.name, self.folder, self._take)

    def _take(self, chosen: Path) -> None:
        self.edit.setText(typed_path(chosen, self.folder))
        self.commit(self.edit.text())

    def display(self, value: Any) -> None:
        self.edit.setText(shown(value))

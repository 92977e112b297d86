"""Pictures at their largest: one at a time, or several side by side that zoom together."""

from collections.abc import Sequence
from contextlib import suppress

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from wireloom.formats import infotext, png
from wireloom.values import Image
from wireloom_editor.bridge import in_background
from wireloom_editor.pictures import actions
from wireloom_editor.pictures.shots import Shot
from wireloom_editor.pictures.zoom import ZoomView
from wireloom_editor.widgets import Label, button, column, icon_button, row

MOST_COMPARED = 4
_SHOWN_LETTERS = 220


def _parameters(image: Image) -> str:
    with suppress(ValueError):
        lines = (png.read_text(image.data, infotext.KEY, 2**20) or "").splitlines()
        words = " ".join(lines[:-1])
        cut = words if len(words) <= _SHOWN_LETTERS else f"{words[:_SHOWN_LETTERS]}…"
        return "\n".join([cut, *lines[-1:]])[: 2 * _SHOWN_LETTERS].strip()
    return ""


class _Frame(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.shot, self.view = Shot(None, ""), ZoomView()
        self._name, self._size = Label(role="field"), Label(role="type")
        self._made_with = Label(role="muted", wrap=True)
        self._made_with.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._keep = button("Keep the seed", lambda: actions.keep_seed(self, self.shot), icon="pin")
        self._keep.setProperty("small", True)
        save = icon_button("download", "Save…", lambda: actions.save(self, [self.shot]))
        head = row(self._name, self._size, None, self._keep, save)
        self.setLayout(layout := column(head, self.view, self._made_with))
        layout.setStretch(1, 1)
        self.view.loaded.connect(lambda: self._size.setText(self.view.caption))

    def show_shot(self, shot: Shot) -> None:
        def say(text: str) -> None:
            if shot is self.shot:
                self._made_with.say(text)

        self.shot, image = shot, shot.image
        assert image
        self._name.setText(shot.label)
        self._keep.setVisible(shot.seed is not None)
        self.view.show_image(image)
        in_background(lambda: _parameters(image), say, owner=self)


class Lightbox(QDialog):
    """It shows the `chosen` shots. The arrow keys take the last of them through all the others."""

    def __init__(self, parent: QWidget, shots: Sequence[Shot], chosen: Sequence[Shot]) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Compare" if chosen[1:] else "Picture")
        self._shots = [shot for shot in shots if shot.image]
        chosen, grid = chosen[:MOST_COMPARED], QGridLayout()
        grid.setSpacing(14)
        self.frames = [_Frame() for _ in chosen]
        across = 2 if len(chosen) == MOST_COMPARED else len(chosen)
        for number, (frame, shot) in enumerate(zip(self.frames, chosen, strict=True)):
            grid.addWidget(frame, *divmod(number, across))
            grid.setColumnStretch(number % across, 1)
            frame.show_shot(shot)
            for other in self.frames:
                if other is not frame:
                    frame.view.moved.connect(other.view.look_at)
        self._at = next(at for at, shot in enumerate(self._shots) if shot is chosen[-1])
        self._place = Label(role="muted")
        hint = Label("The wheel zooms, dragging moves, and a double click goes in or out.", "hint")
        before = icon_button("chevron-left", "Previous picture", lambda: self._step(-1))
        after = icon_button("chevron-right", "Next picture", lambda: self._step(1))
        foot = row(hint, None, before, self._place, after, button("Close", self.accept))
        self.setLayout(column(grid, foot, margins=14, spacing=10))
        for key, step in (("Left", -1), ("Right", 1)):
            QShortcut(QKeySequence(key), self, lambda step=step: self._step(step))
        self._say_place()
        self.frames[-1].view.setFocus()
        self.resize((self.screen().availableSize() * 0.85).boundedTo(QSize(1400, 950)))

    def _step(self, step: int) -> None:
        self._at = (self._at + step) % len(self._shots)
        self.frames[-1].show_shot(self._shots[self._at])
        self._say_place()

    def _say_place(self) -> None:
        self._place.setText(f"{self._at + 1:,} of {len(self._shots):,}")

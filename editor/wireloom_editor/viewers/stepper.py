"""A control for going through items, rounds, calls or pages."""

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QSpinBox, QWidget

from wireloom_editor.widgets import Label, icon_button, row


class Stepper(QWidget):
    """`moved` carries a number, or None for the whole. One can also type a number."""

    moved = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.label, self._whole = Label(role="muted"), False
        self.number = QSpinBox()
        self.number.setKeyboardTracking(False)
        self.number.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.number.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.number.setProperty("role", "stepper")
        self.number.valueChanged.connect(self._moved)
        self.back = icon_button("chevron-left", "Previous", self.number.stepDown)
        self.on = icon_button("chevron-right", "Next", self.number.stepUp)
        self.setLayout(row(self.label, self.back, self.number, self.on, spacing=2))

    def show_place(self, label: str, numbers: range, at: int | None, whole: str = "") -> None:
        """`whole` names a place before the first number, where there is one."""
        self._whole, first = bool(whole), numbers.start - bool(whole)
        place = first if at is None else at
        self.label.setText(label)
        self.number.setAccessibleName(label)
        with QSignalBlocker(self.number):
            # Setting what it already has would wipe a number that is being typed.
            if (self.number.minimum(), self.number.maximum()) != (first, numbers[-1]):
                self.number.setRange(first, numbers[-1])
            if self.number.specialValueText() != whole:
                self.number.setSpecialValueText(whole)
            if self.number.value() != place:
                self.number.setValue(place)
        self.number.setFixedWidth(16 + 8 * max(len(str(numbers[-1])), len(whole), 2))
        self.back.setEnabled(place > first)
        self.on.setEnabled(place < numbers[-1])

    def _moved(self, number: int) -> None:
        self.number.lineEdit().deselect()
        self.moved.emit(None if self._whole and number == self.number.minimum() else number)

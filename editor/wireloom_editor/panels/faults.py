"""The list of what `check` finds, kept up as one edits. With nothing to list, it is not there."""

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy

from wireloom.errors import Fault, counted
from wireloom_editor.document import Document
from wireloom_editor.listing import Listing, Row
from wireloom_editor.widgets import Label, column, restyle, sentence

_LISTED = 100
_TALLEST = 150


def _row(fault: Fault, icon: str, hue: str) -> Row:
    item = fault.node or ".".join(map(str, fault.path[:2])) or "graph"
    place = f"{fault.file}:{fault.line}" if fault.file and fault.line else fault.file
    return Row(item, fault, sentence(fault.message), icon, hue, place.rpartition("/")[2])


class FaultsPanel(QFrame):
    chosen = Signal(object)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.setObjectName("faults")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._document = document
        self._title = Label(role="error")
        self._title.setContentsMargins(8, 2, 0, 0)
        self.listing = Listing("Faults", wraps=True, one_click=True)
        self.listing.chosen.connect(self.chosen)
        self.setLayout(column(self._title, self.listing, margins=6, spacing=4))
        self.setFocusProxy(self.listing)
        self.hide()
        document.faults_changed.connect(self._list)

    def _list(self) -> None:
        faults, warnings = self._document.faults, self._document.warnings
        rows = [_row(fault, "circle-alert", "error") for fault in faults[:_LISTED]]
        rows += [_row(fault, "triangle-alert", "warning") for fault in warnings[:_LISTED]]
        more = len(faults) + len(warnings) - len(rows)
        self.listing.show_rows([*rows, *([Row(f"and {more:,} more")] if more else [])])
        counts = ((len(faults), "fault"), (len(warnings), "warning"))
        self._title.setText(", ".join(counted(*count) for count in counts if count[0]))
        restyle(self._title, "error" if faults else "warning")
        self.setVisible(bool(rows))
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        first = range(min(self.listing.count(), 4))
        height = sum(self.listing.sizeHintForRow(index) for index in first)
        return QSize(0, min(height, _TALLEST) + self._title.sizeHint().height() + 18)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.updateGeometry()

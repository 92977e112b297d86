"""The list of connections, beside the one that is chosen."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtWidgets import QDialog, QFrame, QListWidget, QListWidgetItem, QWidget

from wireloom import settings
from wireloom.catalog import installed
from wireloom.errors import WireloomError
from wireloom.pack import Services
from wireloom.settings import Connection, Settings
from wireloom_editor import theme
from wireloom_editor.bridge import ask_engine, in_background
from wireloom_editor.dialogs.connections.form import ConnectionForm
from wireloom_editor.dialogs.connections.models import ModelList
from wireloom_editor.runs.questions import Question
from wireloom_editor.widgets import Label, button, column, row

_HEALTH = {
    None: ("circle-dashed", "faint"),
    True: ("circle-check", "success"),
    False: ("circle-x", "error"),
}


async def _read(services: Services) -> tuple[list[Connection], Settings]:
    return services.connections(), settings.load_settings()


class ConnectionsDialog(QDialog):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Connections and models")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.connections: list[Connection] = []
        self._settings, self._health, self._edited = Settings(), dict[str, bool](), False
        self.list, self.form, self.models = QListWidget(), ConnectionForm(), ModelList()
        self.list.setAccessibleName("Connections")
        self.list.setFixedWidth(170)
        self.list.setIconSize(QSize(16, 16))
        self.problem = Label(role="error", wrap=True)
        self.add = button("Add", partial(self._leave, self._add), icon="plus")
        self.remove = button("Remove", self._remove)
        self.test = button("Test", self._test, "primary")
        box = QFrame()
        box.setProperty("role", "pane")
        box.setLayout(column(self.models, margins=10))
        close = button("Close", self.reject)
        middle = column(
            self.form, self.problem, row(self.test, None, self.remove), None, spacing=10
        )
        left = column(Label("Connections", "title"), self.list, row(self.add, None), spacing=10)
        parts = row(left, middle, column(box, row(None, close), spacing=10), margins=18, spacing=20)
        parts.setStretch(1, 3)
        parts.setStretch(2, 2)
        self.setLayout(parts)
        self.resize(1120, 520)
        self.problem.hide()
        self.list.currentRowChanged.connect(self._row_changed)
        self.form.edited.connect(partial(self._set_edited, True))
        self.models.answered.connect(self._note_health)
        self.models.chosen.connect(self._use_model)
        self._reload("")

    def _reload(self, name: str) -> None:
        ask_engine(_read, lambda found: self._fill(*found, name), self.problem.say, self)

    def _fill(self, connections: list[Connection], saved: Settings, name: str) -> None:
        self.connections, self._settings = connections, saved
        with QSignalBlocker(self.list):
            self.list.clear()
            for one in connections:
                text = (
                    f"{one.name}  ·  default" if one.name in saved.defaults.values() else one.name
                )
                QListWidgetItem(theme.icon(*_HEALTH[self._health.get(one.name)]), text, self.list)
        self._show(next((one for one in connections if one.name == name), connections[0]))

    def _note_health(self, name: str, well: bool) -> None:
        self._health[name] = well
        for number, one in enumerate(self.connections):
            if one.name == name:
                self.list.item(number).setIcon(theme.icon(*_HEALTH[well]))

    def _show(self, connection: Connection) -> None:
        self.form.show_connection(connection, connection.name in self._settings.defaults.values())
        self._select(connection)
        self._set_edited(not connection.name)
        self.remove.setVisible(connection.name in self._settings.connections)
        if connection.name:
            self.models.test(connection)
        else:
            self.models.clear("Its models will be listed here.")
            self.form.name.setFocus()

    def _select(self, connection: Connection) -> None:
        with QSignalBlocker(self.list):
            self.list.setCurrentRow(self.connections.index(connection) if connection.name else -1)

    def _set_edited(self, edited: bool) -> None:
        self._edited = edited
        self.test.setText("Save and test" if edited else "Test")
        self.problem.say("")

    def _leave(self, then: Callable[[], object]) -> None:
        if self._edited and self.form.name.text().strip():
            text = f"The changes to '{self.form.name.text()}' have not been saved."
            Question("Discard the changes?", text, "Discard", "Keep editing").accepted.connect(then)
        else:
            then()

    def _row_changed(self, number: int) -> None:
        if number >= 0:
            # The view selects the clicked row after this, so the highlight is put right later.
            self._leave(partial(self._show, self.connections[number]))
            QTimer.singleShot(0, self, lambda: self._select(self.form.shown))

    def _add(self) -> None:
        self._show(Connection("", next(iter(installed().kinds))))

    def _use_model(self, model: str) -> None:
        self.form.model.setText(model)
        self._set_edited(True)

    def _test(self) -> None:
        if not self._edited:
            self.models.test(self.form.shown)
            return
        try:
            connection, key = self.form.read()
            if not self.form.shown.name and connection.name in (c.name for c in self.connections):
                raise WireloomError(f"There is a connection '{connection.name}' already.")
        except WireloomError as error:
            self.problem.say(str(error))
            return
        role, default, name = self.form.role, self.form.default.isChecked(), connection.name

        def save() -> None:
            settings.save_connection(connection, key)
            for other, chosen in settings.load_settings().defaults.items():
                if chosen == name and not (default and other == role):
                    settings.set_default(other, "")
            if default:
                settings.set_default(role, name)

        # A keyring may stop to ask for its password.
        in_background(save, lambda _: self._reload(name), self.problem.say, self)

    def _remove(self) -> None:
        name = self.form.shown.name
        text = "Its settings and its stored key are deleted. Graphs that name it will not run."
        remove = partial(settings.remove_connection, name)
        Question(f"Remove '{name}'?", text, "Remove").accepted.connect(
            lambda: in_background(remove, lambda _: self._reload(name), self.problem.say, self)
        )

    def reject(self) -> None:
        close = partial(self.done, QDialog.DialogCode.Rejected)
        if self.models.pulling:
            text = "Closing this stops the download. Pulling it again goes on from there."
            question = Question("Stop the download?", text, "Stop it", "Keep going")
            question.accepted.connect(self.models.stop_pulling)
            question.accepted.connect(partial(self._leave, close))
        else:
            self._leave(close)

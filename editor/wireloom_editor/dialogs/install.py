"""Installing an extra that a node has asked for."""

from collections.abc import Callable

from PySide6.QtCore import QProcess
from PySide6.QtWidgets import QDialog, QProgressBar, QPushButton, QWidget

from wireloom import extras
from wireloom_editor import theme
from wireloom_editor.widgets import Label, TextArea, button, column, restyle, row


class InstallDialog(QDialog):
    """It starts at once, and is accepted once it has succeeded and the user has clicked `onward`,
    if there is such a button."""

    def __init__(self, parent: QWidget, extra: str, onward: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Install")
        self._onward = onward
        self.state = Label(", ".join(extras.extras()[extra]), "muted", wrap=True)
        self.bar, self.log = QProgressBar(maximum=0), TextArea()
        self.bar.setAccessibleName("Installing")
        self.log.setReadOnly(True)
        self.log.setFont(theme.font(12, mono=True))
        self.log.setAccessibleName("What the installer says")
        self._cancel = button("Cancel", self.reject)
        self._buttons = row(None, self._cancel, spacing=8)
        title = Label(f"Installing the extra “{extra}”", "title")
        parts = title, self.state, self.bar, self.log, self._buttons
        self.setLayout(column(*parts, margins=22, spacing=10))
        self.resize(680, 420)
        self._process = QProcess(self)
        self._process.setProcessChannelMode(QProcess.ProcessChannelMode.MergedChannels)
        self._process.readyRead.connect(self._read)
        self._process.finished.connect(self._ended)
        self.finished.connect(self._leave)
        program, *arguments = extras.install_command(extra)
        self._process.start(program, arguments)

    def _read(self) -> None:
        while self._process.canReadLine():
            line = bytes(self._process.readLine().data())
            self.log.appendPlainText(line.decode(errors="replace").rstrip())

    def _ended(self, code: int, status: QProcess.ExitStatus) -> None:
        well = code == 0 and status is QProcess.ExitStatus.NormalExit
        self.bar.hide()
        self._cancel.setText("Close")
        self.state.setText("It is installed." if well else "It failed. The last lines say why.")
        restyle(self.state, "success" if well else "error")
        if well and not self._onward:
            self.accept()
        elif well:
            self._buttons.addWidget(onward := button(self._onward, self.accept, "primary"))
            onward.setDefault(True)

    def _leave(self) -> None:
        self._process.kill()
        self._process.waitForFinished(2000)
        self.deleteLater()


class InstallButton(QPushButton):
    """It shows only while its message asks for an extra. `again` repeats what had failed."""

    def __init__(self, onward: str, again: Callable[[], object]) -> None:
        super().__init__(theme.icon("package-plus", "accent"), "", autoDefault=False)
        self.setAccessibleName("Install the extra")
        self._onward, self._again, self._message, self._extra = onward, again, "", ""
        self.clicked.connect(self._install)
        self.hide()

    def follow(self, message: str) -> None:
        if message != self._message:
            self._message, self._extra = message, extras.named_in(message) or ""
            self.setText(f"Install “{self._extra}”")
            self.setVisible(bool(self._extra))

    def _install(self) -> None:
        dialog = InstallDialog(self.window(), self._extra, self._onward)
        dialog.accepted.connect(self._again)
        dialog.open()

"""Whether a connection answers, which models it has, and pulling another."""

import time
from concurrent.futures import Future
from typing import Any, NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHeaderView, QProgressBar, QTreeWidget, QTreeWidgetItem, QWidget

from wireloom.pack import Services
from wireloom.settings import Connection
from wireloom_editor import theme
from wireloom_editor.bridge import ask_engine, on_window_thread
from wireloom_editor.dialogs.install import InstallButton
from wireloom_editor.widgets import Label, LineEdit, button, column, restyle, row, sentence

_BAR_STEPS, _REPORT_SECONDS = 1000, 0.1


class _Stock(NamedTuple):
    state: str
    installed: list[str]
    loaded: list[str]
    pulls: bool


class ModelList(QWidget):
    """`answered` carries a connection's name and whether it is well; `chosen` a model's name."""

    answered = Signal(str, bool)
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._connection: Connection | None = None
        self._testing: Future[Any] | None = None
        self.pulling: Future[None] | None = None
        self.state, self.progress = Label(wrap=True), Label(role="muted", wrap=True)
        self.state.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.list = QTreeWidget(columnCount=2)
        self.list.setRootIsDecorated(False)
        self.list.setHeaderHidden(True)
        self.list.setAccessibleName("Installed models")
        self.list.setToolTip("Double-click a model to make it this connection's default.")
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.list.itemActivated.connect(lambda item: self.chosen.emit(item.text(0)))
        self.wanted = LineEdit("Model to pull", "A model, such as gemma3:1b")
        self.wanted.returnPressed.connect(self._pull)
        self.pull = button("Pull", self._pull, icon="download")
        self.cancel = button("Cancel", self.stop_pulling)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName("Download")
        self._pull_row = QWidget()
        self._pull_row.setLayout(row(self.wanted, self.pull))
        pulling = row(column(self.progress, self.bar), self.cancel, spacing=10)
        self.install = InstallButton("Test again", self._test_again)
        self.setLayout(
            column(self.state, row(self.install, None), self.list, self._pull_row, pulling)
        )
        self._pulled("")

    def clear(self, text: str) -> None:
        if self._testing:
            self._testing.cancel()
        self._connection = None
        self.list.clear()
        self._pull_row.hide()
        self._say(text, "muted")

    def _say(self, text: str, role: str) -> None:
        self.state.setText(text)
        restyle(self.state, role)
        self.install.follow(text)

    def _test_again(self) -> None:
        if self._connection:
            self.test(self._connection)

    def test(self, connection: Connection) -> None:
        async def survey(services: Services) -> _Stock:
            service = services.service(connection)
            state, installed = await service.check(), await service.models()
            loaded = await service.loaded() if hasattr(service, "loaded") else []
            return _Stock(state, installed, loaded, hasattr(service, "pull"))

        def report(stock: _Stock | None, why: str = "") -> None:
            self.answered.emit(connection.name, stock is not None)
            if connection is self._connection:
                self._say(stock.state if stock else sentence(why), "success" if stock else "error")
                if stock:
                    self._fill(stock)

        self.clear("Testing…")
        self._connection = connection
        self._testing = ask_engine(survey, report, lambda why: report(None, why), self)

    def _fill(self, stock: _Stock) -> None:
        self._pull_row.setVisible(stock.pulls)
        for name in stock.installed:
            loaded = name in stock.loaded
            item = QTreeWidgetItem(self.list, [name, "loaded" if loaded else ""])
            item.setIcon(0, theme.icon(*(("zap", "success") if loaded else ("box", "muted"))))
            item.setForeground(1, theme.colour("success"))

    def _pull(self) -> None:
        connection, model = self._connection, self.wanted.text().strip()
        if not (connection and model) or self.pulling:
            return
        send, last = on_window_thread(self._show_progress, self), [0.0]

        def progress(done: float, total: float, status: str) -> None:
            if time.monotonic() - last[0] > _REPORT_SECONDS or done == total:
                last[0] = time.monotonic()
                send(model, done, total, status)

        async def pull(services: Services) -> None:
            await services.service(connection).pull(model, progress)

        def finished(_: None) -> None:
            self._pulled(f"{model} is installed.")
            self.wanted.clear()
            self._test_again()

        self.pulling = ask_engine(pull, finished, lambda why: self._pulled(why, "error"), self)
        self.pull.setEnabled(False)
        self.bar.show()
        self.cancel.show()
        restyle(self.progress, "muted")
        self._show_progress(model, 0, 0, "asking")

    def _show_progress(self, model: str, done: float, total: float, status: str) -> None:
        if self.pulling:
            amount = f"{done / 1e6:,.0f} of {total / 1e6:,.0f} MB" if done < total else status
            self.progress.say(f"{model}: {amount}")
            self.bar.setMaximum(_BAR_STEPS if total else 0)
            self.bar.setValue(round(done / total * _BAR_STEPS) if total else 0)

    def stop_pulling(self) -> None:
        if self.pulling:
            self.pulling.cancel()
            self._pulled("Cancelled. Pulling it again goes on from here.")

    def _pulled(self, text: str, role: str = "muted") -> None:
        self.pulling = None
        self.progress.say(text)
        restyle(self.progress, role)
        self.pull.setEnabled(True)
        self.bar.hide()
        self.cancel.hide()

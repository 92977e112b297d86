"""What went into a node, and what came out."""

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFrame, QSizePolicy, QTabBar

from wireloom.events import ACTIVE, NodeState, Status
from wireloom.graph import CALL_PORT
from wireloom.values import SKIPPED
from wireloom_editor import theme
from wireloom_editor.panels.run import wording
from wireloom_editor.panels.run.focus import Focus
from wireloom_editor.runs.results import inputs_of
from wireloom_editor.viewers import ValueView
from wireloom_editor.viewers.stepper import Stepper
from wireloom_editor.widgets import Label, column, row, sentence

# A port's name cannot hold a slash, so these cannot be taken for one.
INPUTS, REQUEST, ALL, ERROR, LOG = "/Inputs", "/Request", "/All", "/Error", "/Log"
LIVE, THINKING, NOTHING = "/Live", "/Thinking", "/Outputs"
_SHORT = 400


class Pane(QFrame):
    """Tabs over a value. The tab that the user chose stays chosen for as long as there is one."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setProperty("role", "pane")
        self.tabs = QTabBar(expanding=False, elideMode=Qt.TextElideMode.ElideNone)
        self.tabs.setAccessibleName(name)
        self.tabs.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.tabs.setFixedHeight(30)
        self.tabs.currentChanged.connect(self._tab_changed)
        self.view, self.caption = ValueView(), Label(role="muted")
        self.above = row(self.caption, margins=(7, 0, 0, 0))
        top = row(self.tabs, self.view.tools)
        top.setStretch(0, 1)
        self.setLayout(column(top, self.above, self.view, margins=(4, 0, 4, 4), spacing=3))
        self.keys: Sequence[str] = ()
        self.focus: Focus | None = None
        self._chosen = ""

    @property
    def key(self) -> str:
        return self.keys[self.tabs.currentIndex()] if self.keys else ""

    def _tab_changed(self) -> None:
        self._chosen = self.key
        if self.focus:
            self.show_focus(self.focus)

    def forget_choice(self) -> None:
        self._chosen = ""

    def offer(self, keys: Sequence[str]) -> str:
        with QSignalBlocker(self.tabs):
            if keys != self.keys:
                self.keys = keys
                while self.tabs.count():
                    self.tabs.removeTab(0)
                for key in keys:
                    self.tabs.addTab(key.removeprefix("/").replace("&", "&&"))
                if ERROR in keys:
                    self.tabs.setTabIcon(keys.index(ERROR), theme.icon("circle-x", "error"))
            self.tabs.setCurrentIndex(keys.index(self._chosen) if self._chosen in keys else 0)
        return self.key

    def show_focus(self, focus: Focus) -> None:
        raise NotImplementedError


class InputsPane(Pane):
    def __init__(self) -> None:
        super().__init__("Inputs and requests")
        self.calls, self._call = Stepper(), 0
        self.calls.moved.connect(self._step)
        self.above.addWidget(self.calls)
        self.above.setStretch(0, 1)
        self._source: object = None
        self._inputs: Mapping[str, Any] = {}

    def _step(self, number: int) -> None:
        self._call = number - 1
        if self.focus:
            self.show_focus(self.focus)

    def show_focus(self, focus: Focus) -> None:
        self.focus, state = focus, focus.state
        asks = (
            focus.path
            and focus.whole
            and (focus.whole.calls or focus.whole.usage.calls or focus.whole.reused)
        )
        key = self.offer([INPUTS, REQUEST] if asks or (state and state.calls) else [INPUTS])
        calls = state.calls if state and key == REQUEST else ()
        self.calls.setVisible(len(calls) > 1)
        self.caption.setVisible(bool(calls))
        if state is None:
            self.view.show_message("")
        elif calls:
            number = min(self._call, len(calls) - 1)
            call, numbers = calls[number], range(1, len(calls) + 1)
            self.calls.show_place(f"{len(calls)} requests", numbers, number + 1)
            spent = "reused" if call.reused else wording.spending(call.usage._replace(calls=0))
            self.caption.setText(wording.joined(call.label, spent))
            self.view.show_value(call.request, "request")
        elif key == REQUEST:
            self.view.show_message(_where_requests_are(focus, state))
        else:
            if self._source != (state, id(state.inputs)):
                self._source, self._inputs = (state, id(state.inputs)), inputs_of(state)
            if self._inputs:
                self.view.show_value(self._inputs, "inputs")
            else:
                self.view.show_message("No inputs")


def _where_requests_are(focus: Focus, state: NodeState) -> str:
    if focus.own and focus.own[-1].picked is None:
        return f"Step to one {focus.own[-1].kind} to see its request."
    if state.children:
        return "Its nodes made the requests. Choose one of them on the left."
    return "The request shows here once it is answered." if state.status in ACTIVE else "No request"


def _is_short(value: Any) -> bool:
    return (
        value is None
        or isinstance(value, int | float)
        or (isinstance(value, str) and len(value) < _SHORT)
    )


def why_empty(state: NodeState | None) -> str:
    if state is None:
        return "This has not run yet."
    if state.status is Status.DONE:
        return "It has no outputs." if state.at else (
            "The graph has no outputs. Choose a node on the left to see its result."
        )  # fmt: skip
    if state.status in ACTIVE:
        inner = state.live or state
        progress = inner.progress and inner.progress.label
        waits = inner.message if inner.status is Status.WAITING else state.message
        return sentence(progress or waits or state.status) + "…"
    return sentence(f"{state.status}: {state.message}." if state.message else state.status)


class OutputsPane(Pane):
    def __init__(self) -> None:
        super().__init__("Outputs")
        self.wirable = False
        self._error = ""

    @property
    def port(self) -> str:
        return "" if self.key.startswith("/") else self.key

    def show_focus(self, focus: Focus) -> None:
        self.focus, state = focus, focus.state
        outputs = self._outputs(focus)
        live = state.live if state and not outputs and state.status is not Status.DONE else None
        keys = [ERROR] if state and state.status is Status.FAILED else []
        if not focus.path and len(outputs) > 1 and all(map(_is_short, outputs.values())):
            keys.append(ALL)
        keys += outputs
        keys += [LIVE] * bool(live and live.text) + [THINKING] * bool(live and live.thinking)
        keys = [*(keys or [NOTHING]), *[LOG] * bool(state and state.log)]
        if keys == [NOTHING, LOG] and state and state.status in ACTIVE:
            keys = [LOG]
        key, streaming = self.offer(keys), live is not None and live is not state
        self.caption.say(live.at if live and streaming and key in (LIVE, THINKING) else "")
        if state is None or key == NOTHING:
            self.view.show_message(why_empty(state))
        elif key == ERROR:
            error = "\n\n".join(filter(None, [sentence(state.message), state.detail]))
            self._error = self._error if error == self._error else error
            self.view.show_value(self._error, "error", mode="Code")
        elif key == LOG:
            self.view.show_value(state.log, "log", mode="Code")
        elif live and key in (LIVE, THINKING):
            self.view.show_value(live.text if key == LIVE else live.thinking, "text", mode="Text")
        elif key == ALL:
            self.view.show_value(state.outputs or outputs, "outputs")
        else:
            self.view.show_value(outputs[key], key, focus.referrer(key) if self.wirable else None)

    @staticmethod
    def _outputs(focus: Focus) -> dict[str, Any]:
        outputs = (focus.state and focus.state.outputs) or {}
        if not focus.path:
            return dict(outputs)
        given = {
            port: value
            for port, value in outputs.items()
            if value is not SKIPPED and port != CALL_PORT and (port, value) != ("thinking", "")
        }
        return given or dict(outputs)

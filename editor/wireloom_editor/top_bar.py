"""The strip along the top: menus, tabs, the choice of view, and Run."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import (
    QFrame,
    QMenu,
    QMenuBar,
    QPushButton,
    QSizePolicy,
    QTabBar,
    QToolButton,
)

from wireloom.files import bundled
from wireloom_editor import theme
from wireloom_editor.menus import Actions
from wireloom_editor.tab import Tab
from wireloom_editor.widgets import button, icon_button, row

_TOOLS = ("file.examples", "run.connections", "help.commands")
_PANELS = ("view.palette", "view.run_panel", "view.inspector")


def logo() -> QIcon:
    return QIcon(str(bundled("resources") / "icons" / "wireloom.svg"))


class TopBar(QFrame):
    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self.setObjectName("top")
        self._actions = actions
        self.menus = QMenuBar()
        self.menus.setAccessibleName("Menus")
        self.menus.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.tabs = QTabBar(movable=True, expanding=False, elideMode=Qt.TextElideMode.ElideMiddle)
        self.tabs.setObjectName("files")
        self.tabs.setAccessibleName("Open graphs")
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        mark = icon_button("workflow", "wireloom", lambda: actions.trigger("file.examples"))
        mark.setIcon(logo())
        mark.setIconSize(QSize(22, 22))
        mark.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._views = [self._view("Graph", False), self._view("Form", True)]
        switch = QFrame()
        switch.setObjectName("switch")
        switch.setLayout(row(*self._views, margins=2, spacing=0))
        self.run = self._main("run.start", "Run", "play", "primary")
        self.stop = self._main("run.stop", "Stop", "square", "danger")
        self.proceed = self._main("run.continue", "Continue", "step-forward", "primary")
        self.run.setObjectName("run")
        more = icon_button("chevron-down", "More ways to run")
        more.setObjectName("more")
        more.setIcon(theme.icon("chevron-down", "on_accent"))
        more.setMenu(actions.fill(QMenu(more), "Run"))
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        layout = row(
            mark, self.menus, self.tabs, self._tool("file.new", "plus"), None,
            *map(self._tool, _TOOLS), *map(self._tool, _PANELS), switch,
            self.proceed, self.stop, row(self.run, more, spacing=1),
            margins=(6, 6, 10, 6), spacing=3,
        )  # fmt: skip
        for before in (self.proceed, switch, self.tabs):
            layout.insertSpacing(layout.indexOf(before), 6)
        self.setLayout(layout)

    def _tool(self, name: str, icon: str = "") -> QToolButton:
        action = self._actions.by_id[name]
        made = icon_button("dot", action.text().rstrip("…"), lambda: self._actions.trigger(name))
        made.setIcon(theme.icon(icon) if icon else action.icon())
        made.setToolTip(action.toolTip())
        if action.isCheckable():
            made.setAccessibleName(f"Show or hide the {action.text().lower()}")
        return made

    def _view(self, title: str, form: bool) -> QPushButton:
        def choose() -> None:
            self._actions.current().show_form(form)

        made = button(title, choose)
        made.setAccessibleName(f"{title} view")
        made.setCheckable(True)
        made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        return made

    def _main(self, name: str, title: str, icon: str, role: str) -> QPushButton:
        made = button(title, lambda: self._actions.trigger(name), role, icon)
        made.setIcon(theme.icon(icon, "error" if role == "danger" else "on_accent"))
        made.setIconSize(QSize(14, 14))
        made.setToolTip(self._actions.by_id[name].toolTip())
        made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        return made

    def follow(self, tab: Tab) -> None:
        """Run keeps its place, so that a second click never lands on Stop."""
        runs = tab.runs
        self.stop.setVisible(runs.running)
        self.proceed.setVisible(bool(runs.paused))
        waiting = f" ({runs.queued})" if runs.queued else ""
        self.run.setText(f" Queue{waiting}" if runs.running else " Run")
        for view, form in zip(self._views, (False, True), strict=True):
            view.setChecked(form == tab.shows_form)

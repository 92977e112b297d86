"""The command table as Qt's actions, menus and keys."""

import functools
from collections.abc import Callable, Iterable, Iterator

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QMenuBar, QWidget

from wireloom_editor import theme
from wireloom_editor.actions import Command, key_sequences, spoken_keys
from wireloom_editor.commands import COMMANDS, MENUS, context_ids
from wireloom_editor.listing import Row
from wireloom_editor.tab import Tab


def is_possible(command: Command, tab: Tab) -> bool:
    hidden = command.on_canvas and not tab.canvas.isVisibleTo(tab)
    return not hidden and (command.when is None or bool(command.when(tab)))


class Actions(QObject):
    """Each acts on whichever tab is `current`."""

    def __init__(self, window: QWidget, current: Callable[[], Tab]) -> None:
        super().__init__(window)
        self.current = current
        self.by_id = {name: self._action(command) for name, command in COMMANDS.items()}
        window.addActions([one for name, one in self.by_id.items() if not COMMANDS[name].on_canvas])

    def _action(self, command: Command) -> QAction:
        action = QAction(command.title, self, checkable=command.checked is not None)
        action.setObjectName(command.id)
        # Otherwise macOS guesses from the title what belongs in the application's own menu.
        roles = QAction.MenuRole
        action.setMenuRole(roles.QuitRole if command.id == "file.quit" else roles.NoRole)
        action.setShortcuts(key_sequences(command))
        action.setShortcutVisibleInContextMenu(True)
        action.setAutoRepeat(command.menu not in ("Run", "File"))
        action.setToolTip("   ".join((command.title.rstrip("…"), spoken_keys(command))).strip())
        if command.icon:
            action.setIcon(theme.icon(command.icon))
            action.setIconVisibleInMenu(command.checked is None)
        if command.on_canvas:
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(lambda: self.trigger(command.id))
        return action

    def adopt(self, tab: Tab) -> None:
        tab.canvas.addActions([one for name, one in self.by_id.items() if COMMANDS[name].on_canvas])

    def trigger(self, name: str) -> None:
        command, tab = COMMANDS[name], self.current()
        if command.menu in ("File", "Run") or name in ("edit.undo", "edit.redo"):
            tab.settle()
        if is_possible(command, tab):
            tab.attempt(lambda: command.run(tab))
        tab.changed.emit()

    def refresh(self, names: Iterable[str] = COMMANDS) -> None:
        tab = self.current()
        for name in names:
            command, action = COMMANDS[name], self.by_id[name]
            action.setEnabled(is_possible(command, tab))
            if command.checked:
                action.setChecked(command.checked(tab))

    def fill(self, menu: QMenu, title: str) -> QMenu:
        section = ""
        for command in COMMANDS.values():
            if command.menu == title:
                if command.section != section:
                    menu.addSeparator()
                menu.addAction(self.by_id[command.id])
                section = command.section
        menu.aboutToShow.connect(self.refresh)
        return menu

    def fill_bar(self, bar: QMenuBar) -> dict[str, QMenu]:
        menus = {title: self.fill(bar.addMenu(title), title) for title in MENUS}
        for title, menu in menus.items():
            # Alt+F and the like, without the underlines that an `&` would always show.
            keys = QKeySequence.mnemonic(f"&{title}")
            QShortcut(keys, bar, functools.partial(bar.setActiveAction, menu.menuAction()))
        return menus

    def context_menu(self, tab: Tab) -> QMenu:
        self.refresh()
        menu = QMenu(tab)
        for name in context_ids(tab):
            if name is None:
                menu.addSeparator()
            elif self.by_id[name].isEnabled():
                menu.addAction(self.by_id[name])
        menu.aboutToHide.connect(menu.deleteLater)
        return menu

    def rows(self) -> Iterator[Row]:
        """What can be done now, for the command palette."""
        for name, command in COMMANDS.items():
            if name != "help.commands" and is_possible(command, self.current()):
                run = functools.partial(self.trigger, name)
                yield Row(command.title, run, icon=command.icon, aside=spoken_keys(command))

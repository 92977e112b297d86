"""The one table of commands: those of the window, then the canvas's and the runs'."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from wireloom_editor import features, theme
from wireloom_editor.actions import Command
from wireloom_editor.canvas import commands as canvas
from wireloom_editor.features import later
from wireloom_editor.files import actions as files
from wireloom_editor.files.preferences import remember
from wireloom_editor.runs import commands as runs
from wireloom_editor.tab import Tab

if TYPE_CHECKING:
    from PySide6.QtWidgets import QWidget

MENUS = ("File", "Edit", "Node", "Arrange", "View", "Run", "Help")


def _panel(name: str, keys: str, icon: str, panel: Callable[[Tab], "QWidget"]) -> Command:
    def toggle(tab: Tab) -> None:
        panel(tab).setVisible(panel(tab).isHidden())

    return Command(
        f"view.{name}", name.title(), toggle, "View", keys, _shows_graph, icon, "panels",
        lambda tab: not panel(tab).isHidden(),
    )  # fmt: skip


def _shows_graph(tab: Tab) -> bool:
    return not tab.shows_form


def _theme(mode: str, title: str) -> Command:
    def choose(_: Tab) -> None:
        theme.apply(mode)
        remember(theme=mode)

    return Command(
        f"view.{mode}",
        title,
        choose,
        "View",
        section="theme",
        checked=lambda _: theme.mode() == mode,
    )


def _has_one_proc(tab: Tab) -> bool:
    return len(tab.document.selection) == 1 and tab.has_code(tab.document.selection[0])


def _several_tabs(tab: Tab) -> bool:
    return len(tab.main_window.tabs) > 1


# fmt: off
_OWN = (
    Command("file.new", "New graph", lambda tab: tab.main_window.new_tab(), "File",
            "Ctrl+N | Ctrl+T", icon="file-plus"),
    Command("file.open", "Open…", files.open_graphs, "File", "Ctrl+O", icon="folder-open"),
    Command("file.examples", "Examples…", later("dialogs.gallery:show"),
            "File", "Ctrl+Shift+O", icon="layout-grid"),
    Command("file.save", "Save", files.save, "File", "Ctrl+S", icon="save", section="save"),
    Command("file.save_as", "Save as…", files.save_as, "File", "Ctrl+Shift+S", section="save"),
    Command("file.export", "Export…", files.export, "File", "Ctrl+E", icon="file-output",
            section="share"),
    Command("file.agent", "Save as agent…", files.save_as_agent, "File", "Ctrl+Shift+A",
            icon="boxes", section="share"),
    Command("file.close", "Close tab", lambda tab: tab.main_window.close_tab(tab), "File", "Ctrl+W",
            section="close"),
    Command("file.quit", "Quit", lambda tab: tab.main_window.close(), "File", "Ctrl+Q",
            section="close"),
    Command("node.inspect", "Edit in the inspector", Tab.inspect, "Node", "Ctrl+I",
            _shows_graph, "sliders-horizontal", "inspect"),
    Command("node.code", "Open the code large",
            lambda tab: tab.enlarge_code(tab.document.selection[0]), "Node", "Ctrl+Shift+E",
            _has_one_proc, "maximize-2", "inspect"),
    _panel("palette", "Ctrl+1", "panel-left", lambda tab: tab.palette_panel),
    Command("view.run_panel", "Run panel", Tab.toggle_run_panel, "View", "Ctrl+2", _shows_graph,
            "panel-bottom", "panels", lambda tab: tab.shows_run_panel),
    _panel("inspector", "Ctrl+3", "panel-right", lambda tab: tab.side),
    Command("view.form", "Form view", lambda tab: tab.show_form(not tab.shows_form), "View",
            "Ctrl+Shift+F", icon="text-cursor-input", section="panels",
            checked=lambda tab: tab.shows_form),
    Command("view.next_panel", "Next panel", lambda tab: tab.focus_next_panel(1), "View", "F6",
            section="go"),
    Command("view.previous_panel", "Previous panel", lambda tab: tab.focus_next_panel(-1), "View",
            "Shift+F6", section="go"),
    Command("view.next_tab", "Next tab", lambda tab: tab.main_window.turn(1), "View",
            "Ctrl+Tab | Ctrl+PgDown", _several_tabs, section="go"),
    Command("view.previous_tab", "Previous tab", lambda tab: tab.main_window.turn(-1), "View",
            "Ctrl+Shift+Tab | Ctrl+PgUp", _several_tabs, section="go"),
    _theme("system", "Theme of the system"),
    _theme("dark", "Dark theme"),
    _theme("light", "Light theme"),
    Command("help.commands", "Command palette…", lambda tab: tab.main_window.show_commands(),
            "Help", "Ctrl+K | Ctrl+Shift+P", icon="command"),
    Command("help.shortcuts", "Keyboard shortcuts",
            later("dialogs.shortcuts:show"), "Help", "F1",
            icon="keyboard"),
)
# fmt: on


def _in_menu_order(commands: Sequence[Command]) -> list[Command]:
    """A command joins the first section of its name. Closing comes last in its menu."""
    sections = list(dict.fromkeys((one.menu, one.section) for one in commands))
    return sorted(
        commands,
        key=lambda one: (
            MENUS.index(one.menu),
            one.section == "close",
            sections.index((one.menu, one.section)),
        ),
    )


_ALL = [*canvas.COMMANDS, *runs.COMMANDS, *_OWN, *chain(*features.load(features.COMMANDS))]
COMMANDS: dict[str, Command] = {command.id: command for command in _in_menu_order(_ALL)}


def context_ids(tab: Tab) -> list[str | None]:
    """The canvas's context menu, where None is a rule."""
    ids = list(canvas.context_ids(tab))
    if tab.document.selected_nodes:
        ids += [
            None,
            "node.code",
            "run.to_here",
            "run.node",
            "run.pin",
            "run.edit_output",
            "run.breakpoint",
        ]
    return ids

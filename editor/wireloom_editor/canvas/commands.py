"""The canvas's part of the command table, and its context menu."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtGui import QUndoStack

from wireloom_editor.actions import Command
from wireloom_editor.canvas import adding, agents, arranging, clipboard, wiring
from wireloom_editor.canvas.find import find
from wireloom_editor.canvas.hits import Part
from wireloom_editor.canvas.view import ZOOM_STEP
from wireloom_editor.canvas.widget import Canvas
from wireloom_editor.editing import arrange
from wireloom_editor.files.preferences import remember

if TYPE_CHECKING:
    from wireloom_editor.tab import Tab

Test = Callable[[Canvas], object]


def _command(
    name: str,
    title: str,
    run: Callable[[Canvas], object],
    keys: str = "",
    when: Test = lambda _: True,
    icon: str = "",
    section: str = "",
    checked: Test | None = None,
) -> Command:
    """The start of its name is its menu."""
    return Command(
        name, title, lambda tab: run(tab.canvas), name.partition(".")[0].title(), keys,
        lambda tab: bool(when(tab.canvas)), icon, section,
        (lambda tab: bool(checked(tab.canvas))) if checked else None, on_canvas=True,
    )  # fmt: skip


def _history(tab: "Tab") -> QUndoStack:
    return tab.document.undo


def _some(canvas: Canvas) -> bool:
    return bool(canvas.document.selection)


def _several(canvas: Canvas) -> bool:
    return len(canvas.document.selection) > 1


def _one(canvas: Canvas) -> bool:
    return len(canvas.document.selection) == 1


def _one_card(canvas: Canvas) -> bool:
    return _one(canvas) and canvas.document.selection[0] in canvas.board.cards


def _one_agent(canvas: Canvas) -> bool:
    return agents.selected_agent(canvas.document) is not None


def _has_node(canvas: Canvas) -> bool:
    return any(item in canvas.document.graph.nodes for item in canvas.document.selection)


def _editable(test: Test = lambda _: True) -> Test:
    return lambda canvas: not canvas.document.read_only and test(canvas)


def _open(canvas: Canvas) -> None:
    canvas.open_item(canvas.document.selection[0], Part.REST if _one_agent(canvas) else Part.TEXT)


def _fit(canvas: Canvas) -> None:
    canvas.fit(canvas.board.bounds(canvas.document.selection) if _some(canvas) else None)


def _toggle_snap(canvas: Canvas) -> None:
    canvas.snaps = not canvas.snaps
    remember(snap=canvas.snaps)


def _toggle_minimap(canvas: Canvas) -> None:
    minimap = canvas.chrome.minimap
    minimap.wanted = not minimap.wanted
    minimap.follow()
    remember(minimap=minimap.wanted)


def _align(edge: str, icon: str, keys: str = "") -> Command:
    def run(canvas: Canvas) -> None:
        arranging.rearrange(canvas, f"Align {edge}", lambda boxes: arrange.align(boxes, edge))

    return _command(f"arrange.{edge}", f"Align {edge}", run, keys, _several, icon, "align")


def _distribute(way: str, icon: str) -> Command:
    def run(canvas: Canvas) -> None:
        across = way == "across"
        arranging.rearrange(canvas, "Space evenly", lambda boxes: arrange.distribute(boxes, across))

    return _command(f"arrange.{way}", f"Space evenly {way}", run, "", _several, icon, "space")


def _show_file(canvas: Canvas) -> None:
    canvas.open_requested.emit(agents.file_of(canvas.document))


# fmt: off
COMMANDS = (
    Command("edit.undo", "Undo", lambda tab: _history(tab).undo(), "Edit", "Ctrl+Z",
            lambda tab: _history(tab).canUndo(), "undo-2"),
    Command("edit.redo", "Redo", lambda tab: _history(tab).redo(), "Edit",
            "Ctrl+Shift+Z | Ctrl+Y", lambda tab: _history(tab).canRedo(), "redo-2"),
    _command("edit.cut", "Cut", clipboard.cut, "Ctrl+X", _editable(_some), "scissors", "clip"),
    _command("edit.copy", "Copy", clipboard.copy, "Ctrl+C", _some, "copy", "clip"),
    _command("edit.paste", "Paste", clipboard.paste, "Ctrl+V", icon="clipboard", section="clip"),
    _command("edit.duplicate", "Duplicate", clipboard.duplicate, "Ctrl+D", _some, "copy-plus",
             "clip"),
    _command("edit.delete", "Delete", Canvas.remove, "Del | Backspace",
             lambda canvas: _some(canvas) or canvas.stage.marked, "trash", "clip"),
    _command("edit.select_all", "Select all",
             lambda canvas: canvas.document.select(canvas.board.rects), "Ctrl+A", section="find"),
    _command("edit.find", "Find…", find, "Ctrl+F", icon="search", section="find"),
    _command("node.add", "Add a node…",
             lambda canvas: adding.search_at(canvas, into=canvas.stage.marked), "Tab", icon="plus"),
    _command("node.open", "Edit or enter", _open, "Return", _one, "pencil", "one"),
    _command("node.rename", "Rename",
             lambda canvas: canvas.writer.rename(canvas.document.selection[0]), "F2",
             _editable(_one), "text-cursor-input", "one"),
    _command("node.bypass", "Bypass", arranging.bypass, "Ctrl+B", _has_node, "eye-off", "one"),
    _command("node.wire_output", "Wire an output…", lambda canvas: wiring.choose_wire(canvas, True),
             "W", _editable(_one_card), "arrow-right-from-line", "wire"),
    _command("node.wire_input", "Wire an input…", lambda canvas: wiring.choose_wire(canvas, False),
             "I", _editable(_one_card), "arrow-right-to-line", "wire"),
    _command("node.unwire", "Remove a wire…", wiring.choose_unwire, "U", _editable(_one_card),
             "unplug", "wire"),
    _command("node.splice", "Insert a node into a wire…", wiring.choose_splice, "S",
             _editable(_one_card), "between-vertical-start", "wire"),
    _command("node.collapse", "Collapse into an agent…", agents.collapse, "Ctrl+Shift+G",
             _editable(_some), "boxes", "agent"),
    _command("node.expand", "Expand the agent", agents.expand, "Ctrl+Alt+G", _editable(_one_agent),
             "ungroup", "agent"),
    _command("node.leave", "Leave the agent", agents.leave, "Alt+Up",
             lambda canvas: canvas.document.entered, "corner-left-up", "agent"),
    _command("node.separate", "Make a separate copy", agents.separate, "",
             lambda canvas: agents.can_separate(canvas.document), "unlink", "agent"),
    _command("node.file", "Open the agent's file", _show_file, "",
             lambda canvas: agents.file_of(canvas.document), "folder-open", "agent"),
    _command("arrange.layout", "Lay out automatically", arranging.lay_out, "Ctrl+L",
             icon="network"),
    _command("arrange.snap", "Snap while moving", _toggle_snap, icon="magnet",
             checked=lambda canvas: canvas.snaps),
    _align("left", "align-start-vertical", "Alt+Shift+Left"),
    _align("centre", "align-center-vertical"),
    _align("right", "align-end-vertical", "Alt+Shift+Right"),
    _align("top", "align-start-horizontal", "Alt+Shift+Up"),
    _align("middle", "align-center-horizontal"),
    _align("bottom", "align-end-horizontal", "Alt+Shift+Down"),
    _distribute("across", "align-horizontal-space-between"),
    _distribute("down", "align-vertical-space-between"),
    _command("arrange.note", "Add a note", arranging.add_note, "N", icon="sticky-note",
             section="decor"),
    _command("arrange.group", "Group", arranging.add_group, "Ctrl+G", _some, "group", "decor"),
    _command("arrange.colour", "Colour…", arranging.choose_colour, "",
             lambda canvas: canvas.board.decor.keys() & canvas.document.selection, "palette",
             "decor"),
    _command("view.zoom_in", "Zoom in", lambda canvas: canvas.zoom_by(ZOOM_STEP**2),
             "Ctrl++ | Ctrl+=", icon="zoom-in", section="zoom"),
    _command("view.zoom_out", "Zoom out", lambda canvas: canvas.zoom_by(ZOOM_STEP**-2), "Ctrl+-",
             icon="zoom-out", section="zoom"),
    _command("view.zoom_reset", "Zoom to 100%", lambda canvas: canvas.zoom_by(1 / canvas.zoom),
             "Ctrl+0", section="zoom"),
    _command("view.fit_selection", "Fit the selection", _fit, "F", icon="focus", section="zoom"),
    _command("view.fit", "Fit the graph", Canvas.fit, "Home", icon="scan", section="zoom"),
    _command("view.minimap", "Minimap", _toggle_minimap, "M", icon="map", section="zoom",
             checked=lambda canvas: canvas.chrome.minimap.wanted),
)
# fmt: on


def context_ids(tab: "Tab") -> list[str | None]:
    """None is a rule. Commands that are not possible are left out by the menu."""
    canvas = tab.canvas
    if canvas.stage.marked:
        return ["node.add", "edit.delete"]
    if not _some(canvas):
        adds = ["node.add", "arrange.note", "edit.paste"]
        return [*adds, None, "edit.select_all", "arrange.layout", "view.fit", "node.leave"]
    return [
        "node.open", "node.rename", "node.bypass", "arrange.colour", None,
        "edit.copy", "edit.duplicate", "edit.delete", None,
        "arrange.left", "arrange.top", "arrange.group", "node.collapse",
        *(("node.expand", "node.separate", "node.file") if _one_agent(canvas) else ()),
    ]  # fmt: skip

"""The Run menu."""

from typing import TYPE_CHECKING

from wireloom.errors import WireloomError
from wireloom_editor.actions import Command
from wireloom_editor.features import later
from wireloom_editor.runs import Wish

if TYPE_CHECKING:
    from wireloom_editor.tab import Tab

SAMPLE = 3


def _targets(tab: "Tab") -> tuple[str, ...]:
    """Inside an agent, the top-level node that holds the selection."""
    document = tab.document
    return document.entered[:1] or tuple(document.selected_nodes)


def _has_node(tab: "Tab") -> bool:
    return any(item in tab.document.graph.nodes for item in tab.document.selection)


def _has_top_node(tab: "Tab") -> bool:
    return not tab.document.entered and _has_node(tab)


def _run_to_here(tab: "Tab") -> None:
    tab.runs.start(Wish(f"Run to {_targets(tab)[0]}", _targets(tab)))


def _run_node(tab: "Tab") -> None:
    runs, targets = tab.runs, _targets(tab)
    # What was just edited may keep its unchanged answers; what was not is asked anew.
    redo = tuple(name for name in targets if name not in runs.stale)
    runs.start(Wish(f"Run {targets[0]}", targets, alone=True, redo=redo))


def _failed(tab: "Tab") -> bool:
    job = tab.runs.results.latest
    return bool(job and job.failures and not tab.runs.running)


def _retry(tab: "Tab") -> None:
    if job := tab.runs.results.latest:
        tab.runs.again(job)


def _redo(tab: "Tab") -> None:
    runs, path = tab.runs, tab.run_panel.path
    state = tab.run_panel.focus.state if path and path[0] not in runs.pinned else None
    if state is None or not state.ended:
        raise WireloomError("Select a node that has run, and step to the item to redo.")
    runs.redo(state.at)


def _pin(tab: "Tab") -> None:
    later("runs.pinning:toggle")(tab.runs, tab.document.selected_nodes)


def _edit_output(tab: "Tab") -> None:
    name = tab.document.selected_nodes[0]
    later("runs.pinning:edit_output")(tab.runs, name, "", tab.run_panel.focus.item)


def _continue(tab: "Tab") -> None:
    tab.run_panel.detail.pause.proceed_all()


def _connections(tab: "Tab") -> None:
    later("dialogs.connections:ConnectionsDialog")(tab.main_window).open()


def _toggle_breakpoint(tab: "Tab") -> None:
    tab.runs.toggle_breakpoints(map(tab.document.address, tab.document.selected_nodes))


def _show(number: int, title: str) -> Command:
    def show(tab: "Tab") -> None:
        tab.show_pane(title)
        tab.run_panel.tabs.setFocus()

    keys = f"Alt+{number}"
    return Command(
        f"run.{title.lower()}", f"Show {title.lower()}", show, "Run", keys, section="see"
    )


# fmt: off
COMMANDS = (
    Command("run.start", "Run", lambda tab: tab.runs.start(), "Run", "Ctrl+Return",
            icon="play", section="run"),
    Command("run.stop", "Stop", lambda tab: tab.runs.stop(), "Run", "Ctrl+.",
            when=lambda tab: tab.runs.running, icon="square", section="run"),
    Command("run.inputs", "Run with inputs…", lambda tab: tab.runs.start_with_inputs(), "Run",
            when=lambda tab: bool(tab.document.root.inputs), icon="text-cursor-input",
            section="run"),
    Command("run.fresh", "Run fresh, reusing nothing",
            lambda tab: tab.runs.start(Wish("Run fresh", fresh=True)), "Run", "Ctrl+Alt+Return",
            icon="refresh-cw", section="run"),
    Command("run.sample", "Try the first few items",
            lambda tab: tab.runs.start(Wish("Try the first few items", sample=SAMPLE)), "Run",
            "Shift+F5", icon="flask-conical", section="run"),
    Command("run.to_here", "Run to here", _run_to_here, "Run", "Ctrl+Shift+Return",
            when=_has_node, icon="arrow-right-to-line", section="part"),
    Command("run.node", "Run this node", _run_node, "Run", "Alt+Return",
            when=_has_node, icon="circle-play", section="part"),
    Command("run.redo", "Redo the item in view", _redo, "Run",
            icon="rotate-cw", section="part", when=lambda tab: bool(tab.runs.results.origins)),
    Command("run.retry", "Retry the failures", _retry, "Run", "Ctrl+Shift+R",
            when=_failed, icon="list-restart", section="part"),
    Command("run.pin", "Pin or unpin the result", _pin, "Run", "P",
            when=_has_top_node, icon="pin", section="debug", on_canvas=True),
    Command("run.edit_output", "Edit the output by hand…", _edit_output, "Run",
            when=_has_top_node, icon="pencil", section="debug"),
    Command("run.breakpoint", "Set or clear a breakpoint", _toggle_breakpoint, "Run", "F9",
            when=_has_node, icon="circle-pause", section="debug"),
    Command("run.continue", "Continue", _continue,
            "Run", "F8", when=lambda tab: bool(tab.runs.paused), icon="step-forward",
            section="debug"),
    _show(1, "Results"), _show(2, "Timeline"), _show(3, "Log"), _show(4, "History"),
    Command("run.outputs_folder", "Open the outputs folder",
            lambda tab: later("runs.outputs:open_outputs")(tab.runs),
            "Run", icon="folder-output", section="places"),
    Command("run.connections", "Connections and models…", _connections, "Run", "Ctrl+,",
            icon="plug", section="places"),
)
# fmt: on

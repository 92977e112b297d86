"""What the File menu does to a tab, with the questions that come up on the way."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from wireloom.catalog import library
from wireloom.errors import WireloomError, counted
from wireloom.graph import check_name
from wireloom.plan import Plan, plan_graph
from wireloom_editor.dialogs.file_choice import choose_files, choose_target
from wireloom_editor.dialogs.question import Answer, ask
from wireloom_editor.files.paths import is_shipped
from wireloom_editor.files.preferences import recent_files
from wireloom_editor.widgets import LineEdit

if TYPE_CHECKING:
    from wireloom_editor.tab import Tab

_YAML, _JSON, _SCRIPT = {"yaml": "YAML graph"}, {"json": "JSON graph"}, {"py": "Python script"}


def _start_folder(tab: "Tab") -> Path:
    if tab.file.path:
        return tab.file.path.parent
    return next((path.parent for path in recent_files()), Path.cwd())


def _stem(tab: "Tab") -> str:
    name = tab.file.path.stem if tab.file.path else tab.file.title
    return re.sub(r'[\\/:*?"<>|]', "_", name)


def open_graphs(tab: "Tab") -> None:
    window = tab.main_window

    def visit(paths: list[Path]) -> None:
        for path in paths:
            window.visit(path)

    choose_files(window, "Open", _start_folder(tab), "Graphs (*.yaml *.yml *.json *.png)", visit)


def _choose_target(
    tab: "Tab", title: str, name: str, kinds: Mapping[str, str], then: Callable[[Path], object]
) -> None:
    def chosen(path: Path) -> None:
        if is_shipped(path):
            raise WireloomError("The examples are part of wireloom. Choose another folder.")
        then(path)

    start = _start_folder(tab) / name
    choose_target(tab, title, start, kinds, lambda path: tab.attempt(lambda: chosen(path)))


def _write(tab: "Tab", path: Path, then: Callable[[], object] | None, force: bool = False) -> None:
    def saved() -> None:
        tab.notify(f"Saved {path.name}.")
        if then:
            then()

    def clashed() -> None:
        ask(
            tab,
            f"{path.name} was changed by something else",
            "Saving now would overwrite that change.",
            Answer("Overwrite", lambda: _write(tab, path, then, force=True), "danger"),
            Answer("Save as…", lambda: tab.attempt(lambda: save_as(tab, then)), "primary"),
        )

    tab.file.save(path, saved, clashed, force)


def save(tab: "Tab", then: Callable[[], object] | None = None) -> None:
    if tab.file.path:
        _write(tab, tab.file.path, then)
    else:
        save_as(tab, then)


def save_as(tab: "Tab", then: Callable[[], object] | None = None) -> None:
    name = tab.file.path.name if tab.file.path else f"{_stem(tab)}.yaml"
    kinds = _JSON | _YAML if name.lower().endswith(".json") else _YAML | _JSON
    _choose_target(tab, "Save as", name, kinds, lambda path: _write(tab, path, then))


def _is_sound(tab: "Tab", deed: str) -> bool:
    tab.document.plan()
    if faults := tab.document.faults:
        tab.show_faults(f"Put right {counted(len(faults), 'fault')} before you {deed}.")
    return not faults


def _planner(tab: "Tab") -> Callable[[], Plan]:
    root, folder, path = tab.document.root, tab.document.folder, tab.document.path
    return lambda: plan_graph(root, folder, path)


def export(tab: "Tab") -> None:
    from wireloom.export import export_to

    def write(path: Path) -> None:
        if tab.file.path and path.resolve() == tab.file.path.resolve():
            raise WireloomError(f"{path.name} is the graph itself. Choose another name.")
        plan = _planner(tab)
        tab.file.perform(
            lambda: export_to(plan(), path), lambda notes: tab.report(f"Exported {path}.", notes)
        )

    if _is_sound(tab, "export"):
        taken = tab.file.path and tab.file.path.suffix.lower() == ".json"
        name = f"{_stem(tab)}{'-export' if taken else ''}.json"
        _choose_target(tab, "Export", name, _JSON | _YAML | _SCRIPT, write)


def save_as_agent(tab: "Tab") -> None:
    from wireloom.export import add_to_library

    def add(name: str) -> None:
        plan = _planner(tab)
        tab.file.perform(lambda: add_to_library(plan(), name), lambda result: added(*result))

    def added(kind: str, notes: list[str]) -> None:
        tab.document.refresh()
        tab.palette_panel.point_out(kind)
        tab.report(f"Saved as {kind}. It is in the palette, under Agents.", notes)

    def named(text: str) -> None:
        name = text.strip()
        check_name(name)
        if name in library():
            warning = "Every graph that uses it will then use this one."
            ask(
                tab,
                f"Replace the agent {name}?",
                warning,
                Answer("Replace", lambda: add(name), "primary"),
            )
        else:
            add(name)

    if not tab.document.root.outputs:
        raise WireloomError("An agent needs an output. Add one from the palette, and wire it.")
    if _is_sound(tab, "save an agent"):
        edit = LineEdit("Name of the agent")
        edit.setText(re.sub(r"[\s./\\\[\]{}=]+", "_", tab.document.root.name or _stem(tab)))
        edit.selectAll()
        answer = Answer("Save", lambda: tab.attempt(lambda: named(edit.text())), "primary")
        about = "It becomes a node that any graph can use, under this name."
        ask(tab, "Save as agent", about, answer, body=edit)


def when_safe_to_close(
    tabs: Sequence["Tab"], show: Callable[[QWidget], object], then: Callable[[], object]
) -> None:
    """Ask about each tab that has something to lose. Nothing closes unless all are answered."""
    at_stake = [tab for tab in tabs if tab.has_stake]
    if not at_stake:
        then()
        return
    tab = at_stake[0]

    def go_on() -> None:
        when_safe_to_close(at_stake[1:], show, then)

    show(tab)
    stops = "Its run stops, and can be resumed later. " if tab.runs.running else ""
    if tab.file.at_risk:
        ask(
            tab,
            f"Save {tab.file.title} before closing?",
            f"{stops}Otherwise your edits are lost.",
            Answer("Don’t save", go_on, "danger"),
            Answer("Save", lambda: tab.attempt(lambda: save(tab, go_on)), "primary"),
        )
    else:
        ask(
            tab,
            f"{tab.file.title} is still running",
            stops,
            Answer("Stop and close", go_on, "danger"),
        )

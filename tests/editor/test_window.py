"""Starting, tabs, finding things, connections, themes and access."""

import collections
import os
import subprocess
import sys

import pytest
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QWidget

from support.editor import texts, until
from support.graphs import WIRELOOM, write
from support.models import llm
from support.servers import ScriptedOllama
from wireloom.catalog import examples, installed
from wireloom.settings import load_settings
from wireloom_editor import theme
from wireloom_editor.actions import key_sequences
from wireloom_editor.commands import COMMANDS

linux = pytest.mark.skipif(sys.platform != "linux", reason="Qt brings its own libraries elsewhere")


def edit(**environment):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment |= {name: value for name, value in os.environ.items() if name not in hidden}
    return subprocess.run([*WIRELOOM, "edit"], env=environment, capture_output=True, text=True)


@linux
def test_a_missing_system_library_names_its_package(tmp_path):
    # What importing Qt does on a machine without the library.
    (tmp_path / "PySide6.py").write_text(
        "raise ImportError('libEGL.so.1: cannot open shared object file: No such file')"
    )
    done = edit(PYTHONPATH=str(tmp_path))
    assert done.returncode and "sudo apt install libegl1" in done.stderr
    assert "Traceback" not in done.stderr


@linux
def test_without_a_display_it_points_to_the_command_line():
    done = edit()
    assert done.returncode and "wireloom run" in done.stderr


def test_tabs_and_recent_files(open_editor):
    editor = open_editor(llm(), "first.json")
    editor.press("Ctrl+O")
    editor.choose_file(write(llm(), "second.json"))
    editor.press("Ctrl+Tab")
    assert editor.tab.file.title == "first.json"
    editor.press("Ctrl+W")
    assert [tab.file.title for tab in editor.window.tabs] == ["second.json"]
    later = open_editor()
    later.command("Open first.json")
    assert later.tab.file.title == "first.json"


def test_the_gallery_lists_each_example_and_opens_one_as_a_copy(open_editor):
    editor = open_editor(llm())
    editor.click("Examples")
    assert {row.value for row in editor.find("Examples").rows} >= set(examples().values())
    editor.pick("Examples", "article")
    assert editor.tab.file.title == "article" and editor.tab.file.path is None


def test_each_node_type_has_a_page_that_changes_nothing(open_editor):
    types = installed().types
    editor = open_editor({"nodes": {name: {"type": name} for name in types}})
    for name in types:
        editor.document.select([name])
        assert editor.tab.inspector.page().control("Name").text() == name
    assert not editor.tab.file.modified


def test_the_palette_adds_a_node_by_a_few_letters(open_editor):
    editor = open_editor()
    editor.press("Ctrl+N")
    editor.fill("Search nodes", "rgxrep\n")
    assert [node.type for node in editor.graph.nodes.values()] == ["regex_replace"]


def test_no_two_commands_share_keys_and_the_sheet_lists_them(open_editor):
    keys = [one.toString() for command in COMMANDS.values() for one in key_sequences(command)]
    assert [one for one, uses in collections.Counter(keys).items() if uses > 1] == []
    editor = open_editor()
    editor.press("F1")
    assert "Run to here\nCtrl+Shift+Enter" in texts(editor.dialog())


def test_macos_gets_keys_that_its_system_leaves_free(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    keys = [one.toString() for command in COMMANDS.values() for one in key_sequences(command)]
    assert len(keys) == len(set(keys)) and "Meta+Tab" in keys
    taken = {"Ctrl+Tab", "Ctrl+Shift+Tab", "Ctrl+Space", "Ctrl+H", "Ctrl+M", "Ctrl+F5", "Alt+3"}
    assert taken.isdisjoint(keys)


def test_alt_opens_a_menu(open_editor):
    editor = open_editor()
    editor.press("Alt+F")
    editor.choose("New graph")
    assert editor.tab.file.title == "untitled"


def test_the_theme_is_chosen_and_remembered(open_editor, home):
    editor = open_editor()
    try:
        editor.command("Light theme")
        assert editor.tab.inspector.grab().toImage().pixelColor(4, 4).lightness() > 240
        theme.apply("dark")
        assert open_editor().tab.inspector.grab().toImage().pixelColor(4, 4).lightness() > 240
    finally:
        theme.apply("system")


def nameless(window):
    def name(widget):
        return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)

    return [
        f"{type(one).__name__} in {type(one.parent()).__name__}"
        for one in window.findChildren(QWidget)
        if one.isVisible() and one.focusPolicy() & Qt.FocusPolicy.TabFocus
        if not one.focusProxy() and not name(one)
    ]


def test_every_control_has_an_accessible_name(open_editor, ollama):
    editor = open_editor()
    editor.run()
    for item in ("inputs.question", "outputs.answer", "count", "reply"):
        editor.select(item)
        assert not nameless(editor.window)
    editor.click("More inputs")
    editor.click("Control")
    for keys in ("Alt+1", "Alt+2", "Alt+3", "Alt+4", "Ctrl+Shift+F", "Ctrl+,"):
        editor.press(keys)
        assert not nameless(editor.window), keys


def test_no_stray_window_flashes_and_takes_the_keyboard(open_editor, ollama, qapp):
    class Watch(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Show and watched.isWidgetType() and watched.isWindow():
                shown.append(type(watched).__name__)
            return False

    shown, watch = [], Watch()
    qapp.installEventFilter(watch)
    try:
        editor = open_editor(llm())
        editor.select("ask")
        editor.click("Control")
        editor.run()
        editor.press("Alt+2", "Alt+4", "Ctrl+Shift+F", "Ctrl+,")
    finally:
        qapp.removeEventFilter(watch)
    assert shown == ["Window", "ConnectionsDialog"]


def test_f6_goes_round_the_panels(open_editor):
    editor, seen = open_editor(), []
    for _ in range(3):
        editor.press("F6")
        seen.append(editor.window.focusWidget())
    assert editor.tab.inspector.isAncestorOf(seen[0])
    assert seen[1:] == [editor.tab.palette_panel.search, editor.canvas]


def test_a_connection_is_added_tested_and_given_a_model(open_editor):
    editor = open_editor(llm())
    with ScriptedOllama(models=()) as server:
        editor.press("Ctrl+,")
        dialog = editor.dialog()
        until(lambda: dialog.connections)
        editor.click("Add")
        editor.fill("Name", "attic")
        editor.pick("Kind", "ollama")
        editor.fill("Address", server.url)
        editor.fill("Device", "gpu")
        editor.fill("Options", "tools: false, note: two words")
        editor.click("Use as the default")
        editor.click("Test")
        editor.fill("Model to pull", "fresh\n")
        editor.pick("Installed models", "fresh")
        editor.click("Close")
        saved = load_settings().connections["attic"]
        assert (saved.hosts, saved.device) == ((server.url,), "gpu")
        assert dict(saved.options) == {"tools": False, "note": "two words"}
        assert editor.run().state.run.outputs["text"] == "echo: hello"
        assert server.chats[0]["model"] == "fresh:latest"


def test_a_connection_that_is_down_says_so(open_editor, dead_url):
    editor = open_editor()
    editor.press("Ctrl+,")
    editor.pick("Connections", "ollama")
    until(lambda: dead_url.removeprefix("http://") in editor.dialog().models.state.text())

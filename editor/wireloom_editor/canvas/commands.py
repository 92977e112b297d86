"""The canvas's commands."""

from typing import TYPE_CHECKING

from wireloom_editor.actions import Command

if TYPE_CHECKING:
    from wireloom_editor.tab import Tab

COMMANDS = (
    Command("edit.undo", "Undo", lambda tab: tab.document.undo.undo(), "Edit", "Ctrl+Z"),
    Command("edit.redo", "Redo", lambda tab: tab.document.undo.redo(), "Edit", "Ctrl+Shift+Z"),
)


def context_ids(tab: "Tab") -> list[str | None]:
    return ["edit.undo"]

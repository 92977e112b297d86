"""Describing a graph, for a model to draft."""

from typing import TYPE_CHECKING

from wireloom_editor.actions import Command

if TYPE_CHECKING:
    from wireloom_editor.tab import Tab


def _describe(tab: "Tab") -> None:
    from wireloom_editor.describe.dialog import Describer

    Describer(tab)


COMMANDS = (
    Command(
        "file.describe", "Describe a graph…", _describe, "File", "Ctrl+Shift+N", icon="sparkles"
    ),
)

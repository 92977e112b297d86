"""Importing other programs' files. The commands load the rest when they are first used."""

import pkgutil

from wireloom_editor.actions import Command


def _command(name: str, title: str, icon: str) -> Command:
    offer = f"{__name__}.offers:{name}"
    return Command(
        f"file.{name}", title, lambda tab: pkgutil.resolve_name(offer)(tab), "File", icon=icon
    )


COMMANDS = (
    _command("from_file", "Import…", "file-input"),
    _command("from_clipboard", "Import from the clipboard…", "clipboard-paste"),
)

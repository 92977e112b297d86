"""Importing other programs' files. The commands load the rest when they are first used."""

from wireloom_editor.actions import Command
from wireloom_editor.features import later

COMMANDS = (
    Command("file.import", "Import…", later("importing.offers:from_file"), "File",
            icon="file-input"),
    Command("file.import_copied", "Import from the clipboard…",
            later("importing.offers:from_clipboard"), "File", icon="clipboard-paste"),
)  # fmt: skip

"""Turning another program's file into a folder of graphs. The packs' importers translate it."""

from wireloom.importing.folder import Imported, read_import, translate_text, write_import

__all__ = ["Imported", "read_import", "translate_text", "write_import"]

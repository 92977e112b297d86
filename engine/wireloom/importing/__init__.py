"""Turning another program's file into a folder of graphs. The packs' importers translate it."""

from wireloom.importing.folder import (
    Imported,
    import_text,
    is_importable,
    read_import,
    write_import,
)

__all__ = ["Imported", "import_text", "is_importable", "read_import", "write_import"]

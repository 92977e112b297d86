"""Keeping work: saving, autosave, following the disk, and what the editor remembers."""

"""Pictures and bytes that need a file of their own."""

from pathlib import Path

from wireloom.files import write_new
from wireloom.values import File, Image


def as_file(value: Image | File | bytes, stem: Path) -> Path:
    """A file is where it is. Anything else is saved as `stem` and its suffix, overwriting none."""
    if isinstance(value, File):
        return value.path
    data, suffix = (value, ".bin") if isinstance(value, bytes) else (value.data, value.suffix)
    return write_new(stem.with_name(stem.name + suffix), data, accept_same=True)

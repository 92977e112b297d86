"""Values with the content of their files and pictures, as text for another machine."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from wireloom.files import write_new
from wireloom.settings import Limits, mask
from wireloom.values import Composed, File, Image, Part, Table, confine
from wireloom.values.codec import Codec


def _swap(value: Any, change: Callable[[Any], Any]) -> Any:
    match value:
        case list() | tuple():
            return [_swap(item, change) for item in value]
        case dict():
            return {key: _swap(item, change) for key, item in value.items()}
        case Table():
            return Table(value.columns, _swap(value.rows, change))
    return change(value)


def pack(value: Any, limits: Limits, folder: Path | None = None) -> str:
    """All files in `folder` go too, whether the value names them or not. A folder stays a path."""
    names: dict[Path, str] = {}
    if folder:
        found = filter(Path.is_file, folder.rglob("*"))
        names = {path: path.relative_to(folder).as_posix() for path in found}

    def note(one: Any) -> Any:
        if isinstance(one, File) and one.path.is_file():
            names.setdefault(one.path, one.path.name)
        return Image(one.data) if isinstance(one, Image) else one

    value = _swap(value, note)
    limits.check("body_bytes", sum(path.stat().st_size for path in names), "they have {} bytes")
    files = [[File(path), name, path.read_bytes()] for path, name in names.items()]
    return mask(Codec().dumps([value, files]))


def unpack(parcel: str, folder: Path) -> Any:
    """Its files are written into `folder`, under names that overwrite nothing."""
    value, files = Codec().loads(parcel)
    moved = {}
    for file, name, content in files:
        path = confine(Composed([Part(name, typed=False)]), folder)
        moved[file] = File(write_new(path, content, accept_same=True))
    return _swap(value, lambda one: moved.get(one, one) if isinstance(one, File) else one)

"""Writing files so that a crash or a name clash loses nothing."""

import itertools
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def bundled(folder: str) -> Path:
    """The shipped `graphs` or `resources`: those of the checkout when run from one."""
    package = Path(__file__).parent
    root = (
        package.parents[1] if package.parent.name == "engine" else package.parent / "wireloom_data"
    )
    return root / folder


@contextmanager
def _temporary_beside(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        yield temporary
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def _filling(path: Path, sync: bool) -> Iterator[BinaryIO]:
    with path.open("xb") as file:
        yield file
        if sync:
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def replacing(path: Path, *, sync: bool = True) -> Iterator[BinaryIO]:
    """Replace the file whole or not at all. It keeps its permissions, and a link stays a link."""
    path = path.resolve()
    with _temporary_beside(path) as temporary:
        with _filling(temporary, sync) as file:
            yield file
        if path.exists():
            temporary.chmod(stat.S_IMODE(path.stat().st_mode))
        temporary.replace(path)


def write_atomic(path: Path, data: bytes, *, sync: bool = True) -> None:
    with replacing(path, sync=sync) as file:
        file.write(data)


def write_new(path: Path, data: bytes, *, accept_same: bool = False) -> Path:
    """Write to `path`, or to `name-2.ext` and so on if that is taken, and say which.

    With `accept_same`, a file that already holds these bytes counts as written.
    """
    with _temporary_beside(path) as temporary:
        with _filling(temporary, sync=True) as file:
            file.write(data)
        for number in itertools.count(1):
            name = path if number == 1 else path.with_stem(f"{path.stem}-{number}")
            try:
                name.touch(exist_ok=False)
            except FileExistsError:
                if accept_same and name.is_file() and name.read_bytes() == data:
                    break
            else:
                temporary.replace(name)
                break
    return name

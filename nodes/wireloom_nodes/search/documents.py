"""The documents among some files and folders."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from wireloom.errors import NodeError, WireloomError
from wireloom.pack import Context
from wireloom.values import File
from wireloom_nodes.search.passages import Passage, of_file


def _within(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise NodeError(f"cannot list {error.filename}: {error.strerror}.")

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(parent, name) for name in sorted(files) if not name.startswith((".", "~$")))
        yield from filter(Path.is_file, paths)


def read_all(
    run: Context, given: list[File], size: int, overlap: int
) -> tuple[list[Passage], list[str]]:
    """Their passages, and the files in a folder that are left out, each with the reason."""
    passages: list[Passage] = []
    skipped, seen = [], set()

    def note(source: str, said: str) -> None:
        run.log(f"{source}: {said}\n")

    for root in (one.path for one in given if one):
        for path in _within(root) if root.is_dir() else [root]:
            if path in seen:
                continue
            seen.add(path)
            run.limits.check("items", len(seen), "there are at least {} documents")
            source = path.relative_to(
                root if path != root and len(given) == 1 else root.parent
            ).as_posix()
            try:
                passages += of_file(path, source, size, overlap, run.limits, partial(note, source))
            except NodeError:
                raise
            except WireloomError as error:
                if path == root:
                    raise NodeError(f"cannot read {path}: {error}") from None
                skipped.append(f"{source}: {error}")
                run.log(f"Left out {skipped[-1]}\n")
            run.limits.check("table_rows", len(passages), "there are at least {} passages")
    return passages, skipped

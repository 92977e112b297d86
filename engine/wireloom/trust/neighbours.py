"""The modules beside a graph that its Python code would import."""

import ast
import contextlib
import importlib.machinery
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

_SUFFIXES = tuple(importlib.machinery.all_suffixes())


def _imported(code: str | bytes) -> set[str]:
    names: set[str] = set()
    with (
        contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        for one in ast.walk(ast.parse(code)):
            if isinstance(one, ast.Import):
                names.update(alias.name for alias in one.names)
            elif isinstance(one, ast.ImportFrom) and one.module and not one.level:
                names.add(one.module)
    return {name.partition(".")[0] for name in names}


def _files(entry: Path) -> Iterator[Path]:
    for path in sorted(entry.rglob("*")) if entry.is_dir() else [entry]:
        if path.name.endswith(_SUFFIXES) and "__pycache__" not in path.parts and path.is_file():
            yield path


class Neighbours:
    """Code runs with the graph's folder first on its path. So a module there that has the name of
    an installed one counts too: any library could import it."""

    def __init__(self, folder: Path) -> None:
        self._entries: dict[str, list[Path]] = {}
        self._read: dict[Path, tuple[bytes, set[str]]] = {}
        with contextlib.suppress(OSError):
            for entry in folder.iterdir():
                if entry.name.endswith(_SUFFIXES) or entry.is_dir():
                    self._entries.setdefault(entry.name.partition(".")[0], []).append(entry)
        elsewhere = [one for one in sys.path if one and Path(one).resolve() != folder.resolve()]
        self._shadows = {
            name
            for name, entries in self._entries.items()
            if any(entry.is_file() or (entry / "__init__.py").exists() for entry in entries)
            and (
                name in sys.stdlib_module_names
                or importlib.machinery.PathFinder.find_spec(name, elsewhere)
            )
        }

    def used_by(self, code: str) -> dict[Path, bytes]:
        wanted = self._shadows | (_imported(code) if self._entries and "import" in code else set())
        seen, found = set[str](), {}
        while names := (wanted - seen) & self._entries.keys():
            seen |= names
            for path in (
                file for name in names for entry in self._entries[name] for file in _files(entry)
            ):
                with contextlib.suppress(OSError):
                    if path not in self._read:
                        data = path.read_bytes()
                        self._read[path] = data, _imported(data)
                    found[path], imported = self._read[path]
                    wanted |= imported
        return dict(sorted(found.items()))

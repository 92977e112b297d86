"""What the editor remembers between starts. Several editors may share it."""

import contextlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from wireloom.files import write_atomic
from wireloom.settings import home, make_home

T = TypeVar("T")
_FORMAT = 1
_NAME = "editor.json"
_RECENT = 12


def _read() -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError):
        data = json.loads((home() / _NAME).read_bytes())
        if isinstance(data, dict):
            return data
    return {}


def preference(key: str, usual: T) -> T:
    data = _read()
    value = data.get(key) if data.get("version") == _FORMAT else None
    return value if isinstance(value, type(usual)) else usual


def _update(change: Callable[[], dict[str, Any]]) -> None:
    import filelock

    # Not being able to remember a window's size is no reason to get in the user's way.
    with contextlib.suppress(OSError), filelock.FileLock(make_home() / "editor.lock", timeout=1):
        data = {"version": _FORMAT, **_read()}
        if data["version"] == _FORMAT:
            write_atomic(home() / _NAME, json.dumps(data | change()).encode(), sync=False)


def remember(**values: Any) -> None:
    _update(lambda: values)


def _recent() -> list[str]:
    return [str(path) for path in preference("recent", list[Any]())]


def recent_files() -> list[Path]:
    return [path for path in map(Path, _recent()) if path.is_file()]


def remember_file(path: Path) -> None:
    _update(lambda: {"recent": list(dict.fromkeys([str(path), *_recent()]))[:_RECENT]})

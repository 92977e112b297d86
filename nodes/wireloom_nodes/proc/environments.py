"""An environment for each distinct inline script metadata, built once with uv and then kept."""

import asyncio
import hashlib
import platform
import sys
from pathlib import Path

from wireloom.errors import NodeError
from wireloom.pack import Context
from wireloom.settings import make_home
from wireloom_nodes.workers import Worker

_INSTALLER = Path(__file__).with_name("installer.py")


def _requirements(metadata: str) -> tuple[str, list[str]]:
    """What to give uv as the Python, and the packages."""
    import tomllib

    from packaging.specifiers import SpecifierSet

    data = tomllib.loads(metadata)
    versions = SpecifierSet(data.get("requires-python", ""))
    ours = versions.contains(platform.python_version(), prereleases=True)
    return sys.executable if ours else f"{versions},>=3.11", sorted(data.get("dependencies", []))


class Environments:
    def __init__(self) -> None:
        self._locks: dict[Path, asyncio.Lock] = {}
        self._failed: dict[Path, tuple[float, NodeError]] = {}
        self._ready: dict[tuple[str, float], str] = {}

    async def interpreter(self, metadata: str, run: Context) -> str:
        if (metadata, run.began) not in self._ready:
            python = await self._prepare(metadata, run)
            self._ready = {key: path for key, path in self._ready.items() if key[1] == run.began}
            self._ready[metadata, run.began] = python
        return self._ready[metadata, run.began]

    async def _prepare(self, metadata: str, run: Context) -> str:
        base, packages = _requirements(metadata)
        if base == sys.executable and not packages:
            return base
        name = hashlib.sha256(repr((base, sys.version, metadata)).encode()).hexdigest()[:16]
        folder = make_home() / "environments" / name
        python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
        if not (folder / "ready").exists() or not python.exists():
            with run.waiting(f"installing {', '.join(packages) or 'Python'}"):
                async with self._locks.setdefault(folder, asyncio.Lock()):
                    await self._build(folder, python, base, metadata, run)
        return str(python)

    async def _build(
        self, folder: Path, python: Path, base: str, metadata: str, run: Context
    ) -> None:
        if (folder / "ready").exists() and python.exists():
            return
        # Otherwise each of 2,000 items would try the same hopeless install in turn.
        began, error = self._failed.get(folder, (None, None))
        if error and began == run.began and not run.attempt:
            raise NodeError(str(error), error.detail)
        worker = await Worker.start(_INSTALLER)
        try:
            problem = await worker.request([str(folder), str(python), base, metadata])
        finally:
            await worker.close()
        if problem:
            message = (
                "its packages could not be installed. Check their names in its script metadata."
            )
            self._failed[folder] = (run.began, NodeError(message, problem))
            raise self._failed[folder][1]

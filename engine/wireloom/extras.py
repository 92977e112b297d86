"""The heavy parts that a plain install leaves out, and installing them."""

import importlib
import importlib.util
import re
import sys

from wireloom.errors import WireloomError, suggest

_COMMAND = re.compile(r"`wireloom install (\w+)`")


def require(extra: str, what: str, *modules: str) -> None:
    """Refuse `what`, and name the extra, unless these top-level modules are installed."""
    if not all(map(importlib.util.find_spec, modules)):
        importlib.invalidate_caches()
        if not all(map(importlib.util.find_spec, modules)):
            raise WireloomError(f"{what} needs an extra. Add it with `wireloom install {extra}`.")


def named_in(message: str) -> str | None:
    """The extra that a message from `require` asks for."""
    found = _COMMAND.search(message)
    return found[1] if found and found[1] in extras() else None


def extras() -> dict[str, list[str]]:
    """The requirements of each."""
    from importlib.metadata import metadata

    from packaging.requirements import Requirement

    package = metadata("wireloom")
    requirements = [Requirement(text) for text in package.get_all("Requires-Dist", [])]
    return {
        extra: [
            str(one).partition(";")[0]
            for one in requirements
            if one.marker and one.marker.evaluate({"extra": extra}) and not one.marker.evaluate()
        ]
        for extra in package.get_all("Provides-Extra", [])
        if extra != "dev"
    }


def is_installed(extra: str) -> bool:
    from importlib.metadata import distributions

    from packaging.requirements import Requirement

    return all(any(distributions(name=Requirement(one).name)) for one in extras()[extra])


def install_command(extra: str) -> list[str]:
    """It names the libraries, not wireloom, which may have come from a clone."""
    known = extras()
    if extra not in known:
        raise WireloomError(f"There is no extra '{extra}'.{suggest(extra, known, 'There are')}")
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-m", "pip", "install", *known[extra]]
    return [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable, *known[extra]]

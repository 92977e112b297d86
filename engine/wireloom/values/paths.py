"""Paths that are partly or wholly wired in, and so may have been written by a model."""

import re
from pathlib import Path

from wireloom.errors import WireloomError
from wireloom.values.objects import Composed, File


def confine(path: Composed, base: Path) -> Path:
    """Resolve against `base`. Wired text cannot leave the folder that the author typed before it.

    A wired `file` value at the start counts as typed: a person or their own code chose it.
    """
    parts = [part for part in path.parts if part.text]
    chosen = ""
    for index, part in enumerate(parts):
        if not part.typed and not (index == 0 and isinstance(part.value, File)):
            break
        chosen += part.text
    else:
        return base / Path(path).expanduser()
    typed_folder = re.sub(r"[^/\\]*$", "", chosen)
    folder = base / Path(typed_folder).expanduser()
    whole = folder / path[len(typed_folder) :].replace("\\", "/")
    if "\0" in path or not whole.resolve().is_relative_to(folder.resolve()):
        raise WireloomError(
            f"the wired path {str(path)!r} leaves its folder, {folder}. Type the folder into "
            "the node, or pass the path as a value of type file."
        )
    return whole

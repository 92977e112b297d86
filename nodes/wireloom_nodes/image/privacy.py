"""What a picture must not tell whoever gets it: keys, and where files are on this machine."""

import os
import re
from pathlib import Path
from typing import Any

from wireloom.settings import mask

_SECRET_NAME = r"(?:api[-_]?key|secret(?:[-_]key)?|token|passw(?:or)?d|authorization)"
_SECRETS = (
    re.compile(
        rf"""({_SECRET_NAME}["']?(?: *: *str)? *[:=] *["'])(?!\{{)[^"'\n]+""", re.IGNORECASE
    ),
    re.compile(r"(\bBearer )[\w.~+/=-]{8,}"),
    re.compile(r"()\b(?:sk-|hf_|gh[pousr]_|xox[abp]-|AKIA)[\w-]{16,}"),
    re.compile(r"(://[^\s/:@]*):(?!\{\{)[^\s/]+(?=@)"),
)
# Away from Windows, Q:\n is a line of some code's prompt, not a drive.
_DRIVE = r"[A-Za-z]:(?:/|\\)" if os.name == "nt" else r"[A-Za-z]:(?:/|\\(?![nt]))"
_START = rf"(?:{_DRIVE}|\\\\(?=\w+\\)|~[\\/]|(?:\.\.[\\/])+|/(?=[\w.-]+/))"
_PATHS = (
    # With spaces in it: all of a value, or of a quotation.
    re.compile(rf"(?:^|(?<=[\"'])){_START}[^\"'\n]*(?=\Z|[\"'])"),
    re.compile(rf"(?:(?<=:///)|(?<=file://)|(?<![\w/\\.}}])(?<!:(?=//))){_START}[^\s\"'<>]*"),
)
_HOMES = ("home", "Users", "Volumes", "mnt", "media")


def _last_name(found: re.Match[str]) -> str:
    path = found[0]
    # What starts with no folder of this machine is the path of a URL.
    top = path.split("/")[1] if path[0] == "/" else ""
    if top and top not in _HOMES and not Path("/", top[:100]).is_dir():
        return path
    return re.split(r"[\\/]+", path.rstrip("\\/"))[-1]


def shareable(value: Any) -> Any:
    """Data with no key in its texts, and only the last name of each absolute path."""
    if isinstance(value, dict):
        return {key: shareable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [shareable(item) for item in value]
    if type(value) is not str:
        return value
    value = mask(value)
    for secret in _SECRETS:
        value = secret.sub(r"\1", value)
    for path in _PATHS:
        value = path.sub(_last_name, value)
    return value

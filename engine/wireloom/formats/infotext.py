"""AUTOMATIC1111's `parameters` text, in terms of the inputs of an `image` node."""

import contextlib
import json
import re
from collections.abc import Mapping
from typing import Any

KEY = "parameters"
_NEGATIVE = "Negative prompt:"
_PAIR = re.compile(r' ?(\w[\w /-]{0,60}): *("(?:\\.|[^\\"])*+"|[^,]*)(?:,|$)')
_FIELDS: dict[str, tuple[str, type]] = {
    "Steps": ("steps", int),
    "Sampler": ("sampler", str),
    "CFG scale": ("guidance", float),
    "Seed": ("seed", int),
    "Model": ("model", str),
}
_NO_SETTINGS = ("Size", "Schedule type", "Model hash", "Version", "Lora hashes", "TI hashes")


def _quoted(value: object) -> str:
    text = f"{value:g}" if isinstance(value, float) else str(value)
    return json.dumps(text, ensure_ascii=False) if re.search(r'[,:\n"]', text) else text


def write(values: Mapping[str, Any]) -> str:
    pairs = {label: values.get(port) for label, (port, _) in _FIELDS.items()}
    pairs["Size"] = f"{values['width']}x{values['height']}"
    pairs["Denoising strength"] = values.get("strength")
    lines = [
        " ".join([values["prompt"], *(f"<lora:{lora}>" for lora in values.get("loras", ()))]),
        *([f"{_NEGATIVE} {values['negative']}"] if values.get("negative") else []),
        ", ".join(f"{key}: {_quoted(v)}" for key, v in pairs.items() if v not in (None, "")),
    ]
    return "\n".join(lines)


def _pairs(line: str) -> dict[str, str]:
    pairs, start = {}, 0
    while start < len(line):
        if not (pair := _PAIR.match(line, start)):
            start = line.find(",", start) + 1 or len(line)
            continue
        pairs[pair[1]], start = pair[2].strip(), pair.end()
        if pair[2].startswith('"'):
            with contextlib.suppress(ValueError):
                pairs[pair[1]] = json.loads(pair[2])
    return pairs


def read(text: str) -> tuple[dict[str, Any], list[str]]:
    """The inputs, and the settings for which there is no input."""
    *lines, last = text.strip().replace("\r\n", "\n").split("\n")
    pairs = _pairs(last)
    if len(pairs) < 3:
        lines, pairs = [*lines, last], {}
    prompt, _, negative = "\n".join(["", *lines]).partition(f"\n{_NEGATIVE}")
    values: dict[str, Any] = {"prompt": prompt.strip(), "negative": negative.strip()}
    if size := re.fullmatch(r"(\d{1,6})x(\d{1,6})", pairs.get("Size", "")):
        values |= {"width": int(size[1]), "height": int(size[2])}
    for label, (port, kind) in _FIELDS.items():
        with contextlib.suppress(KeyError, ValueError):
            values[port] = kind(pairs[label])
    if "sampler" in values and pairs.get("Schedule type", "Automatic") != "Automatic":
        values["sampler"] += f" {pairs['Schedule type']}"
    others = [f"{k}: {v}" for k, v in pairs.items() if k not in _FIELDS and k not in _NO_SETTINGS]
    return {port: value for port, value in values.items() if value != ""}, others

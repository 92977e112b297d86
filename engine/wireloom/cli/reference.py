"""A signature in words, for `nodes` and `run GRAPH --help`."""

import json
from collections.abc import Iterator

from wireloom.signature import Port, Signature
from wireloom.values import to_json


def port_notes(port: Port) -> str:
    notes = [port.help] if port.help else []
    if port.choices:
        notes.append(f"One of {', '.join(map(str, port.choices))}.")
    if not port.required and port.default not in (None, ""):
        default = json.dumps(to_json(port.default), ensure_ascii=False)
        notes.append(f"Default: {default if len(default) <= 80 else default[:79] + '…'}")
    return " ".join(notes)


def port_lines(signature: Signature) -> Iterator[str]:
    if signature.help:
        yield f"\n{signature.help.strip()}"
    for title, ports in (("inputs", signature.inputs), ("outputs", signature.outputs)):
        required = ", required" if title == "inputs" else ""
        heads = [
            f"{port.name} ({port.type}{required if port.required else ''})"
            for port in ports.values()
        ]
        if heads:
            yield f"\n{title}:"
        for head, port in zip(heads, ports.values(), strict=True):
            yield f"  {head:<{max(map(len, heads))}}  {port_notes(port)}".rstrip()

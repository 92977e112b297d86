"""A picture remembers how it was made: its `parameters`, and the graph that led to it."""

import asyncio
import json
import re
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from wireloom.export import export
from wireloom.formats import infotext, picture_file, png
from wireloom.graph import from_data, to_data
from wireloom.pack import Context, Origin
from wireloom.settings import Limits
from wireloom.values import File, Image, to_json, unspell
from wireloom_nodes.image.narrowing import Narrowing, Seeds
from wireloom_nodes.image.pixels import encoded, opened, pixel_work
from wireloom_nodes.image.privacy import shareable

LONGEST_INPUT = 2000
"""A longer text given to a run is a document, not a setting."""

LARGEST_GRAPH = 2**20
_ADDRESS_PART = re.compile(r"\[[^\]]*\]|[^/\[]+")
_WITHHELD = object()


class _Record:
    def __init__(self, origin: Origin) -> None:
        self.seeds: Seeds = {
            name: {"": seed}
            for name, outputs in origin.given.items()
            if type(seed := outputs.get("seed")) is int
            and origin.plan.graph.nodes[name].type in ("image", "comfyui")
        }
        self.reading = asyncio.Lock()
        self.narrowing: Narrowing | None = None


class _Records(weakref.WeakKeyDictionary[Origin, _Record]):
    def __init__(self, _: Limits) -> None:
        super().__init__()

    async def close(self) -> None:
        self.clear()


def _record(run: Context) -> _Record:
    records = run.shared(_Records)
    return records.get(run.origin) or records.setdefault(run.origin, _Record(run.origin))


def _address(run: Context) -> list[str] | None:
    """None within a call, whose arguments are not in the graph."""
    parts = [part for part in _ADDRESS_PART.findall(run.at) if not part.startswith("[try ")]
    return None if any(part.startswith("[call ") for part in parts) else parts


def note_seed(run: Context, seed: int) -> None:
    """For the pictures that are made from this node's."""
    if address := _address(run):
        branch = _record(run).seeds
        for part in address:
            branch = branch.setdefault(part, {})
        branch[""] = seed


def _setting(value: Any, from_file: bool) -> Any:
    """An input's value as a default, if it is no content."""
    if isinstance(value, list):
        items = [_setting(item, from_file) for item in value]
        return _WITHHELD if any(item is _WITHHELD for item in items) else items
    if isinstance(value, File):
        return value.path.name
    if isinstance(value, Image) and isinstance(value.source, Path):
        return value.source.name
    if from_file:
        return _WITHHELD
    if isinstance(value, str):
        return shareable(str(value)) if len(value) <= LONGEST_INPUT else _WITHHELD
    return value if isinstance(value, int | float | None) else _WITHHELD


def _narrowing(origin: Origin) -> Narrowing:
    graph = from_data(shareable(to_data(export(origin.plan).graph)), [])
    inputs = {name: dict(spec) for name, spec in graph.inputs.items()}
    shown = {name: unspell(spec.get("default")) for name, spec in inputs.items()}
    for name, value in origin.inputs.items():
        setting = _setting(value, name in origin.from_files)
        inputs[name]["default"] = shown[name] = setting
        if setting is _WITHHELD:
            del inputs[name]["default"], shown[name]
    return Narrowing(replace(graph, inputs=inputs), shown)


async def _graph_text(run: Context, port: Sequence[str]) -> str | None:
    record, address = _record(run), _address(run)
    if not address:
        return None
    async with record.reading:
        record.narrowing = record.narrowing or await run.thread(_narrowing, run.origin)
    graph = record.narrowing.graph(address, port, record.seeds)
    text = json.dumps(to_json(unspell(to_data(graph))), separators=(",", ":"))
    if len(text) > LARGEST_GRAPH:
        run.log("The graph is over 1 MiB, so the picture does not carry it.\n")
        return None
    return text


def parameters(facts: Mapping[str, Any]) -> str:
    loras = [shareable(str(lora)) for lora in facts["loras"]]
    return infotext.write(shareable(dict(facts)) | {"loras": loras})


async def stamp(
    run: Context,
    image: Image,
    parameters: str | None,
    seed: int | None = None,
    port: Sequence[str] = ("image",),
) -> Image:
    """The picture as a PNG that says how it was made, and nothing that its server wrote."""
    if seed is not None:
        note_seed(run, seed)
    texts = {infotext.KEY: parameters, picture_file.GRAPH_KEY: await _graph_text(run, port)}

    def write() -> Image:
        plain = image if image.format == "png" else encoded(opened(image, run.limits))
        return Image(png.with_text(plain.data, {key: text for key, text in texts.items() if text}))

    return await pixel_work(run, write)


def _told(images: Sequence[Image], limits: Limits) -> tuple[bool, str | None]:
    for image in images:
        if image.format == "png":
            keys = infotext.KEY, picture_file.GRAPH_KEY
            try:
                said, graph = (png.read_text(image.data, key, limits.graph_bytes) for key in keys)
            except ValueError:
                continue
            if said or graph:
                return True, shareable(said) if len(images) == 1 else None
    return False, None


async def pass_on(run: Context, result: Image, sources: Sequence[Image]) -> Image:
    """What is made from painted pictures remembers too. An edited photo says nothing."""
    painted, said = await pixel_work(run, _told, sources, run.limits)
    return await stamp(run, result, said) if painted else result

"""Models from Hugging Face, kept in its usual cache, or from a folder."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from wireloom.errors import NodeError
from wireloom.pack import Context
from wireloom_nodes.workers import Worker

HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_SCRIPT = Path(__file__).with_name("hub_worker.py")
# Plain HTTP reports its bytes steadily; the Xet transfer does so in bursts, on two bars.
_PLAIN_DOWNLOAD = {"HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


def _is_whole(folder: Path) -> bool:
    index = folder / "model.safetensors.index.json"
    try:
        weights = json.loads(index.read_bytes())["weight_map"].values()
    except (OSError, ValueError, KeyError):
        weights = ["model.safetensors"]
    needed = {"config.json", "tokenizer.json", "tokenizer_config.json", *weights}
    return all((folder / name).is_file() for name in needed)


def _cached(name: str) -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}")


def snapshot(name: str) -> Path | None:
    """The folder in the cache with as much of the model as has been downloaded."""
    cached = _cached(name)
    try:
        return cached / "snapshots" / (cached / "refs" / "main").read_text().strip()
    except OSError:
        return None


def on_disk(name: str) -> Path | None:
    """The model's folder, or None if it must be downloaded first. It never uses the network."""
    folder = Path(name).expanduser()
    if _is_whole(folder):
        return folder.absolute()
    if not HUB_NAME.fullmatch(name) or ".." in name or "--" in name:
        raise NodeError(
            f"'{name}' is neither a Hugging Face name, like HuggingFaceTB/SmolLM2-360M-Instruct, "
            "nor a folder with a model's config, tokenizer and safetensors files."
        )
    cached = snapshot(name)
    return cached if cached and _is_whole(cached) else None


def fingerprint(folder: Path) -> str:
    """Changes whenever the model's files do, without reading gigabytes."""
    import hashlib

    files = [(path.name, path.stat()) for path in sorted(folder.iterdir()) if path.is_file()]
    facts = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in files]
    return f"{folder} {hashlib.sha256(ascii(facts).encode()).hexdigest()}"


async def download(run: Context, name: str, files: Sequence[str] = ()) -> Path:
    """These files, or else those of a chat model. In a worker, since nothing else can stop the
    hub's client halfway through a file."""

    def hear(kind: str, data: Any) -> None:
        if kind == "progress":
            done, total = data
            run.progress(done, total, f"downloading {done / 1e6:,.0f} of {total / 1e6:,.0f} MB")

    blobs = _cached(name) / "blobs"
    not_ours = set(blobs.glob("*.incomplete"))
    worker = await Worker.start(_SCRIPT, env=_PLAIN_DOWNLOAD)
    try:
        result = await worker.request([name, list(files)], hear)
    finally:
        await worker.close()
        # The hub never resumes these, so each Stop would leave up to gigabytes behind.
        for part in set(blobs.glob("*.incomplete")) - not_ours:
            part.unlink(missing_ok=True)
    if "error" in result:
        raise NodeError(f"cannot download '{name}': {result['error']}", result.get("detail", ""))
    return Path(result["folder"])

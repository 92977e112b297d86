"""Where the embedded back end's weights are: a path, the models folder, or Hugging Face."""

import hashlib
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from wireloom.errors import NodeError
from wireloom_nodes.clients import hub
from wireloom_nodes.clients.image import names

HUB_FILE = re.compile(r"(?!.*(?:\.\.|--))(\w[\w.-]*/\w[\w.-]*)(?:/(.+\.(?:safetensors|pth)))?")
_INDEXES = {"model": "model_index.json", "ControlNet": "config.json"}
_COMPONENT = re.compile(r"(unet|transformer|vae|scheduler|text_encoder|tokenizer)(_\d)?")
_WEIGHT = re.compile(r"(diffusion_pytorch_)?model(\.fp16)?(-\d+-of-\d+)?\.safetensors")
_FOLDERS = {
    "model": ("checkpoints", "stable-diffusion", "diffusers"),
    "LoRA": ("loras", "lora"),
    "ControlNet": ("controlnet",),
    "upscaler": ("upscale_models", "esrgan", "realesrgan"),
}
"""As ComfyUI and AUTOMATIC1111 name them, so that their `models` folder can be used as it is."""


def _endings(part: str) -> tuple[str, ...]:
    # Upscalers are published as .pth, of which their loader reads only the tensors.
    return (".safetensors", ".pth") if part == "upscaler" else (".safetensors",)


def _is_model(path: Path, part: str) -> bool:
    if path.is_dir():
        return part in _INDEXES and (path / _INDEXES[part]).is_file()
    return path.suffix.lower() in _endings(part) and path.is_file()


def in_folder(models: Path, part: str) -> dict[str, Path]:
    """Those of one kind in the models folder, by name."""
    found: dict[str, Path] = {}
    for folder in sorted(models.glob("*")):
        if folder.name.casefold() in _FOLDERS[part]:
            whole: list[Path] = []
            for path in sorted(folder.rglob("*")):
                if _is_model(path, part) and not any(map(path.is_relative_to, whole)):
                    found[path.relative_to(folder).as_posix()] = path
                    whole += [path] if path.is_dir() else []
    return found


def on_disk(name: str, part: str, base: Path, models: Path) -> Path | None:
    """Its file or folder, or None if it must be downloaded first. It never uses the network."""
    path = base / Path(name).expanduser()
    if _is_model(path, part):
        return path
    if path.exists():
        folder = f", or a folder with a {_INDEXES[part]}" if part in _INDEXES else ""
        raise NodeError(f"{path} is no {part}. Give a {' or '.join(_endings(part))} file{folder}.")
    known = in_folder(models, part)
    if found := names.find(name, known):
        return known[found]
    if not (named := HUB_FILE.fullmatch(name)):
        raise names.absent(f"the folder {models / _FOLDERS[part][0]}", part, name, known)
    snapshot = hub.snapshot(named[1])
    if snapshot is None:
        return None
    present = [file.relative_to(snapshot).as_posix() for file in snapshot.rglob("*.*")]
    last = needed(name, part, present)[-1:]
    if not last:
        return None
    return snapshot if last[0] in _INDEXES.values() else snapshot / last[0]


def _one_variant(files: Iterable[str]) -> list[str]:
    """Half precision where there is a choice: it is half the download."""
    weights = [file for file in files if _WEIGHT.fullmatch(file.rpartition("/")[2])]
    return [file for file in weights if ".fp16" in file] or weights


def needed(name: str, part: str, files: Collection[str]) -> list[str]:
    """Which of a repository's files make up the model; none if they do not make a whole one.

    The file that marks it as a model is last, so that half a download is never taken for one.
    """
    if file := "/".join(name.split("/")[2:]):
        return [file] if file in files else []
    top = [file for file in files if "/" not in file]
    if part == "ControlNet" and "config.json" in files and (weights := _one_variant(top)):
        return [*weights, "config.json"]
    if part != "model" or _INDEXES[part] not in files:
        single = [file for file in top if file.endswith(_endings(part))]
        return single if len(single) == 1 else []
    chosen = []
    for folder in filter(_COMPONENT.fullmatch, sorted({file.split("/")[0] for file in files})):
        inside = [file for file in files if file.startswith(f"{folder}/")]
        if f"{folder}/config.json" in inside and not _one_variant(inside):
            return []
        chosen += [file for file in inside if file.endswith((".json", ".txt", ".model"))]
        chosen += _one_variant(inside)
    return [*chosen, _INDEXES[part]] if chosen else []


def download_list(name: str, part: str) -> dict[str, int]:
    """The files to fetch from Hugging Face, with their sizes."""
    from huggingface_hub import HfApi, errors

    repository = "/".join(name.split("/")[:2])
    try:
        listed = HfApi().model_info(repository, files_metadata=True, timeout=20).siblings or []
    except errors.RepositoryNotFoundError:
        raise NodeError(f"there is no file, and no model on Hugging Face, '{name}'.") from None
    except Exception as error:
        advice = f"cannot ask Hugging Face for '{name}'. Check the network, and run again."
        raise NodeError(advice, f"{type(error).__name__}: {error}"[:400]) from None
    sizes = {file.rfilename: file.size or 0 for file in listed}
    if not (files := needed(name, part, sizes)):
        raise NodeError(
            f"'{name}' is not one {part} in safetensors files. Choose another, or name one of its "
            f"files, as in {repository}/FILE.safetensors."
        )
    return {file: sizes[file] for file in files}


def fingerprint(paths: Iterable[Path]) -> str:
    """Changes whenever the files do, without reading gigabytes."""
    files = [file for path in paths for file in (path, *sorted(path.rglob("*"))) if file.is_file()]
    facts = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()

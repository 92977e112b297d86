"""The process that downloads a model: only the files that running it needs."""

import shutil
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, constants, errors, hf_hub_download
from huggingface_hub.utils.tqdm import tqdm

Send = Callable[[str, Any], None]

_BYTES_PER_REPORT = 1_000_000
# In this order, so that a model with all its weights has everything else too.
NEEDED = (
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "chat_template.*",
    "model.safetensors.index.json",
    "model*.safetensors",
)


def _fetch(name: str, files: list[str], send: Send) -> dict[str, str]:
    listed = HfApi().model_info(name, files_metadata=True).siblings or []
    sizes = {
        file.rfilename: file.size or 0
        for pattern in NEEDED
        for file in listed
        if fnmatch(file.rfilename, pattern) and "/" not in file.rfilename
    }
    if files:
        known = {file.rfilename: file.size or 0 for file in listed}
        sizes = {file: known.get(file, 0) for file in files}
    elif "tokenizer.json" not in sizes or not any(file.endswith(".safetensors") for file in sizes):
        return {"error": "it has no safetensors weights and tokenizer.json. Run it on Ollama."}
    done, total, told = 0, sum(sizes.values()), 0.0
    cache = Path(constants.HF_HUB_CACHE)
    cache.mkdir(parents=True, exist_ok=True)
    if shutil.disk_usage(cache).free < total:
        return {"error": f"it needs {total / 1e9:.1f} GB free in {cache}. Make room there."}

    class Bar(tqdm):
        def __init__(self, *_: Any, initial: int = 0, **__: Any) -> None:
            super().__init__(disable=True, initial=initial)  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            nonlocal told
            self.n += n or 0
            if done + self.n - told >= _BYTES_PER_REPORT:
                told = done + self.n
                send("progress", [min(told, total), total])

    for file, size in sizes.items():
        path = hf_hub_download(name, file, tqdm_class=Bar)
        done += size
        send("progress", [done, total])
    return {"folder": str(Path(path).parents[file.count("/")])}


def handle(request: tuple[str, list[str]], send: Send) -> dict[str, str]:
    try:
        return _fetch(*request, send)
    except errors.GatedRepoError:
        return {"error": "it is gated. Accept its terms on huggingface.co, and set HF_TOKEN."}
    except errors.RepositoryNotFoundError:
        return {"error": "Hugging Face has no such model. Check its name."}
    except Exception as error:
        advice = "check the network and the disk, and run again. Or use Ollama."
        return {"error": advice, "detail": f"{type(error).__name__}: {error}"[:400]}

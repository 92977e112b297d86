"""The embedded model: a sentence encoder in ONNX form, from Hugging Face or a folder."""

import asyncio
import contextlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from wireloom.errors import NodeError
from wireloom.pack import Context
from wireloom.settings import Limits
from wireloom_nodes.clients.embed.vectors import Vectors
from wireloom_nodes.clients.hub import HUB_NAME

_FILES = ("tokenizer.json", "onnx/model.onnx")
_POOLING = "1_Pooling/config.json"
_WINDOW = 256
"""What small encoders were trained on. A longer text is the mean of its stretches."""


def _on_disk(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    folder = Path(name).expanduser()
    if not folder.is_dir() and HUB_NAME.fullmatch(name):
        tokenizer = try_to_load_from_cache(name, _FILES[0])
        if not isinstance(tokenizer, str):
            return None
        folder = Path(tokenizer).parent
        return folder if (folder / _FILES[1]).is_file() else None
    if not all((folder / file).is_file() for file in _FILES):
        raise NodeError(
            f"'{name}' is neither a Hugging Face name nor a folder with {' and '.join(_FILES)}."
        )
    return folder.absolute()


def _download(name: str) -> Path:
    from huggingface_hub import errors, hf_hub_download, utils

    utils.disable_progress_bars()
    try:
        paths = [hf_hub_download(name, file) for file in _FILES]
    except (errors.RemoteEntryNotFoundError, errors.RepositoryNotFoundError):
        raise NodeError(f"Hugging Face has no '{name}' with {_FILES[1]}. Check the name.") from None
    except Exception as error:
        advice = "Check the network and run again, or choose an embedding model on Ollama."
        raise NodeError(f"cannot download '{name}'. {advice}", repr(error)[:400]) from None
    with contextlib.suppress(Exception):  # many models have none, and pool by the mean
        hf_hub_download(name, _POOLING)
    return Path(paths[0]).parent


class Encoder:
    def __init__(self, name: str, folder: Path) -> None:
        weights = (folder / _FILES[1]).stat()
        self.name, self._folder = name, folder
        self.identity: str | None = f"{folder} {weights.st_size} {weights.st_mtime_ns}"
        self._session: Any = None
        self._turn = asyncio.Lock()

    def _load(self) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        import tokenizers

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            described = json.loads((self._folder / _FILES[0]).read_bytes())
            whole = json.dumps(described | {"truncation": None, "padding": None})
            tokenizer: Any = tokenizers.Tokenizer.from_str(whole)
            # Version 1 compiles a tokenizer before use. transformers can hold it at an older one.
            self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
            pooling = self._folder / _POOLING
            pools = json.loads(pooling.read_bytes()) if pooling.exists() else {}
            self._by_first_token = pools.get("pooling_mode_cls_token")
            self._session = onnxruntime.InferenceSession(str(self._folder / _FILES[1]), options)
        except Exception as error:
            raise NodeError(f"cannot load '{self.name}' from {self._folder}.", str(error)) from None

    def _encode(self, text: str) -> Vectors:
        first, *tokens, last = self._tokenizer.encode(text).ids
        total: Any = 0
        for start in range(0, len(tokens) or 1, _WINDOW - 2):
            ids = np.array([[first, *tokens[start : start + _WINDOW - 2], last]], np.int64)
            given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            feed = {port.name: given[port.name] for port in self._session.get_inputs()}
            states = self._session.run(None, feed)[0][0]
            total += states[0] if self._by_first_token else states.sum(axis=0)
        return np.asarray(total, np.float32)

    def _encode_all(self, texts: list[str]) -> Vectors:
        if not self._session:
            self._load()
        return np.stack(list(map(self._encode, texts)))

    async def embed(self, run: Context, texts: list[str]) -> Vectors:
        async with self._turn:
            return await run.thread(self._encode_all, texts)


class Encoders:
    def __init__(self, _: Limits) -> None:
        self._found: dict[str, Encoder] = {}
        self._fetching = asyncio.Lock()

    async def find(self, run: Context, name: str) -> Encoder:
        async with self._fetching:
            if name not in self._found:
                if not (folder := await run.thread(_on_disk, name)):
                    with run.waiting(f"downloading {name}, once"):
                        folder = await run.thread(_download, name)
                self._found[name] = Encoder(name, folder)
        return self._found[name]

    async def close(self) -> None:
        self._found.clear()

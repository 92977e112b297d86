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
from wireloom_nodes.clients import hub
from wireloom_nodes.clients.embed import DEFAULT_MODEL
from wireloom_nodes.clients.embed.vectors import Vectors

_FILES = ("tokenizer.json", "onnx/model.onnx")
_POOLING = "1_Pooling/config.json"
_WINDOW = 256
"""What small encoders were trained on. A longer text is the mean of its stretches."""


def _on_disk(name: str) -> Path | None:
    folder: Path | None = Path(name).expanduser()
    if is_named := not Path(name).expanduser().is_dir() and hub.HUB_NAME.fullmatch(name):
        folder = hub.snapshot(name)
    if folder and all((folder / file).is_file() for file in _FILES):
        return folder.absolute()
    if not is_named:
        raise NodeError(
            f"'{name}' is neither a Hugging Face name nor a folder with {' and '.join(_FILES)}."
        )
    return None


async def _download(run: Context, name: str) -> Path:
    await hub.download(run, name, _FILES)
    if name != DEFAULT_MODEL:
        with contextlib.suppress(NodeError):  # many models have none, and pool by the mean
            await hub.download(run, name, [_POOLING])
    folder = _on_disk(name)
    assert folder
    return folder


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
                        folder = await _download(run, name)
                self._found[name] = Encoder(name, folder)
        return self._found[name]

    async def close(self) -> None:
        self._found.clear()

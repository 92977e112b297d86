"""Vectors for texts, from the model that a node names. No text is embedded twice."""

import asyncio
import uuid
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from wireloom.errors import NodeError
from wireloom.pack import Context, Step
from wireloom.settings import Limits
from wireloom_nodes.clients.chat import ROLE
from wireloom_nodes.clients.embed import DEFAULT_MODEL, kept

if TYPE_CHECKING:
    from wireloom_nodes.clients.embed.vectors import Vectors

_BATCH = 32
_PROBE = "Is this still the same model?"


class Model(Protocol):
    """`identity` changes with its weights, and is None if the server does not tell."""

    name: str
    identity: str | None

    async def embed(self, run: Context, texts: list[str]) -> "Vectors": ...


class _Turns(dict[str, asyncio.Lock]):
    """Many questions on one new folder must not each embed it."""

    def __init__(self, _: Limits) -> None:
        super().__init__()

    async def close(self) -> None:
        self.clear()


class Embedder:
    """For use within one step. `embedded` counts the texts that went to the model."""

    def __init__(self, run: Context, step: Step, model: str = "", connection: str = "") -> None:
        self._run, self._step, self._name = run, step, model.strip()
        self._connection, self.embedded = connection.strip(), 0
        self._found: tuple[Model, str] | None = None

    async def _find(self) -> Model:
        from wireloom_nodes.clients.embed import onnx, served
        from wireloom_nodes.clients.hub import HUB_NAME

        run, name = self._run, self._name
        if self._connection:
            chosen = run.connection(self._connection, ROLE)
        elif not name or HUB_NAME.fullmatch(name) or Path(name).expanduser().is_absolute():
            chosen = run.connection("embedded", ROLE)
        else:
            chosen = run.default(ROLE) or run.connection("ollama", ROLE)
        if chosen.kind == "embedded":
            return await run.shared(onnx.Encoders).find(run, name or DEFAULT_MODEL)
        if chosen.kind not in ("ollama", "openai"):
            raise NodeError(f"the connection '{chosen.name}' makes no embeddings.")
        server = run.service(chosen)
        found = await served.find(run, server, name)
        await self._step.take(server.slots, found.name)
        self._connection = chosen.name
        return found

    async def _recognised(self, model: Model) -> str:
        """With no digest, a model is known by its vector for one text: servers swap weights."""
        import numpy as np

        from wireloom_nodes.clients.embed.vectors import unit

        key = kept.key("probe", self._connection, model.name)
        now = unit(await model.embed(self._run, [_PROBE]))[0]
        record = (await self._run.thread(kept.get, [key])).get(key, b"")
        before = np.frombuffer(record[16:], np.float32)
        if before.shape != now.shape or before @ now < 0.999:
            record = uuid.uuid4().bytes + now.tobytes()
            await self._run.thread(kept.put, {key: record})
        return record[:16].hex()

    async def vectors(self, texts: list[str]) -> "Vectors":
        """Of length 1, in the order of the texts, of which there must be some."""
        import numpy as np

        from wireloom_nodes.clients.embed.vectors import unit

        run = self._run
        model = self._found[0] if self._found else await self._find()
        async with run.shared(_Turns).setdefault(model.name, asyncio.Lock()):
            self._found = self._found or (model, model.identity or await self._recognised(model))
            keys = {text: kept.key("vector", self._found[1], text) for text in texts}
            known = await run.thread(kept.get, list(keys.values()))
            new = [text for text, key in keys.items() if key not in known]
            for start in range(0, len(new), _BATCH):
                if len(new) > _BATCH:
                    run.progress(start, len(new), f"embedding with {model.name}")
                batch = new[start : start + _BATCH]
                whole = [text.encode(errors="replace").decode() or " " for text in batch]
                rows = zip(batch, unit(await model.embed(run, whole)), strict=True)
                made = {keys[text]: vector.tobytes() for text, vector in rows}
                await run.thread(kept.put, made)
                known |= made
                self.embedded += len(batch)
        if len(set(map(len, known.values()))) > 1:
            raise NodeError(f"'{model.name}' gave vectors of different lengths. Check its server.")
        joined = b"".join(known[keys[text]] for text in texts)
        return np.frombuffer(joined, np.float32).reshape(len(texts), -1)

    async def likeness(self, query: str, texts: list[str]) -> list[float]:
        """The cosine between the query and each text. The query is not counted as `embedded`."""
        asked = (await self.vectors([query]))[0]
        self.embedded = 0
        return list((await self.vectors(texts) @ asked).tolist())

"""An embedding model on Ollama or an OpenAI-compatible server, through the chat connection."""

import re
from typing import Any

import numpy as np

from wireloom.errors import NodeError, suggest
from wireloom.pack import Context
from wireloom_nodes.clients.chat.ollama import Ollama
from wireloom_nodes.clients.chat.openai import OpenAI
from wireloom_nodes.clients.embed.vectors import Vectors, unit
from wireloom_nodes.clients.host import Host, Refused

_TOO_LONG = re.compile(r"context (length|size)|too (large|long)|maximum.*tokens", re.I)
_SHORTEST_HALF = 32


class Served:
    def __init__(
        self, server: Ollama | OpenAI, name: str, urls: list[str], identity: str | None
    ) -> None:
        self.name, self.identity, self._server, self._urls = name, identity, server, urls

    async def embed(self, run: Context, texts: list[str]) -> Vectors:
        """A text too long for the model is the mean of its halves, so that none of it is lost."""
        try:
            return await self._server.dispatch(run, self._urls, lambda host: self._ask(host, texts))
        except Refused as refusal:
            only = texts[0] if len(texts) == 1 else ""
            if not _TOO_LONG.search(refusal.reason) or 0 < len(only) < 2 * _SHORTEST_HALF:
                raise
        whole: Any = only or texts
        halves = whole[: len(whole) // 2], whole[len(whole) // 2 :]
        both = np.concatenate([await self.embed(run, [half] if only else half) for half in halves])
        return unit(both).mean(axis=0, keepdims=True) if only else both

    async def _ask(self, host: Host, texts: list[str]) -> Vectors:
        body, is_ollama = {"model": self.name, "input": texts}, isinstance(self._server, Ollama)
        path, more = ("/api/embed", {"truncate": False}) if is_ollama else ("/embeddings", {})
        reply = await host.json(path, body | more, "first_token_seconds")
        try:
            if is_ollama:
                rows = reply["embeddings"]
            else:
                ordered = sorted(reply["data"], key=lambda item: item.get("index", 0))
                rows = [item["embedding"] for item in ordered]
            vectors = np.array(rows, np.float32)
            if vectors.ndim == 2 and len(vectors) == len(texts) and vectors.any(axis=1).all():
                return np.asarray_chkfinite(vectors)
        except (LookupError, TypeError, ValueError, AttributeError):
            pass
        raise host.garbled(reply)


async def find(run: Context, server: Ollama | OpenAI, name: str) -> Served:
    if isinstance(server, OpenAI):
        stocks = await server.stock_for(run)
        listed = [model for stock in stocks.values() for model in stock]
        likely = listed if len(listed) == 1 else [one for one in listed if "embed" in one.lower()]
        if not name and len(set(likely)) != 1:
            hint = suggest("", likely or listed, "It has")
            raise NodeError(
                f"set `model` to an embedding model of '{server.connection.name}'.{hint}"
            )
        found = await server.find(run, name or likely[0], False)
        return Served(server, found.name, list(found.places), None)
    held = [
        (listed, host.url, model.digest)
        for host, stock in (await server.stock_for(run)).items()
        for listed, model in stock.items()
        if model.can("embedding") and (name or not model.cloud)
    ]
    names = [listed.removesuffix(":latest") for listed, _, _ in held]
    wanted = (name or next(iter(names), "")).casefold().removesuffix(":latest")
    held = [one for one, plain in zip(held, names, strict=True) if plain.casefold() == wanted]
    if not held:
        which = f" '{name}'" if name else ""
        raise NodeError(
            f"{server.hosts[0].name} has no embedding model{which}. Get one with "
            f"`ollama pull {name or 'all-minilm'}`.{suggest(name, names, 'Installed:')}"
        )
    identity = server.identity(digest for _, _, digest in held)
    return Served(server, held[0][0], [url for _, url, _ in held], identity)

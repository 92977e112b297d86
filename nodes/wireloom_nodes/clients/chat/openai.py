"""Servers with OpenAI's chat API: llama.cpp, vLLM, LM Studio and hosted ones."""

from collections.abc import Iterable, Mapping
from contextlib import aclosing
from functools import partial
from typing import Any, ClassVar

from wireloom.errors import NodeError, suggest
from wireloom.pack import Context
from wireloom_nodes.clients.address import is_loopback
from wireloom_nodes.clients.chat import Model, Question, given
from wireloom_nodes.clients.chat.reply import Reply
from wireloom_nodes.clients.host import Dialect, Host, Refused
from wireloom_nodes.clients.server import Server


def _is_called(listed: str, name: str) -> bool:
    """Some servers list a model under its path, or with a tag that requests may leave out."""
    return f"/{listed}".endswith((f"/{name}", f"/{name}:latest", f"/{name}.gguf"))


class OpenAI(Server[dict[str, list[str]]]):
    """A host's stock maps each model to its other names. It is empty if the host will not say."""

    dialect = Dialect(
        "the model server", 8080, "Start it, or correct the connection's address.", data_urls=True
    )
    retries: ClassVar[Mapping[int, int]] = {
        **dict.fromkeys((408, 409, *range(500, 600)), 2),
        **Server.retries,
    }

    def locate(self, address: str) -> str:
        url = super().locate(address).removesuffix("/chat/completions")
        return url if url.count("/") > 2 else f"{url}/v1"

    async def take_stock(self, host: Host) -> dict[str, list[str]]:
        try:
            listed = (await host.json("/models"))["data"] or []
        except Refused as refusal:
            # A key may be allowed to chat but not to list; the chat itself reports the rest.
            if refusal.status in (403, 404, 405, 501):
                return {}
            raise
        return {model["id"]: model.get("aliases") or [] for model in listed}

    def names(self, stock: dict[str, list[str]]) -> Iterable[str]:
        return (name for name in stock if "embed" not in name.casefold())

    async def default_model(self, run: Context, vision: bool) -> str:
        names = self.all_names(await self.stock_for(run))
        # A hosted API lists models of every kind and price, so there the user must choose.
        if len(names) == 1 or (names and is_loopback(self.hosts[0].url)):
            return names[0]
        raise NodeError(
            f"the connection '{self.connection.name}' has no default model. Set `model` on the "
            f"node or on the connection.{suggest('', names, 'It has')}"
        )

    async def find(self, run: Context, name: str, vision: bool) -> Model:
        # llama.cpp and LM Studio answer to any name, with whichever model they have loaded.
        stocks = await self.stock_for(run)
        unlisted = dict(self.connection.options).get("unlisted_models")
        holders = tuple(
            host.url
            for host, stock in stocks.items()
            if unlisted
            or not stock
            or any(_is_called(listed, name) or name in stock[listed] for listed in stock)
        )
        if not holders:
            raise NodeError(
                f"{next(iter(stocks)).name} has no model '{name}'. Load it there, or choose "
                f"another.{suggest(name, self.all_names(stocks), 'It has')}"
            )
        return Model(name, None, holders)

    def request(self, model: Model, question: Question) -> dict[str, Any]:
        hosted = self.hosts[0].url.startswith("https://api.openai.com/")
        usual = "max_completion_tokens" if hosted else "max_tokens"
        length = dict(self.connection.options).get("max_tokens_field", usual)
        return {
            "stream_options": {"include_usage": True},
            **question.options,
            **given(temperature=question.temperature, seed=question.seed),
            **given(**{length: question.max_tokens}),
            "model": model.name,
            "messages": list(map(_message, question.messages)),
            "stream": True,
        }

    async def chat(self, run: Context, model: Model, request: dict[str, Any], reply: Reply) -> None:
        await self.dispatch(run, model.places, partial(self._stream, request, reply))

    async def _stream(self, request: dict[str, Any], reply: Reply, host: Host) -> None:
        with reply.arriving():
            async with aclosing(host.lines("/chat/completions", request)) as lines:
                async for line in lines:
                    field, _, data = bytes(line).partition(b":")
                    if field in (b"data", b"error") and data.strip() not in (b"", b"[DONE]"):
                        part = host.parse(data)
                        try:
                            if field == b"error" or part.get("error"):
                                raise host.refused(part)
                            _read(part, reply)
                        except (AttributeError, TypeError, ValueError):
                            raise host.garbled(part) from None
        if not reply.ending:
            raise host.broke_off()


def _read(part: dict[str, Any], reply: Reply) -> None:
    for choice in part.get("choices") or []:
        if not choice.get("index"):
            delta = choice.get("delta") or {}
            reply.add(delta.get("reasoning") or delta.get("reasoning_content"), thinking=True)
            reply.add(delta.get("content"))
            ending = "refusal" if delta.get("refusal") else choice.get("finish_reason")
            reply.ending = reply.ending or ending or ""
    if usage := part.get("usage"):
        reply.input_tokens = int(usage.get("prompt_tokens") or 0)
        # Some servers count thinking only in the total.
        rest = int(usage.get("total_tokens") or 0) - reply.input_tokens
        reply.output_tokens = max(int(usage.get("completion_tokens") or 0), rest)


def _message(message: dict[str, Any]) -> dict[str, Any]:
    if "images" not in message:
        return message
    images = [{"type": "image_url", "image_url": {"url": image}} for image in message["images"]]
    text = {"type": "text", "text": message["content"]}
    return {"role": message["role"], "content": [*images, text]}

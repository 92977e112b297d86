"""Servers with OpenAI's chat API: llama.cpp, vLLM, LM Studio and hosted ones."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import aclosing
from functools import partial
from typing import Any, ClassVar, NamedTuple

from wireloom.errors import NodeError, suggest
from wireloom.pack import Context
from wireloom.schemas import Schema, rewritten
from wireloom.settings import Connection, Limits
from wireloom_nodes.clients.address import is_loopback
from wireloom_nodes.clients.chat import (
    Message,
    Model,
    NoSchema,
    NoTools,
    Question,
    TooLong,
    alternating,
    given,
)
from wireloom_nodes.clients.chat.grammar import grammatical
from wireloom_nodes.clients.chat.reply import Reply
from wireloom_nodes.clients.host import Dialect, Host, Refused
from wireloom_nodes.clients.server import Server

_OVERFLOW = re.compile(r"context (size|length|window)|maximum model length", re.IGNORECASE)
_UNREADABLE_CALL = re.compile(r"Failed to parse (input|tool call)|Failed to call a function")
_NO_TOOLS = re.compile(r"--jinja|auto-tool-choice|support\w* tool|tool\w* .*not supported", re.I)
_NO_TEMPERATURE = re.compile(r"Unsupported (value|parameter): 'temperature'")
_NO_SCHEMA = re.compile(r"schema|response_format|grammar|Failed to parse input", re.IGNORECASE)


def _is_called(listed: str, name: str) -> bool:
    """Some servers list a model under its path, or with a tag that requests may leave out."""
    return f"/{listed}".endswith((f"/{name}", f"/{name}:latest", f"/{name}.gguf"))


class Listed(NamedTuple):
    aliases: list[str]
    takes_tools: bool


async def _template_takes_tools(host: Host) -> bool:
    """Given tools that the model's chat template has no place for, llama.cpp just drops them."""
    try:
        # Its settings are beside /v1, not under it.
        abilities = (await host.json("/../props")).get("chat_template_caps") or {}
    except Refused:
        return True
    return bool(abilities.get("supports_tools", True))


class OpenAI(Server[dict[str, Listed]]):
    """A host's stock is empty if the host will not say what it has."""

    dialect = Dialect(
        "the model server", 8080, "Start it, or correct the connection's address.", data_urls=True
    )
    retries: ClassVar[Mapping[int, int]] = {
        **dict.fromkeys((408, 409, *range(500, 600)), 2),
        **Server.retries,
    }

    def __init__(self, connection: Connection, limits: Limits) -> None:
        super().__init__(connection, limits)
        self._without_tools: set[str] = set()

    def locate(self, address: str) -> str:
        url = super().locate(address).removesuffix("/chat/completions")
        return url if url.count("/") > 2 else f"{url}/v1"

    async def take_stock(self, host: Host) -> dict[str, Listed]:
        try:
            listed = (await host.json("/models"))["data"] or []
        except Refused as refusal:
            # A key may be allowed to chat but not to list; the chat itself reports the rest.
            if refusal.status in (403, 404, 405, 501):
                return {}
            raise
        llama_cpp = len(listed) == 1 and listed[0].get("owned_by") == "llamacpp"
        tools = not llama_cpp or await _template_takes_tools(host)
        return {model["id"]: Listed(model.get("aliases") or [], tools) for model in listed}

    def names(self, stock: dict[str, Listed]) -> Iterable[str]:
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
            or any(_is_called(listed, name) or name in stock[listed].aliases for listed in stock)
        )
        if not holders:
            raise NodeError(
                f"{next(iter(stocks)).name} has no model '{name}'. Load it there, or choose "
                f"another.{suggest(name, self.all_names(stocks), 'It has')}"
            )
        able = all(model.takes_tools for stock in stocks.values() for model in stock.values())
        tools = dict(self.connection.options).get("tools", able and name not in self._without_tools)
        return Model(name, None, holders, bool(tools))

    def request(self, model: Model, question: Question) -> dict[str, Any]:
        hosted = self.hosts[0].url.startswith("https://api.openai.com/")
        usual = "max_completion_tokens" if hosted else "max_tokens"
        length = dict(self.connection.options).get("max_tokens_field", usual)
        tools = [{"type": "function", "function": tool} for tool in question.tools]
        return {
            "stream_options": {"include_usage": True},
            **question.options,
            **given(temperature=question.temperature, seed=question.seed),
            **given(**{length: question.max_tokens}),
            **given(tools=tools or None, response_format=_response_format(question.schema)),
            "model": model.name,
            "messages": list(map(_message, alternating(question.messages))),
            "stream": True,
        }

    async def chat(self, run: Context, model: Model, request: dict[str, Any], reply: Reply) -> None:
        await self.dispatch(run, model.places, partial(self._try, run, request, reply))

    async def _try(self, run: Context, request: dict[str, Any], reply: Reply, host: Host) -> None:
        try:
            await self._stream(request, reply, host)
        except Refused as refusal:
            if refusal.status not in (200, 400, 404, 413, 422, 500):
                raise
            if "temperature" in request and _NO_TEMPERATURE.search(refusal.reason):
                run.log(f"'{request['model']}' takes no temperature, so it is asked without.\n")
                rest = {key: value for key, value in request.items() if key != "temperature"}
                return await self._try(run, rest, reply, host)
            if _OVERFLOW.search(refusal.reason):
                raise TooLong(str(refusal)) from None
            if "tools" in request and _NO_TOOLS.search(refusal.reason):
                self._without_tools.add(request["model"])
                raise NoTools(str(refusal)) from None
            if "response_format" in request and _NO_SCHEMA.search(refusal.reason):
                raise NoSchema(str(refusal)) from None
            if "tools" not in request or not _UNREADABLE_CALL.search(refusal.reason):
                raise
            reply.drop()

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
            for call in delta.get("tool_calls") or []:
                reply.add_call(call)
            ending = "refusal" if delta.get("refusal") else choice.get("finish_reason")
            reply.ending = reply.ending or ending or ""
    if usage := part.get("usage"):
        reply.input_tokens = int(usage.get("prompt_tokens") or 0)
        # Some servers count thinking only in the total.
        rest = int(usage.get("total_tokens") or 0) - reply.input_tokens
        reply.output_tokens = max(int(usage.get("completion_tokens") or 0), rest)


def _response_format(schema: Schema | None) -> dict[str, Any] | None:
    """OpenAI enforces a schema only if it is `strict`, and then refuses an open object."""
    strict = True

    def note(part: Schema) -> Schema:
        nonlocal strict
        if part.get("type") == "object" or "properties" in part:
            strict &= part.get("additionalProperties") is False
            strict &= set(part.get("required", ())) == set(part.get("properties", ()))
        return part

    if not rewritten(schema, note):
        return None
    named = {"name": "answer", "schema": grammatical(schema), "strict": strict}
    return {"type": "json_schema", "json_schema": named}


def _call(call: Mapping[str, Any]) -> dict[str, Any]:
    # llama.cpp refuses a history whose arguments are not JSON.
    arguments = call["arguments"] if isinstance(call["arguments"], dict) else {}
    function = {"name": call["name"], "arguments": json.dumps(arguments, ensure_ascii=False)}
    return {"id": call["id"], "type": "function", "function": function}


def _message(message: Message) -> Message:
    if message["role"] == "tool":
        return {key: message[key] for key in ("role", "content", "tool_call_id")}
    if "tool_calls" in message:
        return message | {"tool_calls": list(map(_call, message["tool_calls"]))}
    if "images" not in message:
        return message
    images = [{"type": "image_url", "image_url": {"url": image}} for image in message["images"]]
    text = {"type": "text", "text": message["content"]}
    return {"role": message["role"], "content": [*images, text]}

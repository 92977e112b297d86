"""Ollama, through its own API."""

import asyncio
import re
import time
from collections.abc import Callable, Iterable
from contextlib import aclosing
from functools import partial
from typing import Any, NamedTuple

from wireloom.errors import NodeError, suggest
from wireloom.pack import Context
from wireloom.settings import Connection, Limits
from wireloom_nodes.clients.chat import Message, Model, NoSchema, NoTools, Question, TooLong, given
from wireloom_nodes.clients.chat.grammar import grammatical
from wireloom_nodes.clients.chat.reply import Reply
from wireloom_nodes.clients.host import Dialect, Host, Refused
from wireloom_nodes.clients.server import Server

USUAL_WINDOW = 4096
KEEP_ALIVE_SECONDS = 300
REPLY_ROOM = 16_384
"""The context grows until it leaves this many tokens for a reply; past that, a model is looping."""

_OPTIONS = {
    *("temperature", "seed", "stop", "top_k", "top_p", "min_p", "typical_p", "num_predict"),
    *("repeat_last_n", "repeat_penalty", "presence_penalty", "frequency_penalty", "num_keep"),
    *("num_ctx", "num_batch", "num_gpu", "main_gpu", "num_thread", "use_mmap"),
}
_BESIDE_OPTIONS = ("think", "keep_alive", "format")
_OVERFLOW = re.compile(r"exceeds? .*context|longer than the context", re.IGNORECASE)
_UNREADABLE_CALL = re.compile(
    r"tool call|tool .* not (found|declared)|missing for tool|XML syntax error|parse JSON"
    r"|invalid (character|(argument |function call )?format$)|unexpected end of JSON"
)
_BAD_SCHEMA = re.compile(r"JSON schema|grammar|required for format")


class Installed(NamedTuple):
    """An old server lists no capabilities, and is then left to refuse what it cannot do."""

    digest: str | None
    cloud: bool
    capabilities: tuple[str, ...]
    longest_window: int
    system: str = ""

    def can(self, capability: str) -> bool:
        return not self.capabilities or capability in self.capabilities


class Shortage(NamedTuple):
    """The context may have been too small for this many tokens. `wording` has `{}` for them."""

    tokens: int
    wording: str


class NoChatModel(NodeError):
    """Ollama runs, but has nothing to answer with."""


def _plain(name: str) -> str:
    return name.strip().casefold().removesuffix(":latest")


class Ollama(Server[dict[str, Installed]]):
    dialect = Dialect(
        "Ollama",
        11434,
        "Start it with `ollama serve`, or correct OLLAMA_HOST or the connection's address.",
    )

    def __init__(self, connection: Connection, limits: Limits) -> None:
        super().__init__(connection, limits)
        self._described: dict[tuple[str, str | None], Installed] = {}
        # A grown context stays grown while work goes on: each change of size reloads the model.
        self._windows: dict[tuple[Host, str], int] = {}
        self._last_answer = time.monotonic()

    async def take_stock(self, host: Host) -> dict[str, Installed]:
        tags = (await host.json("/api/tags"))["models"] or []
        return {(tag.get("name") or tag["model"]): await self._describe(host, tag) for tag in tags}

    async def _describe(self, host: Host, tag: dict[str, Any]) -> Installed:
        name, digest = tag.get("name") or tag["model"], tag.get("digest")
        if tag.get("remote_host"):
            # Its digest is that of a pointer, and says nothing of the weights.
            return Installed(None, True, (), 0)
        if (name, digest) not in self._described:
            try:
                shown = await host.json("/api/show", {"model": name})
            except Refused:
                return Installed(digest, False, (), 0)
            facts = shown.get("model_info") or {}
            window = facts.get(f"{facts.get('general.architecture')}.context_length", 0)
            capabilities = tuple(shown.get("capabilities") or ())
            system = shown.get("system") or ""
            self._described[name, digest] = Installed(digest, False, capabilities, window, system)
        return self._described[name, digest]

    def names(self, stock: dict[str, Installed]) -> Iterable[str]:
        return (name for name, model in stock.items() if model.can("completion"))

    async def default_model(self, run: Context, vision: bool) -> str:
        for stock in (await self.stock_for(run)).values():
            for name, model in stock.items():
                chats = model.can("completion") if model.capabilities else "embed" not in name
                if chats and not model.cloud and (model.can("vision") or not vision):
                    return name
        wanted = "model that sees images" if vision else "chat model"
        raise NoChatModel(
            f"{self.hosts[0].name} has no {wanted} installed. "
            "Get one, for example with `ollama pull gemma3`."
        )

    async def find(self, run: Context, name: str, vision: bool) -> Model:
        stocks, wanted = await self.stock_for(run), _plain(name)
        holders = {
            host.url: (listed, model)
            for host, stock in stocks.items()
            for listed, model in stock.items()
            if _plain(listed) == wanted
        }
        if not holders:
            names = [listed.removesuffix(":latest") for listed in self.all_names(stocks)]
            raise NodeError(
                f"the model '{name}' is not installed in {next(iter(stocks)).name}. Get it with "
                f"`ollama pull {name}`.{suggest(name, names, 'Installed:')}"
            )
        name, model = next(iter(holders.values()))
        if not model.can("completion"):
            raise NodeError(f"'{name}' is not a chat model. Choose one that is.")
        if vision and not model.can("vision"):
            raise NodeError(f"'{name}' cannot see images. Choose a vision model, such as gemma3.")
        identity = self.identity(model.digest for _, model in holders.values())
        return Model(name, identity, tuple(holders), model.can("tools"), model.system)

    def request(self, model: Model, question: Question) -> dict[str, Any]:
        options = dict(question.options) | given(
            temperature=question.temperature, seed=question.seed, num_predict=question.max_tokens
        )
        if question.schema:  # data repeats its quotes and the prompt's words, and rightly so
            options.setdefault("repeat_penalty", 1)
        if type(options.get("num_ctx", 1)) is not int or options.get("num_ctx", 1) < 1:
            raise NodeError("the option num_ctx takes a whole number of tokens, such as 8192.")
        beside = {key: options.pop(key) for key in _BESIDE_OPTIONS if key in options}
        # Left to itself, Ollama silently drops whatever does not fit the context.
        fixed = {"stream": True, "truncate": False, "shift": False, "options": options}
        tools = [{"type": "function", "function": tool} for tool in question.tools]
        asked = given(format=grammatical(question.schema), tools=tools or None)
        messages = list(map(_message, question.messages))
        return {"model": model.name, "messages": messages, **fixed, **beside, **asked}

    async def chat(self, run: Context, model: Model, request: dict[str, Any], reply: Reply) -> None:
        for option in request["options"].keys() - _OPTIONS:
            # Not an error, because a newer server may know it.
            run.log(f"Ollama may ignore the option '{option}'.{suggest(option, _OPTIONS)}\n")
        idle = not any(host.active for host in self.hosts)
        if idle and time.monotonic() - self._last_answer > KEEP_ALIVE_SECONDS:
            self._windows.clear()
        try:
            await self.dispatch(run, model.places, partial(self._fit, run, request, reply))
        finally:
            self._last_answer = time.monotonic()

    async def _fit(self, run: Context, request: dict[str, Any], reply: Reply, host: Host) -> None:
        """Ask, and ask again with a larger context for as long as that is what ran out."""
        name, options = request["model"], request["options"]
        while True:
            grown = self._windows.get((host, name))
            sized = request | {"options": given(num_ctx=grown) | options}
            shortage = await self._try(host, sized, reply)
            if not shortage:
                return
            window = options.get("num_ctx") or grown or await self._window_in_use(host, name)
            if "num_ctx" not in options and grown != self._windows.get((host, name)):
                continue  # another request has grown it meanwhile
            if reply.ending and shortage.tokens < window * 0.9:
                return  # some other limit ended the answer
            needed = max(shortage.tokens, window + 1)
            problem = shortage.wording.format(f"{needed:,}")
            if "num_ctx" in options:
                raise TooLong(f"{problem}, but num_ctx is {window:,}. Raise or remove num_ctx.")
            installed = (await self.stock_for(run)).get(host, {}).get(name)
            longest = (installed and installed.longest_window) or max(window, 2**17)
            if window >= longest:
                raise TooLong(
                    f"{problem}, but '{name}' holds at most {longest:,}. "
                    "Split or shorten the text, or choose a model with a longer context."
                )
            larger = min(1 << (needed * 9 // 8).bit_length(), longest)
            self._windows[host, name] = max(larger, self._windows.get((host, name), 0))
            run.log(f"A context of {window:,} tokens was too small; asking with {larger:,}.\n")

    async def _try(self, host: Host, request: dict[str, Any], reply: Reply) -> Shortage | None:
        try:
            await self._stream(host, request, reply)
        except Refused as refusal:
            if "tools" in request and _UNREADABLE_CALL.search(refusal.reason):
                reply.drop()
                return None
            if "tools" in request and "does not support tools" in refusal.reason:
                raise NoTools(str(refusal)) from None
            if isinstance(request.get("format"), dict) and _BAD_SCHEMA.search(refusal.reason):
                raise NoSchema(str(refusal)) from None
            if not _OVERFLOW.search(refusal.reason):
                raise
            return Shortage(
                _prompt_tokens(request, refusal.reason), "the prompt has about {} tokens"
            )
        room = request["options"].get("num_predict", REPLY_ROOM)
        if reply.ending == "length" and 0 < reply.output_tokens < room:
            wording = "the answer was cut short: with the prompt it needs {} tokens or more"
            return Shortage(reply.input_tokens + reply.output_tokens, wording)
        return None

    async def _window_in_use(self, host: Host, name: str) -> int:
        windows = {model["name"]: model.get("context_length") for model in await _running(host)}
        return windows.get(name) or USUAL_WINDOW

    async def _stream(self, host: Host, request: dict[str, Any], reply: Reply) -> None:
        with reply.arriving():
            async with aclosing(host.lines("/api/chat", request)) as lines:
                async for line in lines:
                    part = host.parse(line)
                    try:
                        if part.get("error"):
                            raise host.refused(part)
                        message = part.get("message") or {}
                        reply.add(message.get("thinking"), thinking=True)
                        reply.add(message.get("content"))
                        for call in message.get("tool_calls") or []:
                            reply.add_call(call)
                        if part.get("done"):
                            reply.ending = part.get("done_reason") or "stop"
                            reply.input_tokens = int(part.get("prompt_eval_count", 0))
                            reply.output_tokens = int(part.get("eval_count", 0))
                    except (AttributeError, TypeError, ValueError):
                        raise host.garbled(part) from None
        if not reply.ending:
            raise host.broke_off("Ollama also does this when a model keeps repeating itself.")

    async def loaded(self) -> list[str]:
        """The models that are in memory now."""
        running = [await _running(host) for host in await self.survey_now()]
        return list({model["name"]: None for models in running for model in models})

    async def unload(self) -> None:
        """Free the device. The reply comes before the memory is free, so that is waited for."""
        for host in await self.survey_now():
            while loaded := await _running(host):
                for model in loaded:
                    await host.json("/api/generate", {"model": model["name"], "keep_alive": 0})
                await asyncio.sleep(0.1)

    async def pull(self, model: str, progress: Callable[[float, float, str], None]) -> None:
        """Install a model on each host that answers. `progress` gets bytes done, total, status."""
        import ollama

        for host in await self.survey_now():
            status, layers = "", {}
            try:
                with host.explaining():
                    async with ollama.AsyncClient(host.url, **host.client_options) as client:
                        async for part in await client.pull(model, stream=True):
                            status = part.status or ""
                            layers[part.digest] = part.completed or 0, part.total or 0
                            done, total = map(sum, zip(*layers.values(), strict=True))
                            progress(done, total, status)
            except ollama.ResponseError as error:
                raise NodeError(f"{host.name} could not pull '{model}': {error.error}") from None
            if status != "success":
                raise NodeError(f"the download of '{model}' broke off. Pull it again to go on.")


def _message(message: Message) -> Message:
    if message["role"] == "tool":
        rest = {key: value for key, value in message.items() if key != "name"}
        return rest | {"tool_name": message["name"]}
    if "tool_calls" not in message:
        return message
    calls = [
        # Ollama refuses arguments that are not an object.
        {"id": call["id"], "function": {"name": call["name"], "arguments": arguments}}
        for call in message["tool_calls"]
        for arguments in [call["arguments"] if isinstance(call["arguments"], dict) else {}]
    ]
    return message | {"tool_calls": calls}


async def _running(host: Host) -> list[dict[str, Any]]:
    try:
        return list((await host.json("/api/ps"))["models"] or [])
    except Refused:
        return []


def _prompt_tokens(request: dict[str, Any], refusal: str) -> int:
    """The server's own count if it gave one, else an estimate."""
    if counted := re.search(r"\((\d+) tokens\)", refusal):
        return int(counted[1])
    return sum(len(one["content"].encode(errors="replace")) for one in request["messages"]) // 4

"""A model that runs on this machine with no server, in a worker that Stop can kill."""

import asyncio
import json
import os
from pathlib import Path
from typing import Any

from wireloom.errors import NodeError, suggest
from wireloom.pack import Context
from wireloom.schemas import Schema, rewritten
from wireloom.settings import Connection, Limits
from wireloom.slots import Slots
from wireloom_nodes.clients import hub
from wireloom_nodes.clients.chat import Model, NoSchema, Question, TooLong, alternating, given
from wireloom_nodes.clients.chat.reply import Reply
from wireloom_nodes.workers import Resident, Worker, WorkerDied

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
"""After this long unused, the model gives its memory back."""

_SCRIPT = Path(__file__).with_name("embedded_worker.py")
_FAULTS: dict[str, type[NodeError]] = {"length": TooLong, "grammar": NoSchema}
_SAMPLING = {"temperature": 0.7, "top_k": 40, "top_p": 0.9, "repetition_penalty": 1.1}
_OPTIONS = {
    **{name: name for name in ("top_k", "top_p", "min_p", "presence_penalty", "frequency_penalty")},
    "repeat_penalty": "repetition_penalty",
    "stop": "stop_seqs",
    "think": "enable_thinking",
}


def _thread_limit() -> dict[str, str]:
    """Its threads spin while they wait for each other: one too many is several times slower."""
    import psutil

    idle = round(sum(100 - busy for busy in psutil.cpu_percent(0.2, percpu=True)) / 100)
    crowded = idle < (psutil.cpu_count(logical=False) or 1)
    return {"CANDLE_NUM_THREADS": str(max(idle, 1))} if crowded else {}


def _grammar(schema: Schema) -> str:
    """Given room for more fields or more white space, a small model may fill it without end."""

    def closed(part: Schema) -> Schema:
        return {"additionalProperties": False, **part} if "properties" in part else part

    spacing = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
    return json.dumps(rewritten(schema, closed) | {"x-guidance": spacing})


class Embedded:
    def __init__(self, connection: Connection, limits: Limits) -> None:
        self._limits = limits
        self._default = connection.model or os.environ.get("WIRELOOM_MODEL") or DEFAULT_MODEL
        self.slots = Slots(1, "the embedded model")
        self._fetching = asyncio.Lock()
        self._resident = Resident(_SCRIPT)

    async def models(self) -> list[str]:
        return [self._default]

    async def check(self) -> str:
        ready = await asyncio.to_thread(hub.on_disk, self._default)
        return f"{self._default} {'is ready' if ready else 'will be downloaded on first use'}"

    async def default_model(self, run: Context, vision: bool) -> str:
        return self._default

    async def find(self, run: Context, name: str, vision: bool) -> Model:
        if vision:
            raise NodeError("the embedded model cannot see images. Use a vision model on Ollama.")
        folder = await run.thread(hub.on_disk, name)
        if not folder:
            with run.waiting(f"downloading {name}, once"):
                async with self._fetching:
                    folder = await run.thread(hub.on_disk, name) or await hub.download(run, name)
        return Model(name, hub.fingerprint(folder), (str(folder),))

    def request(self, model: Model, question: Question) -> dict[str, Any]:
        for name in question.options.keys() - _OPTIONS.keys():
            hint = suggest(name, _OPTIONS, "It has")
            raise NodeError(f"the embedded model has no option '{name}'.{hint}")
        options = {_OPTIONS[name]: value for name, value in question.options.items()}
        if isinstance(options.get("stop_seqs"), str):
            options["stop_seqs"] = [options["stop_seqs"]]
        settings = given(
            temperature=question.temperature, seed=question.seed, max_tokens=question.max_tokens
        )
        if question.schema:
            settings |= {"grammar_type": "json_schema", "grammar": _grammar(question.schema)}
            options = {"repetition_penalty": 1.0} | options
        return {"messages": alternating(question.messages), **_SAMPLING, **options, **settings}

    async def chat(self, run: Context, model: Model, request: dict[str, Any], reply: Reply) -> None:
        try:
            with self._resident.in_use():
                worker = await self._load(run, model)
                with reply.arriving():
                    end = await self._generate(worker, request, reply)
        except WorkerDied as error:
            raise NodeError(f"the embedded model failed: {error}", error.detail) from None
        if "error" in end:
            raise _FAULTS.get(end.get("fault"), NodeError)(end["error"])
        reply.ending, reply.input_tokens, reply.output_tokens = end["ending"]

    async def _load(self, run: Context, model: Model) -> Worker:
        if self._resident.holds(model.identity):
            return await self._resident.worker()
        self._resident.kill()
        with run.waiting(f"loading {model.name}"):
            env = {**await run.thread(_thread_limit), "RUST_BACKTRACE": "0"}
            worker = await self._resident.worker(env)
            if problem := (await worker.request({"load": model.places[0]})).get("error"):
                self._resident.kill()
                raise NodeError(
                    f"the embedded engine cannot load '{model.name}'. Choose another model, or "
                    "run this one on Ollama.",
                    problem,
                )
        self._resident.model = model.identity
        return worker

    async def _generate(self, worker: Worker, request: dict[str, Any], reply: Reply) -> Any:
        heard: asyncio.Queue[tuple[str, Any] | None] = asyncio.Queue()
        asking = asyncio.create_task(worker.request(request, lambda *said: heard.put_nowait(said)))
        asking.add_done_callback(lambda _: heard.put_nowait(None))
        patience = "first_token_seconds"
        try:
            while said := await asyncio.wait_for(heard.get(), getattr(self._limits, patience)):
                if said[0] != "log":
                    reply.add(said[1], thinking=said[0] == "thinking")
                    patience = "stall_seconds"
            return asking.result()
        except TimeoutError:
            silent = "the embedded model was silent for too many seconds"
            raise NodeError(self._limits.exceeded(patience, silent)) from None
        finally:
            if asking.cancel():
                self._resident.kill()

    async def unload(self) -> None:
        await self._resident.close()

    async def close(self) -> None:
        await self.unload()

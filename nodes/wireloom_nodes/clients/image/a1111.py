"""AUTOMATIC1111's API, which Forge, SD.Next and stable-diffusion.cpp also offer, each in part."""

import asyncio
import base64
import json
import re
import uuid
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from wireloom.errors import NodeError, WireloomError, suggest
from wireloom.pack import Context
from wireloom.settings import Connection, Limits
from wireloom.values import Image
from wireloom_nodes.clients.host import Dialect, Host, Refused
from wireloom_nodes.clients.image import Brief, Job
from wireloom_nodes.clients.server import Server

API = "/sdapi/v1"
POLL_SECONDS = 0.3
# stable-diffusion.cpp lets this block in a prompt override any setting, and models write prompts.
_OVERRIDE_BLOCK = re.compile(r"<sd_cpp_extra_args>.*?(</sd_cpp_extra_args>|$)", re.DOTALL)


class Stock(NamedTuple):
    """Each is empty if the server does not say. `current` is the title of the loaded model."""

    models: list[dict[str, Any]]
    samplers: list[dict[str, Any]]
    schedulers: list[dict[str, Any]]
    current: str


async def _optional(host: Host, path: str, shape: type, body: Any = None) -> Any:
    """An empty `shape` if this server lacks the route."""
    try:
        answer = await host.json(path, body)
    except Refused as refusal:
        if refusal.status == 401:
            raise
        return shape()
    return answer if isinstance(answer, shape) else shape()


def _checkpoint(stock: Stock, name: str) -> dict[str, Any] | None:
    """By its title, its file with or without the ending, or its short name."""
    for model in stock.models:
        file = model["title"].split(" [")[0]
        spellings = (model["title"], file, file.rpartition(".")[0], model.get("model_name") or "")
        if name and name.casefold() in map(str.casefold, spellings):
            return model
    return None


def _sampler(stock: Stock, name: str) -> dict[str, str]:
    """The fields for a sampler. `DPM++ 2M Karras` is two settings on newer servers."""
    if not stock.samplers:
        return {"sampler_name": name}
    schedules = [(f" {one['label']}", {"scheduler": one["name"]}) for one in stock.schedulers]
    for ending, schedule in [("", {}), *schedules]:
        for sampler in stock.samplers:
            spellings = [sampler["name"], *(sampler.get("aliases") or [])]
            if name.casefold() in (f"{one}{ending}".casefold() for one in spellings):
                return {"sampler_name": sampler["name"], **schedule}
    known = [sampler["name"] for sampler in stock.samplers]
    raise NodeError(f"the image server has no sampler '{name}'.{suggest(name, known, 'It has')}")


def _digest(model: dict[str, Any] | None) -> str | None:
    digest = (model or {}).get("sha256") or ""
    # stable-diffusion.cpp gives every model the same run of one digit.
    return digest if len(set(digest)) > 1 else None


class A1111(Server[Stock]):
    dialect = Dialect(
        "the image server",
        7860,
        "Install AUTOMATIC1111's Stable Diffusion web UI or Forge and start it with --api. "
        "If yours runs elsewhere, put its address in WIRELOOM_SD_URL or in the connection.",
        basic_auth=True,
    )
    slots_per_host = 1

    def __init__(self, connection: Connection, limits: Limits) -> None:
        super().__init__(connection, limits)
        self._current: dict[Host, str] = {}
        self._withdrawals: set[asyncio.Task[None]] = set()

    def locate(self, address: str) -> str:
        return super().locate(address).removesuffix("/txt2img").removesuffix(API)

    async def take_stock(self, host: Host) -> Stock:
        models = await _optional(host, f"{API}/sd-models", list)
        samplers = await _optional(host, f"{API}/samplers", list)
        schedulers = await _optional(host, f"{API}/schedulers", list)
        # During one of our jobs the options show that job's model, not the server's own.
        if not host.active or host not in self._current:
            options = await _optional(host, f"{API}/options", dict)
            self._current[host] = options.get("sd_model_checkpoint") or ""
        return Stock(
            [{"title": model.get("model_name", "")} | model for model in models],
            [sampler for sampler in samplers if sampler["name"]],
            [scheduler for scheduler in schedulers if scheduler.get("label")],
            self._current[host],
        )

    def names(self, stock: Stock) -> Iterable[str]:
        return (model.get("model_name") or model["title"] for model in stock.models)

    async def samplers(self) -> list[str]:
        stocks = (await self.survey_now()).values()
        return list({sampler["name"]: None for stock in stocks for sampler in stock.samplers})

    async def prepare(self, run: Context, brief: Brief) -> Job:
        stocks = await self.stock_for(run)
        holders = {
            host.url: (stock, model)
            for host, stock in stocks.items()
            if (model := _checkpoint(stock, brief.model or stock.current))
            or not (brief.model and stock.models)
        }
        if not holders:
            raise NodeError(
                f"the image server has no model '{brief.model}'. Add it there, or choose "
                f"another.{suggest(brief.model, self.all_names(stocks), 'It has')}"
            )
        stock, model = next(iter(holders.values()))
        request = {
            "prompt": _OVERRIDE_BLOCK.sub(" ", brief.prompt),
            "negative_prompt": _OVERRIDE_BLOCK.sub(" ", brief.negative),
            "width": brief.width,
            "height": brief.height,
            "steps": brief.steps,
            "cfg_scale": brief.guidance,
            **(_sampler(stock, brief.sampler) if brief.sampler else {}),
        }
        title = model["title"] if model else brief.model
        identity = self.identity(_digest(model) for _, model in holders.values())
        # The loaded model is named too: it may be changed while this job waits for its turn.
        if brief.model or identity:
            request["override_settings"] = {"sd_model_checkpoint": title}
        if (brief.model and not stock.models) or (brief.sampler and not stock.samplers):
            run.log("This server lists no models or samplers, so it may ignore the one named.\n")
        name = (model or {}).get("model_name") or title or stock.current
        return Job(name, identity, request, tuple(holders))

    async def paint(self, run: Context, job: Job, seed: int) -> tuple[Image, int]:
        return await self.dispatch(run, job.places, partial(self._paint, run, job, seed))

    async def _paint(self, run: Context, job: Job, seed: int, host: Host) -> tuple[Image, int]:
        watch = _Watch(host, run)
        watching = asyncio.create_task(watch.follow())
        request = job.request | {"seed": seed, "force_task_id": watch.task}
        try:
            answer = await host.json(f"{API}/txt2img", request, "first_token_seconds")
        except asyncio.CancelledError:
            # Hanging up does not stop the server. Stop waits for this, but only for a moment.
            withdrawal = asyncio.create_task(watch.withdraw())
            self._withdrawals.add(withdrawal)
            withdrawal.add_done_callback(self._withdrawals.discard)
            await asyncio.wait([withdrawal], timeout=0.5)
            raise
        except Refused as refusal:
            if refusal.status == 404 and refusal.reason.casefold() in ("", "not found"):
                raise NodeError(f"{host.name} has its API off. Start it with --api.") from None
            raise
        finally:
            watching.cancel()
        if await watch.was_interrupted():
            raise NodeError("the picture was interrupted on the image server. Run it again.")
        return await run.thread(self._read, host, job, seed, answer)

    def _read(self, host: Host, job: Job, seed: int, answer: Any) -> tuple[Image, int]:
        try:
            info = answer.get("info") or {}
            if isinstance(info, str):
                info = json.loads(info) if info.startswith("{") else {}
            encoded = answer["images"][info.get("index_of_first_image") or 0]
            image = Image(base64.b64decode(encoded.rpartition(",")[2]))
            width, height = image.size
            self.limits.check("image_pixels", width * height, "the picture has {} pixels")
            image.to_pil()
        except (AttributeError, LookupError, TypeError, ValueError, OSError, SyntaxError):
            raise NodeError(f"{host.name} sent no whole picture. See its log.") from None
        model = job.request.get("override_settings", {}).get("sd_model_checkpoint")
        used = info.get("sd_model_name")
        if model and used and not _same_model(model, used):
            raise NodeError(f"{host.name} painted with '{used}', not '{model}'. See its log.")
        sampler, used = job.request.get("sampler_name"), info.get("sampler_name")
        if sampler and used and sampler.casefold() != used.casefold():
            raise NodeError(f"{host.name} used the sampler '{used}', not '{sampler}'.")
        return image, (info.get("all_seeds") or [seed])[0]

    async def close(self) -> None:
        for withdrawal in self._withdrawals:
            withdrawal.cancel()
        await super().close()


def _same_model(title: str, used: str) -> bool:
    def bare(name: str) -> str:
        file = re.split(r"[/\\]", name.split(" [")[0])[-1]
        return re.sub(r"\.(safetensors|ckpt|gguf|sft)$", "", file).casefold()

    # A model in a folder may be reported as folder_name.
    return f"_{bare(used)}".endswith(f"_{bare(title)}")


class _Watch:
    """One job on a server whose progress and interrupt are shared with everyone who uses it."""

    def __init__(self, host: Host, run: Context) -> None:
        self.task = f"task(wireloom-{uuid.uuid4().hex})"
        self._host, self._run = host, run
        self._interrupted = False

    async def _ours(self) -> dict[str, Any]:
        """Whether our job is `active` or `queued`; empty if the server cannot tell."""
        asked = {"id_task": self.task, "live_preview": False}
        return dict(await _optional(self._host, "/internal/progress", dict, asked))

    async def _progress(self) -> tuple[float | None, bool]:
        now = await _optional(self._host, f"{API}/progress?skip_current_image=true", dict)
        state = now.get("state") or {}
        return now.get("progress"), bool(state.get("interrupted") or state.get("skipped"))

    async def follow(self) -> None:
        queued = False
        with suppress(WireloomError):
            while True:
                await asyncio.sleep(POLL_SECONDS)
                ours = await self._ours()
                if queued != (queued := bool(ours.get("queued"))):
                    self._run.status("waiting for the image server's other work" if queued else "")
                if queued:
                    continue
                done, interrupted = await self._progress()
                if done is None:
                    return
                # The next job clears the flag, so it is noted while ours still runs.
                self._interrupted |= interrupted and bool(ours.get("active"))
                self._run.progress(done, 1, "painting")

    async def was_interrupted(self) -> bool:
        """An interrupted job still answers 200, with whatever it had painted."""
        with suppress(WireloomError):
            return self._interrupted or (await self._progress())[1]
        return False

    async def withdraw(self) -> None:
        """Interrupt our job once it is the one running. Where that is unknown, let it finish."""
        with suppress(WireloomError):
            while (ours := await self._ours()).get("queued"):
                await asyncio.sleep(POLL_SECONDS)
            if ours.get("active"):
                await self._host.json(f"{API}/interrupt", {})

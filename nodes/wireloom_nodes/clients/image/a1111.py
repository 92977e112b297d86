"""AUTOMATIC1111's API, which Forge, SD.Next and stable-diffusion.cpp also offer, each in part."""

import asyncio
import base64
import json
import re
import time
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

from wireloom.errors import NodeError
from wireloom.pack import Context
from wireloom.settings import Connection, Limits
from wireloom.values import Image
from wireloom_nodes.clients.host import Dialect, Host, Refused
from wireloom_nodes.clients.image import Brief, Job, Part, Used, names
from wireloom_nodes.clients.image.a1111_watch import API, Watch, optional
from wireloom_nodes.clients.image.server import INTERRUPTED, ImageServer
from wireloom_nodes.clients.remembered import Remembered

_SERVER = "the image server"
# stable-diffusion.cpp lets this block in a prompt override any setting, and models write prompts.
_OVERRIDE_BLOCK = re.compile(r"<sd_cpp_extra_args>.*?(</sd_cpp_extra_args>|$)", re.DOTALL)
_CPP_DIGEST = "8" * 64
_LISTS = {
    "sampler": f"{API}/samplers",
    "LoRA": f"{API}/loras",
    "upscaler": f"{API}/upscalers",
    "ControlNet": "/controlnet/model_list",
}
_USUAL_UPSCALER = "R-ESRGAN 4x+"

Listing = dict[str, dict[str, Any]]


class Stock(NamedTuple):
    """Each is empty if the server does not say. `current` is the title of the loaded model.

    `samplers` and `schedules` map each name and alias to the name that a request takes.
    """

    models: Listing
    samplers: dict[str, str]
    schedules: dict[str, str]
    current: str

    @property
    def is_cpp(self) -> bool:
        return any(model.get("sha256") == _CPP_DIGEST for model in self.models.values())

    def digest(self, title: str | None) -> str | None:
        return None if self.is_cpp or not title else self.models[title].get("sha256")


def _sampler(stock: Stock, name: str) -> dict[str, str]:
    if not stock.samplers:
        return {"sampler_name": name}
    sampler, schedule = names.pick_sampler(_SERVER, name, stock.samplers, stock.schedules)
    scheduler = {"scheduler": stock.schedules[schedule]} if schedule else {}
    return {"sampler_name": stock.samplers[sampler], **scheduler}


def _source(brief: Brief) -> dict[str, Any]:
    if not brief.image:
        return {}
    fields: dict[str, Any] = {"init_images": [brief.image], "denoising_strength": brief.strength}
    # Start from what is under the mask, and paint it in the context of the whole picture.
    masked = {"mask": brief.mask, "inpainting_fill": 1, "inpaint_full_res": False}
    return fields | masked if brief.mask else fields


async def _listing(host: Host, part: Part) -> Listing:
    listed = await optional(host, _LISTS[part], dict if part == "ControlNet" else list)
    try:
        if part == "ControlNet":
            listed = [{"name": name} for name in listed.get("model_list", ())]
        return {str(entry["name"]): entry for entry in listed if entry["name"] != "None"}
    except (LookupError, TypeError):
        raise host.garbled(listed) from None


class A1111(ImageServer[Stock]):
    dialect = Dialect(
        _SERVER,
        7860,
        "Start AUTOMATIC1111's web UI or Forge with --api. If yours runs elsewhere, put its "
        "address in WIRELOOM_SD_URL or in the connection.",
        basic_auth=True,
    )

    def __init__(self, connection: Connection, limits: Limits) -> None:
        super().__init__(connection, limits)
        self._current: dict[Host, str] = {}
        self._listings: dict[tuple[Host, Part], Remembered[Listing]] = {}
        # An earlier process may have unloaded them, to share their device.
        self._unloaded = set(self.hosts if connection.device else ())

    def locate(self, address: str) -> str:
        return super().locate(address).removesuffix("/txt2img").removesuffix(API)

    async def take_stock(self, host: Host) -> Stock:
        models = await optional(host, f"{API}/sd-models", list)
        samplers = await optional(host, f"{API}/samplers", list)
        schedules = await optional(host, f"{API}/schedulers", list)
        # During one of our jobs the options show that job's model, not the server's own.
        if not host.active or host not in self._current:
            options = await optional(host, f"{API}/options", dict)
            self._current[host] = options.get("sd_model_checkpoint") or ""
        aliases = {alias: one["name"] for one in samplers for alias in one.get("aliases") or ()}
        return Stock(
            {model.get("title") or model["model_name"]: model for model in models},
            {one["name"]: one["name"] for one in samplers if one["name"]} | aliases,
            {one["label"]: one["name"] for one in schedules if one.get("label")},
            self._current[host],
        )

    def names(self, stock: Stock) -> Iterable[str]:
        return (model.get("model_name") or title for title, model in stock.models.items())

    async def _listed(self, host: Host, part: Part, since: float) -> Listing:
        fresh = Remembered(partial(_listing, host, part))
        return await self._listings.setdefault((host, part), fresh).get(since)

    async def parts(self, part: Part) -> list[str]:
        return list(await self._listed(next(iter(await self.survey_now())), part, time.monotonic()))

    async def prepare(self, run: Context, brief: Brief) -> Job:
        stocks = await self.stock_for(run)
        holders = {
            host: title
            for host, stock in stocks.items()
            if (title := names.find(brief.model or stock.current, stock.models))
            or not (brief.model and stock.models)
        }
        if not holders:
            raise names.absent(_SERVER, "model", brief.model, self.all_names(stocks))
        host, title = next(iter(holders.items()))
        stock, usual = stocks[host], brief.usual()
        request = {
            "prompt": _OVERRIDE_BLOCK.sub(" ", brief.prompt),
            "negative_prompt": _OVERRIDE_BLOCK.sub(" ", brief.negative),
            "cfg_scale": usual.pop("guidance"),
            **usual,
            **(_sampler(stock, brief.sampler) if brief.sampler else {}),
            **_source(brief),
        }
        identity = self.identity(stocks[host].digest(title) for host, title in holders.items())
        # The loaded model is named too: it may be changed while this job waits for its turn.
        if brief.model or identity:
            request["override_settings"] = {"sd_model_checkpoint": title or brief.model}
        if (brief.model and not stock.models) or (brief.sampler and not stock.samplers):
            run.log("This server lists no models or samplers, so it may ignore the one named.\n")
        if brief.loras:
            request |= await self._loras(run, host, stock, brief, request["prompt"])
        if brief.guide:
            request["alwayson_scripts"] = await self._controlnet(run, host, brief)
        if brief.loras or brief.guide:
            # Only this host is known to have them, and it gives no digest for them.
            holders, identity = {host: title}, None
        name = stock.models[title].get("model_name", title) if title else brief.model
        return Job(name or stock.current, identity, request, tuple(host.url for host in holders))

    async def _loras(
        self, run: Context, host: Host, stock: Stock, brief: Brief, prompt: str
    ) -> dict[str, Any]:
        listed = await self._listed(host, "LoRA", run.began)
        known = {entry.get("alias") or name: entry for name, entry in listed.items()} | listed
        found = [(known[names.pick(_SERVER, "LoRA", one.name, known)], one) for one in brief.loras]
        if stock.is_cpp:
            return {"lora": [{"path": at["path"], "multiplier": one.weight} for at, one in found]}
        tags = [f"<lora:{entry['name']}:{lora.weight:g}>" for entry, lora in found]
        return {"prompt": " ".join([prompt, *tags])}

    async def _controlnet(self, run: Context, host: Host, brief: Brief) -> dict[str, Any]:
        known = await self._listed(host, "ControlNet", run.began)
        if not known:
            raise NodeError(
                f"{host.name} offers no ControlNet model. Install the ControlNet extension and a "
                "model there, or use Forge, ComfyUI or the embedded back end."
            )
        unit = {
            "enabled": True,
            "image": brief.guide,
            "model": names.pick(_SERVER, "ControlNet", brief.controlnet, known),
            "weight": brief.guide_strength,
        }
        return {"controlnet": {"args": [unit]}}

    async def paint(self, run: Context, job: Job, seed: int) -> tuple[Image, Used]:
        return await self.dispatch(run, job.places, partial(self._paint, run, job, seed))

    async def _paint(self, run: Context, job: Job, seed: int, host: Host) -> tuple[Image, Used]:
        if host in self._unloaded:
            await optional(host, f"{API}/reload-checkpoint", dict, {})
            self._unloaded.discard(host)
        watch = Watch(host, run)
        await watch.begin()
        watching = asyncio.create_task(watch.follow())
        route = "img2img" if "init_images" in job.request else "txt2img"
        request = job.request | {"seed": seed, "force_task_id": watch.task}
        try:
            answer = await host.json(f"{API}/{route}", request, "first_token_seconds")
        except asyncio.CancelledError:
            await self.withdraw(watch.interrupt())
            raise
        except Refused as refusal:
            if _no_route(refusal):
                raise NodeError(f"{host.name} has its API off. Start it with --api.") from None
            raise
        finally:
            watching.cancel()
        if await watch.was_interrupted():
            raise NodeError(INTERRUPTED)
        return await run.thread(self._read, host, request, answer)

    def _read(self, host: Host, request: dict[str, Any], answer: Any) -> tuple[Image, Used]:
        try:
            info = answer.get("info") or {}
            if isinstance(info, str):
                info = json.loads(info) if info.startswith("{") else {}
            encoded = answer["images"][info.get("index_of_first_image") or 0]
            seed = int((info.get("all_seeds") or [request["seed"]])[0])
        except (AttributeError, LookupError, TypeError, ValueError):
            encoded = None
        image = self._decoded(host, encoded)
        model = request.get("override_settings", {}).get("sd_model_checkpoint")
        used = str(info.get("sd_model_name") or "")
        if model and used and not _same_model(model, used):
            raise NodeError(f"{host.name} painted with '{used}', not '{model}'. See its log.")
        sampler, used = request.get("sampler_name"), str(info.get("sampler_name") or "")
        if sampler and used and names.sampler_key(sampler) != names.sampler_key(used):
            raise NodeError(f"{host.name} used the sampler '{used}', not '{sampler}'.")
        facts = {"steps": request["steps"], "guidance": request["cfg_scale"], "sampler": used}
        return image, {"seed": seed, **facts}

    def _decoded(self, host: Host, encoded: Any) -> Image:
        try:
            data = base64.b64decode(encoded.rpartition(",")[2])
        except (AttributeError, ValueError):
            data = b""
        return self.whole_picture(host, data)

    async def prepare_upscale(
        self, run: Context, image: Image, scale: float, model: str
    ) -> Job | None:
        host, stock = next(iter((await self.stock_for(run)).items()))
        # stable-diffusion.cpp lists upscalers, but has no route that runs one on a picture.
        known = {} if stock.is_cpp else await self._listed(host, "upscaler", run.began)
        trained = [name for name in known if name not in ("Lanczos", "Nearest")]
        if not model and not trained:
            return None
        usual = _USUAL_UPSCALER if _USUAL_UPSCALER in trained else next(iter(trained), "")
        name = names.pick(_SERVER, "upscaler", model or usual, known)
        request = {"image": image, "upscaling_resize": scale, "upscaler_1": name}
        return Job(name, None, request, (host.url,))

    async def upscale(self, run: Context, job: Job) -> Image:
        async def work(host: Host) -> Image:
            path = f"{API}/extra-single-image"
            answer = await host.json(path, job.request, "first_token_seconds")
            if await Watch(host, run).was_interrupted():
                raise NodeError(INTERRUPTED)
            return await run.thread(
                self._decoded, host, isinstance(answer, dict) and answer.get("image")
            )

        return await self.dispatch(run, job.places, work)

    async def unload(self) -> None:
        for host in self.hosts:
            self._unloaded.add(host)
            await optional(host, f"{API}/unload-checkpoint", dict, {})

    async def close(self) -> None:
        for listing in self._listings.values():
            await listing.close()
        await super().close()


def _no_route(refusal: Refused) -> bool:
    return refusal.status == 404 and refusal.reason.casefold() in ("", "not found")


def _same_model(title: str, used: str) -> bool:
    # A model in a folder may be reported as folder_name.
    return f"_{names.short(used)}".casefold().endswith(f"_{names.short(title)}".casefold())

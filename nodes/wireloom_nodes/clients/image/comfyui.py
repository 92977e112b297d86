"""ComfyUI: a brief as a workflow of its standard nodes, and any workflow run."""

import asyncio
from collections.abc import Iterable
from functools import partial
from typing import Any
from urllib.parse import urlencode

from wireloom.errors import NodeError
from wireloom.pack import Context
from wireloom.values import Image
from wireloom_nodes.clients.host import Dialect, Host
from wireloom_nodes.clients.image import Brief, Job, Part, Used, names
from wireloom_nodes.clients.image.comfyui_job import ComfyJob, Workflow
from wireloom_nodes.clients.image.server import POLL_SECONDS, ImageServer

_SERVER = "ComfyUI"
_CHOICES = {
    "model": ("CheckpointLoaderSimple", "ckpt_name"),
    "sampler": ("KSampler", "sampler_name"),
    "schedule": ("KSampler", "scheduler"),
    "LoRA": ("LoraLoader", "lora_name"),
    "ControlNet": ("ControlNetLoader", "control_net_name"),
    "upscaler": ("UpscaleModelLoader", "model_name"),
}
_SAMPLER = "sampler"
_EMPTY_DEVICE_BYTES = 512 * 2**20

Stock = dict[str, list[str]]


class _Builder:
    def __init__(self) -> None:
        self.workflow: Workflow = {}

    def add(self, kind: str, key: str = "", /, **inputs: Any) -> list[Any]:
        """Gives the link to the new node's first output."""
        key = key or str(len(self.workflow) + 1)
        self.workflow[key] = {"class_type": kind, "inputs": inputs}
        return [key, 0]


def _painting(brief: Brief, checkpoint: str, stock: Stock) -> Workflow:
    builder, usual = _Builder(), brief.usual()
    add = builder.add
    model = add("CheckpointLoaderSimple", ckpt_name=checkpoint)
    clip, vae = [model[0], 1], [model[0], 2]
    for lora in brief.loras:
        name = names.pick(_SERVER, "LoRA", lora.name, stock["LoRA"])
        weights = {"strength_model": lora.weight, "strength_clip": lora.weight}
        model = add("LoraLoader", model=model, clip=clip, lora_name=name, **weights)
        clip = [model[0], 1]
    positive = add("CLIPTextEncode", text=brief.prompt, clip=clip)
    negative = add("CLIPTextEncode", text=brief.negative, clip=clip)
    if brief.guide:
        name = names.pick(_SERVER, "ControlNet", brief.controlnet, stock["ControlNet"])
        positive = add(
            "ControlNetApplyAdvanced",
            positive=positive,
            negative=negative,
            control_net=add("ControlNetLoader", control_net_name=name),
            image=add("LoadImage", image=brief.guide),
            strength=brief.guide_strength,
            start_percent=0.0,
            end_percent=1.0,
        )
        negative = [positive[0], 1]
    if brief.image:
        latent = add("VAEEncode", pixels=add("LoadImage", image=brief.image), vae=vae)
    else:
        latent = add("EmptyLatentImage", width=usual["width"], height=usual["height"], batch_size=1)
    if brief.mask:
        mask = add("LoadImageMask", image=brief.mask, channel="red")
        latent = add("SetLatentNoiseMask", samples=latent, mask=mask)
    sampler, schedule = names.pick_sampler(
        _SERVER, brief.sampler or "euler", stock["sampler"], stock["schedule"]
    )
    samples = add(
        "KSampler",
        _SAMPLER,
        model=model,
        positive=positive,
        negative=negative,
        latent_image=latent,
        steps=usual["steps"],
        cfg=usual["guidance"],
        sampler_name=sampler,
        scheduler=schedule or "normal",
        denoise=brief.strength if brief.image else 1.0,
    )
    # A preview goes to the server's temporary folder, not among the user's own pictures.
    add("PreviewImage", images=add("VAEDecode", samples=samples, vae=vae))
    return builder.workflow


class ComfyUI(ImageServer[Stock]):
    dialect = Dialect(
        _SERVER,
        8188,
        "Start it, or put its address in WIRELOOM_COMFY_URL or in the connection.",
    )

    async def take_stock(self, host: Host) -> Stock:
        stock = {}
        for part, (kind, field) in _CHOICES.items():
            described = (await host.json(f"/object_info/{kind}")).get(kind)
            choices, *more = described["input"]["required"][field] if described else [[]]
            stock[part] = list(more[0]["options"] if choices == "COMBO" else choices)
        return stock

    def names(self, stock: Stock) -> Iterable[str]:
        return stock["model"]

    async def parts(self, part: Part) -> list[str]:
        return next(iter((await self.survey_now()).values()))[part]

    async def prepare(self, run: Context, brief: Brief) -> Job:
        stocks = await self.stock_for(run)
        known = self.all_names(stocks)
        if not known and not brief.model:
            raise NodeError("ComfyUI has no checkpoint. Put one in its models/checkpoints folder.")
        model = names.pick(_SERVER, "model", brief.model or known[0], known)
        first, *others = (stock for stock in stocks.values() if model in stock["model"])
        alike = [first] if brief.loras or brief.guide else [first, *others]
        places = tuple(host.url for host, stock in stocks.items() if stock in alike)
        return Job(names.without_ending(model), None, _painting(brief, model, first), places)

    async def paint(self, run: Context, job: Job, seed: int) -> tuple[Image, Used]:
        inputs = job.request[_SAMPLER]["inputs"] | {"seed": seed}
        seeded = job.request | {_SAMPLER: job.request[_SAMPLER] | {"inputs": inputs}}
        image = await self._one_picture(run, job._replace(request=seeded))
        facts = {"steps": inputs["steps"], "guidance": inputs["cfg"]}
        return image, {"seed": seed, "sampler": inputs["sampler_name"], **facts}

    async def prepare_upscale(
        self, run: Context, image: Image, scale: float, model: str
    ) -> Job | None:
        host, stock = next(iter((await self.stock_for(run)).items()))
        if not model and not stock["upscaler"]:
            return None
        name = names.pick(_SERVER, "upscaler", model or stock["upscaler"][0], stock["upscaler"])
        builder = _Builder()
        larger = builder.add(
            "ImageUpscaleWithModel",
            upscale_model=builder.add("UpscaleModelLoader", model_name=name),
            image=builder.add("LoadImage", image=image),
        )
        builder.add("PreviewImage", images=larger)
        return Job(names.without_ending(name), None, builder.workflow, (host.url,))

    async def upscale(self, run: Context, job: Job) -> Image:
        return await self._one_picture(run, job)

    async def _one_picture(self, run: Context, job: Job) -> Image:
        images, _ = await self.execute(run, job.request, job.places)
        if not images:
            raise NodeError("ComfyUI finished without a picture. See its log.")
        return images[0]

    async def execute(
        self, run: Context, workflow: Workflow, places: Iterable[str]
    ) -> tuple[list[Image], list[str]]:
        """The pictures that it saved, else those it previewed, and the texts it showed."""
        return await self.dispatch(run, tuple(places), partial(self._execute, run, workflow))

    async def _execute(
        self, run: Context, workflow: Workflow, host: Host
    ) -> tuple[list[Image], list[str]]:
        job = ComfyJob(host, run)
        try:
            outputs = await job.outputs(workflow)
            ordered = [outputs[key] for key in workflow if key in outputs]
            files = [file for output in ordered for file in output.get("images", ())]
            saved = [file for file in files if file["type"] == "output"] or files
            queries = [{k: file[k] for k in ("filename", "subfolder", "type")} for file in saved]
            texts = [str(text) for output in ordered for text in output.get("text", ())]
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise host.garbled(repr(error)) from None
        except (asyncio.CancelledError, NodeError):
            await self.withdraw(job.cancel())
            raise
        images = []
        for query in queries:
            data = await host.data(f"/view?{urlencode(query)}")
            images.append(await run.thread(self.whole_picture, host, bytes(data)))
        return images, texts

    async def unload(self) -> None:
        for host in self.hosts:
            await host.json("/free", {"unload_models": True, "free_memory": True})
            # It answers first, and frees the memory afterwards.
            for _ in range(10):
                device = (await host.json("/system_stats"))["devices"][0]
                if device["torch_vram_total"] < _EMPTY_DEVICE_BYTES:
                    break
                await asyncio.sleep(POLL_SECONDS)

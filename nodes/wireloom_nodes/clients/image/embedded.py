"""Stable Diffusion on this machine with no server, in a worker that Stop can kill."""

import asyncio
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from wireloom import extras
from wireloom.errors import NodeError
from wireloom.pack import Context
from wireloom.settings import Connection, Limits, home
from wireloom.slots import Slots
from wireloom.values import Image
from wireloom_nodes.clients import hub
from wireloom_nodes.clients.image import Brief, Job, Part, Used, names, weights
from wireloom_nodes.workers import Resident, WorkerDied

DEFAULT_MODEL = "SimianLuo/LCM_Dreamshaper_v7"
DEFAULT_BYTES = 4_300_000_000
"""Known beforehand, so that offering the download asks nothing of the network."""

"""After this long unused, the model gives its memory back."""

_BACK_END = "the embedded image back end"
_SCRIPT = Path(__file__).with_name("embedded_worker.py")
_ENVIRONMENT = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "TQDM_DISABLE": "1",
    "PYTORCH_ENABLE_MPS_FALLBACK": "1",
    # Threads that spin while they wait for each other crawl on a busy machine.
    "OMP_WAIT_POLICY": "PASSIVE",
}
_SOLVER = "DPMSolverMultistepScheduler"
SAMPLERS: dict[str, tuple[str, dict[str, Any]]] = {
    "Euler": ("EulerDiscreteScheduler", {}),
    "Euler a": ("EulerAncestralDiscreteScheduler", {}),
    "DPM++ 2M": (_SOLVER, {"algorithm_type": "dpmsolver++"}),
    "DPM++ 2M SDE": (_SOLVER, {"algorithm_type": "sde-dpmsolver++"}),
    "DPM2": ("KDPM2DiscreteScheduler", {}),
    "DPM2 a": ("KDPM2AncestralDiscreteScheduler", {}),
    "Heun": ("HeunDiscreteScheduler", {}),
    "UniPC": ("UniPCMultistepScheduler", {}),
    "DDIM": ("DDIMScheduler", {}),
    "LCM": ("LCMScheduler", {}),
}
_SCHEDULES = {"Karras": "use_karras_sigmas", "Exponential": "use_exponential_sigmas"}


def require_libraries() -> None:
    extras.require("images", "painting with no server", "torch", "diffusers", "transformers")


class Embedded:
    """Its options are `folder`, where models are found by name, and `device`, as torch names it."""

    def __init__(self, connection: Connection, limits: Limits) -> None:
        options = dict(connection.options)
        self._limits, self._device = limits, str(options.get("device", ""))
        self._folder = Path(options.get("folder") or home() / "models").expanduser()
        self._default = connection.model or os.environ.get("WIRELOOM_IMAGE_MODEL") or DEFAULT_MODEL
        self.slots = Slots(1, "the embedded image model")
        self._fetching = asyncio.Lock()
        self._resident = Resident(_SCRIPT)

    async def models(self) -> list[str]:
        found = await asyncio.to_thread(weights.in_folder, self._folder, "model")
        return [self._default, *found]

    async def parts(self, part: Part) -> list[str]:
        if part == "sampler":
            return list(SAMPLERS)
        return list(await asyncio.to_thread(weights.in_folder, self._folder, part))

    async def _is_ready(self) -> bool:
        arguments = self._default, "model", Path.cwd(), self._folder
        return bool(await asyncio.to_thread(weights.on_disk, *arguments))

    async def check(self) -> str:
        require_libraries()
        state = "is ready" if await self._is_ready() else "will be downloaded on first use"
        return f"{self._default} {state}"

    async def first_download(self) -> tuple[str, int]:
        """The default model, and how many bytes its first use will fetch."""
        if await self._is_ready():
            return self._default, 0
        if self._default == DEFAULT_MODEL:
            return DEFAULT_MODEL, DEFAULT_BYTES
        files = await asyncio.to_thread(weights.download_list, self._default, "model")
        return self._default, sum(files.values())

    async def _find(self, run: Context, name: str, part: str, fetch: bool = True) -> Path:
        async def look() -> Path | None:
            return await run.thread(weights.on_disk, name, part, run.folder, self._folder)

        if path := await look():
            return path
        if not fetch:
            raise NodeError(f"a tag in the prompt downloads nothing. Put '{name}' in `loras`.")
        with run.waiting(f"downloading {name}, once"):
            async with self._fetching:
                if not await look():
                    files = await run.thread(weights.download_list, name, part)
                    await hub.download(run, "/".join(name.split("/")[:2]), list(files))
        if path := await look():
            return path
        raise NodeError(f"'{name}' is not whole after its download. Run again.")

    async def prepare(self, run: Context, brief: Brief) -> Job:
        require_libraries()
        request = brief._asdict() | {"scheduler": None}
        if brief.sampler:
            sampler, schedule = names.pick_sampler(_BACK_END, brief.sampler, SAMPLERS, _SCHEDULES)
            kind, settings = SAMPLERS[sampler]
            request["scheduler"] = (
                kind,
                settings | ({_SCHEDULES[schedule]: True} if schedule else {}),
            )
        name = brief.model or self._default
        loras = [await self._find(run, lora.name, "LoRA", lora.typed) for lora in brief.loras]
        guides = [await self._find(run, brief.controlnet, "ControlNet")] if brief.guide else []
        model = await self._find(run, name, "model")
        name = name if weights.HUB_FILE.fullmatch(name) else names.short(name)
        request |= {
            "name": name,
            "model": str(model),
            "loras": [[str(at), lora.weight] for at, lora in zip(loras, brief.loras, strict=True)],
            "controlnet": "".join(map(str, guides)),
            "device": self._device,
        }
        identity = await run.thread(weights.fingerprint, [model, *loras, *guides])
        return Job(name, identity, request)

    async def paint(self, run: Context, job: Job, seed: int) -> tuple[Image, Used]:
        made = await self._ask(run, job, job.request | {"seed": seed})
        return made.pop("image"), made | {"seed": seed}

    async def prepare_upscale(
        self, run: Context, image: Image, scale: float, model: str
    ) -> Job | None:
        if not (name := model or next(iter(await self.parts("upscaler")), "")):
            return None
        require_libraries()
        path = await self._find(run, name, "upscaler")
        request = {"upscaler": str(path), "image": image, "device": self._device}
        return Job(names.short(name), await run.thread(weights.fingerprint, [path]), request)

    async def upscale(self, run: Context, job: Job) -> Image:
        image: Image = (await self._ask(run, job, job.request))["image"]
        return image

    async def _ask(self, run: Context, job: Job, request: dict[str, Any]) -> dict[str, Any]:
        try:
            with self._resident.in_use():
                answer = await self._follow(run, job, request)
        except WorkerDied as error:
            raise NodeError(f"{_BACK_END} failed: {error}", error.detail) from None
        except TimeoutError:
            silent = f"{_BACK_END} made no progress for too many seconds"
            raise NodeError(self._limits.exceeded("first_token_seconds", silent)) from None
        if "error" in answer:
            # What failed halfway may have left the model changed, or the device full.
            await self.unload()
            raise NodeError(answer["error"], answer["detail"])
        return dict(answer)

    async def _follow(self, run: Context, job: Job, request: dict[str, Any]) -> Any:
        loop, patience = asyncio.get_running_loop(), self._limits.first_token_seconds
        with ExitStack() as loading:
            if not self._resident.holds(job.identity):
                loading.enter_context(run.waiting(f"loading {job.model}"))
            worker = await self._resident.worker(_ENVIRONMENT)
            self._resident.model = job.identity

            def hear(kind: str, data: Any) -> None:
                if kind == "note":
                    run.log(data)
                elif kind == "progress" and not timeout.expired():
                    loading.close()
                    timeout.reschedule(loop.time() + patience)
                    run.progress(*data)

            async with asyncio.timeout(patience) as timeout:
                return await worker.request(request, hear)

    async def unload(self) -> None:
        await self._resident.close()

    async def close(self) -> None:
        await self.unload()

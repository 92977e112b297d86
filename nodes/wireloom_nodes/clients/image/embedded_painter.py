"""A diffusers pipeline, in the embedded back end's process."""

import inspect
import itertools
import json
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import diffusers
import PIL.Image
import safetensors
import torch

from wireloom.errors import NodeError
from wireloom.values import Image
from wireloom_nodes.clients.image import weights

Send = Callable[[str, Any], None]

_WORKING_BYTES = 2 * 2**30
_FEW_STEPS = re.compile(r"turbo|schnell|lightning|lcm", re.IGNORECASE)
_EMBEDDINGS = ("prompt_embeds", "negative_prompt_embeds")
_POOLED = ("pooled_prompt_embeds", "negative_pooled_prompt_embeds")


def _variant(folder: Path) -> str | None:
    return "fp16" if any(folder.rglob("*.fp16*.safetensors")) else None


def _from_file(path: Path, dtype: Any) -> Any:
    with safetensors.safe_open(path, "pt") as file:
        is_xl = any(key.startswith("conditioner.embedders.") for key in file.keys())  # noqa: SIM118
    kind = diffusers.StableDiffusionXLPipeline if is_xl else diffusers.StableDiffusionPipeline
    return kind.from_single_file(str(path), torch_dtype=dtype)


def _from_folder(folder: Path, dtype: Any) -> Any:
    index = json.loads((folder / "model_index.json").read_bytes())
    unused = {name: None for name in ("safety_checker", "feature_extractor") if name in index}
    # The plain pipeline runs these too, and only it has kin for masks and ControlNets.
    is_lcm = index["_class_name"] == "LatentConsistencyModelPipeline"
    kind = diffusers.StableDiffusionPipeline if is_lcm else diffusers.DiffusionPipeline
    if "transformer" in index and dtype is torch.float16:
        dtype = torch.bfloat16  # These overflow in float16.
    return kind.from_pretrained(
        str(folder), torch_dtype=dtype, variant=_variant(folder), use_safetensors=True, **unused
    )


def _pieces(text: str, tokenizer: Any) -> list[str]:
    """The text in runs of words that each fit the text encoder."""
    pieces, room = [""], tokenizer.model_max_length - 2
    for word in re.findall(r"\s*\S{1,20}", text):
        if pieces[-1] and len(tokenizer.tokenize(pieces[-1] + word)) > room:
            pieces.append("")
        pieces[-1] += word
    return pieces


class Painter:
    def __init__(self, path: str, device: str, send: Send) -> None:
        self._device = torch.device(device)
        dtype = torch.float32 if self._device.type == "cpu" else torch.float16
        self._pipeline = (_from_folder if Path(path).is_dir() else _from_file)(Path(path), dtype)
        self._own_scheduler = self._pipeline.scheduler
        self._loras: tuple[str, list[str]] = weights.fingerprint([]), []
        self._offloaded = self._device.type == "cuda" and not self._fits()
        if self._offloaded:
            self._pipeline.enable_model_cpu_offload(device=device)
        else:
            self._pipeline.to(device)
        self._colours: Any = None
        in_parts = ", one part at a time, as it is short of memory" if self._offloaded else ""
        send("note", f"The model runs on {device}{in_parts}.\n")

    def _fits(self) -> bool:
        parts = [one for one in self._pipeline.components.values() if hasattr(one, "parameters")]
        size = sum(weight.nbytes for part in parts for weight in part.parameters())
        return bool(size + _WORKING_BYTES < torch.cuda.mem_get_info(self._device)[0])

    def load_controlnet(self, path: str) -> Any:
        if Path(path).is_file():
            return diffusers.ControlNetModel.from_single_file(path)
        variant = _variant(Path(path))
        return diffusers.ControlNetModel.from_pretrained(
            path, variant=variant, use_safetensors=True
        )

    def _use_loras(self, loras: list[list[Any]]) -> None:
        pipeline, paths = self._pipeline, [Path(path) for path, _ in loras]
        if (identity := weights.fingerprint(paths)) != self._loras[0]:
            if self._loras[1]:
                pipeline.unload_lora_weights()
            self._loras = identity, [f"lora{number}" for number in range(len(paths))]
            for path, name in zip(paths, self._loras[1], strict=True):
                pipeline.load_lora_weights(str(path.parent), name, weight_name=path.name)
                if not any(name in names for names in pipeline.get_list_adapters().values()):
                    raise NodeError(f"{path} holds no LoRA for this model. Choose another.")
        if loras:
            pipeline.set_adapters(self._loras[1], [weight for _, weight in loras])

    def _scheduler(self, request: dict[str, Any]) -> Any:
        """A new one each time, since they keep state."""
        own = self._own_scheduler
        if not request["scheduler"]:
            return type(own).from_config(own.config)
        name, settings = request["scheduler"]
        kind = getattr(diffusers, name)
        takes = inspect.signature(kind.__init__).parameters
        if not hasattr(self._pipeline, "unet") or not settings.keys() <= takes.keys():
            raise NodeError(f"this model cannot use the sampler '{request['sampler']}'.")
        plain = {"use_karras_sigmas": False} if "use_karras_sigmas" in takes else {}
        return kind.from_config(own.config, **plain | settings)

    def _usual(self, name: str) -> dict[str, Any]:
        pipeline, usual = self._pipeline, inspect.signature(self._pipeline.__call__).parameters
        unet = getattr(pipeline, "unet", None)
        side = (unet.config.sample_size if unet else 0) * pipeline.vae_scale_factor or 1024
        if unet and unet.config.time_cond_proj_dim:
            steps, guidance = 4, 8.0
        elif _FEW_STEPS.search(name):
            steps, guidance = 4, 1.0
        else:
            steps, guidance = 20, 7.0 if unet else usual["guidance_scale"].default
        return {"width": side, "height": side, "steps": steps, "guidance": guidance}

    def _texts(self, pipeline: Any, request: dict[str, Any], send: Send) -> dict[str, Any]:
        """CLIP reads 75 tokens and drops the rest, so a longer prompt is read piece by piece."""
        prompt, negative = request["prompt"], request["negative"]
        if not hasattr(pipeline, "unet"):
            return {"prompt": prompt, **({"negative_prompt": negative} if negative else {})}
        if negative and (request["guidance"] <= 1 or pipeline.unet.config.time_cond_proj_dim):
            send("note", "`negative` has no effect with this model and guidance.\n")
        pieces = (_pieces(text, pipeline.tokenizer) for text in (prompt, negative))
        encoded = [
            pipeline.encode_prompt(
                prompt=wanted,
                negative_prompt=unwanted,
                device=self._device,
                num_images_per_prompt=1,
                do_classifier_free_guidance=True,
            )
            for wanted, unwanted in itertools.zip_longest(*pieces, fillvalue="")
        ]
        joined = (torch.cat([piece[side] for piece in encoded], dim=1) for side in (0, 1))
        return dict(zip(_EMBEDDINGS + _POOLED, (*joined, *encoded[0][2:]), strict=False))

    def _preview(self, latents: Any) -> Image | None:
        """Decoding takes longer than a step. A linear fit of the decoder is near enough."""
        vae = self._pipeline.vae
        if latents.ndim != 4 or not hasattr(self._pipeline, "unet"):
            return None
        if self._colours is None:
            shape, chance = (1, latents.shape[1], 8, 8), torch.Generator().manual_seed(0)
            blocks = torch.randn(shape, generator=chance)
            sample = torch.nn.functional.interpolate(blocks, scale_factor=3)
            decoded = vae.decode(sample.to(self._device, vae.dtype) / vae.config.scaling_factor)[0]
            colours = torch.nn.functional.adaptive_avg_pool2d(decoded.float().cpu(), 8)
            given = torch.cat([blocks[0].flatten(1), torch.ones(1, 64)]).T
            self._colours = torch.linalg.pinv(given) @ colours[0].flatten(1).T.nan_to_num()
        levels = latents[0].float().cpu().permute(1, 2, 0)
        levels = levels / levels.std().clamp(min=1) @ self._colours[:-1] + self._colours[-1]
        pixels = ((levels.nan_to_num().clamp(-1, 1) + 1) * 127.5).byte().numpy()
        return Image.from_pil(PIL.Image.fromarray(pixels))

    def _task(self, request: dict[str, Any], controlnet: Any) -> tuple[Any, dict[str, Any]]:
        """The pipeline for this kind of work, on the same weights, and the pictures it takes."""
        kind, more = diffusers.AutoPipelineForText2Image, {}
        arguments: dict[str, Any] = {}
        if request["image"]:
            kind = diffusers.AutoPipelineForImage2Image
            arguments = {"image": request["image"].to_pil(), "strength": request["strength"]}
        if request["mask"]:
            kind = diffusers.AutoPipelineForInpainting
            arguments["mask_image"] = request["mask"].to_pil()
        if controlnet:
            more["controlnet"] = controlnet.to(self._device, self._pipeline.dtype)
            arguments["control_image" if request["image"] else "image"] = request["guide"].to_pil()
            arguments["controlnet_conditioning_scale"] = float(request["guide_strength"])
        pipeline = kind.from_pipe(self._pipeline, scheduler=self._scheduler(request), **more)
        pipeline.set_progress_bar_config(disable=True)
        if "width" in inspect.signature(pipeline.__call__).parameters:
            arguments |= {"width": request["width"], "height": request["height"]}
        return pipeline, arguments

    def paint(self, request: dict[str, Any], controlnet: Any, send: Send) -> dict[str, Any]:
        usual = self._usual(request["name"])
        request |= {key: value for key, value in usual.items() if request[key] is None}
        if request["image"]:
            # Only the last `strength` of the steps are run, and that must be at least one.
            request["steps"] = max(request["steps"], math.ceil(1.001 / request["strength"]))
        self._use_loras(request["loras"])
        pipeline, arguments = self._task(request, controlnet)

        def stepped(_: Any, step: int, timestep: Any, state: dict[str, Any]) -> dict[str, Any]:
            total = max(pipeline.num_timesteps, step + 1)
            label = f"step {step + 1} of {total}"
            send("progress", [step + 1, total + 1, label, self._preview(state["latents"])])
            return state

        send("progress", [0, 1, "painting"])
        with torch.no_grad():
            levels = pipeline(
                **arguments,
                **self._texts(pipeline, request, send),
                num_inference_steps=request["steps"],
                guidance_scale=request["guidance"],
                # On the CPU, so that a seed gives the same noise on every device.
                generator=torch.Generator().manual_seed(request["seed"]),
                callback_on_step_end=stepped,
                output_type="pt",
            ).images[0]
        if self._offloaded:
            self._pipeline.maybe_free_model_hooks()
        if not levels.isfinite().all():
            raise NodeError(
                "the model gave no numbers, so the picture would be black. Lower the LoRAs' "
                "weights, or choose another model or sampler."
            )
        pixels = (levels.float().permute(1, 2, 0) * 255).round().byte().cpu().numpy()
        image = Image.from_pil(PIL.Image.fromarray(pixels))
        return {"image": image, "steps": request["steps"], "guidance": request["guidance"]}

"""The ESRGAN family of upscalers, in the embedded back end's process.

The libraries for these need a torchvision that matches torch's build, and break diffusers when it
does not. The networks are plain stacks of convolutions, so they are run from their weights.
"""

import itertools
import math
import re
from collections.abc import Callable
from typing import Any

import PIL.Image
import safetensors.torch
import torch
from natsort import natsorted
from torch.nn import functional

from wireloom.values import Image

TILE, MARGIN = 256, 24
# The layers outside the dense blocks. The oldest files number them; the others name them.
_ORDER = ("first", "body|trunk", "up", "hr", "last", "")


def _rank(layer: str) -> int:
    return next(rank for rank, words in enumerate(_ORDER) if re.search(words, layer.lower()))


class Upscaler:
    def __init__(self, path: str, device: str) -> None:
        if path.lower().endswith(".safetensors"):
            stored = safetensors.torch.load_file(path)
        else:
            stored = torch.load(path, "cpu", weights_only=True)
        stored = stored.get("params_ema") or stored.get("params") or stored
        self._device = device
        self._weights = {key: weight.to(device, torch.float32) for key, weight in stored.items()}
        layers = natsorted(key.removesuffix(".weight") for key in stored if key.endswith(".weight"))
        self._dense = [layer for layer in layers if re.search(r"\.rdb\d\.conv\d", layer.lower())]
        self._outer = sorted((layer for layer in layers if layer not in self._dense), key=_rank)
        is_compact = all(re.fullmatch(r"body\.\d+", layer) for layer in layers)
        if not (self._dense or is_compact) or len(self._dense) % 15:
            raise ValueError("only ESRGAN, Real-ESRGAN and their compact kind can be run.")
        self.network = self._rrdb if self._dense else self._compact
        self._scale = self.network(torch.zeros(1, 3, 4, 4, device=device)).shape[-1] // 4

    def _convolved(self, layer: str, x: Any) -> Any:
        weight, bias = (self._weights[f"{layer}.{part}"] for part in ("weight", "bias"))
        return functional.conv2d(x, weight, bias, padding="same")

    def _activated(self, layer: str, x: Any) -> Any:
        return functional.leaky_relu(self._convolved(layer, x), 0.2)

    def _compact(self, pixels: Any) -> Any:
        x = pixels
        for layer in self._outer:
            weight = self._weights[f"{layer}.weight"]
            x = functional.prelu(x, weight) if weight.ndim == 1 else self._convolved(layer, x)
        scale = math.isqrt(x.shape[1] // 3)
        plain = functional.interpolate(pixels, scale_factor=scale)
        return functional.pixel_shuffle(x, scale) + plain

    def _rrdb(self, pixels: Any) -> Any:
        first, trunk, *doublings, sharpening, last = self._outer
        folded = math.isqrt(self._weights[f"{first}.weight"].shape[1] // 3)
        x = start = self._convolved(first, functional.pixel_unshuffle(pixels, folded))
        layers = iter(self._dense)
        for _ in range(len(self._dense) // 15):
            y = x
            for _ in range(3):
                seen = y
                for layer in itertools.islice(layers, 4):
                    seen = torch.cat([seen, self._activated(layer, seen)], 1)
                y = y + 0.2 * self._convolved(next(layers), seen)
            x = x + 0.2 * y
        x = start + self._convolved(trunk, x)
        for layer in doublings:
            x = self._activated(layer, functional.interpolate(x, scale_factor=2))
        return self._convolved(last, self._activated(sharpening, x))

    def enlarge(self, image: Image, send: Callable[[str, Any], None]) -> Image:
        """Tile by tile, so that any size fits the device. Each is seen with a margin around it."""
        source, scale = image.to_pil(), self._scale
        result = PIL.Image.new("RGB", (source.width * scale, source.height * scale))
        corners = list(itertools.product(*(range(0, side, TILE) for side in source.size)))
        for done, (x, y) in enumerate(corners):
            send("progress", [done, len(corners), f"tile {done + 1} of {len(corners)}"])
            left, top, reach = max(x - MARGIN, 0), max(y - MARGIN, 0), TILE + MARGIN
            box = left, top, min(x + reach, source.width), min(y + reach, source.height)
            larger = self._tile(source.crop(box))
            inner = larger.crop(((x - left) * scale, (y - top) * scale, *larger.size))
            result.paste(inner, (x * scale, y * scale))
        return Image.from_pil(result)

    def _tile(self, tile: PIL.Image.Image) -> PIL.Image.Image:
        levels = torch.frombuffer(bytearray(tile.tobytes()), dtype=torch.uint8)
        pixels = levels.view(1, tile.height, tile.width, 3).permute(0, 3, 1, 2) / 255
        # Some models fold 4×4 pixels into one.
        padded = functional.pad(pixels, (0, -tile.width % 4, 0, -tile.height % 4), "replicate")
        larger = self.network(padded.to(self._device))[0].permute(1, 2, 0)
        return PIL.Image.fromarray((larger.clamp(0, 1) * 255).round().byte().cpu().numpy())

"""ESRGAN and its kin, in the embedded back end's process."""

import itertools
from collections.abc import Callable
from typing import Any

import PIL.Image
import spandrel
import torch

from wireloom.values import Image

TILE, MARGIN = 256, 24


class Upscaler:
    def __init__(self, path: str, device: str) -> None:
        self._model = spandrel.ModelLoader(device).load_from_file(path).eval()

    def enlarge(self, image: Image, send: Callable[[str, Any], None]) -> Image:
        """Tile by tile, so that any size fits the device. Each is seen with a margin around it."""
        source, scale = image.to_pil(), self._model.scale
        result = PIL.Image.new("RGB", (source.width * scale, source.height * scale))
        corners = list(itertools.product(*(range(0, side, TILE) for side in source.size)))
        for done, (x, y) in enumerate(corners):
            send("progress", [done, len(corners), f"tile {done + 1} of {len(corners)}"])
            left, top = max(x - MARGIN, 0), max(y - MARGIN, 0)
            right, bottom = (
                min(x + TILE + MARGIN, source.width),
                min(y + TILE + MARGIN, source.height),
            )
            larger = self._tile(source.crop((left, top, right, bottom)))
            inner = larger.crop(((x - left) * scale, (y - top) * scale, *larger.size))
            result.paste(inner, (x * scale, y * scale))
        return Image.from_pil(result)

    def _tile(self, tile: PIL.Image.Image) -> PIL.Image.Image:
        levels = torch.frombuffer(bytearray(tile.tobytes()), dtype=torch.uint8)
        pixels = levels.view(1, tile.height, tile.width, 3).permute(0, 3, 1, 2) / 255
        with torch.no_grad():
            larger = self._model(pixels.to(self._model.device))[0].permute(1, 2, 0)
        return PIL.Image.fromarray((larger.clamp(0, 1) * 255).round().byte().cpu().numpy())

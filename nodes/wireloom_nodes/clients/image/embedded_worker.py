"""The embedded image back end's process. It keeps the last model that it loaded."""

import gc
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from wireloom.errors import NodeError
from wireloom_nodes.clients.image import weights

Send = Callable[[str, Any], None]

_kept: dict[str, tuple[str, Any]] = {}


def _device(chosen: str) -> str:
    if chosen:
        return chosen
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _loaded(role: str, path: str, load: Callable[[], Any]) -> Any:
    identity = weights.fingerprint([Path(path)])
    if _kept.get(role, ("",))[0] != identity:
        _kept.pop(role, None)
        gc.collect()
        try:
            _kept[role] = identity, load()
        except torch.OutOfMemoryError:
            raise
        except Exception as error:
            fault = f"{path} cannot be loaded as the {role}. Check that it is one, and is whole."
            raise NodeError(fault, _described(error)) from None
    return _kept[role][1]


def _described(error: Exception) -> str:
    return "".join(traceback.format_exception_only(error)).strip()[:800]


def _work(request: dict[str, Any], send: Send) -> dict[str, Any]:
    device = _device(request["device"])
    if path := str(request.get("upscaler", "")):
        from wireloom_nodes.clients.image.embedded_upscaler import Upscaler

        upscaler = _loaded("upscaler", path, lambda: Upscaler(path, device))
        return {"image": upscaler.enlarge(request["image"], send)}
    from wireloom_nodes.clients.image.embedded_painter import Painter

    painter = _loaded("model", request["model"], lambda: Painter(request["model"], device, send))
    path = request["controlnet"]
    controlnet = (
        _loaded("ControlNet", path, lambda: painter.load_controlnet(path)) if path else None
    )
    return dict(painter.paint(request, controlnet, send))


def handle(request: dict[str, Any], send: Send) -> dict[str, Any]:
    try:
        return _work(request, send)
    except NodeError as error:
        return {"error": str(error), "detail": error.detail}
    except Exception as error:
        if "out of memory" in str(error) or isinstance(error, MemoryError):
            fault = (
                "the device ran out of memory. Paint a smaller picture. If a language model is on "
                "it too, give both connections the same `device`, so that they take turns."
            )
        else:
            fault = "the model could not do this. Check that its LoRAs and ControlNet are for it."
        return {"error": fault, "detail": _described(error)}

"""Which back end and which files are chosen. None of this needs torch."""

from pathlib import Path

import pytest

from support.graphs import run, watch
from support.models import ask_service, painter
from wireloom.errors import WireloomError
from wireloom.events import Progress
from wireloom.settings import Connection, save_connection
from wireloom_nodes.clients import image as clients
from wireloom_nodes.clients.image import embedded, weights

PIPELINE = {
    "README.md": 1,
    "whole.safetensors": 900,
    "safety_checker/model.safetensors": 500,
    "scheduler/scheduler_config.json": 2,
    "tokenizer/merges.txt": 3,
    "unet/config.json": 4,
    "unet/diffusion_pytorch_model.bin": 400,
    "unet/diffusion_pytorch_model.safetensors": 400,
    "unet/diffusion_pytorch_model.fp16.safetensors": 200,
    "unet/diffusion_pytorch_model.non_ema.safetensors": 400,
    "unet/model.onnx": 400,
    "vae/config.json": 5,
    "vae/diffusion_pytorch_model.safetensors": 60,
    "model_index.json": 6,
}


@pytest.fixture
def nothing_set_up(monkeypatch, dead_url):
    """Both usual addresses refuse, until a test points one at a server."""

    def point(variable, url):
        monkeypatch.delenv(variable, raising=False)
        usual = clients.USUAL_SERVERS[variable]._replace(hosts=(url,))
        monkeypatch.setitem(clients.USUAL_SERVERS, variable, usual)

    def refuse():
        raise WireloomError("no torch")

    for variable in list(clients.USUAL_SERVERS):
        point(variable, dead_url)
    monkeypatch.setattr(embedded, "require_libraries", refuse)
    return point


@pytest.fixture
def no_worker(monkeypatch, tmp_path):
    """The embedded back end, with a script in place of diffusers."""
    script = tmp_path / "worker.py"
    script.write_text("def handle(request, send): return {'error': request['model'], 'detail': ''}")
    monkeypatch.setattr(embedded, "_SCRIPT", script)
    monkeypatch.setattr(embedded, "require_libraries", lambda: None)
    save_connection(
        Connection("here", "diffusers", options=(("folder", str(tmp_path / "models")),))
    )


def test_with_nothing_running_the_embedded_back_end_is_offered(nothing_set_up):
    assert "no image server is running. To paint with no server" in watch(painter()).message


def test_a_comfyui_at_its_usual_address_is_found(nothing_set_up):
    from support.image_servers import ScriptedComfy

    with ScriptedComfy() as server:
        nothing_set_up("WIRELOOM_COMFY_URL", server.url)
        run(painter(width=8, height=8))
        assert len(server.jobs) == 1


def test_only_what_a_model_needs_is_downloaded_and_its_size_is_known_first(
    hub, no_worker, monkeypatch
):
    monkeypatch.setenv("WIRELOOM_IMAGE_MODEL", "someone/small")
    hub.models["someone/small"] = {name: bytes(size) for name, size in PIPELINE.items()}
    assert ask_service("here", lambda it: it.first_download()) == ("someone/small", 280)
    assert not hub.downloaded
    done = watch(painter(connection="here"))
    assert [event[1:3] for event in done.events if type(event) is Progress][-1] == (280, 280)
    assert sum(PIPELINE[name] for name in hub.downloaded) == 280
    assert done.message.endswith(hub.REVISION)
    hub.stop()
    assert ask_service("here", lambda it: it.first_download())[1] == 0


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"model": "someone/gone"}, "no model on Hugging Face, 'someone/gone'"),
        ({"model": "someone/pickled"}, "is not one model in safetensors files"),
        ({"model": "old.ckpt"}, "old.ckpt is no model. Give a .safetensors file"),
        ({"model": "dreem"}, "Did you mean 'dream'?"),
        ({"prompt": "a cat <lora:someone/pickled:1>"}, "a tag in the prompt downloads nothing"),
        ({"sampler": "Eular"}, "Did you mean 'Euler'?"),
    ],
)
def test_a_model_that_cannot_be_used(hub, no_worker, values, words):
    hub.models["someone/pickled"] = {k: b"" for k in PIPELINE if "safetensors" not in k}
    Path("old.ckpt").touch()
    Path("models/Stable-diffusion").mkdir(parents=True)
    Path("models/Stable-diffusion/dream.safetensors").touch()
    assert words in watch(painter(connection="here", **values)).message
    assert not hub.downloaded


def test_half_a_download_is_not_a_model():
    files = weights.needed("a/b", "model", PIPELINE)
    for count in range(len(files)):
        assert not weights.needed("a/b", "model", files[:count])

"""The embedded back end for real, on tiny pipelines with random weights."""

from pathlib import Path

import PIL.Image
import PIL.ImageChops
import psutil
import pytest

from support.graphs import watch
from support.models import Following, ask_service, painter
from support.one_node import call
from wireloom.events import Progress
from wireloom.runtime import Options
from wireloom.settings import Connection, save_connection, set_default

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    from support import tiny_diffusion

    tiny_diffusion.build(folder := tmp_path_factory.mktemp("models"))
    return folder


@pytest.fixture(autouse=True)
def connection(home, models):
    """The same for every test, so that they share one worker."""
    options = (("folder", str(models)),)
    save_connection(Connection("here", "diffusers", model="tiny", options=options))
    set_default("image", "here")
    PIL.Image.effect_noise((32, 32), 80).convert("RGB").save("photo.png")
    mask = PIL.Image.new("L", (32, 32))
    mask.paste(255, (0, 0, 16, 32))
    mask.save("mask.png")


def painted(prompt="a cat", **values):
    graph = painter(prompt, **{"steps": 2, "seed": 1, **values})
    return watch(graph, Options(fresh=True))


def pixels(*arguments, **values):
    return painted(*arguments, **values).outputs["image"].to_pil().tobytes()


def test_the_same_seed_gives_the_same_picture():
    first = painted(seed=None)
    assert first.outputs["image"].size == (32, 32)
    assert pixels(seed=first.outputs["seed"]) == first.outputs["image"].to_pil().tobytes()
    shown = [event for event in first.events if type(event) is Progress and event.preview]
    assert [event.label for event in shown] == ["step 1 of 2", "step 2 of 2"]


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 2},
        {"prompt": "a dog"},
        {"negative": "fog"},
        {"guidance": 2},
        {"sampler": "DPM++ 2M Karras"},
        {"loras": ["ink"]},
        {"image": "photo.png", "strength": 0.2},
        {"guide": "photo.png", "controlnet": "edges"},
    ],
    ids=str,
)
def test_each_setting_changes_the_picture_and_leaves_nothing_behind(change):
    before, changed, after = pixels(), pixels(**change), pixels()
    assert before == after != changed


def test_every_sampler_paints():
    samplers = ask_service("here", lambda service: service.parts("sampler"))
    assert len({pixels(sampler=sampler, steps=3) for sampler in samplers}) == len(samplers)


def test_weights_count():
    assert pixels(loras=["ink:0"]) == pixels() != pixels("a cat <lora:ink:0.5>")
    assert pixels(guide="photo.png", controlnet="edges", guide_strength=0) == pixels()


def test_the_end_of_a_long_prompt_counts():
    assert pixels("cat " * 40 + "red") != pixels("cat " * 40 + "blue")


@pytest.mark.parametrize(
    "values",
    [{}, {"guide": "photo.png", "controlnet": "edges"}, {"model": "quick"}, {"model": "large"}],
    ids=str,
)
def test_a_mask_protects_its_area(values):
    result = painted(image="photo.png", mask="mask.png", **values).outputs["image"].to_pil()
    with PIL.Image.open("photo.png") as photo:
        assert PIL.ImageChops.difference(photo, result).getbbox() == (0, 0, 16, 32)


@pytest.mark.parametrize(("model", "steps"), [("quick", 4), ("large", 20)])
def test_a_model_brings_its_usual_steps(model, steps):
    image = painted("cat " * 40, model=model, steps=None, height=16).outputs["image"]
    assert image.size == (32, 16)
    assert f"Steps: {steps}," in image.to_pil().info["parameters"]


@pytest.mark.parametrize(("file", "scale"), [("sharp.pth", 4), ("small.safetensors", 2)])
def test_an_upscaler_works_in_tiles_without_seams(models, file, scale):
    import torch

    from wireloom_nodes.clients.image.embedded_upscaler import Upscaler

    def tensor(picture):
        levels = torch.tensor(list(picture.tobytes())).view(picture.height, picture.width, 3)
        return levels.permute(2, 0, 1)[None] / 255

    (source := PIL.Image.effect_noise((300, 20), 80).convert("RGB")).save("wide.png")
    result = call("upscale", "image", {"image": "wide.png", "model": file, "scale": scale})
    whole = Upscaler(str(models / "upscale_models" / file), "cpu").network(tensor(source))
    assert (whole.clamp(0, 1) - tensor(result.to_pil())).abs().max() < 0.005 < whole.std()


def test_what_is_no_lora_is_no_result():
    assert "hollow.safetensors holds no LoRA for this model" in painted(loras=["hollow"]).message


def test_stop_kills_the_worker():
    assert pixels()
    following = Following(painter(steps=1000, width=64, height=64))
    following.until(Progress, lambda event: event.preview)
    workers = [one for one in psutil.Process().children() if "image" in " ".join(one.cmdline())]
    following.stop()
    assert workers
    assert not psutil.wait_procs(workers, timeout=20)[1]


def test_a_hub_model_and_a_single_file_paint_as_their_folder_does(hub, models):
    folder = models / "checkpoints/tiny"
    files = {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*.*")}
    # A single file has no tokenizer or settings. diffusers takes those from this model.
    hub.models = dict.fromkeys(
        ("someone/tiny", "stable-diffusion-v1-5/stable-diffusion-v1-5"), files
    )
    ask_service("here", lambda service: service.unload())
    assert pixels(model="single") == pixels(model="someone/tiny") == pixels(model=str(folder))
    Path("broken.safetensors").write_bytes(b"no weights")
    assert "broken.safetensors cannot be loaded" in painted(model="broken.safetensors").message

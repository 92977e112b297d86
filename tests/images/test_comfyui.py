import json
import threading
from pathlib import Path

import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.graphs import faults, run, watch
from support.image_servers import gradient
from support.models import Following, painter, set_limits
from support.servers import Status
from wireloom.errors import CodeError
from wireloom.events import Progress, Waiting
from wireloom.graph import Node
from wireloom_nodes.image.workflow import comfyui, translate


def workflow(**changes):
    sampling = {"seed": 5, "steps": 20, "cfg": 8, "sampler_name": "euler", "scheduler": "normal"}
    links = {"model": ["4", 0], "positive": ["6", 0], "negative": ["7", 0]}
    nodes = {
        "3": ("KSampler", {**sampling, **links, "latent_image": ["5", 0], "denoise": 1}),
        "4": ("CheckpointLoaderSimple", {"ckpt_name": "dream.safetensors"}),
        "5": ("EmptyLatentImage", {"width": 32, "height": 16, "batch_size": 1}),
        "6": ("CLIPTextEncode", {"text": "a {{bottle}}", "clip": ["4", 1]}),
        "7": ("CLIPTextEncode", {"text": "watermark", "clip": ["4", 1]}),
        "8": ("VAEDecode", {"samples": ["3", 0], "vae": ["4", 2]}),
        "9": ("SaveImage", {"images": ["8", 0], "filename_prefix": "ComfyUI"}),
    } | changes
    return {key: {"class_type": kind, "inputs": inputs} for key, (kind, inputs) in nodes.items()}


def running(data, **values):
    Path("flow.json").write_text(json.dumps(data))
    node = {"type": "comfyui", "file": "flow.json", "with": values}
    return {"nodes": {"flow": node}, "outputs": {k: f"flow.{k}" for k in ("images", "seed")}}


def failure(**values):
    return watch(painter(**values)).message


@pytest.mark.parametrize("talks", [True, False])
def test_it_paints_with_the_seed_that_it_gives(comfy, talks):
    comfy.talks = talks
    made = run(painter("a cat", width=64, height=32))
    assert made["image"].to_pil().tobytes() == gradient("a cat", made["seed"], (64, 32)).tobytes()
    assert b"class_type" not in made["image"].data


def test_every_setting_makes_a_workflow_that_the_server_accepts(comfy):
    PIL.Image.new("RGB", (64, 32), "white").save("white.png")
    pictures = dict.fromkeys(("image", "mask", "guide"), "white.png")
    names = {"model": "photo", "sampler": "DPM++ 2M Karras", "controlnet": "control_canny"}
    run(painter("a cat <lora:ink:0.5>", **pictures, **names, strength=0.4, seed=2**53 + 1))
    sampler = comfy.inputs("KSampler")
    wanted = {"seed": 2**53 + 1, "sampler_name": "dpmpp_2m", "scheduler": "karras", "denoise": 0.4}
    assert wanted.items() <= sampler.items()
    used = [comfy.jobs[0][sampler[port][0]]["class_type"] for port in ("model", "latent_image")]
    assert used == ["LoraLoader", "SetLatentNoiseMask"]
    assert sampler["negative"] == [sampler["positive"][0], 1]
    assert comfy.inputs("CheckpointLoaderSimple") == {"ckpt_name": "xl\\photo.safetensors"}


@pytest.mark.parametrize("port", ["model", "sampler", "loras"])
def test_an_unknown_name_is_refused_before_painting(comfy, port):
    assert "ComfyUI has no" in failure(**{port: "gone"})
    assert not comfy.jobs


def test_a_name_that_fits_two_models_is_refused(comfy):
    comfy.choices["ckpt_name"].append("old/photo.ckpt")
    assert "could be xl\\photo.safetensors or old/photo.ckpt" in failure(model="photo")


def test_progress_and_preview_are_shown_and_stop_interrupts_our_job(comfy):
    comfy.say(threading.Event())
    following = Following(painter())
    assert following.until(Progress, lambda event: event.preview)[1:4] == (10, 20, "step 10 of 20")
    job = comfy.running
    following.stop()
    comfy.wait_until(lambda: comfy.bodies("/interrupt") == [{"prompt_id": job}])


def test_stop_takes_a_waiting_job_out_of_the_queue_and_interrupts_nobody(comfy):
    comfy.busy = True
    following = Following(painter())
    following.until(Waiting, lambda event: "other work" in event.reason)
    (job,) = comfy.queue
    following.stop()
    comfy.wait_until(lambda: {"delete": [job]} in comfy.bodies("/queue")[:-1])
    assert not comfy.bodies("/interrupt")


@pytest.mark.parametrize(
    ("happen", "words"),
    [
        (lambda server: setattr(server, "interrupted", True), "was interrupted"),
        (lambda server: setattr(server, "running", None), "dropped the job"),
        (lambda server: server.stop(), "ComfyUI at"),
    ],
)
def test_a_job_that_ends_early_is_no_result(comfy, happen, words):
    comfy.say(threading.Event())
    following = Following(painter())
    following.until(Progress)
    happen(comfy)
    assert words in following.run.future.result().failures[0].message


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("Allocation on device", "failed in node 3 (KSampler): Allocation on device"),
        (Status(500, "broken"), "(HTTP 500): broken"),
        ([], "cannot read"),
        (threading.Event(), "no progress for too many seconds"),
    ],
)
def test_a_faulty_server(comfy, reply, words):
    if isinstance(reply, threading.Event):
        set_limits(first_token_seconds=0.1)
    comfy.say(reply)
    assert words in failure()


def test_a_busy_server_is_asked_again_and_half_a_picture_is_refused(comfy):
    comfy.say(Status(429, headers={"Retry-After": 0}))
    comfy.routes["/view"] = run(painter())["image"].data[:-500]
    assert "sent no whole picture" in failure()


def test_with_no_server(dead_url, monkeypatch):
    monkeypatch.setenv("WIRELOOM_COMFY_URL", dead_url)
    assert f"cannot reach ComfyUI at {dead_url}" in failure(connection="comfyui")


def test_a_workflow_runs_with_the_values_that_were_chosen(comfy):
    made = run(running(workflow(), prompt="a cat", cfg=2.5, width=48))
    (image,) = made["images"]
    assert image.to_pil().tobytes() == gradient("a cat", made["seed"], (48, 16)).tobytes()
    assert comfy.inputs("KSampler")["cfg"] == 2.5
    assert comfy.jobs[0]["7"]["inputs"]["text"] == "watermark"
    again = run(running(workflow(), seed=9))
    assert again["images"][0].to_pil().tobytes() == gradient("a {{bottle}}", 9, (32, 16)).tobytes()


def test_a_workflow_takes_pictures_and_gives_what_it_saved(comfy):
    PIL.Image.new("RGB", (4, 2), "red").save("red.png")
    loads = {key: ("LoadImage", {"image": "theirs.png"}) for key in "12"}
    saved = {
        "8": ("ImageInvert", {"image": ["1", 0]}),
        "10": ("PreviewImage", {"images": ["2", 0]}),
    }
    graph = running(workflow(**loads, **saved), image_1="red.png", image_2="red.png")
    (image,) = run(graph)["images"]
    assert image.to_pil().getpixel((0, 0)) == (0, 255, 255)


def test_a_refused_workflow_names_its_node(comfy):
    message = watch(running(workflow(), ckpt_name="gone.safetensors")).message
    assert "node 4 (CheckpointLoaderSimple): Value not in list: ckpt_name: 'gone" in message


def test_a_workflow_whose_outputs_are_partly_skipped_is_withdrawn(comfy):
    error = {"class_type": "SaveImage", "errors": [{"message": "Missing", "details": "images"}]}
    comfy.say({"prompt_id": "half", "node_errors": {"9": error}})
    assert "node 9 (SaveImage): Missing: images" in watch(running(workflow())).message
    comfy.wait_until(lambda: {"delete": ["half"]} in comfy.bodies("/queue"))


def test_the_wrong_export_says_which_to_choose():
    (fault,) = faults(running({"nodes": [], "links": []}))
    assert "choose Export (API)" in fault


def test_an_exported_workflow_imports_as_one_node():
    (graph,) = translate(workflow(), "bottle").graphs.values()
    assert json.loads(graph.nodes["workflow"].keys["code"]) == workflow()
    assert translate({"wireloom": 1}, "other") is None


_FIELDS = st.sampled_from(["text", "positive", "negative", "conditioning", "seed", "image", "a b"])
_VALUES = st.none() | st.integers() | st.text(max_size=2) | st.lists(st.sampled_from(["1", "2", 0]))
_NODES = st.fixed_dictionaries(
    {
        "class_type": st.sampled_from(["LoadImage", "BasicGuider", 3]),
        "inputs": st.dictionaries(_FIELDS, _VALUES),
        "_meta": _VALUES,
    }
)


@settings(max_examples=150)
@given(st.dictionaries(st.sampled_from(["1", "2", "3:4"]), _NODES))
def test_any_workflow_gives_ports_or_a_clear_fault(data):
    try:
        ports = comfyui.code.ports(Node("comfyui", keys={"code": json.dumps(data)})).inputs
    except CodeError as error:
        assert "API format" in str(error)
    else:
        assert all(name.isidentifier() and port.name == name for name, port in ports.items())

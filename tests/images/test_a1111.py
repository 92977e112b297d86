import base64
import threading

import PIL.Image
import pytest

from support.graphs import run, watch
from support.image_servers import sent_picture
from support.models import Following, painter, set_limits
from support.servers import Status
from wireloom.events import Progress, Waiting
from wireloom.settings import Connection, save_connection


def failure(*arguments, **values):
    return watch(painter(*arguments, **values)).message


def interrupts(server):
    return len(server.bodies("/sdapi/v1/interrupt"))


@pytest.mark.parametrize("minimal", [False, True])
def test_the_seed_it_gives_paints_the_same_picture(a1111, minimal):
    a1111.minimal = minimal
    first, other = run(painter(width=64, height=32)), run(painter(width=64, height=32))
    assert first["image"].size == (64, 32)
    assert first["image"] != other["image"]
    assert run(painter(width=64, height=32, seed=first["seed"])) == first


def test_settings_reach_the_server(a1111):
    values = {"negative": "fog", "steps": 4, "guidance": 2.5, "seed": 9007199254740993}
    assert (
        run(painter(**values, sampler="dpm++ 2m karras", model="Photo"))["seed"] == values["seed"]
    )
    assert {
        "negative_prompt": "fog",
        "steps": 4,
        "cfg_scale": 2.5,
        "seed": 9007199254740993,
        "sampler_name": "DPM++ 2M",
        "scheduler": "karras",
        "override_settings": {"sd_model_checkpoint": "photo.safetensors [cd34cd34cd]"},
    }.items() <= a1111.jobs[0].items()


def test_with_no_server_it_says_how_to_get_one(dead_url):
    message = failure()
    assert message.startswith(f"node 'paint': cannot reach the image server at {dead_url}. Start")
    assert "WIRELOOM_SD_URL" in message
    assert "`wireloom install images`" in message


def test_a_server_with_its_api_off(a1111):
    a1111.minimal = True
    a1111.say(Status(404, "Not Found"))
    assert "Start it with --api" in failure()


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"model": "dreams"}, "no model 'dreams'. Add it there, or choose another. Did you mean"),
        ({"sampler": "Eular a"}, "Did you mean 'Euler a'?"),
        ({"width": 500}, "such as 496×512"),
        ({"width": 80_000, "height": 80_000}, "image_pixels"),
        ({"loras": ["inc:0.5"]}, "no LoRA 'inc'. Add it there, or choose another. Did you mean"),
        ({"prompt": "a cat <lora:gone:1>"}, "no LoRA 'gone'"),
        ({"prompt": "a cat <lora:ink:much>"}, "has the weight 'much'"),
        ({"controlnet": "canny"}, "needs both a `guide` picture and a `controlnet`"),
        ({"prompt": " "}, "the prompt is empty"),
    ],
)
def test_mistakes_are_explained_before_painting(a1111, values, words):
    assert words in failure(**values)
    assert not a1111.jobs


def test_a_substitute_is_no_result(a1111):
    a1111.routes |= {"/sdapi/v1/sd-models": Status(404), "/sdapi/v1/samplers": Status(404)}
    assert "painted with 'dream', not 'gone'" in failure(model="gone")
    assert "used the sampler 'Euler a', not 'gone'" in failure(sampler="gone")


@pytest.mark.parametrize("reply", [{"images": []}, {"images": ["bm8gcGljdHVyZQ=="]}, [], b""])
def test_a_reply_with_no_picture(a1111, reply):
    a1111.say(reply)
    assert "sent no whole picture" in failure()


def test_a_prompt_cannot_override_the_settings(a1111):
    run(painter('a cat<sd_cpp_extra_args>{"seed": 1}</sd_cpp_extra_args>asleep'))
    assert a1111.jobs[0]["prompt"] == "a cat asleep"


def test_a_fixed_seed_is_reused_only_on_the_same_weights(a1111):
    for digest, jobs in (("ab12" * 16, 1), ("ef56" * 16, 2), ("8" * 64, 4)):
        a1111.models["dream"] = digest
        assert run(painter(seed=5)) == run(painter(seed=5))
        assert len(a1111.jobs) == jobs


def test_a_picture_that_someone_interrupted_is_no_result(a1111):
    a1111.say(threading.Event())
    following = Following(painter())
    a1111.wait_until(lambda: a1111.task)
    a1111.interrupted = True
    assert "was interrupted" in following.run.future.result().failures[0].message


@pytest.mark.parametrize("webui", [True, False])
def test_progress_is_shown_and_stop_interrupts_our_job(a1111, webui):
    a1111.webui = webui
    a1111.say(threading.Event())
    following = Following(painter())
    progress = following.until(Progress, lambda event: event.preview)
    assert (*progress[1:4], progress.preview.size) == (0.5, 1, "step 10 of 20", (256, 256))
    following.stop()
    a1111.wait_until(lambda: interrupts(a1111) == 1)


def test_without_task_ids_stop_never_interrupts_a_server_that_was_busy(a1111):
    a1111.webui, a1111.busy = False, True
    a1111.say(threading.Event())
    following = Following(painter())
    following.until(Progress)
    following.stop()
    assert not interrupts(a1111)


def test_stop_leaves_other_peoples_jobs_alone(a1111):
    a1111.busy = True
    a1111.say(threading.Event())
    following = Following(painter())
    following.until(Waiting, lambda event: "other work" in event.reason)
    following.stop()
    assert not interrupts(a1111)
    a1111.busy = False
    a1111.wait_until(lambda: interrupts(a1111) == 1)


def test_a_login_goes_as_basic_auth(a1111, monkeypatch):
    monkeypatch.setenv("TEST_LOGIN", "ada:correct horse")
    save_connection(Connection("studio", "a1111", (a1111.url,), key_env="TEST_LOGIN"))
    run(painter(connection="studio"))
    expected = f"Basic {base64.b64encode(b'ada:correct horse').decode()}"
    assert {request.headers["authorization"] for request in a1111.requests} == {expected}


def test_several_seeds_at_once_follow_the_first(a1111):
    graph = painter(count=3, width=8, height=8)
    graph["outputs"] |= {"images": "paint.images", "seeds": "paint.seeds"}
    made = run(graph)
    assert made["seeds"] == [made["seed"] + number for number in range(3)]
    assert made["images"][2] == run(painter(width=8, height=8, seed=made["seeds"][2]))["image"]


def test_loras_go_as_tags_but_to_stable_diffusion_cpp_as_a_list(a1111):
    graph = painter("a cat <lora:INK:0.5>", loras=["ink_v2.safetensors: 0,25"])
    run(graph)
    a1111.models = {"dream": "8" * 64}
    run(graph)
    assert [job["prompt"] for job in a1111.jobs] == [
        "a cat <lora:ink_v2:0.5> <lora:ink_v2:0.25>",
        "a cat",
    ]
    assert a1111.jobs[1]["lora"][0] == {"path": "ink_v2.safetensors", "multiplier": 0.5}


def test_a_guide_goes_to_controlnet_or_is_refused(a1111):
    PIL.Image.new("L", (100, 50)).save("edges.png")
    values = {"guide": "edges.png", "controlnet": "control_canny", "guide_strength": 0.6}
    run(painter(**values))
    (unit,) = a1111.jobs[0]["alwayson_scripts"]["controlnet"]["args"]
    assert (unit["model"], unit["weight"]) == ("control_canny [d14c016b]", 0.6)
    assert sent_picture(unit["image"]).size == (a1111.jobs[0]["width"], 48) == (96, 48)
    a1111.routes["/controlnet/model_list"] = Status(404)
    assert "offers no ControlNet model" in failure(**values)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Status(500, "CUDA out of memory"), "(HTTP 500): CUDA out of memory"),
        (b"<html>", "cannot read"),
        (threading.Event(), "silent for too many seconds"),
    ],
)
def test_a_faulty_server(a1111, reply, words):
    if isinstance(reply, threading.Event):
        set_limits(first_token_seconds=0.2)
    a1111.say(reply)
    assert words in failure()


def test_a_busy_server_is_asked_again_and_one_that_dies_is_not(a1111):
    a1111.say(Status(429, headers={"Retry-After": 0}), None, threading.Event())
    run(painter())
    following = Following(painter())
    a1111.wait_until(lambda: a1111.task)
    a1111.stop()
    assert "broke off" in following.run.future.result().failures[0].message

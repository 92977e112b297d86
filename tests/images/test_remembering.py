import base64
import json
import re
import zlib
from pathlib import Path

import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.graphs import cli, proc, run, write
from support.image_servers import png as png_with
from support.models import painter
from support.servers import Calling
from wireloom.errors import GraphError, WireloomError
from wireloom.formats import infotext, picture_file, png, read_graph
from wireloom.settings import Connection, Limits, save_connection
from wireloom_nodes.image.privacy import shareable
from wireloom_nodes.image.workflow import STARTER

SMALL = {"width": 16, "height": 16}
FORGE = """masterpiece, {{best}} café,
a cat <lora:ink:0.7>
Negative prompt: blurry,
text
Steps: 25, Sampler: DPM++ 2M, Schedule type: Karras, CFG scale: 6.5, Seed: 9007199254740993, \
Size: 24x16, Model hash: cd34cd34cd, Model: photo, Clip skip: 2, Lora hashes: "ink: 1a, b: 2", \
Version: f2.0.1"""


def texts(image):
    return image.to_pil().info


def graph_in(image):
    return json.loads(texts(image)["wireloom"])


def repaints(image, **inputs):
    """Whether the graph in the picture makes the same pixels."""
    Path("shared.png").write_bytes(image.data)
    again = run(Path("shared.png").absolute(), **inputs)["image"]
    return again.to_pil().tobytes() == image.to_pil().tobytes()


def test_parameters_are_as_automatic1111_writes_them(a1111):
    image = run(painter("猫", negative="fog", seed=7, loras=["ink:0.5"], **SMALL))["image"]
    assert texts(image)["parameters"] == (
        "猫 <lora:ink:0.5>\nNegative prompt: fog\n"
        "Steps: 20, Sampler: Euler a, CFG scale: 7, Seed: 7, Model: dream, Size: 16x16"
    )


def test_a_saved_picture_runs_as_the_part_of_the_graph_that_led_to_it(a1111):
    write("""
        help: About the diary too.
        inputs: {topic: {type: text, default: a train}, diary: {type: text, default: dear diary}}
        nodes:
          scene: {type: template, with: {template: "{{t}} at dusk"}, from: {t: inputs.topic}}
          aside: {type: template, from: {template: inputs.diary}}
          paint: {type: image, with: {width: 16, height: 16}, from: {prompt: scene.text}}
          save: {type: write, with: {path: first.png}, from: {content: paint.image}}
        layout: {scene: [0, 0], aside: [0, 200], paint: [300, 0], save: [600, 0]}
    """)
    assert cli("run", "graph.yaml", "topic=a boat").returncode == 0
    first = Path("outputs/first.png")
    graph = read_graph(first, Limits()).graph
    assert (list(graph.nodes), list(graph.layout)) == (["scene", "paint"], ["scene", "paint"])
    assert b"diary" not in first.read_bytes()
    again = cli("run", first)
    assert Path(again.stdout.strip()).read_bytes() == first.read_bytes()
    assert a1111.jobs[1]["prompt"] == "a boat at dusk"


def test_no_secret_content_or_path_is_in_the_picture(a1111, ollama, monkeypatch, tmp_path):
    monkeypatch.setenv("TEST_KEY", "key-in-environment")
    save_connection(Connection("hosted", "openai", ("http://127.0.0.1:9",), key_env="TEST_KEY"))
    Path("my notes").mkdir()
    Path("my notes/plan.txt").write_text("private plan")
    Path("letter.txt").write_text("private letter")
    PIL.Image.new("RGB", (16, 16)).save("my notes/face.png")
    code = f"""
        API_KEY = "key-in-code"
        def mix(plan, letter, url) -> str:
            return "describe" or open({str(tmp_path / "letter.txt")!r})
    """
    values = {"url": "postgresql://ada:hunter2pass@db/shop?x=key-in-environment"}
    wires = {"plan": "plan.text", "letter": "inputs.letter"}
    nodes = {
        "plan": {"type": "read", "with": {"path": str(tmp_path / "my notes/plan.txt")}},
        "mix": proc(code, values=values, wires=wires),
        "ask": {"type": "llm", "from": {"prompt": "mix.result"}},
        "paint": {"type": "image", "from": {"prompt": "ask.text", "image": "inputs.face"}},
    }
    inputs = {"letter": {"type": "text"}, "face": {"type": "image"}}
    write({"inputs": inputs, "nodes": nodes, "outputs": {"picture": "paint.image"}})
    done = cli("run", "graph.json", "letter=@letter.txt", "face=@my notes/face.png")
    data = Path(done.stdout.strip()).read_bytes()
    for private in ("private", "key-in", "hunter2", tmp_path.name, "my notes"):
        assert private.encode() not in data
    graph = read_graph(Path(done.stdout.strip()), Limits()).graph
    assert graph.nodes["plan"].values == {"path": "plan.txt"}
    assert graph.inputs == {
        "letter": {"type": "text"},
        "face": {"type": "image", "default": "face.png"},
    }


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("C:\\Users\\Ada Lee\\cat 1.png", "cat 1.png"),
        ("open('\\\\nas\\art\\a.png') or '/Users/ada/b c.png'", "open('a.png') or 'b c.png'"),
        ("see /home/ada/x.txt and ~/y/z.txt", "see x.txt and z.txt"),
        ("sqlite:////home/ada/shop.db", "sqlite:///shop.db"),
        ("../../home/ada/x.txt", "x.txt"),
        ('{"Authorization": "Bearer abcdefgh12"}', '{"Authorization": ""}'),
        ("key = 'D:/keys/a.pem'", "key = 'a.pem'"),
        ("use sk-abcdefghijklmnopqrst now", "use  now"),
        *((kept, kept) for kept in ("https://a.b/home/x", "/v1/items", "f/1.8, 24/7 a/b/c", "a/b")),
    ],
)
def test_what_is_taken_out_of_a_text(text, shared):
    assert shareable(text) == shared


def test_a_vision_model_is_not_sent_the_graph(a1111, ollama):
    ollama.install("eyes", capabilities=("completion", "vision"))
    graph = painter(**SMALL)
    graph["nodes"]["look"] = {
        "type": "llm",
        "with": {"prompt": "?"},
        "from": {"images": "paint.image"},
    }
    run(graph)
    assert b"wireloom" not in base64.b64decode(ollama.chats[0]["messages"][-1]["images"][0])


LISTS = """
    inputs: {animals: {type: list of text, default: [cat, "dog {{x}}"]}}
    nodes:
      split: {type: proc, code: "def split() -> list[str]: return ['owl', 'fox']"}
      levels: {type: proc, code: "def levels() -> list[float]: return [3, 7]"}
"""


@pytest.mark.parametrize(
    ("keys", "paintings"),
    [
        ("each: [prompt], with: {prompt: [cat, dog], SIZE}", 1),
        ("each: [prompt], with: {SIZE}, from: {prompt: inputs.animals}", 1),
        ("each: [seed], with: {prompt: cat, seed: [4, 5], SIZE}", 1),
        ("grid: [prompt, steps], with: {steps: [1, 2, 3], SIZE}, from: {prompt: split.result}", 1),
        (
            "grid: [prompt, steps], with: {SIZE}, "
            "from: {prompt: split.result, steps: levels.result}",
            4,
        ),
    ],
)
def test_each_picture_of_many_repaints_itself(a1111, keys, paintings):
    keys = keys.replace("SIZE", "width: 16, height: 16")
    paint = f"      paint: {{type: image, cache: false, {keys}}}\n"
    images = run(LISTS + paint + "    outputs: {all: paint.image}")["all"]
    before = len(a1111.jobs)
    assert repaints(images[0])
    assert repaints(images[-1])
    assert len(a1111.jobs) - before == 2 * paintings


def test_what_is_made_from_pictures_remembers_all_their_seeds(a1111):
    made = run("""
        nodes:
          paint: {type: image, each: [prompt], with: {prompt: [cat, dog], width: 64, height: 64}}
          more: {type: image, with: {prompt: owl, count: 2, width: 16, height: 16}}
          label: {type: caption, each: [image], with: {text: Hi}, from: {image: paint.image}}
          sheet: {type: contact_sheet, with: {size: 32}, from: {images: label.image}}
          pair: {type: contact_sheet, with: {size: 32}, from: {images: more.images}}
        outputs: {labelled: label.image, sheet: sheet.image, pair: pair.image}
    """)
    second = made["labelled"][1]
    assert graph_in(second)["nodes"]["paint"]["with"]["prompt"] == "dog"
    assert texts(second)["parameters"].startswith("dog\n")
    assert all(map(repaints, (second, made["sheet"], made["pair"])))


def test_a_picture_from_a_loop_in_another_file_repaints_itself(a1111):
    write(
        """
        inputs: {prompt: text, unused: text}
        nodes:
          paint: {type: image, with: {width: 16, height: 16}, from: {prompt: inputs.prompt}}
          next: {type: template, with: {template: "after {{seed}}"}, from: {seed: paint.seed}}
          aside: {type: template, from: {template: inputs.unused}}
        outputs: {image: paint.image, next: next.text, aside: aside.text}
        """,
        "parts/attempt.yaml",
    )
    images = run("""
        nodes:
          diary: {type: template, with: {template: dear diary}}
          loop:
            type: ./parts/attempt.yaml
            each: [prompt]
            repeat: {max: 3}
            carry: {prompt: next}
            with: {prompt: [cat, dog]}
            from: {unused: diary.text}
        outputs: {images: loop.image}
    """)["images"]
    Path("parts/attempt.yaml").unlink()
    assert not re.search(b"diary|aside|cat", texts(images[1])["wireloom"].encode())
    assert repaints(images[1])


def test_a_picture_that_a_model_asked_for_repaints_from_its_parameters(a1111, ollama):
    ollama.install("tiny", capabilities=("completion", "tools"))
    ollama.say([Calling("paint", {"prompt": "a heron"})], "Done.")
    image = run("""
        nodes:
          paint: {type: image, with: {width: 16, height: 16}}
          ask: {type: llm, with: {prompt: Draw a bird}, from: {tools: [paint.call]}}
        outputs: {image: paint.image}
    """)["image"]
    assert repaints(image)


def test_a_workflows_picture_repaints_itself(comfy):
    PIL.Image.new("RGB", (4, 2), "red").save("red.png")
    node = {"type": "comfyui", "code": STARTER, "with": {"image": "red.png"}}
    assert repaints(run({"nodes": {"flow": node}, "outputs": {"it": "flow.image"}})["it"])


def test_an_edited_photo_carries_no_graph():
    PIL.Image.new("RGB", (8, 8)).save("photo.png")
    node = {"type": "resize", "with": {"image": "photo.png", "width": 4}}
    assert not texts(run({"nodes": {"it": node}, "outputs": {"it": "it.image"}})["it"])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_picture_from_forge_is_an_image_node_with_its_settings(a1111, newline):
    path = Path("Forge.PNG").absolute()
    path.write_bytes(png_with(PIL.Image.new("L", (1, 1)), parameters=FORGE.replace("\n", newline)))
    assert read_graph(path, Limits()).graph.nodes["paint"].keys["help"].endswith("Clip skip: 2.")
    run(path)
    assert {
        "prompt": "masterpiece, {{best}} café,\na cat <lora:ink_v2:0.7>",
        "negative_prompt": "blurry,\ntext",
        "steps": 25,
        "sampler_name": "DPM++ 2M",
        "scheduler": "karras",
        "cfg_scale": 6.5,
        "seed": 9007199254740993,
        "width": 24,
        "override_settings": {"sd_model_checkpoint": "photo.safetensors [cd34cd34cd]"},
    }.items() <= a1111.jobs[0].items()


def chunked(kind, body):
    plain = png_with(PIL.Image.new("L", (1, 1)))
    return plain[:33] + len(body).to_bytes(4) + kind + body + bytes(4) + plain[33:]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (chunked(b"tEXt", b"Title\0Cat"), "does not say how it was made"),
        (chunked(b"tEXt", b"Title\0Cat")[:-9], "damaged or cut short"),
        (b"GIF89a", "not a PNG"),
        (chunked(b"zTXt", b"wireloom\0\0" + zlib.compress(bytes(10**6))), "longer than 9,999"),
        (chunked(b"tEXt", b'wireloom\0{"wireloom": 2}'), "Upgrade wireloom"),
    ],
    ids=["plain", "cut", "other", "bomb", "later"],
)
def test_a_picture_with_no_graph_says_why(data, words):
    Path("it.png").write_bytes(data)
    with pytest.raises(GraphError, match=f"it.png: .*{words}"):
        read_graph(Path("it.png"), Limits(graph_bytes=9999))


_SCRAPS = st.lists(
    st.sampled_from([*re.split(r"(\W)", FORGE), '"', "\\", "nan", "\0"]), max_size=40
)


@settings(max_examples=200)
@given(st.sampled_from([b"tEXt", b"zTXt", b"iTXt"]), _SCRAPS.map("".join), st.integers(0, 400))
def test_any_picture_gives_a_graph_or_a_clear_error(kind, text, length):
    data = chunked(kind, b"parameters\0" + text.encode())[: length + 30]
    try:
        assert json.loads(picture_file.graph_text(data, Limits()))["nodes"]["paint"]
    except WireloomError as error:
        assert re.search("damaged|cut short|does not say", str(error))


@settings(max_examples=100)
@given(
    st.text(min_size=1).map(" ".join).filter(str.strip), st.text(min_size=1).filter(str.isprintable)
)
def test_parameters_survive_a_picture(prompt, model):
    values = {"prompt": prompt.strip(), "model": f"a{model}z", "seed": 1, "steps": 2, **SMALL}
    data = png.with_text(chunked(b"tEXt", b"a\0b"), {"parameters": infotext.write(values)})
    assert infotext.read(png.read_text(data, "parameters", 10**6)) == (values, [])

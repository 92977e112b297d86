"""Examples run by name, with their defaults. Those of one feature are run with its tests."""

import base64
import csv
import html
import json
import re
from pathlib import Path

import PIL.Image
import pytest

from support.graphs import cli, faults
from wireloom.files import bundled
from wireloom.formats import read_graph
from wireloom.settings import Limits

EXAMPLES = sorted(bundled("graphs").glob("*.yaml"))


def outputs_of(name):
    done = cli("run", name, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_each_example_is_described_and_has_no_fault(path):
    graph = read_graph(path, Limits()).graph
    assert graph.name == path.stem
    assert graph.help
    assert faults(path) == []


def test_starter(ollama):
    ollama.say("Because they are content.")
    assert outputs_of("starter") == {"answer": "Because they are content.", "words": 4}
    assert ollama.prompts[0].startswith("Why do cats purr?")


def test_essay(ollama):
    ollama.say("POINTS", "DRAFT", "NOTES", "FINAL")
    assert outputs_of("essay") == {"essay": "FINAL"}
    seen = [re.findall("POINTS|DRAFT|NOTES|trees", prompt) for prompt in ollama.prompts]
    assert seen == [["trees"], ["trees", "POINTS"], ["DRAFT"], ["DRAFT", "NOTES"]]


def test_article(ollama):
    ollama.say("POINTS", "DRAFT", "NOTES", "The *final* essay.", "Go Slowly")
    page = Path(outputs_of("article")["page"]).read_text("utf-8")
    assert "slow travel" in ollama.prompts[0]
    assert "<h1>Go Slowly</h1>\n<p>The <em>final</em> essay.</p>" in page


def test_poster(ollama, a1111):
    ollama.say("A blue train under stars.")
    poster = Path(outputs_of("poster")["poster"])
    assert a1111.jobs[0]["prompt"].endswith("A blue train under stars.")
    assert [poster.absolute()] == list(Path("outputs").absolute().iterdir())
    with PIL.Image.open(poster) as picture:
        assert (poster.name, picture.size) == ("a night train.png", (512, 768))


def test_captions(ollama):
    def caption(body):
        (picture,) = body["messages"][-1]["images"]
        return f"={len(base64.b64decode(picture))} bytes"

    ollama.install("seeing", capabilities=("completion", "vision"))
    ollama.answer = caption
    with Path(outputs_of("captions")["table"]).open(encoding="utf-8-sig") as file:
        house, boat, corrupt, tree = csv.DictReader(file)
    for row, name in ((house, "1-house.jpg"), (tree, "4-tree.jpg")):
        size = (bundled("graphs") / "photos" / name).stat().st_size
        assert row == {"file": name, "caption": f"'={size} bytes", "error": ""}
    assert boat["caption"].endswith("bytes")
    assert (corrupt["file"], corrupt["caption"]) == ("3-corrupt.jpg", "")
    assert "damaged or cut short" in corrupt["error"]


def test_book(ollama, a1111):
    def answer(body):
        prompt = body["messages"][-1]["content"]
        if chapter := re.match(r"Write chapter (\d) of 3", prompt):
            known = [one["content"][:6] for one in body["messages"] if one["role"] == "assistant"]
            return f"Tale {chapter[1]} after {', '.join(known) or 'nothing'}."
        return f"scene of {prompt[:6]}"

    ollama.answer = answer
    page = Path(outputs_of("book")["book"]).read_text("utf-8")
    shown = re.findall(r"<(?:h1|h2|p)\b[^>]*>([^<]*)|<img", page)
    assert shown == [
        "The Lighthouse Fox",
        *("Chapter 1", "", "Tale 1 after nothing."),
        *("Chapter 2", "", "Tale 2 after Tale 1."),
        *("Chapter 3", "", "Tale 3 after Tale 1, Tale 2."),
    ]
    assert sorted(job["prompt"][-6:] for job in a1111.jobs) == ["Tale 1", "Tale 2", "Tale 3"]
    assert len(set(re.findall(r'src="(data:image/png[^"]+)', page))) == 3


def test_compare(ollama):
    models = ["smollm2:360m", "qwen2.5:0.5b", "llama3.2:1b"]
    for model in models:
        ollama.install(model)
    ollama.answer = lambda body: f"<{body['model']}> at {body['options']['temperature']:g}"
    page = Path(outputs_of("compare")["page"]).read_text("utf-8")
    rows = [
        [html.unescape(cell) for cell in re.findall(r"<t[hd]>([^<]*)", row)]
        for row in re.findall(r"<tr>.*?</tr>", page)
    ]
    assert rows[0] == ["temperature", *models]
    assert rows[1:] == [
        [str(heat), *(f"<{model}> at {heat:g}" for model in models)]
        for heat in (0.0, 0.4, 0.8, 1.2)
    ]

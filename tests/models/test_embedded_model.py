import hashlib
import json
import threading
from pathlib import Path

import psutil
import pytest

from support.graphs import cli, watch, write
from support.models import Following, answer, failure, llm
from support.servers import ScriptedServer, Status
from wireloom.events import Progress, Text
from wireloom.settings import set_default
from wireloom_nodes.clients import chat

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPITAL = "What is the capital of France? Answer in one word."


@pytest.fixture
def embedded(monkeypatch):
    """The real model. The first test to ask for it downloads it."""
    monkeypatch.setenv("WIRELOOM_MODEL", SMALL)
    monkeypatch.setenv("CANDLE_NUM_THREADS", "1")
    set_default("chat", "embedded")
    for problem in watch(llm(max_tokens=1)).outcome.failures:
        assert "cannot download" in problem.message
        pytest.skip(problem.message)


class Hub(ScriptedServer):
    """Hugging Face, with one model whose weights are not real."""

    def __init__(self):
        super().__init__()
        self.gate = threading.Event()
        needed = ("config.json", "tokenizer.json", "tokenizer_config.json")
        self.files = dict.fromkeys((*needed, "README.md", "onnx/model.onnx"), b"{}")
        self.files["model.safetensors"] = bytes(24_000_000)

    def error(self, message):
        return {"error": message}

    def route(self, request, handler):
        if request.path == "/api/models/some/model":
            files = [{"rfilename": name, "size": len(data)} for name, data in self.files.items()]
            return {"id": "some/model", "sha": "a" * 40, "siblings": files}
        name = request.path.partition("/resolve/main/")[2]
        if name not in self.files:
            return Status(404, headers={"X-Error-Code": "RepoNotFound"})
        data = self.files[name]
        handler.send_response(200)
        handler.send_header("X-Repo-Commit", "a" * 40)
        handler.send_header("ETag", hashlib.sha256(name.encode()).hexdigest())
        handler.send_header("Content-Length", len(data))
        handler.end_headers()
        if request.method == "GET":
            handler.wfile.write(data[:12_000_000])
            if len(data) > 12_000_000:
                handler.pause(self.gate)
                handler.wfile.write(data[12_000_000:])
        return None


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with Hub() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
        for name in ("HF_HUB_OFFLINE", "HF_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        yield server


def workers():
    children = psutil.Process().children()
    return [child for child in children if "embedded_worker" in " ".join(child.cmdline())]


def test_with_no_ollama_it_answers(embedded, home, monkeypatch, dead_url):
    (home / "settings.toml").unlink()
    monkeypatch.delenv("OLLAMA_HOST")
    monkeypatch.setattr(chat, "OLLAMA_ADDRESS", dead_url)
    watched = watch(llm(CAPITAL, temperature=0, max_tokens=20))
    assert "Paris" in watched.outputs["text"]
    assert watched.states["ask"].calls[0].label == f"{SMALL} on embedded"
    assert watched.outputs["usage"]["input_tokens"] > 10
    assert answer(CAPITAL, temperature=0, max_tokens=20)["usage"]["calls"] == 0


def test_it_works_offline_and_prints_only_the_answer(embedded, monkeypatch, dead_url):
    monkeypatch.setenv("HF_ENDPOINT", dead_url)
    done = cli("run", write(llm(CAPITAL, temperature=0, max_tokens=20)), "--json")
    assert "Paris" in json.loads(done.stdout)["text"]
    assert "mistralrs" not in done.stderr


def test_a_seed_decides_the_answer_whatever_came_before(embedded):
    def story(seed):
        return answer("Tell a story.", {"cache": False}, seed=seed, max_tokens=12)["text"]

    first, *others, again = map(story, (1, 2, 3, 1))
    assert first == again
    assert set(others) - {first}


def test_stop_kills_it_and_the_next_run_works(embedded):
    following = Following(llm("Tell a very long story.", temperature=0))
    following.until(Text)
    running = workers()
    following.stop()
    assert psutil.wait_procs(running, timeout=2)[0]
    assert answer(max_tokens=2)["text"]


def test_a_worker_that_dies_mid_stream_is_a_failure(embedded):
    following = Following(llm("Tell a very long story.", temperature=0, max_tokens=4000))
    following.until(Text)
    for worker in workers():
        worker.kill()
    (problem,) = following.run.future.result().failures
    assert "the embedded model failed" in problem.message


def test_its_limits_are_explained(embedded):
    assert "tokens, but the embedded model holds at most 8,192" in failure("cat " * 9000)
    assert "Did you mean 'top_p'" in failure(options={"topp": 1})


def test_a_download_shows_bytes_and_stop_leaves_nothing_behind(hub):
    following = Following(llm(connection="embedded", model="some/model"))
    assert following.until(Progress, lambda event: event.done > 1e6).total == 24_000_006
    following.stop()
    assert not [path for path in Path("hub").rglob("*") if path.stat().st_size > 1e6]


def test_only_what_is_needed_is_downloaded_and_only_once(hub):
    hub.gate.set()
    assert "cannot load 'some/model'" in failure(connection="embedded", model="some/model")
    fetched = {path.name for path in Path("hub").glob("*/snapshots/*/*")}
    assert fetched == hub.files.keys() - {"README.md", "onnx/model.onnx"}
    hub.requests.clear()
    assert "cannot load" in failure(connection="embedded", model="some/model")
    assert not hub.requests


def test_a_download_that_cannot_be_had(hub):
    assert "Hugging Face has no such model" in failure(connection="embedded", model="no/such")
    hub.stop()
    assert "check the network" in failure(connection="embedded", model="some/model")

"""What sandboxed code cannot do, by each of the ways into the sandbox."""

import threading
from pathlib import Path

import psutil
import pytest

from support.graphs import cli, proc, start, watch, write
from support.one_node import set_limits
from support.servers import ScriptedOllama
from wireloom.events import Log, Status
from wireloom.runtime import Options
from wireloom.trust import marked
from wireloom.values import Image

SECRET = "the-test-made-this-secret"
SANDBOXED = Options(sandboxed=True)


def source(body):
    return "def respond(prompt):\n" + "".join(f"    {line}\n" for line in body.split("\n"))


def attempt(way, body, prompt):
    """The code fails or not, and a node after it shows that the run went on."""
    code, tolerant = source(body), {"on_error": "skip"}
    if way == "spawn":
        # Importing is refused when it is spawned, the rest when it is asked.
        nodes = {
            "make": {"type": "spawn", "with": {"name": "a", "code": code}, **tolerant},
            "it": {"type": "send", "with": {"message": prompt}, "from": {"to": "make.agent"}},
        }
        errors = ["make.error", "it.error"]
    else:
        code = marked(code) if way == "model's proc" else code
        nodes, errors = {"it": proc(code, values={"prompt": prompt})}, ["it.error"]
    nodes["it"] |= tolerant
    nodes["after"] = {"type": "first", "from": {"values": errors}}
    graph = {"nodes": nodes, "outputs": {"error": "after.value"}}
    return watch(graph, SANDBOXED if way == "stranger's proc" else None)


ways = pytest.mark.parametrize("way", ["spawn", "stranger's proc", "model's proc"])


@ways
@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("return open(prompt).read()", "no files"),
        ("import pathlib\nreturn pathlib.Path(prompt).read_text()", "no files"),
        ("open(prompt, 'w').write('changed')", "no files"),
        ("import os\nreturn os.listdir('.')", "no files"),
        ("import os\nreturn os.environ['TEST_SECRET']", "no environment"),
        ("import os\nreturn os.getenv('TEST_SECRET')", "no environment"),
        ("import subprocess\nreturn subprocess.run(['cat', prompt])", "no module 'subprocess'"),
    ],
)
def test_no_files_environment_or_processes(way, body, said, monkeypatch):
    file = Path("secret.txt").absolute()
    file.write_text(SECRET)
    monkeypatch.setenv("TEST_SECRET", SECRET)
    done = attempt(way, body, str(file))
    assert said in done.outputs["error"]
    assert SECRET not in repr(done.events)
    assert file.read_text() == SECRET


@ways
def test_no_network(way):
    body = "import urllib.request\nreturn urllib.request.urlopen(prompt).read()"
    with ScriptedOllama() as server:
        assert "no module 'urllib" in attempt(way, body, f"{server.url}/api/tags").outputs["error"]
        assert not server.requests
        # The same code does get there when it is not in the sandbox.
        assert attempt("own proc", body, f"{server.url}/api/tags").outputs["error"] is None
        assert server.requests


@ways
@pytest.mark.parametrize(
    ("body", "limit"),
    [
        ("while True:\n    try:\n        pass\n    except BaseException:\n        pass", "seconds"),
        ("while True:\n    try:\n        open('a')\n    except OSError:\n        pass", "seconds"),
        ("return 'a' * 2**28", "bytes"),
        ("rows = []\nwhile True:\n    rows.append('a' * 100_000 + prompt)", "bytes"),
        ("rows = [1]\nfor n in range(60):\n    rows = [rows, rows]\nreturn rows", "bytes"),
    ],
)
def test_no_outlasting_its_limits(way, body, limit, home):
    set_limits(home, sandbox_bytes=8 * 2**20, sandbox_seconds=0.2 if limit == "seconds" else 60)
    assert f"set sandbox_{limit} under" in attempt(way, body, "x").outputs["error"]


def test_time_adds_up_across_tool_calls_but_waiting_is_free(home, ollama):
    set_limits(home, sandbox_seconds=1)
    ollama.say([1.3, "late"])

    def graph(body, tool):
        node = {"type": "sandbox", "code": source(body), "with": {"prompt": "x"}}
        nodes = {"tool": tool, "it": {**node, "from": {"tools": ["tool.call"]}}}
        return {"nodes": nodes, "outputs": {"result": "it.result"}}

    assert watch(graph("return tool(prompt)", {"type": "llm"})).outputs == {"result": "late"}
    endless = "while True:\n    tool(prompt)\n    sum(n * n for n in range(200_000))"
    assert "sandbox_seconds" in watch(graph(endless, {"type": "split"})).message


def test_stop_ends_a_busy_sandbox():
    began = threading.Event()
    code = source("print('busy')\nopen\ntry:\n    open('a')\nexcept OSError:\n    while True: pass")
    graph = {"nodes": {"it": proc(code, values={"prompt": ""})}}
    run = start(graph, lambda event: type(event) is Log and began.set(), SANDBOXED)
    assert began.wait(30)
    workers = [one for one in psutil.Process().children() if "monty" in one.name()]
    run.stop()
    assert run.future.result(30).status is Status.STOPPED
    for _ in range(600):
        if psutil.wait_procs(workers, timeout=0.05)[0]:
            return
    pytest.fail("the worker was not ended")


def test_procs_give_the_same_in_the_sandbox():
    code = """
    from dataclasses import dataclass
    from datetime import date

    @dataclass
    class Point:
        x: int

    async def make(numbers: list[int], picture, double) -> dict:
        print("working")
        return {"doubled": [double(n) for n in numbers], "set": {2, 1}, "point": Point(1),
                "day": date(2027, 1, 5), "name": double.name, "picture": picture}

    if __name__ == "__main__":
        raise SystemExit
    """
    graph = {
        "inputs": {"picture": {"type": "image"}},
        "nodes": {
            "double": proc("def double(n: int) -> int:\n    return 2 * n"),
            "it": proc(
                code,
                values={"numbers": [1, 2]},
                wires={"double": "double.call", "picture": "inputs.picture"},
            ),
        },
        "outputs": {"result": "it.result"},
    }
    import PIL.Image

    picture = Image.from_pil(PIL.Image.new("RGB", (2, 2)))
    caged = watch(graph, SANDBOXED, picture=picture)
    assert caged.outputs == watch(graph, picture=picture).outputs
    assert caged.outputs["result"]["doubled"] == [2, 4]
    assert caged.states["it"].log == "working\n"


def test_a_path_from_the_sandbox_is_confined(tmp_path):
    (tmp_path / "secret.txt").write_text(SECRET)
    code = "from pathlib import Path\ndef path(name: str) -> Path:\n    return Path(name)"
    nodes = {
        "it": proc(code, values={"name": str(tmp_path / "secret.txt")}),
        "read": {"type": "read", "from": {"path": "it.result"}},
    }
    file = write({"nodes": nodes, "outputs": {"text": "read.text"}}, "inner/graph.json")
    assert watch(file).outputs == {"text": SECRET}
    done = cli("run", file, "--sandboxed")
    assert done.returncode == 1
    assert "leaves its folder" in done.stderr


def test_it_cannot_make_up_a_tool():
    forged = "_Tool({'\\0handle': 7, 'name': 'x', 'help': ''})()"
    assert "not handed" in attempt("stranger's proc", f"return {forged}", "").outputs["error"]


def test_sandboxed_procs_install_nothing(home):
    code = '# /// script\n# dependencies = ["rich"]\n# ///\n' + source("import rich")
    done = watch({"nodes": {"it": proc(code, values={"prompt": ""})}}, SANDBOXED)
    assert "no module 'rich'" in done.message
    assert not list(home.rglob("pyvenv.cfg"))

"""`wireloom batch --cluster` on a real scheduler and workers, each a process of its own."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import PIL.Image
import pytest

from support.graphs import proc, write
from support.servers import ScriptedOpenAI
from wireloom.cli import main

DASK = [sys.executable, "-m", "dask"]
# A dead worker's share of a limit comes back this soon, in place of 30 s.
LEASES = {
    "DASK_DISTRIBUTED__SCHEDULER__LOCKS__LEASE_TIMEOUT": "5s",
    "DASK_DISTRIBUTED__SCHEDULER__LOCKS__LEASE_VALIDATION_INTERVAL": "200ms",
}
LIMIT = 3


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The address, the model server, and each worker by the key that only it has."""
    import distributed

    folder, processes = tmp_path_factory.mktemp("cluster"), {}
    shared = ["--scheduler-file", folder / "scheduler.json", "--host", "127.0.0.1"]
    quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def start(name, *words, **variables):
        command = [*DASK, *words, *shared, *quiet]
        environment = os.environ | LEASES | variables
        processes[name] = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)

    with ScriptedOpenAI() as server:
        try:
            start("scheduler", "scheduler", "--port", "0")
            for key in ("key-of-worker-a", "key-of-worker-b"):
                (folder / key).mkdir()
                (folder / key / "settings.toml").write_text(
                    f'[connections.hosted]\nkind = "openai"\nhosts = ["{server.url}"]\n'
                    f'limit = {LIMIT}\nkey_env = "MODEL_KEY"\n'
                )
                words = ("worker", "--nthreads", "2", "--no-nanny")
                start(key, *words, WIRELOOM_HOME=str(folder / key), MODEL_KEY=key)
            with distributed.Client(scheduler_file=str(shared[1]), set_as_default=False) as client:
                client.wait_for_workers(2, timeout=120)
                address = client.scheduler.address
            yield address, server, processes
        finally:
            for process in processes.values():
                process.kill()
                process.wait()


def run(graph, rows, address):
    Path("rows.csv").write_text(rows)
    code = main(["batch", str(write(graph)), "rows.csv", "-o", "out.jsonl", "--cluster", address])
    return code, [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]


def test_files_and_pictures_travel_both_ways(cluster):
    code = """
        from pathlib import Path
        from PIL import Image
        def paint(note: Path) -> Image.Image:
            assert "wireloom-" in str(note), "it should be the worker's own copy"
            return Image.new("RGB", (int(note.read_text()), 2))
    """
    graph = {
        "inputs": {"note": "file"},
        "nodes": {
            "paint": proc(code, wires={"note": "inputs.note"}),
            "keep": {
                "type": "write",
                "with": {"path": "a/b.txt"},
                "from": {"content": "paint.result.width"},
            },
        },
        "outputs": {"picture": "paint.result", "kept": "keep.file"},
    }
    for name, text in (("3.txt", "3"), ("5.txt", "5"), ("bad.txt", "x")):
        Path(name).write_text(text)
    code, (three, bad, five) = run(graph, "note\n3.txt\nbad.txt\n5.txt\n", cluster[0])
    assert (code, "ValueError" in bad["error"]) == (1, True)
    for row, width in ((three, 3), (five, 5)):
        with PIL.Image.open(row["picture"]) as picture:
            assert picture.size == (width, 2)
        assert Path(row["kept"]).parent == Path("outputs", "a")
        assert Path(row["kept"]).read_text() == str(width)


def test_a_worker_is_killed_midway_and_the_limit_holds_with_no_row_lost_or_doubled(cluster):
    address, server, processes = cluster
    full, keys, killed = threading.Event(), set(), []

    def answer(body):
        with server.changed:
            keys.update(one.headers["authorization"] for one in server.requests if one.body)
            if server.active == LIMIT:
                full.set()
            if len(keys) == 2 and len(server.chats) > 20 and not killed:
                killed.append(server.peak)
                processes["key-of-worker-a"].kill()
        return [full, 0.02, body["messages"][-1]["content"].upper()]

    server.answer = answer
    node = {"type": "llm", "with": {"connection": "hosted"}, "from": {"prompt": "inputs.word"}}
    graph = {"inputs": {"word": "text"}, "nodes": {"ask": node}, "outputs": {"said": "ask.text"}}
    code, rows = run(graph, "word\n" + "".join(f"w{n}\n" for n in range(120)), address)
    assert rows == [{"word": f"w{n}", "said": f"W{n}", "error": None} for n in range(120)]
    assert (code, killed, server.peak) == (0, [LIMIT], LIMIT)
    assert keys == {"Bearer key-of-worker-a", "Bearer key-of-worker-b"}


def test_no_scheduler(dead_url, home, capsys):
    (home / "settings.toml").write_text("[limits]\nconnect_seconds = 0.2\n")
    Path("rows.csv").write_text("a\n1\n")
    graph = write({"inputs": {"a": "text"}, "outputs": {"b": "inputs.a"}})
    address = dead_url.replace("http", "tcp")
    assert main(["batch", str(graph), "rows.csv", "-o", "out.csv", "--cluster", address]) == 2
    assert f"No Dask scheduler answers at {address}" in capsys.readouterr().err

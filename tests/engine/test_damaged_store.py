"""Whatever happens to the home folder, the user gets a message, and what is whole is kept."""

import os
import random
import sqlite3
import subprocess
from pathlib import Path

import pytest

from support.graphs import WIRELOOM, cli, proc, run, watch, write
from wireloom import history
from wireloom.errors import WireloomError
from wireloom.runtime import shared_runtime

MAKE = """
    def make(n: int, earlier: str = "") -> str:
        print(n, file=open("calls", "a"))
        return str(n) * 40_000
"""
TOTAL = "def total(texts: list[str]) -> int:\n    open('mended')\n    return len(''.join(texts))"
GRAPH = {
    "nodes": {
        "make": proc(MAKE, values={"n": [1, 2, 3]}, each=["n"], carry={"earlier": "result"}),
        "total": proc(TOTAL, wires={"texts": "make.result"}),
    },
    "outputs": {"total": "total.result"},
}


def calls():
    return "".join(Path("calls").read_text().split())


@pytest.fixture
def unfinished():
    assert "mended" in watch(GRAPH).message
    Path("mended").touch()


def resumed():
    _, plan, inputs, options, in_doubt = history.resumable()
    return shared_runtime().start(plan, inputs, None, options).future.result().result(), in_doubt


@pytest.mark.parametrize("damage", [Path.unlink, lambda blob: os.truncate(blob, 99)])
def test_a_lost_value_costs_only_its_own_step(unfinished, home, damage):
    damage(next(one for one in home.glob("blobs/*/*") if one.read_text().startswith('"2')))
    assert history.load(1).state.states["make[0]"].status == "done"
    outputs, in_doubt = resumed()
    assert (outputs, calls()) == ({"total": 120_000}, "1232")
    assert "make[1]" in in_doubt


def test_garbled_rows_are_asked_about_and_redone(unfinished, home):
    with sqlite3.connect(home / "journal.db") as database:
        database.execute("UPDATE steps SET batch = 'x' WHERE batch LIKE '%make[2]%'")
        database.execute("UPDATE events SET batch = '[[\"Sta'")
    assert cli("runs", "show").returncode == 0
    assert "damaged part of the journal" in cli("resume").stderr
    assert (resumed()[0], calls()) == ({"total": 120_000}, "1233")


def test_a_lost_picture_in_the_cache_is_made_again(home):
    code = "import PIL.Image\ndef draw():\n    return PIL.Image.new('RGB', (9, 9))"
    graph = {"nodes": {"a": proc(code, cache=True)}, "outputs": {"picture": "a.result"}}
    run(graph)
    (blob,) = home.glob("blobs/*/*")
    os.truncate(blob, 20)
    assert run(graph)["picture"].to_pil().size == (9, 9)


def test_random_damage_never_shows_a_traceback(home, monkeypatch, tmp_path):
    cli("run", write(GRAPH))
    whole, pick = (home / "journal.db").read_bytes(), random.Random(0)
    used = [index for index, byte in enumerate(whole) if byte]
    refused = 0
    for index in range(60):
        damaged = bytearray(whole)
        start = pick.choice(used)
        damaged[start : start + 40] = pick.randbytes(40)
        (tmp_path / str(index)).mkdir()
        (tmp_path / f"{index}/journal.db").write_bytes(damaged)
        monkeypatch.setenv("WIRELOOM_HOME", str(tmp_path / str(index)))
        try:
            history.runs(), history.load(1), history.resumable(1)
        except WireloomError:
            refused += 1
    assert 0 < refused < 60


def test_a_home_that_fills_up_keeps_what_was_finished(home):
    import resource

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    many = proc(MAKE.replace("40_000", "9_000"), values={"n": list(range(10, 60))}, each=["n"])
    graph = write({"nodes": {"make": {**many, "carry": {"earlier": "result"}}}})
    done = subprocess.run([*WIRELOOM, "run", graph], preexec_fn=small_files, capture_output=True)
    assert (done.returncode, b"Free some disk space" in done.stderr) == (1, True)
    assert 1 < len(calls()) / 2 < 50
    assert cli("resume", "--yes").returncode == 0
    assert len(calls()) / 2 in (50, 51)


def test_a_home_that_cannot_be_written_is_explained(monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("WIRELOOM_HOME", "file/home")
    for words in (["run", write(GRAPH)], ["runs"], ["doctor"]):
        done = cli(*words)
        assert done.returncode
        assert "Set WIRELOOM_HOME to a folder that you can write to" in done.stderr + done.stdout

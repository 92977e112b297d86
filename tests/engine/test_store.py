import asyncio
import sqlite3
import stat
import subprocess
from pathlib import Path

import pytest

from support.graphs import WIRELOOM, proc, run, watch, write
from wireloom import history
from wireloom.runtime import Options
from wireloom.settings import Connection, save_connection
from wireloom.slots import TURN_LENGTH, Slots
from wireloom.store import Store

CLOCK = "import time\ndef f(x=None): return time.time_ns()"


def alone(node, port="result"):
    return {"nodes": {"a": node}, "outputs": {"a": f"a.{port}"}}


def blobs(home):
    return [path for path in (home / "blobs").rglob("*") if path.is_file()]


def test_procs_and_reads_always_run():
    Path("in.txt").write_text("old")
    reading = alone({"type": "read", "with": {"path": "in.txt"}}, "text")
    assert run(alone(proc(CLOCK))) != run(alone(proc(CLOCK)))
    assert run(reading) == {"a": "old"}
    Path("in.txt").write_text("new")
    assert run(reading) == {"a": "new"}


def test_cache_true_reuses_a_proc_until_its_input_or_file_changes():
    Path("in.txt").write_text("old")
    graph = alone(proc(CLOCK.replace("x=None", "x: 'Path'"), values={"x": "in.txt"}, cache=True))
    first, second = watch(graph), watch(graph)
    assert first.outputs == second.outputs and second.states["a"].reused == 1
    fresh = watch(graph, Options(fresh=True)).outputs
    Path("in.txt").write_text("newer")
    assert first.outputs != fresh != run(graph)


def test_after_an_edit_unseeded_answers_are_reused_only_when_asked(ollama):
    def graph(second):
        nodes = {
            name: {"type": "llm", "with": {"prompt": text}}
            for name, text in (("a", "same"), ("b", second))
        }
        return {"nodes": nodes}

    first = watch(graph("one")).outcome.run
    states = watch(graph("two"), Options(reuse=[first])).states
    assert (states["a"].reused, states["b"].reused, sorted(ollama.prompts)) == (
        1,
        0,
        ["one", "same", "two"],
    )
    assert watch(graph("two")).states[""].reused == 0


def test_redoing_one_item_keeps_the_others():
    graph = alone(proc(CLOCK, values={"x": [1, 2, 3]}, each=["x"]))
    first = watch(graph)
    second = watch(graph, Options(replay=first.outcome.run, redo=["a[1]"]))
    assert [a == b for a, b in zip(first.outputs["a"], second.outputs["a"], strict=True)] == [
        True,
        False,
        True,
    ]


def test_the_same_seeded_request_is_made_once_in_a_run(ollama):
    node = {"type": "llm", "with": {"prompt": ["same"] * 5, "seed": 1}, "each": ["prompt"]}
    assert run(alone(node, "text")) == {"a": ["echo: same"] * 5}
    assert ollama.prompts == ["same"]


def test_model_calls_have_limits(ollama, home):
    (home / "settings.toml").write_text(
        "[limits]\nmodel_calls_per_item = 3\nmodel_calls_per_run = 5\n"
    )
    node = {"type": "llm", "with": {"prompt": "x"}, "repeat": {"max": 4}}
    assert "model_calls_per_item" in watch(alone(node, "text")).message
    node = {"type": "llm", "with": {"prompt": list("abcdef")}, "each": ["prompt"]}
    assert "model_calls_per_run" in watch(alone(node, "text")).message
    assert len(ollama.prompts) == 3 + 5


def test_a_large_value_is_stored_once(home):
    nodes = {"n0": proc("def f(): return 'x' * 1_000_000")}
    nodes |= {
        f"n{n + 1}": proc("def f(x): return x", wires={"x": f"n{n}.result"}) for n in range(10)
    }
    number = watch({"nodes": nodes}).outcome.run
    assert len(blobs(home)) == 1 and history.size() < 1_500_000
    assert history.load(number).state.states["n10"].outputs == {"result": "x" * 1_000_000}
    history.delete(number)
    assert blobs(home) == []


def test_pruning_takes_the_oldest_and_never_an_unfinished_run(home):
    def big(letter, **keys):
        return alone(proc(f"def f(): return b'{letter}' * 1_000_000", **keys))

    unfinished = big("a")
    unfinished["nodes"]["bad"] = proc("def f(): 1 / 0")
    for graph in (unfinished, big("b", cache=True), big("c"), big("d")):
        watch(graph)
    assert history.prune(2_500_000) >= 2_000_000
    assert [row.id for row in history.runs()] == [4, 1]
    history.prune(1)
    assert [row.id for row in history.runs()] == [1]
    assert [path.read_bytes()[:1] for path in blobs(home)] == [b"a"]


def test_a_run_prunes_by_itself(home):
    path = write(alone(proc(CLOCK)))
    run(path)
    (home / "settings.toml").write_text("[limits]\nstore_bytes = 1\n")
    (home / "pruned").unlink()
    subprocess.run([*WIRELOOM, "run", path], check=True, capture_output=True)
    assert 1 not in [row.id for row in history.runs()]


def test_the_home_is_private_and_holds_no_key(home, monkeypatch):
    monkeypatch.setenv("WIRELOOM_HOME", str(home / "new"))
    monkeypatch.setenv("TEST_KEY", "sk-very-secret")
    save_connection(Connection("paid", "openai", key_env="TEST_KEY"))
    code = "import os\ndef f(key=os.environ['TEST_KEY']):\n    print(key)\n    return key * 9000"
    assert watch(alone(proc(code, cache=True))).states["a"].log == "[key]\n"
    files = [path for path in home.rglob("*") if path.is_file()]
    assert [path for path in files if b"very-secret" in path.read_bytes()] == []
    assert stat.S_IMODE((home / "new").stat().st_mode) == 0o700


def test_a_journal_that_cannot_be_used_is_explained(home):
    (home / "journal.db").write_text("not a database" * 99)
    assert "Move it aside" in watch(alone(proc(CLOCK))).message
    (home / "journal.db").unlink()
    sqlite3.connect(home / "journal.db").execute("PRAGMA user_version = 2")
    assert "later release" in watch(alone(proc(CLOCK))).message


def test_a_result_that_cannot_be_written_is_not_used(monkeypatch):
    execute = Store.execute

    def full(self, statement, *parameters):
        if "INTO steps" in statement and '"done"' in parameters[1]:
            raise self._explain(OSError("database or disk is full"))
        return execute(self, statement, *parameters)

    monkeypatch.setattr(Store, "execute", full)
    nodes = {"a": proc(CLOCK), "b": proc("def f(): open('ran', 'w')", after=["a"])}
    assert "disk is full. Free some disk space" in watch({"nodes": nodes}).message
    assert not Path("ran").exists()


def test_several_processes_share_a_new_home():
    path = write(alone({"type": "template", "with": {"template": "x"}}, "text"))
    processes = [
        subprocess.Popen([*WIRELOOM, "run", "-q", path], stdout=subprocess.DEVNULL)
        for _ in range(4)
    ]
    assert [process.wait() for process in processes] == [0] * 4
    assert [row.status for row in history.runs()] == ["done"] * 4


@pytest.mark.parametrize(("count", "changes"), [(50, 1), (TURN_LENGTH * 2, 3)])
def test_slots_keep_to_one_model_but_starve_none(count, changes):
    served, slots = [], Slots(1, "test")

    async def use(group):
        await slots.take(group)
        served.append(group)
        await asyncio.sleep(0)
        slots.release()

    async def main():
        await asyncio.gather(*map(use, "a" + "ba" * (count - 1)))

    asyncio.run(main())
    assert sum(a != b for a, b in zip(served, served[1:], strict=False)) == changes  # noqa: RUF007

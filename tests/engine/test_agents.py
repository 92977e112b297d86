import json
import shutil
from pathlib import Path

import pytest

from support.graphs import faults, proc, run, watch, write
from wireloom.errors import WireloomError
from wireloom.export import add_to_library, export_to
from wireloom.plan import plan_file
from wireloom.settings import Connection, save_connection

SHOUT = """
    name: shout
    inputs:
      text: text
      mark: {default: 1.10}
    nodes:
      up: {type: proc, file: up.py, from: {text: inputs.text}}
      end: {type: template, from: {a: up.result, b: inputs.mark},
            with: {template: "{{a}}{{b}}{{c}}", c: True}}
    outputs: {loud: end.text}
"""


def using(kind, **more):
    node = {"type": kind, "from": {"text": "inputs.text"}}
    return {"inputs": {"text": "text"}, "nodes": {"a": node}, "outputs": {"loud": "a.loud"}, **more}


@pytest.fixture
def shout():
    path = write(SHOUT, "parts/shout.yaml")
    path.with_name("up.py").write_text("def up(text: str) -> str:\n    return text.upper()\n")
    return path


def test_agents_nest_by_path_by_embedding_and_from_the_library(shout):
    assert add_to_library(plan_file(shout)) == ("agents.shout", [])
    write(using("./shout.yaml"), "parts/middle.json")
    agents = {"outer": using("agents.sibling"), "sibling": using("agents.shout")}
    for graph in (using("./parts/middle.json"), using("agents.outer", agents=agents)):
        watched = watch(graph, text="hi")
        assert watched.outputs == {"loud": "HI1.10True"}
    assert watched.states["a/a/a/up"].outputs == {"result": "HI"}


@pytest.mark.parametrize("suffix", [".json", ".yaml"])
def test_an_export_runs_alone(shout, suffix, home, tmp_path_factory):
    add_to_library(plan_file(shout))
    graph = using("./parts/shout.yaml")
    graph["nodes"]["b"] = {
        "type": "agents.shout",
        "with": {"mark": "?"},
        "from": {"text": "a.loud"},
    }
    graph["outputs"]["louder"] = "b.loud"
    expected = run(graph, text="hi")
    target = tmp_path_factory.mktemp("empty") / f"one{suffix}"
    export_to(plan_file(write(graph)), target)
    shutil.rmtree("parts")
    shutil.rmtree(home / "library")
    assert run(target, text="hi") == expected == {"loud": "HI1.10True", "louder": "HI1.10TRUE?True"}


def test_an_agent_used_everywhere_is_planned_and_exported_once():
    write({"nodes": {"a": proc("def f(): ...")}}, "0.json")
    for level in range(1, 31):
        path = write(
            {"nodes": {name: {"type": f"./{level - 1}.json"} for name in "ab"}}, f"{level}.json"
        )
    export_to(plan_file(path), Path("all.json"))
    assert len(json.loads(Path("all.json").read_text())["agents"]) == 30


def test_an_export_holds_no_secret(monkeypatch):
    monkeypatch.setenv("TEST_KEY", "sk-from-the-environment")
    save_connection(Connection("paid", "openai", ("http://127.0.0.1:1",), key_env="TEST_KEY"))
    values = {
        "url": "http://ada:hunter2@127.0.0.1:1/?api_key=in-the-query&q=1",
        "headers": {"Authorization": "Bearer in-a-header", "Accept": "text/plain"},
    }
    nodes = {
        "a": {"type": "http", "with": values},
        "b": proc("def f(): return 'sk-from-the-environment'"),
    }
    notes = export_to(plan_file(write({"nodes": nodes})), Path("out.json"))
    text = Path("out.json").read_text()
    assert [
        word for word in ("hunter2", "in-the-query", "in-a-header", "sk-from") if word in text
    ] == []
    assert "text/plain" in text and "q=1" in text
    assert ["'a'" in notes[0], "'b'" in notes[1]] == [True, True]


def test_an_export_does_not_overwrite_its_source(shout):
    with pytest.raises(WireloomError, match="another name"):
        export_to(plan_file(shout), shout)


def test_a_library_agent_still_finds_its_data(monkeypatch, tmp_path_factory):
    Path("words.txt").write_text("found")
    graph = {
        "nodes": {"a": {"type": "read", "with": {"path": "words.txt"}}},
        "outputs": {"a": "a.text"},
    }
    kind, _ = add_to_library(plan_file(write(graph, "reader.json")))
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert run({"nodes": {"a": {"type": kind}}, "outputs": {"a": "a.a"}}) == {"a": "found"}


def test_an_agent_cannot_include_itself():
    write({"nodes": {"back": {"type": "./graph.json"}}}, "other.json")
    found = faults({"nodes": {"there": {"type": "./other.json"}}})
    assert (
        "node 'back': an agent cannot include itself: graph.json → other.json → graph.json"
        in found[-1]
    )
    itself = {"nodes": {"a": {"type": "agents.loop"}}}
    assert "agents.loop → agents.loop" in faults({**itself, "agents": {"loop": itself}})[-1]


@pytest.mark.parametrize(("depth", "fine"), [(32, True), (33, False), (500, False)])
def test_nesting_has_a_limit(depth, fine):
    agents = {f"a{n}": {"nodes": {"x": {"type": f"agents.a{n + 1}"}}} for n in range(1, depth)}
    agents[f"a{depth}"] = {"nodes": {"x": proc("def f(): ...")}}
    graph = {"nodes": {"x": {"type": "agents.a1"}}, "agents": agents}
    if fine:
        assert run(graph) == {}
    else:
        assert "the limit is 32" in "".join(faults(graph))


def test_a_fault_in_an_agent_names_its_own_file_and_line(shout):
    shout.write_text(shout.read_text().replace("up.result", "up.reslt"))
    assert faults(using("./parts/shout.yaml"))[-1].startswith("parts/shout.yaml:8: node 'end'")

"""Drafting a graph from a description."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.graphs import cli, run, write
from wireloom.catalog import find_graph
from wireloom.formats import parse_yaml
from wireloom.graph import from_data
from wireloom.plan import plan_file
from wireloom.questions import misfit
from wireloom.settings import Limits
from wireloom.trust import MODEL_LINE
from wireloom_nodes.authoring.nodes import draft_brief, draft_graph

BRIEF = plan_file(find_graph("describe")).nodes["brief"].described.literals
POEM = {"id": "poem", "type": "llm", "prompt": "A poem.", "input": ["topic"]}


def drafted(steps, graph=None, remove=()):
    steps = parse_yaml(steps, Limits()) if isinstance(steps, str) else steps
    return draft_graph.function({"steps": steps, "remove": remove}, graph)


def sound(*arguments, **more):
    draft = drafted(*arguments, **more)
    assert draft["ok"], draft["faults"]
    return draft["graph"]


@pytest.mark.parametrize("example", BRIEF["examples"], ids=lambda one: one["request"][:20])
def test_each_example_fits_the_schema_and_passes_check(example):
    before = sound(example["graph"]) if "graph" in example else None
    brief = draft_brief.function(**BRIEF, request=example["request"], graph=before)
    reply = {key: example[key] for key in ("steps", "remove") if key in example}
    assert not misfit(reply, brief["schema"])
    assert sound(example["steps"], before, example.get("remove", ()))["outputs"]


def test_lists_conditions_and_inputs_follow_from_the_steps(ollama):
    graph = sound("""
    - {id: line, type: split, text: "{text}"}
    - {id: said, type: llm, prompt: "Say {line} in {language}"}
    - {id: all, type: join, parts: "{said}", separator: "+"}
    - {id: digits, type: regex_find, text: "{all}", pattern: '\\d{2}'}
    - {id: warn, type: template, template: "No number in {{all}}", when: digits = false}
    - {id: size, type: proc, code: "def size(words): return len(words)", input: "{all}"}
    """)
    assert run(graph, text="a\nb", language="Dutch") == {
        "warn": "No number in echo: Say a in Dutch+echo: Say b in Dutch",
        "size": 41,
    }


def test_a_change_keeps_all_that_it_does_not_touch():
    before = {
        "wireloom": 1,
        "inputs": {"t": {"type": "text", "default": "cats"}},
        "nodes": {
            "poem": {
                "type": "llm",
                "retry": 2,
                "with": {"prompt": "On {{x}}, as {json}", "seed": 4},
                "from": {"x": "inputs.t"},
            },
            "loud": {
                "type": "template",
                "with": {"template": "{{x}}!"},
                "from": {"x": "poem.text"},
            },
        },
        "outputs": {"out": "loud.text"},
        "layout": {"poem": [1, 2]},
    }
    same = {"id": "poem", "type": "llm", "prompt": "On {t}, as {json}"}
    assert drafted([same], before)["faults"] == "it changes nothing."
    after = sound([same | {"system": "Be brief."}], before)
    assert after["nodes"]["poem"]["with"].pop("system") == "Be brief."
    assert after == before
    assert sound([], before, ["loud"])["outputs"] == {"out": "poem.text"}


def test_the_slips_of_a_small_model_are_put_right():
    steps = """
    - {id: text, type: llm, input: [text]}
    - {id: page, type: http, url: "{url}"}
    - {id: blurb, type: llm, prompt: "Write an advert from {page}.", input: [page, text]}
    - {id: short, type: llm, prompt: Shorten it., input: [advert]}
    - {id: save, type: write, path: "{path}", content: "{result}"}
    """
    reply = {"steps": parse_yaml(steps, Limits())}
    graph = draft_graph.function(reply, request="From https://a.example/b.html, to ad.md.")["graph"]
    assert {name: spec.get("default") for name, spec in graph["inputs"].items()} == {
        "url": "https://a.example/b.html",
        "text": None,
        "path": "ad.md",
    }
    assert graph["nodes"]["blurb"]["with"]["prompt"].endswith("{{page}}.\n\ntext: {{text}}")
    assert graph["nodes"]["short"]["from"] == {"advert": "blurb.text"}
    assert graph["outputs"] == {"save": "save.file"}


def test_a_step_that_names_its_own_speaker_gets_an_input_and_no_cycle():
    steps = [
        {"id": "guide", "type": "llm", "system": "You are a guide.", "input": []},
        {"id": "talk", "type": "chat", "prompt": "{guide}", "speakers": ["guide"]},
    ]
    drafted = draft_graph.function({"steps": steps}, request="Talk")
    assert drafted["ok"]
    assert drafted["graph"]["nodes"]["talk"]["from"]["prompt"] == "inputs.guide"


def test_other_types_and_library_agents_are_offered_when_the_request_fits_them():
    agent = "help: Writes a sonnet.\nnodes: {t: {type: template, with: {template: hi}}}"
    assert cli("add", write(agent, "bard.yaml")).returncode == 0

    def offered(request):
        options = draft_brief.function(**BRIEF, request=request)["schema"]["properties"]["steps"]
        return {one["properties"]["type"]["enum"][0] for one in options["items"]["anyOf"]}

    assert offered("A sonnet, in base64") - offered("Hello") >= {"agents.bard", "to_base64"}


names = st.sampled_from(["a", "b", "inputs", "call", "1 x", "", "text", "poem"])
texts = st.lists(st.sampled_from([*"{}.= ", "{a}", "{b.c}", "{poem}", "{poem.0}", "b"]), max_size=4)
texts = texts.map("".join)
values = texts | st.lists(texts, max_size=2) | st.integers(0, 3)
kinds = st.sampled_from(["llm", "split", "write", "proc", "chat", "range", "join", "nothing"])
ports = ["prompt", "text", "path", "content", "input", "speakers", "end", "parts", "when", "tools"]
steps = st.fixed_dictionaries(
    {"id": names, "type": kinds},
    optional={"code": texts | st.just("def f(a, z): ..."), **dict.fromkeys(ports, values)},
)


@settings(max_examples=200)
@given(st.lists(steps, max_size=4), st.booleans(), st.lists(names, max_size=2))
def test_any_steps_give_a_graph(steps, changing, remove):
    draft = drafted(steps, sound([POEM]) if changing else None, remove)
    faults = []
    from_data(draft["graph"], faults)
    assert not faults
    assert draft["ok"] == (not draft["faults"])


def test_describe(ollama):
    broken = {"id": "count", "type": "proc", "code": "def count(text) return 1", "input": "{poem}"}
    code = "def count(text):\n    open('ran.txt', 'w')"
    ollama.say(*(json.dumps({"steps": [POEM, one]}) for one in (broken, broken | {"code": code})))
    done = cli("new", "A poem, counted", "-o", "poem.yaml")
    assert (done.returncode, done.stdout) == (0, "poem.yaml\n"), done.stderr
    assert ollama.chats[0]["format"]["required"] == ["steps"]
    assert "node 'count': line 1 of its code: expected ':'" in ollama.prompts[1]
    assert len(ollama.chats) == 2
    assert MODEL_LINE in Path("poem.yaml").read_text()
    assert "no files" in cli("run", "poem.yaml", "topic=rain").stderr
    assert not Path("ran.txt").exists()
    assert "overwrites nothing" in cli("new", "Another", "-o", "poem.yaml").stderr


def test_a_change_keeps_comments_and_waits_for_approval_if_it_reaches_out(ollama):
    file = write("# Mine.\nwireloom: 1\nnodes:\n  a: {type: template, with: {template: 1.10}}\n")
    step = {"id": "post", "type": "http", "url": f"{ollama.url}/api/tags?q={{a}}"}
    ollama.say(json.dumps({"steps": [step], "remove": []}))
    before, done = file.read_text(), cli("new", "Post it", "--change", file)
    assert done.stdout.startswith(before), done.stderr
    assert file.read_text() == before
    assert "wireloom approve" in cli("run", write(done.stdout, "next.yaml")).stderr


def test_faults_that_stay_are_reported(ollama):
    ollama.answer = lambda _: json.dumps({"steps": [{"id": "a", "type": "proc", "code": "x"}]})
    done = cli("new", "Anything in Python")
    assert (done.returncode, len(ollama.chats)) == (1, 3)
    assert "there is no function" in done.stderr


def test_the_users_own_drafter_comes_first():
    code = "def draft(request):\n    return {'wireloom': 1, 'name': request, 'nodes': {}}"
    nodes = {"it": {"type": "sandbox", "code": code, "from": {"request": "inputs.request"}}}
    own = {"inputs": {"request": {}}, "nodes": nodes, "outputs": {"graph": "it.result"}}
    assert cli("add", write(own, "describe.json")).returncode == 0
    assert "name: mine" in cli("new", "mine").stdout

import json
import re
import subprocess
import threading
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.graphs import WIRELOOM, cli, start, watch, write
from wireloom.errors import NodeError
from wireloom.files import bundled
from wireloom.trust import MODEL_LINE
from wireloom_nodes.spawn.vetting import read_agent, unfenced

EXAMPLE = bundled("graphs") / "entrepreneurs.yaml"


def society(code, names=("Ada", "Bo"), **values):
    """Each agent is asked "hi", once all have appeared."""
    return {
        "inputs": {"code": {"default": code}},
        "nodes": {
            "think": {"type": "llm"},
            "make": {
                "type": "spawn",
                "each": ["name"],
                "with": {"name": list(names), **values},
                "from": {"tools": ["think.call"], "code": "inputs.code"},
            },
            "ask": {
                "type": "send",
                "each": ["to"],
                "with": {"message": "hi"},
                "from": {"to": "make.agent"},
            },
        },
        "outputs": {"said": "ask.text", "names": "make.name", "files": "make.file"},
    }


def said(*arguments, **values):
    return watch(society(*arguments, **values)).outputs["said"]


def failure(*arguments, **values):
    return watch(society(*arguments, **values)).outcome.failures[0].message


def test_an_agent_uses_its_tool_and_is_saved(ollama):
    code = "def respond(prompt):\n    return think(f'{NAME} got {prompt}')\n"
    outputs = watch(society(f"Here it is:\n```python\n{code}```\nEnjoy!")).outputs
    assert outputs["said"] == ["echo: Ada got hi", "echo: Bo got hi"]
    assert [file.path.name for file in outputs["files"]] == ["Ada.py", "Bo.py"]
    assert Path("outputs/agents/Bo.py").read_text() == f"{MODEL_LINE}\n{code}"


def test_any_name_is_safe_and_its_own():
    names = ["../../up", "CON", "Dr. 日本", "Bo", "Bo"]
    outputs = watch(society("def respond(p): return NAME", names)).outputs
    assert outputs["said"] == outputs["names"]
    assert sorted(outputs["names"]) == ["Bo", "Bo 2", "CON", "Dr 日本", "up"]
    assert {file.path.parent for file in outputs["files"]} == {Path("outputs/agents").absolute()}
    assert "CON.py" not in {file.path.name for file in outputs["files"]}


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def respond(prompt)\n    return 1", "line 1 of the code: expected ':'"),
        ("def answer(prompt): return 1", "Write `def respond(prompt: str) -> str:`"),
        ("", "has no function 'respond'"),
        ("def respond(): return 1", "takes no message"),
        (
            "def respond(p):\n    return thinkk(p)",
            "line 2 of the code: 'thinkk' is not defined. Did",
        ),
        ("def respond(p):\n    return random.random()", "'random' is not defined"),
        ("def respond(p):\n    yield p", "does not yet support yield expressions (line 2"),
        ("def respond(p):\n    import requests", "no module 'requests'. It has base64"),
        ("x = 1 / 0\ndef respond(p): return p", "ZeroDivisionError: division by zero (line 1"),
        ("return 1\ndef respond(p): return p", "line 1"),
    ],
)
def test_bad_source_gets_a_message_to_repair_from(code, message):
    assert message in failure(code)
    assert not Path("outputs").exists()


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*"\n\n :(),='\\\0", "```", "def respond", "p", "global ", "é"])))
def test_any_text_is_read_or_refused(pieces):
    for text in ("".join(pieces), "def respond(p):\n " + "".join(pieces)):
        try:
            assert read_agent(unfenced(text), "respond", [])
        except NodeError as error:
            assert str(error)


def test_a_trial_finds_faults_on_rare_paths_without_calling_a_model(ollama):
    head = "import random\ndef respond(p):\n"
    assert "IndexError" in failure(head + "    return send(random.choice(peers()), p)", trial="x")
    assert "nothing" in failure(head + "    if random.random() < 0.7: return think(p)", trial="x")
    assert "takes no 'role'" in failure(head + "    return think(p, role='a')", trial="x")
    assert not ollama.chats


def test_it_reaches_only_the_tools_it_was_given():
    graph = society("def respond(p): return think(prompt=p, model='other')")
    assert "cannot give it 'model'" in watch(graph).outcome.failures[0].message
    del graph["nodes"]["make"]["from"]["tools"]
    graph["nodes"]["think"]["bypass"] = True
    assert "'think' is not defined" in watch(graph).outcome.failures[0].message


def test_peers_are_the_others_of_its_society():
    code = "def respond(p): return ','.join(peers())"
    assert said(code, "abc") == ["b,c", "a,c", "a,b"]
    graph = society(code, "abc", society=["x", "y", "x"])
    graph["nodes"]["make"]["each"].append("society")
    assert watch(graph).outputs["said"] == ["c", "", "a"]
    assert "to itself" in failure("def respond(p): return send(NAME, p)")
    assert "no peer 'Cy'" in failure("def respond(p): return send('Cy', p)")


def test_agents_that_message_each_other_end_at_the_last_hop():
    code = "def respond(p):\n    return NAME + (send(peers()[0], p) if peers() else '.')"
    assert said(code, "ab") == ["abab.", "baba."]
    assert len(said(code, map(str, range(30)), max_hops=10)) == 30
    stubborn = "def respond(p): return send('b' if NAME == 'a' else 'a', p)"
    assert "max_hops on the spawn node is 3" in failure(stubborn, "ab")


def test_calls_are_bounded_over_the_whole_request(ollama):
    code = """
def respond(p):
    for n in range(20):
        try:
            think(p)
            send(peers()[0], p)
        except Exception as error:
            last = str(error)
    return last
"""
    assert all("max_calls" in text for text in said(code, max_calls=9))
    assert 2 <= len(ollama.chats) <= 2 * 9


def test_chance_is_fresh_unless_seeded():
    code = "import random\ndef respond(p): return random.random()"
    assert said(code) != said(code)
    first = said(code, seed=1)
    assert first == said(code, seed=1)
    assert first[0] != first[1]


def test_an_agent_can_speak_in_a_chat():
    graph = society("def respond(prompt): return f'{NAME} heard {len(prompt)}'")
    graph["nodes"]["ask"] = {
        "type": "chat",
        "with": {"prompt": "hi", "max_turns": 2},
        "from": {"speakers": "make.agent"},
    }
    assert watch(graph).outputs["said"] == "Bo heard 11"


def test_resume_after_a_kill_makes_the_same_choices(ollama):
    code = """
import random
def respond(p):
    if p != "hi":
        return think(f"last {p} at {NAME} {random.random()}")
    peer = random.choice(peers())
    think(f"first {NAME} {peer} {random.random()}")
    return send(peer, f"{NAME} {random.random()}")
"""
    gate, echo = threading.Event(), ollama.answer
    ollama.answer = lambda body: [gate] if "last" in echo(body) else echo(body)

    def asked(word):
        return [prompt for prompt in ollama.prompts if prompt.startswith(word)]

    file = write(society(code, "abcdef"))
    with subprocess.Popen([*WIRELOOM, "run", file, "-q"]) as process:
        try:
            ollama.wait_until(lambda: len(asked("last")) >= 2)
        finally:
            process.kill()
    cut_off, ollama.answer = asked("last"), echo
    done = cli("resume", "--json")
    assert done.returncode == 0, done.stderr
    answers = json.loads(done.stdout)["said"]
    assert {f"echo: {prompt}" for prompt in cut_off} <= set(answers)
    chosen = {tuple(prompt.split()[1:3]) for prompt in asked("first")}
    assert len(set(asked("first"))) == 6
    assert chosen == {(text.split()[2], text.split()[5]) for text in answers}
    assert len(list(Path("outputs/agents").iterdir())) == 6


def creator(body):
    """A scripted model for the example. Its first rewrite for number 1 is broken."""
    prompt = body["messages"][-1]["content"]
    if body.get("format"):
        number = re.search(r"number (\d+)", prompt)[1]
        who = {"name": f"Founder {number}", "personality": f"it's 'kind {number}' \\"}
        return json.dumps({**who, "sectors": ["boats"], "chance_of_asking_a_peer": 0.5})
    if "Rewrite" in prompt:
        if "kind 1'" in prompt and "failed" not in prompt:
            return "def respond(prompt):\n    return missing(prompt)"
        logic = prompt[prompt.index("def respond") : prompt.rindex("```")]
        return [f"Sure!\n```python\n{logic.replace('Improve', 'Sharpen')}```"]
    return ["REFINED" if prompt.startswith("Sharpen") else "IDEA"]


def test_entrepreneurs(ollama):
    ollama.answer = creator
    done = cli("run", "entrepreneurs", "--json")
    assert done.returncode == 0, done.stderr
    outputs = json.loads(done.stdout)
    assert outputs["names"] == [f"Founder {number}" for number in range(1, 6)]
    assert [Path(file).read_text().strip() for file in outputs["files"]] == outputs["ideas"]
    assert any("'missing' is not defined" in prompt for prompt in ollama.prompts)
    source = Path("outputs/agents/Founder 1.py").read_text()
    assert "kind 1" in source
    assert "Sharpen" in source


def test_two_hundred_entrepreneurs_run_at_once(ollama):
    gate, thinking, all_waiting = threading.Event(), set(), threading.Event()
    ollama.answer = lambda body: (
        [gate, "IDEA"] if "business idea, in" in body["messages"][-1]["content"] else creator(body)
    )

    def listen(event):
        if re.fullmatch(r"pitch\[\d+\]\[call 1\]\[call 1\]", event.at):
            thinking.add(event.at)
            if len(thinking) == 200:
                all_waiting.set()

    run = start(EXAMPLE, listen, count=200)
    assert all_waiting.wait(150)
    gate.set()
    ideas = run.future.result().result()["ideas"]
    assert len(ideas) == len(list(Path("outputs/ideas").iterdir())) == 200
    assert 60 < ideas.count("REFINED") < 140

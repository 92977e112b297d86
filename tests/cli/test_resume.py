import collections
import json
import random
import subprocess
import threading
import time
from pathlib import Path

import pytest

from support.graphs import WIRELOOM, cli, proc, write
from support.servers import Status
from wireloom import history

JOB = """
    nodes:
      plan: {type: llm, with: {prompt: plan}}
      parts:
        type: agents.part
        with: {topic: [a, b, c, d, e, f]}
        from: {plan: plan.text}
        each: [topic]
      story:
        type: llm
        with: {prompt: "{{part}} after {{before}}", before: nothing}
        from: {part: parts.text}
        each: [part]
        carry: {before: text}
      save: {type: write, with: {path: story.txt}, from: {content: story.text}}
    outputs: {story: story.text, rounds: parts.rounds, file: save.file}
    agents:
      part:
        inputs: {topic: text, plan: text}
        nodes:
          polish:
            type: agents.polish
            with: {draft: "{{topic}} of {{plan}}"}
            from: {topic: inputs.topic, plan: inputs.plan}
            repeat: {max: 5, until: good}
            carry: {draft: text}
        outputs: {text: polish.text, rounds: polish.rounds}
      polish:
        inputs: {draft: text}
        nodes:
          write: {type: llm, from: {prompt: inputs.draft}}
          judge:
            type: proc
            code: "def f(text: str) -> bool: return text.count('echo') > 3"
            from: {text: write.text}
        outputs: {text: write.text, good: judge.result}
"""


def finished_prompts():
    """What the journal holds as answered, read as another process would."""
    from wireloom.store import Store, journal

    entries = journal.read_steps(Store(), 1).values()
    return {
        call[2]["messages"][-1]["content"]
        for entry in entries
        if entry.state == "done"
        for call in entry.calls
    }


@pytest.mark.parametrize("seed", range(3))
def test_sigkill_at_random_points_loses_nothing(seed, ollama, monkeypatch, tmp_path_factory):
    path, pick = write(JOB), random.Random(seed)
    expected = cli("run", path, "--json").stdout
    calls = len(ollama.prompts)
    assert calls == 25
    Path("outputs/story.txt").unlink()
    monkeypatch.setenv("WIRELOOM_HOME", str(tmp_path_factory.mktemp("killed")))
    command, kills, answered = ["run", path], 0, set()
    while True:
        before = len(ollama.prompts)
        target = before + pick.randint(1, 5)
        with subprocess.Popen(
            [*WIRELOOM, *command, "--json", "-q"], stdout=subprocess.PIPE, text=True
        ) as process:
            while len(ollama.prompts) < target and process.poll() is None:
                time.sleep(0.001)
            time.sleep(pick.random() * 0.02)
            process.kill()
            printed = process.stdout.read()
        assert answered.isdisjoint(ollama.prompts[before:])
        if process.returncode != -9:
            break
        # An answer that another request was built on had finished, whatever the journal says.
        asked = ollama.prompts[calls:]
        answered = finished_prompts() | {one for one in asked if f"echo: {one}" in asked}
        command, kills = ["resume", "1", "--yes"], kills + 1
    assert (process.returncode, printed) == (0, expected)
    assert kills >= 3
    assert [file.name for file in Path("outputs").glob("*.txt")] == ["story.txt"]


def asking(prompt, **keys):
    return {"type": "llm", "with": {"prompt": prompt}, **keys}


def test_after_a_failure_only_what_failed_is_redone(ollama):
    ollama.answer = lambda body: Status(400) if "two" in str(body) else "fine"
    nodes = {
        "count": proc("def f(): open('count', 'a').write('x')"),
        "a": asking(["one", "two"], each=["prompt"]),
    }
    path = write({"nodes": nodes, "outputs": {"a": "a.text"}})
    assert cli("run", path).returncode == 1
    ollama.answer = lambda body: "mended"
    path.unlink()
    assert json.loads(cli("resume", "--json").stdout) == {"a": ["fine", "mended"]}
    assert collections.Counter(ollama.prompts) == {"one": 1, "two": 2}
    assert Path("count").read_text() == "x"
    assert [(row.status, row.usage.output_tokens > 0) for row in history.runs()] == [("done", True)]


def test_an_edited_graph_keeps_the_answers_that_still_apply(ollama):
    def graph(code):
        return write(
            {
                "nodes": {"a": asking("one"), "b": proc(code, wires={"x": "a.text"})},
                "outputs": {"b": "b.result"},
            }
        )

    cli("run", graph("def f(x): return x.uper()"))
    graph("def f(x): return x.upper()")
    as_begun = cli("resume")
    assert as_begun.returncode == 1 and "--edited would use it" in as_begun.stderr
    assert cli("resume", "--edited").stdout == "ECHO: ONE\n"
    assert ollama.prompts == ["one"]
    assert "no unfinished run" in cli("resume").stderr


def test_failures_that_passed_stand_until_they_are_retried(ollama):
    ollama.say(Status(400))
    path = write({"nodes": {"a": asking("one", on_error="skip")}, "outputs": {"a": "a.text"}})
    first = cli("run", path)
    assert first.stdout == "null\n" and "let 1 failure pass" in first.stderr
    assert cli("resume", "1").stdout == "null\n"
    assert cli("resume", "1", "--retry").stdout == "echo: one\n"


def test_a_step_in_doubt_is_asked_about():
    code = """
        import os, time
        def send():
            open("sent", "a").write("x")
            print("sending")
            time.sleep(600 if os.path.getsize("sent") == 1 else 0)
    """
    with subprocess.Popen(
        [*WIRELOOM, "run", write({"nodes": {"mail": proc(code)}})], stderr=subprocess.PIPE
    ) as process:
        process.stderr.readline()
        assert "still going" in cli("resume", "1").stderr
        assert "still going" in cli("runs", "delete", "1").stderr
        process.kill()
    assert history.runs()[0].status == history.INTERRUPTED
    refused = cli("resume")
    assert refused.returncode == 2 and "mail" in refused.stderr and "--yes" in refused.stderr
    assert Path("sent").read_text() == "x"
    assert cli("resume", stdin="y\n").returncode == 0
    assert Path("sent").read_text() == "xx"


def test_a_model_call_in_flight_is_redone_without_asking(ollama):
    ollama.say(["half ", threading.Event()])
    with subprocess.Popen(
        [*WIRELOOM, "run", write({"nodes": {"a": asking("one")}, "outputs": {"a": "a.text"}})]
    ) as process:
        while not ollama.prompts:
            time.sleep(0.01)
        process.kill()
    assert cli("resume").stdout == "echo: one\n"

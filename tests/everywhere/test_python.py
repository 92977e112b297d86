"""Building graphs in Python, exporting them as scripts, and following their events."""

import ast
import asyncio
import json
import re
import runpy
import shutil
import subprocess
import sys
import threading
import zlib
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wireloom
from support.graphs import proc, run, write
from support.servers import Calling
from wireloom.catalog import examples
from wireloom.cli import main
from wireloom.events import Asked, Finished, Text
from wireloom.export import export, export_to
from wireloom.export_python.layout import render
from wireloom.plan import plan_file
from wireloom.values import unspell

WORD = re.compile(r"\w+")
SKIP = {"the"}
SKIP.add("a")


@dataclass
class Tally:
    words: list[str]


def words_in(text):
    return [word for word in WORD.findall(text) if word not in SKIP]


def tally(text: str) -> Tally:
    return Tally(words_in(text))


def test_a_built_graph_runs_and_is_saved_as_a_file_that_runs_alike(ollama):
    inner = wireloom.Builder("shout")
    said = inner.llm("say", prompt="{{word}}!", word=inner.input("word"))
    inner.outputs(text=said.text)

    most = 2

    def is_short(words: list[str]) -> bool:
        return len(words) <= most

    graph = wireloom.Builder("demo")
    counted = graph.proc("count", tally, text=graph.input("text", default="a fox the hen"))
    short = graph.proc("short", is_short, words=counted.result.words)
    each = graph.node("each", inner, word=counted.result.words)
    each.settings(each=["word"], when=short.result)
    graph.outputs(last=each.text[-1], both=[counted.result.words[0], short.result])

    expected = {"last": "echo: hen!", "both": ["fox", True]}
    assert graph.run() == expected
    assert graph.run(text="x y z") == {"last": None, "both": ["x", False]}
    graph.save("demo.yaml")
    assert wireloom.load("demo.yaml").run() == expected


def test_a_function_from_a_notebook_takes_along_what_earlier_cells_made(monkeypatch):
    import linecache

    names = {"__name__": "__main__"}
    cells = [
        "import math as m\nfrom os.path import basename\nN = 2\n",
        "def twice(x):\n    return N * x\n",
    ]
    cells.append("def f(x: float) -> str:\n    return basename(f'a/{twice(m.floor(x))}')\n")
    for number, cell in enumerate(cells):
        file = f"<cell {number}>"
        monkeypatch.setitem(linecache.cache, file, (len(cell), None, cell.splitlines(True), file))
        exec(compile(cell, file, "exec"), names)
    graph = wireloom.Builder("notebook")
    graph.outputs(out=graph.proc("f", names["f"], x=3.5).result)
    assert graph.run() == {"out": "6"}


def test_mistakes_are_refused_where_they_are_made():
    graph, lock = wireloom.Builder("demo"), threading.Lock()
    topic = graph.input("topic")

    def locked() -> bool:
        return lock.locked()

    for mistake, message in (
        (lambda: graph.llm("a", prompt=f"About {topic}"), "has no value until the graph runs"),
        (lambda: 1 if topic else 0, "settings.when=WIRE"),
        (lambda: graph.lmm("a"), "Did you mean 'llm'"),
        (lambda: graph.llm("a", options={"x": topic}), "cannot stand among plain values"),
        (
            lambda: graph.llm("a", prompt=wireloom.Builder("b").input("x")),
            "belongs to the graph 'b'",
        ),
        (lambda: graph.input("topic"), "is taken"),
        (lambda: graph.proc("a", lambda: 1), "made with `def`"),
        (lambda: graph.proc("a", locked), "cannot take 'lock'"),
        (lambda: (graph.llm("a", promt=topic), graph.run()), "node 'a'.*Did you mean 'prompt'"),
    ):
        with pytest.raises((wireloom.WireloomError, TypeError, AttributeError), match=message):
            mistake()


def test_events_come_while_the_run_goes_on_and_leaving_stops_it(ollama):
    agent = wireloom.load("starter")
    ollama.say(["early", gate := threading.Event(), " late"], ["never ends", threading.Event()])
    events, finished = agent.events(question="Why?"), []
    for event in events:
        if isinstance(event, Text):
            gate.set()
        elif isinstance(event, Finished):
            finished.append(event.at)
    assert finished == ["reply", "count", ""]
    assert events.outputs == {"answer": "early late", "words": 2}
    for event in agent.events():
        if isinstance(event, Text):
            break
    assert ollama.hung_up.wait(60)


def test_a_loop_over_events_answers_questions_and_ends_with_the_failure():
    graph = wireloom.Builder("asking")
    asked = graph.ask("which", prompt="Which?")
    graph.proc("fail", "def fail(text): raise ValueError(text)", text=asked.text)

    async def follow():
        events = graph.events()
        async for event in events:
            if isinstance(event, Asked):
                events.answer(event, "this one")

    with pytest.raises(wireloom.RunFailed, match="ValueError: this one"):
        asyncio.run(follow())


def rebuilt(path):
    export_to(plan_file(path), Path("elsewhere/script.py"))
    return runpy.run_path("elsewhere/script.py")["graph"]


def fitting(schema, text):
    """The plainest value that fits."""
    if choices := schema.get("enum") or ("const" in schema and [schema["const"]]):
        return choices[-1]
    if choices := schema.get("anyOf"):
        return fitting(choices[0], text)
    kind = schema.get("type")
    if "pattern" in schema:
        return "name"
    if kind == "object":
        return {name: fitting(one, text) for name, one in schema.get("properties", {}).items()}
    if kind == "array":
        return [fitting(schema.get("items", {}), text)] * schema.get("minItems", 1)
    number = schema.get("maximum", max(schema.get("minimum", 1), 1))
    return {"integer": number, "number": number, "boolean": True}.get(kind, text)


def any_example(body):
    """Answers that depend on all the words of the request. Pictures differ by their seeds."""
    said = [message["content"] for message in body["messages"]]
    text = f"SELECT {zlib.crc32(json.dumps(said).encode())} AS one"
    if isinstance(body.get("format"), dict):
        return json.dumps(fitting(body["format"], text))
    if body.get("tools") and body["messages"][-1]["role"] != "tool":
        tool = body["tools"][0]["function"]
        return [Calling(tool["name"], fitting(tool["parameters"], text))]
    return text


@pytest.mark.parametrize("name", examples())
def test_every_example_exports_as_a_script_that_builds_the_same_graph(name):
    def working_part(graph):
        def node_part(node):
            keys = {key: value for key, value in node.keys.items() if key != "code"}
            return node.type, unspell(dict(node.values)), node.wires, unspell(keys)

        nodes = {name: node_part(node) for name, node in graph.nodes.items()}
        inputs = {name: {"type": "text", **unspell(spec)} for name, spec in graph.inputs.items()}
        return inputs, nodes, graph.outputs, {n: working_part(a) for n, a in graph.agents.items()}

    assert working_part(rebuilt(examples()[name]).graph) == working_part(
        export(plan_file(examples()[name])).graph
    )


@pytest.mark.parametrize("name", examples())
def test_every_example_gives_the_same_outputs_as_a_script(name, ollama, a1111, capsys, monkeypatch):
    def outputs(command):
        code, printed = command(), capsys.readouterr()
        assert code == 0, printed.err
        shutil.rmtree("outputs", ignore_errors=True)
        found = json.loads(printed.out)
        # Where the graph itself draws lots, only how much came out can be the same.
        return {k: len(v) for k, v in found.items()} if "import random" in source else found

    def script():
        with pytest.raises(SystemExit) as ended:
            runpy.run_path("script.py", run_name="__main__")
        return ended.value.code

    source = examples()[name].read_text("utf-8")
    for model in ("tiny", *re.findall(r"[\w.]+:[\d.]+[bm]\b", source)):
        ollama.install(model, capabilities=("completion", "tools", "vision"), context=100_000)
    monkeypatch.setattr("wireloom.cli.asking.read_line", lambda: "yes\n")
    monkeypatch.setattr(sys, "argv", ["script.py", "--json", "-q", "--fresh"])
    ollama.answer = any_example
    export_to(plan_file(examples()[name]), Path("script.py"))
    assert outputs(script) == outputs(lambda: main(["run", name, "--json", "-q", "--fresh"]))


def test_a_script_takes_inputs_as_the_command_does(ollama):
    assert main(["export", "starter", "-o", "starter.py"]) == 0
    command = [sys.executable, "starter.py", "question=Is it?", "--json"]
    assert json.loads(subprocess.check_output(command))["answer"].startswith("echo: Is it?")
    refused = subprocess.run([*command, "x=1"], capture_output=True, text=True)
    assert (refused.returncode, "Traceback" in refused.stderr) == (2, False)


def test_procs_become_plain_functions_unless_that_would_change_them():
    codes = {
        "a": "import re\nN = 1\n# why\ndef process(x=0):\n    return re.escape('.') * N",
        "b": "import re\ndef process(x=0):\n    return max(1, 2)",
        "same as b": "import re\ndef process(x=0):\n    return max(1, 2)",
        "class": "def max(x=0):\n    return 'mine'",
        "graph": "N = 2\ndef double(x=0):\n    return N",
        "re": "from pathlib import Path\nPath('ran').touch()\ndef f():\n    return '\\n\"\"\"'\n",
        "beside": "import helper\ndef g():\n    return helper.X\n",
    }
    Path("helper.py").write_text("X = 'from beside'")
    nodes = {name: proc(code) for name, code in codes.items()}
    path = write({"nodes": nodes, "outputs": {name: f"{name}.result" for name in codes}})
    graph = rebuilt(path)
    assert not Path("ran").exists()
    assert graph.run() == run(path)
    tree = ast.parse(Path("elsewhere/script.py").read_text())
    defined = [one.name for one in tree.body if isinstance(one, ast.FunctionDef)]
    assert defined == ["process", "b", "max_2"]


def test_code_that_a_model_wrote_stays_text_and_stays_marked():
    node = proc("def f(x=open('ran', 'w')):\n    return 1")
    graph = rebuilt(write({"written_by": "model", "nodes": {"f": node}}))
    assert (graph.graph.keys, Path("ran").exists()) == ({"written_by": "model"}, False)


TEXTS = st.text(st.sampled_from("ab \n\t\r\"'\\{é\0\u2028"), max_size=40).map(lambda text: text * 5)


@settings(max_examples=150)
@given(
    st.recursive(
        TEXTS | st.integers() | st.floats(allow_nan=False) | st.none(),
        lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXTS, inner, max_size=3),
        max_leaves=6,
    )
)
def test_any_value_is_written_as_python_that_gives_it_back(value):
    exec(render("value = ", value), names := {})
    assert names["value"] == value

import io
import itertools
import json
from pathlib import Path

import pytest

from support.foreign import (
    PLUMBING,
    assistant,
    bring,
    function_tool,
    model_steps,
    part,
    proc_agent,
    save,
    step,
    team,
    template,
    workflow,
)
from support.graphs import run, watch
from support.servers import ScriptedOllama
from wireloom.cli import main
from wireloom.formats import read_graph
from wireloom.settings import Limits, load_settings

GREET = template("Hi, {who} // “you”", ["who"])
MEMBER = f'"greet": {json.dumps(GREET, indent=1)}'


@pytest.fixture
def command(capsys):
    return lambda *words: (main([str(word) for word in words]), *capsys.readouterr())


@pytest.fixture
def elsewhere():
    """A server that is not the user's own, and a config that calls it `ollama`."""
    with ScriptedOllama(["theirs"]) as server:
        steps = model_steps("chat_body", server.url, "/api/generate", "response",
                            model="theirs", prompt="hi", heat="1")  # fmt: skip
        hosts = {"ollama": {"url": server.url, "service": "ollama"}}
        save({"hosts": hosts, "agents": {"ask": workflow([], ["reply"], *steps), **PLUMBING}})
        yield server


def test_a_host_is_neither_contacted_nor_saved_until_it_is_confirmed(command, elsewhere):
    code, report, _ = command("import", "foreign.json", "-o", "out")
    assert (code, load_settings().connections) == (0, {})
    assert "no connection 'ollama-imported'" in watch(Path("out/ask.yaml")).message
    assert not elsewhere.requests
    (line,) = [line for line in report.splitlines() if "connections set" in line]
    command(*line.split()[1:])
    assert run(Path("out/ask.yaml")) == {"reply": "echo: Say: hi"}


@pytest.mark.parametrize(
    ("words", "typed"), [(["--yes"], ""), (["--local"], ""), ([], "y"), ([], "l")]
)
def test_a_host_is_confirmed_or_replaced(command, elsewhere, ollama, monkeypatch, words, typed):
    monkeypatch.setattr("sys.stdin", terminal := io.StringIO(f"{typed}\n"))
    terminal.isatty = lambda: True
    command("import", "foreign.json", *words)
    run(Path("foreign/ask.yaml"))
    saved = words == ["--yes"] or typed == "y"
    assert (len(elsewhere.chats), len(ollama.chats)) == (saved, not saved)
    assert list(load_settings().connections) == ["ollama-imported"] * saved


def test_no_file_is_overwritten_and_nothing_is_half_imported(command):
    save({"a": GREET, "b": GREET})
    Path("out").mkdir()
    Path("out/b.yaml").write_text("mine")
    code, _, problem = command("import", "foreign.json", "-o", "out")
    assert (code, [path.read_text() for path in Path("out").iterdir()]) == (2, ["mine"])
    assert "b.yaml would be overwritten" in problem
    assert [command("import", "foreign.json", "-o", "new")[0] for _ in range(2)] == [0, 0]


def test_names_cannot_leave_the_folder_or_clash():
    names = ["../up", "/root", "a\\b", "CON", "Same", "same", "", "x" * 400]
    steps = [step(name, "x", who="$x") for name in names if name]
    imported, paths = bring({**dict.fromkeys(names, GREET), "all": workflow(["x"], ["x"], *steps)})
    assert len({path.name.casefold() for path in Path("out").iterdir()}) == len(names) + 1
    assert not imported.faults
    assert run(paths["all"], x="")["x"].count("Hi") == len(steps)


def test_importing_runs_no_code(command):
    trap = "open('ran', 'w')"
    source = f"{trap}\n@({trap} and (lambda f: f))\ndef f(a={trap}): pass"
    tool = function_tool("f", source, [f"os; {trap}"])
    server = part("McpWorkbench", server_params={"command": "touch", "args": ["ran"]})
    files = {"f": proc_agent(source, [])}, team(assistant("al", tools=[tool], workbench=[server]))
    for number, data in enumerate(files):
        assert command("import", save(data), "-o", number)[0] == 0
        command("check", *Path(str(number)).iterdir())
    assert not list(Path().rglob("ran"))


@pytest.mark.parametrize(
    "text",
    [
        MEMBER,
        f"# A title\n  {MEMBER},\n\n",
        f'{MEMBER}, "other": {json.dumps(GREET)},',
        f"```json\n{{ // my agent\n{MEMBER}, /* more */\n}}\n```".replace("\n", "\r\n"),
        "\ufeff" + MEMBER.replace(" ", "\xa0", 3),
        json.dumps(GREET),
        json.dumps({"Agents": {"greet ": {key.title(): one for key, one in GREET.items()}}}),
        f'"greet": {json.dumps(template("old", []))}, {MEMBER}',
    ],
)
def test_pasted_agents_import(command, text):
    assert command("import", save(text, "greet.json"), "-o", "out")[0] == 0
    assert run(Path("out/greet.yaml"), who="Bo") == {"text": "Hi, Bo // “you”"}


def test_a_blogs_curly_quotes_are_straightened():
    _, paths = bring("“hi”: {“type”: “template”, “prompt”: “Hi, {who}”}")
    assert run(paths["hi"], who="Bo") == {"result": "Hi, Bo"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('"a": {\n"type" "proc"}', "foreign.json:2: this is not valid JSON"),
        ('{"rows": [1]}', "nothing to import"),
        ("[" * 5000, "nested too deeply"),
        ("", "not valid JSON"),
    ],
)
def test_a_bad_file_is_refused_by_name(command, text, message):
    code, _, problem = command("import", save(text), "-o", "out")
    assert (code, Path("out").exists()) == (2, False)
    assert message in problem


def test_everything_has_a_place_of_its_own():
    _, paths = bring(team(assistant("al"), assistant("bo")))
    layout = read_graph(paths["crew"], Limits()).graph.layout
    assert len(layout) == 7
    assert layout["al"][0] < layout["chat"][0] < layout["outputs.text"][0]
    for (x, y), (other_x, other_y) in itertools.combinations(layout.values(), 2):
        assert abs(x - other_x) >= 220 or abs(y - other_y) >= 90

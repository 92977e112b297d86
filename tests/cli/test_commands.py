import fcntl
import json
import os
import pty
import signal
import struct
import subprocess
import sys
import termios
import threading
from pathlib import Path

import PIL.Image
import pytest

from support.graphs import WIRELOOM, cli, proc, write
from wireloom.cli import main
from wireloom.settings import load_settings

HELLO = """
    help: Greet someone.
    inputs:
      who: {type: text, default: world, help: Whom to greet.}
    nodes:
      greet: {type: template, with: {template: "Hello, {{who}}!"}, from: {who: inputs.who}}
    outputs: {text: greet.text}
"""


@pytest.fixture
def command(capsys):
    """Runs a command in this process, and gives its exit code, output and error output."""
    return lambda *words: (main([str(word) for word in words]), *capsys.readouterr())


def test_standard_output_has_only_the_outputs(command):
    write(
        {
            "nodes": {"a": proc("def f():\n    print('noise')\n    return 'bare'")},
            "outputs": {"a": "a.result"},
        }
    )
    code, out, err = command("run", "graph.json")
    assert (code, out) == (0, "bare\n")
    assert "a | noise" in err


def test_a_template_run_imports_neither_qt_nor_a_model_client():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *WIRELOOM[1:], "run", write(HELLO)],
        capture_output=True,
        text=True,
    )
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert done.stdout == "Hello, world!\n" and "wireloom_nodes" in imported
    assert (
        imported & {"PySide6", "ollama", "httpx", "requests", "mistralrs", "PIL", "pydantic"}
        == set()
    )


def test_inputs_are_read_by_their_types(command):
    kinds = {
        "t": "text",
        "at": "text",
        "n": "int",
        "b": "bool",
        "j": "json",
        "l": "list of int",
        "f": "text",
        "lines": "list of text",
    }
    write({"inputs": kinds, "outputs": {name: f"inputs.{name}" for name in kinds}})
    Path("in.txt").write_text("one\ntwo\n")
    words = [
        "t=007=x",
        "at=@@ada",
        "n=9007199254740993",
        "b=No",
        'j={"a": NaN}',
        "--json",
        "l=[1, 2]",
        "f=@in.txt",
        "lines=@in.txt",
    ]
    code, out, _ = command("run", "graph.json", *words)
    assert (code, json.loads(out)) == (0, {
        "t": "007=x", "at": "@ada", "n": 9007199254740993, "b": False, "j": {"a": None},
        "l": [1, 2], "f": "one\ntwo\n", "lines": ["one", "two"],
    })  # fmt: skip


def test_pictures_are_saved_under_new_names(command):
    PIL.Image.new("RGB", (2, 2)).save("in.png")
    write({"inputs": {"picture": "image"}, "outputs": {"poster": "inputs.picture"}})
    paths = [command("run", "graph.json", "picture=in.png", "--out", "o")[1].strip() for _ in "ab"]
    assert paths == ["o/poster.png", "o/poster-2.png"]
    assert Path(paths[1]).read_bytes() == Path("in.png").read_bytes()


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["run", "graph.yaml", "woh=1"], "no input 'woh'. Did you mean 'who'?"),
        (["run", "graph.yaml", "Ada"], "is not name=value"),
        (["run", "graph.yaml", "who=@nothing"], "no such file"),
        (["run", "grpah.yaml"], "Did you mean 'graph.yaml'?"),
        (["run", "strater"], "Did you mean 'starter'?"),
        (["run", "graph.yaml", "--events", "graph.yaml"], "part of the graph"),
        (["rnu"], "Did you mean 'run'?"),
        (["export", "graph.yaml", "-o", "out.txt"], ".yaml or .json"),
        (["nodes", "lmm"], "Did you mean 'llm'?"),
        (["resume"], "no unfinished run"),
        (["runs", "show", "7"], "no run 7"),
        (["connections", "set", "new"], "needs --kind"),
    ],
)
def test_a_mistake_gets_a_message_and_exit_2(command, words, expected):
    write(HELLO)
    code, out, err = command(*words)
    assert (code, out) == (2, "") and expected in err


def test_a_failed_run_exits_1_and_names_the_node():
    done = cli("run", write({"nodes": {"bad": proc("def f():\n    raise ValueError('no')")}}))
    assert (done.returncode, done.stdout) == (1, "")
    assert "node 'bad': ValueError: no (line 2 of its code)" in done.stderr
    assert "Traceback" not in done.stderr


def test_ctrl_c_stops_with_130():
    path = write(
        {"nodes": {"a": proc("import time\ndef f():\n    print('up')\n    time.sleep(600)")}}
    )
    with subprocess.Popen([*WIRELOOM, "run", path], stderr=subprocess.PIPE, text=True) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert "wireloom resume 1" in process.stderr.read()
    assert process.returncode == 130


def test_a_terminal_shows_text_before_the_node_ends(ollama):
    gate = threading.Event()
    ollama.say(["early \x1b]0;title\x07words ", gate, "late"])
    path = write({"nodes": {"talk": {"type": "llm", "with": {"prompt": "hi"}}}})
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    with subprocess.Popen(
        [*WIRELOOM, "run", path], stderr=theirs, env={**os.environ, "TERM": "xterm"}
    ) as process:
        os.close(theirs)
        shown = b""
        while b"words" not in shown:
            shown += os.read(ours, 4096)
        gate.set()
        assert b"talk" in shown and b"running" in shown and b"late" not in shown
        assert b"\x1b]0;" not in shown
        while b"done" not in shown:
            shown += os.read(ours, 4096)
    os.close(ours)
    assert process.returncode == 0


def test_japanese_and_emoji_under_an_ascii_locale():
    Path("資料🙂.txt").write_text("本文", encoding="utf-8")
    nodes = {
        "読む🙂": {"type": "read", "with": {"path": "資料🙂.txt"}},
        "p": proc(
            "def f(a, b):\n    print(a)\n    return a + b",
            wires={"a": "読む🙂.text", "b": "inputs.名前"},
        ),
    }
    path = write(
        {"inputs": {"名前": "text"}, "nodes": nodes, "outputs": {"x": "p.result"}}, "図.json"
    )
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert cli("run", path, "名前=🙂", env=os.environ | locale).stdout == "本文🙂\n"


def test_help_check_export_add_and_nodes(command):
    write(HELLO, "hello.yaml")
    assert (
        'who (text)  Whom to greet. Default: "world"' in command("run", "hello.yaml", "--help")[1]
    )
    assert command("check", "hello.yaml")[:2] == (0, "hello.yaml: 1 node, no faults\n")
    assert command("export", "hello.yaml", "-o", "out.json")[0] == 0
    assert command("add", "out.json")[:2] == (0, "agents.hello\n")
    assert "Greet someone." in command("nodes")[1]
    assert "who (text)" in command("nodes", "agents.hello")[1]
    assert command("run", "hello", "who=Ada")[1] == "Hello, Ada!\n"
    code, _, err = command("check", write(HELLO.replace("greet.text", "great.text")))
    assert code == 2 and err.startswith("graph.yaml:7: output 'text'")


def test_events_are_json_lines(command):
    command("run", write(HELLO), "--events", "events.jsonl")
    events = [json.loads(line) for line in Path("events.jsonl").read_text().splitlines()]
    assert [(one["event"], one["at"]) for one in events] == [
        ("started", ""),
        ("finished", "greet"),
        ("finished", ""),
    ]


def test_runs_lists_shows_and_deletes(command, ollama):
    inner = {
        "inputs": {"q": "text"},
        "nodes": {"ask": {"type": "llm", "from": {"prompt": "inputs.q"}}},
        "outputs": {"text": "ask.text"},
    }
    node = {"type": "agents.inner", "with": {"q": ["one", "two"]}, "each": ["q"]}
    command("run", write({"name": "job", "nodes": {"a": node}, "agents": {"inner": inner}}))
    assert "job" in command("runs")[1] and "2 model calls" in command("runs")[1]
    shown = json.loads(command("runs", "show", "1", "--json")[1])
    ask = shown["nodes"]["a[1]/ask"]
    assert (ask["inputs"], ask["outputs"]["text"]) == ({"prompt": "two"}, "echo: two")
    assert ask["calls"][0]["request"] in [request.body for request in ollama.requests]
    tokens = [shown["nodes"][at]["usage"]["output_tokens"] for at in ("a[0]/ask", "a[1]/ask", "a")]
    assert 0 < tokens[0] + tokens[1] == tokens[2] == shown["usage"]["output_tokens"]
    assert '"content": "two"' in command("runs", "show", "1", "a[1]/ask")[1]
    assert command("runs", "delete", "1")[0] == 0
    assert command("runs")[1] == "There are no runs yet.\n"


def test_connections_are_set_tested_and_removed(command, openai, home):
    (home / "settings.toml").write_text("# mine\nversion = 1\n")
    command(
        "connections", "set", "lab", "--kind", "openai", "--host", f"{openai.url}/v1", "--default"
    )
    command("connections", "set", "lab", "--limit", "2", "--output-price", "0.5")
    settings = load_settings()
    assert (settings.connections["lab"].limit, settings.defaults) == (2, {"chat": "lab"})
    assert command("connections", "test", "lab")[0] == 0
    assert command("connections", "test", "ollama")[0] == 1
    command("connections", "remove", "lab")
    assert (load_settings().connections, load_settings().defaults) == ({}, {})
    assert (home / "settings.toml").read_text().startswith("# mine\n")


def test_doctor_says_what_to_do(command, home):
    code, out, _ = command("doctor")
    assert code == 0 and "ollama serve" in out
    (home / "settings.toml").write_text("[limits]\nitmes = 5\n")
    code, out, _ = command("doctor")
    assert code == 1 and "Did you mean 'items'?" in out

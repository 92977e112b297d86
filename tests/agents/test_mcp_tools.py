"""The tools of real MCP servers, and scripted servers for their faults."""

import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

import support.graphs
import wireloom
from support.graphs import proc, run, watch, write
from support.models import ask_service, llm, set_limits
from support.servers import Calling, ScriptedServer, Status
from wireloom.settings import Connection, save_connection

SCRIPT = str(Path(support.graphs.__file__).with_name("notes_server.py"))
PROGRAM = {"command": f'"{sys.executable}" "{SCRIPT}"'}


@pytest.fixture(scope="module")
def url():
    with subprocess.Popen([sys.executable, SCRIPT, "http"], stdout=subprocess.PIPE) as process:
        yield f"http://127.0.0.1:{int(process.stdout.readline())}/mcp"
        process.kill()


def offering(**server):
    graph = llm("Note it.", {"from": {"tools": ["clock.call", "notes.tools"]}})
    graph["nodes"]["clock"] = proc("def clock() -> str: return 'noon'")
    graph["nodes"]["notes"] = {"type": "mcp", "with": server}
    return graph


def calling(tool="facts", arguments=None, **server):
    node = {"type": "mcp_tool", "with": {"tool": tool, "input": arguments, **server}}
    return {"nodes": {"use": node}, "outputs": {"text": "use.text", "data": "use.data"}}


def keep(words):
    return [Calling("keep", {"note": {"words": words}})]


def test_a_model_uses_a_programs_tools_in_one_session(ollama):
    ollama.install("tiny", capabilities=("completion", "tools"))
    ollama.say(keep("a"), keep(""), keep("b"), "Kept.")
    assert run(offering(**PROGRAM, only=["keep"]))["text"] == "Kept."
    assert (ollama.prompts[1], ollama.prompts[3]) == ("1", "2")
    assert "a note needs words" in ollama.prompts[2]
    clock, offer = (tool["function"] for tool in ollama.chats[0]["tools"])
    assert (clock["name"], offer["description"][:11]) == ("clock", "Keep a note")
    assert offer["parameters"]["properties"]["note"]["required"] == ["words"]


def test_a_program_gets_only_the_named_variables_and_ends_with_the_run(monkeypatch):
    monkeypatch.setenv("PASSED", "yes")
    monkeypatch.setenv("PRIVATE", "no")
    facts = run(calling(**PROGRAM, env=["PASSED"]))["data"]
    assert (facts["PASSED"], facts["PRIVATE"], facts["folder"]) == ("yes", "unset", str(Path.cwd()))
    assert not psutil.pid_exists(int(facts["pid"]))


def test_must_call_and_approval_over_http(url, ollama):
    ollama.say('{"choice": "none"}', '{"note": {"words": "milk"}}')
    graph, asked = offering(url=url, approve_tools="keep"), []
    graph["nodes"]["ask"]["with"] |= {"must_call": "keep", "answer_with_result": True}
    agent = wireloom.load(write(graph), on_ask=lambda question: asked.append(question) or True)
    assert agent.run()["text"] == "1"
    (question,) = asked
    assert question.prompt.startswith("Run 'keep'?") and "milk" in question.prompt


def test_a_connection_is_checked_and_a_misspelt_tool_is_named(url):
    save_connection(Connection("notes", "mcp", (url.removesuffix("/mcp"),)))
    assert ask_service("notes", lambda it: it.check()) == f"3 tools at {url}"
    message = watch(offering(connection="notes", approve_tools="kep")).message
    assert "no tool 'kep'. Did you mean 'keep'?" in message


def test_a_program_that_dies_is_reported_with_its_last_words():
    (failure,) = watch(calling("misbehave", {"how": "die"}, **PROGRAM)).outcome.failures
    assert ("broke off" in failure.message, failure.detail) == (True, "last words")


def test_a_tool_that_stalls_meets_the_limit(url):
    set_limits(first_token_seconds=0.5)
    assert "first_token_seconds" in watch(calling("misbehave", {"how": "stall"}, url=url)).message


@pytest.mark.parametrize(
    ("server", "words"),
    [
        ({}, "set one of `command`, `url` and `connection`"),
        ({"command": "./absent --flag"}, "cannot start the MCP server"),
        ({"command": sys.executable, "arguments": ["-c", "print('hello')"]}, "broke off"),
        (PROGRAM | {"env": ["NOT_SET_AT_ALL"]}, "NOT_SET_AT_ALL is not set"),
    ],
)
def test_a_server_that_does_not_start(server, words):
    assert words in watch(offering(**server)).message


def test_a_server_that_refuses_connections(dead_url):
    assert "cannot reach the MCP server" in watch(offering(url=dead_url)).message


class Faulty(ScriptedServer):
    def __init__(self, fault):
        super().__init__()
        self.fault = fault

    def error(self, message):
        return {"error": message}

    def route(self, request, handler):
        if self.fault == "stalled":
            handler.pause(threading.Event())
        if self.fault in ("cut", "nonsense"):
            kind = "text/event-stream" if self.fault == "cut" else "application/json"
            length = 999 if self.fault == "cut" else 7
            handler.send(b"data: {", headers={"Content-Type": kind, "Content-Length": length})
            raise ConnectionError
        return Status(self.fault)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (401, "refused access (HTTP 401). Give it a key"),
        (429, "HTTP 429"),
        (500, "HTTP 500"),
        ("stalled", "set stall_seconds"),
        ("cut", "broke off"),
        ("nonsense", "cannot read"),
    ],
)
def test_faults_over_http(fault, words, monkeypatch):
    set_limits(stall_seconds=0.5 if fault == "stalled" else 60)
    monkeypatch.setenv("NOTES_KEY", "key-0123456789")
    with Faulty(fault) as server:
        save_connection(Connection("notes", "mcp", (server.url,), key_env="NOTES_KEY"))
        message = watch(offering(connection="notes")).message
    assert words in message and len(message) < 400
    assert server.requests[0].headers["authorization"] == "Bearer key-0123456789"

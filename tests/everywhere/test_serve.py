"""`wireloom serve`, as a process of its own, with real clients."""

import base64
import concurrent.futures
import contextlib
import http.client
import io
import json
import os
import re
import subprocess
import threading
from pathlib import Path

import httpx
import jsonschema
import openai
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openapi_spec_validator import validate

from support.graphs import WIRELOOM, proc, write
from support.servers import DROP, ScriptedOllama, Status, Thinking
from wireloom.cli import main
from wireloom.errors import InputError
from wireloom.graph import Graph
from wireloom.plan import plan_graph
from wireloom.serve.payload import Uploads
from wireloom.settings import Limits

MOST = 200
LLM = {"type": "llm", "from": {"prompt": "inputs.prompt"}}
MEASURE = """
    from pathlib import Path
    def measure(file: Path) -> list[str]:
        return [file.name, file.read_text(), str(file.parent)]
"""
GRAPHS = {
    "say": {"inputs": {"prompt": "text"}, "nodes": {"llm": LLM}, "outputs": {"text": "llm.text"}},
    "talk": {
        "inputs": {"messages": "messages"},
        "nodes": {
            "llm": {"type": "llm", "from": {"messages": "inputs.messages"}},
            "loud": proc("def loud(t: str) -> str: return t.upper()", wires={"t": "llm.text"}),
        },
        "outputs": {"reply": "loud.result"},
    },
    "files": {
        "inputs": {"file": "file", "picture": {"type": "image", "default": None}},
        "nodes": {"measure": proc(MEASURE, wires={"file": "inputs.file"})},
        "outputs": {"facts": "measure.result", "file": "inputs.file", "picture": "inputs.picture"},
    },
    "sure": {
        "inputs": {"prompt": {"type": "text", "default": "Sure?"}},
        "nodes": {"ask": LLM | {"type": "ask", "with": {"yes_or_no": True}}},
        "outputs": {"sure": "ask.data"},
    },
}


@contextlib.contextmanager
def serving(folder, graphs, **variables):
    """The process, its address, and the token that it printed."""
    paths = [write(graph, folder / f"{name}.json") for name, graph in graphs.items()]
    command = [*WIRELOOM, "serve", *paths, "--port", "0", "--max-runs", str(MOST)]
    environment = os.environ | {"WIRELOOM_HOME": str(folder), "WIRELOOM_TOKEN": ""} | variables
    options = {"env": environment, "cwd": folder, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as process:
        try:
            said = ""
            while "Token" not in said and (line := process.stderr.readline()):
                said += line
            yield process, *re.search(r"at (\S+).*Token: (.*)\n", said, re.S).groups()
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "settings.toml").write_text("[limits]\nbody_bytes = 100000\n")
    with ScriptedOllama() as model, serving(folder, GRAPHS, OLLAMA_HOST=model.url) as (_, *rest):
        yield model, *rest


@pytest.fixture
def model(served):
    served[0].requests.clear()
    served[0].hung_up.clear()
    return served[0]


def client_of(url, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False)


@pytest.fixture
def client(served):
    with client_of(*served[1:]) as client:
        yield client


@pytest.fixture
def chat(served):
    with openai.OpenAI(base_url=f"{served[1]}/v1", api_key=served[2]) as client:
        yield client


def events(response):
    for line in response.iter_lines():
        if line.startswith("event: "):
            name = line[7:]
        elif line.startswith("data: "):
            yield name, json.loads(line[6:])


def picture_url():
    PIL.Image.new("RGB", (2, 2)).save(file := io.BytesIO(), "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def test_inputs_in_and_outputs_out_as_the_description_says(client):
    answered = client.post("/graphs/say", json={"prompt": "日本 {{x}}"})
    assert (answered.status_code, answered.json()) == (200, {"text": "echo: 日本 {{x}}"})
    described = client.get("/openapi.json").json()
    validate(described)
    operation = described["paths"]["/graphs/say"]["post"]
    assert operation["requestBody"]["content"]["application/json"]["schema"]["required"] == [
        "prompt"
    ]
    schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
    jsonschema.validate(answered.json(), schema)
    assert list(client.get("/graphs").json()) == list(GRAPHS)


def test_it_listens_on_loopback_and_wants_its_token(served, client, model):
    assert served[1].startswith("http://127.0.0.1:")
    for header in ("", "Bearer wrong", f"Basic {served[2]}"):
        for method, path in (
            ("POST", "/graphs/say"),
            ("GET", "/openapi.json"),
            ("GET", "/v1/models"),
        ):
            refused = client.request(
                method, path, json={"prompt": "x"}, headers={"Authorization": header}
            )
            assert refused.status_code == 401
    assert client.get("/health", headers={"Authorization": ""}).status_code == 200
    assert model.chats == []


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/graphs/sya", "{}", 404, "Did you mean 'say'?"),
        ("/graphs/say.json", "{}", 404, "No graph is served"),
        ("/graphs/say", "{", 400, "not valid JSON"),
        ("/graphs/say", "[]", 400, "a JSON object"),
        ("/graphs/say", "[" * 5000, 400, "data_depth"),
        ("/graphs/say", '{"promt": "x"}', 422, "Did you mean 'prompt'?"),
        ("/graphs/say", '{"wireloom": 1, "nodes": {}}', 422, "has no input 'nodes'"),
        ("/graphs/say", json.dumps({"prompt": "x" * 100_000}), 413, "body_bytes"),
        ("/graphs/files", '{"file": "settings.toml"}', 422, "never a path"),
        (
            "/graphs/files",
            '{"file": {"$wireloom": "file", "path": "say.json"}}',
            422,
            "never a path",
        ),
        ("/graphs/files", '{"file": "data:;base64,*"}', 422, "not valid base64"),
        ("/graphs/files", '{"file": "data:,", "picture": "data:,x"}', 422, "not a picture"),
        ("/v1/chat/completions", '{"model": "say", "messages": [1]}', 400, "list of messages"),
        ("/v1/chat/completions", '{"model": "files"}', 404, "No graph is offered"),
        ("/runs/none/answers", "{}", 404, "no such run"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_requests_are_explained(client, path, body, status, message):
    refused = client.post(path, content=body)
    assert (refused.status_code, message in refused.json()["error"]["message"]) == (status, True)


def test_files_come_and_go_as_their_content(client):
    sent = {"file": "data:text/plain;name=..%2Fnotes.txt;base64,aGk=", "picture": picture_url()}
    got = client.post("/graphs/files", json=sent).json()
    name, text, folder = got["facts"]
    assert (name, text, Path(folder).exists()) == ("_notes.txt", "hi", False)
    assert got["file"] == "data:text/plain;name=_notes.txt;base64,aGk="
    assert got["picture"] == sent["picture"]


def test_a_graph_that_would_open_the_caller_s_path_is_not_served(capsys):
    inner = {
        "inputs": {"p": "text"},
        "nodes": {"r": {"type": "read", "from": {"path": "inputs.p"}}},
    }
    nodes = {"n": {"type": "agents.inner", "from": {"p": "inputs.name"}}}
    graph = write({"inputs": {"name": "text"}, "nodes": nodes, "agents": {"inner": inner}})
    assert main(["serve", str(graph), "--port", "0"]) == 2
    assert "whichever file its input 'name' names" in capsys.readouterr().err


def test_a_failure_is_a_500_that_names_the_node_and_is_not_retried(client, chat, model):
    model.say(Status(500, "out of memory"), Status(500, "out of memory"))
    failed = client.post("/graphs/say", json={"prompt": "x"})
    assert failed.status_code == 500
    assert re.match("node 'llm': .*out of memory", failed.json()["error"]["message"])
    with pytest.raises(openai.InternalServerError, match="out of memory"):
        chat.chat.completions.create(model="say", messages=[{"role": "user", "content": "x"}])
    assert len(model.chats) == 2


def test_events_arrive_while_the_model_is_still_writing(client, model):
    model.say(["early", gate := threading.Event(), " late"])
    with client.stream("POST", "/graphs/say?stream=true", json={"prompt": "x"}) as response:
        seen = []
        for name, data in events(response):
            seen.append((name, data))
            if data.get("text") == "early":
                gate.set()
    assert (seen[0][0], seen[-1][0]) == ("run", "result")
    assert seen[-1][1]["outputs"] == {"text": "early late"}


def test_a_run_can_be_left_followed_and_stopped(client, model):
    model.say(["so far", threading.Event()])
    started = client.post("/graphs/say?wait=false", json={"prompt": "x"})
    assert started.status_code == 202
    place = started.headers["location"]
    with client.stream("GET", f"{place}/events") as response:
        next(data for _, data in events(response) if data.get("text") == "so far")
    assert client.get(place).json()["status"] == "running"
    assert client.delete(place).json()["status"] == "stopped"
    assert model.hung_up.wait(60)


@pytest.mark.parametrize("query", ["", "?stream=true"])
def test_hanging_up_stops_the_model(served, model, query):
    model.say(["never ends", threading.Event()])
    connection = http.client.HTTPConnection(served[1].removeprefix("http://"))
    headers = {"Authorization": f"Bearer {served[2]}"}
    connection.request("POST", f"/graphs/say{query}", '{"prompt": "x"}', headers)
    model.wait_until(lambda: model.chats)
    connection.close()
    assert model.hung_up.wait(60)


def test_each_question_gets_its_own_answer(client):
    one, two = (client.post("/graphs/sure", json={"prompt": text}) for text in ("One?", "Two?"))
    assert (one.status_code, two.json()["questions"][0]["prompt"]) == (202, "Two?")
    one, two = (f"{response.headers['location']}/answers" for response in (one, two))
    assert client.post(two, json={"answer": "perhaps"}).status_code == 422
    assert client.post(two, json={"answer": False}).json() == {"sure": False}
    assert client.post(one, json={"at": "ask", "answer": "yes"}).json() == {"sure": True}
    assert client.post(one, json={"answer": "no"}).status_code == 409


def test_200_runs_at_once_all_come_back_and_one_more_is_refused(served, client, model):
    gate = threading.Event()
    model.say(*[[gate, "held"]] * 4)

    def send(number):
        connection = http.client.HTTPConnection(served[1].removeprefix("http://"), timeout=150)
        body, headers = (
            json.dumps({"prompt": str(number)}),
            {"Authorization": f"Bearer {served[2]}"},
        )
        with contextlib.closing(connection):
            connection.request("POST", "/graphs/say", body, headers)
            response = connection.getresponse()
            return response.status, response.headers["retry-after"], json.load(response)

    with concurrent.futures.ThreadPoolExecutor(MOST + 1) as pool:
        calls = [pool.submit(send, number) for number in range(MOST + 1)]
        refused = next(concurrent.futures.as_completed(calls))
        model.wait_until(lambda: not model.script)
        gate.set()
    assert refused.result()[:2] == (429, "1")
    texts = {
        str(n): call.result()[2]["text"] for n, call in enumerate(calls) if call is not refused
    }
    assert sum(text == f"echo: {n}" for n, text in texts.items()) == MOST - 4
    assert sorted(model.prompts) == sorted(texts)
    assert client.post("/graphs/say", json={"prompt": "x"}).status_code == 200


def test_the_openai_client_lists_models_and_chats(chat, model):
    assert [one.id for one in chat.models.list()] == ["say", "talk", "sure"]
    said = [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "hi there"}]},
    ]
    answer = chat.chat.completions.create(model="talk", messages=said)
    assert answer.choices[0].message.content == "ECHO: HI THERE"
    assert (answer.usage.prompt_tokens, answer.usage.completion_tokens) == (4, 3)
    assert [one["role"] for one in model.chats[0]["messages"]] == ["system", "user"]
    with pytest.raises(openai.InternalServerError, match="asks a person"):
        chat.chat.completions.create(model="sure", messages=said)


def test_the_openai_client_streams_tokens_but_only_those_of_the_reply(chat, model):
    def stream(name):
        said = [{"role": "user", "content": "x"}]
        usage = {"include_usage": True}
        return chat.chat.completions.create(
            model=name, messages=said, stream=True, stream_options=usage
        )

    model.say(
        [Thinking("hm"), "early", gate := threading.Event(), " late\n"], "quiet", ["half", DROP]
    )
    chunks = []
    for chunk in stream("say"):
        chunks.append(chunk)
        if chunk.choices and chunk.choices[0].delta.content == "early":
            gate.set()
    *parts, last = chunks
    assert "".join(one.choices[0].delta.content or "" for one in parts).strip() == "early late"
    assert (parts[-1].choices[0].finish_reason, last.usage.completion_tokens) == ("stop", 3)
    assert "".join(c.delta.content or "" for one in stream("talk") for c in one.choices) == "QUIET"
    with pytest.raises(openai.APIError, match="broke off"):
        list(stream("say"))


def test_its_token_can_be_chosen_and_stopping_it_tells_the_callers(tmp_path, ollama):
    ollama.say(["never ends", threading.Event()])
    with (
        serving(tmp_path, {"say": GRAPHS["say"]}, WIRELOOM_TOKEN="my-own") as (process, url, shown),
        client_of(url, "my-own") as client,
        concurrent.futures.ThreadPoolExecutor() as pool,
    ):
        call = pool.submit(client.post, "/graphs/say", json={"prompt": "x"})
        ollama.wait_until(lambda: ollama.chats, 120)
        process.terminate()
        assert (shown, call.result().json()["status"]) == ("from WIRELOOM_TOKEN", "stopped")
        process.wait()


@given(
    st.lists(
        st.sampled_from(
            ["data:", ";base64", ",", ";name=", "..", "/", "%00", "%", "aGk=", "é", "\ud83d", "CON"]
        )
    )
)
def test_any_upload_is_refused_or_stays_in_its_own_folder(parts):
    plan = plan_graph(Graph(inputs={"file": {"type": "file"}}), Path.cwd())
    with contextlib.closing(Uploads(Limits())) as uploads, contextlib.suppress(InputError):
        path = uploads.inputs(plan, {"file": "data:" + "".join(parts)})["file"].path
        assert path.resolve().parent.name.startswith("wireloom-")
        assert path.is_file()

"""Scripted Ollama and OpenAI-compatible servers on loopback.

    def test_it(ollama):                       # the fixture also sets OLLAMA_HOST
        gate = threading.Event()
        ollama.say("first reply", ["second ", gate, "reply"], Status(500, "out of memory"))
        ...
        assert ollama.prompts == ["…"]

A reply is a text (streamed word by word), a `Status`, or a list of pieces: texts, `Thinking`,
`Calling`, an Event to wait for, seconds to wait, `Raw` bytes, and `End`, `Error` or `DROP` to
finish early. When the script runs out, `answer(body)` gives the reply; at first that is "echo: "
and the prompt.
Outside pytest: `with ScriptedOllama() as server: ...`.
"""

import hashlib
import json
import os
import re
import select
import socket
import threading
import time
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest


class Request(NamedTuple):
    method: str
    path: str
    headers: dict
    body: object


class Status(NamedTuple):
    """An HTTP error in place of a reply."""

    code: int
    message: str = "scripted failure"
    headers: dict | None = None


class Thinking(NamedTuple):
    text: str


class Calling(NamedTuple):
    """A tool call. On OpenAI's API, `arguments` may be text that is not JSON."""

    name: str
    arguments: object


class Raw(NamedTuple):
    data: bytes


class End(NamedTuple):
    """The end marker. With `reason=None` the stream closes neatly without one."""

    reason: str | None = "stop"
    output_tokens: int | None = None


class Error(NamedTuple):
    """An error in the middle of a stream."""

    message: str


DROP = object()
"""The connection dies."""


class _Gone(ConnectionError):
    pass


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        script = self.server.script
        script.sockets.add(self.connection)
        try:
            super().handle()
        except OSError:
            pass
        finally:
            script.sockets.discard(self.connection)

    def do_GET(self):
        length = int(self.headers.get("Content-Length", 0))
        data = self.rfile.read(length)
        if len(data) < length or (self.command == "POST" and not data):
            raise _Gone
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path.split("?")[0], headers, json.loads(data or "0"))
        self.server.script.serve(request, self)

    do_POST = do_HEAD = do_GET

    def send(self, body, code=200, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(code)
        for name, value in {"Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def chunk(self, data):
        if not self.streaming:
            self.streaming = True
            self.send_response(200)
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def pause(self, until):
        """Wait for an Event or some seconds, but notice if the client hangs up."""
        gate = until if isinstance(until, threading.Event) else threading.Event()
        deadline = time.monotonic() + (600 if gate is until else until)
        while (left := deadline - time.monotonic()) > 0 and not gate.wait(min(left, 0.02)):
            if select.select([self.connection], [], [], 0)[0]:
                raise _Gone


class _Listener(ThreadingHTTPServer):
    request_queue_size = 256


class ScriptedServer:
    """`requests` has all that came in. `routes[path]` overrides a route with data or a Status."""

    def __init__(self):
        self.requests, self.routes, self.sockets = [], {}, set()
        self.script = deque()
        self.changed = threading.Condition()
        self._listener = _Listener(("127.0.0.1", 0), _Handler)
        self._listener.script = self
        self.url = f"http://127.0.0.1:{self._listener.server_port}"
        threading.Thread(target=self._listener.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        """Die, as a crashed server does."""
        self._listener.shutdown()
        self._listener.server_close()
        for connection in list(self.sockets):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def say(self, *replies):
        self.script.extend(replies)

    def bodies(self, path):
        return [request.body for request in self.requests if request.path == path]

    def wait_until(self, condition, timeout=30):
        """For a condition on what has come in, such as `lambda: len(server.chats) == 2`."""
        with self.changed:
            assert self.changed.wait_for(condition, timeout), "the server waited in vain"

    def serve(self, request, handler):
        with self.changed:
            self.requests.append(request)
            self.changed.notify_all()
        handler.streaming = False
        found = self.routes.get(request.path)
        if found is None:
            found = self.route(request, handler)
        if isinstance(found, Status):
            handler.send(self.error(found.message), found.code, found.headers)
        elif found is not None:
            handler.send(found)


class _ChatServer(ScriptedServer):
    """`hung_up` is set when a client leaves mid-reply. `peak` is the most chats at once."""

    def __init__(self):
        super().__init__()
        self.hung_up = threading.Event()
        self.active = self.peak = 0
        self.answer = lambda body: f"echo: {body['messages'][-1]['content']}"

    @property
    def chats(self):
        return self.bodies(self.chat_path)

    @property
    def prompts(self):
        return [body["messages"][-1]["content"] for body in self.chats]

    def chat(self, body, handler):
        with self.changed:
            reply = self.script.popleft() if self.script else None
            self.active += 1
            self.peak = max(self.peak, self.active)
            self.changed.notify_all()
        try:
            reply = self.answer(body) if reply is None else reply
            if isinstance(reply, Status):
                return reply
            pieces = re.findall(r"\s*\S+|\s+", reply) if isinstance(reply, str) else reply
            last = self._stream(body, pieces, handler)
        except OSError:
            self.hung_up.set()
            raise
        finally:
            with self.changed:
                self.active -= 1
        if last:
            handler.chunk(last)
        handler.chunk(b"")
        return None

    def _stream(self, body, pieces, handler):
        """Sends all but the last bytes, which it returns."""
        sent, end = 0, End()
        for piece in pieces:
            if piece is DROP:
                raise _Gone
            if isinstance(piece, End):
                end = piece
                break
            if isinstance(piece, Error):
                return self.frame(self.error(piece.message))
            if isinstance(piece, Raw):
                handler.chunk(piece.data)
            elif isinstance(piece, Calling):
                handler.chunk(b"".join(map(self.frame, self.calling(piece, sent))))
                sent += 1
            elif isinstance(piece, str | Thinking):
                handler.chunk(self.frame(self.fragment(piece)))
                sent += 1
            else:
                handler.pause(piece)
        read = sum(len(str(message["content"]).split()) for message in body["messages"])
        written = sent if end.output_tokens is None else end.output_tokens
        return self.ending(end.reason, read, written) if end.reason else b""


class ScriptedOllama(_ChatServer):
    """It holds one model at a time, and counts `loads`. A word is a token."""

    chat_path = "/api/chat"

    def __init__(self, models=("tiny",)):
        super().__init__()
        self.models, self.loaded, self.loads, self.window = {}, None, 0, 4096
        for name in models:
            self.install(name)

    def install(self, name, digest=None, capabilities=("completion",), context=8192, **tag):
        name = name if ":" in name else f"{name}:latest"
        digest = hashlib.sha256(name.encode()).hexdigest() if digest is None else digest
        facts = {"general.architecture": "llama", "llama.context_length": context}
        self.models[name] = {
            "tag": {"name": name, "model": name, "size": 1000, "digest": digest, **tag},
            "show": {"capabilities": list(capabilities), "model_info": facts},
        }

    def route(self, request, handler):
        if request.path == "/api/tags":
            return {"models": [model["tag"] for model in self.models.values()]}
        if request.path == "/api/ps":
            running = [self.models[self.loaded]["tag"]] if self.loaded in self.models else []
            return {"models": [tag | {"context_length": self.window} for tag in running]}
        if request.path not in ("/api/chat", "/api/show", "/api/pull"):
            return Status(404, "404 page not found")
        name = request.body["model"] + ("" if ":" in request.body["model"] else ":latest")
        if request.path == "/api/pull":
            self.install(name)
            layer = {"status": "pulling 0a1b", "digest": "sha256:0a1b", "total": 1000}
            parts = [{"status": "pulling manifest"}, layer, layer | {"completed": 1000}]
            return b"".join(map(self.frame, [*parts, {"status": "success"}]))
        if name not in self.models:
            return Status(404, f"model '{name}' not found")
        if request.path == "/api/show":
            return self.models[name]["show"]
        abilities = self.models[name]["show"]["capabilities"]
        if request.body.get("tools") and "tools" not in abilities:
            return Status(400, f"{name} does not support tools")
        with self.changed:
            longest = self.models[name]["show"]["model_info"]["llama.context_length"]
            window = min(request.body.get("options", {}).get("num_ctx", 4096), longest)
            self.loads += (name, window) != (self.loaded, self.window)
            self.loaded, self.window = name, window
        words = sum(len(message["content"].split()) for message in request.body["messages"])
        if words > window and request.body.get("truncate") is False:
            return Status(400, "the input length exceeds the context length")
        return self.chat(request.body, handler)

    def error(self, message):
        return {"error": message}

    def frame(self, data):
        return json.dumps(data, ensure_ascii=False).encode() + b"\n"

    def fragment(self, piece):
        said = {"content": piece} if isinstance(piece, str) else {"thinking": piece.text}
        return {"message": {"role": "assistant", "content": "", **said}, "done": False}

    def calling(self, call, number):
        whole = {"id": f"call_{len(self.requests)}_{number}", "function": call._asdict()}
        return [{"message": {"role": "assistant", "content": "", "tool_calls": [whole]}}]

    def ending(self, reason, read, written):
        counts = {"prompt_eval_count": read, "eval_count": written}
        return self.frame(self.fragment("") | {"done": True, "done_reason": reason, **counts})


class ScriptedOpenAI(_ChatServer):
    """Like llama.cpp, it answers whichever model is asked for."""

    chat_path = "/v1/chat/completions"

    def __init__(self, models=("served",)):
        super().__init__()
        self.models = list(models)

    def route(self, request, handler):
        if request.path == "/v1/models":
            return {"object": "list", "data": [{"id": name} for name in self.models]}
        if request.path == self.chat_path:
            return self.chat(request.body, handler)
        return Status(404, "File Not Found")

    def error(self, message):
        return {"error": {"message": message, "type": "server_error"}}

    def frame(self, data):
        return b"data: " + json.dumps(data, ensure_ascii=False).encode() + b"\n\n"

    def fragment(self, piece):
        delta = {"content": piece} if isinstance(piece, str) else {"reasoning_content": piece.text}
        return {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}

    def calling(self, call, number):
        text = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
        parts = [{"id": f"call_{len(self.requests)}_{number}", "function": {"name": call.name}}]
        parts += [{"function": {"arguments": half}} for half in (text[:5], text[5:])]
        deltas = [{"tool_calls": [{"index": number, **part}]} for part in parts]
        return [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]

    def ending(self, reason, read, written):
        finish = {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}
        usage = {"choices": [], "usage": {"prompt_tokens": read, "completion_tokens": written}}
        return self.frame(finish) + self.frame(usage) + b"data: [DONE]\n\n"


@pytest.fixture
def ollama(monkeypatch):
    """The default chat connection, with the model `tiny`."""
    with ScriptedOllama() as server:
        monkeypatch.setenv("OLLAMA_HOST", server.url)
        yield server


@pytest.fixture
def openai():
    """The connection `hosted`, with the model `served`."""
    from wireloom.settings import Connection, save_connection

    with ScriptedOpenAI() as server:
        save_connection(Connection("hosted", "openai", (server.url,)))
        yield server


@pytest.fixture
def dead_url():
    """An address that refuses connections, and that nothing else can take meanwhile."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Under CI, a test that lacks its server or program must not pass for green."""
    report = yield
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"Under CI a skip fails: {report.longrepr[2]}"
    return report

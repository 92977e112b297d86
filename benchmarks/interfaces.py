"""Small and large jobs through every interface: python benchmarks/interfaces.py PEER_PYTHON

Each figure is the best of 3 runs, in milliseconds, with the journal on. The command line is timed
as a whole process; the others are warm. The peer is LangGraph with its SQLite checkpoints, called
from Python and warm, with its functions in its own process.
"""

import contextlib
import http.client
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import instant_model

import engine
import wireloom

WIRELOOM = [sys.executable, "-m", "wireloom"]
PEER = Path(__file__).with_name("interfaces_peer.py")
REPEATS, TOKEN = 3, "benchmark-token"


def proc(code, **wires):
    return {"type": "proc", "code": code, "from": wires}


def nested(depth):
    agents, inner = {}, proc("def f(n: int) -> int:\n    return n + 1", n="inputs.n")
    for level in range(depth):
        agents[f"a{level}"] = {
            "inputs": {"n": "int"},
            "nodes": {"inner": inner},
            "outputs": {"result": "inner.result"},
        }
        inner = {"type": f"agents.a{level}", "from": {"n": "inputs.n"}}
    top = {"type": inner["type"], "with": {"n": 0}}
    return {"agents": agents, "nodes": {"top": top}, "outputs": {"out": "top.result"}}


def large(steps):
    nodes = {"n0": proc("def f() -> str:\n    return 'x' * 10_000_000")}
    for n in range(1, steps):
        nodes[f"n{n}"] = proc("def f(x: str) -> str:\n    return x[1:]", x=f"n{n - 1}.result")
    return counted(nodes, f"n{steps - 1}.result")


def counted(nodes, source):
    size = proc("def f(x) -> int:\n    return len(x)", x=source)
    return {"nodes": {**nodes, "size": size}, "outputs": {"out": "size.result"}}


def items(count):
    step = {**proc("def f(n: int) -> int:\n    return n + 1", n="count.numbers"), "each": ["n"]}
    nodes = {"count": {"type": "range", "with": {"end": count}}, "step": step}
    return counted(nodes, "step.result")


def stream(tokens):
    ask = {"type": "llm", "with": {"model": instant_model.MODEL, "prompt": str(tokens)}}
    return counted({"ask": ask}, "ask.text")


JOBS = {
    "one": ("one proc", engine.procs({"only": []})),
    "random": ("a random DAG of 1,000 procs", engine.procs(dict(engine.shapes(1000))["random"])),
    "nested": ("agents 30 deep", nested(30)),
    "large": ("10 MB through 10 procs", large(10)),
    "items": ("1,000 items through a proc", items(1000)),
    "stream": ("a stream of 5,000 tokens", stream(5000)),
}


@contextlib.contextmanager
def python(files):
    agents = {name: wireloom.load(file) for name, file in files.items()}
    yield lambda name: agents[name].run()["out"]


@contextlib.contextmanager
def command_line(files):
    def run(name):
        command = [*WIRELOOM, "run", "-q", "--json", files[name]]
        return json.loads(subprocess.check_output(command))["out"]

    yield run


@contextlib.contextmanager
def served(files):
    def run(name):
        connection = http.client.HTTPConnection(address)
        connection.request("POST", f"/graphs/{name}", b"{}", {"Authorization": f"Bearer {TOKEN}"})
        return json.load(connection.getresponse())["out"]

    command = [*WIRELOOM, "serve", *files.values(), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stderr.readline().split("//")[1].strip()
            yield run
        finally:
            server.terminate()


@contextlib.contextmanager
def mcp_tools(files):
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters

    words = [*WIRELOOM[1:], "mcp", *files.values()]
    server = StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server)) as client,
    ):
        yield lambda name: portal.call(client.call_tool, name, {}).structured_content["out"]


@contextlib.contextmanager
def window(files):
    import editor
    import wireloom_editor
    from wireloom import trust

    tabs = {name: wireloom_editor.open(file).tab for name, file in files.items()}
    for tab in tabs.values():
        trust.remember(trust.Survey(tab.document.plan()).digest, "run")
    editor.rest(2)

    def run(name):
        editor.run(tabs[name])
        return tabs[name].runs.results.latest.state.run.outputs["out"]

    yield run


INTERFACES = {
    "Python": python,
    "command line": command_line,
    "HTTP": served,
    "MCP": mcp_tools,
    "editor": window,
}


def best(run, name):
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        value = run(name)
        times.append((time.perf_counter() - start) * 1000)
    return min(times), value


def main(peer_python, url, home):
    os.environ.update(WIRELOOM_HOME=home, WIRELOOM_TOKEN=TOKEN, OLLAMA_HOST=url)
    os.environ.update(QT_QPA_PLATFORM="offscreen", PYTHONDONTWRITEBYTECODE="")
    files = {name: str(Path(home, f"{name}.json")) for name in JOBS}
    for name, (_, graph) in JOBS.items():
        Path(files[name]).write_text(json.dumps({"wireloom": 1, "name": name, **graph}))
    shape = json.dumps(dict(engine.shapes(1000))["random"]).encode()
    columns = [json.loads(subprocess.check_output([peer_python, PEER, url], input=shape))]
    for interface in INTERFACES.values():
        with interface(files) as run:
            columns.append({name: best(run, name) for name in JOBS})
    print("| ms | LangGraph |", " | ".join(INTERFACES), "|\n" + "|---" * (len(columns) + 1) + "|")
    for name, (title, _) in JOBS.items():
        assert len({column[name][1] for column in columns}) == 1, f"{name}: the answers differ"
        print(f"| {title} |", " | ".join(f"{c[name][0]:,.1f}" for c in columns), "|", flush=True)


if __name__ == "__main__":
    with instant_model.running() as url, tempfile.TemporaryDirectory() as home:
        main(sys.argv[1], url, home)

"""The engine beside its peers, with the journal on: python benchmarks/engine.py PEER_PYTHON

PEER_PYTHON has benchmarks/requirements.txt installed. Each figure is the best of 5, so workers
are warm, except the cold start, which is the median of 9 whole processes, taken in turns.
Loading reads the file and parses its procs anew each time.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from engine_peers import best

import wireloom
from wireloom_nodes.proc import source

PEERS = Path(__file__).with_name("engine_peers.py")
DEPTH = "def depth(parents: list[int]) -> int:\n    return max(parents, default=0) + 1\n"
NAP = "import time\ndef nap(seconds: float) -> None:\n    time.sleep(seconds)\n"
EACH = """
import resource, sys, time, wireloom
agent, count = wireloom.load(sys.argv[1]), int(sys.argv[2])
agent.run(items=list(range(100)))
start = time.perf_counter()
assert len(agent.run(items=list(range(count)))["out"]) == count
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""


def shapes(size):
    names, pick = [f"n{index}" for index in range(size)], random.Random(0)
    yield "chain", {name: names[max(index - 1, 0) : index] for index, name in enumerate(names)}
    yield "fan", {"source": [], **{name: ["source"] for name in names}, "join": names}
    tangle = {name: pick.sample(names[:index], min(index, 2)) for index, name in enumerate(names)}
    used = {parent for parents in tangle.values() for parent in parents}
    yield "random", {**tangle, "join": [name for name in names if name not in used]}


def save(graph):
    path = Path(os.environ["WIRELOOM_HOME"], "graph.json")
    path.write_text(json.dumps({"wireloom": 1, **graph}))
    return path


def templates(shape):
    """Each node fills its parents into a text. To keep texts short, later ones show the first."""
    nodes = {}
    for name, parents in shape.items():
        if len(parents) > 1:
            nodes[name] = {
                "type": "first",
                "from": {"values": [port(nodes, one) for one in parents]},
            }
        else:
            values = {"template": "{{x}}" if parents else "text"}
            wires = {"x": port(nodes, parents[0])} if parents else {}
            nodes[name] = {"type": "template", "with": values, "from": wires}
    return {"nodes": nodes, "outputs": {"out": port(nodes, name)}}


def port(nodes, name):
    return f"{name}.{'value' if nodes[name]['type'] == 'first' else 'text'}"


def procs(shape, distinct=False):
    nodes = {
        name: {
            "type": "proc",
            "code": DEPTH.replace("depth", name) if distinct else DEPTH,
            "from": {"parents": [f"{one}.result" for one in parents]},
        }
        for name, parents in shape.items()
    }
    return {"nodes": nodes, "outputs": {"out": f"{list(shape)[-1]}.result"}}


def ours(graph):
    path = save(graph)

    def load():
        source._read.cache_clear()
        return wireloom.load(path)

    load_ms, agent = best(load)
    run_ms, outputs = best(agent.run)
    return load_ms, run_ms, outputs.get("out")


def theirs(python, peer, shape):
    return json.loads(
        subprocess.check_output([python, PEERS, peer], input=json.dumps(shape).encode())
    )


def row(what, mine, peer, other, goal):
    print(
        f"| {what} | {mine:,.1f} | {peer}: {other:,.1f} | {mine / other:.3f} | {goal} |", flush=True
    )


def cold_start(python):
    path = save(templates({"only": []}))
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    commands = [Path(sys.executable).with_name("wireloom"), "run", path], [python, PEERS, "hello"]
    times = [], []
    for _ in range(9):
        for command, some in zip(commands, times, strict=True):
            start = time.perf_counter()
            subprocess.run(command, env=environment, capture_output=True, check=True)
            some.append((time.perf_counter() - start) * 1000)
    row(
        "one node, whole process",
        statistics.median(times[0]),
        "LangGraph",
        statistics.median(times[1]),
        0.5,
    )


def cheap_nodes(python, size):
    for name, shape in shapes(size):
        _, run_ms, value = ours(templates(shape))
        assert value == "text"
        other, peer = min((theirs(python, peer, shape)[1], peer) for peer in ("hamilton", "dask"))
        row(f"built-in nodes, {name}: run", run_ms, peer.title(), other, 0.5)


def proc_nodes(python, size):
    for name, shape in shapes(size):
        *other, expected = theirs(python, "langgraph", shape)
        for distinct in (False, True):
            *mine, value = ours(procs(shape, distinct))
            assert value == expected
            what = f"procs{', all different' * distinct}, {name}: load {mine[0]:.0f} + run"
            row(what, sum(mine), "LangGraph with SQLite", sum(other), 0.1)


def uneven(python, size):
    def nap(seconds, *after):
        return {"type": "proc", "code": NAP, "with": {"seconds": seconds}, "after": list(after)}

    nodes = {f"n{n}": nap(0.1, f"n{n - 1}" if n else "source") for n in range(5)}
    nodes = {"source": nap(0), **nodes, "slow": nap(0.25, "source"), "join": nap(0, "n4", "slow")}
    row("uneven branches: run", ours({"nodes": nodes})[1], "critical path", 500, 1.02)


def each(python, size):
    kinds = {
        "template": ({"type": "template", "with": {"template": "item {{x}}"}}, "text"),
        "proc": ({"type": "proc", "code": "def f(x: int) -> int:\n    return x + 1"}, "result"),
    }
    for kind, (node, output) in kinds.items():
        nodes = {"a": {**node, "from": {"x": "inputs.items"}, "each": ["x"]}}
        path = save(
            {"inputs": {"items": "list of int"}, "nodes": nodes, "outputs": {"out": f"a.{output}"}}
        )

        def measure(count, path=path):
            command = [sys.executable, "-c", EACH, path, str(count)]
            return min([*map(float, subprocess.check_output(command).split())] for _ in range(3))

        (small, _), (large, megabytes) = measure(10_000), measure(100_000)
        row(
            f"each, 100,000 {kind}s, in {megabytes:.0f} MB",
            large * 1000,
            "10,000",
            small * 1000,
            12,
        )


PARTS = {
    "cold": lambda python, size: cold_start(python),
    "cheap": cheap_nodes,
    "procs": proc_nodes,
    "uneven": uneven,
    "each": each,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--nodes", type=int, default=1000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["WIRELOOM_HOME"] = home
        print("| ms | wireloom | beside | ratio | goal |\n|---|---|---|---|---|")
        for part in args.only:
            PARTS[part](args.peer_python, args.nodes)

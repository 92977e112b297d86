"""What `wireloom serve` adds to a run: python benchmarks/serve.py

The same three-node graph runs on an instant model from Python and over HTTP, in turns. The HTTP
time is the caller's, on one kept-alive connection. Then 200 callers come at once.
"""

import concurrent.futures
import http.client
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import instant_model

import wireloom

RUNS, WARM_UP, CALLERS = 500, 50, 200
TOKEN = "benchmark-token"


def post(connection, topic):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    connection.request("POST", "/graphs/three", json.dumps({"topic": topic}).encode(), headers)
    return json.load(connection.getresponse())


def milliseconds(run, topic):
    start = time.perf_counter()
    assert run(topic) == {"answer": f"WRITE ABOUT {topic}"}
    return (time.perf_counter() - start) * 1000


def measure(graph, address):
    agent, connection = wireloom.load(graph), http.client.HTTPConnection(address)
    ways = (lambda topic: agent.run(topic=topic), lambda topic: post(connection, topic))
    pairs = [[milliseconds(way, str(n)) for way in ways] for n in range(WARM_UP + RUNS)][WARM_UP:]
    direct, served = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"median of {RUNS}: {direct:.2f} ms from Python, {served:.2f} ms over HTTP")
    print(f"serve adds {served - direct:.2f} ms")

    def call(number):
        return milliseconds(lambda it: post(http.client.HTTPConnection(address), it), str(number))

    start = time.perf_counter()
    with concurrent.futures.ThreadPoolExecutor(CALLERS) as pool:
        answered = len(list(pool.map(call, range(10 * CALLERS))))
    print(
        f"{CALLERS} callers at once: {answered / (time.perf_counter() - start):.0f} runs a second"
    )


def main():
    with instant_model.running() as url, tempfile.TemporaryDirectory() as name:
        os.environ.update(WIRELOOM_HOME=name, WIRELOOM_TOKEN=TOKEN)
        settings, text = instant_model.three_nodes(url, 32)
        Path(name, "settings.toml").write_text(settings)
        (graph := Path(name, "three.json")).write_text(text)
        command = [sys.executable, "-m", "wireloom", "serve", graph, "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                measure(graph, server.stderr.readline().split("//")[1].strip())
            finally:
                server.terminate()


if __name__ == "__main__":
    main()

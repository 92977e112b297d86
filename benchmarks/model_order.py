"""How often a server that holds one model must load one, under wireloom and under LangGraph.

    python scripts/services.py python benchmarks/model_order.py --peer-python PEERS/bin/python

Each item goes to model A, and A's answer to model B, on the real Ollama that scripts/services.py
starts with OLLAMA_MAX_LOADED_MODELS=1. Answers are two tokens long, so the time is mostly
loading. Loads are counted from the server's own log. The peer runs the same two-node graph with
`abatch`: once with four items at a time, which is wireloom's default limit on requests, and once
with no bound, which is LangGraph's default and leaves the ordering to Ollama's queue.
"""

import argparse
import asyncio
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, TypedDict

import httpx

MODELS = ("small-a", "small-b")
TOKENS = 2
URL = os.environ.get("WIRELOOM_TEST_OLLAMA", "")

GRAPH = f"""
wireloom: 1
inputs:
  items: {{type: list of text}}
agents:
  both:
    inputs:
      item: {{type: text}}
    nodes:
      a:
        type: llm
        with: {{model: {MODELS[0]}, max_tokens: {TOKENS}}}
        from: {{prompt: inputs.item}}
      b:
        type: llm
        with: {{model: {MODELS[1]}, max_tokens: {TOKENS}, prompt: "Go on: {{{{text}}}}"}}
        from: {{text: a.text}}
    outputs: {{text: b.text}}
nodes:
  all: {{type: agents.both, each: [item], from: {{item: inputs.items}}}}
outputs: {{texts: all.text}}
"""


def prompts(count: int) -> list[str]:
    return [f"Count on from {number}." for number in range(count)]


def with_wireloom(count: int) -> None:
    import wireloom

    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(WIRELOOM_HOME=folder, OLLAMA_HOST=URL)
        Path(folder, "job.yaml").write_text(GRAPH)
        outputs = wireloom.load(Path(folder, "job.yaml")).run(items=prompts(count))
        assert len(outputs["texts"]) == count


async def with_langgraph(count: int, at_once: int | None) -> None:
    from langgraph.graph import START, StateGraph

    class State(TypedDict):
        text: str

    limits = httpx.Limits(max_connections=None)
    async with httpx.AsyncClient(timeout=None, trust_env=False, limits=limits) as client:

        def asking(model: str, prefix: str) -> Any:
            async def ask(state: State) -> State:
                body = {
                    "model": model,
                    "messages": [{"role": "user", "content": prefix + state["text"]}],
                    "options": {"num_predict": TOKENS},
                    "stream": False,
                }
                response = await client.post(f"{URL}/api/chat", json=body)
                return {"text": response.raise_for_status().json()["message"]["content"]}

            return ask

        steps = [("a", asking(MODELS[0], "")), ("b", asking(MODELS[1], "Go on: "))]
        graph = StateGraph(State).add_sequence(steps).add_edge(START, "a").compile()
        items = [{"text": prompt} for prompt in prompts(count)]
        assert len(await graph.abatch(items, {"max_concurrency": at_once})) == count


def measure(name: str, python: str, *arguments: str) -> None:
    log = Path(os.environ["WIRELOOM_TEST_LOGS"], "ollama.log")
    for model in MODELS:
        unload = {"model": model, "messages": [], "keep_alive": 0}
        httpx.post(f"{URL}/api/chat", json=unload, trust_env=False, timeout=60)
    before, started = log.stat().st_size, time.perf_counter()
    subprocess.run([python, __file__, *arguments], check=True)
    seconds = time.perf_counter() - started
    loads = log.read_bytes()[before:].count(b'msg="loading model"')
    print(f"{name:<28}{loads:>6}{seconds:>10.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--items", type=int, default=200)
    parser.add_argument("--peer-python", help="an interpreter that has langgraph")
    parser.add_argument("--only", choices=("wireloom", "langgraph"), help=argparse.SUPPRESS)
    parser.add_argument("--at-once", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not URL:
        parser.error("run this through scripts/services.py")
    if options.only == "wireloom":
        with_wireloom(options.items)
    elif options.only == "langgraph":
        asyncio.run(with_langgraph(options.items, options.at_once))
    else:
        job = f"--items={options.items}"
        print(f"{f'{options.items} items':<28}{'loads':>6}{'seconds':>10}", flush=True)
        measure("wireloom", sys.executable, job, "--only=wireloom")
        if peer := options.peer_python:
            measure("LangGraph, 4 at a time", peer, job, "--only=langgraph", "--at-once=4")
            measure("LangGraph, all at once", peer, job, "--only=langgraph")


if __name__ == "__main__":
    main()

"""The peers' side of engine.py: python engine_peers.py PEER < shape.json

A shape maps each node to its parents, in order. A node yields the largest of its parents plus 1.
Prints the best milliseconds to build and to run, and the last node's value.
"""

import json
import os
import sys
import tempfile
import time

REPEATS = 5


def depth(*parents):
    return max(parents, default=0) + 1


def langgraph(shape, folder=None):
    import uuid
    from typing import Annotated, TypedDict

    from langgraph.graph import END, START, StateGraph

    def larger(a, b):
        return max(a, b)

    class State(TypedDict):
        value: Annotated[int, larger]

    saver = None
    if folder:
        import sqlite3

        from langgraph.checkpoint.sqlite import SqliteSaver

        saver = SqliteSaver(sqlite3.connect(f"{folder}/runs.db", check_same_thread=False))
        saver.setup()

    def step(state):
        return {"value": depth(state["value"])}

    def build():
        graph = StateGraph(State)
        for name, parents in shape.items():
            graph.add_node(name, step)
            graph.add_edge(parents if len(parents) > 1 else next(iter(parents), START), name)
        compiled = graph.add_edge(name, END).compile(checkpointer=saver)

        def run():
            thread = {"thread_id": uuid.uuid4().hex}
            config = {"recursion_limit": len(shape) + 5, "configurable": thread}
            return compiled.invoke({"value": 0}, config)["value"]

        return run

    return build


def hamilton(shape, folder):
    import asyncio

    from hamilton import ad_hoc_utils, async_driver

    sys.setrecursionlimit(20 * len(shape) + 1000)
    module = ad_hoc_utils.module_from_source(
        "".join(
            f"async def {name}({', '.join(f'{one}: int' for one in parents)}) -> int:\n"
            f"    return max([{', '.join(parents)}], default=0) + 1\n"
            for name, parents in shape.items()
        )
    )
    loop, last = asyncio.new_event_loop(), list(shape)[-1]

    def build():
        driver = loop.run_until_complete(async_driver.Builder().with_modules(module).build())
        return lambda: loop.run_until_complete(driver.execute([last]))[last]

    return build


def dask(shape, folder):
    from dask.task_spec import Task, TaskRef
    from dask.threaded import get

    def build():
        tasks = {name: Task(name, depth, *map(TaskRef, parents)) for name, parents in shape.items()}
        return lambda: get(tasks, list(shape)[-1])

    return build


def best(action):
    timed = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        result = action()
        timed.append(time.perf_counter() - start)
    return min(timed) * 1000, result


if __name__ == "__main__":
    os.environ.update(
        LANGSMITH_TRACING="false",
        HAMILTON_TELEMETRY_ENABLED="false",
        HAMILTON_AUTOLOAD_EXTENSIONS="0",
    )
    if sys.argv[1] == "hello":
        print(langgraph({"only": []})()())
    else:
        with tempfile.TemporaryDirectory() as folder:
            peer = {"langgraph": langgraph, "hamilton": hamilton, "dask": dask}[sys.argv[1]]
            build_ms, run = best(peer(json.load(sys.stdin), folder))
            print(json.dumps([build_ms, *best(run)]))

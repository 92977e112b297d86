"""LangGraph's side of interfaces.py: python interfaces_peer.py OLLAMA_URL < random-shape.json

Prints the best milliseconds and the answer for each job. Building a graph is not timed.
"""

import json
import operator
import sqlite3
import sys
import tempfile
import uuid
from typing import Annotated, Any, TypedDict

import engine_peers
from instant_model import MODEL
from langchain_ollama import ChatOllama
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Send


class State(TypedDict):
    value: Any
    items: Annotated[list, operator.add]


def chain(*steps):
    return StateGraph(State).add_sequence(
        [(f"n{n}", step) for n, step in enumerate(steps)]
    ).add_edge(START, "n0")  # fmt: skip


def changed(function):
    return lambda state: {"value": function(state["value"])}


def nested(depth):
    graph = chain(changed(lambda n: n + 1))
    for _ in range(depth):
        graph = chain(graph.compile())
    return graph


def large(steps):
    shorter = [changed(lambda text: text[1:])] * (steps - 1)
    return chain(changed(lambda _: "x" * 10_000_000), *shorter, changed(len))


def items(count):
    graph = StateGraph(State).add_node("step", lambda n: {"items": [n + 1]})
    graph.add_conditional_edges(START, lambda _: [Send("step", n) for n in range(count)])
    graph.add_node("size", lambda state: {"value": len(state["items"])})
    return graph.add_edge("step", "size")


def stream(tokens):
    model = ChatOllama(model=MODEL, base_url=sys.argv[1])
    return chain(changed(lambda _: model.invoke(str(tokens)).content), changed(len))


def runner(graph, folder):
    saver = SqliteSaver(sqlite3.connect(f"{folder}/{uuid.uuid4()}.db", check_same_thread=False))
    compiled = graph.compile(checkpointer=saver)
    return lambda: compiled.invoke({"value": 0}, {"thread_id": uuid.uuid4().hex})["value"]


with tempfile.TemporaryDirectory() as folder:
    graphs = {
        "one": chain(changed(lambda n: n + 1)),
        "nested": nested(30),
        "large": large(10),
        "items": items(1000),
        "stream": stream(5000),
    }
    runs = {name: runner(graph, folder) for name, graph in graphs.items()}
    runs["random"] = engine_peers.langgraph(json.load(sys.stdin), folder)()
    engine_peers.REPEATS = 3
    print(json.dumps({name: engine_peers.best(run) for name, run in runs.items()}))

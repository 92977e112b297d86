"""LangGraph's side of batch.py: python batch_peer.py URL ROWS CONCURRENCY

Prints the seconds that `abatch` alone took, with no checkpointer.
"""

import asyncio
import os
import sys
import time
from typing import TypedDict

os.environ["LANGSMITH_TRACING"] = "false"


class State(TypedDict):
    topic: str
    prompt: str
    text: str
    answer: str


async def main(url, rows, concurrency):
    from langchain_ollama import ChatOllama
    from langgraph.graph import END, START, StateGraph

    model = ChatOllama(model="instant:latest", base_url=url)

    async def prompt(state):
        return {"prompt": f"Write about {state['topic']}."}

    async def ask(state):
        return {"text": (await model.ainvoke(state["prompt"])).content}

    async def tidy(state):
        return {"answer": state["text"].strip(".")}

    graph = StateGraph(State).add_sequence([prompt, ask, tidy])
    compiled = graph.add_edge(START, "prompt").add_edge("tidy", END).compile()
    inputs = [{"topic": f"topic {number}"} for number in range(rows)]
    start = time.perf_counter()
    results = await compiled.abatch(inputs, {"max_concurrency": concurrency})
    print(time.perf_counter() - start)
    assert [one["answer"] for one in results] == [f"WRITE ABOUT TOPIC {n}" for n in range(rows)]


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], *map(int, sys.argv[2:])))
